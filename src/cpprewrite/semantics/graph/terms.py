"""Values of the graph. Equal computations are one object, so `is` compares them as graphs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import cache, reduce
from itertools import count, islice
from typing import Any, NamedTuple, TypeVar

from cpprewrite.syntax.tree import Node

UNBOUNDED = 2**80
# Inputs of a function. Their `data` is a `Leaf`.
LEAVES = frozenset({"parameter", "template", "launch", "unknown"})
# Numbers that no arithmetic in view computes: what a witness gives values to.
QUANTITIES = LEAVES | {
    "field", "element", "call", "axis", "stride", "count", "span", "rank", "length", "extent",
    "several", "mixed",
}  # fmt: skip
# Numbers that take many values in one run: thread indices and loop counters.
VARYING = frozenset({"index", "rising", "falling"})
# What `Program.exact` replaces: C's wrapping, and what calls and loops do.
DEFERRED = frozenset(
    {"fit", "result", "written", "ensured", "carried", "total", "handed", "compiled"}
)
TESTS = frozenset({"<", "<=", "==", "not", "all", "any", "truth"})
_OF_TENSOR = frozenset({"axis", "stride", "count", "span", "rank", "dense", "placed"})
_MAX_JOINED = 32
_MAX_STATUSES = 8
Answer = TypeVar("Answer")
_serials = count(1)
_of_constants: dict[object, Any] = {}
# The terms that keep themselves or their users: cycles, which are cheap to break by hand.
_holders: list[Term] = []


class Leaf(NamedTuple):
    """An input of a function.

    `name` is what the code calls the value, and `limit` the most that its type holds.
    """

    name: str
    limit: int = UNBOUNDED
    node: Node | None = None


class Term:
    """An operation on other terms. Arithmetic is exact; a `fit` marks where C would wrap."""

    __slots__ = (
        "_roots", "_subjects", "_users", "args", "data", "depth", "is_deferred", "op", "serial",
        "varies",
    )  # fmt: skip

    def __init__(self, op: str, args: tuple[Term, ...] = (), data: Any = None) -> None:
        self.op, self.args, self.data = op, args, data
        self.serial = 0 if op == "constant" else next(_serials)
        depth, varies, is_deferred = 0, False, op in DEFERRED
        for arg in args:
            if arg.depth >= depth:
                depth = arg.depth + 1
            varies |= arg.varies
            is_deferred |= arg.is_deferred
        self.depth: int = depth
        self.varies: bool = op in VARYING or (varies and op not in QUANTITIES)
        self.is_deferred: bool = is_deferred
        self._users: dict[object, Any] | None = None
        self._roots: frozenset[Term] | None = None
        self._subjects: frozenset[Term] | None = None

    def __repr__(self) -> str:
        if self.op == "constant" or self.op in LEAVES:
            return str(self.data if self.op == "constant" else self.data.name)
        detail = f"[{self.data}]" if isinstance(self.data, str | tuple) else ""
        return f"{self.op}{detail}({', '.join(map(repr, self.args))})"

    @property
    def number(self) -> int | None:
        return self.data if self.op == "constant" else None

    @property
    def roots(self) -> frozenset[Term]:
        """The terms with no operands that it is made from, less the constants."""
        if self._roots is None:
            if self.args:
                self._roots = frozenset().union(*[arg.roots for arg in self.args])
            else:
                self._roots = frozenset(() if self.op == "constant" else (self,))
                _holders.append(self)
        return self._roots

    @property
    def subjects(self) -> frozenset[Term]:
        """The inputs and counters that it is about. All the sizes of a tensor are one subject."""
        if self._subjects is None:
            _holders.append(self)
            if self.op in _OF_TENSOR:
                self._subjects = frozenset(self.args[:1]) | _viewed(self.args[0])
            elif self.op in QUANTITIES:
                self._subjects = frozenset((self,))
            else:
                own = (self,) if self.op in VARYING else ()
                self._subjects = frozenset(own).union(*[arg.subjects for arg in self.args])
        return self._subjects


def _viewed(tensor: Term) -> frozenset[Term]:
    return _viewed(tensor.args[0]) | {tensor.args[0]} if tensor.op == "view" else frozenset()


@cache
def constant(number: int) -> Term:
    return Term("constant", (), number)


ZERO, ONE = constant(0), constant(1)


def make(op: str, *args: Term, data: Any = None) -> Term:
    """The one term for that operation. Its youngest operand keeps it, so no table outlives it."""
    holder = args[0]
    for arg in args:
        if arg.serial > holder.serial:
            holder = arg
    users = holder._users
    if users is None:
        users = holder._users = _of_constants if holder.op == "constant" else {}
        _holders.append(holder)
    key = (op, args, data)
    found: Term | None = users.get(key)
    if found is None:
        found = users[key] = Term(op, args, data)
    return found


def remembered(about: Iterable[Term], key: Hashable, work: Callable[[], Answer]) -> Answer:
    """An answer about terms. The youngest of them keeps it, as in `make`."""
    holder = max(about, key=operator.attrgetter("serial"), default=ZERO)
    if holder.op == "constant":
        return work()
    if holder._users is None:
        holder._users = {}
        _holders.append(holder)
    if key not in holder._users:
        holder._users[key] = work()
    answer: Answer = holder._users[key]
    return answer


def start_afresh() -> None:
    """Forgets all terms, and frees them.

    Operands are ordered by age, so no analysis may meet the terms of an earlier one.
    """
    _of_constants.clear()
    while _holders:
        holder = _holders.pop()
        holder._users = holder._roots = holder._subjects = None
        if holder.op == "carried":
            holder.data = None


def unknown(name: str = "", limit: int = UNBOUNDED, node: Node | None = None) -> Term:
    return Term("unknown", (), Leaf(name, limit, node))


def _quotient(left: int, right: int) -> int:
    if left >= 0 < right:
        return left // right
    whole = abs(left) // abs(right) if right else 0
    return whole if (left < 0) == (right < 0) else -whole


def _doublings(goal: int, start: int) -> int:
    return (max(goal - 1, 0) // max(start, 1)).bit_length()


# What each operation computes, given room.
EVALUATORS: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "ratio": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "<<": lambda left, right: left << min(max(right, 0), 64),
    ">>": lambda left, right: left >> min(max(right, 0), 128),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "doubled": lambda goal, start: start << _doublings(goal, start),
    "doublings": _doublings,
    "min": min,
    "max": max,
    "either": max,
    "select": lambda test, first, second: first if test else second,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "not": operator.not_,
    "truth": bool,
    "all": lambda *tests: all(tests),
    "any": lambda *tests: any(tests),
}
_COMMUTATIVE = frozenset({"+", "*", "&", "|", "^", "min", "max", "==", "either"})
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "<<": 0, ">>": 0, "|": 0, "^": 0}
_NESTED_DIVISIONS = ("/", "ratio")


def binary(op: str, left: Term, right: Term) -> Term:
    """The term for an operation on two others, simplified.

    `ratio` divides real numbers. `either` is one of the two, and nothing tells which.
    `doubled` doubles the right one until it reaches the left, and `doublings` counts those steps.
    """
    if op in _COMMUTATIVE and left.serial < right.serial:
        left, right = right, left
    if left is right and op in ("min", "max", "either"):
        return left
    if right.op == "constant":
        if left.op == "constant" and op not in ("either", "ratio"):
            return constant(max(-UNBOUNDED, min(EVALUATORS[op](left.data, right.data), UNBOUNDED)))
        if _NEUTRAL.get(op) == right.data:
            return left
        if op == "==" and left.op == "select" and _are_constants(left):
            return truth(select(left.args[0], *(binary(op, e, right) for e in left.args[1:])))
        if op == "<<" and 0 < right.data < 64:
            return binary("*", left, constant(1 << right.data))
    if op in _NESTED_DIVISIONS and left.op == op:
        return binary(op, left.args[0], binary("*", left.args[1], right))
    if op == right.op == "-" and right.args[0] is left:
        return right.args[1]
    if op == "-" and left.op == "+" and right in left.args:
        return left.args[left.args[0] is right]
    if op == "-" and left is right:
        return ZERO
    if op == "-" and right.op == "*":
        for quotient, divisor in (right.args, right.args[::-1]):
            if quotient.op == "/" and quotient.args == (left, divisor):
                return binary("%", left, divisor)
    if op == "either" and left.serial == right.serial and left.data < right.data:
        left, right = right, left
    return make(op, left, right)


def _are_constants(choice: Term) -> bool:
    """Whether it picks among a few numbers, as a function's status does."""
    found = list(islice(arms(choice), _MAX_STATUSES + 1))
    return len(found) <= _MAX_STATUSES and all(each.op == "constant" for each in found)


