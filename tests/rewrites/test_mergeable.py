"""Widenings that a maintainer takes as they stand: whole, and with no edit that nothing needs."""

import subprocess
from textwrap import dedent

import pytest

from support import apply_fixes, write_tree

TORCH = "#include <torch/extension.h>\n"
INDEX_TYPES = """\
#include <cstdint>
using dim_t = int64_t;
using index_t = unsigned int;
extern index_t* table;
struct View { dim_t n; dim_t numel() const { return n; } };
"""


def fixed(root, text, others=None, name="a.cc", **settings):
    result = apply_fixes(write_tree(root, {name: dedent(text), **(others or {})}), **settings)
    return (root / name).read_text(), [finding.message for finding in result.remaining]


def assert_runs(root):
    command = "g++ -std=c++17 -fsanitize=undefined -fno-sanitize-recover a.cc -o a && ./a"
    subprocess.run(command, shell=True, cwd=root, check=True)


def test_a_cast_names_no_parameter_of_another_template(tmp_path):
    source = """\
        #include <cstdint>
        template <typename index_t_ = int64_t> struct Traits { using index_t = index_t_; };
        template <typename Traits> int64_t start(int rows, int cols) {
          using index_t = typename Traits::index_t;
          const index_t offset = rows * cols;
          return offset;
        }
        int main() { return start<Traits<>>(65536, 65536) != 1LL << 32; }
        """
    assert "(rows) * cols" in fixed(tmp_path, source)[0]
    assert_runs(tmp_path)


def test_the_cursors_of_a_table_are_widened_with_its_size(tmp_path):
    source = """\
        #include <cstdint>
        #include <vector>
        static void fill(std::vector<char>& cells, int rows, int cols) {
          int next = 0;
          for (int r = 0; r < rows; ++r)
            for (int c = 0; c < cols; ++c) cells[next++] = 1;
        }
        char first(int rows, int cols) {
          std::vector<char> table(rows * cols);
          fill(table, rows, cols);
          int few = 0;
          for (int r = 0; r < rows; ++r) table[few++] = 2;
          return table[0];
        }
        """
    text, _ = fixed(tmp_path, source)
    assert "int64_t next = 0;" in text and "int few = 0;" in text


def test_a_stride_is_widened_for_an_index_of_unknown_type_too(tmp_path):
    source = f"""{TORCH}#include <cstring>
template <typename Rows> void gather(at::Tensor x, float* out, const Rows& picked, int count) {{
  int width = x.size(1);
  for (int i = 0; i < count; ++i)
    std::memcpy(out + i * width, x.data_ptr<float>() + picked[i] * width, 4);
}}
"""
    assert fixed(tmp_path, source, profile="pytorch")[0] == source.replace("int w", "int64_t w")


@pytest.mark.parametrize(
    "names, is_edited", [(("kernel_h", "kernel_w"), False), (("height", "width"), True)]
)
def test_an_axis_times_a_window_is_reported_and_not_edited(tmp_path, names, is_edited):
    source = f"""{TORCH}at::Tensor columns(at::Tensor x) {{
  const int channels = x.size(1), {names[0]} = x.size(2), {names[1]} = x.size(3);
  return at::empty({{channels * {names[0]} * {names[1]}}}, x.options());
}}
"""
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert (text != source) == is_edited and (is_edited or left)


def test_a_tile_beside_a_product_of_axes_gets_no_cast(tmp_path):
    source = """\
        #include <cstdint>
        template <int kTile> __global__ void zero(float* x, int rows, int cols, int row) {
          const int lane = blockIdx.x % 8;
          x[row * rows * cols + lane * cols] = 0;
        }
        """
    assert "(row) * rows * cols + lane * cols]" in fixed(tmp_path, source, name="a.cu")[0]


def test_a_term_that_is_multiplied_by_its_own_factor_gets_no_cast(tmp_path):
    source = """\
        #include <cstdint>
        int64_t pair(int64_t base, int row, int rows, int cols) {
          return (base + row * cols) * rows * cols;
        }
        """
    assert fixed(tmp_path, source)[0] == dedent(source)


