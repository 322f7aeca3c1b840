"""Swaps a framework's 32-bit view of a tensor for its 64-bit twin."""

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.widening.families import Families
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.launches import call_arguments
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def widen_accessor(widening: Widening, maker: Node) -> None:
    """Makes a view 64-bit, in the parameter that takes it and at each call."""
    facts, taker = widening.facts, widening.flow.destination(maker)
    if taker.to is not To.PARAMETER or len(taker.symbols) != 1:
        raise CannotFix("use its 64-bit twin here and in all that takes the view")
    callee, position = taker.symbols[0], taker.position
    family = facts.provider(Families).changeable(callee)
    if family.calls.hidden:
        raise CannotFix(f"not all callers of `{callee.name}` are in view")
    for call in family.calls.nodes:
        _rename(widening, call_arguments(call, facts)[position].children[:1])
    for member in family.members:
        _rename(widening, shapes.parameters(member.declaration)[position].fields("type"))
    for parameter in widening.facts.provider(References).parameters_at(callee, position):
        _follow_uses(widening, parameter)
    widening.plan.review("64-bit indexing may slow the kernel")


def _rename(widening: Widening, holders: list[Node]) -> None:
    twins = widening.facts.profile.table("accessors")
    names = [node for holder in holders for node in holder.walk() if node.code in twins]
    if not names:
        raise CannotFix("a declaration or a call spells the view in another way")
    name = names[-1]
    widening.plan.require_editable(name)
    widening.plan.step(name, lambda fix: fix.replace(name, twins[name.code]))


def _follow_uses(widening: Widening, view: Variable) -> None:
    for use in view.uses:
        node = use
        while (access := node.parent) and access.kind == "subscript_expression":
            node = access
        if access and access.kind == "field_expression" and (call := access.parent):
            if widening.facts.profile.lists("sizes.extents", shapes.name_of(access)):
                widening.spread({call: widening.ranges.value(call)})
        elif node is use:
            raise CannotFix(f"`{view.name}` is passed on at line {use.line}")
