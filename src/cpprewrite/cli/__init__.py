"""The command line."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cpprewrite.engine.analysis import Analysis
from cpprewrite.engine.rewriting import rewrite
from cpprewrite.engine.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.diff import unified_diff
from cpprewrite.report.json import json_report

app = typer.Typer()
Paths = Annotated[list[Path] | None, typer.Argument()]


def _settings(paths: list[Path] | None, root: Path, select: str, fixes: str) -> Settings:
    return Settings(
        root.resolve(),
        tuple(path.resolve() for path in paths or ()),
        select=tuple(filter(None, select.split(","))),
        fixes=fixes,
    )


@app.command()
def check(paths: Paths = None, root: Path = Path(), select: str = "", format: str = "json") -> None:
    report = Analysis(_settings(paths, root, select, "safe")).report()
    print(json_report(report))
    raise typer.Exit(bool(report.findings))


@app.command()
def diff(paths: Paths = None, root: Path = Path(), select: str = "", fixes: str = "safe") -> None:
    result = rewrite(Analysis(_settings(paths, root, select, fixes)))
    sys.stdout.buffer.write(unified_diff(result.changes))


@app.command()
def apply(paths: Paths = None, root: Path = Path(), select: str = "", fixes: str = "safe") -> None:
    for change in rewrite(Analysis(_settings(paths, root, select, fixes))).changes:
        (root / change.path).write_bytes(change.after)


def main() -> None:
    try:
        app()
    except CppRewriteError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
