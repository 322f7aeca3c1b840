import shutil
import subprocess
from pathlib import Path

import pytest

from cpprewrite.vcs.modules import by_owners
from emulation import RUNTIME, translate

# Pass 1 adds a header and widens `scale`. Later passes use both without creating either.
PLUGIN = '''
from cpprewrite.api import Codemod, FixBuilder, matchers, on


class Staged(Codemod):
    """Rewrites marked identifiers, one stage a pass."""

    name = "staged"
    group = "test"

    @on(matchers.kind("identifier") | matchers.kind("type_identifier"))
    def marked(self, node):
        fix = FixBuilder()
        if node.code == "Narrow":
            fix.replace(node, "long")
        elif node.code == "first_check":
            fix.replace(node, "CHECKED(1)")
            fix.add_file("util/check.h", "#pragma once\\n#define CHECKED(x) (x)\\n")
            fix.include_file(self.file, "util/check.h")
        elif node.code in ("later_check", "later_call"):
            fix.replace(node, node.code + "_now")
        elif node.code == "later_check_now":
            fix.replace(node, "CHECKED(2)")
            fix.include_file(self.file, "util/check.h")
        elif node.code == "later_call_now":
            fix.replace(node, "wide")
        else:
            return
        self.report(node, "marked", fix.build(f"rewrite `{node.code}`"))
'''
STAGED = {
    "core/scale.h": "#pragma once\ninline int scale(Narrow* n) { return 1; }\n",
    "a/first.cc": "int a() {\n  return first_check;\n}\n",
    "b/later.cc": "int b() {\n  return later_check;\n}\n",
    "c/call.cc": '#include "../core/scale.h"\nint c(long wide) { return scale(&later_call); }\n',
    "d/alone.cc": "long d() {\n  Narrow n = 1;\n  return n;\n}\n",
}


def test_one_branch_a_module_and_the_checkout_is_untouched(three_modules):
    project = three_modules
    project.write({"notes.txt": "staged"})
    project.git("add", "notes.txt")
    project.write({"ops/add.cc": project.hazards("mine"), "ops/new.cc": project.hazards("new")})
    files, index = project.files(), (project.root / ".git/index").read_bytes()
    output = project.run("split")
    assert (project.files(), (project.root / ".git/index").read_bytes()) == (files, index)
    assert "without your uncommitted changes" in output.err
    assert project.parts() == {
        "io": ["io/read.cc", "io/write.cc"],
        "nn": ["nn/conv.cc", "nn/norm.cc"],
        "ops": ["ops/add.cc", "ops/mul.cc"],
    }
    project.git("stash", "--include-untracked")
    project.assert_parts_merge_to_applied_tree()


def test_dry_run_shows_a_table_and_writes_nothing(three_modules):
    before = three_modules.state()
    rows = [line.split() for line in three_modules.run("split", "--dry-run").out.splitlines()]
    assert rows[:2] == [
        ["Branch", "Base", "Files", "Lines", "Fixes"],
        ["cpprewrite/io", "main", "2", "4", "2"],
    ]
    assert three_modules.state() == before
    assert not (three_modules.root / ".git/cpprewrite").exists()


def test_each_part_builds_alone_on_what_earlier_passes_made(project, tmp_path):
    (tmp_path / "staged.py").write_text(PLUGIN)
    options = ("--plugin", tmp_path / "staged.py", "--select", "staged")
    project.commit(STAGED)
    project.run("split", *options)
    parts, tips = project.parts(), project.branches()
    assert parts.pop("base") == ["core/scale.h", "util/check.h"]
    bases = {name: project.git("rev-parse", f"{tips[name]}^") for name in parts}
    assert bases == dict.fromkeys("abc", tips["base"]) | {"d": project.git("rev-parse", "main")}
    for name, files in parts.items():
        project.git("switch", "--quiet", "--detach", tips[name])
        subprocess.run(["g++", "-fsyntax-only", *files], check=True)
    project.git("switch", "--quiet", "main")
    project.assert_parts_merge_to_applied_tree(*options)


def test_each_part_of_the_examples_compiles_on_its_base(project):
    shutil.copytree(Path(__file__).parents[2] / "examples", project.root, dirs_exist_ok=True)
    project.commit({})
    project.run("split", "--fixes", "all", "--max-files", 6)
    assert len(project.parts()) > 3 and max(map(len, project.parts().values())) <= 6
    for tip in project.branches().values():
        project.git("switch", "--quiet", "--force", "--detach", tip)
        sources = sorted(project.root.glob("*/*.c[cu]"))
        for source in sources:
            source.write_bytes(translate(source.read_bytes()))
        unit = "".join(f'#include "{source}"\n' for source in sources).encode()
        command = ["g++", "-std=c++17", "-fsyntax-only", "-include", RUNTIME, "-I", RUNTIME.parent]
        subprocess.run([*command, "-x", "c++", "-"], input=unit, check=True)
    project.git("switch", "--quiet", "--force", "main")
    project.assert_parts_merge_to_applied_tree("--fixes", "all")


