"""Works out which files the dynamic loader would put in a process, and in which order."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cpprewrite.errors import CppRewriteError
from cpprewrite.runtimes.elf import Binary, read_binary

_SYSTEM_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


@dataclass
class Process:
    """The files that one process loads.

    `binaries` are in the order of symbol lookup. `missing` pairs a library with who needs it.
    """

    binaries: list[Binary] = field(default_factory=list)
    missing: list[tuple[str, Binary]] = field(default_factory=list)


def processes(paths: Sequence[Path], library_path: Sequence[Path] = ()) -> list[Process]:
    """One process for each program, which opens all the given libraries.

    With no program, the libraries make up one process.
    """
    given = list({path.resolve(): read_binary(path) for path in paths}.values())
    libraries = [binary for binary in given if not binary.is_program]
    programs = [[binary] for binary in given if binary.is_program] or [[]]
    search = [*map(str, library_path), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    return [_Loader(libraries, search).load([*program, *libraries]) for program in programs]


class _Loader:
    def __init__(self, given: list[Binary], library_path: list[str]) -> None:
        self._given = {name: b for b in given for name in (b.path.name, b.name)}
        self._library_path = [folder for folder in library_path if folder]

    def load(self, roots: list[Binary]) -> Process:
        process, names, files = Process(), set(), set()
        for root in roots:
            # Breadth first, with the RPATH folders that each file inherits from those above it.
            queue: list[tuple[Binary, list[str]]] = [(root, [])]
            for binary, inherited in queue:
                if binary.path.resolve() in files:
                    continue
                files.add(binary.path.resolve())
                names.add(binary.name)
                process.binaries.append(binary)
                rpath = [*_expanded(() if binary.runpath else binary.rpath, binary), *inherited]
                for name in (name for name in binary.needed if name not in names):
                    names.add(name)
                    if found := self._find(name, binary, rpath):
                        queue.append((found, rpath))
                    else:
                        process.missing.append((name, binary))
        return process

    def _find(self, name: str, user: Binary, rpath: list[str]) -> Binary | None:
        if name in self._given:
            return self._given[name]
        folders = [
            *(() if user.runpath else rpath),
            *self._library_path,
            *_expanded(user.runpath, user),
            *_configured_folders("/etc/ld.so.conf"),
            *_SYSTEM_FOLDERS,
        ]
        places = _expanded([name], user) if "/" in name else (f"{f}/{name}" for f in folders)
        for place in filter(os.path.isfile, places):
            try:
                found = read_binary(Path(place))
            except CppRewriteError:
                continue
            if found.machine == user.machine:
                return found
        return None


def _expanded(folders: Sequence[str], binary: Binary) -> Iterator[str]:
    origin = (binary.path.resolve() if binary.is_program else binary.path.absolute()).parent
    return (re.sub(r"\$ORIGIN\b|\$\{ORIGIN\}", lambda _: str(origin), f) for f in folders)


@cache
def _configured_folders(path: str, depth: int = 0) -> tuple[str, ...]:
    if depth > 4 or not os.path.isfile(path):
        return ()
    folders: list[str] = []
    for line in os.fsdecode(Path(path).read_bytes()).splitlines():
        words = line.partition("#")[0].split()
        if words[:1] != ["include"]:
            folders += words
            continue
        for pattern in words[1:]:
            for included in sorted(glob.glob(os.path.join(os.path.dirname(path), pattern))):
                folders += _configured_folders(included, depth + 1)
    return tuple(folders)
