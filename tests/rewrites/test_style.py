"""What a reviewer sees: where includes go, and how checks are worded and laid out."""

from textwrap import dedent

import pytest

from cpprewrite.api import FixBuilder, SourceFile
from cpprewrite.syntax.edits import apply_edits
from rewrite_cases import tree_of
from support import apply_fixes, write_tree


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        ("<cstdint>", '"a.h" "b.h"', '<cstdint> - "a.h" "b.h"'),
        ("<cstdint>", '"pool.h" - "a.h"', '"pool.h" - <cstdint> - "a.h"'),
        ("<cstdint>", '"stdafx.h" "a.h"', '"stdafx.h" <cstdint> - "a.h"'),
        ("<cstdint>", '<array> <map> - "a.h"', '<array> <cstdint> <map> - "a.h"'),
        ("<cstdint>", '<stdio.h> - "a.h"', '<stdio.h> <cstdint> - "a.h"'),
        ('"x/b.h"', '"pool.h" - "x/a.h" "x/c.h"', '"pool.h" - "x/a.h" "x/b.h" "x/c.h"'),
        ('"x/b.h"', '"z.h" "a.h"', '"z.h" "a.h" "x/b.h"'),
        ('"x/b.h"', "<map>", '<map> - "x/b.h"'),
    ],
)
def test_include_joins_its_group(header, before, after):
    def source(names):
        lines = ("" if name == "-" else f"#include {name}" for name in names.split())
        return "\n".join([*lines, "", "int x;"]).encode()

    file, fix = SourceFile("pool.cc", source(before)), FixBuilder()
    fix.include(file, header)
    assert apply_edits(file.data, fix.edits) == source(after)


def rewritten_body(tmp_path, body, profile):
    head = '#include "paddle/common/enforce.h"\n#include "tensor.h"\n'
    head += "void f(const Tensor& t, bool all) {\n"
    write_tree(tmp_path, tree_of([]) | {"a.cu": head + dedent(body).lstrip("\n") + "}\n"})
    apply_fixes(tmp_path, profile=profile)
    return (tmp_path / "a.cu").read_text().partition("bool all) {\n")[2].removesuffix("}\n")


@pytest.mark.parametrize(
    ("profile", "before", "after"),
    [
        (
            "paddle",
            """
            int rows = all ? t.numel() : t.dims()[0];
            vendor_halve(&rows);
            """,
            """
            const int64_t rows_64 = all ? t.numel() : t.dims()[0];
            PADDLE_ENFORCE_LE_INT_MAX(rows_64, "rows");
            int rows = static_cast<int>(rows_64);
            vendor_halve(&rows);
            """,
        ),
        (
            "paddle",
            """
            const int64_t n = t.numel(), k = t.numel() / 2;
            all = vendor_count(n) > vendor_count(k);
            vendor_count(n);
            """,
            """
            const int64_t n = t.numel(), k = t.numel() / 2;
            PADDLE_ENFORCE_LE_INT_MAX(n, "n");
            PADDLE_ENFORCE_LE_INT_MAX(k, "k");
            all = vendor_count(static_cast<int>(n)) > vendor_count(static_cast<int>(k));
            vendor_count(n);
            """,
        ),
        (
            "pytorch",
            """
            if (all)
              vendor_count(t.numel());
            else
              return;
            """,
            """
            if (all) {
              TORCH_CHECK(t.numel() <= INT32_MAX, "t is too large");
              vendor_count(t.numel());
            } else
              return;
            """,
        ),
        (
            "default",
            """
            for (int i = 0; i < t.numel(); ++i) vendor_count(i);
            """,
            """
            CPPREWRITE_CHECK_LE(t.numel(), INT32_MAX);
            for (int i = 0; i < t.numel(); ++i) vendor_count(i);
            """,
        ),
    ],
    ids=["long value", "once and in order", "bare body", "loop bound"],
)
def test_layout_of_a_check(tmp_path, profile, before, after):
    assert rewritten_body(tmp_path, before, profile) == dedent(after).lstrip("\n")


def test_no_include_where_the_file_has_such_types(tmp_path):
    source = (
        '#include "tensor.h"\nint8_t f(const Tensor& t) {\n  int n = t.numel();\n  return !n;\n}\n'
    )
    write_tree(tmp_path, tree_of([]) | {"a.cc": source})
    apply_fixes(tmp_path)
    assert (tmp_path / "a.cc").read_text() == source.replace("int n", "int64_t n")
