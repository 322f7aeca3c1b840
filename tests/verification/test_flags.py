import json
import subprocess
import sys
from pathlib import Path

import pytest

from cpprewrite.engine.analysis.oracle import (
    build_of,
    include_graph,
    oracle_fingerprint,
    type_oracle,
)
from cpprewrite.engine.config.settings import Settings
from cpprewrite.semantics.clang.flags import Flags, read_flags, split_command
from cpprewrite.semantics.clang.toolkit import find_toolkit
from cpprewrite.syntax.tree import SourceFile
from support import analysis_of, run_cli, write_tree

RULES = Path(__file__).with_name("blunt_rules.py")


def first_unit(root, path, **options):
    settings = Settings(root, **options)
    graph = include_graph(settings, lambda each: (root / each).read_bytes())
    return next(build_of(settings).units(path, graph, guess=False), None)


def test_nvcc_flags_are_translated(tmp_path):
    write_tree(tmp_path, {"includes.rsp": '-I"a b" -isystem=sys\n'})
    command = (
        "nvcc -forward-unknown-to-host-compiler -DA=1,B --options-file includes.rsp -x cu "
        "--generate-code=arch=compute_90,code=[sm_90] -gencode arch=compute_75,code=sm_75 "
        "-Xcompiler=-fPIC,-mavx2 -Xptxas -O1 --std c++17 -Werror all-warnings --use_fast_math"
    )
    assert read_flags(split_command(command), str(tmp_path), is_nvcc=True) == Flags(
        (("-D", "A=1"), ("-D", "B"), ("-I", f"{tmp_path}/a b"), ("-isystem", f"{tmp_path}/sys")),
        general=("-mavx2",),
        nvcc=("--use_fast_math",),
        standard="c++17",
        language="cuda",
        gpu="sm_90",
    )


def test_flags_that_load_code_or_write_files_are_dropped(tmp_path):
    write_tree(tmp_path, {"loop.rsp": "-fplugin=x.so @loop.rsp"})
    command = (
        "./cc -Xclang -load -Xclang x.so -fpass-plugin=x.so -MD -MF deps -Wp,-MD,deps -o out -B. "
        "-save-temps -ftime-trace -fmodules --config=x --serialize-diagnostics x -specs=x "
        "-wrapper x -mllvm -O2 -Wl,-z --offload-arch=native -include-pch x.pch @loop.rsp @gone.rsp"
    )
    assert read_flags(split_command(command), str(tmp_path)) == Flags()


@pytest.mark.parametrize(
    "how", [{"command": "cc '-I../my inc' -c ../a.c"}, {"arguments": ["cc", "-I", "../my inc"]}]
)
def test_a_database_as_people_save_it_gives_a_header_its_includers_flags(tmp_path, how):
    entries = json.dumps([{"directory": ".", "file": "../a.c"} | how], indent=1)
    files = {"a.c": "#include <x.h>", "my inc/x.h": '#include "y.h"', "my inc/y.h": "", "z.h": ""}
    files["build/compile_commands.json"] = "\ufeff" + entries.replace("\n", "\r\n")
    unit = first_unit(write_tree(tmp_path, files), "my inc/y.h")
    assert (unit.path, unit.flags.language) == ("a.c", "c")
    assert unit.flags.preprocessor == (("-I", f"{tmp_path}/my inc"),)
    assert first_unit(tmp_path, "z.h") is None


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[{"file": "a.cc",', "is not valid JSON"),
        ("{}", "must hold a list"),
        ('[{"file": "\\ud800.cc", "command": "c++"}]', "entry 1 holds the character"),
        ('[{"file": "a.cc"}]', 'entry 1 needs "command"'),
        ('[{"file": "a.cc", "command": "c++ \'oops"}]', "No closing quotation"),
    ],
)
def test_a_malformed_database_gets_a_clear_error(tmp_path, text, complaint):
    write_tree(tmp_path, {"compile_commands.json": text, "a.cc": "int wide;"})
    done = run_cli("diff", "--plugin", RULES, "--select", "blunt", cwd=tmp_path, text=True)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def oracle_types(root, source, **settings):
    """What the oracle says of each initialiser in `source`."""
    write_tree(root, {"a.cc": source})
    oracle = type_oracle(Settings(root, **settings), lambda path: (root / path).read_bytes())
    nodes = SourceFile("a.cc", source.encode()).root.walk()
    values = [node.field("value") for node in nodes if node.kind == "init_declarator"]
    return [oracle.answers(value.file).types.get((value.start, value.end)) for value in values]


def test_the_oracle_types_what_is_written_not_what_it_is_converted_to(tmp_path):
    source = """// 中文
#define SQUARE(x) x * x
#define WIDER(x) ((x) + 1L)
struct Box { Box(long); };
COUNT pick(int); char pick(char);
template <class T> void f(T t, short s) { int a = pick(1); Box b = s; int c = WIDER(s); int d = t; }
"""
    found = oracle_types(tmp_path, source, compile_flags=("-DCOUNT=long long",), cache=False)
    assert found == ["long long", "short", "long", None]


def test_the_oracle_does_not_pass_on_the_int_that_stands_for_an_unknown_type(tmp_path):
    source = "#include <gone.h>\ntypedef gone_t n_t; n_t n; long m; auto a = n; auto b = m;"
    assert oracle_types(tmp_path, source, compile_flags=("-DX",), cache=False) == [None, "long"]


