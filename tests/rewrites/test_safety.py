"""Where a check may stand, what it may include, and which fixes are held back for review."""

import subprocess

import pytest

from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.rewrite.checks.writer import _is_preceded_by
from cpprewrite.syntax.tree import SourceFile
from support import analysis_of, apply_fixes, write_tree

HEAD = """#include <cstdint>
struct Tensor { int64_t n; int64_t numel() const { return n; } };
extern "C" void vendor(int n);
"""
RUN = "inline void run(const Tensor& t) {\n  vendor(t.numel());\n}\n"


def fixed(root, body, path="a.cc", others=None, **settings):
    """The file after all fixes, and their labels."""
    write_tree(root, {path: HEAD + body} | (others or {}))
    result = apply_fixes(root, **settings)
    return (root / path).read_text(), {each.fix.safety for each in result.applied}


def exit_status(root, main):
    (root / "main.cc").write_text(f'#include "a.cc"\nvoid vendor(int) {{}}\n{main}')
    subprocess.run(["g++", "-fopenmp", "main.cc", "-o", "main"], cwd=root, check=True)
    return subprocess.run(root / "main").returncode


CATCHES = "int main() { run({6}); try { run({5000000000}); } catch (...) { return 7; } }"


def test_a_check_goes_before_a_parallel_region(tmp_path):
    body = """void run(const Tensor& t) {
#pragma omp parallel for
  for (int part = 0; part < 4; ++part) {
    vendor(t.numel());
  }
}
"""
    assert fixed(tmp_path, body)[1] == {"safe"}
    assert exit_status(tmp_path, CATCHES) == 7


@pytest.mark.parametrize("profile", ["default", "pytorch"])
@pytest.mark.parametrize(
    "region",
    [
        "#pragma omp parallel for\nfor (int i = 0; i < 4; ++i) vendor(all[i].numel());",
        "#pragma omp parallel\n{\n  if (all) vendor(all->numel());\n}",
        "#ifdef _OPENMP\n#pragma omp parallel\n#endif\n{\n  vendor(t.numel());\n}",
        '_Pragma("omp parallel")\n{\n  if (out) vendor(t.numel());\n}',
        "#pragma acc kernels\n{\n  if (out) vendor(t.numel());\n}",
        "#pragma omp atomic write\n*out = t.numel();",
    ],
)
def test_no_check_stands_in_a_region(tmp_path, region, profile):
    text = f"{HEAD}void run(const Tensor& t, const Tensor* all, int* out) {{\n{region}\n}}\n"
    result = apply_fixes(write_tree(tmp_path, {"a.cc": text}), profile=profile)
    assert result.remaining
    assert not result.changes


MACROS = """#define ON_GPU __device__ __forceinline__
#define EITHER inline ON_BOTH
#define ON_BOTH __host__ __device__
#define GPU_ENTRY static __global__ void
#define FOLDED constexpr
#define QUIET_FN noexcept
#define LIB_DLL extern "C" __attribute__((visibility("default")))
#define OPEN_API extern "C" {
#define CLOSE_API }
#define DIRECTIVE(text) _Pragma(#text)
#define SHARED_OUT(n) DIRECTIVE(omp parallel for num_threads(n))
"""
NARROWS = "{\n  vendor(t.numel());\n}\n"


@pytest.mark.parametrize(
    "code",
    [
        f"ON_GPU void run(const Tensor& t) {NARROWS}",
        f"template <class T> EITHER T run(const Tensor& t) {NARROWS}",
        f"GPU_ENTRY run(const Tensor t) {NARROWS}",
        f"FROM_ELSEWHERE void run(const Tensor& t) {NARROWS}",
        f"FOLDED void run(const Tensor& t) {NARROWS}",
        f"void run(const Tensor& t) QUIET_FN {NARROWS}",
        f"LIB_DLL void run(const Tensor& t) {NARROWS}",
        f"OPEN_API\nvoid run(const Tensor& t) {NARROWS}CLOSE_API\n",
        "void run(const Tensor* all) {\n  SHARED_OUT(4)\n"
        "  for (int i = 0; i < 4; ++i) vendor(all[i].numel());\n}\n",
    ],
)
def test_no_check_throws_where_a_macro_forbids_it(tmp_path, code):
    files = {"macros.h": MACROS, "a.cu": f'#include "macros.h"\n{HEAD}{code}'}
    result = apply_fixes(write_tree(tmp_path, files), profile="pytorch")
    assert result.remaining
    assert not result.changes


@pytest.mark.parametrize("head", ["OTHER_API void", "OPEN_API\nint c();\nCLOSE_API\nvoid"])
def test_other_macros_leave_a_function_on_the_host(tmp_path, head):
    body = f"{head} run(const Tensor& t) {NARROWS}"
    text, _ = fixed(tmp_path, body, "a.cu", {"macros.h": MACROS}, profile="pytorch")
    assert "TORCH_CHECK(t.numel()" in text


