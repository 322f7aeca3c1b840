"""The narrowings that one statement can check together: a tensor's axes, or a call's arguments."""

from typing import NamedTuple

from cpprewrite.rewrite.checks import placement
from cpprewrite.rewrite.checks.effects import is_pure
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class Group(NamedTuple):
    """`subject` names any one of `values` in a message."""

    values: list[Node]
    subject: str


def group_of(node: Node, facts: Facts) -> Group | None:
    """The values whose checks can all stand before the statement of the first."""
    statement = _statement_for(node, facts)
    if statement is None:
        return None
    taker = facts.provider(Flow).destination(node)
    if taker.to is To.PARAMETER and node.parent:
        values = [each for each in node.parent.children if _statement_for(each, facts)]
        callee = shapes.callee_name(taker.node)
        return Group(values, f"a size that {callee} takes" if callee else "a size")
    tensor = _tensor(node, facts)
    if statement.kind != "declaration" or tensor is None:
        return None
    variable, root = facts.variable(tensor), tensor.code
    values = [
        value
        for declaration in _run_of_declarations(statement, facts)
        for declarator in declaration.fields("declarator")
        for value in declarator.fields("value")
        if (other := _tensor(value, facts))
        and (other.code, facts.variable(other)) == (root, variable)
        and _statement_for(value, facts)
    ]
    return Group(values, f"an axis of {root}") if node in values else None


def _statement_for(node: Node, facts: Facts) -> Node | None:
    """None unless it is a pure 64-bit value that goes into an `int`, which it may not fit."""
    type_, taker = facts.type_of(node), facts.provider(Flow).taker(node)
    if not (type_.is_wide and taker and taker.type.is_narrow and taker.type.signed):
        return None
    value = facts.provider(Estimates).value(node)
    if not value.exceeds(INT) or (value.low < 0 and not type_.signed) or not is_pure(node, facts):
        return None
    return placement.statement_for(node, node, facts)


def _tensor(value: Node, facts: Facts) -> Node | None:
    """The `x` in `x.size(0)` or `x.sizes()[0]`."""
    if any(
        each.kind == "identifier" for each in list(value.walk())[1:] if each.start > value.start
    ):
        return None
    while value.kind in ("call_expression", "field_expression", "subscript_expression"):
        value = value.children[0]
        if facts.variable(value):
            return value
    return None


def _run_of_declarations(statement: Node, facts: Facts) -> list[Node]:
    """It and its neighbours that only give names to pure values."""
    siblings = statement.parent.children if statement.parent else [statement]
    first = last = siblings.index(statement)

    def joins(index: int) -> bool:
        each = siblings[index] if 0 <= index < len(siblings) else None
        return each is not None and each.kind == "declaration" and is_pure(each, facts)

    while joins(first) and joins(first - 1):
        first -= 1
    while joins(last) and joins(last + 1):
        last += 1
    return siblings[first : last + 1]
