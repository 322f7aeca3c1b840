"""Finds what CCCL 3.0 removed. It reads tokens, not the tree, so macro bodies count too."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cpprewrite.api import Directive, Facts, Node, SourceFile, layout, shapes

from .conditions import may_compile

Span = tuple[int, int]
Row = Mapping[str, Any]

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
_CUDA_13 = {
    **dict.fromkeys(("CUB_VERSION", "THRUST_VERSION"), 300001),
    **dict.fromkeys(("CUB_MAJOR_VERSION", "THRUST_MAJOR_VERSION", "CCCL_MAJOR_VERSION"), 3),
    **dict.fromkeys(("CUDA_VERSION", "CUDART_VERSION"), 13000),
    "CCCL_VERSION": 3000001,
    "__CUDACC_VER_MAJOR__": 13,
}
_LIBRARIES = {
    "cub": "cub",
    "CUB_NS_QUALIFIER": "cub",
    "thrust": "thrust",
    "THRUST_NS_QUALIFIER": "thrust",
}


@cache
def removals() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("removals.toml").read_text("utf-8"))


def _with_cccl_3(macro: str) -> int | None:
    return 0 if _HIP_MACRO.fullmatch(macro) else _CUDA_13.get(macro)


def _with_hip(macro: str) -> int | None:
    return 0 if macro == "__NVCC__" else 1 if macro == "__HIPCC__" else _is_hip(macro)


def _is_hip(macro: str) -> int | None:
    return 1 if _HIP_MACRO.fullmatch(macro) and "PLATFORM" not in macro else None


@dataclass(frozen=True)
class Removed:
    """One use of something that is gone.

    `kind` is name, argument (a trailing one), header or nvtx. `doubt` is why it may be no such use.
    """

    kind: str
    name: str
    span: Span
    row: Row = field(default_factory=dict, compare=False)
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

    def removed(self) -> list[Removed]:
        found = [*self._names(), *self._headers()]
        return [use for use in found if may_compile(self.file, use.span[0], _with_cccl_3)]

    def arguments(self, offset: int, opener: str) -> tuple[list[Span], int] | None:
        """The arguments in the brackets that open at `offset`, and the offset after them."""
        opening = re.compile(rf"\s*{re.escape(opener)}").match(self.code, offset)
        if not opening:
            return None
        spans, start, stack = [], opening.end(), [opener]
        for token in _BRACKET.finditer(self.code, start, start + 20_000):
            mark, at = token[0], token.start()
            # Among a call's arguments, `<` may be a comparison.
            is_template = mark == "<" and self.code[at - 1] != " " and stack[-1] == "<"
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
    def _open_namespace(self) -> list[Span]:
        """Where CUB's names need no qualifier."""
        spans = []
        for match in re.finditer(r"\busing\s+namespace\s+(?:::)?cub\s*;", self.code):
            block = self.file.node_at(match.start()).enclosing("compound_statement")
            spans.append((match.end(), block.end if block else len(self.code)))
        for match in re.finditer(r"\bnamespace\s+cub\b", self.code):
            if body := self.arguments(match.end(), "{"):
                spans.append((match.end(), body[1]))
        return spans

    def _names(self) -> Iterator[Removed]:
        aliases = re.findall(r"\bnamespace\s+(\w+)\s*=\s*(?:::)?(cub|thrust)\s*;", self.code)
        libraries = _LIBRARIES | dict(aliases)
        rows = removals()["names"]
        for match in _QUALIFIED_NAME.finditer(self.code):
            start = match.start()
            if keyword := _KEYWORD_BEFORE_SCOPE.match(match[0]):
                start += keyword.end()
            words = list(re.compile(r"\w+").finditer(self.code, start, match.end()))
            parts = [word[0] for word in words]
            first = next((i for i, part in enumerate(parts[:-1]) if part in libraries), None)
            if first is not None:
                parts[first] = libraries[parts[first]]
            elif len(parts) == 1 and parts[0] in rows:
                if not self._is_the_projects_macro(parts[0]):
                    yield Removed("name", parts[0], (start, match.end()), rows[parts[0]])
                continue
            elif self._open_namespace and self._is_unqualified_use(parts[0], start):
                first, parts, words = 0, ["cub", *parts], [words[0], *words]
            else:
                continue
            doubt = f"`{parts[first - 1]}::{parts[first]}` may be another namespace" * (first > 0)
            for last in range(first + 1, len(parts)):
                name = "::".join(parts[first : last + 1])
                if name in rows and not self._is_declared_here(parts[first], parts[last]):
                    use = Removed("name", name, (start, words[last].end()), rows[name], doubt)
                    yield from [use] * self._has_the_removed_form(use)
            if parts[first] == "cub":
                yield from self._trailing_argument(parts[first + 1 :], match.end())

    def _is_the_projects_macro(self, name: str) -> bool:
        return bool(self.facts.symbols(name, "macro"))

    def _is_declared_here(self, library: str, name: str) -> bool:
        """By a copy of the library under the root, or by the project's own stand-in."""
        return any(
            symbol.scope[-1:] == (library,) and "specialization" not in symbol.flags
            for symbol in self.facts.symbols(name)
        )

    def _is_unqualified_use(self, name: str, offset: int) -> bool:
        if not name[0].isupper() or not any(a <= offset < b for a, b in self._open_namespace):
            return False
        if self.before(offset).endswith((".", "->", "::", " template", ".template")):
            return False
        rivals = [s for s in self.facts.symbols(name) if "specialization" not in s.flags]
        node = self.file.node_at(offset)
        return not (
            self.facts.variable(node)
            or self._is_template_parameter(name, node)
            or any(s.path == self.file.path or not s.owner for s in rivals)
        )

    @staticmethod
    def _is_template_parameter(name: str, node: Node) -> bool:
        parameters = (p for outer in node.ancestors() for p in shapes.template_parameters(outer))
        return name in map(shapes.template_parameter_name, parameters)

    def _has_the_removed_form(self, use: Removed) -> bool:
        """Two names live on, and lost only a parameter or a member."""
        listed = self.arguments(use.span[1], "<")
        if "advice" in use.row and "arity" in use.row:
            return listed is not None and len(listed[0]) in use.row["arity"]
        if "statics" in use.row and "new" not in use.row:
            return self.static_member(use) is not None
        return True

    def static_member(self, use: Removed) -> re.Match[str] | None:
        """The renamed member in `Name<...>::member`, as group 1."""
        listed = self.arguments(use.span[1], "<")
        member = re.compile(r"\s*::\s*(\w+)").match(self.code, listed[1]) if listed else None
        return member if member and member[1] in use.row.get("statics", {}) else None

    def _trailing_argument(self, parts: list[str], offset: int) -> Iterator[Removed]:
        kept = removals()["before-ptx-arch"].get(parts[0])
        if kept and (listed := self.arguments(offset, "<")) and len(listed[0]) == kept + 1:
            yield Removed("argument", "LEGACY_PTX_ARCH", (listed[0][-2][1], listed[0][-1][1]))
        if len(parts) != 2 or not parts[0].startswith("Device"):
            return
        given = self.arguments(offset, "<")
        listed = self.arguments(given[1] if given else offset, "(")
        if not listed or len(listed[0]) < 6:
            return
        stream, flag = listed[0][-2:]
        stream_type, flag_type = (self._type_name(span) for span in (stream, flag))
        stream_text, flag_text = (self.code[slice(*span)].lower() for span in (stream, flag))
        is_flag = (
            flag_type.endswith("bool") or flag_text in ("true", "false") or "debug" in flag_text
        )
        is_stream = "stream" in stream_type.lower() or (
            "stream" in stream_text and "stream" not in flag_text
        )
        if is_flag and (is_stream or stream_text in ("0", "nullptr", "null")):
            doubt = "" if is_stream else "the argument before it may be no stream"
            yield Removed("argument", "debug_synchronous", (stream[1], flag[1]), doubt=doubt)

    def _type_name(self, span: Span) -> str:
        node = self.file.node_at(span[0])
        while node.end < span[1] and node.parent:
            node = node.parent
        if node.start != span[0]:
            return ""
        variable = self.facts.variable(node)
        if variable and not variable.is_deduced:
            return variable.spelling
        return self.facts.type_of(node).name

    def _headers(self) -> Iterator[Removed]:
        for directive in self.includes:
            header, span = directive.argument[1:-1], (directive.start, directive.end)
            if header in removals()["headers"]:
                yield Removed("header", header, span, {"header": removals()["headers"][header]})
            elif re.match(r"cccl/(cub|thrust|cuda)/", header):
                doubt = "a host compiler then needs -I$CUDA/include/cccl"
                yield Removed("header", header, span, {"header": header[5:]}, doubt)
            elif re.fullmatch(r"nvToolsExt\w*\.h", header) and self._project_uses_cccl():
                yield Removed("nvtx", header, span)

    def _project_uses_cccl(self) -> bool:
        return any(d.argument[1:].startswith(("cub/", "thrust/")) for d in self.includes) or any(
            map(self.facts.view.files_mentioning, ("cub", "thrust"))
        )
