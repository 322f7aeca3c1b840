"""What git knows of the files that `apply` may write."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from cpprewrite.engine.config.loading import git_top_level
from cpprewrite.vcs.git import CommandFailed, Repository

_Answer = TypeVar("_Answer")


class Checkouts:
    """The git status of files, each from the repository that holds it.

    A submodule or a nested repository answers for its own files. Each is asked once.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._uncommitted = cache(lambda top: Repository(top).uncommitted())
        self._flagged = cache(_flagged_in)

    def uncommitted(self, paths: Iterable[str]) -> list[str]:
        """The paths with changes that git could not bring back. Outside git there are none."""
        return sorted(
            path
            for path in set(paths)
            if self._ask(path, lambda top, name: name in self._uncommitted(top))
        )

    def bit_of(self, path: str) -> str | None:
        """The file's `skip-worktree` or `assume-unchanged` bit, if it has one."""
        return self._ask(path, lambda top, name: self._flagged(top).get(name))

    def _ask(self, path: str, question: Callable[[Path, str], _Answer]) -> _Answer | None:
        file = Path(os.path.realpath(self._root / path))
        top = git_top_level(file.parent)
        return question(top, file.relative_to(top).as_posix()) if top else None


def _flagged_in(top: Path) -> dict[str, str]:
    try:
        return Repository(top).flagged_files()
    except CommandFailed:
        # `--allow-dirty` needs no git that works. Without it, the search for changes fails too.
        return {}


def is_committed(file: Path) -> bool:
    """Whether HEAD holds the file just as it is now."""
    top = git_top_level(file.parent)
    if top is None:
        return False
    repository, name = Repository(top), file.relative_to(top).as_posix()
    committed = repository.resolve(f"HEAD:{name}")
    return committed is not None and committed == repository.find("hash-object", "--", name)
