"""A run's results as the JSON document that the page's script reads."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from cpprewrite.engine.config.globs import Globs
from cpprewrite.engine.results import (
    REASONS,
    Finding,
    Operator,
    Related,
    Report,
    Rewrite,
    Witness,
    size_text,
)
from cpprewrite.report.page.outcomes import Outcome, Outcomes
from cpprewrite.report.page.patch import Change, Patch
from cpprewrite.report.page.quotes import CONTEXT_LINES, Quotes, marked
from cpprewrite.report.sources import Read, source_reader

Record = dict[str, Any]
_MOST_SITE_LINES = 8


@dataclass(frozen=True)
class Review:
    """All that the review page shows of a run.

    `rewrites` has what `apply` makes for each value of `--fixes`; `fixes` is the run's own.
    """

    report: Report
    rewrites: Mapping[str, Rewrite]
    rules: Sequence[str]
    title: str = ""
    fixes: str = "safe"
    operators: Sequence[Operator] = ()
    bounds: Mapping[str, int] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    modules: Mapping[str, Sequence[str]] = field(default_factory=dict)


def page_document(review: Review, read: Read) -> Record:
    return _Writer(review, read).document()


def _addressable(text: str) -> str:
    """`text` made fit for a URL, which holds only UTF-8; a file's name need not be."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _with_ids(records: list[Record], names: Iterable[str]) -> list[Record]:
    seen: Counter[str] = Counter()
    for record, name in zip(records, map(_addressable, names), strict=True):
        seen[name] += 1
        record["id"] = name if seen[name] == 1 else f"{name}~{seen[name]}"
    return records


def _witness(witness: Witness | None) -> Record | None:
    if witness is None:
        return None
    return {
        # As text, because a script's numbers lose digits past 2^53.
        "values": [(name, f"{value:,}") for name, value in witness.values],
        "bytes": witness.bytes,
        "size": size_text(witness.bytes),
        "longestAxis": witness.longest_axis,
        "isUnusual": witness.is_unusual,
        "assumes": witness.assumes,
    }


def _notes(notes: Sequence[Related]) -> list[tuple[str, int, str]]:
    return [(note.path, note.line, note.message) for note in notes]


