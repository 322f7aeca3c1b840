"""Carries findings from one text of a file to the next."""

from bisect import bisect_left
from dataclasses import replace

from cpprewrite.engine.results import Covered, Finding, Related, Span


def _common_length(first: bytes, second: bytes) -> int:
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])


class Change:
    """The span in which two texts differ: from `start` to `old_end`, or to `new_end`."""

    def __init__(self, path: str, before: bytes, after: bytes) -> None:
        self._path, self._after = path, after
        self.start = _common_length(before, after)
        tail = _common_length(before[self.start :][::-1], after[self.start :][::-1])
        self.old_end, self.new_end = len(before) - tail, len(after) - tail
        self._last_line = before.count(b"\n", 0, self.old_end) + 1
        self._lines_added = after.count(b"\n") - before.count(b"\n")

    def _offset(self, offset: int) -> int:
        if offset >= self.old_end:
            return offset + self.new_end - self.old_end
        return min(offset, self.start)

    def _span(self, span: Span) -> Span:
        if span.path != self._path:
            return span
        return Span(span.path, self._offset(span.start), self._offset(span.end - 1) + 1)

    def _sites(self, sites: tuple[Covered, ...]) -> tuple[Covered, ...]:
        return tuple(Covered(rule, self._span(span)) for rule, span in sites)

    def _notes(self, notes: tuple[Related, ...]) -> tuple[Related, ...]:
        return tuple(
            replace(note, line=note.line + self._lines_added)
            if note.path == self._path and note.line >= self._last_line
            else note
            for note in notes
        )

    def moved(self, finding: Finding) -> Finding:
        """The finding in the later text. It may be of another file, and point into this one."""
        if finding.path == self._path:
            _, start, end = self._span(Span(finding.path, finding.start, finding.end))
            line = self._after.count(b"\n", 0, start) + 1
            end_line = line + self._after.count(b"\n", start, max(start, end - 1))
            finding = replace(finding, start=start, end=end, line=line, end_line=end_line)
        return replace(
            finding,
            related=self._notes(finding.related),
            trace=self._notes(finding.trace),
            covers=self._sites(finding.covers),
            alike=self._sites(finding.alike),
            follows=self._sites(finding.follows),
        )
