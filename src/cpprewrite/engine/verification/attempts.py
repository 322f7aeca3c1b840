"""The fixes that a run has taken so far, and the text that they make."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cpprewrite.engine.results import Finding
from cpprewrite.engine.verification.draft import Draft
from cpprewrite.rewrite.edits.fix import Fix


class Site(NamedTuple):
    """A finding's place in the original text, which is the same in every pass."""

    rule: str
    path: str
    span: tuple[int, int]


@dataclass(frozen=True)
class Step:
    """A fix that was taken. `base` is the draft that its pass began with."""

    finding: Finding
    fix: Fix
    pass_number: int
    base: Draft

    @property
    def site(self) -> Site:
        return site_of(self.finding, self.base)

    @property
    def original_line(self) -> int:
        finding, revision = self.finding, self.base.get(self.finding.path)
        return revision.original_lines(finding.start, finding.end)[0] if revision else finding.line

    def spans_in(self, draft: Draft) -> list[tuple[str, int, int]]:
        """Where the fix's edits stand in a later draft."""
        return [
            (edit.path, *draft[edit.path].span_of(edit, len(self.base[edit.path].layers)))
            for edit in self.fix.edits
        ]


@dataclass
class Attempt:
    """A draft, with the fixes that made it.

    `left_waiting` counts the fixes that the cap on passes kept out.
    """

    draft: Draft
    steps: list[Step] = field(default_factory=list)
    left_waiting: int = 0


def site_of(finding: Finding, draft: Draft) -> Site:
    revision = draft.get(finding.path)
    span = (finding.start, max(finding.end, finding.start + 1))
    return Site(finding.rule, finding.path, revision.origin(*span) if revision else span)