def test_a_macro_for_c_linkage_keeps_the_signature(tmp_path):
    body = "LIB_DLL void fill(int* p, int n) { p[n - 1] = 0; }\n"
    body += "void run(const Tensor& t, int* p) { fill(p, t.numel()); }\n"
    text, _ = fixed(tmp_path, body, others={"macros.h": MACROS})
    assert "fill(int* p, int n)" in text and "CPPREWRITE_CHECKED_CAST(int, t.numel())" in text


@pytest.mark.parametrize(
    ("header", "source"),
    [
        ("#define OPEN_NS namespace lib {\nOPEN_NS\nvoid fill_all(int*, int);\n}\n", ""),
        ("namespace real { void fill_all(int*, int); }\nnamespace lib = real;\n", ""),
        (
            "namespace lib { void fill_all(int*, int); }\n",
            "#define ENTRY(what) &lib::fill_##what\nvoid (*table[])(int*, int) = {ENTRY(all)};\n",
        ),
    ],
)
def test_a_signature_that_is_spelled_out_of_sight_still_builds(tmp_path, header, source):
    body = '#include "a.h"\nvoid lib::fill_all(int* p, int n) { if (p) p[n - 1] = 0; }\n' + source
    body += "void run(const Tensor& t) { lib::fill_all(nullptr, t.numel()); }\n"
    fixed(tmp_path, body, others={"a.h": header})
    assert exit_status(tmp_path, CATCHES) == 7


def test_a_directive_with_no_statement_is_no_region(tmp_path):
    text, labels = fixed(tmp_path, RUN.replace("{\n", "{\n#pragma omp barrier\n"))
    assert "vendor(CPPREWRITE_CHECKED_CAST(int, t.numel()))" in text
    assert labels == {"safe"}


REGION = "void all(const Tensor& t) {{\n#pragma omp parallel\n  {call};\n}}\n"
EACH = "template <class F> void each(const F& f) {\n#pragma omp parallel\n  f();\n}\n"


@pytest.mark.parametrize(
    ("body", "others"),
    [
        (RUN + REGION.format(call="run(t)"), {}),
        (RUN + "void step(const Tensor& t) { run(t); }\n" + REGION.format(call="step(t)"), {}),
        (RUN, {"b.cc": '#include "a.h"\n' + REGION.format(call="run(t)")}),
        (EACH + "void run(const Tensor& t) { each([&] { vendor(t.numel()); }); }\n", {}),
        (EACH + "void run(const Tensor& t) { auto f = [&] { vendor(t.numel()); }; each(f); }", {}),
    ],
    ids=["direct", "through a helper", "from another file", "lambda", "named lambda"],
)
def test_no_check_goes_into_code_that_a_region_runs(tmp_path, body, others):
    result = apply_fixes(write_tree(tmp_path, {"a.h": HEAD + body} | others))
    assert not result.changes
    assert all("parallel region" in each.message for each in result.remaining)
    assert result.remaining


def test_a_region_that_catches_errors_may_call_a_check(tmp_path):
    caller = REGION.format(call="try { run(t); } catch (...) {}")
    assert "CHECKED_CAST" in fixed(tmp_path, RUN + caller)[0]


@pytest.mark.parametrize(
    ("macro", "label"),
    [
        ("#define WRAP(call) (puts(#call), call)", "review"),
        ("#define SHOW(e) (puts(#e), e)\n#define WRAP(...) SHOW(__VA_ARGS__)", "review"),
        ("long traced_vendor(int);\n#define WRAP(call) traced_##call", "review"),
        ('#define WRAP(call) (puts("#call"), call)', "safe"),
        ("#define API_CHECK(e) if (e) fail(#e)\n#define WRAP(call) API_CHECK(call)", "safe"),
    ],
)
def test_an_argument_whose_text_is_used(tmp_path, macro, label):
    body = RUN.replace("vendor(t.numel())", "WRAP(vendor(t.numel()))")
    assert fixed(tmp_path, f"{macro}\n{body}")[1] == {label}


@pytest.mark.parametrize(
    ("path", "others", "settings", "label"),
    [
        ("include/lib/a.h", {}, {}, "review"),
        ("lib/a.h", {"CMakeLists.txt": "install(FILES lib/a.h DESTINATION x)"}, {}, "review"),
        ("lib/a.h", {"CMakeLists.txt": "install(TARGETS tool)"}, {}, "safe"),
        ("include/a.h", {}, {"options": {"check-header": "include/checks.h"}}, "safe"),
    ],
)
def test_a_header_that_may_be_installed(tmp_path, path, others, settings, label):
    assert fixed(tmp_path, RUN, path, others, **settings)[1] == {label}


