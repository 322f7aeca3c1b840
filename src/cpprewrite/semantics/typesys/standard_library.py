"""The types of the standard library's members, which no file under the root declares."""

from cpprewrite.semantics.typesys.types import INT, SIZE, UNKNOWN, Type

SEQUENCES = frozenset({"vector", "array", "deque", "span", "initializer_list", "valarray"})
MAPS = frozenset({"map", "unordered_map"})
STRINGS = frozenset({"string", "string_view"})
CONTAINERS = SEQUENCES | MAPS | STRINGS | {"set", "unordered_set", "list", "queue", "stack"}
# An iterator is given its element as a template argument.
POINTER_LIKE = frozenset({"shared_ptr", "unique_ptr", "optional", "iterator"})
# These hand their arguments to a constructor.
MAKERS = frozenset({"make_shared", "make_unique"})
EMPLACERS = frozenset({"emplace_back", "emplace_front"})
CHAR = Type("char", "integer", 8)

_COUNTS = frozenset({"size", "length", "capacity", "count", "max_size"})
_ITERATORS = frozenset({"begin", "end", "cbegin", "cend", "rbegin", "rend", "find"})
_ELEMENTS = frozenset({"front", "back", "top", "emplace_back"})


def element_of(container: Type) -> Type:
    """The type that iterating over a container yields."""
    if container.name in MAPS and len(container.arguments) > 1:
        return Type("pair", "class", arguments=container.arguments[:2])
    if container.name in STRINGS:
        return CHAR
    is_holder = container.name in CONTAINERS or container.name in POINTER_LIKE
    return container.arguments[0] if is_holder and container.arguments else UNKNOWN


def subscripted(container: Type) -> Type:
    if container.name in MAPS:
        return container.arguments[1] if len(container.arguments) > 1 else UNKNOWN
    return element_of(container)


def part_of(whole: Type, position: int) -> Type:
    """The type that a structured binding or `std::get` takes at `position`."""
    if whole.pointers or whole.name not in ("pair", "tuple"):
        return element_of(whole) if whole.name == "array" else UNKNOWN
    return whole.arguments[position] if position < len(whole.arguments) else UNKNOWN


def is_optional_number(type_: Type) -> bool:
    is_optional = type_.name == "optional" and not type_.pointers
    return is_optional and any(each.is_integer for each in type_.arguments)


def call_result(callable_: Type) -> Type:
    return (
        callable_.arguments[0] if callable_.name == "function" and callable_.arguments else UNKNOWN
    )


def method_result(holder: Type, name: str) -> Type:
    if holder.name in POINTER_LIKE:
        if name == "get" and holder.name.endswith("_ptr"):
            return element_of(holder).indirect(1)
        return element_of(holder) if name in ("value", "value_or") else UNKNOWN
    if holder.name not in CONTAINERS:
        return UNKNOWN
    if name in _COUNTS or (holder.name in STRINGS and "find" in name):
        return SIZE
    if holder.name in STRINGS and name in ("substr", "compare"):
        return holder if name == "substr" else INT
    if name in _ITERATORS:
        return Type("iterator", "class", arguments=(element_of(holder),))
    if name in _ELEMENTS or name in ("data", "c_str"):
        return element_of(holder).indirect(int(name not in _ELEMENTS))
    return subscripted(holder) if name == "at" else UNKNOWN
