import pytest

from support import NVCC, needs_nvcc

RULE = "member-init"


def test_scalars_and_pointers_get_a_zero_of_their_kind(tree):
    text = tree.fix("""
        #include <string>
        enum class Mode { A };
        using Index = long;
        template <class T>
        class Plan {
            int done_{1};
            bool ready_;
            float scale_, *cells_;
            Mode mode_;
            Index count_;
            void (*notify_)(int);
            const T* source_;  // not owned
            T value_;
            std::string name_;
            int table_[4];
            unsigned flags_ : 3;
            static int total_;
            int Size();
        };
        template class Plan<int>;
    """)
    assert (
        "bool ready_{false};\n    float scale_{0.0f}, *cells_{nullptr};\n    Mode mode_{};\n"
        "    Index count_{};\n    void (*notify_)(int){nullptr};\n"
        "    const T* source_{nullptr};  // not owned\n"
    ) in text
    assert len(tree.result.applied) == 7
    tree.compile()


def test_packed_structs_are_left(tree):
    report = tree.check("""
        #pragma pack(push, 1)
        struct Header { char version; int size; };
        #pragma pack(pop)
        struct Entry { char kind; int offset; } __attribute__((packed));
        struct Plain { int rows; };
    """)
    assert [finding.line for finding in report.findings] == [5]


def test_an_aligned_comment_keeps_its_column(tree):
    text = tree.fix("class A {\n  int rows_;         // one\n  int columns_ = 1;  // two\n};\n")
    assert "  int rows_ = 0;     // one\n" in text


def test_members_that_a_constructor_sets_are_left(tree):
    report = tree.check(
        {
            "a.h": """
                class Plan {
                public:
                    Plan(int shadowed);
                    Plan(const Plan& other) : copied(other.copied) {}
                    void Reset() { helped = 0; }
                    void Later() { late = 0; }
                    int listed, assigned, through, filled, helped, late, shadowed, copied;
                };
                class Hidden { Hidden(); int unknown; };
                class Wiped { Wiped() { memset(this, 0, sizeof *this); } int all; };
            """,
            "a.cc": """
                #include "a.h"
                Plan::Plan(int shadowed) : listed(0) {
                    assigned = shadowed = 1;
                    this->through = 2;
                    Query(&filled);
                    Reset();
                }
            """,
        }
    )
    assert [f.message.split("`")[3] for f in report.findings] == ["late", "shadowed", "copied"]


@pytest.mark.parametrize(
    "use",
    [
        "__global__ void k() { __shared__ Cell cells[8]; }",
        "__constant__ Cell table;",
        "__device__ Cell global;",
        "union Bits { Cell cell; long raw; };",
        "struct Row { Cell cells[2]; };\nunion Bits { Row row; long raw; };",
        "struct Wide : Cell {};\nusing W = Wide;\n__global__ void k() { __shared__ W w; }",
        "template <class T> __global__ void k() { __shared__ T t; }\nauto p = k<Cell>;",
        "static_assert(std::is_trivial<Cell>::value);",
        "void f() { Cell cell; memset(&cell, 0, sizeof cell); }",
        "void f(Cell* cell) { memcpy(cell, raw, 4); }",
        "void f(int n) { if (n) goto out; Cell cell; out:; }",
        "void f(int n) { switch (n) { case 0: Cell cell; break; default:; } }",
        "#define SCRATCH __shared__ Cell scratch",
    ],
)
def test_a_type_that_must_stay_trivial_is_left(tree, use):
    report = tree.check({"cell.h": "struct Cell { int x; };\n", "a.cu": use})
    assert [f for f in report.findings if f.path == "cell.h"] == []
    assert "trivial" in next(s.reason for s in report.skipped if s.path == "cell.h")


def test_unions_c_structs_and_tiling_data_are_left(tree):
    report = tree.check(
        {
            "a.h": """
                union U { int a; struct Half { short low; } half; };
                typedef struct { int b; } Plain;
                extern "C" { struct Abi { int c; }; }
                struct Part { int d; };
                struct PadTilingData { Part part; int e; };
                struct Params { int f; };
                __aicore__ void Run(GM_ADDR raw) { GET_TILING_DATA_WITH_STRUCT(Params, p, raw); }
            """,
            "b.h": "struct Shared { int g; };\n",
            "b.c": "struct Shared shared;\nstruct Own { int h; };\n",
        },
        profile="cann",
    )
    assert report.findings == []


def test_the_fix_is_for_review_when_outside_code_can_notice(tree):
    report = tree.check(
        {
            "a.h": """
                namespace n {
                struct Plain { int a; };
                struct Built { Built() {} int b; };
                struct Functor { __device__ Functor() {} int c; };
                }
            """,
            "a.cc": "struct Private { int d; };\n",
        }
    )
    safety = {f.message.split("`")[3]: f.fix.safety for f in report.findings}
    assert safety == {"a": "review", "b": "safe", "c": "review", "d": "safe"}


def test_a_profile_can_name_the_starting_value(tree):
    text = tree.fix("class Tiling { ge::DataType type_; GM_ADDR out_; };\n", profile="cann")
    assert "type_ = ge::DT_UNDEFINED; GM_ADDR out_{};" in text


@needs_nvcc
def test_kernels_still_compile_without_a_warning(tree):
    text = tree.fix(
        {
            "a.cu": """
                struct Cell { float sum; };
                struct Params { int count; };
                __global__ void k(Params p, float* out) {
                    __shared__ Cell cells[8];
                    cells[threadIdx.x].sum = p.count;
                    *out = cells[0].sum;
                }
            """
        }
    )
    assert "float sum;" in text
    assert "int count = 0;" in text
    tree.run(NVCC, "-Werror", "all-warnings", "-c", "a.cu")
