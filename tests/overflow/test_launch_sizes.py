"""Verdicts that rest on logarithms, the device's limits, and checks that are made indirectly."""

import pytest

from support import analysis_of, write_tree

OPERATOR = """#include <torch/extension.h>
__global__ void k(float* q) {{ q[threadIdx.x] = 0; }}
__global__ void last(float* q, int n) {{ q[n - 1] = 0; }}
static int log2_ceil(int v) {{ int l = 0; while ((1 << l) < v) ++l; return l; }}
static void check_width(int64_t d) {{
  switch (d) {{ case 64: return; case 128: return; default: TORCH_CHECK(false, "unsupported"); }}
}}
void op(at::Tensor x, int64_t limit) {{
  const auto* prop = at::cuda::getCurrentDeviceProperties();
  float* q = x.data_ptr<float>();
  {}
}}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("op", &op); }}
"""
POWERS = [
    "1 << log2_ceil(n)",
    "1 << (32 - __builtin_clz(n - 1))",
    "1 << (64 - __builtin_clzll(n - 1))",
    "1 << (int)std::ceil(std::log2(n))",
    "std::bit_ceil(n)",
]


def judged(root, body):
    [operator] = analysis_of(write_tree(root, {"a.cu": OPERATOR.format(body)})).operators()
    return operator


@pytest.mark.parametrize("threads", POWERS)
def test_a_block_that_is_the_next_power_of_two(tmp_path, threads):
    body = "TORCH_CHECK(x.size(1) > 1 && x.size(1) <= {}); int n = x.size(1); k<<<1, {}>>>(q);"
    assert judged(tmp_path, body.format(1024, threads)).verdict == "guarded"
    assert judged(tmp_path, body.format(2048, threads)).witness.longest_axis == 1025


@pytest.mark.parametrize(
    ("check", "launch", "verdict"),
    [
        ("x.size(0) <= prop->maxGridSize[1]", "dim3(1, x.size(0)), 32", "guarded"),
        ("x.size(0) <= prop->maxGridSize[0]", "dim3(1, x.size(0)), 32", "breaks"),
        ("x.size(0) <= prop->maxThreadsPerBlock", "1, x.size(0)", "guarded"),
        ("x.size(0) <= prop->maxThreadsPerBlock", "1, dim3(x.size(0), 4)", "breaks"),
    ],
)
def test_a_check_against_a_limit_of_the_device(tmp_path, check, launch, verdict):
    assert judged(tmp_path, f"TORCH_CHECK({check}); k<<<{launch}>>>(q);").verdict == verdict


@pytest.mark.parametrize("check", ["x.numel() <= limit", "x.numel() * 4 <= prop->totalGlobalMem"])
def test_what_a_size_is_checked_against_may_be_as_large(tmp_path, check):
    body = f"TORCH_CHECK({check}); last<<<1, 1>>>(q, x.numel());"
    assert judged(tmp_path, body).verdict == "breaks"


def test_a_helper_that_returns_for_each_size_that_it_takes(tmp_path):
    body = "check_width(x.size(1)); k<<<1, x.size(1) * {}>>>(q);"
    assert judged(tmp_path, body.format(8)).verdict == "guarded"
    assert judged(tmp_path, body.format(16)).witness.longest_axis == 128


@pytest.mark.parametrize(
    ("size", "verdict"),
    [("x.size(1)", "guarded"), ("x.size(1) * x.size(2)", "guarded"), ("x.size(0)", "breaks")],
)
def test_a_check_of_one_sample_bounds_its_axes(tmp_path, size, verdict):
    body = f"TORCH_CHECK(x.numel() / x.size(0) <= 1 << 30); last<<<1, 1>>>(q, {size});"
    assert judged(tmp_path, body).verdict == verdict


def test_half_a_checked_tensor_has_room_to_round_up(tmp_path):
    body = """TORCH_CHECK(x.dim() == 2 && x.numel() < INT_MAX);
    const int total = x.size(0) * (x.size(1) / 2);
    k<<<(total + 255) / 256, 256>>>(q);"""
    assert judged(tmp_path, body).verdict == "guarded"
