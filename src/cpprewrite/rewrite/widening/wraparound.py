"""Keeps the results that rest on 32-bit wraparound or on the mixing of signs."""

from functools import partial

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.bounds.estimates import Estimate
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, common_type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# Calls whose result is one of their arguments.
_GIVE_BACK = ("checks.casts", "functions.selecting")


def _relies_on_wrapping(node: Node) -> CannotFix:
    return CannotFix(f"{shapes.quoted(node)} relies on wrapping at 32 bits")


def _has_top_bit(widening: Propagation, node: Node) -> bool:
    return widening.ranges.value(node).low > INT.maximum


def may_have_wrapped(widening: Propagation, node: Node) -> bool:
    """Whether it is a 32-bit unsigned value that may stand for one below zero."""
    type_ = widening.facts.type_of(node)
    return type_.is_narrow and not type_.signed and _goes_below_zero(widening, node, set())


def stays_wrapped(widening: Propagation, node: Node) -> bool:
    """Whether it is an operand that may have wrapped and stays 32-bit, so that it gains 2^32."""
    inner = shapes.unparenthesized(node)
    if any(map(widening.flow.passes_to_parent, inner.children)):
        return False
    is_widened = widening.facts.variable(inner) in widening.plan.slots or (
        inner in widening.plan.changed and inner not in widening.plan.casts
    )
    # A coordinate that multiplies a stride is no difference that has wrapped.
    is_coordinate = node.parent and node.parent.operator == "*" and widening.facts.on_device(node)
    return not (is_widened or is_coordinate) and may_have_wrapped(widening, node)


def _goes_below_zero(widening: Propagation, top: Node, seen: set[Variable]) -> bool:
    """Whether it may be negative, by its own range or through an unsigned variable."""
    if _may_be_below(widening, top, 0):
        return True
    pending = [top]
    for node in pending:
        type_, variable = widening.facts.type_of(node), widening.facts.variable(node)
        if type_.signed or not type_.is_narrow:
            continue
        if node.kind == "unary_expression" and node.operator in ("-", "~"):
            return True
        if node.operator == "&":
            if all(_goes_below_zero(widening, each, set(seen)) for each in node.children):
                return True
        elif node.operator not in ("/", "%", ">>"):
            pending += filter(widening.flow.passes_to_parent, node.children)
        if variable and variable not in seen:
            seen.add(variable)
            if _is_given_a_negative(widening, variable, seen):
                return True
        given, cast = widening.plan.given.get(node), shapes.as_cast(node)
        if not variable and given and given.low < 0:
            return True
        converted = [cast.operand] if cast else []
        if any(widening.facts.profile.lists(key, shapes.callee_name(node)) for key in _GIVE_BACK):
            converted = shapes.arguments(node)
        if any(_goes_below_zero(widening, each, seen) for each in converted):
            return True
    return False


def _may_be_below(widening: Propagation, node: Node, limit: int) -> bool:
    return widening.ranges.value(node).low < limit


def _is_given_a_negative(widening: Propagation, variable: Variable, seen: set[Variable]) -> bool:
    passed = widening.plan.slots.get(variable) if variable.is_parameter else None
    given = [each.initializer for each in (variable, *variable.twins) if each.initializer]
    for write in variable.writes:
        if write.operator in ("--", "-="):
            step = widening.ranges.value(write.children[-1]).high if write.operator == "-=" else 1
            if _may_be_below(widening, write.children[0], step):
                return True
        elif write.operator in ("=", "+=", "*=", "|=", "^="):
            given.append(write.children[-1])
    is_listed = ("initializer_list", "argument_list")
    values = (v for each in given for v in (each.children if each.kind in is_listed else [each]))
    return (passed is not None and passed.low < 0) or any(
        _goes_below_zero(widening, value, seen) for value in values
    )


def may_be_negative(widening: Propagation, top: Node) -> bool:
    """Whether a signed value that meets an unsigned one may be negative.

    Ranges take an unknown integer to be positive. A parameter that the host adds in is not.
    """
    facts = widening.facts
    if not facts.type_of(top).signed:
        return False
    if _may_be_below(widening, top, 0):
        return True
    pending, seen = [] if facts.on_device(top) else [top], set()
    for node in pending:
        variable = facts.variable(node)
        if variable is None:
            pending += filter(widening.flow.passes_to_parent, node.children)
        elif variable not in seen and facts.type_of(node).signed:
            seen.add(variable)
            passed = widening.plan.slots.get(variable)
            is_added = node.parent is not None and node.parent.operator in ("+", "+=")
            if variable.is_parameter and (passed.low < 0 if passed else is_added):
                return True
            pending += [variable.initializer] if variable.initializer else []
            pending += [w.children[-1] for w in variable.writes if w.operator in ("=", "+=")]
    return False


def is_scrambled(widening: Propagation, operation: Node) -> bool:
    """Whether unsigned arithmetic is part of a hash, which means to lose what passes the top."""
    if operation in widening.plan.changed:
        return False
    overflows = widening.overflows
    is_write = operation.kind == "assignment_expression"
    top = operation.children[-1] if is_write else overflows.top(operation)
    grows = any(
        part.operator in ("*", "<<", "*=", "<<=") for part in (operation, *overflows.parts(top))
    )
    return grows and overflows.wraps_on_purpose(top)


