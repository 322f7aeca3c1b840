import os
import pickle
import random
import subprocess
import sys
import time

import pytest

import cpprewrite
from cpprewrite.engine.analysis import file_results
from cpprewrite.engine.cache import index, spill, stamps
from cpprewrite.engine.cache.index import TreeIndex
from cpprewrite.engine.config.discovery import SourceTree
from cpprewrite.syntax import tree
from support import analysis_of
from workspace import HAZARD, HEAD, function

USER = HEAD + '#include "types.h"\n' + function().replace("int f_count", "slot f_count")
TREE = {"types.h": "using slot = int;\n", "user.cc": USER, "other.cc": HEAD + function("g")}


@pytest.fixture
def analysed(workspace, monkeypatch):
    """The files that the rules have run on."""
    workspace.write({"cpprewrite.toml": "jobs = 1"})
    paths, run_codemods = [], file_results.run_codemods

    def recording(rules, file, *rest):
        paths.append(file.path)
        return run_codemods(rules, file, *rest)

    monkeypatch.setattr(file_results, "run_codemods", recording)
    return paths


def test_a_second_run_analyses_nothing_and_says_the_same(workspace, analysed):
    first = workspace.write(TREE).run("check", "--show-skipped")
    assert len(analysed) == 3
    assert workspace.run("check", "--show-skipped") == first
    assert len(analysed) == 3


@pytest.mark.parametrize("module", ["cpprewrite.semantics.graph.terms", "cpprewrite.syntax.repair"])
def test_a_run_from_the_cache_loads_no_rule_and_nothing_else_that_is_slow(workspace, module):
    code = (
        "import sys; from cpprewrite import cli\n"
        "try: cli.main()\n"
        f"finally: print({module!r} in sys.modules)"
    )
    command = [sys.executable, "-c", code, "check", "--select", "overflow", "--jobs", "1"]
    workspace.write({**TREE, "broken.cc": "int f( {\n"})
    cold, warm = (subprocess.run(command, capture_output=True, text=True).stdout for _ in range(2))
    assert "user.cc" in cold
    assert (cold.removesuffix("True\n"), "") == tuple(warm.split("False\n"))


def test_a_changed_header_changes_the_findings_in_its_users_alone(workspace, analysed):
    assert workspace.write(TREE).paths() == ["other.cc", "user.cc"]
    analysed.clear()
    assert workspace.write({"types.h": "using slot = long;\n"}).paths() == ["other.cc"]
    assert sorted(analysed) == ["types.h", "user.cc"]


def test_the_far_end_of_an_alias_chain_changes_the_findings_in_every_caller(workspace):
    call = HEAD + '#include "api.h"\nvoid %s(const Tensor& t) { reserve(0, t.numel()); }\n'
    files = {
        "cpprewrite.toml": "jobs = 1",
        "types.h": "using word = long;\n",
        "api.h": '#include "types.h"\n#define SLOT word\ntypedef SLOT slot;\n'
        "void reserve(long first, slot count);\n",
        "a.cc": call % "f",
        "b.cc": call % "g",
    }
    assert workspace.write(files).paths() == []
    assert workspace.write({"types.h": "using word = int;\n"}).paths() == ["a.cc", "b.cc"]


def test_a_declaration_that_only_moves_is_cited_at_its_new_line(workspace):
    workspace.write(TREE).report()
    report = workspace.write({"types.h": "\n\n" + TREE["types.h"]}).report()
    notes = [note for finding in report["findings"] for note in finding["related"]]
    assert {note["line"] for note in notes if note["path"] == "types.h"} == {3}


def test_an_edit_that_keeps_size_and_date_is_seen(workspace, monkeypatch):
    monkeypatch.setattr(stamps, "_SETTLED_NANOSECONDS", 0)
    workspace.write({**TREE, "types.h": "using slot =  int;\n"}).report()
    before = os.stat("types.h")
    time.sleep(0.02)
    workspace.write({"types.h": "using slot = long;\n"})
    os.utime("types.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert workspace.paths() == ["other.cc"]


def test_the_profile_is_detected_again_only_after_a_change(workspace, monkeypatch):
    monkeypatch.setattr(stamps, "_SETTLED_NANOSECONDS", 0)
    workspace.write({"a.cc": "void f() { TORCH_CHECK(1); }\n"})
    assert analysis_of(workspace.root, cache=True).profile.name == "pytorch"
    with monkeypatch.context() as patch:
        patch.delattr(SourceTree, "detected_profile")
        assert analysis_of(workspace.root, cache=True).profile.name == "pytorch"
    workspace.write({"a.cc": "void f() { PADDLE_ENFORCE(1); }\n"})
    assert analysis_of(workspace.root, cache=True).profile.name == "paddle"


def test_settings_are_part_of_the_key(workspace):
    workspace.write(TREE).report()
    assert workspace.paths("--ignore", "narrowing") == []
    frozen = workspace.write({"cpprewrite.toml": 'frozen = ["other.cc"]'}).report()
    assert frozen["findings"][0]["fix"] is None


def test_a_rewrite_leaves_no_trace_of_its_drafts(workspace):
    first = workspace.write(TREE).run("diff", "--fixes", "all")
    assert workspace.run("diff", "--fixes", "all") == first
    assert workspace.report() == workspace.report("--no-cache")


VERSIONS = {
    "types.h": [f"{gap}using slot = {t};\n" for t in ("int", "long") for gap in ("", "\n\n")],
    "tensor.h": [f"struct Tensor {{ {t} numel() const; }};\n" for t in ("int", "int64_t")],
    "fill.h": [f"{gap}void fill(float* p, {t} n);\n" for t in ("int", "long") for gap in " \n"],
    "fill.cc": [
        '#include "fill.h"\nvoid fill(float* p, int n) { p[n] = 0; }\n',
        '#include "fill.h"\nvoid fill(float* p, int n) { p[n * 4] = 0; }\n',
        "void fill(float* p, int n) { ( }\n",
    ],
    "call.cc": [
        f'#include "fill.h"\n#include "tensor.h"\nvoid g(Tensor t) {{ fill(0, {argument}); }}\n'
        for argument in ("t.numel()", "8")
    ],
    "address.cc": ['#include "fill.h"\nauto p = &fill;\n', "#define F fill\n", b"\0"],
    "user.cc": [USER, "// @generated\n" + USER],
    "cpprewrite_checks.h": ["// Something else.\n"],
}


@pytest.mark.parametrize("seed", range(3))
def test_cached_results_equal_uncached_through_any_edits(workspace, seed):
    chance, seen = random.Random(seed), set()
    workspace.write({path: versions[0] for path, versions in VERSIONS.items()})
    for _ in range(25):
        path = chance.choice(sorted(VERSIONS))
        if chance.random() < 0.2:
            (workspace.root / path).unlink(missing_ok=True)
        else:
            workspace.write({path: chance.choice(VERSIONS[path])})
        report = cpprewrite.check(jobs=1)
        assert report == cpprewrite.check(jobs=1, cache=False)
        seen.add(repr(report))
    assert len(seen) > 5


class Bomb:
    def __reduce__(self):
        return os.mkdir, ("exploded",)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"slot", b"slit"),
        lambda data: pickle.dumps(Bomb()),
    ],
)
def test_a_damaged_or_planted_cache_is_ignored(workspace, cache_folder, damage):
    first = workspace.write(TREE).run("check")
    files = list(cache_folder.iterdir())
    assert files
    for file in files:
        file.write_bytes(damage(file.read_bytes()))
    assert workspace.run("check") == first
    assert sorted(os.listdir()) == sorted(TREE)


