"""A fix, and the builder that codemods make one with."""

import os.path
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from cpprewrite.rewrite.edits.includes import include_line
from cpprewrite.rewrite.edits.statements import place_before
from cpprewrite.rewrite.edits.style import Style, style_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import LINE_RANK, Edit, apply_edits, encode, wrapping
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

Safety = Literal["safe", "review"]
# A statement shorter than this may share its line with another.
_SHORT_TEXT = 16


class Span(NamedTuple):
    path: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits that are made together or not at all.

    `assumes` are spans that the edits rest on: the fix waits for the next pass if another fix edits
    one. Fixes of lower `order` get their turn first. `widened` and `checked` say, one phrase each,
    what becomes 64-bit and which inputs now raise. `new_files` holds (path, contents) pairs.
    """

    edits: tuple[Edit, ...]
    safety: Safety
    summary: str
    new_files: tuple[tuple[str, bytes], ...] = ()
    assumes: tuple[Span, ...] = ()
    widened: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    order: int = 0

    @property
    def paths(self) -> frozenset[str]:
        return frozenset(edit.path for edit in self.edits) | {path for path, _ in self.new_files}


class CannotFix(Exception):
    """No sound fix exists. The message says why, and what a person must do."""


class FixBuilder:
    """Collects edits. Text is given with `\\n`; line ends and indentation follow the file's."""

    def __init__(self) -> None:
        self.edits: set[Edit] = set()
        self.new_files: dict[str, bytes] = {}
        self.assumes: set[Span] = set()
        self.widened: list[str] = []
        self.checked: list[str] = []
        self.review_reasons: list[str] = []
        self.style_of: Callable[[SourceFile], Style] = style_of

    def replace(self, node: Node, text: str) -> None:
        self.replace_span(node.file, node.start, node.end, text)

    def replace_expression(self, node: Node, text: str) -> None:
        """Adds parentheses if `text` binds more loosely than its place needs."""
        parsed = parse_expression(text)
        is_loose = parsed is not None and shapes.precedence(parsed) < shapes.required_precedence(
            node
        )
        signs_join = text[:1] in "+-&" and node.file.code[node.start - 1] == text[:1]
        self.replace(node, f"({text})" if is_loose or signs_join else text)

    def replace_span(self, file: SourceFile, start: int, end: int, text: str) -> None:
        _require_parsed(file, start, end)
        text = _laid_out(text, file, start, file.indent_at(start))
        # After anything that opens at the same offset.
        self.edits.add(Edit(file.path, start, end, 2**41, encode(text)))

    def wrap(self, node: Node, before: str, after: str) -> None:
        """Surrounds `node`; other fixes can still edit inside it."""
        file, indent = node.file, node.file.indent_at(node.start)
        _require_parsed(file, node.start, node.end)
        before, after = (_laid_out(text, file, node.start, indent) for text in (before, after))
        self.edits.update(wrapping(file.path, node.start, node.end, before, after))

    def insert_lines(self, file: SourceFile, offset: int, text: str, indent: str = "") -> None:
        """Inserts whole lines at `offset`, which is the start of a line or the end of the file."""
        _refuse_expansion(file)
        needs_break = offset == len(file.data) and file.data[-1:] not in (b"\n", b"")
        lines = "".join(f"{indent if line else ''}{line}\n" for line in text.split("\n"))
        lines = _laid_out("\n" * needs_break + lines, file, offset, "")
        rank = LINE_RANK - text.startswith("#include <")
        self.edits.add(Edit(file.path, offset, offset, rank, encode(lines)))

    def insert_before(self, statement: Node, text: str, order: int = 0) -> None:
        """Puts statements before another: above its `#pragma`, with braces for a bare body.

        Several before one statement go by `order`.
        """
        file = statement.file
        _require_parsed(file, statement.start, statement.end)
        place = place_before(statement, is_short=len(text) < _SHORT_TEXT and "\n" not in text)
        if place is None:
            raise CannotFix(f"no statement can go before line {statement.line}")
        newline, rank = file.newline_at(statement.start), LINE_RANK + order
        for start, end, edit_rank, edit_text in place.frame:
            self.edits.add(
                Edit(file.path, start, end, edit_rank, encode(edit_text.replace("\n", newline)))
            )
        lines = place.before + text.replace("\n", "\n" + place.indent) + place.after
        self.edits.add(
            Edit(file.path, place.offset, place.offset, rank, encode(lines.replace("\n", newline)))
        )

    def include(self, file: SourceFile, header: str) -> None:
        """Adds `#include header`, such as `<cstdint>`, unless the file always includes it."""
        if line := include_line(file, header):
            self.insert_lines(file, *line)

    def include_file(self, file: SourceFile, path: str) -> None:
        """Includes the project file at `path` by its place relative to `file`."""
        relative = os.path.relpath(path, os.path.dirname(file.path) or ".").replace(os.sep, "/")
        self.include(file, f'"{relative}"')

    def add_file(self, path: str, text: str) -> None:
        self.new_files[path] = encode(text)

    def assume_unchanged(self, node: Node) -> None:
        self.assumes.add(Span(node.file.path, node.start, node.end))

    def needs_review(self, reason: str) -> None:
        if reason not in self.review_reasons:
            self.review_reasons.append(reason)

    def edited_text(self, node: Node) -> str:
        """The node as the edits so far leave it."""
        data = apply_edits(node.file.data[node.start : node.end], self._inside(node), node.start)
        return data.decode(errors="surrogateescape")

    def discard_edits(self, node: Node) -> None:
        """Takes back the edits inside `node`, whose edited text goes elsewhere."""
        self.edits.difference_update(self._inside(node))

    def _inside(self, node: Node) -> list[Edit]:
        return [
            edit
            for edit in self.edits
            if edit.path == node.file.path
            and node.start <= edit.start
            and edit.end <= node.end
            and (edit.start < edit.end or _wraps_within(edit, node))
        ]

    def build(self, summary: str, order: int = 0) -> Fix:
        edits = sorted(self.edits)
        for earlier, later in pairwise(edits):
            if earlier.conflicts_with(later):
                raise CannotFix("the edits it needs overlap")
        if self.review_reasons:
            summary += f" (review: {'; '.join(self.review_reasons[:3])})"
        return Fix(
            tuple(edits),
            "review" if self.review_reasons else "safe",
            summary,
            tuple(sorted(self.new_files.items())),
            tuple(sorted(self.assumes)),
            tuple(dict.fromkeys(self.widened)),
            tuple(dict.fromkeys(self.checked)),
            order,
        )


def _wraps_within(insertion: Edit, node: Node) -> bool:
    opener, closer = wrapping("", node.start, node.end, "", "")
    if insertion.start == node.start:
        return insertion.rank >= opener.rank
    return insertion.start < node.end or insertion.rank <= closer.rank


def _refuse_expansion(file: SourceFile) -> None:
    if file.is_expansion:
        raise CannotFix(f"change it in the macro that {file.path} uses")


def _require_parsed(file: SourceFile, start: int, end: int) -> None:
    _refuse_expansion(file)
    if not file.is_parsed(start, end):
        raise CannotFix(f"the code at {file.path}:{file.line_of(start)} does not parse")


def _laid_out(text: str, file: SourceFile, offset: int, indent: str) -> str:
    newline = file.newline_at(offset)
    return re.sub(r"\r?\n", lambda _: newline + indent, text)
