"""What a baseline of version 1 accepts, though its sites have since moved or been folded.

Its entries are looked up in the text, not among the findings. A finding is accepted if it stands
in the statement of one, or is the form in which that hazard is reported now.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from cpprewrite.engine.results import OVERFLOW_RULES, Covered, Finding, Span
from cpprewrite.engine.suppression.baseline import Entry, accepted, entries_at

# Version 1 listed these at the 32-bit size that they receive, even from another function.
_LISTED_AT_THEIR_SIZE = ("loop-counter", "launch-dims")
_DEFINITION = re.compile(rb"^[ \t]*#[ \t]*define(?:.*\\\r?\n)*.*", re.MULTILINE)
_STATEMENT_END = re.compile(rb"[;{}]")


class OlderBaseline:
    def __init__(
        self, entries: Mapping[str, Sequence[Entry]], read: Callable[[str], bytes]
    ) -> None:
        self._entries = entries
        self._file = cache(lambda path: _Sites(path, read(path), entries[path]))

    def accepts(self, finding: Finding) -> bool:
        if finding.rule not in OVERFLOW_RULES:
            return False
        path, is_far = finding.path, finding.rule in _LISTED_AT_THEIR_SIZE
        if path in self._entries and self._file(path).has_statement_at(finding.start):
            return True
        for _, span in finding.covers:
            if span.path in self._entries and self._file(span.path).has_statement_at(span.start):
                sites = self._file(span.path)
                if is_far or (
                    span.path == path and sites.share_function(span.start, finding.start)
                ):
                    return True
        related = (each for each in finding.related if each.path in self._entries)
        trace = (each for each in finding.trace if is_far and each.path in self._entries)
        return any(each.line in self._file(each.path).macro_lines for each in related) or any(
            each.line in self._file(each.path).lines for each in trace
        )


class _Sites:
    """Where one file's entries stand today."""

    def __init__(self, path: str, data: bytes, entries: Sequence[Entry]) -> None:
        self._path, self._data = path, data
        self._macros = [range(*macro.span()) for macro in _DEFINITION.finditer(data)]
        starts = list(self._located(entries))
        self._statements = [self._statement(start) for start in starts]
        self.lines = set(map(self._line, starts))
        # The first line of each macro that holds one.
        self.macro_lines = {
            self._line(macro.start) for macro in self._macros if any(s in macro for s in starts)
        }

    def has_statement_at(self, offset: int) -> bool:
        return any(offset in statement for statement in self._statements)

    def share_function(self, *offsets: int) -> bool:
        places = [Covered("", Span(self._path, offset, offset)) for offset in offsets]
        return len({entry.under for entry in entries_at(places, self._data)}) == 1

    def _located(self, entries: Sequence[Entry]) -> Iterator[int]:
        alike = defaultdict(list)
        for entry in entries:
            if entry.rule in OVERFLOW_RULES and entry.code:
                alike[entry.rule, entry.code].append(entry)
        for (rule, code), listed in alike.items():
            tokens = map(re.escape, re.findall(rb"\w+|\S", code.encode("ascii", "ignore")))
            matches = re.finditer(rb"(?<!\w)" + rb"\s*".join(tokens), self._data)
            places = [Covered(rule, Span(self._path, *match.span())) for match in matches]
            # A bare name, such as a counter's, is known only by its whole line.
            least_fields = 5 if code.isidentifier() else 4
            for position in accepted(entries_at(places, self._data), listed, least_fields):
                yield places[position].span.start

    def _statement(self, offset: int) -> range:
        data = self._data
        start = max(data.rfind(mark, 0, offset) for mark in (b";", b"{", b"}")) + 1
        end = _STATEMENT_END.search(data, offset)
        stop = end.start() if end else len(data)
        for macro in self._macros:
            if offset in macro:
                return range(max(start, macro.start), min(stop, macro.stop))
        return range(start, stop)

    def _line(self, offset: int) -> int:
        return self._data.count(b"\n", 0, offset) + 1
