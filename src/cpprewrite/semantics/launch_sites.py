"""Tells the launch dimensions that can pass their limits from those that cannot."""

import re

from cpprewrite.semantics.conditions import key_of
from cpprewrite.semantics.launches import AXES, Axis, Launch
from cpprewrite.semantics.origins import subject_name
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.semantics.values import ANY_EXTENT, IMPLAUSIBLE, NARROWED_EXTENT, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# An extent that is plausible in a product is plausible on its own at this many times the size.
_LONE_EXTENT_FACTOR = 16


class LaunchSites:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._overflows = facts.provider(Overflows)

    def overflowing_round_up(self, node: Node) -> Node | None:
        """`n + block - 1` where `node` is that over `block`, and `n` a 32-bit count."""
        division = self._ranges.definition(node)
        if shapes.callee_name(division) in ("min", "MIN"):
            found = map(self.overflowing_round_up, shapes.arguments(division))
            return next(filter(None, found), None)
        if division.kind != "binary_expression" or division.operator != "/":
            return None
        addition, divisor = division.children
        if "+" not in addition.code or not _is_rounded_up(addition, divisor):
            return None
        parts, type_ = self._overflows.parts(addition), self._facts.type_of(addition)
        if not type_.is_narrow or not any(part.operator == "+" for part in parts):
            return None
        if any(map(self._overflows.wraps, parts)) or self._overflows.truncated_local(addition):
            return None
        if any(map(self._is_divided_down, parts)):
            return None
        value = self._ranges.value(addition)
        is_large = value.kind == Kind.COUNT and value.likely > NARROWED_EXTENT
        return addition if is_large and not value.fits(type_) else None

    def _is_divided_down(self, term: Node) -> bool:
        """A 32-bit count over a vector's width leaves room for a block."""
        division = self._ranges.definition(term)
        if division.operator != "/" or not self._facts.type_of(division).is_narrow:
            return False
        count, divisor = map(self._ranges.value, division.children)
        return count.kind == Kind.COUNT and divisor.kind == Kind.CONSTANT and divisor.high > 1

    def launched_value(self, axis: Axis, launches: list[Launch]) -> Value:
        """The axis's value, with the checks that stand between it and every launch."""
        given = shapes.unparenthesized(axis.value)
        cast = shapes.as_cast(given)
        is_truncated = cast and self._facts.type_of(cast.operand).is_wide
        value = self._ranges.value(cast.operand if cast and is_truncated else given)
        if axis.holder is None or not launches:
            return value
        # A check of `grid.x` comes too late for a value that has lost bits on its way there.
        is_whole = value.fits(INT) or (axis.position > 0 and not value.exceeds(INT))
        keys = [key_of(given)] + [f"{axis.holder.name}.{AXES[axis.position]}"] * is_whole
        at_launches = []
        for launch in launches:
            bounded = value
            for key in keys:
                bounded = self._ranges.guarded(launch.call, bounded, key)
            at_launches.append(bounded)
        return max(at_launches, key=lambda each: each.high)

    def why_it_launches(self, axis: Axis, value: Value) -> str:
        """The reason to leave the axis alone, or nothing for a hazard."""
        if value.high <= axis.limit:
            return value.reason or "bounded by its type"
        if axis.holder and any(map(self._is_validated, axis.holder.uses)):
            return f"a function validates `{axis.holder.name}`"
        if axis.holder and self._is_compared_with_limit(axis, axis.holder):
            return f"the function compares `{axis.holder.name}` with its limit"
        if self._is_cut_to_the_limit(axis):
            return "cut down to the device's limit"
        if axis.role == "block":
            is_size = value.evidence and value.kind in (Kind.EXTENT, Kind.COUNT)
            is_open = is_size and not value.proved and value.likely > ANY_EXTENT
            return "" if is_open else "a block size that the launch configuration picks"
        if value.kind <= Kind.BLOCK or value.is_small:
            return value.reason or IMPLAUSIBLE
        if axis.position == 0:
            # Names alone do not show that an axis, or a product of two, makes 2^31 blocks.
            is_product = "*" in self._ranges.definition(axis.value).code
            is_blocks = self._ranges.origins.is_named("grids", subject_name(axis.value))
            is_count = value.kind >= Kind.COUNT and not is_product and not is_blocks
            is_large = value.likely > axis.limit and (value.evidence or is_count)
            return "" if is_large else value.reason or IMPLAUSIBLE
        if value.kind == Kind.UNKNOWN and re.search("(?i)grid|block", shapes.name_of(axis.value)):
            return "a block count from code that is out of view"
        return self._why_it_fits_16_bits(axis, value)

    def _why_it_fits_16_bits(self, axis: Axis, value: Value) -> str:
        is_named = self._ranges.origins.is_named
        steps = (*value.trace, shapes.unparenthesized(axis.value))
        names = [subject_name(step) for step in steps]
        if value.kind == Kind.EXTENT and (few := [n for n in names if is_named("thousands", n)]):
            return f"`{few[-1]}` is an axis that stays below 65,536"
        # Each of these is long where the other axes are short: a batch of words, a row of audio.
        is_elastic = any(is_named(key, name) for key in ("batches", "sides") for name in names)
        is_firm = value.is_capped and not is_elastic
        likely = value.likely if is_firm else value.likely * _LONE_EXTENT_FACTOR
        return "" if likely > axis.limit else IMPLAUSIBLE

    def _is_cut_to_the_limit(self, axis: Axis) -> bool:
        """Whether it is the device's limit, the lesser of that and a size, or tested below it."""
        least = self._ranges.definition(axis.value)
        bounds = [each.bound for each in self._ranges.guards.on(axis.value) if "<" in each.operator]
        if shapes.callee_name(least).lower() == "min":
            bounds.append(least)
        parts = (part for each in bounds if isinstance(each, Node) for part in each.walk())
        names = [axis.value.code, *(part.code for part in parts if part.kind in shapes.NAMES)]
        return any(self._ranges.origins.is_named("grid_limits", name) for name in names)

    def _is_compared_with_limit(self, axis: Axis, grid: Variable) -> bool:
        """For a grid that is launched out of view, where no guard can be traced to the launch."""
        if not axis.position or self._ranges.launches.launches_with(grid):
            return False
        accesses = (use.parent for use in grid.uses if use.parent)
        tests = (each.parent for each in accesses if shapes.name_of(each) == AXES[axis.position])
        for test in filter(None, tests):
            is_test = test.operator in shapes.COMPARISONS or test.kind == "argument_list"
            for operand in test.children[:2] if is_test else ():
                limit = self._ranges.value(operand)
                is_named = self._ranges.origins.is_named("grid_limits", subject_name(operand))
                if is_named or axis.limit <= limit.low == limit.high <= axis.limit + 1:
                    return True
        return False

    def _is_validated(self, use: Node) -> bool:
        given = use.parent
        call = given.parent if given and given.kind == "argument_list" else None
        return bool(call and self._ranges.origins.is_named("validating", shapes.callee_name(call)))


def _is_rounded_up(addition: Node, divisor: Node) -> bool:
    """Whether a term of the sum is the divisor, or one less."""
    if literal := shapes.integer_literal(divisor):
        terms = map(shapes.integer_literal, addition.walk())
        return any(term and literal[0] - term[0] in (0, 1) for term in terms)
    return shapes.unparenthesized(divisor).code in addition.code
