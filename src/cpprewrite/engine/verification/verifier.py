"""Checks a rewrite against a compiler, and says of each fix how far it was checked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.analysis.oracle import build_of, include_graph
from cpprewrite.engine.verification.attempts import Attempt, Step
from cpprewrite.engine.verification.compilers import ERROR, Compile, Libclang, Outcome, UserCommand
from cpprewrite.engine.verification.draft import Draft, changed_paths
from cpprewrite.engine.verification.probes import EditSite, Probes
from cpprewrite.engine.verification.selection import Selection
from cpprewrite.engine.verification.trials import (
    Blame,
    Compare,
    Comparison,
    Fault,
    lacks_an_include,
)
from cpprewrite.engine.workers.scheduling import run_jobs, worker_count
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.semantics.clang.build import Unit

Result = TypeVar("Result")

VERIFIED = "verified"
_UNINSTANTIATED = "not verified: in a template that is never instantiated"
_INACTIVE = "not verified: in an inactive branch"
_SILENT = "not verified: the command does not show whether this code is compiled"
_BROKEN = "not verified: the code did not compile before"
_TROUBLE = "not verified: the compiler crashed or timed out"
_UNREAD = "not verified: no compiled file includes it"
# Best first. An edit has the best that any unit gives it; a fix has the worst of its edits'.
_VERDICTS = (VERIFIED, _UNINSTANTIATED, _INACTIVE, _SILENT, _BROKEN, _TROUBLE, _UNREAD)
_UNITS_PER_COPY = 8


class Verifier:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._settings = settings = analysis.settings
        self._build = build_of(settings)
        self._compiler: Libclang | UserCommand = Libclang(settings.root)
        if settings.verify_command:
            self._compiler = UserCommand(settings.root, settings.verify_command, Path.cwd())
        # Kept from one attempt to the next.
        self._faults: dict[Unit, set[Fault]] = defaultdict(set)
        self._latest: dict[Unit, tuple[Compare, Comparison]] = {}
        self._reads: dict[Unit, set[str]] = defaultdict(set)
        # Of the last attempt.
        self._sites: dict[int, list[EditSite]] = {}
        self._probes: dict[str, Probes] = {}
        self._comparisons: dict[Unit, Comparison] = {}

    @property
    def fault_count(self) -> int:
        return sum(map(len, self._faults.values()))

    def check(self, attempt: Attempt) -> dict[str, str]:
        """Compiles the attempt. Gives the files of the units that it breaks, each with a reason."""
        draft, dialect = attempt.draft, self._analysis.profile.dialect
        self._comparisons = {}
        edited = [path for path, revision in draft.items() if revision.layers]
        self._probes = {path: Probes(path, draft[path], dialect) for path in edited}
        self._sites = {
            id(step): [self._probes[p].site(start, end) for p, start, end in step.spans_in(draft)]
            for step in attempt.steps
        }
        if not attempt.steps:
            return {}
        graph = include_graph(self._settings, self._analysis.read, changed_paths(draft))
        selection = Selection(self._build, graph, draft, dialect, self._settings.verify_command)
        self._compare(selection.first_units(), selection, draft)
        if not any(comparison.faults for comparison in self._comparisons.values()):
            self._compare(self._further_units(selection), selection, draft)
        broken: dict[str, str] = {}
        for unit, comparison in self._comparisons.items():
            if comparison.faults:
                self._faults[unit].update(comparison.faults)
                broken |= dict.fromkeys(self._reads[unit], next(iter(comparison.faults.values())))
        return broken

    def screen(self, draft: Draft, fixes: Sequence[Fix]) -> dict[Fix, str]:
        """The fixes of one pass that bring back a fault which `check` has seen."""
        jobs = []
        for unit, faults in self._faults.items():
            if relevant := [fix for fix in fixes if fix.paths & self._reads[unit]]:
                part, before = self._part(draft, unit), self._latest[unit][1].before
                jobs.append(Blame(unit, part, relevant, before, frozenset(faults)))
        found = self._run("Finding the fix at fault", jobs, lambda _: {})
        return {fix: reason for each in found for fix, reason in each.items()}

    def verdict(self, step: Step) -> str:
        """How far a step of the last attempt was verified."""
        verdicts = map(self._verdict_at, self._sites[id(step)])
        return max(verdicts, key=_VERDICTS.index, default=_UNREAD)

    def notes(self, steps: Iterable[Step]) -> Iterator[str]:
        """Which fixes were not verified, and what kept a unit from being compiled."""
        if self._build.is_stale:
            yield f"{self._build.database} lists no file that exists; configure the build again"
        lines = defaultdict(set)
        for step in steps:
            if (verdict := self.verdict(step)) != VERIFIED:
                lines[step.finding.path, verdict].add(step.original_line)
        for (path, verdict), numbers in sorted(lines.items()):
            yield f"{path}:{','.join(map(str, sorted(numbers)))}: {verdict}"
        explained = {path for path, verdict in lines if verdict == _BROKEN}
        for unit, comparison in self._comparisons.items():
            name, before = unit.path or "the tree", comparison.before
            errors = [
                f"{p.path}:{p.line}: " * bool(p.path) + p.message
                for p in before.problems
                if p.kind == ERROR
            ]
            if comparison.after.trouble:
                yield f"{name} could not be compiled: {comparison.after.trouble}"
            elif (errors or before.failure) and (unexplained := explained & self._reads[unit]):
                explained -= unexplained
                yield f"{name} does not compile as it is: {[*errors, before.failure][0]}"

    def _further_units(self, selection: Selection) -> list[Unit]:
        names: dict[str, set[str]] = defaultdict(set)
        for site in {site for sites in self._sites.values() for site in sites}:
            if self._verdict_at(site) not in (VERIFIED, _TROUBLE):
                names[site.path].update(site.names)
        done = self._comparisons.keys()
        return [
            u for path in sorted(names) for u in selection.further_units(path, names[path], done)
        ]

    def _compare(self, units: list[Unit], selection: Selection, draft: Draft) -> None:
        """Compiles each unit before and after, unless its files are as in the last attempt."""
        jobs, units = [], list(dict.fromkeys(units))
        for unit in units:
            self._reads[unit].update(selection.files_read(unit))
            part = self._part(draft, unit)
            probes = {path: self._probes[path].edits for path in part if path in self._probes}
            is_command = isinstance(self._compiler, UserCommand)
            if is_command and not self._needs_probes(unit):
                probes = {}
            last, comparison = self._latest.get(unit, (None, None))
            if last is None or (last.draft, last.probes) != (part, probes):
                before = comparison.before if comparison else None
                jobs.append(Compare(unit, part, probes, before, is_command))

        def lost(cause: str) -> Comparison:
            return Comparison(Outcome(trouble=cause), Outcome(trouble=cause), {})

        for job, result in zip(jobs, self._run("Verifying", jobs, lost), strict=True):
            self._latest[job.unit] = (job, result)
        self._comparisons |= {unit: self._latest[unit][1] for unit in units}

    def _part(self, draft: Draft, unit: Unit) -> Draft:
        """What the unit needs of the draft. A command's flags may include any file."""
        if isinstance(self._compiler, UserCommand):
            return draft
        return {path: draft[path] for path in sorted(draft.keys() & self._reads[unit])}

    def _needs_probes(self, unit: Unit) -> bool:
        sites = (site for sites in self._sites.values() for site in sites)
        return any(s.path in self._reads[unit] and not _is_plainly_in(s, unit) for s in sites)

    def _verdict_at(self, site: EditSite) -> str:
        verdicts = (
            self._verdict_in(site, unit, comparison)
            for unit, comparison in self._comparisons.items()
            if site.path in self._reads[unit]
        )
        return min(verdicts, key=_VERDICTS.index, default=_UNREAD)

    def _verdict_in(self, site: EditSite, unit: Unit, comparison: Comparison) -> str:
        before, fired = comparison.before, comparison.after.probes
        if comparison.after.trouble:
            return _TROUBLE
        if before.failure or lacks_an_include(before):
            return _BROKEN
        first, last = site.lines
        errors = (p for p in before.problems if p.kind == ERROR and p.path in (site.path, ""))
        if any(first <= error.line <= last or not error.path for error in errors):
            return _BROKEN
        if not fired and isinstance(self._compiler, UserCommand):
            return VERIFIED if _is_plainly_in(site, unit) else _SILENT
        probes = (site.file_probe, site.branch_probe, site.template_probe)
        verdicts = zip(probes, (_UNREAD, _INACTIVE, _UNINSTANTIATED), strict=True)
        return next((verdict for p, verdict in verdicts if p and p not in fired), VERIFIED)

    def _run(
        self,
        stage: str,
        jobs: Sequence[Callable[[Compile], Result]],
        lost: Callable[[str], Result],
    ) -> list[Result]:
        if not jobs:
            return []
        size = 1
        if isinstance(self._compiler, UserCommand):
            # Each batch pays for one copy of the tree.
            size = max(1, min(_UNITS_PER_COPY, len(jobs) // (2 * worker_count(self._settings))))
        batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        self._analysis.progress(stage, 0, len(jobs))
        try:
            results = run_jobs(
                partial(_run_batch, self._compiler),
                batches,
                self._settings,
                lambda batch, cause: [lost(cause)] * len(batch),
            )
        finally:
            self._analysis.progress(stage, len(jobs), len(jobs))
        return [result for batch in results for result in batch]


def _run_batch(
    compiler: Libclang | UserCommand, batch: Sequence[Callable[[Compile], Result]]
) -> list[Result]:
    with compiler.session() as compile_:
        return [job(compile_) for job in batch]


def _is_plainly_in(site: EditSite, unit: Unit) -> bool:
    """Whether a compiler that is given the unit cannot miss the edit.

    A whole build can: it may leave a file out, or hold the paths of the original tree.
    """
    return unit.path == site.path and not site.branch_probe and not site.template_probe
