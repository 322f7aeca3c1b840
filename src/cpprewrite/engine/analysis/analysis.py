"""Indexes the root and runs the selected codemods over the target files."""

import gc
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from cpprewrite.engine.analysis.causes import key_of, merged_by_cause
from cpprewrite.engine.analysis.declared_bounds import unmatched_bounds
from cpprewrite.engine.analysis.oracle import oracle_fingerprint, type_oracle
from cpprewrite.engine.cache.detection import detected_profile
from cpprewrite.engine.cache.index import IndexShard, TreeIndex
from cpprewrite.engine.cache.indexing import index_file
from cpprewrite.engine.cache.result_store import FileResult, ResultStore
from cpprewrite.engine.cache.rule_set import RuleSet
from cpprewrite.engine.cache.spill import SpillFile
from cpprewrite.engine.cache.stamps import stamps_of
from cpprewrite.engine.cache.tables import CacheFile, digest
from cpprewrite.engine.config.discovery import SourceTree
from cpprewrite.engine.config.globs import Globs
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import (
    UNCHANGED,
    Covered,
    Operator,
    Report,
    Skipped,
    Unparsed,
)
from cpprewrite.engine.suppression.filtering import Suppression
from cpprewrite.engine.workers.interpreter import tune_for_trees
from cpprewrite.engine.workers.scheduling import run_forked, worker_count
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.copies import find_copies
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.view import Project, ProjectView
from cpprewrite.syntax.tree import SourceFile, UnreadableSource

if TYPE_CHECKING:
    from cpprewrite.engine.rules.codemod import Codemod

Result = TypeVar("Result")
_FileTask = Callable[[SourceFile, ProjectView], FileResult]
# Called with the stage's name, the files done and the files in all.
Progress = Callable[[str, int, int], None]

_FILES_PER_WORKER = 8


class _Failure(str):
    """Why a file's job came to nothing this time. Never cached."""


class _ChangedMeanwhile(CppRewriteError):
    """A file changed on disk after it was indexed, so its offsets no longer hold."""


class _SnapshotProject(Project):
    """A project that gives each file only as it was when it was indexed."""

    digests: Mapping[str, str] = {}
    spill: SpillFile

    def _parsed(self, path: str, data: bytes) -> SourceFile:
        is_as_indexed = path in self.digests and path not in self.overlay
        packed = self.spill.get(self.digests[path] if is_as_indexed else digest(data))
        return SourceFile.unpacked(path, data, packed) if packed else super()._parsed(path, data)

    def read(self, path: str) -> bytes:
        data = super().read(path)
        if path not in self.overlay and path in self.digests and self.digests[path] != digest(data):
            raise _ChangedMeanwhile(f"{path} changed during the run")
        return data