def keep_sign(widening: Propagation, node: Node, into_signed: bool = True) -> None:
    """Keeps the sign of a 32-bit value that went into 32 bits, and will go into 64."""
    type_, overflows = widening.facts.type_of(node), widening.overflows
    if node in widening.plan.changed or not type_.is_narrow:
        return
    if type_.signed and into_signed and any(each.kind == "identifier" for each in node.walk()):
        # Its value stays. Asking for its range would lower every function that passes one.
        return
    for each in shapes.alternatives(node):
        is_negative = widening.ranges.value(each).high < 0
        if _has_top_bit(widening, each) or (is_negative and not into_signed):
            raise _relies_on_wrapping(each)
    value = widening.ranges.value(node)
    if into_signed and not type_.signed and value.low < 0:
        if node.operator == "~" and _is_small_literal(node.children[-1]):
            widening.plan.step(node, partial(_widen_mask, node.children[-1]))
        elif value.fits(INT) and not any(map(overflows.wraps, overflows.parts(node))):
            widening.plan.cast(node, "int")
        else:
            widening.operands(node, "int64_t")


def _is_small_literal(node: Node) -> bool:
    literal = shapes.integer_literal(node)
    return literal is not None and literal[0] <= INT.maximum


def _widen_mask(literal: Node, fix: FixBuilder) -> None:
    """Drops the `u` of `~15u`, whose complement would clear the high half."""
    fix.replace(literal, literal.code.rstrip("uU"))


def becomes_signed(widening: Propagation, variable: Variable, value: Estimate) -> bool:
    """Makes an unsigned index `int64_t`, if it is never negative and that is the type around it."""
    operations = (
        use for use in variable.uses if use.parent and use.parent.kind == "binary_expression"
    )
    partners = (use.parent.children[use.role == "left"] for use in operations if use.parent)
    is_met = any(type_.is_wide and type_.signed for type_ in map(widening.facts.type_of, partners))
    is_wanted = is_met or has_signed_index_type(widening, variable)
    if is_wanted and can_be_signed(widening, variable, value):
        make_signed(widening, variable)
        return True
    return False


def has_signed_index_type(widening: Propagation, variable: Variable) -> bool:
    return bool(widening.facts.provider(Habits).style_of(variable.node.file).index_type)


def can_be_signed(widening: Propagation, variable: Variable, value: Estimate) -> bool:
    is_alone = len(variable.declaration.fields("declarator")) == 1 and not variable.twins
    is_plain = is_alone and not (variable.is_reference or variable.is_macro_counter)
    if not is_plain or any(_lends_its_type(widening, use) for use in variable.uses):
        return False
    is_cast = variable.initializer and shapes.as_cast(variable.initializer)
    return not is_cast and min(value.low, widening.ranges.held_by(variable).low) >= 0


def make_signed(widening: Propagation, variable: Variable) -> None:
    plan, definitions = widening.plan, (variable.declaration, *variable.writes)
    for node, name in plan.casts.items():
        if name == "uint64_t" and any(each.contains(node) for each in definitions):
            plan.casts[node] = "int64_t"
    plan.results.update(dict.fromkeys(variable.uses, "int64_t"))


def _lends_its_type(widening: Propagation, use: Node) -> bool:
    use = shapes.with_parentheses(use)
    taker = None if widening.flow.passes_to_parent(use) else widening.flow.destination(use)
    if taker is None or taker.variable is None:
        return taker is not None and taker.to is To.IDENTITY
    return taker.variable.is_reference


def keep_operation(widening: Propagation, operand: Node, operation: Node) -> None:
    """Keeps the result of an operation whose operand becomes 64-bit."""
    facts, plan = widening.facts, widening.plan
    result = facts.type_of(operation)
    if result.is_wide and result.signed and not plan.type_of(operand).signed:
        # An unsigned 32-bit operand took the sign of the other; a 64-bit one would impose its own.
        if not _sign_is_immaterial(widening, operation):
            plan.cast(operand, "int64_t")
    elif result.is_narrow and operation.kind in ("binary_expression", "conditional_expression"):
        for other in operation.children[-2:] if operation.operator not in ("/", "%") else ():
            # A coordinate that multiplies a stride is no difference that has wrapped.
            is_coordinate = (
                operation.operator == "*" and facts.variable(other) and facts.on_device(other)
            )
            if other is not operand and widening.flow.passes_to_parent(other) and not is_coordinate:
                keep_sign(widening, other)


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
    is_negative = plan.ranges.value(node).low < 0 or may_have_wrapped(widening, node)
    if common.is_wide and common.signed and not new.signed and not is_negative:
        plan.cast(node, "int64_t")
    if is_negative and new.signed and old.is_narrow and not old.signed:
        plan.cast(node, "uint64_t")
    if not common.is_narrow or common.signed:
        return
    if _is_folded_below_zero(widening, other) and plan.ranges.value(node).exceeds(common):
        # `unsigned(i) < n` also tests that `i` is not negative, but only while `n` is below 2^31.
        cast = shapes.unparenthesized(other)
        plan.step(cast, lambda fix: spelling.retype_cast(fix, cast, "uint64_t"))
        plan.results[cast] = "uint64_t"
    if new.signed and other not in plan.changed and may_be_negative(widening, other):
        # The other side was converted to unsigned, and must still be.
        plan.cast(node, "uint64_t")
    # `i - 1 < n` in unsigned arithmetic also tests that `i` is not 0.
    if (
        (is_negative or may_be_negative(widening, node))
        and new.signed
        and plan.type_of(other).bits < 64
    ):
        plan.cast(node, "uint64_t")


def _is_folded_below_zero(widening: Propagation, node: Node) -> bool:
    """Whether it casts a signed 32-bit value, which stays so, to an unsigned type."""
    cast = shapes.as_cast(shapes.unparenthesized(node))
    if cast is None or node in widening.plan.changed or widening.facts.type_of(node).signed:
        return False
    source = widening.plan.type_of(cast.operand)
    return source.is_narrow and source.signed
