"""Cached index lookups, shared by all the files that have the same view of the project."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from cpprewrite.semantics.project.copies import hidden_copies
from cpprewrite.semantics.project.symbols import FileSummary, Symbol


class Index(Protocol):
    """The project's declarations and word occurrences, sorted by path and then by offset."""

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


class CopyIndex:
    """The index as the files in one of several copies of a project see it."""

    def __init__(self, index: Index, own: str, copies: Sequence[str]) -> None:
        self._index = index
        self._own = own
        self._copies = copies
        self._hidden: dict[str, tuple[str, ...]] = {}
        self._symbols: dict[str, list[Symbol]] = {}
        self._mentions: dict[str, list[str]] = {}

    def _hidden_for(self, name: str) -> tuple[str, ...]:
        if name not in self._hidden:
            declaring = list({symbol.path: None for symbol in self._index.symbols(name)})
            self._hidden[name] = hidden_copies(self._own, self._copies, declaring)
        return self._hidden[name]

    def symbols(self, name: str) -> Sequence[Symbol]:
        if name not in self._symbols:
            found, hidden = self._index.symbols(name), self._hidden_for(name)
            self._symbols[name] = [each for each in found if not each.path.startswith(hidden)]
        return self._symbols[name]

    def files_mentioning(self, word: str) -> Sequence[str]:
        if word not in self._mentions:
            found, hidden = self._index.files_mentioning(word), self._hidden_for(word)
            self._mentions[word] = [path for path in found if not path.startswith(hidden)]
        return self._mentions[word]


class Lookups:
    """A cache of filtered lookups, since some names have thousands of declarations.

    `copy` is the folder of the project copy that `index` serves, if any.
    """

    def __init__(self, index: Index, copy: str) -> None:
        self.index = index
        self.copy = copy
        # Each answer, with the names whose declarations it rests on.
        self.derived: dict[tuple[object, str], tuple[Any, set[str]]] = {}
        self._of_kinds: dict[tuple[str, tuple[str, ...]], list[Symbol]] = {}
        self._by_owner: dict[tuple[str, tuple[str, ...]], dict[str, list[Symbol]]] = {}
        self._declaring: dict[str, set[str]] = {}

    def symbols(self, name: str, kinds: tuple[str, ...]) -> list[Symbol]:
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

    def files_declaring(self, name: str) -> set[str]:
        if name not in self._declaring:
            self._declaring[name] = {symbol.path for symbol in self.index.symbols(name)}
        return self._declaring[name]
