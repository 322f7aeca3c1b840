"""Numbers that every reader knows by one name: constants of mathematics, masks and units."""

import math
import re

from cpprewrite.semantics.codecheck.meanings.site import (
    Meaning,
    Site,
    idiom,
    is_type_size,
    target_of,
)
from cpprewrite.semantics.codecheck.numbers import outermost_value
from cpprewrite.semantics.codecheck.usage import destination_of
from cpprewrite.semantics.codecheck.words import subject_of, words_of
from cpprewrite.syntax import shapes

_REALS = {
    math.pi: "pi",
    math.tau: "two pi",
    math.pi / 2: "half pi",
    math.pi / 4: "quarter pi",
    1 / math.pi: "inv pi",
    2 / math.pi: "two over pi",
    math.pi / 180: "radians per degree",
    180 / math.pi: "degrees per radian",
    math.e: "euler number",
    0.5772156649015329: "euler gamma",
    math.log(2): "ln2",
    math.log(10): "ln10",
    math.log(math.pi): "log pi",
    math.log(math.tau) / 2: "half log two pi",
    math.log2(math.e): "log2 e",
    math.log10(math.e): "log10 e",
    math.sqrt(2): "sqrt2",
    math.sqrt(3): "sqrt3",
    math.sqrt(0.5): "inv sqrt2",
    math.sqrt(math.pi): "sqrt pi",
    math.sqrt(math.tau): "sqrt two pi",
    1 / math.sqrt(math.tau): "inv sqrt two pi",
    1 / math.sqrt(math.pi): "inv sqrt pi",
    2 / math.sqrt(math.pi): "two over sqrt pi",
    math.sqrt(2 / math.pi): "sqrt two over pi",
    1 / 3: "one third",
    1 / 6: "one sixth",
    0.044715: "gelu cubic coeff",
    2.0**-23: "float epsilon",
    2.0**-52: "double epsilon",
    2.0**-126: "min normal float",
    (2 - 2.0**-23) * 2.0**127: "max float",
}
_LIMITS: dict[float, str] = {
    65504: "max float16",
    **{2 ** (bits - 1) - 1: f"max int{bits}" for bits in (8, 16, 32, 64)},
    **{-(2 ** (bits - 1)): f"min int{bits}" for bits in (8, 16, 32, 64)},
    **{2**bits - 1: f"max uint{bits}" for bits in (8, 16, 32, 64)},
    **{2**bits: f"uint{bits} range" for bits in (16, 32)},
}
# The widths of the exponent and of the mantissa.
_FORMATS = {"fp32": (8, 23), "fp16": (5, 10), "bf16": (8, 7), "fp64": (11, 52)}
_WARP = {
    ("/", 32): "warp size",
    ("%", 32): "warp size",
    ("&", 31): "lane mask",
    (">>", 5): "warp shift",
}
_BYTE_MASKS = {
    0xF0: "high nibble mask",
    0xFF00: "second byte mask",
    0xFF0000: "third byte mask",
    0xFF000000: "fourth byte mask",
    0xFFFF0000: "high 16 bits mask",
}
_HASH_CONSTANTS = {
    0x9E3779B9: "golden ratio hash",
    0x9E3779B97F4A7C15: "golden ratio hash64",
    0x01000193: "fnv prime",
    0x811C9DC5: "fnv offset basis",
    0x100000001B3: "fnv64 prime",
    0xCBF29CE484222325: "fnv64 offset basis",
}
_TIME_UNITS = ("s", "ms", "us", "ns")
_BITWISE = ("&", "|", "^")
_SMALL = 1e-3
_HUGE = 1e9


def from_idiom(site: Site) -> Meaning | None:
    if site.number.text.replace(" ", "").strip("uUlL") == "1024*1024" and site.operator:
        return idiom("bytes per mib", "the size of a MiB")
    if site.value is None:
        return None
    for source in (_warp, _bits, _real, _tolerance_or_extreme, _unit, _half_or_square, _limit):
        if meaning := source(site, site.value):
            return meaning
    return None


def _warp(site: Site, value: float) -> Meaning | None:
    loop = shapes.statement_of(site.node) if value == 16 and target_of(site.node) else None
    if loop and loop.kind == "for_statement" and re.search("(?i)shfl|shuffle", loop.code[:400]):
        return idiom("half warp size", "a reduction across a warp starts there")
    name = _WARP.get((site.operator, int(value))) if site.is_right else None
    if name and (
        site.other.code == "threadIdx.x"
        or subject_of(site.other) in (("tid",), ("thread", "id"))
        or not {"warp", "warps", "lane"}.isdisjoint(destination_of(site.node))
    ):
        return idiom(name, "it splits a thread's index into warp and lane")
    if (
        value == 2**32 - 1
        and site.usage.parameter[-1:] == ("mask",)
        and site.facts.on_device(site.node)
    ):
        return idiom("full warp mask", "it selects every lane")
    return None


