"""The layout of a statement that goes before another: its place, indentation and braces."""

import re
from bisect import bisect_left
from typing import NamedTuple

from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import LINE_RANK, wrapping
from cpprewrite.syntax.layout import next_line
from cpprewrite.syntax.masking import CONDITIONALS
from cpprewrite.syntax.tree import Node, SourceFile

_BOUND_LINE = re.compile(rb"(?m)^[ \t]*(?:#\s*pragma|//\s*NOLINTNEXTLINE)|\b_Pragma\b")
_LOOKBEHIND = 4000

# Start, end, rank and text of an edit.
Change = tuple[int, int, int, str]


class Place(NamedTuple):
    """The new statement goes at `offset`, between `before` and `after`.

    `frame` makes room for it with braces and line breaks.
    """

    offset: int
    indent: str
    before: str
    after: str
    frame: list[Change]


def place_before(statement: Node, *, is_short: bool = False) -> Place | None:
    """Where a statement can go before this one. None where an `#if` decides its owner."""
    file, is_bare = statement.file, shapes.is_bare_body(statement)
    previous = _previous_code_end(file, statement.start)
    start = _start_with_pragmas(statement, previous)
    if start is None or (is_bare and _has_conditional(file, previous, statement.start)):
        return None
    line_start, indent = file.line_start(start), file.indent_at(statement.start)
    if not file.data[line_start:start].strip():
        frame = _braces(statement, "\n" + _outer_indent(statement)) if is_bare else []
        return Place(line_start, indent, indent, "\n", frame)
    if is_short:
        return Place(start, indent, "", " ", _braces(statement, " ") if is_bare else [])
    block = statement.parent
    assert block is not None
    opens_block = is_bare or file.line_of(block.start) == statement.line
    inner = indent + indent_unit(statement) * opens_block
    gap = len(file.data[line_start:start].rstrip()) + line_start
    frame = _braces(statement, "\n" + indent) if is_bare else []
    frame.append((gap, start, 2**41, "\n" + inner))
    if block.kind == "compound_statement" and file.line_of(block.end - 1) == statement.line:
        frame.append((_previous_code_end(file, block.end - 1), block.end - 1, 2**41, "\n" + indent))
    return Place(gap, inner, "\n" + inner, "", frame)


def indent_unit(statement: Node) -> str:
    """One level of indentation, as the code around `statement` has it."""
    file = statement.file
    for block in statement.ancestors():
        if block.kind == "compound_statement" and block.children:
            inner, outer = (file.indent_at(at) for at in (block.children[0].start, block.end - 1))
            if len(inner) > len(outer):
                return inner.removeprefix(outer)
    first = re.search(rb"\{\r?\n([ \t]{2,}|\t)\S", file.data)
    return first[1].decode() if first else "  "


def _previous_code_end(file: SourceFile, offset: int) -> int:
    start = max(0, offset - _LOOKBEHIND)
    return start + len(file.code[start:offset].rstrip())


def _has_conditional(file: SourceFile, start: int, end: int) -> bool:
    return any(d.name in CONDITIONALS and start <= d.end and d.start < end for d in file.directives)


def _start_with_pragmas(statement: Node, previous: int) -> int | None:
    """The statement's start, with any pragma, attribute macro or NOLINTNEXTLINE above it."""
    file = statement.file
    above = [d for d in file.directives if d.end <= statement.start]
    edge = statement.start
    while above and not file.code[above[-1].end : edge].strip():
        directive = above.pop()
        if directive.name == "pragma" and _has_conditional(file, directive.end, statement.start):
            return None
        edge = directive.start
    gap = bytearray(file.data[previous : statement.start])
    bound = _BOUND_LINE.search(gap)
    first, last = (bisect_left(file.comments, (at,)) for at in (previous, statement.start))
    hidden = file.comments[max(first - 1, 0) : last]
    hidden += [(d.start, d.end) for d in file.directives if d.end > previous]
    for start, end in hidden:
        if previous < end and start < statement.start:
            start = max(start, previous)
            gap[start - previous : end - previous] = b" " * (end - start)
    is_call = (file.data[max(0, previous - 3) : previous] + gap).rstrip().endswith(b")")
    if is_call and b"_Pragma" not in gap and not shapes.is_bare_body(statement):
        # A macro with no semicolon may be a loop or an `if`, and the statement its body.
        return None
    found = [match.start() for match in (bound, re.search(rb"\w", gap)) if match]
    return previous + min(found) if found else statement.start


def _whole_body(statement: Node) -> Node:
    while statement.parent is not None and statement.parent.kind == "labeled_statement":
        statement = statement.parent
    return statement


def _outer_indent(statement: Node) -> str:
    owner = _whole_body(statement).parent or statement
    return statement.file.indent_at(owner.start)


def _braces(statement: Node, before_closing: str) -> list[Change]:
    file, body = statement.file, _whole_body(statement)
    opening, closing = _previous_code_end(file, body.start), body.end
    rest = file.data[closing : next_line(file, closing)]
    has_comment = "\n" in before_closing and rest.lstrip().startswith(b"//")
    closing += len(rest.rstrip(b"\r\n")) * has_comment
    rank = wrapping(file.path, opening, closing, "", "")[1].rank
    frame = [
        (opening, opening, LINE_RANK - 1, " {"),
        (closing, closing, rank, before_closing + "}"),
    ]
    owner = body.parent
    otherwise = owner.field("alternative") if owner and body.role == "consequence" else None
    if otherwise and "\n" in before_closing and file.data[closing : otherwise.start].isspace():
        frame.append((closing, otherwise.start, 2**41, " "))
    return frame
