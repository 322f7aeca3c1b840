"""Runs terms on given inputs, choosing the thread and the loop rounds that go furthest."""

from collections.abc import Callable, Mapping, Sequence

from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.terms import EVALUATORS, Term

Inputs = Mapping[Term, int]


def _nothing(*_: int) -> int:
    return 0


class Formula:
    """Terms in the order of their evaluation."""

    def __init__(self, *tops: Term) -> None:
        found = terms.parts(*tops)
        self.inputs = [part for part in found if part.op in terms.QUANTITIES]
        self.varying = [part for part in found if part.op in terms.VARYING]
        self._constants = {part: part.data for part in found if part.op == "constant"}
        self._steps: list[tuple[Term, Callable[..., int] | None]] = [
            (part, None if part.op in terms.VARYING else EVALUATORS.get(part.op, _nothing))
            for part in found
            if part.op != "constant" and part.op not in terms.QUANTITIES
        ]

    def run(self, inputs: Inputs, rounds: Inputs | None = None) -> dict[Term, int]:
        """`rounds` says how far each index or counter has come from its first value."""
        values = {**self._constants, **inputs}
        get = values.__getitem__
        for term, evaluate in self._steps:
            if evaluate:
                values[term] = evaluate(*map(get, term.args))
                continue
            done = rounds.get(term, 0) if rounds else 0
            if term.op == "index":
                values[term] = done
            elif term.op == "falling":
                values[term] = get(term.args[0])
            else:
                values[term] = get(term.args[0]) + done * _stride(term, values)
        return values


def _stride(counter: Term, values: Inputs) -> int:
    """A counter that starts at a thread's index takes every value, in one thread or another."""
    return 1 if counter.args[0].varies else max(values[counter.args[2]], 1)


def furthest(term: Term, tests: Sequence[Term], inputs: Inputs, limit: int) -> int | None:
    """A value past the limit that the term takes in some thread and round where the tests hold."""
    formula = Formula(term, *tests)
    rounds: dict[Term, int] = {}
    values = formula.run(inputs, rounds)
    # A test that fails in the first thread, such as `i > 0`, may hold further on.
    ceilings = [test for test in tests if values[test]]
    if len(ceilings) == len(tests) and values[term] > limit:
        return values[term]

    def holds(varying: Term, done: int) -> bool:
        rounds[varying] = done
        found = formula.run(inputs, rounds)
        return all(found[test] for test in ceilings)

    for varying in sorted(
        formula.varying, key=lambda v: str(v.data).startswith("thread") + 2 * (v.op != "index")
    ):
        if varying.op == "falling":
            continue
        low, high = 0, _rounds_of(varying, values, ceilings)
        while low < high:
            middle = high if not low and varying not in rounds else (low + high + 1) // 2
            low, high = (middle, high) if holds(varying, middle) else (low, middle - 1)
        rounds[varying] = low
        values, earlier = formula.run(inputs, rounds), values
        if low > 1 and values[term] <= max(earlier[term], 0) and _is_divisor(varying, term):
            rounds[varying] = 1
            values = formula.run(inputs, rounds)
    return values[term] if values[term] > limit and all(values[test] for test in tests) else None


def _rounds_of(varying: Term, values: Inputs, tests: Sequence[Term]) -> int:
    first = 0 if varying.op == "index" else values[varying.args[0]]
    last = values[varying.args[0]] - 1 if varying.op == "index" else values[varying.args[1]]
    for test in tests:
        if test.op in ("<", "<=") and test.args[0] is varying:
            last = min(last, values[test.args[1]] - (test.op == "<"))
    return max(last - first, 0) // (1 if varying.op == "index" else _stride(varying, values))


def _is_divisor(varying: Term, term: Term) -> bool:
    return any(part.op == "/" and varying in part.args[1].subjects for part in terms.parts(term))
