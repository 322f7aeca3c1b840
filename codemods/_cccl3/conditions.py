"""Whether a given build compiles the `#if` branches around a place."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from cpprewrite.api import Directive, Node, SourceFile, layout, parse_expression, shapes

# The value of a macro in some build: 0 if it is not defined, None if that is unknown.
Macros = Callable[[str], int | None]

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
