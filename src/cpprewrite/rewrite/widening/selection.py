"""`min`, `max` and their kin need operands of one type, and give that type."""

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.rewrite.widening.wraparound import keep_sign
from cpprewrite.semantics.graph.destinations import Destination
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def select(widening: Propagation, node: Node, destination: Destination) -> None:
    """Gives the operands of a `min` or a `max` one type, once `node` has become 64-bit."""
    facts, plan, call = widening.facts, widening.plan, destination.node
    type_, listed = facts.type_of(call), shapes.arguments(call)
    is_list = listed[0].kind == "initializer_list"
    operands = listed[0].children if is_list else listed
    if type_.is_wide or type_.is_floating:
        plan.benefits.setdefault(node)
        if not shapes.template_arguments(call) and not shapes.callee_name(call).isupper():
            plan.cast(node, type_.name)
        return
    has_sentinel = any(_starts_at_the_limit(widening, each) for each in operands)
    if not type_.is_narrow or _has_comparator(call, operands) or has_sentinel:
        widening.keep_type(node, "")
        return
    function = shapes.unparenthesized(call.children[0])
    is_template = function.kind == "qualified_identifier" and "::" in function.code.lstrip(":")
    # CUDA's overloads take mixed signs, where the templates take one type.
    is_signed = type_.signed or (not is_template and any(facts.type_of(o).signed for o in operands))
    wide = "int64_t" if is_signed else "uint64_t"
    if function.code == "abs" and not facts.on_device(call):
        # C's takes an `int`, and is the only one that an unqualified call is sure to find.
        plan.step(call, lambda fix: fix.replace(function, "llabs"))
        plan.results[call] = "long long"
        widening.spread({call: None})
        return

    def unify(fix: FixBuilder) -> None:
        others = [operand for operand in operands if plan.type_of(operand).name != wide]
        if explicit := shapes.template_arguments(call):
            spelling.replace_type(fix, explicit[0], wide)
        elif others and is_template and len(operands) > 1 and not is_list:
            fix.wrap(function, "", f"<{spelling.type_name(fix, call.file, wide)}>")
        elif not shapes.callee_name(call).isupper():
            for operand in others:
                plan.write_cast(fix, operand, wide)

    plan.step(call, unify)
    for operand in operands:
        keep_sign(widening, operand)
        if operand not in plan.changed and (is_list or not is_template):
            widening.rest_on(operand)
    plan.results[call] = wide
    widening.spread({call: None})


def divide(widening: Propagation, node: Node, destination: Destination) -> None:
    """Gives the operands of a library's `ceil_div` one type, as its template may want."""
    facts, plan, call = widening.facts, widening.plan, destination.node
    operands = shapes.arguments(call)
    is_plain = all(
        facts.type_of(each).signed and facts.type_of(each).is_narrow for each in operands
    )
    if not is_plain or shapes.template_arguments(call) or not plan.ranges.value(node).exceeds(INT):
        widening.keep_type(node, f"the parameter types of `{shapes.callee_name(call)}` are unknown")
        return

    def unify(fix: FixBuilder) -> None:
        for operand in operands:
            if plan.type_of(operand).name != "int64_t":
                plan.write_cast(fix, operand, "int64_t")

    plan.step(call, unify)
    plan.review(f"`{shapes.callee_name(call)}` must take 64 bits")
    plan.results[call] = "int64_t"
    widening.spread({call: None})


def _starts_at_the_limit(widening: Propagation, operand: Node) -> bool:
    """Whether it is a running minimum that starts at `INT_MAX`, which would become a clamp."""
    variable = widening.facts.variable(operand)
    start = variable.initializer if variable and variable.writes else None
    return start is not None and widening.ranges.value(start).low >= INT.maximum


def _has_comparator(call: Node, operands: list[Node]) -> bool:
    is_list = operands[0].parent is not call.children[-1]
    usual = 1 if is_list else 3 if shapes.callee_name(call) == "clamp" else 2
    return len(shapes.arguments(call)) > usual
