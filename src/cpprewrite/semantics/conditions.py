"""Which `#if` branches hold a place, and whether a given build compiles them."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import CONDITIONALS, OPENING_CONDITIONALS, Directive
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

# The value of a macro in some build: 0 if it is not defined, None if that is unknown.
Macros = Callable[[str], int | None]
# The `#if` and `#elif` lines of one group, up to the line that opens the branch.
Branch = tuple[Directive, ...]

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


def branches_at(file: SourceFile, offset: int) -> list[Branch]:
    """Outermost first. An include guard is none."""
    stack: list[Branch] = []
    guards = set()
    for index, directive in enumerate(file.directives):
        if directive.end > offset:
            break
        if directive.name in OPENING_CONDITIONALS:
            stack.append((directive,))
            following = file.directives[index + 1 : index + 2]
            defined = [d.argument for d in following if d.name == "define"]
            if directive.name == "ifndef" and defined == [directive.argument]:
                guards.add(directive)
        elif directive.name == "endif":
            stack = stack[:-1]
        elif directive.name in CONDITIONALS and stack:
            stack[-1] += (directive,)
    return [branch for branch in stack if branch[-1] not in guards]


def may_compile(file: SourceFile, offset: int, macros: Macros) -> bool:
    """False only if the conditions around `offset` are known to leave it out."""
    return not any(
        _truth(taken, macros) is False or any(_truth(earlier, macros) for earlier in passed)
        for *passed, taken in branches_at(file, offset)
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
