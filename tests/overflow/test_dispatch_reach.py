"""Offsets that a condition's tensors do not bound, and kernels that are widened for want of one."""

import pytest

from support import analysis_of, apply_fixes, write_tree

TABLE = """#include <torch/extension.h>
__device__ float* spare;
__device__ float read(const float* from, int row, int width) {{ return from[row * width]; }}
__device__ float at(const float* from, int offset) {{ return from[offset]; }}
__device__ int start_of(int row, int width) {{ return row * width; }}
__device__ float* layer_of(int64_t* table) {{ return (float*)table[blockIdx.y]; }}
__global__ void pick(int64_t* table, float* out, const int* rows, int count, int width) {{
  float* layer = {pointer};
  for (int i = 0; i < count; ++i) out[i] = {read};
}}
void run(at::Tensor like, at::Tensor table, at::Tensor out, at::Tensor rows) {{
  pick<<<dim3(1, 8), 1>>>(
      table.data_ptr<int64_t>(), out.data_ptr<float>(), rows.data_ptr<int>(), 64, like.size(1));
}}
"""
LOADED = "reinterpret_cast<float*>(table[blockIdx.y])"
DIRECT = "layer[rows[i] * width]"


def rewritten(root, source, **settings):
    result = apply_fixes(write_tree(root, {"k.cu": source}), **{"profile": "pytorch", **settings})
    return (root / "k.cu").read_text(), result


@pytest.mark.parametrize(
    ("pointer", "read"),
    [
        (LOADED, DIRECT),
        (LOADED, "read(layer, rows[i], width)"),
        (LOADED, "at(layer, rows[i] * width)"),
        (LOADED, "layer[start_of(rows[i], width)]"),
        ("((float**)table)[blockIdx.y] + 4", DIRECT),
        (f"blockIdx.y ? out : {LOADED}", DIRECT),
        ("layer_of(table)", DIRECT),
        ("spare", DIRECT),
    ],
)
def test_no_tensor_bounds_an_offset_from_a_pointer_in_memory(tmp_path, pointer, read):
    text, _ = rewritten(tmp_path, TABLE.format(pointer=pointer, read=read))
    assert "fits_32_bits" not in text
    assert "static_cast<int64_t>(row" in text or "int64_t width" in text


@pytest.mark.parametrize("pointer", ["out + 4", "&out[4]", "blockIdx.y ? out : out + 4"])
def test_a_pointer_that_is_derived_from_a_tensor_is_bounded_by_it(tmp_path, pointer):
    text, _ = rewritten(tmp_path, TABLE.format(pointer=pointer, read=DIRECT))
    assert "fits_32_bits(" in text


def test_the_condition_names_the_bound_of_an_offset_that_no_tensor_owns(tmp_path):
    source = TABLE.format(pointer=LOADED, read="layer[i * width]").replace("64, l", "n, l")
    source = source.replace("  pick<<<", "  int n = like.size(0), w = like.size(1);\n  pick<<<")
    text, _ = rewritten(tmp_path, source.replace("like.size(1));", "w);"))
    assert any(each in text for each in ("(n) * w", "(w) * n", " n * w", " w * n"))


HEADS = """__device__ void clear(float* x, int base, int heads, int stride_h{more}) {{
  for (int head = 0; head < heads; ++head) {{
    {body}
  }}
}}
__global__ void wipe(float* x, int heads, int stride_t, int stride_h) {{
  clear(x, blockIdx.x * stride_t, heads, stride_h);
}}
void run(float* x, int tokens, int heads, int stride_t, int stride_h) {{
  wipe<<<tokens, 1>>>(x, heads, stride_t, stride_h);
}}
"""


@pytest.mark.parametrize(
    ("body", "more", "is_typed"),
    [
        ("x[base + head * stride_h] = 0;", "", True),
        ("int step = head * stride_h; x[base + step] = 0;", "", True),
        ("x[base + head * stride_h] = kernel_h;", ", int kernel_h = 3", False),
    ],
)
def test_a_stride_is_a_windows_step_only_beside_a_window(tmp_path, body, more, is_typed):
    text, _ = rewritten(tmp_path, HEADS.format(body=body, more=more), profile="default")
    marks = ("index_t stride_h", "index_t>(head)")
    assert ("index_t base" in text, any(each in text for each in marks)) == (True, is_typed)


