import json
import os

import pytest

from cpprewrite.semantics.clang import adapter
from support import analysis_of, write_tree

SAME = "template <class T> T same(T a, T b) { return a; }\n"


def test_the_fixes_at_fault_go_and_the_others_stay(blunt):
    source = f"""{SAME}extern "C" int printf(const char*, ...);
void takes_int(int);
void f(long old) {{
  int wide_error = 1;
  int wide_good = 2;
  int wide_format = 3;
  int wide_narrowed = 4;
  same(wide_error, 1);
  printf("%d", wide_format);
  takes_int(wide_narrowed);
  takes_int(old);
}}
"""
    result = blunt({"a.cc": source}, {"a.cc": ""})
    assert result.verdicts == {"wide_good": "verified"}
    assert result.reasons["wide_error"].startswith("new error at a.cc:9: no matching function")
    assert result.reasons["wide_format"].startswith("new format warning at a.cc:10")
    assert result.reasons["wide_narrowed"].startswith("new narrowing warning at a.cc:11")
    assert result.after["a.cc"].decode() == source.replace("int wide_good", "long wide_good")


def test_no_later_fix_rests_on_a_withdrawn_one_and_none_is_asked_about_twice(blunt):
    source = f"""{SAME}void f() {{
  int wide_bad = 1, *unused = 0;
  int follower_bad = wide_bad;
  int wide_good = 1;
  int follower_good = wide_good;
  same(wide_bad, 1);
}}
"""
    asked = []
    result = blunt({"a.cc": source}, {"a.cc": ""}, lambda f: asked.append(f.message) or True)
    assert result.verdicts == {"wide_good": "verified", "follower_good": "verified"}
    assert list(result.reasons) == ["wide_bad"]
    assert len(asked) == len(set(asked))


def test_a_changed_signature_is_checked_at_its_users_and_withdrawn_whole(blunt):
    files = {
        "inc/api.h": "#pragma once\nvoid fill(int* wide_out);\n",
        "inc/more.h": "#pragma once\nextern int twin_of_wide_out;\n",
        "api.cc": "#include <api.h>\nint wide_other;\n",
        "user.cc": "#include <api.h>\nvoid g(int n) { fill(&n); }\n",
    }
    result = blunt(files, {"api.cc": "-Iinc", "user.cc": "-I inc"})
    assert list(result.after) == ["api.cc"]
    assert "user.cc:2" in result.reasons["wide_out"]


@pytest.mark.parametrize("command", [None, "g++ -fsyntax-only {file}"])
def test_each_fix_says_how_far_it_was_checked(blunt, command):
    header = """\ufeff#ifndef H
#define H
template <class T> void used(int wide_parameter) {
  int wide_used;
  if constexpr (sizeof(T) > 99) { int wide_discarded; }
}
template <class T> struct S { void unused() { int wide_unused; } };
#ifdef OFF
int wide_off;
#else
int wide_on;
#endif
#endif
""".replace("\n", "\r\n")
    files = {
        "h.h": header,
        "a.cc": '#include "h.h"\n',
        "b.cc": '#include "h.h"\nauto p = used<int>;',
    }
    result = blunt(files, {"a.cc": "-Wall", "b.cc": ""}, verify_command=command)
    never = "not verified: in a template that is never instantiated"
    assert result.verdicts == {
        "wide_parameter": "verified",
        "wide_used": "verified",
        "wide_discarded": never,
        "wide_unused": never,
        "wide_off": "not verified: in an inactive branch",
        "wide_on": "verified",
    }
    assert f"h.h:5,7: {never}" in result.notes


def test_a_new_header_is_found_though_it_is_not_on_disk(blunt, tmp_path):
    result = blunt({"src/a.cc": "int wide_header;\n"}, {"src/a.cc": ""})
    assert result.verdicts == {"wide_header": "verified"}
    assert b'"../added.h"' in result.after["src/a.cc"]
    assert not (tmp_path / "added.h").exists()


