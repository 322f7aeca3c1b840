"""C++ types as far as integer arithmetic needs them, on an LP64 target."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol


# Never changed, but not frozen either: that would make each one four times as slow to create.
@dataclass(slots=True, unsafe_hash=True)
class Type:
    """`kind` is integer, bool, floating, void, class, enum, parameter (of a template) or unknown.

    `name` is unqualified. `alias` is the project's own alias that named the type, if one did.
    `scope` holds the namespaces and classes around a class, where they are known.
    """

    name: str
    kind: str
    bits: int = 0
    signed: bool = True
    pointers: int = 0
    arguments: tuple[Type, ...] = ()
    alias: Symbol | None = field(default=None, compare=False)
    scope: tuple[str, ...] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.name + "*" * self.pointers

    @property
    def is_known(self) -> bool:
        return self.kind not in ("unknown", "parameter") or self.pointers > 0

    @property
    def is_integer(self) -> bool:
        return self.kind == "integer" and not self.pointers

    @property
    def is_floating(self) -> bool:
        return self.kind == "floating" and not self.pointers

    @property
    def is_narrow(self) -> bool:
        """A 32-bit integer."""
        return self.bits == 32 and self.kind == "integer" and not self.pointers

    @property
    def is_wide(self) -> bool:
        return self.bits >= 64 and self.kind == "integer" and not self.pointers

    @property
    def maximum(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    @property
    def minimum(self) -> int:
        return -self.maximum - 1 if self.signed else 0

    def indirect(self, levels: int) -> Type:
        """A pointer to this type; with -1, what this pointer points to."""
        if not levels:
            return self
        return Type(
            self.name, self.kind, self.bits, self.signed, self.pointers + levels,
            self.arguments, self.alias, self.scope,
        )  # fmt: skip


UNKNOWN = Type("?", "unknown")
BOOL = Type("bool", "bool", 1, signed=False)
INT = Type("int", "integer", 32)
UNSIGNED = Type("unsigned int", "integer", 32, signed=False)
INT64 = Type("int64_t", "integer", 64)
UINT64 = Type("uint64_t", "integer", 64, signed=False)
SIZE = Type("size_t", "integer", 64, signed=False)
FLOAT = Type("float", "floating", 32)
DOUBLE = Type("double", "floating", 64)
INT_MAX = INT.maximum

_NAMED = {
    **{
        f"{u}int{bits}_t": Type(f"{u}int{bits}_t", "integer", bits, signed=not u)
        for u in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    **{
        n: Type(n, "integer", 64) for n in ("ssize_t", "ptrdiff_t", "intptr_t", "off_t", "intmax_t")
    },
    **{n: Type(n, "integer", 64, signed=False) for n in ("size_t", "uintptr_t", "uintmax_t")},
    "uint": UNSIGNED,
    "bool": BOOL,
    "float": FLOAT,
    "double": DOUBLE,
    "long double": Type("long double", "floating", 128),
    "void": Type("void", "void"),
}
_INTEGER_WORDS = frozenset({"signed", "unsigned", "char", "short", "int", "long"})
_IGNORED_WORDS = re.compile(
    r"\b(?:const|constexpr|volatile|typename|template|struct|class|enum|union|__restrict__)\b"
)


@lru_cache(maxsize=4096)
def builtin_type(name: str) -> Type | None:
    words = name.split()
    if not words or not _INTEGER_WORDS.issuperset(words):
        return _NAMED.get(name)
    bits = 64 if "long" in words else 16 if "short" in words else 8 if "char" in words else 32
    return Type(name, "integer", bits, signed="unsigned" not in words)


@lru_cache(maxsize=65536)
def words_of(spelling: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[A-Za-z_]\w*", spelling))


def promoted(type_: Type) -> Type:
    is_small = type_.kind in ("integer", "bool", "enum") and type_.bits < 32 and not type_.pointers
    return INT if is_small else type_


def common_type(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions."""
    left, right = promoted(left), promoted(right)
    if left.is_integer and right.is_integer:
        return left if (left.bits, not left.signed) >= (right.bits, not right.signed) else right
    numbers = [t for t in (left, right) if t.is_floating or t.is_integer]
    if len(numbers) == 2:
        return max(numbers, key=lambda t: (t.is_floating, t.bits))
    return left if left == right and left.kind == "parameter" else UNKNOWN


class Spelling(NamedTuple):
    """A type's text, taken apart: `a::b<int, T>*` has qualifier `a`, name `b` and two arguments."""

    qualifier: str
    name: str
    arguments: tuple[str, ...]
    pointers: int


@lru_cache(maxsize=65536)
def parse_spelling(text: str) -> Spelling:
    text = " ".join(_IGNORED_WORDS.sub(" ", text).split())
    depth = name_start = piece_start = pointers = 0
    name_end = len(text)
    arguments: list[str] = []
    for token in re.finditer(r"::|[<>(),*&]", text):
        mark, at = token[0], token.start()
        if mark in "<(":
            depth += 1
            if depth == 1:
                name_end, piece_start, arguments = min(name_end, at), at + 1, []
        elif depth == 1 and mark in ">),":
            arguments.append(text[piece_start:at].strip())
            piece_start, depth = at + 1, depth - (mark != ",")
        elif mark in ">)":
            depth -= 1
        elif depth == 0 and mark == "::":
            name_start, name_end, arguments = token.end(), len(text), []
        elif depth == 0:
            name_end, pointers = min(name_end, at), pointers + (mark == "*")
    qualifier = text[: max(name_start - 2, 0)].strip(": ")
    return Spelling(qualifier, text[name_start:name_end].strip(), tuple(arguments), pointers)
