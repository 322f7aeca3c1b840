import re
import subprocess

import pytest

from cpprewrite.testing import assert_example, assert_rewrites, assert_unchanged, findings
from support import NVCC, apply_fixes, needs_nvcc, write_tree

RULE = "mixed-precision"
PRELUDE = """\
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using real = half;
struct Block { real scale; __half2 pair; };
__device__ void put(__half value);
"""
PARAMETERS = "half h, half g, nv_bfloat16 b, float f, double d, int i, half* p, Block k"
STRICT_FLAGS = [
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
]
H, G, B = "__half2float(h)", "__half2float(g)", "__bfloat162float(b)"
SAFE = {
    "f = h * f;": f"f = {H} * f;",
    "f = b / h;": f"f = {B} / {H};",
    "i = h < 0.5f && b != d;": f"i = {H} < 0.5f && {B} != d;",
    "i = h > 0;": f"i = {H} > 0;",
    "f = h * f + g - b;": f"f = {H} * f + {G} - {B};",
    "f = -h + f;": f"f = -{H} + f;",
    "f = h * g + f;": "f = __half2float(__hmul(h, g)) + f;",
    "f = (h - -g) * f;": "f = __half2float(__hsub(h, __hneg(g))) * f;",
    "f = (i ? h : g) * f;": "f = __half2float(i ? h : g) * f;",
    "f = i ? h : 0.f;": f"f = i ? {H} : 0.f;",
    "f += p[i++] * *p * f;": "f += __half2float(__hmul(p[i++], *p)) * f;",
    "f += h;": f"f += {H};",
    "f = k.scale * f + k.pair.y;": "f = __half2float(k.scale) * f + __half2float(k.pair.y);",
    "f = __ldg(p) * expf(h * f);": f"f = __half2float(__ldg(p)) * expf({H} * f);",
    "f = __float2half(f) * f;": "f = __half2float(__float2half(f)) * f;",
    "f = h * sqrt(f);": f"f = {H} * sqrt(f);",
    "atomicAdd(p, h * f);": f"atomicAdd(p, __float2half({H} * f));",
    "f = __hadd(h * f, g) * f;": f"f = __half2float(__hadd(__float2half({H} * f), g)) * f;",
    "p[i] = h * f;": f"p[i] = __float2half({H} * f);",
    "b = (h + d);": f"b = __double2bfloat16({H} + d);",
    "const half r = h * f;": f"const half r = __float2half({H} * f);",
    "half r(h * f);": f"half r(__float2half({H} * f));",
    "half r[] = {b * f};": f"half r[] = {{__float2half({B} * f)}};",
    "auto r = h * f; f = r * b;": f"auto r = {H} * f; f = r * {B};",
    "put(h * f);": f"put(__float2half({H} * f));",
    "g = static_cast<half>(h * f);": f"g = __float2half({H} * f);",
    "g = (half)(h * f);": f"g = __float2half({H} * f);",
    "g = __half(h * f);": f"g = __float2half({H} * f);",
    "g = __float2half(h * f);": f"g = __float2half({H} * f);",
    "return(h * f);": f"return __float2half({H} * f);",
}
REVIEW = {
    "h += f;": f"h = __float2half({H} + f);",
    "h -= f * b;": f"h = __float2half({H} - f * {B});",
    "b *= h + f;": f"b = __float2bfloat16({B} * ({H} + f));",
    "p[i] /= d;": "p[i] = __double2half(__half2float(p[i]) / d);",
    "h += b;": f"h = __float2half({H} + {B});",
}


def program(*bodies):
    return PRELUDE + "".join(
        f"__device__ half f{n}({PARAMETERS}) {{ {body} return h; }}\n"
        for n, body in enumerate(bodies)
    )


def test_example():
    assert_example(RULE)


@pytest.mark.parametrize(("cases", "fix"), [(SAFE, "safe"), (REVIEW, "review")])
def test_rewrites(cases, fix):
    assert_rewrites(RULE, program(*cases), program(*cases.values()), fix=fix)