def test_stored_answers_end_with_a_change_to_a_header(tmp_path, monkeypatch):
    monkeypatch.setenv("CPPREWRITE_CACHE_DIR", str(tmp_path / "cache"))
    for spelling in ("long", "long", "short"):
        if spelling == "short" or not (tmp_path / "outside").exists():
            write_tree(tmp_path, {"outside/n.h": f"{spelling} n;"})
        source, flags = "#include <n.h>\nint a = n;", ("-I../outside",)
        assert oracle_types(tmp_path / "root", source, compile_flags=flags) == [spelling]


def test_without_flags_there_is_no_oracle_and_libclang_is_never_loaded(tmp_path):
    assert type_oracle(Settings(tmp_path), bytes) is None
    assert oracle_fingerprint(Settings(tmp_path)) == ""
    script = "import sys, cpprewrite.engine.verification.verifier; print('clang' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_toolkit_is_that_of_the_nvcc_in_the_database(tmp_path):
    entry = {"directory": ".", "file": "k.cu", "command": f"ccache {tmp_path}/env/bin/nvcc k.cu"}
    files = {"compile_commands.json": json.dumps([entry]), "k.cu": "", "env/bin/nvcc": ""}
    write_tree(tmp_path, files | {"env/targets/x86_64-linux/include/cuda_runtime.h": ""})
    assert first_unit(tmp_path, "k.cu").flags.cuda_path == f"{tmp_path}/env/targets/x86_64-linux"


def test_a_script_named_nvcc_does_not_hide_the_toolkit(tmp_path, monkeypatch):
    write_tree(tmp_path, {"local/bin/nvcc": "", "cuda/include/cuda_runtime.h": ""})
    (tmp_path / "local/bin/nvcc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/local/bin")
    monkeypatch.setenv("CUDA_HOME", f"{tmp_path}/cuda")
    assert find_toolkit() == f"{tmp_path}/cuda"


def test_a_unity_build_outside_the_root_lends_its_flags(tmp_path):
    entry = {"directory": ".", "file": "unity.cxx", "command": "c++ -DUNITY unity.cxx"}
    files = {"out/compile_commands.json": json.dumps([entry]), "out/unity.cxx": "", "src/a.cc": ""}
    write_tree(tmp_path, files)
    unit = first_unit(tmp_path / "src", "a.cc", compile_commands=tmp_path / "out")
    assert (unit.path, unit.flags.preprocessor) == ("a.cc", (("-D", "UNITY"),))


def test_cached_findings_follow_a_header_outside_the_root(tmp_path, monkeypatch):
    monkeypatch.setenv("CPPREWRITE_CACHE_DIR", str(tmp_path / "cache"))
    write_tree(tmp_path, {"root/a.cc": "#include <n.h>\nvoid f() { int follower = n; }\n"})

    def count():
        options = {"plugins": (RULES,), "select": ("follow",), "compile_flags": ("-I../dep",)}
        return len(analysis_of(tmp_path / "root", cache=True, **options).report().findings)

    assert count() == 0
    write_tree(tmp_path, {"dep/n.h": "long n;"})
    assert count() == 1
    write_tree(tmp_path, {"dep/n.h": "short n;"})
    assert count() == 0


def test_a_damaged_store_is_not_believed(tmp_path, monkeypatch):
    monkeypatch.setenv("CPPREWRITE_CACHE_DIR", str(tmp_path / "cache"))
    for _ in range(2):
        assert oracle_types(tmp_path / "root", "int a = 1L;", compile_flags=("-DX",)) == ["long"]
        (slot,) = (tmp_path / "cache/types").iterdir()
        data = bytearray(slot.read_bytes())
        data[len(data) // 2] ^= 1
        slot.write_bytes(data)


def test_a_cross_compiler_gives_its_target(tmp_path):
    entry = {"file": "a.cc", "command": "/opt/bin/s390x-linux-gnu-g++-12 -march=z13 a.cc"}
    write_tree(tmp_path, {"compile_commands.json": json.dumps([entry]), "a.cc": ""})
    assert first_unit(tmp_path, "a.cc").flags.general == ("--target=s390x-linux-gnu", "-march=z13")


def test_nvcc_takes_a_list_of_options_files(tmp_path):
    write_tree(tmp_path, {"a": "-DA", "b": "-DB", "c,d": "-DC"})
    flags = read_flags(["--options-file", "a,b", "@c,d"], str(tmp_path), is_nvcc=True)
    assert [value for _, value in flags.preprocessor] == ["A", "B", "C"]


@pytest.mark.parametrize("flag", ["-dc", "--device-c", "-rdc true"])
def test_each_way_to_ask_for_relocatable_code_is_kept(flag):
    assert read_flags(flag.split(), "/", is_nvcc=True).nvcc == ("-rdc=true",)


@pytest.mark.parametrize("gpu", ["sm_100f", "sm_120f"])
def test_code_for_a_family_of_gpus_is_verified(blunt, gpu):
    source = "__global__ void k(float* x, int wide_n) { x[wide_n] = 1; }\n"
    result = blunt({"k.cu": source}, {"k.cu": f"-arch={gpu}"})
    assert [fix.verification for fix in result.applied] == ["verified"]
