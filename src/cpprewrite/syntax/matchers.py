"""Composable matchers with captures.

product = binary("*", left=capture("factor"), right=~literal())
(call("malloc", product) | subscript(index=product)).match(node)  # {"factor": node} or None
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Captures = dict[str, Node]


@dataclass(frozen=True)
class Matcher:
    """A test of a node, which gives its captures or None.

    `kinds` are the only node kinds that `match` can accept; None means any. With `is_kind_enough`
    it accepts all such nodes and captures nothing, so it need not be called.
    """

    match: Callable[[Node], Captures | None]
    kinds: frozenset[str] | None = None
    is_kind_enough: bool = False

    def __or__(self, other: Matcher) -> Matcher:
        def either(node: Node) -> Captures | None:
            captures = self.match(node)
            return other.match(node) if captures is None else captures

        unlimited = self.kinds is None or other.kinds is None
        return Matcher(
            either, None if unlimited else frozenset().union(self.kinds or (), other.kinds or ())
        )

    def __and__(self, other: Matcher) -> Matcher:
        return Matcher(lambda node: _all([(self, node), (other, node)]), self.kinds or other.kinds)

    def __invert__(self) -> Matcher:
        return where(lambda node: _all([(self, node)]) is None)

    def matches(self, node: Node) -> bool:
        return self.match(node) is not None

    def find_all(self, top: Node) -> Iterator[tuple[Node, Captures]]:
        for node in top.walk():
            if (captures := self.match(node)) is not None:
                yield node, captures


def _all(pairs: list[tuple[Matcher, Node | None]]) -> Captures | None:
    captures: Captures = {}
    for matcher, node in pairs:
        found = None if node is None else matcher.match(node)
        if found is None and node and (inner := shapes.unparenthesized(node)) is not node:
            found = matcher.match(inner)
        if found is None:
            return None
        captures |= found
    return captures


def where(predicate: Callable[[Node], object]) -> Matcher:
    return Matcher(lambda node: {} if predicate(node) else None)


ANY = where(lambda _: True)


def kind(*kinds: str, **fields: Matcher) -> Matcher:
    """A node of one of `kinds` whose fields match. It looks through parentheses around a field."""
    wanted = frozenset(kinds)

    def match(node: Node) -> Captures | None:
        if node.kind not in wanted:
            return None
        return (
            _all([(matcher, node.field(role)) for role, matcher in fields.items()])
            if fields
            else {}
        )

    return Matcher(match, wanted, is_kind_enough=not fields)


def capture(name: str, matcher: Matcher = ANY) -> Matcher:
    def match(node: Node) -> Captures | None:
        captures = matcher.match(node)
        return None if captures is None else {**captures, name: node}

    return Matcher(match, matcher.kinds)


def identifier(*names: str) -> Matcher:
    return kind("identifier") & where(lambda node: not names or node.code in names)


def literal() -> Matcher:
    return kind("number_literal")


def binary(*operators: str, left: Matcher = ANY, right: Matcher = ANY) -> Matcher:
    def match(node: Node) -> Captures | None:
        if node.kind != "binary_expression" or (operators and node.operator not in operators):
            return None
        if left is right is ANY:
            return {}
        return _all([(left, node.field("left")), (right, node.field("right"))])

    return Matcher(match, frozenset({"binary_expression"}))


def call(name: str | None = None, *arguments: Matcher) -> Matcher:
    """A call whose unqualified name is `name`. Given matchers, it has exactly those arguments."""

    def match(node: Node) -> Captures | None:
        if node.kind != "call_expression":
            return None
        # A search of the text rules out most calls sooner than finding their names would.
        if name and node.file.code.find(name, node.start, node.children[0].end) < 0:
            return None
        if name not in (None, shapes.callee_name(node)):
            return None
        actual = shapes.arguments(node)
        if arguments and len(actual) != len(arguments):
            return None
        return _all(list(zip(arguments, actual, strict=False)))

    return Matcher(match, frozenset({"call_expression"}))


def subscript(base: Matcher = ANY, index: Matcher = ANY) -> Matcher:
    indices = Matcher(lambda node: _all([(index, next(iter(node.children), None))]))
    return kind("subscript_expression", argument=base, indices=indices)


def inside(matcher: Matcher) -> Matcher:
    """A node with an ancestor that matches."""
    return Matcher(lambda node: _first(map(matcher.match, node.ancestors())))


def has(matcher: Matcher) -> Matcher:
    """A node that matches, or has a descendant that does."""
    return Matcher(lambda node: _first(map(matcher.match, node.walk())))


def _first(results: Iterator[Captures | None]) -> Captures | None:
    return next((captures for captures in results if captures is not None), None)
