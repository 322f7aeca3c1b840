import sys
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, tell, wants_colour, warn, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.report.operators import operators_json, operators_markdown
from cpprewrite.report.summary import operators_summary
from cpprewrite.report.text import TextReport


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


@with_settings(
    *("memory", "exclude", "force_exclude", "profile", "root", "config"),
    *("compile_commands", "compile_flags", "jobs", "cache"),
)
def operators(
    settings: Settings,
    format: Annotated[Format, typer.Option(help="How to write the verdicts.")] = Format.text,
    exit_zero: Annotated[
        bool, typer.Option("--exit-zero", help="Exit with status 0 though an operator breaks.")
    ] = False,
) -> None:
    """Say which operators break, and at what shape. The exit status is 1 if any does."""
    # To accept a finding does not mend its operator.
    analysis = start_analysis(replace(settings, baseline=None, since=None))
    found = analysis.operators()
    if format is Format.json:
        write_result(operators_json(found))
    elif format is Format.markdown:
        write_result(operators_markdown(found, settings.bounds))
    else:
        text = TextReport(settings.root, analysis.read, colour=wants_colour(sys.stdout))
        write_result(text.operators(found, settings.bounds))
    warn(analysis.notes)
    tell(*operators_summary(found, len(analysis.targets)))
    raise typer.Exit(int(any(each.verdict == "breaks" for each in found) and not exit_zero))
