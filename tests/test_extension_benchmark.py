"""The parts of benchmarks/extensions that need neither PyTorch nor a GPU."""

import itertools
import math
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "benchmarks/extensions"))
from chunks import chunks_of, has_reference, window
from packages import MMCV
from planning import plan
from recipes import In, Out, Recipe
from wide import widened
from witnesses import Unusable, sizes_for

POOL = Recipe(
    "pool",
    MMCV,
    "pool",
    {"x": In("N 4*C H"), "y": Out("N C (H-k)//s+1"), "kernel": "k", "stride": "s", "axis": 2},
    {"N": (8, 4096), "C": (16, 512), "H": (100, 300), "k": (3, 3), "s": 1},
    splits="N",
    requires=("k % 2 == 1",),
)


@pytest.mark.parametrize(
    "values",
    [
        {"x.size(0)": 1291, "x.size(1)": 1292, "x.size(-1)": 1291},
        {"x.numel()": 1 << 31},
        {"y.numel()": (1 << 31) + 1, "kernel": 5},
        {"y.size(2)": 70000, "stride": 3},
        {"x.size(axis)": 9, "y.size(2)": 3, "kernel": 5},
        {"x.stride(0)": 1 << 30, "x.dim()": 3},
        {"kernel": 46341},
    ],
)
def test_sizes_keep_to_the_witness(values):
    sizes = sizes_for(POOL, values)
    x, y = (POOL.parameters[name].shape(sizes) for name in "xy")
    actual = {f"x.size({axis})": x[axis] for axis in (0, 1, -1)}
    actual |= {"x.numel()": math.prod(x), "y.numel()": math.prod(y), "y.size(2)": y[2]}
    actual |= {"x.size(axis)": x[2], "x.stride(0)": x[1] * x[2], "x.dim()": 3}
    actual |= {"kernel": sizes["k"], "stride": sizes["s"]}
    assert {key: actual[key] for key in values} == values
    assert min(x + y) > 0


def test_an_unnamed_axis_does_not_enlarge_a_large_tensor():
    assert sizes_for(POOL, {"x.size(1)": 1 << 16, "x.size(2)": 1 << 14})["N"] == 1


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"x.size(1)": 1291},
        {"x.size(0)": 5, "y.size(0)": 6},
        {"x.size(3)": 5},
        {"kernel": 4},
        {"rows": 5},
        {"x.size(0) + 1": 5},
    ],
)
def test_a_witness_that_no_input_meets_is_refused(values):
    with pytest.raises(Unusable):
        sizes_for(POOL, values)


def test_a_witness_past_the_device_gives_way_to_the_fall_back_shape():
    operators = {"pool": {"verdict": "breaks", "witness": {"values": {"x.numel()": 1 << 33}}}}
    (small,), (large,) = (plan([POOL], operators, gib << 30, seed=0) for gib in (24, 80))
    assert (small.at_witness, small.sizes) == (False, POOL.at("large"))
    assert "does not fit" in small.note
    assert large.at_witness


def test_chunks_cover_the_axis_once_and_start_at_its_end():
    sizes = POOL.at("large") | {"N": 4099}
    chunks, complete = chunks_of(POOL, sizes)
    rows = [range(4099)[window(POOL.parameters["x"], sizes, chunk)[0]] for chunk in chunks]
    assert complete
    assert list(itertools.chain(*reversed(rows))) == list(range(4099))
    assert has_reference(POOL, sizes)
    assert not has_reference(POOL, sizes | {"N": 2, "H": 1 << 21})


def test_the_wide_variant_widens_scalars_in_device_code_only():
    host = "void launch(int n) { k<<<n, 1>>>(n); }\n"
    kernel = "__global__ void k(int n, const int* p) { int i = threadIdx.x; int a[2]; }\n"
    assert widened(kernel + host).endswith(
        "__global__ void k(int64_t n, const int* p)"
        " { int64_t i = int64_t{threadIdx.x}; int a[2]; }\n" + host
    )
