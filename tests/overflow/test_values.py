"""The bounds of an expression hold for every input, and a site is left alone only on them."""

import operator

from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.semantics.values import Kind, Value, combine, least


def truncated(left, right):
    return abs(left) // right * (-1 if left < 0 else 1)


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": truncated,
    "%": lambda left, right: left - truncated(left, right) * right,
    "&": operator.and_,
    "|": operator.or_,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)


@st.composite
def samples(draw, lowest, highest):
    """A number, and a value that covers it."""
    low, number, high = sorted(draw(st.integers(lowest, highest)) for _ in range(3))
    kind = Kind.CONSTANT if low == high else draw(st.sampled_from(list(Kind)[1:]))
    return number, Value(low, high, draw(st.integers(0, abs(high))), kind, draw(st.booleans()))


@seeded
@given(st.sampled_from(sorted(OPERATORS)), st.data())
def test_arithmetic_stays_within_its_bounds(symbol, data):
    a, left = data.draw(samples(-(2**20) if symbol in "+-*" else 0, 2**36))
    b, right = data.draw(samples(1, 30 if symbol in ("<<", ">>") else 2**36))
    result = combine(symbol, left, right)
    assert result.low <= OPERATORS[symbol](a, b) <= result.high


@seeded
@given(samples(0, 2**40), samples(0, 2**40))
def test_a_minimum_stays_within_its_bounds(first, second):
    result = least(first[1], second[1], "bounded")
    assert result.low <= min(first[0], second[0]) <= result.high
