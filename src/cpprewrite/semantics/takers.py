"""A quick look at what takes a value. It saves typing most of a file's expressions.

It must let through every value for which `Flow.destination` could give a 32-bit type.
"""

from collections.abc import Container

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import STORING_METHODS
from cpprewrite.semantics.launch_wrappers import may_be_wrapper
from cpprewrite.semantics.project import ProjectView
from cpprewrite.semantics.typer import SEQUENCES
from cpprewrite.semantics.types import builtin_type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_LIBRARY_LISTS = tuple(f"functions.{k}" for k in ("narrow", "atomics", "launchers", "selecting"))
_ALL_POSITIONS = range(2**31)


class Takers:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._by_name: dict[str, Container[int]] = {}

    def may_be_narrow(self, value: Node) -> bool:
        """False only where what takes `value` is certainly no 32-bit integer."""
        parent, typer = value.parent, self._facts.typer
        if parent is None:
            return False
        if parent.kind == "init_declarator":
            name = shapes.declared_name(parent.children[0])[0]
            variable = self._facts.variable(name) if name else None
            return not variable or (
                not variable.is_deduced and typer.variable_type(variable).is_narrow
            )
        if parent.kind == "assignment_expression":
            return typer.type_of(parent.children[0]).is_narrow
        if parent.kind == "return_statement" and (function := parent.enclosing(*shapes.FUNCTIONS)):
            return typer.return_type(function).is_narrow
        return True

    def open_to_narrowing(self, listed: Node) -> list[Node]:
        """Of the values in a list, those that a 32-bit integer may take."""
        call, values = listed.parent, listed.children
        if not values or call is None or call.kind != "call_expression":
            return values
        positions = self._positions(call)
        return [each for n, each in enumerate(values) if n in positions] if positions else []

    def _positions(self, call: Node) -> Container[int]:
        facts, name = self._facts, shapes.callee_name(call)
        if not name or facts.view.oracle:
            return _ALL_POSITIONS
        if facts.variable(shapes.unparenthesized(call.children[0])):
            return _ALL_POSITIONS
        if shapes.as_cast(call) and facts.type_of(call).is_narrow:
            return _ALL_POSITIONS
        if name not in self._by_name:
            self._by_name[name] = facts.view.derived(_narrow_positions, name)
        return self._by_name[name]


def _narrow_positions(view: ProjectView, name: str) -> Container[int]:
    """Where any function of that name may have a 32-bit parameter."""
    is_library = name in STORING_METHODS or name in SEQUENCES or may_be_wrapper(name)
    if is_library or any(view.profile.lists(key, name) for key in _LIBRARY_LISTS):
        return _ALL_POSITIONS
    # An alias stands for the constructors of a class of another name.
    if any(parse_spelling(alias.type).name != name for alias in view.symbols(name, "alias")):
        return _ALL_POSITIONS
    parameters = {
        (position, parameter.type, function.template)
        for function in view.symbols(name, "function")
        for position, parameter in enumerate(function.parameters)
    }
    found = set()
    for position, spelled, template in parameters:
        _, type_name, _, pointers = parse_spelling(spelled)
        if not pointers and (type_name in template or view.derived(_may_name_narrow, type_name)):
            found.add(position)
    return found


def _may_name_narrow(view: ProjectView, name: str) -> bool:
    """Whether any chain of aliases and macros leads from the name to a 32-bit integer."""
    outside = {key.rpartition("::")[2] for key in view.profile.table("types")}
    names = [name]
    for each in names:
        if builtin := builtin_type(each):
            if builtin.is_narrow:
                return True
            continue
        if each in outside:
            return True
        for symbol in view.symbols(each, "alias", "macro"):
            _, target, _, pointers = parse_spelling(symbol.type or symbol.value)
            if not pointers and target in symbol.template:
                return True
            if not pointers and target not in names:
                names.append(target)
    return False
