"""The value of an integer expression: its bounds, and how far plausible input takes it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cpprewrite.semantics import values
from cpprewrite.semantics.call_values import CallValues
from cpprewrite.semantics.checked_products import CheckedProducts
from cpprewrite.semantics.conditions import Guard
from cpprewrite.semantics.definitions import Definitions, reaching_definition
from cpprewrite.semantics.grid_values import GridValues
from cpprewrite.semantics.guards import Guards
from cpprewrite.semantics.held_values import HeldValues
from cpprewrite.semantics.launches import AXES, Launches
from cpprewrite.semantics.origins import RANK, Origins, metadata, subject_name
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.typer import GRID_VARIABLES, limit_macro
from cpprewrite.semantics.typesys.types import INT, SIZE
from cpprewrite.semantics.values import (
    COMPILE_TIME,
    IN_PROGRESS,
    Kind,
    Value,
    combine,
    constant,
    join,
    least,
)
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_UNGUARDED = frozenset({"number_literal", "parenthesized_expression", "assignment_expression"})
_MAX_DEFINITIONS = 4
_SHORT_EXPRESSION = 40
_REVERSED_BLOCK = re.compile(r"gridDim\.(.)-(?:\(blockIdx\.\1\+1\)|blockIdx\.\1-1|1-blockIdx\.\1)")
_FROM_THE_END = "the number of an axis, counted from the end"
_TRUTH = Value(0, 1, 1, Kind.METADATA, proved=True, reason="a truth value")


class Ranges(Definitions):
    def __init__(self, facts: Facts) -> None:
        super().__init__(facts)
        self.guards = facts.provider(Guards)
        self.origins = facts.provider(Origins)
        self.launches = facts.provider(Launches)
        self.held = HeldValues(self)
        # How many calls away from the site the value in hand is.
        self.depth = 0
        self._calls = CallValues(self)
        self._checked = CheckedProducts(self)
        self._grid = GridValues(self)
        self._values: dict[Node, Value] = {}

    def value(self, node: Node) -> Value:
        """Arithmetic is taken as mathematics; a variable holds only what fits its type."""
        found = self._values.get(node)
        if found is None:
            self._values[node] = IN_PROGRESS
            found = self._values[node] = self.evaluate(node)
        return found

    def held_by(self, variable: Variable) -> Value:
        """Any value that the variable ever has."""
        return self.held.of_variable(variable)

    def stores(self, field: Symbol, max_files: int) -> list[tuple[Node, Value]]:
        """Each expression that is stored in the field, with the value that results."""
        return self.held.stores(field, max_files)

    def accumulated(self, call: Node) -> Value:
        """What `std::accumulate` would give, given room."""
        return self._calls.accumulated(call)

    def assigned(self, write: Node) -> Value:
        """The value that an assignment or an increment would store, given room."""
        if write.kind == "update_expression":
            return combine(write.operator[0], self.value(write.children[0]), constant(1))
        operand, operator = self._last_child(write), write.operator[:-1]
        if not operator:
            return operand
        is_total = operator == "+" and operand.kind == Kind.EXTENT and operand.exceeds(INT)
        grows = is_total or (operator == "*" and operand.kind >= Kind.UNKNOWN)
        if grows and write.enclosing(*shapes.LOOPS):
            # A running product or sum of extents is a count of elements.
            count = operand._replace(kind=Kind.COUNT, high=values.UNBOUNDED, proved=False)
            return count._replace(likely=max(operand.likely, values.TENSOR_ELEMENTS))
        operator = operator if operator in shapes.ARITHMETIC else "+"
        return combine(operator, self.value(write.children[0]), operand)

    @contextmanager
    def deeper(self, calls: int = 1) -> Iterator[None]:
        self.depth += calls
        try:
            yield
        finally:
            self.depth -= calls

    def for_callee(self) -> Ranges:
        """Fresh values, for a function's body under the arguments of one call."""
        inner = Ranges(self.facts)
        inner.depth = self.depth + 2
        return inner

    def evaluate(self, node: Node) -> Value:
        value = _RULES.get(node.kind, Ranges._by_name)(self, node)
        return value if node.kind in _UNGUARDED else self.guarded(node, value)

    def guarded(self, node: Node, value: Value, key: str | None = None) -> Value:
        """`value`, narrowed by the checks of `node`, or of `key`, that hold where it stands."""
        if value.low != value.high:
            for guard in self.guards.on(node, key, all_=True):
                value = self._under(guard, value)
        return value

    def _under(self, guard: Guard, value: Value) -> Value:
        bound = constant(guard.bound) if isinstance(guard.bound, int) else self.value(guard.bound)
        if bound is IN_PROGRESS:
            return value
        if guard.operator in (">", ">=", "=="):
            low = min(bound.low + (guard.operator == ">"), value.high)
            value = value._replace(low=max(value.low, low))
        if guard.operator in (">", ">="):
            return value
        is_strict = guard.operator == "<"
        bound = bound._replace(high=bound.high - is_strict, low=bound.low - is_strict)
        if guard.otherwise:
            if (stored := self.value(guard.otherwise)) is IN_PROGRESS:
                return value
            either = join([bound, stored])
            bound = either._replace(low=either.high)
        if bound.kind == Kind.UNKNOWN and value.is_size:
            bound = bound._replace(likely=bound.high, kind=value.kind)
        bounded = least(value, bound, values.CHECKED)._replace(low=value.low)
        return bounded._replace(kind=Kind.THREAD) if value.kind == Kind.THREAD else bounded

    def within_tensor(self, node: Node, value: Value) -> Value:
        """A check of `t.numel()` bounds `t`'s extents and strides too."""
        if not value.evidence:
            return value
        return self.guarded(node, value, f"{self.tensor_of(node)}.numel")

    def _by_name(self, node: Node) -> Value:
        return self.origins.by_name(subject_name(node), self.facts.type_of(node), node)

    def _literal(self, node: Node) -> Value:
        literal = shapes.integer_literal(node)
        return constant(literal[0]) if literal else metadata(SIZE, "a constant")

    def _last_child(self, node: Node) -> Value:
        return self.value(node.children[-1]) if node.children else constant(0)

    def _sizeof(self, node: Node) -> Value:
        return COMPILE_TIME._replace(likely=8)

    def _binary(self, node: Node) -> Value:
        if node.operator not in shapes.ARITHMETIC:
            return _TRUTH
        left, right = node.children[0], node.children[-1]
        if node.operator == "-":
            if self.facts.type_of(left).pointers:
                return self.origins.by_name("", self.facts.type_of(node), node)
            if self._counts_blocks_down(left, right):
                return self.value(left)._replace(low=0)
            if divisor := self.remainder_divisor(left, right):
                return combine("%", self.value(left), self.value(divisor))
        value = combine(node.operator, self.value(left), self.value(right))
        if node.operator == "*" and value.exceeds(INT):
            if (checked := self._checked.ceiling(node)) < value.likely:
                value = value._replace(likely=checked, reason=values.CHECKED)
            return value._replace(likely=min(value.likely, self._ceiling_of_product(node)))
        if node.operator == "+" and RANK in (self.value(left).reason, self.value(right).reason):
            likely = min(value.likely, values.SMALL)
            return value._replace(kind=Kind.METADATA, likely=likely, reason=_FROM_THE_END)
        return value

    def _ceiling_of_product(self, product: Node) -> int:
        if whole := self.undivided(product):
            return self.value(whole).likely
        rest = product
        while rest.operator == "*" and self._is_outer_axis(rest.children[-1]):
            rest = rest.children[0]
        return values.TENSOR_ROWS if self._is_outer_axis(rest) else values.UNBOUNDED

    def _is_outer_axis(self, factor: Node) -> bool:
        return self.origins.is_named("outer_axes", shapes.name_of(factor))

    @staticmethod
    def _counts_blocks_down(left: Node, right: Node) -> bool:
        """`gridDim.x - (blockIdx.x + 1)`, however it is spelled."""
        if left.end - left.start + right.end - right.start > _SHORT_EXPRESSION:
            return False
        return _REVERSED_BLOCK.fullmatch("".join(f"{left.code}-{right.code}".split())) is not None

    def _unary(self, node: Node) -> Value:
        if node.operator == "!":
            return _TRUTH
        operand = self._last_child(node)
        if node.operator == "+":
            return operand
        shift = node.operator == "~"
        return operand._replace(low=-operand.high - shift, high=-operand.low - shift)

    def _conditional(self, node: Node) -> Value:
        branches = [self.value(branch) for branch in node.children[-2:]]
        either = join(branches)
        if any(branch.reason == _FROM_THE_END for branch in branches):
            return either._replace(kind=Kind.METADATA, likely=values.SMALL, reason=_FROM_THE_END)
        return either

    def _assignment(self, node: Node) -> Value:
        return self.assigned(node).stored_as(self.facts.type_of(node))

    def _cast(self, node: Node) -> Value:
        cast = shapes.as_cast(node)
        if cast is None:
            return self._by_name(node)
        type_ = self.facts.type_of(node)
        if self.facts.type_of(cast.operand).pointers:
            return metadata(type_, "an address, not a size")
        return self.value(cast.operand).stored_as(type_)

    def _call(self, node: Node) -> Value:
        if shapes.as_cast(node):
            return self._cast(node)
        if known := self._calls.of(node):
            return known
        guess, given = self._by_name(node), shapes.arguments(node)
        is_vague = guess.kind == Kind.UNKNOWN and bool(given)
        if is_vague and all(self.value(each).kind <= Kind.BLOCK for each in given):
            # What is computed from lanes and constants alone is a place in a tile.
            guess = guess._replace(likely=min(guess.likely, values.BLOCK_THREADS))
        return guess.stored_as(self.facts.type_of(node))

    def _subscript(self, node: Node) -> Value:
        return self.within_tensor(node, self.origins.of_element(node.children[0], node))

    def _identifier(self, node: Node) -> Value:
        if variable := self.facts.variable(node):
            return self._read(variable, node)
        if node.code == "warpSize":
            return constant(32)._replace(high=64)
        if limit := limit_macro(node.code, self.facts.typer.long_bits):
            return constant(limit[1])
        if self.facts.typer.template_parameter(node):
            is_vector = self.origins.is_named("vector_widths", node.code)
            return COMPILE_TIME._replace(likely=8) if is_vector else COMPILE_TIME
        expansion = self.facts.typer.expanded(node)
        if expansion is not node and expansion.kind == "field_expression":
            return self._grid.of_variable(expansion, node)
        return self._symbol(node)

    def _read(self, variable: Variable, use: Node) -> Value:
        stored = reaching_definition(variable, use) if variable.writes else None
        if stored is None:
            held = self.held_by(variable)
            return held if held.proved else self._checked_since(variable, use) or held
        type_ = self.facts.typer.variable_type(variable)
        return self.held.named(variable, self.value(stored)).stored_as(type_)

    def _checked_since(self, variable: Variable, use: Node) -> Value | None:
        """`lda = transposed ? m : k` is bounded by later checks of `m` and `k`."""
        if variable.initializer is None or variable.writes or variable.twins:
            return None
        copied = shapes.unparenthesized(variable.initializer)
        choices = copied.children[-2:] if copied.kind == "conditional_expression" else [copied]
        sources = [self.facts.variable(choice) for choice in choices]
        if not all(source and not source.writes for source in sources):
            return None
        value = join([self.guarded(use, self.value(choice), choice.code) for choice in choices])
        type_ = self.facts.typer.variable_type(variable)
        return value.through(variable.node) if value.proved and value.fits(type_) else None

    def _field(self, node: Node) -> Value:
        holder = node.children[0]
        if holder.kind == "identifier" and holder.code in GRID_VARIABLES:
            return self._grid.of_variable(node, node)
        if shapes.name_of(node) in AXES and self.facts.type_of(holder).name == "dim3":
            return self._grid.of_dim3(node)
        return self._symbol(node)

    def _symbol(self, node: Node) -> Value:
        symbols = self.facts.typer.symbols_of(node)
        if defined := self._defined_value(symbols):
            return defined
        name, type_ = shapes.name_of(node), self.facts.type_of(node)
        is_compile_time = any(symbol.value or "constexpr" in symbol.flags for symbol in symbols)
        looks_constant = node.kind == "qualified_identifier" or (not symbols and _is_constant(name))
        if is_compile_time or looks_constant:
            return COMPILE_TIME
        guess = self.origins.by_name(name, type_, node)
        is_one_field = len(symbols) == 1 and symbols[0].kind == "field"
        if is_one_field and type_.is_integer and guess.kind > Kind.BLOCK:
            return self.held.of_field(symbols[0], guess).stored_as(type_)
        return guess

    def _defined_value(self, symbols: list[Symbol]) -> Value | None:
        """Of a constant or a macro, whichever of its definitions applies."""
        if not 0 < len(symbols) <= _MAX_DEFINITIONS or not all(s.value for s in symbols):
            return None
        expressions = map(self.facts.typer.expression, symbols)
        known = [self.value(expression) for expression in expressions if expression]
        is_clear = all(value.kind == Kind.CONSTANT or value.evidence for value in known)
        return join(known) if len(known) == len(symbols) and is_clear else None


