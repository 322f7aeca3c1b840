"""Where the declaration of a new constant goes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.semantics.codecheck.numbers import function_around
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import LINE_RANK, Edit, encode
from cpprewrite.syntax.layout import Branches, is_blank_line, line_after, namespaces_of, next_line
from cpprewrite.syntax.tree import Node, SourceFile

_JUMPS = re.compile(r"\b(?:goto|case|default)\b")
_NAMESPACE_BODIES = ("translation_unit", "declaration_list", *shapes.BRANCHES)


class Place(NamedTuple):
    """Where a constant is declared.

    `scope` is function, class or namespace. With no `indent`, `offset` is inside a line.
    """

    scope: str
    file: SourceFile
    offset: int
    indent: str | None = None
    stands_apart: bool = False

    def declare(self, fix: FixBuilder, declaration: str, order: int) -> None:
        """Adds a declaration here. Those at one place are sorted by `order`, a positive number."""
        file, newline = self.file, self.file.newline_at(self.offset)

        def insert(rank: int, text: str) -> None:
            fix.edits.add(Edit(file.path, self.offset, self.offset, LINE_RANK + rank, encode(text)))

        if self.indent is None:
            insert(order, f" {declaration}")
            return
        insert(order, "".join(self.indent + line + newline for line in declaration.split("\n")))
        if self.stands_apart and not is_blank_line(file, self.offset):
            insert(2**32, newline)
        above = file.text(file.line_start(self.offset - 1), self.offset).strip()
        if self.stands_apart and self.offset and above and not above.endswith(("{", ":")):
            insert(-1, newline)


def in_function(function: Node, uses: Sequence[Node], branches: Branches) -> Place:
    """The place at the top of the body, or of the `#if` branch that holds every use."""
    file, body = function.file, function.field("body")
    if body is None or body.kind != "compound_statement" or not body.children:
        raise CannotFix("the function has no plain body to declare a constant in")
    if not all(branches.covers(body.start, use.start) for use in uses):
        raise CannotFix("the function opens in another branch of an #if")
    if not file.is_parsed(function.start, body.start + 1):
        raise CannotFix("the head of the function does not parse")
    branch = uses[0].enclosing(*shapes.BRANCHES, *shapes.FUNCTIONS)
    # A jump must not pass a declaration.
    if branch and branch.kind in shapes.BRANCHES and not _JUMPS.search(body.code):
        opening = branches.at(uses[0].start)[-1][-1].end
        first = next((child for child in branch.children if child.start > opening), None)
        if first and all(
            branch.contains(u) and branches.covers(first.start, u.start) for u in uses
        ):
            return Place("function", file, next_line(file, opening), _indent(first))
    offset = line_after(file, body.start + 1)
    if offset is None:
        return Place("function", file, body.start + 1)
    return Place("function", file, offset, _indent(body.children[0]))


def class_of(function: Node) -> Node | None:
    """The class that `function` is a member of, if this file defines it, once."""
    if holder := function.enclosing(*shapes.CLASSES):
        return holder
    name, found, pending = owner_of(function), [], [function.file.root]
    while name and pending:
        node = pending.pop()
        if node.kind in shapes.CLASSES and node.field("body"):
            found += [node] * (shapes.name_of(node.field("name")) == name)
        pending += [child for child in node.children if child.kind != "compound_statement"]
    is_it = len(found) == 1 and namespaces_of(found[0]) == namespaces_of(function)
    return found[0] if is_it and found[0].end <= function.start else None


def in_class(holder: Node, uses: Sequence[Node], branches: Branches) -> Place | None:
    """The place after the class's constants, else atop its private part, if that is in time."""
    file, body = holder.file, holder.field("body")
    if body is None or not holder.field("name") or holder.enclosing(*shapes.FUNCTIONS, "ERROR"):
        return None
    members = [child for child in body.children if child.kind != "access_specifier"]
    # Only the body of a method sees the members that are declared after it.
    early = [use.start for use in uses if body.contains(use) and not function_around(use)]
    before = [child for child in body.children if child.end <= min(early, default=body.end)]
    constants = [m for m in before if m.kind == "field_declaration" and _is_constant(m)]
    labels = [child for child in before if child.kind == "access_specifier"]
    labels = [label for label in labels if label.code == "private"] or labels[-1:] * bool(early)
    ends = [m.end for m in constants[-1:]] + [file.code.find(":", c.end) + 1 for c in labels[:1]]
    for end in (*ends, body.start + 1):
        offset = line_after(file, end)
        is_sound = file.is_parsed(end - 1, end) and all(branches.covers(end, u.start) for u in uses)
        if offset and members and is_sound:
            is_alone = not constants or end != constants[-1].end
            return Place("class", file, offset, _indent(members[-1]), is_alone)
    return None


def in_namespace(uses: Sequence[Node], branches: Branches) -> Place | None:
    """The place in the innermost namespace around every use, after its constants if any."""
    file, first = uses[0].file, uses[0]
    holder = next(
        node
        for node in first.ancestors()
        if node.kind in _NAMESPACE_BODIES
        and not node.enclosing(*shapes.FUNCTIONS, *shapes.CLASSES)
        and all(node.contains(use) and branches.covers(node.start + 1, use.start) for use in uses)
    )
    items = [c for c in holder.children if c.start <= first.start and c.role != "condition"]
    constants = [item for item in items[:-1] if item.kind == "declaration" and _is_constant(item)]
    if constants:
        neighbour, end = constants[-1], constants[-1].end
    else:
        index = next(i for i, item in enumerate(items) if "{" in item.code or item is items[-1])
        neighbour = items[index]
        opening = holder.start + (holder.kind == "declaration_list")
        lines = [
            d.end
            for d in file.directives
            if opening <= d.start < neighbour.start and (d.name != "pragma" or d.argument == "once")
        ]
        end = max([items[index - 1].end if index else opening, *lines])
    offset = line_after(file, end) if end else _after_opening_comment(file, neighbour)
    if offset is None or offset > items[-1].start or not file.is_parsed(end - 1, offset):
        return None
    if not all(branches.covers(offset - 1, use.start) for use in uses):
        return None
    return Place("namespace", file, offset, _indent(neighbour), stands_apart=not constants)


def _after_opening_comment(file: SourceFile, first: Node) -> int:
    gaps = re.finditer(rb"\n[ \t\r]*\n", file.data[: first.start])
    clear = (gap for gap in gaps if not any(s < gap.start() < e for s, e in file.comments))
    return next((gap.end() for gap in clear), file.line_start(min(3, first.start)))


def _is_constant(declaration: Node) -> bool:
    pattern = r"(?:(?:static|inline) )*(?:constexpr|const)\b[\w\s:]+=[^{}]*;"
    is_shared = declaration.kind == "declaration" or "static " in declaration.code
    return is_shared and re.fullmatch(pattern, declaration.code) is not None


def _indent(node: Node) -> str:
    while node.kind in shapes.BRANCHES and len(node.children) > 1:
        node = node.children[1]
    file = node.file
    return re.split(r"[^ \t]", file.text(file.line_start(node.start), node.start + 1))[0]
