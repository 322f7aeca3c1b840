import re

import pytest

from support import NVCC, needs_nvcc

RULE = "magic-number"


def declared(text):
    return re.findall(r"constexpr [\w ]+? (\w+) = ", text)


@pytest.mark.parametrize(
    ("existing", "profile", "name"),
    [
        ("constexpr int kOther = 9;", "cann", "kTileSizeFactor"),
        ("constexpr int OTHER = 9;", "paddle", "TILE_SIZE_FACTOR"),
        ("constexpr int other_limit = 9;", "default", "tile_size_factor"),
        ("", "paddle", "kTileSizeFactor"),
        ("", "cann", "TILE_SIZE_FACTOR"),
    ],
)
def test_the_convention_is_the_files_then_the_profiles(tree, existing, profile, name):
    source = f"{existing}\nint f(int tileSize) {{\n  return 2 * tileSize;\n}}\n"
    assert f"return {name} * tileSize" in tree.fix(source, profile=profile)


def test_numbers_that_need_no_name_are_left(tree):
    report = tree.check("""
        #define PASTE(n) value##n
        #if VERSION >= 3
        #endif
        enum Colour { RED = 5 };
        const int table[4] = {2, 3, 5, 7};
        struct S { int bits : 3; int bias() { return at(2); } int at(int i = 4); };
        int f(int x, int value8) {
            constexpr int kBytes = 4 * 1024;
            const long limit = static_cast<long>(77);
            int threads = 256;
            int primes[] = {2, 3, -5};
            static_assert(sizeof(int) == 4, "");
        #pragma unroll 4
            for (;;) g(/*depth=*/3, 0.0, 1.0f, -1, 0x0, 1u);
            if (TILING_KEY_IS(1002)) printf("%d", 12);
            return PASTE(8) + x;
        }
    """)
    assert report.findings == []


def test_each_constant_has_the_exact_type_of_its_literal(tree):
    literals = "2 2u 2L 2ull 2LL 2.0 2.f 2.0L 0x80000000 2147483648 0xFFFFFFFFFFFFFFFF 010 1e3 -7"
    literals = [*literals.split(), "1'000", "3 * 5u", "1ull << 40", "4 << 2L", "2 * 0.5f"]
    calls = "".join(f"    size{i} = {literal};\n" for i, literal in enumerate(literals))
    names = ", ".join(f"size{i}" for i in range(len(literals)))
    text = tree.fix(f"long double {names};\nvoid f() {{\n{calls}}}\n")
    pairs = re.findall(r"constexpr ([a-z ]+) \w+ = (.*);", text)
    assert [value for _, value in pairs] == literals
    checks = "".join(f"static_assert(__is_same({t}, decltype({v})));\n" for t, v in pairs)
    tree.write(text + checks)
    tree.compile()


def test_the_scope_is_the_narrowest_that_holds_the_uses(tree):
    text = tree.fix("""
        namespace ops {
        class Tiler {
        public:
            int Bytes() const { return 2 * tile_ + 1; }
            int Spare() const;

        private:
            int tile_ = 0;
        };

        int Tiler::Spare() const {
            return 2 * tile_ - 1;
        }

        int Rows(int rank, int width) {
            return rank >= 9 ? width / 8 : 0;
        }

        bool Deep(int rank) {
            return rank >= 9;
        }
        }
    """)
    assert "namespace ops {\nconstexpr int MIN_RANK = 9;\n\nclass" in text
    assert "private:\n    static constexpr int TILE_FACTOR = 2;\n\n    int tile_" in text
    assert "width) {\n    constexpr int WIDTH_DIVISOR = 8;\n" in text
    tree.compile()


TWO_FUNCTIONS = """
    #pragma once
    namespace ops {{
    inline int {0}A(int {1}) {{
        return {2} * {1};
    }}
    inline int {0}B(int {1}) {{
        return {2} * {1} + 1;
    }}
    }}
"""


def test_a_header_alone_in_its_meaning_declares_the_constant_once(tree):
    text = tree.fix({"one.h": TWO_FUNCTIONS.format("One", "tileSize", 2)})
    assert declared(text) == ["TILE_SIZE_FACTOR"]


