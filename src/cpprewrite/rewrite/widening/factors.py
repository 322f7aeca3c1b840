"""Widens the declaration of a factor, where that takes fewer edits than a cast in each product."""

from collections.abc import Mapping
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.arithmetic import Order, finish, wide_divisions
from cpprewrite.rewrite.widening.costs import inner_loops_around, waits_on_atomics
from cpprewrite.rewrite.widening.scales import named_scale
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.program import outermost_function
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import next_line
from cpprewrite.syntax.tree import Node

# How many edits a declaration must save, if it needs review.
_REVIEW_GAIN = 3
_CAST_WIDTH = len("static_cast<int64_t>()")
_MOST_TRIED = 3


class _Widened(NamedTuple):
    fix: Fix
    changed: Mapping[Node, object]


class Factors:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Estimates)
        self._overflows = facts.provider(Overflows)
        self._widened: dict[Variable, _Widened | None] = {}
        self._counts: dict[Variable, int] = {}

    def fix_for(self, top: Node) -> Fix | None:
        """The fix that widens a factor of `top`, or None if casts serve better."""
        products = self._overflows.first_to_wrap(top)
        factors = (factor for product in products for factor in self._leading(product))
        # A 64-bit `kernel_h` would puzzle a reader.
        factors = (factor for factor in factors if not named_scale(factor, self._facts))
        variables = dict.fromkeys(filter(None, map(self._facts.variable, factors)))
        steady = [each for each in variables if not each.writes or _is_counter(each)]
        steady.sort(key=self._merit, reverse=True)
        for variable in steady[:_MOST_TRIED]:
            if variable not in self._widened:
                self._widened[variable] = self._tried(variable)
            if (made := self._widened[variable]) and top in made.changed:
                return made.fix
        return None

    def _leading(self, product: Node) -> list[Node]:
        """The factors within the first multiplication of a chain. Widening any widens it all."""
        while product.children[0].operator == "*" and product.children[0].kind == product.kind:
            product = product.children[0]
        parts = sorted(self._overflows.parts(product), key=lambda part: part.start)
        return [part for part in parts if part.parent and part.parent.operator == "*"]

    def _is_block_number(self, variable: Variable) -> bool:
        return not variable.is_parameter and self._ranges.held_by(variable).kind == Kind.GRID

    def _gain_needed(self, variable: Variable) -> int:
        """The edits to save. A local wins a tie if it truncates, or a cast would break a line."""
        if variable.is_parameter or self._would_split(variable):
            return 1
        file = variable.node.file
        room = self._facts.provider(Habits).style_of(file).line_length - _CAST_WIDTH
        factors = (use for use in variable.uses if self._overflows.top(use) is not use)
        widths = (next_line(file, use.start) - file.line_start(use.start) for use in factors)
        return int(not (self._truncates(variable) or any(width > room for width in widths)))

    def _would_split(self, variable: Variable) -> bool:
        """Whether it shares its declaration, which takes more lines than a broken one does."""
        return len(variable.declaration.fields("declarator")) > 2

    def _truncates(self, variable: Variable) -> bool:
        return bool(variable.initializer and self._facts.type_of(variable.initializer).is_wide)

    def _merit(self, variable: Variable) -> tuple[int, bool]:
        """Ranks it by the edits that it saves, then by whether it ends a truncation."""
        return self._casts_spared(variable) - self._gain_needed(variable), self._truncates(variable)

    def _tried(self, variable: Variable) -> _Widened | None:
        facts, is_block = self._facts, self._is_block_number(variable)
        spared, needed = self._casts_spared(variable), self._gain_needed(variable)
        if variable.is_macro_counter or (
            variable.initializer and shapes.as_cast(variable.initializer)
        ):
            return None
        # With a 32-bit product as its value, it would look as if it were widened too late.
        source = self._overflows.parts(variable.initializer) if variable.initializer else ()
        needed += any(map(self._overflows.is_narrow_product, source))
        if not is_block and (spared - 1 < needed or self._slows_a_loop(variable)):
            return None
        widening = Widening(facts)
        plan = widening.plan
        try:
            widening.variable(variable, self._ranges.held_by(variable))
            # A block's number starts many offsets, and so is worth a few conversions.
            if plan.casts_back > spared // 2:
                return None
            if plan.checks or plan.casts or (plan.narrows_again and not is_block):
                return None
            if any(not facts.type_of(node).is_wide for node in wide_divisions(widening)):
                return None
            if not is_block and self._gain(widening) < (_REVIEW_GAIN if plan.reviews else needed):
                return None
            for top in dict.fromkeys(map(self._overflows.top, variable.uses)):
                widening.rest_on_aliases(top)
            # A stride that becomes 64-bit makes the product wide by itself.
            for product in (use.parent for use in variable.uses if use.parent):
                for other in product.children if product.operator == "*" else ():
                    if (factor := facts.variable(other)) and factor.is_parameter:
                        widening.rest_on(other)
            return _Widened(finish(widening, Order.THREADS), plan.changed)
        except CannotFix:
            return None

    def _gain(self, widening: Widening) -> int:
        """The number of casts that the widening spares, less the declarations that it edits.

        A variable that holds a product which wraps would be widened after a cast as well.
        """
        plan, overflows = widening.plan, self._overflows
        variables = [slot for slot in plan.slots if isinstance(slot, Variable)]
        holders = [
            each
            for each in variables[1:]
            if each.initializer and any(map(overflows.wraps, overflows.parts(each.initializer)))
        ]
        return self._casts_spared(variables[0]) - len(plan.retyped) + len(holders)

    def _slows_a_loop(self, variable: Variable) -> bool:
        """Whether a kernel uses it in an inner loop.

        A GPU multiplies 32-bit values into 64 bits in one step, and wider ones in several.
        """
        function = outermost_function(variable.node)
        if function is None or not self._facts.on_device(variable.node):
            return False
        is_looped = any(inner_loops_around(use, self._facts) for use in variable.uses)
        return is_looped and not waits_on_atomics(function, self._facts)

    def _casts_spared(self, variable: Variable) -> int:
        """The products that wrap and that start with it."""
        if variable not in self._counts:
            overflows = self._overflows
            tops = dict.fromkeys(map(overflows.top, variable.uses))
            self._counts[variable] = sum(
                any(self._facts.variable(each) is variable for each in self._leading(product))
                for top in tops
                for product in overflows.first_to_wrap(top)
            ) + sum(map(self._scales_an_open_index, variable.uses))
        return self._counts[variable]

    def _scales_an_open_index(self, use: Node) -> bool:
        """Whether it steps a pointer by an index of unknown type, which may wrap unreported."""
        product = use.parent
        if product is None or product.operator != "*" or product.kind != "binary_expression":
            return False
        index, total = product.children[use.role == "left"], product.parent
        if total is None or total.operator != "+" or index.kind != "subscript_expression":
            return False
        type_ = self._facts.type_of(index)
        return not type_.is_known and not self._facts.type_of(total).is_integer


def _is_counter(variable: Variable) -> bool:
    """Whether only the head of its own `for` advances it, or it only counts up by one."""
    if not variable.is_parameter and all(map(_adds_one, variable.writes)):
        return True
    loop = variable.scope
    update = loop.field("update") if loop.kind == "for_statement" else None
    return update is not None and all(map(update.contains, variable.writes))


def _adds_one(write: Node) -> bool:
    return write.operator == "++" or (write.operator == "+=" and write.children[-1].code == "1")
