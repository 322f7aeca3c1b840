"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from cpprewrite.engine.results import Finding, Report

_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(character): f"%{ord(character):02X}" for character in ":,"}


def _command(level: str, message: str, **properties: object) -> str:
    listed = ",".join(f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return f"::{level} {listed}::{message.translate(_IN_MESSAGE)}\n"


def _message(finding: Finding, prefix: str) -> str:
    lines = [finding.message]
    lines += [f"Breaks: {finding.breaks_when}"] if finding.breaks_when else []
    lines += [f"{prefix}{note.path}:{note.line}: {note.message}" for note in finding.related]
    lines += [f"Fix ({finding.fix.safety}): {finding.fix.summary}"] if finding.fix else []
    return "\n".join(lines)


def github_report(report: Report, prefix: str) -> str:
    """`prefix` leads from the top of the repository to the root."""
    commands = []
    for finding in report.findings:
        # GitHub takes a column only for an annotation on one line.
        is_one_line = finding.line == finding.end_line
        place = {"col": finding.column} if is_one_line else {"endLine": finding.end_line}
        commands.append(
            _command(
                "error" if finding.confidence == "high" else "warning",
                _message(finding, prefix),
                file=prefix + finding.path,
                line=finding.line,
                **place,
                title=f"cpprewrite ({finding.rule})",
            )
        )
    commands += [
        _command(
            "warning", f"Not analysed: {gap.reason}", file=prefix + gap.path, title="cpprewrite"
        )
        for gap in report.unparsed
        if gap.reason
    ]
    return "".join(commands)
