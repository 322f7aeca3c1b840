import pytest

from cccl_catalog import CATALOG
from cpprewrite.errors import CppRewriteError
from cpprewrite.testing import assert_example, assert_rewrites, assert_unchanged, findings
from support import analysis_of, apply_fixes, write_tree

CUB = "#include <cub/cub.cuh>\n"
FUNCTIONAL = "#include <cuda/std/functional>\n"
HIP = "#ifdef __HIPCC__\nnamespace cub = hipcub;\n#endif\n"


def in_kernel(body):
    return f"{CUB}__device__ void f(int p, unsigned m, cudaStream_t s, long* out) {{ {body} }}"


def test_example():
    assert_example("cccl3")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("cub::WARP_ALL(p < 1, m);", "__all_sync(m, p < 1);"),
        ("unsigned b = cub::WARP_BALLOT(p, m);", "unsigned b = __ballot_sync(m, p);"),
        ("*out = cub::WARP_BALLOT(p, m);", "*out = static_cast<int>(__ballot_sync(m, p));"),
        ("::cub::SHFL_IDX_SYNC(m, p, 1u);", "__shfl_sync(1u, m, p);"),
        ("p = 2 * CUB_MAX(p & 1, 3);", "p = 2 * (3 > (p & 1) ? 3 : p & 1);"),
        ("p = cub::min(p, 3L);", "p = p < 3L ? p : 3L;"),
        ("return CUB_NS_QUALIFIER::CTA_SYNC();", "return __syncthreads();"),
        ("return ::cub::CTA_SYNC();", "return __syncthreads();"),
        ("using namespace cub; CTA_SYNC();", "using namespace cub; __syncthreads();"),
        ("namespace c = cub; c::CTA_SYNC();", "namespace c = cub; __syncthreads();"),
        (
            "cub::DeviceScan::InclusiveSum(t, n, a, b, p, s, /*debug=*/false);",
            "cub::DeviceScan::InclusiveSum(t, n, a, b, p, s);",
        ),
        ("p = THRUST_HOST_BACKEND;", "p = THRUST_HOST_SYSTEM;"),
        ("cub::WarpReduce<int, 32, 800> w(t);", "cub::WarpReduce<int, 32> w(t);"),
    ],
)
def test_rewritten_in_place(before, after):
    assert_rewrites("cccl3", in_kernel(before), in_kernel(after), fix="safe")


@pytest.mark.parametrize(
    "source",
    [
        in_kernel("cub::DeviceReduce::Max(t, n, a, b, p, s); cub::Traits<int>::Max(); w.Sum(p);"),
        in_kernel("cub::DeviceReduce::Reduce(t, n, a, b, p, Or(), false); cub::ArgMax();"),
        in_kernel('puts("cub::Sum"); /* cub::Sum */ hipcub::Sum(); mycub::Sum();'),
        in_kernel("using namespace cub; int Max = 1; w.Sum(Max);"),
        "#if CUB_VERSION < 300000\nusing Add = cub::Sum;\n#endif",
        "#if defined(CUDA_VERSION) && CUDA_VERSION >= 13000\n#else\nusing Add = cub::Sum;\n#endif",
        "#ifdef USE_ROCM\nusing Add = cub::Sum;\n#endif",
        "#define CUB_MAX(a, b) a\nint n = CUB_MAX(1, 2);",
        "namespace cub { struct Sum {}; }\nusing Add = cub::Sum;",
        "struct T : cub::BaseTraits<cub::FLOATING_POINT, true, short, H> {};",
        "#include <nvToolsExt.h>\nint main() {}",
        f"{CUB}#if CUDA_VERSION < 13000\n#include <nvToolsExt.h>\n#endif",
        f"{CUB}#include <nvtx3/nvToolsExt.h>",
    ],
)
def test_left_alone(source):
    assert_unchanged("cccl3", source)


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (f"{CUB}#include <nvToolsExt.h>", "<nvtx3/nvToolsExt.h>"),
        ("namespace cub { struct T : BaseTraits<A, true, false, short, H> {}; }", "numeric_limits"),
        ("namespace cub { template <> struct FpLimits<H> {}; }", "specialisation"),
        ("template <> struct cub::FpLimits<H> {};", "numeric_limits"),
        ("struct F : thrust::unary_function<int, int> { result_type r; };", "nested types"),
        ("void f(cub::GridBarrier b);", "cooperative_groups"),
        ("void f() {\n  g(1 2 cub::Sum());\n}", "on line 2, which does not parse"),
    ],
)
def test_reported_without_a_fix(tmp_path, source, advice):
    (finding,) = (
        analysis_of(write_tree(tmp_path, {"a.cu": source}), select=("cccl3",)).report().findings
    )
    assert finding.fix is None
    assert advice in finding.message


