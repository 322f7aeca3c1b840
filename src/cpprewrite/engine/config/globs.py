"""Globs in .gitignore's syntax."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import Pattern

_NOT_LITERAL = re.compile(r"^!|\[.*\]|\\.|[*?/\s]")


@cache
def _compiled(glob: str) -> "Pattern | None":
    from pathspec import GitIgnoreSpec

    try:
        return next(iter(GitIgnoreSpec.from_lines([glob]).patterns), None)
    except (ValueError, re.error):
        return None


def _matches(glob: str, path: str) -> bool:
    pattern = _compiled(glob)
    return bool(pattern and pattern.match_file(path))


def _matches_itself(glob: str, entry: str) -> bool:
    if glob.rstrip().endswith("/") and not entry.endswith("/"):
        return False
    glob, entry = glob.rstrip().removesuffix("/"), entry.removesuffix("/")
    folder, _, name = entry.rpartition("/")
    if "/" not in glob:
        return _matches(glob, name)
    return _matches(glob, entry) and ("**" in glob or not _matches(glob, folder))


class Globs:
    """A list of globs, of which the last that matches decides.

    As in git, one that is malformed matches nothing. Compiling a long .gitignore would outlast a
    cached run, so a glob is compiled only once a path holds its longest stretch of plain text.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        globs = [line for line in lines if line.strip() and not line.startswith("#")]
        self._globs = [(glob, max(_NOT_LITERAL.split(glob), key=len)) for glob in globs]

    def verdicts(self, entries: Sequence[str]) -> dict[str, bool]:
        """Maps each matched entry of a folder to True, or to False if a `!` glob matches it.

        Folders end in a slash. As in git, what matches only a folder above an entry does not count.
        """
        return {
            entry: not glob.startswith("!")
            for glob, entry in self._candidates(entries)
            if _matches_itself(glob, entry)
        }

    def matching(self, paths: Sequence[str]) -> set[str]:
        """The paths that are matched, or lie in a folder that is."""
        verdicts = {
            path: not glob.startswith("!")
            for glob, path in self._candidates(paths)
            if _matches(glob, path)
        }
        return {path for path, verdict in verdicts.items() if verdict}

    def _candidates(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        everything = "\n".join(paths)
        for glob, literal in self._globs:
            if literal in everything:
                yield from ((glob, path) for path in paths if literal in path)

    def matches(self, path: str) -> bool:
        return path in self.matching([path])

    def sparing(self, path: str) -> "Globs":
        """These globs, less the ones that match `path`."""
        return Globs(glob for glob, _ in self._globs if not Globs([glob]).matches(path))
