"""Whether an expression can be evaluated again, or earlier, with the same result."""

import re

from cpprewrite.rewrite.edits.macro_uses import body_of, macros_called
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITES = ("assignment_expression", "update_expression", "new_expression", "lambda_expression")
_ARITHMETIC = (
    "return_statement",
    "binary_expression",
    "parenthesized_expression",
    "conditional_expression",
    "number_literal",
)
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
    """Whether the node's own operation has a side effect, whatever its operands do."""
    if node.kind == "identifier" and node.role != "function" and node.code.isupper():
        return any(_MACRO_WITH_EFFECT.search(m.value) for m in facts.symbols(node.code, "macro"))
    if node.kind != "call_expression" or shapes.as_cast(node):
        return node.kind in _WRITES
    if (macros := macros_called(node, facts)) and all(_is_formula(m, facts) for m in macros):
        return False
    found = facts.typer.callees(node)
    methods = [callee for callee in found.symbols if callee.owner] if found.is_exact else []
    if any(facts.profile.lists(key, shapes.callee_name(node)) for key in _PURE_LISTS):
        return bool(methods) and all(_may_write(method, facts) for method in methods)
    if not methods:
        return not found.symbols or not all(_only_computes(each, facts) for each in found.symbols)
    return not all(_is_const(method, facts) for method in methods)


def _only_computes(function: Symbol, facts: Facts) -> bool:
    """Whether all that it does is return arithmetic on its parameters."""
    declaration = facts.provider(References).declaration_of(function)
    body = declaration.field("body") if declaration else None
    if body is None or [each.kind for each in body.children] != ["return_statement"]:
        return False
    return all(
        facts.type_of(node).is_integer and facts.variable(node) if node.kind == "identifier"
        else node.kind in _ARITHMETIC
        for node in body.children[0].walk()
    )  # fmt: skip


def _is_formula(macro: Symbol, facts: Facts) -> bool:
    body = body_of(macro, facts)
    return not (_MACRO_WITH_EFFECT.search(body) or re.search(r"[;{#]|<<", body))


def _is_const(method: Symbol, facts: Facts) -> bool:
    declaration = facts.provider(References).declaration_of(method)
    listed = shapes.parameter_list(declaration) if declaration else None
    return listed is not None and listed.file.code[listed.end :][:40].lstrip().startswith("const")


def _may_write(method: Symbol, facts: Facts) -> bool:
    """Whether a method that is named like a getter may write."""
    if "definition" not in method.flags or "static" in method.flags or _is_const(method, facts):
        return False
    function = facts.provider(References).declaration_of(method)
    body = function.children[-1].walk() if function else ()
    return any(node.kind in (*_WRITES, "call_expression") for node in body)
