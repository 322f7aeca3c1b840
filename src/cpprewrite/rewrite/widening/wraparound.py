"""Keeps the results that rest on 32-bit wraparound or on the mixing of signs."""

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.flow import To
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, common_type
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def _relies_on_wrapping(node: Node) -> CannotFix:
    return CannotFix(f"{shapes.quoted(node)} relies on wrapping at 32 bits")


def _has_top_bit(widening: Propagation, node: Node) -> bool:
    value = widening.ranges.value(node)
    return value.kind == Kind.CONSTANT and value.low > INT.maximum


def keep_sign(widening: Propagation, node: Node, into_signed: bool = True) -> None:
    """For a 32-bit value that went into 32 bits, and will go into 64."""
    type_, overflows = widening.facts.type_of(node), widening.overflows
    if node in widening.plan.changed or not type_.is_narrow:
        return
    for each in shapes.alternatives(node):
        is_negative = widening.ranges.value(each).high < 0
        if _has_top_bit(widening, each) if into_signed else is_negative:
            raise _relies_on_wrapping(each)
    value = widening.ranges.value(node)
    if into_signed and not type_.signed and value.low < 0:
        if value.fits(INT) and not any(map(overflows.wraps, overflows.parts(node))):
            widening.plan.cast(node, "int")
        else:
            widening.operands(node, "int64_t")


def becomes_signed(widening: Propagation, variable: Variable, value: Value) -> bool:
    """Makes an unsigned index `int64_t`, if it is never negative and meets values of that type."""
    plan = widening.plan
    operations = (
        use for use in variable.uses if use.parent and use.parent.kind == "binary_expression"
    )
    partners = (use.parent.children[use.role == "left"] for use in operations if use.parent)
    if not any(type_.is_wide and type_.signed for type_ in map(widening.facts.type_of, partners)):
        return False
    is_alone = len(variable.declaration.fields("declarator")) == 1 and not variable.twins
    is_plain = is_alone and not (variable.is_reference or variable.is_macro_counter)
    if not is_plain or any(_lends_its_type(widening, use) for use in variable.uses):
        return False
    if (variable.initializer and shapes.as_cast(variable.initializer)) or min(
        value.low, widening.ranges.held_by(variable).low
    ) < 0:
        return False
    for node, name in plan.casts.items():
        if name == "uint64_t" and variable.declaration.contains(node):
            plan.casts[node] = "int64_t"
    plan.results.update(dict.fromkeys(variable.uses, "int64_t"))
    return True


def _lends_its_type(widening: Propagation, use: Node) -> bool:
    use = shapes.with_parentheses(use)
    taker = None if widening.flow.passes_to_parent(use) else widening.flow.destination(use)
    if taker is None or taker.variable is None:
        return taker is not None and taker.to is To.IDENTITY
    return taker.variable.is_reference


def keep_operation(widening: Propagation, operand: Node, operation: Node) -> None:
    """For an operation whose operand becomes 64-bit."""
    facts, plan = widening.facts, widening.plan
    old, result = facts.type_of(operand), facts.type_of(operation)
    if operation.kind == "unary_expression" and not old.signed and old.is_narrow:
        raise _relies_on_wrapping(operation)
    if result.is_wide and result.signed and not plan.type_of(operand).signed:
        # An unsigned 32-bit operand took the sign of the other; a 64-bit one would impose its own.
        if not _sign_is_immaterial(widening, operation):
            plan.cast(operand, "int64_t")
    elif result.is_narrow and operation.kind in ("binary_expression", "conditional_expression"):
        if not result.signed and operation.operator in ("*", "<<"):
            _refuse_scrambling(widening, operation)
        for other in operation.children[-2:] if operation.operator not in ("/", "%") else ():
            # A coordinate that multiplies a stride is no difference that has wrapped.
            is_coordinate = (
                operation.operator == "*" and facts.variable(other) and facts.on_device(other)
            )
            if other is not operand and widening.flow.passes_to_parent(other) and not is_coordinate:
                keep_sign(widening, other)


def _refuse_scrambling(widening: Propagation, product: Node) -> None:
    top = widening.overflows.top(product)
    refuse_dropped_bits(widening, product)
    if widening.overflows.wraps_on_purpose(top):
        raise _relies_on_wrapping(top)


def refuse_dropped_bits(widening: Propagation, operation: Node) -> None:
    """`x << 8 >> 8` and `x << 8 | x >> 24` mean to lose what passes the top."""
    top = widening.overflows.top(operation)
    if operation.operator == "<<" and any(
        p.operator == ">>" for p in widening.overflows.parts(top)
    ):
        raise _relies_on_wrapping(top)


def _sign_is_immaterial(widening: Propagation, node: Node) -> bool:
    """Sums and products have the same bits in either sign, if a declared type takes them."""
    while node.operator in ("+", "-", "*") or node.kind == "parenthesized_expression":
        if node.parent is None or not widening.flow.passes_to_parent(node):
            taker = widening.flow.destination(node)
            is_declared = taker.to is To.VARIABLE and not (
                taker.in_braces or (taker.variable and taker.variable.is_deduced)
            )
            return is_declared or taker.to is To.OFFSET
        node = node.parent
    return False


def keep_comparison(widening: Propagation, node: Node, comparison: Node) -> None:
    facts, plan = widening.facts, widening.plan
    other = comparison.children[node.role == "left"]
    old, new = facts.type_of(node), plan.type_of(node)
    common = common_type(old, facts.type_of(other))
    may_be_negative = plan.ranges.value(node).low < 0
    if common.is_wide and common.signed and not new.signed and not may_be_negative:
        plan.cast(node, "int64_t")
    if may_be_negative and new.signed and old.is_narrow and not old.signed:
        plan.cast(node, "uint64_t")
    if not common.is_narrow or common.signed:
        return
    is_sentinel = may_be_negative and _has_top_bit(widening, other)
    if is_sentinel or (not old.signed and widening.ranges.value(other).high < 0):
        raise _relies_on_wrapping(comparison)
    # `i - 1 < n` in unsigned arithmetic also tests that `i` is not 0.
    if may_be_negative and new.signed and plan.type_of(other).bits < 64:
        plan.cast(node, "uint64_t")
