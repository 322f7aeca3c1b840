"""The JSON report."""

import json
from dataclasses import asdict

from cpprewrite.engine.results import Report, Witness

FORMAT_VERSION = 1


def witness_record(witness: Witness | None) -> dict[str, object] | None:
    if witness is None:
        return None
    return {
        "values": dict(witness.values),
        "bytes": witness.bytes,
        "longest_axis": witness.longest_axis,
        "assumes": list(witness.assumes),
    }


def json_report(report: Report) -> str:
    findings = [
        {
            "rule": finding.rule,
            "path": finding.path,
            "line": finding.line,
            "column": finding.column,
            "end_line": finding.end_line,
            "message": finding.message,
            "fix": finding.fix.safety if finding.fix else None,
            "fix_summary": finding.fix.summary if finding.fix else None,
            "confidence": finding.confidence,
            "breaks_when": finding.breaks_when or None,
            "related": [asdict(related) for related in finding.related],
            "trace": [asdict(step) for step in finding.trace],
            "operator": finding.operator,
            "witness": witness_record(finding.witness),
            "unknown": finding.unknown or None,
        }
        for finding in report.findings
    ]
    document = {
        "version": FORMAT_VERSION,
        "findings": findings,
        "skipped": [asdict(skipped) for skipped in report.skipped],
        "unparsed": [asdict(unparsed) for unparsed in report.unparsed],
    }
    return json.dumps(document, indent=1) + "\n"