class Analysis:
    """The findings of a tree, kept current while `update` lays rewritten files over it.

    `targets` are the files reported on. `left_out` has the others under PATHS, each with a reason.
    """

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        tune_for_trees()
        self.settings = settings
        self.progress = progress or (lambda *_: None)
        self.overlay: dict[str, bytes] = {}
        self._rule_set = RuleSet(settings)
        self.rule_names = self._rule_set.names
        self._suppression = Suppression(settings, lambda path: self._on_disk.read(path))
        tree = SourceTree(settings)
        stamps = stamps_of(tree.files)
        key = ["profile", settings.root, self._rule_set.fingerprint]
        name = settings.profile or detected_profile(
            tree, stamps, CacheFile(key, 1, enabled=settings.cache)
        )
        self.profile = Profile(name, settings.profile_layer, settings.templates)
        self._spill = SpillFile()
        self._frozen_globs = Globs(settings.frozen)
        self._frozen: set[str] = set()
        self._copies = list(find_copies(tree.files))
        self._unindexed: dict[str, str] = {}
        # Of files that results rest on but the index lacks, such as the system's headers.
        self._other_digests: dict[str, str] = {}

        key = ["index", settings.root, self.profile.dialect]
        self._index = TreeIndex(CacheFile(key, 3, enabled=settings.cache))
        requested = [path for path in tree.requested() if self._suppression.can_show(path)]
        # Which files are generated is known only once they are read.
        self._likely_targets = set(requested).difference(tree.left_out(()))
        self._catch_up(stamps)
        self._on_disk = self._new_project({})
        self._choose_targets(tree, requested)

        key = [settings.root, name, self._rule_set.fingerprint, settings.options]
        key += [settings.frozen, sorted(self._frozen), oracle_fingerprint(settings), self._copies]
        self._results_key = key
        self._results = self._store("results")
        self._has_reported = False
        # For each target, the files whose sites its findings last stood for.
        self._covered_files: dict[str, set[str]] = defaultdict(set)

    def read(self, path: str) -> bytes:
        """The file as the updates so far leave it."""
        return self.project.read(path)

    @property
    def rules(self) -> "list[type[Codemod]]":
        return self._rule_set.load()

    @property
    def notes(self) -> list[str]:
        """Warnings about the run as a whole."""
        return list(unmatched_bounds(self.settings.bounds, self._index))

    def report(
        self, *, merges_alike: bool = True, folds_covered: bool = True, only: Set[str] | None = None
    ) -> Report:
        """The findings of all the targets.

        Without `merges_alike`, each site that needs a fix of its own has a finding. Without
        `folds_covered`, so has each axis that feeds a finding in another file. With `only`,
        it has just those files' findings, and other files are left stale where they can be.
        """
        paths = self.targets
        if only is not None:
            paths = [p for p in paths if p in only or not only.isdisjoint(self._covered_files[p])]
        failures = self._refresh(self._results, "Checking", self._analyse, paths)
        self._has_reported = True

        total = Report(notes=self.notes)
        total.unparsed = [
            Unparsed(p, 1, 1, str(why)) for p, why in (self._problems | failures).items()
        ]
        results = {path: self._results.get(path) for path in paths if path not in failures}
        reasons = {
            path: self._suppression.reasons(path, result, self.overlay.get(path))
            for path, result in results.items()
        }
        covered = {
            each
            for path, result in results.items()
            for finding, reason in zip(result.report.findings, reasons[path], strict=True)
            if folds_covered and reason != UNCHANGED
            for each in finding.covers
        }
        for path, result in results.items():
            self._covered_files[path] = {
                c.span.path for f in result.report.findings for c in f.covers
            }
            if only is None or path in only:
                self._add_visible(total, result.report, reasons[path], covered)
        if merges_alike:
            total.findings = merged_by_cause(total.findings)
        total.notes += self._suppression.notes(total.findings)
        total.unparsed.sort(key=lambda gap: (gap.path, gap.line))
        return total

    def operators(self, *, anywhere: bool = False) -> list[Operator]:
        """The operators that the targets define, worst first.

        They are the registered ones, or else the outermost functions. With `anywhere`, they are
        those of the whole root, since any of them may run a target's code. A file that was not
        analysed may define any, so it is listed as one that is unknown.
        """
        from cpprewrite.engine.analysis import operators
        from cpprewrite.engine.analysis.file_results import operators_of

        paths = sorted(self._index.files.keys() - self._frozen) if anywhere else self.targets
        for search in (operators.registered, operators.outermost):
            store = self._store(search.__name__)
            failures = self._refresh(store, "Judging", partial(operators_of, search), paths)
            results = [store.get(path) for path in paths if path not in failures]
            if found := [each for result in results for each in result.operators]:
                break
        gaps = {gap.path: gap.reason for result in results for gap in result.report.unparsed}
        found += [
            operators.unknown_operator(path, path, 1, f"the file was not analysed: {why}")
            for path, why in (self._problems | failures | gaps).items()
        ]
        return sorted(set(found), key=operators.worst_first)

    def _store(self, name: str) -> ResultStore:
        file = CacheFile([name, *self._results_key], 1, enabled=self.settings.cache)
        return ResultStore(file, self._index, self._file_digest)

    def _refresh(
        self, store: ResultStore, stage: str, task: _FileTask, paths: list[str]
    ) -> dict[str, str]:
        """Brings each path's entry up to date. Returns those that have none, with the cause."""
        tree = self._index.tree_digest()
        failures = dict(self._unindexed)
        wanted = [path for path in paths if path not in failures]
        stale = store.stale(wanted, tree)
        unpacking = map(store.get, set(wanted).difference(stale))
        if stale:
            # Before the workers are forked, or each would load them.
            self._rule_set.load()
        for path, entry in self._map(stage, partial(self._entry, store, task), stale, unpacking):
            if isinstance(entry, _Failure):
                failures[path] = entry
            else:
                store.put(path, entry, tree)
        if not self.overlay:
            store.save()
        return failures

    def _analyse(self, file: SourceFile, view: ProjectView) -> FileResult:
        from cpprewrite.engine.analysis.file_results import findings_of

        return findings_of(self.rules, self.settings.options, file, view)

    def _entry(self, store: ResultStore, task: _FileTask, path: str) -> str:
        view = ProjectView(self.project, path)
        try:
            result = task(view.open(path) or self.project.parse(path), view)
        except UnreadableSource as cause:
            result = FileResult(Report(unparsed=[Unparsed(path, 1, 1, str(cause))]))
        return store.entry(result, view)

    def update(self, contents: Mapping[str, bytes | None]) -> None:
        """Lays each text over its file. None takes an earlier one away."""
        if not self._has_reported:
            self.report()  # Suppression starts from the findings in the tree on disk.
        contents = {
            p: data for p, data in contents.items() if data is None or data != self.overlay.get(p)
        }
        for path, data in contents.items():
            if data is None:
                self.overlay.pop(path, None)
            else:
                self.overlay[path] = data
        self.project.release()
        gone = {p for p in contents if p not in self.overlay and p not in self._on_disk.digests}
        self._reindex(sorted(contents.keys() - gone), sorted(gone), self._on_disk.digests)

    @staticmethod
    def _add_visible(
        total: Report, part: Report, reasons: list[str], covered: set[Covered]
    ) -> None:
        hidden = []
        for finding, reason in zip(part.findings, reasons, strict=True):
            if key_of(finding) in covered:
                continue
            if reason:
                hidden.append(Skipped(finding.rule, finding.path, finding.line, reason))
            else:
                total.findings.append(finding)
        total.skipped += sorted(part.skipped + hidden, key=lambda skipped: skipped.line)
        total.unparsed += part.unparsed
        total.files_checked += part.files_checked

    def _choose_targets(self, tree: SourceTree, requested: list[str]) -> None:
        generated = [path for path, file in self._index.files.items() if file.is_generated]
        left_out = tree.left_out(generated)
        self._frozen.update(left_out, tree.foreign)
        self.left_out = {path: left_out[path] for path in requested if path in left_out}
        wanted = [path for path in requested if path not in left_out]
        self.targets = [path for path in wanted if path in tree.files]
        self._problems = {path: tree.problems[path] for path in wanted if path in tree.problems}

    def _is_frozen(self, path: str) -> bool:
        return path in self._frozen or self._frozen_globs.matches(path)

    def _new_project(
        self, overlay: Mapping[str, bytes], digests: Mapping[str, str] | None = None
    ) -> _SnapshotProject:
        project = _SnapshotProject(
            self.settings.root, self.profile, self._index, overlay, self._is_frozen
        )
        known, project.spill = self._index.files, self._spill
        project.copies = self._copies
        project.digests = {p: known[p].digest for p in known} if digests is None else digests
        return project

    def _file_digest(self, path: str) -> str:
        if file := self._index.files.get(path):
            return file.digest
        if path not in self._other_digests:
            self._other_digests[path] = self._digest_now(self.project, path)
        return self._other_digests[path]

    @staticmethod
    def _digest_now(project: Project, path: str) -> str:
        try:
            return digest(project.read(path))
        except UnreadableSource as cause:
            return digest(f"\0{cause}")

    def _catch_up(self, stamps: Mapping[str, str]) -> None:
        """Brings the stored index up to date with the files on disk, reading as few as can be."""
        known, reader = self._index.files, self._new_project({}, {})
        doubted = [p for p, s in stamps.items() if not s or p not in known or known[p].stamp != s]
        changed = [
            path
            for path in doubted
            if path not in known or known[path].digest != self._digest_now(reader, path)
        ]
        gone = [path for path in known if path not in stamps]
        self._reindex(changed, gone, {})
        restamped = [p for p in doubted if p in known and known[p].stamp != stamps[p]]
        for path in restamped:
            known[path] = known[path]._replace(stamp=stamps[path])
        if changed or gone or restamped:
            self._index.save()
        self.project.digests = {path: file.digest for path, file in known.items()}

    def _reindex(
        self, paths: Sequence[str], gone: Sequence[str], digests: Mapping[str, str]
    ) -> None:
        def shards() -> Iterator[tuple[str, IndexShard | None]]:
            yield from ((path, None) for path in gone)
            for path, outcome in self._map("Indexing", self._index_file, paths):
                if isinstance(outcome, _Failure):
                    self._unindexed[path] = outcome
                    yield path, None
                else:
                    shard, tree = outcome
                    self._spill.put(shard.digest, tree)
                    yield path, shard

        self.project = self._new_project(dict(self.overlay), digests)
        for path in (*paths, *gone):
            self._unindexed.pop(path, None)
            self._other_digests.pop(path, None)
        self._index.replace(shards())
        self.project.oracle = type_oracle(self.settings, self.project.read)

    def _index_file(self, path: str) -> tuple[IndexShard, bytes]:
        try:
            return index_file(
                path,
                self.project.read(path),
                self.profile.dialect,
                is_target=path in self._likely_targets,
            )
        except UnreadableSource:
            return IndexShard(self._digest_now(self.project, path), False, {}, ""), b""

    def _map(
        self,
        stage: str,
        task: Callable[[str], Result],
        paths: Sequence[str],
        meanwhile: Iterable[object] = (),
    ) -> Iterator[tuple[str, Result | _Failure]]:
        """Runs `task` on each path, in workers where that pays. Yields in no fixed order."""

        def attempt(path: str) -> Result | _Failure:
            try:
                return task(path)
            except _ChangedMeanwhile as change:
                return _Failure(change)
            except CppRewriteError:
                raise
            except Exception as error:
                if os.environ.get("CPPREWRITE_DEBUG"):
                    raise
                return _Failure(f"internal error: {error!r:.200}")
            finally:
                self.project.release()
                # A file's facts are young cycles. What is older is no garbage, or was released.
                gc.collect(0)

        results: Iterator[tuple[int, Any]] = enumerate(map(attempt, paths))
        workers = min(worker_count(self.settings), len(paths) // _FILES_PER_WORKER)
        # However few the files, one that crashes its first reader must not end the run.
        if workers > 1 or (paths and self.settings.jobs != 1 and not self.overlay):
            workers = max(workers, 1)
            batch = min(_FILES_PER_WORKER, 1 + len(paths) // (16 * workers))
            results = run_forked(
                attempt, paths, workers, lambda _, why: _Failure(why), batch, meanwhile
            )
        # A bar for a few files would only flicker.
        progress = self.progress if len(paths) >= _FILES_PER_WORKER else lambda *_: None
        try:
            for done, (position, result) in enumerate(results):
                progress(stage, done, len(paths))
                yield paths[position], result
        finally:
            progress(stage, len(paths), len(paths))
