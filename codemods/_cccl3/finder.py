"""Finds one file's uses of what CCCL 3 removed or changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from .catalog import Row, catalog
from .members import accesses
from .usage import CcclUsage, Name, Span

FLAG = "debug_synchronous"
_ARCHITECTURE = re.compile(r"\d+|.*(?:ARCH|[Aa]rch).*")
_LIBRARY_WORD = re.compile(rb"cub|thrust|CUB_|THRUST_|cuda::|NV_|nv::|nvToolsExt|cccl/")


@dataclass(frozen=True)
class Removed:
    """One use of something that is gone, or takes other arguments.

    An `argument` is a trailing one. A `template` or a `call` has changed in another way.
    `doubt` is why it may be no such use.
    """

    kind: Literal["name", "member", "argument", "template", "call", "header", "nvtx"]
    name: str
    span: Span
    row: Row = field(default_factory=dict, compare=False)
    doubt: str = ""


@cache
def _classes_by_member() -> dict[str, list[str]]:
    """Maps a member's name to the classes that lost it, or changed its arguments."""
    classes: dict[str, list[str]] = {}
    for name in {**catalog().members, **catalog().calls}:
        owner, _, member = name.rpartition("::")
        if "::" in owner:
            classes.setdefault(member, []).append(owner)
    return classes


@cache
def _any_member() -> re.Pattern[bytes]:
    return re.compile(rf"::\s*(?:{'|'.join(_classes_by_member())})\b".encode())


def may_use_cccl(data: bytes) -> bool:
    """A quick test of a file's text. An alias from another file shows only by its members."""
    return bool(_LIBRARY_WORD.search(data) or _any_member().search(data))


