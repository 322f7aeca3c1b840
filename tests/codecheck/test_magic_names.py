import re

import pytest

RULE = "magic-number"

CONTEXT = """
    #include <cmath>
    #include <cstdint>
    int Split(int total, int partCount);
    int& arg(const char*);
    void CHECK_EQ(int, int);
    float shuffle(float, int);
    template <int N> int Run();
    template <class T> int Fill();
    enum { DT_FLOAT16, DT_FLOAT };
    int Plan(int rank, int* shape, float* rois, int tileSize, int mode, int i, float x) {
        %s
        return 0;
    }
"""

NAMED = {
    "return Split(tileSize, 7);": "PART_COUNT",
    "int in_h = shape[2]; return in_h + shape[2];": "HEIGHT_DIM",
    "float angle = rois[5]; return angle;": "ANGLE_INDEX",
    "float angle = rois[i + 5]; return angle;": "ANGLE_OFFSET",
    "return Split(1, shape[3]);": "PART_COUNT_DIM",
    "// rois: (N, 3) [x, y, score]\nreturn rois[2] > 0;": "SCORE_INDEX",
    "return shape[rank - 2];": "SECOND_LAST_DIM_OFFSET",
    "int spatial = rank - 2; return spatial;": "NON_SPATIAL_DIMS",
    "for (int j = 0; j < 5; ++j) x += rois[i * 5 + j];": "VALUES_PER_ROI",
    "const float* gate = rois + 3 * tileSize; return *gate;": "GATE_SLOT",
    "if (rank > 8) return -1;": "MAX_RANK",
    "if (tileSize < 32) tileSize = 32;": "MIN_TILE_SIZE",
    "int c = mode ? shape[1] : shape[3]; return c;": "CHANNEL_DIM",
    "int stages[2] = {}; return stages[i % 2];": "STAGE_COUNT",
    "return tileSize / 8 * 8;  // 8 for casts": "CASTS_ALIGNMENT",
    'arg("beam_size") = 4;': "DEFAULT_BEAM_SIZE",
    "for (int lane = 16; lane; lane >>= 1) x += shuffle(x, lane);": "HALF_WARP_SIZE",
    "if (rank != 4) return -1;": "EXPECTED_RANK",
    "float scale = rois != nullptr ? *rois : 2.5f; return scale;": "DEFAULT_SCALE",
    "return mode << 8 | i;": "BITS_PER_BYTE",
    "CHECK_EQ(rank, 4);": "EXPECTED_RANK",
    "int warp = i / 32; return warp;": "WARP_SIZE",
    "bool isSpace = i & 16; return isSpace;": "SPACE_MASK",
    "float right = rois[3] + 1; return right;": "RIGHT_INDEX",
    "bool isVolume = rank >= 5; return isVolume;": "MIN_RANK_FOR_VOLUME",
    "bool isReflect = mode == 2; return isReflect;": "MODE_REFLECT",
    "if (mode == 2) {  // reflect\nreturn 1; }": "MODE_REFLECT",
    "// mode 0: edge, 2: reflect\nx = 0;\nif (mode == 2) x = 1;": "MODE_REFLECT",
    "if (mode == 1) Fill<float>(); else if (mode == 7) Fill<int8_t>();": "MODE_INT8",
    "return tileSize * 2;  // 2: ping pong": "PING_PONG",
    "return tileSize * 3;  // 3 input buffers": "NUM_INPUT_BUFFERS",
    "int width = mode == DT_FLOAT16 ? 2 : 1; return width;": "FLOAT16_WIDTH",
    "int rows = i; int blocks = (rows + 63) / 64; return blocks;": "ROWS_PER_BLOCK",
    "return sizeof(int) * 8;": "BITS_PER_BYTE",
    "return tileSize / 1024 / 1024;": "BYTES_PER_KIB",
    "return x * 0.70710678f;": "INV_SQRT2",
    "return x / std::log(2.0);": "BINARY_BASE",
    "return std::fabs(x) < 1e-6;": "EPSILON",
    "return i & 0x7F800000;": "FP32_EXPONENT_MASK",
    "long strides[8]; strides[0] = 1; return strides[0];": "MAX_DIMS",
}
BY_CONTEXT = {
    "int threads = std::fmin(i, 256); return threads;": "MAX_THREADS",
    "return tileSize > 16 * 1024;": "TILE_SIZE_THRESHOLD",
    "return tileSize / 32 * 32;": "TILE_SIZE_ALIGNMENT",
    "return tileSize % 16 == 0;": "TILE_SIZE_ALIGNMENT",
    "int rows = i; return (rows + 32 - 1) / 32;": "ROWS_PER_CHUNK",
    "for (int j = 0; j < i; j += 4) x += rois[j];": "ELEMENTS_PER_ITERATION",
}
PLACEHOLDERS = {
    "return 3 <= rank;": "MIN_RANK_3D",
    "tileSize = 64; return tileSize;": "TILE_SIZE_64",
    "int index4 = rois[2]; return index4;": "ROIS_INDEX_2",
    "return i >> 8;": "PLAN_SHIFT",
    "for (int dy = -2; dy < i; ++dy) {}": "INITIAL_DY",
    "return 2 * tileSize;": "TILE_SIZE_FACTOR",
    "return (tileSize + 31) / 32;": "TILE_SIZE_DIVISOR",
    "return Split(mode <= 2, 1);": "MAX_MODE_2",
    "int n = shape[3]; return n;": "DIM_INDEX_3",
    "unsigned result = 5381; return ++result;": "INITIAL_RESULT",
    "if (mode == 2) {  // mode two\nreturn 1; }": "MODE_TWO_2",
    "return shape[5];": "DIM_INDEX_5",
    "return shape[2] * rois[2];": "DIM_INDEX_2",
    "return i == 2;": "PLAN_I_2",
    "switch (rank) { case 3: return Run<3>(); }": "RANK_3D",
    "int area = rois[2] * i; return area;": "ROIS_INDEX_2",
    "return i + 2;  // TODO: 3 is the halo": "PLAN_OFFSET_2",
    "for (int j = 0; j < i; j += 4) {}": "LOOP_STEP",
}


