"""Integer constant expressions, on which an enum's base and a bit-field's width depend."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.names import Context, Names, symbol_context
from cpprewrite.semantics.typesys.types import Type, common_type, parse_spelling, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, parse_expression

# Python's stack is the limit: constants can be defined through each other without end.
_MAX_NESTING = 60


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class _Constant(NamedTuple):
    value: int
    type: Type


def _as(type_: Type, value: int) -> _Constant | None:
    if type_.kind == "bool":
        return _Constant(int(value != 0), type_)
    is_integral = type_.kind in ("integer", "enum") and type_.bits and not type_.pointers
    return _Constant(type_.converted(value), type_) if is_integral else None


def literal_type(node: Node, long_bits: int) -> Type:
    literal = shapes.integer_literal(node)
    if literal is None:
        return types.FLOAT if node.code[-1] in "fF" else types.DOUBLE
    return _integer_type(*literal, node.code.lstrip("-").startswith("0"), long_bits)


@lru_cache(maxsize=256)
def _integer_type(value: int, suffix: str, starts_with_zero: bool, long_bits: int) -> Type:
    may_be_unsigned = "u" in suffix or starts_with_zero
    least_bits = 64 if "ll" in suffix or "z" in suffix else long_bits if "l" in suffix else 32
    candidates = [
        type_
        for type_ in (types.INT, types.UNSIGNED, types.INT64, types.UINT64)
        if type_.bits >= least_bits and ("u" not in suffix if type_.signed else may_be_unsigned)
    ]
    return next((type_ for type_ in candidates if abs(value) <= type_.maximum), types.UINT64)


class Constants:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._defined: dict[Symbol, _Constant | None] = {}
        self._nesting = 0

    def value(self, constant: str | Symbol, context: Context) -> int | None:
        """The value of an expression written in `context`, or of a named constant."""
        if isinstance(constant, Symbol):
            found = self._definition(constant)
        else:
            found = self._text(constant, context)
        return found.value if found else None

    def _text(self, text: str, context: Context) -> _Constant | None:
        node = parse_expression(text, context.path) if text else None
        return self._node(node, context) if node else None

    def _node(self, node: Node, context: Context) -> _Constant | None:
        if self._nesting >= _MAX_NESTING:
            return None
        self._nesting += 1
        found = self._computed(node, context)
        self._nesting -= 1
        return found

    def _computed(self, node: Node, context: Context) -> _Constant | None:
        if literal := shapes.integer_literal(node):
            return _as(literal_type(node, self._names.long_bits), literal[0])
        if node.kind in ("identifier", "qualified_identifier"):
            return self._named(node, context)
        if node.kind == "parenthesized_expression" and node.children:
            return self._node(node.children[0], context)
        if node.kind == "binary_expression":
            return self._binary(node, context)
        if node.kind == "unary_expression" and node.operator in _UNARY:
            operand = self._node(node.children[-1], context)
            return operand and _as(promoted(operand.type), _UNARY[node.operator](operand.value))
        if node.kind == "sizeof_expression" and node.children:
            type_ = self._names.resolve(shapes.unparenthesized(node.children[0]).code, context)
            # An array reads as a pointer, so the size of neither is known.
            is_number = type_.is_integer or type_.is_floating
            return _Constant(type_.bits // 8, types.SIZE) if is_number else None
        if cast := shapes.as_cast(node):
            operand = self._node(cast.operand, context)
            return operand and _as(self._names.resolve(cast.type.code, context), operand.value)
        return None

    def _binary(self, node: Node, context: Context) -> _Constant | None:
        left = self._node(node.children[0], context)
        right = left and self._node(node.children[-1], context)
        if left is None or right is None:
            return None
        if node.operator in ("<<", ">>") and 0 <= right.value < promoted(left.type).bits:
            shift = operator.lshift if node.operator == "<<" else operator.rshift
            return _as(promoted(left.type), shift(left.value, right.value))
        type_ = common_type(left.type, right.type)
        if node.operator not in _BINARY or not type_.is_integer:
            return None
        first, second = type_.converted(left.value), type_.converted(right.value)
        if node.operator in "/%" and not second:
            return None
        return _as(type_, _BINARY[node.operator](first, second))

    def _named(self, node: Node, context: Context) -> _Constant | None:
        if limit := types.limit_macro(node.code, self._names.long_bits):
            return _Constant(limit[1], limit[0])
        if any(name == node.code for name, _ in context.bindings):
            return None
        qualifier, name = parse_spelling(node.code)[:2]
        symbols = self._names.visible(name, qualifier, context, "variable", "enumerator", "macro")
        found = {self._use(symbol) for symbol in symbols}
        return found.pop() if len(found) == 1 else None

    def _use(self, symbol: Symbol) -> _Constant | None:
        # Until its enum is complete, an enumerator has the type of its own value.
        type_ = self._names.type_of_symbol(symbol) if symbol.kind != "macro" else types.UNKNOWN
        found = self._definition(symbol)
        return found and (_as(type_, found.value) or found)

    def _definition(self, symbol: Symbol) -> _Constant | None:
        if symbol not in self._defined:
            self._defined[symbol] = None
            self._defined[symbol] = self._initial_value(symbol)
        return self._defined[symbol]

    def _initial_value(self, symbol: Symbol) -> _Constant | None:
        context = symbol_context(symbol)
        if "counted" not in symbol.flags:
            return self._text(symbol.value, context)
        # Counting on never wraps: the type grows.
        start, _, distance = symbol.value.partition(" + ")
        found = self._text(start, context)
        value = found.value + int(distance or 0) if found else None
        return None if value is None else _Constant(value, types.first_holding(value, value))
