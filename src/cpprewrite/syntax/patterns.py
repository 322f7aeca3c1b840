"""Matchers written as C++ with holes: `$X` is one node, `$X...` a run of them, `$_` anything."""

import re
from collections.abc import Iterator

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax import shapes
from cpprewrite.syntax.matchers import Captures, Matcher
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

HOLE = re.compile(r"\$([A-Za-z_]\w*)(\.\.\.)?")
_LITERAL = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+'"""
_LITERAL_OR_HOLE = re.compile(rf"{_LITERAL}|{HOLE.pattern}")
_TOKEN = re.compile(rf"{_LITERAL}|\w+|\S")
_PLACEHOLDER = re.compile(r"hole(s?)__(\w+)")
# The kind of the node that a `$X...` hole captures. Its children are the nodes of the run.
RUN = "run"


def tokens(code: str) -> list[str]:
    return _TOKEN.findall(code)


class Snippet:
    """An expression or statements with holes, parsed."""

    def __init__(self, text: str) -> None:
        code = _LITERAL_OR_HOLE.sub(
            lambda m: f"hole{'s' * bool(m[2])}__{m[1]}" if m[1] else m[0], text.strip()
        )
        expression = parse_expression(code) if code and code[-1] != ";" else None
        self.is_expression = expression is not None
        self.nodes = [expression] if expression else _statements(code, text)
        self.holes = [hole for node in self.nodes for hole in _holes_under(node)]
        if len(self.holes) != sum(bool(m[1]) for m in _LITERAL_OR_HOLE.finditer(text)):
            raise CppRewriteError(f"`{shapes.one_line(text)}`: a hole must stand for a whole node")

    @property
    def names(self) -> list[str]:
        """The names of the holes, once for each use."""
        return [hole_name(hole) for hole in self.holes]


def _statements(code: str, text: str) -> list[Node]:
    file = SourceFile("", f"void f() {{{code}\n}}".encode(errors="surrogateescape"))
    body = file.root.children[0].field("body") if len(file.root.children) == 1 else None
    if file.unparsed or file.directives or body is None or code[-1:] not in ";}":
        raise CppRewriteError(f"`{shapes.one_line(text)}` is no C++ expression or statement")
    return body.children


def hole_name(node: Node) -> str:
    placeholder = _PLACEHOLDER.fullmatch(node.code)
    return placeholder[2] if placeholder else ""


def is_run(hole: Node) -> bool:
    return bool(hole_name(hole)) and hole.code.startswith("holes")


def _holes_under(node: Node) -> Iterator[Node]:
    if hole_name(node):
        yield node
    else:
        for child in node.children:
            yield from _holes_under(child)


def pattern(text: str) -> Matcher:
    """A matcher for code that reads as `text`, whatever its spacing, comments and parentheses.

    Each hole is captured under its name. A hole that is used twice must hold the same code.
    """
    snippet = Snippet(text)
    if len(snippet.nodes) != 1:
        raise CppRewriteError(f"`{shapes.one_line(text)}` must be one expression or one statement")
    return matcher_of(snippet.nodes[0])


def matcher_of(model: Node) -> Matcher:
    model = model if model.kind.endswith("statement") else shapes.unparenthesized(model)

    def match(node: Node) -> Captures | None:
        captures: Captures = {}
        is_alike = hole_name(model) or node.kind == model.kind
        return captures if is_alike and _matches(model, node, captures) else None

    return Matcher(match, None if hole_name(model) else frozenset({model.kind}))


def _matches(model: Node, node: Node, captures: Captures) -> bool:
    if name := hole_name(model):
        return _bind(name, node, captures)
    if model.kind == "parenthesized_expression":
        return _matches(model.children[-1], _bare(node), captures)
    node = _bare(node)
    if not model.children or not any(True for _ in _holes_under(model)):
        return tokens(model.code) == tokens(node.code)
    if model.kind == node.kind == "sizeof_expression":
        # A hole there reads as a value, but may stand for a type.
        return _matches(model.children[-1], node.children[-1], captures)
    return (
        model.kind == node.kind
        and _own_tokens(model) == _own_tokens(node)
        and _all_match(model.children, node.children, node, captures)
    )


def _bare(node: Node) -> Node:
    return shapes.unparenthesized(node) if node.kind == "parenthesized_expression" else node


def _bind(name: str, node: Node, captures: Captures) -> bool:
    if name == "_":
        return True
    earlier = captures.setdefault(name, node)
    return earlier is node or tokens(_bare(earlier).text) == tokens(_bare(node).text)


def _own_tokens(node: Node) -> list[str]:
    """The node's tokens that no child covers (keywords, operators, brackets), less commas."""
    edges = [node.start, *(e for c in node.children for e in (c.start, c.end)), node.end]
    gaps = (node.file.code[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [token for token in tokens(" ".join(gaps)) if token != ","]


def _all_match(models: list[Node], nodes: list[Node], parent: Node, captures: Captures) -> bool:
    if not models:
        return not nodes
    first, rest = models[0], models[1:]
    if not is_run(first):
        return (
            bool(nodes)
            and _matches(first, nodes[0], captures)
            and _all_match(rest, nodes[1:], parent, captures)
        )
    for count in range(len(nodes) + 1):
        start = nodes[0].start if nodes else parent.end - 1
        run = Node(parent.file, RUN, start, nodes[count - 1].end if count else start, parent, None)
        run.children, attempt = nodes[:count], dict(captures)
        if _bind(hole_name(first), run, attempt) and _all_match(
            rest, nodes[count:], parent, attempt
        ):
            captures.update(attempt)
            return True
    return False
