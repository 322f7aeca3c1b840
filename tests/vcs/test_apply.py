import errno
import io
import json
import os
import signal
import sys

import pytest

import cpprewrite
from cpprewrite.engine.results import FileChange
from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.applying import apply_changes, undo_interrupted
from cpprewrite.vcs.git import Repository
from cpprewrite.vcs.journal import FOLDER, Journal

OLD = {"a.cc": b"a\n", "sub/b.cc": b"b\n"}
CHANGES = [
    FileChange("a.cc", b"a\n", b"A\n"),
    FileChange("new/folder/check.h", None, b"check\n"),
    FileChange("sub/b.cc", b"b\n", b"B\n"),
]


def on_call(patch, number, action):
    """Runs `action` before the call of that number among all that write."""
    calls = []

    def counting(original):
        def call(*arguments, **keywords):
            if original is not run or arguments[1] in (
                "update-ref",
                "update-index",
                "symbolic-ref",
            ):
                calls.append(None)
                if len(calls) == number:
                    action()
            return original(*arguments, **keywords)

        return call

    run = Repository.run
    for owner, name in ((os, "fsync"), (os, "replace"), (Repository, "run"), (Journal, "close")):
        patch.setattr(owner, name, counting(getattr(owner, name)))


def was_killed(number, work):
    child = os.fork()
    if child == 0:
        try:
            on_call(pytest.MonkeyPatch(), number, lambda: os.kill(os.getpid(), signal.SIGKILL))
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("branch", [None, "fixes"])
def test_a_run_killed_at_any_step_leaves_whole_files_and_can_be_undone(project, branch):
    (project.commit if branch else project.write)(OLD)
    before, step = project.state(), 1
    while was_killed(
        step, lambda: apply_changes(project.root, CHANGES, branch=branch, message="m")
    ):
        for change in CHANGES:
            assert project.files().get(change.path) in (change.before, change.after)
        if undo_interrupted(project.root) is None and project.state() != before:
            break
        assert project.state() == before
        step += 1
    assert step > 10
    assert all(project.files()[change.path] == change.after for change in CHANGES)
    assert not (project.root / FOLDER).exists()
    if branch:
        assert project.git("status", "--short", "--branch") == "## fixes"


@pytest.mark.parametrize("step", range(1, 12))
def test_a_full_disk_changes_nothing(project, step):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    project.write(OLD)
    before = project.files()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(CppRewriteError, match="No space"):
        on_call(patch, step, fail)
        apply_changes(project.root, CHANGES)
    assert project.files() == before


def test_running_again_completes_an_interrupted_run(three_modules):
    project = three_modules
    assert was_killed(17, lambda: project.run("apply"))
    assert 0 < len(project.git("status", "--short").splitlines()) < 6
    assert "Took back" in project.run("apply").err
    assert len(project.git("status", "--short").splitlines()) == 6


def test_undo_spares_an_edit_made_since(project):
    project.write(OLD)
    assert was_killed(10, lambda: apply_changes(project.root, CHANGES))
    project.write({"a.cc": "mine\n"})
    assert "a.cc was edited after" in project.refusal("apply", "--undo")


def test_a_record_that_came_with_the_tree_cannot_reach_outside_it(project):
    entry = {"path": "../gitconfig", "before": None, "after": "0"}
    manifest = {"version": 1, "files": [entry], "new_folders": [], "memo": None}
    project.write({f"{FOLDER}/manifest.json": json.dumps(manifest), f"{FOLDER}/0.before": ""})
    assert "outside the root" in project.refusal("apply")
    project.write({f"{FOLDER}/manifest.json": "[]"})
    assert "no record of a run" in project.refusal("apply")


def test_a_second_run_at_once_is_refused(project):
    project.write(OLD)
    with Journal(project.root).locked(), pytest.raises(CppRewriteError, match="another"):
        apply_changes(project.root, CHANGES)


