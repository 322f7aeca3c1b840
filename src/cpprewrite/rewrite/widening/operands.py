"""Chooses the operands whose casts make 32-bit arithmetic 64-bit."""

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.rewrite.widening.scales import long_factors
from cpprewrite.rewrite.widening.uses import Remedy, Unlisted, use_of
from cpprewrite.rewrite.widening.wraparound import stays_wrapped
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.judging import Judge
from cpprewrite.semantics.typesys.types import UNSIGNED
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_OPERATIONS = (
    "binary_expression",
    "parenthesized_expression",
    "conditional_expression",
    "unary_expression",
)


def widen_operands(widening: Propagation, top: Node, name: str) -> None:
    """Casts the fewest operands that make every risky step of `top` 64-bit."""
    for each in _typed_products(widening, top) or [top]:
        _widen(widening, each, name)


def _typed_products(widening: Propagation, node: Node) -> list[Node]:
    """The 32-bit terms with a product, in a sum that an addend of unknown type leaves untyped."""
    node, type_ = shapes.unparenthesized(node), widening.facts.type_of
    if type_(node).is_known or node.kind != "binary_expression" or node.operator not in ("+", "-"):
        return []
    typed = [e for e in node.children if type_(e).is_narrow and _holds_product(widening, e)]
    return typed + [found for each in node.children for found in _typed_products(widening, each)]


def _widen(widening: Propagation, top: Node, name: str) -> None:
    parts = widening.overflows.parts(top)
    risky = _major_products(widening, parts) | {p for p in parts if _goes_negative(widening, p)}
    for part in reversed(parts):
        if part in risky and part is not top and part.parent:
            risky.add(part.parent)
    _make_wide(widening, top, name, risky)
    for part in parts[1:]:
        use = use_of(widening, part) if part in widening.plan.changed else None
        if part in widening.plan.casts and stays_wrapped(widening, part):
            widening.plan.review(f"{shapes.quoted(part)} may wrap below zero")
        if isinstance(use, Unlisted):
            if use.remedy is not Remedy.KEEP_OR_REVIEW:
                raise CannotFix(use.reason)
            widening.plan.review(use.reason)


def _major_products(widening: Propagation, parts: list[Node]) -> set[Node]:
    """The products that wrap, less a term such as `tile * kTileSize` beside a product of axes.

    If that term can wrap by itself, the next pass finds it.
    """
    wrapping = set(filter(widening.overflows.wraps, parts))
    chains = [p for p in wrapping if not (p.parent in wrapping and p.parent.operator == "*")]
    if not chains[1:]:
        return wrapping
    degrees = {each: _degree(widening, each) for each in chains}
    minor = [each for each in chains if degrees[each] < max(degrees.values())]
    minor += [each for each in chains if each not in minor and _is_bounded(widening, each)]
    major = [each for each in chains if each not in minor]
    spared = [m for m in minor if any(not (m.contains(e) or e.contains(m)) for e in major)]
    spared = [each for each in spared if not any(map(each.contains, major))]
    return {each for each in wrapping if not any(term.contains(each) for term in spared)}


def _is_bounded(widening: Propagation, product: Node) -> bool:
    """Whether it is proved to fit at every call."""
    body = widening.facts.provider(Program).body_around(product)
    place = widening.ranges.place(product)
    return bool(body and place and widening.facts.provider(Judge).fits(body, *place).is_proved)


def _degree(widening: Propagation, product: Node) -> int:
    """How many axes it multiplies, up to two. A global thread index runs over several."""
    factors = long_factors(product, widening.facts)
    is_global = any(widening.ranges.value(each).kind == Kind.THREAD for each in factors)
    return 2 if is_global else min(len(factors), 2)


def _goes_negative(widening: Propagation, node: Node) -> bool:
    """Whether it is unsigned, and may stand for a value below zero that a 32-bit sum takes back."""
    facts = widening.facts
    type_ = facts.type_of(node)
    if node.operator == "*" and type_.is_narrow and not (type_.signed or facts.on_device(node)):
        # The host's signed parameter may be a step backwards.
        factors = filter(None, map(facts.variable, node.children))
        return any(each.is_parameter and facts.type_of(each.node).signed for each in factors)
    is_unsigned = node.operator in ("+", "-") and type_ == UNSIGNED
    return is_unsigned and widening.ranges.value(node).low < 0


def _make_wide(widening: Propagation, node: Node, name: str, risky: set[Node]) -> None:
    operands = [child for child in node.children if widening.flow.passes_to_parent(child)]
    if node.kind not in _OPERATIONS or not operands:
        if node not in widening.plan.changed:
            if _holds_product(widening, node):
                raise CannotFix("the types of its operands are unknown; cast its first factor")
            widening.plan.cast(node, name)
            widening.plan.change(node, widening.ranges.value(node))
            widening.rest_on(node)
        return
    chosen = [operand for operand in operands if operand in risky]
    if not chosen and not any(operand in widening.plan.changed for operand in operands):
        chosen = [_cast_operand(widening, operands)]
    for operand in chosen:
        # A cast around `a * b` in `a * b * c` would look like the very fault that it mends.
        is_chain = node.operator == operand.operator == "*" and operand.kind == node.kind
        # Nor does a cast around a dividend help, since only the dividend can wrap.
        is_chain |= node.operator in ("/", ">>", "%") and _is_sum(operand)
        is_leaf = not (operand in risky or is_chain or _holds_product(widening, operand))
        if is_leaf and operand not in widening.plan.changed:
            widening.plan.cast(operand, name)
            widening.plan.change(operand, widening.ranges.value(operand))
            widening.rest_on(node)
        elif operand in risky or operand not in widening.plan.changed:
            _make_wide(widening, operand, name, risky)
    widening.plan.change(node)


def _cast_operand(widening: Propagation, operands: list[Node]) -> Node:
    """The operand to cast: a product, else a name after brackets, else the first non-literal."""
    products = [operand for operand in operands if _holds_product(widening, operand)]
    is_bracketed = operands[0].kind == "parenthesized_expression"
    names = [each for each in operands if is_bracketed and widening.facts.variable(each)]
    is_product = operands[0].parent is not None and operands[0].parent.operator == "*"
    ranked = products + names * is_product + operands
    return next((each for each in ranked if each.kind != "number_literal"), operands[0])


def _holds_product(widening: Propagation, node: Node) -> bool:
    node = shapes.unparenthesized(node)
    if node.kind != "binary_expression" or node.operator not in ("+", "-", "*"):
        return False
    is_product = node.operator == "*" and widening.ranges.value(node).kind > Kind.BLOCK
    return is_product or any(_holds_product(widening, each) for each in node.children)


def _is_sum(node: Node) -> bool:
    node = shapes.unparenthesized(node)
    return node.kind == "binary_expression" and node.operator in ("+", "-")
