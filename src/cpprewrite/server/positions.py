"""Converts between byte offsets and the protocol's positions."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from lsprotocol import types as lsp

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.alignment import changed_hunks, split_lines
from cpprewrite.syntax.tree import line_starts

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
# No edit may begin inside a character or between CR and LF.
_TOKEN = re.compile(rb"\r\n|[\w\x80-\xff]+|[ \t]+|.", re.DOTALL)


class Text:
    """A file's bytes. `encoding` names the units in which the client counts columns."""

    def __init__(self, data: bytes, encoding: str, *, is_open: bool = True) -> None:
        self.data = data
        self._codec, self._unit = _CODECS[encoding]
        self._starts = line_starts(data)
        # An editor drops the mark when it loads the file.
        if not is_open and data.startswith(BOM_UTF8):
            self._starts[0] = len(BOM_UTF8)

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec)) // self._unit

    def _line(self, line: int) -> tuple[int, int]:
        """The offsets of a line, less its line end."""
        start = self._starts[line]
        stop = self._starts[line + 1] if line + 1 < len(self._starts) else len(self.data)
        return start, start + len(self.data[start:stop].rstrip(b"\r\n"))

    def position(self, offset: int, errors: str = "replace") -> lsp.Position:
        line = max(bisect_right(self._starts, offset) - 1, 0)
        before = self.data[self._starts[line] : offset].decode(errors=errors)
        return lsp.Position(line, self._units(before))

    def range(self, start: int, end: int, errors: str = "replace") -> lsp.Range:
        return lsp.Range(self.position(start, errors), self.position(end, errors))

    def line_span(self, number: int) -> tuple[int, int]:
        """The offsets of a one-based line, less its indentation and its line end."""
        start, end = self._line(max(min(number, len(self._starts)), 1) - 1)
        return end - len(self.data[start:end].lstrip()), end

    def offset(self, position: lsp.Position) -> int:
        """The byte offset of a position. One past the end of its line means that end."""
        if position.line >= len(self._starts):
            return len(self.data)
        start, end = self._line(position.line)
        units = self.data[start:end].decode(errors="replace").encode(self._codec)
        before = units[: position.character * self._unit].decode(self._codec, errors="ignore")
        return start + len(before.encode())

    def edits_to(self, after: bytes) -> list[lsp.TextEdit]:
        """The edits that turn this text into `after`.

        They are as small as whole words allow, so that text in another encoding is never sent back.
        """
        # The mark stays in front, and would be doubled if an edit carried it.
        mark = len(BOM_UTF8) * (self.data.startswith(BOM_UTF8) and after.startswith(BOM_UTF8))
        try:
            return [
                lsp.TextEdit(self.range(mark + start, mark + end, "strict"), text.decode())
                for start, end, text in _differences(self.data[mark:], after[mark:])
            ]
        except UnicodeDecodeError as error:
            raise CppRewriteError("it edits a line that is not UTF-8; open that file") from error


def _differences(before: bytes, after: bytes) -> Iterator[tuple[int, int, bytes]]:
    old, new = split_lines(before), split_lines(after)
    starts = [0, *accumulate(map(len, old))]
    for hunk in changed_hunks(old, new):
        left = _TOKEN.findall(b"".join(old[hunk.old.start : hunk.old.stop]))
        right = _TOKEN.findall(b"".join(new[hunk.new.start : hunk.new.stop]))
        offsets = list(accumulate(map(len, left), initial=starts[hunk.old.start]))
        for kind, first, last, *span in SequenceMatcher(None, left, right).get_opcodes():
            if kind != "equal":
                yield offsets[first], offsets[last], b"".join(right[span[0] : span[1]])