def test_iterator_arguments_are_reordered_and_the_old_header_goes():
    assert_rewrites(
        "cccl3",
        """
        #include <cub/iterator/transform_input_iterator.cuh>
        using It = cub::TransformInputIterator<float, Op<int, 2>, const int*, int>;
        """,
        """
        #include <thrust/iterator/transform_iterator.h>
        using It = thrust::transform_iterator<Op<int, 2>, const int*, float, float>;
        """,
        fix="safe",
    )


def test_iterator_that_thrust_would_now_read_on_the_host_needs_review():
    source = "void f() { cub::TransformInputIterator<int, Op, int*> it(p, Op()); thrust::reduce(it, it + 9); }"  # noqa: E501
    assert "thrust::device" in findings("cccl3", source)[0].fix.summary


def test_include_stays_out_of_builds_without_cuda():
    guarded = f"#ifdef __NVCC__\n{CUB}%s#endif\n#ifdef WITH_GPU\nusing Add = %s;\n#endif"
    new = "::cuda::std::plus<>"
    assert_rewrites(
        "cccl3", {"a.h": guarded % ("", "cub::Sum")}, {"a.h": guarded % (FUNCTIONAL, new)}
    )
    indirect = '%s#include "gpu.h"\n#ifdef WITH_GPU\nusing Add = %s;\n#endif'
    after = indirect.replace('%s#include "gpu.h"\n', '#include "gpu.h"\n%s')
    assert_rewrites(
        "cccl3",
        {"a.h": indirect % ("", "cub::Sum")},
        {"a.h": after % (f"#ifdef __CUDACC__\n{FUNCTIONAL}#endif\n", new)},
    )


def test_hip_is_known_from_another_file_but_not_in_an_nvidia_branch(tmp_path):
    source = (
        '#include "lib/gpu.h"\nusing A = cub::Sum;\n#ifdef __NVCC__\nusing B = cub::Sum;\n#endif\n'
    )
    files = {"lib/gpu.h": HIP, "lib/ops/a.cu": source, "lib/nn/b.cu": "using C = cub::Max;\n"}
    apply_fixes(write_tree(tmp_path, files), select=("cccl3",), fixes="safe")
    rewritten = (tmp_path / "lib/ops/a.cu").read_text()
    assert "A = cub_compat::Sum" in rewritten
    assert "B = ::cuda::std::plus<>" in rewritten
    assert '#include "lib/cccl_compat.h"' in rewritten
    assert '#include "../cccl_compat.h"' in (tmp_path / "lib/nn/b.cu").read_text()
    assert (tmp_path / "lib/cccl_compat.h").read_text().count("using Sum") == 1


def test_a_later_run_extends_the_header_unless_it_was_edited(tmp_path):
    header = tmp_path / "cccl_compat.h"
    apply_fixes(write_tree(tmp_path, {"a.cu": "using A = cub::Max;\n"}), select=("cccl3",))
    header.write_text("// A licence.\n" + header.read_text())
    apply_fixes(write_tree(tmp_path, {"b.cu": "int b = cub::LaneId();\n"}), select=("cccl3",))
    assert all(text in header.read_text() for text in ("A licence", "using Max", "LaneId()"))

    header.write_text(header.read_text() + "struct Mine {};\n")
    files = {"c.cu": "using C = cub::Min;\n", "d.cu": "using D = cub::Max;\n"}
    (left,) = apply_fixes(write_tree(tmp_path, files), select=("cccl3",)).remaining
    assert "add `cub::Min` to it by hand" in left.message


