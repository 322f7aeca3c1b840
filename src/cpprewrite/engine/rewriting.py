"""Applies fixes to an in-memory copy of the tree, pass after pass, until none is left."""

from collections.abc import Callable

from cpprewrite.engine.analysis import Analysis
from cpprewrite.engine.merging import EditSet
from cpprewrite.engine.results import AppliedFix, FileChange, Finding, Rewrite
from cpprewrite.syntax.edits import apply_edits

MAX_PASSES = 12

# Asked before each fix is taken. It can read the current text through the analysis.
Approval = Callable[[Finding], bool]


def rewrite(analysis: Analysis, approve: Approval | None = None) -> Rewrite:
    report = analysis.report()
    result = Rewrite(report, analysis.profile.name)
    originals: dict[str, bytes | None] = {}
    for number in range(1, MAX_PASSES + 1):
        chosen = EditSet()
        for finding in sorted(report.findings, key=lambda f: f.fix.order if f.fix else 0):
            fix = finding.fix
            if fix is None or (fix.safety != "safe" and analysis.settings.fixes != "all"):
                continue
            if chosen.admits(fix) and (approve is None or approve(finding)):
                chosen.add(fix)
                result.applied.append(AppliedFix(finding, fix, number))
        contents = dict(chosen.new_files)
        for path in contents:
            originals.setdefault(path, None)
        for path, edits in chosen.edits.items():
            contents[path] = apply_edits(analysis.read(path), edits)
            originals.setdefault(path, analysis.read(path))
        if not contents:
            break
        analysis.update(contents)
        report = analysis.report()
    result.remaining = report.findings
    result.changes = [FileChange(p, originals[p], analysis.read(p)) for p in sorted(originals)]
    return result