def test_headers_of_one_namespace_do_not_collide(tree):
    user = TWO_FUNCTIONS.format("Own", "tileSize", 8).replace("#pragma once", "")
    tree.fix(
        {
            "one.h": TWO_FUNCTIONS.format("One", "tileSize", 2),
            "two.h": TWO_FUNCTIONS.format("Two", "tile_size", 4),
            "a.cc": f'#include "one.h"\n#include "two.h"\n{user}',
        }
    )
    assert len(tree.result.changes) == 3
    tree.compile()


def test_a_new_member_does_not_hide_a_new_constant_of_the_source_file(tree):
    tree.fix(
        {
            "a.h": """
                struct T {
                    int A() { return 2 * tile + 1; }
                    int B() { return 2 * tile - 1; }
                    int C();
                    int D();
                    int tile = 1;
                };
            """,
            "a.cc": """
                #include "a.h"
                int T::C() { return 5 * tile + 1; }
                int T::D() { return 5 * tile - 1; }
                int main() { return T().C() - T().B() - T().D() - 1; }
            """,
        }
    )
    tree.run("g++", "a.cc")
    tree.run("./a.out")


def test_a_name_is_never_that_of_a_macro_or_of_another_value(tree):
    text = tree.fix(
        {
            "a.cc": """
                #include "b.h"
                constexpr int ROW_FACTOR = 3;
                int f(int tile, int row, int page) {
                    return (2 * tile) / (2 * row) + (page >> 12) + ROW_FACTOR;
                }
            """,
            "b.h": "#define TILE_FACTOR 7\n",
        }
    )
    assert declared(text)[1:] == ["TILE_FACTOR_2", "ROW_FACTOR_2", "PAGE_SHIFT_12"]
    tree.compile()


MODES = {
    "pad/kernel/arch/mirror.h": """
        #pragma once
        template <int Mode>
        struct Mirror {
            bool Reflects() { return (Mode == 2); }
        };
    """,
    "pad/kernel/arch/keys.h": """
        #pragma once
        #define TPL_MODE_EDGE 1
        #define TPL_MODE_REFLECT 2
        #define TPL_SIMD_SMALL 2
    """,
    "pad/kernel/entry.cpp": """
        #include "arch/keys.h"
        #include "arch/mirror.h"
        template <int modeName, int cutMode>
        bool Launch() {
            if (cutMode == TPL_SIMD_SMALL || modeName == TPL_MODE_EDGE) return false;
            return modeName == TPL_MODE_REFLECT && Mirror<modeName>().Reflects();
        }
    """,
}


def test_a_constant_that_is_used_alike_is_reused_and_included(tree):
    text = tree.fix(MODES)
    assert "(Mode == TPL_MODE_REFLECT)" in text
    assert '#include "keys.h"' in text
    tree.write('#include "pad/kernel/arch/mirror.h"\ntemplate struct Mirror<0>;\n')
    tree.compile()


def test_an_equal_value_alone_is_no_reason_to_reuse(tree):
    text = tree.fix("""
        constexpr int BUFFER_NUM = 2;
        constexpr int NUM_2 = 2;
        int f(int rank, int queue) {
            return rank == NUM_2 || rank == 2 ? queue * BUFFER_NUM : queue * 2;
        }
    """)
    assert "rank == MATRIX_RANK ? queue * BUFFER_NUM : queue * BUFFER_NUM" in text


def test_a_constant_of_another_type_is_not_reused(tree):
    text = tree.fix("""
        constexpr unsigned HALO = 2;
        long f(unsigned edge) { return edge - HALO; }
        long g(int edge) {
            return edge - 2;
        }
    """)
    assert "edge - EDGE_OFFSET_2" in text


def test_an_enumerator_of_the_compared_type_is_reused(tree):
    text = tree.fix("""
        namespace io { enum Layout { ROWS, COLUMNS, TILES }; }
        bool f(io::Layout layout) { return layout == 2; }
    """)
    assert "layout == io::TILES" in text
    tree.compile()


def test_conditional_code_compiles_clean_either_way(tree):
    tree.fix("""
        #include <cassert>
        int f(int rank, int width) {
            assert(width < 99);
            if (rank) goto done;
        #ifdef FAST
            width *= 4;
        #endif
        done:
            return width;
        }
        int g(int depth) {
        #ifdef FAST
            return depth * 4;
        #else
            return depth * 6;
        #endif
        }
    """)
    assert len(tree.result.applied) == 4
    tree.compile("a.cc", "-DFAST")
    tree.compile("a.cc", "-DNDEBUG")


