"""A fix is in proportion to its site, and a check is written the way that the project fails."""

import subprocess
from textwrap import dedent

import pytest

from support import apply_fixes, write_tree

TORCH = "#include <torch/extension.h>\n"
FILL = """\
__global__ void fill(float* x, int n, int limit) {
  for (int i = 0; i < limit; ++i) x[threadIdx.x % n] += i / n;
}
"""
TENSOR = "#include <cstdint>\nstruct Tensor { int64_t n; int64_t numel() const { return n; } };\n"
VENDOR = 'extern "C" void vendor(int);\n'
EVERY_AXIS = {"profile_additions": {"style": {"long_axes": "fix"}}}


def fixed(root, text, others=None, name="a.cu", **settings):
    result = apply_fixes(write_tree(root, {name: dedent(text), **(others or {})}), **settings)
    return (root / name).read_text(), [finding.message for finding in result.remaining]


def launcher(first, second):
    return f"""{TORCH}{FILL}void run(at::Tensor x) {{
  int n = x.size({first});
  int limit = x.size({second});
  fill<<<1, 32>>>(x.data_ptr<float>(), n, limit);
}}
"""


@pytest.mark.parametrize("axes", [(0, 2), (1, 2), (2, 3)])
def test_the_axes_of_an_image_are_reported_and_not_edited(tmp_path, axes):
    text, left = fixed(tmp_path, launcher(*axes), profile="pytorch")
    assert text == launcher(*axes)
    assert left and all("check that axis" in message for message in left)


def test_a_project_can_ask_for_every_axis(tmp_path):
    text, left = fixed(tmp_path, launcher(2, 3), profile="pytorch", **EVERY_AXIS)
    assert text.count("TORCH_CHECK") == 1 and not left


def test_a_guard_checks_the_axes_that_widening_leaves(tmp_path):
    text, left = fixed(tmp_path, launcher(2, 3), profile="pytorch", options={"strategy": "guard"})
    assert "TORCH_CHECK" in text and not left


def test_the_length_of_a_list_is_checked(tmp_path):
    source = launcher(0, 1).replace("x.size(1)", "3")
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert 'TORCH_CHECK(x.size(0) <= INT32_MAX, "x is too large");' in text and not left


def test_an_axis_is_checked_where_it_enters_a_library(tmp_path):
    source = f"{TORCH}{VENDOR}void run(at::Tensor x) {{\n  int w = x.size(3);\n  vendor(w);\n}}\n"
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert "x.size(3) <= INT32_MAX" in text and not left


def test_a_launch_check_spares_the_casts_that_it_rules_out(tmp_path):
    source = """\
        #include <torch/extension.h>
        __global__ void pair(const float* boxes, float* out) {
          out[threadIdx.x] = boxes[(64 * blockIdx.y + threadIdx.x) * 5];
        }
        void run(at::Tensor boxes, at::Tensor out) {
          int64_t blocks = (boxes.size(0) + 63) / 64;
          pair<<<dim3(1, blocks), 64>>>(boxes.data_ptr<float>(), out.data_ptr<float>());
        }
        """
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert "blocks <= 65535" in text and "boxes[(64 * blockIdx.y + threadIdx.x) * 5]" in text
    assert not left


def test_a_cast_of_a_size_that_only_a_name_shows_stays(tmp_path):
    source = (
        "#include <cstdint>\nvoid put(int32_t* at, int64_t offset) { *at = int32_t(offset); }\n"
    )
    text, left = fixed(tmp_path, source, name="a.cc")
    assert text == source and "check it by hand" in left[0]


def test_a_counter_is_widened_rather_than_cast_in_each_product(tmp_path):
    source = """\
        #include <cstdint>
        void copy(float* to, const float* from, int rows, int cols) {
          for (int row = 0; row < rows; ++row) to[row * cols] = from[row * cols + 1];
        }
        """
    assert fixed(tmp_path, source, name="a.cc")[0] == dedent(source).replace(
        "int row ", "int64_t row "
    )


def test_a_name_is_cast_rather_than_a_sum(tmp_path):
    source = "float at(float* p, int row, int pad, int cols) { return p[(row + pad) * cols]; }\n"
    assert "(row + pad) * static_cast<int64_t>(cols)" in fixed(tmp_path, source, name="a.cc")[0]


@pytest.mark.parametrize("own", ["if (!t.n) throw X;", "if (!t.n) {\n    throw X;\n  }"])
def test_a_project_that_throws_gets_no_header(tmp_path, own):
    own = own.replace("X", 'std::runtime_error("empty")')
    source = f"""#include <stdexcept>
{TENSOR}extern "C" void vendor(int) {{}}
void run(const Tensor& t) {{
  {own}
  vendor(t.numel());
}}
int main() {{
  run(Tensor{{INT32_MAX}});
  try {{ run(Tensor{{1LL << 31}}); }} catch (const std::runtime_error&) {{ return 0; }}
  return 1;
}}
"""
    text, left = fixed(tmp_path, source, name="a.cc")
    assert [path.name for path in tmp_path.iterdir()] == ["a.cc"] and not left
    assert ("if (t.numel() > INT32_MAX) {" in text) == ("{" in own)
    subprocess.run("g++ a.cc -o a && ./a", shell=True, cwd=tmp_path, check=True)