def test_oldest_version_decides_between_alias_and_new_name():
    after = f"{CUB}#include <cuda/functional>\nusing M = ::cuda::maximum<>;"
    assert_rewrites("cccl3", f"{CUB}using M = cub::Max;", after, options={"cccl-oldest": "2.8"})


@pytest.mark.parametrize(
    "options", [{"cccl-oldest": "new"}, {"cccl-header": "../x.h"}, {"cccl-header": 3}]
)
def test_bad_options(options):
    with pytest.raises(CppRewriteError, match=next(iter(options))):
        findings("cccl3", "using M = cub::Max;", options=options)


def test_bytes_outside_the_edit_stay(tmp_path):
    head = b"\xef\xbb\xbf#include <cub/cub.cuh>\r\n// " + "求和".encode("gbk") + b"\r\n"
    write_tree(tmp_path, {"a.cu": head + b"void f() {\r\n\tcub::CTA_SYNC();\r\n}"})
    apply_fixes(tmp_path, select=("cccl3",))
    assert (tmp_path / "a.cu").read_bytes() == head + b"void f() {\r\n\t__syncthreads();\r\n}"


def report_of(tmp_path, files):
    return analysis_of(write_tree(tmp_path, files), select=("cccl3",)).report().findings


def test_no_change_in_the_headers_is_left_without_a_fix_or_advice():
    rows = {name: row for rows in CATALOG.by_kind().values() for name, row in rows.items()}
    assert len(rows) > 1000
    assert [name for name, row in rows.items() if row.get("advice") == ""] == []


def test_every_change_in_the_headers_is_reported(tmp_path):
    def arguments(count):
        return ", ".join(["0"] * count)

    lines = [f"#include <{header}>" for header in CATALOG.headers]
    uses = [*CATALOG.names, *CATALOG.members]
    uses += [f"{name}<{arguments(len(c['now']) + 1)}>" for name, c in CATALOG.parameters.items()]
    uses += [
        f"{name}({arguments(count)})"
        for name, row in CATALOG.calls.items()
        for counts in row.get("refused", {}).values()
        for count in counts
    ]
    lines += [f"#define USE{number} {use}" for number, use in enumerate(uses)]
    reported = {finding.line for finding in report_of(tmp_path, {"a.cu": "\n".join(lines)})}
    assert [line for number, line in enumerate(lines, 1) if number not in reported] == []


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("#if CUB_IS_INT128_ENABLED\n#endif", "reads it as 0"),
        ("#include <thrust/async/copy.h>", "par_nosync"),
        ("cub::KernelConfig config;", "`cub::detail::KernelConfig`"),
        ("auto l = thrust::cuda_cub::launcher::triple_chevron(1, 1);", "detail::triple_chevron"),
        ("thrust::detail::alignment_of<int> a;", "`::cuda::std::alignment_of`"),
        ("cub::AgentSmallAndMediumSegmentedSortPolicy<1, A, B> p;", "gone in CCCL 3.2"),
        ("template <class T> bool b = cub::Traits<P<T, T>>::PRIMITIVE;", "is_integral_v"),
        ("void f() { typedef cub::Traits<int> I; using J = I; g(J::CATEGORY); }", "is_signed_v"),
        ("struct Own : cub::NumericTraits<int> {};\nbool b = Own::NULL_TYPE;", "NullType"),
        ("using namespace cub;\nbool b = Traits<int>::PRIMITIVE;", "is_integral_v"),
        ("thrust::plus<int>::result_type r;", "invoke_result_t"),
        ("cub::WarpExchange<int, 4, 32, 800, cub::WARP_EXCHANGE_SMEM> w;", "CUB_VERSION < 300000"),
        ("cub::DispatchSelectIf<A, B, C, D, E, F, int, true> d;", "is `SelectImpl SelectionOpt`"),
        ("cub::DispatchScan<In, Out, Op, Init, int, Sum> scan;", "must be unsigned"),
        ("cub::CachingDeviceAllocator pool(a, b, c, d, e, f);", "-DCUB_DEBUG_LOG"),
    ],
)
def test_advice(tmp_path, source, advice):
    (finding,) = report_of(tmp_path, {"a.cu": source})
    assert finding.fix is None
    assert advice in finding.message


