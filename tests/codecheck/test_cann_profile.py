import pytest

RULE = "narrowing"

STAND_INS = """\
#include <cstdint>
#include <cstdio>
using aclnnStatus = int32_t;
constexpr int ACLNN_ERR_PARAM_INVALID = 4, KERNEL_STATUS_PARAM_INVALID = 5;
namespace ge { using graphStatus = uint32_t; constexpr uint32_t GRAPH_FAILED = 9; }
namespace gert { struct Shape { int64_t n; int64_t GetShapeSize() const { return n; } }; }
#define OP_LOGE(subject, ...) ((void)(subject), std::printf(__VA_ARGS__))
#define KERNEL_LOG_ERROR(...) std::printf(__VA_ARGS__)
extern "C" inline void Launch(int) {}
"""


@pytest.mark.parametrize(
    ("result", "opening", "log", "failure"),
    [
        ("ge::graphStatus", "", 'OP_LOGE("Run",', 9),
        ("aclnnStatus", "", "OP_LOGE(ACLNN_ERR_PARAM_INVALID,", 4),
        (
            "uint32_t",
            'if (!s.n) { KERNEL_LOG_ERROR("empty"); return KERNEL_STATUS_PARAM_INVALID; }',
            'KERNEL_LOG_ERROR("s.GetShapeSize() is',
            5,
        ),
    ],
)
def test_a_size_past_32_bits_is_logged_and_returned(tree, result, opening, log, failure):
    source = f"""
        #include "op_log.h"
        #include "log.h"
        {result} Run(const gert::Shape& s)
        {{
            {opening}
            Launch(s.GetShapeSize());
            return 0;
        }}
        int main() {{ return Run({{INT32_MAX}}) != 0 || Run({{1L << 31}}) != {failure}; }}
    """
    assert log in tree.fix({"a.cc": source, "op_log.h": STAND_INS, "log.h": ""}, profile="cann")
    tree.run("g++", "-Wall", "-Werror", "a.cc", "-o", "a")
    assert "2147483648" in tree.run("./a")


def test_a_simt_kernel_is_device_code(tree):
    tree.rule = "sign-conversion"
    kernel = "__simt_vf__ LAUNCH_BOUND(512) inline void K(int count) { size_t n = count; }"
    report = tree.check(kernel, profile="cann")
    assert (report.findings, len(report.skipped), report.unparsed) == ([], 1, [])


def test_ranks_cores_and_buffers_are_no_sizes(tree):
    source = """
        void Plan(const gert::Shape& s, uint64_t usedCoreNum, uint64_t ubSize, uint32_t* out) {
            out[0] = s.GetDimNum();
            out[1] = usedCoreNum;
            out[2] = ubSize;
            out[3] = s.GetShapeSize();
        }
    """
    assert [finding.line for finding in tree.check(source, profile="cann").findings] == [5]


@pytest.mark.parametrize("size", ["t.GetDataSize()", "t.GetDimSize(0) * t.GetDimSize(1)"])
def test_the_sizes_of_an_aicpu_tensor_are_known(tree, size):
    source = f"""
        #include <cstdint>
        struct Tensor {{ int64_t GetDataSize() const; int64_t GetDimSize(int) const; }};
        void Run(const Tensor& t, float* out) {{
            int last = {size};
            out[last] = 0;
        }}
    """
    assert [finding.line for finding in tree.check(source, profile="cann").findings] == [4]