def test_a_new_install_rule_is_seen_through_the_cache(tmp_path):
    def labels():
        return [each.fix.safety for each in rewrite(analysis_of(tmp_path, cache=True)).applied]

    write_tree(tmp_path, {"a.h": HEAD + RUN})
    assert labels() == ["safe"]
    write_tree(tmp_path, {"meson.build": "install_headers('a.h')"})
    assert labels() == ["review"]


@pytest.mark.parametrize(
    ("head", "others"),
    [
        ("#include <torch/csrc/stable/tensor.h>\n", {}),
        ("", {"b.cc": 'void f(bool ok) { STD_TORCH_CHECK(ok, "no"); }\n'}),
    ],
)
def test_the_stable_abi_has_its_own_check(tmp_path, head, others):
    text, _ = fixed(tmp_path, head + RUN, others=others, profile="pytorch")
    assert "  STD_TORCH_CHECK(t.numel() <= INT32_MAX," in text
    assert "#include <torch/headeronly/util/Exception.h>" in text
    assert "c10" not in text


@pytest.mark.parametrize(
    "macro",
    [
        "REQUIRE(holds, message) if (!(holds)) throw message",
        "REQUIRE(holds) if (!(holds)) throw 1",
        "CHECK_LE(a, b) if ((a) > (b)) throw 1",
    ],
)
def test_the_projects_own_check_gets_the_arguments_it_takes(tmp_path, macro):
    additions = {"checks": {"macros": [macro.partition("(")[0]], "header": '"errors.h"'}}
    header = {"errors.h": f"#define {macro}\n"}
    text, _ = fixed(tmp_path, RUN, others=header, profile_additions=additions)
    assert "CPPREWRITE" not in text
    assert exit_status(tmp_path, CATCHES) == 7


@pytest.mark.parametrize("profile", ["default", "pytorch"])
def test_comments_in_a_cast_stay(tmp_path, profile):
    body = """int64_t bytes(int rows, int cols) {
  return static_cast<int64_t>(  // one
      /* two */ cols * rows  // three
  );
}
void run(const Tensor& t) {
  vendor(static_cast<int>(/* four */ t.n ? t.numel() : 1 /* five */));
}
"""
    text, _ = fixed(tmp_path, body, profile=profile)
    assert "static_cast<int64_t>(cols)" in text
    assert "CHECK" in text
    for comment in ("// one\n", "/* two */", "// three\n", "/* four */", "/* five */"):
        assert text.count(comment) == 1


@pytest.mark.parametrize(
    "saving", ["PUT(index.count)", "PUT(index)", "put(index)", "write((const char*)&index, 4)"]
)
def test_a_field_that_is_written_out_keeps_its_width(tmp_path, saving):
    body = f"""struct Index {{ int count; }};
#define PUT(x) write(&(x), sizeof(x))
template <class V> void put(const V& v) {{ write(&v, sizeof v); }}
void save(const Index& index) {{ {saving}; }}
void fill(const Tensor& t, Index& index) {{ index.count = t.numel(); }}
"""
    text, labels = fixed(tmp_path, body)
    assert "int count;" in text
    assert labels == {"safe"}


def test_a_kernel_that_cannot_check_a_wrapped_value_needs_review(tmp_path):
    body = """__global__ void ramp(float* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = (i - 8) * 0.5f;
}
"""
    assert "review" in fixed(tmp_path, body, "a.cu")[1]


def test_a_macro_of_other_arithmetic_macros_takes_64_bits(tmp_path):
    body = """#define DIVUP(x, y) (((x) + (y) - 1) / (y))
#define PADDED(x, y) (DIVUP((x), (y)) * (y))
int64_t run(const Tensor& t) {
  int n = t.numel();
  return PADDED(n, 8);
}
"""
    assert "int64_t n = t.numel();\n  return PADDED(n, 8);" in fixed(tmp_path, body)[0]


def test_a_file_that_is_included_between_braces_gets_no_include(tmp_path):
    files = {"a.cc": HEAD + 'namespace fast {\n#include "run.h"\n}\n', "run.h": RUN}
    result = apply_fixes(write_tree(tmp_path, files))
    [finding] = result.remaining
    assert "between braces" in finding.message
    assert not result.changes


def test_backslashes_that_were_in_no_column_stay_where_they_are(tmp_path):
    macro = "#define AREA(rows, cols) \\\n  int64_t area = \\\n    (rows) * (cols)\n"
    body = macro + "int64_t f(int rows, int cols) { AREA(rows, cols); return area; }\n"
    text, _ = fixed(tmp_path, body)
    assert "  int64_t area = \\\n    static_cast<int64_t>(rows)" in text