@pytest.mark.parametrize(
    "source",
    [
        "cub::WarpExchange<int, 4, 32, cub::WARP_EXCHANGE_SHUFFLE> w;",
        "cub::TilePrefixCallbackOp<int, Op, State, Delay> op;",
        "cub::DispatchRadixSort<cub::SortOrder::Ascending, int, int, int> d;",
        "cub::CachingDeviceAllocator make(int a, int b, int c, int d, int e, int f);",
        "struct Own : cub::Traits<int> { static const int CATEGORY = 1; };\nint c = Own::CATEGORY;",
        "template <class Traits> bool f() { cub::NullType n; return Traits::PRIMITIVE; }",
        "using P = std::plus<int>;\nthrust::plus<int> p;\nP::result_type r;",
        "#if CUB_VERSION < 300200\ncub::AgentSmallAndMediumSegmentedSortPolicy<1> p;\n#endif",
        "using Size = size_t;\ncub::DispatchScan<In, Out, Op, Init, Size> scan;",
        "at::cuda::std::string s;",
        in_kernel("cub::DeviceReduce::Sum(t, n, Wrap<A, B>(a), b, p, s);"),
    ],
)
def test_what_cccl_3_takes_is_left_alone(source):
    assert_unchanged("cccl3", source)


def test_an_alias_is_followed_into_a_file_that_does_not_name_cub(tmp_path):
    files = {
        "a.h": "template <class T> using Kind = cub::Traits<T>;\n",
        "b.cu": "bool b = Kind<int>::PRIMITIVE;\n",
    }
    assert [finding.path for finding in report_of(tmp_path, files)] == ["b.cu"]


def test_the_debug_flag_is_known_by_its_position():
    call = "using D = cub::DeviceReduce; D::Sum(t, n, a, b, p, s%s);"
    assert_rewrites("cccl3", in_kernel(call % ", verbose"), in_kernel(call % ""), fix="safe")


OPTIONAL = "#include <thrust/optional.h>\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.cu": "int f(thrust::optional<int> v) { return *v.map(g); }"}, "a.cu:1 uses `map`"),
        ({"a.cu": "thrust::optional<int&> v = thrust::nullopt;"}, "a.cu:1 holds a reference"),
        ({"a.cu": "using Ref = int&;\nthrust::optional<Ref> v;"}, "a.cu:2 holds a reference"),
        (
            {
                "gpu.h": OPTIONAL,
                "a.h": "struct S { thrust::optional<int> slot = thrust::nullopt; };",
                "b.cu": "int f(S* s) { return *s->slot.take(); }",
            },
            "b.cu:1 uses `take`",
        ),
        (
            {"a.h": "struct F : thrust::unary_function<int, int> {};", "b.cu": "F::result_type r;"},
            "b.cu:1 uses its `result_type`",
        ),
        (
            {
                "a.cu": "struct F : thrust::unary_function<A, B> {};\n"
                "void f(thrust::unary_function<A, B>&);"
            },
            "on line 2 it is no base class",
        ),
        ({"a.cu": "using I = cub::CountingInputIterator<int>;\nI::self_type i;"}, "`self_type`"),
    ],
)
def test_a_class_stays_everywhere_if_a_member_would_go(tmp_path, files, reason):
    found = report_of(tmp_path, files)
    assert found
    assert all(finding.fix is None and reason in finding.message for finding in found)


