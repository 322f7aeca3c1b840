"""The least and the greatest value of a term, given conditions that hold.

An input is taken not to be negative, and an axis that multiplies another not to be 0.
"""

from collections.abc import Callable, Iterable, Sequence
from math import prod

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.launches import LIMITS
from cpprewrite.semantics.graph.terms import UNBOUNDED, Term, make

Interval = tuple[int, int]
Ranges = Callable[[Term], Interval]
ANYTHING: Interval = (-UNBOUNDED, UNBOUNDED)
_SIZE: Interval = (0, 2**63 - 1)
_SHORT_GRID_AXES = ("blockIdx.y", "blockIdx.z")
# Those that are no tensor's size.
_SIGNED_INPUTS = ("parameter", "unknown", "field", "element", "call")
USUAL_RANK, _MAX_RANK = 8, 64
_ROUNDS = 3


def by_type(quantity: Term) -> Interval:
    """What the type of an input allows."""
    op, data = quantity.op, quantity.data
    if op in terms.LEAVES or op == "call":
        return int(op == "launch"), data.limit
    if op == "mixed":
        return by_type(quantity.args[0])
    if op in ("field", "element"):
        return 0, data[1] if op == "field" else data
    return (0, _MAX_RANK) if op == "rank" else _SIZE


def _corners(op: str) -> Callable[[Interval, Interval], Interval]:
    compute = terms.EVALUATORS[op]

    def transfer(left: Interval, right: Interval) -> Interval:
        found = [compute(a, b) for a in left for b in right]
        return max(min(found), -UNBOUNDED), min(max(found), UNBOUNDED)

    return transfer


_multiply_signed, _divide = _corners("*"), _corners("/")


def _multiply(left: Interval, right: Interval) -> Interval:
    if left[0] < 0 or right[0] < 0:
        return _multiply_signed(left, right)
    return left[0] * right[0], min(left[1] * right[1], UNBOUNDED)


def _quotient(left: Interval, right: Interval) -> Interval:
    if 0 <= left[0] <= left[1] and 0 < right[0] <= right[1]:
        return left[0] // right[1], min(left[1] // right[0], UNBOUNDED)
    if right[0] >= 0:
        return _divide(left, (max(right[0], 1), max(right[1], 1)))
    most = max(-left[0], left[1])
    return -most, most


def _ratio(left: Interval, right: Interval) -> Interval:
    low, high = _quotient(left, right)
    return low - (left[0] < 0), high + 1


def _remainder(left: Interval, right: Interval) -> Interval:
    most = max(-right[0], right[1], 1) - 1
    return max(min(left[0], 0), -most), min(max(left[1], 0), most)


def _and(left: Interval, right: Interval) -> Interval:
    masks = [high for low, high in (left, right) if low >= 0]
    return (0, min(masks)) if masks else (-UNBOUNDED, max(left[1], right[1]))


def _or(left: Interval, right: Interval) -> Interval:
    high = (1 << max(left[1], right[1], 0).bit_length()) - 1
    return 0 if min(left[0], right[0]) >= 0 else -UNBOUNDED, min(
        high, max(left[1], 0) + max(right[1], 0)
    )


def _hull(left: Interval, right: Interval) -> Interval:
    return min(left[0], right[0]), max(left[1], right[1])


def _rising(first: Interval, most: Interval, step: Interval, _: Interval) -> Interval:
    return first[0] if step[0] >= 0 else -UNBOUNDED, max(first[1], most[1])


def _falling(first: Interval, taken: Interval, _: Interval) -> Interval:
    return -UNBOUNDED if taken[1] > 0 else min(first[0], 0), UNBOUNDED if taken[0] < 0 else max(
        first[1], 0
    )


def _held(value: Interval, limit: Interval) -> Interval:
    is_unsigned = limit[1] == 2**32 - 1
    if is_unsigned and value[0] < 0:
        return 0, limit[1]
    return min(max(value[0], -limit[1] - 1), limit[1]), min(value[1], limit[1])


