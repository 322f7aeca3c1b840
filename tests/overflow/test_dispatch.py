"""When a kernel is templated on its index type, and what the launch condition covers."""

import re
import subprocess

import pytest

from cpprewrite.engine.fixing.rewriting import rewrite
from support import NVCC, analysis_of, apply_fixes, needs_nvcc, write_tree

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


def rewritten(root, body, head=HEAD, index=INDEX, kernel="kernel", mode="auto", **settings):
    source = f"{head}{index}{body}}}\n{LAUNCHER.format(kernel=kernel)}"
    result = apply_fixes(
        write_tree(root, {"k.cu": source}), options={"kernel-index": mode}, **settings
    )
    return (root / "k.cu").read_text(), result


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
    text, result = rewritten(tmp_path, BODIES[body], mode=mode)
    assert ("kernel<index_t><<<" in text, text.count("<<<")) == (is_dispatched, 1)
    assert ("index_t i = " if is_dispatched else "int64_t i = ") in text
    assert "review" in {each.fix.safety for each in result.applied} or not is_dispatched
    assert result.remaining == []


def test_without_tensors_the_condition_bounds_the_threads_and_each_offset(tmp_path):
    text, _ = rewritten(tmp_path, BODIES["hot loop"])
    assert "n <= INT_MAX" in text
    assert re.search(r"\((rows|cols)\) \* (rows|cols) <= INT_MAX", text)


def test_the_condition_leaves_room_for_the_last_stride(tmp_path):
    loop = "  for (int i = blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x)\n"
    text, _ = rewritten(tmp_path, "    out[i] = i % cols;\n", index=loop)
    assert "n * 2 + 255 <= INT_MAX" in text


def test_the_index_type_follows_the_template_arguments_that_are_spelled(tmp_path):
    head = "template <int Unroll, typename T>\n" + HEAD.replace("float", "T")
    text, _ = rewritten(tmp_path, BODIES["division"], head=head, kernel="kernel<4>")
    assert "template <int Unroll, typename index_t, typename T>" in text
    assert "kernel<4, index_t><<<" in text


def test_a_slow_kernel_that_cannot_be_a_template_is_guarded(tmp_path):
    body = "  out[i] = i % cols;\n"
    text, result = rewritten(tmp_path, body, head='extern "C" ' + HEAD, profile="pytorch")
    assert HEAD + INDEX + body in text
    assert re.search(r"\bn(,| <=) INT", text)
    (fix,) = {each.fix for each in result.applied}
    assert (fix.safety, "cannot be dispatched" in fix.summary) == ("review", True)


@pytest.mark.parametrize(("body", "mode"), [("plain", "auto"), ("division", "widen")])
def test_such_a_kernel_is_widened_where_that_is_free_or_asked_for(body, mode, tmp_path):
    text, _ = rewritten(
        tmp_path, BODIES[body], head='extern "C" ' + HEAD, mode=mode, profile="pytorch"
    )
    assert "int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;" in text


def test_under_other_profiles_it_is_widened_and_the_guard_is_offered(tmp_path):
    text, result = rewritten(tmp_path, BODIES["division"], head='extern "C" ' + HEAD)
    assert "int64_t i = " in text
    assert any("--strategy guard" in each.fix.summary for each in result.applied)


def test_without_a_framework_an_offset_from_memory_is_bounded_by_its_tensor(tmp_path):
    source = """struct Tensor { long numel() const; template <class T> T* data() const; };
__global__ void take(const float* table, const long* rows, float* out, int n, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int row = rows[i / cols];
  out[i] = table[row * cols + i % cols];
}
void run(const Tensor& table, const Tensor& rows, Tensor& out, int cols) {
  take<<<(out.numel() + 255) / 256, 256>>>(
      table.data<float>(), rows.data<long>(), out.data<float>(), out.numel(), cols);
}
"""
    assert apply_fixes(write_tree(tmp_path, {"k.cu": source})).remaining == []
    assert "table.numel() <= INT_MAX" in (tmp_path / "k.cu").read_text()


def test_a_slow_kernel_behind_a_pointer_is_left_with_advice(tmp_path):
    source = f"{HEAD}{INDEX}{BODIES['division']}}}\nvoid* chosen() {{ return (void*)kernel; }}\n"
    result = apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    assert INDEX in (tmp_path / "k.cu").read_text()
    assert any("--strategy guard" in each.message for each in result.remaining)


def test_a_kernel_of_a_library_is_widened(tmp_path):
    apply_fixes(
        write_tree(tmp_path, {"k.cuh": f"{HEAD}{INDEX}{BODIES['division']}}}\n"}), profile="pytorch"
    )
    assert "int64_t i = " in (tmp_path / "k.cuh").read_text()