BOX = "template <class T> struct Box { thrust::optional<T> slot; int get(); };\n"


@pytest.mark.parametrize(
    "source",
    [
        "void f() { using R = int&; thrust::optional<R> v; }",
        "void f() { typedef int const& R; thrust::optional<R> v; }",
        "template <class T> using Ref = T&;\nthrust::optional<Ref<int>> v;",
        "template <class T> using Maybe = thrust::optional<T>;\nMaybe<int&> v;",
        BOX + "template <class U> struct Outer { Box<U> box; };\nOuter<int&> v;",
        "using R = int&;\ntemplate <class T = R> struct Box { thrust::optional<T> slot; };",
        "template <class T> struct Box { void f(); };\nBox<int&> box;\n"
        "template <class U> void Box<U>::f() { thrust::optional<U> v; }",
        "template <class T> void g() { thrust::optional<T> v; }\nvoid f() { g<int&>(); }",
        "using thrust::optional;\noptional<int&> v;",
        "#define MAYBE(T) thrust::optional<T>\nvoid f() { MAYBE(int&) v; }",
        "#define MAYBE thrust::optional\nMAYBE<int&> v;",
        "#define REF int&\nthrust::optional<REF> v;",
        "auto v = thrust::make_optional<int&>(i);",
    ],
)
def test_an_optional_reference_stays_however_it_is_spelled(tmp_path, source):
    found = report_of(tmp_path, {"a.cu": source})
    assert found
    assert all(finding.fix is None and "holds a reference" in finding.message for finding in found)


@pytest.mark.parametrize(
    ("source", "safety"),
    [
        ("void f(int* p) { thrust::optional<decltype(*p)> v; }", "review"),
        ("thrust::optional<std::add_lvalue_reference_t<int>> v;", "review"),
        ("template <class I> void f() { thrust::optional<typename I::reference> v; }", "review"),
        ("template <class T> void f(T&& t) { thrust::optional<T> v; }", "review"),
        ("template <class T> void f(T&& t) { thrust::optional<std::decay_t<T>> v; }", "safe"),
        ("template <class I> void f() { thrust::optional<typename I::value_type> v; }", "safe"),
        ("thrust::optional<std::pair<int&, size_t>> v;", "safe"),
        ("struct M { int map(); };\nint f(thrust::optional<M> v) { return (*v).map(); }", "safe"),
        (BOX + "Box<int*> box;", "safe"),
    ],
)
def test_an_optional_of_a_computed_type_may_hold_a_reference(tmp_path, source, safety):
    assert [f.fix.safety for f in report_of(tmp_path, {"a.cu": source})] == [safety]


@pytest.mark.parametrize(
    "source",
    [
        "void f() { auto v = thrust::make_optional(1); v.map(g); }",
        "#define MAYBE thrust::optional<int>\nvoid f(MAYBE v) { v.map(g); }",
        "void f(std::vector<thrust::optional<int>> v) { v[0].map(g); }",
        "void f(std::unique_ptr<thrust::optional<int>> v) { v->map(g); }",
        "template <class T> struct B { T v; };\nB<thrust::optional<int>> b;\nint n = b.v.map(g);",
        "struct D : thrust::optional<int> { void f() { map(g); } };",
        "struct D : thrust::optional<int> { void f(); };\nvoid D::f() { this->map(g); }",
        "void f(thrust::optional<int> a, thrust::optional<int> b) { (c ? a : b).map(g); }",
        "#define X(i) i->x\nint f(It it) { return X(it); }",
        "#define X it->x\nint f(It it) { return X; }",
        "int f(It it) { auto get = [](auto i) { return i->x; }; return get(it); }",
        "int f(It it) { return it.operator->()->x; }",
        "int f(std::vector<It> v) { return v[0]->x; }",
        "template <class T> int g(T t) { auto u = t + 1; return u->x; }\n"
        "int f(It it) { return g(it); }",
        "template <class T> struct B { T t; int g() { return t->x; } };\nB<It> b;",
    ],
)
def test_a_missing_member_is_seen_however_its_holder_is_spelled(tmp_path, source):
    source = source.replace("It", "cub::ConstantInputIterator<P>")
    found = report_of(tmp_path, {"a.cu": source})
    assert found
    assert all(finding.fix is None or finding.fix.safety == "review" for finding in found)


