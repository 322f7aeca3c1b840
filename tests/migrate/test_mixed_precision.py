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
        "template <class T> __device__ T f(half h, T t) { return h * t; }",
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