def test_modes_and_links_are_kept(project):
    project.write(OLD)
    (project.root / "a.cc").chmod(0o751)
    (project.root / "link.cc").symlink_to("a.cc")
    apply_changes(project.root, [CHANGES[0], FileChange("link.cc", b"a\n", b"A\n")])
    assert (project.root / "link.cc").is_symlink()
    assert (project.root / "link.cc").read_bytes() == b"A\n"
    assert (project.root / "a.cc").stat().st_mode & 0o777 == 0o751


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (FileChange("out/gitconfig", b"", b"x"), "outside the root"),
        (FileChange("../new.h", None, b"x"), "outside the root"),
        (FileChange("sub/b.cc", b"older\n", b"x"), "changed after it was read"),
        (FileChange("sub/b.cc", None, b"x"), "changed after it was read"),
    ],
)
def test_one_bad_change_stops_all(project, change, cause):
    project.write(OLD)
    (project.root / "out").symlink_to("..")
    with pytest.raises(CppRewriteError, match=cause):
        apply_changes(project.root, [CHANGES[0], change])
    assert sorted(os.listdir(project.root)) == ["a.cc", "out", "sub"]
    assert (project.root / "a.cc").read_bytes() == b"a\n"


def test_uncommitted_changes_need_permission_only_where_fixes_go(three_modules):
    project = three_modules
    project.write({"ops/add.cc": project.hazards("add") + "// mine\n", "notes.txt": "mine"})
    assert "ops/add.cc" in project.refusal("apply")
    project.run("apply", "io")
    project.run("apply", "--allow-dirty")
    assert b"int add_size" not in project.files()["ops/add.cc"]
    assert project.files()["ops/add.cc"].endswith(b"// mine\n")


def test_a_nested_repository_answers_for_its_own_files(project):
    project.commit({"README": ""})
    inner = type(project)(project.root / "inner", None)
    inner.root.mkdir()
    inner.commit({"a.cc": b"older\n"})
    inner.write({"a.cc": b"a\n"})
    with pytest.raises(CppRewriteError, match=r"uncommitted changes in inner/a\.cc"):
        apply_changes(project.root, [FileChange("inner/a.cc", b"a\n", b"A\n")])


def test_branch_commits_only_its_own_edits(three_modules):
    project = three_modules
    project.write({"ops/add.cc": project.hazards("add") + "// staged\n", "notes.txt": "staged"})
    project.git("add", "--all")
    project.write({"ops/add.cc": project.hazards("add") + "// staged\n// unstaged\n"})
    project.run("apply", "--allow-dirty", "--branch", "修复/int64")
    assert project.git("branch", "--show-current") == "修复/int64"
    assert project.git("rev-parse", "--abbrev-ref", "@{-1}") == "main"
    assert project.git("log", "-1", "--format=%s") == "Fix 32-bit overflow in io, nn, ops"
    committed = project.git("show", "HEAD")
    assert "-  int add_size" in committed and "staged" not in committed
    assert project.git("diff", "--cached", "--numstat") == "1\t0\tnotes.txt\n1\t0\tops/add.cc"
    assert project.git("diff", "--numstat") == "1\t0\tops/add.cc"


def test_branch_refuses_a_fix_inside_uncommitted_lines(three_modules):
    three_modules.write({"ops/add.cc": three_modules.hazards("renamed")})
    assert "touches your" in three_modules.refusal("apply", "--allow-dirty", "--branch", "b")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("main", "exists"), ("main/x", "beside"), ("a b", "valid"), ("-f", "valid"), ("", "valid")],
)
def test_bad_branch_names(three_modules, name, cause):
    assert cause in three_modules.refusal("apply", f"--branch={name}")


def test_a_locked_index_takes_the_edits_back(three_modules):
    (three_modules.root / ".git/index.lock").touch()
    assert "index.lock" in three_modules.refusal("apply", "--branch", "b")


def test_no_fix_makes_no_branch(project):
    project.commit({"a.cc": "int a;\n"})
    assert "No branch" in project.run("apply", "--branch", "b").err
    assert project.git("branch") == "* main"


@pytest.mark.parametrize(
    ("typed", "fixed", "prompts"),
    [("n\ny\nno\nYES\n", "bd", 4), ("n\n?\na\n", "bcd", 3), ("y\nq\n", "a", 2), ("", "", 1)],
)
def test_interactive(project, monkeypatch, typed, fixed, prompts):
    project.write({"a.cc": project.hazards(*"abcd")})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    shown = project.run("apply", "--interactive").err
    text = project.files()["a.cc"].decode()
    assert "".join(name for name in "abcd" if f"int {name}_size" not in text) == fixed
    assert shown.count("Make this fix?") == prompts
    assert "-  int a_size = v.size();" in shown


