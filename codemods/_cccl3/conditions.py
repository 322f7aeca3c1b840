"""Whether a given build compiles the `#if` branches around a place."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from cpprewrite.api import Directive, Node, SourceFile, layout, parse_expression, shapes

from .catalog import version_of

# The value of a macro in some build: 0 if it is not defined, None if that is unknown.
Macros = Callable[[str], int | None]

HIP_MACRO = re.compile(r"(?:\w*_)?(?:HIP|HIPCC|ROCM)(?:_*|_PLATFORM_(?:AMD|HCC)__)")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


def with_cccl(version: str, macro: str) -> int | None:
    major, minor = version_of(version)
    values = {
        **dict.fromkeys(("CUB_VERSION", "THRUST_VERSION"), major * 100_000 + minor * 100 + 1),
        **{f"{name}_MAJOR_VERSION": major for name in ("CUB", "THRUST", "CCCL")},
        **{f"{name}_MINOR_VERSION": minor for name in ("CUB", "THRUST", "CCCL") if minor},
        **dict.fromkeys(("CUDA_VERSION", "CUDART_VERSION"), (major + 10) * 1000 + minor * 10),
        "CCCL_VERSION": major * 1_000_000 + minor * 1000 + 1,
        "__CUDACC_VER_MAJOR__": major + 10,
    }
    return 0 if HIP_MACRO.fullmatch(macro) else values.get(macro)


def with_hip(macro: str) -> int | None:
    return 0 if macro == "__NVCC__" else 1 if macro == "__HIPCC__" else _is_hip(macro)


def _is_hip(macro: str) -> int | None:
    return 1 if HIP_MACRO.fullmatch(macro) and "PLATFORM" not in macro else None


def may_compile(file: SourceFile, offset: int, macros: Macros) -> bool:
    """Whether a build may compile `offset`: false only if its conditions surely exclude it."""
    return not any(
        _truth(taken, macros) is False or any(_truth(earlier, macros) for earlier in passed)
        for *passed, taken in layout.branches_of(file).at(offset)
    )


def _truth(directive: Directive, macros: Macros) -> bool | None:
    if directive.name == "else":
        return True
    condition = _parsed("!" * directive.name.endswith("ndef") + directive.argument)
    value = _value(condition, macros) if condition else None
    return None if value is None else bool(value)


@lru_cache(maxsize=1024)
def _parsed(condition: str) -> Node | None:
    # A macro that is defined has a value other than 0 here, so `defined X` can read as `X`.
    return parse_expression(re.sub(r"\bdefined\b(?:\s*\(\s*(\w+)\s*\))?", r" \1", condition))


def _value(node: Node, macros: Macros) -> int | None:
    node = shapes.unparenthesized(node)
    if node.kind == "identifier":
        return macros(node.code)
    if literal := shapes.integer_literal(node):
        return literal[0]
    values = [_value(child, macros) for child in node.children] if node.operator else []
    if node.operator == "&&" and 0 in values:
        return 0
    if node.operator == "||" and any(values):
        return 1
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    if node.operator in ("!", "&&", "||"):
        return not known[0] if node.operator == "!" else all(known)
    is_known = node.operator in _OPERATORS and len(known) == 2
    return _OPERATORS[node.operator](*known) if is_known else None
