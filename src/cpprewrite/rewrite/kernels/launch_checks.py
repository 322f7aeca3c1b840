"""Checks a launch dimension where it is set, or else before each launch that uses it."""

from cpprewrite.rewrite.checks.effects import is_pure
from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.semantics.graph.launches import Axis
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable, is_changed_between
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_JUMPS = ("return_statement", "continue_statement", "break_statement")


def check_launch_dimension(axis: Axis, calls: list[Node], facts: Facts) -> Fix:
    fix, value = facts.provider(Habits).builder(), axis.value
    variables = [variable for part in value.walk() if (variable := facts.variable(part))]
    if axis.holder is None or _is_always_launched(value, calls, facts):
        calls = []
    elif not (is_pure(value, facts) and _is_same_at(calls, value, variables)):
        calls = []
        fix.needs_review("the check also covers paths that launch nothing")
    facts.provider(Checks).launch_dimension(fix, axis, calls)
    fix.assume_unchanged(value)
    for variable in variables:
        fix.assume_unchanged(variable.declaration.field("type") or variable.node)
    summary = f"check {shapes.quoted(value)} against the limit of {axis.label}"
    return fix.build(summary, int(Order.LAUNCHES))


def _is_same_at(calls: list[Node], value: Node, variables: list[Variable]) -> bool:
    statement = shapes.statement_of(value)
    if not statement or not statement.parent or not all(map(statement.parent.contains, calls)):
        return False
    return all(
        variable.scope.contains(call) and not is_changed_between(variable, value.end, call)
        for variable in variables
        for call in calls
    )


def _is_always_launched(value: Node, calls: list[Node], facts: Facts) -> bool:
    statement = shapes.statement_of(value)
    block = statement.parent if statement else None
    if statement is None or block is None:
        return False
    for later in block.children[block.children.index(statement) + 1 :]:
        if _launches_on_every_path(later, calls, facts):
            return True
        if any(node.kind in _JUMPS for node in later.walk()):
            return False
    return False


def _launches_on_every_path(node: Node, calls: list[Node], facts: Facts) -> bool:
    """A path that throws counts as one."""
    if node.kind == "if_statement":
        branches = [_launches_on_every_path(branch, calls, facts) for branch in node.children[1:]]
        return branches == [True, True]
    if node.kind in ("compound_statement", "else_clause", *shapes.BRANCHES):
        return any(_launches_on_every_path(child, calls, facts) for child in node.children)
    held = list(filter(node.contains, calls))
    # An expression that holds a launch is a macro that dispatches on a type.
    if held and node.kind in ("switch_statement", "expression_statement"):
        return True
    names = map(shapes.callee_name, node.children)
    if node.kind == "throw_statement" or any(facts.profile.lists("checks.exits", n) for n in names):
        return True
    return any(not shapes.is_conditional(call, node) for call in held)
