"""C++ types as far as integer arithmetic needs them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.symbols import Symbol

UNKNOWN_WIDTH = -1
_HALF = re.compile(r"(?i)(__(nv_|hip_)?)?(half|b?float16)(_t)?")
_LONG_BITS = {"LP64": 64, "LLP64": 32}


# Never changed, but not frozen either: that would make each one four times as slow to create.
@dataclass(slots=True, unsafe_hash=True)
class Type:
    """A C++ type.

    `kind` is integer, bool, floating, void, class, enum, parameter (of a template) or unknown.
    `name` is unqualified. `alias` is the project's own alias that named the type, if one did.
    `scope` holds the namespaces and classes around a class, where they are known.
    `width` is that of a bit-field, which may be `UNKNOWN_WIDTH`, and 0 for anything else.
    An enum's `bits` and `signed` are those of its base, or, if it has no fixed one, of the type
    that it promotes to. Its `bits` are 0 if they rest on something that is out of view.
    """

    name: str
    kind: str
    bits: int = 0
    signed: bool = True
    pointers: int = 0
    arguments: tuple[Type, ...] = ()
    alias: Symbol | None = field(default=None, compare=False)
    scope: tuple[str, ...] | None = field(default=None, compare=False)
    width: int = 0
    is_scoped: bool = False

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
        """Whether it is a 32-bit integer."""
        return self.bits == 32 and self.kind == "integer" and not self.pointers

    @property
    def is_wide(self) -> bool:
        return self.bits >= 64 and self.kind == "integer" and not self.pointers

    @property
    def pointee_bytes(self) -> int:
        """The size of the number that it points to; 0 if that is not known."""
        bits = self.bits or 16 * bool(_HALF.fullmatch(self.name))
        return -(-bits // 8) if self.pointers == 1 else 0

    @property
    def maximum(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    @property
    def minimum(self) -> int:
        return -self.maximum - 1 if self.signed else 0

    @property
    def limits(self) -> tuple[int, int]:
        """The least and greatest value that it holds: for a bit-field, those of its width."""
        stored = replace(self, bits=self.width) if 0 < self.width < self.bits else self
        return stored.minimum, stored.maximum

    @property
    def declared(self) -> Type:
        """The type without a bit-field's width, as `auto` and a template parameter deduce it."""
        return replace(self, width=0) if self.width else self

    def converted(self, value: int) -> int:
        """What `value` becomes when it is converted to this integer type."""
        least, greatest = self.limits
        return (value - least) % (greatest - least + 1) + least

    def indirect(self, levels: int) -> Type:
        """A pointer to this type; with -1, what this pointer points to."""
        if not levels:
            return self
        return Type(
            self.name, self.kind, self.bits, self.signed, self.pointers + levels,
            self.arguments, self.alias, self.scope, 0, self.is_scoped,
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
        f"{u}int{least}{bits}_t": Type(f"{u}int{bits}_t", "integer", bits, signed=not u)
        for u in ("", "u")
        for least in ("", "_least")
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


_LIMIT_MACRO = re.compile(r"(U?)(INT|LONG|LLONG|SIZE|SHRT)(\d*)_(MAX|MIN)")


def bits_of_long(profile: Profile) -> int:
    """The width of `long` in the profile's data model."""
    model = profile.table("target").get("data_model", "LP64")
    if not isinstance(model, str) or model not in _LONG_BITS:
        raise CppRewriteError(f"unknown data model '{model}'; use {' or '.join(_LONG_BITS)}")
    return _LONG_BITS[model]


@lru_cache(maxsize=4096)
def builtin_type(name: str, long_bits: int = 64) -> Type | None:
    words = name.split()
    if not words or not _INTEGER_WORDS.issuperset(words):
        return _NAMED.get(name)
    if "long" in words:
        bits = long_bits if words.count("long") == 1 else 64
    else:
        bits = 16 if "short" in words else 8 if "char" in words else 32
    return Type(name, "integer", bits, signed="unsigned" not in words)


def limit_macro(name: str, long_bits: int = 64) -> tuple[Type, int] | None:
    """The type and value of `INT_MAX` and its kin."""
    parts = _LIMIT_MACRO.fullmatch(name)
    if not parts or parts[3] not in ("", "8", "16", "32", "64"):
        return None
    bits = int(parts[3] or {"INT": 32, "SHRT": 16, "LONG": long_bits}.get(parts[2], 64))
    type_ = _NAMED[f"{'u' * bool(parts[1] or parts[2] == 'SIZE')}int{bits}_t"]
    return promoted(type_), type_.maximum if parts[4] == "MAX" else type_.minimum


def first_holding(least: int, greatest: int) -> Type:
    """The first type, in the order of promotion, that holds both values."""
    fitting = (t for t in (INT, UNSIGNED, INT64) if t.minimum <= least and greatest <= t.maximum)
    return next(fitting, UINT64)


@lru_cache(maxsize=65536)
def words_of(spelling: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[A-Za-z_]\w*", spelling))


def promoted(type_: Type) -> Type:
    """The integral promotions. An enum whose base is out of view is taken to fit an `int`."""
    if type_.pointers or type_.is_scoped or type_.kind not in ("integer", "bool", "enum"):
        return type_
    if type_.bits < 32:
        return INT
    if type_.kind == "enum":
        return first_holding(type_.minimum, type_.maximum)
    if type_.width == UNKNOWN_WIDTH:
        return INT if type_.maximum == INT_MAX else UNKNOWN
    return first_holding(*type_.limits) if 0 < type_.width <= 32 else type_.declared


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