# One transfer function for each operation.
_TRANSFERS: dict[str, Callable[..., Interval]] = {
    "+": lambda a, b: (a[0] + b[0], a[1] + b[1]),
    "-": lambda a, b: (a[0] - b[1], a[1] - b[0]),
    "*": _multiply,
    "/": _quotient,
    "ratio": _ratio,
    "%": _remainder,
    "<<": _corners("<<"),
    ">>": _corners(">>"),
    "doubled": _corners("doubled"),
    "doublings": _corners("doublings"),
    "&": _and,
    "|": _or,
    "^": _or,
    "min": lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    "max": lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
    "either": _hull,
    "select": lambda test, a, b: a if test[0] else b if not test[1] else _hull(a, b),
    "index": lambda size: (0, max(size[1] - 1, 0)),
    "rising": _rising,
    "falling": _falling,
    "held": _held,
    "<": lambda a, b: (int(a[1] < b[0]), int(a[0] < b[1])),
    "<=": lambda a, b: (int(a[1] <= b[0]), int(a[0] <= b[1])),
    "==": lambda a, b: (int(a[0] == a[1] == b[0] == b[1]), int(a[0] <= b[1] and b[0] <= a[1])),
    "not": lambda a: (1 - a[1], 1 - a[0]),
    "truth": lambda a: (int(a[0] > 0), int(a != (0, 0))),
    "all": lambda *tests: (min(t[0] for t in tests), min(t[1] for t in tests)),
    "any": lambda *tests: (max(t[0] for t in tests), max(t[1] for t in tests)),
}


def _size_rounded_up(quotient: Term) -> Term | None:
    """The `n` in `(n + step - 1) / step`, which that never exceeds."""
    dividend, step = quotient.args
    if step.op == "constant" or dividend.op != "-" or dividend.args[1] is not terms.ONE:
        return None
    total = dividend.args[0]
    return total.args[total.args[0] is step] if total.op == "+" and step in total.args else None


def enclosing(quantity: Term) -> Term | None:
    """A size of the same tensor that is at least as large."""
    op = quantity.op
    if op == "axis":
        return objects.count(quantity.args[0])
    if op == "stride":
        return objects.span(quantity.args[0])
    if op in ("count", "span") and quantity.args[0].op == "view":
        return objects.rebuilt(quantity, [quantity.args[0].args[0]])
    return None


def without_degenerate_case(test: Term) -> Term:
    """The test without its alternatives for an empty tensor.

    `cols == 0 || rows <= limit / cols` is its second half, since no axis is 0.
    """
    if test.op != "any":
        return test
    return terms.remembered([test], (test, _for_full_tensors), lambda: _for_full_tensors(test))


def _for_full_tensors(test: Term) -> Term:
    divisors = [part.args[1] for part in terms.parts(test) if part.op == "/"]
    return terms.any_of(*(each for each in test.args if not _says_empty(each, divisors)))


def _says_empty(test: Term, divisors: list[Term]) -> bool:
    if test.op == "not":
        return test.args[0].op == "truth" and test.args[0].args[0].op in ("count", "axis")
    if test.op not in ("==", "<=") or test.args[1] is not terms.ZERO:
        return False
    return test.args[0] in divisors or any(p.op in ("count", "axis") for p in terms.parts(test))


def conjuncts(tests: Iterable[Term]) -> list[Term]:
    found: dict[Term, None] = {}
    for test in tests:
        for each in test.args if test.op == "all" else (test,):
            simple = without_degenerate_case(each)
            simple = each if simple is terms.ZERO else simple
            found.update(dict.fromkeys(simple.args if simple.op == "all" else (simple,)))
    return list(found)