@pytest.mark.parametrize(
    "declared", ["const auto& m = std::min(n, cap)", "auto&& m = std::max(std::min(n, cap), low)"]
)
def test_a_reference_to_a_minimum_is_not_left_to_a_temporary(tmp_path, declared):
    body = f"""#include <algorithm>
int64_t run(const Tensor& t, int cap = 9, int low = 1) {{
  int n = t.numel();
  {declared};
  return m;
}}
"""
    text, _ = fixed(tmp_path, body)
    assert declared in text
    assert "int n = " in text
    assert exit_status(tmp_path, CATCHES) == 7


def test_an_unsigned_range_test_still_refuses_a_negative_index(tmp_path):
    body = """bool inside(const Tensor& t, int i) {
  int n = t.numel();
  return static_cast<unsigned>(i) < static_cast<unsigned>(n);
}
"""
    assert "int64_t n" in fixed(tmp_path, body)[0]
    main = "int main() { return inside({5000000000}, -1) || !inside({1LL << 32}, 7); }"
    assert exit_status(tmp_path, main) == 0


def test_a_functor_takes_the_index_that_its_loop_counts_in(tmp_path):
    body = """template <class Work> void last(int64_t n, Work work) { work(n - 1); }
struct Keep {
  void operator()(int i) const { *seen = i; }
  int64_t* seen;
};
void run(const Tensor& t, int64_t* seen) { last(t.numel(), Keep{seen}); }
"""
    fixed(tmp_path, body)
    main = "int main() { int64_t seen; run({5000000000}, &seen); return seen != 4999999999; }"
    assert exit_status(tmp_path, main) == 0


def test_a_value_with_many_32_bit_uses_is_checked_once(tmp_path):
    calls = "".join(f"  if (mode == {n}) vendor(cells);\n" for n in range(4))
    body = f"""void run(float* p, int rows, int cols, int mode) {{
  int cells = rows * cols;
  p[cells - 1] = 0;
{calls}}}
"""
    text, _ = fixed(tmp_path, body, profile="pytorch")
    assert text.count("TORCH_CHECK") == 1
    assert calls in text


def test_a_check_above_a_pragma_counts_as_written():
    check = 'TORCH_CHECK(n <= INT32_MAX, "n is too large");'
    source = f"void f() {{\n  {check}\n#pragma omp parallel for\n  for (;;) {{}}\n}}\n"
    [loop] = SourceFile("a.cc", source.encode()).find(frozenset({"for_statement"}))
    assert _is_preceded_by(loop, check)
    assert not _is_preceded_by(loop, check.replace("(n", "(m"))


def test_a_constant_block_that_is_too_large_gets_no_check(tmp_path):
    source = "__global__ void k() {}\nvoid run() { k<<<1, 2048>>>(); }\n"
    result = apply_fixes(write_tree(tmp_path, {"a.cu": source}))
    assert (len(result.remaining), result.changes) == (1, [])


def test_a_grid_that_many_branches_launch_is_checked_once(tmp_path):
    chain = " else ".join(f"if (mode == {n}) {{ k<<<grid, {32 << n}>>>(); }}" for n in range(4))
    body = f"""__global__ void k() {{}}
void run(const Tensor& t, int mode) {{
  dim3 grid(1, t.numel());
  {chain}
  vendor(0);
}}
"""
    text, labels = fixed(tmp_path, body, "a.cu", profile="pytorch")
    assert (text.count("65535"), labels) == (1, {"review"})


def test_a_rounded_quotient_of_an_int_needs_no_check(tmp_path):
    body = """__global__ void k() {}
void run(int n, int per_block) {
  const int blocks = (n + per_block - 1) / per_block;
  k<<<blocks, 256>>>();
}
"""
    text, _ = fixed(tmp_path, body, "a.cu", profile="pytorch")
    assert "static_cast<int64_t>(n)" in text
    assert "TORCH_CHECK" not in text


def test_a_trailing_comment_keeps_its_column(tmp_path):
    body = """int64_t run(const Tensor& t) {
  int n = t.numel();       // all of them
  int64_t half = n / 2;    // some
  return half;
}
"""
    text, _ = fixed(tmp_path, body)
    assert "  int64_t n = t.numel();   // all of them\n" in text


@pytest.mark.parametrize(
    "holder, is_widened",
    [
        ("struct File { Head head; };", False),
        ("struct Part : Head {}; struct File { Part parts[2]; };", False),
        ("struct File { Head* head; };", True),
    ],
)
def test_a_field_keeps_its_width_inside_a_class_that_is_copied_as_bytes(
    tmp_path, holder, is_widened
):
    body = f"""#include <cstring>
struct Head {{ int items, tag; }};
{holder}
void describe(const Tensor& t, Head& head) {{ head.items = t.numel(); }}
void save(char* out) {{ File file{{}}; std::memcpy(out, &file, 8); }}
"""
    assert ("int64_t items" in fixed(tmp_path, body)[0]) == is_widened
