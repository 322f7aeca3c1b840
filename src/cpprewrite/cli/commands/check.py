import sys
from enum import StrEnum
from itertools import chain
from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, tell, wants_colour, warn, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import git_top_level
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import CONFIDENCES, Report
from cpprewrite.report.github import github_report
from cpprewrite.report.json import json_report
from cpprewrite.report.summary import check_summary
from cpprewrite.report.text import TextReport
from cpprewrite.report.witnesses import by_operator


class Format(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    github = "github"
    html = "html"


class Order(StrEnum):
    operator = "operator"
    path = "path"
    confidence = "confidence"


@with_settings()
def check(
    settings: Settings,
    format: Annotated[Format, typer.Option(help="How to write the report.")] = Format.text,
    sort: Annotated[
        Order | None,
        typer.Option(help="Default: by operator, worst first, for text; else by path."),
    ] = None,
    show_skipped: Annotated[
        bool, typer.Option("--show-skipped", help="Also list what was left alone, and why.")
    ] = False,
    exit_zero: Annotated[
        bool, typer.Option("--exit-zero", help="Exit with status 0 despite findings.")
    ] = False,
) -> None:
    """Report findings. The exit status is 1 if there are any."""
    analysis = start_analysis(settings)
    report = analysis.report()
    sort = sort or (Order.operator if format is Format.text else Order.path)
    if sort is Order.operator:
        report.findings = list(chain.from_iterable(by_operator(report.findings).values()))
    elif sort is Order.confidence:
        report.findings.sort(key=lambda finding: CONFIDENCES.index(finding.confidence))
    write_result(_written(report, analysis, format, sort, show_skipped))
    tell(*check_summary(report))
    raise typer.Exit(int(bool(report.findings) and not exit_zero))


def _written(
    report: Report, analysis: Analysis, format: Format, sort: Order, show_skipped: bool
) -> str:
    root = analysis.settings.root
    # A hosting service knows files by their path in the repository.
    top = git_top_level(root) or root
    prefix = "".join(f"{folder}/" for folder in root.relative_to(top).parts)
    if format is Format.json:
        return json_report(report)
    if format is Format.github:
        return github_report(report, prefix)
    if format is Format.sarif:
        from cpprewrite.report.sarif import sarif_report

        docs = {rule.name: rule.doc() for rule in analysis.rules}
        sarif = sarif_report(report, analysis.read, docs, top, prefix)
        warn(sarif.warnings)
        return sarif.text
    if format is Format.html:
        from cpprewrite.report.html import html_report, review_of

        return html_report(review_of(analysis, report), analysis.read, analysis.profile)
    text = TextReport(root, analysis.read, colour=wants_colour(sys.stdout))
    findings = text.grouped(report) if sort is Order.operator else text.findings(report)
    return findings + (text.skipped(report, analysis.left_out) if show_skipped else "")
