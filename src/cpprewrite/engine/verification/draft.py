"""Edited files that remember their edits, so a place can be followed from one pass to another."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.syntax.edits import Edit, apply_edits


class Layer(tuple[Edit, ...]):
    """The sorted edits of one pass."""

    @cached_property
    def shifts(self) -> list[int]:
        """How far the edits before each one have moved it. The last is for the end of the file."""
        return [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in self)]

    @cached_property
    def _new_ends(self) -> list[int]:
        return [edit.end + shift for edit, shift in zip(self, self.shifts[1:], strict=True)]

    def before(self, offset: int) -> tuple[int, int]:
        """The span, before these edits, that the byte at `offset` came from."""
        position = bisect_right(self._new_ends, offset)
        offset -= self.shifts[position]
        if position < len(self) and self[position].start <= offset:
            return self[position].start, self[position].end
        return offset, offset + 1

    def after(self, offset: int) -> int:
        position = bisect_left(self, offset, key=lambda edit: edit.start)
        return max(offset, self[position - 1].end if position else 0) + self.shifts[position]


@dataclass(frozen=True)
class Revision:
    """A file after some layers of edits. The `original` of a new file is its first text."""

    original: bytes
    text: bytes
    layers: tuple[Layer, ...] = ()
    is_new: bool = False

    def edited(self, edits: Iterable[Edit]) -> Revision:
        layer = Layer(sorted(set(edits)))
        text = apply_edits(self.text, layer)
        return Revision(self.original, text, (*self.layers, layer), self.is_new)

    def origin(self, start: int, end: int, depth: int = 0) -> tuple[int, int]:
        """The span that a span of `text` was before layer `depth`.

        New text maps to all that it replaced.
        """
        for layer in reversed(self.layers[depth:]):
            start, end = layer.before(start)[0], layer.before(max(start, end - 1))[1]
        return start, end

    def original_lines(self, start: int, end: int) -> tuple[int, int]:
        first, last = self.origin(start, end)
        return line_of(self.original, first), line_of(self.original, max(first, last - 1))

    def span_of(self, edit: Edit, depth: int) -> tuple[int, int]:
        """Where the text of `edit`, which is in layer `depth`, now stands."""
        start = edit.start + self.layers[depth].shifts[bisect_left(self.layers[depth], edit)]
        end = start + len(edit.text)
        for layer in self.layers[depth + 1 :]:
            start, end = layer.after(start), layer.after(end)
        return start, end

    def edited_spans(self) -> list[tuple[int, int]]:
        return [self.span_of(e, depth) for depth, layer in enumerate(self.layers) for e in layer]


Draft = Mapping[str, Revision]


def opened(draft: Draft, fixes: Iterable[Fix], read: Callable[[str], bytes]) -> Draft:
    """The draft with every file that the fixes edit in it."""
    paths = {edit.path for fix in fixes for edit in fix.edits} - draft.keys()
    return {**draft, **{path: Revision(text := read(path), text) for path in paths}}


def with_fixes(draft: Draft, fixes: Iterable[Fix]) -> Draft:
    """One more layer on each file of the draft that the fixes edit, and their new files."""
    revised, edits = dict(draft), defaultdict(list)
    for fix in fixes:
        for edit in fix.edits:
            edits[edit.path].append(edit)
        for path, text in fix.new_files:
            revised.setdefault(path, Revision(text, text, is_new=True))
    return revised | {path: draft[path].edited(edits[path]) for path in edits.keys() & draft.keys()}


def changed_paths(draft: Draft) -> list[str]:
    return sorted(path for path, r in draft.items() if r.is_new or r.text != r.original)


def texts(draft: Draft) -> dict[str, bytes]:
    return {path: revision.text for path, revision in draft.items()}


def originals(draft: Draft) -> dict[str, bytes]:
    return {path: revision.original for path, revision in draft.items() if not revision.is_new}


def line_of(text: bytes, offset: int) -> int:
    return text.count(b"\n", 0, offset) + 1
