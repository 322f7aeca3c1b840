from cpprewrite.cli.console import start_analysis, summarize_rewrite
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.rewriting import rewrite
from cpprewrite.engine.settings import Settings


@with_settings()
def apply(settings: Settings) -> None:
    """Make the fixes in place."""
    result = rewrite(start_analysis(settings))
    for change in result.changes:
        (settings.root / change.path).parent.mkdir(parents=True, exist_ok=True)
        (settings.root / change.path).write_bytes(change.after)
    summarize_rewrite(result, settings, written=True)
