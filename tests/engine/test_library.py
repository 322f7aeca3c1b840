import gc
import re
import sys
from pathlib import Path

import pytest

import cpprewrite
from workspace import HAZARD

TREE = {"ops/a.cc": HAZARD, "nn/b.cc": HAZARD, "wide.cc": HAZARD.encode("utf-16")}


def test_check_gives_what_the_command_reports(workspace):
    expected = workspace.write(TREE).places("ops")
    assert [f"{f.path}:{f.line}" for f in cpprewrite.check("ops").findings] == expected
    assert cpprewrite.check(Path("ops"), ignore="narrowing").findings == []
    assert [gap.path for gap in cpprewrite.check().unparsed] == ["wide.cc"]


def test_diff_gives_the_commands_patch_and_writes_nothing(workspace):
    outcome = cpprewrite.diff(root=workspace.write(TREE).root)
    assert outcome.patch == workspace.run("diff").raw
    assert outcome.paths == [finding.path for finding in outcome.fixed] == ["nn/b.cc", "ops/a.cc"]
    assert outcome.remaining == [] and len(outcome.unparsed) == 1
    assert workspace.read("ops/a.cc").decode() == HAZARD


def test_apply_edits_and_commits(workspace):
    workspace.commit(TREE)
    assert cpprewrite.apply("ops", branch="wide").branches == {"wide": ["ops/a.cc"]}
    assert workspace.git("diff", "--name-only", "main", "wide") == "ops/a.cc"
    workspace.write({"nn/b.cc": "\n" + HAZARD})
    with pytest.raises(cpprewrite.CppRewriteError, match="uncommitted"):
        cpprewrite.apply()
    assert cpprewrite.apply(allow_dirty=True).paths == ["nn/b.cc"]
    assert cpprewrite.check().findings == []


def test_split_makes_the_branches_that_it_planned(workspace):
    workspace.commit(TREE)
    plan = cpprewrite.split(prefix="wide", max_files=1, dry_run=True).branches
    assert sorted(plan.values()) == [["nn/b.cc"], ["ops/a.cc"]]
    assert workspace.git("branch", "--list", "wide/*") == ""
    assert cpprewrite.split(prefix="wide", max_files=1).branches == plan
    assert workspace.git("branch", "--list", "wide/*").split() == sorted(plan)
    for cap in (0, "3"):
        with pytest.raises(cpprewrite.CppRewriteError, match="at least 1"):
            cpprewrite.split(max_files=cap)


def test_rules_gives_the_manuals(workspace):
    assert cpprewrite.rules()["narrowing"] in workspace.run("explain", "narrowing").out
    assert "cccl3" in cpprewrite.rules(select="all").keys() - cpprewrite.rules().keys()


@pytest.mark.parametrize(
    "paths, options, message",
    [
        (["gone"], {}, "no such file"),
        ([["ops"]], {}, "a path must be"),
        ([], {"root": 3}, "a path must be"),
        ([], {"select": ["nope"]}, "unknown rule"),
        ([], {"job": 1}, "unknown key 'job'"),
        ([], {"jobs": "2"}, "must be a whole number"),
        ([], {"select": 3}, "must be a list of strings"),
        ([], {"plugins": "gone.py"}, "gone.py: no such file"),
    ],
)
def test_bad_input_raises_the_one_exception(workspace, paths, options, message):
    with pytest.raises(cpprewrite.CppRewriteError, match=message):
        cpprewrite.check(*paths, **options)


def test_a_call_prints_nothing_and_leaves_the_interpreter_as_it_was(workspace, capsysbinary):
    sys.setrecursionlimit(3_000)
    gc.set_threshold(7_000, 10, 10)
    cpprewrite.diff(root=workspace.write(TREE).root)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == (3_000, (7_000, 10, 10))
    assert capsysbinary.readouterr() == (b"", b"")


def test_the_manuals_examples_run(workspace, capsysbinary):
    manual = (Path(__file__).parents[2] / "docs/python-api.md").read_text()
    workspace.commit(TREE)
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert b"ops/a.cc 4 narrowing" in capsysbinary.readouterr().out
    assert [name for name in cpprewrite.__all__ if f"`{name}" not in manual] == []
