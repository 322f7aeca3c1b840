"""Lowers expressions: arithmetic, comparisons and choices, in C's types."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Demand, Role, Use, Value
from cpprewrite.semantics.graph.conversions import (
    INT_LIMIT,
    UINT_LIMIT,
    WIDE_LIMIT,
    Shared,
    is_wide,
)
from cpprewrite.semantics.graph.operands import Operands
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, constant, make
from cpprewrite.semantics.typesys.types import BOOL, INT64, UNKNOWN, Type, common_type, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_RING = frozenset({"+", "-", "*", "<<"})
_LOGICAL = {"&&": "all", "and": "all", "||": "any", "or": "any"}
# A multiplier that is odd and this large mixes bits: it scales no size.
_SCRAMBLER = 2**16
_LONGEST_ROW = 2**20


class Expressions(Operands, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self._rules: dict[str, Callable[[Node], Value]] = {
            "identifier": self.named,
            "qualified_identifier": self.named,
            "number_literal": self.literal,
            "parenthesized_expression": self._last,
            "condition_clause": self._last,
            "comma_expression": self._last,
            "binary_expression": self._binary,
            "unary_expression": self._unary,
            "conditional_expression": self._conditional,
            "assignment_expression": self.assignment,
            "update_expression": self.increment,
            "pointer_expression": self.indirection,
            "field_expression": self.member,
            "subscript_expression": self.subscript,
            "cast_expression": lambda node: self.cast(node, node.children[-1]),
            "sizeof_expression": self.sizeof,
            "call_expression": self.call,
            "initializer_list": lambda node: self.construct(UNKNOWN, node),
            "compound_literal_expression": self.literal_object,
            "new_expression": self.allocation,
            "lambda_expression": self.function_value,
            "fold_expression": self.fold,
            "template_function": self._instance,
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
    def function_value(self, node: Node) -> Value: ...

    @abstractmethod
    def fold(self, node: Node) -> Value: ...

    @abstractmethod
    def statement(self, node: Node) -> Value | None: ...

    @abstractmethod
    def assignment(self, node: Node) -> Value: ...

    @abstractmethod
    def increment(self, node: Node) -> Value: ...

    @abstractmethod
    def put(self, target: Node, term: Term) -> None: ...

    @abstractmethod
    def peek(self, node: Node) -> Term: ...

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

    def _instance(self, node: Node) -> Value:
        self.escaping(node)
        return Value(make("function", ONE, self.unique(node)))

    def _last(self, node: Node) -> Value:
        if not node.children:
            return Value(self.unique(node))
        for child in node.children[:-1]:
            self.statement(child)
        last = node.children[-1]
        if last.kind == "declaration":
            return self.statement(last) or Value(self.unique(node))
        return self.open(last)

    def _unary(self, node: Node) -> Value:
        operand = self.value(node.children[-1])
        if node.operator in ("!", "not"):
            return Value(terms.negation(operand.term), BOOL, ONE)
        term = operand.term
        if self._is_tensor(operand):
            return operand
        if node.operator != "+":
            term = binary("-", ZERO if node.operator == "-" else constant(-1), term)
        limit = operand.limit and binary("max", operand.limit, INT_LIMIT)
        return Value(term, promoted(operand.type), limit)

    def _is_tensor(self, value: Value) -> bool:
        is_typed = not value.type.pointers and self.lists("tensors.types", value.type.name)
        return is_typed or value.term.op == "tensor"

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
        found = self.arithmetic(op, self.open(left), self.open(right), left, right)
        if op == ">>" and self._is_stream(left):
            read = self.unknown(shapes.name_of(right), self.typer.type_of(right), right)
            self.put(right, read.term)
        return found

    def _is_stream(self, node: Node) -> bool:
        while node.operator == ">>":
            node = node.children[0]
        return node.code == "std::cin" or self.typer.type_of(node).name.endswith("stream")

    def compare(self, op: str, left: Node, right: Node) -> Term:
        first, second = self.value(left), self.value(right)
        is_equality = op in ("==", "!=")
        asks_type = is_equality and self.lists("tensors.type_queries", shapes.callee_name(left))
        if asks_type and (tensor := shapes.receiver(left)):
            self.note_memory(
                "read", self.peek(tensor), constant(self.size_of_type_named(right.code))
            )
        for test, expected in ((first, second), (second, first)) if is_equality else ():
            if test.limit is ONE and expected.term in (ZERO, ONE):
                holds = (expected.term is ONE) == (op == "==")
                return terms.truth(test.term) if holds else terms.negation(test.term)
        if first.term.op == second.term.op == "shape" and is_equality:
            alike = self.same_shape(first.term, second.term, left)
            return alike if op == "==" else terms.negation(alike)
        if {first.term.op, second.term.op} == {"shape", "list"} and is_equality:
            listed, shape = sorted((first.term, second.term), key=lambda each: each.op)
            axes = (
                binary("==", objects.element(shape, constant(position)), extent)
                for position, extent in enumerate(listed.args)
                if extent.op == "constant"
            )
            rank = binary("==", objects.length(shape), objects.length(listed))
            alike = terms.all_of(self.unique(left), rank, *axes)
            return alike if op == "==" else terms.negation(alike)
        if first.limit and second.limit:
            self.use(Role.COMPARED, first, left, second)
            self.use(Role.COMPARED, second, right, first)
        elif not (_is_number(first) and _is_number(second)):
            return terms.truth(self.unique(left))
        if is_equality:
            equal = terms.truth(binary("==", first.term, second.term))
            for whole, cut in ((first.term, second.term), (second.term, first.term)):
                if limit := _first_limit(cut, whole):
                    equal = binary("<=", whole, limit)
                elif whole is ZERO and cut.op == ">>" and 0 < (cut.args[1].number or 0) < 64:
                    equal = binary("<", cut.args[0], constant(1 << cut.args[1].data))
            return equal if op == "==" else terms.negation(equal)
        lesser, greater = (first, second) if "<" in op else (second, first)
        for count, most in ((lesser.term, greater.term), (greater.term, lesser.term)):
            if count.op == "count" and (most.number or 0) > 1:
                self.limited.add(count.args[0])
        return _ordered("<=" if "=" in op else "<", lesser.term, greater.term)

    def same_shape(self, first: Term, second: Term, node: Node) -> Term:
        """The test of whether two tensors, or two shapes, are alike."""
        counts = (objects.count(objects.tensor(objects.shape(each))) for each in (first, second))
        return terms.all_of(self.unique(node), binary("==", *counts))

    def arithmetic(self, op: str, first: Value, second: Value, left: Node, right: Node) -> Value:
        if first.limit is None or second.limit is None:
            return self._not_integers(
                op, self.closed(first, left), self.closed(second, right), left, right
            )
        if op in ("&", "|") and first.limit is second.limit is ONE:
            joined = (terms.all_of if op == "&" else terms.any_of)(first.term, second.term)
            return self.shallow(Value(joined, BOOL, ONE), left)
        if op == "&":
            for size, mask, node in ((first, second, right), (second, first, left)):
                if is_wide(size.limit) and mask.limit is UINT_LIMIT and _is_complement(node):
                    self.site(Demand.MASK, shapes.unparenthesized(node), size.term, UINT_LIMIT)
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
        if _scrambles(op, first.term, second.term) or _scrambles(op, second.term, first.term):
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

    def counts_past(self, iterator: Value, count: Value) -> None:
        if iterator.term.op == "counting":
            first, seed = iterator.term.args
            last = binary("+", first, count.term)
            if seed.data.limit <= UINT_LIMIT.data:
                self.site(Demand.SEED, seed.data.node, last, constant(seed.data.limit))

    def _not_integers(self, op: str, first: Value, second: Value, left: Node, right: Node) -> Value:
        if second.type.pointers and op == "+":
            first, second, left, right = second, first, right, left
        if op == "-" and first.type.pointers and (gap := objects.distance(first.term, second.term)):
            return self.shallow(self.typed(gap, INT64), left)
        if first.term.op == "counting" and op == "+":
            self.counts_past(first, second)
            start, seed = first.term.args
            return first._replace(term=make("counting", binary("+", start, second.term), seed))
        if _is_pointer(first) and op in ("+", "-") and not _is_pointer(second):
            self.use(Role.OFFSET, second, right, first)
            step = second.term if op == "+" else binary("-", ZERO, second.term)
            base, earlier = first.term.args if first.term.op == "offset" else (first.term, ZERO)
            return self.shallow(
                Value(make("offset", base, binary("+", earlier, step)), first.type), left
            )
        for tensor, scalar in ((first, second), (second, first)):
            if (scalar.limit or scalar.type.is_floating) and self._is_tensor(tensor):
                return tensor
        if op == "/" and first.type.is_floating and second.limit:
            self.use(Role.DIVISOR, second, right)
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
        return self.shallow(Value(_real(op, first.term, second.term), type_), left)


_TEXT = Value(ONE, Type("char", "integer", 8, pointers=1))


def _ordered(op: str, lesser: Term, greater: Term) -> Term:
    """A limit on the greatest of several is one on each."""
    if lesser.op == "max" and greater.op == "constant":
        return terms.all_of(*(_ordered(op, each, greater) for each in lesser.args))
    if greater.op == "max" and lesser.op == "constant":
        return terms.any_of(*(_ordered(op, lesser, each) for each in greater.args))
    return binary(op, lesser, greater)


def _first_limit(cut: Term, whole: Term) -> Term | None:
    """That of the type which `whole` has first been cut to, if `cut` is no more than its casts."""
    while cut.op == "fit" and cut.args[0] is not whole:
        cut = cut.args[0]
    return cut.args[1] if cut.op == "fit" else None


def _is_complement(mask: Node) -> bool:
    """Whether it is `~bits`. `~0u` asks for the low half on purpose."""
    mask = shapes.unparenthesized(mask)
    if mask.operator != "~":
        return False
    literal = shapes.integer_literal(mask.children[-1])
    return literal is None or literal[0] != 0


def _real(op: str, left: Term, right: Term) -> Term:
    """A product or a quotient of reals has its division last, where it is rounded only once."""
    if op == "*" and left.op == "ratio":
        left, right = right, left
    if op in ("*", "/") and right.op == "ratio":
        above, below = right.args if op == "*" else right.args[::-1]
        return binary("ratio", binary("*", left, above), below)
    return binary("ratio" if op == "/" else op, left, right)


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
    return not value.type.is_floating or not _may_be_real(value.term)


def _may_be_real(term: Term) -> bool:
    """Whether it is an input that is neither a tensor's size nor of an integer type."""
    if term.op == "parameter":
        return bool(term.data.limit == terms.UNBOUNDED)
    return term.op in terms.QUANTITIES and term.op not in ("axis", "count")


def _is_pointer(value: Value) -> bool:
    is_typed = value.type.pointers > 0 or value.type.name == "iterator"
    return is_typed or value.term.op in ("data", "offset", "buffer")


def _scrambles(op: str, first: Term, second: Term) -> bool:
    """Whether the operation mixes bits. An index's neighbour and its row's start do not."""
    if op == "^":
        return not any(map(terms.is_lane_mask, (first, second)))
    is_index = first.varies or (first.op == "carried" and first.data.bound is not None)
    least = _LONGEST_ROW if is_index else _SCRAMBLER
    return op == "*" and second.op == "constant" and second.data > least and second.data % 2 == 1
