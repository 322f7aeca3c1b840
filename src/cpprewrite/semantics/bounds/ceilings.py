"""Upper bounds of a term in the function's inputs, and proofs that it stays within a limit."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, islice, permutations, product
from math import prod
from typing import NamedTuple

from cpprewrite.semantics.bounds.intervals import USUAL_RANK, Intervals, Ranges, by_type, enclosing
from cpprewrite.semantics.bounds.polynomials import Monomial, Polynomial, without
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Condition
from cpprewrite.semantics.graph.objects import Substitution
from cpprewrite.semantics.graph.terms import UNBOUNDED, ZERO, Term, binary, constant, make

_MAX_CANDIDATES = 4
_MAX_SPLITS = 2
_MAX_INPUT_DEPTH = 16


class Buffer(NamedTuple):
    """What an offset indexes: how many elements that has, and how large each is."""

    extent: Term
    element_bytes: int


class Goal(NamedTuple):
    """A claim that `term <= limit` wherever the conditions hold.

    With `buffers`, the term is only ever an offset into one of them.
    """

    term: Term
    limit: Term
    conditions: tuple[Condition, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    # If it is an offset anywhere: the size of an element there.
    element_bytes: int = 0
    # What the functions on the way show of memory. It proves nothing, but prices a witness.
    memory: Term = ZERO

    @property
    def tests(self) -> list[Term]:
        return [condition.test for condition in self.conditions]

    @property
    def terms(self) -> list[Term]:
        return [self.term, self.limit, *(each.extent for each in self.buffers), *self.tests]

    def substituted(self, changed: Substitution) -> "Goal":
        tests = (
            Condition(terms.truth(changed[test]), is_check, declared)
            for test, is_check, declared in self.conditions
        )
        buffers = (each._replace(extent=changed[each.extent]) for each in self.buffers)
        conditions = tuple(dict.fromkeys(each for each in tests if each.test is not terms.ONE))
        return Goal(
            changed[self.term],
            changed[self.limit],
            conditions,
            tuple(dict.fromkeys(buffers)),
            self.element_bytes,
            changed[self.memory],
        )


class OutsideInputs(Substitution):
    """A substitution that leaves an input as it is, if that is made of more than `depth` levels."""

    def __init__(self, given: Mapping[Term, Term], depth: int = 0) -> None:
        super().__init__(given)
        self._depth = depth

    def __missing__(self, term: Term) -> Term:
        is_opaque = term.op in terms.QUANTITIES and term.depth > self._depth
        return term if is_opaque else super().__missing__(term)


def cases(goal: Goal, splits: int = _MAX_SPLITS) -> Iterator[Goal]:
    """The goal for each arm of its outermost choices, and then for each choice of buffer."""
    extents = (each.extent for each in goal.buffers)
    choices = [e for e in (*extents, *terms.parts(goal.term)) if e.op in ("select", "either")]
    if not choices or not splits:
        yield goal
        return
    choice = choices[-1]
    arms = list(zip(choice.args[-2:], (True, False), strict=True))
    # A test for one value, such as a rank of 3, picks out a special case.
    for arm, holds in arms[:: -1 if choice.args[0].op == "==" else 1]:
        if choice.op == "either":
            case = goal.substituted(OutsideInputs({choice: arm}, _MAX_INPUT_DEPTH))
        else:
            # Every other choice on the same test goes the same way.
            test = choice.args[0]
            case = goal.substituted(OutsideInputs({test: constant(int(holds))}, _MAX_INPUT_DEPTH))
            taken = Condition(test if holds else terms.negation(test))
            case = case._replace(conditions=(*case.conditions, taken))
        yield from cases(case, splits - 1)


def is_proved(goal: Goal, ranges: Ranges = by_type) -> bool:
    """Whether the term is within its limit wherever the conditions hold."""
    # These only price a witness, so goals that differ in them share one proof.
    goal = goal._replace(element_bytes=0, memory=ZERO)
    return terms.remembered([goal.term], (goal, ranges), lambda: _is_proved(goal, ranges))


def _is_proved(goal: Goal, ranges: Ranges) -> bool:
    if goal.limit.op != "constant":
        return binary("<=", goal.term, goal.limit) in goal.tests
    if goal.limit.data >= 2**62 or Intervals((), ranges)[goal.term][1] <= goal.limit.data:
        return True
    if _is_proved_whole(goal, ranges):
        return True
    return any(
        len(found) > 1 and all(_is_proved_whole(case, ranges) for case in found)
        for found in chain([list(cases(goal))], _cases_of_checks(goal, ranges))
    )


def _cases_of_checks(goal: Goal, ranges: Ranges) -> Iterator[list[Goal]]:
    """For a check that can pass in several ways: the goal under each.

    Two branches that each check a size give two such checks, and either one settles the other.
    """
    checks = (each.test for each in goal.conditions if each.is_check and each.test.op == "any")
    for test in islice(checks, _MAX_SPLITS):
        ways = Intervals.under(goal.tests, ranges).open_alternatives(test)
        if len(ways) <= _MAX_CANDIDATES:
            yield [goal._replace(conditions=(*goal.conditions, Condition(way))) for way in ways]


def _is_proved_whole(goal: Goal, ranges: Ranges) -> bool:
    goal = with_dense_buffers(goal)
    known, limit = Intervals.under(goal.tests, ranges), int(goal.limit.data)
    if not known.is_reachable or known[goal.term][1] <= limit:
        return True
    if not _is_checked(goal, known):
        return False
    ceilings = Ceilings(known)
    if goal.buffers and all(ceilings.highest(each.extent) - 1 <= limit for each in goal.buffers):
        return True
    return ceilings.highest(goal.term) <= limit


def _is_checked(goal: Goal, known: Intervals) -> bool:
    """Whether there is a check or a quotient, from which polynomials show more than intervals."""
    if any(part.op in ("/", "%", "-") for part in terms.parts(goal.term)) or any(
        each.extent.op not in terms.QUANTITIES or known[each.extent][1] < 2**62
        for each in goal.buffers
    ):
        return True
    tests = (test for test in known.conditions if test.op in ("<", "<=", "=="))
    return any(
        test.args[0].op not in ("constant", "rank")
        and (not test.args[0].varies or test.args[1].op == "/")
        and (test.args[0].op not in ("parameter", "field") or test.args[1].op != "constant")
        for test in tests
    )


def with_dense_buffers(goal: Goal) -> Goal:
    """The goal with each tensor taken to be dense, unless it reads that tensor's strides."""
    found = terms.parts(goal.term, *(each.extent for each in goal.buffers))
    strided = {part.args[0] for part in found if part.op == "stride"}
    spans = {
        p: objects.count(p.args[0]) for p in found if p.op == "span" and p.args[0] not in strided
    }
    if not spans:
        return goal
    return goal.substituted(Substitution(spans))._replace(conditions=goal.conditions)


