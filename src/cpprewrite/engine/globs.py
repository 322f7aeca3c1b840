"""Globs in .gitignore's syntax."""

import re
from collections.abc import Iterable, Sequence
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


class Globs:
    """The last glob that matches decides. As in git, one that is malformed matches nothing.

    Compiling a long .gitignore would outlast a cached run, so a glob is compiled only once a path
    holds its longest stretch of plain text.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        globs = [line for line in lines if line.strip() and not line.startswith("#")]
        self._globs = [(glob, max(_NOT_LITERAL.split(glob), key=len)) for glob in globs]

    def verdicts(self, paths: Sequence[str]) -> dict[str, bool]:
        """True for each path that is matched, False if by a `!` glob. Folders end in a slash."""
        everything = "\n".join(paths)
        verdicts = {}
        for glob, literal in self._globs:
            pattern = _compiled(glob) if literal in everything else None
            if pattern and pattern.include is not None:
                for path in paths:
                    if literal in path and pattern.match_file(path):
                        verdicts[path] = pattern.include
        return verdicts

    def matching(self, paths: Sequence[str]) -> set[str]:
        return {path for path, verdict in self.verdicts(paths).items() if verdict}

    def matches(self, path: str) -> bool:
        return path in self.matching([path])

    def sparing(self, path: str) -> "Globs":
        """Without the globs that match `path`."""
        return Globs(glob for glob, _ in self._globs if not Globs([glob]).matches(path))
