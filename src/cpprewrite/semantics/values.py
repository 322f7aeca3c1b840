"""What is known of an integer's value, and arithmetic on that knowledge."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from cpprewrite.semantics.typesys.types import INT_MAX, Type
from cpprewrite.syntax.tree import Node

UNBOUNDED = 2**80
# How large things get in a large but plausible workload.
TENSOR_ELEMENTS = 2**37
WIDE_EXTENT = 2**33
TENSOR_ROWS = 2**30
BLOCK_ROWS = 2**25
NARROWED_EXTENT = 2**20
NAMED_COUNT = 2**22
ANY_EXTENT = 2**16
BLOCK_THREADS = 1024
MODEL_EXTENT = 256
SMALL = 32
_USUAL_BLOCK = 128
_MAX_TRACE = 6
CHECKED = "bounded by a check"
IMPLAUSIBLE = "plausible sizes keep it small"


class Kind(IntEnum):
    """In arithmetic the later kind wins."""

    CONSTANT = 0
    METADATA = 1  # a rank, an axis, a kernel width
    BLOCK = 2  # within one thread block or tile
    UNKNOWN = 3
    EXTENT = 4  # of one axis
    GRID = 5  # a block's number, or the number of blocks
    COUNT = 6  # of elements, or an offset among them
    THREAD = 7  # a global thread index or a grid stride


class Value(NamedTuple):
    """`low` and `high` bound the mathematical value; unknown integers are taken as not negative.

    `likely` is as far as plausible input takes it. `proved` says that `high` rests on constants or
    checks, not merely on a 32-bit type. `evidence` says that a size API or the grid, not a name,
    makes it a size. `trace` leads from that origin through the variables that carried it.
    """

    low: int
    high: int
    likely: int
    kind: Kind
    proved: bool = False
    evidence: bool = False
    reason: str = ""
    trace: tuple[Node, ...] = ()
    from_grid: bool = False

    @property
    def is_size(self) -> bool:
        return self.kind > Kind.UNKNOWN

    @property
    def is_small(self) -> bool:
        """Whether there is a reason to take it for a few hundred at most."""
        return self.likely <= BLOCK_THREADS and self.kind != Kind.UNKNOWN and bool(self.reason)

    @property
    def is_capped(self) -> bool:
        """Whether its name, not a default, says how large it gets."""
        return self.kind == Kind.EXTENT and self.reason.startswith("`")

    @property
    def is_from_a_tensor(self) -> bool:
        """Whether a size API gave it, as opposed to the grid or a name."""
        return self.evidence and not self.from_grid

    def fits(self, type_: Type) -> bool:
        return self.high <= type_.maximum

    def exceeds(self, type_: Type) -> bool:
        """Whether plausible input takes it past the type."""
        return self.likely > type_.maximum

    def through(self, node: Node) -> Value:
        if self.kind <= Kind.BLOCK or not 0 < len(self.trace) < _MAX_TRACE:
            return self
        return self._replace(trace=(*self.trace, node))

    def stored_as(self, type_: Type) -> Value:
        """What is left of it in `type_`."""
        if not type_.is_integer or self.fits(type_):
            return self
        if type_.bits >= 64:
            return self._replace(high=type_.maximum, likely=min(self.likely, type_.maximum))
        return self.at_most(type_.maximum)._replace(proved=type_.bits < 32)

    def at_most(self, limit: int, reason: str = "") -> Value:
        """After a check against a constant."""
        if self.high <= limit and self.proved:
            return self
        likely = min(self.likely, limit)
        if self.kind == Kind.EXTENT and limit <= 2 * INT_MAX + 1:
            likely = min(likely, NARROWED_EXTENT)
        high = min(self.high, limit)
        proved = self.proved or limit <= self.high
        return self._replace(high=high, likely=likely, proved=proved, reason=reason or self.reason)


# Stands for a value while it is being worked out, which ends cycles.
IN_PROGRESS = Value(0, UNBOUNDED, 1, Kind.UNKNOWN)
COMPILE_TIME = Value(1, 2**16, 128, Kind.CONSTANT, proved=True, reason="a compile-time constant")


def constant(number: int) -> Value:
    return Value(number, number, abs(number), Kind.CONSTANT, proved=True, reason="a constant")


def join(values: list[Value]) -> Value:
    """Any one of `values`."""
    if len(values) == 1:
        return values[0]
    largest = max(values, key=lambda value: (value.kind > Kind.CONSTANT, value.likely, value.kind))
    return largest._replace(
        low=min(value.low for value in values),
        high=max(value.high for value in values),
        proved=all(value.proved for value in values),
    )


def least(left: Value, right: Value, reason: str) -> Value:
    """The smaller of the two; also `left` where it is known not to exceed `right`."""
    low = min(left.low, right.low)
    if right.proved and right.kind == Kind.CONSTANT and right.high == right.low:
        return left.at_most(right.high, reason)._replace(low=low)
    if left.kind == Kind.CONSTANT and left.proved and left.high == left.low:
        return right.at_most(left.high, reason)._replace(low=low)
    tighter = min(left, right, key=lambda value: (value.high, not value.proved))
    smaller = right if right.likely < left.likely or left.kind == Kind.UNKNOWN else left
    return smaller._replace(
        low=low,
        high=tighter.high,
        likely=min(smaller.likely, tighter.high),
        proved=tighter.proved,
        reason=reason if smaller is right else smaller.reason,
    )


def combine(operator: str, left: Value, right: Value) -> Value:
    if operator in ("%", "&"):
        return _bounded_by(operator, left, right)
    if operator in ("<<", ">>"):
        return _shifted(operator, left, right)
    if operator == "/":
        return _divided(left, right)
    lead = left if (left.kind, left.likely) >= (right.kind, right.likely) else right
    kind, proved = lead.kind, left.proved and right.proved
    if operator == "*":
        corners = [a * b for a in (left.low, left.high) for b in (right.low, right.high)]
        low, high, likely = min(corners), max(corners), left.likely * right.likely
        lesser = min(left.kind, right.kind)
        if kind == Kind.GRID and lesser <= Kind.BLOCK:
            kind = Kind.THREAD
        elif lesser >= Kind.UNKNOWN:
            kind, likely = Kind.COUNT, min(_likely_product(left, right), TENSOR_ELEMENTS)
        elif kind <= Kind.BLOCK and lesser > Kind.CONSTANT:
            likely = min(likely, 4 * BLOCK_THREADS)
    elif operator == "-":
        low, high = left.low - right.high, left.high - right.low
        lead = right if left.kind == Kind.CONSTANT else left
        kind, likely, proved = lead.kind, left.likely, left.proved
    else:
        low = left.low + right.low if operator == "+" else min(left.low, right.low, 0)
        high = left.high + right.high
        # Two large terms are seldom at their largest together.
        likely = max(left.likely, right.likely)
        if kind == Kind.CONSTANT and left.low == left.high and right.low == right.high:
            exact = {"+": low, "|": left.low | right.low, "^": left.low ^ right.low}[operator]
            return constant(exact)
    high = min(high, UNBOUNDED)
    likely = min(likely, max(high, -low, 0))
    low = max(low, -UNBOUNDED)
    return Value(
        low, high, likely, kind, proved, lead.evidence, lead.reason, lead.trace, lead.from_grid
    )


def _likely_product(left: Value, right: Value) -> int:
    """Beside a short axis, a factor with no ceiling may stand for all the other axes."""
    short, other = sorted((left, right), key=lambda value: not value.is_capped)
    is_open = not other.is_capped and other.kind in (Kind.UNKNOWN, Kind.EXTENT)
    if is_open and short.is_capped and short.likely > BLOCK_THREADS:
        return max(short.likely, ANY_EXTENT) * other.likely
    likely = left.likely * right.likely
    are_axes = other.is_capped and min(left.likely, right.likely) > BLOCK_THREADS
    # Two short axes are seldom at their longest together.
    return min(likely, NAMED_COUNT) if are_axes and likely <= INT_MAX else likely


def _bounded_by(operator: str, left: Value, right: Value) -> Value:
    if operator == "&" and right.low < 0:
        return left
    bound = right._replace(high=right.high - (operator == "%"), low=0)
    bound = bound._replace(likely=min(bound.likely, max(bound.high, 0)))
    result = least(left, bound, "bounded by `%`" if operator == "%" else "bounded by a mask")
    kind = min(result.kind, max(right.kind, Kind.BLOCK))
    low = max(left.low, -bound.high) if operator == "%" and left.low < 0 else 0
    return result._replace(low=low, kind=kind)


def _divided(left: Value, right: Value) -> Value:
    divisor = max(right.low, 1)
    usual = divisor if right.low == right.high else max(divisor, min(right.likely, _USUAL_BLOCK))
    usual = usual if right.kind in (Kind.CONSTANT, Kind.BLOCK) else divisor
    low = left.low // max(right.high, 1) if left.low >= 0 else -(-left.low // divisor)
    kind = Kind.METADATA if left.kind == Kind.CONSTANT < right.kind else left.kind
    return left._replace(low=low, high=left.high // divisor, likely=left.likely // usual, kind=kind)


def _shifted(operator: str, left: Value, right: Value) -> Value:
    low, high = (1 << min(max(bits, 0), 63) for bits in (right.low, right.high))
    if operator == ">>":
        return _divided(left, Value(low, high, low, Kind.CONSTANT, proved=True))
    usual = high if right.low == right.high else min(high, SMALL)
    kind = Kind.CONSTANT if right.kind == Kind.CONSTANT else Kind.METADATA
    return combine("*", left, Value(low, high, usual, kind, right.proved))
