"""Repositories in unusual states: each works, or is refused with nothing changed."""

import os
import subprocess

import pytest

both = pytest.mark.parametrize("command", [("split",), ("apply", "--branch", "cpprewrite/all")])


@both
def test_no_repository_then_no_commit(project, command):
    project.write({"a.cc": project.hazards("a")})
    assert "not in a git repository" in project.refusal(*command)
    project.git("init", "--quiet")
    assert "no commit yet" in project.refusal(*command)


@both
def test_no_identity(three_modules, command):
    three_modules.git("config", "--global", "--unset", "user.email")
    assert "user.email" in three_modules.refusal(*command)


@both
def test_rebase_in_progress(three_modules, command):
    rebase = ["git", "rebase", "--root", "--exec", "false"]
    assert subprocess.run(rebase, capture_output=True).returncode
    assert "rebase is in progress" in three_modules.refusal(*command)


@both
def test_detached_head_in_a_linked_worktree(three_modules, command):
    project, linked = three_modules, three_modules.root.with_name("linked tree")
    project.git("worktree", "add", "--detach", linked)
    project.root = linked
    os.chdir(linked)
    project.run(*command)
    assert sum(map(len, project.parts().values())) == 6
    assert project.git("status", "--short") == ""


@both
@pytest.mark.parametrize("conversion", ["autocrlf", "attributes", "none"])
def test_crlf_is_stored_as_the_repository_stores_it(project, command, conversion):
    if conversion == "autocrlf":
        project.git("config", "--global", "core.autocrlf", "true")
    attributes = "*.cc text eol=crlf\n" if conversion == "attributes" else ""
    project.commit(
        {"a.cc": project.hazards("a").replace("\n", "\r\n"), ".gitattributes": attributes}
    )
    project.run(*command)
    (tip,) = project.branches().values()
    assert project.git("diff", "--numstat", "main", tip) == "1\t1\ta.cc"
    assert project.git("status", "--short") == ""
    assert project.files()["a.cc"].count(b"\r\n") == project.hazards("a").count("\n")


@both
def test_odd_paths_modes_and_a_root_below_the_top(project, command):
    names = ["lib 库/算子 一/加 法.cc", "lib 库/[x]*/-a;$(b).cc", "elsewhere/c.cc"]
    project.write(dict.fromkeys(names, project.hazards("a")))
    (project.root / names[0]).chmod(0o755)
    project.commit({})
    top = project.root
    project.root = top / "lib 库"
    os.chdir(project.root)
    project.run(*command)
    project.root = top
    assert sorted(path for paths in project.parts().values() for path in paths) == sorted(names[:2])
    for tip in project.branches().values():
        assert project.git("diff", "--summary", "main", tip) == ""
    assert project.git("status", "--short") == ""