@pytest.mark.parametrize(("other", "safety"), [("hipcub", "safe"), ("host", "review")])
def test_a_namespace_alias_with_two_meanings(tmp_path, other, safety):
    header = f"#if GPU\nnamespace lib = cub;\n#else\nnamespace lib = {other};\n#endif\n"
    (finding,) = report_of(tmp_path, {"a.h": header, "b.cu": '#include "a.h"\nlib::Sum sum;'})
    assert finding.fix.safety == safety


def test_a_deduced_result_takes_the_class_to_another_file(tmp_path):
    files = {
        "a.h": "inline auto one() { return thrust::make_optional(1); }",
        "b.cu": "void f() { auto v = one(); v.map(g); }",
    }
    (finding,) = report_of(tmp_path, files)
    assert "b.cu:1 may use its `map`" in finding.fix.summary


@pytest.mark.parametrize(
    ("header", "use"),
    [
        ("namespace gpu = cub;", "gpu::KernelConfig config;"),
        ("using namespace cub;", "KernelConfig config;"),
        ("namespace cc = thrust::cuda_cub;", "auto l = cc::launcher::triple_chevron(1, 1);"),
        ("using namespace thrust::cuda_cub;", "auto l = launcher::triple_chevron(1, 1);"),
        ("using namespace thrust;", "auto l = cuda_cub::launcher::triple_chevron(1, 1);"),
        ("using cub::WarpMergeSort;", "WarpMergeSort<int, 4, 32, int, 800> sort;"),
        ("#define EXCHANGE cub::WarpExchange", "EXCHANGE<int, 4, 32, 800> exchange;"),
        ("constexpr int kSm = 800;", "cub::WarpExchange<int, 4, 32, kSm> exchange;"),
        ("", "template <int A> using W = cub::WarpExchange<int, 4, 32, A>;"),
        ("#define TRAITS(T) cub::Traits<T>", "bool f() { return TRAITS(int)::PRIMITIVE; }"),
        ("#define TRAITS cub::Traits", "bool b = TRAITS<int>::PRIMITIVE;"),
        ("struct B : cub::Traits<int> {};", "struct D : B { cub::NullType n{PRIMITIVE}; };"),
    ],
)
def test_a_name_is_found_through_what_a_header_calls_it(tmp_path, header, use):
    files = {"a.h": f"{header}\n", "b.h": '#include "a.h"\n', "c.cu": f'#include "b.h"\n{use}\n'}
    assert [(f.path, f.line) for f in report_of(tmp_path, files)] == [("c.cu", 2)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.h": "using namespace cub;", "b.cu": "KernelConfig config;"},
        {"a.h": "void f() { using namespace cub; }", "b.cu": '#include "a.h"\nKernelConfig c;'},
        {
            "a.h": "using namespace cub;\nstruct S { int Max(); int f(); };",
            "b.cu": '#include "a.h"\nint S::f() { return Max(); }',
        },
        {"a.cu": "template <Algorithm A> using W = cub::WarpExchange<int, 4, 8, A>;"},
    ],
)
def test_a_short_name_that_is_not_the_removed_one(tmp_path, files):
    assert report_of(tmp_path, files) == []


def test_a_template_that_may_use_a_missing_member_makes_it_review(tmp_path):
    files = {
        "a.cu": "int f(thrust::optional<int> v) { return outer(v); }",
        "b.h": "template <class T> int outer(T t) { return inner(1, t); }",
        "c.h": "template <class T> int inner(int n, T t) { return t.map_or(g, n); }",
    }
    (finding,) = report_of(tmp_path, files)
    assert "review: c.h:1 may use its `map_or`" in finding.fix.summary


