"""Lines and columns in the files that a report quotes."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import line_starts

Read = Callable[[str], bytes]
_BOM = b"\xef\xbb\xbf"


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._starts = line_starts(data)
        self._starts[0] = len(_BOM) * data.startswith(_BOM)

    def line_span(self, line: int) -> tuple[int, int]:
        """The offsets of a line, counting from 1, without its line end."""
        start = self._starts[min(line, len(self._starts)) - 1]
        end = self._starts[line] - 1 if line < len(self._starts) else len(self.data)
        return start, end - (self.data[start:end][-1:] == b"\r")

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="replace")

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column from 1. The column is in UTF-16 units, as editors count."""
        line = max(bisect_right(self._starts, offset), 1)
        return line, len(self.text(self._starts[line - 1], offset).encode("utf-16-le")) // 2 + 1


def source_reader(read: Read) -> Callable[[str], Source | None]:
    """Gives None for a file that has changed or gone since it was analysed."""

    @lru_cache(maxsize=64)
    def source(path: str) -> Source | None:
        try:
            return Source(read(path))
        except CppRewriteError:
            return None

    return source
