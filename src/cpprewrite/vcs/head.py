"""Rewrites HEAD, whatever the working tree holds."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import replace

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.engine.results import FileChange, Finding, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import SOURCE_SUFFIXES
from cpprewrite.vcs.git import Repository
from cpprewrite.vcs.wording import first_few


class Head:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._root = repository.root
        self.commit = repository.settled_head()
        self._committed = repository.entries(self.commit)
        self._uncommitted = {p for p in repository.uncommitted() if p.endswith(SOURCE_SUFFIXES)}
        self._untracked = self._uncommitted - self._committed.keys()
        self._out_of_reach: set[str] = set()

    def rewrite(self, analysis: Analysis) -> Rewrite:
        """Works out the fixes to HEAD. Call `overlay_on` with the analysis first."""
        result = rewrite(analysis, self._can_commit)
        result.changes = self._against_head(result)
        result.notes += self._notes()
        return result

    def require_as_read(self, result: Rewrite) -> None:
        repository = self._repository
        as_read = {c.path: c.before for c in result.changes if c.before is not None}
        if stale := repository.differing(self.commit, repository.tree_with(self.commit, as_read)):
            raise CppRewriteError(
                f"{first_few(stale)}: not the same as in HEAD, though git shows no change; "
                "look for an edit made just now, --assume-unchanged, or unnormalised line ends"
            )

    def overlay_on(self, analysis: Analysis) -> None:
        """Lays HEAD's texts over the analysis's uncommitted files.

        An untracked file counts as empty, unless a fix would add it: `apply` may have.
        """
        texts = {
            path: b""
            if path in self._untracked
            else self._repository.checked_out(self.commit, path)
            for path in sorted(self._uncommitted)
            if not (self._root / path).is_symlink()
        }
        if texts:
            analysis.update(texts)
        if self._untracked:
            fixes = (
                finding.fix
                for finding in analysis.report(merges_alike=False).findings
                if finding.fix
            )
            wanted = {path for fix in fixes for path, _ in fix.new_files} & self._untracked
            analysis.update(dict.fromkeys(wanted))

    def _can_commit(self, finding: Finding) -> bool:
        """Whether the fix keeps clear of links, submodules and ignored files."""
        outside = {
            path
            for path in (finding.fix.paths if finding.fix else ())
            if not self._committed.get(path, ("",))[0].startswith("100")
            and path not in self._uncommitted
            and os.path.lexists(self._root / path)
        }
        self._out_of_reach |= outside
        return not outside

    def _against_head(self, result: Rewrite) -> list[FileChange]:
        """The changes relative to HEAD, where an untracked header that the fixes include is new."""
        changes = {
            change.path: replace(change, before=None) if change.path in self._untracked else change
            for change in result.changes
        }
        added = b"".join(edit.text for each in result.applied for edit in each.fix.edits)
        for path in sorted(self._untracked - changes.keys()):
            name = os.fsencode(posixpath.basename(path))
            if any(lead + name + b'"' in added for lead in (b'#include "', b"/")):
                changes[path] = FileChange(path, None, (self._root / path).read_bytes())
        return list(changes.values())

    def _notes(self) -> Iterator[str]:
        if paths := self._uncommitted:
            yield f"built from HEAD, without your uncommitted changes to {first_few(paths)}"
        if paths := {p for p in self._uncommitted if not os.path.lexists(self._root / p)}:
            yield f"not searched, being deleted in the working tree: {first_few(paths)}"
        if paths := self._out_of_reach:
            named = first_few(paths)
            yield f"left out the fixes that edit {named}: not committed in this repository"