def _real(site: Site, value: float) -> Meaning | None:
    digits = site.significant_digits
    if not site.is_floating or digits < 4:
        return None
    for exact, name in _REALS.items():
        if math.isclose(abs(value), exact, rel_tol=max(10.0 ** (1 - digits), 1e-7)):
            return idiom("neg " * (value < 0) + name, "its value")
    return None


def _bits(site: Site, value: float) -> Meaning | None:
    if site.is_floating or value < 0:
        return None
    pattern, is_hex = int(value), "x" in site.number.text.lower()
    for name, (exponent, mantissa) in _FORMATS.items() if is_hex else ():
        if pattern == (2**exponent - 1) << mantissa:
            part = "exponent mask" if site.operator == "&" else "infinity bits"
            return idiom(f"{name} {part}", "its bits")
        if pattern == (2 ** (exponent - 1) - 1) << mantissa and site.operator != "&":
            return idiom(f"{name} one bits", "its bits")
        if pattern == (2 ** (exponent + 1) - 1) << (mantissa - 1):
            return idiom(f"{name} nan bits", "its bits")
        if pattern == 2**mantissa - 1 and mantissa > 16:
            return idiom(f"{name} mantissa mask", "its bits")
    if pattern in _HASH_CONSTANTS:
        return idiom(_HASH_CONSTANTS[pattern], "its value")
    if site.operator in ("<<", ">>") and site.is_right:
        statement = shapes.statement_of(site.node)
        if (
            statement
            and "0x9e3779b9"
            in site.node.file.code[
                max(statement.start, site.node.start - 200) : site.node.start
            ].lower()
        ):
            side = "left" if site.operator == "<<" else "right"
            return idiom(f"hash {side} shift", "it mixes a hash")
        # `v |= v >> 8` is one step of a series.
        whole = outermost_value(site.parent).parent
        if (
            whole
            and whole.operator in ("|=", "^=", "|", "^")
            and whole.children[0].code == site.other.code
        ):
            return None
        names = {23: "fp32 mantissa bits", 52: "fp64 mantissa bits", 31: "sign bit shift"}
        # Only a shift that joins two parts shows the width of one.
        if whole and whole.operator == "|" and site.operator == "<<":
            names |= {8: "bits per byte", 16: "bits per half word", 32: "bits per word"}
        return idiom(names[pattern], "the width of the shift") if pattern in names else None
    if site.operator not in _BITWISE and not is_hex:
        return None
    for width in (16, 32, 64):
        if pattern == 2 ** (width - 1):
            return idiom(f"b{width} sign bit", "its bits")
        if pattern == 2 ** (width - 1) - 1 and site.operator == "&":
            return idiom(f"b{width} abs mask", "its bits")
    if site.operator == "&" and pattern in _BYTE_MASKS and is_hex:
        return idiom(_BYTE_MASKS[pattern], "its bits")
    if site.operator == "&" and is_hex and pattern & (pattern + 1) == 0:
        width = pattern.bit_length()
        return idiom(
            {4: "nibble mask", 8: "byte mask"}.get(width, f"low {width} bits mask"), "its bits"
        )
    return None


def _tolerance_or_extreme(site: Site, value: float) -> Meaning | None:
    if not site.is_floating:
        return None
    is_margin = site.operator in ("+", "-", *shapes.COMPARISONS) or site.usage.prefix == ("min",)
    if is_margin and 0 < value <= _SMALL and math.log10(value).is_integer():
        return idiom("epsilon", "a tiny power of ten")._replace(qualifier=site.usage.subject[-2:])
    target = target_of(site.node)
    words = " ".join(subject_of(target)) if target else ""
    sought = "max" if value < 0 else "min"
    if abs(value) >= _HUGE and (sought in words or "best" in words):
        meaning = idiom(f"initial {sought}", f"any value replaces it as the {sought}imum")
        return meaning._replace(qualifier=words_of(words))
    return None


