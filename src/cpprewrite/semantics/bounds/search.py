"""Searches for the smallest, most even input that passes the code's checks and breaks a goal."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cpprewrite.semantics.bounds.assumptions import LARGEST, Assumptions, Kind
from cpprewrite.semantics.bounds.ceilings import Ceilings, Goal, cases
from cpprewrite.semantics.bounds.intervals import Intervals, Ranges, by_type, conjuncts
from cpprewrite.semantics.bounds.labels import label
from cpprewrite.semantics.bounds.layouts import laid_out
from cpprewrite.semantics.bounds.pricing import USUAL_ELEMENT_BYTES, Pricing
from cpprewrite.semantics.bounds.proportions import Proportions, divisors, growing
from cpprewrite.semantics.bounds.replay import Formula, Replay, least_past
from cpprewrite.semantics.bounds.witnesses import (
    UNUSUAL_AXIS,
    Describer,
    is_in_view,
)
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.objects import is_element_size
from cpprewrite.semantics.graph.terms import ONE, Term, binary
from cpprewrite.semantics.results import Witness

_SETTING, _SMALL = 2, 1024
# Bytes for each unit of the limit, within which a witness is small enough.
_SPARE = 32
_MAX_REPAIRS = 6
# The least value of an input: a check may refuse an axis of 1, or one below a warp.
_FLOORS = (1, 2, 32)
_GROWTHS = (1, 1 + 1 / 64, 2)
# Sets of sizes to try for one goal.
_MAX_TRIALS = 7


class Outcome(NamedTuple):
    """What a search has found.

    `sizes` are the inputs that take the term past its limit. Without any, none can. With `sizes`
    but no `witness`, none was found; `is_refused` says that a check was in the way.
    """

    witness: Witness | None = None
    sizes: tuple[Term, ...] = ()
    is_refused: bool = False
    # Of the sizes, those that the term itself grows with, rather than its buffer.
    factors: frozenset[Term] = frozenset()
    # Whether a larger batch of ordinary samples does not get that far.
    is_lopsided: bool = False
    # Of the witness's bytes, those that another shape may not need.
    avoidable_bytes: int = 0


def search(goal: Goal, ranges: Ranges, assumptions: Assumptions) -> Outcome:
    """The best witness that is found."""
    found = []
    for case in cases(goal):
        found.append(_Search(case, ranges, assumptions).run())
        if found[-1].witness is None and _may_be_view(case):
            found.append(_Search(case, ranges, assumptions, is_dense=False).run())
        if _is_good(found[-1].witness, case.limit.data):
            break
    return min(
        found,
        key=lambda each: (
            (0, *each.witness.rank) if each.witness else (1 + (not each.sizes), each.is_refused)
        ),
    )


def _may_be_view(goal: Goal) -> bool:
    """Whether it indexes by a stride, which a check of the count leaves free."""
    strided = {part.args[0] for part in terms.parts(goal.term) if part.op == "stride"}
    if not (strided and goal.buffers and goal.term.varies):
        return False
    checks = [each.test for each in goal.conditions if each.is_check]
    # That one axis is contiguous says nothing of the others.
    checks = [each for each in checks if each.op != "==" or each.args[1] is not ONE]
    read = {part.op for part in terms.parts(*checks) if strided.intersection(part.args[:1])}
    return "count" in read and read.isdisjoint({"dense", "span"})


def _larger_items(goal: Goal) -> set[Term]:
    """The items of a list that a branch takes to be above another, as a transposed stride is."""
    pairs = (test.args for test in conjuncts(goal.tests) if test.op == "<")
    return {b for a, b in pairs if a.op == b.op == "element" and a.args[0] is b.args[0]}


def _open_limits(goal: Goal, assumptions: Assumptions) -> set[Term]:
    """The inputs that a tensor's size is checked against. They are sizes, whatever their names."""
    tests = conjuncts(each.test for each in goal.conditions if each.is_check)
    limits = (
        test.args[1]
        for test in tests
        if test.op in ("<", "<=") and not test.varies
        if any(each.op == "axis" for each in growing(test.args[0]))
    )
    found = {each for limit in limits for each in growing(limit)}
    return {each for each in found if assumptions.of(each).kind in (Kind.UNKNOWN, Kind.COUNT)}