def test_old_errors_blame_no_fix_and_verify_none_near_them(blunt):
    files = {
        "a.cc": "void f() { int wide_near; oops(); }\nvoid g() { int wide_far; }\n",
        "b.cc": '#include "generated.h"\nint wide_blind;\n',
    }
    result = blunt(files, verify=True)
    broken = "not verified: the code did not compile before"
    assert result.verdicts == {"wide_near": broken, "wide_far": "verified", "wide_blind": broken}
    assert any("'generated.h' file not found" in note for note in result.notes)


def test_a_warning_that_the_project_makes_an_error_counts(blunt):
    source = "bool f(unsigned long n) { int wide_i = 0; return n < wide_i + 1u; }\n"
    assert blunt({"a.cc": source}, {"a.cc": "-Werror -Wextra"}).reasons.keys() == {"wide_i"}


def test_verification_is_on_just_when_flags_are_known(blunt):
    files = {"a.cc": f"{SAME}int wide_bad;\nint x = same(wide_bad, 1);\n"}
    assert blunt(files).verdicts == {"wide_bad": "not verified"}
    assert blunt(files, compile_flags=("-DX",)).withdrawn
    assert not blunt(files, {"a.cc": ""}, verify=False).withdrawn


def test_cuda_is_checked_on_both_sides_without_a_toolkit(blunt):
    source = """__global__ void k(int* out) {
  int wide_ok = threadIdx.x;
#ifdef __CUDA_ARCH__
  int wide_atomic = 0;
  atomicAdd(&wide_atomic, 1);
#endif
}
void launch() { k<<<1, 32>>>(nullptr); }
"""
    result = blunt({"k.cu": source}, compile_flags=("--cuda-path=none",))
    assert result.verdicts == {"wide_ok": "verified"}
    assert list(result.reasons) == ["wide_atomic"]


@pytest.mark.parametrize("line", ["#pragma clang __debug parser_crash", '#include "pipe"'])
def test_a_crash_or_hang_costs_one_file(blunt, monkeypatch, tmp_path, line):
    os.mkfifo(tmp_path / "pipe")
    monkeypatch.setattr(adapter, "TIMEOUT_SECONDS", 8)
    files = {"a.cc": f"int wide_a;\n{line}\n", "b.cc": "int wide_b;\n"}
    result = blunt(files, verify=True)
    assert result.verdicts == {
        "wide_a": "not verified: the compiler crashed or timed out",
        "wide_b": "verified",
    }


def test_jobs_run_on_a_cluster(blunt):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "n_workers": 1}
    files = {"a.cc": f"{SAME}int wide_bad;\nint wide_good;\nint x = same(wide_bad, 1);\n"}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster:
        result = blunt(files, verify=True, scheduler=cluster.scheduler_address)
    assert (result.verdicts, list(result.reasons)) == ({"wide_good": "verified"}, ["wide_bad"])


def test_code_that_needs_gccs_headers_and_flags_is_verified(blunt):
    source = "#include <omp.h>\nvoid f() { int wide_a = omp_get_max_threads(); }\n"
    flags = "-fopenmp -mavx256-split-unaligned-load"
    assert blunt({"a.cc": source}, {"a.cc": flags}).verdicts == {"wide_a": "verified"}


@pytest.mark.parametrize("files", [[], ["/moved/a.cc"], ["C:\\moved\\a.cc"]])
def test_a_database_of_another_place_is_pointed_out(blunt, files):
    entries = [{"file": file, "command": "c++"} for file in files]
    result = blunt({"a.cc": "int wide_a;", "compile_commands.json": json.dumps(entries)})
    assert "compile_commands.json lists no file that exists" in result.notes[0]


def test_libclang_settles_the_overload_of_a_function_from_outside_the_root(tmp_path):
    files = {
        "dep/lib.h": "void scale(float* x, int n); void scale(double* x, long n);",
        "root/a.cc": "#include <lib.h>\n"
        "void f(float* x, T t) { scale(x, t.numel()); }\n"
        "void g(double* x, T t) { scale(x, t.numel()); }\n",
    }
    files["dep/lib.h"] += "struct T { long numel(); };"
    root = write_tree(tmp_path, files) / "root"
    assert analysis_of(root).report().findings == []
    (finding,) = analysis_of(root, compile_flags=("-I../dep",)).report().findings
    assert (finding.rule, finding.line) == ("narrowing", 2)