def test_a_mask_is_reported_and_not_edited(tmp_path):
    source = "long low(long value, int count) { return ((1 << count) - 1) & value; }\n"
    text, left = fixed(tmp_path, source)
    assert text == source and "mask" in left[0]


def test_an_axis_that_is_only_tested_is_not_widened(tmp_path):
    source = f"{TORCH}bool is_box(at::Tensor x) {{\n  int n = x.size(1);\n  return n == 4;\n}}\n"
    assert fixed(tmp_path, source, profile="pytorch")[0] == source


def test_an_unsigned_size_gets_the_projects_signed_type(tmp_path):
    source = """\
        #include "types.h"
        static dim_t last(index_t size) { return size / 2; }
        dim_t middle(const View& v) { return last(v.numel()); }
        int main() { return middle(View{1LL << 33}) != 1LL << 32; }
        """
    text, _ = fixed(tmp_path, source, {"types.h": INDEX_TYPES})
    assert "last(dim_t size)" in text
    assert_runs(tmp_path)


def test_a_size_is_not_widened_while_an_iterator_counts_in_its_old_type(tmp_path):
    source = """\
        #include "types.h"
        static void number(index_t* out, index_t size) {
          auto first = thrust::counting_iterator<index_t>(0);
          thrust::copy(first, first + size, out);
        }
        void run(index_t* out, dim_t numel) { number(out, numel); }
        """
    assert "index_t size" in fixed(tmp_path, source, {"types.h": INDEX_TYPES}, name="a.cu")[0]


def test_a_library_that_divides_gets_operands_of_one_type(tmp_path):
    source = f"""{TORCH}__global__ void touch() {{}}
void run(at::Tensor x) {{
  int rows = x.size(0), cols = x.size(1);
  touch<<<std::min(at::ceil_div(rows * cols, 512), 4096), 512>>>();
}}
"""
    text, _ = fixed(tmp_path, source, name="a.cu", profile="pytorch")
    assert "* cols, int64_t{512})" in text and "std::min<int64_t>(" in text


def test_one_check_at_the_source_replaces_many(tmp_path):
    calls = "".join(f"  if (mode == {n}) vendor(count + {n});\n" for n in range(4))
    source = f"""{TORCH}extern "C" void vendor(int);
void run(at::Tensor x, int mode) {{
  const int count = x.numel();
{calls}}}
"""
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert text.count("TORCH_CHECK") == 1 and "const int count" in text and not left


def test_a_checked_number_of_blocks_is_computed_as_it_was(tmp_path):
    source = f"""{TORCH}__global__ void touch() {{}}
void run(at::Tensor x, int copies) {{
  const int rows = x.size(0);
  touch<<<rows * copies, 32>>>();
}}
"""
    text, _ = fixed(tmp_path, source, name="a.cu", profile="pytorch")
    assert "TORCH_CHECK" in text and "<<<rows * copies, 32>>>" in text


def test_a_product_that_goes_into_64_bits_is_not_checked_back(tmp_path):
    source = """\
        #include <cstdint>
        int64_t pending(uint32_t head, uint32_t tail, uint32_t row_bytes) {
          int64_t bytes = (head - tail) * row_bytes;
          return bytes;
        }
        """
    assert fixed(tmp_path, source, fixes="safe")[0] == dedent(source)
    assert "= (head - tail) * static_cast<int64_t>(row_bytes);" in fixed(tmp_path, source)[0]


def test_a_counter_up_to_a_bound_out_of_view_is_widened(tmp_path):
    source = f"""{TORCH}void run(at::Tensor x) {{
  float* p = x.data_ptr<float>();
  at::parallel_for(0, x.numel(), 2048, [&](int64_t first, int64_t end) {{
    for (int i = first; i < end; ++i) p[i] = 0;
  }});
}}
"""
    assert "for (int64_t i = first;" in fixed(tmp_path, source, profile="pytorch")[0]


