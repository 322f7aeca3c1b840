"""Byte edits, and the rules for putting several into one file."""

from collections.abc import Iterable
from dataclasses import dataclass

# Insertions at one offset go in order of rank: what closes a node, innermost first; whole lines;
# then what opens a node, outermost first.
_CLOSING = -(2**40)
_OPENING = 2**40
LINE_RANK = 0


@dataclass(frozen=True, slots=True, order=True)
class Edit:
    """Replaces `data[start:end]` of the file at `path`, which is relative to the root."""

    path: str
    start: int
    end: int
    rank: int
    text: bytes

    def conflicts_with(self, other: "Edit") -> bool:
        if self.path != other.path or self == other:
            return False
        if self.start == self.end == other.start == other.end:
            return self.rank == other.rank and not _CLOSING // 2 < self.rank < _OPENING // 2
        return self.start < other.end and other.start < self.end


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def wrapping(path: str, start: int, end: int, before: str, after: str) -> tuple[Edit, Edit]:
    """Two insertions around a span, which nest properly with wrappings of other spans."""
    return (
        Edit(path, start, start, _OPENING - (end - start), encode(before)),
        Edit(path, end, end, _CLOSING + (end - start), encode(after)),
    )


def apply_edits(data: bytes, edits: Iterable[Edit], offset: int = 0) -> bytes:
    """Applies edits that do not conflict to `data`, which begins at `offset` in their file."""
    pieces, done = [], 0
    for edit in sorted(set(edits)):
        pieces += [data[done : edit.start - offset], edit.text]
        done = edit.end - offset
    return b"".join(pieces) + data[done:]
