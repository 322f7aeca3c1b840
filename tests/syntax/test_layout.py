import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.syntax.layout import has_word, word_offsets


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab_1 .", max_size=14), st.sampled_from(["a", "aa", "ab", "aba", "_a1"]))
def test_a_word_is_found_only_where_it_stands_whole(text, word):
    expected = [found.start() for found in re.finditer(rf"\b{word}\b", text)]
    assert list(word_offsets(text, word)) == expected
    assert has_word(text, word) == bool(expected)
