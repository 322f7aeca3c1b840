"""Cuts a file's whole change into runs of lines, and knows which fixes made each."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from cpprewrite.engine.results import FileChange, Rewrite
from cpprewrite.syntax.edits import LINE_RANK, Edit, apply_edits

_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.M)
# All that a formatter adds or removes: it also divides long strings and continues macros.
_LAYOUT = b' \t\r\n\\"'


@dataclass(eq=False)
class Hunk:
    """`after` begins at `start` in the rewritten file. `fixes` are indices of `Rewrite.applied`."""

    path: str
    start: int
    before: bytes
    after: bytes
    fixes: set[int]
    # Where it begins in the original file. Set once all passes are in.
    line: int = 1

    @property
    def end(self) -> int:
        return self.start + len(self.after)

    @cached_property
    def line_count(self) -> int:
        """Lines added and removed."""
        old, new = lines_of(self.before), lines_of(self.after)
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return len(old) + len(new) - 2 * sum(block.size for block in blocks)

    @cached_property
    def added_includes(self) -> set[bytes]:
        return set(_INCLUDE.findall(self.after)) - set(_INCLUDE.findall(self.before))

    @cached_property
    def only_adds_includes(self) -> bool:
        added = set(lines_of(self.after)) - set(lines_of(self.before))
        return (
            bool(self.added_includes)
            and set(lines_of(self.before)) <= set(lines_of(self.after))
            and all(_INCLUDE.match(line) or not line.strip() for line in added)
        )


def lines_of(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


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
        change.path: _replayed(change, edits[change.path])
        or [Hunk(change.path, 0, change.before or b"", change.after, fixes[change.path])]
        for change in rewrite.changes
        if change.before != change.after
    }


def _replayed(change: FileChange, passes: Mapping[int, Mapping[Edit, set[int]]]) -> list[Hunk]:
    """Empty if the file is new, or the edits do not account for what became of it."""
    if change.before is None or not passes:
        return []
    text, hunks = change.before, list[Hunk]()
    for number in sorted(passes):
        text, hunks = _overlaid(change.path, text, hunks, passes[number])
    if text != change.after:
        if _substance(text) != _substance(change.after):
            return []
        layout = {edit: set[int]() for edit in _layout_edits(change.path, text, change.after)}
        text, hunks = _overlaid(change.path, text, hunks, layout)
    if text != change.after or _reverted(text, hunks) != change.before:
        return []
    made = [hunk for hunk in hunks if hunk.fixes]
    line, counted = 1, 0
    for hunk in hunks:
        hunk.fixes = hunk.fixes or _nearest(hunk, made).fixes
        hunk.line = line + text.count(b"\n", counted, hunk.start)
        line, counted = hunk.line + hunk.before.count(b"\n"), hunk.end
    return hunks


def _nearest(hunk: Hunk, others: Sequence[Hunk]) -> Hunk:
    return min(others, key=lambda other: max(other.start - hunk.end, hunk.start - other.end))


def _substance(text: bytes) -> list[int]:
    """Sorted, because a formatter also sorts includes."""
    return sorted(text.translate(None, _LAYOUT))


def _layout_edits(path: str, text: bytes, formatted: bytes) -> Iterator[Edit]:
    """The formatter's changes, cut only where no code moves across the cut."""
    old, new = lines_of(text), lines_of(formatted)
    offsets = [0, *accumulate(map(len, old))]
    opened = None
    for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            opened = opened or (offsets[first], new_first)
            replacement = b"".join(new[opened[1] : new_last])
            if _substance(text[opened[0] : offsets[last]]) == _substance(replacement):
                yield Edit(path, opened[0], offsets[last], LINE_RANK, replacement)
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
        makers = [*(hunk.fixes for hunk in region.hunks), *(edits[edit] for edit in region.edits)]
        result.append(Hunk(path, region.start + growth, before, after, set().union(*makers)))
        growth += len(after) - len(current)
    return apply_edits(text, edits), result
