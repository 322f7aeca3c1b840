"""Lowers operators, names, members, subscripts and assignments."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Carried, Change, Demand, Loop, Role, Use, Value
from cpprewrite.semantics.graph.conversions import (
    DIM3,
    INT_LIMIT,
    UINT_LIMIT,
    WIDE_LIMIT,
    Conversions,
    Shared,
    ceiling_of,
    is_wide,
)
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import ONE, ZERO, Leaf, Term, binary, constant, make
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.constants import literal_type
from cpprewrite.semantics.typesys.typer import GRID_VARIABLES
from cpprewrite.semantics.typesys.types import BOOL, UNKNOWN, UNSIGNED, Type, common_type, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_RING = frozenset({"+", "-", "*", "<<"})
_LOGICAL = {"&&": "all", "and": "all", "||": "any", "or": "any"}
_FALLING = frozenset({"-", "/", ">>", "%", "&", "min"})
_CONSTANT_NAME = re.compile(r"[A-Z][A-Z_\d]{3,}|k[A-Z]\w*")
_PLAIN_CONSTANT = re.compile(r"(?:[^a-z]|sizeof|\b\d\w*)*")
_REAL = re.compile(r"\d{0,12}\.\d{0,6}|\d{1,3}(\.\d{0,6})?[eE]\+?\d{1,2}")
# A multiplier that is odd and this large mixes bits: it scales no size.
_SCRAMBLER = 2**16
_WARP = (32, 64)


class Expressions(Conversions, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self.this = Slot(self.body.this, UNKNOWN)
        self.loops: tuple[Loop, ...] = ()
        # By the text of what is written: the loops in progress that carry it.
        self.carried: dict[str, list[Carried]] = {}
        self._outer: dict[str, Slot] = {}
        self._bounds = self.facts.profile.table("bounds")
        self._rules: dict[str, Callable[[Node], Value]] = {
            "identifier": self._name,
            "qualified_identifier": self._name,
            "number_literal": self._literal,
            "parenthesized_expression": self._last,
            "condition_clause": self._last,
            "comma_expression": self._last,
            "binary_expression": self._binary,
            "unary_expression": self._unary,
            "conditional_expression": self._conditional,
            "assignment_expression": self._assignment,
            "update_expression": self._update,
            "pointer_expression": self._pointer,
            "field_expression": self._field,
            "subscript_expression": self._subscript,
            "cast_expression": lambda node: self.cast(node, node.children[-1]),
            "sizeof_expression": self._sizeof,
            "call_expression": self.call,
            "initializer_list": lambda node: self.construct(UNKNOWN, node),
            "compound_literal_expression": self._literal_object,
            "new_expression": self._new,
            "lambda_expression": self.function_value,
            "template_function": lambda node: Value(make("function", ONE, self.unique(node))),
            "this": lambda node: Value(self.this.term, self.typer.type_of(node)),
            "true": lambda _: Value(ONE, BOOL, ONE),
            "false": lambda _: Value(ZERO, BOOL, ONE),
            "null": lambda _: Value(ZERO),
            "string_literal": lambda _: _TEXT,
            "concatenated_string": lambda _: _TEXT,
        }

    @abstractmethod
    def call(self, node: Node) -> Value: ...

    @abstractmethod
    def construct(self, type_: Type, listed: Node) -> Value: ...

    @abstractmethod
    def function_value(self, node: Node) -> Value: ...

    @abstractmethod
    def expanded(self, macros: list[Symbol], use: Node) -> Value | None: ...

    @abstractmethod
    def statement(self, node: Node) -> Value | None: ...

    def unique(self, node: Node) -> Term:
        return terms.unknown("", node=node)

    def value(self, node: Node) -> Value:
        found = self.open(node)
        return self.closed(found, node) if found.pending else found

    def open(self, node: Node) -> Value:
        """Like `value`, but arithmetic is not yet cut to its type."""
        found = self._rules.get(node.kind, self._other)(node)
        if found.limit is not None or node.kind == "binary_expression":
            self.body.values[node] = (found.term, self.state.path)
        return found

    def test(self, node: Node) -> Term:
        return terms.truth(self.value(node).term)

    def _other(self, node: Node) -> Value:
        if node.kind == "compound_statement":
            return self.statement(node) or Value(self.unique(node))
        if not node.kind.startswith(("type_", "template_", "decltype")):
            for child in node.children:
                self.value(child)
        return self.unknown("", self.typer.type_of(node), node)

    def _last(self, node: Node) -> Value:
        if not node.children:
            return Value(self.unique(node))
        for child in node.children[:-1]:
            self.statement(child)
        last = node.children[-1]
        if last.kind == "declaration":
            return self.statement(last) or Value(self.unique(node))
        return self.open(last)

    def _literal(self, node: Node) -> Value:
        type_ = literal_type(node, self.typer.names.long_bits)
        if literal := shapes.integer_literal(node):
            return Value(constant(literal[0]), type_, constant(type_.maximum))
        if not _REAL.fullmatch(text := node.code.rstrip("fFlL")):
            return Value(self.unique(node), type_)
        above, below = map(constant, Fraction(text).as_integer_ratio())
        return Value(above if below is ONE else binary("ratio", above, below), type_)

    def _sizeof(self, node: Node) -> Value:
        written = node.field("type")
        type_ = self.typer.written_type(written) if written else UNKNOWN
        is_number = type_.is_integer or type_.is_floating
        size = (
            constant(type_.bits // 8) if is_number else self._compile_time(node.code, "size", node)
        )
        return self.typed(size, types.SIZE)

    def _compile_time(self, text: str, name: str, node: Node) -> Term:
        if text not in self._outer:
            self._outer[text] = Slot(Term("template", (), Leaf(name, node=node)), UNKNOWN)
        return self._outer[text].term

    def _name(self, node: Node) -> Value:
        name = node.code
        if slot := self.state.slots.get(name) or self._outer.get(name):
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
            return self._member(Value(self.this.term), node, symbols[0].owner)
        macros = [
            s for s in symbols if s.kind == "macro" and not _PLAIN_CONSTANT.fullmatch(s.value)
        ]
        if macros and (found := self.expanded(macros, node)):
            return found
        type_ = self.typer.type_of(node)
        known = [v for s in symbols[:4] if s.value and (v := self.shared.named_constant(s))]
        if known and len(known) == len(symbols):
            value = known[0] if not type_.is_known else self.typed(known[0].term, type_)
            value = value._replace(term=terms.folded("either", (each.term for each in known)))
        elif any(s.value or "constexpr" in s.flags for s in symbols) or (
            not symbols and (node.kind != "identifier" or _CONSTANT_NAME.fullmatch(name))
        ):
            value = self.typed(Term("template", (), Leaf(name, node=node)), type_)
        else:
            value = self.unknown(name, type_, node)
            self.declared_bound(value, name)
        self._outer[node.code] = Slot(value.term, value.type, value.limit)
        return value

    def declared_bound(self, value: Value, name: str, owner: str = "") -> None:
        """Takes the user's word for how large it gets."""
        for key in (name, f"{owner}::{name}") if self._bounds else ():
            if key in self._bounds:
                test = binary("<=", value.term, constant(self._bounds[key]))
                self.state.assume(test, declared=key)

    def _field(self, node: Node) -> Value:
        holder = self.value(node.children[0])
        if holder.type.name == "dim3":
            return Value(
                objects.field(holder.term, shapes.name_of(node), UINT_LIMIT.data),
                UNSIGNED,
                UINT_LIMIT,
            )
        return self._member(holder, node, holder.type.name)

    def _member(self, holder: Value, node: Node, owner: str) -> Value:
        name = shapes.name_of(node)
        type_ = DIM3 if name in GRID_VARIABLES else self.typer.type_of(node)
        limit = self.limit_of(type_)
        value = Value(objects.field(holder.term, name, ceiling_of(limit)), type_, limit)
        self.body.read_at(value.term, node)
        self.declared_bound(value, name, owner)
        return value

    def _subscript(self, node: Node) -> Value:
        holder, listed = self.value(node.children[0]), node.children[-1].children
        index = self.unique(node)
        for each in listed:
            index = self.offset(holder, self.value(each), each)
        pointers = holder.type.pointers
        if not pointers and self.lists("tensors.types", holder.type.name):
            return Value(make("view", holder.term, self.unique(node)), holder.type)
        type_ = holder.type.indirect(-1) if pointers else self.typer.type_of(node)
        return self.element(holder, index, type_, node)

    def offset(self, holder: Value, index: Value, node: Node) -> Term:
        if not self.is_shape(holder):
            self.use(Role.OFFSET, index, node, holder)
        return index.term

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

    def _pointer(self, node: Node) -> Value:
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
        return self.convert(self.open(operand), self.typer.type_of(node), operand)

    def _literal_object(self, node: Node) -> Value:
        return self.construct(self.typer.type_of(node), node.children[-1])

    def _new(self, node: Node) -> Value:
        type_, declarator = self.typer.type_of(node), node.field("declarator")
        if declarator and (length := declarator.field("length")):
            return Value(self.buffer(self.value(length), length), type_)
        if listed := node.field("arguments"):
            return Value(self.construct(type_.indirect(-1), listed).term, type_)
        return Value(self.unique(node), type_)

    def buffer(self, length: Value, node: Node) -> Term:
        self.use(Role.LENGTH, length, node)
        return make("buffer", length.term, self.unique(node))

    def _unary(self, node: Node) -> Value:
        operand = self.value(node.children[-1])
        if node.operator in ("!", "not"):
            return Value(terms.negation(operand.term), BOOL, ONE)
        term = operand.term
        if node.operator != "+":
            term = binary("-", ZERO if node.operator == "-" else constant(-1), term)
        limit = operand.limit and binary("max", operand.limit, INT_LIMIT)
        return Value(term, promoted(operand.type), limit)

    def _conditional(self, node: Node) -> Value:
        state, branches = self.state, node.children[-2:]
        test, mark = self.test(node.children[0]), state.mark()
        found, outcomes = [], []
        for branch, holds in zip(branches, (test, terms.negation(test)), strict=True):
            state.assume(holds)
            found.append(self.value(branch))
            outcomes.append(state.rewind(mark))
        state.merge(test, *outcomes)
        first, second = found
        term = terms.select(test, first.term, second.term)
        if first.limit is None or second.limit is None or first.limit is second.limit:
            known = second if first.term is ZERO or not first.type.is_known else first
            return self.shallow(known._replace(term=term), node)
        limit = _common_limit(first.limit, second.limit)
        for value, branch in zip(found, branches, strict=True):
            self._widen(value, limit, branch)
        return self.shallow(Value(term, common_type(first.type, second.type), limit), node)

    def _binary(self, node: Node) -> Value:
        left, right, op = node.children[0], node.children[-1], node.operator
        if op in _LOGICAL:
            state, first = self.state, self.test(left)
            is_all, mark = _LOGICAL[op] == "all", state.mark()
            reached = first if is_all else terms.negation(first)
            state.assume(reached)
            second = self.test(right)
            state.merge(reached, state.rewind(mark), state.rewind(mark))
            joined = (terms.all_of if is_all else terms.any_of)(first, second)
            return self.shallow(Value(joined, BOOL, ONE), node)
        if op in shapes.COMPARISONS:
            return Value(self.compare(op, left, right), BOOL, ONE)
        if op not in shapes.ARITHMETIC:
            return self._other(node)
        return self.arithmetic(op, self.open(left), self.open(right), left, right)

    def compare(self, op: str, left: Node, right: Node) -> Term:
        first, second = self.value(left), self.value(right)
        if first.limit is ONE and second.term in (ZERO, ONE) and op in ("==", "!="):
            holds = (second.term is ONE) == (op == "==")
            return terms.truth(first.term) if holds else terms.negation(first.term)
        if first.limit and second.limit:
            self.use(Role.COMPARED, first, left, second)
            self.use(Role.COMPARED, second, right, first)
        elif not (_is_number(first) and _is_number(second)):
            return terms.truth(self.unique(left))
        if op in ("==", "!="):
            equal = terms.truth(binary("==", first.term, second.term))
            return equal if op == "==" else terms.negation(equal)
        lesser, greater = (first, second) if "<" in op else (second, first)
        return binary("<=" if "=" in op else "<", lesser.term, greater.term)

    def arithmetic(self, op: str, first: Value, second: Value, left: Node, right: Node) -> Value:
        if first.limit is None or second.limit is None:
            return self._not_integers(
                op, self.closed(first, left), self.closed(second, right), left, right
            )
        is_shift = op in ("<<", ">>")
        limit = _common_limit(first.limit, INT_LIMIT if is_shift else second.limit)
        type_ = promoted(first.type) if is_shift else common_type(first.type, second.type)
        if op not in _RING or not _wraps_alike(first.limit, limit):
            first = self._widen(self.closed(first, left), limit, left)
        if op not in _RING or is_shift:
            second = self.closed(second, right)
        if not is_shift and not _wraps_alike(second.limit or limit, limit):
            second = self._widen(self.closed(second, right), limit, right)
        term, pending = binary(op, first.term, second.term), ""
        if op == "^" or (op == "*" and any(map(_scrambles, (first.term, second.term)))):
            self.use(Role.SCRAMBLED, first, left)
            self.use(Role.SCRAMBLED, second, right)
            if op == "*" and term.op != "constant":
                return self.unknown("", type_, left)._replace(limit=limit)
        elif op in _RING:
            pending = "*" if op in ("*", "<<") or "*" in (first.pending, second.pending) else "+"
        return self.shallow(Value(term, type_, limit, pending), left.parent or left)

    def _widen(self, value: Value, limit: Term, node: Node) -> Value:
        if value.limit and value.term.is_deferred and not _wraps_alike(value.limit, limit):
            self.body.uses.append(Use(Role.WIDENED, value.term, node, Value(limit)))
        return value

    def _not_integers(self, op: str, first: Value, second: Value, left: Node, right: Node) -> Value:
        if second.type.pointers and op == "+":
            first, second, left, right = second, first, right, left
        if first.term.op == "counting" and op == "+":
            seed = first.term.args[1].data
            self.site(
                Demand.SEED,
                seed.node,
                binary("+", first.term.args[0], second.term),
                constant(seed.limit),
            )
        elif _is_pointer(first) and op in ("+", "-") and not _is_pointer(second):
            self.use(Role.OFFSET, second, right, first)
            step = second.term if op == "+" else binary("-", ZERO, second.term)
            base, earlier = first.term.args if first.term.op == "offset" else (first.term, ZERO)
            return self.shallow(
                Value(make("offset", base, binary("+", earlier, step)), first.type), left
            )
        type_ = self.typer.type_of(left.parent) if left.parent else UNKNOWN
        if not (_is_number(first) and _is_number(second)):
            return self.unknown("", type_, left.parent)
        if not (first.type.is_floating or second.type.is_floating):
            # An integer of a type that is out of view, which may well be a wide one.
            for value, other, node in ((first, second, left), (second, first, right)):
                if value.limit and self.lists("names.index_types", other.type.name.lower()):
                    self._widen(value, WIDE_LIMIT, node)
            limit = first.limit or second.limit
            is_known = is_wide(limit) and op not in ("<<", ">>")
            made = Value(binary(op, first.term, second.term), type_, limit if is_known else None)
            return self.shallow(made, left)
        first, second = self.convert(first, type_, left), self.convert(second, type_, right)
        real = binary("ratio" if op == "/" else op, first.term, second.term)
        return self.shallow(Value(real, type_), left)

    def _assignment(self, node: Node) -> Value:
        target, given, op = node.children[0], node.children[-1], node.operator[:-1]
        if op:
            return self._compound(op, target, self.open(given), given, node)
        if given.kind == "initializer_list":
            value = self.construct(self.typer.type_of(target), given)
        else:
            value = self.open(given)
        return self.assign(target, value, given)

    def _update(self, node: Node) -> Value:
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
        if value.pending == "+" and not is_wide(value.limit):
            value = value._replace(pending="")
        self.body.values[write] = (value.term, self.state.path)
        return self.assign(target, value, given if is_wide(operand.limit) else write, earlier)

    def assign(
        self, target: Node, value: Value, given: Node, earlier: Value | None = None
    ) -> Value:
        target = shapes.unparenthesized(target)
        earlier = earlier or self.value(target)
        holder = target.children[0] if target.kind == "field_expression" else None
        is_axis = holder and earlier.type is UNSIGNED and shapes.name_of(target) in ("x", "y", "z")
        if is_axis and (
            shapes.name_of(holder) in GRID_VARIABLES or self.typer.holder(target).name == "dim3"
        ):
            position = "xyz".index(shapes.name_of(target))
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
        elif slot := self.state.slots.get(target.code) or self._outer.get(target.code):
            self.state.write(slot, self.shallow(Value(term, slot.type), target).term)
            self.record(slot, term)
        elif kind == "identifier":
            self.state.write(self.this, self._updated(self.this.term, target, term))
        elif kind == "field_expression":
            self.put(target.children[0], self._updated(self.peek(target.children[0]), target, term))
        elif kind == "pointer_expression" and self.typer.type_of(target).kind == "class":
            self.put(target.children[0], term)
        elif kind in ("subscript_expression", "pointer_expression") and is_number:
            holder, listed = target.children[0], target.children[-1].children
            index = self.peek(listed[0]) if kind == "subscript_expression" and listed else ZERO
            sequence = self.peek(holder)
            # Following every store through a pointer would make each array a chain of them.
            is_local = (
                sequence.op in ("buffer", "list", "store")
                or not self.typer.type_of(holder).pointers
            )
            if is_local or index.op == "constant":
                self.put(holder, objects.store(sequence, index, term))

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


_TEXT = Value(ONE, Type("char", "integer", 8, pointers=1))


def _common_limit(first: Term, second: Term) -> Term:
    """The usual arithmetic conversions choose the type with the larger limit."""
    if is_wide(first) != is_wide(second):
        return first if is_wide(first) else second
    if first.op == "max" and (second in first.args or second is INT_LIMIT):
        return first
    return (
        binary("max", binary("max", first, second), INT_LIMIT)
        if first is not second or first.op != "max"
        else first
    )


def _wraps_alike(operand: Term, result: Term) -> bool:
    if operand.op == result.op == "constant":
        return is_wide(operand) == is_wide(result)
    return operand.op != "constant" and result.op != "constant"


def _is_number(value: Value) -> bool:
    """Real numbers are followed only as far as they come from integers and constants."""
    if value.limit is not None:
        return True
    if value.type.pointers or value.type.kind in ("class", "parameter"):
        return False
    return not value.type.is_floating or value.term.op not in terms.QUANTITIES


def _is_pointer(value: Value) -> bool:
    return value.type.pointers > 0 or value.term.op in ("data", "offset", "buffer")


def _scrambles(term: Term) -> bool:
    return term.op == "constant" and term.data > _SCRAMBLER and term.data % 2 == 1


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
