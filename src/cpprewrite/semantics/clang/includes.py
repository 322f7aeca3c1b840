"""Which files under the root include which, judged from their text.

Every branch of an `#if` counts and a name may match several files, so it errs towards more.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from cpprewrite.errors import CppRewriteError

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\r\n]+)')


class IncludeGraph:
    def __init__(self, paths: Sequence[str], read: Callable[[str], bytes]) -> None:
        self._paths = paths
        self._read = read
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[posixpath.basename(path)].append(path)
        self._included: dict[str, list[str]] = {}

    def text(self, path: str) -> bytes:
        """The file's bytes; empty if it cannot be read."""
        try:
            return self._read(path)
        except (CppRewriteError, OSError):
            return b""

    def includes_of(self, path: str) -> list[str]:
        if path not in self._included:
            names = self._names_in(path)
            self._included[path] = [found for name in names for found in self.resolve(name, path)]
        return self._included[path]

    def unlisted_neighbours(self, path: str) -> list[str]:
        """Where the file's unresolved includes could be: beside it, or at the root."""
        names = [name for name in self._names_in(path) if not self.resolve(name, path)]
        folders = (posixpath.dirname(path), "")
        places = [posixpath.normpath(posixpath.join(f, name)) for name in names for f in folders]
        return [place for place in places if not place.startswith(("/", ".."))]

    def _names_in(self, path: str) -> list[str]:
        return [name.decode(errors="surrogateescape") for name in _INCLUDE.findall(self.text(path))]

    def resolve(self, name: str, includer: str = "") -> list[str]:
        candidates = self._by_name.get(posixpath.basename(name), [])
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
        if beside in candidates:
            return [beside]
        tail = "/" + re.sub(r"^(\.\.?/)+", "", name).lstrip("/")
        alike = [p for p in candidates if f"/{p}".endswith(tail) or tail.endswith(f"/{p}")]
        # A build may link an include folder under another name.
        return alike or candidates

    def closure(self, paths: Iterable[str]) -> list[str]:
        """The files and all that they include."""
        return _reached(paths, self.includes_of)

    def includers(self, path: str) -> list[str]:
        """The files that include `path`, the most direct first."""
        return _reached([path], lambda included: self._reversed.get(included, ()))[1:]

    @cached_property
    def _reversed(self) -> dict[str, list[str]]:
        direct = defaultdict(list)
        for path in self._paths:
            for included in self.includes_of(path):
                direct[included].append(path)
        return direct


def _reached(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for path in order:
        for other in following(path):
            if other not in seen:
                seen.add(other)
                order.append(other)
    return order