def test_a_header_left_untracked_by_an_earlier_run_is_committed(project, tmp_path):
    (tmp_path / "staged.py").write_text(PLUGIN)
    project.commit({"b/later.cc": STAGED["b/later.cc"]})
    project.write({"util/check.h": "#define CHECKED(x) (x)\n"})
    project.run("split", "--plugin", tmp_path / "staged.py", "--select", "staged")
    assert project.parts() == {"b": ["b/later.cc", "util/check.h"]}


def test_split_after_an_uncommitted_apply_still_has_every_fix(project):
    source = "void gemm(int);\nvoid f(const Tensor& t) { gemm(t.numel()); }\n"
    project.commit({"ops/a.cc": source})
    project.run("apply")
    assert "?? cpprewrite_checks.h" in project.git("status", "--short")
    assert "Withdrew" not in project.run("split").err
    project.git("add", "--all")
    assert project.git("write-tree") == project.git("rev-parse", "cpprewrite/ops^{tree}")


def test_a_plan_replaces_only_a_plan(three_modules):
    assert "not a plan" in three_modules.refusal("split", "--save-plan", "io/read.cc")
    for _ in range(2):
        three_modules.run("split", "--dry-run", "--save-plan", "plan.toml")


def test_caps_divide_modules_and_even_files(project):
    files = {f"ops/f{n}.cc": project.hazards("f") for n in range(5)}
    project.commit(files | {"big/all.cc": project.hazards(*"abcdefg")})
    project.run("split", "--max-files", 2, "--max-lines", 6)
    assert sorted(project.parts()) == ["big-1", "big-2", "big-3", "ops-1", "ops-2", "ops-3"]
    for tip in project.branches().values():
        rows = [
            row.split() for row in project.git("diff", "--numstat", f"{tip}^", tip).splitlines()
        ]
        assert len(rows) <= 2 and sum(int(row[0]) + int(row[1]) for row in rows) <= 6
    project.assert_parts_merge_to_applied_tree()
    project.run("split")
    assert sorted(project.parts()) == ["big", "ops"]


def test_tiny_modules_join_their_neighbours(project):
    folders = [f"{top}/{leaf}" for top in ("cpu", "gpu") for leaf in "abcdef"]
    project.commit({f"{folder}/k.cc": project.hazards("k") for folder in folders})
    project.run("split", "--max-files", 6)
    assert len(project.parts()) <= 6
    assert all(len({path[:3] for path in paths}) == 1 for paths in project.parts().values())


def test_named_modules_and_owners(three_modules):
    project = three_modules
    assert "CODEOWNERS" in project.refusal("split", "--by", "owners")
    project.commit(
        {
            "cpprewrite.toml": '[modules]\n"math kernels" = ["ops/", "nn/conv.cc"]\n',
            ".github/CODEOWNERS": "\ufeff/io/ @org/io\r\n"
            "/nn/ @org/b @org/a\r\nadd.cc @org/a @org/b\r\n",
        }
    )
    project.run("split")
    assert project.parts()["math-kernels"] == ["nn/conv.cc", "ops/add.cc", "ops/mul.cc"]
    project.run("split", "--by", "owners")
    assert project.parts() == {
        "org-a-org-b": ["nn/conv.cc", "nn/norm.cc", "ops/add.cc"],
        "org-io": ["io/read.cc", "io/write.cc"],
        "unowned": ["ops/mul.cc"],
    }


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.cu", "a/b.cu", "a/b.cuh"),
        ("ops/*", "ops/a.cc", "ops/gpu/a.cc"),
        ("gpu/", "ops/gpu/x/a.cc", "ops/gpu"),
        ("/gpu", "gpu/x/a.cc", "ops/gpu/a.cc"),
        ("ops/gpu", "ops/gpu/a.cc", "x/ops/gpu/a.cc"),
        ("**/impl", "a/b/impl/c.h", "a/impls/c.h"),
        (r"my\ ops/", "my ops/a.cc", "my/a.cc"),
    ],
)
def test_codeowners_patterns(glob, inside, outside):
    owner = by_owners(f"# comment\n* @all\n{glob} @team # why\n")
    assert (owner(inside).name, owner(outside).name) == ("@team", "@all")


