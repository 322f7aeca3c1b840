import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.syntax.layout import branches_of, has_word, word_offsets
from cpprewrite.syntax.tree import SourceFile


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab_1 .", max_size=14), st.sampled_from(["a", "aa", "ab", "aba", "_a1"]))
def test_a_word_is_found_only_where_it_stands_whole(text, word):
    expected = [found.start() for found in re.finditer(rf"\b{word}\b", text)]
    assert list(word_offsets(text, word)) == expected
    assert has_word(text, word) == bool(expected)


@pytest.mark.parametrize(
    ("opening", "is_guard"),
    [
        ("ifndef FAST", True),
        ("if !defined( FAST )", True),
        ("if !defined FAST", True),
        ("ifndef USE_FAST", False),
        ("if !defined(FAST) && OTHER", False),
    ],
)
def test_an_include_guard_tests_only_the_name_that_it_defines(opening, is_guard):
    file = SourceFile("a.h", f"#{opening}\n#define FAST 0\nint n;\n#endif\n".encode())
    assert branches_of(file).is_guarded == is_guard
