"""`--strategy guard`: the guarded code is built and run, on tensors that hold no memory."""

import random
import re
import subprocess

import pytest

import cpprewrite
import emulation
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.guarding.rounding import rounded
from support import analysis_of, apply_fixes, run_cli, write_tree

GUARD = {"strategy": "guard"}

TORCH = {
    "torch/extension.h": """
#pragma once
#include <climits>
#include <cstdint>
#include <stdexcept>
#include <vector>
#define TORCH_CHECK(test, ...) if (!(test)) throw std::runtime_error(#test)
namespace at {
struct Tensor {
  std::vector<int64_t> shape, steps;
  int64_t dim() const { return shape.size(); }
  int64_t size(int axis) const { return shape.at(axis); }
  int64_t stride(int axis) const { return steps.at(axis); }
  int64_t numel() const { int64_t n = 1; for (auto each : shape) n *= each; return n; }
  int options() const { return 0; }
  template <class T> T* data_ptr() const {
    static T* data = emulation::lazy_array<T>(1LL << 32);
    return data;
  }
};
inline Tensor empty(std::vector<int64_t> shape, int) { return {shape, {}}; }
}
""",
    "ATen/native/CanUse32BitIndexMath.h": """
#include <torch/extension.h>
namespace at::native {
inline bool canUse32BitIndexMath(const Tensor& t) {
  int64_t last = 0;
  for (int axis = 0; axis < t.dim(); ++axis) last += (t.size(axis) - 1) * t.stride(axis);
  return t.numel() < INT_MAX && last < INT_MAX;
}
}
""",
}

ZERO = """\
__global__ void zero(float* x, int rows, int cols) {
  const int r = blockIdx.x;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) x[r * cols + c] = 0;
}
"""
CLEAR = """\
void clear(at::Tensor x) {
  TORCH_CHECK(x.dim() == 2);
  zero<<<x.size(0), 4>>>(x.data_ptr<float>(), x.size(0), x.size(1));
}
"""
HEAD = "#include <torch/extension.h>\n"

OPERATORS = """
__global__ void step(float* x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) x[i] = 0;
}
void sweep(at::Tensor x) {
  step<<<4096, 512>>>(x.data_ptr<float>(), x.numel());
}
__global__ void pairs(float* out, int across) {
  out[static_cast<int>(blockIdx.x) * across + across - 1] = 1;
}
at::Tensor outer(at::Tensor a, at::Tensor b) {
  at::Tensor out = at::empty({a.size(0), b.size(0)}, a.options());
  pairs<<<a.size(0), 1>>>(out.data_ptr<float>(), b.size(0));
  return out;
}
__global__ void pick(float* x, int step) {
  x[static_cast<int>(blockIdx.x) * step] = 0;
}
void column(at::Tensor x) {
  pick<<<x.size(0), 1>>>(x.data_ptr<float>(), x.stride(0));
}
__global__ void wide(float* x) {
  x[static_cast<int64_t>(blockIdx.y) * 32 + threadIdx.x] = 0;
}
void batched(at::Tensor x) {
  wide<<<dim3(1, x.size(0)), 32>>>(x.data_ptr<float>());
}
"""
# The largest input that each takes, and one that would break it.
CALLS = {
    "clear": ("{{65535, 32768}}", "{{65537, 32768}}"),
    "sweep": ("{{INT_MAX - (1 << 21)}}", "{{INT_MAX}}"),
    "outer": ("{{46340}}, {{46340}}", "{{46341}}, {{46341}}"),
    "column": ("{{1024}, {1 << 21}}", "{{1025}, {1 << 21}}"),
    "batched": ("{{65535, 1 << 20}}", "{{65536, 32}}"),
}


def guarded(root, files, **settings):
    """The lines that the guards add to each file. No other line may change."""
    write_tree(root, files)
    result = apply_fixes(root, options=GUARD, **settings)
    added = {}
    for change in result.changes:
        before, after = files.get(change.path, "").splitlines(), change.after.decode().splitlines()
        assert [line for line in after if line in before] == before
        added[change.path] = [line.strip() for line in after if line not in before]
    return added


