"""Moves branches to new commits, but never one that holds a person's work.

Each commit ends with a checksum of its tree, parent and message. A commit that someone added,
amended, reworded or rebased has none that fits, in this clone or in any other.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from cpprewrite.vcs.git import Commit, Repository

_TRAILER = "\n\nCpprewrite-Checksum: "


def _with_checksum(tree: str, parent: str, message: str) -> Commit:
    text = message.strip().encode(errors="replace")
    checksum = hashlib.sha256(f"{tree} {parent} ".encode() + text).hexdigest()[:12]
    return Commit(tree, (parent,), f"{text.decode()}{_TRAILER}{checksum}\n")


def is_generated(repository: Repository, name: str) -> bool:
    commit = repository.read_commit(name)
    message = commit.message.rpartition(_TRAILER)[0]
    return len(commit.parents) == 1 and commit == _with_checksum(
        commit.tree, commit.parents[0], message
    )


@dataclass(frozen=True)
class Branch:
    """The branch of one part.

    `commit` holds the part. It is the branch's `tip` unless the branch had to be kept.
    `is_current` is whether the tip has that commit, and `below` is the branch that it stacks on.
    """

    name: str
    below: "Branch | None"
    commit: str
    tip: str
    outcome: str
    is_current: bool = True


class Branches:
    """Plans the moves of the branches under a prefix, then makes them in one transaction."""

    def __init__(self, repository: Repository, prefix: str, head: str) -> None:
        self._repository = repository
        self._head = head
        local = repository.references(f"refs/heads/{prefix}/")
        self._tips = {f"{prefix}/{name}": tip for name, tip in local.items()}
        self._remote_tips = repository.references("refs/remotes/")
        self._in_use = repository.branches_in_use()
        self._moves: dict[str, tuple[str | None, str | None]] = {}

    def set(
        self, name: str, below: Branch | None, texts: Mapping[str, bytes], message: str
    ) -> Branch:
        """Plans a branch of one commit, on `below` or on HEAD, that gives the files these texts."""
        parent = below.commit if below else self._head
        tree = self._repository.tree_with(parent, texts)
        wanted, tip = _with_checksum(tree, parent, message), self._tips.get(name)
        commit = self._existing(name, wanted)
        commit = commit or self._repository.commit(tree, parent, wanted.message)
        if tip == commit:
            return Branch(name, below, commit, tip, "unchanged")
        if tip and (reason := self._reason_to_keep(name, tip)):
            is_current = self._repository.is_ancestor(commit, tip)
            outcome = f"kept{'' if is_current else ', out of date'}: {reason}"
            return Branch(name, below, commit, tip, outcome, is_current)
        self._moves[name] = (tip, commit)
        return Branch(name, below, commit, commit, "updated" if tip else "created")

    def _pushed_tips(self, name: str) -> list[str]:
        return [tip for other, tip in self._remote_tips.items() if other.partition("/")[2] == name]

    def _existing(self, name: str, wanted: Commit) -> str | None:
        """An equal commit from an earlier run, here or elsewhere: a rerun changes no hash."""
        for tip in filter(None, [self._tips.get(name), *self._pushed_tips(name)]):
            above = f"{wanted.parents[0]}..{tip}"
            commits = self._repository.ask("rev-list", "--first-parent", above).split()
            if commits and self._repository.read_commit(commits[-1]) == wanted:
                return commits[-1]
        return None

    def _reason_to_keep(self, name: str, tip: str) -> str | None:
        if name in self._in_use:
            return "it is checked out"
        if is_generated(self._repository, tip) or self._repository.is_ancestor(tip, self._head):
            return None
        return "it has commits by a person"

    def remove(self, names: Iterable[str], planned: Collection[str]) -> Mapping[str, str]:
        """Drops the branches of parts that are gone, and says what became of each."""
        outcomes = {}
        for name in names:
            if name not in planned and (tip := self._tips.get(name)):
                if reason := self._reason_to_keep(name, tip):
                    outcomes[name] = f"it is kept because {reason}"
                else:
                    self._moves[name] = (tip, None)
                    outcomes[name] = f"it is deleted (was {tip[:10]})"
                if self._pushed_tips(name):
                    outcomes[name] += ". It was pushed: close its pull request if that is open"
        return outcomes

    def write(self) -> None:
        self._repository.move_branches(self._moves)
