"""The types of the iterators, views and vectors of CUDA's libraries, which are out of view."""

import re
from collections.abc import Callable

from cpprewrite.semantics.typesys import standard_library as std
from cpprewrite.semantics.typesys.types import UNKNOWN, Type, builtin_type

HALF = Type("__half", "class")
BFLOAT16 = Type("__nv_bfloat16", "class")
# The result of calling a functor.
CallResult = Callable[[Type], Type]

# Which template argument is the element.
_ELEMENT = {
    **dict.fromkeys(
        (
            *("device_ptr", "universal_ptr", "device_vector", "host_vector", "universal_vector"),
            *("counting_iterator", "constant_iterator", "CountingInputIterator"),
            *("ConstantInputIterator", "TransformInputIterator", "TexObjInputIterator"),
            *("mdspan", "inplace_vector", "annotated_ptr", "ArrayRef", "ArrayWrapper"),
            *("Array", "AlignedArray"),
        ),
        0,
    ),
    "CacheModifiedInputIterator": 1,
    "CacheModifiedOutputIterator": 1,
}
# These yield what their first argument does.
_ADAPTORS = frozenset(
    {"permutation_iterator", "reverse_iterator", "move_iterator", "normal_iterator"}
)
# A subscript gives an accessor of one axis less, and in the end the element.
_ACCESSOR = re.compile(r"(?:Generic)?(?:Packed)?TensorAccessor(?:32|64)?")
_PROXIES = frozenset({"device_reference", "tagged_reference", "reference_wrapper"})
_VECTOR = re.compile(r"(u?)(char|short|int|long|longlong|float|double)[1-4](?:_(?:16|32)a)?")
_SHORT_VECTORS = {"half2": HALF, "nv_bfloat162": BFLOAT16, "hip_bfloat162": BFLOAT16}
# Block and warp collectives, and their methods that return the class's first argument.
_COLLECTIVES = frozenset({"BlockReduce", "WarpReduce", "WarpScan"})
_COLLECTED = re.compile(r"(?:Head|Tail)?(?:Segmented)?(?:Sum|Reduce)|Max|Min|Broadcast")
_POINTERS = frozenset({"data", "data_handle", "get", "Current", "Alternate"})
_MADE = re.compile(r"make_(\w+_iterator|tuple|pair)")


def _argument(type_: Type, position: int) -> Type:
    return type_.arguments[position] if position < len(type_.arguments) else UNKNOWN


def _instance(name: str, *arguments: Type) -> Type:
    return Type(name, "class", arguments=arguments)


def element_of(sequence: Type, call_result: CallResult) -> Type:
    """What `*` or a subscript yields."""
    name, first = sequence.name, _argument(sequence, 0)
    if sequence.pointers:
        return sequence.indirect(-1)
    if sequence.scope is not None:
        return UNKNOWN
    if name in _ELEMENT:
        return _argument(sequence, _ELEMENT[name])
    if name in _ADAPTORS:
        return element_of(first, call_result)
    if name == "transform_iterator":
        given = _argument(sequence, 2)
        return call_result(first) if given == UNKNOWN or given.name == "use_default" else given
    if name == "zip_iterator":
        return _instance("tuple", *(element_of(each, call_result) for each in first.arguments))
    if name == "ArgIndexInputIterator":
        return _instance(
            "KeyValuePair", Type("ptrdiff_t", "integer", 64), element_of(first, call_result)
        )
    return sequence if _ACCESSOR.fullmatch(name) else std.subscripted(sequence)


def value_of(type_: Type) -> Type:
    """The type as an operand of arithmetic: a proxy or an accessor reads as its element."""
    is_proxy = type_.name in _PROXIES or _ACCESSOR.fullmatch(type_.name)
    return _argument(type_, 0) if is_proxy and not type_.pointers else type_


def is_vector(type_: Type) -> bool:
    return bool(_VECTOR.fullmatch(type_.name)) or type_.name.removeprefix("__") in _SHORT_VECTORS


def field_of(holder: Type, name: str) -> Type:
    if vector := _VECTOR.fullmatch(holder.name):
        element = "unsigned " * bool(vector[1]) + vector[2].replace("longlong", "long long")
        return builtin_type(element) or UNKNOWN
    if holder.name in ("pair", "KeyValuePair"):
        return _argument(holder, name in ("second", "value"))
    if holder.name == "fragment" and name == "x":
        return _argument(holder, 4).indirect(1)
    if holder.name == "ArrayWrapper":
        return _argument(holder, 0).indirect(1)
    return _SHORT_VECTORS.get(holder.name.removeprefix("__"), UNKNOWN)


def nested_type(holder: Type, name: str, call_result: CallResult) -> Type:
    """The type of `holder::name`."""
    if holder.name == "iterator_traits":
        holder = _argument(holder, 0)
    element = element_of(holder, call_result)
    if name.removeprefix("const_") in ("value_type", "element_type", "reference"):
        return element
    is_iterator = name.endswith(("iterator", "pointer")) and element != UNKNOWN
    return _instance("iterator", element) if is_iterator else UNKNOWN


def method_result(holder: Type, name: str, given: list[Type], call_result: CallResult) -> Type:
    """The result type of a method call. `given` are its explicit template arguments."""
    if "accessor" in name and given:
        return _instance("TensorAccessor", given[0])
    if holder.name in _COLLECTIVES:
        return _argument(holder, 0) if _COLLECTED.fullmatch(name) else UNKNOWN
    if name in ("subspan", "first", "last") and holder.name == "span":
        return holder
    is_buffer = holder.name == "DoubleBuffer"
    element = value_of(_argument(holder, 0) if is_buffer else element_of(holder, call_result))
    if element == UNKNOWN:
        return UNKNOWN
    if name in _POINTERS:
        # A device_vector's data() is a device_ptr, which indexes alike but has get() too.
        is_wrapped = holder.name.endswith("_vector") and holder.name != "host_vector"
        return _instance("device_ptr", element) if is_wrapped else element.indirect(1)
    return std.method_result(_instance("vector", element), name)


def function_result(name: str, given: list[Type], values: list[Type]) -> Type:
    """The result type of a library function.

    `given` are the explicit template arguments, and `values` the types of the call's arguments.
    """
    first = values[0] if values else UNKNOWN
    if name == "make_transform_iterator":
        return _instance("transform_iterator", *reversed(values))
    if name == "make_zip_iterator" and first.name != "tuple":
        return _instance("zip_iterator", _instance("tuple", *values))
    if made := _MADE.fullmatch(name):
        return _instance(made[1], *(given or values))
    if name == "device_pointer_cast" and first.pointers:
        return _instance("device_ptr", first.indirect(-1))
    if name == "raw_pointer_cast":
        return first if first.pointers else _argument(first, 0).indirect(1)
    if re.fullmatch(r"tex\w+|surf\w+read", name) and given:
        return given[0]
    if re.fullmatch(r"__ld(?:g|c[agsv]|lu)|ThreadLoad", name):
        return element_of(first, lambda _: UNKNOWN)
    if re.fullmatch(r"__h(?:add|sub|mul|fma|neg|abs|max|min)2(?:_\w+)?|__h2div", name):
        return first
    if converted := re.fullmatch(r"(?:make_|__\w+?2)(half2|bfloat162|float2)(?:_rn)?", name):
        return _instance(converted[1].replace("bfloat", "nv_bfloat"))
    made_vector = _instance(name.removeprefix("make_"))
    return made_vector if name.startswith("make_") and is_vector(made_vector) else UNKNOWN
