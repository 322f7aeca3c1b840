"""Runs git. Only plumbing commands write, so a checkout never changes as a side effect."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cpprewrite.engine.config.loading import git_top_level
from cpprewrite.errors import CppRewriteError

_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or `git am`",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
}
# By the tag that `git ls-files -v` gives.
_BITS = {"S": "skip-worktree", "s": "skip-worktree", "h": "assume-unchanged"}
# These describe the user's own index and checkout, and would misread a scratch one.
_OFF_FOR_SCRATCH = ("sparseCheckout", "splitIndex", "fsmonitor", "untrackedCache", "safecrlf")


class CommandFailed(CppRewriteError):
    """git or gh refused, or is not installed."""


def run_program(
    command: Sequence[str], folder: Path, stdin: bytes = b"", environment: Mapping[str, str] = {}
) -> bytes:
    try:
        done = subprocess.run(
            command, cwd=folder, input=stdin, capture_output=True, env={**os.environ, **environment}
        )
    except FileNotFoundError as error:
        raise CommandFailed(f"{command[0]} is not installed") from error
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
        said = " ".join(line.strip() for line in lines if line and not line.startswith("hint:"))
        verb = next(word for word in command[1:] if word != "-c" and "=" not in word)
        raise CommandFailed(f"{command[0]} {verb} failed: {said}")
    return done.stdout


def _records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _terminated(records: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{record}\0" for record in records))


@dataclass(frozen=True)
class Commit:
    tree: str
    parents: tuple[str, ...]
    message: str


class Repository:
    """The checkout that holds `root`. Paths are relative to `root`, as everywhere else."""

    def __init__(self, root: Path) -> None:
        if git_top_level(root) is None and "GIT_DIR" not in os.environ:
            raise CppRewriteError(f"{root} is not in a git repository")
        self.root = self.top = root
        self.top = Path(self.ask("rev-parse", "--show-toplevel"))
        self.prefix = "".join(f"{part}/" for part in root.resolve().relative_to(self.top).parts)

    def run(self, *arguments: str, stdin: bytes = b"", **environment: str) -> bytes:
        # Without the first, `git status` rewrites the index.
        fixed = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
        return run_program(["git", *arguments], self.top, stdin, fixed | environment)

    def ask(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def find(self, *arguments: str) -> str | None:
        """Like `ask`, but None if git fails: for commands that say no by their exit status."""
        try:
            return self.ask(*arguments)
        except CommandFailed:
            return None

    def resolve(self, revision: str) -> str | None:
        return self.find("rev-parse", "--quiet", "--verify", revision)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.find("merge-base", "--is-ancestor", older, newer) is not None

    def current_branch(self) -> str | None:
        """The branch that is checked out; None on a detached HEAD."""
        reference = self.find("symbolic-ref", "--quiet", "HEAD")
        return reference and reference.removeprefix("refs/heads/")

    def references(self, folder: str) -> dict[str, str]:
        """The references below `folder`, such as `refs/heads/`, by the rest of their names."""
        lines = self.ask("for-each-ref", "--format=%(refname) %(objectname)", folder).split("\n")
        return dict(line.removeprefix(folder).split(" ") for line in lines if line)

    @cached_property
    def common_folder(self) -> Path:
        """The git folder that linked worktrees share."""
        return self.top / self.ask("rev-parse", "--git-common-dir")

    def branches_in_use(self) -> set[str]:
        """The branches that any worktree has checked out, or is rebasing."""
        lines = self.ask("worktree", "list", "--porcelain").split("\n")
        for pattern in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
            for file in self.common_folder.glob(pattern):
                lines.append(f"branch {os.fsdecode(file.read_bytes()).strip()}")
        marker = "branch refs/heads/"
        return {line.removeprefix(marker) for line in lines if line.startswith(marker)}

    def settled_head(self) -> str:
        """The commit to build on. Refuses a repository that has none, or is between commits."""
        folder = Path(self.ask("rev-parse", "--absolute-git-dir"))
        for marker, operation in _OPERATIONS.items():
            if (folder / marker).exists():
                raise CppRewriteError(f"{operation} is in progress; finish or abort it first")
        head = self.resolve("HEAD^{commit}")
        if head is None:
            raise CppRewriteError("the repository has no commit yet; commit the sources first")
        return head

    def require_identity(self) -> None:
        if not all(self.find("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER")):
            raise CppRewriteError("git has no identity to commit as; set user.name and user.email")

    def require_branch_name(self, name: str) -> None:
        """Refuses a name that is invalid, or that would be a file and a folder among the refs."""
        valid = self.find("check-ref-format", f"refs/heads/{name}") is not None
        if not valid or name.startswith("-") or name in ("HEAD", "@"):
            raise CppRewriteError(f"'{name}' is not a valid branch name")
        for other in self.references("refs/heads/"):
            if name.startswith(f"{other}/") or other.startswith(f"{name}/"):
                raise CppRewriteError(
                    f"git cannot hold a branch '{name}' beside the branch '{other}'; "
                    "choose another name"
                )

    def uncommitted(self) -> set[str]:
        """The files that are modified, staged, deleted, or untracked and not ignored."""
        options = ("-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
        status = self.run("status", "--porcelain", *options, "--", self.prefix or ".")
        return {record[3:].removeprefix(self.prefix) for record in _records(status)}

    def flagged_files(self) -> dict[str, str]:
        """The files marked skip-worktree or assume-unchanged, each with that bit's name."""
        records = _records(self.run("ls-files", "-v", "-z", "--", self.prefix or "."))
        return {
            record[2:].removeprefix(self.prefix): bit
            for record in records
            if (bit := _BITS.get(record[0]))
        }

    def entries(self, tree: str) -> dict[str, tuple[str, str]]:
        """The mode and object of each file under the root."""
        return self._listing("ls-tree", "-r", "-z", tree, object_column=2)

    def staged(self) -> dict[str, tuple[str, str]]:
        """The mode and object of each file under the root, in the index."""
        return self._listing("ls-files", "--stage", "-z", object_column=1)

    def _listing(self, *command: str, object_column: int) -> dict[str, tuple[str, str]]:
        records = _records(self.run(*command, "--", self.prefix or "."))
        return {
            path.removeprefix(self.prefix): (details.split()[0], details.split()[object_column])
            for details, path in (record.split("\t", 1) for record in records)
        }

    def checked_out(self, tree: str, path: str) -> bytes:
        """The file as a checkout of `tree` would write it, line ends included."""
        return self.run("cat-file", "--filters", f"{tree}:{self.prefix}{path}")

    def differing(self, tree: str, other: str) -> list[str]:
        names = self.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", tree, other)
        return [name.removeprefix(self.prefix) for name in _records(names)]

    def set_index(self, entries: Mapping[str, tuple[str, str]], tree: str) -> None:
        """Stages `entries`. A mode of 0 removes the file; `tree` only lends it an object name."""
        rows = (
            f"{mode} {blob or tree}\t{self.prefix}{path}" for path, (mode, blob) in entries.items()
        )
        self.run("update-index", "-z", "--index-info", stdin=_terminated(rows))
        self.find("update-index", "-q", "--refresh")

    def tree_with(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """`tree` with these files, stored as `git add` would store them. Modes are kept."""
        with tempfile.TemporaryDirectory(prefix="cpprewrite-") as scratch:
            files = Path(scratch, "files")
            files.mkdir()
            for path, data in contents.items():
                (files / self.prefix / path).parent.mkdir(parents=True, exist_ok=True)
                (files / self.prefix / path).write_bytes(data)
            environment = {
                "GIT_DIR": self.ask("rev-parse", "--absolute-git-dir"),
                "GIT_WORK_TREE": str(files),
                "GIT_INDEX_FILE": str(Path(scratch, "index")),
            }
            off = [f"core.{key}=false" for key in (*_OFF_FOR_SCRATCH, "fileMode")]
            git = ["git", *(word for setting in off for word in ("-c", setting))]
            paths = _terminated(self.prefix + path for path in contents)
            run_program([*git, "read-tree", tree], files, b"", environment)
            run_program([*git, "update-index", "--add", "-z", "--stdin"], files, paths, environment)
            return run_program([*git, "write-tree"], files, b"", environment).decode().strip()

    def commit(self, tree: str, parent: str, message: str) -> str:
        # Unlike `git commit`, commit-tree does not read this setting.
        signed = self.find("config", "--type=bool", "commit.gpgSign") == "true"
        text = message.encode(errors="replace")
        return self.ask("commit-tree", *["-S"] * signed, "-p", parent, tree, stdin=text)

    def read_commit(self, name: str) -> Commit:
        text = self.run("cat-file", "commit", name).decode(errors="replace")
        header, _, message = text.partition("\n\n")
        fields = [line.partition(" ") for line in header.split("\n")]
        parents = tuple(value for key, _, value in fields if key == "parent")
        return Commit(fields[0][2], parents, message)

    def move_branches(self, moves: Mapping[str, tuple[str | None, str | None]]) -> None:
        """Moves each branch from its old to its new commit (None: absent), all or none."""
        lines = []
        for branch, (old, new) in moves.items():
            verb = "create" if old is None else "delete" if new is None else "update"
            lines.append(" ".join(filter(None, [verb, f"refs/heads/{branch}", new, old])) + "\n")
        self.run("update-ref", "-m", "cpprewrite", "--stdin", stdin=os.fsencode("".join(lines)))
