"""What a value is, going by the size API that gave it or, failing that, by its name."""

import re
from functools import lru_cache

from cpprewrite.semantics import values
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.typer import CONTAINERS, SEQUENCES
from cpprewrite.semantics.types import Type
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WINDOW = re.compile(r"\b(?:pad|dilat|ksize|kernel_(?:size|[hw]))")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@lru_cache(maxsize=16384)
def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower().strip("_")


def subject_name(node: Node) -> str:
    """The name that says what `node` holds: `dims` in `a.dims()`, `*dims` and `x->dims[0]`."""
    while node.kind in _WRAPPERS and node.children:
        node = node.children[0]
    return shapes.name_of(node)


_WRAPPERS = frozenset(
    {"parenthesized_expression", "pointer_expression", "subscript_expression", "call_expression"}
)


def _highest(type_: Type) -> int:
    return type_.maximum if type_.is_integer else values.UNBOUNDED


def metadata(type_: Type, reason: str) -> Value:
    high = _highest(type_)
    return Value(0, high, min(values.SMALL, high), Kind.METADATA, reason=reason)


def size(kind: Kind, type_: Type, node: Node) -> Value:
    likely = values.TENSOR_ELEMENTS if kind == Kind.COUNT else values.WIDE_EXTENT
    return Value(0, 2**63 - 1, likely, kind, evidence=True, trace=(node,)).stored_as(type_)


class Origins:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._lists = facts.profile.lists

    def named_kind(self, name: str) -> Kind:
        words = snake_case(name)
        for key, kind in _NAME_KINDS:
            if self._lists(key, words):
                return kind
        return Kind.UNKNOWN

    def by_name(self, name: str, type_: Type, node: Node) -> Value:
        if type_.kind in ("bool", "enum"):
            return Value(
                0, 1 if type_.kind == "bool" else 2**16, 1, Kind.METADATA, True, reason="a flag"
            )
        kind, high = self.named_kind(name), _highest(type_)
        if kind == Kind.METADATA:
            return metadata(type_, f"`{name}` is metadata, not a size")
        if self._is_window_stride(name, node):
            return metadata(type_, "a window's stride, not a tensor's")
        if kind == Kind.BLOCK:
            reason = f"`{name}` is within a block or a tile"
            return Value(0, high, min(256, high), kind, reason=reason)
        if kind == Kind.UNKNOWN:
            likely, reason = values.ANY_EXTENT, f"nothing shows `{name}` to be a size"
        elif type_.is_wide:
            likely, reason = (
                values.TENSOR_ELEMENTS if kind == Kind.COUNT else values.WIDE_EXTENT,
                "",
            )
        else:
            likely, reason = values.NAMED_COUNT if kind == Kind.COUNT else values.ANY_EXTENT, ""
        return Value(0, high, min(likely, high), kind, high < 2**16, reason=reason, trace=(node,))

    def _is_window_stride(self, name: str, node: Node) -> bool:
        if not self._lists("names.window_strides", snake_case(name)):
            return False
        function = node.enclosing("function_definition")
        return function is not None and _WINDOW.search(function.code) is not None

    def of_call(self, call: Node) -> Value | None:
        """For the size APIs, and for sizes of containers."""
        name, type_ = shapes.callee_name(call), self._facts.type_of(call)
        target, has_arguments = shapes.receiver(call), bool(shapes.arguments(call))
        if self._lists("sizes.counts", name):
            return size(Kind.COUNT, type_, call)
        if target is None:
            return None
        if has_arguments and self._lists("sizes.extents", name):
            return size(Kind.COUNT if "stride" in name else Kind.EXTENT, type_, call)
        if name in ("at", "front", "back"):
            return self.of_element(target, call)
        if name in ("size", "length") and not has_arguments:
            return self._container_size(target, call, type_)
        return None

    def of_element(self, sequence: Node, node: Node) -> Value:
        type_, name = self._facts.type_of(node), subject_name(sequence)
        kind = Kind.COUNT if self._lists("names.strides", snake_case(name)) else Kind.EXTENT
        if self._holds_extents(sequence):
            return size(kind, type_, node)
        if self._lists("names.shapes", snake_case(name)):
            if (
                kind == Kind.COUNT
                and not type_.is_wide
                and "vector" in self._facts.type_of(sequence).name
            ):
                return metadata(type_, "a window's stride, not a tensor's")
            return size(kind, type_, node)._replace(evidence=False)
        return self.by_name(name, type_, node)

    def _holds_extents(self, sequence: Node) -> bool:
        if self._facts.typer.is_shape(sequence):
            return True
        variable = self._facts.variable(shapes.unparenthesized(sequence))
        if variable is None or variable.initializer is None:
            return False
        copied = shapes.arguments(variable.initializer)
        return len(copied) == 1 and self._facts.typer.is_shape(copied[0])

    def _container_size(self, container: Node, call: Node, type_: Type) -> Value | None:
        holder = self._facts.typer.holder(call.children[0])
        name = snake_case(subject_name(container))
        if self._holds_extents(container) or self._lists("names.shapes", name):
            return metadata(type_, "a rank, not a size")
        if self._lists("sizes.tensor_types", holder.name):
            return size(Kind.COUNT, type_, call)
        if holder.name not in CONTAINERS:
            if self._lists("names.data", name):
                return size(Kind.COUNT, type_, call)._replace(evidence=False)
            return (
                None
                if holder.is_known and holder.name
                else metadata(type_, "nothing shows it to hold elements")
            )
        element = holder.arguments[0] if holder.arguments else holder
        if holder.name not in SEQUENCES or holder.name in ("array", "initializer_list"):
            return metadata(type_, "the length of a text or a table, not of a tensor")
        if element.pointers or element.kind in ("class", "enum", "bool", "unknown"):
            return metadata(type_, "a count of operands, not of elements")
        is_bulk = element.is_floating or element.bits == 8 or self._lists("names.data", name)
        variable = self._facts.variable(container)
        sized = variable and variable.initializer and variable.initializer.code
        if sized and any(self._lists("sizes.counts", word) for word in re.findall(r"\w+", sized)):
            return size(Kind.COUNT, type_, call)
        if is_bulk and self.named_kind(name) != Kind.METADATA:
            return size(Kind.COUNT, type_, call)._replace(evidence=False)
        return metadata(type_, "the length of an attribute list, not of a tensor")


_NAME_KINDS = (
    ("names.metadata", Kind.METADATA),
    ("names.block", Kind.BLOCK),
    ("names.extents", Kind.EXTENT),
    ("names.counts", Kind.COUNT),
)
