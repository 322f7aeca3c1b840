"""What a guard is, and when two expressions are the same value."""

import re
from typing import NamedTuple

from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WIDE = r"(?:std::)?(?:u?int64_t|size_t|(?:unsigned)?long(?:long)?)"
_KEY_NOISE = re.compile(rf"static_cast<{_WIDE}>|\b{_WIDE}\b|[(){{}}]")
_WIDENED_NAME = re.compile(rf"static_cast<{_WIDE}>\(([\w.]+)\)|\({_WIDE}\)")
_MAX_KEY_LENGTH = 2000
# The key of every guard that has factors.
PRODUCTS = "*"


class Guard(NamedTuple):
    """From `start` to `end`, `subject operator bound` holds, or the subject is `otherwise`.

    With `factors` it is their product that is bounded, and the subject only holds them.
    `is_in_helper` says that the bound is written in another function.
    """

    start: int
    end: int
    operator: str
    bound: Node | int
    subject: Node
    otherwise: Node | None = None
    factors: tuple[Node, ...] = ()
    is_in_helper: bool = False


def key_of(node: Node) -> str:
    """Equal for spellings of one value that differ in spaces, outer parentheses and widening."""
    if node.end - node.start > _MAX_KEY_LENGTH:
        return ""
    if node.kind == "identifier":
        return node.code
    text = "".join(node.code.split()).replace("->", ".")
    # With one kind of operator, parentheses cannot change the value.
    if len(set(text) & set("+-*/%<?")) <= 1 + ("<" in text):
        return _KEY_NOISE.sub("", text)
    return _WIDENED_NAME.sub(r"\1", text)


def is_conditional(node: Node, top: Node) -> bool:
    """Whether running `top` might not evaluate `node`, or might do so repeatedly."""
    while node is not top and node.parent is not None:
        parent = node.parent
        if parent.kind == "binary_expression" and parent.operator in ("&&", "||", "and", "or"):
            if node.role == "right":
                return True
        elif parent.kind in shapes.LOOPS:
            if node.role not in ("initializer", "right"):
                return True
        elif (
            node.role in ("consequence", "alternative", "body")
            or parent.kind == "sizeof_expression"
        ):
            return True
        node = parent
    return False
