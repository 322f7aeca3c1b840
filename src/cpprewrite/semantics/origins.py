"""What a value is, going by the size API that gave it or, failing that, by its name."""

import re

from cpprewrite.semantics import values
from cpprewrite.semantics.operators import Operators
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.typer import CONTAINERS, SEQUENCES
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRAPPERS = frozenset(
    {"parenthesized_expression", "pointer_expression", "subscript_expression", "call_expression"}
)
_NAME_KINDS = (
    ("names.model", Kind.EXTENT),
    ("names.metadata", Kind.METADATA),
    ("names.block", Kind.BLOCK),
    ("names.short", Kind.EXTENT),
    ("names.extents", Kind.EXTENT),
    ("names.counts", Kind.COUNT),
)
RANK = "a rank, not a size"
_SHORT_AXIS = "`{}` is an axis that stays far below 2^31"
_CEILINGS = (
    ("names.model", values.MODEL_EXTENT, "`{}` is a size of the model, not of its input"),
    ("names.short", values.NARROWED_EXTENT, _SHORT_AXIS),
    ("names.tiles", values.NARROWED_EXTENT, "`{}` counts tiles, not elements"),
)
_BLOCK_EXTENT = 256


def subject_name(node: Node) -> str:
    """The name that says what `node` holds: `dims` in `a.dims()`, `*dims` and `x->dims[0]`."""
    while node.kind in _WRAPPERS and node.children:
        node = node.children[0]
    return shapes.name_of(node)


def _highest(type_: Type) -> int:
    return type_.maximum if type_.is_integer else values.UNBOUNDED


def metadata(type_: Type, reason: str) -> Value:
    high = _highest(type_)
    return Value(0, high, min(values.SMALL, high), Kind.METADATA, reason=reason)


def _size(kind: Kind, type_: Type, node: Node, *, evidence: bool = True) -> Value:
    likely = values.TENSOR_ELEMENTS if kind == Kind.COUNT else values.WIDE_EXTENT
    return Value(0, 2**63 - 1, likely, kind, evidence=evidence, trace=(node,)).stored_as(type_)


