"""Makes 32-bit arithmetic 64-bit, and turns a finished widening into a fix."""

from enum import IntEnum

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.widening.costs import is_slow_division
from cpprewrite.rewrite.widening.cursors import cursors_over
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.graph.destinations import Destination, To
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_STORES = (To.VARIABLE, To.CAST, To.FIELD, To.RESULT)
_KEPT_SPELLINGS = ("size_t", "uint64_t", "long long", "unsigned long long")


class Order(IntEnum):
    """Declarations go first, since widening one often makes a cast or a check needless."""

    # Any widening before it would spoil its 32-bit instance.
    DISPATCH = -1
    DECLARATIONS = 0
    THREADS = 1
    PRODUCTS = 2
    CHECKS = 3
    LAUNCHES = 3
    RARE = 5


def widen_arithmetic(widening: Widening, top: Node) -> None:
    """Computes `top` in 64 bits, and widens all that its result flows into."""
    taker, was_changed = widening.flow.taker(top), top in widening.plan.changed
    name = _wide_type(widening, top, taker) if taker else "int64_t"
    widening.operands(top, name)
    if was_changed:
        return
    if taker and taker.to is To.CAST and taker.type.name == name and shapes.as_cast(taker.node):
        widening.plan.step(taker.node, lambda fix: spelling.remove_cast(fix, taker.node))
        return
    value = widening.ranges.value(top)
    if value.kind == Kind.THREAD and not value.exceeds(INT):
        value = value.large()
    widening.spread({top: value})
    for cursor in cursors_over(top, widening.facts):
        widening.variable(cursor, value.large())


def _wide_type(widening: Widening, top: Node, taker: Destination) -> str:
    """The type to compute in: that of what takes the result, where that serves."""
    type_ = taker.type
    if taker.to is To.COMPARISON:
        is_unsigned = not widening.facts.type_of(top).signed
        return "uint64_t" if is_unsigned and widening.ranges.value(top).low < 0 else "int64_t"
    if taker.to not in _STORES:
        return "int64_t"
    if type_.kind == "parameter" and widening.overflows.is_index_type(type_.name):
        return _name_in_scope(top, taker)
    if type_.is_wide and type_.name in _KEPT_SPELLINGS:
        return type_.name
    return "uint64_t" if type_.is_narrow and not type_.signed else "int64_t"


def _name_in_scope(site: Node, taker: Destination) -> str:
    """What `site` can call a template's type. An alias may have led to another template's."""
    if taker.variable and not taker.variable.is_deduced:
        written = taker.variable.declaration.field("type")
        if written and written.kind == "type_identifier":
            return written.code
    templates = shapes.around(site, "function_definition", *shapes.CLASSES)
    declared = (each for template in templates for each in shapes.template_parameters(template))
    is_own = taker.type.name in map(shapes.template_parameter_name, declared)
    return taker.type.name if is_own else "int64_t"


def wide_divisions(widening: Widening) -> list[Node]:
    """The divisions in device code that a widened value reaches."""
    plan = widening.plan
    writes = (w for slot in plan.slots if isinstance(slot, Variable) for w in slot.writes)
    return [node for node in (*plan.changed, *writes) if is_slow_division(node, widening.facts)]


def finish(widening: Widening, order: Order) -> Fix:
    if any(not widening.facts.type_of(node).is_wide for node in wide_divisions(widening)):
        widening.plan.review("a 64-bit division may slow the kernel")
    fix = widening.plan.build(int(order))
    if not fix.edits:
        raise CannotFix("widen what takes the value, or check it first")
    return fix
