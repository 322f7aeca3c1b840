"""The helper must fail when a rule is wrong."""

import pytest

from cpprewrite.api import Codemod, FixBuilder, on, pattern
from cpprewrite.testing import assert_example, assert_rewrites, assert_unchanged

BEFORE = "int a = old();"


def replacing(new):
    class Rename(Codemod):
        name = "rename"

        @on(pattern("old()"))
        def call(self, node):
            fix = FixBuilder()
            fix.replace(node, new(node) if callable(new) else new)
            self.report(node, "old", fix.build("rename"))

    return Rename


def test_a_right_rule_passes_and_other_files_stay():
    files = {"a.cc": BEFORE, "b.h": "int b;"}
    assert_rewrites(replacing("fresh()"), files, {"a.cc": "int a = fresh();"}, fix="safe")


@pytest.mark.parametrize(
    ("new", "after", "options", "error"),
    [
        ("other()", "int a = fresh();", {}, r"\+int a = other\(\);"),
        ("fresh()", "int a = fresh();", {"fix": "review"}, "safe, not review"),
        ("fresh(", "int a = fresh(;", {}, "parse"),
        ("1 + old()", "int a = 1 + old();", {}, "differs|withdrawn"),
        (lambda node: str(len(node.file.data)), "int a = 15;", {}, "CRLF"),
    ],
)
def test_a_wrong_rule_fails(new, after, options, error):
    with pytest.raises(AssertionError, match=error):
        assert_rewrites(replacing(new), BEFORE, after, **options)


def test_unchanged_means_read_and_not_reported():
    with pytest.raises(AssertionError, match=r"example\.cu:1: old"):
        assert_unchanged(replacing("fresh()"), BEFORE)
    with pytest.raises(AssertionError, match=r"example\.cu:1: .*parse"):
        assert_unchanged(replacing("fresh()"), "int a = old( + ;")


def test_a_docstring_without_an_example_fails():
    with pytest.raises(AssertionError, match="no pair"):
        assert_example(replacing("fresh()"))
