"""Asks about each fix."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable

from cpprewrite.cli.console import tell, wants_colour
from cpprewrite.engine.results import FileChange, Finding
from cpprewrite.report.diff import coloured, unified_diff
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.syntax.edits import Edit, apply_edits

_HELP = (
    "yes: make it; no: skip it; all: make it and the rest; quit: make only those accepted so far"
)


class Reviewer:
    """An approval for `rewrite` that asks the user.

    `blocked` picks, from the paths that it is given, those that may not be edited.
    """

    def __init__(
        self, read: Callable[[str], bytes], blocked: Callable[[Iterable[str]], list[str]]
    ) -> None:
        self._read = read
        self._blocked = blocked
        self._for_the_rest: bool | None = None
        # By a file and its text, which stays the same until the pass ends.
        self._accepted: dict[tuple[str, bytes], set[Edit]] = defaultdict(set)

    def __call__(self, finding: Finding) -> bool:
        fix = finding.fix
        if fix is None or self._for_the_rest is False:
            return False
        place = f"{finding.path}:{finding.line}"
        if dirty := self._blocked(edit.path for edit in fix.edits):
            tell(f"Skipped the fix at {place}: {dirty[0]} has uncommitted changes (--allow-dirty)")
            return False
        if self._for_the_rest:
            return True
        patch = unified_diff(self._changes(fix))
        if fix.edits and not patch:
            return True  # It is part of a fix that was accepted.
        tell("", f"{place}: {finding.message} [{finding.rule}]", f"{fix.safety}: {fix.summary}")
        _show(patch)
        tell(*(f"It needs the new file {path}." for path, _ in fix.new_files))
        answer = _ask()
        if answer in ("all", "quit"):
            self._for_the_rest = answer == "all"
        if answer == "yes":
            for edit in fix.edits:
                self._accepted[edit.path, self._read(edit.path)].add(edit)
        return answer in ("yes", "all")

    def _changes(self, fix: Fix) -> list[FileChange]:
        """What the fix adds to those accepted."""
        changes = []
        for path in sorted({edit.path for edit in fix.edits}):
            text, own = self._read(path), {edit for edit in fix.edits if edit.path == path}
            accepted = self._accepted[path, text]
            if any(new.conflicts_with(old) for new in own - accepted for old in accepted):
                accepted.clear()  # The verifier withdrew a fix, and the passes began again.
            changes.append(
                FileChange(path, apply_edits(text, accepted), apply_edits(text, accepted | own))
            )
        return changes


def _show(patch: bytes) -> None:
    if wants_colour(sys.stderr):
        print(coloured(patch), end="", file=sys.stderr)
    else:
        tell(*patch.decode(errors="replace").splitlines())


def _ask() -> str:
    """Prompts for yes, no, all or quit. The end of the input counts as `quit`."""
    while True:
        print("Make this fix? [y]es, [n]o, [a]ll, [q]uit: ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline() if sys.stdin else b""
        if not line or not sys.stdin.isatty():
            tell("")
        typed = line.decode(errors="replace").strip().lower() if line else "quit"
        for answer in ("yes", "no", "all", "quit"):
            if typed in (answer, answer[0]):
                return answer
        tell(_HELP)
