"""The checks that every fix must pass, with or without a compiler."""

import os.path
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from cpprewrite.engine.verification.blame import Complaint, culprits
from cpprewrite.engine.verification.draft import Draft, Revision
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.tree import SourceFile, UnreadableSource


def new_file_obstacle(fix: Fix, draft: Draft, root: Path) -> str | None:
    """Why the fix cannot add its files. One that is there with the same code serves as it is."""
    for path, text in fix.new_files:
        file = root / path
        if not Path(os.path.realpath(file)).is_relative_to(root.resolve()):
            return f"it would add {path}, which is outside the root"
        if any(os.path.lexists(folder) and not folder.is_dir() for folder in file.parents):
            return f"it would add {path}, but a file stands in the place of its folder"
        if path in draft or os.path.lexists(file):
            there = draft[path].text if path in draft else file.is_file() and file.read_bytes()
            if there is False or _without_layout(there) != _without_layout(text):
                return f"it would overwrite {path}"
    return None


def _without_layout(text: bytes) -> bytes:
    return text.removeprefix(BOM_UTF8).translate(None, b" \t\r\n\\")


def parse_breakers(fixes: Sequence[Fix], draft: Draft, dialect: Dialect) -> dict[Fix, str]:
    """The fixes that add a parse error."""
    by_path = defaultdict(list)
    for fix in fixes:
        for path in sorted({edit.path for edit in fix.edits}):
            by_path[path].append(fix)
    rejected: dict[Fix, str] = {}
    pending = list(by_path)
    while pending:
        path = pending.pop()
        kept = [fix for fix in by_path[path] if fix not in rejected]
        found = culprits(kept, _ParseCheck(path, draft[path].text, dialect))
        rejected |= found
        # What is left of their other files has not been parsed yet.
        pending += sorted({e.path for fix in found for e in fix.edits} - {path, *pending})
    return rejected


class _ParseCheck:
    def __init__(self, path: str, text: bytes, dialect: Dialect) -> None:
        self._path = path
        self._text = text
        self._dialect = dialect
        self._known = cache(partial(self._unparsed, text))

    def __call__(self, fixes: list[Fix]) -> list[Complaint]:
        edits = (edit for fix in fixes for edit in fix.edits if edit.path == self._path)
        revision = Revision(self._text, self._text).edited(edits)
        spans = (revision.origin(*span) for span in self._unparsed(revision.text))
        return [
            Complaint(f"{self._path} would no longer parse", self._path, start)
            for start, end in spans
            if not self._was_unparsed(start, end)
        ]

    def _was_unparsed(self, start: int, end: int) -> bool:
        # A missing token has no width, but comes back from `origin` as one byte.
        return any(first <= start and end <= max(last, first + 1) for first, last in self._known())

    def _unparsed(self, text: bytes) -> list[tuple[int, int]]:
        try:
            return SourceFile(self._path, text, self._dialect).unparsed
        except UnreadableSource:
            return [(0, len(text))]
