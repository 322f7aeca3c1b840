"""A glance at the installed packages. Importing `importlib.metadata` would slow a cached run."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

_CODEMODS_GROUP = b"cpprewrite.codemods"


def _metadata_folders() -> Iterator[os.DirEntry[str]]:
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as listing:
            yield from (e for e in listing if e.name.lower().endswith(("dist-info", "egg-info")))


def may_offer_codemods() -> bool:
    """False only if no installed package has an entry point for codemods."""
    for folder in _metadata_folders():
        with suppress(OSError), open(f"{folder.path}/entry_points.txt", "rb") as stream:
            if _CODEMODS_GROUP in stream.read():
                return True
    # A file on the path is an archive, which can hold packages too.
    return any(map(os.path.isfile, sys.path))


def versions_of(*packages: str) -> list[str]:
    """The version of each package, whose name is given with underscores."""
    versions: dict[str, str] = {}
    for folder in _metadata_folders():
        package, _, number = folder.name.removesuffix(".dist-info").partition("-")
        if folder.name.endswith(".dist-info"):
            versions.setdefault(package, number)
    return [versions.get(package) or _recorded_version(package) for package in packages]


def _recorded_version(package: str) -> str:
    from importlib.metadata import version

    return version(package)
