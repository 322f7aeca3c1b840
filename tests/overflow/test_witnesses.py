"""What a witness says: its names, its bytes, and the confidence that follows from its shape."""

import pytest

from support import analysis_of, write_tree

GIB = 2**30


@pytest.fixture
def findings(tmp_path):
    def of(code, part="findings"):
        tree = write_tree(tmp_path, {"a.cu": "#include <torch/extension.h>\n" + code})
        return getattr(analysis_of(tree, profile="pytorch").report(), part)

    return of


def indexing(offset, loops):
    heads = "".join(f"for (int {name} = 0; {name} < {name.upper()}; ++{name}) " for name in loops)
    return f"""
    void f(at::Tensor x) {{
      int N = x.size(0), C = x.size(1), H = x.size(2), W = x.size(3);
      float* p = x.data_ptr<float>();
      {heads} p[{offset}] = 0;
    }}"""


def product_in(found):
    (finding,) = [each for each in found if each.rule == "product-overflow"]
    return finding


def test_an_offset_over_the_whole_batch_is_certain(findings):
    finding = product_in(findings(indexing("((n * C + c) * H + h) * W + w", "nchw")))
    assert finding.confidence == "high"
    assert finding.witness.longest_axis < 300


def test_an_offset_within_one_sample_is_less_certain(findings):
    assert product_in(findings(indexing("h * W + w", "hw"))).confidence == "medium"


def test_a_count_divided_by_axes_of_one_is_a_long_axis(findings):
    code = """
    void f(at::Tensor out, const float* boxes, float* to) {
      int64_t rows = out.numel() / out.size(1) / out.size(2);
      if (rows > INT_MAX) return;
      for (int row = 0; row < rows; ++row) *to += boxes[row * 5];
    }"""
    assert product_in(findings(code)).confidence == "low"


def test_the_cheaper_arm_of_a_choice_gives_the_witness(findings):
    code = """
    bool vendor(int);
    void f(at::Tensor x) {
      int64_t size = x.numel() / 1000;
      while (vendor(size)) size = x.numel();
    }"""
    assert [each.witness.bytes for each in findings(code)] == [8 * GIB]


