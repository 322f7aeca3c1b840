"""The bound that a loop's condition spells for its counter."""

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
