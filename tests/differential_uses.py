"""Generates programs that put a size to uses that may depend on its width.

They have no exact twin: at small shapes, what a program gave before its `safe` fixes is the truth.
"""

import random
from typing import NamedTuple

SHAPES = [(0, 1, 1), (1, 1, 1), (3, 1, 2), (6, 7, 3), (40, 2, 33), (70_000, 70_000, 1)]
SUPPORT = r"""#pragma once
#include <chrono>
#include <cstring>
#include <limits>
#include <sstream>
#include <type_traits>
#include "tensor.h"

inline int64_t digest(const char* text) {
  int64_t sum = 0;
  for (; *text; ++text) sum = (sum * 31 + *text) % 1000003;
  return sum;
}
inline void bump(int* p) { ++*p; }
inline void bump(unsigned* p) { ++*p; }
inline int64_t tagged(int) { return 1; }
inline int64_t tagged(unsigned) { return 2; }
inline int64_t tagged(long) { return 3; }
inline int64_t tagged(unsigned long) { return 4; }
template <class V> int64_t width_of(const V& v) { return sizeof v; }
template <class V> int64_t advance(V v) { return sizeof(V); }
template <class... V> int64_t packed(V... v) { return (sizeof(V) + ...); }
template <class V> V bucket_of(V v) { return v % 7u; }
template <class V> V half_before(V v) { return (v - 1) / 2; }
template <class V> V top_of(V v) { return v << 28 >> 28; }
template <class V> V largest(V v) { return v + std::numeric_limits<V>::digits; }
template <class V> V digits_of(V v) { using Own = V; return v + sizeof(Own); }
template <class V> bool is_none(V v) { return v == 0xFFFFFFFFu; }
template <class V> V blocks(V v) { return (v + 255) / 256; }

struct Archive {
  int64_t bytes = 0;
  template <class V> Archive& operator<<(const V& v) { bytes += sizeof v; return *this; }
  template <class V> Archive& operator&(V& v) { bytes += sizeof v; return *this; }
  template <class V> Archive& operator+=(V v) { bytes += sizeof v; return *this; }
  template <class V> Archive& operator=(V v) { bytes = sizeof v; return *this; }
  template <class V> int64_t operator[](V v) { return sizeof v; }
  template <class V> int64_t operator()(V v) { return sizeof v; }
  template <class V> bool operator<(V v) { return sizeof v == 4; }
};
struct Wire { int64_t bytes = 0; };
template <class V> Wire& operator<<(Wire& out, V v) { out.bytes += sizeof v; return out; }
template <class V> int64_t operator*(V v, const Wire&) { return sizeof v; }
template <class V> int64_t saved(V v) { Archive out; out << v; return out.bytes; }
struct Table {
  Archive cell;
  auto& operator[](const char*) { return cell; }
};
struct Boxed {
  template <class V> explicit Boxed(V v) : bytes(sizeof v) {}
  int64_t bytes;
};
using Ticks = std::chrono::duration<int>;

#define SPELLED(e) (digest(#e) + (e))
#define SPELLED_LATER(e) SPELLED(e)
#define spelled_low(...) digest(#__VA_ARGS__) + (__VA_ARGS__)
#define BUMP_COUNT(stem) bump(&stem##_count)
#define JOIN(a, b) a##b
#define BYTES_OF(v) ((int)sizeof(v))
#define BUCKET(v) ((v) % 7u)
#define HALF(v) ((v) / 2)
#define TAG(v) tagged(v)
#define PACK(v) (saved(v) + 0)
#define EMIT(out, v) out << v
#define PUT(v) r += sizeof(v)
"""
# {n} is a variable, {v} a value made from it, {k} a small constant, {t} the variable's type, {s} a
# 64-bit size and {i} a number for new names. Each adds what it sees to `r`.
USES = {
    "stream of bytes": "Archive a{i};\na{i} << {v};\nr += a{i}.bytes;",
    "free stream operator": "Wire w{i};\nw{i} << 'x' << {v};\nr += w{i}.bytes;",
    "stream of unknown type": "auto f{i} = [&](auto& out) {{ out << {v}; }};\n"
    "Archive a{i};\nf{i}(a{i});\nr += a{i}.bytes;",
    "serialising operator": "Archive a{i};\na{i} & {n};\nr += a{i}.bytes;",
    "serialising template": "auto f{i} = [&](auto& io) {{ io & {n}; }};\n"
    "Archive a{i};\nf{i}(a{i});\nr += a{i}.bytes;",
    "compound operator": "Archive a{i};\na{i} += {v};\nr += a{i}.bytes;",
    "assignment operator": "Archive a{i};\na{i} = {v};\nr += a{i}.bytes;",
    "proxy": 'Table t{i};\nt{i}["n"] = {v};\nr += t{i}.cell.bytes;',
    "subscript operator": "Archive a{i};\nr += a{i}[{v}];",
    "call operator": "Archive a{i};\nr += a{i}({v});",
    "comparing operator": "Archive a{i};\nr += a{i} < {v};",
    "object on the right": "Wire w{i};\nr += {v} * w{i};",
    "template constructor": "r += Boxed({v}).bytes;",
    "cast to a class": "r += static_cast<Boxed>({v}).bytes;",
    "decimal stream": "std::ostringstream o{i};\no{i} << {v};\nr += digest(o{i}.str().c_str());",
    "hex stream": "std::ostringstream o{i};\no{i} << std::hex << {v};\n"
    "r += digest(o{i}.str().c_str());",
    "text": "r += digest(std::to_string({v}).c_str());",
    "format": 'char b{i}[40];\nsnprintf(b{i}, 40, "%{letter}", {n} - {k});\nr += digest(b{i});',
    "duration": "r += sizeof(Ticks(2) * {v});",
    "duration in a template": "r += width_of(Ticks(2) * {v});",
    "deduced duration": "auto d{i} = Ticks(2) * {v};\nr += sizeof d{i};",
    "overloads": "r += tagged({v});",
    "template": "r += width_of({v});",
    "template with a library's name": "r += advance({v});",
    "template body with mixed signs": "r += bucket_of({v}) + is_none({v});",
    "template body that wraps": "r += half_before({v}) + top_of({v});",
    "template body with a trait": "r += largest({v}) + digits_of({v});",
    "template body with a stream": "r += saved({v});",
    "template body of arithmetic": "r += blocks({v});",
    "parameter": "auto f{i} = []({t} size) {{ return size * 0.5; }};\nr += f{i}({v});",
    "result": "auto f{i} = [&]() -> {t} {{ return {v}; }};\nr += f{i}() / 2u;",
    "capture": "auto f{i} = [c = {v}] {{ return tagged(c); }};\nr += f{i}();",
    "arms of two signs": "r += delta ? {v} : 1u;",
    "absolute value": "r += std::abs((int){v}) + std::max({v} + 0u, 3u);",
    "stream in a macro": "Archive a{i};\nEMIT(a{i}, {v});\nr += a{i}.bytes + PACK({v});",
    "pack": "r += packed({v}, 1);",
    "generic lambda": "auto f{i} = [](auto v) {{ return sizeof v; }};\nr += f{i}({v});",
    "deduced result": "auto f{i} = [&] {{ return {v}; }};\nr += sizeof f{i}();",
    "trait": "r += std::is_same<decltype({v}), int>::value;",
    "reference cast": "r += reinterpret_cast<char (&)[4]>({n})[0];",
    "address": "r += (char*)(&{n} + 1) - (char*)&{n};",
    "field": "struct R{i} {{ int length; }} s{i};\ns{i}.length = {v};\nr += sizeof s{i};",
    "unsigned remainder": "unsigned u{i} = 7;\nr += {v} % u{i};",
    "unsigned quotient": "r += {v} / {k}u;",
    "compound remainder": "{t} c{i} = {v};\nc{i} %= 7u;\nr += c{i};",
    "compound quotient": "unsigned c{i} = 4000000000u;\nc{i} /= ({v} | 1);\nr += c{i};",
    "unsigned sum": "r += {v} + {k}u;",
    "unsigned comparison": "r += {v} < {k}u;",
    "wide comparison": "r += {v} > int64_t{{-1}};",
    "signed parameter": "int c{i} = {n} + delta;\nr += c{i} % 7u;",
    "unsigned parameter": "r += {v} < none;",
    "right shift": "r += {v} >> {k};",
    "sign bit": "r += {v} >> 31;",
    "bits off the top": "r += (unsigned){v} << 28 >> 28;",
    "shifted word": "unsigned c{i} = {n};\nc{i} <<= 30;\nr += c{i};",
    "rotation": "uint32_t c{i} = {n};\nr += c{i} << 27 | c{i} >> 5;",
    "hash": "uint32_t c{i} = 2166136261u;\nc{i} = (c{i} ^ {n}) * 16777619u;\nr += c{i};",
    "complement": "r += ~{v};",
    "negation": "r += -{v};",
    "mask": "r += {v} & 0xFFFFFFF0;",
    "all ones": "r += {v} == 0xFFFFFFFFu;",
    "minus one": "r += {v} == -1;",
    "unknown sentinel": "r += {v} == none;",
    "stored sentinel": "unsigned c{i} = {n};\nif (c{i} < 3) c{i} = ~0u;\nr += c{i} + 1;",
    "countdown": "unsigned c{i} = {n};\n--c{i};\nr += c{i} / 2;",
    "switch": "switch ({v} + 0u) {{\n  case 0xFFFFFFFFu: r += 5; break;\n  case 0: r += 9;\n}}",
    "float": "float f{i} = {v};\nr += f{i} / 8;",
    "floating operand": "r += {v} * 0.5;",
    "floating arm": "r += delta ? {v} : 0.5;",
    "wide variable": "int64_t c{i} = {v};\nr += c{i};",
    "unsigned variable": "unsigned c{i} = {v};\nr += c{i} * 0.5;",
    "unsigned cast": "r += static_cast<uint32_t>({v});",
    "short": "short c{i} = {v};\nr += c{i};",
    "minimum": "r += std::min<{t}>({v}, {k});",
    "stringified": "r += SPELLED(vendor_count({v}));",
    "stringified size": "r += SPELLED_LATER(vendor_count({s}));",
    "stringified pack": "r += spelled_low(vendor_count({v}));",
    "pasted": "BUMP_COUNT({stem});",
    "pasted from two": "bump(&JOIN({stem}, _count));",
    "measuring macro": "r += BYTES_OF({v});",
    "unsigned macro": "r += BUCKET({v});",
    "arithmetic macro": "r += HALF({v});",
    "overloads in a macro": "r += TAG({v});",
    "macro named like a type": "PUT({n});",
    "include": '#include "{stem}.inc"',
    "atomic update": "int c{i} = 0;\n#pragma omp atomic\nc{i} += {s};\nr += c{i};",
    "atomic assignment": "int c{i} = 0;\n#pragma omp atomic\nc{i} = c{i} + {n};\nr += c{i};",
    "parallel loop": "#pragma omp parallel for reduction(+ : r) num_threads(1)\n"
    "for (int j = 0; j < 2; ++j) {{\n  r += vendor_count({s});\n}}",
    "parallel block": "#pragma omp parallel num_threads(1)\n"
    "{{\n  if (delta) r += vendor_count({n});\n}}",
    "parallel counter": "#pragma omp parallel for reduction(+ : r) num_threads(1)\n"
    "for (int j = 0; j < {n}; j += 100000000) r += vendor_count(j);",
    "called from a region": "auto f{i} = [&] {{ return vendor_count({s}); }};\n"
    "#pragma omp parallel num_threads(1)\nr += f{i}();",
    "clause": "#pragma omp parallel if ({n} < 0) firstprivate({n}) reduction(+ : r)\nr += {n};",
    "comment in a cast": "r += static_cast<int64_t>(  // kept\n    /* kept */ {n} * 2);",
}
_VALUES = ["{n}"] * 4 + ["({n} - 1)", "({n} - {k})", "({k} - {n})", "({n} * 2)", "({n} + {k})"]
_SIZES = ["x.numel()"] * 3 + ["x.dims()[0]", "x.dims()[0] * x.dims()[1]"]
_STARTS = ["{s}"] * 4 + ["{s} - {k}", "static_cast<{t}>({s})", "{s} > 2 ? {s} : -1"]
_TYPES = ["int", "int", "int32_t", "unsigned", "uint32_t"]
STEMS = ("row", "item")
INCLUDED = {f"{stem}.inc": f"bump(&{stem}_count);\n" for stem in STEMS}


