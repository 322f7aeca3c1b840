"""What a check of one product says of the products that are part of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpprewrite.semantics.guards import PRODUCTS, key_of
from cpprewrite.semantics.values import UNBOUNDED
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.semantics.ranges import Ranges

_MAX_BYTES = 200


def checked_ceiling(product: Node, ranges: Ranges) -> int:
    """Once `n * h * w` is checked, so are `w * h` and, for a `y` below `h`, `y * w`.

    That is a plausible size and no bound, since a factor that the product lacks may be zero.
    """
    ceiling = UNBOUNDED
    if product.end - product.start <= _MAX_BYTES:
        for guard in ranges.guards.on(product, PRODUCTS):
            checked = [key_of(each) for part in guard.factors for each in _factors(part, ranges)]
            if all(_take(each, checked, ranges) for each in _factors(product, ranges)):
                bound = guard.bound
                ceiling = min(
                    ceiling, bound if isinstance(bound, int) else ranges.value(bound).high
                )
    return ceiling


def _take(factor: Node, checked: list[str], ranges: Ranges) -> bool:
    """Strikes out one of `checked` that `factor` does not exceed."""
    for key in (key_of(factor), *_limits(factor, ranges)):
        if key and key in checked:
            checked.remove(key)
            return True
    return False


def _limits(index: Node, ranges: Ranges) -> list[str]:
    bounds = (guard.bound for guard in ranges.guards.on(index) if guard.operator == "<")
    return [key_of(bound) for bound in bounds if isinstance(bound, Node)]


def _factors(node: Node, ranges: Ranges) -> list[Node]:
    """`i * h + y` stays below `n * h`, so it has the factors of `i * h`."""
    node = shapes.unparenthesized(node)
    if (cast := shapes.as_cast(node)) and ranges.facts.type_of(node).is_wide:
        return _factors(cast.operand, ranges)
    if node.kind != "binary_expression" or node.end - node.start > _MAX_BYTES:
        return [node]
    left, right = node.children[0], node.children[-1]
    if node.operator == "*":
        return _factors(left, ranges) + _factors(right, ranges)
    if node.operator == "+" and left.operator == "*":
        row = _factors(left, ranges)
        if not set(map(key_of, row)).isdisjoint(_limits(right, ranges)):
            return row
    return [node]
