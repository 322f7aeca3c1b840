import sys

from cpprewrite.cli.console import start_analysis, summarize_rewrite, wants_colour, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.report.diff import coloured, unified_diff


@with_settings()
def diff(settings: Settings) -> None:
    """Print the fixes as a patch for `git apply`. Writes nothing."""
    result = rewrite(start_analysis(settings), only_counts_remaining=True)
    patch = unified_diff(result.changes)
    write_result(coloured(patch) if wants_colour(sys.stdout, forcible=False) else patch)
    summarize_rewrite(result, settings, written=False)
