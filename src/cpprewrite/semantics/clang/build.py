"""What is known of how the project is compiled: the translation units that read a file."""

import os.path
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cpprewrite.semantics.clang.database import Entry, find_database, read_database
from cpprewrite.semantics.clang.flags import Flags, read_flags
from cpprewrite.semantics.clang.includes import IncludeGraph
from cpprewrite.syntax.tree import is_header

_CUDA_SUFFIXES = (".cu", ".cuh")
_CUDA_MARKS = (b"__global__", b"__device__", b"threadIdx", b"<<<")


@dataclass(frozen=True)
class Unit:
    """One run of a compiler. `path` is relative to the root; `flags.language` is always set."""

    path: str
    flags: Flags
    device_side: bool = False


class Build:
    def __init__(self, root: Path, database: Path | None, extra_flags: Sequence[str]) -> None:
        self.root = root
        self.database = find_database(root, database)
        self._extra = read_flags(extra_flags, str(root))
        # By path under the root; the rest, by absolute path, can only lend their flags.
        self.entries: dict[str, list[Entry]] = {}
        self._outside: dict[str, list[Entry]] = {}
        self._read_entries()

    def _read_entries(self) -> None:
        root = self.root.resolve()
        for entry in read_database(self.database) if self.database else ():
            file = Path(os.path.realpath(entry.file))
            if not os.path.isfile(file):
                continue
            if file.is_relative_to(root):
                self.entries.setdefault(file.relative_to(root).as_posix(), []).append(entry)
            else:
                self._outside.setdefault(file.as_posix(), []).append(entry)

    @property
    def is_stale(self) -> bool:
        """Whether the database is empty, or was made for a tree that is not at this place."""
        return self.database is not None and not self.entries and not self._outside

    def units(self, path: str, graph: IncludeGraph, *, guess: bool) -> Iterator[Unit]:
        """The units that may read `path`, the likeliest first; a header on its own comes last.

        With `guess`, a file that the database does not cover borrows its nearest entry's flags.
        """
        own = self._own_units(path, graph)
        yield from own
        includers = self.compiled_includers(path, graph) if not own else []
        for includer in includers:
            yield from self._own_units(includer, graph)
        if own:
            return
        if includers:
            yield replace(self._own_units(includers[0], graph)[0], path=path)
        elif guess or not self.entries:
            yield self._unit(path, self._borrowed(path), graph)

    def compiled_includers(self, path: str, graph: IncludeGraph) -> list[str]:
        stem = Path(path).stem
        compiled = [other for other in graph.includers(path) if self.is_compiled(other)]
        return sorted(compiled, key=lambda other: Path(other).stem != stem)

    def is_compiled(self, path: str) -> bool:
        return path in self.entries if self.entries else not is_header(path)

    def files_read(self, unit: Unit, graph: IncludeGraph) -> list[str]:
        forced = [path for name in unit.flags.forced_includes for path in graph.resolve(name)]
        return graph.closure([unit.path, *forced])

    def _own_units(self, path: str, graph: IncludeGraph) -> list[Unit]:
        if not self.is_compiled(path):
            return []
        flags = [entry.flags for entry in self.entries.get(path, ())] or [self._borrowed(path)]
        return [self._unit(path, each, graph) for each in dict.fromkeys(flags)]

    def _borrowed(self, path: str) -> Flags:
        lenders = self.entries or self._outside
        if not lenders:
            return read_flags(["-idirafter", ".", "-idirafter", "include"], str(self.root))
        if not self.entries:
            path = (self.root.resolve() / path).as_posix()

        def likeness(other: str) -> tuple[bool, int]:
            same_kind = posixpath.splitext(other)[1] == posixpath.splitext(path)[1]
            return same_kind, len(posixpath.commonpath([other, path]))

        return replace(lenders[max(lenders, key=likeness)][0].flags, language="")

    def _unit(self, path: str, flags: Flags, graph: IncludeGraph) -> Unit:
        flags += self._extra
        is_cuda = path.endswith(_CUDA_SUFFIXES) or (
            is_header(path) and any(m in graph.text(path) for m in _CUDA_MARKS)
        )
        language = flags.language or ("cuda" if is_cuda else "c" if path.endswith(".c") else "c++")
        # One list of flags often serves a tree of both languages.
        standard = flags.standard if ("++" in flags.standard) == (language != "c") else ""
        return Unit(path, replace(flags, language=language, standard=standard))
