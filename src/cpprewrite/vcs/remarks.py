"""What there is to say of each fix and finding, and of which function.

Line numbers differ from pass to pass and from part to part, so no description gives them.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.engine.results import AppliedFix, Finding, Rewrite
from cpprewrite.syntax.alignment import Hunk, changed_hunks, origin, split_lines
from cpprewrite.syntax.edits import Edit, apply_edits
from cpprewrite.syntax.shapes import one_line
from cpprewrite.vcs.outline import OutlineOf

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


def _site(finding: Finding, text: bytes) -> str:
    code = text[finding.start : finding.end].decode(errors="replace").replace("`", "'")
    return code and f"`{one_line(code, _LONGEST_QUOTE)}`"


class Remarks:
    def __init__(self, rewrite: Rewrite, outline: OutlineOf) -> None:
        self._changes = {change.path: change for change in rewrite.changes}
        self._withdrawn = {(w.finding.path, w.finding.message): w.reason for w in rewrite.withdrawn}
        self._edits: dict[str, dict[int, set[Edit]]] = defaultdict(lambda: defaultdict(set))
        for applied in rewrite.applied:
            for edit in applied.fix.edits:
                self._edits[edit.path][applied.pass_number].add(edit)
        self._outline = outline
        self._text = lru_cache(maxsize=128)(self._text_before)
        self._shifts = lru_cache(maxsize=128)(self._shifts_since)

    def widened(self, applied: AppliedFix) -> list[Remark]:
        """Variables; or else the expression, which a cast has made 64-bit."""
        fix = applied.fix
        if applied.finding.rule in OVERFLOW_RULES and not (fix.widened or fix.checked):
            site = _site(applied.finding, self._text(applied.finding.path, applied.pass_number))
            return [self._placed(applied, site or fix.summary)]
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
        why = finding.message.partition("; no automatic fix: ")[2] or finding.message
        if reason := self._withdrawn.get((finding.path, finding.message)):
            why = f"the fix was withdrawn: {reason}"
        elif finding.fix:
            why = "the fix needs review" if finding.fix.safety == "review" else "not fixed here"
        text = f"{_site(finding, self._rewritten(finding.path))} ({finding.rule}): {why}"
        return Remark(finding.path, self._outline(finding.path).scope_at(finding.line), text)

    def _placed(self, applied: AppliedFix, phrase: str) -> Remark:
        """A phrase may end in `(path:line)`. Otherwise it speaks of the finding's place."""
        path, line = applied.finding.path, applied.finding.line
        for other in applied.fix.paths | {path}:
            if place := re.search(rf" \({re.escape(other)}:(\d+)\)$", phrase):
                path, line, phrase = other, int(place[1]), phrase[: place.start()]
                break
        now = origin(self._shifts(path, applied.pass_number), line - 1)
        return Remark(path, self._outline(path).scope_at(now[-1] + 1 if now else line), phrase)

    def _rewritten(self, path: str) -> bytes:
        return self._changes[path].after if path in self._changes else b""

    def _shifts_since(self, path: str, pass_number: int) -> list[Hunk]:
        """They lead from the lines that a pass saw to those of the rewritten file."""
        texts = self._rewritten(path), self._text(path, pass_number)
        return changed_hunks(*map(split_lines, texts))

    def _text_before(self, path: str, pass_number: int) -> bytes:
        change = self._changes.get(path)
        if change is None or change.before is None:
            return b""
        text = change.before
        for number, edits in sorted(self._edits[path].items()):
            if number < pass_number:
                text = apply_edits(text, edits)
        return text
