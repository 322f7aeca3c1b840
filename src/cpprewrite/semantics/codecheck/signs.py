"""Where a signed size becomes unsigned, and whether it may be negative there."""

import re
from collections.abc import Iterator

from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.codecheck.numbers import outermost_value
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import SIZE, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_STORES = (To.VARIABLE, To.FIELD, To.MEMORY, To.RESULT)
_KEEPS_THE_SIGN = ("+", "*", "/", "%", "<<", ">>")
_COUNT = re.compile(r"n|num_\w+|(\w+_)?(size|count|len|length|numel|bytes|elements)")
_MAX_DEPTH = 12


class Signs:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._flow = facts.provider(Flow)
        self._ranges = facts.provider(Estimates)

    def unsigned_type(self, node: Node) -> Type | None:
        """What a signed expression becomes, where it is kept as an unsigned value or a length."""
        type_, value = self._facts.type_of(node), self._as_unsigned(node)
        if not (type_.is_integer and type_.signed) or self._flow.passes_to_parent(value):
            return None
        if self.is_length(node):
            return SIZE
        destination = self._flow.destination(value)
        if destination.in_braces:
            return None
        is_stored = destination.to in _STORES and destination.node.operator in ("", "=")
        converted = self._facts.type_of(value)
        target = converted if _is_unsigned(converted) else destination.type
        return target if is_stored and _is_unsigned(destination.type) else None

    def is_length(self, node: Node) -> bool:
        """Whether it sizes a container or an allocation, which fails today if it is negative."""
        value = self._as_unsigned(node)
        listed = value.parent
        call = listed.parent if listed and listed.kind == "argument_list" else None
        if listed is None or call is None or listed.children[0] is not value:
            return False
        destination, name = self._flow.destination(value), shapes.callee_name(call)
        if destination.to is To.OFFSET and destination.type == SIZE:
            return name in ("", "vector", "resize", "reserve", "assign")
        return name in ("malloc", "calloc") and not destination.symbols

    def _as_unsigned(self, node: Node) -> Node:
        """`node` with the unsigned casts and products around it, such as `n * sizeof(T)`."""
        while (parent := (node := shapes.with_parentheses(node)).parent) is not None:
            is_product = parent.kind == "binary_expression" and parent.operator == "*"
            outer = parent if is_product else outermost_value(node)
            if outer is node or not _is_unsigned(self._facts.type_of(outer)):
                break
            node = outer
        return node

    def unchecked_sizes(self, node: Node) -> list[Node]:
        """The sizes in `node` that nothing has checked.

        A cast says that its author knows the sign. That is believed of all but a count from a size
        API, which is negative if any extent is.
        """
        sizes = list(self._unchecked(node, node, 0))
        if outermost_value(node) is shapes.with_parentheses(node):
            return sizes
        values = map(self._ranges.value, sizes)
        return [
            s for s, v in zip(sizes, values, strict=True) if v.evidence and v.kind == Kind.COUNT
        ]

    def _unchecked(self, node: Node, at: Node, depth: int) -> Iterator[Node]:
        node = shapes.unparenthesized(node)
        type_ = self._facts.type_of(node)
        if depth > _MAX_DEPTH or not (type_.is_integer and type_.signed):
            return
        if self._ranges.is_checked_for_sign(node, at) or self._ranges.is_checked_for_sign(
            node, node
        ):
            return
        if variable := self._facts.variable(node):
            if self._may_hold_negative(variable, node, at, depth):
                yield node
        elif self._is_size_api(node):
            yield node
        else:
            for operand in self._operands(node, at, depth):
                yield from self._unchecked(operand, at, depth + 1)

    def _operands(self, node: Node, at: Node, depth: int) -> list[Node]:
        """Those that can pass their sign on. A difference can be negative on purpose."""
        if cast := shapes.as_cast(node):
            return [cast.operand]
        if node.kind == "conditional_expression":
            return node.children[-2:]
        if node.kind == "binary_expression":
            return node.children if node.operator in _KEEPS_THE_SIGN else []
        name, given = shapes.callee_name(node), shapes.arguments(node)
        if any(self._facts.profile.lists(f"functions.{f}", name) for f in ("dividing", "rounding")):
            return given[:1]
        if name.lower() == "max":
            return given if all(any(self._unchecked(g, at, depth + 1)) for g in given) else []
        return given if name.lower() == "min" else []

    def _is_size_api(self, node: Node) -> bool:
        place = (
            self._ranges.place(node)
            if node.kind in ("subscript_expression", "call_expression")
            else None
        )
        return place is not None and self._ranges.is_measured(place[0])

    def _may_hold_negative(self, variable: Variable, use: Node, at: Node, depth: int) -> bool:
        if variable.is_parameter:
            return at.contains(use) and not variable.writes and self._is_outside_count(variable)
        if variable.is_address_taken or variable.scope.kind in shapes.LOOPS:
            return False
        # `if (n < 0) n = 0;` mends it.
        if variable.writes and any(map(_is_compared_with_zero, variable.uses)):
            return False
        stored = [w.children[-1] for w in variable.writes if w.operator in ("=", "*=", "+=")]
        values = [v for v in (variable.initializer, *stored) if v and v.end <= use.start]
        return any(any(self._unchecked(value, at, depth + 1)) for value in values)

    def _is_outside_count(self, parameter: Variable) -> bool:
        """The callers of a local function are in view, and answer for what they pass."""
        function, name = parameter.scope, snake_case(parameter.name)
        if function.kind == "lambda_expression" or "static" in shapes.function_head(function):
            return False
        return bool(_COUNT.fullmatch(name))


def _is_unsigned(type_: Type) -> bool:
    return type_.is_integer and not type_.signed and type_.bits >= 32


def _is_compared_with_zero(use: Node) -> bool:
    parent = use.parent
    if parent is None or parent.operator not in shapes.COMPARISONS:
        return False
    return any(side.code in ("0", "1", "-1") for side in parent.children)
