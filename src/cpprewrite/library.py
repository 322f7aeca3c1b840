"""The commands as functions. They print nothing, and raise `CppRewriteError` on bad input.

`options` are the commands' shared options and the config's keys, with `_` for `-`.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import load_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.engine.results import Finding, Operator, Report, Rewrite, Unparsed, Withdrawn
from cpprewrite.engine.rules.registry import selected_rules
from cpprewrite.engine.workers.interpreter import tuned_for_trees
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.diff import unified_diff
from cpprewrite.vcs.applying import apply_fixes, require_new_branch, undo_interrupted
from cpprewrite.vcs.interruption import folders_above, interruption_warnings
from cpprewrite.vcs.splitting import Split, SplitOptions


@dataclass(frozen=True)
class Outcome:
    """The result of a run of fixes. `branches` maps each branch to the files that it changes."""

    patch: bytes
    paths: list[str]
    fixed: list[Finding]
    remaining: list[Finding]
    withdrawn: list[Withdrawn]
    unparsed: list[Unparsed]
    notes: list[str]
    branches: dict[str, list[str]] = field(default_factory=dict)


def _warnings(settings: Settings) -> list[str]:
    return [*settings.warnings, *interruption_warnings(folders_above(settings.root))]


def _outcome(result: Rewrite, settings: Settings) -> Outcome:
    return Outcome(
        patch=unified_diff(result.changes),
        paths=[change.path for change in result.changes],
        fixed=[applied.finding for applied in result.applied],
        remaining=result.remaining,
        withdrawn=result.withdrawn,
        unparsed=result.report.unparsed,
        notes=[*_warnings(settings), *result.report.notes, *result.notes],
    )


@tuned_for_trees()
def check(*paths: str | Path, **options: Any) -> Report:
    """The findings in `paths`, by path and line."""
    settings = load_settings(paths, **options)
    report = Analysis(settings).report()
    return replace(report, notes=[*_warnings(settings), *report.notes])


@tuned_for_trees()
def operators(*paths: str | Path, **options: Any) -> list[Operator]:
    """The verdict on each operator that `paths` define, worst first."""
    settings = load_settings(paths, **options)
    return Analysis(replace(settings, baseline=None, since=None)).operators()


@tuned_for_trees()
def diff(*paths: str | Path, **options: Any) -> Outcome:
    """Works out the fixes, and writes nothing."""
    settings = load_settings(paths, **options)
    return _outcome(rewrite(Analysis(settings)), settings)


@tuned_for_trees()
def apply(
    *paths: str | Path, branch: str | None = None, allow_dirty: bool = False, **options: Any
) -> Outcome:
    """Makes the fixes in place: all of them, or none. With `branch`, commits them there."""
    settings = load_settings(paths, **options)
    undo_interrupted(settings.root)
    if branch is not None:
        require_new_branch(settings.root, branch)
    result = apply_fixes(Analysis(settings), branch=branch, allow_dirty=allow_dirty)
    outcome = _outcome(result, settings)
    return replace(outcome, branches={branch: outcome.paths} if branch and outcome.paths else {})


@tuned_for_trees()
def split(
    *paths: str | Path,
    prefix: str = SplitOptions.prefix,
    by: Literal["module", "owners", "operator"] = "module",
    max_files: int = SplitOptions.max_files,
    max_lines: int = SplitOptions.max_lines,
    dry_run: bool = False,
    **options: Any,
) -> Outcome:
    """Commits the fixes on one branch a module. The checkout stays as it is."""
    has_caps = all(isinstance(cap, int | float) and cap >= 1 for cap in (max_files, max_lines))
    if by not in ("module", "owners", "operator") or not has_caps:
        raise CppRewriteError(
            "`by` must be 'module', 'owners' or 'operator', and each cap a number of at least 1"
        )
    settings = load_settings(paths, **options)
    job = Split(settings, SplitOptions(prefix, by, max_files, max_lines, dry_run=dry_run))
    outcome = _outcome(job.run(Analysis(settings)), settings)
    return replace(outcome, branches={job.branch_name(p): sorted(p.paths) for p in job.parts})


def rules(**options: Any) -> dict[str, str]:
    """The manual of each rule that is on. `select="all"` gives every rule."""
    return {rule.name: rule.doc() for rule in selected_rules(load_settings(**options))}