class Finder:
    def __init__(self, usage: CcclUsage) -> None:
        self._usage = usage
        self._facts = usage.facts
        self._code = usage.code

    def removed(self) -> list[Removed]:
        found = [use for name in self._usage.names() for use in self._in_name(name)]
        found += [*self._members(), *self._headers()]
        is_compiled = self._usage.is_compiled_by
        return [use for use in found if is_compiled(use.row.get("gone", "3.0"), use.span[0])]

    def _in_name(self, name: Name) -> Iterator[Removed]:
        rows = catalog().names
        if len(name.parts) == 1:
            macro = name.parts[0]
            if macro in rows and not self._facts.symbols(macro, "macro"):
                yield Removed("name", macro, (name.start, name.ends[0]), rows[macro])
            return
        for count in range(len(name.parts), 1, -1):
            whole, span = "::".join(name.parts[:count]), (name.start, name.ends[count - 1])
            if whole in rows:
                # An imported name is fixed where it is imported.
                if count > name.imported and not self._is_declared_here(*name.parts[:count][-2:]):
                    yield Removed("name", whole, span, rows[whole], name.doubt)
                return
        if (whole := "::".join(name.parts)) in catalog().parameters:
            yield from self._template_arguments(whole, name)
        if "unsigned" in catalog().reshaped.get(whole, {}):
            yield from self._signed_offset(whole, name)
        if len(name.parts) == 2 and whole in catalog().calls:
            yield from self._constructor_arguments(whole, (name.start, name.ends[-1]))

    def _is_declared_here(self, scope: str, name: str) -> bool:
        """Whether the tree declares the name: in a copy of the library, or as a stand-in."""
        return any(
            symbol.scope[-1:] == (scope,) and "specialization" not in symbol.flags
            for symbol in self._facts.symbols(name)
        )

    def _template_arguments(self, template: str, name: Name) -> Iterator[Removed]:
        change = catalog().parameters[template]
        position, now = change["position"], change["now"]
        spans, _ = self._usage.arguments(name.ends[-1], "<") or ([], 0)
        if len(spans) <= position:
            return
        given = self._code[slice(*spans[position])]
        if change["is-dropped"]:
            # With no more arguments than it takes now, it may be written for CCCL 3 already.
            if len(spans) <= len(now) and not (
                "ARCH" in change["parameter"] and self._is_architecture(spans[position])
            ):
                return
            if len(spans) == position + 1:
                span = (spans[position - 1][1], spans[position][1])
                yield Removed("argument", change["parameter"], span, doubt=name.doubt)
                return
        elif given not in ("true", "false") and self._names_the_new_type(now[position]):
            return
        row = catalog().reshaped.get(template, {})
        if len(spans) not in row.get("arity", [len(spans)]) or not row:
            row = {"advice": catalog().advice(f"{template}<>")}
        yield Removed("template", template, (name.start, name.ends[-1]), {**change, **row})

    def _is_architecture(self, span: Span) -> bool:
        if _ARCHITECTURE.fullmatch(self._code[slice(*span)]):
            return True
        # To the parser, a name among template arguments is a type.
        name = self._usage.file.node_at(span[0])
        declared = [symbol.type for symbol in self._facts.symbols(name.code, "variable", "field")]
        if variable := self._facts.variable(name):
            declared = [variable.spelling]
        elif parameter := self._facts.typer.template_parameter(name):
            declared = [parameter.code.partition("=")[0].rstrip().removesuffix(name.code)]
        types = [self._facts.typer.resolve(text, name) for text in declared]
        return name.end == span[1] and {type_.kind for type_ in types} == {"integer"}

    def _signed_offset(self, template: str, name: Name) -> Iterator[Removed]:
        row = catalog().reshaped[template]
        spans, _ = self._usage.arguments(name.ends[-1], "<") or ([], 0)
        if len(spans) <= row["unsigned"] or not self._usage.is_compiled_by("2.8", name.start):
            return
        start, end = spans[row["unsigned"]]
        type_ = self._facts.typer.resolve(self._code[start:end], self._usage.file.node_at(start))
        if type_.is_integer and type_.bits >= 32 and not type_.signed:
            return
        if re.search("make_unsigned|choose_offset", self._code[start:end]):
            return
        if len(spans) not in row["arity"]:
            row = {"unsigned": row["unsigned"], "advice": "pass `uint32_t` or `uint64_t`"}
        yield Removed("template", template, (name.start, name.ends[-1]), row)

    def _names_the_new_type(self, parameter: str) -> bool:
        type_ = parameter.split()[0]
        return type_[0].isupper() and f"::{type_}" in self._code

    def _constructor_arguments(self, class_name: str, span: Span) -> Iterator[Removed]:
        end = self._after_template_arguments(span[1])
        if variable := re.compile(r"\s+(\w+)").match(self._code, end):
            parent = self._usage.file.node_at(variable.start(1)).parent
            if parent and parent.kind == "function_declarator" and self._has_types(variable.end()):
                return
            end = variable.end()
        yield from self._arguments(class_name, span, end)

    def _has_types(self, offset: int) -> bool:
        """Whether the parentheses hold parameters: to the parser, `T x(a, b);` is a function."""
        spans, _ = self._usage.arguments(offset, "(") or ([], 0)
        return any(re.search(r"\w[\s*&]+\w", self._code[slice(*span)]) for span in spans)

    def _after_template_arguments(self, offset: int) -> int:
        listed = self._usage.arguments(offset, "<")
        return listed[1] if listed else offset

    def _members(self) -> Iterator[Removed]:
        for access in accesses(self._usage, _classes_by_member()):
            classes = _classes_by_member()[access.member]
            for name in (f"{each}::{access.member}" for each in filter(access.is_of, classes)):
                if name in catalog().members:
                    yield Removed("member", name, access.span, catalog().members[name])
                else:
                    end = self._after_template_arguments(access.span[1])
                    yield from self._arguments(name, access.span, end)

    def _arguments(self, function: str, span: Span, offset: int) -> Iterator[Removed]:
        change = catalog().calls[function]
        listed = self._usage.arguments(offset, "(") or self._usage.arguments(offset, "{")
        spans = listed[0] if listed else []
        for version, counts in change.get("refused", {}).items():
            if len(spans) in counts:
                row = {"gone": version, "advice": catalog().advice(f"{function}()")}
                yield Removed("call", function, span, row)
        if "flag" not in change or len(spans) < 2:
            return
        stream, flag = spans[-2:]
        stream_type, flag_type = (self._type_name(span).lower() for span in (stream, flag))
        stream_text, flag_text = (self._code[slice(*span)].lower() for span in (stream, flag))
        is_flag = (
            flag_type.endswith("bool") or flag_text in ("true", "false") or "debug" in flag_text
        )
        is_stream = "stream" in stream_type or (
            "stream" in stream_text and "stream" not in flag_text
        )
        span = (stream[1], flag[1])
        if len(spans) in change["flag"] and len(spans) not in change.get("ambiguous", ()):
            # No other overload takes so many, unless a comma was taken for the end of an argument.
            doubt = "" if is_flag or is_stream else "only its position says that it is that flag"
            if is_flag or "stream" not in flag_type + flag_text:
                yield Removed("argument", FLAG, span, doubt=doubt)
        elif is_flag and (is_stream or stream_text in ("0", "nullptr", "null")):
            doubt = "" if is_stream else "the argument before it may be no stream"
            yield Removed("argument", FLAG, span, doubt=doubt)

    def _type_name(self, span: Span) -> str:
        node = self._usage.file.node_at(span[0])
        while node.end < span[1] and node.parent:
            node = node.parent
        if node.start != span[0]:
            return ""
        variable = self._facts.variable(node)
        if variable and not variable.is_deduced:
            return variable.spelling
        return self._facts.type_of(node).name

    def _headers(self) -> Iterator[Removed]:
        for directive in self._usage.includes:
            header, span = directive.argument[1:-1], (directive.start, directive.end)
            if header in catalog().headers:
                yield Removed("header", header, span, catalog().headers[header])
            elif re.match(r"cccl/(cub|thrust|cuda)/", header):
                doubt = "a host compiler then needs -I$CUDA/include/cccl"
                yield Removed("header", header, span, {"header": header[5:]}, doubt)
            elif re.fullmatch(r"nvToolsExt\w*\.h", header) and self._usage.project_uses_cccl:
                yield Removed("nvtx", header, span)