def test_a_product_that_is_stored_in_32_bits_does_not_stop_the_dispatch(tmp_path):
    last = "    int place = y * width + x;\n    ((int*)out)[index] = place;\n  }\n"
    files = {"common.cuh": COMMON, "mirror.cuh": MIRROR.replace("  }\n", last), "run.cu": DIRECT}
    apply_fixes(write_tree(tmp_path, files), profile="pytorch")
    text = (tmp_path / "mirror.cuh").read_text()
    assert ("index_t n = " in text, last in text) == (True, True)


def test_sibling_sizes_take_the_index_type_together_in_place_of_several_casts(tmp_path):
    last = "    out[index] /= height * width;\n    out[height * width - 1] = 0;\n  }\n"
    text = extension(tmp_path, kernel=MIRROR.replace("  }\n", last))["mirror.cuh"]
    assert re.findall(r"const index_t (\w+)", text) == ["count", "height", "width"]
    assert last in text


def test_a_coordinate_and_an_index_on_a_short_axis_stay_int(tmp_path):
    body = "  int row = blockIdx.y * blockDim.y + threadIdx.y;\n  int col = i % cols;\n"
    text, _ = rewritten(tmp_path, body + "  out[i] = row + col;\n")
    assert "index_t i = " in text
    assert body in text


@pytest.mark.parametrize(
    "use",
    [
        "  ((int*)out)[0] = i;\n",
        "  int* p = &i;\n",
        '  printf("%d", i);\n',
        "  int2 v{i, i};\n",
        '  asm("and.b32 %0, %1, 31;" : "=r"(rows) : "r"(i));\n',
        "  if (i - rows < blockDim.y) return;\n",
    ],
)
def test_an_index_that_must_stay_32_bit_is_not_dispatched(use, tmp_path):
    assert "index_t" not in rewritten(tmp_path, BODIES["division"] + use)[0]


def test_a_kernel_whose_head_starts_under_a_condition_is_not_dispatched(tmp_path):
    head = f"#ifdef INTERNAL\nstatic\n#endif\n{HEAD}"
    text, result = rewritten(tmp_path, BODIES["division"], head=head)
    assert result.changes and "index_t" not in text


def test_a_negative_unsigned_difference_stays_negative_in_64_bits(tmp_path):
    body = "  int left = i + (threadIdx.y - rows);\n  if (left >= 0) out[left] = i % cols;\n"
    text, _ = rewritten(tmp_path, body)
    assert "index_t left = i + (threadIdx.y - static_cast<index_t>(rows));" in text


@needs_nvcc
def test_the_32_bit_instance_is_the_original_machine_code(tmp_path):
    body = BODIES["division"] + BODIES["hot loop"] + "  out[min(i, cols)] += 1;\n"
    source = f"#include <cstdint>\n{HEAD}{INDEX}{body}}}\n{LAUNCHER.format(kernel='kernel')}"
    result = rewrite(analysis_of(write_tree(tmp_path, {"k.cu": source}), register_cost=True))
    found = {cost.kernel: cost.is_identical for cost in result.kernel_costs}
    assert found == {"kernel<int>": True, "kernel<long>": False}


@needs_nvcc
def test_a_specialization_keeps_its_machine_code_too(tmp_path):
    kernel = f"{HEAD}{INDEX}  out[i] = i % cols;\n}}\n"
    primary = kernel.replace("float", "T").replace("%", "/")
    source = f"#include <cstdint>\ntemplate <typename T>\n{primary}template <>\n{kernel}"
    launcher = LAUNCHER.format(kernel="kernel<float>").replace("(out,", "(nullptr,")
    write_tree(tmp_path, {"k.cu": source + launcher})
    result = rewrite(analysis_of(tmp_path, register_cost=True))
    found = {cost.kernel: cost.is_identical for cost in result.kernel_costs}
    assert found == {"kernel<float, int, void>": True, "kernel<float, long, void>": False}