def test_the_header_of_checks_joins_the_projects_headers(tmp_path):
    run = f"{VENDOR}void run(const lib::Tensor& t) {{ vendor(t.numel()); }}\n"
    header = TENSOR.replace("struct", "namespace lib {\nstruct") + "}\n"
    others = {
        "include/lib/tensor.h": header,
        "tools/b.cc": f'#include "../include/lib/tensor.h"\n{run}'.replace("run", "other"),
    }
    text, _ = fixed(tmp_path, f'#include "lib/tensor.h"\n{run}', others, name="src/ops/a.cc")
    assert '#include "lib/cpprewrite_checks.h"' in text
    for command in ("-I include src/ops/a.cc", "tools/b.cc"):
        subprocess.run(f"g++ -fsyntax-only {command}", shell=True, cwd=tmp_path, check=True)


def test_a_deduced_index_type_is_spelled_out(tmp_path):
    source = f"""{TORCH}
template <typename index_t>
__device__ index_t place(index_t row, int cols, int col) {{ return row * cols + col; }}
__global__ void zero(float* x, int cols) {{
  int row = blockIdx.x;
  int at = place(row, cols, 0);
  x[at] = x[place(row, cols, 1)];
}}
void run(at::Tensor x) {{ zero<<<x.size(0), 1>>>(x.data_ptr<float>(), x.size(1)); }}
"""
    text, _ = fixed(tmp_path, source, profile="pytorch", options={"kernel-index": "widen"})
    assert "int64_t at = place<int64_t>(row, cols, 0);" in text
    assert "x[place<int64_t>(row, cols, 1)]" in text


def test_an_offset_of_rows_is_widened_even_in_a_batch(tmp_path):
    source = f"""{TORCH}
float last(at::Tensor x) {{
  TORCH_CHECK(x.dim() == 3 && x.size(0) == 1 && x.size(1) <= INT32_MAX && x.size(2) == 3);
  int i = x.size(1) - 1;
  return x.data_ptr<float>()[i * 3];
}}
"""
    text, left = fixed(tmp_path, source, name="a.cc", profile="pytorch")
    assert "int64_t i = " in text and not left


def test_one_declaration_serves_nested_products(tmp_path):
    source = """\
        #include <cstdint>
        float pair(const float* p, int tap, int rows, int cols, int at) {
          const int i = tap / 3;
          return p[(2 * i) * rows * cols + at] + p[(2 * i + 1) * rows * cols + at];
        }
        """
    assert fixed(tmp_path, source, name="a.cc")[0] == dedent(source).replace("int i", "int64_t i")


@pytest.mark.parametrize("flag", ["-DMKL_ILP64", "-O2"])
def test_blas_is_not_checked_where_the_build_makes_it_64_bit(tmp_path, flag):
    source = (
        f"{TENSOR}float f(const Tensor& t, float* x) {{ return cblas_sasum(t.numel(), x, 1); }}\n"
    )
    others = {"CMakeLists.txt": f"add_definitions({flag})\n"}
    assert (fixed(tmp_path, source, others, name="a.cc")[0] == source) == ("ILP64" in flag)


def test_a_loop_macro_that_is_defined_through_its_twin(tmp_path):
    others = {
        "typed.h": "#define CUDA_KERNEL_LOOP_TYPE(i, n, index_t) \\\n"
        "  for (index_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < (n); \\\n"
        "       i += int64_t(blockDim.x) * gridDim.x)\n",
        "loop.h": '#include "typed.h"\n'
        "#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)\n",
    }
    source = """\
        #include "loop.h"
        __global__ void zero(float* x, int rows, int cols) {
          CUDA_KERNEL_LOOP(i, rows * cols) { x[i] = 0; }
        }
        """
    text, left = fixed(tmp_path, source, others)
    assert "CUDA_KERNEL_LOOP_TYPE(i, " in text and ", int64_t)" in text and not left


def test_a_template_that_measures_something_else_leaves_a_struct_free(tmp_path):
    source = f"""{TENSOR}struct Params {{ int count; }};
template <typename T> static long bytes(Params& p) {{ return p.count * sizeof(T); }}
long run(const Tensor& t) {{
  Params p;
  p.count = t.numel();
  return bytes<float>(p);
}}
"""
    assert "{ int64_t count; }" in fixed(tmp_path, source, name="a.cc")[0]