@needs_nvcc
def test_nvcc_rejects_each_case_and_accepts_each_fix(tmp_path):
    def errors(*flags):
        command = [NVCC, "-arch=sm_80", "-rdc=true", "-ptx", "-w", *flags, "a.cu"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        lines = {int(line) for line in re.findall(r"a\.cu\((\d+)\): error", result.stderr)}
        assert bool(lines) == bool(result.returncode), result.stderr
        return lines

    write_tree(tmp_path, {"a.cu": program(*SAFE, *REVIEW)})
    first = PRELUDE.count("\n") + 1
    assert errors() >= set(range(first, first + len(SAFE)))
    apply_fixes(tmp_path, select=(RULE,))
    assert errors() == errors(*STRICT_FLAGS) == set()


@pytest.mark.parametrize(
    "source",
    [
        program("g = h * g; h += g; h += 1; f = f * d; p = p + i; i = p == nullptr;"),
        program("f = __half2float(h) * f + float(b) * (float)g;"),
        "__device__ float f(at::Half h, float f) { return h * f; }",
        "struct half { float operator*(float); };\nfloat f(half h, float f) { return h * f; }",
        "__device__ float f(half_float::half h, float f) { return h * f; }",
        "template <class T> T f(half h, T t) { return h * t; }\nhalf g(half h) { return f(h, h); }",
        "template <class T> T f(half h, T t) { if constexpr (is_half<T>) return h * t; }",
        "float f(half h, at::PackedTensorAccessor32<at::Half, 1> a) { return h * a[0]; }",
        "half f(cuda::std::span<half> s, thrust::device_ptr<half> p) { return s[0] + *p; }",
        "struct Array { Array operator[](int); };\nvoid f(half h, Array a) { h * a[0]; }",
        "float operator*(const __half& a, float b);\nfloat f(half h, float f) { return h * f; }",
        {"ascend.cpp": "__global__ __aicore__ void f(half h, float f) { f = h * f; }"},
    ],
)
def test_left_alone(source):
    assert_unchanged(RULE, source)


def test_a_target_with_side_effects_is_not_repeated():
    (finding,) = findings(RULE, program("*p++ += f;"))
    assert finding.fix is None
    assert "would run twice" in finding.message


def test_one_finding_for_an_expression():
    (finding,) = findings(RULE, program("f = h * f + g * f;"))
    assert "mixes `__half` and `float`" in finding.message


LIBRARIES = """\
#include <cub/block/block_reduce.cuh>
#include <cub/iterator/arg_index_input_iterator.cuh>
#include <cub/iterator/cache_modified_input_iterator.cuh>
#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <thrust/device_ptr.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
struct Twice { __device__ float operator()(float x) const { return 2 * x; } };
using Reduce = cub::BlockReduce<float, 32>;
using Floats = thrust::device_ptr<float>;
struct Params { cuda::std::span<const float> scales; };
using namespace nvcuda;
"""
# Each declares `x`, and makes a number from it that is no `__half`.
OPERANDS = [
    ("thrust::device_ptr<float> x", "x[i]"),
    ("Floats x", "*(x + i)"),
    ("Floats x", "x.get()[i]"),
    ("Floats x", "thrust::raw_pointer_cast(x)[i]"),
    ("Floats::value_type x", "x"),
    ("float* x", "thrust::device_pointer_cast(x)[i]"),
    ("thrust::constant_iterator<double> x", "*x++"),
    ("thrust::counting_iterator<int> x", "x[i]"),
    ("thrust::transform_iterator<Twice, float*> x", "x[i]"),
    ("thrust::transform_iterator<Twice, float*, double, double> x", "x[i]"),
    ("thrust::permutation_iterator<float*, int*> x", "x[i]"),
    ("float* x", "thrust::make_transform_iterator(x, Twice())[i]"),
    ("float* x", "thrust::get<1>(thrust::make_zip_iterator(bias, x)[i])"),
    ("cub::CacheModifiedInputIterator<cub::LOAD_LDG, float> x", "x[i]"),
    ("cub::ArgIndexInputIterator<float*> x", "x[i].value"),
    ("cub::DoubleBuffer<float> x", "x.Current()[i]"),
    ("Reduce::TempStorage& x", "Reduce(x).Sum(1.f)"),
    ("cuda::std::span<float> x", "x.subspan(1).front()"),
    ("Params x", "x.scales[i]"),
    ("cuda::std::mdspan<float, cuda::std::dextents<int, 2>> x", "x(i, i)"),
    ("cuda::std::array<float4, 2> x", "x[i].w"),
    ("half2 x", "__half22float2(x).y"),
    ("cudaTextureObject_t x", "tex1Dfetch<float>(x, i)"),
    ("wmma::fragment<wmma::accumulator, 16, 16, 16, float> x", "x.x[i]"),
]


def with_operands(bias):
    return LIBRARIES + "".join(
        f"__device__ float f{n}({declared}, half* bias, int i) {{ return {value} + {bias}; }}\n"
        for n, (declared, value) in enumerate(OPERANDS)
    )


def test_operands_from_libraries():
    assert_rewrites(
        RULE, with_operands("bias[i]"), with_operands("__half2float(bias[i])"), fix="safe"
    )


@needs_nvcc
def test_nvcc_rejects_each_library_operand_and_accepts_each_fix(tmp_path):
    fixed = with_operands("__half2float(bias[i])").removeprefix(LIBRARIES)
    write_tree(tmp_path, {"a.cu": f"{with_operands('bias[i]')}namespace fixed {{\n{fixed}}}"})
    command = [NVCC, "-std=c++17", "-arch=sm_80", "-ptx", "-w", "a.cu"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    lines = {int(line) for line in re.findall(r"a\.cu\((\d+)\): error", result.stderr)}
    first = LIBRARIES.count("\n") + 1
    assert lines == set(range(first, first + len(OPERANDS))), result.stderr


@pytest.mark.parametrize(
    ("declared", "body"),
    [
        ("cub::TransformInputIterator<half, Op, int*> x", "f = %s * f;|x[0]"),
        ("thrust::device_vector<half> x", "f = %s * f;|x.begin()[1]"),
        ("thrust::device_vector<half>::iterator x", "f = %s * f;|*x"),
        ("cuda::std::span<half> x", "for (auto v : x) f = %s * f;|v"),
        ("at::PackedTensorAccessor32<float, 2> x, half h", "auto r = x[0]; f = r[1] + %s;|h"),
        ("at::Tensor x, half h", "auto a = x.packed_accessor32<float, 2>(); f = a[0][1] + %s;|h"),
        (
            "int* x, half h",
            "auto i = thrust::make_transform_iterator(x, [](int v) { return v * 2.f; });"
            " f = *i + %s;|h",
        ),
    ],
)
def test_more_operands_from_libraries(declared, body):
    template, operand = body.split("|")
    source = f"void g({declared}, float f) {{ {template} }}"
    assert_rewrites(RULE, source % operand, source % f"__half2float({operand})", fix="safe")


KERNEL = "template <class It> __global__ void add(It it, half* bias) { bias[0] = %s; }\n"
LAUNCH = (
    "template <class T> void run(T* x, half* b) { add<<<1, 1>>>(thrust::device_ptr<T>(x), b); }\n"
)


def test_a_template_has_the_types_of_its_callers():
    callers = {"b.cu": LAUNCH + "void go(float* x, half* b) { run(x, b); }"}
    assert_rewrites(
        RULE,
        {"a.cuh": KERNEL % "it[0] + bias[0]", **callers},
        {"a.cuh": KERNEL % "__float2half(it[0] + __half2float(bias[0]))"},
        fix="review",
    )


GENERIC = "template <class A, class B> __global__ void add(A a, B* b) { float f = %s; }\n"
ADD = "#define ADD(a, b) ((a) + (b))\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (GENERIC % "a[0] + b[0]", "in some instances"),
        (GENERIC % "b[0] * 0.5f", "in some instances"),
        (ADD + "float f(half h, float x) { return ADD(x, h); }", "expands to"),
        (ADD + "#define SUM ADD(x, h)\nfloat f(half h, float x) { return SUM; }", "expands to"),
    ],
)
def test_generic_code_that_is_given_16_bits_gets_no_fix(source, message):
    launch = "\nvoid go(thrust::device_ptr<float> a, half* b) { add<<<1, 1>>>(a, b); }"
    (finding,) = findings(RULE, source + launch)
    assert (finding.confidence, finding.fix) == ("medium", None)
    assert message in finding.message


