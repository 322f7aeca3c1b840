"""The values that calls give: checks, library functions, size APIs and short functions."""

from __future__ import annotations

import re
from functools import reduce
from typing import TYPE_CHECKING

from cpprewrite.semantics import values
from cpprewrite.semantics.definitions import returned_expressions
from cpprewrite.semantics.held_values import MAX_CALL_DEPTH
from cpprewrite.semantics.launches import axis_limit
from cpprewrite.semantics.typesys.types import INT_MAX
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import COMPILE_TIME, Kind, Value, combine, constant, join, least
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.semantics.ranges import Ranges

_MAX_INLINED_BYTES = 600
_POWER_OF_TWO = re.compile(r"\(\s*2(?:\.0?)?\s*,\s*(\d\d?)(?:\.0?)?\s*\)")
_ROUNDING = frozenset({"ceil", "floor", "ceilf", "floorf", "round"})


class CallValues:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._facts = ranges.facts
        self._lists = ranges.facts.profile.lists

    def of(self, call: Node) -> Value | None:
        """None if nothing is known of the function."""
        name, given = shapes.callee_name(call), shapes.arguments(call)
        type_, value = self._facts.type_of(call), self._ranges.value
        if limited := self._facts.typer.numeric_limit(call):
            if limited.is_integer:
                return constant(limited.maximum if name == "max" else limited.minimum)
            return COMPILE_TIME._replace(high=values.UNBOUNDED, proved=False, likely=2**62)
        if given and self._lists("checks.casts", name):
            limit = type_.maximum if type_.is_integer else INT_MAX
            return value(given[-1]).at_most(limit, values.CHECKED)
        if len(given) == 2 and self._lists("checks.launch", name):
            return value(given[1]).at_most(axis_limit(given[0].code), values.CHECKED)
        if shapes.receiver(call) is None and (known := self.of_library(call)):
            return known.stored_as(type_)
        if sized := self._ranges.origins.of_call(call):
            return self._ranges.within_tensor(call, sized)
        returned = self._returned(call)
        return returned.stored_as(type_) if returned else None

    def of_library(self, call: Node) -> Value | None:
        name, given, value = shapes.callee_name(call), shapes.arguments(call), self._ranges.value
        if not given:
            return None
        if self._lists("functions.selecting", name):
            listed = given[0].children if given[0].kind == "initializer_list" else given
            return _selected(name, [value(operand) for operand in listed] or [constant(0)])
        if len(given) == 2 and self._lists("functions.dividing", name):
            quotient = combine("/", *map(value, given))
            return quotient._replace(high=quotient.high + 1)
        if len(given) == 2 and self._lists("functions.rounding", name):
            return combine("+", *map(value, given))
        if name == "pow" and (power := _POWER_OF_TWO.fullmatch(call.children[-1].code)):
            return constant(2 ** int(power[1]))
        if name in ("accumulate", "reduce") and len(given) >= 3:
            return self.accumulated(call)
        return value(given[0]) if name in _ROUNDING else None

    def accumulated(self, call: Node) -> Value:
        """What `std::accumulate` would give, given room."""
        first, _, _, *operation = shapes.arguments(call)
        sequence = shapes.receiver(first) if first.kind == "call_expression" else None
        sequence = sequence or next(iter(shapes.arguments(first)), first)
        element = self._ranges.origins.of_element(sequence, call)
        is_product = any("multiplies" in each.code or "*" in each.code for each in operation)
        grows = is_product or self._facts.typer.element_type(sequence).is_wide
        if grows and element.kind >= Kind.UNKNOWN:
            count = Value(0, values.UNBOUNDED, values.TENSOR_ELEMENTS, Kind.COUNT)
            return count._replace(evidence=element.evidence, trace=(call,))
        return element._replace(likely=min(element.likely, INT_MAX), proved=False)

    def _returned(self, call: Node) -> Value | None:
        """The result of a short function whose one definition is in view, for these arguments."""
        type_ = self._facts.type_of(call)
        if self._ranges.depth >= MAX_CALL_DEPTH or (type_.is_known and not type_.is_integer):
            return None
        function = self._facts.provider(References).short_definition(call, _MAX_INLINED_BYTES)
        found = self._facts.scopes.locals_at(function) if function else None
        if function is None or found is None:
            return None
        inner = self._ranges.for_callee()
        parameters = [v for v in found.variables if v.is_parameter and v.scope is function]
        for parameter, argument in zip(parameters, shapes.arguments(call), strict=False):
            if not parameter.writes:
                inner.held.assume(parameter, self._ranges.value(argument))
        results = [inner.value(returned) for returned in returned_expressions(function)]
        result = join(results) if results else None
        return result.through(call) if result and result.kind != Kind.UNKNOWN else None


def _selected(name: str, operands: list[Value]) -> Value:
    if name == "clamp":
        return least(operands[0], operands[-1], "bounded by `clamp`")
    if "min" in name.lower():
        return reduce(lambda left, right: least(left, right, "bounded by `min`"), operands)
    low = max(operand.low for operand in operands)
    return join(operands)._replace(low=max(low, 0) if name == "abs" else low)
