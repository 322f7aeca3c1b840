"""Keeps a trailing comment in the column that it shares with its neighbours."""

import re

from cpprewrite.engine.verification.draft import Revision
from cpprewrite.syntax.edits import Edit

_PADDED_COMMENT = re.compile(rb"(?m)^[^\"\n]*?[;,{)]( {2,})//")


def with_comments_aligned(revision: Revision) -> Revision:
    """Takes what a line has gained out of the blanks before its comment, if they are enough."""
    edits: list[Edit] = []
    original = revision.original
    for line in _PADDED_COMMENT.finditer(revision.text):
        start, comment = line.span(1)
        was = revision.origin(comment, comment + 2)[0]
        column = was - original.rfind(b"\n", 0, was) - 1
        gained = comment - line.start() - column
        if 0 < gained < comment - start and _is_aligned(original, was, column):
            edits.append(Edit("", start, start + gained, len(edits), b""))
    return revision.edited(edits) if edits else revision


def _is_aligned(text: bytes, comment: int, column: int) -> bool:
    """Whether the line above or below has a comment in that column too."""
    above = text.rfind(b"\n", 0, max(comment - column - 1, 0)) + 1
    below = text.find(b"\n", comment) + 1
    starts = {above, below} - {comment - column} if below else {above} - {comment - column}
    return any(
        text.startswith(b"//", each + column) and b"\n" not in text[each : each + column]
        for each in starts
    )