def test_a_count_is_checked_if_its_counter_has_to_stay(tmp_path):
    source = f"""{TORCH}__global__ void number(int* out, int n) {{
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    asm("mov.b32 %0, %1;" : "=r"(out[i]) : "r"(i));
}}
void run(at::Tensor x) {{ number<<<64, 256>>>(x.data_ptr<int>(), x.numel()); }}
"""
    text, _ = fixed(tmp_path, source, name="a.cu", options={"kernel-index": "widen"})
    assert "int n)" in text and "x.numel() <= INT32_MAX" in text


def test_a_fallback_definition_of_the_check_macro_is_not_included(tmp_path):
    others = {"compat.h": "#ifndef TORCH_CHECK\n#define TORCH_CHECK AT_CHECK\n#endif\n"}
    source = (
        f'{INDEX_TYPES}extern "C" void vendor(int);\nvoid f(View v) {{\n  vendor(v.numel());\n}}\n'
    )
    text, _ = fixed(tmp_path, source, others, profile="pytorch")
    assert "<c10/util/Exception.h>" in text and "compat.h" not in text
    assert text.count("TORCH_CHECK") == 1


def test_the_range_of_a_parallel_loop_is_widened(tmp_path):
    source = f"""{TORCH}void run(at::Tensor x) {{
  float* p = x.data_ptr<float>();
  at::parallel_for(0, x.numel(), 2048, [&](int first, int end) {{
    for (int i = first; i < end; ++i) p[i] = 0;
  }});
}}
"""
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert text == source.replace("int ", "int64_t ") and not left


def test_a_result_that_is_dropped_is_not_checked(tmp_path):
    source = f"""{TORCH}void run(at::Tensor x, std::vector<int>& steps) {{
  const int height = x.size(0), width = x.size(1);
  std::for_each(steps.begin(), steps.end(), [=](int& k) {{ return k * height * width; }});
}}
"""
    assert fixed(tmp_path, source, profile="pytorch")[0] == source


VENDOR = 'extern "C" void vendor(int) {}\n'


@pytest.mark.parametrize("name", ["EACH", "PRAGMA_OMP_PARALLEL_FOR"])
def test_nothing_throws_in_a_region_that_a_macro_opens(tmp_path, name):
    others = {"omp.h": '#define PRAGMA_OMP_PARALLEL_FOR _Pragma("omp parallel for")\n'}
    source = f"""#include "omp.h"
#define EACH _Pragma("omp parallel for")
{INDEX_TYPES}{VENDOR}void run(const View* views) {{
  {name}
  for (int k = 0; k < 2; ++k) {{
    vendor(views[k].numel());
  }}
}}
"""
    text, left = fixed(tmp_path, source, others)
    assert text == source and "parallel region" in left[0]


def test_a_file_gets_its_checks_in_its_own_assertion(tmp_path):
    source = f"""#include <stdexcept>
#define MY_REQUIRE(test, why) do {{ if (!(test)) throw std::runtime_error(why); }} while (0)
{INDEX_TYPES}{VENDOR}void run(const View& v) {{
  MY_REQUIRE(v.n != 0, "empty");
  MY_REQUIRE(v.n != 1, "a scalar");
  vendor(v.numel());
}}
int main() {{
  run(View{{INT32_MAX}});
  try {{ run(View{{1LL << 31}}); }} catch (const std::runtime_error&) {{ return 0; }}
  return 1;
}}
"""
    assert "MY_REQUIRE(v.numel() <= INT32_MAX" in fixed(tmp_path, source)[0]
    assert_runs(tmp_path)


def test_a_count_is_checked_once_for_several_calls(tmp_path):
    calls = "  vendor(x.numel());\n  vendor(x.numel() / 2);\n  vendor(x.numel());\n"
    source = f"{TORCH}{VENDOR}void run(at::Tensor x) {{\n{calls}}}\n"
    text, left = fixed(tmp_path, source, profile="pytorch")
    assert text.count("TORCH_CHECK") == 1 and not left


