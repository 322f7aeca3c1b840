"""Where `unsigned` meets a negative `int`: right modulo 2^32, but not once the result is 64-bit."""

from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def wraps_below_zero(node: Node, facts: Facts) -> bool:
    """Whether it is like `threadIdx.x - pad`, or `threadIdx.x + dx` with a negative `dx`."""
    if node.operator not in ("+", "-", "*") or not _is_unsigned(node, facts):
        return False
    return node.operator == "-" or any(_may_be_negative(each, facts) for each in node.children)


def compared_as_unsigned(node: Node, facts: Facts) -> Node | None:
    """The `x` of `x < blockDim.x`, if a negative one would count as large."""
    if node.operator not in shapes.COMPARISONS:
        return None
    for signed, other in (node.children, node.children[::-1]):
        if _is_unsigned(other, facts) and _may_be_negative(signed, facts):
            return signed
    return None


def _is_unsigned(node: Node, facts: Facts) -> bool:
    type_ = facts.type_of(node)
    return type_.is_narrow and type_.bits == 32 and not type_.signed


def _may_be_negative(node: Node, facts: Facts) -> bool:
    type_ = facts.type_of(node)
    return type_.is_narrow and type_.signed and facts.provider(Estimates).value(node).low < 0
