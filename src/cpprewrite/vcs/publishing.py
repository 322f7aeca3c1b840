"""Pushes branches, and opens their pull requests through `gh`."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.branches import Branch, is_generated
from cpprewrite.vcs.git import Repository, run_program

_HOSTED = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def require_remote(repository: Repository, remote: str) -> None:
    if remote not in repository.ask("remote").split("\n"):
        raise CppRewriteError(f"there is no remote named '{remote}'; name one with --remote")


def push(repository: Repository, remote: str, branches: Sequence[Branch]) -> dict[str, str]:
    """Pushes in one step all that can be pushed without loss. Returns why each other was not."""
    refs = [f"refs/heads/{branch.name}" for branch in branches]
    # A remote may push to another place than it fetches from.
    place = repository.ask("remote", "get-url", "--push", "--", remote)
    listed = [
        line.split("\t") for line in repository.ask("ls-remote", "--", place, *refs).split("\n")
    ]
    theirs = {row[1]: row[0] for row in listed if row[-1] in refs}
    if unknown := [ref for ref in theirs if not repository.resolve(f"{theirs[ref]}^{{commit}}")]:
        repository.run(
            "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", place, *unknown
        )
    leases, updates, held = [], [], {}
    for branch, ref in zip(branches, refs, strict=True):
        old, is_current = theirs.get(ref), repository.is_ancestor(branch.commit, branch.tip)
        if not is_current:
            held[branch.name] = "it is out of date"
        elif (
            old
            and not repository.is_ancestor(old, branch.tip)
            and not is_generated(repository, old)
        ):
            held[branch.name] = f"on {remote} it has commits by a person"
        elif old != branch.tip:
            leases.append(f"--force-with-lease={ref}:{old or ''}")
            updates.append(f"{branch.tip}:{ref}")
    if updates:
        repository.run("push", "--quiet", "--atomic", *leases, "--", remote, *updates)
    return held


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
        self._folder = repository.top
        pushed_to = hosted_name(repository.ask("remote", "get-url", "--push", "--", remote))
        self._target = target or pushed_to
        self._owner = pushed_to.split("/")[-2] if pushed_to else None
        self.is_from_fork = bool(target and pushed_to) and (
            str(target).lower().split("/")[-2:] != str(pushed_to).lower().split("/")[-2:]
        )

    def _gh(self, *arguments: str, body: bytes = b"") -> str:
        command = ["gh", "pr", *arguments, *(["--repo", self._target] if self._target else [])]
        return run_program(command, self._folder, body).decode(errors="replace").strip()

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

    def open(self, branch: Branch, base: str, title: str, body: str, record: Path) -> str:
        """Opens or updates the branch's request. `record` keeps the text that was last sent."""
        requests = self._requests_from(branch.name)
        data, sent = body.encode(errors="replace"), f"{title}\n{body}".encode(errors="replace")
        live = next((each for each in requests if each.get("state", "OPEN") == "OPEN"), None)
        if live is None:
            # After a merge the name is free for new fixes. A refusal stands.
            for request in requests[:1]:
                if request["state"] == "CLOSED" or request.get("headRefOid") == branch.tip:
                    return f"{request.get('url', '')} is {request['state'].lower()}"
            head = f"{self._owner}:{branch.name}" if self.is_from_fork else branch.name
            options = ("--head", head, "--base", base, "--title", title, "--body-file", "-")
            url = self._gh("create", "--draft", *options, body=data).rpartition("\n")[2]
            record.write_bytes(sent)
            return f"opened {url}"
        edits = ["--base", base] if live.get("baseRefName", base) != base else []
        shown = f"{live.get('title')}\n{live.get('body')}".encode(errors="replace").split()
        is_untouched = record.exists() and record.read_bytes().split() == shown
        if is_untouched and shown != sent.split():
            edits += ["--title", title, "--body-file", "-"]
        if edits:
            self._gh("edit", str(live["number"]), *edits, body=data)
            if is_untouched:
                record.write_bytes(sent)
        return f"{'updated' if edits else 'already open:'} {live.get('url', '')}"
