"""Warns, in any command, that an interrupted `apply` has left the tree half edited."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.git import Repository
from cpprewrite.vcs.journal import Journal


def folders_above(root: Path) -> list[Path]:
    """`root`, and the other roots from which a run could have edited all of it."""
    return [root, *root.parents]


def folders_below(root: Path, paths: Iterable[str]) -> list[Path]:
    """The other roots from which a run could have edited one of `paths`."""
    holders = {path.rpartition("/")[0] for path in paths}
    folders = {folder for holder in holders for folder in (Path(holder), *Path(holder).parents)}
    return [root / folder for folder in sorted(folders - {Path()})]


def interruption_warnings(roots: Iterable[Path]) -> Iterator[str]:
    for root in roots:
        try:
            if Journal(root).exists and (warning := _warning(root)):
                yield warning
        except (CppRewriteError, OSError) as error:
            yield f"the tree may be half edited: {error}"


def _warning(root: Path) -> str | None:
    journal = Journal(root)
    with journal.locked():
        (replaced, total), memo = journal.progress(), journal.memo()
    if not replaced or (memo and Repository(root).current_branch() == memo["branch"]):
        return None
    return (
        f"the tree is half edited: an `apply` was interrupted after {replaced:,} of {total:,} "
        f"files; `cpprewrite apply --undo --root {shlex.quote(str(root))}` takes it back"
    )