class _Search:
    """The search for a witness of one case of a goal."""

    def __init__(
        self,
        goal: Goal,
        ranges: Ranges,
        assumptions: Assumptions,
        *,
        is_dense: bool = True,
    ) -> None:
        self._assumptions, self._memory, self._is_dense = assumptions, goal.memory, is_dense
        indexed = terms.parts(goal.term, *(each.extent for each in goal.buffers))
        is_strided = any(part.op in ("stride", "span") for part in indexed)
        self._form = ("dense" if is_dense else "a view of a larger tensor") * is_strided
        self._written, own = goal.term, terms.parts(goal.term)
        larger = _larger_items(goal)
        self._goal, self._layouts = laid_out(goal._replace(memory=terms.ZERO), is_dense=is_dense)
        # In a stride, the axes that the code does not name are the last ones.
        self._trailing = {
            each.rest
            for each in self._layouts
            if each.rest
            and {p.op for p in own if p.args[:1] == (each.tensor,)} - {"axis"} == {"stride"}
        }
        goal = self._goal
        self._limit: int = goal.limit.data
        flags = {each for each in terms.parts(goal.term) if each.op == "truth"}
        self._tests = [test for test in conjuncts(goal.tests) if _is_numeric(test, flags)]
        self._known = Intervals.under(self._tests, ranges)
        if limits := larger | _open_limits(goal, assumptions):
            self._known = Intervals(self._tests, lambda e: by_type(e) if e in limits else ranges(e))
        self._is_refused = False
        self._trials = 0
        self._alone = cache(Formula)
        # For each witness, its inputs and the value that the term reaches.
        self._runs: dict[Witness, tuple[dict[Term, int], int]] = {}

    def run(self) -> Outcome:
        goal, known = self._goal, self._known
        if not known.is_reachable or known[goal.term][1] <= self._limit:
            return Outcome()
        self._ceilings = [each.term() for each in Ceilings(known, for_proof=False).of(goal.term)]
        candidates = list(self._ceilings)
        in_view = [each.extent for each in goal.buffers if is_in_view(each.extent)]
        if in_view and len(in_view) == len(goal.buffers):
            candidates.append(binary("-", terms.folded("max", in_view), ONE))
        self._ceiling = terms.folded("min", candidates)
        self._formula = Formula(self._ceiling)
        counts = [each.elements for each in self._layouts]
        self._whole = Formula(
            goal.term,
            self._ceiling,
            *self._tests,
            *counts,
            *(t for e in self._layouts for t in (*e.axes.values(), e.rest or ONE)),
        )
        self._replay = Replay(goal.term, [test for test in self._tests if test.varies])
        self._most = {each: min(known[each][1], LARGEST) for each in self._whole.inputs}
        start = next((each for each in self._starts() if self._can_exceed(*each)), None)
        if start is None:
            return Outcome()
        self._sizes, lowest = start
        self._describer = Describer(
            self._layouts,
            self._sizes,
            self._ceiling,
            self._formula,
            self._ceilings,
            self._assumptions,
            Pricing(goal, self._layouts, self._memory),
            self._form,
        )
        for floor in _FLOORS[_FLOORS.index(lowest) :]:
            self._least = self._floored(floor)
            if witness := self._best():
                return self._outcome(witness)
            if not self._is_refused:
                break
            self._trials = _MAX_TRIALS - 2
        return Outcome(None, tuple(self._sizes), self._is_refused)

    def _starts(self) -> Iterator[tuple[list[Term], int]]:
        """The sizes to grow, and the least value of the other inputs.

        A size that also divides may be no help at its largest, and `n - 1` is no divisor at 1.
        """
        sizes = sorted(growing(self._ceiling), key=lambda each: (label(each), each.serial))
        yield sizes, 1
        if dividing := divisors(self._ceiling):
            others = [each for each in sizes if each not in dividing]
            yield from ((others, floor) for floor in (1, 2))
            yield from (([*others, each], 1) for each in sizes if each in dividing)

    def _floored(self, floor: int) -> dict[Term, int]:
        # Buffers are priced at the usual size of an element, so that is where one starts.
        floors = {e: USUAL_ELEMENT_BYTES if is_element_size(e) else floor for e in self._most}
        return {e: min(max(self._known[e][0], floors[e]), most) for e, most in self._most.items()}

    def _can_exceed(self, sizes: list[Term], floor: int) -> bool:
        return self._exceeds(self._floored(floor) | {each: self._most[each] for each in sizes})

    def _outcome(self, witness: Witness) -> Outcome:
        inputs, reached = self._runs[witness]
        shape = Proportions(
            inputs, self._limit, self._layouts, self._sizes, self._trailing, self._assumptions
        )
        is_lopsided = not self._is_dense or any(map(shape.is_lopsided, self._ceilings))
        is_lopsided = is_lopsided or shape.has_wide_divisor(self._written)
        factors = shape.factors(self._ceilings[0])
        negative = {label(each): value for each, value in inputs.items() if value < 0}
        values = dict(witness.values) | self._settings(inputs) | negative
        witness = replace(witness, values=tuple(sorted(values.items())))
        avoidable = self._describer.avoidable_bytes(inputs, self._whole.run(inputs), reached)
        return Outcome(witness, tuple(self._sizes), False, factors, is_lopsided, avoidable)

    def _settings(self, inputs: dict[Term, int]) -> dict[str, int]:
        """The small arguments, such as a padding, if the witness rests on their values."""
        given = [e for e in self._formula.inputs if e.op == "parameter" and inputs[e] <= _SETTING]
        others = (inputs | {each: inputs[each] + step} for each in given for step in (-1, 2))
        return {} if all(map(self._exceeds, others)) else {label(e): inputs[e] for e in given}

    def _best(self) -> Witness | None:
        """The best witness that is found.

        Sizes that the code shows grow before those that names keep small.
        """
        every = self._sizes
        large = [
            each
            for each in every
            if self._assumptions.of(each).most > _SMALL or each.op == "launch"
        ]
        for sizes in (large, every)[large == every or not large :]:
            if self._exceeds(self._at(sizes, LARGEST, self._least)) and (
                found := self._best_of(sizes)
            ):
                if sizes is every or not found.is_unusual:
                    return found
                return min(found, self._best_of(every) or found, key=lambda each: each.rank)
        return None

    def _best_of(self, sizes: list[Term]) -> Witness | None:
        """The best witness in which only those sizes grow.

        All grow evenly, unless making counts large or leaving some small is better.
        """
        own = set(terms.parts(self._goal.term))
        rests = [e.rest for e in self._layouts if e.rest and e.rest in sizes and e.rest not in own]
        flat = [each for each in sizes if self._describer.is_flat(each)]
        # An index from memory goes to the end of its buffer, whatever the axes are.
        is_seen = self._goal.buffers and all(is_in_view(e.extent) for e in self._goal.buffers)
        loaded = [each for each in sizes if each.op == "element" and is_seen]
        best = None
        for large in map(list, dict.fromkeys(map(tuple, (rests, rests + loaded, [], flat)))):
            best = _better(
                best, self._witness([each for each in sizes if each not in large], large)
            )
            if _is_good(best, self._limit):
                return best
        for dropped in sizes[:6] if len(sizes) > 1 else ():
            fewer = [each for each in sizes if each is not dropped]
            smaller = self._witness(
                [e for e in fewer if e not in rests], [e for e in fewer if e in rests]
            )
            if _better(best, smaller) is not best:
                best, sizes = smaller, fewer
                if _is_good(best, self._limit):
                    break
        return best

    def _at(self, sizes: list[Term], scale: int, inputs: dict[Term, int]) -> dict[Term, int]:
        return inputs | {e: max(self._least[e], min(scale, self._most[e])) for e in sizes}

    def _reach(self, inputs: dict[Term, int]) -> int:
        return self._formula.run(inputs)[self._ceiling]

    def _exceeds(self, inputs: dict[Term, int]) -> bool:
        return self._reach(inputs) > self._limit

    def _scaled(
        self, sizes: list[Term], inputs: dict[Term, int], most: int = LARGEST
    ) -> dict[Term, int] | None:
        scale = least_past(
            lambda scale: self._reach(self._at(sizes, scale, inputs)), self._limit, 1, most
        )
        return self._at(sizes, scale, inputs) if scale else None

    def _witness(self, even: list[Term], large: list[Term]) -> Witness | None:
        if self._trials >= _MAX_TRIALS:
            return None
        inputs = self._scaled(even, self._at(large, LARGEST, self._least))
        if inputs is None:
            return None
        self._trials += 1
        sizes = even + large
        rests = [each.rest for each in self._layouts]
        # An axis that only the buffer has need not be as long as one that the term needs.
        own = terms.parts(self._goal.term, *self._ceilings)
        scale = max((inputs[each] for each in even), default=0)
        if scale > UNUSUAL_AXIS and (spare := [each for each in even if each not in own]):
            inputs = self._scaled(spare, inputs, scale) or inputs
        for size in (each for each in sizes if each in large or (each in rests and sizes[1:])):
            inputs = self._scaled([size], inputs, inputs[size]) or inputs
        for growth in _GROWTHS:
            grown = {
                e: min(int(inputs[e] * growth) + (growth > 1), self._most[e])
                for e in sizes
                if inputs[e] > 1
            }
            repaired = self._repaired(inputs | grown)
            if repaired is None:
                return None
            reached = self._replay.past(repaired, self._limit)
            if reached is not None:
                return self._trimmed(self._described(repaired, reached))
        # What no thread reaches at these sizes, it seldom reaches at others.
        self._trials += 2
        return None

    def _trimmed(self, witness: Witness) -> Witness:
        """The witness without the sizes that only widen an index, and add nothing to the term."""
        for size in self._sizes:
            if witness.bytes <= _SPARE * self._limit or self._limit < UNUSUAL_AXIS:
                break
            inputs, _ = self._runs[witness]
            fewer = inputs | {size: self._least[size]}
            is_valid = fewer != inputs and self._exceeds(fewer) and not self._failing(fewer)[0]
            if is_valid and (reached := self._replay.past(fewer, self._limit)):
                witness = min(witness, self._described(fewer, reached), key=lambda each: each.rank)
        return witness

    def _failing(self, inputs: dict[Term, int]) -> tuple[list[Term], dict[Term, int]]:
        values = self._whole.run(inputs)
        return [test for test in self._tests if not (values[test] or _may_come_true(test))], values

    def _repaired(self, inputs: dict[Term, int]) -> dict[Term, int] | None:
        """Changes one input at a time until every condition holds."""
        for _ in range(_MAX_REPAIRS):
            failing, values = self._failing(inputs)
            if not failing:
                return inputs
            alone = self._alone(failing[0])
            for trial in self._repairs(failing[0], inputs, values):
                if not alone.run(trial)[failing[0]]:
                    continue
                still, found = self._failing(trial)
                if len(still) <= len(failing) and found[self._ceiling] > self._limit:
                    inputs = trial
                    break
            else:
                break
        self._is_refused |= any(
            each.is_check and failing[0] in conjuncts([each.test]) for each in self._goal.conditions
        )
        return None

    def _repairs(
        self, test: Term, inputs: dict[Term, int], values: dict[Term, int]
    ) -> Iterator[dict[Term, int]]:
        found = terms.parts(test)
        sides = [values[arg] for part in found if part.op in ("<", "<=", "==") for arg in part.args]
        steps = [values[part.args[1]] for part in found if part.op in ("%", "/")]
        steps += [values[part.args[1]] + 1 for part in found if part.op == "&"]
        # A divisor that gives the quotient which the test asks for.
        wholes = [values[part.args[0]] for part in found if part.op == "/"]
        sides += [whole // side for whole in wholes for side in sides if 1 < side < whole]
        # A dividend that gives a quotient above the other side.
        dividends = [(side + 1) * step for step in steps for side in sides[:2] if wholes]
        for input_ in sorted(
            (p for p in found if p in inputs), key=lambda p: (p in self._sizes, label(p))
        ):
            now = inputs[input_]
            rounded = [now + -now % step for step in steps if step > 0]
            powers = [1 << now.bit_length(), 1 << now.bit_length() >> 1]
            rounded += powers * any(part.op == "&" for part in found)
            for value in dict.fromkeys(
                [*rounded, *sides, *(side + 1 for side in sides), now + 1, 1, 0, *dividends]
            ):
                is_size = self._assumptions.of(input_).is_shown
                if value != now and max(self._known[input_][0], is_size) <= value <= LARGEST:
                    yield inputs | {input_: value}
        yield from (inputs | each for each in map(self._known.negative_setting, found) if each)

    def _described(self, inputs: dict[Term, int], reached: int) -> Witness:
        witness = self._describer.witness(inputs, self._whole.run(inputs), reached)
        self._runs[witness] = inputs, reached
        return witness


def _is_good(witness: Witness | None, limit: int) -> bool:
    """Whether a further search is unlikely to gain much."""
    return witness is not None and not witness.is_unusual and witness.bytes <= _SPARE * limit


def _better(first: Witness | None, second: Witness | None) -> Witness | None:
    return second if first is None or (second and second.rank < first.rank) else first


def _may_come_true(test: Term) -> bool:
    """Whether a later thread or round can pass a test that the first one fails."""
    is_loop_bound = test.op in ("<", "<=") and test.args[0].op in ("rising", "index")
    return test.varies and not (is_loop_bound and not test.args[1].varies)


def _is_numeric(test: Term, flags: set[Term]) -> bool:
    """Whether the test compares numbers, which depend on no other flags than those.

    Other tests are about types, flags and devices, which can be as the path needs them.
    """
    if test.op in ("not", "all", "any"):
        return all(_is_numeric(each, flags) for each in test.args)
    if test.op not in ("<", "<=", "==", "constant") or any(a.op in terms.TESTS for a in test.args):
        return False
    return all(part.op != "truth" or part in flags for part in terms.parts(test))
