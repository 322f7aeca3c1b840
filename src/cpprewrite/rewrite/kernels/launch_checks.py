"""Checks a launch dimension where it is set, or else before each launch that uses it."""

import re
from collections.abc import Callable

from cpprewrite.rewrite.checks.effects import is_pure
from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder, Span
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.kernels.launch_errors import JUMPS, is_error_checked
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.semantics.bounds.ceilings import is_proved
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Demand
from cpprewrite.semantics.graph.launches import Axis
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable, is_changed_between
from cpprewrite.semantics.typesys.types import INT_MAX
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_STRAIGHT = (
    "compound_statement",
    "else_clause",
    "expression_statement",
    "lambda_expression",
    "parenthesized_expression",
)
_TYPED = re.compile(r"\bsizeof\b|::|(?<!_cast)(?<=\w)<")


def refuse_needless_check(hazard: Hazard, calls: list[Node], facts: Facts) -> None:
    """Raises where a check would only repeat the launch's own error, or never or always fail."""
    assert hazard.verdict.context
    if hazard.verdict.context.goal.term.op == "constant":
        raise CannotFix("the launch fails on every input; choose a smaller size")
    if facts.provider(Habits).fixes_long_axes:
        return
    parts = terms.parts(hazard.verdict.context.goal.term)
    is_long = hazard.limit >= INT_MAX
    is_share = any(each.op in ("/", ">>") for each in parts)
    is_checked = bool(calls) and all(is_error_checked(each, facts) for each in calls)
    # With a block for each element, a count can pass 2^32, where it wraps with no error.
    if is_checked and (is_share or not is_long):
        raise CannotFix(
            "the launch's error is checked, so it fails with an error; to take such inputs, cap "
            f"the axis at {hazard.limit:,} and loop over the rest in the kernel"
        )
    if is_long and is_share:
        raise CannotFix("it takes 2^31 blocks of several elements; check it if that can happen")


def check_launch_dimension(axis: Axis, calls: list[Node], facts: Facts) -> Fix:
    fix, value = facts.provider(Habits).builder(), axis.value
    if value.kind == "assignment_expression":
        scaled = shapes.quoted(value.children[0])
        raise CannotFix(f"compute {scaled} in 64 bits, and check it against {axis.limit:,}")
    variables = [variable for part in value.walk() if (variable := facts.variable(part))]
    if axis.holder is None or _is_always_launched(value, calls, facts):
        calls = []
    elif not (is_pure(value, facts) and _is_same_at(calls, value, variables)):
        raise CannotFix(
            f"a check where {shapes.quoted(value)} is set would refuse paths that launch nothing; "
            f"check {axis.holder.name}.{'xyz'[axis.position]} by hand before each launch"
        )
    if axis.holder is None and (outer := _outermost_launcher(axis, variables, facts)):
        calls = outer.children[:1]
    facts.provider(Checks).launch_dimension(fix, axis, calls)
    fix.assume_unchanged(value)
    for variable in variables:
        fix.assume_unchanged(variable.declaration.field("type") or variable.node)
    _wait_for_earlier_grids(fix, value, facts)
    summary = f"check {shapes.quoted(value)} against the limit of {axis.label}"
    return fix.build(summary, int(Order.LAUNCHES))


def _wait_for_earlier_grids(fix: FixBuilder, value: Node, facts: Facts) -> None:
    """Makes the check wait for one before an earlier grid of the same value, which may serve."""
    body = facts.provider(Program).body_around(value)
    for site in body.sites if body else ():
        statement = shapes.statement_of(site.node)
        is_same = site.demand is Demand.AXIS and site.node.code == value.code
        if is_same and statement and statement.file is value.file and _precedes(statement, value):
            start = value.file.line_start(statement.start) - 1
            fix.assumes.add(Span(value.file.path, start, statement.start + 1))


def _precedes(statement: Node, value: Node) -> bool:
    """Whether every path to the value passes the statement."""
    block = statement.parent
    return statement.end < value.start and block is not None and block.contains(value)


def _outermost_launcher(axis: Axis, variables: list[Variable], facts: Facts) -> Node | None:
    """The `if` or the type dispatch whose every path launches with this value, or keeps it small.

    One check before it serves all its launches, and stands outside their lambdas.
    """
    value = axis.value
    configuration = value.enclosing("kernel_call_syntax")
    macros = (each for part in value.walk() for each in facts.symbols(part.code, "macro"))
    texts = [value.code, *(each.value for each in macros)]
    # The dispatched type is not known outside.
    if not configuration or not is_pure(value, facts) or any(map(_TYPED.search, texts)):
        return None
    changes = [at for each in variables for at in (each.node, *each.writes)]
    body, place = facts.provider(Program).body_around(value), facts.provider(Estimates).place(value)
    spelled = facts.provider(Program).expansions.spelling
    paths = {spelled(c.node).node: c.path for c in body.calls if c.grid} if body else {}

    def is_alike(call: Node) -> bool:
        if _spelled_axis(call, axis) == value.code:
            return True
        if place is None or call not in paths:
            return False
        limit = terms.constant(axis.limit)
        return is_proved(facts.provider(Obligations).goal(place[0], limit, paths[call]))

    found = None
    for outer in shapes.around(configuration, "if_statement", "expression_statement"):
        if any(map(outer.contains, changes)) or not _always_makes(outer, is_alike):
            break
        is_own = outer is shapes.statement_of(value)
        if not is_own and outer.parent and outer.parent.kind == "compound_statement":
            found = outer
    return found


def _spelled_axis(call: Node, axis: Axis) -> str:
    """What a `<<<>>>` launch writes for that axis, alone or in a `dim3(...)`."""
    if len(call.children) != 3 or len(call.children[1].children) < 2:
        return ""
    size = call.children[1].children[axis.role == "block"]
    given = shapes.arguments(size) if shapes.callee_name(size) == "dim3" else [size]
    return "".join(each.code for each in given[axis.position : axis.position + 1])


def _always_makes(node: Node, is_alike: Callable[[Node], bool]) -> bool:
    if node.kind == "if_statement":
        return [_always_makes(each, is_alike) for each in node.children[1:]] == [True, True]
    if node.kind == "call_expression":
        is_dispatch = "DISPATCH" in shapes.callee_name(node)
        given = shapes.arguments(node) if is_dispatch else []
        return is_alike(node) or any(_always_makes(each, is_alike) for each in given)
    for child in node.children if node.kind in _STRAIGHT else ():
        if _always_makes(child, is_alike):
            return True
        if any(each.kind in JUMPS for each in child.walk()):
            break
    return False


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
        if _launches_on_every_path(later, calls, facts) or _ends_in_a_choice(later, calls, facts):
            return True
        if any(node.kind in JUMPS for node in later.walk()):
            return False
    return False


def _ends_in_a_choice(node: Node, calls: list[Node], facts: Facts) -> bool:
    """Whether the function ends with `if (a) launch; else if (b) launch;`, for its valid cases."""
    last = node
    while last.parent and last.parent.kind in ("compound_statement", *shapes.BRANCHES):
        if last.parent.children[-1] is not last:
            return False
        last = last.parent
    is_last = last.parent is not None and last.parent.kind == "function_definition"
    is_choice = is_last and node.field("alternative") is not None
    while is_choice and node.kind == "if_statement":
        if not _launches_on_every_path(node.children[1], calls, facts):
            break
        if not (other := node.field("alternative")):
            return True
        node = other.children[-1]
    return False


def _launches_on_every_path(node: Node, calls: list[Node], facts: Facts) -> bool:
    """Whether each path through `node` makes one of the calls, or throws."""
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
