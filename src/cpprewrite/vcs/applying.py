"""Makes a rewrite in the working tree, all or nothing, and perhaps commits it on a new branch."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import git_top_level
from cpprewrite.engine.fixing.rewriting import Approval, rewrite
from cpprewrite.engine.results import FileChange, Finding, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.checkouts import Checkouts
from cpprewrite.vcs.description import Describer
from cpprewrite.vcs.git import CommandFailed, Repository
from cpprewrite.vcs.journal import FOLDER, Journal, real_changes
from cpprewrite.vcs.wording import first_few

_ABSENT = ("0", "")


class _SkipFlaggedFiles:
    """An approval that turns down fixes to skip-worktree and assume-unchanged files.

    Such a file may hold changes that git does not show, and staging it would clear its bit.
    """

    def __init__(self, root: Path, approve: Approval | None) -> None:
        self._root = root
        self._checkouts = Checkouts(root)
        self._approve = approve
        self._spared: dict[str, set[str]] = defaultdict(set)

    def __call__(self, finding: Finding) -> bool:
        fix = finding.fix
        written = {edit.path for edit in fix.edits} if fix else set()
        written |= {p for p, _ in (fix.new_files if fix else ()) if not (self._root / p).exists()}
        bits = {path: bit for path in written if (bit := self._checkouts.bit_of(path))}
        for path, bit in bits.items():
            self._spared[bit].add(path)
        return not bits and (self._approve is None or self._approve(finding))

    def notes(self) -> Iterator[str]:
        for bit, paths in sorted(self._spared.items()):
            yield (
                f"left out the fixes that edit {first_few(paths)}: marked {bit} in git; "
                f"`git update-index --no-{bit} FILE` lifts that"
            )


@dataclass(frozen=True)
class _Switch:
    """The git side of a run: the branch's commit, and index entries as they are and will be."""

    branch: str
    commit: str
    index_before: dict[str, tuple[str, str]]
    index_after: dict[str, tuple[str, str]]

    def make(self, repository: Repository) -> None:
        repository.move_branches({self.branch: (None, self.commit)})
        repository.set_index(self.index_after, self.commit)
        origin = repository.current_branch() or repository.ask("rev-parse", "HEAD")
        # `git switch -` finds the way back from this wording.
        reason = f"checkout: moving from {origin} to {self.branch}"
        repository.run("symbolic-ref", "-m", reason, "HEAD", f"refs/heads/{self.branch}")

    def undo(self, repository: Repository) -> None:
        if repository.resolve(f"refs/heads/{self.branch}") != self.commit:
            return
        staged = repository.staged()
        before = {
            path: entry
            for path, entry in self.index_before.items()
            if staged.get(path) == tuple(self.index_after[path])
        }
        if before:
            repository.set_index(before, self.commit)
        repository.move_branches({self.branch: (self.commit, None)})


def require_new_branch(root: Path, branch: str) -> None:
    """Raises for all that can be known to stop `--branch` before the analysis starts."""
    repository = Repository(root)
    repository.settled_head()
    repository.require_identity()
    repository.require_branch_name(branch)
    if repository.resolve(f"refs/heads/{branch}"):
        raise CppRewriteError(f"a branch named '{branch}' already exists")


def undo_interrupted(root: Path) -> int | None:
    """Takes back a run that did not end, and counts the files restored. None if there is none."""
    journal = Journal(root)
    if not journal.exists:
        return None
    with journal.locked():
        return _undo(root, journal)


def _undo(root: Path, journal: Journal, *, is_own: bool = False) -> int | None:
    if memo := journal.memo():
        switch, repository = _Switch(**memo), Repository(root)
        # The switch is the last step. The user may have left the branch since.
        if repository.current_branch() == switch.branch or (
            not journal.restorable(is_own=is_own) and journal.has_written_all()
        ):
            journal.close()
            return None
        switch.undo(repository)
    return journal.undo(is_own=is_own)