def test_a_choice_gets_one_pair_of_brackets_in_a_throw(tmp_path):
    source = f"""#include <stdexcept>
{TENSOR}{VENDOR}void run(const Tensor& t, bool all) {{
  if (!t.n) throw std::invalid_argument("empty");
  vendor(all ? t.numel() : 1);
}}
"""
    assert "if ((all ? t.numel() : 1) > INT32_MAX)" in fixed(tmp_path, source, name="a.cc")[0]


def test_a_kernel_instantiates_an_index_type_wider_under_review(tmp_path):
    source = """\
        #include <cstdint>
        template <typename index_t>
        __device__ index_t start(index_t stride, int sum) { return uint32_t(sum - 1) * stride; }
        __global__ void zero(float* x, int rows, int cols, int sum) {
          x[start(rows * cols, sum)] = 0;
        }
        """
    assert "(static_cast<int64_t>(rows) * cols, sum)" in fixed(tmp_path, source)[0]
    assert fixed(tmp_path, source, fixes="safe")[0] == dedent(source)


def test_a_checked_product_is_computed_as_it_was(tmp_path):
    source = f"""{TORCH}float run(int rows, int cols, int* strides, float* x) {{
  strides[0] = rows * cols;
  return x[strides[0]];
}}
"""
    text, left = fixed(tmp_path, source, name="a.cc", profile="pytorch")
    assert "static_cast<int64_t>(rows) * cols <= INT32_MAX" in text
    assert "strides[0] = rows * cols;" in text and not left


def test_a_truncating_cast_is_removed_rather_than_cast_again(tmp_path):
    source = f"{TORCH}int64_t f(at::Tensor x, int rows) {{ return (int)x.size(3) * rows; }}\n"
    assert "return x.size(3) * rows;" in fixed(tmp_path, source, name="a.cc", profile="pytorch")[0]


def test_a_doubtful_index_is_not_checked_in_every_round(tmp_path):
    source = """\
        #include <cstdint>
        void starts(int32_t* out, int64_t rows, int64_t cols) {
          for (int64_t row = 0; row < rows; ++row) out[row] = row * cols;
        }
        """
    text, left = fixed(tmp_path, source, name="a.cc")
    assert text == dedent(source) and "check the loop's bound once" in left[0]


def test_a_helper_that_deduces_its_type_is_given_a_wide_one(tmp_path):
    code = """
    #include <cstdint>
    template <typename T> T flat(T row, T column, T width) { return row * width + column; }
    float at(const float* p, int row, int width) {
      int offset = flat(row, 0, width);
      return p[offset];
    }"""
    text, left = fixed(tmp_path, code, name="a.cc")
    assert "int64_t offset = flat<int64_t>(row, 0, width);" in text and not left
    subprocess.run(["g++", "-fsyntax-only", tmp_path / "a.cc"], check=True)


def test_a_count_that_is_cast_for_a_kernel_is_widened(tmp_path):
    code = """
    __global__ void k(float* p, int n) {
      int64_t i = static_cast<int64_t>(blockIdx.x) * 256 + threadIdx.x;
      if (i < n) p[i] = 0;
    }
    void f(float* p, size_t count) { k<<<64, 256>>>(p, static_cast<int>(count)); }"""
    assert "k(float* p, int64_t n)" in fixed(tmp_path, code)[0]


@pytest.mark.parametrize(
    ("call", "is_checked"),
    [("own_kernel(n, width)", False), ("cblas_sscal(width, 2.f, data, n)", True)],
)
def test_an_images_axis_is_checked_only_for_a_library(tmp_path, call, is_checked):
    source = f"""{TORCH}void own_kernel(int n, int width);
void run(at::Tensor x, float* data) {{
  auto n = x.size(0);
  auto width = x.size(3);
  {call};
}}
"""
    text, left = fixed(tmp_path, source, name="a.cc", profile="pytorch")
    assert ("TORCH_CHECK" in text) == is_checked
    assert bool(left) != is_checked


def test_a_widened_round_up_leaves_its_32_bit_callers_alone(tmp_path):
    source = f"""{TORCH}{VENDOR}
static int parts(int size, int each) {{ return (size + each - 1) / each; }}
int64_t large(at::Tensor x) {{ return parts(x.numel(), 32); }}
void small(int width) {{
  const int tiles = parts(width, 32);
  vendor(tiles);
}}
"""
    text, _ = fixed(tmp_path, source, name="a.cc", profile="pytorch")
    assert "static int64_t parts(int64_t size" in text
    assert source[source.index("void small") :] in text


@pytest.mark.parametrize(("width", "is_edited"), [("4", True), ("(n + 63) / 64", False)])
def test_a_length_that_sizes_a_square_is_left(tmp_path, width, is_edited):
    source = f"""{TORCH}{FILL}void run(at::Tensor x) {{
  int n = x.size(0);
  at::Tensor pairs = at::empty({{n, {width}}}, x.options());
  fill<<<1, 32>>>(pairs.data_ptr<float>(), n, n);
}}
"""
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert (text != source) == is_edited
    assert is_edited or any("check that axis" in message for message in left)