@pytest.mark.parametrize(
    "source",
    [
        GENERIC % "a[0] + b[0]" + "void go(half* h, float* f) { add(h, h); add(f, f); }",
        GENERIC % "0; if constexpr (wide<B>) f = b[0] * f" + "void go(half* h) { add(h, h); }",
        ADD + "half f(half h, float x) { x = ADD(x, x); return ADD(h, h); }",
        "#define LOOP LOOP + 1\nhalf f(half h) { return LOOP; }",
    ],
)
def test_generic_code_that_mixes_nothing(source):
    assert findings(RULE, source) == []


def test_an_argument_of_a_macro_is_reported_once():
    source = ADD + "float f(half h, float x) { return ADD(%s * x, x); }"
    assert_rewrites(RULE, source % "h", source % "__half2float(h)", fix="safe")
    assert len(findings(RULE, source % "h")) == 1


def test_instances_that_differ_get_no_fix():
    source = KERNEL % "it[0] + bias[0]" + LAUNCH
    (finding,) = findings(RULE, source + "void go(float* x, half* b) { run(x, b); run(b, b); }")
    assert (finding.confidence, finding.fix) == ("medium", None)
    assert "`__half` and `float` in some instances" in finding.message


@pytest.mark.parametrize(
    "source",
    [
        KERNEL % "it[0] + bias[0]",
        "float f(half h, other::Iterator it) { return it[0] * 2 + h; }",
        "float f(half h, outside_real x) { return x * h; }",
    ],
)
def test_a_type_that_stays_unknown_is_reported(source):
    (finding,) = findings(RULE, source)
    assert (finding.confidence, finding.fix) == ("low", None)
    assert "whose type is unknown" in finding.message


