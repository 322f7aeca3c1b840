"""Keeps a check from asking for an axis that a tensor of a lower rank does not have."""

from cpprewrite.rewrite.guarding.naming import Spelled, widest_block_reading
from cpprewrite.semantics.bounds.intervals import Intervals
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.operators.needs import Need
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node


def where_axes_exist(spelled: Spelled, value: Term, step: Need, facts: Facts) -> Spelled | None:
    """The value, tied to a block that reads its axes anyway if the code branches on a rank.

    None if there is no such block.
    """
    for axis in _optional_axes(value, step):
        block = _block_that_reads(axis, step, facts)
        if block is None:
            return None
        names = (e._replace(block=block) if e.block.contains(block) else e for e in spelled.names)
        spelled = spelled._replace(names=frozenset(names))
    return spelled


def _optional_axes(value: Term, step: Need) -> list[Term]:
    """The axes and strides in it that no check requires, of tensors whose rank is tested."""
    conditions = step.goal.conditions
    branches = (each.test for each in conditions if not each.is_check)
    tested = set(terms.parts(step.goal.term, *branches, within_quantities=True))
    required = Intervals.under([each.test for each in conditions if each.is_check])

    def is_optional(size: Term) -> bool:
        rank, position = objects.rank(size.args[0]), size.args[1].number or 0
        return rank in tested and max(required[rank][0], 1) < max(position + 1, -position)

    return [e for e in terms.parts(value) if e.op in ("axis", "stride") and is_optional(e)]


def _block_that_reads(axis: Term, step: Need, facts: Facts) -> Node | None:
    """The widest block around the step that reads the axis whenever it runs."""
    exact = facts.provider(Summaries)
    reads = (
        node
        for node, (term, _) in step.body.values.items()
        if node.kind in ("call_expression", "subscript_expression") and exact[term] is axis
    )
    return widest_block_reading(reads, step.at)