class _Writer:
    def __init__(self, review: Review, read: Read) -> None:
        self._review = review
        self._sources = source_reader(read)
        self._quotes = Quotes(self._sources)
        self._modules = {name: Globs(globs) for name, globs in review.modules.items()}
        self._module = cache(self._module_of)
        self._functions: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._named: dict[str | None, list[int]] = defaultdict(list)
        for index, operator in enumerate(review.operators):
            self._named[operator.name].append(index)
            for path, first, last in operator.functions:
                self._functions[path].append((first, last, index))

    def document(self) -> Record:
        review, report = self._review, self._review.report
        operators = list(map(self._operator, review.operators))
        namesakes = Counter(each.name for each in review.operators)
        names = (
            f"{o.name}@{o.path}" if namesakes[o.name] > 1 else o.name for o in review.operators
        )
        return {
            "title": review.title,
            "rules": list(review.rules),
            "fixes": review.fixes,
            "filesChecked": report.files_checked,
            "warnings": report.notes,
            "operators": _with_ids(operators, names),
            "findings": self._findings(report.findings),
            "patches": {fixes: self._patch(result) for fixes, result in review.rewrites.items()},
            "skipped": [
                self._site(site.path, site.line, site.line)
                | {"rule": site.rule, "message": site.reason, "isHidden": site.reason in REASONS}
                for site in report.skipped
            ],
            "unparsed": [
                self._file(gap.path) | {"message": gap.reason}
                if gap.reason
                else self._site(gap.path, gap.line, gap.end_line)
                | {
                    "message": f"lines {gap.line} to {gap.end_line} did not parse",
                    "lineCount": gap.end_line - gap.line + 1,
                }
                for gap in report.unparsed
            ],
            "leftOut": [
                self._file(path) | {"message": why} for path, why in review.left_out.items()
            ],
            "contextLines": CONTEXT_LINES,
            "lines": list(self._quotes.lines.items()),
        }

    def _module_of(self, path: str) -> str:
        """The first module whose globs match, or else the folder."""
        named = (name for name, globs in self._modules.items() if globs.matches(path))
        return _addressable(next(named, posixpath.dirname(path) or "."))

    def _operators_at(self, path: str, first: int, last: int) -> set[int]:
        functions = self._functions.get(path, ())
        return {index for start, end, index in functions if start <= last and first <= end}

    def _file(self, path: str) -> Record:
        return {"path": path, "module": self._module(path), "operators": []}

    def _site(self, path: str, first: int, last: int) -> Record:
        shown = min(last, first + _MOST_SITE_LINES - 1)
        self._quotes.add(path, first, shown)
        operators = sorted(self._operators_at(path, first, last))
        return self._file(path) | {"line": first, "endLine": shown, "operators": operators}

    def _operator(self, operator: Operator) -> Record:
        return self._file(operator.path) | {
            "name": operator.name,
            "line": operator.line,
            "kernels": operator.kernels,
            "verdict": operator.verdict,
            "witness": _witness(operator.witness),
            "message": operator.reason,
            "bounds": [f"{name} <= {self._review.bounds[name]:,}" for name in operator.bounds],
        }

    def _findings(self, findings: Sequence[Finding], prefix: str = "") -> list[Record]:
        names = (f"{prefix}{each.path}:{each.line}:{each.rule}" for each in findings)
        return _with_ids(list(map(self._finding, findings)), names)

    def _finding(self, finding: Finding) -> Record:
        record = self._site(finding.path, finding.line, finding.end_line)
        if not record["operators"]:
            # A macro is in no function, but its values come from some.
            notes = (*finding.related, *finding.trace)
            found = {
                i for note in notes for i in self._operators_at(note.path, note.line, note.line)
            }
            record["operators"] = sorted(found.union(self._named.get(finding.operator, ())))
        return record | {
            "rule": finding.rule,
            "message": finding.message,
            "confidence": finding.confidence,
            "breaks": finding.breaks_when,
            "operator": finding.operator,
            "witness": _witness(finding.witness),
            "unknown": finding.unknown,
            "fix": finding.fix.safety if finding.fix else "none",
            "summary": finding.fix.summary if finding.fix else "",
            "trace": _notes(finding.trace),
            "related": _notes(finding.related),
        }

    def _patch(self, rewrite: Rewrite) -> Record:
        patch = Patch(rewrite)
        outcomes = Outcomes(self._review.report.findings, patch, self._sources)
        numbers = {change: number for number, change in enumerate(patch)}
        new_files = {file.path for file in rewrite.changes if file.before is None}

        def written(outcome: Outcome) -> Record:
            return {
                "state": outcome.state,
                "reason": outcome.reason,
                "summaries": list(dict.fromkeys(each.fix.summary for each in outcome.applied)),
                "changes": sorted({numbers[change] for change in outcome.changes}),
            }

        later = self._findings([each.applied[0].finding for each in outcomes.follow_ups], "after:")
        for record in later:
            # Their lines are those of a text that was never on disk.
            record.update(trace=[], related=[], isFollowUp=True)
        return {
            "changes": [self._change(change, change.path in new_files) for change in patch],
            "outcomes": list(map(written, outcomes.of_findings + outcomes.follow_ups)),
            "followUps": later,
            "notes": rewrite.notes,
        }

    def _change(self, change: Change, is_new: bool) -> Record:
        first, last = change.hunk.old.start + 1, change.hunk.old.stop
        if not is_new:
            self._quotes.add(change.path, first, last)
        removed, added = marked(change.removed, change.added)
        return self._file(change.path) | {
            "operators": sorted(self._operators_at(change.path, first, last)),
            "line": first,
            "isNewFile": is_new,
            "removed": removed,
            "added": added,
        }
