"""What a check of a product, or of a tensor's size, says of the products that are part of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cpprewrite.semantics.conditions import PRODUCTS, Guard, key_of
from cpprewrite.semantics.held_values import MAX_FILES_FOLLOWED
from cpprewrite.semantics.launches import as_launch, call_arguments
from cpprewrite.semantics.usages import References, is_exported
from cpprewrite.semantics.values import UNBOUNDED, Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.semantics.ranges import Ranges

# A factor, then the values that it stays below.
_Factor = list[Node]

_MAX_BYTES = 200
_MAX_CALL_DEPTH = 2
_BLOCK_NUMBERS = ("blockIdx.x", "blockIdx.y", "blockIdx.z")
_ACCESSES = ("subscript_expression", "call_expression", "field_expression")


class CheckedProducts:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._facts = ranges.facts

    def ceiling(self, product: Node) -> int:
        """Once `n * h * w` is checked, so are `w * h` and, for a `y` below `h`, `y * w`.

        That is a plausible size and no bound, since a factor that the product lacks may be zero.
        """
        if product.end - product.start > _MAX_BYTES:
            return UNBOUNDED
        return self._at(product, list(map(self._with_limits, self._factors(product))), 0)

    def _at(self, site: Node, factors: list[_Factor], depth: int) -> int:
        guards = (*self._of_products(site, factors), *self._of_tensor(site, factors))
        bounds = [guard.bound for guard in guards]
        if bounds:
            return min(b if isinstance(b, int) else self._ranges.value(b).high for b in bounds)
        return self._in_callers(site, factors, depth) if depth < _MAX_CALL_DEPTH else UNBOUNDED

    def _of_products(self, site: Node, factors: list[_Factor]) -> Iterator[Guard]:
        for guard in self._ranges.guards.on(site, PRODUCTS):
            checked = [key_of(each) for part in guard.factors for each in self._factors(part)]
            if all(_take(factor, checked) for factor in factors):
                yield guard

    def _of_tensor(self, site: Node, factors: list[_Factor]) -> Iterator[Guard]:
        """Those on the count of elements, if each factor is another axis of one tensor."""
        axes = []
        for factor in factors:
            axis = next(filter(self._is_axis, map(self._ranges.definition, factor)), None)
            if axis is None:
                return
            axes.append(axis)
        tensors = set(map(self._ranges.tensor_of, axes))
        if len(tensors) == 1 and len(set(map(key_of, axes))) == len(axes):
            guards = self._ranges.guards.on(site, f"{tensors.pop()}.numel", all_=True)
            yield from (guard for guard in guards if "<" in guard.operator and not guard.otherwise)

    def _is_axis(self, node: Node) -> bool:
        if node.kind not in _ACCESSES or "stride" in node.code:
            return False
        value = self._ranges.value(node)
        return value.kind == Kind.EXTENT and value.is_from_a_tensor

    def _in_callers(self, site: Node, factors: list[_Factor], depth: int) -> int:
        function = site.enclosing("function_definition")
        references = self._facts.provider(References)
        inputs = [[p for node in each if (p := self._input(node)) is not None] for each in factors]
        symbol = references.symbol_of(function) if function and all(inputs) else None
        if symbol is None or (is_exported(symbol) and not self._facts.on_device(site)):
            return UNBOUNDED
        calls, hidden = references.calls(symbol, MAX_FILES_FOLLOWED)
        if hidden or not calls:
            return UNBOUNDED
        ceiling = 0
        for call in calls:
            passed = [[n for p in each for n in self._passed(call, p)] for each in inputs]
            ceiling = max(ceiling, self._at(call, passed, depth + 1))
            if ceiling >= UNBOUNDED:
                break
        return ceiling

    def _input(self, node: Node) -> int | str | None:
        """The position of the parameter that it stands for, or the block's number."""
        node = self._ranges.definition(node)
        variable = self._facts.variable(node)
        if variable and variable.is_parameter and variable.scope.kind == "function_definition":
            return None if variable.writes else variable.position
        return node.code if node.code in _BLOCK_NUMBERS else None

    def _passed(self, call: Node, taker: int | str) -> _Factor:
        if isinstance(taker, int):
            given = call_arguments(call, self._facts)[taker : taker + 1]
        else:
            launch, position = as_launch(call, self._facts), _BLOCK_NUMBERS.index(taker)
            axes = self._ranges.launches.axes(launch.grid, "grid") if launch else None
            given = [axis.value for axis in axes or () if axis.position == position]
        parts = self._factors(given[0]) if len(given) == 1 else []
        return self._with_limits(parts[0]) if len(parts) == 1 else []

    def _with_limits(self, index: Node) -> _Factor:
        bounds = (guard.bound for guard in self._ranges.guards.on(index) if guard.operator == "<")
        return [index, *(bound for bound in bounds if isinstance(bound, Node))]

    def _factors(self, node: Node) -> list[Node]:
        """`i * h + y` stays below `n * h`, so it has the factors of `i * h`."""
        node = shapes.unparenthesized(node)
        if cast := shapes.as_cast(node):
            return self._factors(cast.operand)
        if node.kind != "binary_expression" or node.end - node.start > _MAX_BYTES:
            return [node]
        left, right = node.children[0], node.children[-1]
        if node.operator == "*":
            return self._factors(left) + self._factors(right)
        if node.operator == "+" and left.operator == "*":
            row = self._factors(left)
            if _take(self._with_limits(right)[1:], list(map(key_of, row))):
                return row
        return [node]


def _take(factor: _Factor, checked: list[str]) -> bool:
    """Strikes out one of `checked` that the factor does not exceed."""
    for key in map(key_of, factor):
        if key and key in checked:
            checked.remove(key)
            return True
    return False
