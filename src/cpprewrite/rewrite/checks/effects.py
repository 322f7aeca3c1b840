"""Whether an expression can be evaluated again, or earlier, with the same result."""

import re

from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITES = ("assignment_expression", "update_expression", "new_expression", "lambda_expression")
_PURE_LISTS = (
    "functions.pure",
    "functions.selecting",
    "functions.dividing",
    "functions.rounding",
    "sizes.counts",
    "sizes.extents",
    "sizes.shapes",
    "checks.casts",
    "checks.launch",
)
_MACRO_WITH_EFFECT = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|\b(?!sizeof)\w+\s*\(")


def is_pure(node: Node, facts: Facts) -> bool:
    """Whether evaluating it twice is the same as evaluating it once."""
    return not any(has_effect(part, facts) for part in node.walk())


def has_effect(node: Node, facts: Facts) -> bool:
    """Of the node's own operation, whatever its operands do."""
    if node.kind == "identifier" and node.role != "function" and node.code.isupper():
        return any(_MACRO_WITH_EFFECT.search(m.value) for m in facts.symbols(node.code, "macro"))
    if node.kind != "call_expression" or shapes.as_cast(node):
        return node.kind in _WRITES
    found = facts.typer.callees(node)
    methods = [callee for callee in found.symbols if callee.owner] if found.is_exact else []
    if any(facts.profile.lists(key, shapes.callee_name(node)) for key in _PURE_LISTS):
        return bool(methods) and all(_may_write(method, facts) for method in methods)
    return not methods or not all(_is_const(method, facts) for method in methods)


def _is_const(method: Symbol, facts: Facts) -> bool:
    declaration = facts.provider(References).declaration_of(method)
    listed = shapes.parameter_list(declaration) if declaration else None
    return listed is not None and listed.file.code[listed.end :][:40].lstrip().startswith("const")


def _may_write(method: Symbol, facts: Facts) -> bool:
    """For one that is named like a getter."""
    if "definition" not in method.flags or "static" in method.flags or _is_const(method, facts):
        return False
    function = facts.provider(References).declaration_of(method)
    body = function.children[-1].walk() if function else ()
    return any(node.kind in (*_WRITES, "call_expression") for node in body)
