"""What `apply` would make, with and without the fixes to review."""

from dataclasses import replace

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.engine.results import Report, Rewrite


def previews(analysis: Analysis, report: Report) -> dict[str, Rewrite]:
    """The rewrite for each value of `--fixes`. `analysis` still sees the files on disk."""

    def rewritten(fixes: str) -> Rewrite:
        if not report.findings:
            return Rewrite(report, analysis.profile.name)
        settings = replace(analysis.settings, fixes=fixes, register_cost=False)
        return rewrite(Analysis(settings, analysis.progress))

    everything = rewritten("all")
    tried = [each.fix for each in everything.applied]
    tried += [each.finding.fix for each in everything.withdrawn if each.finding.fix]
    is_all_safe = all(fix.safety == "safe" for fix in tried)
    return {"safe": everything if is_all_safe else rewritten("safe"), "all": everything}
