"""What git knows of the files that `apply` may write."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from cpprewrite.vcs.git import CommandFailed, Repository, enclosing_checkout

_Answer = TypeVar("_Answer")


class Checkouts:
    """A submodule or a nested repository answers for its own files. Each is asked once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._uncommitted = cache(lambda top: Repository(top).uncommitted())
        self._overlooked = cache(_overlooked_in)

    def uncommitted(self, paths: Iterable[str]) -> list[str]:
        """Those with changes that git could not bring back. Outside git, none has."""
        return sorted(
            path
            for path in set(paths)
            if self._ask(path, lambda top, name: name in self._uncommitted(top))
        )

    def bit_of(self, path: str) -> str | None:
        """`skip-worktree` or `assume-unchanged`, if git was told to overlook the file."""
        return self._ask(path, lambda top, name: self._overlooked(top).get(name))

    def _ask(self, path: str, question: Callable[[Path, str], _Answer]) -> _Answer | None:
        file = Path(os.path.realpath(self._root / path))
        top = enclosing_checkout(file.parent)
        return question(top, file.relative_to(top).as_posix()) if top else None


def _overlooked_in(top: Path) -> dict[str, str]:
    try:
        return Repository(top).overlooked()
    except CommandFailed:
        # `--allow-dirty` needs no git that works. Without it, the search for changes fails too.
        return {}


def is_committed(file: Path) -> bool:
    """Whether HEAD holds the file just as it is now."""
    top = enclosing_checkout(file.parent)
    if top is None:
        return False
    repository, name = Repository(top), file.relative_to(top).as_posix()
    committed = repository.resolve(f"HEAD:{name}")
    return committed is not None and committed == repository.find("hash-object", "--", name)
