"""The names that a hunk defines for other code and those that it uses, judged from text alone."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from cpprewrite.engine.results import Rewrite
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import Dialect, unmasked
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.vcs.hunks import Hunk

_WORD = re.compile(r"[A-Za-z_]\w*")
_DEFINED_MACRO = re.compile(r"#\s*define\s+(\w+)")
_TEMPLATE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)


@dataclass(frozen=True)
class Declaration:
    """A function, field, alias or variable outside any function. `end` includes its body."""

    node: Node
    start: int
    end: int

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.node.file.code, self.start, self.end))

    @cached_property
    def head_end(self) -> int:
        """The offset past which nothing in the declaration can be seen from outside."""
        body = self.node.field("body") if self.node.kind == "function_definition" else None
        written = self.node.field("type")
        is_deduced = written is not None and written.kind == "placeholder_type_specifier"
        return body.start if body and not is_deduced else self.end

    @cached_property
    def names(self) -> frozenset[str]:
        node = self.node
        declared = [shapes.declared_name(each)[0] for each in node.fields("declarator")]
        names = {shapes.name_of(name) for name in (*declared, node.field("name"))} - {""}
        owner = node.enclosing(*shapes.CLASSES)
        is_operator = any(name.startswith("operator") for name in names)
        if owner and (is_operator or shapes.parameter_list(node) is None):
            # A functor is called, and a record is initialised, without the member's name.
            names.add(shapes.name_of(owner.field("name")))
        return frozenset(names) or self.words

    @property
    def scope(self) -> str:
        """The function's name with its class, or the class of a field."""
        owner = self.node.enclosing(*shapes.CLASSES)
        names = (
            [_written(shapes.last_name(named))] if owner and (named := owner.field("name")) else []
        )
        name = shapes.declared_name(self.node.field("declarator"))[0]
        if name and shapes.parameter_list(self.node):
            names.append(shapes.one_line(_TEMPLATE_ARGUMENTS.sub("", _written(name)), 70))
        return "::".join(filter(None, names))


def _written(node: Node | None) -> str:
    return unmasked(node.code, node.file.data[node.start : node.end]) if node else ""


def _declarations(node: Node, start: int | None = None) -> Iterator[Declaration]:
    start = node.start if start is None else start
    body, inner = node.field("body"), node.field("type")
    if node.kind == "template_declaration" and node.children:
        yield from _declarations(node.children[-1], start)
    elif node.kind in (*shapes.CLASSES, "namespace_definition", "linkage_specification") and body:
        if node.kind in shapes.CLASSES:
            yield Declaration(node, start, body.start)
        yield from _declarations(body)
    elif node.kind.endswith(("declaration_list", "_unit")) or node.kind.startswith("preproc_"):
        for child in node.children:
            yield from _declarations(child)
    elif inner is not None and inner.kind in shapes.CLASSES and inner.field("body"):
        yield from _declarations(inner, start)
        yield Declaration(node, inner.end, node.end)
    else:
        yield Declaration(node, start, node.end)


class Outline:
    def __init__(self, path: str, text: bytes, dialect: Dialect) -> None:
        self._file = SourceFile(path, text, dialect)
        self._declarations = list(_declarations(self._file.root))

    def around(self, hunk: Hunk) -> Iterator[Declaration]:
        first = bisect_right(self._declarations, hunk.start, key=lambda each: each.end)
        for index in range(first, len(self._declarations)):
            if self._declarations[index].start >= max(hunk.end, hunk.start + 1):
                return
            yield self._declarations[index]

    def scope_at(self, line: int) -> str:
        line_of = self._file.line_of
        begun = bisect_right(self._declarations, line, key=lambda each: line_of(each.start))
        if begun and line_of((last := self._declarations[begun - 1]).end - 1) >= line:
            return last.scope
        return ""

    def offered(self, hunk: Hunk) -> set[str]:
        """The names whose meaning the hunk may change for code elsewhere."""
        heads = [each.names for each in self.around(hunk) if hunk.start < each.head_end]
        return set(_DEFINED_MACRO.findall(hunk.after.decode("latin-1"))).union(*heads)

    def used(self, hunk: Hunk) -> set[str]:
        """Every word of the declarations that the hunk stands in."""
        own = set(_WORD.findall(hunk.after.decode("latin-1")))
        return own.union(*(each.words for each in self.around(hunk)))


OutlineOf = Callable[[str], Outline]


def outlines(rewrite: Rewrite, dialect: Dialect) -> OutlineOf:
    """A cached lookup of each rewritten file's outline. Any other file counts as empty."""
    texts = {change.path: change.after for change in rewrite.changes}
    return cache(lambda path: Outline(path, texts.get(path, b""), dialect))
