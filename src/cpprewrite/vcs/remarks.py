"""The remarks that a description makes on each fix and finding, by function.

Line numbers differ from pass to pass and from part to part, so no description gives them.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.engine.results import OVERFLOW_RULES, AppliedFix, Finding, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.sources import Read
from cpprewrite.syntax.edits import Edit, apply_edits
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.shapes import one_line
from cpprewrite.vcs.outline import Outline

_LONGEST_QUOTE = 70
_PLACED = re.compile(r"(.*) \(((?:[^()]|\([^()]*\))+):(\d+)\)", re.DOTALL)


class Remark(NamedTuple):
    """One phrase about a file. `scope` names the function or class, if there is one."""

    path: str
    scope: str
    text: str


def _site(finding: Finding, text: bytes) -> str:
    code = text[finding.start : finding.end].decode(errors="replace").replace("`", "'")
    return code and f"`{one_line(code, _LONGEST_QUOTE)}`"


class Remarks:
    def __init__(self, rewrite: Rewrite, dialect: Dialect, read: Read) -> None:
        """Takes a rewrite, and `read` for the files that it did not change."""
        self._changes = {change.path: change for change in rewrite.changes}
        self._withdrawn = {(w.finding.path, w.finding.message): w.reason for w in rewrite.withdrawn}
        self._edits: dict[str, dict[int, set[Edit]]] = defaultdict(lambda: defaultdict(set))
        for applied in rewrite.applied:
            for edit in applied.fix.edits:
                self._edits[edit.path][applied.pass_number].add(edit)
        self._read = read
        self._outline = lru_cache(maxsize=128)(lambda path, text: Outline(path, text, dialect))
        self._text = lru_cache(maxsize=128)(self._text_before)

    def widened(self, applied: AppliedFix) -> list[Remark]:
        """Remarks on the variables that a fix widens, or else on the expression that it casts."""
        fix = applied.fix
        if applied.finding.rule in OVERFLOW_RULES and not (fix.widened or fix.checked):
            site = _site(applied.finding, self._text(applied.finding.path, applied.pass_number))
            return [self._placed(applied, site or fix.summary)]
        return [self._listed(applied, phrase) for phrase in fix.widened]

    def checked(self, applied: AppliedFix) -> list[Remark]:
        return [self._listed(applied, phrase) for phrase in applied.fix.checked]

    def other(self, applied: AppliedFix) -> list[Remark]:
        fix = applied.fix
        if applied.finding.rule in OVERFLOW_RULES or fix.widened or fix.checked:
            return []
        return [self._placed(applied, fix.summary)]

    def review(self, applied: AppliedFix) -> list[Remark]:
        return [] if applied.fix.safety == "safe" else [self._placed(applied, applied.fix.summary)]

    def unfixed(self, finding: Finding) -> Remark:
        """The remark on a finding that the rewrite left."""
        why = finding.message
        if reason := self._withdrawn.get((finding.path, finding.message)):
            why = f"the fix was withdrawn: {reason}"
        elif finding.fix:
            why = "the fix needs review" if finding.fix.safety == "review" else "not fixed here"
        change = self._changes.get(finding.path)
        text = change.after if change else self._text(finding.path, 1)
        scope = self._outline(finding.path, text).scope_at(finding.line)
        return Remark(finding.path, scope, f"{_site(finding, text)} ({finding.rule}): {why}")

    def _placed(
        self, applied: AppliedFix, text: str, place: tuple[str, int] | None = None
    ) -> Remark:
        """A remark on the function at `place`, by default the finding's.

        `place` is a path and a line of the text that the fix's pass saw.
        """
        path, line = place or (applied.finding.path, applied.finding.line)
        outline = self._outline(path, self._text(path, applied.pass_number))
        return Remark(path, outline.scope_at(line), text)

    def _listed(self, applied: AppliedFix, phrase: str) -> Remark:
        """The remark for a phrase of `Fix.widened` or `.checked`. It may end in `(path:line)`."""
        if parts := _PLACED.fullmatch(phrase):
            return self._placed(applied, parts[1], (parts[2], int(parts[3])))
        return self._placed(applied, phrase)

    def _text_before(self, path: str, pass_number: int) -> bytes:
        change = self._changes.get(path)
        if change is None:
            try:
                return self._read(path)
            except CppRewriteError:
                return b""
        if change.before is None:
            return change.after
        text = change.before
        for number, edits in sorted(self._edits[path].items()):
            if number < pass_number:
                text = apply_edits(text, edits)
        return text
