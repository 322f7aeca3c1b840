"""Whether a reference is bound to a value, which tells a named constant from a literal."""

import re
from typing import Literal

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import builtin_type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Binding = Literal["never", "maybe", "changes"]

_FORWARDING = re.compile(r"push_(back|front)|push|(try_)?emplace\w*|make_\w+|forward\w*|move|bind")


def binding_of(node: Node, facts: Facts) -> Binding:
    """`changes`: an lvalue in the place of `node` picks another overload or instantiation."""
    node = shapes.with_parentheses(node)
    parent = node.parent
    if parent is None:
        return "never"
    if parent.kind == "conditional_expression" and node.role != "condition":
        return binding_of(parent, facts)
    if parent.kind == "argument_list" and parent.parent:
        return _as_argument(parent.children.index(node), parent.parent, facts)
    if parent.kind == "decltype":
        return "changes"
    if parent.kind == "init_declarator":
        if "&" not in shapes.declared_name(parent)[1]:
            return "never"
        return "changes" if "&&" in parent.children[0].code else "maybe"
    if parent.kind == "subscript_argument_list" and parent.parent:
        other = parent.parent.children[0]
    elif parent.kind in ("binary_expression", "assignment_expression"):
        other = parent.children[-1 if node.role == "left" else 0]
    else:
        return "never"
    type_ = facts.type_of(other)
    if type_.pointers or type_.name in ("vector", "array"):
        return "never"
    is_class = type_.kind == "class" or (not type_.is_known and facts.on_device(node))
    return "maybe" if is_class else "never"


def _as_argument(position: int, call: Node, facts: Facts) -> Binding:
    name = shapes.callee_name(call)
    if shapes.as_cast(call) or facts.symbols(name, "macro"):
        return "never"
    if _FORWARDING.fullmatch(name) and not facts.symbols(name, "function"):
        return "changes"
    callees = facts.typer.callees(call)
    types = [
        symbol.parameters[min(position, len(symbol.parameters) - 1)].type
        for symbol in callees.symbols
        if symbol.parameters
    ]
    if not types or not callees.is_exact:
        is_scalar = call.kind != "call_expression" and (
            facts.typer.constructed_type(call).name == "dim3"
            or builtin_type(facts.typer.constructed_type(call).name)
        )
        return "never" if is_scalar else "maybe"
    references = [type_ for type_ in types if "&" in type_]
    if any(not type_.startswith("const ") for type_ in references):
        return "changes"
    return "maybe" if references else "never"