class Intervals:
    """The range of each term under some conditions.

    `is_reachable` is False if the conditions contradict each other.
    """

    def __init__(self, conditions: Iterable[Term] = (), ranges: Ranges = by_type) -> None:
        self.conditions = conjuncts(conditions)
        self.is_reachable = True
        self._ranges = ranges
        self._narrowed: dict[Term, Interval] = {}
        self._known: dict[Term, Interval] = {}
        for _ in range(_ROUNDS):
            self._is_changed = False
            for test in self.conditions:
                self._assume(test)
            if not self._is_changed:
                break

    @staticmethod
    def under(conditions: Sequence[Term], ranges: Ranges = by_type) -> "Intervals":
        """The intervals under those conditions, shared by all the places that have them."""
        key = (ranges, *conditions)
        return terms.remembered(conditions, key, lambda: Intervals(conditions, ranges))

    def __getitem__(self, term: Term) -> Interval:
        found = self._known.get(term)
        if found is None:
            if term.op == "constant":
                return term.data, term.data
            if transfer := _TRANSFERS.get(term.op):
                args = term.args
                if len(args) == 2:
                    found = transfer(self[args[0]], self[args[1]])
                else:
                    found = transfer(*[self[arg] for arg in args])
            else:
                found = self._of_input(term)
            if term.op == "/" and (size := _size_rounded_up(term)) and self[term.args[1]][0] >= 0:
                found = min(found[0], self[size][1]), min(found[1], max(self[size][1], 0))
            if term.op == "index" and term.data in _SHORT_GRID_AXES:
                # A launch with more blocks fails, so no thread sees them.
                found = 0, min(found[1], LIMITS["grid"][1] - 1)
            if narrowed := self._narrowed.get(term):
                high = min(found[1], narrowed[1])
                found = min(max(found[0], narrowed[0]), high), high
            self._known[term] = found
        return found

    def _of_input(self, term: Term) -> Interval:
        if term.op not in terms.QUANTITIES:
            return ANYTHING
        low, high = self._ranges(term)
        if term.op in ("mixed", "several"):
            signs = term.args[1:] if term.op == "mixed" else term.args[:1]
            low = -high - 1 if any(self[each][0] < 0 for each in signs) else low
        if self._narrowed and (whole := enclosing(term)):
            high = min(high, self[whole][1])
        if term.op == "count" and self._narrowed:
            high = min(high, self._product_of_axes(term.args[0]))
        if term.op == "span" and terms.truth(make("dense", term.args[0])) in self.conditions:
            high = min(high, self[objects.count(term.args[0])][1])
        return min(low, high), high

    def _product_of_axes(self, tensor: Term) -> int:
        """What the conditions make of it, if they bound its rank and each of its axes."""
        rank = self._narrowed.get(objects.rank(tensor), ANYTHING)[1]
        if not 0 < rank <= USUAL_RANK:
            return UNBOUNDED
        axes = (objects.axis(tensor, terms.constant(each)) for each in range(rank))
        return prod(self._narrowed.get(each, ANYTHING)[1] for each in axes)

    def _assume(self, test: Term) -> None:
        op, args = test.op, test.args
        if op in ("<", "<="):
            gap = int(op == "<")
            self._narrow(args[0], -UNBOUNDED, self[args[1]][1] - gap)
            self._narrow(args[1], self[args[0]][0] + gap, UNBOUNDED)
        elif op == "==":
            self._narrow(args[0], *self[args[1]])
            self._narrow(args[1], *self[args[0]])
        elif op == "any":
            open_ = self.open_alternatives(test)
            # They join the list that is being read, and so are assumed in their turn.
            left = conjuncts(open_) if len(open_) == 1 else ()
            self.conditions += [each for each in left if each not in self.conditions]
        elif (op == "constant" and not test.data) or (op == "not" and args[0] in self.conditions):
            self.is_reachable = False

    def open_alternatives(self, test: Term) -> list[Term]:
        """The operands of `a || b` that the other conditions do not rule out."""
        return [each for each in test.args if not self._is_ruled_out(each)]

    def _is_ruled_out(self, test: Term) -> bool:
        if terms.negation(test) in self.conditions:
            return True
        if test.op in ("all", "any"):
            return (any if test.op == "all" else all)(map(self._is_ruled_out, test.args))
        return not self[test][1] and not self.negative_setting(test)

    def negative_setting(self, test: Term) -> dict[Term, int]:
        """The value that passes a test like `axis == -1`, which shows that it can be negative."""
        if test.op not in ("<", "<=", "==") or test.args[0].op not in _SIGNED_INPUTS:
            return {}
        tested, most = test.args[0], self[test.args[1]][1] - (test.op == "<")
        return {tested: most} if most < 0 and self[tested][0] == 0 else {}

    def _narrow(self, term: Term, low: int, high: int) -> None:
        least, most = self[term]
        if low <= least and most <= high:
            return
        if high < least or most < low:
            # A test for a negative input only goes against what was taken for granted.
            self.is_reachable &= high < 0 <= least and term.op != "constant"
            if high < 0 <= least:
                self._narrowed[term] = (-UNBOUNDED, high)
                self._known.clear()
            return
        self._narrowed[term] = low, high = max(low, least), min(high, most)
        self._known.clear()
        self._is_changed = True
        self._narrow_operands(term, low, high)

    def _narrow_operands(self, term: Term, low: int, high: int) -> None:
        op = term.op
        if op not in ("+", "-", "*", "/", "|", "max", "min"):
            return
        left, right = term.args
        first, second = self[left], self[right]
        if op == "+":
            self._narrow(left, low - second[1], high - second[0])
            self._narrow(right, low - first[1], high - first[0])
        elif op == "-":
            self._narrow(left, low + second[0], high + second[1])
            self._narrow(right, first[0] - high, first[1] - low)
        elif op in ("max", "min"):
            for each in term.args:
                self._narrow(each, *((-UNBOUNDED, high) if op == "max" else (low, UNBOUNDED)))
        elif op == "|":
            for each in term.args if low >= 0 else ():
                self._narrow(each, 0, high)
        elif first[0] < 0 or second[0] < 0 or high < 0:
            return
        elif op == "/":
            self._narrow(left, 0, (high + 1) * max(second[1], 1) - 1)
        else:
            for factor, other, (least, _) in ((left, right, second), (right, left, first)):
                if least or not (other.varies or factor.op == "constant"):
                    self._narrow(factor, 0, high // max(least, 1))