def test_interactive_does_not_ask_about_what_is_already_accepted(project, monkeypatch):
    second = "  if (v.size() > 9) a_size = v.size() * 2;\n  return a_size;"
    project.write({"a.cc": project.hazards("a").replace("  return a_size;", second)})
    assert project.run("check", "--exit-zero", "--format=github").out.count("narrowing") == 2
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"y\nn\n")))
    assert project.run("apply", "-i").err.count("Make this fix?") == 1
    assert b"int " not in project.files()["a.cc"]


def test_interactive_tells_equal_lines_apart_after_they_move(project, monkeypatch):
    source = project.hazards("a", "b").replace("b_size", "a_size")
    project.write({"a.cc": source.replace("#include <cstdint>\n", "")})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"n\ny\ny\n")))
    assert project.run("apply", "-i").err.count("Make this fix?") == 2
    assert project.files()["a.cc"].count(b"int a_size") == 1


@pytest.mark.parametrize("bit", ["skip-worktree", "assume-unchanged"])
@pytest.mark.parametrize("options", [(), ("--branch", "b"), ("--allow-dirty",)])
def test_a_file_that_git_was_told_to_overlook_is_left_alone(project, bit, options):
    project.commit({"a.cc": project.hazards("a"), "b.cc": project.hazards("b")})
    project.git("update-index", f"--{bit}", "a.cc")
    project.write({"a.cc": project.hazards("a") + "// mine\n"})
    before, bits = project.files(), project.git("ls-files", "-v")
    assert f"left out the fixes that edit a.cc: marked {bit}" in project.run("apply", *options).err
    assert [path for path, data in project.files().items() if data != before[path]] == ["b.cc"]
    assert project.git("ls-files", "-v") == bits


@pytest.fixture
def interrupted(workspace):
    """Leaves the first of the files replaced."""
    workspace.commit(OLD)
    assert was_killed(10, lambda: apply_changes(workspace.root, CHANGES))
    assert (workspace.read("a.cc"), workspace.read("sub/b.cc")) == (b"A\n", b"b\n")


@pytest.mark.parametrize(
    "command", ["check", "diff", "baseline", "rules", "split", "explain narrowing"]
)
def test_every_command_says_that_the_tree_is_half_edited(workspace, interrupted, command):
    said = workspace.run(*command.split()).err
    assert said.count("half edited") == 1 and "1 of 3 files" in said and "apply --undo" in said


def test_a_half_edited_tree_is_noticed_from_another_root(workspace, interrupted):
    for command in (["check", "--root", "sub"], ["init"], ["inspect", "a.cc:1"]):
        assert workspace.run(*command).err.count("half edited") == 1
    assert "half edited" in workspace.run("check", "--root", "..").err
    assert any("half edited" in note for note in cpprewrite.diff().notes)
    with Journal(workspace.root).locked():
        assert "is writing" in workspace.run("check").err
    assert "half edited" not in workspace.run("apply", "--undo").err + workspace.run("check").err


def test_undo_spares_a_file_that_was_committed_since(project):
    project.commit(OLD)
    assert was_killed(11, lambda: apply_changes(project.root, CHANGES))
    project.git("commit", "--quiet", "--message", "Keep this", "a.cc")
    assert "a.cc was committed after" in project.refusal("apply", "--undo")
    project.commit({})
    project.run("apply", "--undo")
    assert project.files()["a.cc"] == b"A\n" and FOLDER not in project.files()
    assert project.git("status", "--short") == ""


@pytest.mark.parametrize("switch", [("main",), ("--create", "other")])
def test_undo_keeps_the_branch_of_a_run_that_was_complete(project, monkeypatch, switch):
    project.commit(OLD)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "close", lambda _: None)
        apply_changes(project.root, CHANGES, branch="fixes", message="m")
    project.git("switch", "--quiet", *switch)
    project.run("apply", "--undo")
    assert project.git("show", "fixes:a.cc") == "A"
    assert project.git("status", "--short") == ""


def test_allow_dirty_needs_no_git(project, monkeypatch):
    project.commit({"a.cc": project.hazards("a")})
    monkeypatch.setenv("PATH", "")
    assert "Made 1 fix" in project.run("apply", "--allow-dirty").err


def test_the_summary_names_a_file_that_a_fix_adds(project):
    source = """#include <cstdint>
struct Tensor { int64_t numel() const; };
extern "C" void vendor(int n);
void run(const Tensor& t) { vendor(t.numel()); }
"""
    project.commit({"a.cc": source})
    summary = project.run("diff").err
    assert "cpprewrite_checks.h is new" in summary
    assert "a.cc is new" not in summary