def verdicts(root):
    return {each.name: each.verdict for each in analysis_of(root).operators()}


def findings(root, files):
    return analysis_of(write_tree(root, files), options=GUARD).report().findings


def test_guarded_operators_take_what_fits_and_refuse_the_rest(tmp_path):
    root = write_tree(tmp_path / "tree", {"a.cu": HEAD + ZERO + CLEAR + OPERATORS})
    assert verdicts(root) == dict.fromkeys(CALLS, "breaks")
    added = guarded(root, {"a.cu": HEAD + ZERO + CLEAR + OPERATORS})
    assert verdicts(root) == dict.fromkeys(CALLS, "guarded")
    assert not re.search(r"\d{7}", "".join(added["a.cu"]))

    calls = "".join(
        f'  try {{ {name}({given}); puts("ran"); }} catch (...) {{ puts("refused"); }}\n'
        for name, pair in CALLS.items()
        for given in pair
    )
    main = f'#include "a.cu"\nint main() {{\n  emulation::last_block_only = true;\n{calls}}}\n'
    write_tree(root, {"main.cc": "#include <cstdio>\n" + main})
    headers = write_tree(tmp_path / "headers", TORCH)
    program = emulation.build(root, ["main.cc"], tmp_path / "build", ["-I", headers])
    ran = subprocess.run([program], capture_output=True, text=True)
    assert ran.stdout.split() == ["ran", "refused"] * len(CALLS), ran.stderr


def test_a_count_stands_for_the_axes_and_follows_the_own_checks(tmp_path):
    guarded(tmp_path, {"a.cu": HEAD + ZERO + CLEAR})
    assert (tmp_path / "a.cu").read_text() == HEAD + ZERO + CLEAR.replace(
        "  zero<<<", '  TORCH_CHECK(x.numel() <= INT_MAX, "x is too large");\n  zero<<<'
    )


def test_a_kernel_in_a_header_is_fixed_by_the_guard_of_each_operator(tmp_path):
    host = HEAD + '#include "k.cuh"\n'
    files = {"k.cuh": ZERO, "a.cu": host + CLEAR, "b.cu": host + CLEAR.replace("clear", "wipe")}
    [finding] = [each for each in findings(tmp_path, files) if each.path == "k.cuh"]
    assert finding.fix.paths == {"a.cu", "b.cu"}
    assert [len(lines) for lines in guarded(tmp_path, files).values()] == [1, 1]


def test_a_kernel_with_no_launch_in_view_is_left_to_a_person(tmp_path):
    [finding] = findings(tmp_path, {"k.cuh": ZERO})
    assert finding.fix is None
    assert "check by hand" in finding.message


def test_only_the_device_that_breaks_refuses(tmp_path):
    entry = """\
void fill(at::Tensor x) {
  if (x.is_cuda()) {
    clear(x);
  } else {
    x.zero_();
  }
}
"""
    guarded(tmp_path, {"a.cu": HEAD + ZERO + CLEAR + entry})
    assert (tmp_path / "a.cu").read_text().endswith(entry)
    assert verdicts(tmp_path) == {"fill": "guarded"}


def test_an_output_that_is_given_or_made_is_checked_once_it_is_chosen(tmp_path):
    source = """\
void clear(at::Tensor x, std::optional<at::Tensor> given, int64_t rows) {
  at::Tensor out;
  if (given.has_value()) {
    out = given.value();
  } else {
    out = at::empty({rows, x.size(1)}, x.options());
  }
  zero<<<out.size(0), 4>>>(out.data_ptr<float>(), out.size(0), out.size(1));
}
"""
    guarded(tmp_path, {"a.cu": HEAD + ZERO + source})
    text = (tmp_path / "a.cu").read_text()
    assert text.index("at::empty") < text.index("out.numel() <= INT_MAX") < text.index("zero<<<")