def test_a_cache_that_cannot_be_written_only_costs_time(workspace, monkeypatch):
    monkeypatch.setenv("CPPREWRITE_CACHE_DIR", str(workspace.root / "a.cc" / "below a file"))
    assert workspace.write({"a.cc": HAZARD}).paths() == ["a.cc"]


def test_no_cache_writes_none(workspace, cache_folder):
    workspace.write(TREE).report("--no-cache")
    assert list(cache_folder.iterdir()) == []


def test_runs_at_the_same_time_do_no_harm(workspace):
    expected = workspace.write(TREE).run("check", "--no-cache").raw
    command = [sys.executable, "-m", "cpprewrite", "check"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [run.communicate()[0] for run in runs] == [expected] * 2
    assert workspace.run("check").raw == expected


def test_a_file_that_changes_during_the_run_is_named_and_not_cached(workspace):
    workspace.write({"a.cc": HAZARD}).run("check", "--select", "thread-index")
    started = analysis_of(workspace.root, cache=True)
    workspace.write({"a.cc": "\n" + HAZARD})
    assert [gap.reason for gap in started.report().unparsed] == ["a.cc changed during the run"]
    assert workspace.write({"a.cc": HAZARD}).places() == ["a.cc:4"]


def test_an_edit_leaves_the_answers_of_other_files_unasked(workspace, analysed, monkeypatch):
    workspace.write(TREE).report()
    workspace.write({"types.h": "using slot = int;\nint first;\n"}).report("types.h")
    workspace.write({"types.h": "using slot = int;\nint second;\n"})
    asked, digest_of = [], TreeIndex.symbols_digest
    monkeypatch.setattr(
        TreeIndex, "symbols_digest", lambda *both: asked.append(both[1]) or digest_of(*both)
    )
    assert workspace.paths("other.cc") == ["other.cc"]
    assert asked == []


@pytest.mark.parametrize("steps_logged", [2, 32])
def test_a_change_is_seen_by_a_file_that_later_runs_passed_over(
    workspace, monkeypatch, steps_logged
):
    monkeypatch.setattr(index, "_STEPS_LOGGED", steps_logged)
    workspace.write(TREE).report()
    for number in range(4):
        workspace.write({"types.h": f"using slot = long;\nint n{number};\n"}).report("types.h")
    assert workspace.paths() == ["other.cc"]


@pytest.mark.parametrize(("room", "parses"), [(2**20, 1), (0, 2)])
def test_a_file_is_parsed_once_if_the_spill_file_has_room(workspace, monkeypatch, room, parses):
    monkeypatch.setattr(spill, "_MAX_BYTES", room)
    texts, parse_with_repair = [], tree.parse_with_repair
    monkeypatch.setattr(
        tree,
        "parse_with_repair",
        lambda code, rest: texts.append(code) or parse_with_repair(code, rest),
    )
    assert workspace.write(TREE).paths("--jobs", "1") == ["other.cc", "user.cc"]
    assert sum("f_count" in text for text in texts) == parses


COUNTING = """
from cpprewrite.api import Codemod

class Counting(Codemod):
    name = "counting"

    def finish(self):
        if self.file.path == "asks.cc" and len(self.facts.view.few_files_mentioning("n")) <= 60:
            self.report((0, 1), "few")
"""


def test_a_common_word_matters_only_when_it_stops_being_common(workspace, analysed):
    users = {f"u{number}.cc": "int n;" for number in range(62)}
    workspace.write({**users, "asks.cc": "int m;", "rule.py": COUNTING})
    options = ("--plugin", "rule.py", "--select", "counting")
    assert workspace.paths(*options) == []
    analysed.clear()
    assert workspace.write({"u0.cc": ""}).paths(*options) == []
    assert analysed == ["u0.cc"]
    assert workspace.write({"u1.cc": ""}).paths(*options) == ["asks.cc"]
