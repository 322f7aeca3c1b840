"""Turns dataclasses and named tuples into JSON and back, guided by their annotations."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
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
        item = _restorer(arguments[0])
        return (lambda values: origin(map(item, values))) if item else origin
    if origin is tuple:
        return _from_fields(lambda *fields: fields, arguments)
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        return _from_fields(kind, tuple(get_type_hints(kind).values()))
    return None


def _from_fields(build: Any, kinds: tuple[Any, ...]) -> _Restore:
    steps = [(n, restore) for n, restore in enumerate(map(_restorer, kinds)) if restore]

    def restore_record(fields: list[Any]) -> Any:
        for position, restore in steps:
            fields[position] = restore(fields[position])
        return build(*fields)

    return restore_record
