"""What the declaration of a function or an operator says of the argument that it is given."""

import re

from cpprewrite.rewrite.edits.hidden_uses import HiddenUses
from cpprewrite.semantics.graph.destinations import Destination, Flow, To
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import symbol_context
from cpprewrite.semantics.typesys.types import Type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITABLE_REFERENCE = re.compile(r"(?!const )[^&]*&+")
_ATOMIC = re.compile(r"atomic[A-Z]\w*")


def is_writable_reference(spelled: str) -> bool:
    """Whether a parameter's type is a non-const reference. A pack is not."""
    return _WRITABLE_REFERENCE.fullmatch(spelled) is not None


def may_bind_reference(facts: Facts, node: Node, taker: Destination) -> bool:
    """Whether the callee needs the variable that `node` names, and not just its value."""
    if not shapes.is_lvalue(node) or not facts.type_of(node).is_narrow:
        return False
    name = shapes.callee_name(taker.node)
    if facts.profile.lists("functions.by_reference", name) or name == "addressof":
        return True
    taken = [_type_at(symbol, taker.position) for symbol in taker.symbols]
    if _may_come_back(facts, taker, taken) and _is_held_by_reference(facts, taker.node):
        return True
    is_constant = any(
        (v := facts.variable(each)) and v.spelling.startswith("const ")
        for each in shapes.alternatives(node)
    )
    # A constructor may keep even a constant reference, and see later writes through it.
    is_kept = any(s.name == s.owner for s in taker.symbols) and any("&" in t for t in taken)
    return not is_constant and (is_kept or any(map(is_writable_reference, taken)))


def _may_come_back(facts: Facts, taker: Destination, taken: list[str]) -> bool:
    """Whether the result may refer to the argument, as that of `std::min` does."""
    if not taker.symbols:
        return facts.profile.lists("functions.selecting", shapes.callee_name(taker.node))
    return any("&" in each for each in taken) and any("&" in each.type for each in taker.symbols)


def _is_held_by_reference(facts: Facts, call: Node) -> bool:
    """Whether a reference to its result outlives the statement, which a converted copy does not."""
    flow = facts.provider(Flow)
    taker = flow.destination(shapes.with_parentheses(call))
    if taker.to is To.PARAMETER and _may_come_back(facts, taker, ["&"]):
        return _is_held_by_reference(facts, taker.node)
    if taker.to is To.RESULT:
        return "&" in shapes.declared_name(taker.node.field("declarator"))[1]
    variable = taker.variable
    return bool(variable and variable.is_reference and variable.declaration.contains(call))


def is_unused(taker: Destination, facts: Facts) -> bool:
    """Whether it is a parameter that no definition of the function mentions again.

    A function that reads none of its parameters is a stub, and stands for one that does.
    """
    if taker.to is not To.PARAMETER or any("extern_c" in each.flags for each in taker.symbols):
        return False
    parameters_at = facts.provider(References).parameters_at
    found = [parameters_at(callee, taker.position) for callee in taker.symbols]
    reason = facts.provider(HiddenUses).reason
    is_read = (
        each.uses or reason(each) or _is_stub(each.scope, facts)
        for parameters in found
        for each in parameters
    )
    return bool(found) and all(found) and not any(is_read)


def _is_stub(function: Node, facts: Facts) -> bool:
    found = facts.scopes.locals_at(function)
    return not any(each.is_parameter and each.uses for each in (found.variables if found else ()))


def _type_at(function: Symbol, position: int) -> str:
    parameters = function.parameters
    return parameters[min(position, len(parameters) - 1)].type if parameters else ""


def operator_parameters(
    facts: Facts, node: Node, other: Node, operator: str
) -> list[tuple[str, Type]]:
    """The spelling and type of what takes `node`, in each overload for the class of `other`."""
    owner, names, name = facts.type_of(other), facts.typer.names, f"operator{operator}"
    if owner.kind != "class":
        return []
    side = int(node.start > other.start)
    members = names.members_of(owner, name, node.file.path, "function") if side else []
    found = [(each, each.parameters[0].type) for each in members if len(each.parameters) == 1]
    found += [
        (each, each.parameters[side].type)
        for each in facts.symbols(name, "function")
        if len(each.parameters) == 2
        and parse_spelling(each.parameters[1 - side].type).name == owner.name
    ]
    bound = names.class_bindings(owner)
    return [(text, names.resolve(text, symbol_context(each, bound))) for each, text in found]


def atomic_operand(facts: Facts, taker: Destination) -> Type | None:
    """The type that a CUDA atomic takes, which its address decides."""
    if taker.symbols or not _ATOMIC.fullmatch(shapes.callee_name(taker.node)):
        return None
    address = facts.type_of(shapes.arguments(taker.node)[0])
    return address.indirect(-1) if address.pointers == 1 else None


def is_view(facts: Facts, call: Node) -> bool:
    """Whether it calls a view, or a method or constructor of one: these take 64-bit coordinates."""
    if call.kind != "call_expression":
        made = facts.typer.constructed_type(call)
        written = (call.parent or call).field("type") if call.kind == "init_declarator" else None
        is_narrow = any(argument.is_narrow for argument in made.arguments)
        return written is not None and not is_narrow and _names_view(facts, written.code)
    root = call
    while root.kind in ("call_expression", "field_expression"):
        root = root.children[0]
    for _ in range(4):
        variable = facts.variable(root)
        if variable is None:
            break
        root = variable.initializer if variable.is_deduced and variable.initializer else root
        if _names_view(facts, f"{variable.spelling} {root.code.partition('(')[0]}"):
            return True
        while root.kind in ("call_expression", "field_expression"):
            root = root.children[0]
    return False


def _names_view(facts: Facts, text: str) -> bool:
    words = re.findall(r"\w+", text)
    return any(facts.profile.lists("sizes.view_types", word) for word in words)
