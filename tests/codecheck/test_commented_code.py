import pytest

RULE = "commented-code"


def in_body(comment):
    lines = "".join(f"    {line}\n" for line in comment.split("\n") if comment)
    return f"int f(int total) {{\n    total += 1;\n{lines}    return total;\n}}\n"


@pytest.mark.parametrize(
    "comment",
    [
        "// total = Round(total);",
        "//total++;",
        "// uint32_t remainLen = inW;",
        '// printf("合计 the sum of it %d", total);  // 调试',
        '// LOG(INFO) << "total";',
        "// if (total > 2) {\n//     return 0;\n// }",
        "// Copy(first,\n//      second);",
        "// for (;;) {\n//     Step();\n\n//     Wait();\n// }",
        "/* total = Round(total); */",
        "/*\n * Reset();\n * Run();\n */",
        "// // Reset();",
        "// return 0;",
    ],
)
def test_statements_are_removed(tree, comment):
    assert tree.fix(in_body(comment)).split() == in_body("").split()
    assert {applied.fix.safety for applied in tree.result.applied} == {"review"}


@pytest.mark.parametrize(
    "comment",
    [
        "// Rounds the total up; see Round(total);",
        "// 计算总数;",
        "// 总数 = 行 * 列;",
        "// Вычислить сумму (total);",
        "// siehe oben;",
        "// return early;",
        "// note: total = 3;",
        "// TODO: call Round(total);",
        "// TODO(ann) bring this back\n// Round(total);",
        "// Example:\n//   Round(total);",
        "// 等价于\n// total = total * 2;",
        "/// Round(total);",
        "/** Round(total); */",
        "// y = a * x + b;",
        "// total == rows * columns;",
        "// Round(total)",
        "// Sync();  // no earlier step writes to the buffer",
        "// Disabled for now\n// Round(total);",
        "// int round(int value, int step);",
        "// }",
        "// if (total) {\n//     Step(...);\n\n//     Wait();\n// }",
        "total *= 2;  // total = total + total;",
        "Round(total /* first; */);",
        'puts("// Round(total);");',
        "// NOLINTNEXTLINE(check);",
    ],
)
def test_prose_is_left(tree, comment):
    assert tree.check(in_body(comment)).findings == []


def test_prose_beside_code_and_live_code_between_braces_stay(tree):
    text = tree.fix("""
        // #include "old.h"

        // constexpr int OLD = 2;

        void f(int n) {
            // 先同步
            // Sync();
            // if (n) {
            Run();  // Walk();
            // }

            // Finish();
        }
    """)
    assert text == "void f(int n) {\n    // 先同步\n    Run();\n}\n"


def test_other_bytes_are_kept(tree):
    tree.fix(b"\xef\xbb\xbf// Old();\r\nvoid f() {\r\n\t// \xd6\xd0;\r\n\t// Run();\r\n}")
    assert (tree.root / "a.cc").read_bytes() == b"\xef\xbb\xbfvoid f() {\r\n\t// \xd6\xd0;\r\n}"
