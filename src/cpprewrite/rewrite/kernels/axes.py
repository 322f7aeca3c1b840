"""The fix for a value that only an unusual shape takes past 32 bits, such as one axis.

It is widened if nothing else has to change for that. Otherwise it stays 32-bit behind a check.
"""

from cpprewrite.rewrite.checks.groups import group_of
from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.arithmetic import Order, finish, wide_divisions
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class Axes:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._clean: dict[Node, Widening | None] = {}

    def clean_widening(self, node: Node) -> Widening | None:
        if node not in self._clean:
            widening = Widening(self._facts)
            is_made = widening.plan.attempt(lambda: widening.deliver(node))
            is_clean = is_made and widening.plan.is_clean and not wide_divisions(widening)
            self._clean[node] = widening if is_clean else None
        return self._clean[node]

    def check(self, node: Node) -> Fix | None:
        """None where no check can stand."""
        try:
            return self._checked(node)
        except CannotFix:
            return None

    def _checked(self, node: Node) -> Fix:
        """Along with its neighbours that stay 32-bit too, where one statement can hold them."""
        checks, group = self._facts.provider(Checks), group_of(node, self._facts)
        values = [v for v in group.values if v is node or self._stays(v)] if group else []
        statement = shapes.statement_of(values[0]) if values else None
        if group and statement and checks.can_join(statement):
            fix = self._facts.provider(Habits).builder()
            checks.several(fix, values, statement, group.subject)
            return fix.build(f"check {', '.join(map(shapes.quoted, values))}", int(Order.CHECKS))
        widening = Widening(self._facts)
        widening.plan.check(node, widening.flow.destination(node).type)
        return finish(widening, Order.CHECKS)

    def _stays(self, node: Node) -> bool:
        return is_axis(node, self._facts) and self.clean_widening(node) is None


def is_axis(node: Node, facts: Facts) -> bool:
    return facts.provider(Estimates).value(node).kind == Kind.EXTENT
