"""However a file is encoded or named, it gets the same findings and a patch that applies."""

import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cpprewrite.engine.analysis import analysis
from cpprewrite.engine.results import FileChange
from cpprewrite.report.diff import unified_diff
from cpprewrite.semantics.project.view import Project
from cpprewrite.syntax.alignment import changed_hunks, split_lines
from cpprewrite.syntax.tree import MAX_DEPTH, MAX_FILE_BYTES
from support import write_tree
from workspace import HAZARD

# One fix widens; the other adds a check, an include and a header.
SOURCE = b"""#include <vector>
// COMMENT
extern "C" void scale(float* p, int n);

static long run(std::vector<float>& v) {  /* COMMENT */
  scale(v.data(), v.size());  // COMMENT
  int count = v.size();
  return count; }
"""
VARIANTS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "mixed": lambda data: data.replace(b";\n", b";\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "tabs": lambda data: data.replace(b"\n  ", b"\n\t"),
    "no final newline": lambda data: data.removesuffix(b"\n"),
    "form feed": lambda data: data.replace(b"\nstatic", b"\x0c\nstatic"),
    # The second byte of the first character is that of a backslash.
    "gbk": lambda data: data.replace(b"COMMENT", "乗法的大小".encode("gbk")),
    "latin-1": lambda data: data.replace(b"COMMENT", "größe".encode("latin-1")),
}
ODD_NAMES = ["a b.cc", "中文/é.cc", 'q"uo\\te.cc', "t\tab.cc", "new\nline.cc", "-x.cc", "\udcff.cc"]
APPLIERS = [["git", "apply"], ["patch", "-p1", "--binary", "--silent"]]


