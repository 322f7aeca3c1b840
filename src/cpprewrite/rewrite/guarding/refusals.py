"""Whether a check refuses only inputs that break the code today."""

from itertools import takewhile

from cpprewrite.rewrite.guarding.planning import Check
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.operators.limits import exact_limit
from cpprewrite.semantics.operators.needs import Need
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# Past their limits these only may go wrong: a float is exact for some counts.
_UNCERTAIN = (Fault.FLOAT, Fault.VIEW)
_BRANCHING = (*shapes.LOOPS, *shapes.BRANCHES, "if_statement", "switch_statement", "try_statement")


def why_it_refuses_more(check: Check, before: Node, steps: list[Need], program: Program) -> str:
    """Why the check may refuse an input that works today. Empty if it cannot."""
    exact = [
        step
        for step in steps
        if step.claim.fault not in _UNCERTAIN and exact_limit(step.goal) == check.limit
    ]
    if any(_is_always_reached(step, before, program) for step in exact):
        return ""
    value = check.spelled.tensor if check.limit.value.op == "span" else check.spelled.text
    site = (exact or steps)[0].route[-1].at
    place = f"{site.file.path}:{site.line}"
    if exact:
        return f"it refuses a large `{value}` even where {place} is not reached"
    return f"the limit on `{value}` is enough for {place}, but some inputs past it work today"


def _is_always_reached(need: Need, before: Node, program: Program) -> bool:
    for step in need.route:
        start = before.start if step is need else step.body.function.start
        if step.call and len(program.targets(step.call)) > 1:
            return False
        if step.call and program.facts.profile.lists(
            "operators.dispatchers", shapes.callee_name(step.call.node)
        ):
            return False
        if not _runs_from(start, step.at, step.body.function):
            return False
    return True


def _runs_from(start: int, node: Node, function: Node) -> bool:
    around = takewhile(lambda each: each.start >= start, node.ancestors())
    statement = shapes.statement_of(node) or node
    if any(each.kind in _BRANCHING for each in around) or shapes.is_conditional(node, statement):
        return False
    return not any(
        each.kind in ("return_statement", "goto_statement") and start <= each.start
        for each in function.walk()
        if each.end <= node.start
    )
