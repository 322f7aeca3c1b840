"""The review page. Findings travel as JSON, and the page's script only ever shows them as text."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from cpprewrite.engine.config.globs import Globs
from cpprewrite.engine.results import Finding, Related, Report
from cpprewrite.report.sources import Read, Source
from cpprewrite.syntax.alignment import changed_hunks
from cpprewrite.syntax.edits import Edit, apply_edits
from cpprewrite.templating import Templates, render

_CONTEXT_LINES = 2
_MOST_ROWS = 120
_LONGEST_LINE = 400

# A line of a diff: " ", "-", "+", or "!" for a site with no fix; its number; its text.
Row = tuple[str, int, str]


def _with_context(source: Source, start: int, end: int) -> range:
    """The numbers of the lines from one offset to another, and of a few around them."""
    first, last, final = (source.position(at)[0] for at in (start, end, len(source.data) - 1))
    return range(max(first - _CONTEXT_LINES, 1), max(min(last + _CONTEXT_LINES, final), last) + 1)


def _texts(source: Source, lines: range, edits: Sequence[Edit] = ()) -> list[str]:
    start, end = source.line_span(lines[0])[0], source.line_span(lines[-1])[1]
    data = apply_edits(source.data[start:end], edits, start)
    return [line.rstrip("\r") for line in data.decode(errors="replace").split("\n")]


def _clipped(rows: Iterator[Row]) -> list[Row]:
    return [
        (mark, number, text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE))
        for mark, number, text in rows
    ]


def _excerpt(source: Source, finding: Finding) -> Iterator[Row]:
    last = min(finding.end_line, finding.line + 8)
    lines = _with_context(source, finding.start, source.line_span(last)[0])
    for number, text in enumerate(_texts(source, lines), lines.start):
        yield "!" if finding.line <= number <= last else " ", number, text


def _windows(source: Source, edits: Sequence[Edit]) -> list[tuple[range, list[Edit]]]:
    """Only the lines near the edits are compared, so a long file costs no more than a short one."""
    windows: list[tuple[range, list[Edit]]] = []
    for edit in edits:
        lines = _with_context(source, edit.start, edit.end)
        if windows and lines.start <= windows[-1][0].stop:
            earlier, taken = windows.pop()
            windows.append((range(earlier.start, max(earlier.stop, lines.stop)), [*taken, edit]))
        else:
            windows.append((lines, [edit]))
    return windows


def _diff(source: Source, lines: range, edits: Sequence[Edit]) -> Iterator[Row]:
    old, new = _texts(source, lines), _texts(source, lines, edits)
    done = 0
    for hunk in changed_hunks([line.encode() for line in old], [line.encode() for line in new]):
        yield from ((" ", lines.start + at, old[at]) for at in range(done, hunk.old.start))
        yield from (("-", lines.start + at, old[at]) for at in hunk.old)
        yield from (("+", 0, new[at]) for at in hunk.new)
        done = hunk.old.stop
    yield from ((" ", lines.start + at, old[at]) for at in range(done, len(old)))


def _blocks(finding: Finding, source: Callable[[str], Source]) -> tuple[list[Any], int]:
    """The site first, then the other places that the fix edits, and how many more there are."""
    blocks: list[tuple[str, list[Row]]] = []
    edits = sorted(finding.fix.edits) if finding.fix else []
    windows = [
        (path, *window)
        for path, own in groupby(edits, key=lambda edit: edit.path)
        for window in _windows(source(path), list(own))
    ]
    at_site = [w for w in windows if w[0] == finding.path and finding.line in w[1]]
    if not at_site:
        blocks.append((finding.path, _clipped(_excerpt(source(finding.path), finding))))
    waiting = at_site + [window for window in windows if window not in at_site]
    while waiting and sum(len(rows) for _, rows in blocks) < _MOST_ROWS:
        path, lines, own = waiting.pop(0)
        blocks.append((path, _clipped(_diff(source(path), lines, own))))
    return blocks, len(waiting)


def _places(places: Sequence[Related]) -> list[tuple[str, int, str]]:
    return [(place.path, place.line, place.message) for place in places]


def _entry(finding: Finding, source: Callable[[str], Source]) -> dict[str, Any]:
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


def _named_modules(report: Report, modules: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Files, each with the first module whose globs match. Any other's module is its folder."""
    sites = (report.findings, report.skipped, report.unparsed)
    paths = sorted({site.path for kind in sites for site in kind})
    named: dict[str, str] = {}
    for name, globs in reversed([*modules.items()]):
        named |= dict.fromkeys(Globs(globs).matching(paths), name)
    return sorted(named.items())


def html_report(
    report: Report,
    read: Read,
    profile: Templates,
    title: str = "",
    modules: Mapping[str, Sequence[str]] = {},
) -> str:
    source = lru_cache(maxsize=256)(lambda path: Source(read(path)))
    document = {
        "title": title,
        "modules": _named_modules(report, modules),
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