def test_libclang_types_what_lies_outside_the_root(tmp_path):
    outside = """\
struct __half { __half(); __half(float); operator float() const; operator int() const; };
__half operator+(const __half&, const __half&);
typedef float real;
struct Rows { float operator[](int) const; };
struct Own {};
Own operator+(Own, __half);
"""
    source = """\
#include <outside.h>
float f(Rows rows, __half* bias) { return rows[0] + bias[0]; }
float g(real x, __half h) { return x + h; }
Own h(Own x, __half h) { return x + h; }
"""
    write_tree(tmp_path, {"lib/outside.h": outside, "src/a.cc": source})
    flags = (f"-I{tmp_path / 'lib'}",)
    assert apply_fixes(tmp_path / "src", select=(RULE,), compile_flags=flags).remaining == []
    assert (tmp_path / "src/a.cc").read_text().count("+ __half2float(") == 2


def test_a_half_of_another_namespace_does_not_hide_cudas():
    other = {"half.hpp": "namespace ieee { class half {}; }\nusing Small = ieee::half;"}
    source = "float f(half* p, Small s, float f) { return %s * f + s * f; }"
    after = {"a.cu": source % "__half2float(p[0])"}
    assert_rewrites(RULE, {"a.cu": source % "p[0]", **other}, after, fix="safe")
    assert_unchanged(RULE, {"a.cu": "using namespace ieee;\n" + source % "p[0]", **other})


def test_an_alias_that_is_half_in_some_builds_gets_no_fix():
    (finding,) = findings(
        RULE,
        """
        #ifdef SMALL
        typedef half real;
        #else
        typedef float real;
        #endif
        struct Block { real scale; };
        float f(Block* b, float f) { return b->scale * f; }
        #ifndef SMALL
        float g(real* p, float f) { return p[0] * f; }
        #endif
        """,
    )
    assert (finding.line, finding.confidence, finding.fix) == (7, "medium", None)
