"""Reads a file's use of CCCL from its tokens, not its tree, so macro bodies count too."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from cpprewrite.api import Directive, Facts, Node, SourceFile, Symbol, layout, shapes

from .conditions import HIP_MACRO, may_compile, with_cccl, with_hip
from .imports import LIBRARIES, Import, code_of, inherited_imports, own_imports

Span = tuple[int, int]

_QUALIFIED_NAME = re.compile(r"(?<![\w$])(?:(?<![\w>])::\s*)?[A-Za-z_]\w*(?:\s*::\s*[A-Za-z_]\w*)*")
_KEYWORD_BEFORE_SCOPE = re.compile(r"(?:return|const|typename|using|typedef|public|new|case)\s+")
_BRACKET = re.compile(r"->|<<|[<>]=|[][(){}<>,;]")
_HIP_WORDS = ("hipcub", "rocprim", "hipStream_t", "hipError_t", "hipSuccess")
# Projects have namespaces of these names too, so they count only at the start of a name.
_OUTERMOST = ("cuda", "nv")
_AFTER_TEMPLATE = re.compile(r"\s*(?:[({]|::)")
_TYPE_HEAD = re.compile(r"(?:(?:const|typename|struct|class)\s+)*(?:::)?((?:\w+\s*::\s*)*\w+)")
_NAME_AT_END = re.compile(r"(?<!\w)(?:\w+\s*::\s*)*\w+$")
BEFORE_MEMBER = (".", "->", "::", "template")
_MACRO_HEAD = re.compile(r"(\w*)(?:\(([^)]*)\))?")
_LONGEST_TYPE = 2_000
_MOST_ALIASES = 8


class Name(NamedTuple):
    """A name from CCCL, as `parts` that start with its library. Each part `ends` at an offset.

    `doubt` is why it may be something else. The first `imported` parts are spelled elsewhere.
    """

    start: int
    parts: list[str]
    ends: list[int]
    doubt: str = ""
    imported: int = 0


class CcclUsage:
    """How one file uses CUB and Thrust."""

    def __init__(self, file: SourceFile, facts: Facts) -> None:
        self.file = file
        self.facts = facts
        self.code = code_of(file.data)
        self.includes = [d for d in file.directives if d.name == "include"]
        self._declared: dict[tuple[str, str], str | None] = {}

    def is_compiled_by(self, version: str, offset: int) -> bool:
        return may_compile(self.file, offset, partial(with_cccl, version))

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

    def macro_at(self, offset: int) -> tuple[str, list[str]]:
        """The name and the parameters of the macro whose definition holds `offset`, if any."""
        directive = self.directive_at(offset)
        head = _MACRO_HEAD.match(directive.argument) if directive else None
        if not (head and directive and directive.name == "define"):
            return "", []
        return head[1], re.findall(r"\w+", head[2] or "")

    def shared_with_hip(self, offset: int) -> bool:
        """Whether a HIP build may compile the code at `offset`, where `cub::` means hipCUB."""
        if not may_compile(self.file, offset, with_hip):
            return False
        conditions = " ".join(d.argument for d in self.file.directives if "if" in d.name)
        if any(map(HIP_MACRO.fullmatch, re.findall(r"\w+", conditions))):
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
            map(self.facts.view.files_mentioning, LIBRARIES)
        )

    @cached_property
    def _imports(self) -> list[Import]:
        found = [*own_imports(self.file, self.code), *inherited_imports(self.file, self.facts)]
        for match in re.finditer(r"\bnamespace\s+(cub|thrust)\b", self.code):
            if body := self.arguments(match.end(), "{"):
                found.append(Import("", (match[1],), match.end(), body[1]))
        return found

    @cached_property
    def _opens_std(self) -> bool:
        return bool(re.search(r"\busing\s+namespace\s+(?:::)?std\s*;", self.code))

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
            first = next((i for i, part in enumerate(parts[:-1]) if part in LIBRARIES), None)
            if first is not None:
                doubt = f"`{parts[first - 1]}::{parts[first]}` may be another namespace"
                library = LIBRARIES[parts[first]]
                yield Name(start, [library, *parts[first + 1 :]], ends[first:], doubt * (first > 0))
            elif parts[1:] and parts[0] in _OUTERMOST:
                yield Name(start, parts, ends)
            elif parts and self._imports and not self.before(start).endswith(BEFORE_MEMBER):
                yield from self._imported(parts, start, ends, self.code.startswith("<", ends[0]))

    def _imported(
        self, parts: list[str], start: int, ends: list[int], is_template: bool
    ) -> Iterator[Name]:
        """What a name means through the imports that are in force, if it is CCCL's."""
        word = parts[0]
        in_force = [each for each in self._imports if each.start <= start < each.end]
        if named := next((each for each in in_force if each.name == word), None):
            if not self._is_local(word, start):
                count = len(named.target)
                ends = [*ends[:1] * count, *ends[1:]]
                yield Name(start, [*named.target, *parts[1:]], ends, named.doubt, count)
            return
        # `max` is far more often CUDA's than CUB's, and `optional` may be the standard's.
        library = "cub" if word[0].isupper() else "thrust"
        opened = {e.target: e.doubt for e in in_force[::-1] if not e.name and library in e.target}
        is_marked = library == "cub" or is_template or len(parts) > 1
        if opened and is_marked and word != "std" and not self._is_the_projects(word, start):
            is_rivalled = library == "thrust" and self._opens_std
            for target, doubt in opened.items():
                doubt = doubt or f"`{word}` may be the standard library's" * is_rivalled
                yield Name(start, [*target, *parts], [start] * len(target) + ends, doubt)

    def _is_local(self, name: str, offset: int) -> bool:
        node = self.file.node_at(offset)
        is_variable = node.code == name and self.facts.variable(node)
        return bool(is_variable or _is_template_parameter(name, node))

    def _is_the_projects(self, name: str, offset: int) -> bool:
        rivals = [s for s in self.facts.symbols(name) if "specialization" not in s.flags]
        sees_members = bool(rivals and class_around(self.file.node_at(offset)))
        return self._is_local(name, offset) or any(
            s.path == self.file.path or not s.owner or sees_members for s in rivals
        )

    def class_before(self, offset: int, member: str) -> str | None:
        """The class whose `member` is named by the `::` at `offset`, as `class_of` gives it."""
        first = max(0, offset - _LONGEST_TYPE)
        text, depth = self.code[first:offset].rstrip(), 0
        is_called = text.endswith(")")
        if text.endswith((">", ")")):
            for bracket in reversed(list(re.finditer("[()]" if is_called else "[<>]", text))):
                depth += 1 if bracket[0] in ">)" else -1
                if not depth:
                    text = text[: bracket.start()].rstrip()
                    break
        name = _NAME_AT_END.search(text[-200:])
        if name is None or text[: -len(name[0])].rstrip().endswith(">::"):
            return None
        if is_called and not self.facts.symbols(name[0], "macro"):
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
        if len(parts) > 1 and parts[0] in (*LIBRARIES, *_OUTERMOST):
            return "::".join([LIBRARIES.get(parts[0], parts[0]), *parts[1:]])
        if parts[0] in ("auto", "decltype") or _is_template_parameter(parts[0], node):
            return None
        name = parts[-1]
        aliases = [(at, text) for at, text in self.aliases.get(name, ()) if at < offset]
        if aliases and len(parts) == 1:
            return self.class_of(aliases[-1][1], aliases[-1][0], member, depth + 1)
        if imported := next(self._imported(parts, offset, [offset], True), None):
            return "::".join(imported.parts)
        symbols = self.facts.symbols(name, "alias", "class", "macro") if parts[0] != "std" else []
        if not symbols:
            return ""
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
            for target in (symbol.value if symbol.kind == "macro" else symbol.type).split(";")
            if target
        }
        is_one_class = len(symbols) == 1 and symbols[0].kind == "class"
        found -= {""} if is_one_class else set()
        return "" if not found else found.pop() if len(found) == 1 else None

    @cached_property
    def aliases(self) -> dict[str, list[tuple[int, str]]]:
        """The file's own type aliases, including those inside functions and macros."""
        found: dict[str, list[tuple[int, str]]] = {}
        for match in re.finditer(r"\b(using|typedef)\s([^;]{1,2000});", self.code):
            name, equals, target = match[2].partition("=")
            if match[1] == "typedef" or not equals:
                name = (re.findall(r"\w+", match[2]) or [""])[-1]
                target = match[2].rstrip().removesuffix(name if match[1] == "typedef" else "")
            found.setdefault(name.strip(), []).append((match.start(), target))
        return found


def class_around(node: Node) -> str:
    """The name of the class whose members are in scope at `node`."""
    function = node.enclosing("function_definition")
    name = shapes.declared_name(function.field("declarator"))[0] if function else None
    if name and name.kind == "qualified_identifier":
        return name.code.rpartition("::")[0]
    body = node.enclosing("field_declaration_list")
    return shapes.name_of(body.parent.field("name")) if body and body.parent else ""


def _is_template_parameter(name: str, node: Node) -> bool:
    parameters = (p for outer in node.ancestors() for p in shapes.template_parameters(outer))
    return name in map(shapes.template_parameter_name, parameters)
