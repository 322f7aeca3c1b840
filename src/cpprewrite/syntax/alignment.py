"""A line diff: which lines of a text became which lines of another."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# difflib takes quadratic time or worse, so it only gets stretches up to this many pairs of lines.
_SMALL = 2_500


class Hunk(NamedTuple):
    """Lines `old` were replaced by lines `new`, counting from 0."""

    old: range
    new: range


def split_lines(data: bytes) -> list[bytes]:
    """Splits into lines, keeping their ends. As for compilers and git, a lone CR ends none."""
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + [last] * bool(last)


def changed_hunks(before: Sequence[bytes], after: Sequence[bytes]) -> list[Hunk]:
    hunks: list[Hunk] = []
    pending = [Hunk(range(len(before)), range(len(after)))]
    while pending:
        old, new = pending.pop()
        while old and new and before[old[0]] == after[new[0]]:
            old, new = old[1:], new[1:]
        while old and new and before[old[-1]] == after[new[-1]]:
            old, new = old[:-1], new[:-1]
        if not old and not new:
            continue
        find = _closest_pairs if len(old) * len(new) <= _SMALL else _anchor_pairs
        pairs = find([before[n] for n in old], [after[n] for n in new]) if old and new else []
        if not pairs:
            hunks.append(Hunk(old, new))
            continue
        left, right = 0, 0
        for old_line, new_line in [*pairs, (len(old), len(new))]:
            pending.append(Hunk(old[left:old_line], new[right:new_line]))
            left, right = old_line + 1, new_line + 1
    return sorted(hunks, key=lambda hunk: hunk.old.start)


def _closest_pairs(before: list[bytes], after: list[bytes]) -> list[tuple[int, int]]:
    from difflib import SequenceMatcher

    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return [(old + n, new + n) for old, new, size in blocks for n in range(size)]


def _anchor_pairs(before: list[bytes], after: list[bytes]) -> list[tuple[int, int]]:
    """Pairs the lines that each side holds once, in order, as patience diff does.

    Where there are none, lines that both hold equally often serve, and then any that both hold.
    """
    places: dict[bytes, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((before, after)):
        for number, line in enumerate(lines):
            places[line][side].append(number)
    shared = [(old, new) for old, new in places.values() if old and new]
    even = [(old, new) for old, new in shared if len(old) == len(new)]
    chosen = [(old, new) for old, new in even if len(old) == 1] or even or shared
    pairs = sorted(pair for old, new in chosen for pair in zip(old, new, strict=False))
    return sorted(_longest_rising(pairs))


def _longest_rising(pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    ends: list[int] = []
    previous = []
    for position, (_, new) in enumerate(pairs):
        length = bisect_left(ends, new, key=lambda end: pairs[end][1])
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [position]
    position = ends[-1] if ends else -1
    while position >= 0:
        yield pairs[position]
        position = previous[position]


def origin(hunks: Sequence[Hunk], line: int) -> range:
    """The old lines that the new `line` came from: one, if it was not changed."""
    index = bisect_left(hunks, line + 1, key=lambda hunk: hunk.new.start) - 1
    if index >= 0 and line in hunks[index].new:
        return hunks[index].old
    shifted = line if index < 0 else line - hunks[index].new.stop + hunks[index].old.stop
    return range(shifted, shifted + 1)