def test_a_plan_is_saved_edited_and_replayed(three_modules, tmp_path):
    project, plan = three_modules, tmp_path / "plan.toml"
    project.run("split", "--dry-run", "--save-plan", plan)
    text = plan.read_text().replace('    "ops/mul.cc",\n', "").replace('    "nn/norm.cc",\n', "")
    text = text.replace('"io/read.cc",', '"io/read.cc", "ops/mul.cc", "gone.cc",')
    text = text.replace('name = "io"', 'name = "first/输入"\ntitle = "Widen the readers"')
    plan.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    notes = project.run("split", "--plan", plan).err
    assert project.parts() == {
        "first/输入": ["io/read.cc", "io/write.cc", "ops/mul.cc"],
        "nn": ["nn/conv.cc"],
        "ops": ["ops/add.cc"],
    }
    assert project.git("log", "-1", "--format=%s", "cpprewrite/first/输入") == "Widen the readers"
    assert "leaves out fixes in nn/norm.cc" in notes and "lists gone.cc" in notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version = 1"),
        ("version = ", "plan.toml"),
        ("version = 1\npart = [1]", "[[part]]"),
        ("version = 1\n[[part]]\nname = 'a'\nfile = []", "unknown key 'file'"),
        ("version = 1\n[[part]]\nname = 'a'\nfiles = 'x'", "must be a list"),
        ("version = 1\n[[part]]\nname = 'a..b'", "not a valid branch name"),
        ("version = 1\n[[part]]\nname = 'a'\n[[part]]\nname = 'a'", "listed twice"),
        ("version = 1\n[[part]]\nname = 'a'\n[[part]]\nname = 'a/b'", "both 'a' and 'a/b'"),
        ("version = 1".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_plans(project, text, cause):
    project.commit({"plan.toml": text})
    assert cause in project.refusal("split", "--plan", "plan.toml")


def test_a_rerun_changes_nothing_and_restores_what_is_missing(three_modules, monkeypatch):
    project = three_modules
    project.run("split")
    tips = project.branches()
    project.git("branch", "-D", "cpprewrite/nn")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2040-01-01T00:00:00Z")
    assert project.run("split").out.count("unchanged") == 2
    assert project.branches() | {"nn": tips["nn"]} == tips


def test_a_rerun_after_merges_keeps_the_other_parts_names_and_files(project):
    project.commit({f"ops/f{n}.cc": project.hazards("f") for n in range(6)})
    project.run("split", "--max-files", 2)
    parts = project.parts()
    project.git("merge", "--squash", "cpprewrite/ops-1")
    head = project.commit({"ops/a.cc": project.hazards("a")})
    assert "ops-1 is no longer a part" in project.run("split", "--max-files", 2).err
    del parts["ops-1"]
    assert project.parts() == parts | {"ops": ["ops/a.cc"]}
    assert {project.git("rev-parse", f"{tip}^") for tip in project.branches().values()} == {head}


def test_runs_on_other_paths_leave_each_others_branches(three_modules):
    three_modules.run("split", "io")
    three_modules.run("split", "ops")
    assert sorted(three_modules.parts()) == ["io", "ops"]


@pytest.mark.parametrize("how", [["-m", "Add a test"], ["--amend", "--no-edit"]])
def test_a_persons_commit_is_never_overwritten(three_modules, how):
    project = three_modules
    project.run("split")
    project.git("switch", "--quiet", "cpprewrite/io")
    project.write({"io/test.txt": "mine"})
    project.git("add", "--all")
    project.git("commit", *how)
    assert "is checked out" in project.refusal("split")
    project.git("switch", "--quiet", "main")
    project.git("worktree", "add", project.root.with_name("linked"), "cpprewrite/nn")
    tips = project.branches()
    project.commit({"README": "upstream moved"})
    table = project.run("split").out
    assert [name for name, tip in project.branches().items() if tip != tips[name]] == ["ops"]
    assert "commits by a person" in table and "checked out" in table


def test_ignored_and_deleted_files_are_left_out(three_modules):
    three_modules.commit({"local.cc": three_modules.hazards("a"), ".gitignore": "local.cc\n"})
    (three_modules.root / "io/read.cc").unlink()
    assert "deleted in the working tree: io/read.cc" in three_modules.run("split").err
    assert sorted(three_modules.parts()) == ["io", "nn", "ops"]


def test_a_prefix_that_git_cannot_hold(three_modules):
    assert "beside the branch 'main'" in three_modules.refusal("split", "--prefix", "main")
    assert "not a valid" in three_modules.refusal("split", "--prefix", "a b")


def test_the_summary_counts_only_the_fixes_that_the_plan_takes(three_modules, tmp_path):
    (tmp_path / "plan.toml").write_text("version = 1\n[[part]]\nname = 'a'\nfiles = ['io/read.cc']")
    for options, verb in ((["--dry-run"], "Would make"), ([], "Made")):
        said = three_modules.run("split", "--plan", tmp_path / "plan.toml", *options).err
        assert f"{verb} 1 fix in 1 file.\n  1 not verified\n" in said