PAGED = """#include <torch/extension.h>
__global__ void total(float* out, const float* pool, const int* pages, int count, int stride) {{
  for (int p = 0; p < count; ++p) {{
    out[p] = pool[pages[p] * stride];
    {more}
  }}
}}
#define RUN() total<<<1, 1>>>(out.data_ptr<float>(), pool.data_ptr<float>(), \\
                              pages.data_ptr<int>(), 64, pool.size(1))
void run(at::Tensor out, at::Tensor pool, at::Tensor pages) {{ RUN(); }}
"""


def test_products_in_a_loop_are_widened_where_nothing_else_can_be_done(tmp_path):
    text, result = rewritten(tmp_path, PAGED.format(more="out[p] += pool[pages[p + 1] * stride];"))
    assert text.count("static_cast<int64_t>(pages[") == 2
    assert {each.fix.safety for each in result.applied if "64 bits" in each.fix.summary} == {
        "review"
    }


def test_no_product_is_widened_if_another_would_reach_a_division(tmp_path):
    more = "out[p] += pool[pages[p + 1] * stride / count];"
    assert "int64_t" not in rewritten(tmp_path, PAGED.format(more=more))[0]


def test_a_stored_index_of_a_dispatched_type_is_cast(tmp_path):
    source = """#include <torch/extension.h>
template <typename index_t>
__global__ void total(const index_t* rows, const float* table, float* out, int count, int width) {
  for (int i = 0; i < count; ++i) *out += table[rows[i] * width];
}
void run(at::Tensor table, at::Tensor rows, at::Tensor out) {
  AT_DISPATCH_INDEX_TYPES(rows.scalar_type(), "run", [&] {
    total<index_t><<<1, 1>>>(
        rows.data_ptr<index_t>(), table.data_ptr<float>(), out.data_ptr<float>(), 8, table.size(1));
  });
}
"""
    assert "table[static_cast<int64_t>(rows[i]) * width]" in rewritten(tmp_path, source)[0]


def test_no_product_is_widened_if_one_of_a_templates_type_would_stay(tmp_path):
    more = "__shared__ Index kept[1]; kept[0] = ids[p] * stride; out[p] += pool[kept[0]];"
    source = PAGED.format(more=more).replace("__global__", "template <typename Index> __global__")
    source = source.replace("int stride)", "int stride, const Index* ids)")
    source = source.replace("pool.size(1))", "pool.size(1), pages.data_ptr<int>())")
    assert "int64_t" not in rewritten(tmp_path, source)[0]


RELAYED = """#include <torch/extension.h>
__global__ void clear(float* p, int n) {
  const int step = gridDim.x * blockDim.x * 4;
  for (int base = (blockIdx.x * blockDim.x + threadIdx.x) * 4; base < n; base += step) {
    for (int k = 0; k < 4; ++k) {
      const int j = base + k;
      if (j < n) p[j] = 0;
    }
  }
}
static void launch(float* p, int n) {
  clear<<<4096, 512>>>(p, n);
}
void run(at::Tensor x) {
  const int n = x.numel();
  launch(x.data_ptr<float>(), n);
}
"""


def test_a_count_that_a_launcher_only_hands_on_takes_the_index_type(tmp_path):
    apply_fixes(write_tree(tmp_path, {"a.cu": RELAYED}))
    text = (tmp_path / "a.cu").read_text()
    assert "clear(float* p, index_t n)" in text
    assert "const index_t j" in text


def test_the_64_bit_instance_of_a_dispatch_is_judged(tmp_path):
    apply_fixes(write_tree(tmp_path, {"a.cu": RELAYED}))
    path = tmp_path / "a.cu"
    path.write_text(path.read_text().replace("const index_t j", "const int j"))
    [finding] = analysis_of(tmp_path).report().findings
    assert "`int j`" in finding.message