def test_a_derived_class_takes_the_members_into_a_template(tmp_path):
    files = {
        "a.h": "struct Halve : thrust::unary_function<int, double> {};",
        "b.cu": "using Step = Halve;\nApply<Step> apply;",
        "c.h": "template <class F> struct Apply { typename F::result_type last; };",
        "d.h": "template <class Engine> struct Other { typename Engine::result_type seed; };",
    }
    (finding,) = report_of(tmp_path, files)
    assert finding.fix.summary.endswith("(review: c.h:1 may use its `result_type`)")


def test_the_same_member_of_another_class_is_no_obstacle(tmp_path):
    files = {
        "a.cu": "void f(thrust::optional<int> v, Grid g, absl::Mutex a, cub::Mutex m) {\n"
        "  g.map(1); a.Lock(); m.Lock();\n}\n",
        "b.h": "template <class T> int other(T t) { return t.map(1); }",
    }
    assert apply_fixes(write_tree(tmp_path, files), select=("cccl3",), fixes="safe").remaining == []
    assert "g.map(1); a.Lock(); m.lock();" in (tmp_path / "a.cu").read_text()


def test_an_arrow_on_an_iterator_becomes_a_dereference():
    assert_rewrites(
        "cccl3",
        "int f(cub::ConstantInputIterator<P> it, P* p) { return it->x + p->x; }",
        "#include <thrust/iterator/constant_iterator.h>\n"
        "int f(thrust::constant_iterator<P> it, P* p) { return (*it).x + p->x; }",
        fix="safe",
    )


def test_members_are_renamed_in_every_file():
    assert_rewrites(
        "cccl3",
        {
            "a.h": "struct S { cub::ArrayWrapper<int, 2> pair; };\nusing Two = cub::Int2Type<2>;",
            "b.cu": "int f(S s) { return s.pair.array[Two::VALUE - 1]; }",
        },
        {
            "a.h": "#include <cuda/std/array>\n#include <cuda/std/type_traits>\n"
            "struct S { ::cuda::std::array<int, 2> pair; };\n"
            "using Two = ::cuda::std::integral_constant<int, 2>;",
            "b.cu": "int f(S s) { return s.pair[Two::value - 1]; }",
        },
        fix="safe",
    )


def test_one_use_that_needs_an_alias_of_another_type_gives_it_to_all(tmp_path):
    files = {
        "a.h": "template <int N> int size(cub::ArrayWrapper<int, N> values) { return N; }\n",
        "b.cu": "int n = size(cub::ArrayWrapper<int, 2>());\n",
    }
    apply_fixes(write_tree(tmp_path, files), select=("cccl3",), fixes="safe")
    assert all("cub_compat::ArrayWrapper" in (tmp_path / name).read_text() for name in files)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (
            "struct Rows { int operator[](int); };\ncub::TransformInputIterator<int, Op, Rows> i;",
            "traits",
        ),
        (
            "template <> struct cub::FpLimits<H> {};\nH h = cub::FpLimits<H>::Max();",
            "numeric_limits",
        ),
        ("void f(thrust::optional<int> v) { v.or_else(g); }", "`or_else`"),
        ("using namespace std;\nusing namespace thrust;\noptional<int> v;", "standard library's"),
    ],
)
def test_needs_review(tmp_path, source, reason):
    fix = report_of(tmp_path, {"a.cu": source})[-1].fix
    assert fix.safety == "review"
    assert reason in fix.summary


def test_many_aliases_of_one_name_that_lead_back_to_it(tmp_path):
    aliases = "".join(f"namespace n{n} {{ using Kind = n{n + 1}::Kind; }}\n" for n in range(40))
    files = {"a.h": aliases, "b.cu": "bool b = n0::Kind::PRIMITIVE;\ncub::Sum sum;\n"}
    assert [finding.line for finding in report_of(tmp_path, files)] == [2]
