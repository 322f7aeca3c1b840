"""How a dispatched launch is written, and the launches that cannot be dispatched."""

import re
import subprocess

import pytest

import emulation
from support import NVCC, apply_fixes, needs_nvcc, write_tree

PAIRS = """#include <cstdint>
#define CELLS(a, b) ((a) * (b))
__global__ void pairs(float* sums, int n, int m) {{
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at / m < n) sums[at / m] = at % m + 1;
}}
void run(float* sums, int n, int m) {{
  {before}
  pairs<<<{blocks}, 256>>>(sums, n, m);
}}
"""
LARGE = """#include "k.cu"
int main() {
  static float sums[65536];
  emulation::last_block_only = true;
  run(sums, 65536, 65536);
  return sums[65535] == 0;
}
"""


def fixed(root, source, **settings):
    apply_fixes(write_tree(root, {"k.cu": source}), **settings)
    return (root / "k.cu").read_text()


def condition(text):
    found = re.search(r"DISPATCH_INDEX_TYPE\(\s*(.*?),\n\s*\w+<(?!int64_t)", text, re.DOTALL)
    return " ".join(found[1].split())


@pytest.mark.parametrize(
    ("before", "blocks"),
    [
        ("", "(n * m + 255) / 256"),
        ("", "(CELLS(n, m) + 255) / 256"),
        ("int cells = n * m;", "(cells + 255) / 256"),
        ("unsigned id = 1u * n * m;", "(int64_t{n} * m + 255) / 256"),
    ],
)
def test_no_operand_of_a_condition_wraps(tmp_path, before, blocks):
    root = tmp_path / "tree"
    assert "DISPATCH_INDEX_TYPE" in fixed(root, PAIRS.format(before=before, blocks=blocks))
    write_tree(root, {"main.cc": LARGE})
    subprocess.run(emulation.build(root, ["main.cc"], tmp_path / "build"), check=True)


def test_a_nested_offset_is_bounded_by_one_product(tmp_path):
    source = """#include <cstdint>
__global__ void scan(float* y, int rows, int steps, int cols) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  int first = id / cols * steps * cols + id % cols;
  y[first] = 0;
}
void run(float* y, int rows, int steps, int cols) {
  dim3 threads(min(cols, 64));
  dim3 blocks(rows * cols / threads.x);
  scan<<<blocks, threads>>>(y, rows, steps, cols);
}
"""
    assert condition(fixed(tmp_path, source)).endswith("(rows) * steps * cols <= INT_MAX")


STRIDED = """#include <cstdint>
__global__ void pick(const float* x, float* y, int64_t n, int w, int h) {{
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    y[i] = x[{offset}];
}}
void run(const float* x, float* y, int64_t n, int w, int h) {{
  pick<<<64, 256>>>(x, y, n, w, h);
}}
"""


def test_a_scaled_down_offset_is_bounded_by_the_index(tmp_path):
    text = fixed(tmp_path, STRIDED.format(offset="i / w / 4 * (w / 4) + i % w / 4"))
    assert "w" not in condition(text)


def test_a_product_that_can_be_zero_does_not_stand_for_its_factors(tmp_path):
    source = "#include <torch/extension.h>\n" + STRIDED.format(offset="i / w * (h / 4)")
    assert re.search(r"[( ]n[,)]", condition(fixed(tmp_path, source, profile="pytorch")))


SCALE = """#include <torch/extension.h>
{template}
__global__ void scale(float* x, const {ids}* ids, int total, int cols) {{
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t < total) x[t] = {value};
}}
void run(at::Tensor x, at::Tensor ids) {{
  int total = x.numel();
  {launch}
}}
"""
LAUNCH = (
    "scale{}<<<(total + 255) / 256, 256>>>(x.data_ptr<float>(), ids.data_ptr<{}>(), total, {});"
)


@pytest.mark.parametrize(
    ("value", "is_widened"),
    [("ids[t / cols]", False), ("x[ids[t / cols] * cols]", False), ("0", True)],
)
def test_a_count_is_widened_only_with_the_index_that_it_bounds(tmp_path, value, is_widened):
    launch = LAUNCH.format("<index_t>", "index_t", "x.size(1)")
    source = SCALE.format(
        template="template <typename index_t>",
        ids="index_t",
        value=value,
        launch=f'AT_DISPATCH_INDEX_TYPES(ids.scalar_type(), "", [&] {{\n    {launch}\n  }});',
    )
    text = fixed(tmp_path, source, profile="pytorch")
    assert ("int64_t total" in text, "int64_t t = " in text) == (is_widened, is_widened)


@pytest.mark.parametrize(("cols", "is_dispatched"), [("w", False), ("x.size(1)", True)])
def test_the_macro_captures_no_structured_binding(tmp_path, cols, is_dispatched):
    launch = "auto [h, w] = std::make_pair(x.size(0), x.size(1));\n  "
    launch += LAUNCH.format("", "int", cols)
    source = SCALE.format(template="", ids="int", value="ids[t / cols]", launch=launch)
    text = fixed(tmp_path, source, profile="pytorch")
    assert ("DISPATCH_INDEX_TYPE" in text) == is_dispatched
    assert is_dispatched or "TORCH_CHECK(x.numel() <= INT_MAX" in text


def laid_out(root, name, arguments):
    launch = f"{name}<<<(total + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(\n"
    source = SCALE.format(template="", ids="int", value="ids[t / cols]", launch=launch + arguments)
    text = fixed(root, source.replace("void scale", f"void {name}"), profile="pytorch")
    return text[text.index("  DISPATCH_INDEX_TYPE") :].splitlines()[:-1]


def test_no_spaces_go_before_a_tab(tmp_path):
    arguments = "        x.data_ptr<float>(),\n\tids.data_ptr<int>(),\n        total, x.size(1));"
    lines = laid_out(tmp_path, "scale", arguments)
    assert "        ids.data_ptr<int>()," in lines


def test_arguments_stand_further_in_than_the_configuration(tmp_path):
    arguments = "    x.data_ptr<float>(),\n    ids.data_ptr<int>(),\n    total, x.size(1));"
    lines = laid_out(tmp_path, "scale_each_row_of_the_table", arguments)
    assert lines[-4].startswith("      <<<") and lines[-3] == "        x.data_ptr<float>(),"


@needs_nvcc
def test_an_explicit_instantiation_keeps_naming_its_instance(tmp_path):
    source = """#include <cstdint>
template <typename T>
__global__ void rows(T* x, int n, int m) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n * m) x[at] = at / m;
}
template __global__ void rows<double>(double*, int, int);
void run(float* x, int n, int m) {
  rows<<<(n * m + 255) / 256, 256>>>(x, n, m);
}
"""
    assert "rows<int, double>" in fixed(tmp_path, source)
    subprocess.run([NVCC, "-std=c++17", "-c", "k.cu"], cwd=tmp_path, check=True)


def test_the_condition_covers_an_offset_that_a_loop_advances(tmp_path):
    source = """#include <cstdint>
__global__ void sums(const float* x, float* y, int rows, int cols) {
  int at = threadIdx.y * cols + blockIdx.x * 32 + threadIdx.x;
  for (int r = threadIdx.y; r < rows; r += 32) {
    y[0] += x[at];
    at += cols * 32;
  }
}
void run(const float* x, float* y, int rows, int cols) {
  sums<<<cols / 32, dim3(32, 32)>>>(x, y, rows, cols);
}
"""
    tested = condition(fixed(tmp_path, source, options={"kernel-index": "dispatch"}))
    assert "rows" in tested
    assert "cols" in tested
