"""Builds CUDA sources with g++, so that their launches run on the CPU.

    program = build(root, ["kernel.cu", "main.cc"], tmp_path / "build")

Grids, barriers, shared memory, whole-warp shuffles, atomicAdd and the launch limits behave as on
a device. For a launch past 2^31 elements, the program takes its buffers from
`emulation::lazy_array<T>(count)` or cudaMalloc, and sets `emulation::last_block_only = true`.
"""

import re
import shutil
import subprocess
from pathlib import Path

RUNTIME = Path(__file__).with_name("emulated_cuda") / "cuda_runtime.h"
SOURCE_SUFFIXES = {".cu", ".cuh", ".cc", ".cpp", ".h", ".hpp", ".inl"}

LAUNCH = re.compile(
    rb"""(?P<kernel> [\w:]+ (?: \s* < (?: [^<>;{}] | <[^<>;{}]*> )* > )? ) (?P<gap> [\s\\]* )
         <<< (?P<configuration> [^;]*? ) >>> (?= [\s\\]* \( )""",
    re.VERBOSE,
)
DYNAMIC_SHARED = re.compile(rb"extern\s+__shared__\s+([^;\[]+?)\s+(\w+)\s*\[\s*\]")


def translate(source):
    """Respells the two pieces of CUDA syntax that no macro can stand in for."""
    source = DYNAMIC_SHARED.sub(rb"auto* \2 = (\1*)::emulation::dynamic_shared", source)
    # The lambda leaves overloads and template deduction to the compiler.
    return LAUNCH.sub(
        rb"::emulation::Launch(\g<configuration>)\g<gap>"
        rb".of([&](auto... emulated) { \g<kernel>(emulated...); })",
        source,
    )


def build(root, sources, directory, flags=()):
    """Compiles `sources` in a translated copy of `root`, and returns the program's path.

    Signed overflow stops the program with a message, since an optimiser may otherwise hide it.
    """
    tree = directory / "translated"
    shutil.copytree(
        root, tree, ignore=lambda at, names: [n for n in names if Path(at, n) == directory]
    )
    for path in tree.rglob("*"):
        if path.suffix in SOURCE_SUFFIXES:
            path.write_bytes(translate(path.read_bytes()))
    program = directory / "program"
    command = ["g++", "-std=c++17", "-fmax-errors=5", "-I", RUNTIME.parent, "-include", RUNTIME]
    command += ["-fsanitize=signed-integer-overflow", "-fno-sanitize-recover=all"]
    command += ["-o", program, "-x", "c++", *sources, *flags]
    result = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr
    return program
