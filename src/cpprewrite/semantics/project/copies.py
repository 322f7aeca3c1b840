"""Sibling folders that hold copies of one project, such as two of its versions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

_MIN_FILES = 20
_MIN_SHARED = 0.8


def find_copies(paths: Collection[str], parent: str = "") -> Iterator[list[str]]:
    """Each set of folders that have mostly the same files. A folder's name ends in a slash."""
    contents: dict[str, set[str]] = defaultdict(set)
    for path in paths if len(paths) >= 2 * _MIN_FILES else ():
        folder, slash, rest = path.partition("/")
        if slash:
            contents[f"{parent}{folder}/"].add(rest)
    groups: list[list[str]] = []
    for folder, files in sorted(contents.items()):
        if len(files) >= _MIN_FILES:
            alike = next((each for each in groups if _are_alike(contents[each[0]], files)), None)
            if alike:
                alike.append(folder)
            else:
                groups.append([folder])
    for group in groups:
        yield from [group] if len(group) > 1 else find_copies(contents[group[0]], group[0])


def _are_alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _MIN_SHARED * max(len(first), len(second))


def hidden_copies(own: str, copies: Iterable[str], declaring: list[str]) -> tuple[str, ...]:
    """The other copies that declare their own version of a name, and so are hidden from `own`.

    `declaring` are the sorted files that declare it. No copy is hidden if a file outside them all
    declares it, as the shared header of several backends does.
    """
    files = {folder: _files_in(folder, declaring) for folder in copies}
    if not files[own] or sum(map(len, files.values())) < len(declaring):
        return ()
    return tuple(folder for folder in files if folder != own and files[folder] == files[own])


def _files_in(folder: str, paths: list[str]) -> list[str]:
    # "0" follows the slash.
    inside = paths[bisect_left(paths, folder) : bisect_left(paths, folder[:-1] + "0")]
    return [path[len(folder) :] for path in inside]