@pytest.mark.parametrize(
    ("body", "safety"),
    [
        ("  const int n = x.numel();\n  use(n);\n", "safe"),
        ("  if (flag) return;\n  const int n = x.numel();\n  use(n);\n", "safe"),
        ("  if (flag) {\n    const int n = x.numel();\n    use(n);\n  }\n", "safe"),
        (
            "  for (int k = 0; k < flag; ++k) {\n    int n = x.numel();\n    use(n);\n  }\n",
            "review",
        ),
        # An input of just 2^31 elements works today.
        ("  zero<<<x.size(0), 4>>>(x.data_ptr<float>(), x.size(0), x.size(1));\n", "review"),
    ],
)
def test_a_guard_that_refuses_a_working_input_is_for_review(tmp_path, body, safety):
    source = f"{HEAD}{ZERO}void use(int);\nvoid run(at::Tensor x, int flag) {{\n{body}}}\n"
    fixes = {each.fix for each in findings(tmp_path, {"a.cu": source}) if each.fix}
    assert [fix.safety for fix in fixes] == [safety]


@pytest.mark.parametrize(
    "kernel",
    [
        "if (aligned) out[0] = n; else out[0] = static_cast<int64_t>(n * m);",
        "const int all = aligned ? n : n * m; out[0] = static_cast<int64_t>(all * 4);",
    ],
)
def test_a_product_that_only_one_mode_computes_is_not_refused_in_the_other(tmp_path, kernel):
    source = "__global__ void overlaps(int64_t* out, int n, int m, bool aligned) {" + kernel
    source += """}
void compare(at::Tensor a, at::Tensor b, at::Tensor out, bool aligned) {
  overlaps<<<1, 1>>>(out.data_ptr<int64_t>(), a.size(0), b.size(0), aligned);
}
"""
    assert "*" not in str(guarded(tmp_path, {"a.cu": HEAD + source}))
    assert any("check by hand" in each.message for each in findings(tmp_path, {}))


@pytest.mark.parametrize("grow", ["x.unsqueeze_(0);", "x = x.unsqueeze(0);"])
def test_no_axis_is_read_before_the_tensor_has_it(tmp_path, grow):
    source = f"""\
void use(int);
void run(at::Tensor x) {{
  if (x.dim() == 1) {grow}
  const int cols = x.size(1);
  use(cols);
}}
"""
    guarded(tmp_path, {"a.cc": HEAD + source})
    text = (tmp_path / "a.cc").read_text()
    assert text.index("unsqueeze") < text.index("x.size(1)")


def test_plain_code_is_guarded_in_64_bits_with_the_header_of_checks(tmp_path):
    source = "void launch(float* x, int rows, int cols) {\n  zero<<<rows, 4>>>(x, rows, cols);\n}\n"
    root = tmp_path / "tree"
    guarded(root, {"a.cu": ZERO + source})
    main = """#include "a.cu"
int main() {
  emulation::last_block_only = true;
  float* x = emulation::lazy_array<float>(1LL << 31);
  launch(x, 65535, 32768);
  try { launch(x, 65537, 65536); } catch (std::overflow_error&) { return 0; }
  return 1;
}
"""
    write_tree(root, {"main.cc": main})
    assert subprocess.run([emulation.build(root, ["main.cc"], tmp_path / "build")]).returncode == 0


def test_a_project_s_own_size_api_is_copied(tmp_path):
    source = """\
struct Blob { long nelements() const; };
void use(int);
void run(const Blob* blob) {
  const int n = blob->nelements();
  use(n);
}
"""
    assert (
        "CPPREWRITE_CHECK_LE(blob->nelements(), INT32_MAX);"
        in guarded(tmp_path, {"a.cc": source})["a.cc"]
    )


def test_line_ends_and_tabs_are_kept(tmp_path):
    def laid_out(text):
        return text.replace("  ", "\t").replace("\n", "\r\n")

    guarded(tmp_path / "plain", {"a.cu": HEAD + ZERO + CLEAR})
    guarded(tmp_path / "other", {"a.cu": laid_out(HEAD + ZERO + CLEAR)})
    expected = laid_out((tmp_path / "plain/a.cu").read_text())
    assert (tmp_path / "other/a.cu").read_bytes() == expected.encode()


