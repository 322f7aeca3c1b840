"""Stands in for `gh pr list|create|edit`. It takes only the flags in their manual pages."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

store = Path(os.environ["FAKE_GH_STORE"])
requests = json.loads(store.read_text())
parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("noun", choices=["pr"])
verbs = parser.add_subparsers(dest="verb")
listing, create, edit = (verbs.add_parser(verb) for verb in ("list", "create", "edit"))
for verb, flags in (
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


if given.verb == "list":
    found = [
        {field: request[field] for field in given.json.split(",")}
        for request in reversed(requests)
        if request["headRefName"] == given.head and given.state in ("all", request["state"].lower())
    ]
    print(json.dumps(found))
elif given.verb == "create":
    owner, _, head = given.head.rpartition(":")
    pushed(given.base)
    number = len(requests) + 1
    requests.append(
        {
            "number": number,
            "url": f"https://example.com/pull/{number}",
            "state": "OPEN",
            "isDraft": given.draft,
            "repo": given.repo,
            "headRefName": head,
            "headRefOid": pushed(head),
            "headRepositoryOwner": {"login": owner or "me"},
            "baseRefName": given.base,
            "title": given.title,
            "body": sys.stdin.read(),
        }
    )
    print(requests[-1]["url"])
else:
    body = given.body_file and sys.stdin.read()
    changes = {"baseRefName": given.base, "title": given.title, "body": body}
    requests[int(given.number) - 1] |= {key: value for key, value in changes.items() if value}
store.write_text(json.dumps(requests))
