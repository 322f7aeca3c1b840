import pytest

RULE = "sign-conversion"

TENSOR = """\
#include <cstdint>
#include <cstdlib>
#include <vector>
struct Tensor {
  int64_t count;
  int64_t numel() const { return count; }
  int64_t dim_size(int) const { return count; }
};
"""
CANN = """\
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstddef>
namespace ge {
using graphStatus = uint32_t;
constexpr uint32_t GRAPH_SUCCESS = 0, GRAPH_FAILED = 9;
}
namespace gert {
struct Shape { int64_t count; int64_t GetShapeSize() const { return count; } };
struct TilingContext { Shape shape; const Shape* GetInputShape(int) { return &shape; } };
}
#define OP_LOGE(subject, ...) ((void)(subject), std::printf(__VA_ARGS__))
"""


def function(body, head="size_t F(const Tensor& t, int64_t other)"):
    return f"{TENSOR}{head} {{\n  {body}\n}}\n"


def test_a_negative_size_now_throws_and_others_give_the_same(tree):
    bodies = [
        "size_t n = t.numel(); return n;",
        "return t.numel();",
        "const size_t bytes = t.numel() * sizeof(float); return bytes / 4;",
        "size_t n = 0;\n  if (other)\n    n = t.numel();\n  else\n    n = 1;\n  return n;",
        "const Tensor& a_long_name = t;\n  size_t n = a_long_name.numel();\n  return n;",
        "int64_t n = t.numel();\n  std::vector<char> v(n * other);\n  return v.size();",
        "auto n = static_cast<size_t>(t.numel()); return n;",
        "switch (other) { case 1: return t.dim_size(0); } return 0;",
    ]
    functions = "".join(
        f"size_t F{i}(const Tensor& t, int64_t other) {{\n  (void)other;\n  {body}\n}}\n"
        for i, body in enumerate(bodies)
    )
    main = f"""
    int main() {{
      for (auto f : {{{", ".join(f"F{i}" for i in range(len(bodies)))}}}) {{
        if (f(Tensor{{5}}, 1) != 5 || f(Tensor{{0}}, 1) != 0) return 1;
        try {{ f(Tensor{{-1}}, 1); return 2; }} catch (const std::invalid_argument&) {{}}
      }}
    }}
    """
    tree.fix(TENSOR + functions + main)
    tree.run("g++", "-Wall", "-Wsign-conversion", "-Werror", "a.cc", "-o", "a")
    tree.run("./a")


@pytest.mark.parametrize(
    "body",
    [
        "if (t.numel() < 0) return 0; return t.numel();",
        "int64_t n = t.numel(); if (n <= 0) return 0; size_t m = n * 2; return m;",
        "return t.numel() > 0 ? t.numel() : 0;",
        "return std::max<int64_t>(t.numel(), 0);",
        "int64_t n = t.numel(); if (n < 0) n = 0; return n;",
        "return t.numel() - 1;",
        "return static_cast<size_t>(t.dim_size(0));",
        "for (size_t i = 0; i < t.numel(); ++i) {} return 0;",
        "return other;",
        "std::vector<int64_t> shape({t.numel(), 1}); return 0;",
        "size_t hash = 0; hash += t.numel(); return hash;",
    ],
)
def test_what_is_checked_or_may_wrap_on_purpose_is_left(tree, body):
    assert tree.check(function(body)).findings == []


@pytest.mark.parametrize(
    ("head", "body", "reason"),
    [
        ("size_t F(const Tensor& t) noexcept", "return t.numel();", "must not throw"),
        ("constexpr size_t F(const Tensor& t)", "return t.numel();", "constexpr"),
        ("size_t F(const Tensor* t)", "return t ? t->numel() : 0;", "no statement can go"),
        ("size_t F(Tensor* t)", "switch (1) { case 1: return t++->numel(); }", "side effects"),
        ("size_t F(Tensor t)", "static size_t m = t.numel(); return m;", "no statement can go"),
        ("void F(Tensor t, size_t n)", "while ((n = t.numel()) > 9) {}", "no statement can go"),
    ],
)
def test_a_site_with_no_sound_check_is_only_reported(tree, head, body, reason):
    findings = tree.check(function(body, head)).findings
    assert [(f.fix, reason in f.message) for f in findings] == [(None, True)]


def test_one_check_serves_its_block(tree):
    after = tree.fix(function("size_t a = t.numel();\n  size_t b = t.numel();\n  return a + b;"))
    assert after.count("throw") == 1
    assert [applied.fix.safety for applied in tree.result.applied] == ["review"]


