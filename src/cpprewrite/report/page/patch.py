"""The patch that `diff` prints, with the fixes that made each of its changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from cpprewrite.engine.results import AppliedFix, Finding, Rewrite
from cpprewrite.engine.verification.draft import Draft, Revision, with_fixes
from cpprewrite.syntax.alignment import Hunk, changed_hunks, origin, split_lines

# The first and the last, counting from 1.
Lines = tuple[int, int]


@dataclass(eq=False)
class Change:
    """A run of changed lines. `fixes` are indices of `Patch.applied`."""

    path: str
    hunk: Hunk
    removed: list[bytes]
    added: list[bytes]
    fixes: set[int] = field(default_factory=set)

    def distance(self, lines: Lines) -> float:
        """The distance to `lines` in lines of the original. An insertion lies between two."""
        old = self.hunk.old
        first, last = (old.start + 1, old.stop) if old else (old.start + 0.5, old.start + 0.5)
        return max(0, first - lines[1], lines[0] - last)


class Patch:
    """A rewrite as runs of changed lines.

    Each finding in `applied` has its place in the files on disk, whichever pass found it.
    """

    def __init__(self, rewrite: Rewrite) -> None:
        self.rewrite = rewrite
        self.applied: list[AppliedFix] = []
        self.changes: dict[str, list[Change]] = {}
        for file in rewrite.changes:
            old, new = split_lines(file.before or b""), split_lines(file.after)
            self.changes[file.path] = [
                Change(file.path, hunk, [old[n] for n in hunk.old], [new[n] for n in hunk.new])
                for hunk in changed_hunks(old, new)
            ]
        for path, edited in self._replay().items():
            _attribute(self.changes.get(path, []), edited)

    def __iter__(self) -> Iterator[Change]:
        return (change for changes in self.changes.values() for change in changes)

    def at(self, path: str, lines: Lines) -> list[Change]:
        """The changes to these lines, and the insertions next to them."""
        return [change for change in self.changes.get(path, ()) if change.distance(lines) < 1]

    def original_lines(self, path: str, line: int) -> range:
        """The original lines that a line of the rewritten file came from."""
        lines = origin([change.hunk for change in self.changes.get(path, ())], line - 1)
        return range(lines.start + 1, lines.stop + 1)

    def _replay(self) -> dict[str, dict[Lines, set[int]]]:
        """Fills `applied`. Gives, for each file, the original lines that each fix edits."""
        edited: dict[str, dict[Lines, set[int]]] = defaultdict(lambda: defaultdict(set))
        draft: Draft = {
            file.path: Revision(file.before, file.before)
            for file in self.rewrite.changes
            if file.before is not None
        }
        for _, group in groupby(self.rewrite.applied, key=lambda each: each.pass_number):
            steps = list(group)
            for index, step in enumerate(steps, len(self.applied)):
                self.applied.append(replace(step, finding=_on_disk(step.finding, draft)))
                for path, _text in step.fix.new_files:
                    edited[path][1, 1].add(index)
                for edit in step.fix.edits:
                    if revision := draft.get(edit.path):
                        edited[edit.path][revision.original_lines(edit.start, edit.end)].add(index)
            draft = with_fixes(draft, [step.fix for step in steps])
        return edited


def _on_disk(finding: Finding, draft: Draft) -> Finding:
    revision = draft.get(finding.path)
    if not revision or not revision.layers:
        return finding
    start, end = revision.origin(finding.start, finding.end)
    line, end_line = revision.original_lines(finding.start, finding.end)
    return replace(finding, start=start, end=end, line=line, end_line=end_line)


def _attribute(changes: Sequence[Change], edited: dict[Lines, set[int]]) -> None:
    """Gives each change its fixes by nearness, since formatting moves it off their lines."""
    for lines, fixes in edited.items() if changes else ():
        distances = [change.distance(lines) for change in changes]
        least = min(distances)
        for change, distance in zip(changes, distances, strict=True):
            if distance == least:
                change.fixes |= fixes
    for change in changes:
        change.fixes = change.fixes or edited[min(edited, key=change.distance)]