COMMON = """#pragma once
#include <ATen/ATen.h>

#define KERNEL_LOOP(i, n)                                      \\
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); \\
       i += blockDim.x * gridDim.x)

inline int blocks_for(int64_t n) { return std::min<int64_t>((n + 511) / 512, 4096); }

__device__ inline int offset_of(int n, int y, int x, int height, int width) {
  return (n * height + y) * width + x;
}
"""
MIRROR = """#pragma once
#include "common.cuh"

template <typename T>
__global__ void mirror(const int count, const T* in, T* out, const int height,
                       const int width) {
  KERNEL_LOOP(index, count) {
    int x = index % width;
    int y = index / width % height;
    int n = index / width / height;
    out[index] = in[offset_of(n, y, width - 1 - x, height, width)];
  }
}
"""
SPECIALIZED = """
template <>
__global__ void mirror(const int count, const char* in, char* out,
                       const int height, const int width) {
  KERNEL_LOOP(index, count) { out[index] = in[index % width]; }
}
"""
DIRECT = """#include "mirror.cuh"

void run(at::Tensor in, at::Tensor out) {
  int count = out.numel();
  int height = in.size(1);
  int width = in.size(2);
  AT_DISPATCH_FLOATING_TYPES(
      in.scalar_type(), "mirror", [&] {
        mirror<scalar_t>
            <<<blocks_for(count), 512>>>(
                count, in.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(),
                height, width);
      });
}
"""
RELAYED = """#include "mirror.cuh"

template <typename T>
void launch(const T* in, T* out, int batch, int height, int width) {
  int count = batch * height * width;
  mirror<T><<<blocks_for(count), 512>>>(count, in, out, height, width);
}

void run(at::Tensor in, at::Tensor out) {
  launch(in.data_ptr<float>(), out.data_ptr<float>(), in.size(0), in.size(1),
         in.size(2));
}
"""
# As much of PyTorch as these files and the generated header use.
TORCH = """#pragma once
#include <algorithm>
#include <cstdint>
#include <optional>
namespace c10 { using std::optional; }
namespace at {
enum ScalarType { kInt, kLong };
struct Tensor {
  int64_t numel() const;
  int64_t size(int) const;
  template <class T> T* data_ptr() const;
};
namespace cuda::detail { bool canUse32BitIndexMath(const Tensor&, int64_t); }
}
#define TORCH_CHECK(...)
#define AT_DISPATCH_FLOATING_TYPES(type, name, ...) { using scalar_t = float; __VA_ARGS__(); }
#define AT_DISPATCH_INDEX_TYPES(type, name, ...) [&] { \\
  if ((type) == at::kInt) { using index_t = int; __VA_ARGS__(); } \\
  else { using index_t = int64_t; __VA_ARGS__(); } }()
"""


def extension(root, launcher=DIRECT, kernel=MIRROR, newline="\n"):
    files = {"common.cuh": COMMON, "mirror.cuh": kernel, "run.cu": launcher}
    write_tree(root, {name: text.replace("\n", newline) for name, text in files.items()})
    result = apply_fixes(root, profile="pytorch")
    # What is left is an axis that would have to be 2^31 long.
    assert all(f.rule == "narrowing" and f.witness.is_unusual for f in result.remaining)
    return {path.name: path.read_bytes().decode() for path in root.iterdir() if path.is_file()}


def compiled_kernels(root):
    empty = dict.fromkeys(["ATen/cuda/detail/IndexUtils.cuh", "c10/util/Exception.h"], "")
    write_tree(root, {"ATen/ATen.h": TORCH} | empty)
    subprocess.run([NVCC, "-std=c++17", "-I.", "-c", "--keep", "ops/run.cu"], cwd=root, check=True)
    return sorted(re.findall(r"\.entry (\w+)", (root / "run.ptx").read_text()))


def test_the_index_type_reaches_the_loop_macro_the_helper_and_the_host(tmp_path):
    files = extension(tmp_path)
    assert "KERNEL_LOOP_TYPE(index, count, index_t) {\n    int x = " in files["mirror.cuh"]
    assert "index_t n = " in files["mirror.cuh"]
    assert "offset_of<index_t>(n, " in files["mirror.cuh"]
    assert "template <typename index_t = int>\n__device__ inline index_t " in files["common.cuh"]
    assert "  int64_t count = out.numel();" in files["run.cu"]
    launch = """
        DISPATCH_INDEX_TYPE(fits_32_bits(in, out),
          mirror<scalar_t, index_t>
            <<<blocks_for(count), 512>>>(
                count, in.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(),
                height, width));
"""
    assert launch in files["run.cu"]


def test_arguments_on_lines_of_their_own_stay_there(tmp_path):
    start, end = DIRECT.index("mirror<scalar_t>"), DIRECT.index("      });")
    launch = """mirror<<<blocks_for(count),
                 512>>>(
            count, in.data_ptr<scalar_t>(),
            out.data_ptr<scalar_t>(), height, width);
"""
    text = extension(tmp_path, DIRECT[:start] + launch + DIRECT[end:])["run.cu"]
    assert "\n          mirror<index_t><<<blocks_for(count), 512>>>(\n" in text
    assert launch.partition("(\n")[2].replace(");", "));") in text


