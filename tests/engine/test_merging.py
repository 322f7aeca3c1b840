"""A pass takes a fix exactly when it conflicts with none that it has taken."""

from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.engine.fixing.merging import EditSet
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.syntax.edits import LINE_RANK, Edit, wrapping

STARTS, LENGTHS, TEXTS = st.integers(0, 8), st.integers(1, 3), st.sampled_from(["a", "b"])
EDITS = st.one_of(
    st.builds(lambda s, n, t: (Edit("f", s, s + n, 0, t.encode()),), STARTS, LENGTHS, TEXTS),
    st.builds(
        lambda s, n, t: (Edit("f", s, s, LINE_RANK + n, t.encode()),), STARTS, LENGTHS, TEXTS
    ),
    st.builds(lambda s, n, t: wrapping("f", s, s + n, t, ")"), STARTS, LENGTHS, TEXTS),
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(EDITS, max_size=25))
def test_agrees_with_comparing_every_pair(candidates):
    accepted, taken = EditSet(), []
    for edits in candidates:
        fix = Fix(edits, "safe", "")
        is_clear = not any(edit.conflicts_with(other) for edit in edits for other in taken)
        assert accepted.admits(fix) == is_clear
        if is_clear:
            accepted.add(fix)
            taken += edits