def _unit(site: Site, value: float) -> Meaning | None:
    if site.operator in ("==", "!=") and value in (2, 4, 8, 16) and is_type_size(site.other):
        return idiom(f"b{int(value) * 8} type size", "it is compared with the size of a type")
    if site.operator not in ("*", "/"):
        return None
    target = target_of(outermost_value(site.parent))
    own, result = subject_of(site.other), subject_of(target) if target else ()
    around = {*own, *result}
    is_sizeof = site.other.kind == "sizeof_expression" and site.operator == "*" and site.is_right
    if value == 8 and (
        is_sizeof or (around & {"bit", "bits"} and around & {"byte", "bytes", "size"})
    ):
        return idiom("bits per byte", "it converts between bytes and bits")
    is_chained = any(
        n and n.operator == site.operator and n.children[-1].code == site.node.code
        for n in (site.other, site.parent.parent)
    )
    if value == 1024 and (is_chained or around & {"bytes", "nbytes", "kb", "kib", "mb"}):
        return idiom("bytes per kib", "it converts between bytes and KiB")
    units = sorted(_TIME_UNITS.index(word) for word in around.intersection(_TIME_UNITS))
    if len(units) == 2 and value == 1000 ** (units[1] - units[0]):
        return idiom(f"{_TIME_UNITS[units[1]]} per {_TIME_UNITS[units[0]]}", "the units of time")
    has_pi = any(
        "pi" in words_of(n.code[:80])
        for n in (site.other, site.parent.parent)
        if n
        and n.operator in ("", "*", "/")
        and not n.kind.endswith(("statement", "declarator", "list"))
    )
    if value == 180 and has_pi:
        return idiom("degrees per half turn", "it converts an angle")
    if value == 2 and site.operator == "*" and own[-1:] == ("pi",):
        return idiom("half turns per turn", "it makes a full turn of pi")
    if value == 2 and site.operator == "*" and "complex" in around:
        return idiom("parts per complex", "a complex number has two parts")
    is_padding = any(word.startswith(("pad", "halo", "border", "margin")) for word in own)
    if value == 2 and site.operator == "*" and is_padding and "size" not in own:
        return idiom("sides per axis", f"{shapes.quoted(site.other)} is on both sides")
    return None


def _half_or_square(site: Site, value: float) -> Meaning | None:
    name = shapes.callee_name(site.call).lower().strip("_") if site.call else ""
    position = site.parent.children.index(site.node) if name else 0
    if name in ("pow", "powf") and position == 1:
        powers: dict[float, str] = {2: "square", 3: "cube", 0.5: "sqrt", -0.5: "inv sqrt"}
        return (
            idiom(f"{powers[value]} exponent", f"the call of `{name}`") if value in powers else None
        )
    if name in ("pow", "powf", "log", "logf") and value in (2, 10):
        return idiom("binary base" if value == 2 else "decimal base", f"the call of `{name}`")
    if abs(value) == 0.5 and (site.operator == "*" or site.usage.parameter[-1:] == ("factor",)):
        return idiom("neg " * (value < 0) + "one half", "it halves")
    if value == 0.5 and site.operator in ("+", "-"):
        outer = outermost_value(site.parent)
        call = (
            outer.parent.parent if outer.parent and outer.parent.kind == "argument_list" else None
        )
        rounds = call is not None and shapes.callee_name(call).lower().startswith(
            ("floor", "ceil", "trunc")
        )
        if rounds or site.facts.type_of(outer).is_integer:
            return idiom("rounding offset", "the sum is cut to an integer")
        is_scaled_back = site.operator == "-" and site.other.operator == "*"
        if is_scaled_back or site.facts.type_of(site.other).is_integer:
            return idiom("center offset", "it moves an index to the middle of its cell")
    if value == 2 and site.is_right and site.operator == "/":
        return idiom("halving divisor", "it halves")
    if value == 2 and site.parent.operator == "*=":
        return idiom("doubling factor", "it doubles")
    if value == 2 and site.is_right and site.operator == "%":
        return idiom("parity modulus", "it tells odd from even")
    return None


def _limit(site: Site, value: float) -> Meaning | None:
    """Names the limit of an integer type. A small one counts only if it scales or clamps."""
    name = _LIMITS.get(value)
    is_clamp = site.call is not None and bool(site.usage.prefix)
    # Such as the limit of a grid's axis, or what rounds a mantissa.
    is_other = value in (2**16 - 1, 2**16, 2**32) and site.operator in shapes.COMPARISONS
    if (
        name
        and not is_other
        and site.operator != "+"
        and (abs(value) > 255 or is_clamp or site.is_floating)
    ):
        return idiom(name, "its value")
    return None
