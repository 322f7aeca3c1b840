"""The open files of one root, and their findings."""

import os
from collections.abc import Iterable
from pathlib import Path

from cpprewrite.engine.analysis.causes import merged_by_cause
from cpprewrite.engine.analysis.live_tree import LiveTree
from cpprewrite.engine.analysis.single_file import (
    LiveSuppression,
    causes_elsewhere,
    findings_in,
    focus_on,
    functions_at,
)
from cpprewrite.engine.cache.result_store import FileResult, ResultStore
from cpprewrite.engine.cache.tables import CacheFile
from cpprewrite.engine.config.discovery import SourceTree
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import Finding, Report, Unparsed
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.server.changes import Change
from cpprewrite.server.forking import described
from cpprewrite.syntax.tree import UnreadableSource

# An edit that touches more, such as a paste over the file, waits for the whole analysis.
_MAX_FUNCTIONS_EDITED = 3

Stamp = tuple[int, int] | None


def stamp_of(file: Path | None) -> Stamp:
    try:
        return _stamp(file.stat()) if file else None
    except OSError:
        return None


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns


class Session:
    """The analysis of one root's open files.

    An edit is answered twice: `edit` judges the edited function, then `analyse` all else.
    `reports` holds each open file's findings before any is hidden, with their causes elsewhere.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._stamps = self._stamps_now()
        self.tree = LiveTree(settings)
        self.texts = self.tree.project.texts
        self.reports: dict[str, Report] = {}
        self._suppression = LiveSuppression(self.tree, settings)
        store = CacheFile(None, 1, enabled=False)
        self._results = ResultStore(store, self.tree.index, self._digest)

    def _digest(self, path: str) -> str:
        indexed = self.tree.index.files.get(path)
        return indexed.digest if indexed else self.tree.digest_of(path)

    def _stamps_now(self) -> dict[str, Stamp]:
        return {path: _stamp(status) for path, status in SourceTree(self.settings).files.items()}

    def is_behind_disk(self) -> bool:
        """Whether a source that is not open has come, gone or changed, or the profile has."""
        changed = self._stamps_now().items() ^ self._stamps.items()
        if any(path not in self.texts for path, _ in changed):
            return True
        if not changed or self.settings.profile:
            return False
        return SourceTree(self.settings).detected_profile() != self.tree.project.profile.name

    def open(self, path: str, data: bytes) -> None:
        """Analyses a newly opened file in this process, so what it consults stays parsed."""
        self.tree.set_overlay(path, data)
        if not self.tree.why_left_out(path):
            self._results.stale([path], self.tree.index.tree_digest())
            self.adopt(self.analyse([path]))

    def close(self, path: str) -> None:
        self.reports.pop(path, None)
        self.tree.remove_overlay(path)

    def edit(self, path: str, data: bytes) -> None:
        """Analyses the edited function again. The findings outside it are only moved."""
        change = Change(path, self.texts[path], data)
        self.tree.set_overlay(path, data)
        self.reports = {
            each: Report(list(map(change.moved, report.findings)), unparsed=report.unparsed)
            # The latest edit comes first, and so is the first to be analysed whole.
            for each, report in sorted(self.reports.items(), key=lambda item: item[0] != path)
        }
        # libclang takes seconds, and without it findings would come and go.
        if path in self.reports and not self.tree.uses_compiler:
            try:
                self.reports[path] = self._with_edited_functions(path, change)
            except Exception as error:
                self.reports[path] = _failure(path, error)

    def _with_edited_functions(self, path: str, change: Change) -> Report:
        with self.tree.facts(path) as (file, facts):
            functions = functions_at(file, change.start, change.new_end)
            functions *= len(functions) <= _MAX_FUNCTIONS_EDITED
            spans = [(change.start, change.new_end), *((f.start, f.end) for f in functions)]
            focus_on(facts, functions)
            fresh = findings_in(self.tree, file, facts)

        def is_edited(finding: Finding) -> bool:
            touches = (finding.start < end and start < finding.end for start, end in spans)
            return finding.path == path and any(touches)

        kept = [each for each in self.reports[path].findings if not is_edited(each)]
        findings = kept + list(filter(is_edited, fresh.findings))
        findings.sort(key=lambda finding: (finding.start, finding.rule, finding.end))
        return Report(findings, unparsed=fresh.unparsed)

    def stale(self) -> list[str]:
        """The open files whose analysis asked something that now has another answer."""
        return self._results.stale(self.reports, self.tree.index.tree_digest())

    def analyse(self, paths: Iterable[str]) -> tuple[dict[str, str], bool]:
        """Analyses whole files, and returns what `adopt` takes. It can run in another process."""
        return {path: self._entry(path) for path in paths}, self.tree.project.is_behind_disk

    def _entry(self, path: str) -> str:
        try:
            with self.tree.facts(path) as (file, facts):
                report = findings_in(self.tree, file, facts)
                report.findings += causes_elsewhere(self.tree, file, facts, report.findings)
                report.skipped = []
                return self._results.entry(FileResult(report), facts.view)
        except Exception as error:
            view = ProjectView(self.tree.project, path)
            view.read(path)
            return self._results.entry(FileResult(_failure(path, error)), view)

    def adopt(self, analysed: tuple[dict[str, str], bool]) -> None:
        entries, self.tree.project.is_behind_disk = analysed
        for path, entry in entries.items():
            self._results.put(path, entry, self.tree.index.tree_digest())
        for path in {*self.reports, *entries}.difference(self.stale()):
            self.reports[path] = self._results.get(path).report

    def shown(self, path: str) -> list[Finding]:
        """The findings that `check` would print for the file, once it is saved."""
        report = self.reports.get(path)
        if not report or not report.findings:
            return []
        try:
            statuses = self._suppression.statuses(self.tree.project.parse(path), report.findings)
        except UnreadableSource:
            return []
        return merged_by_cause([each.finding for each in statuses if each.shows])


def _failure(path: str, error: Exception) -> Report:
    return Report(unparsed=[Unparsed(path, 1, 1, described(error))])