def test_the_config_sets_the_strategy_by_path_and_the_flag_overrides_it(tmp_path):
    source = HEAD + ZERO + CLEAR
    renamed = source.replace("zero", "blank").replace("clear", "wipe")
    config = '[strategies]\nguard = ["old/"]\n'
    write_tree(tmp_path, {"old/a.cu": source, "new/b.cu": renamed, "cpprewrite.toml": config})
    new, old = cpprewrite.diff(root=tmp_path, fixes="all", jobs=1).patch.split(b"--- a/old")
    assert b"int64_t" in new
    assert b"int64_t" not in old
    assert b"x is too large" in old
    patch = run_cli("diff", "--fixes", "all", "--strategy", "guard", cwd=tmp_path).stdout
    assert (patch.count(b"x is too large"), patch.count(b"int64_t")) == (2, 0)


@pytest.mark.parametrize("config", ['strategy = "wide"', '[strategies]\nwide = ["a.cu"]'])
def test_an_unknown_strategy_is_refused(tmp_path, config):
    write_tree(tmp_path, {"a.cu": "", "cpprewrite.toml": config})
    with pytest.raises(CppRewriteError, match="not 'wide'"):
        cpprewrite.check(root=tmp_path)


def test_a_rounded_limit_is_never_higher_and_reads_as_its_number():
    generator = random.Random(15)
    near = [
        (2**bits - 1) // divisor - generator.randrange(2**slack)
        for bits in (31, 32)
        for divisor in (1, 2, 3, 5, 32, 100)
        for slack in range(24)
    ]
    for most in near + [generator.randrange(1, 2**bits) for bits in range(2, 45) for _ in range(9)]:
        limit = rounded(most)
        assert most // 3 <= limit.number <= most
        assert rounded(limit.number).number == limit.number
        assert eval(limit.text({}).replace("/", "//").replace("LL", "")) == limit.number


def test_a_launcher_checks_for_all_its_callers(tmp_path):
    callers = "void first(at::Tensor a) { clear(a); }\nvoid second(at::Tensor b) { clear(b); }\n"
    added = guarded(tmp_path, {"a.cu": HEAD + ZERO + CLEAR + callers})
    assert added["a.cu"] == ['TORCH_CHECK(x.numel() <= INT_MAX, "x is too large");']
    assert verdicts(tmp_path) == {"first": "guarded", "second": "guarded"}


def test_a_size_of_an_output_that_is_given_or_made_is_limited(tmp_path):
    source = """\
__global__ void fill(float* out, size_t rows, size_t cols) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread / cols < rows) out[thread / cols * cols + thread % cols] = 0;
}
void run(at::Tensor ids, std::optional<at::Tensor> given, int64_t width) {
  at::Tensor out;
  if (given.has_value()) {
    out = given.value();
  } else {
    out = at::empty({ids.numel(), width}, ids.options());
  }
  auto rows = ids.numel();
  auto cols = out.numel() / rows;
  fill<<<(rows * cols + 255) / 256, 256>>>(out.data_ptr<float>(), rows, cols);
}
"""
    assert len(guarded(tmp_path, {"a.cu": HEAD + source})["a.cu"]) == 1
    assert verdicts(tmp_path) == {"run": "guarded"}


def test_an_optional_tensor_is_asked_its_size_only_where_it_is_there(tmp_path):
    source = """\
void run(at::Tensor x, int64_t rows, int mode) {
  std::optional<at::Tensor> counts = std::nullopt;
  if (mode == 2) counts = at::empty({rows, x.size(1)}, x.options());
  for (int round = 0; round < 2; ++round) {
    if (mode == 2) {
      float* data = counts.value().data_ptr<float>();
      zero<<<rows, 4>>>(data, rows, x.size(1));
    }
  }
}
"""
    guarded(tmp_path, {"a.cu": HEAD + ZERO + source})
    before_the_branch = (tmp_path / "a.cu").read_text().partition("if (mode == 2) {")[0]
    assert "counts->" not in before_the_branch


