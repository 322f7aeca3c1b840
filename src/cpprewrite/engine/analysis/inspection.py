"""Shows the tree and the facts at a place, as a codemod would meet them."""

import re
from collections.abc import Iterator

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_NODES = 300
_EXPRESSION = re.compile(r"\w+_(expression|literal)|(qualified_)?identifier|this|true|false")


def parse_location(text: str) -> tuple[str, int, int | None]:
    parts = re.fullmatch(r"(.+?):([0-9]{1,9})(?::([0-9]{1,9}))?:?", text, re.DOTALL)
    if not parts:
        raise CppRewriteError(f"'{text}' is not FILE:LINE or FILE:LINE:COLUMN")
    return parts[1], int(parts[2]), int(parts[3]) if parts[3] else None


def describe_place(file: SourceFile, facts: Facts, line: int, column: int | None) -> Iterator[str]:
    """The lines that `inspect` prints for a place.

    With a column they show its statement, with a `>` at its node; else all that starts on the line.
    """
    start, end = span_at(file, line, column)
    if not file.is_parsed(start, end):
        yield "This code does not parse, so no rule reports on it or edits it."
    focus = file.node_at(start)
    if column is None:
        tops = list(_starting_within(file.root, start, end)) or [focus]
    else:
        tops = [shapes.statement_of(focus) or _declaration_of(focus)]
    if not file.code[start:end].strip() and (column is None or focus is tops[0]):
        yield "No node is here: the tree holds no comment, attribute macro, #include or #define."
        return
    yield "in: " + " > ".join(node.kind for node in reversed(list(tops[0].ancestors())))
    if function := focus.enclosing("function_definition"):
        throws = "may throw" if facts.may_throw(focus) else "may not throw"
        space = facts.execution_space(focus)
        yield f"function: {shapes.function_name(function)} ({space}, {throws})"
    pending = [(top, 0) for top in reversed(tops)]
    for _ in range(_MAX_NODES):
        if not pending:
            return
        node, depth = pending.pop()
        mark = ">" if column is not None and node is focus else " "
        yield f"{mark} {'  ' * depth}{_described(node, facts)}"
        # A body would bury the line that was asked about.
        if node.role not in ("body", "consequence", "alternative") or node.end <= end:
            pending += [(child, depth + 1) for child in reversed(node.children)]
    yield f"(cut after {_MAX_NODES} nodes)"


def span_at(file: SourceFile, line: int, column: int | None) -> tuple[int, int]:
    """The span of the byte at the column; without one, of the line less its indentation."""
    lines = file.data.removesuffix(b"\n").split(b"\n")
    if not 1 <= line <= len(lines):
        raise CppRewriteError(f"{file.path} has lines 1 to {len(lines)}, not {line}")
    first = sum(map(len, lines[: line - 1])) + line - 1
    end = first + len(lines[line - 1].rstrip(b"\r"))
    start = file.line_start(end)
    text = file.text(start, end)
    if column is not None and not 1 <= column <= len(text):
        raise CppRewriteError(f"{file.path}:{line} has {len(text)} columns, so none is {column}")
    skipped = len(text) - len(text.lstrip()) if column is None else column - 1
    start += len(text[:skipped].encode(errors="surrogateescape"))
    return start, end if column is None else start + 1


def _starting_within(node: Node, start: int, end: int) -> Iterator[Node]:
    for child in node.children:
        if start <= child.start < end:
            yield child
        elif child.start < start < child.end:
            yield from _starting_within(child, start, end)


def _declaration_of(node: Node) -> Node:
    holders = ("translation_unit", "declaration_list", "field_declaration_list", *shapes.BRANCHES)
    while node.parent is not None and node.parent.kind not in holders:
        node = node.parent
    return node


def _described(node: Node, facts: Facts) -> str:
    words = [f"{node.role}:" * bool(node.role), node.kind, node.operator, shapes.quoted(node)]
    is_callee = node.role == "function"
    if _EXPRESSION.fullmatch(node.kind) and not is_callee and not _names_a_function(node):
        type_ = facts.type_of(node)
        sign = "signed" if type_.signed else "unsigned"
        words += ["type", str(type_), f"({type_.bits}-bit, {sign})" * type_.is_integer]
    variable = facts.variable(node)
    if variable and variable.node is not node:
        words.append(f"declared on line {variable.node.line}")
    elif node.kind == "call_expression" and (callees := facts.typer.callees(node).symbols):
        words.append(f"calls {callees[0].path}:{callees[0].line}")
    return " ".join(filter(None, words))


def _names_a_function(node: Node) -> bool:
    parent = node.parent
    return parent is not None and (parent.kind == "function_declarator" or node.role == "name")