class Program(NamedTuple):
    name: str
    source: str
    uses: list


def generate(seed):
    """Seeds take the uses in turn, so any run of as many seeds has them all."""
    draw, names = random.Random(seed), list(USES)
    uses = [names[seed % len(names)], *draw.sample(names, draw.choice([0, 0, 1, 2]))]
    draw.shuffle(uses)
    stem, type_ = draw.choice(STEMS), draw.choice(_TYPES)

    def filled(text, **more):
        drawn = {"k": draw.choice([1, 2, 7, 30]), "s": draw.choice(_SIZES)}
        return text.format(n=f"{stem}_count", t=type_, stem=stem, **drawn, **more)

    lines = ["int64_t r = 0;", filled("{t} {n} = " + draw.choice(_STARTS) + ";")]
    for index, use in enumerate(uses):
        value, letter = filled(draw.choice(_VALUES)), draw.choice("dux")
        lines += filled(USES[use], v=value, i=index, letter=letter).split("\n")
    if draw.random() < 0.5:
        lines.append(filled("r += {n};"))
    body = "".join(f"{'  ' * (line[0] != '#')}{line}\n" for line in lines)
    name = f"p{seed}"
    # Through a pointer, so that no call shows what `delta` and `none` are.
    return Program(
        name,
        f'#include "uses.h"\n\n'
        f"static int64_t {name}_body(const Tensor& x, int delta, unsigned none) {{\n"
        f"{body}  return r;\n}}\n\n"
        f"int64_t {name}(const Tensor& x) {{\n"
        f"  auto body = &{name}_body;\n  return body(x, -9, ~0u);\n}}\n",
        uses,
    )
