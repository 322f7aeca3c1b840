"""The project's classes whose call operator takes a 32-bit number."""

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import symbol_context


def narrow_parameters(class_name: str, path: str, facts: Facts) -> list[tuple[Symbol, int, int]]:
    """The operator, the position and the limit of each. An overloaded operator gives none."""
    if not facts.view.symbols(class_name, "class"):
        return []
    names = facts.typer.names
    declared = names.members(class_name, "operator()", path, "function")
    if len({tuple(each.type for each in symbol.parameters) for symbol in declared}) != 1:
        return []
    symbol = declared[0]
    types = (names.resolve(each.type, symbol_context(symbol)) for each in symbol.parameters)
    return [(symbol, n, each.maximum) for n, each in enumerate(types) if each.is_narrow]
