"""Models of the libraries that the profile describes: sizes, containers and algorithms."""

import re
from abc import ABC
from itertools import pairwise

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.assertions import NOTHING, Assertions
from cpprewrite.semantics.graph.body import Demand, Role, Value
from cpprewrite.semantics.graph.conversions import (
    INT_LIMIT,
    UINT_LIMIT,
    is_wide,
)
from cpprewrite.semantics.graph.terms import ONE, ZERO, Leaf, Term, binary, constant, make
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.standard_library import is_optional_number
from cpprewrite.semantics.typesys.typer import CONTAINERS, SEQUENCES
from cpprewrite.semantics.typesys.types import BOOL, INT64, UNKNOWN, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_ITERATORS = frozenset({"begin", "cbegin", "rbegin", "end", "cend", "rend"})
_MAKES_VECTOR = re.compile(r"make_u?int[234]")
_RESIDENT_BLOCKS = 2**16


class Library(Assertions, ABC):
    def method(self, node: Node, name: str, receiver: Node, holder: Value) -> Value | None:
        """For the size APIs and the containers."""
        lists, given, of = self.lists, shapes.arguments(node), holder.term
        if lists("sizes.counts", name):
            return self._size(_in_unit(name, of), node)
        if name in ("element_size", "itemsize"):
            return self._size(objects.element_size(of), node)
        if found := self._place_in_grid(node, name, holder.type):
            return found
        if given and lists("sizes.extents", name):
            position = self.value(given[0]).term
            if "stride" in name.lower():
                return self._size(objects.element(make("strides", of), position), node)
            return self._size(objects.axis(of, position), node)
        if not given and (found := self._query(node, name, receiver, holder)):
            return found
        is_shape_test = name == "equals" and of.op == "shape"
        if len(given) == 1 and (is_shape_test or lists("tensors.shape_tests", name)):
            return Value(self.same_shape(of, self.value(given[0]).term, node), BOOL, ONE)
        if name in ("value", "value_or") and is_optional_number(holder.type):
            type_ = holder.type.arguments[0]
            held = self.element(holder, ZERO, type_, node)
            others = (self.convert(self.open(each), type_, each).term for each in given)
            choices = (terms.select(of, held.term, each) for each in others)
            return held._replace(term=next(choices, held.term))
        if name == "at" and len(given) == 1:
            index = self.offset(holder, self.value(given[0]), given[0])
            return self.element(holder, index, self.typer.type_of(node), node)
        if lists("functions.typed_data", name):
            type_ = self.typer.type_of(node)
            is_list = self.is_shape(holder) or holder.type.name in SEQUENCES
            written = shapes.template_arguments(node)
            size = self.size_of(written[0]) if written else constant(type_.pointee_bytes)
            self.note_memory("read", of, size)
            return Value(
                of if is_list else make("data", of),
                type_ if type_.pointers else UNKNOWN.indirect(1),
            )
        if lists("functions.typed_value", name) and shapes.template_arguments(node):
            return self.element(Value(make("data", of)), ZERO, self.typer.type_of(node), node)
        if holder.limit and lists("functions.unwrapping", name):
            return holder
        if "accessor" in name and (found := self._accessor(node, name, of)):
            return found
        if holder.type.name in SEQUENCES:
            return self._sequence_method(node, name, receiver, holder)
        if name == "get" and holder.type.name.endswith("_ptr"):
            type_ = self.typer.type_of(node)
            return Value(of, type_ if type_.pointers else UNKNOWN.indirect(1))
        return self.tensor_method(node, name, receiver, holder)

    def _accessor(self, node: Node, name: str, tensor: Term) -> Value | None:
        """It stands for its tensor, whose type and rank it checks."""
        type_, written = self.typer.type_of(node), shapes.template_arguments(node)
        is_narrow = name in self.facts.profile.table("accessors")
        if not (is_narrow or self.is_accessor(type_)):
            return None
        if is_narrow:
            self.site(Demand.VIEW, node, objects.span(tensor), INT_LIMIT)
        if written[1:] and written[1].code.isdigit():
            self.note_memory("read", tensor, self.size_of(written[0]))
            self.state.assume(binary("==", objects.rank(tensor), constant(int(written[1].code))))
        return Value(tensor, type_)

    def _query(self, node: Node, name: str, receiver: Node, holder: Value) -> Value | None:
        lists, of = self.lists, holder.term
        if lists("sizes.shapes", name):
            listed = make("strides", of) if "stride" in name.lower() else objects.shape(of)
            return Value(listed, self.typer.type_of(node))
        if lists("sizes.ranks", name):
            return self._size(objects.rank(of), node)
        if name in ("size", "length"):
            if lists("sizes.tensor_types", holder.type.name):
                return self._size(objects.count(of), node)
            if (
                holder.type.kind == "class"
                and self._has_own(holder.type, name)
                and not self.is_shape(holder)
            ):
                return None
            listed = objects.shape(of) if self.is_shape(holder) and of.op != "strides" else of
            return self._size(objects.length(listed, self.is_bulk(holder.type, receiver)), node)
        if name in ("front", "back"):
            return self.element(holder, constant(-(name == "back")), self.typer.type_of(node), node)
        if name in _ITERATORS:
            return Value(
                objects.shape(of) if self.is_shape(holder) else of, self.typer.type_of(node)
            )
        if lists("tensors.dense_tests", name):
            return Value(terms.truth(make("dense", of)), BOOL, ONE)
        if lists("checks.small_tensor", name):
            return _is_smaller(of, INT_LIMIT)
        if name == "has_value":
            return Value(terms.truth(of), BOOL, ONE)
        # Also as `x.device().is_cuda()`.
        return self.device_test(name, of.args[0].args[0] if _is_query(of) else of)

    def _has_own(self, type_: Type, name: str) -> bool:
        return type_.name not in CONTAINERS and bool(
            self.typer.names.members(type_.name, name, "", "function")
        )

    def _place_in_grid(self, node: Node, name: str, group: Type) -> Value | None:
        """For a method of a cooperative group or a SYCL item, as the grid variables spell it."""
        meaning = self.facts.profile.table("groups").get(f"{group.name}::{name}")
        if not meaning:
            return None
        for each in shapes.arguments(node):
            # The last of an item's axes is the fastest, as x is.
            rank = re.search(rf"{group.name}<\s*(\d)", self.body.function.code)
            if not rank or each.code != str(int(rank[1]) - 1):
                return None
        expression = self.typer.parse(meaning, "")
        return self.typed(self.peek(expression), self.typer.type_of(node)) if expression else None

    def is_bulk(self, container: Type, receiver: Node) -> bool:
        """Numbers are as many as a tensor's; operands, attributes and letters are few."""
        element = (
            container.arguments[0] if container.name in SEQUENCES and container.arguments else None
        )
        if element and (element.pointers or element.kind in ("class", "enum", "bool")):
            return False
        if container.name in CONTAINERS and (element is None or container.name == "array"):
            return False
        is_data = element is not None and (element.is_floating or element.bits == 8)
        return is_data or self.lists("names.data", snake_case(shapes.name_of(receiver)))

    def _size(self, term: Term, node: Node) -> Value:
        type_ = self.typer.type_of(node)
        self.body.read_at(term, node)
        value = self.typed(term, type_ if type_.is_integer else INT64)
        if value.limit and not is_wide(value.limit) and term.op != "constant":
            value = value._replace(term=make("fit", term, value.limit))
        return self.shallow(value, node)

    def _sequence_method(
        self, node: Node, name: str, receiver: Node, holder: Value
    ) -> Value | None:
        given, of = shapes.arguments(node), holder.term
        if name in ("push_back", "emplace_back") and len(given) == 1:
            element = holder.type.arguments[0] if holder.type.arguments else UNKNOWN
            value = self.convert(self.open(given[0]), element, given[0])
            self.use(Role.STORED, value, receiver)
            made = (
                objects.sequence(*of.args, value.term) if of.op == "list" else self.unique(receiver)
            )
        elif name in ("resize", "assign") and given:
            element = self.typer.element_type(receiver)
            made = self.buffer(self.value(given[0]), given[0], element)
            for filler in given[1:]:
                self.convert(self.open(filler), element, filler)
        elif name in ("insert", "erase", "pop_back", "clear"):
            self.put(receiver, terms.unknown(shapes.name_of(receiver), node=receiver))
            return None
        else:
            return None
        self.put(receiver, made)
        return NOTHING

    def function(self, node: Node, name: str) -> Value | None:
        lists, given = self.lists, shapes.arguments(node)
        if not given:
            limited = self.typer.numeric_limit(node) if name == "max" else None
            limit = self.limit_of(limited) if limited else None
            return Value(limit, limited, limit) if limit and limited else None
        position = _position_asked(node) if name == "get" else None
        if position is not None and self.peek(given[0]).op == "list":
            return self.part(self.value(given[0]), position, node)
        if found := self.tensor_function(node, name, given):
            return found
        if lists("functions.selecting", name):
            return self.selection(node, name.lower(), given)
        if name in ("size", "ssize") and len(given) == 1 and self.typer.type_of(given[0]).pointers:
            return self.typed(Term("template", (), Leaf(f"size of {given[0].code}")), types.SIZE)
        if (
            name == "size"
            and (modes := shapes.template_arguments(node))
            and modes[0].code.isdigit()
        ):
            # One mode of a tile, as CuTe asks for it.
            return self.typed(self._compile_time(node.code, node.code, node), types.INT)
        if lists("functions.loads", name) and (pointer := self.value(given[0])).type.pointers:
            return self.element(pointer, ZERO, pointer.type.indirect(-1), node)
        if lists("functions.atomics", name) and "Add" in name and len(given) == 2:
            return self._cursor(node, *given)
        if lists("functions.multiplying", name) and len(given) == 2:
            left, right = given
            return self.arithmetic("*", self.open(left), self.open(right), left, right)
        if self.typer.is_own_algorithm(node):
            return None
        # A policy of execution may come before the range.
        ranges = list(pairwise(given[:3]))
        if lists("functions.searching", name) and ranges:
            return next(filter(None, (self._found_between(node, *each) for each in ranges)), None)
        if lists("functions.tallying", name) and ranges:
            return next(filter(None, (self._items_between(node, *each) for each in ranges)), None)
        if name == "iota" and len(given) == 3:
            return self._numbering(*given)
        if name == "swap" and len(given) == 2 and not self.facts.view.symbols(name, "macro"):
            first, second = (self.value(each) for each in given)
            self.put(given[0], second.term, is_number=second.limit is not None)
            self.put(given[1], first.term, is_number=first.limit is not None)
            return NOTHING
        if lists("checks.hints", name):
            return self.value(given[0])
        if lists("sizes.counts", name) and len(given) == 1:
            of = self.value(given[0]).term
            of = objects.tensor(of) if of.op in ("shape", "list") else of
            return self._size(_in_unit(name, of), node)
        if lists("checks.small_tensor", name):
            of = self.value(given[0]).term
            return _is_smaller(of, self.value(given[1]).term if given[1:] else INT_LIMIT)
        if _MAKES_VECTOR.fullmatch(name):
            made, item = self.unique(node), types.UNSIGNED if "uint" in name else types.INT
            for field, each in zip("xyzw", given, strict=False):
                value = self.convert(self.open(each), item, each)
                made = objects.update(made, field, value.term)
            return Value(made, Type(name.removeprefix("make_"), "class"))
        if lists("functions.occupancy", name):
            for each in given:
                if each.kind == "pointer_expression":
                    self.put(each.children[0], terms.unknown("blocks", _RESIDENT_BLOCKS, each))
            return self.typed(
                terms.unknown("blocks", _RESIDENT_BLOCKS, node), self.typer.type_of(node)
            )
        if lists("functions.attributes", name) and given[0].operator == "&" and given[1:]:
            attribute = terms.unknown(shapes.name_of(given[1]), INT_LIMIT.data, given[1])
            known = self.device_limit(attribute.data.name)
            self.put(given[0].children[0], known.term if known else attribute)
            return self.unknown(name, self.typer.type_of(node), node)
        if lists("functions.shuffles", name) and len(given) > 1:
            # Another lane's value is as large, but this lane's conditions do not bind it.
            value = self.value(given[1])
            other = self.unknown(shapes.name_of(given[1]), value.type, node)
            return value._replace(term=binary("either", value.term, other.term))
        return self.mathematics(node, name, given)

    def _cursor(self, node: Node, place: Node, step: Node) -> Value | None:
        """The old value of a 32-bit cursor, which each index of a 64-bit range advances."""
        type_ = self.typer.element_type(place)
        limit = self.limit_of(type_)
        is_statement = node.parent is not None and node.parent.kind == "expression_statement"
        if is_statement or limit not in (INT_LIMIT, UINT_LIMIT):
            return None
        tests = {each.test for each in self.state.path}
        sizes = (
            use.other.term
            for use in reversed(self.body.uses)
            if use.role is Role.COMPARED and use.other and is_wide(use.other.limit)
            if use.term.varies or use.term.op == "carried"
            if binary("<", use.term, use.other.term) in tests
        )
        if (size := next(sizes, None)) is None:
            return None
        self.value(place)
        total = binary("*", size, self.convert(self.open(step), type_, step).term)
        cursor = make("rising", ZERO, total, ONE, terms.unknown(node.code, node=node))
        return self.typed(self.fitted(Demand.CURSOR, node, cursor, limit), type_)

    def _found_between(self, node: Node, first: Node, last: Node) -> Value | None:
        """A pointer that an algorithm finds, somewhere in its range."""
        end = self.peek(last)
        if end.op != "offset":
            return None
        start = self.value(first)
        length = objects.distance(end, start.term) or end.args[1]
        place = make("rising", ZERO, length, ONE, self.unique(node))
        before = binary("-", end.args[1], length)
        return start._replace(term=make("offset", end.args[0], binary("+", before, place)))

    def _length_between(self, first: Node, last: Node) -> Term | None:
        start, end = self.peek(first), self.peek(last)
        is_whole = start is end and start.op == "buffer" and shapes.callee_name(last) in _ITERATORS
        return objects.length(start) if is_whole else objects.distance(end, start)

    def _items_between(self, node: Node, first: Node, last: Node) -> Value | None:
        """How many items a range has, or how many of them pass a test."""
        if (length := self._length_between(first, last)) is None:
            return None
        for each in shapes.arguments(node):
            self.argument(each)
        if shapes.callee_name(node) != "distance":
            length = make("rising", ZERO, length, ONE, self.unique(node))
        return self.shallow(self.typed(length, INT64), node)

    def _numbering(self, first: Node, last: Node, seed: Node) -> Value | None:
        """`iota` counts in the type of its seed, however wide the elements are."""
        length = self._length_between(first, last)
        items = shapes.receiver(first) if first.kind == "call_expression" else None
        if length is None or not self.typer.element_type(items or first).is_wide:
            return None
        self.counts_past(self.counting(seed, []), Value(binary("-", length, ONE)))
        return NOTHING


def _is_query(term: Term) -> bool:
    """Whether a method with no arguments has given it."""
    return term.op == "result" and term.args[0].op == "call"


def _position_asked(call: Node) -> int | None:
    """The number in `get<1>(tuple)`."""
    written = [each.code for each in shapes.template_arguments(call)]
    return int(written[0]) if len(written) == 1 and written[0].isdigit() else None


def _is_smaller(tensor: Term, limit: Term) -> Value:
    fits = (binary("<", size(tensor), limit) for size in (objects.count, objects.span))
    return Value(terms.all_of(*fits), BOOL, ONE)


def _in_unit(name: str, tensor: Term) -> Term:
    count = objects.count(tensor)
    return binary("*", count, objects.element_size(tensor)) if name.endswith("bytes") else count
