"""Cuts a file's whole change into runs of lines, and knows which fixes made each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from cpprewrite.engine.results import FileChange, Rewrite
from cpprewrite.syntax.alignment import changed_hunks, split_lines
from cpprewrite.syntax.edits import LINE_RANK, Edit, apply_edits

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.M)
# All that a formatter adds or removes: it also divides long strings and continues macros.
_LAYOUT = b' \t\r\n\\"'


@dataclass(eq=False)
class Hunk:
    """A run of changed lines in one file.

    `after` begins at `start` in the rewritten file. `makers` has, for each edit, the fixes that
    make it, as indices of `Rewrite.applied`.
    """

    path: str
    start: int
    before: bytes
    after: bytes
    makers: list[set[int]]

    @cached_property
    def fixes(self) -> set[int]:
        return set().union(*self.makers)

    @cached_property
    def owners(self) -> set[int]:
        """A small set of fixes that between them make every edit of the hunk."""
        owners: set[int] = set()
        for fixes in sorted(self.makers, key=len):
            if owners.isdisjoint(fixes):
                owners.add(min(fixes))
        return owners

    @property
    def end(self) -> int:
        return self.start + len(self.after)

    @cached_property
    def line_count(self) -> int:
        """The number of lines added and removed."""
        changed = changed_hunks(split_lines(self.before), split_lines(self.after))
        return sum(len(old) + len(new) for old, new in changed)

    @cached_property
    def added_includes(self) -> set[bytes]:
        return set(_INCLUDE.findall(self.after)) - set(_INCLUDE.findall(self.before))

    @cached_property
    def only_adds_includes(self) -> bool:
        old, new = set(split_lines(self.before)), set(split_lines(self.after))
        return (
            bool(self.added_includes)
            and old <= new
            and all(_INCLUDE.match(line) or not line.strip() for line in new - old)
        )


def text_with(change: FileChange, hunks: Sequence[Hunk], chosen: set[Hunk]) -> bytes:
    """The file with only the `chosen` of its hunks."""
    return _reverted(change.after, [hunk for hunk in hunks if hunk not in chosen])


def _reverted(text: bytes, hunks: Sequence[Hunk], offset: int = 0) -> bytes:
    edits = [Edit("", h.start, h.end, rank, h.before) for rank, h in enumerate(hunks)]
    return apply_edits(text, edits, offset)


def hunks_by_file(rewrite: Rewrite) -> dict[str, list[Hunk]]:
    edits: dict[str, dict[int, dict[Edit, set[int]]]] = defaultdict(lambda: defaultdict(dict))
    fixes: dict[str, set[int]] = defaultdict(set)
    for index, applied in enumerate(rewrite.applied):
        for path in applied.fix.paths:
            fixes[path].add(index)
        for edit in applied.fix.edits:
            edits[edit.path][applied.pass_number].setdefault(edit, set()).add(index)
    return {
        change.path: _replayed(change, edits[change.path]) or [_whole(change, fixes[change.path])]
        for change in rewrite.changes
        if change.before != change.after
    }


def _whole(change: FileChange, fixes: set[int]) -> Hunk:
    return Hunk(change.path, 0, change.before or b"", change.after, [{fix} for fix in fixes])


def _replayed(change: FileChange, passes: Mapping[int, Mapping[Edit, set[int]]]) -> list[Hunk]:
    """The file's hunks, found by replaying each pass.

    Empty if the file is new, or the edits do not account for what became of it.
    """
    if change.before is None or not passes:
        return []
    text, hunks = change.before, list[Hunk]()
    for number in sorted(passes):
        text, hunks = _overlaid(change.path, text, hunks, passes[number])
    if text != change.after:
        if _without_layout(text) != _without_layout(change.after):
            return []
        layout = {edit: set[int]() for edit in _layout_edits(change.path, text, change.after)}
        text, hunks = _overlaid(change.path, text, hunks, layout)
    if text != change.after or _reverted(text, hunks) != change.before:
        return []
    made = [hunk for hunk in hunks if hunk.makers]
    for hunk in hunks:
        hunk.makers = hunk.makers or _nearest(hunk, made).makers
    return hunks


def _nearest(hunk: Hunk, others: Sequence[Hunk]) -> Hunk:
    return min(others, key=lambda other: max(other.start - hunk.end, hunk.start - other.end))


def _without_layout(text: bytes) -> list[int]:
    """The text's bytes less its layout, sorted because a formatter also sorts includes."""
    return sorted(text.translate(None, _LAYOUT))


def _layout_edits(path: str, text: bytes, formatted: bytes) -> Iterator[Edit]:
    """The formatter's changes, cut only where no code moves across the cut."""
    old, new = split_lines(text), split_lines(formatted)
    offsets = [0, *accumulate(map(len, old))]
    opened = None
    for changed in changed_hunks(old, new):
        opened = opened or changed
        start, end = offsets[opened.old.start], offsets[changed.old.stop]
        replacement = b"".join(new[opened.new.start : changed.new.stop])
        if _without_layout(text[start:end]) == _without_layout(replacement):
            yield Edit(path, start, end, LINE_RANK, replacement)
            opened = None


@dataclass
class _Region:
    start: int
    end: int
    hunks: list[Hunk] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def _whole_lines(text: bytes, edit: Edit) -> tuple[int, int]:
    start = text.rfind(b"\n", 0, edit.start) + 1
    if start == edit.start and (edit.text or edit.end > start):
        ends_line = edit.end == start or text[edit.end - 1 : edit.end] == b"\n"
        if ends_line and edit.text[-1:] in (b"\n", b""):
            return start, edit.end
    return start, text.find(b"\n", edit.end) + 1 or len(text)


def _overlaid(
    path: str, text: bytes, hunks: Sequence[Hunk], edits: Mapping[Edit, set[int]]
) -> tuple[bytes, list[Hunk]]:
    """The text and its hunks after one more pass. Changes that share a line become one hunk."""
    pieces = [_Region(hunk.start, hunk.end, hunks=[hunk]) for hunk in hunks]
    pieces += [_Region(*_whole_lines(text, edit), edits=[edit]) for edit in edits]
    regions: list[_Region] = []
    for piece in sorted(pieces, key=lambda piece: (piece.start, piece.end)):
        last = regions[-1] if regions else None
        if last and (piece.start < last.end or piece.end == last.start):
            last.end = max(last.end, piece.end)
            last.hunks += piece.hunks
            last.edits += piece.edits
        else:
            regions.append(piece)
    result, growth = [], 0
    for region in regions:
        current = text[region.start : region.end]
        before = _reverted(current, region.hunks, region.start)
        after = apply_edits(current, region.edits, region.start)
        makers = [fixes for hunk in region.hunks for fixes in hunk.makers]
        makers += [edits[edit] for edit in region.edits if edits[edit]]
        result.append(Hunk(path, region.start + growth, before, after, makers))
        growth += len(after) - len(current)
    return apply_edits(text, edits), result
