"""The source text that the page quotes. Bytes that are not UTF-8 reach the page as they are."""

import re
from collections import defaultdict
from collections.abc import Sequence

from cpprewrite.report.page.outcomes import Sources
from cpprewrite.syntax.alignment import changed_hunks

CONTEXT_LINES = 2
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\S")

# A line in pieces: the even ones are unchanged, the odd ones changed.
MarkedLine = list[str]


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "surrogateescape")


class Quotes:
    """Collects lines by file and number, so that the page holds each once."""

    def __init__(self, sources: Sources) -> None:
        self.lines: dict[str, dict[int, str]] = defaultdict(dict)
        self._sources = sources

    def add(self, path: str, first: int, last: int) -> None:
        """Quotes lines `first` to `last`, with a few around them."""
        if source := self._sources(path):
            final = source.position(len(source.data) - 1)[0]
            for line in range(max(first - CONTEXT_LINES, 1), min(last + CONTEXT_LINES, final) + 1):
                self.lines[path][line] = _text(source.data[slice(*source.line_span(line))])


def marked(
    removed: Sequence[bytes], added: Sequence[bytes]
) -> tuple[list[MarkedLine], list[MarkedLine]]:
    """The lines with their changed tokens marked.

    Tokens are compared across lines, so a statement that is laid out anew shows its real change.
    """
    old, new = ([t for line in side for t in _TOKEN.findall(line)] for side in (removed, added))
    hunks = changed_hunks(old, new)
    return (
        _pieces(removed, {token for hunk in hunks for token in hunk.old}),
        _pieces(added, {token for hunk in hunks for token in hunk.new}),
    )


def _pieces(lines: Sequence[bytes], changed: set[int]) -> list[MarkedLine]:
    result, number = [], 0
    for line in lines:
        line, cuts = line.removesuffix(b"\n").removesuffix(b"\r"), [0]
        for token in _TOKEN.finditer(line):
            if number in changed and number - 1 in changed and len(cuts) > 1:
                cuts[-1] = token.end()
            elif number in changed:
                cuts += token.span()
            number += 1
        result.append([_text(line[a:b]) for a, b in zip(cuts, [*cuts[1:], len(line)], strict=True)])
    return result
