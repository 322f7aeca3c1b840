"""The review page. Findings travel as JSON, and the page's script only ever shows them as text."""

import base64
import hashlib
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from typing import Any

from cpprewrite.engine.results import Finding, Related, Report
from cpprewrite.rewrite.templates import render
from cpprewrite.semantics.profile import Profile
from cpprewrite.syntax.edits import Edit, apply_edits

_CONTEXT_LINES = 2
_MOST_ROWS = 120
_LONGEST_LINE = 400

# A line of a diff: " ", "-", "+", or "!" for a site with no fix; its number; its text.
Row = tuple[str, int, str]


class _Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.starts = [0, *(m.end() for m in re.finditer(rb"\n(?!\Z)", data)), len(data)]

    def index_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.starts) - 1) - 1

    def with_context(self, first: int, last: int) -> range:
        stop = min(last + 1 + _CONTEXT_LINES, len(self.starts) - 1)
        return range(max(first - _CONTEXT_LINES, 0), stop)

    def piece(self, lines: range) -> bytes:
        return self.data[self.starts[lines.start] : self.starts[lines.stop]]


def _lines(data: bytes) -> list[str]:
    lines = data.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")
    return [line.rstrip("\r") for line in lines]


def _clipped(rows: Iterator[Row]) -> list[Row]:
    return [
        (mark, number, text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE))
        for mark, number, text in rows
    ]


def _excerpt(source: _Source, finding: Finding) -> Iterator[Row]:
    last = min(finding.end_line, finding.line + 8)
    lines = source.with_context(source.index_at(finding.start), last - 1)
    for number, text in enumerate(_lines(source.piece(lines)), lines.start + 1):
        yield "!" if finding.line <= number <= last else " ", number, text


def _windows(source: _Source, edits: Sequence[Edit]) -> list[tuple[range, list[Edit]]]:
    """Only the lines near the edits are compared, so a long file costs no more than a short one."""
    windows: list[tuple[range, list[Edit]]] = []
    for edit in edits:
        lines = source.with_context(source.index_at(edit.start), source.index_at(edit.end))
        if windows and lines.start <= windows[-1][0].stop:
            earlier, taken = windows.pop()
            windows.append((range(earlier.start, max(earlier.stop, lines.stop)), [*taken, edit]))
        else:
            windows.append((lines, [edit]))
    return windows


def _diff(source: _Source, lines: range, edits: Sequence[Edit]) -> Iterator[Row]:
    piece = source.piece(lines)
    old, new = _lines(piece), _lines(apply_edits(piece, edits, source.starts[lines.start]))
    for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
        for index in range(first, last):
            yield " " if tag == "equal" else "-", lines.start + index + 1, old[index]
        if tag != "equal":
            yield from (("+", 0, text) for text in new[new_first:new_last])


def _blocks(finding: Finding, source: Callable[[str], _Source]) -> tuple[list[Any], int]:
    """The site first, then the other places that the fix edits, and how many more there are."""
    blocks: list[tuple[str, list[Row]]] = []
    edits = sorted(finding.fix.edits) if finding.fix else []
    windows = [
        (path, *window)
        for path, own in groupby(edits, key=lambda edit: edit.path)
        for window in _windows(source(path), list(own))
    ]
    at_site = [w for w in windows if w[0] == finding.path and finding.line - 1 in w[1]]
    if not at_site:
        blocks.append((finding.path, _clipped(_excerpt(source(finding.path), finding))))
    waiting = at_site + [window for window in windows if window not in at_site]
    while waiting and sum(len(rows) for _, rows in blocks) < _MOST_ROWS:
        path, lines, own = waiting.pop(0)
        blocks.append((path, _clipped(_diff(source(path), lines, own))))
    return blocks, len(waiting)


def _places(places: Sequence[Related]) -> list[tuple[str, int, str]]:
    return [(place.path, place.line, place.message) for place in places]


def _entry(finding: Finding, source: Callable[[str], _Source]) -> dict[str, Any]:
    blocks, more = _blocks(finding, source)
    fix = finding.fix
    return {
        "rule": finding.rule,
        "path": finding.path,
        "line": finding.line,
        "message": finding.message,
        "confidence": finding.confidence,
        "breaks": finding.breaks_when,
        "fix": fix.safety if fix else "none",
        "summary": fix.summary if fix else "",
        "adds": [path for path, _ in fix.new_files] if fix else [],
        "trace": _places(finding.trace),
        "related": _places(finding.related),
        "blocks": blocks,
        "more": more,
    }


def html_report(
    report: Report, read: Callable[[str], bytes], profile: Profile, title: str = ""
) -> str:
    source = lru_cache(maxsize=256)(lambda path: _Source(read(path)))
    document = {
        "title": title,
        "filesChecked": report.files_checked,
        "findings": [_entry(finding, source) for finding in report.findings],
        "skipped": [
            {"rule": site.rule, "path": site.path, "line": site.line, "message": site.reason}
            for site in report.skipped
        ],
        "unparsed": [
            {
                "path": gap.path,
                "line": gap.line,
                "message": gap.reason or f"lines {gap.line} to {gap.end_line} did not parse",
            }
            for gap in report.unparsed
        ],
    }
    # Without `<`, no text can end the element that holds it.
    data = json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")
    script = render(profile, "report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return render(profile, "report.html", data=data, script=script, script_digest=digest) + "\n"