def test_c_gets_constants_that_c_has(tree):
    text = tree.fix(
        {
            "a.c": """
                #include "a.h"
                float f(int kind) {
                    int cells[4] = {0};
                    switch (kind) { case 3: return half(cells[0]) * 0.25f; }
                    return 0;
                }
            """,
            "a.h": "static inline int half(int size) {\n    return size / 2;\n}\n",
        }
    )
    assert "enum { KIND_3 = 3 };" in text
    assert "HALVING_DIVISOR" in tree.read("a.h")
    tree.run("gcc", "-std=c11", "-Wall", "-pedantic", "-Werror", "-fsyntax-only", "a.c")


def test_line_ends_tabs_and_foreign_bytes_are_kept(tree):
    source = b"\xef\xbb\xbfint f(int rank) { // \xd6\xd0\r\n\treturn rank >= 9;\r\n}"
    tree.fix(source)
    expected = b"\tconstexpr int MIN_RANK = 9;\r\n\treturn rank >= MIN_RANK"
    assert (tree.root / "a.cc").read_bytes() == source.replace(b"\treturn rank >= 9", expected)


def test_object_code_is_the_same_before_and_after(tree):
    source = """
        #include <algorithm>
        #include <array>
        #include <vector>
        void Take(int&& moved);
        void Take(const int& copied);
        long Pick(long wide);
        long Pick(unsigned narrow);
        struct Grid {
            int Cells() const;
            int Edge() const;
            int side;
        };
        int Grid::Cells() const { return std::max(side, 4) * 3; }
        int Grid::Edge() const { return std::max(side, 4) - 2; }
        unsigned Hash(unsigned seed, int delta) {
            for (int round = 0; round < 5; ++round) seed = (seed << 13) ^ (seed * 0x9E3779B9);
            return delta / 2u + (delta + 255) / 256 + seed;
        }
        float Blend(float low, float high) { return low * 0.1 + high * 0.9f; }
        long Fill(std::vector<int>& sizes, int rank) {
            std::array<int, 6> extents{};
            extents[rank] = rank > 3 ? 7 : 9;
            sizes.push_back(42);
            Take(8);
            auto clamp = [](int depth) { return std::min(depth, 64); };
            return clamp(extents[2]) + Pick(12L) + Pick(12u);
        }
    """

    def object_code():
        tree.run("g++", "-std=c++17", "-O2", "-c", "a.cc")
        return (tree.root / "a.o").read_bytes()

    tree.write(source)
    before = object_code()
    tree.fix(source)
    assert len(tree.result.applied) == 22
    assert object_code() == before


def test_an_expression_does_not_become_a_declaration(tree):
    tree.fix("""
        #include <cstddef>
        #include <vector>
        int total = 0;
        struct Add {
            explicit Add(int step) { total += step; }
            void operator()(int factor) const { total *= factor; }
        };
        int main(int count, char**) {
            Add(3);
            Add(4)(count);
            std::vector<int> cells(std::size_t(7));
            return total - static_cast<int>(cells.size());
        }
    """)
    assert len(tree.result.applied) == 3
    tree.run("g++", "a.cc")
    tree.run("./a.out")


def test_cpp14_links_without_optimisation(tree):
    tree.fix("""
        #include <algorithm>
        struct Grid {
            int Rows() { return std::max(side, 4) - side; }
            int Columns() { return std::max(side, 4); }
            int side = 0;
        };
        int main() { return Grid().Rows() - Grid().Columns(); }
    """)
    tree.run("g++", "-std=c++14", "-O0", "a.cc")
    tree.run("./a.out")


@needs_nvcc
def test_device_code_binds_no_host_constant(tree):
    text = tree.fix(
        {
            "a.cu": """
                template <class T>
                __device__ const T& max(const T& a, const T& b) { return a < b ? b : a; }
                constexpr short MIN_DEPTH = 5;
                __global__ void A(float* cell) { *cell = max<float>(*cell, 6.f) * 0.5f; }
                __global__ void B(float* cell) { *cell = max<float>(*cell, 6.f) * 0.5f; }
                constexpr int LEAST = 7;
                int Host(int width) { return max(width, LEAST); }
                __global__ void C(int* width) { *width = max<int>(*width, 7); }
            """
        }
    )
    assert len(tree.result.applied) == 5
    assert "static_cast<int>(LEAST)" in text
    tree.run(NVCC, "-c", "a.cu")
