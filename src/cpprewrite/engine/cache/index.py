"""The project's index, held as packed text: a name is unpacked when it is first looked up."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import starmap
from typing import Any, NamedTuple, TypeVar

from cpprewrite.engine.cache.tables import CacheFile, digest
from cpprewrite.semantics.project.symbols import FileSummary, Parameter, Symbol

Item = TypeVar("Item")

_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# Keys among the files' contents that no file's path can be.
_FILES, _LOG = "", "/"
_STEPS_LOGGED = 32
_MAX_LOGGED = 2_000


class IndexedFile(NamedTuple):
    """The index's record of one file.

    `stamp` is the file's size and times when it was read; empty if those prove nothing.
    """

    number: int
    digest: str
    is_generated: bool
    stamp: str = ""


class IndexShard(NamedTuple):
    """What one file adds to the index, packed by the worker that read it.

    Each of `declarations` is three JSON values joined by tabs: the path, the symbols of one name
    without their places, and those places. An edit moves many declarations and changes few.
    """

    digest: str
    is_generated: bool
    declarations: dict[str, str]
    words: str


class Changes(NamedTuple):
    """Names whose declarations changed, words that a file gained or lost, and edited files."""

    names: set[str]
    words: set[str]
    paths: set[str]

    def leave_untouched(
        self, names: list[str], words: list[str], paths: list[str], common: list[str]
    ) -> bool:
        return (
            self.names.isdisjoint(names)
            and self.words.isdisjoint(words + common)
            and self.paths.isdisjoint(paths)
        )


def packed_declarations(path: str, summary: FileSummary) -> dict[str, str]:
    by_name = defaultdict(list)
    for symbol in summary.symbols:
        by_name[symbol.name].append(symbol)
    owner = _compact(path)
    return {
        name: "\t".join(
            [
                owner,
                _compact([(s.kind, *s[5:]) for s in symbols]),
                str([[s.offset, s.line] for s in symbols]),
            ]
        )
        for name, symbols in by_name.items()
    }


def _unpacked(name: str, packed: str) -> Iterator[Symbol]:
    fields = json.loads("[" + packed.replace("\t", ",") + "]")
    for path, rows, places in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        for row, (offset, line) in zip(rows, places, strict=True):
            kind, scope, owner, type_, value, parameters, template, flags = row
            yield Symbol(
                name, kind, path, offset, line, tuple(scope), owner, type_, value,
                tuple(starmap(Parameter, parameters)), tuple(template), tuple(flags),
            )  # fmt: skip


def _entries(packed: str) -> Iterable[tuple[str, str, str]]:
    fields = packed.split("\t")
    return zip(fields[::3], fields[1::3], fields[2::3], strict=False)


def _without_places(packed: str) -> str:
    fields = packed.split("\t")
    del fields[2::3]
    return "\t".join(fields)


def _kept(found: dict[str, list[Item]], outdated: Set[str]) -> dict[str, list[Item]]:
    return {key: items for key, items in found.items() if items and key not in outdated}


class TreeIndex:
    def __init__(self, store: CacheFile) -> None:
        self._store = store
        self._declarations, self._mentions, self._contents = store.tables
        listed = json.loads(self._contents.get(_FILES) or "{}")
        self.files = {path: IndexedFile(*entry) for path, entry in listed.items()}
        self._paths = {str(file.number): path for path, file in self.files.items()}
        self._symbols: dict[str, list[Symbol]] = {}
        self._mentioning: dict[str, list[str]] = {}
        self._symbol_digests: dict[str, str] = {}
        self._mention_digests: dict[str, str] = {}

    def _forget(self, names: Set[str], words: Set[str]) -> None:
        """Drops what was unpacked for these, and all that would pile up as new words are typed."""
        self._symbols = _kept(self._symbols, names)
        self._mentioning = _kept(self._mentioning, words)
        self._symbol_digests, self._mention_digests = {}, {}
        for table in self._store.tables:
            table.release()

    def symbols(self, name: str) -> Sequence[Symbol]:
        if name not in self._symbols:
            found = _unpacked(name, self._declarations.get(name))
            self._symbols[name] = sorted(found, key=lambda symbol: symbol.path)
        return self._symbols[name]

    def files_mentioning(self, word: str) -> Sequence[str]:
        if word not in self._mentioning:
            self._mentioning[word] = sorted(
                self._paths[n] for n in self._mentions.get(word).split()
            )
        return self._mentioning[word]

    def symbols_digest(self, name: str) -> str:
        """A digest of the declarations of `name`, which ignores moves within a file."""
        if name not in self._symbol_digests:
            self._symbol_digests[name] = digest(_without_places(self._declarations.get(name)))
        return self._symbol_digests[name]

    def mentions_digest(self, word: str) -> str:
        if word not in self._mention_digests:
            self._mention_digests[word] = digest("\0".join(self.files_mentioning(word)))
        return self._mention_digests[word]

    def tree_digest(self) -> str:
        files = sorted([path + file.digest for path, file in self.files.items()])
        return digest("\0".join(files))

    def changes(self) -> dict[str, Changes]:
        """Maps the digest of each recent tree to what has changed since."""
        changes: dict[str, Changes] = {}
        since = Changes(set(), set(), set())
        for tree, *step in reversed(self._log()):
            since = Changes(*map(set.union, since, step))
            changes.setdefault(tree, since)
        return changes

    def _log(self) -> list[list[Any]]:
        log: list[list[Any]] = json.loads(self._contents.get(_LOG) or "[]")
        return log

    def _record(self, tree: str, step: Changes) -> None:
        """Logs a change. A large one clears the log: comparing all answers is then as quick."""
        is_small = sum(map(len, step)) <= _MAX_LOGGED
        log = [*self._log(), [tree, *map(sorted, step)]] if is_small else []
        self._contents.put(_LOG, _compact(log[-_STEPS_LOGGED:]))

    def replace(self, shards: Iterable[tuple[str, IndexShard | None]]) -> None:
        """Gives each file its new shard. None removes the file."""
        tree, changed = self.tree_digest(), Changes(set(), set(), set())
        owners: set[str] = set()
        # Unlike `changed.names`, it has the names whose declarations only moved.
        rewritten: set[str] = set()
        declarations: dict[str, list[str]] = defaultdict(list)
        # For each word, the files that gained or lost it.
        flipped: dict[str, list[str]] = defaultdict(list)
        unused = max((file.number for file in self.files.values()), default=0) + 1
        for path, shard in shards:
            old = self.files.pop(path, None)
            number, unused = (old.number, unused) if old else (unused, unused + 1)
            names, words = json.loads(self._contents.get(path) or '[[], ""]')
            owners.add(_compact(path))
            changed.paths.add(path)
            for name in names:
                declarations.setdefault(name, [])
            label = str(number)
            for word in set(words.split()).symmetric_difference(
                shard.words.split() if shard else ()
            ):
                flipped[word].append(label)
            self._contents.put(
                path, _compact([[*shard.declarations], shard.words]) if shard else ""
            )
            if shard:
                self._paths[label] = path
                self.files[path] = IndexedFile(number, shard.digest, shard.is_generated)
                for name, entry in shard.declarations.items():
                    declarations[name].append(entry)
        changed.words.update(flipped)
        while declarations:
            name, entries = declarations.popitem()
            if before := self._declarations.get(name):
                entries += [
                    "\t".join(entry) for entry in _entries(before) if entry[0] not in owners
                ]
            after = "\t".join(sorted(entries))
            if after == before:
                continue
            self._declarations.put(name, after)
            rewritten.add(name)
            if _without_places(before) != _without_places(after):
                changed.names.add(name)
        while flipped:
            word, labels = flipped.popitem()
            self._mentions.put(word, " ".join(set(labels) ^ set(self._mentions.get(word).split())))
        if changed.paths:
            self._record(tree, changed)
        self._forget(rewritten, changed.words)

    def save(self) -> None:
        self._contents.put(_FILES, _compact(self.files))
        self._store.save()
