"""Limits on a function's inputs under which a goal holds."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import gcd
from typing import NamedTuple

from cpprewrite.semantics.bounds.ceilings import Ceilings, Goal, cases, with_dense_buffers
from cpprewrite.semantics.bounds.intervals import Intervals, enclosing
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Condition
from cpprewrite.semantics.graph.objects import Substitution
from cpprewrite.semantics.graph.terms import Term, binary, constant

_SMALL, _HEADROOM = 1024, 2**28
_LARGEST = 2**63 - 1
_CHOICES = ("select", "either")


class Limit(NamedTuple):
    """The condition `value <= most`."""

    value: Term
    most: int

    @property
    def conditions(self) -> list[Condition]:
        """The check of a view's span covers its count too."""
        values = [self.value]
        if self.value.op == "span":
            values.append(objects.count(self.value.args[0]))
        return [Condition(binary("<=", v, constant(self.most)), is_check=True) for v in values]


def splits(goal: Goal) -> Iterator[list[Goal]]:
    """The goal as a whole, and then as its cases."""
    yield [with_dense_buffers(goal)]
    if len(found := list(cases(goal))) > 1:
        yield list(map(with_dense_buffers, found))


def alternatives(goal: Goal) -> Iterator[tuple[Limit, ...]]:
    """The sets of limits that may prove it, least refusing first."""
    seen: set[tuple[Limit, ...]] = {()}
    # A value that branches chose, or that a loop runs up to, is likely to have a variable.
    choices = (part for part in terms.parts(*goal.terms) if part.op in _CHOICES)
    bounds = (test.args[1] for test in goal.tests if test.varies and test.op in ("<", "<="))
    for limits in chain(
        _keeping_whole(goal, choices),
        _of_ceilings(goal),
        _keeping_whole(goal, bounds),
        _of_tensors(goal),
        _partly_solved(goal),
    ):
        for each in (limits, tuple(arm for limit in limits for arm in _for_each_arm(limit))):
            if each not in seen:
                seen.add(each)
                yield each


def _keeping_whole(goal: Goal, values: Iterable[Term]) -> Iterator[tuple[Limit, ...]]:
    """The limits that result if those values count as inputs, and so keep their form."""
    inputs = {v: terms.unknown(limit=_LARGEST) for v in values if v.args and not v.varies}
    original = Substitution({leaf: value for value, leaf in inputs.items()})
    for limits in _of_ceilings(goal.substituted(Substitution(inputs))) if inputs else ():
        yield tuple(Limit(original[each.value], each.most) for each in limits)


def _of_ceilings(goal: Goal) -> Iterator[tuple[Limit, ...]]:
    known, most = Intervals(goal.tests), int(goal.limit.data)
    ceilings = Ceilings(known)
    extents = [each.extent for each in goal.buffers if ceilings.highest(each.extent) - 1 > most]
    yield tuple(Limit(each, most) for each in extents)
    if not goal.term.varies:
        yield _solved(goal.term, most)
    elif most >= 2**31 - 1:
        yield tuple(Limit(each, most) for each in wholes_in(goal.term) if each.op == "span")
    found = [*Ceilings(known, for_proof=False).of(goal.term), *ceilings.of(goal.term)]
    rising = [_loosened(each, known) for each in found]
    tight = filter(_is_tight, (*found, *rising))
    solved = [limits for each in tight if (limits := _solved(each.term(), most))]
    yield from sorted(solved, key=_complexity)


def _of_tensors(goal: Goal) -> Iterator[tuple[Limit, ...]]:
    """Limits on whole tensors, which may have a name where an axis or a stride has none."""
    wholes, most = wholes_in(goal.term), int(goal.limit.data)
    if most >= 2**31 - 1:
        yield from ((Limit(whole, most),) for whole in wholes)
        yield tuple(Limit(whole, most) for whole in wholes)
        # With room for the last step of a loop over a part of it.
        room = Intervals(goal.tests)[goal.term.args[1]][1] if goal.term.op == "+" else 0
        yield from ((Limit(whole, most - room),) for whole in wholes if 0 < room <= _HEADROOM)


