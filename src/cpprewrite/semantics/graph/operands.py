"""Lowers literals, names, members, subscripts, casts and allocations."""

import re
import zlib
from abc import ABC, abstractmethod
from fractions import Fraction

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Call, Role, Value
from cpprewrite.semantics.graph.conversions import (
    DIM3,
    UINT_LIMIT,
    WIDE_LIMIT,
    Conversions,
    Shared,
    ceiling_of,
)
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.tensor_classes import TensorClasses
from cpprewrite.semantics.graph.terms import ONE, ZERO, Leaf, Term, binary, constant, make
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.constants import literal_type
from cpprewrite.semantics.typesys.typer import GRID_VARIABLES
from cpprewrite.semantics.typesys.types import UNKNOWN, UNSIGNED, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_CONSTANT_NAME = re.compile(r"[A-Z][A-Z_\d]{3,}|k[A-Z]\w*")
_PLAIN_CONSTANT = re.compile(r"(?:[^a-z]|sizeof|\b\d\w*)*")
_REAL = re.compile(r"\d{0,12}\.\d{0,6}|\d{1,3}(\.\d{0,6})?[eE]\+?\d{1,2}")
_WARP = (32, 64)


class Operands(Conversions, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self.this = Slot(self.body.this, UNKNOWN)
        # By their text: what the function reads from outside itself.
        self.outer: dict[str, Slot] = {}
        # By the lambda that has copied them: the variables as they were then.
        self.captured: dict[Node, dict[Slot, Term]] = {}
        # The tensors whose count has been compared with a limit.
        self.limited: set[Term] = set()
        self._bounds = self.facts.profile.table("bounds")

    @abstractmethod
    def open(self, node: Node) -> Value: ...

    @abstractmethod
    def construct(self, type_: Type, listed: Node) -> Value: ...

    @abstractmethod
    def expanded(self, macros: list[Symbol], use: Node) -> Value | None: ...

    def value(self, node: Node) -> Value:
        found = self.open(node)
        return self.closed(found, node) if found.pending else found

    def unique(self, node: Node) -> Term:
        return terms.unknown("", node=node)

    def literal(self, node: Node) -> Value:
        type_ = literal_type(node, self.typer.names.long_bits)
        if literal := shapes.integer_literal(node):
            return Value(constant(literal[0]), type_, constant(type_.maximum))
        if not _REAL.fullmatch(text := node.code.rstrip("fFlL")):
            return Value(self.unique(node), type_)
        above, below = map(constant, Fraction(text).as_integer_ratio())
        return Value(above if below is ONE else binary("ratio", above, below), type_)

    def sizeof(self, node: Node) -> Value:
        written = node.field("type")
        type_ = self.typer.written_type(written) if written else UNKNOWN
        is_number = type_.is_integer or type_.is_floating
        size = (
            constant(type_.bits // 8) if is_number else self._compile_time(node.code, "size", node)
        )
        return self.typed(size, types.SIZE)

    def _compile_time(self, text: str, name: str, node: Node) -> Term:
        if text not in self.outer:
            self.outer[text] = Slot(Term("template", (), Leaf(name, node=node)), UNKNOWN)
        return self.outer[text].term

    def named(self, node: Node) -> Value:
        name = node.code
        if slot := self.state.slots.get(name) or self.outer.get(name):
            return Value(slot.term, slot.type, slot.limit)
        if name in GRID_VARIABLES:
            return Value(self.shared.builtins[name], DIM3)
        if (alias := self.typer.expanded(node)) is not node:
            return self.open(alias)
        if limit := types.limit_macro(name, self.typer.names.long_bits):
            return self.typed(constant(limit[1]), limit[0])
        if name == "warpSize":
            return self.typed(binary("either", *map(constant, _WARP)), types.INT)
        if self.typer.template_parameter(node):
            return self.typed(self.template(name), self.typer.type_of(node))
        return self._declared_outside(node)

    def _declared_outside(self, node: Node) -> Value:
        symbols, name = self.typer.symbols_of(node), shapes.name_of(node)
        if symbols and symbols[0].kind == "field":
            own = self._member(Value(self.this.term), node, symbols[0].owner)
            return own._replace(term=self.facts.provider(TensorClasses).read(symbols[0], own.term))
        macros = [
            s for s in symbols if s.kind == "macro" and not _PLAIN_CONSTANT.fullmatch(s.value)
        ]
        if macros and (found := self.expanded(macros, node)):
            return found
        if not symbols:
            self.escaping(node)
        type_ = self.typer.type_of(node)
        known = [v for s in symbols[:4] if s.value and (v := self.shared.named_constant(s))]
        if known and len(known) == len(symbols):
            value = known[0] if not type_.is_known else self.typed(known[0].term, type_)
            value = value._replace(term=terms.folded("either", (each.term for each in known)))
        elif not symbols and self.lists("checks.successes", name):
            value = self.typed(ZERO, types.INT)
        elif not symbols and self.lists("checks.failures", name):
            # Any number will do that is neither 0 nor another failure's.
            value = self.typed(constant(1 + zlib.crc32(name.encode()) % 2**16), types.INT)
        elif any(s.value or "constexpr" in s.flags for s in symbols) or (
            not symbols and (node.kind != "identifier" or _CONSTANT_NAME.fullmatch(name))
        ):
            value = self.typed(Term("template", (), Leaf(name, node=node)), type_)
        else:
            value = self.unknown(name, type_, node)
            self.declared_bound(value, name)
        self.outer[node.code] = Slot(value.term, value.type, value.limit)
        return value

    def escaping(self, node: Node) -> None:
        """A function that is named but not called counts as called, with unknown arguments."""
        view, name = self.facts.view, shapes.name_of(node)
        functions = view.nearest(view.symbols(name, "function"), node.file.path)
        owner = shapes.name_of(node.field("scope")) if node.kind == "qualified_identifier" else ""
        # A kernel is named to ask about it, or to launch it later.
        if named := [
            s for s in functions if s.owner in ("", owner) and not self.facts.is_kernel(s)
        ]:
            self.body.calls.append(Call(node, name, [], self.state.path, named=named))

    def declared_bound(self, value: Value, name: str, owner: str = "") -> None:
        """Takes the user's word for how large it gets."""
        for key in (name, f"{owner}::{name}") if self._bounds else ():
            if key in self._bounds:
                test = binary("<=", value.term, constant(self._bounds[key]))
                self.state.assume(test, declared=key)

    def member(self, node: Node) -> Value:
        holder = self.value(node.children[0])
        if holder.type.kind == "class" and self._is_static_constant(node):
            return self._declared_outside(node)
        if holder.type.name == "dim3":
            return Value(
                objects.field(holder.term, shapes.name_of(node), UINT_LIMIT.data),
                UNSIGNED,
                UINT_LIMIT,
            )
        return self._member(holder, node, holder.type.name)

    def _is_static_constant(self, access: Node) -> bool:
        if not self.facts.view.symbols(shapes.name_of(access), "variable"):
            return False
        symbols = self.typer.symbols_of(access)
        return bool(symbols) and all(each.kind == "variable" and each.value for each in symbols)

    def _member(self, holder: Value, node: Node, owner: str) -> Value:
        name = shapes.name_of(node)
        type_ = DIM3 if name in GRID_VARIABLES else self.typer.type_of(node)
        if holder.term in self.limited and self.lists("sizes.shape_fields", name):
            return Value(objects.shape(holder.term), type_)
        if not type_.is_known and (found := self.device_limit(name)):
            return found
        limit = self.limit_of(type_)
        value = Value(objects.field(holder.term, name, ceiling_of(limit)), type_, limit)
        self.body.read_at(value.term, node)
        self.declared_bound(value, name, owner)
        return value

    def device_limit(self, name: str) -> Value | None:
        """The number, or one for each axis, that every device has under that name."""
        given = self.facts.profile.table("device_limits").get(name)
        if isinstance(given, list):
            return Value(objects.sequence(*map(constant, given)), types.INT.indirect(1))
        return self.typed(constant(given), types.INT) if given else None

    def subscript(self, node: Node) -> Value:
        holder, listed = self.value(node.children[0]), node.children[-1].children
        index = self.unique(node)
        for each in listed:
            index = self.offset(holder, self.value(each), each)
        pointers = holder.type.pointers
        if not pointers and self.lists("tensors.types", holder.type.name):
            return Value(make("view", holder.term, self.unique(node)), holder.type)
        type_ = holder.type.indirect(-1) if pointers else self.typer.type_of(node)
        if self.is_accessor(holder.type):
            if type_.name == holder.type.name:
                return Value(make("view", holder.term, index), type_)
            holder = holder._replace(term=make("data", holder.term))
        return self.element(holder, index, type_, node)

    def offset(self, holder: Value, index: Value, node: Node) -> Term:
        if not self.is_shape(holder):
            self.use(Role.OFFSET, index, node, holder)
        return index.term

    def is_accessor(self, type_: Type) -> bool:
        return not type_.pointers and self.lists("sizes.accessor_types", type_.name)

    def is_shape(self, value: Value) -> bool:
        return value.term.op in ("shape", "strides") or self.lists(
            "sizes.shape_types", value.type.name
        )

    def element(self, holder: Value, index: Term, type_: Type, node: Node) -> Value:
        sequence, limit = holder.term, self.limit_of(type_)
        if self.is_shape(holder):
            sequence = sequence if sequence.op == "strides" else objects.shape(sequence)
            type_ = type_ if limit else types.INT64
            limit = limit or WIDE_LIMIT
        term = objects.element(sequence, index, ceiling_of(limit))
        self.body.read_at(term, node)
        return self.shallow(Value(term, type_, limit), node)

    def indirection(self, node: Node) -> Value:
        operand = self.value(node.children[-1])
        if node.operator == "&":
            return Value(make("address", operand.term), operand.type.indirect(1))
        pointers = operand.type.pointers
        type_ = operand.type.indirect(-1) if pointers else self.typer.type_of(node)
        if type_.kind in ("class", "unknown") and not type_.pointers:
            term = operand.term
            return Value(term.args[0] if term.op == "address" else term, type_)
        return self.element(operand, ZERO, type_, node)

    def cast(self, node: Node, operand: Node) -> Value:
        type_ = self.typer.type_of(node)
        value = self.convert(self.open(operand), type_, operand)
        # A type that is out of view may well be a wide one.
        return Value(value.term) if type_.kind == "unknown" and value.limit else value

    def literal_object(self, node: Node) -> Value:
        return self.construct(self.typer.type_of(node), node.children[-1])

    def allocation(self, node: Node) -> Value:
        type_, declarator = self.typer.type_of(node), node.field("declarator")
        if declarator and (length := declarator.field("length")):
            return Value(self.buffer(self.value(length), length, type_.indirect(-1)), type_)
        if listed := node.field("arguments"):
            return Value(self.construct(type_.indirect(-1), listed).term, type_)
        return Value(self.unique(node), type_)

    def buffer(self, length: Value, node: Node, element: Type) -> Term:
        self.use(Role.LENGTH, length, node)
        self.note_memory("reserved", length.term, constant(max(element.bits // 8, 1)))
        return make("buffer", length.term, self.unique(node))
