"""Keeps a printf format in step with an argument that becomes 64-bit."""

import re

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.widening.plan import Plan
from cpprewrite.semantics.graph.destinations import Destination
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_CONVERSION = re.compile(
    rb"%%|%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?([a-zA-Z]|\"\s*\w+)"
)


def format_for(argument: Node, taker: Destination) -> Node | None:
    """The literal format that describes `argument`."""
    call, symbols = taker.node, taker.symbols
    is_variadic = any(s.parameters and s.parameters[-1].type == "..." for s in symbols)
    if call.kind != "call_expression" or (symbols and not is_variadic):
        return None
    earlier = [node for node in shapes.arguments(call) if node.end <= argument.start]
    literals = (n for n in earlier if n.kind in ("string_literal", "concatenated_string"))
    return next((literal for literal in literals if "%" in literal.code), None)


def widen_conversion(plan: Plan, literal: Node, argument: Node) -> None:
    """Turns `%d` into `%lld`, and casts the argument, since `int64_t` may be `long`."""
    conversion = _conversion_for(literal, argument)
    letter = conversion[4].decode()
    if conversion[3] or letter not in ("d", "i", "u", "x", "X", "o"):
        raise CannotFix("the format has no plain integer conversion for it")
    if (letter in "di") != plan.facts.type_of(argument).signed and (
        letter not in "diu" or plan.ranges.value(argument).low < 0
    ):
        raise CannotFix("the format reads its 32 bits with the other sign")
    span = conversion.span(4)
    plan.step(argument, lambda fix: fix.replace_span(literal.file, *span, f"ll{letter}"))
    plan.cast(argument, "long long" if letter in "di" else "unsigned long long")


def _conversion_for(literal: Node, argument: Node) -> re.Match[bytes]:
    listed = literal.parent.children if literal.parent else []
    if argument in listed and b"$" not in literal.file.data[literal.start : literal.end]:
        remaining = listed.index(argument) - listed.index(literal)
        for conversion in _CONVERSION.finditer(literal.file.data, literal.start, literal.end):
            if conversion[0] != b"%%":
                remaining -= 1 + (conversion[1] == b"*") + (conversion[2] == b"*")
                if remaining == 0:
                    return conversion
    raise CannotFix("the format has no conversion for it")
