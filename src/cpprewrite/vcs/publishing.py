"""Pushes branches, and opens their pull requests through `gh`."""

import json
import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.branches import Branch, is_generated
from cpprewrite.vcs.description import Description
from cpprewrite.vcs.git import CommandFailed, Repository, run_program

_HOSTED = re.compile(
    r"(?:([\w+]+)://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|:/?|/)([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_ADDRESS = re.compile(r"[\d.]+|.*:.*")


def require_remote(repository: Repository, remote: str) -> None:
    if remote not in repository.ask("remote").split("\n"):
        raise CppRewriteError(f"there is no remote named '{remote}'; name one with --remote")


def unpublished_commits(repository: Repository) -> int:
    """Counts HEAD's commits that no remote is known to have. Every branch would carry them."""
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
    """The remote's tip of each branch, by reference. Fetches them, and moves no reference."""
    refs = [f"refs/heads/{branch.name}" for branch in branches]
    place = _push_url(repository, remote)
    rows = [row.split("\t") for row in repository.ask("ls-remote", "--", place, *refs).split("\n")]
    tips = {row[1]: row[0] for row in rows if row[-1] in refs}
    if unknown := [ref for ref in tips if not repository.resolve(f"{tips[ref]}^{{commit}}")]:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head")
        repository.run("fetch", *options, "--", place, *unknown)
    return tips


def _push_url(repository: Repository, remote: str) -> str:
    """The URL that a remote pushes to, which may differ from the one that it fetches from."""
    return repository.ask("remote", "get-url", "--push", "--", remote)


def hosted_name(url: str) -> str | None:
    """A URL's `[HOST/]OWNER/REPO`, for `gh --repo`. A host with no dot is left to `gh`."""
    parts = _HOSTED.fullmatch(url) if ":" in url else None
    if parts is None:
        return None
    scheme, host, name = parts.groups()
    if scheme is None or "ssh" in scheme:
        host = _ssh_host(host)
    return f"{host}/{name}" if "." in host else name


def _ssh_host(alias: str) -> str:
    """The service that ssh means by `alias`. Asking for its settings opens no connection."""
    try:
        settings = run_program(["ssh", "-G", "--", alias], Path()).decode(errors="replace")
    except CommandFailed:
        settings = ""
    found = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
    # An address, or a tunnel on this machine, is a way to the service and not its name.
    host = found[1] if found and "." in found[1] and not _ADDRESS.fullmatch(found[1]) else alias
    return "github.com" if "github.com" in (alias, host.removeprefix("ssh.")) else host


class PullRequests:
    """Opens and updates pull requests.

    `target` is the repository to open them in, if the branches are pushed to another.
    """

    def __init__(self, repository: Repository, remote: str, target: str | None) -> None:
        if not shutil.which("gh"):
            raise CppRewriteError(
                "--create-prs needs the GitHub command `gh`, which is not on PATH"
            )
        self._repository = repository
        pushed_to = hosted_name(_push_url(repository, remote))
        self._target = target or pushed_to
        self._source = "/".join(pushed_to.split("/")[-2:]) if pushed_to else None
        self._owner = pushed_to.split("/")[-2] if pushed_to else None
        self._is_from_fork = bool(target and pushed_to) and (
            str(target).lower().split("/")[-2:] != str(pushed_to).lower().split("/")[-2:]
        )
        # For a branch whose request cannot be stacked on, what stands in the way.
        self._obstacles: dict[str, str] = {}

    def _gh(self, *arguments: str, body: str = "") -> str:
        return self._run(
            "pr", *arguments, *(["--repo", self._target] if self._target else []), body=body
        )

    def _api(self, *arguments: str, body: str = "") -> str:
        hosts = str(self._target).split("/")[-3:-2]
        return self._run("api", *arguments, *(f"--hostname={host}" for host in hosts), body=body)

    def _run(self, *arguments: str, body: str) -> str:
        answer = run_program(
            ["gh", *arguments], self._repository.top, body.encode(errors="replace")
        )
        return answer.decode(errors="replace").strip()

    @cached_property
    def _is_from_organisation(self) -> bool:
        return self._api(f"users/{self._owner}", "--jq", ".type") == "Organization"

    def _requests_from(self, branch: str) -> list[dict[str, Any]]:
        """Our pull requests from a branch, newest first.

        `--head` cannot name an owner, so `gh` also lists other people's forks.
        """
        fields = "number,url,state,title,body,baseRefName,headRefOid,headRepositoryOwner"
        fields += ",isCrossRepository"
        answer = self._gh("list", "--head", branch, "--state", "all", "--json", fields)
        try:
            return [request for request in json.loads(answer or "[]") if self._is_ours(request)]
        except (ValueError, AttributeError, TypeError):
            raise CppRewriteError(f"`gh pr list` gave no list: {answer[:200]}") from None

    def _is_ours(self, request: dict[str, Any]) -> bool:
        """Whether the request comes from the repository that we push to.

        The owner alone does not tell: an organisation can own both a repository and its fork.
        """
        is_from_fork = request.get("isCrossRepository", self._is_from_fork)
        if self._source and is_from_fork != self._is_from_fork:
            return False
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
        url = self._create(branch.name, base, text)
        record.write_bytes(_as_recorded(text.title, text.body))
        return f"opened {url}"

    def _create(self, branch: str, base: str, text: Description) -> str:
        head = f"{self._owner}:{branch}" if self._is_from_fork else branch
        if not (self._is_from_fork and self._is_from_organisation):
            options = ("--head", head, "--base", base, "--title", text.title, "--body-file", "-")
            return self._gh("create", "--draft", *options, body=text.body).rpartition("\n")[2]
        # `gh pr create --head` takes only a user, and only a user's fork can admit maintainers.
        fields = {"head": head, "head_repo": self._source, "maintainer_can_modify": False}
        fields |= {"base": base, "title": text.title, "body": text.body, "draft": True}
        endpoint = "/".join(["repos", *str(self._target).split("/")[-2:], "pulls"])
        posting = ("--method", "POST", "--input", "-", "--jq", ".html_url")
        return self._api(endpoint, *posting, body=json.dumps(fields, ensure_ascii=False))

    def _holds(self, commit: str | None, branch: Branch) -> bool:
        return commit is not None and self._repository.is_ancestor(branch.commit, commit)

    def _update(self, request: dict[str, Any], base: str, text: Description, record: Path) -> str:
        """Updates an open request. A title or body that a person has edited stays."""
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
    """The title and body with white space folded, since GitHub may change or trim it."""
    return " ".join(f"{title} {body}".split()).encode(errors="replace")
