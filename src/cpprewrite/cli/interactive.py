"""Asks about each fix."""

import sys
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher

from cpprewrite.cli.console import tell, wants_colour
from cpprewrite.engine.results import FileChange, Finding
from cpprewrite.report.diff import unified_diff
from cpprewrite.rewrite.fix import Fix
from cpprewrite.syntax.edits import apply_edits

_COLOURS = {"+": "\x1b[32m", "-": "\x1b[31m", "@": "\x1b[36m"}
_HELP = (
    "yes: make it; no: skip it; all: make it and the rest; quit: make only those accepted so far"
)


class Reviewer:
    """An approval for `rewrite`. `blocked` gives those of some paths that may not be edited."""

    def __init__(
        self, read: Callable[[str], bytes], blocked: Callable[[Iterable[str]], list[str]]
    ) -> None:
        self._read = read
        self._blocked = blocked
        self._for_the_rest: bool | None = None
        self._answers: dict[tuple[str, str, int, str], bool] = {}
        self._first_seen: dict[str, bytes] = {}

    def __call__(self, finding: Finding) -> bool:
        site = (finding.rule, finding.path, self._first_line(finding), finding.message)
        if site not in self._answers:
            self._answers[site] = finding.fix is not None and self._decide(finding, finding.fix)
        return self._answers[site]

    def _first_line(self, finding: Finding) -> int:
        """A refused fix comes up again in each pass, by then perhaps on another line."""
        text, index = self._read(finding.path), finding.line - 1
        first = self._first_seen.setdefault(finding.path, text)
        if first == text:
            return index
        opcodes = SequenceMatcher(None, first.split(b"\n"), text.split(b"\n")).get_opcodes()
        for _, old, old_end, new, new_end in opcodes:
            if new <= index < new_end:
                return min(old + index - new, max(old, old_end - 1))
        return index

    def _decide(self, finding: Finding, fix: Fix) -> bool:
        if self._for_the_rest is False:
            return False
        place = f"{finding.path}:{finding.line}"
        if dirty := self._blocked(edit.path for edit in fix.edits):
            tell(f"Skipped the fix at {place}: {dirty[0]} has uncommitted changes (--allow-dirty)")
            return False
        if self._for_the_rest:
            return True
        tell("", f"{place}: {finding.message} [{finding.rule}]", f"{fix.safety}: {fix.summary}")
        self._show(fix)
        answer = _ask()
        if answer in ("all", "quit"):
            self._for_the_rest = answer == "all"
        return answer in ("yes", "all")

    def _show(self, fix: Fix) -> None:
        changes = []
        for path in sorted({edit.path for edit in fix.edits}):
            edits = [edit for edit in fix.edits if edit.path == path]
            changes.append(FileChange(path, self._read(path), apply_edits(self._read(path), edits)))
        for line in unified_diff(changes).decode(errors="replace").splitlines():
            shown = "".join(c if c.isprintable() or c == "\t" else "\ufffd" for c in line)
            colour = wants_colour(sys.stderr) and _COLOURS.get(line[:1])
            tell(f"{colour}{shown}\x1b[0m" if colour else shown)
        tell(*(f"It also adds the file {path}." for path, _ in fix.new_files))


def _ask() -> str:
    """The end of the input counts as `quit`."""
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