@pytest.mark.parametrize("body, is_widened", [("at * step", True), ("at << step", False)])
def test_a_helper_is_instantiated_wider_whatever_its_type_is_called(tmp_path, body, is_widened):
    source = f"""{TORCH}template <typename I> __device__ I place(I at, I step) {{ return {body}; }}
__global__ void zero(float* x, int64_t n, int step) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[place<int>(i, step)] = 0;
}}
void run(at::Tensor x) {{
  zero<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel(), 1);
}}
"""
    text, _ = fixed(tmp_path, source, name="a.cu", profile="pytorch")
    assert ("place<int64_t>(i, step)" in text) == is_widened


def test_the_uses_of_a_widened_macro_get_no_cast(tmp_path):
    source = """\
        #include <cstdint>
        #define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
        __global__ void zero(float* x, int64_t n) { if (THREAD < n) x[THREAD] = 0; }
        """
    text, _ = fixed(tmp_path, source, name="a.cu")
    assert text.count("static_cast") == 1 and "if (THREAD < n)" in text


def test_a_widened_alias_spares_the_cast(tmp_path):
    source = """\
        #include <cstdint>
        using offset_t = uint32_t;
        __global__ void zero(float* x, offset_t row_stride) {
          const offset_t start = blockIdx.x * row_stride;
          x[start] = 0;
        }
        """
    text, _ = fixed(tmp_path, source, name="a.cu")
    assert text == dedent(source).replace("uint32_t", "uint64_t")


def test_a_comment_inside_a_type_stays(tmp_path):
    source = f"{INDEX_TYPES}dim_t f(View v) {{ unsigned /* all */ int n = v.numel(); return n; }}\n"
    assert "_t /* all */ n = " in fixed(tmp_path, source)[0]


def test_an_alias_of_ptrdiff_t_is_the_index_type(tmp_path):
    others = {"types.h": INDEX_TYPES.replace("int64_t", "std::ptrdiff_t")}
    source = """\
        #include "types.h"
        dim_t count(View v) { int n = v.numel(); return n; }
        """
    assert "{ dim_t n = " in fixed(tmp_path, source, others)[0]


def test_a_frameworks_loop_macro_is_typed_with_its_bound(tmp_path):
    source = """\
        template <typename T> __global__ void zero(T* x, int n) {
          CUDA_KERNEL_LOOP(i, n) { x[i] = 0; }
        }
        void run(const phi::DenseTensor& x, float* out) { zero<<<64, 256>>>(out, x.numel()); }
        """
    text, _ = fixed(tmp_path, source, name="a.cu", profile="paddle")
    assert "CUDA_KERNEL_LOOP_TYPE(i, n, int64_t)" in text


def test_the_counters_of_one_nest_keep_their_shared_declaration(tmp_path):
    source = """\
        #include <cstdint>
        int64_t last(int64_t length, int rows) {
          int64_t found = 0;
          int i, j;
          for (i = 0; i < rows; i++)
            for (j = length - 2; j < length; j++) found = i + j;
          return found;
        }
        int main() { return last(1LL << 32, 1) != (1LL << 32) - 1; }
        """
    assert "  int64_t i, j;\n" in fixed(tmp_path, source)[0]
    assert_runs(tmp_path)


def test_a_running_count_is_retyped_where_that_spares_casts(tmp_path):
    source = """\
        #include <cstdint>
        float total(const float* a, const float* b, int planes, int height, int width) {
          float sum = 0;
          int seen = 0;
          for (int p = 0; p < planes; p += 2) {
            sum += a[seen * height * width];
            sum += b[seen * height * width];
            seen += 1;
          }
          return sum;
        }
        """
    text, _ = fixed(tmp_path, source)
    assert ("int64_t seen" in text, "cast" in text) == (True, False)


@pytest.mark.parametrize(
    "filled", ["int starts[2];\n  starts[1] = row * cols;", "int starts[2] = {0, row * cols};"]
)
def test_a_local_array_of_offsets_is_widened(tmp_path, filled):
    source = f"""\
#include <cstdint>
int64_t last(int row, int cols) {{
  {filled}
  return starts[1];
}}
int main() {{ return last(70000, 70000) != 4900000000; }}
"""
    text, left = fixed(tmp_path, source, name="a.cc")
    assert "int64_t starts[2]" in text and not left
    assert_runs(tmp_path)