def test_another_caller_of_a_helper_does_not_deduce_the_index_type(tmp_path):
    other = "__device__ int corner(float n) { return offset_of(n, 1, 1, 2, 2); }\n"
    other += "__device__ int origin() { return offset_of(0, 0, 0, 2, 2); }\n"
    text = extension(tmp_path, kernel=MIRROR + other)["mirror.cuh"]
    assert ("offset_of<int>(n, 1" in text, "offset_of(0, 0" in text) == (True, True)


def test_line_ends_make_no_difference(tmp_path):
    plain, crlf = (extension(tmp_path / str(len(end)), newline=end) for end in ("\n", "\r\n"))
    for name in ("common.cuh", "mirror.cuh", "run.cu"):
        assert crlf[name] == plain[name].replace("\n", "\r\n")


def test_a_launcher_of_bare_pointers_is_dispatched_where_the_tensors_are(tmp_path):
    text = extension(tmp_path, RELAYED)["run.cu"]
    assert "template <typename index_t, typename T>\nvoid launch(" in text
    assert re.search(r"fits_32_bits\(in, out\),\s+launch<index_t>\(", text)


def test_a_tensor_info_is_made_with_the_index_type(tmp_path):
    source = """#include <ATen/cuda/detail/TensorInfo.cuh>
__global__ void take(float* out, const TensorInfo<float, int> info, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int width = info.sizes[0];
  int at = IndexToOffset<float, int, -1>::get(i, info);
  if (i < n) out[i] = info.data[at] + i % width;
}
void run(at::Tensor in, at::Tensor out) {
  auto info = getTensorInfo<float, int>(in);
  take<<<(out.numel() + 255) / 256, 256>>>(out.data_ptr<float>(), info, out.numel());
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    text = (tmp_path / "k.cu").read_text()
    assert re.findall(r"<float, (\w+)", text) == ["index_t"] * 3
    assert re.findall(r"index_t (\w+)", text) == ["n", "i", "width", "at"]
    assert "fits_32_bits(out, in)" in text


@pytest.mark.parametrize("spelled", ["<char>", ""])
def test_a_specialized_kernel_is_dispatched_and_still_chosen(spelled, tmp_path):
    launcher = DIRECT.replace("mirror<scalar_t>", f"mirror{spelled}").replace("scalar_t", "char")
    text = extension(tmp_path / "ops", launcher, MIRROR + SPECIALIZED)["mirror.cuh"]
    assert text.count("KERNEL_LOOP_TYPE(index, count, index_t)") == 2
    assert (
        "template <typename index_t>\n__global__ void mirror(const index_t count, const char"
        in text
    )
    if NVCC:
        # The primary template's symbol would have a second template argument.
        kinds = [re.match(r"_Z6mirrorI(\w+?)E", each)[1] for each in compiled_kernels(tmp_path)]
        assert kinds == ["i", "l"]


def test_a_specialization_that_only_the_device_sees_keeps_its_symbol(tmp_path):
    special = f"#if __CUDA_ARCH__ >= 530{SPECIALIZED}#endif\n"
    files = {"common.cuh": COMMON, "mirror.cuh": MIRROR + special, "run.cu": DIRECT}
    apply_fixes(write_tree(tmp_path, files), profile="pytorch")
    assert special in (tmp_path / "mirror.cuh").read_text()
    assert "TORCH_CHECK(out.numel() <= " in (tmp_path / "run.cu").read_text()


@needs_nvcc
def test_a_specialized_helper_takes_the_index_type_and_is_still_chosen(tmp_path):
    helpers = """template <typename T>
__device__ T load(const T* in, int at) { return in[at]; }
template <>
__device__ float load<float>(const float* in, int at) { return in[at] * 0.375f; }