class Ceilings:
    """Upper bounds of terms, as polynomials in the function's inputs.

    With `for_proof`, bounds are put in the checks' terms, though that can loosen them.
    """

    def __init__(self, known: Intervals, *, for_proof: bool = True) -> None:
        self._known, self._for_proof = known, for_proof
        self._limits: dict[Term, list[Term]] = {}
        self._floors: dict[Term, Term] = {}
        self._found: dict[Term, list[Polynomial]] = {}
        self._products: dict[Monomial, int] = {}
        self._checked: list[tuple[Polynomial, int]] | None = None
        for test in known.conditions:
            if test.op in ("<", "<=", "=="):
                lesser, greater = test.args
                self._bound(lesser, binary("-", greater, constant(int(test.op == "<"))))
                if greater.varies and not lesser.varies and lesser.op != "constant":
                    self._floors.setdefault(greater, lesser)
                if test.op == "==":
                    self._bound(greater, lesser)
        # A checked sum bounds a term only if they have the same factors.
        sums = (
            Polynomial.of(e) for e in self._limits if for_proof and e.op == "+" and not e.varies
        )
        self._summands = {f for each in sums for m in each for f in m if f.op in terms.EVALUATORS}

    def _bound(self, term: Term, limit: Term) -> None:
        if term.op == "constant":
            return
        self._limits.setdefault(term, []).append(limit)
        if term.op in ("+", "*") and term.varies:
            for part, other in (term.args, term.args[::-1]):
                if part.varies and not other.varies and self._known[other][0] >= 0:
                    self._bound(part, binary("-" if term.op == "+" else "/", limit, other))

    def of(self, term: Term) -> list[Polynomial]:
        """Polynomials that do not vary within a run, each at least as large as the term."""
        if term.op == "constant":
            return [Polynomial.factor(term)]
        if term not in self._found:
            self._found[term] = [self._itself(term)]
            if term.op in terms.QUANTITIES and term not in self._limits:
                return self._found[term]
            own = list(islice(self._computed(term), _MAX_CANDIDATES)) or self._found[term]
            self._found[term] = own
            limits = [
                p
                for limit in self._limits.get(term, ())[:3]
                for p in self.of(limit)[:2]
                if self._for_proof or term.varies
            ]
            # A loop's condition says more than its last step does.
            found = limits + own if term.varies else own + limits
            if term in self._summands:
                found = [self._itself(term), *found]
            if len(found) > 1:
                found = [p for n, p in enumerate(found) if p not in found[:n]]
            self._found[term] = found[:_MAX_CANDIDATES]
        return self._found[term]

    def _itself(self, term: Term) -> Polynomial:
        return Polynomial.factor(constant(self._known[term][1]) if term.varies else term)

    def _pairs(self, left: Term, right: Term) -> Iterator[tuple[Polynomial, Polynomial]]:
        first, second = self.of(left), self.of(right)
        return ((first[a], second[b]) for a, b in _diagonals(len(first), len(second)))

    def _computed(self, term: Term) -> Iterator[Polynomial]:
        op, args, known = term.op, term.args, self._known
        if op == "+":
            yield from self._rejoined(term)
            yield from (a.plus(b) for a, b in self._pairs(*args))
        elif op == "-":
            yield from self._rejoined(term)
            yield from self._differences(*args)
            if floor := self._floors.get(args[1]):
                yield from self.of(binary("-", args[0], floor))
            least = (
                Polynomial.factor(constant(known[args[1]][0]))
                if args[1].varies
                else Polynomial.of(args[1])
            )
            yield from (each.plus(least, -1) for each in self.of(args[0]))
        elif op == "*" and (any(map(self._is_natural, args)) or not term.varies):
            if any(known[arg][1] < 0 for arg in args):
                return
            products = (a.times(b) for a, b in self._pairs(*args))
            for each in products:
                # A quotient's own bound can be the tighter one, since it is rounded down.
                lowered = cancelled(each) if self._for_proof else each
                yield from (lowered, each)[: 1 + (lowered != each and term.varies)]
        elif op in ("/", ">>") and self._is_natural(args[1]):
            is_steady = op == "/" and not args[1].varies
            yield from _shares(*args) if is_steady else ()
            lowest = (
                max(known[args[1]][0], 1) if op == "/" else 1 << min(max(known[args[1]][0], 0), 64)
            )
            divisor = args[1] if is_steady else constant(lowest)
            yield from (_divided(each, divisor) for each in self.of(args[0]))
        elif op == "%":
            yield from (
                each.shifted(-1) for each in self.of(args[1])[:2] if self._is_natural(args[1])
            )
            yield from self.of(args[0])
        elif op in ("min", "&", "held"):
            usable = [a for a in args if op != "&" or known[a][0] >= 0] or args[:1]
            yield from (p for arg in usable for p in self.of(arg)[: _MAX_CANDIDATES // len(usable)])
        elif op in ("max", "either", "select"):
            yield from (self._larger(a, b) for a, b in self._pairs(*args[-2:]))
        elif op == "|" and min(known[args[0]][0], known[args[1]][0]) >= 0:
            yield from (a.plus(b) for a, b in self._pairs(*args))
        elif op == "<<" and term.varies:
            yield from (
                Polynomial.factor(binary(op, a.term(), b.term())) for a, b in self._pairs(*args)
            )
        elif op == "index":
            yield from (each.shifted(-1) for each in self.of(args[0]))
        elif op == "rising" and term not in self._limits:
            yield from (self._larger(a, b) for a, b in self._pairs(*args[:2]))
        elif op == "rising":
            yield from self.of(self._limits[term][0])
        elif op == "falling" and known[args[1]][0] >= 0:
            yield from self.of(args[0])

    def _is_natural(self, term: Term) -> bool:
        """Whether it can be taken as not negative.

        A search may hope so of `height - kernel + 1`, since it replays what it finds.
        """
        return self._known[term][0] >= 0 or not (self._for_proof or term.varies)

    def _differences(self, minuend: Term, subtrahend: Term) -> Iterator[Polynomial]:
        """The differences in which all that varies cancels.

        The length of a tile, `min(i + tile, n) - i`, does not depend on where it starts.
        """
        arms = minuend.args if minuend.op == "min" else self._limits.get(minuend, ())
        for arm in arms if subtrahend.varies else ():
            exact = Polynomial.of(binary("-", arm, subtrahend))
            if not exact.term().varies:
                yield exact

    def _rejoined(self, term: Term) -> Iterator[Polynomial]:
        """Bounds of a sum whose coordinates were split off one index, and add up to it again."""
        found = terms.parts(term) if term.varies else []
        if not any(part.op == "/" for part in found):
            return
        wholes = {
            part.args[0] for part in found if part.op in ("/", "%") and part.args[0].op != "/"
        }
        # Each index stays one factor, so that the conditions on it still apply.
        marks = {
            whole: make("max", whole, whole) for whole in wholes if whole.op in ("+", "-", "*")
        }
        marked = OutsideInputs(marks)[term]
        exact = Polynomial.of(marked, splits_remainders=True)
        if len(exact) < len(Polynomial.of(marked)) and all(c > 0 for m, c in exact.items() if m):
            original = OutsideInputs({mark: whole for whole, mark in marks.items()})
            yield from self.of(original[exact.term()])

    def _larger(self, first: Polynomial, second: Polynomial) -> Polynomial:
        low, high = self._known[first.plus(second, -1).term()]
        if low >= 0 or high <= 0:
            return first if low >= 0 else second
        # No axis is 0, so a size less one is not below 0.
        for small, large in ((first, second), (second, first)):
            if not any(small) and _least(large) >= small.get((), 0):
                return large
        return Polynomial.factor(binary("max", first.term(), second.term()))

    def highest(self, term: Term) -> int:
        return min(self._known[term][1], *map(self._highest_of, self.of(term)))

    def _highest_of(self, polynomial: Polynomial) -> int:
        best = self._by_monomials(polynomial)
        for checked, limit in (*self._checks(), *self._steps_within_spans(polynomial)):
            if len(checked) > 1:
                best = min(best, limit + self._by_monomials(polynomial.plus(checked, -1)))
        return best

    def _steps_within_spans(self, polynomial: Polynomial) -> Iterator[tuple[Polynomial, int]]:
        """The last step along an axis, `(size - 1) * stride`, is an offset within its tensor."""
        strides = {each for monomial in polynomial for each in monomial if each.op == "stride"}
        for stride in sorted(strides, key=lambda each: each.serial):
            if (span := self._known[objects.span(stride.args[0])][1]) < 2**62:
                last = binary("-", objects.axis(stride.args[0], stride.args[1]), terms.ONE)
                yield Polynomial.of(binary("*", last, stride)), span - 1

    def _checks(self) -> list[tuple[Polynomial, int]]:
        """The sums and products that the conditions hold below a number."""
        if self._checked is None:
            self._checked = []
            for term, limits in self._limits.items():
                for limit in limits if not term.varies else ():
                    if limit.op == "/" and not limit.varies:
                        term_, limit = binary("*", term, limit.args[1]), limit.args[0]
                        self._checked.append((Polynomial.of(term_), self._known[limit][1]))
                if not term.varies and self._known[term][1] < 2**62:
                    self._checked.append((Polynomial.of(term), self._known[term][1]))
                    if others := _other_axes(term):
                        self._checked.append((others, self._known[term][1]))
        return self._checked

    def _by_monomials(self, polynomial: Polynomial) -> int:
        total = 0
        for monomial, coefficient in polynomial.items():
            ranges = [self._known[factor] for factor in monomial]
            if any(low < 0 for low, _ in ranges) and (len(monomial) > 1 or coefficient < 0):
                low, high = self._known[terms.folded("*", monomial)]
                total += coefficient * (high if coefficient > 0 else low)
            elif coefficient > 0:
                total += coefficient * self._highest_product(monomial)
            else:
                total += coefficient * prod(low for low, _ in ranges)
        return total

    def _highest_product(self, monomial: Monomial) -> int:
        if monomial not in self._products:
            self._products[monomial] = self._bound_of_product(monomial)
        return self._products[monomial]

    def _bound_of_product(self, monomial: Monomial) -> int:
        known = self._known
        best = prod(known[factor][1] for factor in monomial)
        quotients = [f for f in monomial if f.op == "/"] if len(monomial) > 1 else []
        for factor in sorted(quotients, key=lambda f: f.args[1].op != "constant"):
            if (most := _without_division(factor, monomial, known)) is not None:
                # With nothing added to the dividend, a constant divisor keeps its effect.
                is_plain = () not in Polynomial.of(factor.args[0])
                step = max(factor.args[1].number or 1, 1) if is_plain else 1
                best = min(best, self._by_monomials(most) // step)
                break
        if len(monomial) == 1 and monomial[0].op in ("/", "max"):
            left, right = monomial[0].args
            first = self._by_monomials(Polynomial.of(left))
            if monomial[0].op == "max":
                return min(best, max(first, self._by_monomials(Polynomial.of(right))))
            return (
                min(best, max(first, 0) // max(known[right][0], 1))
                if known[right][0] >= 0
                else best
            )
        for checked, limit in self._checks():
            for factors, scale in checked.items() if min(checked.values(), default=0) > 0 else ():
                shared = tuple(_shared(monomial, factors))
                rest = without(monomial, shared) or ()
                if shared:
                    best = min(best, limit // scale * prod(known[factor][1] for factor in rest))
        for axes in _axes_by_tensor(monomial):
            whole = enclosing(axes[0])
            if whole and len(axes) > 1 and known[whole][1] < UNBOUNDED:
                rest = without(monomial, axes) or ()
                best = min(
                    best,
                    self._highest_product(tuple(sorted((whole, *rest), key=lambda f: f.serial))),
                )
        return best


@cache
def _diagonals(rows: int, columns: int) -> list[tuple[int, int]]:
    return sorted(product(range(rows), range(columns)), key=sum)


def _without_division(factor: Term, monomial: Monomial, known: Intervals) -> Polynomial | None:
    """The product with one quotient bounded: `(n + 31) / 32` by `n`, `a / (b * c) * c` by `a`."""
    if factor.op != "/" or known[factor.args[0]][0] < 0 or known[factor.args[1]][0] < 0:
        return None
    dividend, divisor = map(Polynomial.of, factor.args)
    rest = without(monomial, (factor,)) or ()
    if len(divisor) != 1:
        return None
    [(below, step)] = divisor.items()
    if not below and dividend.get((), 0) < step:
        dividend = dividend.shifted(-max(dividend.get((), 0), 0))
    if min(dividend.values(), default=0) <= 0:
        return None
    return dividend.times(Polynomial({without(rest, tuple(_shared(rest, below))) or (): 1}))


def _least(polynomial: Polynomial) -> int:
    """Its value with every size 1, which is its least unless a size is subtracted."""
    is_rising = all(
        c > 0 and all(f.op in terms.QUANTITIES for f in m) for m, c in polynomial.items() if m
    )
    return sum(polynomial.values()) if is_rising else -UNBOUNDED


def _shared(first: Monomial, second: Monomial) -> Iterator[Term]:
    rest = list(second)
    for factor in first:
        if factor in rest:
            rest.remove(factor)
            yield factor


def _axes_by_tensor(monomial: Monomial) -> Iterator[Monomial]:
    """Axes of one tensor that are surely distinct."""
    found: dict[tuple[Term, bool], dict[Term, None]] = {}
    for factor in monomial:
        if factor.op == "axis" and factor.args[1].op == "constant" and factor.data is None:
            found.setdefault((factor.args[0], factor.args[1].data < 0), {})[factor] = None
    yield from map(tuple, found.values())
    # `n *= x.size(i)`: the axes of a loop's earlier rounds, and that of this one.
    axes = [each for each in monomial if each.op == "axis"]
    yield from (pair for pair in permutations(axes, 2) if _is_next_axis(*pair))


def _other_axes(term: Term) -> Polynomial | None:
    """What `x.numel() / x.size(0)` is the product of. An axis that `x` lacks counts as 1."""
    count, axis = term.args if term.op == "/" else (term, term)
    if count.op != "count" or axis.op != "axis" or axis.args[0] is not count.args[0] or axis.data:
        return None
    if (own := axis.args[1].number) is None:
        return None
    positions = range(-USUAL_RANK, 0) if own < 0 else range(USUAL_RANK)
    others = (objects.axis(count.args[0], constant(each)) for each in positions if each != own)
    return Polynomial.of(terms.folded("*", others))


def _is_next_axis(earlier: Term, axis: Term) -> bool:
    counter = axis.args[1]
    if earlier.data != objects.SEVERAL or earlier.args[0] is not axis.args[0]:
        return False
    counters = (each.args[-1].data for each in earlier.args[1].args if each.op == "rising")
    return counter.op == "rising" and any(each is counter.args[-1].data for each in counters)


def _shares(dividend: Term, divisor: Term) -> Iterator[Polynomial]:
    """A bound of `n / per`, where `per` is `n / k` rounded up: that makes `k` shares at most."""
    size, share = Polynomial.of(dividend), Polynomial.of(divisor)
    for quotient in (m[0] for m in share if len(m) == 1 and m[0].op == "/"):
        parts, added = quotient.args[1].number, share.plus(Polynomial.factor(quotient), -1)
        if parts is None or parts < 1 or any(added):
            continue
        # The division that is bounded may round up too.
        for extra in (0, 1):
            gap = Polynomial.of(quotient.args[0]).plus(size.plus(share, -extra), -1)
            slack = gap.get((), 0) + 1 + (added.get((), 0) - 1) * parts
            if not any(gap) and slack >= 0:
                yield Polynomial({(): parts - (slack > 0) + extra})


def _divided(dividend: Polynomial, divisor: Term) -> Polynomial:
    below = Polynomial.of(divisor)
    if (exact := dividend.over(below)) is not None:
        return exact
    if (exact := dividend.shifted(1).over(below)) is not None:
        return exact.shifted(-1)
    return Polynomial.factor(binary("/", dividend.term(), divisor))


def cancelled(polynomial: Polynomial) -> Polynomial:
    """An upper bound of the polynomial, in which `a / b * b` has become `a`."""
    for monomial, coefficient in polynomial.items():
        for factor in monomial if coefficient > 0 else ():
            if factor.op != "/" or factor.args[1] is ZERO:
                continue
            others = Polynomial({without(monomial, (factor,)) or (): coefficient})
            if (rest := others.over(Polynomial.of(factor.args[1]))) is not None:
                lowered = polynomial.plus(Polynomial({monomial: coefficient}), -1)
                return cancelled(lowered.plus(rest.times(Polynomial.of(factor.args[0]))))
    return polynomial
