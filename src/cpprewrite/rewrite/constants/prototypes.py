"""Finds a parameter's extent again in the header that declares the function."""

from cpprewrite.semantics.codecheck.numbers import Number, function_around
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import namespaces_of
from cpprewrite.syntax.tree import Node, is_header


def in_prototype(number: Number, facts: Facts) -> Node | None:
    """The same literal of the same parameter, in an included header."""
    node = number.node
    parameter = node.enclosing("parameter_declaration", "optional_parameter_declaration")
    function = node.enclosing("function_definition")
    if parameter is None or function is None or function_around(node):
        return None
    own = shapes.parameters(function)
    if parameter not in own:
        return None
    owner, includes = owner_of(function), facts.view.includes(node.file.path)
    for symbol in facts.symbols(shapes.function_name(function), "function"):
        is_included = is_header(symbol.path) and f"/{symbol.path}".endswith(includes)
        if not is_included or "definition" in symbol.flags or symbol.owner != owner:
            continue
        if not owner and symbol.scope != namespaces_of(function):
            continue
        name = facts.view.name_node(symbol)
        declarator = name.enclosing("function_declarator") if name else None
        theirs = shapes.parameters(declarator) if declarator else []
        if len(theirs) == len(own):
            pairs = zip(
                _alike(parameter, node), _alike(theirs[own.index(parameter)], node), strict=False
            )
            if found := next((other for mine, other in pairs if mine is node), None):
                return found
    return None


def _alike(parameter: Node, number: Node) -> list[Node]:
    return [
        node for node in parameter.walk() if (node.kind, node.code) == (number.kind, number.code)
    ]
