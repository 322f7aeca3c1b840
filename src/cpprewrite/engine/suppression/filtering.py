"""Hides findings: by NOLINT, the baseline, `--since` and `--min-confidence`."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cpprewrite.engine.cache.result_store import FileResult
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import (
    CONFIDENCES,
    IN_BASELINE,
    NOLINT,
    OVERFLOW_RULES,
    UNCERTAIN,
    UNCHANGED,
    Finding,
)
from cpprewrite.engine.suppression import baseline
from cpprewrite.engine.suppression.changed_lines import changed_lines
from cpprewrite.engine.suppression.older_baseline import OlderBaseline
from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.alignment import changed_hunks, origin, split_lines


class _Original(NamedTuple):
    """A finding in the tree as it is on disk, and why it is hidden; empty if it is not."""

    finding: Finding
    reason: str


class Suppression:
    """Decides which findings are hidden, and why.

    Edits move and change the lines that a baseline or `--since` speaks of. So both judge the tree
    on disk, and a finding in an edited tree inherits the verdict on the one that it descends from.
    One that descends from none was caused by a fix, and stays visible.
    """

    def __init__(self, settings: Settings, read_original: Callable[[str], bytes]) -> None:
        self._read_original = read_original
        file = settings.baseline
        self._baseline = baseline.read_baseline(file) if file else baseline.Baseline({}, {})
        self._older = OlderBaseline(self._baseline.older, self._read_if_there)
        since = settings.since
        self._changed = None if since is None else changed_lines(settings.root, since)
        self._too_low = CONFIDENCES[CONFIDENCES.index(settings.min_confidence) + 1 :]
        self._originals: dict[str, list[_Original]] = {}

    def can_show(self, path: str) -> bool:
        return self._changed is None or path in self._changed

    def notes(self, shown: Iterable[Finding]) -> list[str]:
        if self._baseline.older and any(each.rule in OVERFLOW_RULES for each in shown):
            return [
                "the baseline is from a version that found fewer hazards, so some findings may be "
                "in old code; `cpprewrite baseline` accepts them"
            ]
        return []

    def _read_if_there(self, path: str) -> bytes:
        try:
            return self._read_original(path)
        except CppRewriteError:
            return b""

    def reasons(self, path: str, result: FileResult, edited: bytes | None) -> list[str]:
        """Why each finding is hidden. The first call for a path must be for the tree on disk."""
        findings = result.report.findings
        if not findings:
            self._originals.setdefault(path, [])
            return []
        if path in self._originals:
            reasons = self._inherited(path, findings, edited)
        else:
            reasons = self._on_disk(path, findings)
        for position in result.silenced:
            reasons[position] = NOLINT
        self._originals.setdefault(path, list(map(_Original, findings, reasons)))
        return [
            reason or UNCERTAIN * (finding.confidence in self._too_low)
            for finding, reason in zip(findings, reasons, strict=True)
        ]

    def _on_disk(self, path: str, findings: list[Finding]) -> list[str]:
        reasons = [""] * len(findings)
        listed = [entry for by_path in self._baseline for entry in by_path.get(path, ())]
        if findings and listed:
            present = baseline.entries_for(findings, self._read_original(path))
            for position in baseline.accepted(present, listed):
                reasons[position] = IN_BASELINE
        for position, finding in enumerate(findings) if self._baseline.older else ():
            if not reasons[position] and self._older.accepts(finding):
                reasons[position] = IN_BASELINE
        if self._changed is not None:
            changed = [lines for lines in self._changed[path] if lines]
            for position, finding in enumerate(findings):
                after = bisect_left(changed, finding.line + 1, key=lambda lines: lines.stop)
                if after == len(changed) or changed[after].start > finding.end_line:
                    reasons[position] = UNCHANGED
        return reasons

    def _inherited(self, path: str, findings: list[Finding], edited: bytes | None) -> list[str]:
        originals = self._originals[path]
        if not any(original.reason for original in originals):
            return [""] * len(findings)
        before = split_lines(self._read_original(path)) if edited is not None else []
        hunks = changed_hunks(before, split_lines(edited or b""))
        reasons = []
        for finding in findings:
            lines = origin(hunks, finding.line - 1)
            first, last = (
                bisect_left(originals, line + 1, key=lambda original: original.finding.line)
                for line in (lines.start, lines.stop)
            )
            kin = [o for o in originals[first:last] if o.finding.rule == finding.rule]
            twins = [o for o in kin if o.finding.message == finding.message]
            # If it is in doubt which of several this is, leaving it alone is the lesser harm.
            reasons.append(max((original.reason for original in twins or kin), default=""))
        return reasons