def test_no_check_goes_into_a_namesake_of_a_library_s_function(tmp_path):
    helper = "int row_stride(const at::Tensor& t) { return t.stride(0); }\n"
    entry = """\
void use(int);
void run(at::Tensor x, at::Tensor y) {
  x = x.expand(y.sizes());
  use(vendor::row_stride(x));
}
void other(at::Tensor z) { use(row_stride(z)); }
"""
    files = {"helper.h": HEAD + helper, "a.cc": HEAD + '#include "helper.h"\n' + entry}
    write_tree(tmp_path, files)
    assert [each.path for each in apply_fixes(tmp_path, options=GUARD).changes] == ["a.cc"]


def test_an_offset_that_no_proof_bounds_limits_its_kernel_s_tensors(tmp_path):
    source = """\
__global__ void gather(const float* table, const int* starts, float* out, int width) {
  const int at = starts[blockIdx.x] * width;
  if (at < starts[0] * width) return;
  out[0] = read(table, at);
}
void lookup(at::Tensor table, at::Tensor starts, at::Tensor out) {
  gather<<<1, 1>>>(table.data_ptr<float>(), starts.data_ptr<int>(), out.data_ptr<float>(),
                   table.size(1));
}
"""
    source = "__device__ float read(const float* p, int at) { return p[at]; }\n" + source
    assert "table.numel() <= INT_MAX" in str(guarded(tmp_path, {"a.cu": HEAD + source}))
    left = [each.message for each in findings(tmp_path, {})]
    assert left
    assert all("the values in `starts`" in each and "check by hand" in each for each in left)


def test_numbers_share_a_line_and_a_rounded_size_is_checked_by_its_name(tmp_path):
    source = """\
__global__ void tile(float* x) { x[blockIdx.y + blockIdx.z] = 0; }
void run(at::Tensor x, int step) {
  const int64_t high = x.size(0) / step + 1, wide = x.size(1) / step + 1;
  tile<<<dim3(1, (high + 3) >> 2, (wide + 3) >> 2), 1>>>(x.data_ptr<float>());
}
"""
    added = guarded(tmp_path, {"a.cu": HEAD + source})
    assert added["a.cu"] == ["TORCH_CHECK(high <= 65535 * 4 && wide <= 65535 * 4);"]
    assert verdicts(tmp_path) == {"run": "guarded"}


@pytest.mark.parametrize("view", ["View v", "Handle h, int n"])
def test_only_the_framework_s_tensors_are_asked_in_its_way(tmp_path, view):
    source = f"""\
struct View {{ float* data() const; }};
void run({view}, int rows, int cols) {{
  {"auto v = h.unchecked();" * ("Handle" in view)}
  zero<<<rows, 4>>>(v.data(), rows, cols);
}}
"""
    [check] = guarded(tmp_path, {"a.cu": HEAD + ZERO + source})["a.cu"]
    assert "rows) * cols" in check


def test_no_check_refuses_every_input(tmp_path):
    source = """\
void use(int);
void run(at::Tensor x) {
  TORCH_CHECK(x.size(0) > (1LL << 32));
  const int rows = x.size(0);
  use(rows);
}
"""
    assert guarded(tmp_path, {"a.cc": HEAD + source}) == {}
    assert all("by hand" in each.message for each in findings(tmp_path, {}))


SPLIT = """\
extern "C" __global__ void split(float* out, int rows, int cols, bool whole) {
  if (!whole) return;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < rows * cols; i += blockDim.x * gridDim.x)
    out[i] = i % cols;
}
"""


