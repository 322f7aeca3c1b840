"""Loop counters: the bound that a condition spells for one, and those declared together."""

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def loop_bound(counter: Variable, write: Node, facts: Facts) -> Node | None:
    """What the condition of the loop that `write` advances keeps `counter` below."""
    loop = write.enclosing(*shapes.LOOPS)
    pending = [condition] if loop and (condition := loop.field("condition")) else []
    while pending:
        test = shapes.unparenthesized(pending.pop())
        if test.kind == "binary_expression" and test.operator == "&&":
            pending += test.children[::-1]
        elif test.kind == "binary_expression" and test.operator in shapes.COMPARISONS - {"=="}:
            sides = test.children[::-1] if ">" in test.operator else test.children
            low = shapes.unparenthesized(sides[0])
            # `1 << bits < n` keeps `bits` far below `n`.
            low = low.children[0] if low.operator == "<<" else low
            if any(facts.variable(node) is counter for node in low.walk()):
                return sides[-1]
    return None


def declares_nested_counters(counter: Variable, facts: Facts) -> bool:
    """Whether its declaration is like `int i, j, k;`, for one nest of loops on the host."""
    declared = [facts.variable(each) for each in counter.declaration.fields("declarator")]
    loops = [_loop_of(each) if each else None for each in declared]
    own = _loop_of(counter)
    if own is None or facts.on_device(own):
        return False
    return all(each and (each.contains(own) or own.contains(each)) for each in loops)


def _loop_of(counter: Variable) -> Node | None:
    """The first `for` whose head advances it."""
    return next((write.parent for write in counter.writes if write.role == "update"), None)