def apply_fixes(
    analysis: Analysis,
    *,
    branch: str | None = None,
    allow_dirty: bool = False,
    approve: Approval | None = None,
) -> Rewrite:
    """Works out the fixes and writes them.

    Call `undo_interrupted` and `require_new_branch` before starting the analysis.
    """
    root = analysis.settings.root
    approval = _SkipFlaggedFiles(root, approve)
    result, message = rewrite(analysis, approval), ""
    result.notes += approval.notes()
    if branch and result.changes:
        paths = [change.path for change in result.changes]
        describer = Describer(result, analysis.profile, analysis.profile.dialect, analysis.read)
        message = describer.describe(result.applied, paths).commit_message
    apply_changes(root, result.changes, allow_dirty=allow_dirty, branch=branch, message=message)
    return result


def apply_changes(
    root: Path,
    changes: Sequence[FileChange],
    *,
    allow_dirty: bool = False,
    branch: str | None = None,
    message: str = "",
) -> None:
    """Writes the changes. On any error the files, index and branches stay as they were."""
    changes = real_changes(root, changes)
    if not changes:
        return
    existing = [change.path for change in changes if change.before is not None]
    if not allow_dirty and (dirty := Checkouts(root).uncommitted(existing)):
        raise CppRewriteError(
            f"uncommitted changes in {first_few(dirty)}; "
            "commit or stash them, or pass --allow-dirty"
        )
    switch = _prepare(Repository(root), changes, branch, message) if branch else None
    journal = Journal(root)
    with journal.locked():
        if journal.exists:
            raise CppRewriteError(f"{FOLDER} holds an interrupted run; run `apply --undo` first")
        try:
            journal.write(changes, asdict(switch) if switch else None)
            if switch:
                switch.make(Repository(root))
        except BaseException as error:
            _undo(root, journal, is_own=True)
            if isinstance(error, OSError):
                place = error.filename2 or error.filename or root
                raise CppRewriteError(f"{place}: {error.strerror}; nothing was changed") from error
            raise
        journal.close()


def _prepare(
    repository: Repository, changes: Sequence[FileChange], branch: str, message: str
) -> _Switch:
    head = repository.settled_head()
    committed, staged = repository.entries(head), repository.staged()
    for change in changes:
        in_submodule = git_top_level((repository.root / change.path).parent) != repository.top
        if in_submodule or (change.before is not None and change.path not in committed):
            raise CppRewriteError(
                f"{change.path} is not committed in this repository, so --branch cannot commit "
                "the fixes alone; commit or exclude it"
            )
    commit = repository.commit(_tree_with_fixes(repository, head, changes), head, message)
    after = repository.entries(commit)
    # What the user has staged in these files stays staged, on top of the fixes.
    if restaged := [c for c in changes if staged.get(c.path) not in (None, committed.get(c.path))]:
        index = repository.ask("write-tree")
        merged = repository.entries(_tree_with_fixes(repository, index, restaged))
        after |= {change.path: merged[change.path] for change in restaged}
    return _Switch(
        branch,
        commit,
        {change.path: staged.get(change.path, _ABSENT) for change in changes},
        {change.path: after[change.path] for change in changes},
    )


def _tree_with_fixes(repository: Repository, tree: str, changes: Sequence[FileChange]) -> str:
    """`tree` with the fixes, and without whatever else the working files hold."""
    as_read = {change.path: change.before for change in changes if change.before is not None}
    contents = {change.path: change.after for change in changes}
    for path in repository.differing(tree, repository.tree_with(tree, as_read)):
        versions = (repository.checked_out(tree, path), as_read[path], contents[path])
        with tempfile.TemporaryDirectory(prefix="cpprewrite-") as scratch:
            files = [Path(scratch, name) for name in ("committed", "read", "fixed")]
            for file, data in zip(files, versions, strict=True):
                file.write_bytes(data)
            try:
                contents[path] = repository.run("merge-file", "--stdout", *map(str, files))
            except CommandFailed:
                raise CppRewriteError(
                    f"a fix in {path} touches your uncommitted lines, so --branch cannot commit "
                    "it alone; commit or stash them"
                ) from None
    return repository.tree_with(tree, contents)
