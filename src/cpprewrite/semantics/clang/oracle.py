"""Answers from libclang where the build-free facts have none."""

import hashlib
import marshal
import os
import re
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from weakref import WeakKeyDictionary

from cpprewrite.semantics.clang import adapter
from cpprewrite.semantics.clang.adapter import ClangFailure, Parse
from cpprewrite.semantics.clang.build import Build, Unit
from cpprewrite.semantics.clang.includes import IncludeGraph
from cpprewrite.semantics.project.answers import Answers
from cpprewrite.semantics.typesys.types import builtin_type, parse_spelling
from cpprewrite.syntax.tree import SourceFile

_UNITS_TRIED = 3
_STORE_VERSION = 3
_NOT_FOUND = re.compile(r"'(.+)' file not found")
_SYSTEM_FOLDERS = ("/usr/include", "/usr/local/include")


class ClangOracle:
    """Asks libclang for the types and callees of a file, and caches the answers.

    `graph` reads the files' current text. `store` is a folder for answers between runs.
    """

    def __init__(self, build: Build, graph: Callable[[], IncludeGraph], store: Path | None) -> None:
        self._build = build
        self._make_graph = graph
        self._store = store
        self._dependencies: dict[str, str] = {}
        self._answers: WeakKeyDictionary[SourceFile, Answers] = WeakKeyDictionary()

    def answers(self, file: SourceFile) -> Answers:
        if file not in self._answers:
            # A macro's body is parsed under the path of the file that defines it.
            is_whole_file = file.path and file.data == self._graph.text(file.path)
            self._answers[file] = self._ask(file.path) if is_whole_file else Answers({}, {})
        return self._answers[file]

    def relative(self, path: str) -> str | None:
        """The path relative to the root, or None for a file outside it."""
        real, root = Path(os.path.realpath(path)), self._build.root.resolve()
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else None

    @cached_property
    def _graph(self) -> IncludeGraph:
        return self._make_graph()

    def _ask(self, path: str) -> Answers:
        answers, read = Answers({}, {}), set[str]()
        for unit in islice(self._build.units(path, self._graph, guess=False), _UNITS_TRIED):
            files = self._build.files_read(unit, self._graph)
            read.update(files)
            with suppress(ClangFailure):
                parse = self._parse(unit, path, self._edited(files))
                read.update(self._as_dependency(file) for file in _inputs(parse, unit))
                if parse.types:
                    answers = _trusted(parse)
                    break
        return answers._replace(files=tuple(sorted(read)))

    def _as_dependency(self, file: str) -> str:
        if file not in self._dependencies:
            self._dependencies[file] = self.relative(file) or file
        return self._dependencies[file]

    def _edited(self, files: list[str]) -> dict[str, bytes]:
        on_disk = IncludeGraph((), lambda path: (self._build.root / path).read_bytes())
        edited = {p: text for p in files if (text := self._graph.text(p)) != on_disk.text(p)}
        # A fix may have added a header, which the graph has not heard of.
        for path in list(edited):
            for added in self._graph.unlisted_neighbours(path):
                if (text := self._graph.text(added)) != on_disk.text(added):
                    edited[added] = text
        return edited

    def _parse(self, unit: Unit, path: str, texts: dict[str, bytes]) -> Parse:
        root = self._build.root
        if self._store is None:
            return adapter.parse(root, unit, texts, describe=path)
        # Two slots a file keep the store from growing with every edit.
        slot = self._store / _digest((str(root), path, unit.path, bool(texts)))
        key = _digest((_STORE_VERSION, unit, sorted(texts.items())))
        # zlib's checksum keeps a damaged slot from marshal, which trusts its input.
        with suppress(OSError, EOFError, ValueError, TypeError, zlib.error):
            stored_key, stamps, stored = marshal.loads(zlib.decompress(slot.read_bytes()))
            parse = Parse.from_bytes(stored) if stored_key == key else None
            if parse and stamps == _stamps(_inputs(parse, unit)):
                return parse
        parse = adapter.parse(root, unit, texts, describe=path)
        record = marshal.dumps((key, _stamps(_inputs(parse, unit)), parse.to_bytes()))
        with suppress(OSError):
            self._store.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._store, delete=False) as stream:
                stream.write(zlib.compress(record, 1))
            os.replace(stream.name, slot)
        return parse


def _inputs(parse: Parse, unit: Unit) -> list[str]:
    """The files that were read, and where a build may yet put those that were not found."""
    folders = [*unit.flags.include_folders, *_SYSTEM_FOLDERS]
    missing = [
        os.path.join(folder, name[1])
        for diagnostic in parse.diagnostics
        if (name := _NOT_FOUND.match(diagnostic.message))
        for folder in (os.path.dirname(diagnostic.path), *folders)
    ]
    return parse.files + missing


def _trusted(parse: Parse) -> Answers:
    """The answers that can be trusted, given the parse's errors.

    After an error clang takes a type that it does not know for `int`, and may miss overloads.
    """
    if not any(diagnostic.is_error for diagnostic in parse.diagnostics):
        return Answers(parse.types, parse.callees)
    return Answers({span: t for span, t in parse.types.items() if not _may_be_a_stand_in(t)}, {})


def _may_be_a_stand_in(spelling: str) -> bool:
    parts = parse_spelling(spelling)
    builtin = builtin_type(parts.name)
    is_narrow = builtin is not None and builtin.is_narrow
    return is_narrow or any(map(_may_be_a_stand_in, parts.arguments))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _stamps(files: list[str]) -> list[tuple[int, int]]:
    statuses = (os.stat(file) for file in files if os.path.exists(file))
    return [(status.st_mtime_ns, status.st_size) for status in statuses]