@pytest.mark.parametrize(("size", "is_cast"), [("p.b * p.h", False), ("p.b * p.h / 4", True)])
def test_a_product_that_is_a_launch_axis_gets_no_idle_cast(tmp_path, size, is_cast):
    source = f"""struct Shape {{ int b, h; }};
__global__ void clear(float* x) {{ x[blockIdx.x] = 0; }}
void run(float* x, const Shape& p, bool is_split) {{
  dim3 grid(1, 1, is_split ? {size} : p.h);
  clear<<<grid, 32>>>(x);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}}
void entry(at::Tensor x) {{
  Shape p;
  p.b = x.size(0);
  p.h = x.size(1);
  run(x.data_ptr<float>(), p, x.size(2) > 1);
}}
"""
    text, _ = fixed(tmp_path, TORCH + source, profile="pytorch")
    assert ("(p.b) * p.h" in text) == is_cast


def test_a_grid_is_not_repaired_for_a_kernel_that_still_wraps(tmp_path):
    source = f"""{TORCH}template <typename T>
__global__ void pairs(T* out, int rows, int cols, bool is_aligned) {{
  const int count = is_aligned ? rows : rows * cols;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x)
    out[i] = i / cols + i % cols;
}}
#if __CUDA_ARCH__ >= 530
template <>
__global__ void pairs<at::Half>(at::Half* out, int rows, int cols, bool is_aligned) {{}}
#endif
int blocks_for(int n) {{ return min((n + 511) / 512, 4096); }}
void run(at::Tensor a, at::Tensor b, at::Tensor out, bool is_aligned) {{
  int size = out.numel();
  pairs<float><<<blocks_for(size), 512>>>(out.data_ptr<float>(), a.size(0), b.size(0), is_aligned);
}}
"""
    text, _ = fixed(tmp_path, source, profile="pytorch")
    assert "int size = out.numel();" in text


def test_a_long_number_of_blocks_is_written_once(tmp_path):
    source = f"""{TORCH}__global__ void touch() {{}}
void run(at::Tensor x) {{
  const int batch_size = x.size(0), num_heads = x.size(1), sequence_length = x.size(2);
  dim3 grid((batch_size * num_heads * sequence_length * sequence_length + 3) / 4);
  touch<<<grid, 32>>>();
}}
"""
    text, _ = fixed(tmp_path, source, profile="pytorch")
    assert text.count("* num_heads") == 1 and "grid.x" in text


def test_a_function_that_is_only_named_does_not_stop_a_fix_in_its_callee(tmp_path):
    source = f"""{TORCH}template <typename T, typename Index>
void clear(T* x, Index rows, Index cols) {{ x[rows * cols] = 0; }}
void run(at::Tensor x) {{ clear(x.data_ptr<float>(), int(x.size(0)), int(x.size(1))); }}
void list(Registry& registry) {{ registry.add(&run); }}
"""
    text, _ = fixed(tmp_path, source, profile="pytorch")
    assert "static_cast<int64_t>(rows) * cols" in text


def test_a_product_of_model_sizes_is_fixed_for_the_offset_that_it_goes_into(tmp_path):
    source = f"""{TORCH}
void store(float* to, const float* from, int slot, int num_heads, int head_size) {{
  const int n = num_heads * head_size;
  to[slot * n] = from[int64_t(1) * n];
}}
void run(at::Tensor key, float* to) {{
  store(to, key.data_ptr<float>(), key.size(0), key.size(1), key.size(2));
}}
"""
    text, left = fixed(tmp_path, source, name="a.cc", profile="pytorch")
    assert text != source and not any("slot * n" in message for message in left)


def test_the_check_of_a_rounded_up_grid_is_believed(tmp_path):
    source = f"""{TORCH}__global__ void touch() {{}}
void run(at::Tensor x, const int H) {{
  dim3 grid(1, (H + 16 - 1) / 16);
  if (x.size(0) != 0) touch<<<grid, 32>>>();
}}
PYBIND11_MODULE(ops, m) {{ m.def("run", &run); }}
"""
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert "grid.y" in text and left == []


def test_ggml_gets_its_own_assertion(tmp_path):
    source = f"""#include "ggml.h"
{VENDOR}void run(const ggml_tensor* t) {{
  GGML_ASSERT(t != nullptr);
  vendor(ggml_nelements(t));
}}
"""
    text, _ = fixed(tmp_path, source, name="a.cc", profile="ggml")
    assert "GGML_ASSERT(ggml_nelements(t) <= INT32_MAX);" in text and "CPPREWRITE" not in text
