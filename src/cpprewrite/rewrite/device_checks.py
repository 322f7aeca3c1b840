"""Device code cannot raise an error, so what it must narrow is checked before each launch."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from cpprewrite.rewrite.checks import Checks
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.rewrite.widening import Widening


def check_before_launches(widening: Widening, node: Node, target: Type) -> None:
    facts, plan = widening.facts, widening.plan
    existing = shapes.as_cast(node)
    parameter = _bounding_parameter(widening, existing.operand if existing else node)
    kernel = parameter.scope if parameter else None
    is_kernel = kernel is not None and facts.execution_space(kernel) == "kernel"
    launches = widening.ranges.launches.of_kernel(kernel) if kernel and is_kernel else []
    if parameter is None or not launches or any(launch.arguments is None for launch in launches):
        raise CannotFix(
            f"device code narrows {shapes.quoted(node)} at line {node.line}; "
            "check its bound before each launch, or widen what takes it"
        )
    checks = facts.provider(Checks)

    def check(call: Node, argument: Node, fix: FixBuilder) -> None:
        checks.before(fix, call, argument, target.maximum)

    for launch in launches:
        for argument in (launch.arguments or [])[parameter.position :][:1]:
            if not widening.ranges.value(argument).fits(target):
                plan.step(argument, partial(check, launch.call, argument))
    if node.enclosing("if_statement") and _is_optional(widening, node):
        plan.review("the check before the launch also rejects inputs that never reach this line")
    if not existing and not facts.type_of(node).is_wide:
        plan.cast(node, target.name)


def _bounding_parameter(widening: Widening, node: Node, depth: int = 0) -> Variable | None:
    """A parameter that `node` never exceeds."""
    node = shapes.unparenthesized(node)
    variable = widening.facts.variable(node)
    if variable and variable.is_parameter and not variable.writes:
        return variable
    if depth > 6:
        return None
    bounds = [
        g.bound
        for g in widening.ranges.guards.on(node)
        if g.operator in ("<", "<=") and isinstance(g.bound, Node)
    ]
    if variable and variable.is_macro_counter:
        bounds += variable.declaration.fields("right")
    elif variable:
        sources = [w.children[-1] for w in variable.writes if w.operator == "="]
        if len(sources) == len(variable.writes):
            sources += [variable.initializer] if variable.initializer else []
            sources = [
                source for source in sources if not widening.plan.ranges.value(source).proved
            ]
            bounds += sources if len(sources) == 1 else []
    elif node.kind == "binary_expression" and node.operator in ("/", "%", "-", ">>"):
        bounds += node.children[::-1] if node.operator == "%" else node.children[:1]
    found = (_bounding_parameter(widening, bound, depth + 1) for bound in bounds)
    return next(filter(None, found), None)


def _is_optional(widening: Widening, node: Node) -> bool:
    """Whether a flag, rather than the data or the bounds test, decides if `node` is evaluated."""
    tests = (a.field("condition") for a in node.ancestors() if a.kind == "if_statement")
    return any(test and shapes.unparenthesized(test).kind == "identifier" for test in tests)
