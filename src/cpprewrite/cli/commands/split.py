from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.cells import cell_len

from cpprewrite.cli.console import start_analysis, summarize_rewrite, tell, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.vcs.splitting import Split, SplitOptions


class Grouping(StrEnum):
    module = "module"
    owners = "owners"
    operator = "operator"


@with_settings()
def split(
    settings: Settings,
    prefix: Annotated[
        str, typer.Option(metavar="NAME", help="Branches are named NAME/PART.")
    ] = SplitOptions.prefix,
    by: Annotated[
        Grouping,
        typer.Option(help="Folders and the config's [modules]; CODEOWNERS; or whole operators."),
    ] = Grouping.module,
    max_files: Annotated[
        int, typer.Option(min=1, metavar="N", help="Most files in a part.")
    ] = SplitOptions.max_files,
    max_lines: Annotated[
        int, typer.Option(min=1, metavar="N", help="Most lines, added and removed, in a part.")
    ] = SplitOptions.max_lines,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and make no branch.")
    ] = False,
    save_plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the plan here, to be edited.")
    ] = None,
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="Follow a saved plan.")] = None,
    push: Annotated[bool, typer.Option("--push", help="Push the branches.")] = False,
    create_prs: Annotated[
        bool, typer.Option("--create-prs", help="Push, and open draft pull requests with `gh`.")
    ] = False,
    remote: Annotated[
        str, typer.Option(metavar="NAME", help="Where to push.")
    ] = SplitOptions.remote,
    base: Annotated[
        str | None,
        typer.Option(metavar="BRANCH", help="The branch to merge into. Default: the current one."),
    ] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPO", help="Where to open them, if the remote is a fork."),
    ] = None,
) -> None:
    """Commit the fixes on one branch a module. Your checkout stays as it is."""
    options = SplitOptions(
        prefix=prefix.removesuffix("/"),
        by=by.value,
        max_files=max_files,
        max_lines=max_lines,
        save_plan=save_plan,
        plan=plan,
        dry_run=dry_run,
        push=push,
        create_prs=create_prs,
        remote=remote,
        base=base,
        repo=repo,
    )
    job = Split(settings, options)
    result = job.run(start_analysis(settings))
    write_result("".join(f"{line}\n" for line in _table(job)))
    summarize_rewrite(result, settings, written=not dry_run)
    if job.branches:
        tell(f"The pull-request bodies are in {job.folder}")
        for line in job.publish():
            write_result(f"{line}\n")


def _table(job: Split) -> Iterator[str]:
    """The lines of the table of parts, never wrapped or cut, so a script can read the names."""
    rows = [["Branch", "Base", "Files", "Lines", "Fixes", "State" * bool(job.branches)]]
    for part in job.parts:
        sizes = (len(part.paths), part.line_count, sum(len(unit.fixes) for unit in part.units))
        state = job.branches[part].outcome if job.branches else ""
        rows.append([job.branch_name(part), job.base_of(part), *map(str, sizes), state])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows if job.parts else ():
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [gaps[i] + cell if 2 <= i <= 4 else cell + gaps[i] for i, cell in enumerate(row)]
        yield "  ".join(cells).rstrip()
