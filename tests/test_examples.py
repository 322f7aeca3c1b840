"""Rewrites examples/, runs its launches on the CPU, and compiles the result with nvcc."""

import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from cpprewrite.engine.fixing.rewriting import rewrite
from emulation import RUNTIME, build
from support import NVCC, analysis_of, apply_fixes, needs_nvcc

benchmark = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/gpu_kernels.py"))
EXAMPLES, DRIVER_SOURCES, KERNELS = map(benchmark.get, ["EXAMPLES", "DRIVER_SOURCES", "KERNELS"])


def copy_of_examples(tmp_path_factory):
    return shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples") / "tinyops")


def emulated(root, tmp_path_factory):
    """Builds the library as one unit, which is several times quicker, and returns a runner."""
    directory = tmp_path_factory.mktemp("emulated")
    sources = [path.relative_to(root) for path in sorted(root.glob("*/*.c[cu]"))]
    sources += [DRIVER_SOURCES / "call_operator.cc", RUNTIME.with_name("examples_main.cc")]
    unit = directory / "all.cc"
    unit.write_text("".join(f'#include "{source}"\n' for source in sources))
    program = build(root, [unit], directory, ["-I.", "-I", DRIVER_SOURCES])

    def run(*arguments):
        result = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=120)
        return result.stdout if result.returncode == 0 else f"crashed {result.stderr}"

    return run


@pytest.fixture(scope="module")
def rewritten_root(tmp_path_factory):
    root = copy_of_examples(tmp_path_factory)
    assert apply_fixes(root).changes
    return root


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return emulated(EXAMPLES, tmp_path_factory)


@pytest.fixture(scope="module")
def rewritten(rewritten_root, tmp_path_factory):
    return emulated(rewritten_root, tmp_path_factory)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    root = copy_of_examples(tmp_path_factory)
    benchmark["widen_everything"](root)
    return emulated(root, tmp_path_factory)


def test_the_benchmark_covers_every_kernel():
    assert {path.stem for path in EXAMPLES.glob("cuda/*.cu")} == set(KERNELS)


def test_cpu_operators_keep_their_results(original, rewritten):
    assert original("cpu") == rewritten("cpu") == "11 23 34 18 24 42 -1 1 1 -1 "


@pytest.mark.parametrize("kernel", KERNELS)
def test_small_launches_keep_their_results(kernel, original, rewritten, wide):
    arguments = "whole", f"{kernel}:{KERNELS[kernel].small}"
    before = original(*arguments)
    assert before.split()[0] == "0", "elements differ from the reference"
    assert rewritten(*arguments) == wide(*arguments) == before


@pytest.mark.parametrize("kernel", KERNELS)
def test_originals_fail_past_32_bits(kernel, original, wide):
    arguments = "last-block", f"{kernel}:{KERNELS[kernel].past_32}"
    expected = wide(*arguments)
    assert int(expected.split()[0]) >= (0 if kernel == "sum" else 2**32)
    assert original(*arguments) != expected


@pytest.mark.parametrize(
    "problem",
    [
        f"{kernel}:{size}"
        for kernel, sizes in KERNELS.items()
        for size in (sizes.brink, sizes.past_32, *sizes.lopsided)
    ],
)
def test_last_block_of_a_huge_launch_is_right(problem, rewritten, wide):
    expected = wide("last-block", problem)
    assert int(expected.split()[0]) >= 0, "the block wrote nothing to compare"
    assert rewritten("last-block", problem) == expected


@pytest.mark.parametrize(
    "problem", [f"{kernel}:{size}" for kernel in KERNELS for size in KERNELS[kernel].past_limit]
)
def test_a_grid_past_the_hardware_limit_is_refused(problem, rewritten):
    result = rewritten("last-block", problem)
    assert result.startswith("refused") and "65535" in result


@needs_nvcc
@pytest.mark.parametrize("kernel", KERNELS)
def test_rewritten_kernels_compile_with_nvcc(kernel, rewritten_root, tmp_path):
    command = [NVCC, "-std=c++17", "-c", rewritten_root / f"cuda/{kernel}.cu"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_dispatch_adds_no_narrowing_warning():
    settings = {"paths": (EXAMPLES / "cuda/gather.cu",), "compile_flags": ("--cuda-path=none",)}
    result = rewrite(analysis_of(EXAMPLES, verify=True, **settings))
    assert result.applied
    assert [(each.finding.path, each.reason) for each in result.withdrawn] == []
