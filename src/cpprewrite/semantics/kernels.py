"""What 64-bit integers would cost a kernel."""

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Flow, To
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.values import Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def is_slow_division(node: Node, facts: Facts) -> bool:
    """A GPU has no instruction for it, unless the divisor is a power of two."""
    if node.operator not in ("/", "%", "/=", "%=") or facts.type_of(node).is_floating:
        return False
    divisor = facts.provider(Ranges).value(node.children[-1])
    is_power = divisor.low == divisor.high and divisor.low & (divisor.low - 1) == 0
    return not is_power and facts.on_device(node)


def is_sensitive(parameter: Variable, facts: Facts) -> bool:
    """Whether a kernel is better off with this extent checked than with it widened."""
    ranges, flow = facts.provider(Ranges), facts.provider(Flow)
    is_costly = False
    for use in parameter.uses:
        top = use
        while top.parent and flow.passes_to_parent(top):
            top = top.parent
            is_costly |= is_slow_division(top, facts)
        destination = flow.destination(top)
        if destination.to is To.COMPARISON and top is use:
            other = destination.node.children[use.role == "left"]
            if ranges.value(other).kind == Kind.THREAD and not _has_inner_loop(parameter.scope):
                continue
        is_costly |= top.enclosing(*shapes.LOOPS) is not None and _has_inner_loop(parameter.scope)
    return is_costly


def _has_inner_loop(kernel: Node) -> bool:
    """Any loop but a grid-stride one."""
    return any(
        node.kind in shapes.LOOPS
        and "blockIdx" not in node.file.code[node.start : node.children[-1].start]
        and node.file.data.startswith((b"for", b"while", b"do"), node.start)
        for node in kernel.walk()
    )
