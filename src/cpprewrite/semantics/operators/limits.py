"""Limits on a function's inputs under which a goal holds."""

from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

from cpprewrite.semantics.bounds.ceilings import Ceilings, Goal, cases, with_dense_buffers
from cpprewrite.semantics.bounds.intervals import Intervals
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Condition
from cpprewrite.semantics.graph.terms import Term, binary, constant


class Limit(NamedTuple):
    """`value <= most`."""

    value: Term
    most: int

    @property
    def conditions(self) -> list[Condition]:
        """The check of a view's span covers its count too."""
        values = [self.value]
        if self.value.op == "span":
            values.append(objects.count(self.value.args[0]))
        return [Condition(binary("<=", v, constant(self.most)), is_check=True) for v in values]


def alternatives(goal: Goal) -> list[tuple[Goal, list[tuple[Limit, ...]]]]:
    """Each case of the goal, with the sets of limits that may prove it, least refusing first."""
    found = map(with_dense_buffers, cases(goal))
    return [(case, list(dict.fromkeys(filter(None, _for_case(case))))) for case in found]


def _for_case(goal: Goal) -> Iterator[tuple[Limit, ...]]:
    known, most = Intervals(goal.tests), int(goal.limit.data)
    if not goal.term.varies and not goal.buffers:
        yield _solved(Polynomial.of(goal.term), most)
    ceilings = Ceilings(known)
    extents = [each.extent for each in goal.buffers if ceilings.highest(each.extent) - 1 > most]
    yield tuple(limit for each in extents for limit in _solved(Polynomial.of(each), most))
    found = [*Ceilings(known, for_proof=False).of(goal.term), *ceilings.of(goal.term)]
    rising = [Polynomial({m: c for m, c in each.items() if c > 0 or not m}) for each in found]
    solved = [limits for each in (*found, *rising) if (limits := _solved(each, most))]
    yield from sorted(solved, key=_complexity)


def _complexity(limits: tuple[Limit, ...]) -> tuple[int, int]:
    return sum(len(terms.parts(each.value)) for each in limits), -min(e.most for e in limits)


def _solved(polynomial: Polynomial, most: int) -> tuple[Limit, ...]:
    """`(2 * n + 7) / 8 <= most` as a limit on `n`."""
    rest = Polynomial({monomial: c for monomial, c in polynomial.items() if monomial})
    if not rest:
        return ()
    scale = gcd(*rest.values())
    most = (most - polynomial.get((), 0)) // scale
    value = Polynomial({monomial: c // scale for monomial, c in rest.items()}).term()
    if value.op == "/" and (divisor := value.args[1].number or 0) > 0:
        return _solved(Polynomial.of(value.args[0]), (most + 1) * divisor - 1)
    if value.op in ("max", "either", "select"):
        return tuple(e for arm in value.args[-2:] for e in _solved(Polynomial.of(arm), most))
    return (Limit(value, most),) if most > 0 else ()


def exact_limit(goal: Goal) -> Limit | None:
    """One that fails just when the goal does."""
    if goal.term.varies or goal.limit.op != "constant":
        return None
    if any(part.op in ("either", "select", "unknown") for part in terms.parts(goal.term)):
        return None
    found = _solved(Polynomial.of(goal.term), goal.limit.data)
    return found[0] if len(found) == 1 else None
