"""Keeps a printf format in step with an argument that becomes 64-bit."""

import re

from cpprewrite.rewrite import spelling
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_CONVERSION = re.compile(
    rb"%%|%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?([a-zA-Z]|\"\s*\w+)"
)


def format_of(call: Node, argument: Node) -> Node | None:
    """The literal format that describes `argument`."""
    earlier = [node for node in shapes.arguments(call) if node.end <= argument.start]
    literals = (n for n in earlier if n.kind in ("string_literal", "concatenated_string"))
    return next((literal for literal in literals if "%" in literal.code), None)


def widen_conversion(fix: FixBuilder, literal: Node, argument: Node) -> None:
    """`%d` becomes `%lld`. The argument is cast, as `int64_t` is `long` on some systems only."""
    assert literal.parent is not None
    listed = literal.parent.children
    remaining = listed.index(argument) - listed.index(literal)
    for conversion in _CONVERSION.finditer(literal.file.data, literal.start, literal.end):
        if conversion[0] == b"%%":
            continue
        remaining -= 1 + (conversion[1] == b"*") + (conversion[2] == b"*")
        if remaining == 0 and not conversion[3] and conversion[4] in b"diuxXo":
            letter = conversion[4].decode()
            fix.replace_span(literal.file, conversion.start(4), conversion.end(4), f"ll{letter}")
            spelling.cast(fix, argument, "long long" if letter in "di" else "unsigned long long")
            return
        if remaining <= 0:
            break
    raise CannotFix("the format has no plain integer conversion for it")