def test_a_length_is_safe_since_it_fails_today(tree):
    (finding,) = tree.check(function("return std::vector<int>(t.numel()).size();")).findings
    assert finding.fix.safety == "safe"


def test_device_code_is_left(tree):
    report = tree.check({"a.cu": "__device__ size_t F(int count) { return count; }"})
    assert (report.findings, len(report.skipped)) == ([], 1)


def test_c_uses_the_assertion_of_its_file(tree):
    after = tree.fix({"a.c": """
        #include <stdlib.h>
        #define MY_ASSERT(x) if (!(x)) abort()
        void* make(int count, int width) {
        \tMY_ASSERT(width);
        \treturn malloc(count * sizeof(float));
        }
        """})  # fmt: skip
    assert "\tMY_ASSERT(count >= 0);\n\treturn malloc((size_t)count * sizeof(float));" in after
    tree.run("gcc", "-fsyntax-only", "-Wsign-conversion", "-Werror", "a.c")


def test_a_check_that_the_profile_does_not_know_is_added_once(tree):
    files = {"a.cc": function("return t.numel();"), "own/not_negative.j2": "Demand({{ value }});"}
    assert tree.fix(files, templates=tree.root / "own").count("Demand(") == 1


def test_a_declared_check_macro_is_used(tree):
    source = "#define ACME_CHECK(x) if (!(x)) abort()\n" + function("return t.numel();")
    after = tree.fix(source, profile_additions={"checks": {"macros": ["ACME_CHECK"]}})
    assert "ACME_CHECK(t.numel() >= 0);" in after
    tree.compile()


@pytest.mark.parametrize(
    ("profile", "check"),
    [("paddle", "PADDLE_ENFORCE_GE(t.numel(),"), ("pytorch", "TORCH_CHECK(t.n")],
)
def test_a_framework_fails_in_its_own_way(tree, profile, check):
    assert check in tree.fix(function("return t.numel();"), profile=profile)


def test_cann_logs_and_returns_what_fits_the_function(tree):
    source = """
        #include "log.h"
        ge::graphStatus Tile(gert::TilingContext* context, size_t* out)
        {
            const size_t itemNum = context->GetInputShape(0)->GetShapeSize();
            *out = itemNum;
            return ge::GRAPH_SUCCESS;
        }
        class Tiler {
        public:
            bool Check(const gert::Shape& s)
            {
                if (context_ == nullptr) {
                    OP_LOGE(context_, "no context");
                    return false;
                }
                num_ = s.GetShapeSize();
                return true;
            }
            void Set(const gert::Shape& s)
            {
                num_ = s.GetShapeSize();
            }
            gert::TilingContext* context_;
            size_t num_;
        };
        int main()
        {
            gert::TilingContext context{{-1}};
            Tiler tiler{&context, 7};
            tiler.Set(context.shape);
            return Tile(&context, &tiler.num_) != 9 || tiler.Check(context.shape) ||
                   tiler.num_ != 7;
        }
        """
    after = tree.fix({"a.cc": source, "log.h": CANN}, profile="cann")
    expected = """\
        const int64_t signedItemNum = context->GetInputShape(0)->GetShapeSize();
        if (signedItemNum < 0) {
            OP_LOGE(context, "signedItemNum must not be negative, but is %ld.", signedItemNum);
            return ge::GRAPH_FAILED;
        }
        const size_t itemNum = static_cast<size_t>(signedItemNum);
    """
    assert " ".join(expected.split()) in " ".join(after.split())
    assert after.count("OP_LOGE(context_,") == 3
    tree.run("g++", "-Wall", "-Wsign-conversion", "-Werror", "a.cc", "-o", "a")
    assert tree.run("./a").count("but is -1.") == 3


@pytest.mark.parametrize(
    ("name", "head", "reason"),
    [
        ("a.cc", "size_t Count(const gert::Shape& s)", "no value of `size_t` is known"),
        ("a.cc", "T::T(const gert::Shape& s)", "only a named function"),
        ("pad_infershape.cc", "void Read(const gert::Shape& s)", "unknown extent"),
    ],
)
def test_cann_reports_where_no_failure_fits(tree, name, head, reason):
    source = f'#include "log.h"\n{head} {{ size_t n = s.GetShapeSize(); Use(n); }}'
    (finding,) = tree.check({name: source, "log.h": CANN}, profile="cann").findings
    assert finding.fix is None
    assert reason in finding.message