template <typename T>
__global__"""
    kernel = MIRROR.replace("template <typename T>\n__global__", helpers)
    kernel = re.sub(r"= in\[(.*)\];", r"= load(in, \1);", kernel)
    text = extension(tmp_path / "ops", kernel=kernel)["mirror.cuh"]
    assert text.count("index_t at") == 2
    assert len(compiled_kernels(tmp_path)) == 2
    _, *instances = (tmp_path / "run.ptx").read_text().split(".entry")
    assert all("0f3EC00000" in each for each in instances)


STRUCT = """#include <ATen/ATen.h>
struct Params {
  const float* in;
  float* out;
  int count;
  int width;
};
__device__ float mirrored(const Params& p, int i) { return p.in[p.count - 1 - i]; }
__global__ void flip(Params p) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < p.count) p.out[i] = mirrored(p, i) + i % p.width;
}
void run(at::Tensor in, at::Tensor out, int width) {
  int count = out.numel();
FILLING
  flip<<<(out.numel() + 255) / 256, 256>>>(p);
}
"""
FILLINGS = {
    "braces": "  Params p{in.data_ptr<float>(), out.data_ptr<float>(), count, width};",
    "assignments": """  Params p;
  p.in = in.data_ptr<float>();
  p.out = out.data_ptr<float>();
  p.count = count;
  p.width = width;""",
}


@pytest.mark.parametrize("filling", FILLINGS)
def test_the_index_type_reaches_a_parameter_struct(filling, tmp_path):
    root = write_tree(tmp_path / "ops", {"run.cu": STRUCT.replace("FILLING", FILLINGS[filling])})
    assert apply_fixes(root, profile="pytorch").remaining == []
    text = (root / "run.cu").read_text()
    assert "  index_t count;\n  int width;\n" in text
    assert "  int64_t count = out.numel();" in text
    assert "count <= " not in text
    assert "fits_32_bits(in, out)," in text
    assert text.count("Params<index_t>") == 3
    assert "mirrored(const Params<index_t>& p, index_t i)" in text
    if NVCC:
        assert len(compiled_kernels(tmp_path)) == 2


def test_a_struct_that_other_code_uses_keeps_its_name(tmp_path):
    source = STRUCT.replace("FILLING", FILLINGS["assignments"]) + "Params saved;\n"
    apply_fixes(write_tree(tmp_path, {"run.cu": source}), profile="pytorch")
    text = (tmp_path / "run.cu").read_text()
    assert ("Params<" in text, "  int64_t count;" in text) == (False, True)


def test_a_pointer_of_unknown_size_is_not_covered_by_the_other_tensors(tmp_path):
    source = f"{HEAD}{INDEX}{BODIES['hot loop']}}}\n".replace("int cols", "int cols, float* more")
    source += """void run(float* out, at::Tensor more, int rows, int cols) {
  kernel<<<(more.numel() + 255) / 256, 256>>>(
      out, more.numel(), rows, cols, more.data_ptr<float>());
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    assert re.search(r"\((rows|cols)\) \* (rows|cols)\)?,", (tmp_path / "k.cu").read_text())


@pytest.mark.parametrize(
    ("declared", "pointer"),
    [
        ("View<float> in", "in.data()"),
        ("std::vector<float> in", "in.data()"),
        ("at::Tensor* in", "in->data_ptr<float>()"),
    ],
)
def test_only_the_frameworks_tensors_go_into_its_test(declared, pointer, tmp_path):
    launcher = f"""#include "mirror.cuh"
template <typename T> struct View {{ T* data(); long size(); }};
void run({declared}, at::Tensor out) {{
  mirror<<<blocks_for(out.numel()), 512>>>(
      out.numel(), {pointer}, out.data_ptr<float>(), out.size(1), out.size(2));
}}
"""
    files = {"common.cuh": COMMON, "mirror.cuh": MIRROR, "run.cu": launcher}
    assert apply_fixes(write_tree(tmp_path, files), profile="pytorch").applied
    assert not re.search(r"fits_32_bits\([^;]*\bin,", (tmp_path / "run.cu").read_text())


def test_row_pointers_that_delimit_offsets_take_the_index_type(tmp_path):
    source = """__global__ void fill(const int64_t* starts, float* out, int rows, int lanes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int row = i / lanes;
  if (row >= rows) return;
  int first = starts[row];
  int last = starts[row + 1];
  for (int at = first + i % lanes; at < last; at += lanes) out[at] = 1;
}
void run(at::Tensor starts, at::Tensor out, int lanes) {
  int64_t rows = starts.numel() - 1;
  fill<<<(rows * lanes + 255) / 256, 256>>>(
      starts.data_ptr<int64_t>(), out.data_ptr<float>(), rows, lanes);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    typed = re.findall(r"index_t (\w+) =", (tmp_path / "k.cu").read_text())
    assert typed == ["i", "row", "first", "last", "at"]


@pytest.mark.parametrize(("other", "count"), [("rows", 1), ("1", 1), ("rows + 1", 2)])
def test_one_check_of_the_grid_serves_all_branches(other, count, tmp_path):
    source = f"""__global__ void touch(float* out) {{ out[blockIdx.y] = 0; }}
void run(at::Tensor out, bool flag) {{
  int64_t rows = out.size(0);
  if (flag) {{
    AT_DISPATCH_FLOATING_TYPES(out.scalar_type(), "a", [&] {{
      touch<<<dim3(1, rows), 1>>>(out.data_ptr<float>());
    }});
  }} else {{
    touch<<<dim3(1, {other}), 2>>>(out.data_ptr<float>());
  }}
}}
"""
    assert apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch").remaining == []
    text = (tmp_path / "k.cu").read_text()
    assert text.count("TORCH_CHECK") == count
    assert (text.index("TORCH_CHECK") < text.index("if (flag)")) == (other == "rows")
    assert text.index("TORCH_CHECK") < text.index("AT_DISPATCH")


def test_a_long_inner_axis_does_not_spoil_the_32_bit_instance(tmp_path):
    source = """#include "common.cuh"
__global__ void nearest(const float* points, float* out, int count, int boxes) {
  int batch = blockIdx.y;
  KERNEL_LOOP(at, count) {
    const float* point = points + batch * count * 3 + at * 3;
    for (int k = 0; k < boxes; ++k) out[(batch * boxes + k) * count + at] = point[0];
  }
}
void run(at::Tensor points, at::Tensor out) {
  dim3 blocks(blocks_for(points.size(1)), points.size(0));
  nearest<<<blocks, 512>>>(
      points.data_ptr<float>(), out.data_ptr<float>(), points.size(1), out.size(2));
}
"""
    apply_fixes(write_tree(tmp_path, {"common.cuh": COMMON, "k.cu": source}), profile="pytorch")
    kernel = (tmp_path / "k.cu").read_text().partition("void run")[0]
    assert ("index_t)" in kernel, "int64_t" in kernel) == (True, False)


def test_a_dispatched_operator_no_longer_breaks(tmp_path):
    launcher = DIRECT.replace("in.size(1)", "7").replace("in.size(2)", "9")
    write_tree(tmp_path, {"common.cuh": COMMON, "mirror.cuh": MIRROR, "run.cu": launcher})

    def verdicts():
        return [each.verdict for each in analysis_of(tmp_path, profile="pytorch").operators()]

    assert verdicts() == ["breaks"]
    assert "DISPATCH_INDEX_TYPE" in extension(tmp_path, launcher)["run.cu"]
    assert verdicts() == ["safe"]


def test_a_new_offset_in_a_dispatched_kernel_takes_the_index_type(tmp_path):
    text = extension(tmp_path)["mirror.cuh"]
    added = "    out[y * width + x] += 1;\n    out[index] = "
    write_tree(tmp_path, {"mirror.cuh": text.replace("    out[index] = ", added)})
    assert {each.rule for each in apply_fixes(tmp_path, profile="pytorch").remaining} == {
        "narrowing"
    }
    text = (tmp_path / "mirror.cuh").read_text()
    assert "index_t y = " in text
    assert "int64_t" not in text


def test_a_count_that_only_divides_takes_the_index_type_too(tmp_path):
    last = "    int plane = height * width;\n    out[index] /= plane;\n  }\n"
    assert (
        "index_t plane" in extension(tmp_path, kernel=MIRROR.replace("  }\n", last))["mirror.cuh"]
    )


@pytest.mark.parametrize("macro", ["DISPATCH_INDEX_TYPE", "CHOOSE"])
def test_a_choice_of_index_type_in_a_macro_is_never_overwritten(macro, tmp_path):
    source = f"""
using index_t = unsigned int;
#define {macro}(fits, ...) \\
  if (fits) {{ using index_t = int; __VA_ARGS__; }} else {{ using index_t = int64_t; __VA_ARGS__; }}
template <typename index_t> __global__ void kernel(float* out, index_t rows, index_t cols) {{
  for (index_t r = 0; r < rows; ++r) out[r * cols] = 0;
}}
void launch(float* out, int rows, int cols) {{
  {macro}(rows < INT_MAX, kernel<index_t><<<1, 1>>>(out, rows, cols));
}}
"""
    result = apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    assert (tmp_path / "k.cu").read_text() == source
    # The condition of our own macro is proved when it is written, and not again.
    assert len(result.remaining) == (macro == "CHOOSE")


def test_the_condition_covers_a_count_that_no_tensor_bounds(tmp_path):
    last = "    int seen = height * width * peers;\n    out[index] /= seen;\n  }\n"
    kernel = MIRROR.replace("  }\n", last).replace("int width)", "int width, int peers)")
    launcher = DIRECT.replace("Tensor out)", "Tensor out, int peers)")
    text = extension(tmp_path, launcher.replace("width);", "width, peers);"), kernel)["run.cu"]
    assert "peers" in text.partition("fits_32_bits")[2].partition("mirror<")[0]


def test_a_coordinate_that_meets_min_stays_int(tmp_path):
    last = (
        "    for (int k = max(0, 3 - y); k < 3; ++k) out[(y * width + x) * height + k] = 0;\n  }\n"
    )
    text = extension(tmp_path, kernel=MIRROR.replace("  }\n", last))["mirror.cuh"]
    assert ("int y = " in text, "max(0, 3 - y)" in text) == (True, True)


def test_a_loop_that_is_known_to_be_long_starts_at_a_wide_row_pointer(tmp_path):
    source = """__global__ void fill(const int64_t* starts, float* out, int rows, int lanes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i / lanes >= rows) return;
  int first = starts[i / lanes];
  int last = starts[i / lanes + 1];
  for (int at = first + i; at < last; at += lanes) out[at] = 1;
}
void run(at::Tensor starts, at::Tensor out, int lanes) {
  fill<<<(starts.numel() * lanes + 255) / 256, 256>>>(
      starts.data_ptr<int64_t>(), out.data_ptr<float>(), starts.numel() - 1, lanes);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    assert "index_t first = " in (tmp_path / "k.cu").read_text()


def test_one_header_serves_each_build(tmp_path):
    source = f"{HEAD}{INDEX}{BODIES['division']}}}\n{LAUNCHER.format(kernel='kernel')}"
    paths = ["src/ops/a.cu", "src/ops/b.cu", "src/ops/rare/c.cu", "plugin/d.cu"]
    files = {path: source.replace("kernel", f"kernel_{path[-4]}") for path in paths}
    apply_fixes(write_tree(tmp_path, files | {"plugin/setup.py": "setup()"}))
    homes = sorted(str(each.parent.relative_to(tmp_path)) for each in tmp_path.rglob("*.h"))
    assert homes == ["plugin", "src/ops"]
    assert '#include "../dispatch_index_type.h"' in (tmp_path / "src/ops/rare/c.cu").read_text()


def test_counts_of_tensors_stand_for_long_bounds(tmp_path):
    source = """struct View { long size() const; template <class T> T* data(); };
__global__ void blend(float* in, float* out, int n, int rows, int cols, int depth) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < cols; ++c)
      out[(i * rows + r) * cols + c] = in[(i % depth * cols + c) * depth * rows + r];
}
void run(View& in, View& out, int n, int rows, int cols, int depth) {
  blend<<<64, 256>>>(device_cast(in.data<float>()), out.data<float>(), n, rows, cols, depth);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    assert "(in.size() <= INT_MAX && out.size() <= INT_MAX," in (tmp_path / "k.cu").read_text()


def test_arguments_stay_further_in_than_their_launch(tmp_path):
    source = """__global__ void fold(float* in, float* out, int n, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i / cols * cols];
}
void run(float* in, float* out, long n, int cols) {
  fold<<<(n + 255) / 256, 256>>>(
    in, out, n, cols);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    assert "256>>>(\n      in, out, n, cols));" in (tmp_path / "k.cu").read_text()


def test_an_offset_in_bytes_is_not_covered_by_its_tensor(tmp_path):
    source = f"{HEAD}{INDEX}  ((char*)out)[(i / cols * cols + i % cols) * 4] = 0;\n}}\n"
    source += """void run(at::Tensor x) {
  kernel<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel(), 1, 64);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    assert "fits_32_bits(x, x.numel() * 4" in (tmp_path / "k.cu").read_text()


def test_a_count_that_a_larger_bound_implies_is_left_out(tmp_path):
    source = """struct Tensor { long numel() const; float* data() const; };
__constant__ unsigned char order[64];
__global__ void shuffle(const float* x, float* y, int n, int w) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    y[i / w * w + order[i % w]] = x[i];
}
void run(const Tensor& x, const Tensor& y) {
  shuffle<<<1024, 256>>>(x.data(), y.data(), x.numel(), 64);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    assert (tmp_path / "k.cu").read_text().count("x.numel()") == 2


def test_the_condition_keeps_to_the_declared_line_length(tmp_path):
    files = {"common.cuh": COMMON, "mirror.cuh": MIRROR, "run.cu": DIRECT}
    style = {"style": {"line_length": 44}}
    apply_fixes(write_tree(tmp_path, files), profile="pytorch", profile_additions=style)
    assert "DISPATCH_INDEX_TYPE(\n          fits_32_bits(in," in (tmp_path / "run.cu").read_text()


def test_a_cast_of_the_index_type_to_itself_is_dropped(tmp_path):
    body = "  int row = (int)(i / cols);\n  out[row * rows + i % cols] = 0;\n"
    assert "index_t row = i / cols;" in rewritten(tmp_path, body)[0]


def test_a_cast_that_only_fills_a_typed_variable_is_dropped(tmp_path):
    body = "  int at = (int)(blockIdx.x * blockDim.x + cols);\n  out[at + i / rows] = 0;\n"
    text = rewritten(tmp_path, body)[0]
    assert "index_t at = static_cast<index_t>(blockIdx.x) * blockDim.x + cols;" in text


def test_a_counter_over_a_clipped_window_stays_an_int(tmp_path):
    body = """  int b = i / cols;
  int end = min(rows, cols - i % cols);
  for (int k = 0; k < end; ++k) out[((b * rows * depth + k * depth) * cols + 1) * width] = 0;
"""
    head = HEAD.replace("int cols", "int cols, int depth, int width")
    launcher = LAUNCHER.format(kernel="kernel").replace(
        "int cols", "int cols, int depth, int width"
    )
    launcher = launcher.replace("rows, cols)", "rows, cols, depth, width)")
    apply_fixes(write_tree(tmp_path, {"k.cu": f"{head}{INDEX}{body}}}\n{launcher}"}))
    text = (tmp_path / "k.cu").read_text()
    assert ("index_t b = " in text, "for (int k = 0" in text, "+ k * depth" in text) == (True,) * 3


def test_the_condition_covers_a_divisor_that_no_tensor_bounds(tmp_path):
    source = """__global__ void mean(float* x, int rows, int cols, int ranks) {
  float sum = 0;
  for (int i = threadIdx.x; i < rows * cols; i += blockDim.x) sum += x[i / cols * cols + i % cols];
  int count = rows * cols * ranks;
  x[0] = sum / count;
}
void run(at::Tensor x, int ranks) {
  int rows = x.size(0);
  int cols = x.size(1);
  mean<<<1, 256>>>(x.data_ptr<float>(), rows, cols, ranks);
}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    condition = (tmp_path / "k.cu").read_text().partition("fits_32_bits")[2].partition("mean<")[0]
    assert "ranks" in condition


def test_the_condition_names_the_block_size_as_the_launch_does(tmp_path):
    source = f"""#define THREADS 256
{HEAD}  for (int i = blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = i % cols;
}}
void run(float* out, int64_t n, int blocks) {{
  kernel<<<blocks, THREADS>>>(out, n, 1, 3 + blocks);
}}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}))
    assert "(blocks) * THREADS" in (tmp_path / "k.cu").read_text()