@pytest.mark.parametrize(
    ("cases", "confidence"), [(NAMED, "high"), (BY_CONTEXT, "medium"), (PLACEHOLDERS, "low")]
)
def test_a_name_comes_from_the_evidence(tree, cases, confidence):
    paths = {f"case{i}.cc": code for i, code in enumerate(cases)}
    tree.fix({path: CONTEXT % code for path, code in paths.items()})
    got = {
        code: (
            re.findall(r"constexpr [\w ]+? (\w+) = ", tree.read(path)),
            {f.confidence for f in tree.result.report.findings if f.path == path},
        )
        for path, code in paths.items()
    }
    assert got == {code: ([name], {confidence}) for code, name in cases.items()}
    assert tree.result.remaining == []
    parts = (f'namespace n{i} {{\n#include "{path}"\n}}\n' for i, path in enumerate(paths))
    tree.write("#include <cmath>\n#include <cstdint>\n" + "".join(parts))
    tree.compile()


def test_one_index_with_two_meanings_gets_two_names(tree):
    text = tree.fix("""
        int f(const int* dims, bool last) {
            int width = 0, height = 0;
            if (last) width = dims[2];
            else height = dims[2];
            return width + height;
        }
    """)
    assert "width = dims[WIDTH_DIM]" in text
    assert "height = dims[HEIGHT_DIM]" in text


def test_evidence_that_fits_two_values_is_none_unless_their_functions_differ(tree):
    text = tree.fix("""
        float forward_cpu(const float* ins) { float scores = ins[2]; return scores; }
        float backward_cpu(const float* ins) { float scores = ins[3]; return scores; }
        bool odd(int rows) { return rows % 8 == 0 || rows % 12 == 0; }
    """)
    assert re.findall(r"ins\[(\w+)\]", text) == ["FORWARD_SCORES_INDEX", "BACKWARD_SCORES_INDEX"]
    unnamed = [f.line for f in tree.result.report.findings if "needs a name" in f.message]
    assert len(unnamed) == 2
    assert len(set(unnamed)) == 1


def test_an_existing_constant_of_that_meaning_is_reused(tree):
    text = tree.fix("""
        constexpr int kRoiAngleIdx = 4;
        constexpr int kRoiScoreIdx = 4;
        float f(const float* roi) {
            float angle = roi[4];
            return angle;
        }
    """)
    assert "roi[kRoiAngleIdx]" in text


def test_a_local_constant_does_not_capture_a_name_in_a_macro(tree):
    tree.fix(
        {
            "a.cc": """
                #include <limits.h>
                #include <outer.h>
                int f(int rank) {
                    if (rank > 3) return -1;
                    return LARGEST;
                }
                int main() { return f(1) != 1; }
            """,
            "include/outer.h": '#include "x/inner.h"\n#define LARGEST MAX_RANK\n',
            "include/x/inner.h": "constexpr int MAX_RANK = 1;\n",
        }
    )
    tree.run("g++", "-Iinclude", "a.cc")
    tree.run("./a.out")


def test_a_new_member_does_not_hide_a_constant_that_its_methods_use(tree):
    tree.fix(
        {
            "a.h": "struct Pad {\n    int Most();\n    int shape[8];\n};\n",
            "a.cc": """
                #include "a.h"
                constexpr int MAX_DIMS = 1;
                int Pad::Most() { return MAX_DIMS; }
                int main() { return Pad().Most() - 1; }
            """,
        }
    )
    assert "shape[8]" not in tree.read("a.h")
    tree.run("g++", "a.cc")
    tree.run("./a.out")


def test_the_profile_names_the_sizes_of_the_hardware(tree):
    source = "template <class T>\nint Count() {\n    return 1 + 32 / sizeof(T);\n}\n"
    assert "UB_BLOCK_BYTES / sizeof(T)" in tree.fix(source, profile="cann")