def test_a_product_of_numbers_in_memory_counts_a_buffer(findings):
    code = "size_t f(const int* header) { size_t total = header[0] * header[1]; return total; }"
    assert [each.witness.bytes // GIB for each in findings(code)] == [8]


def test_a_batch_is_as_long_as_the_step_that_divides_it(findings):
    code = """
    void f(at::Tensor x, int step, float* p) {
      int rows = x.size(1), cols = x.size(2);
      for (int64_t part = 0; part < x.size(0) / step; ++part)
        for (int i = 0; i < step; ++i) p[i * rows * cols] = part;
    }"""
    values = dict(product_in(findings(code)).witness.values)
    assert values["step"] > 1


def test_a_tensor_of_unknown_extents_goes_by_its_variable(findings):
    code = """
    std::vector<int64_t> extents();
    int f(at::Tensor x) {
      std::vector<int64_t> sizes;
      for (int i = 0; i < x.dim(); ++i) sizes.push_back(x.size(i));
      auto out = at::empty(sizes, x.options());
      return out.numel();
    }"""
    assert [list(dict(each.witness.values)) for each in findings(code)] == [["out.numel()"]]


def test_a_free_function_called_size_is_no_axis_of_a_tensor(findings):
    code = "template <class T> void f(T t) { for (int k = 0; k < size(t); ++k) t(k) = 0; }"
    assert not findings(code)


def test_the_product_with_the_most_axes_speaks_for_its_function(findings):
    code = """
    void f(at::Tensor x, float* p, float* q) {
      int N = x.size(0), C = x.size(1), L = x.size(2);
      for (int n = 0; n < N; ++n) q[n * L] = 0;
      for (int n = 0; n < N; ++n) p[n * C * L] = 0;
    }"""
    (finding,) = findings(code)
    assert (finding.line, finding.confidence) == (6, "high")


def test_no_thread_sees_a_block_past_the_limit_of_grid_y(findings):
    code = """
    __global__ void k(float* p) { p[blockIdx.y * 64] = 0; }
    void f(at::Tensor x) { k<<<dim3(1, x.size(0)), 1>>>(x.data_ptr<float>()); }"""
    assert [each.rule for each in findings(code)] == ["launch-dims"]


def test_an_axis_that_equals_a_rank_is_small(findings):
    code = """
    int64_t f(at::Tensor x, std::vector<int64_t> kernel) {
      TORCH_CHECK(kernel.size() == x.size(1) - 1);
      int64_t volume = 1;
      for (int i = 0; i < kernel.size(); ++i) volume *= kernel[i];
      return volume;
    }"""
    assert not findings(code)


def test_a_witness_names_the_tensor_that_must_be_small(findings):
    code = """
    void f(at::Tensor x, at::Tensor index) {
      k<<<dim3(1, x.numel() / index.numel()), 1>>>();
    }"""
    (finding,) = findings(code)
    assert dict(finding.witness.values) == {"x.numel()": 65536, "index.numel()": 1}


def test_a_checked_launch_axis_is_not_checked_again_however_many_conditions_follow(findings):
    others = "".join(f"if (rows == x.size({n}) + {n}) return;\n" for n in range(1, 60))
    code = f"""
    void f(at::Tensor x) {{
      int64_t rows = x.size(0);
      dim3 grid(1, CPPREWRITE_LAUNCH_DIM(GRID_Y, rows));
      {others}
      k<<<grid, 1>>>();
    }}"""
    assert not findings(code)


def test_a_row_that_an_index_tensor_picks_stands_for_the_batch(findings):
    code = """
    void f(at::Tensor x, at::Tensor picks) {
      int C = x.size(1), H = x.size(2), row = picks.data_ptr<int>()[0];
      for (int c = 0; c < C; ++c) x.data_ptr<float>()[(row * C + c) * H] = 0;
    }"""
    assert product_in(findings(code)).confidence == "high"


@pytest.mark.parametrize(("axis", "confidence"), [(0, "high"), (2, "medium")])
def test_a_grid_is_likelier_to_be_outgrown_by_the_batch(findings, axis, confidence):
    code = f"""
    __global__ void k() {{}}
    void f(at::Tensor x) {{ k<<<dim3(1, x.size({axis})), 32>>>(); }}"""
    assert [each.confidence for each in findings(code)] == [confidence]


def test_a_product_of_some_axes_is_less_certain(findings):
    code = """
    void f(at::Tensor x, int dim, float* p) {
      int outer = 1;
      for (int i = 0; i < dim; ++i) outer *= x.size(i);
      p[outer] = 0;
    }"""
    assert {each.confidence for each in findings(code)} == {"medium"}
    check = "TORCH_CHECK(x.numel() <= INT_MAX); int outer"
    assert findings(code.replace("int outer", check)) == []


def test_a_finished_product_of_axes_is_not_bounded_beside_one_more(tmp_path):
    code = """
    void f(at::Tensor x, int dim, float* p, int64_t* sizes) {
      TORCH_CHECK(x.numel() <= INT_MAX);
      int outer = 1;
      for (int i = 0; i < dim; ++i) outer *= x.size(i);
      for (int j = 0; j < dim; ++j) { int more = outer * x.size(j); p[more] = 0; }
    }"""
    analysis = analysis_of(write_tree(tmp_path, {"a.cu": code}), profile="pytorch")
    assert [each.verdict for each in analysis.operators()] == ["unknown"]


def test_a_count_that_is_multiplied_goes_with_the_product(findings):
    code = """
    __global__ void k(const float* x, float* y, int n, int classes) {
      for (int i = 0; i < n; ++i) y[i] = x[i * classes];
    }
    void f(at::Tensor x, at::Tensor y) {
      int n = y.numel();
      k<<<1, 1>>>(x.data_ptr<float>(), y.data_ptr<float>(), n, x.size(1));
    }"""
    (finding,) = findings(code)
    assert finding.rule == "product-overflow"
    assert 7 in {each.line for each in finding.related}


def test_an_axis_in_a_struct_feeds_only_the_products_of_its_own_field(findings):
    code = """
    struct Params { int rows, cols, other; };
    void fill(const Params& p, float* out) { out[p.rows * p.cols - 1] = 0; }
    void f(at::Tensor x, at::Tensor y) {
      Params p;
      p.rows = x.size(0);
      p.cols = x.size(1);
      p.other = y.size(0);
      fill(p, x.data_ptr<float>());
    }"""
    (finding,) = (each for each in findings(code) if each.rule == "product-overflow")
    assert {each.line for each in finding.related if "feeds it" in each.message} == {7, 8}


def test_a_remainder_that_is_written_out_is_below_its_divisor(findings):
    code = """
    void f(at::Tensor x, float* p) {
      int64_t count = x.numel(), rows = count / 100;
      int rest = count - rows * 100;
      p[rest] = 0;
    }"""
    assert findings(code) == []
    assert len(findings(code.replace("rows * 100", "rows * 50"))) == 1


def test_a_convolution_has_a_witness_that_gives_its_padding(findings):
    code = """
    __global__ void k(float* col, int n, int out_h, int out_w, int taps) {
      for (int i = 0; i < n; ++i) col[i / out_w / out_h * taps * out_h * out_w + i % out_w] = 0;
    }
    void f(at::Tensor x, at::Tensor col, int kernel, int pad) {
      int64_t h = x.size(1) + 2 * pad - kernel + 1, w = x.size(2) + 2 * pad - kernel + 1;
      k<<<1, 1>>>(col.data_ptr<float>(), x.size(0) * h * w, h, w, 2);
    }"""
    values = dict(product_in(findings(code)).witness.values)
    grown = 2 * values["pad"] - values["kernel"] + 1
    rows, columns = values["x.size(1)"] + grown, values["x.size(2)"] + grown
    assert 2**31 < 2 * values["x.size(0)"] * rows * columns < 2**32


def test_an_axis_that_only_widens_the_index_stays_short(findings):
    code = """
    __global__ void k(float* x, int64_t n, int heads, int width) {
      for (int64_t i = 0; i < n; ++i) {
        int c = i % width, m = i / width % heads;
        x[m * width + c] = 0;
      }
    }
    void f(at::Tensor x, int step) {
      int64_t batch = std::min<int64_t>(x.size(0), step);
      k<<<1, 1>>>(x.data_ptr<float>(), batch * x.size(1) * x.size(2), x.size(1), x.size(2));
    }"""
    assert product_in(findings(code)).witness.bytes < 9 * GIB


def test_a_witness_passes_a_check_of_its_low_bits(findings):
    code = """
    void f(at::Tensor x) {
      TORCH_CHECK((x.size(1) & 511) == 0);
      int rows = x.size(0), cols = x.size(1);
      x.data_ptr<float>()[rows * cols - 1] = 0;
    }"""
    assert dict(product_in(findings(code)).witness.values)["x.size(1)"] % 512 == 0


def test_the_last_tile_is_no_longer_than_the_others(findings):
    code = """
    void f(float* p, int n) {
      for (int k = 0; k < n; k += 512) p[(min(n, k + 512) - k) * 1048576] = 0;
    }"""
    assert findings(code) == []


def test_a_specialisation_may_give_a_trait_another_type(findings):
    code = """
    template <class T> struct Bits { typedef unsigned type; };
    struct Wide { typedef uint64_t type; };
    template <> struct Bits<double> : Wide {};
    uint64_t f(unsigned rows) { return static_cast<Bits<double>::type>(rows) << 32; }"""
    assert findings(code) == []


@pytest.mark.parametrize(
    "offset", ["x.numel() / index.numel() * index.numel()", "x.numel() / (index.size(0) - 1)"]
)
def test_a_size_that_divides_stays_small_in_a_witness(findings, offset):
    code = f"void f(at::Tensor x, at::Tensor index, float* p) {{ int at = {offset}; p[at] = 0; }}"
    (finding,) = findings(code)
    assert dict(finding.witness.values)["x.numel()"] >= 2**31


OWN_TENSOR = """
class Array {
 public:
  int64_t size() const { return size_; }
  int64_t at_axis(int64_t axis) const { return shape_[axis < 0 ? shape_.size() + axis : axis]; }
  float* data() const { return data_; }
 private:
  float* data_;
  int64_t size_;
  std::vector<int64_t> shape_;
};
void clear(const Array& x) {
  CHECK
  int rows = x.at_axis(0), width = x.at_axis(-1);
  for (int r = 0; r < rows; ++r) x.data()[r * width] = 0;
}"""


def test_a_class_with_data_a_shape_and_a_count_is_a_tensor(findings):
    finding = product_in(findings(OWN_TENSOR.replace("CHECK", "")))
    assert finding.confidence == "high"
    assert {"x.size(0)", "x.size(-1)"} <= dict(finding.witness.values).keys()
    assert findings(OWN_TENSOR.replace("CHECK", "TORCH_CHECK(x.size() <= INT_MAX);")) == []


def test_a_size_says_nothing_of_a_shape_in_a_class_with_no_data(findings):
    code = OWN_TENSOR.replace("data_", "scratch_")
    assert findings(code.replace("CHECK", "TORCH_CHECK(x.size() <= INT_MAX);"))


def test_a_count_of_rows_passes_32_bits_only_if_they_are_thin(findings):
    code = """
    void f(at::Tensor x, float* p) {
      int64_t rows = x.numel() / x.size(-1);
      for (int64_t r = 0; r < rows; ++r) { int at = r * 2; p[at] = 0; }
    }"""
    assert [each.confidence for each in findings(code)] == ["medium"]


@pytest.mark.parametrize(
    ("per", "blocks", "fits"),
    [
        ("(n - 1) / 65535 + 1", "(n - 1) / per + 1", True),
        ("(n + 65534) / 65535", "(n + per - 1) / per", True),
        ("(n + 65535) / 65536", "(n + per - 1) / per", False),
        ("n / 65535", "(n + per - 1) / per", False),
    ],
)
def test_work_that_is_cut_into_so_many_shares_has_no_more(findings, per, blocks, fits):
    code = f"""
    __global__ void k() {{}}
    void f(at::Tensor x) {{
      int64_t n = x.size(0), per = {per};
      k<<<dim3(1, {blocks}), 32>>>();
    }}"""
    skipped = findings(code, part="skipped")
    assert ("it is at most 65,535" in [each.reason for each in skipped]) == fits
    assert not (fits and findings(code))


def test_a_check_holds_where_its_condition_is_met_again(findings):
    code = """
    int f(at::Tensor x, bool reads, bool writes) {
      if (reads || writes) TORCH_CHECK(x.size(0) <= INT_MAX);
      return reads || writes ? (int)x.size(0) : 0;
    }"""
    assert findings(code) == []
    assert findings(code.replace("(reads || writes) T", "(reads) T"))


def test_an_operator_that_an_interpreter_picks_is_the_entry(findings):
    cases = "".join(f"case {n}: other_{n}(x); break;" for n in range(1, 80))
    code = f"""
    void fill(at::Tensor x) {{ int n = x.numel(); x.data_ptr<float>()[n - 1] = 0; }}
    void run(int op, at::Tensor x) {{ switch (op) {{ case 0: fill(x); break; {cases} }} }}"""
    assert [each.operator for each in findings(code)] == ["fill"]


def test_a_table_of_settings_gives_compile_time_constants(findings):
    rows = "".join(f"if (kind == {n}) return Tiling{{{n}, {n + 1}}};\n" for n in range(300))
    code = f"""
    struct Tiling {{ int rows, cols; }};
    constexpr Tiling tiling(int kind) {{ {rows} return Tiling{{1, 1}}; }}
    void f(float* p, int kind) {{ const Tiling t = tiling(kind); p[t.rows * t.cols] = 0; }}"""
    assert findings(code) == []
    assert findings(code.replace("constexpr ", ""))


@pytest.mark.parametrize(
    ("offset", "loops", "confidence"),
    [
        ("(n * C + c) * H * W", "nc", "high"),
        ("n * C + c", "nc", "medium"),
        ("(n * C + c) * 3", "nc", "medium"),
        ("(n * H + h) * W", "nh", "medium"),
    ],
)
def test_a_few_axes_rank_high_only_if_they_are_a_whole_tensor(findings, offset, loops, confidence):
    assert product_in(findings(indexing(offset, loops))).confidence == confidence


@pytest.mark.parametrize(
    "code",
    [
        "__global__ void k(float* p) { size_t i = __umul24(blockIdx.x, blockDim.x); p[i] = 0; }",
        """void f(at::Tensor x, void* p, size_t bytes, int* ends, float* keys) {
          cub::DeviceSegmentedRadixSort::SortKeys(p, bytes, keys, keys, x.numel(), 4, ends, ends);
        }""",
    ],
)
def test_no_fix_is_offered_where_a_cast_or_a_check_would_be_wrong(findings, code):
    assert [each.fix for each in findings(code)] == [None]


def test_a_doubtful_site_is_listed_under_a_likelier_one_of_the_same_tensor(findings):
    code = """
    void f(at::Tensor x, at::Tensor y, float* p) {
      int count = x.numel();
      int H = x.size(2), W = x.size(3), L = y.size(1), M = y.size(2);
      p[count - 1] = p[H * W - 1];
      p[L * M - 1] = 0;
    }"""
    first, second = findings(code)
    assert [(each.line, each.confidence) for each in (first, second)] == [
        (4, "high"),
        (7, "medium"),
    ]
    assert any("`H * W" in each.message for each in first.related)


def test_a_struct_that_is_reset_goes_by_its_variable(findings):
    code = """
    struct Params { int rows, cols; };
    void f(Params& params, float* p) {
      params = {};
      fill(params);
      p[params.rows * params.cols - 1] = 0;
    }"""
    assert set(dict(product_in(findings(code)).witness.values)) == {"params.rows", "params.cols"}


@pytest.mark.parametrize(
    ("product", "confidence"),
    [
        ("N * C * H * W", "high"),
        ("N * C * H", "medium"),
        ("N * (C / 4) * H * W", "medium"),
        ("C * H * W", "medium"),
        ("step * C * H * W", "high"),
    ],
)
def test_a_part_or_a_fraction_of_a_tensor_is_less_certain(findings, product, confidence):
    code = f"""
    void f(at::Tensor x, int step, float* p) {{
      int N = x.size(0), C = x.size(1), H = x.size(2), W = x.size(3);
      p[{product} - 1] = 0;
    }}"""
    assert product_in(findings(code)).confidence == confidence


@pytest.mark.parametrize(("given", "confidence"), [("n", "high"), ("0", "medium")])
def test_a_count_that_only_sizes_a_grid_is_less_certain(findings, given, confidence):
    code = f"""
    __global__ void k(int n) {{ printf("%d", n); }}
    void f(at::Tensor x) {{ int n = x.numel(); k<<<n / 256, 256>>>({given}); }}"""
    assert [each.confidence for each in findings(code)] == [confidence]


@pytest.mark.parametrize(("width", "confidence"), [(2, "high"), (512, "medium")])
def test_a_count_of_rows_that_a_branch_makes_long_is_less_certain(findings, width, confidence):
    code = f"""
    void f(at::Tensor x, at::Tensor y, float* p) {{
      int64_t n = x.size(0) * x.size(1) * x.size(2);
      if (x.size(2) != {width}) return;
      int taps = y.size(1);
      for (int64_t i = 0; i < n; ++i) {{ int row = i / x.size(2); p[row * taps] = 0; }}
    }}"""
    assert product_in(findings(code)).confidence == confidence


def test_the_strides_of_a_tensor_are_one_finding(findings):
    code = "void f(at::Tensor x) { int a = x.stride(0), b = x.stride(1), c = x.stride(2); }"
    assert len(findings(code)) == 1


def test_a_stride_from_the_end_is_the_product_of_the_later_axes(findings):
    assert findings("void f(at::Tensor x) { int last = x.stride(-1); }") == []
    (finding,) = findings("void f(at::Tensor x) { int plane = x.stride(-3); }")
    assert dict(finding.witness.values) == {"x.size(-1)": 46341, "x.size(-2)": 46341}


@pytest.mark.parametrize("test", ["y.is_same_size(x)", "y.sizes().equals(x.sizes())"])
def test_a_tensor_of_a_checked_shape_is_as_small(findings, test):
    code = f"""
    void f(at::Tensor x, at::Tensor y) {{
      TORCH_CHECK(x.numel() <= INT_MAX && {test});
      int n = y.numel();
    }}"""
    assert findings(code) == []


def test_an_axis_that_is_only_tested_for_one_length_is_left_alone(findings):
    code = "void f(at::Tensor x) { int n = x.size(1); if (n != 6) throw 1; }"
    assert findings(code) == []
    assert findings(code.replace("size(1)", "numel()"))


def test_a_witness_leaves_some_of_the_memory(findings):
    code = "__global__ void k() {}\nvoid f(at::Tensor x) { k<<<x.numel() / 32, 32>>>(); }"
    assert [each.reason for each in findings(code, "skipped")] == [
        "it takes 256 GiB of buffers, all of 256 GiB"
    ]


def test_a_witness_has_the_quotient_that_a_branch_asks_for(findings):
    code = """
    void f(at::Tensor x, at::Tensor y) {
      if (x.numel() / y.numel() == 64) { int n = x.numel(); }
    }"""
    (finding,) = findings(code)
    assert dict(finding.witness.values)["x.numel()"] == 2**31


def test_a_variable_that_only_a_dispatch_sets_has_that_value(findings):
    code = """
    void f(at::Tensor x, float* p) {
      int64_t count;
      AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] { count = x.numel() % 8; });
      int n = count;
    }"""
    assert findings(code) == []


def test_a_number_of_bytes_wraps_at_two_gibibytes(findings):
    (finding,) = findings("void f(at::Tensor x, char* p) { int n = x.nbytes(); memset(p, 0, n); }")
    assert finding.witness.bytes == 2**31


def test_a_witness_passes_a_check_for_a_power_of_two(findings):
    code = """
    void f(at::Tensor x, float* p) {
      TORCH_CHECK(x.dim() == 2 && (x.size(1) & (x.size(1) - 1)) == 0);
      int rows = x.size(0), cols = x.size(1);
      p[rows * cols - 1] = 0;
    }"""
    (finding,) = findings(code)
    assert dict(finding.witness.values)["x.size(1)"] == 65536


def test_an_element_type_is_not_taken_for_a_shape(findings):
    (finding,) = findings("void f(at::Tensor a) { auto x = a.view(at::kByte); int n = x.numel(); }")
    assert dict(finding.witness.values) == {"x.numel()": 2**31}


def test_of_two_buffers_the_unchecked_one_gives_the_witness(findings):
    code = """
    void f(at::Tensor x, at::Tensor y, bool first) {
      TORCH_CHECK(x.numel() <= INT_MAX && y.size(0) < 99999 && y.size(1) < 99999, "too large");
      float* p = first ? x.data_ptr<float>() : y.data_ptr<float>();
      for (int r = 0, cols = y.size(1); r < y.size(0); ++r) p[r * cols] = 0;
    }"""
    assert set(dict(product_in(findings(code)).witness.values)) == {"y.size(0)", "y.size(1)"}


def test_a_witness_names_the_negative_setting_that_skips_a_check(findings):
    code = """
    int f(at::Tensor x, int axis) {
      if (axis != -1) TORCH_CHECK(x.numel() <= INT_MAX, "too large");
      return x.numel();
    }"""
    (finding,) = findings(code)
    assert dict(finding.witness.values) == {"axis": -1, "x.numel()": 2**31}


ONE_LONG_AXIS = """#include <torch/extension.h>
    struct Job { int width; };
    __global__ void tiles(float* p, Job job) {
      for (int tile = 0; tile < (job.width + 63) / 64; ++tile) p[(tile + 1) * 64] = 0;
    }
    void f(at::Tensor x) {
      TORCH_CHECK(x.dim() == 4);
      tiles<<<1, 64>>>(x.data_ptr<float>(), Job{static_cast<int>(x.size(3))});
    }"""


def test_the_other_axes_stay_short_where_one_long_axis_breaks_it(findings):
    assert product_in(findings(ONE_LONG_AXIS)).witness.bytes < 32 * GIB


def test_a_product_of_an_axis_that_is_lost_already_gets_no_cast(tmp_path):
    analysis = analysis_of(write_tree(tmp_path, {"a.cu": ONE_LONG_AXIS}))
    product = product_in(analysis.report(merges_alike=False).findings)
    assert product.fix is None
    assert "only an axis of nearly 2^31" in product.message


def test_the_count_of_a_list_that_is_taken_as_an_axis_is_less_certain(findings):
    code = "void f(at::Tensor x, at::Tensor y) { int n = x.numel(), batch_size = y.numel(); }"
    assert [each.confidence for each in findings(code)] == ["high", "medium"]


@pytest.mark.parametrize(("step", "confidence"), [("++s;", "high"), ("if (i % 8) ++s;", "medium")])
def test_an_offset_that_only_some_rounds_add_to_is_less_certain(findings, step, confidence):
    code = f"""void f(at::Tensor x, float* out) {{
      int s = 0;
      for (int64_t i = 0; i < x.numel(); ++i) {{ {step} out[s] = 0; }}
    }}"""
    assert [each.confidence for each in findings(code)] == [confidence]


def test_one_count_that_several_calls_of_a_function_narrow_is_one_finding(findings):
    code = """void run(int n, int mode);
    void f(at::Tensor x) {
      run(x.numel(), 0);
      run(x.numel(), 1);
    }"""
    [finding] = findings(code)
    assert (finding.line, 5 in {each.line for each in finding.related}) == (4, True)


def test_a_witness_takes_the_branch_that_a_flag_leads_to(findings):
    code = """__global__ void k(float* q) { q[threadIdx.x] = 0; }
    void f(at::Tensor x) {
      int64_t n = std::min<int64_t>(vendor_flag() ? x.size(0) : x.size(1), 1024);
      k<<<1, n % 32 == 0 ? n : (n / 32 + 1) * 32>>>(x.data_ptr<float>());
    }"""
    assert findings(code) == []


def test_the_witness_may_be_at_the_last_of_many_cases(findings):
    cases = "".join(f"case {n}: k<{n}><<<rows, 1>>>(p, cols); break; " for n in range(1, 9))
    code = f"""template <int N> __global__ void k(float* p, int cols) {{
      p[blockIdx.x * cols] = N;
    }}
    void f(float* p, int rows, int cols) {{ switch (std::min(rows, 8)) {{ {cases} }} }}"""
    assert product_in(findings(code)).witness


def test_a_size_that_divides_another_may_have_to_grow(findings):
    code = """__global__ void k(float* p, int each) {
      const int slot = blockIdx.y * gridDim.x + blockIdx.x;
      p[slot * each + threadIdx.x] = 0;
    }
    void f(at::Tensor x, int rows, int parts, int ways) {
      const int each = x.numel() / rows;
      k<<<dim3(rows / (parts * ways), parts * ways), 256>>>(x.data_ptr<float>(), each);
    }"""
    assert any(each.witness for each in findings(code) if "slot * each" in each.message)
