"""The tree under the root: its files, and an index of what they declare."""

import os
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from cpprewrite.semantics.project.answers import TypeOracle
from cpprewrite.semantics.project.lookups import CopyIndex, Index, Lookups
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.symbols import Symbol, file_key
from cpprewrite.syntax.tree import MAX_FILE_BYTES, Node, SourceFile, UnreadableSource, is_header

_PARSED_BYTES_KEPT = 3 * 1024 * 1024
HUGE_BYTES = 768 * 1024
FEW_FILES = 60
_MAX_INCLUDERS = 4

Answer = TypeVar("Answer")


class _RecentFiles:
    """Parsed files, in the order of their last use."""

    def __init__(self) -> None:
        self._files: OrderedDict[str, SourceFile] = OrderedDict()
        self._bytes = 0

    def get(self, path: str) -> SourceFile | None:
        if path in self._files:
            self._files.move_to_end(path)
        return self._files.get(path)

    def add(self, file: SourceFile) -> None:
        self._files[file.path] = file
        self._bytes += len(file.data)

    def trim(self, source_bytes: int) -> None:
        while self._bytes > source_bytes:
            self._bytes -= len(self._files.popitem(last=False)[1].data)


class Project:
    """The files under the root, with their index and a cache of their parse trees.

    `overlay` holds rewritten contents, which take the place of what is on disk.
    """

    def __init__(
        self,
        root: Path,
        profile: Profile,
        index: Index,
        overlay: Mapping[str, bytes] | None = None,
        is_frozen: Callable[[str], bool] = lambda _: False,
        oracle: TypeOracle | None = None,
    ) -> None:
        self.root = root
        self.profile = profile
        self.index = index
        self.overlay = overlay or {}
        self.is_frozen = is_frozen
        self.oracle = oracle
        # Apart, or one huge header that many files consult would push out all the others.
        self._usual, self._huge = _RecentFiles(), _RecentFiles()
        self._in_use: set[SourceFile] = set()
        self.copies: Sequence[Sequence[str]] = ()
        self._lookups: Lookups | None = None
        # An edit makes a new project, so no answer outlives the text that it is about.
        self.answers: dict[Hashable, tuple[Any, Dependencies]] = {}

    def read(self, path: str) -> bytes:
        if path in self.overlay:
            return self.overlay[path]
        try:
            with open(os.path.join(self.root, path), "rb") as stream:
                # A read allocates all that it is asked for.
                size = os.fstat(stream.fileno()).st_size
                return stream.read(min(size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise UnreadableSource(f"cannot be read: {error.strerror}") from error

    def parse(self, path: str) -> SourceFile:
        file = self._usual.get(path) or self._huge.get(path)
        if file is None:
            file = self._parsed(path, self.read(path))
            (self._huge if len(file.data) > HUGE_BYTES else self._usual).add(file)
        self._in_use.add(file)
        return file

    def _parsed(self, path: str, data: bytes) -> SourceFile:
        return SourceFile(path, data, self.profile.dialect)

    def lookups(self, path: str) -> Lookups:
        """The lookup cache for analysing `path`. Files come in order, so only the last is kept."""
        own, copies = next(
            (
                (folder, group)
                for group in self.copies
                for folder in group
                if path.startswith(folder)
            ),
            ("", ()),
        )
        if self._lookups is None or self._lookups.copy != own:
            self._lookups = Lookups(CopyIndex(self.index, own, copies) if own else self.index, own)
        return self._lookups

    def release(self) -> None:
        """Frees all nodes, and the files that were used longest ago. No node may be in use."""
        while self._in_use:
            self._in_use.pop().release_nodes()
        for files in (self._usual, self._huge):
            files.trim(_PARSED_BYTES_KEPT)


@dataclass
class Dependencies:
    """All that an analysis asked of the project. The same answers give the same findings."""

    symbols: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    # Words of which it matters only that more than a few files have them.
    common: set[str] = field(default_factory=set)


class ProjectView:
    """One file's access to the project, which records each request in `dependencies`."""

    def __init__(self, project: Project, path: str = "") -> None:
        self._project = project
        self._lookups = project.lookups(path)
        self._files: dict[str, SourceFile | None] = {}
        self._texts: dict[str, bytes] = {}
        self._includes: dict[str, tuple[str, ...]] = {}
        self.profile = project.profile
        self.is_frozen = project.is_frozen
        self.oracle = project.oracle
        self.dependencies = Dependencies()

    def open(self, path: str) -> SourceFile | None:
        """The parsed file, or None if it is missing or cannot be analysed."""
        if path not in self._files:
            self.dependencies.files.add(path)
            try:
                self._files[path] = self._project.parse(path)
            except UnreadableSource:
                self._files[path] = None
        return self._files[path]

    def shared(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        """The result of `work`, cached under `key` for the other files of the run.

        It must hold no node and no term. Each caller inherits its dependencies.
        """
        kept, key = self._project.answers, (self._lookups.copy, key)
        if key not in kept:
            kept[key] = work(), deepcopy(self.dependencies)
        answer: Answer
        answer, needed = kept[key]
        for name, asked in vars(needed).items():
            getattr(self.dependencies, name).update(asked)
        return answer

    def read(self, path: str) -> bytes:
        """The file's bytes, with no parsing. Empty if the file cannot be read."""
        self.dependencies.files.add(path)
        if file := self._files.get(path):
            return file.data
        if path not in self._texts:
            try:
                self._texts[path] = self._project.read(path)
            except UnreadableSource:
                self._texts[path] = b""
        return self._texts[path]

    def is_too_costly(self, path: str) -> bool:
        """Whether the file is huge and not the user's own, such as a generated one."""
        return self.is_frozen(path) and len(self.read(path)) > HUGE_BYTES

    def symbols(self, name: str, *kinds: str) -> list[Symbol]:
        """The declarations of `name`, of any of `kinds`. The list must not be changed."""
        self.dependencies.symbols.add(name)
        return self._lookups.symbols(name, kinds)

    def by_owner(self, name: str, kinds: tuple[str, ...]) -> Mapping[str, list[Symbol]]:
        """The declarations of `name` by their class. The lists must not be changed."""
        self.dependencies.symbols.add(name)
        return self._lookups.by_owner(name, kinds)

    def derived(self, work: Callable[["ProjectView", str], Answer], name: str) -> Answer:
        """`work(view, name)`, cached for all files. `work` may ask only for declarations."""
        known = self._lookups.derived
        if (work, name) not in known:
            inner = ProjectView(self._project, self._lookups.copy)
            known[work, name] = work(inner, name), inner.dependencies.symbols
        answer: Answer
        answer, names = known[work, name]
        self.dependencies.symbols |= names
        return answer

    def files_mentioning(self, word: str) -> Sequence[str]:
        self.dependencies.mentions.add(word)
        if self._lookups.copy:
            # Its declarations decide which copies are out of view.
            self.dependencies.symbols.add(word)
        return self._lookups.index.files_mentioning(word)

    def few_files_mentioning(self, word: str) -> Sequence[str]:
        """Like `files_mentioning`, but cut to `FEW_FILES + 1`, for callers that give up there.

        Their cached results then survive an edit that adds a word such as `n` to one more file.
        """
        paths = self._lookups.index.files_mentioning(word)
        if len(paths) > FEW_FILES and not self._lookups.copy:
            self.dependencies.common.add(word)
        else:
            paths = self.files_mentioning(word)
        return paths[: FEW_FILES + 1]

    def files_consulted(self) -> set[str]:
        """The files that declare any name that was looked up."""
        return set[str]().union(*map(self._lookups.files_declaring, self.dependencies.symbols))

    def name_node(self, symbol: Symbol) -> Node | None:
        file = self.open(symbol.path)
        return file.node_at(symbol.offset) if file else None

    def includes(self, path: str) -> tuple[str, ...]:
        """The file's own `#include` names, each as a path suffix that starts with a slash."""
        if path not in self._includes:
            found = (each.scope for each in self.files_named(path) if each.path == path)
            self._includes[path] = next(found, ())
        return self._includes[path]

    def files_named(self, path: str) -> list[Symbol]:
        """The indexed files, in any folder, whose name is the last part of `path`."""
        return self.symbols(file_key(path))

    def nearest(self, symbols: list[Symbol], path: str) -> list[Symbol]:
        """The symbols that `path` likely means: its own, else its includes', else any header's."""
        if len(symbols) == 1 and is_header(symbols[0].path):
            return symbols
        own = [s for s in symbols if s.path == path]
        if own or not symbols:
            return own
        includes = self.includes(path)
        included = [s for s in symbols if ("/" + s.path).endswith(includes)]
        found = included or [s for s in symbols if is_header(s.path)]
        if found or not is_header(path) or len(symbols) > _MAX_INCLUDERS:
            return found
        # A fragment sees what the files that include it declare.
        return [s for s in symbols if ("/" + path).endswith(self.includes(s.path))]
