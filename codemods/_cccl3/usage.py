"""Reads a file's use of CCCL from its tokens, not its tree, so macro bodies count too."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from cpprewrite.api import Directive, Facts, Node, SourceFile, Symbol, layout, shapes

from .catalog import version_of
from .conditions import may_compile

Span = tuple[int, int]

_NOT_CODE = re.compile(
    r'//(?:[^\n\\]|\\\r?\n?)*|/\*.*?\*/|R"([^ ()\\\n]{0,16})\(.*?\)\1"|"(?:[^"\\\n]|\\\r?.)*"'
    r"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'|\\\r?\n",
    re.DOTALL,
)
_QUALIFIED_NAME = re.compile(r"(?<![\w$])(?:(?<![\w>])::\s*)?[A-Za-z_]\w*(?:\s*::\s*[A-Za-z_]\w*)*")
_KEYWORD_BEFORE_SCOPE = re.compile(r"(?:return|const|typename|using|typedef|public|new|case)\s+")
_BRACKET = re.compile(r"->|<<|[<>]=|[][(){}<>,;]")
_HIP_MACRO = re.compile(r"(?:\w*_)?(?:HIP|HIPCC|ROCM)(?:_*|_PLATFORM_(?:AMD|HCC)__)")
_HIP_WORDS = ("hipcub", "rocprim", "hipStream_t", "hipError_t", "hipSuccess")
_LIBRARIES = {
    "cub": "cub",
    "CUB_NS_QUALIFIER": "cub",
    "thrust": "thrust",
    "THRUST_NS_QUALIFIER": "thrust",
}
# Projects have namespaces of these names too, so they count only at the start of a name.
_OUTERMOST = ("cuda", "nv")
_AFTER_TEMPLATE = re.compile(r"\s*(?:[({]|::)")
_TYPE_HEAD = re.compile(r"(?:(?:const|typename|struct|class)\s+)*(?:::)?((?:\w+\s*::\s*)*\w+)")
_NAME_AT_END = re.compile(r"(?<!\w)(?:\w+\s*::\s*)*\w+$")
_LONGEST_TYPE = 2_000
_MOST_ALIASES = 8


def _with_cccl(version: str, macro: str) -> int | None:
    major, minor = version_of(version)
    values = {
        **dict.fromkeys(("CUB_VERSION", "THRUST_VERSION"), major * 100_000 + minor * 100 + 1),
        **{f"{name}_MAJOR_VERSION": major for name in ("CUB", "THRUST", "CCCL")},
        **{f"{name}_MINOR_VERSION": minor for name in ("CUB", "THRUST", "CCCL") if minor},
        **dict.fromkeys(("CUDA_VERSION", "CUDART_VERSION"), (major + 10) * 1000 + minor * 10),
        "CCCL_VERSION": major * 1_000_000 + minor * 1000 + 1,
        "__CUDACC_VER_MAJOR__": major + 10,
    }
    return 0 if _HIP_MACRO.fullmatch(macro) else values.get(macro)


def _with_hip(macro: str) -> int | None:
    return 0 if macro == "__NVCC__" else 1 if macro == "__HIPCC__" else _is_hip(macro)


def _is_hip(macro: str) -> int | None:
    return 1 if _HIP_MACRO.fullmatch(macro) and "PLATFORM" not in macro else None


class Name(NamedTuple):
    """A name from CCCL, as `parts` that start with its library. Each part `ends` at an offset.

    `doubt` is why it may be something else.
    """

    start: int
    parts: list[str]
    ends: list[int]
    doubt: str = ""


class CcclUsage:
    """How one file uses CUB and Thrust."""

    def __init__(self, file: SourceFile, facts: Facts) -> None:
        self.file = file
        self.facts = facts
        # Comments and line continuations are blank here, and strings are zeros.
        self.code = _NOT_CODE.sub(
            lambda m: (" " if m[0][0] in "/\\" else "0") * len(m[0]), file.data.decode("latin-1")
        )
        self.includes = [d for d in file.directives if d.name == "include"]
        self._declared: dict[tuple[str, str], str | None] = {}

    def is_compiled_by(self, version: str, offset: int) -> bool:
        return may_compile(self.file, offset, partial(_with_cccl, version))

    def arguments(self, offset: int, opener: str) -> tuple[list[Span], int] | None:
        """The arguments in the brackets that open at `offset`, and the offset after them."""
        opening = re.compile(rf"\s*{re.escape(opener)}").match(self.code, offset)
        if not opening:
            return None
        spans, start, stack = [], opening.end(), [opener]
        for token in _BRACKET.finditer(self.code, start, start + 20_000):
            mark, at = token[0], token.start()
            # Among a call's arguments, `<` may be a comparison.
            is_template = (
                mark == "<"
                and self.code[at - 1] != " "
                and (stack[-1] == "<" or self._opens_template(at))
            )
            if mark in "([{" or is_template:
                stack.append(mark)
            elif mark in ")]}" or (mark == ">" and stack[-1] == "<"):
                if stack.pop() + mark not in ("()", "[]", "{}", "<>"):
                    return None
            elif mark == ";" and stack[-1] == "<":
                return None
            if not stack or (mark == "," and len(stack) == 1):
                text = self.code[start:at]
                if text.strip():
                    spans.append((at - len(text.lstrip()), start + len(text.rstrip())))
                start = token.end()
            if not stack:
                return spans, token.end()
        return None

    def _opens_template(self, offset: int) -> bool:
        depth = 0
        for token in _BRACKET.finditer(self.code, offset, offset + _LONGEST_TYPE):
            depth += (token[0] in "<([") - (token[0] in ">)]")
            if token[0] == ";" or not depth:
                return token[0] == ">" and bool(_AFTER_TEMPLATE.match(self.code, token.end()))
        return False

    def before(self, offset: int) -> str:
        return self.code[max(0, offset - 200) : offset].rstrip()

    def directive_at(self, offset: int) -> Directive | None:
        return next((d for d in self.file.directives if d.start <= offset < d.end), None)

    def shared_with_hip(self, offset: int) -> bool:
        """Whether a HIP build may compile the code at `offset`, where `cub::` means hipCUB."""
        if not may_compile(self.file, offset, _with_hip):
            return False
        conditions = " ".join(d.argument for d in self.file.directives if "if" in d.name)
        if any(map(_HIP_MACRO.fullmatch, re.findall(r"\w+", conditions))):
            return True
        if any(
            d.argument[1:].startswith("cub/") and not layout.branches_of(self.file).at(d.start)
            for d in self.includes
        ):
            return False
        return any(map(self.facts.view.files_mentioning, _HIP_WORDS))

    @cached_property
    def project_uses_cccl(self) -> bool:
        return any(d.argument[1:].startswith(("cub/", "thrust/")) for d in self.includes) or any(
            map(self.facts.view.files_mentioning, _LIBRARIES)
        )

    @cached_property
    def _libraries(self) -> dict[str, str]:
        aliases = re.findall(r"\bnamespace\s+(\w+)\s*=\s*(?:::)?(cub|thrust)\s*;", self.code)
        return _LIBRARIES | dict(aliases)

    @cached_property
    def _open_namespaces(self) -> list[tuple[str, int, int]]:
        """The spans in which a library's names need no qualifier, each with that library."""
        spans = []
        for match in re.finditer(r"\busing\s+namespace\s+(?:::)?(cub|thrust|std)\s*;", self.code):
            block = self.file.node_at(match.start()).enclosing("compound_statement")
            spans.append((match[1], match.end(), block.end if block else len(self.code)))
        for match in re.finditer(r"\bnamespace\s+(cub|thrust)\b", self.code):
            if body := self.arguments(match.end(), "{"):
                spans.append((match[1], match.end(), body[1]))
        return spans

    def names(self) -> Iterator[Name]:
        """The names that may be CCCL's. A lone word, which may be a macro, has no library."""
        for match in _QUALIFIED_NAME.finditer(self.code):
            start = match.start()
            if keyword := _KEYWORD_BEFORE_SCOPE.match(match[0]):
                start += keyword.end()
            words = list(re.compile(r"\w+").finditer(self.code, start, match.end()))
            parts, ends = [word[0] for word in words], [word.end() for word in words]
            if len(parts) == 1:
                yield Name(start, parts, ends)
            first = next((i for i, part in enumerate(parts[:-1]) if part in self._libraries), None)
            if first is not None:
                doubt = f"`{parts[first - 1]}::{parts[first]}` may be another namespace"
                library = self._libraries[parts[first]]
                yield Name(start, [library, *parts[first + 1 :]], ends[first:], doubt * (first > 0))
            elif parts[1:] and parts[0] in _OUTERMOST:
                yield Name(start, parts, ends)
            elif parts and self._open_namespaces:
                yield from self._unqualified(parts, start, ends)

    def _unqualified(self, parts: list[str], start: int, ends: list[int]) -> Iterator[Name]:
        opened = {
            library for library, first, last in self._open_namespaces if first <= start < last
        }
        if not opened - {"std"} or self.before(start).endswith((".", "->", "::", "template")):
            return
        # `max` is far more often CUDA's than CUB's, and `optional` may be the standard's.
        libraries = {"cub"} if parts[0][0].isupper() else {"thrust"}
        if libraries <= opened and not self._is_the_projects(parts[0], start):
            doubt = f"`{parts[0]}` may be the standard library's" * (opened >= {"std", "thrust"})
            is_template = self.code.startswith("<", ends[0])
            if "cub" in libraries or is_template:
                yield Name(start, [*libraries, *parts], [start, *ends], doubt)

    def _is_the_projects(self, name: str, offset: int) -> bool:
        rivals = [s for s in self.facts.symbols(name) if "specialization" not in s.flags]
        node = self.file.node_at(offset)
        return bool(
            self.facts.variable(node)
            or _is_template_parameter(name, node)
            or any(s.path == self.file.path or not s.owner for s in rivals)
        )

    def class_before(self, offset: int, member: str) -> str | None:
        """The class whose `member` is named by the `::` at `offset`, as `class_of` gives it."""
        first = max(0, offset - _LONGEST_TYPE)
        text, depth = self.code[first:offset].rstrip(), 0
        if text.endswith(")"):
            return None
        if text.endswith(">"):
            for bracket in reversed(list(re.finditer("[<>]", text))):
                depth += 1 if bracket[0] == ">" else -1
                if not depth:
                    text = text[: bracket.start()].rstrip()
                    break
        name = _NAME_AT_END.search(text[-200:])
        if name is None or text[: -len(name[0])].rstrip().endswith(">::"):
            return None
        return self.class_of(name[0], first + len(text) - len(name[0]), member)

    def class_of(self, spelling: str, offset: int, member: str, depth: int = 0) -> str | None:
        """The class of CCCL that a type is, through aliases and the bases that give it `member`.

        Empty for any other type, and None for one that depends on a template's arguments.
        """
        head = _TYPE_HEAD.match(spelling.strip())
        if not head or depth > _MOST_ALIASES or re.search(r">\s*::[\w\s:*&]+$", spelling):
            return None
        parts, node = re.findall(r"\w+", head[1]), self.file.node_at(offset)
        if len(parts) > 1 and parts[0] in (*self._libraries, *_OUTERMOST):
            return "::".join([self._libraries.get(parts[0], parts[0]), *parts[1:]])
        if parts[0] in ("auto", "decltype") or _is_template_parameter(parts[0], node):
            return None
        name = parts[-1]
        aliases = [(at, text) for at, text in self._aliases.get(name, ()) if at < offset]
        if aliases and len(parts) == 1:
            return self.class_of(aliases[-1][1], aliases[-1][0], member, depth + 1)
        symbols = self.facts.symbols(name, "alias", "class") if parts[0] != "std" else []
        if not symbols:
            opened = self._unqualified(parts, offset, [offset + len(parts[0])])
            return next(("::".join(each.parts) for each in opened), "")
        if (name, member) not in self._declared:
            # Hundreds of aliases may share a name, and lead back to it.
            self._declared[name, member] = None
            nearest = self.facts.view.nearest(symbols, self.file.path) or symbols
            self._declared[name, member] = self._class_declared_by(nearest, member, depth)
        return self._declared[name, member]

    def _class_declared_by(self, symbols: list[Symbol], member: str, depth: int) -> str | None:
        if any(symbol.owner == symbols[0].name for symbol in self.facts.symbols(member)):
            return ""
        found = {
            None if target in symbol.template else self.class_of(target, 0, member, depth + 1)
            for symbol in symbols
            for target in symbol.type.split(";")
            if target
        }
        is_one_class = len(symbols) == 1 and symbols[0].kind == "class"
        found -= {""} if is_one_class else set()
        return "" if not found else found.pop() if len(found) == 1 else None

    @cached_property
    def _aliases(self) -> dict[str, list[tuple[int, str]]]:
        """The file's own type aliases, including those inside functions and macros."""
        found: dict[str, list[tuple[int, str]]] = {}
        for match in re.finditer(r"\b(using|typedef)\s([^;]{1,2000});", self.code):
            name, equals, target = match[2].partition("=")
            if match[1] == "typedef" or not equals:
                name = (re.findall(r"\w+", match[2]) or [""])[-1]
                target = match[2].rstrip().removesuffix(name if match[1] == "typedef" else "")
            found.setdefault(name.strip(), []).append((match.start(), target))
        return found


def _is_template_parameter(name: str, node: Node) -> bool:
    parameters = (p for outer in node.ancestors() for p in shapes.template_parameters(outer))
    return name in map(shapes.template_parameter_name, parameters)
