"""When a kernel is templated on its index type, and what the launch condition covers."""

import pytest

from support import apply_fixes, write_tree

LAUNCHER = """
void launch(float* out, int64_t n, int rows, int cols) {{
  {kernel}<<<(n + 255) / 256, 256>>>(out, n, rows, cols);
}}
"""
HEAD = "__global__ void kernel(float* out, int64_t n, int rows, int cols) {\n"
INDEX = "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i >= n) return;\n"
BODIES = {
    "plain": "  out[i] = 0;\n",
    "shift": "  out[i] = i / 32;\n",
    "division": "  int col = i % cols;\n  int row = i / cols;\n  out[row * rows + col] = 0;\n",
    "hot loop": "  for (int r = 0; r < rows; ++r) out[i] += out[r * cols];\n",
}


def rewritten(root, body, head=HEAD, index=INDEX, kernel="kernel", mode="auto"):
    source = f"{head}{index}{body}}}\n{LAUNCHER.format(kernel=kernel)}"
    result = apply_fixes(write_tree(root, {"k.cu": source}), options={"kernel-index": mode})
    return (root / "k.cu").read_text(), {applied.fix.safety for applied in result.applied}


@pytest.mark.parametrize(
    ("body", "mode", "is_dispatched"),
    [
        ("plain", "auto", False),
        ("shift", "auto", False),
        ("division", "auto", True),
        ("hot loop", "auto", True),
        ("plain", "dispatch", True),
        ("division", "widen", False),
    ],
)
def test_a_kernel_is_dispatched_where_64_bits_would_cost(body, mode, is_dispatched, tmp_path):
    text, labels = rewritten(tmp_path, BODIES[body], mode=mode)
    assert ("kernel<int><<<" in text, "kernel<int64_t><<<" in text) == (is_dispatched,) * 2
    assert ("IndexT i = " if is_dispatched else "int64_t i = ") in text
    assert "review" in labels or not is_dispatched


def test_a_coordinate_stays_32_bit_and_an_unbounded_offset_is_64_bit(tmp_path):
    text, _ = rewritten(tmp_path, BODIES["division"])
    assert "int col = i % cols;" in text
    assert "IndexT row = i / cols;" in text
    assert "out[static_cast<int64_t>(row) * rows + col]" in text


def test_the_condition_covers_the_rounded_up_grid_and_hot_offsets(tmp_path):
    text, _ = rewritten(tmp_path, BODIES["hot loop"])
    assert "((n + 255) / 256) * 256 <= INT_MAX" in text
    assert "static_cast<int64_t>(rows) * cols <= INT_MAX" in text
    assert "for (int r = 0; r < rows; ++r) out[i] += out[static_cast<IndexT>(r) * cols];" in text


def test_the_condition_leaves_room_for_the_last_stride(tmp_path):
    loop = "  for (int i = blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x)\n"
    text, _ = rewritten(tmp_path, "    out[i] = i % cols;\n", index=loop)
    assert "if (n + ((n + 255) / 256) * 256 <= INT_MAX) {" in text


def test_the_index_type_goes_before_other_template_parameters(tmp_path):
    head = "template <int Unroll>\n" + HEAD
    text, _ = rewritten(tmp_path, BODIES["division"], head=head, kernel="kernel<4>")
    assert "template <typename IndexT, int Unroll>" in text
    assert "kernel<int, 4><<<" in text


def test_a_kernel_that_cannot_be_a_template_is_widened(tmp_path):
    text, labels = rewritten(tmp_path, BODIES["division"], head='extern "C" ' + HEAD)
    assert "IndexT" not in text
    assert "int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;" in text
    assert "review" in labels


def test_a_kernel_that_divides_in_64_bits_anyway_is_not_dispatched(tmp_path):
    index = "  int64_t i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    text, _ = rewritten(tmp_path, "  out[i] = i % cols;\n" + BODIES["hot loop"], index=index)
    assert "IndexT" not in text


def test_aligned_arguments_stay_aligned(tmp_path):
    launch = "  pooling<4><<<(n + 255) / 256,\n               256>>>(out, n, rows, cols);\n"
    kernel = f"template <int N>\n{HEAD.replace('kernel', 'pooling')}{INDEX}{BODIES['division']}}}\n"
    source = f"{kernel}void launch(float* out, int64_t n, int rows, int cols) {{\n{launch}}}\n"
    apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    lines = (tmp_path / "k.cu").read_text().split("\n")
    first = next(number for number, line in enumerate(lines) if "<int64_t, 4>" in line)
    assert lines[first].index("(n + 255)") == lines[first + 1].index("256>>>")


def test_a_quotient_and_its_remainder_rejoin_in_the_index_type(tmp_path):
    body = BODIES["division"].replace("row * rows + col", "(row * cols + col) * rows")
    text, _ = rewritten(tmp_path, body)
    assert "out[static_cast<int64_t>(row * cols + col) * rows]" in text


def test_a_loop_macro_is_written_out_and_its_hot_offsets_follow_the_index_type(tmp_path):
    macro = "#define KERNEL_LOOP(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; \\\n"
    macro += "  i < (n); i += blockDim.x * gridDim.x)\n"
    body = f"  KERNEL_LOOP(i, n) {{\n    out[i] = i % cols;\n  {BODIES['hot loop']}  }}\n"
    text, _ = rewritten(tmp_path, body, head=macro + HEAD, index="")
    assert "for (IndexT i = " in text
    assert "out[static_cast<IndexT>(r) * cols]" in text


def test_an_index_on_a_short_axis_stays_an_int(tmp_path):
    body = "  int row = blockIdx.y * blockDim.y + threadIdx.y;\n  out[i % cols] = row;\n"
    text, _ = rewritten(tmp_path, body)
    assert "IndexT i = " in text
    assert "int row = blockIdx.y * blockDim.y + threadIdx.y;" in text