def _partly_solved(goal: Goal) -> Iterator[tuple[Limit, ...]]:
    """Limits on each stage of the term: `n / d + 1` may have a variable, and not `n / d`."""
    stages = [] if goal.term.varies else [Limit(goal.term, goal.limit.data)]
    while stages and (inner := _without_constant(stages[-1])):
        stages.append(inner)
    return ((each,) for each in reversed(stages) if each.most > 0)


def _is_tight(ceiling: Polynomial) -> bool:
    """Whether a ceiling has only small coefficients.

    A large one is the most that some value's type holds, and would refuse small inputs.
    """
    return all(c <= (_SMALL if monomial else _HEADROOM) for monomial, c in ceiling.items())


def _loosened(polynomial: Polynomial, known: Intervals) -> Polynomial:
    """Drops what a polynomial subtracts, and puts each small factor at its most."""
    rising = Polynomial({m: c for m, c in polynomial.items() if c > 0 or not m})
    factors = (factor for monomial in rising for factor in monomial)
    small = {each: constant(known[each][1]) for each in factors if known[each][1] <= _SMALL}
    return Polynomial.of(Substitution(small)[rising.term()])


def addends(term: Term) -> list[Term]:
    """The inputs that a sum adds as they are."""
    polynomial = Polynomial.of(term)
    alone = (monomial[0] for monomial, c in polynomial.items() if len(monomial) == c == 1)
    return list(alone) if len(polynomial) > 1 else []


def wholes_in(term: Term) -> list[Term]:
    """The count or the span of each tensor whose sizes it reads."""
    return list(dict.fromkeys(filter(None, map(_whole, terms.parts(term)))))


def _whole(size: Term) -> Term | None:
    if size.op in _CHOICES:
        return size if all(arm.op == "count" for arm in terms.arms(size)) else None
    return size if size.op in ("count", "span") else enclosing(size)


def _for_each_arm(limit: Limit) -> Iterator[Limit]:
    if limit.value.op not in ("max", "either", "select"):
        yield limit
        return
    for arm in limit.value.args[-2:]:
        for each in _solved(arm, limit.most):
            yield from _for_each_arm(each)


def _complexity(limits: tuple[Limit, ...]) -> tuple[int, int]:
    return sum(len(terms.parts(each.value)) for each in limits), -min(e.most for e in limits)


def _solved(value: Term, most: int) -> tuple[Limit, ...]:
    """Solves `value <= most` for its innermost part.

    `(2 * n + 7) / 8 <= most` as a limit on `n`. The rest keeps its form, and so its name.
    """
    if value.op == "constant" or most <= 0:
        return ()
    if inner := _without_constant(Limit(value, most)):
        return _solved(*inner)
    polynomial = Polynomial.of(value)
    rest = {monomial: c for monomial, c in polynomial.items() if monomial}
    if not rest:
        return ()
    scale = gcd(*rest.values())
    if scale == 1 and () not in polynomial:
        return (Limit(value, most),)
    reduced = Polynomial({monomial: c // scale for monomial, c in rest.items()})
    return _solved(reduced.term(), (most - polynomial.get((), 0)) // scale)


def _without_constant(limit: Limit) -> Limit | None:
    """The same limit on the operand, if the last operation is with a constant."""
    value, most = limit
    step = value.args[1].number if value.op in ("+", "-", "*", "/", ">>") else None
    if step is not None and value.op in ("+", "-"):
        return Limit(value.args[0], most - step if value.op == "+" else most + step)
    if step is None or step <= 0:
        return None
    step = 1 << min(step, 64) if value.op == ">>" else step
    return Limit(value.args[0], most // step if value.op == "*" else (most + 1) * step - 1)


def exact_limit(goal: Goal) -> Limit | None:
    """The limit that fails just when the goal does, if there is one."""
    if goal.term.varies or goal.limit.op != "constant":
        return None
    if any(part.op in ("either", "select", "unknown") for part in terms.parts(goal.term)):
        return None
    found = _solved(goal.term, goal.limit.data)
    return found[0] if len(found) == 1 else None
