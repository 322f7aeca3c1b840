"""What there is to say of each fix and finding, and of which function.

Line numbers differ from pass to pass and from part to part, so no description gives them.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.engine.results import AppliedFix, Finding, Rewrite
from cpprewrite.syntax.edits import Edit, apply_edits
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.shapes import one_line
from cpprewrite.vcs.outline import Outline

OVERFLOW_RULES = ("narrowing", "product-overflow", "thread-index", "loop-counter", "launch-dims")
_LONGEST_QUOTE = 70


class Remark(NamedTuple):
    """`scope` names the function or class, if there is one."""

    path: str
    scope: str
    text: str


def split_summary(summary: str) -> tuple[str, list[str]]:
    """What a fix does, and its reasons to be reviewed."""
    action, _, reasons = summary.partition(" (review: ")
    return action, reasons.removesuffix(")").split("; ") if reasons else []


class Remarks:
    def __init__(self, rewrite: Rewrite, dialect: Dialect) -> None:
        self._changes = {change.path: change for change in rewrite.changes}
        self._withdrawn = {(w.finding.path, w.finding.message): w.reason for w in rewrite.withdrawn}
        self._edits: dict[str, dict[int, set[Edit]]] = defaultdict(lambda: defaultdict(set))
        for applied in rewrite.applied:
            for edit in applied.fix.edits:
                self._edits[edit.path][applied.pass_number].add(edit)
        self._outline = lru_cache(maxsize=128)(lambda path, text: Outline(path, text, dialect))
        self._text = lru_cache(maxsize=128)(self._text_before)

    def widened(self, applied: AppliedFix) -> list[Remark]:
        """Variables; or else the expression, which a cast has made 64-bit."""
        fix = applied.fix
        if applied.finding.rule in OVERFLOW_RULES and not (fix.widened or fix.checked):
            return [self._placed(applied, self._site(applied) or fix.summary)]
        return [self._placed(applied, phrase) for phrase in fix.widened]

    def checked(self, applied: AppliedFix) -> list[Remark]:
        return [self._placed(applied, phrase) for phrase in applied.fix.checked]

    def other(self, applied: AppliedFix) -> list[Remark]:
        fix = applied.fix
        if applied.finding.rule in OVERFLOW_RULES or fix.widened or fix.checked:
            return []
        return [self._placed(applied, split_summary(fix.summary)[0])]

    def review(self, applied: AppliedFix) -> list[Remark]:
        if applied.fix.safety == "safe":
            return []
        action, reasons = split_summary(applied.fix.summary)
        return [self._placed(applied, reason) for reason in reasons or [action]]

    def unfixed(self, finding: Finding) -> Remark:
        """Of a finding that the rewrite left."""
        text = finding.message
        if reason := self._withdrawn.get((finding.path, finding.message)):
            text += f" (its fix was withdrawn: {reason})"
        elif finding.fix:
            text += " (its fix needs review)" if finding.fix.safety == "review" else " (not taken)"
        change = self._changes.get(finding.path)
        outline = self._outline(finding.path, change.after if change else b"")
        return Remark(finding.path, outline.scope_at(finding.line), text)

    def _placed(self, applied: AppliedFix, phrase: str) -> Remark:
        """A phrase may end in `(path:line)`. Otherwise it speaks of the finding's place."""
        path, line = applied.finding.path, applied.finding.line
        for other in applied.fix.paths | {path}:
            if place := re.search(rf" \({re.escape(other)}:(\d+)\)$", phrase):
                path, line, phrase = other, int(place[1]), phrase[: place.start()]
                break
        outline = self._outline(path, self._text(path, applied.pass_number))
        return Remark(path, outline.scope_at(line), phrase)

    def _site(self, applied: AppliedFix) -> str:
        finding = applied.finding
        code = self._text(finding.path, applied.pass_number)[finding.start : finding.end]
        quote = one_line(code.decode(errors="replace").replace("`", "'"), _LONGEST_QUOTE)
        return quote and f"`{quote}`"

    def _text_before(self, path: str, pass_number: int) -> bytes:
        change = self._changes.get(path)
        if change is None or change.before is None:
            return b""
        text = change.before
        for number, edits in sorted(self._edits[path].items()):
            if number < pass_number:
                text = apply_edits(text, edits)
        return text
