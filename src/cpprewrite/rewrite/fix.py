"""A fix, and the builder that codemods make one with."""

import os.path
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import LINE_RANK, Edit, apply_edits, encode, wrapping
from cpprewrite.syntax.masking import OPENING_CONDITIONALS, Directive
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

Safety = Literal["safe", "review"]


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

    def replace(self, node: Node, text: str) -> None:
        self.replace_span(node.file, node.start, node.end, text)

    def replace_expression(self, node: Node, text: str) -> None:
        """Adds parentheses if `text` binds more loosely than its place needs."""
        parsed = parse_expression(text)
        is_loose = parsed is not None and shapes.precedence(parsed) < shapes.required_precedence(
            node
        )
        self.replace(node, f"({text})" if is_loose else text)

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
        needs_break = offset == len(file.data) and file.data[-1:] not in (b"\n", b"")
        lines = "".join(f"{indent if line else ''}{line}\n" for line in text.split("\n"))
        lines = _laid_out("\n" * needs_break + lines, file, offset, "")
        rank = LINE_RANK - text.startswith("#include <")
        self.edits.add(Edit(file.path, offset, offset, rank, encode(lines)))

    def insert_before(self, statement: Node, text: str) -> None:
        """Puts statements before another: above its `#pragma`, with braces for a bare body."""
        file, parent = statement.file, statement.parent
        _require_parsed(file, statement.start, statement.end)
        start = _start_with_pragmas(statement)
        indent, line_start = file.indent_at(statement.start), file.line_start(start)
        is_bare_body = parent is not None and (
            statement.role in ("body", "consequence") or parent.kind == "else_clause"
        )
        if parent is not None and is_bare_body:
            self._add_braces(statement, start, file.indent_at(parent.start))
        if not file.data[line_start:start].strip():
            self.insert_lines(file, line_start, text, indent)
        else:
            inline = encode(" ".join(line.strip() for line in text.split("\n")) + " ")
            self.edits.add(Edit(file.path, start, start, LINE_RANK, inline))

    def _add_braces(self, body: Node, start: int, indent: str) -> None:
        file = body.file
        opening = len(file.code[max(0, start - 2000) : start].rstrip()) + max(0, start - 2000)
        same_line = file.line_of(opening) == body.line
        closing = body.end if same_line else _end_with_comment(body)
        after = " }" if same_line else f"{file.newline_at(start)}{indent}}}"
        opener, closer = wrapping(file.path, opening, closing, " {", after)
        self.edits.update([Edit(file.path, opening, opening, LINE_RANK - 1, opener.text), closer])

    def include(self, file: SourceFile, header: str) -> None:
        """Adds `#include header`, such as `<cstdint>`, unless the file always includes it."""
        includes = _unconditional_includes(file)
        if any(directive.argument == header for directive in includes):
            return
        first_code = _first_code_offset(file)
        leading = [d for d in includes if d.start < first_code]
        alike = [d for d in leading if d.argument[:1] == header[0]]
        if header[0] == "<":
            alike = [d for d in alike if ("." in d.argument) == ("." in header)] or alike
        earlier = [d for d in alike if d.argument < header]
        if alike and not earlier and header[0] == "<":
            self.insert_lines(file, file.line_start(alike[0].start), f"#include {header}")
        elif leading:
            anchor = (earlier or alike or leading)[-1]
            self.insert_lines(file, _next_line(file, anchor.end), f"#include {header}")
        else:
            self.insert_lines(file, _after_preamble(file, first_code), f"#include {header}")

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
        inside = [
            edit
            for edit in self.edits
            if edit.path == node.file.path
            and node.start <= edit.start
            and edit.end <= node.end
            and (edit.start < edit.end or _wraps_within(edit, node))
        ]
        data = apply_edits(node.file.data[node.start : node.end], inside, node.start)
        return data.decode(errors="surrogateescape")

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


def _require_parsed(file: SourceFile, start: int, end: int) -> None:
    if not file.is_parsed(start, end):
        raise CannotFix(f"the code at {file.path}:{file.line_of(start)} does not parse")


def _laid_out(text: str, file: SourceFile, offset: int, indent: str) -> str:
    newline = file.newline_at(offset)
    return re.sub(r"\r?\n", lambda _: newline + indent, text)


def _next_line(file: SourceFile, offset: int) -> int:
    return file.data.find(b"\n", offset) + 1 or len(file.data)


def _end_with_comment(statement: Node) -> int:
    rest = statement.file.data[statement.end : _next_line(statement.file, statement.end)]
    is_comment = rest.lstrip().startswith(b"//")
    return statement.end + len(rest.rstrip(b"\r\n")) * is_comment


def _start_with_pragmas(statement: Node) -> int:
    """A `#pragma`, or a macro or NOLINTNEXTLINE comment above a statement, is bound to it."""
    file, start = statement.file, statement.start
    while (line_start := file.line_start(start)) > 3 and not file.code[line_start:start].strip():
        above = file.line_start(line_start - 1)
        text = file.data[above:line_start].strip()
        is_bound = re.match(rb"#\s*pragma|_Pragma|[A-Z_]+$|//\s*NOLINTNEXTLINE", text)
        if not is_bound or file.code[above:line_start].strip():
            break
        start = above
    return start


def _guard_depth(file: SourceFile) -> int:
    """1 if the whole file stands inside an include guard."""
    first = [d for d in file.directives if d.name != "pragma"][:2]
    if len(first) < 2 or first[0].name not in ("ifndef", "if") or first[1].name != "define":
        return 0
    name = first[1].argument.partition(" ")[0]
    ends_last = not file.code[file.directives[-1].end :].strip()
    return int(name in first[0].argument and file.is_header and ends_last)


def _unconditional_includes(file: SourceFile) -> list[Directive]:
    depth, allowed, includes = 0, _guard_depth(file), []
    for directive in file.directives:
        depth += (directive.name in OPENING_CONDITIONALS) - (directive.name == "endif")
        if directive.name == "include" and depth <= allowed:
            includes.append(directive)
    return includes


def _first_code_offset(file: SourceFile) -> int:
    offset = 0
    for directive in file.directives:
        if file.code[offset : directive.start].strip():
            break
        offset = directive.end
    rest = file.code[offset:]
    return offset + len(rest) - len(rest.lstrip())


def _after_preamble(file: SourceFile, first_code: int) -> int:
    """After the licence comment, `#pragma once` and the include guard."""
    leading = [d for d in file.directives if d.start < first_code]
    preamble = [d for d in leading if (d.name, d.argument) == ("pragma", "once")]
    preamble += [d for d in leading if d.name == "define"][: _guard_depth(file)]
    if preamble:
        return _next_line(file, max(d.end for d in preamble))
    limit = min([first_code, *(d.start for d in leading)])
    gap = re.search(rb"\n[ \t\r]*\n", file.data[:limit])
    in_comment = gap and any(start < gap.start() < end for start, end in file.comments)
    return gap.end() if gap and not in_comment else file.line_start(min(3, limit))