class Origins:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._operators = facts.provider(Operators)
        self._contexts = facts.profile.table("metadata_beside")
        self._searches: dict[tuple[Node, str], bool] = {}

    def is_named(self, key: str, name: str) -> bool:
        """Whether the profile's list `names.KEY` has the name."""
        return self._facts.profile.lists(f"names.{key}", snake_case(name))

    def named_kind(self, name: str) -> Kind:
        words, lists = snake_case(name), self._facts.profile.lists
        return next((kind for key, kind in _NAME_KINDS if lists(key, words)), Kind.UNKNOWN)

    def by_name(self, name: str, type_: Type, node: Node) -> Value:
        if type_.kind in ("bool", "enum"):
            high = 1 if type_.kind == "bool" else 2**16
            return Value(0, high, 1, Kind.METADATA, proved=True, reason="a flag")
        kind, high = self.named_kind(name), _highest(type_)
        if kind == Kind.METADATA or self._is_metadata_here(name, node):
            return metadata(type_, f"`{name}` is metadata, not a size")
        if kind == Kind.BLOCK:
            reason = f"`{name}` is within a block or a tile"
            return Value(0, high, min(_BLOCK_EXTENT, high), kind, reason=reason)
        likely = self._usual_size(name, kind, type_)
        value = Value(0, high, min(likely, high), kind, proved=high < 2**16)
        if self._operators.axis_length(name, node):
            value = value._replace(kind=Kind.EXTENT, likely=min(values.WIDE_EXTENT, high))
        elif kind == Kind.UNKNOWN:
            return value._replace(reason=f"nothing shows `{name}` to be a size")
        return self.capped(name, value._replace(trace=(node,)), node)

    def extent(self, type_: Type, node: Node) -> Value:
        """An axis that only its use shows to be one."""
        likely = min(self._usual_size("", Kind.EXTENT, type_), _highest(type_))
        return Value(0, _highest(type_), likely, Kind.EXTENT, trace=(node,))

    def _usual_size(self, name: str, kind: Kind, type_: Type) -> int:
        if kind == Kind.UNKNOWN:
            return values.ANY_EXTENT
        if type_.is_wide:
            return values.TENSOR_ELEMENTS if kind == Kind.COUNT else values.WIDE_EXTENT
        if self.is_named("strides", name):
            return values.NARROWED_EXTENT
        return values.ANY_EXTENT if kind == Kind.EXTENT else values.NAMED_COUNT

    def ceiling(
        self, name: str, node: Node, *, is_measured: bool = False
    ) -> tuple[int, str] | None:
        """How large a size of that name gets at `node`, and why."""
        words, lists = snake_case(name), self._facts.profile.lists
        found = [(limit, reason) for key, limit, reason in _CEILINGS if lists(key, words)]
        if length := self._operators.axis_length(name, node, is_measured=is_measured):
            found.append((length, _SHORT_AXIS))
        return min(((limit, reason.format(name)) for limit, reason in found), default=None)

    def capped(self, name: str, value: Value, node: Node) -> Value:
        """A size is no larger than the name that it goes by allows."""
        if not value.is_size or value.likely <= values.MODEL_EXTENT:
            return value
        ceiling = self.ceiling(name, node, is_measured=value.is_from_a_tensor)
        if ceiling is None or value.likely <= ceiling[0]:
            return value
        return value._replace(likely=ceiling[0], kind=Kind.EXTENT, reason=ceiling[1])

    def as_named(self, name: str, value: Value, guess: Value, node: Node) -> Value:
        """`value` in a variable of that name. `guess` is what the name alone says."""
        is_trusted = not value.evidence or self.is_named("ranks", name)
        if guess.kind <= Kind.BLOCK < value.kind and is_trusted:
            likely = min(guess.likely, value.likely)
            return value._replace(kind=guess.kind, likely=likely, reason=guess.reason)
        if value.kind == Kind.UNKNOWN and guess.is_capped:
            value = value._replace(kind=Kind.EXTENT, trace=guess.trace)
        is_block = value.kind == Kind.GRID and not guess.is_small
        is_thread = value.kind == Kind.THREAD and not self.is_named("model", name)
        if not is_thread and not is_block:
            return self.capped(name, value, node)
        if length := self._operators.axis_length(name, node):
            likely, reason = min(length, value.likely), _SHORT_AXIS.format(name)
            return value._replace(likely=likely, kind=Kind.EXTENT, reason=reason)
        if is_block and guess.kind == Kind.EXTENT and not value.reason:
            likely = min(value.likely, values.BLOCK_ROWS)
            return value._replace(likely=likely, reason=f"`{name}` runs along one axis")
        return value

    def _is_metadata_here(self, name: str, node: Node) -> bool:
        for names, context in self._contexts.items():
            if re.fullmatch(names, snake_case(name)):
                function = node.enclosing("function_definition")
                return function is not None and self._holds(function, context)
        return False

    def _holds(self, function: Node, pattern: str) -> bool:
        if (function, pattern) not in self._searches:
            self._searches[function, pattern] = re.search(pattern, function.code) is not None
        return self._searches[function, pattern]

    def of_call(self, call: Node) -> Value | None:
        """For the size APIs, and for sizes of containers."""
        name, type_ = shapes.callee_name(call), self._facts.type_of(call)
        target, has_arguments = shapes.receiver(call), bool(shapes.arguments(call))
        lists = self._facts.profile.lists
        if lists("sizes.counts", name):
            return _size(Kind.COUNT, type_, call)
        if lists("sizes.rows", name):
            rows, reason = _size(Kind.EXTENT, type_, call), f"`{name}` gives fewer than 2^31 rows"
            return rows._replace(likely=min(rows.likely, values.TENSOR_ROWS), reason=reason)
        if target is None:
            return None
        if has_arguments and lists("sizes.extents", name):
            return _size(Kind.COUNT if "stride" in name else Kind.EXTENT, type_, call)
        if name in ("at", "front", "back"):
            return self.of_element(target, call)
        if name in ("size", "length") and not has_arguments:
            return self._container_size(target, call, type_)
        return None

    def of_element(self, sequence: Node, node: Node, type_: Type | None = None) -> Value:
        type_, name = type_ or self._facts.type_of(node), subject_name(sequence)
        kind = Kind.COUNT if self.is_named("strides", name) else Kind.EXTENT
        if self._holds_extents(sequence):
            return _size(kind, type_, node)
        if not self.is_named("shapes", name) or self.is_named("attributes", name):
            return self.by_name(self._telling_name(name, node), type_, node)
        is_attribute = not type_.is_wide and "vector" in self._facts.type_of(sequence).name
        if kind == Kind.COUNT and is_attribute:
            return metadata(type_, "a window's stride, not a tensor's")
        value = _size(kind, type_, node, evidence=False)
        # `ne[1]` is as large as a variable `ne1` is.
        axis = node.children[-1].code.strip("[]") if node.kind == "subscript_expression" else ""
        return self.capped(name + axis, value, node) if axis.isdigit() else value

    def _telling_name(self, sequence: str, element: Node) -> str:
        """In `int slot_idx = mapping[i]` it is the variable that says what the elements are."""
        declarator = element.parent
        if self.named_kind(sequence) != Kind.UNKNOWN or not self._facts.type_of(element).is_wide:
            return sequence
        if declarator is None or declarator.kind != "init_declarator":
            return sequence
        return shapes.name_of(declarator.children[0])

    def _holds_extents(self, sequence: Node) -> bool:
        if self._facts.typer.is_shape(sequence):
            return True
        variable = self._facts.variable(shapes.unparenthesized(sequence))
        if variable is None or variable.initializer is None:
            return False
        copied = shapes.arguments(variable.initializer)
        return len(copied) == 1 and self._facts.typer.is_shape(copied[0])

    def _container_size(self, container: Node, call: Node, type_: Type) -> Value | None:
        holder, name = self._facts.typer.holder(call.children[0]), subject_name(container)
        if self._holds_extents(container) or self.is_named("shapes", name):
            return metadata(type_, RANK)
        if self._facts.profile.lists("sizes.tensor_types", holder.name):
            return _size(Kind.COUNT, type_, call)
        if holder.name in CONTAINERS:
            return self._standard_container_size(container, holder, call)
        if self.is_named("data", name):
            return _size(Kind.COUNT, type_, call, evidence=False)
        if holder.is_known and holder.name:
            return None
        return metadata(type_, "nothing shows it to hold elements")

    def _standard_container_size(self, container: Node, holder: Type, call: Node) -> Value:
        type_, name = self._facts.type_of(call), subject_name(container)
        element = holder.arguments[0] if holder.arguments else holder
        if holder.name not in SEQUENCES or holder.name in ("array", "initializer_list"):
            return metadata(type_, "the length of a text or a table, not of a tensor")
        if element.pointers or element.kind in ("class", "enum", "bool", "unknown"):
            return metadata(type_, "a count of operands, not of elements")
        variable = self._facts.variable(container)
        length = variable.initializer.code if variable and variable.initializer else ""
        if any(self._facts.profile.lists("sizes.counts", w) for w in re.findall(r"\w+", length)):
            return _size(Kind.COUNT, type_, call)
        is_bulk = element.is_floating or element.bits == 8 or self.is_named("data", name)
        if is_bulk and self.named_kind(name) != Kind.METADATA:
            return _size(Kind.COUNT, type_, call, evidence=False)
        return metadata(type_, "the length of an attribute list, not of a tensor")
