"""What 64-bit integers would cost a kernel."""

from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.destinations import Destination, Flow, To
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def is_slow_division(node: Node, facts: Facts) -> bool:
    """Whether it divides on a GPU by anything but a power of two."""
    if node.operator not in ("/", "%", "/=", "%=") or facts.type_of(node).is_floating:
        return False
    divisor = facts.provider(Estimates).value(node.children[-1])
    is_power = divisor.low == divisor.high and divisor.low & (divisor.low - 1) == 0
    return not is_power and facts.on_device(node)


def is_sensitive(parameter: Variable, facts: Facts) -> bool:
    """Whether a kernel is better off with this extent checked than with it widened."""
    ranges, flow = facts.provider(Estimates), facts.provider(Flow)
    for use in parameter.uses:
        destination = None if flow.passes_to_parent(use) else flow.destination(use)
        if destination and destination.to is To.COMPARISON:
            other = destination.node.children[use.role == "left"]
            if ranges.value(other).kind == Kind.THREAD and not _divides(parameter, facts):
                return False
    return any(
        _is_inner_loop(n, facts) or is_slow_division(n, facts) for n in parameter.scope.walk()
    )


def is_dispatched_on(destination: Destination, facts: Facts) -> bool:
    """Whether it is a size that a launch picks its index type by. That takes any width."""
    call, test = destination.node, facts.profile.table("dispatch")["test"]
    if call.kind != "call_expression" or shapes.callee_name(call) == test:
        return call.kind == "call_expression" and bool(test)
    spelled = (
        p.type for each in destination.symbols for p in each.parameters[destination.position :][:1]
    )
    is_given = any(each.code == "index_t" for each in shapes.template_arguments(call))
    return is_given and all(each.removeprefix("const ") == "index_t" for each in spelled)


def waits_on_atomics(kernel: Node, facts: Facts) -> bool:
    """Whether its innermost loop adds to memory atomically, which hides all index arithmetic."""
    depths = {
        loop: len([*shapes.around(loop, *shapes.LOOPS)])
        for loop in kernel.find(frozenset(shapes.LOOPS))
    }
    calls = kernel.find(frozenset({"call_expression"}))
    loops = (
        call.enclosing(*shapes.LOOPS) for call in calls if shapes.callee_name(call) == "atomicAdd"
    )
    return any(
        loop and _is_inner_loop(loop, facts) and depths[loop] == max(depths.values())
        for loop in loops
    )


def inner_loops_around(node: Node, facts: Facts) -> int:
    return sum(_is_inner_loop(loop, facts) for loop in shapes.around(node, *shapes.LOOPS))


def _divides(parameter: Variable, facts: Facts) -> bool:
    return any(use.parent and is_slow_division(use.parent, facts) for use in parameter.uses)


def _is_inner_loop(node: Node, facts: Facts) -> bool:
    """Whether it is any loop but a grid-stride one."""
    if node.kind not in shapes.LOOPS or node.kind == "for_range_loop":
        return False
    update = node.field("update")
    step = update.children[-1] if update and update.operator == "+=" else None
    return step is None or facts.provider(Estimates).value(step).kind not in (
        Kind.THREAD,
        Kind.GRID,
    )