def contents(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def assert_patch_equals_apply(workspace, tmp_path):
    patch = workspace.run("diff", "--fixes", "all").raw
    copies = [shutil.copytree(workspace.root, tmp_path / command[0]) for command in APPLIERS]
    assert workspace.run("apply", "--fixes", "all").status == 0
    for command, copy in zip(APPLIERS, copies, strict=True):
        subprocess.run(command, input=patch, cwd=copy, check=True)
        assert contents(copy) == contents(workspace.root), command
    assert workspace.run("diff", "--fixes", "all").raw == b""


def test_encodings_and_line_ends_change_no_finding_and_no_fix(workspace, tmp_path):
    files = {f"{name}.cc": variant(SOURCE) for name, variant in VARIANTS.items()}
    found = {}
    for finding in workspace.write({"plain.cc": SOURCE, **files}).report()["findings"]:
        essence = [finding[key] for key in ("rule", "line", "message", "fix")]
        found.setdefault(finding["path"], []).append(essence)
    assert len(found["plain.cc"]) == 2
    assert found == dict.fromkeys(["plain.cc", *files], found["plain.cc"])

    assert_patch_equals_apply(workspace, tmp_path)
    fixed = workspace.read("plain.cc")
    for name, variant in VARIANTS.items():
        if name != "mixed":
            assert workspace.read(f"{name}.cc") == variant(fixed), name
    assert workspace.read("mixed.cc").replace(b"\r", b"") == fixed


def test_odd_file_names_survive_every_output(workspace, tmp_path):
    workspace.write(dict.fromkeys(ODD_NAMES, HAZARD))
    assert workspace.paths() == sorted(ODD_NAMES)
    assert workspace.paths("--", *ODD_NAMES) == sorted(ODD_NAMES)
    assert len(workspace.run("check", "--format", "github").raw.splitlines()) == len(ODD_NAMES)
    assert len(re.findall(r"(?m)^\S.*narrowing", workspace.run("check").out)) == len(ODD_NAMES)
    assert_patch_equals_apply(workspace, tmp_path)


UNFIT = {
    "UTF-16": HAZARD.encode("utf-16"),
    "NUL bytes": HAZARD.encode("utf-16-le"),
    "binary": b"\x7fELF\0\0" + bytes(range(256)),
    "larger than": b" " * (MAX_FILE_BYTES + 1),
    "levels deep": f"int f() {{ return {'(' * MAX_DEPTH}1{')' * MAX_DEPTH}; }}",
    "CR alone": HAZARD.replace("\n", "\r"),
    "none of it parses": "}} ) @",
}


@pytest.mark.parametrize("cause", UNFIT)
def test_a_file_that_cannot_be_analysed_is_named_with_the_cause(workspace, cause):
    workspace.write({"bad.cc": UNFIT[cause], "good.cc": HAZARD})
    before = workspace.read("bad.cc")
    for command in ("check", "check", "diff", "apply"):
        assert re.search(f"bad.cc was not analysed: .*{cause}", workspace.run(command).err)
    assert workspace.read("bad.cc") == before
    assert "No findings; 1 file checked, 1 not." in workspace.run("check").err


def test_an_unreadable_file_is_named_until_it_can_be_read(workspace, monkeypatch):
    workspace.write({"a.cc": HAZARD})
    with monkeypatch.context() as patched:
        # Permissions do not stop the superuser, so the path is made one that cannot be opened.
        read = Project.read
        patched.setattr(Project, "read", lambda self, path: read(self, f"{path}/x"))
        assert "a.cc was not analysed: cannot be read" in workspace.run("check").err
    assert workspace.paths() == ["a.cc"]


def test_a_file_cut_off_anywhere_is_analysed_or_owned_up_to(workspace):
    start = SOURCE.index(b"  return")
    workspace.write({f"{size}.cc": SOURCE[:size] for size in range(len(SOURCE))})
    report = workspace.report("--jobs", "1")
    assert not [gap for gap in report["unparsed"] if "internal" in gap["reason"]]
    named = {entry["path"] for entry in report["findings"] + report["unparsed"]}
    assert named >= {f"{size}.cc" for size in range(start, len(SOURCE))}
    assert "0.cc" not in named


@pytest.mark.parametrize("opening, closing", [("(", ")"), ("f(", ")"), ("1 + ", ""), ("- ", "")])
def test_nesting_just_within_the_limit_is_analysed(workspace, opening, closing):
    depth = (MAX_DEPTH - 20) // (1 + (opening == "f("))
    value = f"{opening * depth}v.size(){closing * depth}"
    workspace.write({"a.cc": "long f(long);\n" + HAZARD.replace("v.size()", value)})
    assert workspace.report()["unparsed"] == []


def test_a_chain_too_long_to_follow_is_reported_without_a_fix(workspace, monkeypatch):
    monkeypatch.setattr(analysis, "tune_for_trees", lambda: sys.setrecursionlimit(2_000))
    chain = "".join(f"int n{n + 1} = n{n} + 1;\n" for n in range(600))
    workspace.write({"a.cc": HAZARD.replace("return", f"int n0 = f_count;\n{chain}return")})
    (finding,) = workspace.report("--jobs", "1")["findings"]
    assert finding["fix"] is None and "too many values" in finding["message"]


def test_code_that_does_not_parse_is_listed_and_never_edited(workspace):
    broken = "static long g(const std::vector<float>& v) { int n = v.size() @ 1; return n; }\n"
    report = workspace.write({"a.cc": HAZARD + broken}).report()
    assert [(gap["line"], gap["end_line"]) for gap in report["unparsed"]] == [(7, 7)]
    assert "1 line in 1 file did not parse (a.cc)" in workspace.run("apply").err
    assert workspace.read("a.cc").decode() == HAZARD.replace("int f_", "int64_t f_") + broken


def test_a_missing_brace_elsewhere_blocks_no_fix(workspace):
    ran = workspace.write({"a.cc": HAZARD + "namespace a { int b;\n"}).run("diff")
    assert "did not parse" in ran.err and "+  int64_t f_count" in ran.out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_compile_database_in_any_encoding_works_or_is_named(workspace, encoding):
    entry = '[\r\n\t{"directory": ".", "file": "a.cc", "command": "c++ -DNAME=大小 -c a.cc"}]'
    source = "static long f(long numel) { int n = numel; return n; }\n"
    ran = workspace.write({"a.cc": source, "compile_commands.json": entry.encode(encoding)}).run(
        "diff"
    )
    if ran.status:
        assert encoding == "gbk" and re.search("compile_commands.json.*utf-8", ran.err, re.I)
    else:
        assert "+static long f" in ran.out


TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"a\r\n", b"\n", b"-- x\n", b"\r", b"c"])).map(
    b"".join
)


@settings(derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS, st.sampled_from([1, 30]))
def test_hunks_turn_one_text_into_the_other(before, after, repeats):
    old, new = split_lines(before * repeats), split_lines(after * repeats)
    result = list(old)
    for hunk in reversed(changed_hunks(old, new)):
        result[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert result == new


@settings(derandomize=True, deadline=None, database=None, max_examples=5)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=20, max_size=20))
@example([(b"a", b"a\n"), (b"a\n", b"a"), (b"", b"a")])
def test_any_change_makes_a_patch_that_applies(tmp_path_factory, pairs):
    pairs = [(before, after + b"z") for before, after in pairs]
    changes = [FileChange(f"{n}.cc", before, after) for n, (before, after) in enumerate(pairs)]
    for command in APPLIERS:
        root = write_tree(tmp_path_factory.mktemp("patch"), {c.path: c.before for c in changes})
        subprocess.run(command, input=unified_diff(changes), cwd=root, check=True)
        assert contents(root) == {change.path: change.after for change in changes}
