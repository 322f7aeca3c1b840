"""SARIF 2.1.0, for code-scanning services and editors."""

import base64
import gzip
import json
import os
from collections.abc import Mapping
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from cpprewrite.engine.results import CONFIDENCES, Finding, Fix, Related, Report, Unparsed
from cpprewrite.report.json import witness_record
from cpprewrite.report.sources import Read, Source, source_reader
from cpprewrite.report.witnesses import evidence_lines

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_BASE = "SRCROOT"
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}

# Code scanning refuses a file past the first two. It keeps no more than the others.
MAX_GZIP_BYTES = 10_000_000
MAX_RESULTS = 25_000
_SHOWN_RESULTS = 5_000
_SHOWN_LOCATIONS = 100
_SHOWN_STEPS = 1_000


class Sarif(NamedTuple):
    """A SARIF document. `warnings` say what was left out, or will not be shown."""

    text: str
    warnings: list[str]


def sarif_report(
    report: Report, read: Read, docs: Mapping[str, str], top: Path, prefix: str
) -> Sarif:
    """The report as SARIF, cut to what code scanning accepts.

    `docs` has each rule's manual. Paths start at `top`; `prefix` leads on to the root.
    """
    writer, findings = _Writer(read, prefix), report.findings
    positions = {name: position for position, name in enumerate(docs)}
    ranked = sorted(range(len(findings)), key=lambda n: CONFIDENCES.index(findings[n].confidence))
    kept, has_fixes = ranked[:MAX_RESULTS], True
    results = {n: writer.result(findings[n], positions[findings[n].rule]) for n in sorted(kept)}
    gaps = [writer.notification(gap) for gap in report.unparsed]
    gaps += [{"level": "warning", "message": _message(note)} for note in report.notes]
    while True:
        cuts = [] if has_fixes else ["the fixes"]
        if dropped := len(findings) - len(kept):
            cuts.append(f"the {dropped:,} least certain of {len(findings):,} findings")
        warnings = [
            f"to stay within what code scanning accepts, the SARIF file leaves out {cut}; "
            "check fewer paths at a time"
            for cut in cuts
        ]
        notifications = gaps + [{"level": "warning", "message": _message(w)} for w in warnings]
        text = _document([results[n] for n in sorted(kept)], notifications, docs, top)
        size = len(text) if len(text) <= MAX_GZIP_BYTES else len(gzip.compress(text.encode(), 6))
        if size <= MAX_GZIP_BYTES or not kept:
            break
        if has_fixes:
            has_fixes = False
            for result in results.values():
                result.pop("fixes", None)
        else:
            kept = kept[: len(kept) * MAX_GZIP_BYTES // size * 9 // 10]
    if len(kept) > _SHOWN_RESULTS:
        warnings.append(f"code scanning shows only {_SHOWN_RESULTS:,} of the {len(kept):,} results")
    return Sarif(text, warnings)


def _document(
    results: list[Json], notifications: list[Json], docs: Mapping[str, str], top: Path
) -> str:
    driver = {
        "name": "cpprewrite",
        "version": version("cpprewrite"),
        "rules": [_rule(name, doc) for name, doc in docs.items()],
    }
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_BASE: {"uri": top.as_uri().rstrip("/") + "/"}},
        "columnKind": "utf16CodeUnits",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str, doc: str) -> Json:
    summary = {"text": doc.partition("\n")[0]}
    manual = {"text": doc, "markdown": doc}
    return {"id": name, "shortDescription": summary, "fullDescription": summary, "help": manual}


def _message(text: str) -> Json:
    """A message object, escaped: SARIF takes `{0}` for a placeholder, `f[i](0)` for a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _content(data: bytes) -> Json:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"binary": base64.b64encode(data).decode()}


def _region(source: Source, start: int, end: int) -> Json:
    (start_line, start_column), (end_line, end_column) = map(source.position, (start, end))
    return {
        "startLine": start_line,
        "startColumn": start_column,
        "endLine": end_line,
        "endColumn": end_column,
        "byteOffset": start,
        "byteLength": end - start,
    }


class _Writer:
    def __init__(self, read: Read, prefix: str) -> None:
        self._source = source_reader(read)
        self._prefix = prefix

    def result(self, finding: Finding, rule_index: int) -> Json:
        source = self._source(finding.path)
        lines = {"startLine": finding.line, "endLine": finding.end_line}
        region = _region(source, finding.start, finding.end) if source else lines
        breaks = f" ({finding.breaks_when})" * bool(finding.breaks_when)
        properties = {
            "confidence": finding.confidence,
            "operator": finding.operator,
            "witness": witness_record(finding.witness),
            "unknown": finding.unknown,
        }
        result = {
            "ruleId": finding.rule,
            "ruleIndex": rule_index,
            "level": _LEVELS[finding.confidence],
            "message": _message("\n".join([finding.message + breaks, *evidence_lines(finding)])),
            "locations": [self._location(finding.path, region)],
            "properties": {key: value for key, value in properties.items() if value},
        }
        if finding.related:
            notes = enumerate(map(self._note, finding.related[:_SHOWN_LOCATIONS]))
            result["relatedLocations"] = [{"id": number, **note} for number, note in notes]
        if finding.trace:
            trace = (*finding.trace[:-1][: _SHOWN_STEPS - 1], finding.trace[-1])
            steps = [{"location": self._note(step)} for step in trace]
            result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
        if finding.fix and (fix := self._fix(finding.fix)):
            result["fixes"] = [fix]
        return result

    def notification(self, gap: Unparsed) -> Json:
        text = f"Not analysed: {gap.reason}" if gap.reason else "These lines did not parse."
        region = {"startLine": gap.line, "endLine": gap.end_line}
        return {
            "level": "warning" if gap.reason else "note",
            "message": _message(text),
            "locations": [self._location(gap.path, region)],
        }

    def _artifact(self, path: str) -> Json:
        return {"uri": quote(os.fsencode(self._prefix + path)), "uriBaseId": _BASE}

    def _location(self, path: str, region: Json) -> Json:
        return {"physicalLocation": {"artifactLocation": self._artifact(path), "region": region}}

    def _note(self, note: Related) -> Json:
        place = self._location(note.path, {"startLine": max(note.line, 1)})
        return place | {"message": _message(note.message)}

    def _fix(self, fix: Fix) -> Json | None:
        """A SARIF fix. SARIF has no new files, so one is an insertion into an empty file."""
        changes = [self._change(path, Source(b""), [(0, 0, data)]) for path, data in fix.new_files]
        for path, edits in groupby(sorted(fix.edits), lambda edit: edit.path):
            if not (source := self._source(path)):
                return None
            # Viewers disagree on the order of insertions at one place, so those become one.
            joined: list[tuple[int, int, bytes]] = []
            for edit in edits:
                touches = joined and joined[-1][1] == edit.start
                start, _, text = joined.pop() if touches else (edit.start, edit.start, b"")
                joined.append((start, edit.end, text + edit.text))
            changes.append(self._change(path, source, joined))
        return {
            "description": _message(fix.summary),
            "artifactChanges": changes,
            "properties": {"safety": fix.safety},
        }

    def _change(self, path: str, source: Source, edits: list[tuple[int, int, bytes]]) -> Json:
        replacements = [
            {"deletedRegion": _region(source, start, end), "insertedContent": _content(text)}
            for start, end, text in edits
        ]
        return {"artifactLocation": self._artifact(path), "replacements": replacements}
