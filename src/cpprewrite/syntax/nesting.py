"""Detects from tokens alone code that is nested too deep. Parsing it takes 300 times its size."""

import re

from cpprewrite.syntax.masking import LITERAL

# Below this size the parser finds out quickly enough.
_WORTH_A_SCAN = 256 * 1024
# Well past the depth that a tree may have, since tokens give only an estimate.
_SURELY_TOO_DEEP = 20_000

# Loosest first.
_OPERATORS = (
    "= ? += -= *= /= %= &= |= ^= <<= >>=",
    *("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", ". -> [ ::"),
)
_PRECEDENCE = {op: rank for rank, ops in enumerate(_OPERATORS) for op in ops.split()}
_TOKEN = re.compile(
    rf"{LITERAL}|\}}(?=\s*[-+*/%<>=&|^?.\[])(?P<operand>)|(?:\belse\s+)?\bif\b"
    r"|->|::|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[][(){};,.?]"
)


class _Bracket:
    """The chains that are open inside one pair of brackets."""

    __slots__ = ("branches", "chains")

    def __init__(self) -> None:
        self.branches = 0
        # The length of the current chain of operators, by their precedence.
        self.chains: dict[int, int] = {}


def is_too_deep(code: str) -> bool:
    """Whether the code is surely nested deeper than a tree may be.

    Each open bracket is a level, and so is each link in a chain of operators or of `else if`.
    """
    if len(code) < _WORTH_A_SCAN:
        return False
    brackets = [_Bracket()]
    for match in _TOKEN.finditer(code):
        token, inner, length = match[0], brackets[-1], 0
        if (rank := _PRECEDENCE.get(token)) is not None:
            # An operator ends the chains of those that bind tighter.
            inner.chains = {other: n for other, n in inner.chains.items() if other <= rank}
            length = inner.chains[rank] = inner.chains.get(rank, 0) + 1
        elif token in (";", ","):
            inner.chains = {}
        elif token.endswith("if"):
            length = inner.branches = 0 if token == "if" else inner.branches + 1
        elif token in (")", "]", "}") and len(brackets) > 1:
            brackets.pop()
            if token == "}" and match["operand"] is None:
                brackets[-1].chains = {}
        if token in ("(", "[", "{"):
            brackets.append(_Bracket())
        if len(brackets) + length > _SURELY_TOO_DEEP:
            return True
    return False
