"""Runs tree-sitter over masked code, and again over repaired code if that has errors."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import tree_sitter
import tree_sitter_cuda

from cpprewrite.syntax.ambiguities import disambiguated
from cpprewrite.syntax.masking import Directive, Span
from cpprewrite.syntax.nesting import is_too_deep

LANGUAGE = tree_sitter.Language(tree_sitter_cuda.language())

_PARSER = tree_sitter.Parser(LANGUAGE)
# Stands for the tree of code that is too deep to be worth parsing.
TOO_DEEP = _PARSER.parse(b"").root_node
_LONG_BLANK = 128
_NO_SPACE = re.compile(r"[^ ]")
# The lexer searches the list of ranges for many of its tokens.
_MAX_RANGES = 512
_WORTH_A_THIRD_PARSE = 4096
_STATEMENT_HOLDERS = frozenset(
    {
        "translation_unit",
        "compound_statement",
        "declaration_list",
        "field_declaration_list",
        "case_statement",
        "preproc_if",
        "preproc_elif",
        "preproc_else",
    }
)


class ParseResult(NamedTuple):
    """A tree with the code that it was parsed from, and the spans that did not parse."""

    code: str
    root: tree_sitter.Node
    unparsed: list[Span]


def parse(code: str) -> ParseResult:
    _PARSER.included_ranges = list(_around_long_blanks(code))
    root = _PARSER.parse(disambiguated(code)).root_node
    return ParseResult(code, root, _merged(_error_spans(root)) if root.has_error else [])


def _around_long_blanks(code: str) -> Iterator[tree_sitter.Range]:
    """The ranges to parse: all but the long blank stretches.

    Masked comments and bodies are much of a file, and the lexer is slow on white space.
    """
    edges = [len(code) - len(code.lstrip(" \r\n"))]
    blank = " " * max(_LONG_BLANK, len(code) // _MAX_RANGES)
    while (start := code.find(blank, edges[-1])) >= 0:
        after = _NO_SPACE.search(code, start + len(blank))
        edges += [start + 1, after.start() - 1 if after else len(code)]
    edges.append(len(code))
    # Error recovery weighs the lines that it skips, so rows must be true. Columns go unread.
    rows = list(accumulate(code.count("\n", *between) for between in pairwise([0, *edges])))
    for n in range(0, len(edges), 2):
        yield tree_sitter.Range((rows[n], 0), (rows[n + 1], 0), edges[n], edges[n + 1])


def parse_with_repair(code: str, directives: list[Directive]) -> ParseResult:
    if is_too_deep(code):
        return ParseResult(code, TOO_DEEP, [])
    best = parse(code)
    if best.root.has_error:
        # Its patterns take long to compile, and a run from the cache parses nothing.
        from cpprewrite.syntax.repair import hide_unbalanced_bodies, repair

        code, hidden = repair(code, directives)
        best = _better(best, code, hidden)
        if _error_bytes(best.unparsed) > _WORTH_A_THIRD_PARSE:
            isolated, bodies = hide_unbalanced_bodies(code)
            if bodies:
                best = _better(best, isolated, hidden + bodies)
    return best


def _better(best: ParseResult, code: str, hidden: list[Span]) -> ParseResult:
    """`best`, or the parse of `code` if that has fewer errors."""
    if code == best.code:
        return best
    other = parse(code)
    if other.unparsed and _error_bytes(other.unparsed) >= _error_bytes(best.unparsed):
        return best
    return other._replace(unparsed=_merged(other.unparsed + hidden))


def _error_spans(root: tree_sitter.Node) -> list[Span]:
    """The statements and declarations that hold a parse error."""
    spans, pending = [], [(root, root)]
    while pending:
        node, statement = pending.pop()
        if node.is_missing or node.is_error:
            spans.append((statement.start_byte, statement.end_byte))
        else:
            holds_statements = node.type in _STATEMENT_HOLDERS
            pending += [
                (child, child if holds_statements else statement)
                for child in node.children
                if child.has_error or child.is_missing
            ]
    return spans


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _error_bytes(spans: list[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)
