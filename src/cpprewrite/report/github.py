"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from collections import Counter

from cpprewrite.engine.results import CONFIDENCES, Finding, Report
from cpprewrite.report.witnesses import evidence_lines, severity

# GitHub makes annotations of the first so many commands of each level in a step.
SHOWN_PER_LEVEL = 10
_IN_MESSAGE = {ord(character): f"%{ord(character):02X}" for character in "%\r\n"}
_IN_PROPERTY = _IN_MESSAGE | {ord(character): f"%{ord(character):02X}" for character in ":,"}


def _command(level: str, message: str, **properties: object) -> str:
    listed = ",".join(f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return f"::{level} {listed}::{message.translate(_IN_MESSAGE)}\n"


def _message(finding: Finding, prefix: str) -> str:
    lines = [finding.message]
    lines += [f"Breaks: {finding.breaks_when}"] if finding.breaks_when else []
    lines += evidence_lines(finding)
    lines += [f"{prefix}{note.path}:{note.line}: {note.message}" for note in finding.related]
    lines += [f"Fix ({finding.fix.safety}): {finding.fix.summary}"] if finding.fix else []
    return "\n".join(lines)


def _annotation(finding: Finding, prefix: str, *, is_shown: bool) -> str:
    # GitHub takes a column only for an annotation on one line.
    is_one_line = finding.line == finding.end_line
    place = {"col": finding.column} if is_one_line else {"endLine": finding.end_line}
    # The log gives the message alone.
    lead = "" if is_shown else f"{prefix}{finding.path}:{finding.line}: "
    return _command(
        _level(finding),
        lead + _message(finding, prefix),
        file=prefix + finding.path,
        line=finding.line,
        **place,
        title=f"cpprewrite ({finding.rule})",
    )


def _level(finding: Finding) -> str:
    return "error" if finding.confidence == "high" else "warning"


def github_report(report: Report, prefix: str) -> str:
    """The report as workflow commands. `prefix` is the root's path in the repository."""
    findings, commands = report.findings, []
    if max(Counter(map(_level, findings)).values(), default=0) > SHOWN_PER_LEVEL:
        findings = sorted(findings, key=lambda f: (CONFIDENCES.index(f.confidence), severity(f)))
    written: Counter[str] = Counter()
    for finding in findings:
        written[_level(finding)] += 1
        is_shown = written[_level(finding)] <= SHOWN_PER_LEVEL
        commands.append(_annotation(finding, prefix, is_shown=is_shown))
    for gap in (gap for gap in report.unparsed if gap.reason):
        written["warning"] += 1
        lead = f"{prefix}{gap.path}: " * (written["warning"] > SHOWN_PER_LEVEL)
        message = f"{lead}Not analysed: {gap.reason}"
        commands.append(_command("warning", message, file=prefix + gap.path, title="cpprewrite"))
    if unseen := sum(max(count - SHOWN_PER_LEVEL, 0) for count in written.values()):
        message = (
            f"GitHub shows {SHOWN_PER_LEVEL} errors and {SHOWN_PER_LEVEL} warnings of a step. "
            f"The step's log has {unseen:,} more."
        )
        commands.append(_command("notice", message, title="cpprewrite"))
    return "".join(commands)
