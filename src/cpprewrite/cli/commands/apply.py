from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, summarize_rewrite, tell
from cpprewrite.cli.interactive import Reviewer
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.report.summary import counted
from cpprewrite.vcs.applying import apply_fixes, require_new_branch, undo_interrupted
from cpprewrite.vcs.checkouts import Checkouts


@with_settings(recovers=True)
def apply(
    settings: Settings,
    branch: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Create this branch, switch to it, commit the fixes."),
    ] = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Ask before each fix.")
    ] = False,
    allow_dirty: Annotated[
        bool, typer.Option("--allow-dirty", help="Also edit files with uncommitted changes.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Only take back an `apply` that was interrupted.")
    ] = False,
) -> None:
    """Make the fixes in place: all of them, or none."""
    restored = undo_interrupted(settings.root)
    if restored is not None:
        tell(f"Took back an interrupted `apply`: {counted(restored, 'file')} restored.")
    elif undo:
        tell("There is no interrupted `apply` to take back.")
    if undo:
        return
    if branch is not None:
        require_new_branch(settings.root, branch)

    analysis = start_analysis(settings)
    blocked = (lambda _: []) if allow_dirty else Checkouts(settings.root).uncommitted
    approve = Reviewer(analysis.read, blocked) if interactive else None
    result = apply_fixes(analysis, branch=branch, allow_dirty=allow_dirty, approve=approve)
    summarize_rewrite(result, settings, written=True)
    if branch:
        tell(
            f"Committed on the new branch {branch}." if result.changes else "No branch was created."
        )