def test_the_guard_of_one_kernel_leaves_the_rest_of_its_operator(tmp_path):
    source = f"""{HEAD}{SPLIT}void run(at::Tensor out, at::Tensor other, bool whole) {{
  split<<<4096, 512>>>(out.data_ptr<float>(), out.size(0), out.size(1), whole);
  const int count = other.numel();
  for (int i = 0; i < count; ++i) other.data_ptr<float>()[i] = 0;
}}
"""
    apply_fixes(write_tree(tmp_path, {"a.cu": source}), profile="pytorch")
    text = (tmp_path / "a.cu").read_text()
    assert "const int64_t count" in text and "other.numel() <=" not in text
    # The last step of the kernel's loop is a whole grid.
    assert "INT_MAX - (1 << 21)" in text


@pytest.mark.parametrize(
    "form", ["case 1:\n      CALL\n      break;", "default: {\n      CALL\n    }"]
)
def test_a_guard_stays_in_its_case(tmp_path, form):
    call = "zero<<<x.size(0), 4>>>(x.data_ptr<float>(), x.size(0), x.size(1));"
    source = f"""{HEAD}{ZERO}void run(at::Tensor x, int mode) {{
  switch (mode) {{
    case 0: x.zero_(); break;
    {form.replace("CALL", call)}
  }}
}}
"""
    guarded(tmp_path, {"a.cu": source})
    assert re.search(r"TORCH_CHECK\(x.numel.*\n +zero<<<", (tmp_path / "a.cu").read_text())


def test_a_guard_goes_into_a_branch_with_no_braces(tmp_path):
    source = f"""{HEAD}extern "C" void vendor(int n);
void run(at::Tensor x) {{
  if (x.is_cuda())
    vendor(x.numel());
  else
    x.zero_();
}}
"""
    apply_fixes(write_tree(tmp_path, {"a.cu": source}), options=GUARD)
    assert "if (x.is_cuda()) {\n    TORCH_CHECK(x.numel() <=" in (tmp_path / "a.cu").read_text()


def test_a_count_is_asked_for_as_a_launch_does(tmp_path):
    source = """\
#include <cstdint>
struct ggml_tensor { int64_t ne[4]; void* data; };
int64_t ggml_nelements(const ggml_tensor* t);
__global__ void zero(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = 0;
}
void run(ggml_tensor* dst) {
  log_shape(dst);
  zero<<<1, 256>>>((float*)dst->data, ggml_nelements(dst));
}
"""
    added = guarded(tmp_path, {"a.cu": source}, profile="ggml")
    assert any("(ggml_nelements(dst)" in line for line in added["a.cu"])


def test_a_shape_that_a_local_names_is_guarded(tmp_path):
    source = """\
static ge::graphStatus tile(gert::TilingContext* context, uint32_t* out) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  uint32_t total = shape.GetShapeSize();
  *out = total;
  return ge::GRAPH_SUCCESS;
}
"""
    added = guarded(tmp_path, {"op_host/a.cpp": source}, profile="cann")
    assert "if (shape.GetShapeSize() > UINT32_MAX) {" in added["op_host/a.cpp"]


def test_a_guarded_axis_leaves_room_to_round_it_up(tmp_path):
    source = f"""{HEAD}__global__ void touch() {{}}
void run(at::Tensor x) {{
  const int rows = x.size(0), cols = x.size(1);
  touch<<<(cols + 15) / 16, 16>>>();
}}
"""
    assert any("<= INT_MAX - 15" in line for line in guarded(tmp_path, {"a.cu": source})["a.cu"])


@pytest.mark.parametrize("has_header", [False, True])
def test_the_test_of_a_view_brings_its_header_only_if_none_has_it(tmp_path, has_header):
    head = "#include <torch/extension.h>\n"
    head += "#include <ATen/cuda/detail/IndexUtils.cuh>\n" * has_header
    source = """void clear(at::Tensor x) {
  const int rows = x.size(0), pitch = x.stride(0);
  for (int r = 0; r < rows; ++r) x.data_ptr<float>()[r * pitch] = 0;
}
"""
    guarded(tmp_path, {"a.cu": head + source})
    text = (tmp_path / "a.cu").read_text()
    assert "canUse32BitIndexMath(x)" in text
    assert ("CanUse32BitIndexMath.h" in text) != has_header


