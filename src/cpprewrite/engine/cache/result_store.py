"""Caches each file's result for as long as its dependencies stay the same."""

import json
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache

from cpprewrite.engine.cache import records
from cpprewrite.engine.cache.index import TreeIndex
from cpprewrite.engine.cache.tables import CacheFile, digest
from cpprewrite.engine.results import Operator, Report
from cpprewrite.semantics.project.view import FEW_FILES, ProjectView


@dataclass
class FileResult:
    """What the analysis of one file found.

    `silenced` are the positions in `report.findings` that a NOLINT comment covers.
    """

    report: Report
    silenced: list[int] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)


@cache
def _as_cited(path: str) -> str:
    return json.dumps(posixpath.basename(path))[1:-1]


@lru_cache(maxsize=4)
def _unpacked(packed: str) -> FileResult:
    """Decodes a result. Cached, since most files have the same, empty one."""
    return records.load(FileResult, packed)


class ResultStore:
    """The cached results, by path.

    An entry holds, joined by tabs: the digest of the tree that it was last valid for, a digest of
    its dependencies' values, those dependencies, and the result.
    """

    def __init__(
        self, store: CacheFile, index: TreeIndex, file_digest: Callable[[str], str]
    ) -> None:
        self._store = store
        (self._entries,) = store.tables
        self._index = index
        self._file_digest = file_digest
        self._loaded: dict[str, FileResult] = {}
        self._is_changed = False

    def entry(self, result: FileResult, view: ProjectView) -> str:
        """Packs a result with its dependencies, in the worker. `put` fills the first field."""
        packed, needs = records.dump(result), view.dependencies
        # A declaration that only moved matters to a result that points at its file.
        may_point = result.report.findings or result.report.skipped or result.operators
        declaring = view.files_consulted() - needs.files if may_point else ()
        cited = {path for path in declaring if _as_cited(path) in packed}
        questions = list(
            map(sorted, (needs.symbols, needs.mentions, needs.files | cited, needs.common))
        )
        return f"\t{self._answers(*questions)}\t{records.dump(questions)}\t{packed}"

    def _answers(
        self, names: list[str], words: list[str], files: list[str], common: list[str]
    ) -> str:
        answers = [
            *map(self._index.symbols_digest, names),
            *map(self._index.mentions_digest, words),
            *map(self._file_digest, files),
            *(str(len(self._index.files_mentioning(word)) > FEW_FILES) for word in common),
        ]
        return digest("".join(answers))

    def put(self, path: str, entry: str, tree: str) -> None:
        _, answers, questions, packed = entry.split("\t")
        state = self._state(tree, json.loads(questions)[2])
        self._entries.put(path, "\t".join([state, answers, questions, packed]))
        self._is_changed = True

    def _state(self, tree: str, files: list[str]) -> str:
        """The tree's digest, joined with those of the files that it says nothing of."""
        outside = [self._file_digest(file) for file in files if file not in self._index.files]
        return digest("".join([tree, *outside])) if outside else tree

    def stale(self, paths: Iterable[str], tree: str) -> list[str]:
        """The paths that have no valid result for `tree`, the present tree's digest."""
        stale, changes = [], self._index.changes()
        for path in paths:
            entry = self._entries.get(path)
            if entry.startswith(tree):
                continue
            last, answers, asked, _ = entry.split("\t") if entry else ["", "", "[]", ""]
            questions = json.loads(asked)
            if questions and last == self._state(tree, questions[2]):
                continue
            # Working out the answers again would take most of a run that follows a small edit.
            if last in changes and changes[last].leave_untouched(*questions):
                self._entries.put(path, tree + entry[len(last) :])
                self._is_changed = True
            elif answers and answers == self._answers(*questions):
                self.put(path, entry, tree)
            else:
                self._entries.put(path, "")
                self._loaded.pop(path, None)
                stale.append(path)
        return stale

    def get(self, path: str) -> FileResult:
        if path not in self._loaded:
            packed = self._entries.get(path).rpartition("\t")[2]
            self._loaded[path] = _unpacked(packed)
        return self._loaded[path]

    def save(self) -> None:
        if self._is_changed:
            self._store.save()
            self._is_changed = False
