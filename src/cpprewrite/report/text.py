"""The plain-text report."""

import os.path
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from cpprewrite.engine.results import Finding, Operator, Related, Report
from cpprewrite.report.operators import bounds_text, verdict_text
from cpprewrite.report.sources import Read, Source, source_reader
from cpprewrite.report.summary import counted
from cpprewrite.report.terminal import BOLD, CYAN, DIM, GREEN, RED, YELLOW, painted, printable
from cpprewrite.report.witnesses import by_operator, evidence, values_text

_MAX_LINES = 3
_MAX_WIDTH = 160
_LEAD_IN = 60
_VERDICT_STYLES = {"breaks": f"{BOLD};{RED}", "unknown": YELLOW, "guarded": GREEN, "safe": GREEN}


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _shown_from(here: str, root: str, path: str) -> str:
    # `relpath` is slow, and mostly has nothing to do.
    if here != root or os.path.isabs(path) or ".." in path:
        path = os.path.relpath(os.path.join(root, path), here)
    return printable(os.path.normpath(path))


class TextReport:
    """Formats findings and operators for a terminal.

    Paths start at the working directory if that is under `root`, so editors can open them.
    """

    def __init__(self, root: Path, read: Read, *, colour: bool) -> None:
        self._source = source_reader(read)
        self._paint = painted if colour else lambda text, _: text
        here = Path.cwd() if Path.cwd().is_relative_to(root) else root
        self._shown = cache(partial(_shown_from, str(here), str(root)))

    def findings(self, report: Report) -> str:
        lines = (line for each in report.findings for line in self._finding(each, each.operator))
        return "".join(f"{line}\n" for line in lines)

    def grouped(self, report: Report) -> str:
        """The findings under a heading for each operator, if there are several."""
        groups, lines = by_operator(report.findings), []
        if len(groups) < 2:
            return self.findings(report)
        for name, findings in groups.items():
            heading = f"== {name or 'no operator in view'}: {counted(len(findings), 'finding')}"
            lines += [self._paint(printable(heading), BOLD), ""]
            lines += [line for finding in findings for line in self._finding(finding)]
        return "".join(f"{line}\n" for line in lines)

    def operators(self, operators: Sequence[Operator], bounds: Mapping[str, int]) -> str:
        return "".join(f"{line}\n" for each in operators for line in self._operator(each, bounds))

    def _operator(self, operator: Operator, bounds: Mapping[str, int]) -> Iterator[str]:
        place = self._paint(f"{self._shown(operator.path)}:{operator.line}:", BOLD)
        verdict = self._paint(verdict_text(operator), _VERDICT_STYLES[operator.verdict])
        yield f"{place} {printable(operator.name)}: {verdict}"
        if witness := operator.witness:
            yield self._detail("witness", values_text(witness), YELLOW)
            if witness.assumes:
                yield self._detail("assumes", "; ".join(witness.assumes), YELLOW)
        yield self._detail("why", operator.reason, CYAN)
        if operator.bounds:
            yield self._detail("rests on", bounds_text(operator, bounds), CYAN)
        if operator.kernels:
            yield self._detail("kernels", ", ".join(operator.kernels), CYAN)
        yield ""

    def skipped(self, report: Report, left_out: dict[str, str]) -> str:
        lines = [
            f"{self._shown(site.path)}:{site.line}: skipped {site.rule}: {printable(site.reason)}"
            for site in report.skipped
        ]
        lines += [f"{self._shown(path)}: left out: {reason}" for path, reason in left_out.items()]
        lines += [
            f"{self._shown(gap.path)}: not analysed: {printable(gap.reason)}"
            if gap.reason
            else f"{self._shown(gap.path)}:{gap.line}: did not parse, through line {gap.end_line}"
            for gap in report.unparsed
        ]
        return "".join(f"{line}\n" for line in lines)

    def _finding(self, finding: Finding, operator: str | None = None) -> Iterator[str]:
        paint = self._paint
        place = paint(f"{self._shown(finding.path)}:{finding.line}:{finding.column}:", BOLD)
        doubt = f" [{finding.confidence} confidence]" * (finding.confidence != "high")
        rule = paint(finding.rule, f"{BOLD};{RED}")
        yield f"{place} {rule}: {printable(finding.message)}{doubt and paint(doubt, DIM)}"
        if source := self._source(finding.path):
            yield from self._excerpt(finding, source)
        if finding.breaks_when:
            yield self._detail("breaks", finding.breaks_when, YELLOW)
        if operator:
            yield self._detail("operator", operator, YELLOW)
        for label, text in evidence(finding):
            yield self._detail(label, text, YELLOW)
        # A trace that never leaves the excerpt tells nothing new.
        is_local = all((s.path, s.line) == (finding.path, finding.line) for s in finding.trace)
        for label, notes in (
            ("why", finding.related),
            ("trace", () if is_local else finding.trace),
        ):
            for number, note in enumerate(notes):
                yield self._detail("" if number else label, self._note(note, finding.path), CYAN)
        if fix := finding.fix:
            others = sorted(fix.paths - {finding.path})
            named = ", ".join(map(self._shown, others[:3]))
            named += f" and {len(others) - 3} more" * (len(others) > 3)
            style = GREEN if fix.safety == "safe" else YELLOW
            summary = fix.summary + f"; also edits {named}" * bool(others)
            yield self._detail(f"{fix.safety} fix", summary, style)
        yield ""

    def _detail(self, label: str, text: str, style: str) -> str:
        heading = f"{label}:" if label else ""
        return f"{self._paint(heading.rjust(13), style)} {printable(text)}"

    def _note(self, note: Related, path: str) -> str:
        place = (
            f"line {note.line}" if note.path == path else f"{self._shown(note.path)}:{note.line}"
        )
        return f"{note.message} ({place})"

    def _excerpt(self, finding: Finding, source: Source) -> Iterator[str]:
        count = min(finding.end_line - finding.line + 1, _MAX_LINES)
        for line, (start, end) in enumerate(source.lines_from(finding.start, count), finding.line):
            first, stop = max(start, finding.start), max(start, min(end, finding.end))
            left = start if end - start <= _MAX_WIDTH else max(start, first - _LEAD_IN)
            right = min(end, left + _MAX_WIDTH)
            before, marked, after = (
                printable(source.text(*span)).replace("\t", "    ")
                for span in ((left, first), (first, min(stop, right)), (min(stop, right), right))
            )
            before = "..." * (left > start) + before
            shown = before + marked + after + "..." * (right < end)
            yield f"{self._paint(f'{line:>11} |', DIM)} {shown}".rstrip()
            if marked.strip():
                gap = _width(before) + len(marked) - len(marked.lstrip())
                carets = self._paint("^" * _width(marked.strip()), RED)
                yield f"{self._paint('|'.rjust(13), DIM)} {' ' * gap}{carets}"
