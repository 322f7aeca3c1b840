"""Compares a value that has become 64-bit, and widens the counter that runs up to it."""

from cpprewrite.rewrite.edits.hidden_uses import HiddenUses
from cpprewrite.rewrite.widening.counters import loop_bound
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.rewrite.widening.uses import Remedy, Unlisted, use_of
from cpprewrite.rewrite.widening.wraparound import keep_comparison
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.graph.destinations import Destination
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def compare(widening: Propagation, node: Node, destination: Destination) -> None:
    other = destination.node.children[node.role == "left"]
    value = widening.plan.ranges.value(node)
    keep_comparison(widening, node, destination.node)
    counter = _counter_below(widening, other, node) if value.exceeds(INT) else None
    if counter and counter not in widening.plan.slots and _is_pinned(widening, counter):
        widening.check(node, widening.facts.typer.variable_type(counter))
        return
    if value.exceeds(INT) and _is_rising_power(widening, other):
        widening.check(node, widening.facts.type_of(other))
        return
    is_index = widening.ranges.value(other).kind == Kind.THREAD
    if destination.type.is_wide or other in widening.plan.changed or is_index:
        widening.plan.benefits.setdefault(node)
    if counter is None:
        return
    if counter not in widening.plan.slots and widening.ranges.held_by(counter).kind == Kind.THREAD:
        # A thread index is widened by its own rule, which weighs the cost to the kernel.
        widening.plan.benefits.setdefault(node)
    elif not widening.plan.attempt(lambda: widening.variable(counter, value)):
        widening.check(node, widening.facts.typer.variable_type(counter))


def _is_rising_power(widening: Propagation, side: Node) -> bool:
    """Whether it is a 32-bit `1 << level` that a loop raises, and which could never get there."""
    power = shapes.unparenthesized(side)
    if power.operator != "<<" or not widening.facts.type_of(power).is_narrow:
        return False
    level = widening.facts.variable(shapes.unparenthesized(power.children[-1]))
    return power not in widening.plan.changed and level is not None and bool(level.writes)


def _is_pinned(widening: Propagation, counter: Variable) -> bool:
    """Whether one of its own uses keeps it 32-bit, as an operand of `asm` does."""
    uses = (use_of(widening, use) for use in counter.uses)
    is_needed = any(isinstance(u, Unlisted) and u.remedy is Remedy.KEEP_VARIABLE for u in uses)
    return is_needed or bool(widening.facts.provider(HiddenUses).reason(counter))


def _counter_below(widening: Propagation, side: Node, bound: Node) -> Variable | None:
    """The 32-bit variable in `side` that a loop advances towards `bound`."""
    for part in widening.overflows.parts(side):
        counter = widening.facts.variable(part)
        if counter and widening.facts.typer.variable_type(counter).is_narrow:
            for write in counter.writes:
                is_rising = write.operator not in ("--", "-=", "/=", ">>=")
                if is_rising and loop_bound(counter, write, widening.facts) is bound:
                    return counter
    return None
