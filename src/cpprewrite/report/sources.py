"""Lines and columns in the files that a report quotes."""

from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import line_starts

Read = Callable[[str], bytes]


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._first = len(BOM_UTF8) * data.startswith(BOM_UTF8)

    @cached_property
    def _starts(self) -> list[int]:
        return [self._first, *line_starts(self.data)[1:]]

    def lines_from(self, offset: int, count: int) -> Iterator[tuple[int, int]]:
        """The spans of `count` lines, the first of which holds `offset`. It counts no others."""
        data = self.data
        start = data.rfind(b"\n", 0, offset) + 1 or self._first
        for _ in range(count):
            found = data.find(b"\n", start)
            end = found if found >= 0 else len(data)
            yield start, end - data.endswith(b"\r", start, end)
            start = found + 1 or start

    def line_span(self, line: int) -> tuple[int, int]:
        """The offsets of a line, counting from 1, without its line end."""
        start = self._starts[min(line, len(self._starts)) - 1]
        end = self._starts[line] - 1 if line < len(self._starts) else len(self.data)
        return start, end - (self.data[start:end][-1:] == b"\r")

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, from 1. Columns are UTF-16 units, as in editors."""
        line = max(bisect_right(self._starts, offset), 1)
        return line, len(self.text(self._starts[line - 1], offset).encode("utf-16-le")) // 2 + 1


def source_reader(read: Read) -> Callable[[str], Source | None]:
    """A cached reader, which gives None for a file that changed or went since its analysis."""

    @lru_cache(maxsize=256)
    def source(path: str) -> Source | None:
        try:
            return Source(read(path))
        except CppRewriteError:
            return None

    return source
