"""The tree under the root: its files, and an index of what they declare."""

import os
import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cpprewrite.semantics.profile import Profile
from cpprewrite.semantics.symbols import FileSummary, Symbol
from cpprewrite.syntax.tree import MAX_FILE_BYTES, Node, SourceFile, UnreadableSource

_PARSED_BYTES_KEPT = 3 * 1024 * 1024
HUGE_BYTES = 768 * 1024
FEW_FILES = 60

# Given a node whose type the build-free facts do not know, the canonical spelling of that type.
TypeOracle = Callable[[Node], str | None]
Answer = TypeVar("Answer")


class Index(Protocol):
    """Answers are sorted by path, then by offset."""

    def symbols(self, name: str) -> Sequence[Symbol]: ...

    def files_mentioning(self, word: str) -> Sequence[str]: ...


class MemoryIndex:
    def __init__(self, summaries: Mapping[str, FileSummary]) -> None:
        self._symbols: dict[str, list[Symbol]] = defaultdict(list)
        self._mentions: dict[str, list[str]] = defaultdict(list)
        for path, summary in sorted(summaries.items()):
            for symbol in summary.symbols:
                self._symbols[symbol.name].append(symbol)
            for word in summary.words.split():
                self._mentions[word].append(path)

    def symbols(self, name: str) -> Sequence[Symbol]:
        return self._symbols.get(name, ())

    def files_mentioning(self, word: str) -> Sequence[str]:
        return self._mentions.get(word, ())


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
    """`overlay` holds rewritten contents, which take the place of what is on disk."""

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
        self._of_kinds: dict[tuple[str, tuple[str, ...]], list[Symbol]] = {}
        self._by_owner: dict[tuple[str, tuple[str, ...]], dict[str, list[Symbol]]] = {}
        # Each answer, with the names whose declarations it rests on.
        self.derived: dict[tuple[object, str], tuple[Any, set[str]]] = {}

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

    def symbols(self, name: str, kinds: tuple[str, ...]) -> list[Symbol]:
        """Remembered, since some names have thousands of declarations."""
        found = self._of_kinds.get((name, kinds))
        if found is None:
            found = [s for s in self.index.symbols(name) if not kinds or s.kind in kinds]
            self._of_kinds[name, kinds] = found
        return found

    def by_owner(self, name: str, kinds: tuple[str, ...]) -> dict[str, list[Symbol]]:
        by_owner = self._by_owner.get((name, kinds))
        if by_owner is None:
            by_owner = self._by_owner[name, kinds] = {}
            for symbol in self.symbols(name, kinds):
                by_owner.setdefault(symbol.owner, []).append(symbol)
        return by_owner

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
    """One file's analysis reaches the project only through here, so its needs are on record."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[str, SourceFile | None] = {}
        self._includes: dict[str, tuple[str, ...]] = {}
        self.profile = project.profile
        self.is_frozen = project.is_frozen
        self.oracle = project.oracle
        self.dependencies = Dependencies()

    def open(self, path: str) -> SourceFile | None:
        """None if the file is missing or cannot be analysed."""
        if path not in self._files:
            self.dependencies.files.add(path)
            try:
                self._files[path] = self._project.parse(path)
            except UnreadableSource:
                self._files[path] = None
        return self._files[path]

    def read(self, path: str) -> bytes:
        """For a look that is cheaper than parsing. Empty if the file cannot be read."""
        self.dependencies.files.add(path)
        if file := self._files.get(path):
            return file.data
        try:
            return self._project.read(path)
        except UnreadableSource:
            return b""

    def is_too_costly(self, path: str) -> bool:
        """Whether it is a huge file that is not the user's own, such as a generated one."""
        return self.is_frozen(path) and len(self.read(path)) > HUGE_BYTES

    def symbols(self, name: str, *kinds: str) -> list[Symbol]:
        """The list must not be changed."""
        self.dependencies.symbols.add(name)
        return self._project.symbols(name, kinds)

    def by_owner(self, name: str, kinds: tuple[str, ...]) -> Mapping[str, list[Symbol]]:
        """Thousands of classes may declare a name such as `size`. The lists must not be changed."""
        self.dependencies.symbols.add(name)
        return self._project.by_owner(name, kinds)

    def derived(self, work: Callable[["ProjectView", str], Answer], name: str) -> Answer:
        """Worked out once for all files, so `work` may ask for nothing but declarations."""
        known = self._project.derived
        if (work, name) not in known:
            inner = ProjectView(self._project)
            known[work, name] = work(inner, name), inner.dependencies.symbols
        answer: Answer
        answer, names = known[work, name]
        self.dependencies.symbols |= names
        return answer

    def files_mentioning(self, word: str) -> Sequence[str]:
        self.dependencies.mentions.add(word)
        return self._project.index.files_mentioning(word)

    def few_files_mentioning(self, word: str) -> Sequence[str]:
        """For a caller that gives up past `FEW_FILES`, and so gets only one more than that.

        Its result then outlasts the edits that add a word such as `n` to one more file.
        """
        paths = self._project.index.files_mentioning(word)
        is_common = len(paths) > FEW_FILES
        (self.dependencies.common if is_common else self.dependencies.mentions).add(word)
        return paths[: FEW_FILES + 1]

    def name_node(self, symbol: Symbol) -> Node | None:
        file = self.open(symbol.path)
        return file.node_at(symbol.offset) if file else None

    def includes(self, path: str) -> tuple[str, ...]:
        """The file's own `#include` names, each as a path suffix that starts with a slash."""
        if path not in self._includes:
            file = self.open(path) if path else None
            self._includes[path] = tuple(
                "/" + re.sub(r"^(\.\.?/)+", "", directive.argument.strip('"<>'))
                for directive in (file.directives if file else ())
                if directive.name == "include"
            )
        return self._includes[path]

    def nearest(self, symbols: list[Symbol], path: str) -> list[Symbol]:
        """Those that `path` most likely means: its own, its includes', then any header's."""
        if len(symbols) == 1 and symbols[0].path.endswith((".h", ".hpp", ".cuh")):
            return symbols
        own = [s for s in symbols if s.path == path]
        if own or not symbols:
            return own
        includes = self.includes(path) if path in self._files else ()
        included = [s for s in symbols if ("/" + s.path).endswith(includes)]
        return included or [s for s in symbols if s.path.endswith((".h", ".hpp", ".cuh", ".inl"))]
