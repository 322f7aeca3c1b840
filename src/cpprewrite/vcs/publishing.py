"""Pushes branches, and opens their pull requests through `gh`."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.branches import Branch, is_generated
from cpprewrite.vcs.description import Description
from cpprewrite.vcs.git import Repository, run_program

_HOSTED = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def require_remote(repository: Repository, remote: str) -> None:
    if remote not in repository.ask("remote").split("\n"):
        raise CppRewriteError(f"there is no remote named '{remote}'; name one with --remote")


def unpublished_commits(repository: Repository) -> int:
    """Those of HEAD that no remote is known to have. Every branch would carry them."""
    if not repository.references("refs/remotes/"):
        return 0
    return int(repository.ask("rev-list", "--count", "HEAD", "--not", "--remotes", "--"))


def push(repository: Repository, remote: str, branches: Sequence[Branch]) -> dict[str, str]:
    """Pushes in one step all that can be pushed without loss. Returns why each other was not."""
    theirs = _remote_tips(repository, remote, branches)
    leases, updates, held = [], [], {}
    for branch in branches:
        ref = f"refs/heads/{branch.name}"
        old = theirs.get(ref)
        if not branch.is_current:
            held[branch.name] = "it is out of date"
        elif branch.below and branch.below.name in held:
            # Against the old base, its pull request would show other people's changes.
            held[branch.name] = f"it stacks on {branch.below.name}"
        elif old and repository.is_ancestor(branch.tip, old):
            continue
        elif old and not (repository.is_ancestor(old, branch.tip) or is_generated(repository, old)):
            held[branch.name] = f"on {remote} it has commits by a person"
        else:
            leases.append(f"--force-with-lease={ref}:{old or ''}")
            updates.append(f"{branch.tip}:{ref}")
    if updates:
        repository.run("push", "--quiet", "--atomic", *leases, "--", remote, *updates)
    return held


def _remote_tips(repository: Repository, remote: str, branches: Sequence[Branch]) -> dict[str, str]:
    """By reference. Their commits are fetched, and no reference here moves."""
    refs = [f"refs/heads/{branch.name}" for branch in branches]
    place = _push_url(repository, remote)
    rows = [row.split("\t") for row in repository.ask("ls-remote", "--", place, *refs).split("\n")]
    tips = {row[1]: row[0] for row in rows if row[-1] in refs}
    if unknown := [ref for ref in tips if not repository.resolve(f"{tips[ref]}^{{commit}}")]:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head")
        repository.run("fetch", *options, "--", place, *unknown)
    return tips


def _push_url(repository: Repository, remote: str) -> str:
    """A remote may push to another place than it fetches from."""
    return repository.ask("remote", "get-url", "--push", "--", remote)


def hosted_name(url: str) -> str | None:
    """`[HOST/]OWNER/REPO`, as `gh --repo` takes it. A host with no dot is an ssh alias."""
    parts = _HOSTED.fullmatch(url) if ":" in url else None
    if parts is None:
        return None
    return f"{parts[1]}/{parts[2]}" if "." in parts[1] else parts[2]


class PullRequests:
    """`target` is the repository to ask, if that is not the one that the branches are pushed to."""

    def __init__(self, repository: Repository, remote: str, target: str | None) -> None:
        if not shutil.which("gh"):
            raise CppRewriteError(
                "--create-prs needs the GitHub command `gh`, which is not on PATH"
            )
        self._repository = repository
        pushed_to = hosted_name(_push_url(repository, remote))
        self._target = target or pushed_to
        self._owner = pushed_to.split("/")[-2] if pushed_to else None
        self._is_from_fork = bool(target and pushed_to) and (
            str(target).lower().split("/")[-2:] != str(pushed_to).lower().split("/")[-2:]
        )
        # For a branch whose request cannot be stacked on, what stands in the way.
        self._obstacles: dict[str, str] = {}

    def _gh(self, *arguments: str, body: str = "") -> str:
        command = ["gh", "pr", *arguments, *(["--repo", self._target] if self._target else [])]
        answer = run_program(command, self._repository.top, body.encode(errors="replace"))
        return answer.decode(errors="replace").strip()

    def _requests_from(self, branch: str) -> list[dict[str, Any]]:
        """Newest first. `--head` cannot name an owner, so it also finds other people's forks."""
        fields = "number,url,state,title,body,baseRefName,headRefOid,headRepositoryOwner"
        answer = self._gh("list", "--head", branch, "--state", "all", "--json", fields)
        try:
            return [request for request in json.loads(answer or "[]") if self._is_ours(request)]
        except (ValueError, AttributeError, TypeError):
            raise CppRewriteError(f"`gh pr list` gave no list: {answer[:200]}") from None

    def _is_ours(self, request: dict[str, Any]) -> bool:
        owner = (request.get("headRepositoryOwner") or {}).get("login")
        return not owner or not self._owner or owner.lower() == self._owner.lower()

    def open(self, branch: Branch, base: str, text: Description, record: Path) -> str:
        """Opens or updates the branch's request. `record` keeps the text that was last sent."""
        if branch.below and self._is_from_fork:
            return f"waits: from a fork, it can be opened once {base} is merged"
        if branch.below and base in self._obstacles:
            self._obstacles[branch.name] = self._obstacles[base]
            return f"waits: {self._obstacles[base]}"
        requests = self._requests_from(branch.name)
        if live := next((each for each in requests if each.get("state", "OPEN") == "OPEN"), None):
            return self._update(live, base, text, record)
        # After a merge the name is free for new fixes. A refusal stands.
        for last in requests[:1]:
            if last["state"] == "CLOSED":
                self._obstacles[branch.name] = f"the pull request of {branch.name} is closed"
            elif self._holds(last.get("headRefOid"), branch):
                self._obstacles[branch.name] = f"{branch.name} is merged; pull, then run this again"
            if branch.name in self._obstacles:
                return f"{last.get('url', '')} is {last['state'].lower()}"
        head = f"{self._owner}:{branch.name}" if self._is_from_fork else branch.name
        options = ("--head", head, "--base", base, "--title", text.title, "--body-file", "-")
        answer = self._gh("create", "--draft", *options, body=text.body)
        record.write_bytes(_as_recorded(text.title, text.body))
        return "opened " + answer.rpartition("\n")[2]

    def _holds(self, commit: str | None, branch: Branch) -> bool:
        return commit is not None and self._repository.is_ancestor(branch.commit, commit)

    def _update(self, request: dict[str, Any], base: str, text: Description, record: Path) -> str:
        """A title or body that a person has edited stays."""
        edits = ["--base", base] if request.get("baseRefName", base) != base else []
        shown = _as_recorded(request.get("title", ""), request.get("body", ""))
        wanted = _as_recorded(text.title, text.body)
        is_reworded = record.exists() and record.read_bytes() == shown != wanted
        if is_reworded:
            edits += ["--title", text.title, "--body-file", "-"]
        if edits:
            self._gh("edit", str(request["number"]), *edits, body=text.body)
        if is_reworded:
            record.write_bytes(wanted)
        return f"{'updated' if edits else 'already open:'} {request.get('url', '')}"


def _as_recorded(title: str, body: str) -> bytes:
    """GitHub may change the line ends and trim the text."""
    return " ".join(f"{title} {body}".split()).encode(errors="replace")
