"""Tells the products that only scale one axis, by a tile or a window, from products of axes."""

from math import prod

from cpprewrite.semantics.bounds.assumptions import USUAL_AXIS, Assumptions, Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import INT_MAX
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WIDEST_WINDOW = 32


def factors_of(product: Node) -> list[Node]:
    node = shapes.unparenthesized(product)
    is_product = node.kind == "binary_expression" and node.operator == "*"
    return [f for each in node.children for f in factors_of(each)] if is_product else [node]


def long_factors(product: Node, facts: Facts) -> list[Node]:
    """The factors that grow with the input."""
    return [each for each in factors_of(product) if _scale(each, facts) is None]


def scales_one_axis(product: Node, facts: Facts) -> bool:
    """Whether it fits for an axis of the usual length, as `channels * kernel_h * kernel_w` does."""
    factors, long = factors_of(product), long_factors(product, facts)
    value = facts.provider(Estimates).value
    if len(long) > 1 or any(value(each).kind > Kind.EXTENT for each in long):
        return False
    is_named = any(named_scale(each, facts) for each in factors)
    return is_named and prod(_scale(each, facts) or USUAL_AXIS for each in factors) <= INT_MAX


def is_multiplied_again(product: Node, facts: Facts) -> bool:
    """Whether its sum is multiplied by one of its own factors, as in `(base + h * w) * w`.

    No buffer holds that much once the product passes 32 bits.
    """
    own, node = set(filter(None, map(facts.variable, factors_of(product)))), product
    while node.parent and (
        node.parent.operator == "+" or node.parent is shapes.with_parentheses(node)
    ):
        node = node.parent
    others: list[Node] = []
    while node is not product and node.parent and node.parent.operator == "*":
        others += [f for each in node.parent.children if each is not node for f in factors_of(each)]
        node = node.parent
    strides = (facts.variable(each) for each in others if _scale(each, facts) is None)
    return not own.isdisjoint(strides)


def _scale(factor: Node, facts: Facts) -> int | None:
    """The most that it usually is, if that is the same for large inputs as for small ones."""
    value = facts.provider(Estimates).value(factor)
    if value.kind <= Kind.BLOCK and value.likely < USUAL_AXIS:
        return max(value.likely, 1)
    return named_scale(factor, facts)


def named_scale(factor: Node, facts: Facts) -> int | None:
    """The most that it usually is, if it is named as a window or as a size of the model."""
    if factor.kind not in ("identifier", "field_expression"):
        return None
    if facts.provider(Estimates).value(factor).kind in (Kind.GRID, Kind.THREAD):
        return None
    name = shapes.name_of(factor)
    if facts.profile.lists("names.model", snake_case(name)):
        return facts.provider(Assumptions).by_name(name).most
    return _WIDEST_WINDOW if facts.profile.lists("names.windows", snake_case(name)) else None
