"""Magic numbers outside statements: extents, computed constants, aliases and keys."""

import re

RULE = "magic-number"


def declared(text):
    return re.findall(r"constexpr [\w ]+? (\w+) = [\d.]+;", text)


def test_an_extent_that_members_and_parameters_share_is_one_constant(tree):
    text = tree.fix("""
        #include <array>
        class Tiling {
        public:
            void Crop(long result[8]);
            long Sum() const {
                long sum = 0;
                for (int i = 0; i < 8; ++i) sum += left_[i];
                return sum + label_[0];
            }

        private:
            long inputShape_[8] = {0};
            std::array<long, 8> left_;
            char label_[8];
        };
        void Tiling::Crop(long result[8]) { result[0] = inputShape_[0]; }
        static_assert(sizeof(Tiling) == 136);
    """)
    assert declared(text) == ["MAX_DIMS", "LABEL_LENGTH"]
    assert text.count("MAX_DIMS") == 6
    assert "public:\n    static constexpr int MAX_DIMS = 8;\n" in text
    tree.compile()


def test_an_operand_in_braces_is_named_but_a_value_of_literals_is_not(tree):
    text = tree.fix("""
        constexpr int kSharedBytes = 48 * 1024;
        constexpr int kWindow{kSharedBytes / 7};
        constexpr int kTable[]{kSharedBytes / 3, kSharedBytes / 5};
        static_assert(kWindow == 7021);
    """)
    assert len(declared(text)) == 1
    assert "48 * 1024" in text
    assert "/ 7" not in text
    tree.compile()


def test_a_return_type_cannot_use_a_member_of_its_class(tree):
    tree.fix("""
        #include <array>
        struct Image {
            std::array<long, 4> Shape() const;
        };
        std::array<long, 4> Image::Shape() const { return {}; }
    """)
    assert len(tree.result.applied) == 2
    tree.compile()


def test_a_member_that_is_declared_later_is_not_reused_for_an_extent(tree):
    text = tree.fix("""
        struct Tile {
            int shape[4];
            static constexpr int MAX_DIMS = 4;
        };
    """)
    assert "shape[4]" not in text
    tree.compile()


def test_an_extent_takes_the_constant_of_an_included_header(tree):
    text = tree.fix(
        {
            "a.cc": '#include "limits_of.h"\nstruct Tile {\n    int shape[8];\n};\n',
            "limits_of.h": "constexpr int TILE_MAX_DIMS = 8;\nconstexpr int CORE_NUM = 8;\n",
        }
    )
    assert "shape[TILE_MAX_DIMS]" in text
    tree.compile()


def test_a_definition_uses_the_constant_of_its_prototype(tree):
    source = """
        #include "crop.h"
        namespace ops {
        int Sum(const int corners[4]) {
            int sum = 0;
            for (int i = 0; i < 4; ++i) sum += corners[i];
            return sum;
        }
        int Crop::First(int cells[6]) { return cells[0]; }
        }
    """
    header = """
        #pragma once
        namespace ops {
        int Sum(const int corners[4]);
        struct Crop {
            int First(int cells[6]);
        };
        }
    """
    text = tree.fix({"a.cc": source, "crop.h": header})
    assert not re.search(r"constexpr|[46]", text)
    assert len(declared(tree.read("crop.h"))) == 2
    tree.compile()


def test_headers_keep_their_namespace_constants_apart(tree):
    paths = ("old/util.h", "new/util.h", "other.h")
    files = {path: f"void f{i}(long shape[{i + 4}]);\n" for i, path in enumerate(paths)}
    includes = "".join(f'#include "{path}"\n' for path in paths)
    tree.fix({"a.cc": includes + "void g(long shape[8]);\n", **files})
    assert len(tree.result.applied) == 4
    tree.compile()


def test_c_structs_and_prototypes_get_enumerators(tree):
    text = tree.fix(
        {
            "a.c": """
                typedef struct {
                    int shape[4];
                } Tensor;
                struct Colour { float channels[3]; };
                void Blend(float weights[5]);
            """
        }
    )
    assert text.count("enum {") == 3
    tree.run("gcc", "-std=c11", "-Wall", "-pedantic", "-Werror", "-fsyntax-only", "a.c")


def test_operands_that_compute_a_constant_are_named(tree):
    tree.fix("""
        constexpr int TILE = 64;
        constexpr int HALF_TILE = TILE / 2;
        constexpr int BUFFER_SIZE = TILE * 3;
        constexpr float SCALE = static_cast<float>(5) / 7;
        constexpr int TABLE[] = {TILE * 9, 8};
        template <int Dim>
        struct Reduce {
            static constexpr int OUTER = Dim - 6;
            int Inner() {
                constexpr int inner = Dim >= 5 ? 4 : Dim;
                return inner;
            }
        };
        static_assert(BUFFER_SIZE == 192 && Reduce<7>::OUTER == 1);
        template struct Reduce<7>;
    """)
    assert [f.line for f in tree.result.report.findings] == [3, 8, 10, 10]
    assert tree.result.remaining == []
    tree.compile()


def test_one_value_in_braces_is_no_table(tree):
    text = tree.fix("""
        #include <vector>
        int f() {
            std::vector<unsigned long> workspaces = {4096};
            std::vector<int> steps;
            steps = {2, 2};
            std::vector<int> primes = {2, 3};
            int size{64};
            return size;
        }
    """)
    assert declared(text) == ["DEFAULT_WORKSPACES", "STEPS_2"]
    tree.compile()


def test_the_size_in_an_alias_is_named_after_the_parameter(tree):
    text = tree.fix("""
        template <int Depth> struct Queue {};
        template <int M, int N> struct Shape {};
        using Shallow = Queue<4>;
        using Tile = Shape<64, 32>;
    """)
    assert declared(text) == ["DEPTH"]
    tree.compile()


def test_a_tiling_key_becomes_a_macro(tree):
    source = """
        #include "kernel_operator.h"
        constexpr int TILING_KEY_DOUBLE = 1003;
        template <class T> void Launch();
        void Entry() {
            if (TILING_KEY_IS(1002)) {
                Launch<float>();
            } else if (TILING_KEY_IS(1003)) {
                Launch<double>();
            }
        }
    """
    stand_in = "extern int key;\n#define TILING_KEY_IS(k) (key == (k))\n"
    text = tree.fix({"a.cc": source, "kernel_operator.h": stand_in}, profile="cann")
    assert "\n#define TILING_KEY_FLOAT 1002\n" in text
    keys = re.findall(r"TILING_KEY_IS\((\w+)\)", text)
    assert all(f"#define {key} " in text for key in keys)
    tree.compile()