def folded(op: str, terms: Iterable[Term], start: Term | None = None) -> Term:
    rest = iter(terms)
    return reduce(lambda left, right: binary(op, left, right), rest, start or next(rest))


def is_lane_mask(term: Term) -> bool:
    """Whether `^` with it gives a neighbour within the same block of threads."""
    return term.op == "constant" and 0 <= term.data < 1024


def is_block_number(term: Term) -> bool:
    return term.op == "index" and term.data.startswith("block")


def bit_length(term: Term) -> Term:
    return binary("doublings", binary("+", term, ONE), ONE)


def rounded_up(dividend: Term, divisor: Term) -> Term:
    return binary("/", binary("+", dividend, binary("-", divisor, ONE)), divisor)


def truth(term: Term) -> Term:
    if term.op in TESTS:
        return term
    if term.op == "constant":
        return constant(int(term.data != 0))
    if term.op == "select":
        test, first, second = term.args
        return any_of(all_of(test, truth(first)), all_of(negation(test), truth(second)))
    return make("truth", term)


def negation(term: Term) -> Term:
    test = truth(term)
    if test.op in ("<", "<="):
        return binary("<=" if test.op == "<" else "<", test.args[1], test.args[0])
    if test.op in ("all", "any"):
        return (any_of if test.op == "all" else all_of)(*map(negation, test.args))
    if test.op == "constant":
        return constant(1 - test.data)
    return test.args[0] if test.op == "not" else make("not", test)


