import pytest

from cpprewrite.testing import assert_example


@pytest.mark.parametrize(
    "name", ["magic-number", "member-init", "sign-conversion", "commented-code"]
)
def test_the_example_of_a_rule_is_what_it_does(name):
    assert_example(name)