def test_a_value_that_is_overwritten_is_not_widened(tmp_path):
    source = f"""{TORCH}void run(at::Tensor x, float* out) {{
  int step = x.numel();
  step = 8;
  for (int i = 0; i < step; ++i) out[i] = 0;
}}
"""
    assert fixed(tmp_path, source, profile="pytorch")[0] == source


def test_a_product_beside_a_widened_offset_is_widened_too(tmp_path):
    source = """\
#include <cstdint>
void clear(float* out, int rois, int channels, int pooled_height, int pooled_width) {
  for (int n = 0; n < rois; ++n) {
    int start = n * channels * pooled_height * pooled_width;
    for (int c = 0; c < channels; ++c) out[start + c * pooled_height * pooled_width] = 0;
  }
}
"""
    text, left = fixed(tmp_path, source)
    assert "int64_t start = " in text and not left


@pytest.mark.parametrize(
    ("statement", "subject"),
    [
        ("k<<<dim3(1, (cols + 31) / 32), 32>>>();", "cols"),
        ("const int rows = x.numel() / cols;\n  vendor(rows, 1);", "rows"),
        ("auto size = x.numel(), count = y.numel();\n  vendor(size, count);", "size or count"),
    ],
)
def test_a_message_names_a_size_and_no_formula(tmp_path, statement, subject):
    head = f'{TORCH}extern "C" void vendor(int, int);\n__global__ void k() {{}}\n'
    source = f"{head}void run(at::Tensor x, at::Tensor y, int64_t cols) {{\n  {statement}\n}}\n"
    assert f'"{subject} is too large' in fixed(tmp_path, source, name="a.cu", profile="pytorch")[0]


def test_a_paddle_operator_gets_paddles_check_without_its_headers(tmp_path):
    source = """\
#include "paddle/extension.h"
extern "C" void vendor(int);
void run(const paddle::Tensor& x) {
  vendor(x.numel());
}
"""
    text, _ = fixed(tmp_path, source)
    assert '#include "paddle/common/enforce.h"' in text and "PADDLE_ENFORCE_LE(x.numel()," in text
    assert [each.name for each in tmp_path.glob("*.h")] == []


def test_no_cast_goes_around_the_dividend_that_wraps(tmp_path):
    source = """#include <torch/extension.h>
extern "C" void reserve(float* data, long blocks);
extern "C" void step(float* data, int n) {
  const int threads = 256;
  reserve(data, (n + threads * 4 - 1) / (threads * 4));
}
void run(at::Tensor x) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  step(x.data_ptr<float>(), x.numel());
}
"""
    apply_fixes(write_tree(tmp_path, {"a.cc": source}))
    assert "(static_cast<int64_t>(n) + threads * 4 - 1)" in (tmp_path / "a.cc").read_text()


def test_a_term_that_every_caller_bounds_gets_no_cast(tmp_path):
    source = """#include <torch/extension.h>
static __global__ void pick(float* xyz, int m) {
  const int point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point < m) xyz[static_cast<int>(blockIdx.y) * m * 3 + point * 3] = 0;
}
void run(at::Tensor x) {
  TORCH_CHECK(x.size(0) <= 65535 && x.size(1) <= 1000000);
  pick<<<dim3((x.size(1) + 255) / 256, x.size(0)), 256>>>(x.data_ptr<float>(), x.size(1));
}
"""
    apply_fixes(write_tree(tmp_path, {"a.cu": source}))
    text = (tmp_path / "a.cu").read_text()
    assert "int64_t" in text
    assert "+ point * 3]" in text


def test_a_file_offset_is_widened_and_not_checked(tmp_path):
    source = """#include <cstdio>
void seek(FILE* file, int rows, int cols) { fseeko(file, rows * cols, SEEK_SET); }
"""
    apply_fixes(write_tree(tmp_path, {"a.cc": source}))
    assert "(file, static_cast<int64_t>(rows) * cols, SEEK_SET)" in (tmp_path / "a.cc").read_text()
