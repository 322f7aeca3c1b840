"""Bit-fields, enums and data models, with a compiler as the judge."""

import random
import shutil
import subprocess

import pytest

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax import shapes

TARGETS = {"LP64": "x86_64-linux-gnu", "LLP64": "x86_64-w64-windows-gnu"}
INTEGERS = {
    "signed char": 8, "unsigned short": 16, "int": 32, "unsigned": 32, "long": 32,
    "unsigned long": 32, "long long": 64, "uint64_t": 64, "int64_t": 64, "size_t": 64,
    "ptrdiff_t": 64, "Word": 32,
}  # fmt: skip
LITERALS = [
    "1", "1u", "1L", "1ul", "1LL", "2147483648", "0x80000000", "0x80000000L", "2147483648L",
    "0x100000000L", "4294967296ul", "LONG_MAX", "ULONG_MAX", "sizeof(int)",
]  # fmt: skip
VALUES = [
    "3", "-1", "0x7fffffff", "0xffffffff", "1u << 31", "1 << 31", "~0u", "~0ul >> 1", "1LL << 40",
    "kWidth * 2", "HIGH_BIT | 1", "(unsigned)-2", "static_cast<int>(0x80000000)", "-7 / 2 % 2",
]  # fmt: skip
PRELUDE = """#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#define HIGH_BIT (1u << 31)
typedef unsigned long Word;
constexpr int kWidth = 5;
template <class T> T same(T value) { return value; }
"""
JUDGE = """template <class T> constexpr int shape() { return sizeof(T) * (T(-1) < T(0) ? -8 : 8); }
"""


def program(rng):
    """Declarations, the parameters of a function, and operands that use them."""
    lines, parameters, operands = [], ["Fields s"], list(LITERALS)
    for i, type_ in enumerate(INTEGERS):
        parameters.append(f"{type_} v{i}")
        operands.append(f"v{i}")
    for i in range(30):
        base = rng.choice(["", "", f": {rng.choice(list(INTEGERS))}"])
        body = f"{{ A{i} = {'3' if base else rng.choice(VALUES)}, B{i}, C{i} = A{i} & 1 }}"
        named = [f"enum E{i} {base} {body};", f"typedef enum {base} {body} E{i};"]
        lines.append(rng.choice([*named, f"enum {base} {body};"]))
        operands += [f"A{i}", f"B{i}"]
        if lines[-1] in named:
            parameters.append(f"E{i} e{i}")
            operands.append(f"e{i}")
    lines.append("struct Fields {")
    for i in range(30):
        type_, bits = rng.choice(list(INTEGERS.items()))
        width = rng.choice([1, "kWidth", "sizeof(short) * 4", bits - 1, bits, min(bits, 32)])
        lines.append(f"  {type_} f{i} : {width}, whole{i};")
        operands += [f"s.f{i}", f"s.whole{i}", f"same(s.f{i})", f"(s.f{i} = 1)"]
    return "\n".join([*lines, "};"]), ", ".join(parameters), operands


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang++")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("model", TARGETS)
def test_arithmetic_has_the_type_that_a_compiler_gives(facts_of, model, seed):
    rng = random.Random(seed)
    declarations, parameters, operands = program(rng)
    expressions = [f"~{operand}" for operand in operands] + [
        f"{rng.choice(operands)} {rng.choice(['+', '*', '&', '>>'])} {rng.choice(operands)}"
        for _ in range(200)
    ]
    head = f"{PRELUDE}{declarations}\nvoid f({parameters}) {{\n"
    source = head + "".join(f"use({each});\n" for each in expressions) + "}"
    facts = facts_of({"a.cc": source}, {"target": {"data_model": model}})
    calls = [n for n in facts.view.open("a.cc").root.walk() if shapes.callee_name(n) == "use"]
    claims = []
    for expression, call in zip(expressions, calls, strict=True):
        type_ = facts.type_of(shapes.arguments(call)[0])
        shape = -type_.bits if type_.signed else type_.bits
        claims.append(f"static_assert(shape<decltype({expression})>() == {shape});\n")
    command = ["clang++", f"--target={TARGETS[model]}", "-std=c++20", "-ffreestanding", "-w"]
    judged = subprocess.run(
        [*command, "-nostdlibinc", "-fsyntax-only", "-xc++", "-"],
        input=JUDGE + head + "".join(claims) + "}",
        capture_output=True,
        text=True,
    )
    assert judged.returncode == 0, judged.stderr + declarations


def test_a_bit_field_tells_its_width_and_a_copy_has_none(facts_of):
    source = """struct S { unsigned a : 5; int b : 3 = 1; };
void f(S s) { auto copy = s.a; use(s.a, s.b, copy, s.a++); }"""
    facts = facts_of({"a.cc": source})
    call = next(n for n in facts.view.open("a.cc").root.walk() if shapes.callee_name(n) == "use")
    found = [(t.width, t.limits) for t in map(facts.type_of, shapes.arguments(call))]
    assert found == [(5, (0, 31)), (3, (-4, 3)), (0, (0, 2**32 - 1)), (0, (0, 2**32 - 1))]


def test_a_width_that_is_out_of_view_leaves_the_promotion_unknown(mistyped):
    source = """template <int N> struct S { unsigned a : N; int b : N; unsigned c : 1 / 0; };
void f(S<3> s) { is("u32", s.a); is("?", s.a + 1); is("i32", s.b + 1); is("?", +s.c); }"""
    assert not mistyped(source)


def test_scoped_opaque_and_circular_enums(mistyped):
    source = """enum class Mode : long { kOn }; enum Opaque : unsigned; enum Loop { X = Y, Y = X };
void f(Opaque o) {
  is("Mode", Mode::kOn); is("?", Mode::kOn | Mode::kOn); is("u32", o + 1); is("Loop", X);
}"""
    assert not mistyped(source)


def test_an_unknown_data_model_is_refused(facts_of):
    with pytest.raises(CppRewriteError, match="'ILP32'; use LP64 or LLP64"):
        facts_of({}, {"target": {"data_model": "ILP32"}})
