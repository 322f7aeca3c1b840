"""A quick look at what takes a value. It saves typing most of a file's expressions.

It must let through every value for which `Flow.destination` could give a 32-bit type.
"""

from collections.abc import Container

from cpprewrite.semantics.flow import STORING_METHODS
from cpprewrite.semantics.launch_wrappers import may_be_wrapper
from cpprewrite.semantics.project.libraries import library_functions
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.typer import SEQUENCES
from cpprewrite.semantics.typesys.types import bits_of_long, builtin_type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_LIBRARY_LISTS = tuple(f"functions.{k}" for k in ("narrow", "atomics", "launchers", "selecting"))
_ANY = range(2**31)


class Takers:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._by_name: dict[str, Container[int]] = {}
        self._by_spelling: dict[str, Container[int]] = {}

    def may_be_narrow(self, value: Node) -> bool:
        """False only where what takes `value` is certainly no 32-bit integer."""
        parent, typer = value.parent, self._facts.typer
        if parent is None:
            return False
        if parent.kind == "init_declarator":
            name = shapes.declared_name(parent.children[0])[0]
            variable = self._facts.variable(name) if name else None
            if variable is None or variable.is_deduced:
                return variable is None
            may_be = 32 in self._widths(variable.spelling, value)
            return may_be and typer.variable_type(variable).is_narrow
        if parent.kind == "assignment_expression":
            target = parent.children[0]
            return self.may_have(32, target) and typer.type_of(target).is_narrow
        if parent.kind == "return_statement" and (function := parent.enclosing(*shapes.FUNCTIONS)):
            return self._may_return_narrow(function) and typer.return_type(function).is_narrow
        return True

    def may_have(self, bits: int, value: Node) -> bool:
        """False for a variable whose type, as it is spelled, is no integer of so many bits."""
        variable = self._facts.variable(value) if value.kind == "identifier" else None
        if variable is None or variable.twins or self._facts.typer.macro_local(value):
            return True
        return bits in self._widths(variable.spelling, value)

    def _may_return_narrow(self, function: Node) -> bool:
        written = function.field("type")
        if written is None or function.enclosing(*shapes.FUNCTIONS):
            return True
        return 32 in self._widths_outside(written.code)

    def _widths(self, spelling: str, at: Node) -> Container[int]:
        found = self._facts.scopes.locals_at(at)
        return _ANY if found is None or found.has_aliases else self._widths_outside(spelling)

    def _widths_outside(self, spelling: str) -> Container[int]:
        """Where no local alias is in scope."""
        if spelling not in self._by_spelling:
            _, name, _, pointers = parse_spelling(spelling)
            is_open = self._facts.view.oracle or name in ("auto", "decltype", "?")
            widths = (
                _ANY
                if is_open
                else ()
                if pointers
                else self._facts.view.derived(_widths_named, name)
            )
            self._by_spelling[spelling] = widths
        return self._by_spelling[spelling]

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
            return _ANY
        if facts.variable(shapes.unparenthesized(call.children[0])):
            return _ANY
        if shapes.as_cast(call) and facts.type_of(call).is_narrow:
            return _ANY
        if name not in self._by_name:
            self._by_name[name] = facts.view.derived(_narrow_positions, name)
        return self._by_name[name]


def _narrow_positions(view: ProjectView, name: str) -> Container[int]:
    """Where any function of that name may have a 32-bit parameter."""
    is_library = name in STORING_METHODS or name in SEQUENCES or may_be_wrapper(name)
    if is_library or any(view.profile.lists(key, name) for key in _LIBRARY_LISTS):
        return _ANY
    # An alias stands for the constructors of a class of another name.
    if any(parse_spelling(alias.type).name != name for alias in view.symbols(name, "alias")):
        return _ANY
    parameters = {
        (position, parameter.type, function.template)
        for function in (*view.symbols(name, "function"), *library_functions(name))
        for position, parameter in enumerate(function.parameters)
    }
    found = set()
    for position, spelled, template in parameters:
        _, type_name, _, pointers = parse_spelling(spelled)
        if not pointers and (type_name in template or 32 in view.derived(_widths_named, type_name)):
            found.add(position)
    return found


def _widths_named(view: ProjectView, name: str) -> Container[int]:
    """The bits of each integer that a chain of aliases and macros may lead to from the name."""
    outside = {key.rpartition("::")[2] for key in view.profile.table("types")}
    names, widths = [name], set()
    for each in names:
        if builtin := builtin_type(each, bits_of_long(view.profile)):
            widths |= {builtin.bits} if builtin.is_integer else set()
            continue
        if each in outside:
            return _ANY
        for symbol in view.symbols(each, "alias", "macro"):
            _, target, _, pointers = parse_spelling(symbol.type or symbol.value)
            if not pointers and target in symbol.template:
                return _ANY
            if not pointers and target not in names:
                names.append(target)
    return widths
