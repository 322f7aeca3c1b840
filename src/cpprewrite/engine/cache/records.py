"""Turns dataclasses and named tuples into JSON and back, guided by their annotations."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
from itertools import starmap
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Record = TypeVar("Record")
# None where JSON's own value is the right one.
_Restore = Callable[[Any], Any] | None


def dump(record: object) -> str:
    return json.dumps(record, separators=(",", ":"), default=_plain)


def load(kind: type[Record], text: str) -> Record:
    restore = _restorer(kind)  # type: ignore[arg-type]
    assert restore
    record: Record = restore(json.loads(text))
    return record


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return [getattr(value, field.name) for field in dataclasses.fields(value)]


@cache
def _restorer(kind: Any) -> _Restore:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is bytes:
        return lambda text: text.encode("latin-1")
    if origin is UnionType:
        (present,) = (_restorer(argument) for argument in arguments if argument is not NoneType)
        return present and (lambda value: None if value is None else present(value))
    if origin is list or (origin is tuple and arguments[-1] is ...):
        return _from_items(origin, arguments[0])
    if origin is tuple:
        return _from_fields(lambda *fields: fields, arguments)
    if kinds := _field_kinds(kind):
        return _from_fields(kind, kinds)
    return None


@cache
def _field_kinds(kind: Any) -> tuple[Any, ...]:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return tuple(get_type_hints(kind).values()) if is_record else ()


def _from_items(build: Callable[[Any], Any], kind: Any) -> _Restore:
    item, kinds = _restorer(kind), _field_kinds(kind)
    if item is None:
        return build
    # Most records have only plain fields, and need no call of their own.
    if kinds and not any(map(_restorer, kinds)):
        return lambda values: build(starmap(kind, values))
    return lambda values: build(map(item, values))


def _from_fields(build: Any, kinds: tuple[Any, ...]) -> _Restore:
    steps = [(n, restore) for n, restore in enumerate(map(_restorer, kinds)) if restore]

    def restore_record(fields: list[Any]) -> Any:
        for position, restore in steps:
            fields[position] = restore(fields[position])
        return build(*fields)

    return restore_record