def all_of(*tests: Term) -> Term:
    return _joined("all", tests, ONE, ZERO)


def any_of(*tests: Term) -> Term:
    return _joined("any", tests, ZERO, ONE)


def _joined(op: str, tests: Iterable[Term], neutral: Term, deciding: Term) -> Term:
    parts: dict[Term, None] = {}
    for test in map(truth, tests):
        is_flattened = test.op == op and len(test.args) < _MAX_JOINED
        parts.update(dict.fromkeys(test.args if is_flattened else (test,)))
    parts.pop(neutral, None)
    if deciding in parts:
        return deciding
    return make(op, *parts) if len(parts) > 1 else next(iter(parts), neutral)


def select(test: Term, first: Term, second: Term) -> Term:
    """`test ? first : second`. An arm that the test bounds says so itself."""
    test = truth(test)
    if first is second or test.op == "constant":
        return second if test is ZERO else first
    if test.op in ("<", "<="):
        lesser, greater = test.args
        if {first, second} == {lesser, greater}:
            return binary("min" if first is lesser else "max", lesser, greater)
        gap = int(test.op == "<")
        if first is lesser:
            first = binary("min", first, binary("-", greater, constant(gap)))
        elif first is greater and lesser.op == "constant":
            first = binary("max", first, constant(lesser.data + gap))
        if second is greater:
            second = binary("min", second, binary("-", lesser, constant(1 - gap)))
        elif second is lesser and greater.op == "constant":
            second = binary("max", second, constant(greater.data + 1 - gap))
    return make("select", test, first, second)


def arms(term: Term) -> Iterator[Term]:
    """The terms that it is one of."""
    pending, seen = [term], {term}
    while pending:
        term = pending.pop()
        if term.op not in ("select", "either"):
            yield term
            continue
        pending += [arm for arm in reversed(term.args[-2:]) if arm not in seen]
        seen.update(term.args[-2:])


def parts(*tops: Term, within_quantities: bool = False) -> list[Term]:
    """Every term in them once, operands first."""
    found: dict[Term, None] = {}
    _add_parts(tops, found, () if within_quantities else QUANTITIES)
    return list(found)


def _add_parts(tops: Iterable[Term], found: dict[Term, None], whole: Container[str]) -> None:
    for term in tops:
        if term not in found:
            if term.args and term.op not in whole:
                _add_parts(term.args, found, whole)
            found[term] = None
