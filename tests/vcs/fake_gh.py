"""Stands in for `gh pr list|create|edit` and `gh api`, with only the flags in their manual pages.

An owner whose name ends in `-org` is an organisation.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

store = Path(os.environ["FAKE_GH_STORE"])
requests = json.loads(store.read_text())
parser = argparse.ArgumentParser(allow_abbrev=False)
nouns = parser.add_subparsers(dest="noun")
verbs = nouns.add_parser("pr").add_subparsers(dest="verb")
api = nouns.add_parser("api")
listing, create, edit = (verbs.add_parser(verb) for verb in ("list", "create", "edit"))
for verb, flags in (
    (api, "endpoint --hostname --method --input --jq"),
    (listing, "--repo --head --json"),
    (create, "--repo --head --base --title --body-file"),
    (edit, "number --repo --base --title --body-file"),
):
    for flag in flags.split():
        verb.add_argument(flag)
listing.add_argument("--state", choices=["open", "closed", "merged", "all"], default="open")
create.add_argument("--draft", action="store_true")
given = parser.parse_args()


def pushed(branch):
    command = ["git", "-C", os.environ["FAKE_GH_REMOTE"], "rev-parse", "--verify", branch]
    return subprocess.check_output(command, text=True).strip()


def add(repo, head, base, title, body, draft):
    owner, _, branch = head.rpartition(":")
    pushed(base)
    number = len(requests) + 1
    requests.append(
        {
            "number": number,
            "url": f"https://example.com/pull/{number}",
            "state": "OPEN",
            "isDraft": draft,
            "isCrossRepository": bool(owner),
            "repo": repo,
            "headRefName": branch,
            "headRefOid": pushed(branch),
            "headRepositoryOwner": {"login": owner or "me"},
            "baseRefName": base,
            "title": title,
            "body": body,
        }
    )
    print(requests[-1]["url"])


if given.noun == "api" and given.endpoint.startswith("users/"):
    print("Organization" if given.endpoint.endswith("-org") else "User")
elif given.noun == "api":
    fields, repo = json.load(sys.stdin), "/".join(given.endpoint.split("/")[1:3])
    assert fields.pop("head_repo").endswith("/copy") and not fields.pop("maintainer_can_modify")
    add(f"{given.hostname}/{repo}", **fields)
elif given.verb == "list":
    found = [
        {field: request[field] for field in given.json.split(",")}
        for request in reversed(requests)
        if request["headRefName"] == given.head and given.state in ("all", request["state"].lower())
    ]
    print(json.dumps(found))
elif given.verb == "create":
    assert not given.head.rpartition(":")[0].endswith("-org"), "Head sha can't be blank"
    add(given.repo, given.head, given.base, given.title, sys.stdin.read(), given.draft)
else:
    body = given.body_file and sys.stdin.read()
    changes = {"baseRefName": given.base, "title": given.title, "body": body}
    requests[int(given.number) - 1] |= {key: value for key, value in changes.items() if value}
store.write_text(json.dumps(requests))
