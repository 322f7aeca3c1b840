import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from cpprewrite.vcs import publishing

STACKED = ("split", "--max-lines", 2)


@pytest.fixture
def remote(project, tmp_path):
    project.commit({"io/a.cc": project.hazards("a", "b"), "ops/c.cc": project.hazards("c")})
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
    return type(project)(tmp_path / "remote.git", None)


@pytest.fixture
def store(remote, tmp_path, monkeypatch):
    program = tmp_path / "bin" / "gh"
    program.parent.mkdir()
    command = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_gh.py"))])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("FAKE_GH_STORE", str(tmp_path / "requests.json"))
    monkeypatch.setenv("FAKE_GH_REMOTE", str(remote.root))
    (tmp_path / "requests.json").write_text("[]")
    return tmp_path / "requests.json"


def test_push_replaces_its_own_commits_but_not_a_persons(project, remote):
    project.run(*STACKED, "--push")
    assert remote.branches() == project.branches() != {}
    tip = remote.branches()["ops"]
    theirs = remote.git("commit-tree", "-p", tip, "-m", "Reviewer's change", f"{tip}^{{tree}}")
    remote.git("update-ref", "refs/heads/cpprewrite/ops", theirs)
    project.commit({"README": "upstream moved"})
    assert "cpprewrite/ops: not pushed" in project.run(*STACKED, "--push").out
    assert remote.branches() == project.branches() | {"ops": theirs}


def test_a_part_is_pushed_only_with_the_base_that_it_stacks_on(project, remote):
    project.run(*STACKED, "--push")
    tip = remote.branches()["io-1"]
    theirs = remote.git("commit-tree", "-p", tip, "-m", "Reviewer's change", f"{tip}^{{tree}}")
    remote.git("update-ref", "refs/heads/cpprewrite/io-1", theirs)
    pushed = remote.branches()
    assert "not pushed" not in project.run(*STACKED, "--push").out
    project.commit({"README": "upstream moved"})
    output = project.run(*STACKED, "--push")
    assert "io-2: not pushed: it stacks on cpprewrite/io-1" in output.out
    assert "unpushed commits (1)" in output.err
    assert remote.branches() == pushed | {"ops": project.branches()["ops"]}
    assert "close its pull request" in project.run("split").err


def test_a_fresh_clone_takes_over_the_pushed_commits(project, remote, tmp_path, monkeypatch):
    project.run(*STACKED, "--push")
    pushed = remote.branches()
    project.git("clone", "--quiet", remote.root, tmp_path / "clone")
    project.root = tmp_path / "clone"
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2040-01-01T00:00:00Z")
    project.run(*STACKED, "--push")
    assert remote.branches() == project.branches() == pushed


def test_drafts_open_once_on_their_bases_and_follow_merges(project, store):
    def bases():
        return [
            (each["headRefName"], each["baseRefName"]) for each in json.loads(store.read_text())
        ]

    project.run(*STACKED, "--create-prs")
    opened = store.read_text()
    assert bases() == [
        ("cpprewrite/io-1", "main"),
        ("cpprewrite/io-2", "cpprewrite/io-1"),
        ("cpprewrite/ops", "main"),
    ]
    assert all(
        each["isDraft"] and "What was widened" in each["body"] for each in json.loads(opened)
    )
    assert project.run(*STACKED, "--create-prs").out.count("already open") == 3
    assert store.read_text() == opened

    requests = json.loads(opened)
    requests[0]["state"], requests[2]["state"] = "MERGED", "CLOSED"
    store.write_text(json.dumps(requests))
    project.git("merge", "--quiet", "cpprewrite/io-1")
    assert "is closed" in project.run(*STACKED, "--create-prs").out
    assert bases()[1:] == [("cpprewrite/io-2", "main"), ("cpprewrite/ops", "main")]
    assert "stacks on" in requests[1]["body"]
    assert "stacks on" not in json.loads(store.read_text())[1]["body"]


def test_a_merge_that_was_not_pulled_moves_no_request_back_to_the_merged_branch(project, store):
    project.run(*STACKED, "--create-prs")
    requests = json.loads(store.read_text())
    requests[0]["state"], requests[1]["baseRefName"] = "MERGED", "main"
    store.write_text(json.dumps(requests))
    assert "io-2: waits: cpprewrite/io-1 is merged" in project.run(*STACKED, "--create-prs").out
    assert json.loads(store.read_text()) == requests


def test_a_body_that_a_person_edited_stays(project, store):
    project.run("split", "ops", "--create-prs")
    store.write_text(store.read_text().replace("No tests were run", "I ran the tests"))
    project.commit({"ops/d.cc": project.hazards("d")})
    project.run("split", "ops", "--create-prs")
    assert "I ran the tests" in store.read_text()


def test_from_a_fork_stacked_parts_wait(project, store, monkeypatch):
    monkeypatch.setattr(publishing, "hosted_name", lambda _: "example.com/fork/library")
    assert "io-2: waits" in project.run(*STACKED, "--create-prs", "--repo", "up/library").out
    found = [(each["repo"], each["headRepositoryOwner"]) for each in json.loads(store.read_text())]
    assert found == [("up/library", {"login": "fork"})] * 2


def test_what_is_missing_is_named_before_any_branch_is_made(project, store, monkeypatch, tmp_path):
    assert "no remote named 'other'" in project.refusal("split", "--push", "--remote", "other")
    project.git("switch", "--quiet", "--detach")
    assert "--base" in project.refusal("split", "--create-prs")
    (tmp_path / "bin/gh").unlink()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "`gh`" in project.refusal("split", "--create-prs")


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://example.com/owner/repo.git", "example.com/owner/repo"),
        ("git@example.com:owner/re.po", "example.com/owner/re.po"),
        ("ssh://git@example.com:2222/owner/repo/", "example.com/owner/repo"),
        ("work:owner/repo.git", "owner/repo"),
        ("job:owner/repo.git", "example.com/owner/repo"),
        ("git@example.com-job:owner/repo.git", "example.com/owner/repo"),
        ("ssh://git@example.com-job/owner/repo", "example.com/owner/repo"),
        ("git@pinned.example.com:/owner/repo", "pinned.example.com/owner/repo"),
        ("ssh://git@ssh.github.com:443/owner/repo", "github.com/owner/repo"),
        ("https://example.com-job/owner/repo", "example.com-job/owner/repo"),
        ("srv/owner/repo.git", None),
        ("file:///owner/repo", None),
    ],
)
def test_hosted_names(url, name, tmp_path, monkeypatch):
    hosts = "*job) to=example.com;; pinned.*) to=192.0.2.1;; *) to=$3;;"
    script = f'#!/bin/sh\n[ "$1" = -G ] && case $3 in {hosts} esac && echo "hostname $to"\n'
    (tmp_path / "ssh").write_text(script)
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert publishing.hosted_name(url) == name


@pytest.mark.parametrize("owner", ["up-org", "other-org"])
def test_an_organisations_fork_opens_its_own_requests_once(project, store, monkeypatch, owner):
    monkeypatch.setattr(publishing, "hosted_name", lambda _: f"example.com/{owner}/copy")
    command = ("split", "ops", "--create-prs", "--repo", "example.com/up-org/library")
    assert "opened https://example.com/pull/1" in project.run(*command).out
    assert "already open" in project.run(*command).out
    (request,) = json.loads(store.read_text())
    assert (request["repo"], request["isDraft"]) == ("example.com/up-org/library", True)
    store.write_text(json.dumps([request | {"isCrossRepository": False}]))
    assert "opened https://example.com/pull/2" in project.run(*command).out
