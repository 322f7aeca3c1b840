"""Compiles the rewritten code against CCCL 2.8 and nvcc's own 3.x, and runs its host part."""

import importlib.util
import re
import subprocess
from pathlib import Path

import pytest

from support import NVCC, apply_fixes, needs_nvcc, write_tree

SAMPLE = Path(__file__).with_name("removed_apis.cuh").read_text()
VARIANTS = ("plain", "shared", "recent")


@pytest.fixture(scope="module")
def cccl_2():
    spec = importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.cuda_cccl")
    if not spec:
        pytest.skip("nvidia-cuda-cccl-cu12 is not installed")
    return f"-I{spec.submodule_search_locations[0]}/include"


def output_of(root, names, *flags):
    includes = "".join(f'#include "{name}/sample.cuh"\n' for name in names)
    calls = "".join(f"{name}::run();" for name in names)
    (root / "main.cu").write_text(f"{includes}int main() {{ {calls} }}\n")
    command = [NVCC, "-std=c++17", "-arch=compute_80", "-w", *flags, "main.cu", "-o", "main"]
    built = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[:6000]
    return subprocess.run([root / "main"], capture_output=True, text=True, check=True).stdout


@needs_nvcc
def test_results_are_the_same_on_both_versions(tmp_path, cccl_2):
    for name in ("original", *VARIANTS):
        write_tree(tmp_path, {f"{name}/sample.cuh": SAMPLE.replace("VARIANT", name)})

    options = {"shared": {"cccl-hip": True}, "recent": {"cccl-oldest": "3.0"}}
    for name in VARIANTS:
        result = apply_fixes(tmp_path / name, select=("cccl3",), options=options.get(name, {}))
        assert result.remaining == []
        # Each variant has a header of its own, and all go into one program.
        for path in (tmp_path / name).iterdir():
            path.write_text(re.sub(r"(cub|thrust)_compat", rf"\1_{name}", path.read_text()))

    on_cccl_2 = output_of(tmp_path, ["original", *VARIANTS[:2]], cccl_2).splitlines()
    expected = on_cccl_2[:19]
    assert on_cccl_2 == expected * 3
    assert output_of(tmp_path, VARIANTS).splitlines() == expected * 3


def test_hip_still_gets_hipcub(tmp_path):
    source = """\
#ifdef __HIPCC__
#include <hipcub/hipcub.hpp>
namespace cub = hipcub;
#else
#include <cub/cub.cuh>
#endif
static_assert(cub::TransformInputIterator<int, cub::Sum, int*>::is_hip);
"""
    stand_in = """namespace hipcub {
struct Sum {};
template <class V, class Op, class It> struct TransformInputIterator { enum { is_hip = 1 }; };
}
"""
    root = write_tree(tmp_path, {"src/a.cu": source, "rocm/hipcub/hipcub.hpp": stand_in})
    apply_fixes(root / "src", select=("cccl3",))
    assert (
        "cub_compat::TransformInputIterator<int, cub_compat::Sum" in (root / "src/a.cu").read_text()
    )
    command = ["g++", "-std=c++17", "-fsyntax-only", "-D__HIPCC__", "-Irocm", "-xc++", "src/a.cu"]
    subprocess.run(command, cwd=root, check=True)