def _is_constant(name: str) -> bool:
    return (name.isupper() and len(name) > 3) or (name[:1] == "k" and name[1:2].isupper())


_RULES: dict[str, Callable[[Ranges, Node], Value]] = {
    "number_literal": Ranges._literal,
    "identifier": Ranges._identifier,
    "qualified_identifier": Ranges._symbol,
    "field_expression": Ranges._field,
    "subscript_expression": Ranges._subscript,
    "call_expression": Ranges._call,
    "cast_expression": Ranges._cast,
    "compound_literal_expression": Ranges._cast,
    "binary_expression": Ranges._binary,
    "unary_expression": Ranges._unary,
    "conditional_expression": Ranges._conditional,
    "assignment_expression": Ranges._assignment,
    "sizeof_expression": Ranges._sizeof,
    "alignof_expression": Ranges._sizeof,
    "true": lambda *_: _TRUTH,
    "false": lambda *_: _TRUTH,
    "parenthesized_expression": Ranges._last_child,
    "comma_expression": Ranges._last_child,
    "update_expression": Ranges._last_child,
    "initializer_list": Ranges._last_child,
    "argument_list": Ranges._last_child,
}


class AssumedRanges(Ranges):
    """Values as they would be if the nodes in `changed` were 64-bit, with the values in `given`."""

    def __init__(self, base: Ranges, changed: dict[Node, object], given: dict[Node, Value]) -> None:
        super().__init__(base.facts)
        self._base = base
        self._changed = changed
        self._given = given

    def forget(self, node: Node) -> None:
        self._values.pop(node, None)

    def value(self, node: Node) -> Value:
        return super().value(node) if node in self._changed else self._base.value(node)

    def evaluate(self, node: Node) -> Value:
        if node in self._given:
            return self.guarded(node, self._given[node])
        if cast := shapes.as_cast(node):
            return self.value(cast.operand)
        if node.kind == "assignment_expression":
            return self.assigned(node)
        if node.kind == "call_expression":
            given = [self.value(argument) for argument in shapes.arguments(node)]
            return self._calls.of_library(node) or join(given or [self._base.value(node)])
        return super().evaluate(node)
