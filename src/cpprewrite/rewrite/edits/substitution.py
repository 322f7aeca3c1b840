"""Replaces a node with a snippet whose holes are filled from the code that was there."""

import re
from collections.abc import Mapping
from itertools import pairwise

from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.syntax import shapes
from cpprewrite.syntax.patterns import HOLE, RUN, Snippet, hole_name
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.templating import c_string

Span = tuple[int, int]
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_EFFECTS = frozenset(
    {"assignment_expression", "update_expression", "new_expression", "delete_expression"}
)


def splice(fix: FixBuilder, file: SourceFile, place: Span, *parts: str | Span) -> None:
    """Replaces a span with new text and pieces of itself. No comment or directive is lost."""
    start, end = place
    kept = [part for part in parts if isinstance(part, tuple)]
    directives = [(d.start, d.end) for d in file.directives]
    for what, spans in (("comment", file.comments), ("preprocessor line", directives)):
        for first, last in spans:
            if start <= first < end and not any(a <= first and last <= b for a, b in kept):
                raise CannotFix(f"a {what} inside it would be lost")
    is_in_order = all(a[1] <= b[0] for a, b in pairwise([(start, start), *kept, (end, end)]))
    if not is_in_order:
        indent = re.escape(file.indent_at(start))
        text = "".join(
            part
            if isinstance(part, str)
            else re.sub(rf"\r?\n(?:{indent})?", "\n", file.text(*part))
            for part in parts
        )
        if any(b'R"' in (piece := file.data[a:b]) and b"\n" in piece for a, b in kept):
            raise CannotFix("a raw string of several lines would move")
        fix.replace_span(file, start, end, text)
        return
    # Only the gaps are edited, so the pieces keep their layout.
    text = ""
    for part in (*parts, (end, end)):
        if isinstance(part, str):
            text += part
            continue
        if text != file.text(start, part[0]):
            fix.replace_span(file, start, part[0], text)
        start, text = part[1], ""


def substitute(fix: FixBuilder, node: Node, text: str, /, **holes: Node) -> None:
    """Replaces `node` with `text`, adding the parentheses and braces that its place needs.

    A hole inside a string literal gives the code's text, escaped.
    """
    snippet = Snippet(text)
    if not snippet.nodes:
        _delete(fix, node)
        return
    parts = _filled(snippet, holes)
    top = snippet.nodes[0]
    if snippet.is_expression:
        outermost = holes.get(hole_name(top), top)
        before = node.file.code[node.start - 1 : node.start]
        is_loose = shapes.precedence(outermost) < shapes.required_precedence(node)
        if is_loose or _would_join(before, outermost):
            parts = ["(", *parts, ")"]
    elif shapes.is_bare_body(node) and (len(snippet.nodes) > 1 or top.kind == "if_statement"):
        parts = ["{ ", *parts, " }"]
    fix.assume_unchanged(node)
    splice(fix, node.file, (node.start, node.end), *parts)


def _filled(snippet: Snippet, holes: Mapping[str, Node]) -> list[str | Span]:
    source, done = snippet.nodes[0].file, snippet.nodes[0].start
    parts: list[str | Span] = []

    def quote(hole: re.Match[str]) -> str:
        return c_string(holes[hole[1]].text)[1:-1] if hole[1] in holes else hole[0]

    def literal(start: int, end: int) -> str:
        return _STRING.sub(lambda string: HOLE.sub(quote, string[0]), source.text(start, end))

    for hole in snippet.holes:
        value, gap = holes[hole_name(hole)], literal(done, hole.start)
        done = hole.end
        if value.kind == RUN and not value.children:
            if gap.rstrip().endswith(","):
                gap = gap.rstrip()[:-1]
            elif comma := re.match(r"\s*,\s*", source.code[done:]):
                done += comma.end()
            parts.append(gap)
        elif hole.parent and (
            shapes.precedence(value) < shapes.required_precedence(hole) or _would_join(gap, value)
        ):
            parts += [gap + "(", (value.start, value.end), ")"]
        else:
            parts += [gap, (value.start, value.end)]
    return [*parts, literal(done, snippet.nodes[-1].end)]


def _would_join(before: str, value: Node) -> bool:
    """Whether two texts would form another token, as `-` and `-x`, or `/` and `*p` do."""
    return before[-1:] + value.code[:1] in ("--", "++", "&&", "/*")


def _delete(fix: FixBuilder, statement: Node) -> None:
    file, start, end = statement.file, statement.start, statement.end
    line_start, line_end = file.line_start(start), file.data.find(b"\n", end) + 1
    if shapes.is_bare_body(statement) or (statement.parent or statement).kind == "case_statement":
        splice(fix, file, (start, end), "{}")
    elif line_end and not (file.data[line_start:start] + file.data[end:line_end]).strip():
        splice(fix, file, (line_start, line_end))
    else:
        splice(fix, file, (start, end))


def has_effects(node: Node) -> bool:
    """Whether evaluating `node` twice, or never, could be noticed. Any call might be."""
    return any(
        part.kind in _EFFECTS or (part.kind == "call_expression" and not shapes.as_cast(part))
        for part in node.walk()
    )
