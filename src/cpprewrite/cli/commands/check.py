from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, tell, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.settings import Settings
from cpprewrite.report.json import json_report
from cpprewrite.report.summary import check_summary


@with_settings()
def check(settings: Settings, format: Annotated[str, typer.Option()] = "json") -> None:
    """Report findings. The exit status is 1 if there are any."""
    report = start_analysis(settings).report()
    write_result(json_report(report) + "\n")
    tell(*check_summary(report))
    raise typer.Exit(bool(report.findings))