@pytest.mark.parametrize(("given", "is_edited"), [("1", False), ("x.size(1)", True)])
def test_a_grid_that_is_only_multiplied_by_one_gets_no_check(given, is_edited, tmp_path):
    source = f"""__global__ void clear(float* out) {{ out[blockIdx.x] = 0; }}
template <typename T> void launch(T* out, int batch_size, int num_rows) {{
  clear<<<batch_size * num_rows * 1, 128>>>(out);
}}
template void launch(float* out, int batch_size, int num_rows);
void run(at::Tensor x) {{ launch(x.data_ptr<float>(), x.size(0), {given}); }}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    assert ("grid.x" in (tmp_path / "k.cu").read_text()) == is_edited


def test_the_header_is_included_from_where_the_others_are(tmp_path):
    source = f"{HEAD}{INDEX}{BODIES['division']}}}\n{LAUNCHER.format(kernel='kernel')}"
    paths = ["src/ops/a.cu", "src/ops/b.cu", "src/ops/rare/c.cu"]
    source = f'#include "cuda/utils.h"\n{source}'
    files = {path: source.replace("kernel", f"kernel_{path[-4]}") for path in paths}
    apply_fixes(write_tree(tmp_path, files | {"src/cuda/utils.h": "#pragma once\n"}))
    assert '#include "ops/dispatch_index_type.h"' in (tmp_path / paths[2]).read_text()


def test_a_field_of_the_kernels_name_is_no_use_of_the_kernel(tmp_path):
    head = f"struct Options {{ int kernel; }};\nint of(Options o) {{ return o.kernel; }}\n{HEAD}"
    assert "kernel<index_t><<<" in rewritten(tmp_path, BODIES["division"], head=head)[0]


@pytest.mark.parametrize(("use", "is_widened"), [("", True), ("sort(starts);", False)])
def test_a_local_array_of_offsets_in_a_templates_type(use, is_widened, tmp_path):
    source = f"""template <typename Index>
__global__ void gather(float* out, const Index* rows, int cols) {{
  Index starts[4];
  for (int i = 0; i < 4; ++i) starts[i] = rows[i] * cols;
  {use}
  for (int i = 0; i < 4; ++i) out[starts[i] + threadIdx.x] = 0;
}}
void run(at::Tensor out, const int* rows) {{
  TORCH_CHECK(out.size(1) <= INT_MAX, "too wide");
  gather<int><<<1, 32>>>(out.data_ptr<float>(), rows, out.size(1));
}}
"""
    apply_fixes(write_tree(tmp_path, {"k.cu": source}), profile="pytorch")
    text = (tmp_path / "k.cu").read_text()
    assert ("int64_t starts[4];" in text) == is_widened
    assert ("static_cast<int64_t>(rows[i]) * cols" in text) == is_widened