def test_a_registered_lambda_is_an_entry(tmp_path):
    source = f"""{HEAD}__global__ void clear(float* p, int n) {{ p[n - 1] = 0; }}
PYBIND11_MODULE(ext, m) {{
  m.def("wipe", [](at::Tensor t) {{
    clear<<<1, 1>>>(t.data_ptr<float>(), t.numel());
  }});
}}
"""
    findings = analysis_of(write_tree(tmp_path, {"a.cu": source})).report().findings
    assert {each.operator for each in findings} == {"wipe"}
    [check] = guarded(tmp_path, {"a.cu": source})["a.cu"]
    assert "t.numel() <= INT_MAX" in check


@pytest.mark.parametrize("test", ["x.is_cuda()", "x.device().type() == at::kCUDA"])
def test_a_guard_stands_past_the_choice_of_a_device(tmp_path, test):
    source = f"""{HEAD}__global__ void clear(float* p, int n) {{ p[n - 1] = 0; }}
static void on_gpu(const at::Tensor& t) {{
  clear<<<1, 1>>>(t.data_ptr<float>(), t.numel());
}}
void run(at::Tensor x) {{
  if ({test}) return on_gpu(x);
  x.zero_();
}}
"""
    [check] = guarded(tmp_path, {"a.cu": source})["a.cu"]
    assert "t.numel()" in check


def test_an_optional_tensor_is_guarded_inside_the_test_of_its_presence(tmp_path):
    source = f"""{HEAD}__global__ void clear(float* p, int n) {{ p[n - 1] = 0; }}
void run(c10::optional<at::Tensor> bias) {{
  if (bias.has_value()) {{
    clear<<<1, 1>>>(bias->data_ptr<float>(), bias->numel());
  }}
}}
"""
    guarded(tmp_path, {"a.cu": source})
    assert "has_value()) {\n    TORCH_CHECK(bias->numel()" in (tmp_path / "a.cu").read_text()


def test_a_guard_follows_a_fallback_that_does_not_use_the_size(tmp_path):
    source = f"""{HEAD}__global__ void clear(float* p, int n) {{ p[n - 1] = 0; }}
at::Tensor run(at::Tensor x) {{
  const int n = x.numel();
  if (!x.is_contiguous()) return at::zeros_like(x);
  clear<<<1, 1>>>(x.data_ptr<float>(), n);
  return x;
}}
"""
    guarded(tmp_path, {"a.cu": source})
    assert "zeros_like(x);\n  TORCH_CHECK(x.numel()" in (tmp_path / "a.cu").read_text()


def test_a_limit_on_a_count_of_vectors_keeps_nearly_all_its_range():
    most = 4 * (2**31 - 256) + 3
    assert most - 4096 <= rounded(most).number <= most


@pytest.mark.parametrize(
    "body",
    [
        "int cols = x.dim() == 2 ? x.size(1) : 1;",
        "int cols = 1;\n  if (x.dim() == 2) cols = x.size(1);",
        "int cols = 1;\n  if (x.dim() == 2) {\n    cols = x.size(1);\n  }",
    ],
)
def test_a_guard_asks_for_no_axis_that_a_lower_rank_lacks(tmp_path, body):
    source = f"{HEAD}int width(at::Tensor x) {{\n  {body}\n  return cols;\n}}\n"
    guarded(tmp_path, {"a.cc": source})
    main = """#include "a.cc"
    int main() {
      if (width({{5}}) != 1) return 1;
      try { width({{1, 1LL << 31}}); } catch (const std::runtime_error&) { return 0; }
      return 2;
    }"""
    stub = "namespace emulation { template <class T> T* lazy_array(long long); }\n"
    write_tree(tmp_path, TORCH | {"main.cc": stub + main})
    subprocess.run(["g++", "-std=c++17", "-I.", "main.cc"], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 0
