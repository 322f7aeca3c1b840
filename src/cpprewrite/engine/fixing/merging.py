"""Picks the fixes that can be made in one pass."""

from bisect import bisect_left, insort
from collections import defaultdict

from cpprewrite.rewrite.edits.fix import Fix, Span
from cpprewrite.syntax.edits import Edit


class EditSet:
    """The edits of the fixes accepted so far. Identical edits merge; overlapping ones do not."""

    def __init__(self) -> None:
        self.edits: dict[str, list[Edit]] = defaultdict(list)
        self.new_files: dict[str, bytes] = {}
        self._members: set[Edit] = set()
        self._assumed: dict[str, list[Span]] = defaultdict(list)
        self._longest_assumed = 0

    def admits(self, fix: Fix) -> bool:
        own = set(fix.edits)
        for edit in own - self._members:
            if any(edit.conflicts_with(other) for other in self._neighbours(edit)):
                return False
            spans = self._assumed[edit.path]
            first = bisect_left(spans, (edit.path, edit.start - self._longest_assumed))
            last = bisect_left(spans, (edit.path, edit.end + 1))
            if any(_disturbs(edit, span) for span in spans[first:last]):
                return False
        return all(
            other in own or not _disturbs(other, span)
            for span in fix.assumes
            for other in self._near(span)
        ) and all(self.new_files.get(path, text) == text for path, text in fix.new_files)

    def add(self, fix: Fix) -> None:
        for edit in set(fix.edits) - self._members:
            insort(self.edits[edit.path], edit)
            self._members.add(edit)
        for span in fix.assumes:
            insort(self._assumed[span.path], span)
            self._longest_assumed = max(self._longest_assumed, span.end - span.start)
        self.new_files.update(fix.new_files)

    def _neighbours(self, edit: Edit) -> list[Edit]:
        """The two accepted edits beside this one. Any conflict shows in one of them."""
        edits = self.edits.get(edit.path, [])
        place = bisect_left(edits, edit)
        return edits[max(place - 1, 0) : place + 1]

    def _near(self, span: Span) -> list[Edit]:
        """The accepted edits that may touch `span`."""
        edits = self.edits.get(span.path, [])
        first = bisect_left(edits, span.start, key=lambda edit: edit.start)
        last = bisect_left(edits, span.end + 1, key=lambda edit: edit.start)
        return edits[max(first - 1, 0) : last]


def _disturbs(edit: Edit, span: Span) -> bool:
    return edit.start < span.end and span.start < edit.end
