"""Which units to compile for a set of changed files."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from cpprewrite.engine.verification.draft import Draft, Revision, changed_paths
from cpprewrite.semantics.clang.build import Build, Unit
from cpprewrite.semantics.clang.flags import Flags
from cpprewrite.semantics.clang.includes import IncludeGraph
from cpprewrite.semantics.project.symbols import summarize
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.tree import SourceFile, is_header

# How many more units may be tried for a file whose edits the first ones did not reach.
_FURTHER_UNITS = 4
WHOLE_TREE = Unit("", Flags())


class Selection:
    """Chooses the units that compile a draft's edits.

    `command` is the user's verify command, if there is one: it brings its own flags.
    """

    def __init__(
        self, build: Build, graph: IncludeGraph, draft: Draft, dialect: Dialect, command: str | None
    ) -> None:
        self._build = build
        self._graph = graph
        self._draft = draft
        self._dialect = dialect
        self._command = command
        self._edited = [path for path in changed_paths(draft) if not draft[path].is_new]

    def first_units(self) -> list[Unit]:
        """One unit for each edited file, and for each file that uses a changed declaration."""
        if self._command and "{file}" not in self._command:
            return [WHOLE_TREE] * bool(self._edited)
        units = [Unit(path, Flags()) for path in self._edited if self._command]
        users = [user for path in self._edited for user in self._users(path)]
        read: set[str] = set()
        # Sources first: a header that one of them reads needs no unit of its own.
        for path in sorted(dict.fromkeys(self._edited + users), key=self._build.is_compiled)[::-1]:
            if self._build.is_compiled(path) or path not in read:
                for unit in islice(self._units(path, guess=path in self._edited), 1):
                    units.append(unit)
                    read.update(self.files_read(unit))
        return list(dict.fromkeys(units))

    def further_units(self, path: str, names: Iterable[str], done: Collection[Unit]) -> list[Unit]:
        """More units that may reach an edit: a template's user, other flags, the device side."""
        if WHOLE_TREE in done:
            return []
        units = list(self._units(path, guess=True))
        mentions = _any_of(name for name in names if name.isidentifier())
        others = sorted(units[:-1], key=lambda unit: not self._mentions(unit, path, mentions))
        chosen = [*[unit for unit in others if unit not in done][:_FURTHER_UNITS], units[-1]]
        if b"__CUDA_ARCH" in self._graph.text(path):
            cuda = [unit for unit in units if unit.flags.language == "cuda"]
            chosen += [replace(unit, device_side=True) for unit in cuda[:1]]
        return [unit for unit in chosen if unit not in done]

    def files_read(self, unit: Unit) -> list[str]:
        if unit == WHOLE_TREE:
            return list(self._draft)
        return self._build.files_read(unit, self._graph)

    def _mentions(self, unit: Unit, header: str, names: re.Pattern[bytes]) -> bool:
        return unit.path != header and names.search(self._graph.text(unit.path)) is not None

    def _units(self, path: str, *, guess: bool) -> Iterator[Unit]:
        for unit in self._build.units(path, self._graph, guess=guess):
            yield Unit(unit.path, Flags()) if self._command else unit

    def _users(self, path: str) -> list[str]:
        if self._build.is_compiled(path) and not is_header(path):
            return []
        names = _any_of(self._changed_declarations(path, self._draft[path]))
        return [
            user for user in self._graph.includers(path) if names.search(self._graph.text(user))
        ]

    def _changed_declarations(self, path: str, revision: Revision) -> set[str]:
        before, after = (
            {
                symbol._replace(offset=0, line=0)
                for symbol in summarize(SourceFile(path, text, self._dialect)).symbols
                if symbol.kind != "file"
            }
            for text in (revision.original, revision.text)
        )
        # A deduced result follows the body. Operators and fields are used without their names.
        changed = (before - after) | {s for s in before if s.type.endswith("auto")}
        unnamed = {s.owner for s in changed if s.kind == "field" or not s.name.isidentifier()}
        return {symbol.name for symbol in changed} | unnamed - {""}


def _any_of(names: Iterable[str]) -> re.Pattern[bytes]:
    choices = "|".join(map(re.escape, names)) or "(?!)"
    return re.compile(rf"\b(?:{choices})(?!\w)".encode())
