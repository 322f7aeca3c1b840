"""Lowers writes to variables, fields and elements."""

from abc import ABC

from cpprewrite.semantics.graph import objects
from cpprewrite.semantics.graph.body import Carried, Change, Demand, Loop, Role, Value
from cpprewrite.semantics.graph.conversions import (
    INT_LIMIT,
    UINT_LIMIT,
    Shared,
    ceiling_of,
    is_wide,
)
from cpprewrite.semantics.graph.expressions import Expressions
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, constant
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.standard_library import part_of
from cpprewrite.semantics.typesys.typer import GRID_VARIABLES
from cpprewrite.semantics.typesys.types import UNKNOWN, UNSIGNED, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

TUPLES = ("pair", "tuple")
_FALLING = frozenset({"-", "/", ">>", "%", "&", "min"})


class Assignments(Expressions, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self.loops: tuple[Loop, ...] = ()
        # By the text of what is written: the loops in progress that carry it.
        self.carried: dict[str, list[Carried]] = {}

    def assignment(self, node: Node) -> Value:
        target, given, op = node.children[0], node.children[-1], node.operator[:-1]
        if op:
            return self._compound(op, target, self.open(given), given, node)
        if shapes.callee_name(target) == "tie":
            whole = self.value(given)
            for position, each in enumerate(shapes.arguments(target)):
                source = part_of(whole.type, position)
                part = self.part(whole, position, each, source if source.is_wide else None)
                self.put(each, self.copied(part, self.typer.type_of(each), each))
            return whole
        if given.kind == "initializer_list":
            value = self.construct(self.typer.type_of(target), given)
        else:
            value = self.open(given)
        return self.assign(target, value, given)

    def copied(self, value: Value, type_: Type, node: Node) -> Term:
        """The value, as a library puts it into something of that type."""
        if type_.is_narrow and is_wide(value.limit) and value.term.op != "constant":
            return self.fitted(Demand.COPY, node, value.term, constant(type_.maximum))
        return value.term

    def part(self, whole: Value, position: int, name: Node, type_: Type | None = None) -> Value:
        """Of a struct, a pair or a tuple. If no code in view makes that, only its name counts."""
        term, type_ = whole.term, type_ or self.typer.type_of(name)
        type_ = type_ if type_.is_known else part_of(whole.type, position)
        value = self.unknown(shapes.name_of(name), type_, name)
        if field := self.typer.bound_field(whole.type, position, name):
            return value._replace(term=objects.field(term, field.name, ceiling_of(value.limit)))
        callees = self.typer.callees(term.data.node).symbols if term.op == "result" else []
        is_made = term.op == "list" or any("definition" in each.flags for each in callees)
        if whole.type.name in TUPLES and is_made:
            return value._replace(
                term=objects.element(term, constant(position), ceiling_of(value.limit))
            )
        return value

    def increment(self, node: Node) -> Value:
        target = node.children[0]
        earlier = self.value(target) if node.start == target.start else None
        later = self._compound(node.operator[0], target, self.typed(ONE, types.INT), target, node)
        return earlier or later

    def _compound(self, op: str, target: Node, operand: Value, given: Node, write: Node) -> Value:
        if op not in shapes.ARITHMETIC:
            return self.unknown("", UNKNOWN, write)
        earlier = self.value(target)
        if op in ("+", "-") and operand.pending == "*":
            operand = self.closed(operand, given, earlier.limit)
        value = self.arithmetic(op, earlier, operand, target, given)
        carried, slot = self.carried.get(target.code), self.state.slots.get(target.code)
        if value.pending == "+" and not is_wide(value.limit) and (carried or not slot):
            value = value._replace(pending="")
        self.body.values[write] = (value.term, self.state.path)
        is_running = carried and op == "+" and not any(each.bound for each in carried)
        if is_running and slot and slot.limit is value.limit in (INT_LIMIT, UINT_LIMIT):
            site = self.site(Demand.GROWTH, target, earlier.term, slot.limit or INT_LIMIT)
            site.bound, site.counter = (write, value), slot.node
        return self.assign(target, value, given if is_wide(operand.limit) else write, earlier)

    def assign(
        self, target: Node, value: Value, given: Node, earlier: Value | None = None
    ) -> Value:
        target = shapes.unparenthesized(target)
        earlier = earlier or self.value(target)
        holder = target.children[0] if target.kind == "field_expression" else None
        owner = self.typer.holder(target).name if holder and self._bounds else ""
        self.declared_bound(value, shapes.name_of(target), owner)
        is_axis = holder and earlier.type is UNSIGNED and shapes.name_of(target) in ("x", "y", "z")
        if is_axis and (
            shapes.name_of(holder) in GRID_VARIABLES or self.typer.holder(target).name == "dim3"
        ):
            position = "xyz".index(shapes.name_of(target))
            if holder and (grid := self.peek(holder)).op == "field" and is_unset(grid.args[0]):
                # As a member of a new struct too, a `dim3` starts with each axis 1.
                self.put(holder, objects.dim3())
            value = earlier._replace(term=self.axis(value, given, position))
        else:
            value = self.convert(value, earlier.type, given)
        if target.code not in self.state.slots and value.limit:
            self.use(Role.STORED, value, target)
        self.declared_bound(value, shapes.name_of(target))
        self.put(target, value.term, earlier.term, is_number=value.limit is not None)
        return value

    def put(
        self, target: Node, term: Term, earlier: Term | None = None, *, is_number: bool = True
    ) -> None:
        """Makes `term` the value of what `target` names."""
        target = shapes.unparenthesized(target)
        for carried in self.carried.get(target.code, ()):
            carried.changes.append(Change(*_change(earlier, term), term, self.loops))
        kind = target.kind
        if kind == "this":
            self.state.write(self.this, term)
        elif slot := self.state.slots.get(target.code):
            self._write(slot, term, target)
        elif slot := self.outer.get(target.code):
            # Any call can give a global another value.
            self._write(slot, binary("either", slot.term, term) if slot.limit else term, target)
        elif kind == "identifier":
            self.state.write(self.this, self._updated(self.this.term, target, term))
        elif kind == "field_expression":
            self.put(target.children[0], self._updated(self.peek(target.children[0]), target, term))
        elif kind == "pointer_expression" and self.typer.type_of(target).kind == "class":
            self.put(target.children[0], term)
        elif kind == "call_expression" and is_number and (sequence_ := shapes.receiver(target)):
            # As in `sizes.back() = n`.
            self.put(sequence_, objects.store(self.peek(sequence_), self.unique(target), term))
        elif kind in ("subscript_expression", "pointer_expression") and is_number:
            holder, listed = target.children[0], target.children[-1].children
            if self.is_accessor(self.typer.type_of(holder)):
                return
            index = self.peek(listed[0]) if kind == "subscript_expression" and listed else ZERO
            sequence = self.peek(holder)
            # Following every store through a pointer would make each array a chain of them.
            start = sequence
            while start.op == "carried":
                start = start.data.first
            is_local = (
                start.op in ("buffer", "list", "store") or not self.typer.type_of(holder).pointers
            )
            if is_local or index.op == "constant":
                self.put(holder, objects.store(sequence, index, term))

    def _write(self, slot: Slot, term: Term, target: Node) -> None:
        self.state.write(slot, self.shallow(Value(term, slot.type), target).term)
        self.record(slot, term)
        if place := slot.refers:
            # Its name can hide that of the place.
            slot.refers = None
            is_element = slot.type.pointers and slot.type.kind != "class"
            self.put(place, objects.element(term, ZERO) if is_element else term)
            slot.refers = place

    def _updated(self, holder: Term, member: Node, term: Term) -> Term:
        return objects.update(holder, shapes.name_of(member), term)

    def peek(self, node: Node) -> Term:
        """The value of a part of a target that has been lowered already."""
        if known := self.body.values.get(node):
            return known[0]
        body = self.body
        counts = len(body.sites), len(body.uses), len(body.calls)
        term = self.value(node).term if node.kind != "lambda_expression" else self.unique(node)
        del body.sites[counts[0] :], body.uses[counts[1] :], body.calls[counts[2] :]
        return term

    def record(self, slot: Slot, term: Term) -> None:
        if slot.node:
            self.body.held.setdefault(slot.node, []).append((term, self.state.path))
            if term.op != "constant":
                self.body.holders.setdefault(term, []).append(slot.node)


def is_unset(term: Term) -> bool:
    """Whether it is what a variable holds from a declaration with no initialiser."""
    name = term.data.node if term.op == "unknown" else None
    return name is not None and name.parent is not None and name.parent.kind == "declaration"


def _change(earlier: Term | None, later: Term) -> tuple[str, Term]:
    step = later
    while step.op == "fit":
        step = step.args[0]
    if earlier in step.args[:2] and len(step.args) == 2:
        other = step.args[step.args[0] is earlier]
        if step.op in ("+", "*"):
            return step.op, other
        if step.op == "<<" and step.args[0] is earlier:
            return "*", binary("<<", ONE, other)
        if step.op in _FALLING and (step.args[0] is earlier or step.op in ("&", "min")):
            return "-", other if step.op == "-" else ZERO
        if step.op == "max":
            return "=", other
    return "=", later
