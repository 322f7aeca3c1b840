"""What a patch does about each finding."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from cpprewrite.engine.results import AppliedFix, Covered, Finding, Span
from cpprewrite.report.page.patch import Change, Patch
from cpprewrite.report.sources import Source

Sources = Callable[[str], Source | None]


@dataclass
class Outcome:
    """What the patch does about one finding.

    A finding is `settled` when other fixes do away with it, so that its own is not made.
    """

    state: Literal["made", "partly", "settled", "withdrawn", "left"] = "left"
    applied: list[AppliedFix] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    reason: str = ""


def _sites(finding: Finding) -> list[Covered]:
    """The finding's own site, then the sites that a report shows with it."""
    own = Covered(finding.rule, Span(finding.path, finding.start, finding.end))
    return [own, *finding.alike, *finding.covers]


class Outcomes:
    """The outcome of each finding, in `of_findings`, and of each fix with none, in `follow_ups`.

    A follow-up answers a hazard that an earlier fix brought about or uncovered.
    """

    def __init__(self, findings: Sequence[Finding], patch: Patch, sources: Sources) -> None:
        self._patch, self._sources = patch, sources
        self._fixed: set[Covered] = set()
        self._remaining = set(self._remaining_lines())
        self._withdrawn = {
            (each.finding.rule, each.finding.path, each.finding.line): each.reason
            for each in patch.rewrite.withdrawn
        }
        self.of_findings = [Outcome() for _ in findings]
        self.follow_ups: list[Outcome] = []
        self._hand_out(findings)
        for finding, outcome in zip(findings, self.of_findings, strict=True):
            self._conclude(finding, outcome)

    def _hand_out(self, findings: Sequence[Finding]) -> None:
        """Gives each applied fix, with its changes, to the finding whose site it was made for."""
        owners: dict[tuple[str, str], dict[Covered, Outcome]] = defaultdict(dict)
        for finding, outcome in zip(findings, self.of_findings, strict=True):
            for site in _sites(finding):
                owners[site.rule, site.span.path][site] = outcome
        made: dict[int, list[Change]] = defaultdict(list)
        for change in self._patch:
            for fix in change.fixes:
                made[fix].append(change)
        for index, applied in enumerate(self._patch.applied):
            found = applied.finding
            candidates = owners[found.rule, found.path]
            if closest := _closest(_sites(found)[0], candidates):
                self._fixed.add(closest)
                outcome = candidates[closest]
            else:
                self.follow_ups.append(outcome := Outcome("made"))
            outcome.applied.append(applied)
            outcome.changes += made[index]

    def _conclude(self, finding: Finding, outcome: Outcome) -> None:
        unfixed = [site for site in _sites(finding) if site not in self._fixed]
        places = [(rule, span.path, self._line(span)) for rule, span in unfixed]
        outcome.reason = next(filter(None, map(self._withdrawn.get, places)), "")
        remains = not self._patch.changes or not self._remaining.isdisjoint(places)
        if outcome.applied:
            outcome.state = "partly" if remains else "made"
        elif remains:
            outcome.state = "withdrawn" if outcome.reason else "left"
        else:
            outcome.state = "settled"
            lines = [(finding.path, finding.line), *((n.path, n.line) for n in finding.related)]
            for edit in finding.fix.edits if finding.fix else ():
                lines.append((edit.path, self._line(Span(edit.path, edit.start, edit.end))))
            outcome.changes = [c for path, n in lines for c in self._patch.at(path, (n, n))]

    def _line(self, span: Span) -> int:
        source = self._sources(span.path)
        return source.position(span.start)[0] if source else 0

    def _remaining_lines(self) -> Iterator[tuple[str, str, int]]:
        """The rule, file and original line of each site that is reported after the patch."""
        rewritten = {file.path: Source(file.after) for file in self._patch.rewrite.changes}
        for finding in self._patch.rewrite.remaining:
            for rule, span in _sites(finding):
                source = rewritten.get(span.path)
                line = source.position(span.start)[0] if source else self._line(span)
                yield from (
                    (rule, span.path, n) for n in self._patch.original_lines(span.path, line)
                )


def _closest(site: Covered, candidates: dict[Covered, Outcome]) -> Covered | None:
    """The candidate that best overlaps `site`, which earlier passes may have grown or shrunk."""
    if site in candidates:
        return site
    _, start, end = site.span
    return min(
        (each for each in candidates if each.span.start < end and start < each.span.end),
        key=lambda each: abs(each.span.start - start) + abs(each.span.end - end),
        default=None,
    )
