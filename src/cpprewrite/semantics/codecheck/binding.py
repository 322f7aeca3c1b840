"""Where C++ tells a named constant from a literal: in binding a reference, and in parsing."""

import re
from typing import Literal

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import builtin_type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Binding = Literal["never", "maybe", "changes"]

_DECLARATOR_LIKE = ("call_expression", "subscript_expression", "assignment_expression")
_FORWARDING = re.compile(r"push_(back|front)|push|(try_)?emplace\w*|make_\w+|forward\w*|move|bind")


def binding_of(node: Node, facts: Facts) -> Binding:
    """Whether a name in the place of `node` would be bound to a reference.

    `changes`: an lvalue in the place of `node` picks another overload or instantiation.
    """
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


def would_be_declared(node: Node, facts: Facts) -> bool:
    """Whether a name in its place makes a declaration: `Op(N)(x);`, or `Box b(Size(N));`."""
    listed = shapes.with_parentheses(node).parent
    call = listed.parent if listed and listed.kind == "argument_list" else None
    if call is None or not _may_construct(call, facts):
        return False
    outer = call
    while (
        outer.parent and outer.parent.start == call.start and outer.parent.kind in _DECLARATOR_LIKE
    ):
        outer = outer.parent
    holder = outer.parent
    if holder and holder.kind == "expression_statement":
        # On its own, `f(2);` with an `f` out of view calls a function.
        return outer is not call or bool(facts.symbols(shapes.callee_name(call), "class", "alias"))
    return bool(
        holder
        and holder.parent
        and holder.parent.kind == "init_declarator"
        and holder.kind == "argument_list"
        and all(_may_construct(argument, facts) for argument in holder.children)
    )


def _may_construct(call: Node, facts: Facts) -> bool:
    """Whether it is `T(x)` or `T()`, where `T` may be a type."""
    if call.kind != "call_expression" or len(shapes.arguments(call)) > 1 or shapes.receiver(call):
        return False
    name = shapes.callee_name(call)
    if facts.symbols(name, "class", "alias"):
        return True
    is_known = name.endswith("_cast") or facts.symbols(name, "function", "macro")
    return bool(name) and not is_known and not facts.variable(call.children[0])
