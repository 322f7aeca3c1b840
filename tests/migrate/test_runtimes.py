"""Builds each mix of runtimes, runs it, and compares what happens with the verdict."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from cpprewrite.errors import CppRewriteError
from cpprewrite.runtimes.loader import processes
from cpprewrite.runtimes.verdicts import judge_process
from support import run_cli, write_tree

pytestmark = pytest.mark.skipif(not shutil.which("clang++"), reason="clang is not installed")

THROWER = '#include <stdexcept>\nextern "C" void fail() { throw std::runtime_error("x"); }\n'
CALLER = """#include <exception>
#include <dlfcn.h>
extern "C" void fail();
int main(int, char** names) {
  try {
#ifdef OPENS
    reinterpret_cast<void (*)()>(dlsym(dlopen(names[1], RTLD_NOW), "fail"))();
#else
    fail();
#endif
  } catch (const std::exception&) { return 0; } catch (...) { return 3; }
  return 4;
}
"""
GNU, LLVM = "g++", "clang++ -stdlib=libc++"
HIDDEN = "-static-libstdc++ -Wl,--exclude-libs,ALL"
LIBRARIES = {
    "gnu": GNU,
    "gnu-static": f"{GNU} -static-libstdc++",
    "gnu-hidden": f"{GNU} {HIDDEN}",
    "gnu-stripped": f"{GNU} {HIDDEN} -s",
    "gnu-scripted": f"{GNU} -static-libstdc++ -Wl,--version-script=exports",
    "gnu-symbolic": f"{GNU} -static-libstdc++ -Wl,-Bsymbolic",
    "gnu-old-hash": f"{GNU} -static-libstdc++ -Wl,--hash-style=sysv",
    "llvm": LLVM,
    "llvm-hidden": f"{LLVM} {HIDDEN}",
}


def shell(command, folder):
    subprocess.run(command.split(), cwd=folder, check=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("runtimes")
    write_tree(
        root, {"lib.cc": THROWER, "main.cc": CALLER, "exports": "{ global: fail; local: *; };"}
    )
    for compiler, name in ((GNU, "gnu"), (LLVM, "llvm")):
        shell(f"{compiler} -fPIC -c lib.cc -o lib-{name}.o", root)
        shell(f"{compiler} -c main.cc -o main-{name}.o", root)
        shell(f"{compiler} -DOPENS main.cc -o opens-{name}", root)
    for name, command in LIBRARIES.items():
        shell(f"{command} -shared lib-{name.partition('-')[0]}.o -o lib{name}.so", root)
    return root


def linked(root, caller, library, flags=""):
    program = f"{caller}-{library}{flags}"
    compiler = GNU if caller == "gnu" else LLVM
    shell(
        f"{compiler} main-{caller}.o -L. -l{library} {flags} -Wl,-rpath,$ORIGIN -o {program}", root
    )
    return root / program


def severities(*paths):
    return {verdict.severity for process in processes(paths) for verdict in judge_process(process)}


def is_missed(*command):
    return subprocess.run(command, capture_output=True).returncode != 0


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("caller", ["gnu", "llvm"])
def test_verdict_agrees_with_the_run(built, caller, library):
    program, opener, plugin = (
        linked(built, caller, library),
        built / f"opens-{caller}",
        built / f"lib{library}.so",
    )
    assert ("error" in severities(program)) == is_missed(program)
    assert ("error" in severities(opener, plugin)) == is_missed(opener, plugin)
    assert ("warning" in severities(program)) == ({caller, library} == {"gnu", "llvm"})


@pytest.mark.parametrize("library", ["gnu", "llvm", "gnu-hidden"])
@pytest.mark.parametrize("caller", ["gnu", "llvm"])
def test_program_with_a_static_runtime(built, caller, library):
    program = linked(built, caller, library, "-static-libstdc++")
    assert ("error" in severities(program)) == is_missed(program)


def test_error_names_the_library_and_flags_that_mend_it(built):
    program = linked(built, "llvm", "gnu-hidden")
    result = run_cli("runtimes", program.name, cwd=built, text=True)
    assert (result.returncode, is_missed(program)) == (1, True)
    for text in ("libgnu-hidden.so: error", "-stdlib=libc++", "--exclude-libs"):
        assert text in result.stdout
    assert not is_missed(linked(built, "llvm", "llvm"))
    assert not is_missed(linked(built, "llvm", "gnu-static"))


def test_a_library_alone_is_no_error(built):
    assert severities(built / "libgnu-hidden.so") == set()
    assert "error" in severities(built / "libgnu-hidden.so", built / "libllvm.so")


def test_missing_library_is_named(built, tmp_path):
    program = Path(shutil.copy(linked(built, "llvm", "gnu-hidden"), tmp_path))
    assert severities(program) == {"note"}
    assert run_cli("runtimes", program, "-L", built, cwd=tmp_path).returncode == 1


def test_mixed_compile_database(tmp_path):
    commands = {"a.cc": LLVM, "b.cc": LLVM, "c.cc": GNU, "d.c": "gcc"}
    entries = [{"file": f, "directory": ".", "command": f"{c} -c {f}"} for f, c in commands.items()]
    write_tree(tmp_path, {"compile_commands.json": json.dumps(entries)})
    result = run_cli("runtimes", "-p", ".", "--format", "json", cwd=tmp_path)
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["severity"]) == (0, "warning")
    assert "libstdc++ for c.cc, but" in finding["message"]
    assert "-stdlib=libc++" in finding["remedy"]


def test_bad_files(built, tmp_path):
    library = (built / "libgnu-hidden.so").read_bytes()
    write_tree(tmp_path, {"empty": b"", "header": library[:20], "half": library[:20_000]})
    problems = {
        tmp_path / "empty": "not an ELF",
        tmp_path / "header": "damaged",
        tmp_path / "half": "damaged",
        tmp_path / "absent": "no such file",
        tmp_path: "not a file",
        built / "lib-gnu.o": "not linked",
    }
    for path, problem in problems.items():
        with pytest.raises(CppRewriteError, match=problem):
            processes([path])
