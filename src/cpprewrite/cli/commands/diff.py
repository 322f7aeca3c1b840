from cpprewrite.cli.console import start_analysis, summarize_rewrite, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.rewriting import rewrite
from cpprewrite.engine.settings import Settings
from cpprewrite.report.diff import unified_diff


@with_settings()
def diff(settings: Settings) -> None:
    """Print the fixes as a patch for `git apply`. Writes nothing."""
    result = rewrite(start_analysis(settings))
    write_result(unified_diff(result.changes))
    summarize_rewrite(result, settings, written=False)
