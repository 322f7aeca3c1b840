"""Indexes the root and runs the selected codemods over the target files."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from pathspec import GitIgnoreSpec

from cpprewrite.engine.codemod import run_codemods
from cpprewrite.engine.discovery import source_files, target_files
from cpprewrite.engine.registry import selected_rules
from cpprewrite.engine.results import Report, Unparsed
from cpprewrite.engine.settings import Settings
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.profile import Profile, detect_profile
from cpprewrite.semantics.project import Dependencies, MemoryIndex, Project, ProjectView
from cpprewrite.semantics.symbols import FileSummary, summarize
from cpprewrite.syntax.tree import MAX_DEPTH, UnreadableSource

Result = TypeVar("Result")
# Called with the stage's name, the files done and the files in all.
Progress = Callable[[str, int, int], None]

_task: Callable[[str], Any]


def _run_task(path: str) -> Any:
    return _task(path)


class Analysis:
    """The findings of a tree, kept current while `update` lays rewritten files over it."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * MAX_DEPTH))
        gc.set_threshold(200_000, 10, 10)
        self.settings = settings
        self.progress = progress or (lambda *_: None)
        self._rules = selected_rules(settings)
        sources = source_files(settings.root)
        self.targets = target_files(settings, sources)
        name = settings.profile or detect_profile(
            sources, lambda p: (settings.root / p).read_bytes()
        )
        self.profile = Profile(name, settings.profile_additions, settings.templates)
        self.overlay: dict[str, bytes] = {}
        self._summaries: dict[str, FileSummary] = {}
        self._results: dict[str, tuple[Report, Dependencies]] = {}
        self._reindex(sources)

    def read(self, path: str) -> bytes:
        """The file as the updates so far leave it."""
        return self._project.read(path)

    def report(self) -> Report:
        stale = [path for path in self.targets if path not in self._results]
        self._results.update(self._map("Checking", self._analyse, stale))
        total = Report(files_checked=len(self.targets))
        for path in self.targets:
            part = self._results[path][0]
            total.findings += part.findings
            total.skipped += part.skipped
            total.unparsed += part.unparsed
        return total

    def update(self, contents: Mapping[str, bytes | None]) -> None:
        """Lays each text over its file. None takes an earlier one away."""
        before = {path: self._summaries.get(path, FileSummary([], "")) for path in contents}
        for path, data in contents.items():
            if data is None:
                self.overlay.pop(path, None)
            else:
                self.overlay[path] = data
        self._reindex(sorted(contents))
        names, words = set(), set()
        for path, old in before.items():
            new = self._summaries[path]
            names |= {symbol.name for symbol in set(old.symbols) ^ set(new.symbols)}
            words |= set(old.words.split()) ^ set(new.words.split())
        self._results = {
            path: (report, needs)
            for path, (report, needs) in self._results.items()
            if needs.files.isdisjoint(contents)
            and needs.symbols.isdisjoint(names)
            and needs.mentions.isdisjoint(words)
        }

    def _reindex(self, paths: Sequence[str]) -> None:
        frozen = GitIgnoreSpec.from_lines(self.settings.frozen)
        self._project = Project(
            self.settings.root, self.profile, MemoryIndex({}), self.overlay, frozen.match_file
        )
        self._summaries.update(self._map("Indexing", self._summarize, paths))
        self._project.index = MemoryIndex(self._summaries)

    def _summarize(self, path: str) -> FileSummary:
        try:
            return summarize(self._project.parse(path))
        except UnreadableSource:
            return FileSummary([], "")

    def _analyse(self, path: str) -> tuple[Report, Dependencies]:
        view = ProjectView(self._project)
        try:
            file = view.open(path) or self._project.parse(path)
            report = run_codemods(self._rules, file, Facts(view), self.settings.options)
        except UnreadableSource as cause:
            return Report(unparsed=[Unparsed(path, 1, 1, str(cause))]), view.dependencies
        report.unparsed = [
            Unparsed(path, file.line_of(start), file.line_of(max(start, end - 1)))
            for start, end in file.unparsed
        ]
        return report, view.dependencies

    def _map(
        self, stage: str, task: Callable[[str], Result], paths: Sequence[str]
    ) -> Iterator[tuple[str, Result]]:
        global _task
        _task = task
        jobs = min(self.settings.jobs or os.cpu_count() or 1, len(paths) // 8)
        if jobs <= 1:
            yield from ((path, task(path)) for path in paths)
            return
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
            results = pool.map(_run_task, paths, chunksize=8)
            for done, pair in enumerate(zip(paths, results, strict=True), 1):
                self.progress(stage, done, len(paths))
                yield pair
