"""Finds the grids that are built in one place and launched in another."""

from collections.abc import Iterator

from cpprewrite.semantics.flow import Flow, To
from cpprewrite.semantics.launches import AXES, Axis, Launches, as_launch
from cpprewrite.semantics.origins import Origins
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.usages import References
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_STEPS = 3
_MAX_CALLER_FILES = 6


class Grids:
    """A `dim3` is a grid if it is named as one, or if it flows to a launch's first place."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._launches = facts.provider(Launches)
        self._origins = facts.provider(Origins)

    def of_declaration(self, declaration: Node) -> Iterator[Axis]:
        """For the variables that no launch in this function uses."""
        for declarator in declaration.fields("declarator"):
            variable = self._facts.variable(shapes.declared_name(declarator)[0] or declarator)
            if variable is None or self._launches.launches_with(variable):
                continue
            if not variable.is_address_taken and self._holds_grid(variable, 0):
                yield from self._launches.axes_of_variable(variable, "grid") or ()

    def of_construction(self, call: Node) -> list[Axis]:
        """For `dim3(...)` as a result, an argument or the value of a field."""
        return (self._launches.axes(call, "grid") or []) if self._becomes_grid(call, 0) else []

    def of_assignment(self, write: Node) -> list[Axis]:
        """For `config.grid.y = ...`, where the `dim3` is no local."""
        target, name = write.children[0], shapes.name_of(write.children[0])
        if target.kind != "field_expression" or write.operator != "=" or name not in tuple(AXES):
            return []
        holder = target.children[0]
        variable = self._facts.variable(holder)
        if (variable and not variable.is_parameter) or not self._is_named(shapes.name_of(holder)):
            return []
        is_dim3 = self._facts.typer.holder(target).name == "dim3"
        return [Axis("grid", AXES.index(name), write.children[-1])] if is_dim3 else []

    def _is_named(self, name: str) -> bool:
        return self._origins.is_named("grids", name)

    def _holds_grid(self, variable: Variable, steps: int) -> bool:
        return self._is_named(variable.name) or any(
            self._is_launched(use) or self._becomes_grid(use, steps + 1) for use in variable.uses
        )

    def _is_launched(self, node: Node) -> bool:
        return any(launch.grid is node for launch in self._launches.sized_by(node))

    def _becomes_grid(self, node: Node, steps: int) -> bool:
        parent = node.parent
        if parent is None or steps > _MAX_STEPS:
            return False
        if parent.kind == "assignment_expression" and node.role == "right":
            target = parent.children[0]
            return not self._facts.variable(target) and self._is_named(shapes.name_of(target))
        if parent.kind == "return_statement":
            return self._returns_grid(parent, steps)
        if parent.kind != "argument_list" or as_launch(parent.parent or parent, self._facts):
            return False
        taker = self._facts.provider(Flow).destination(node)
        if taker.to is not To.PARAMETER or not taker.symbols:
            return False
        defined = self._facts.provider(Overflows).parameters_at(taker.symbols[0], taker.position)
        return any(self._holds_grid(parameter, steps) for parameter in defined)

    def _returns_grid(self, statement: Node, steps: int) -> bool:
        references = self._facts.provider(References)
        function = statement.enclosing(*shapes.FUNCTIONS)
        symbol = references.symbol_of(function) if function else None
        if symbol is None or self._is_named(symbol.name):
            return symbol is not None
        for call in references.calls(symbol, _MAX_CALLER_FILES).nodes:
            declarator = call.parent if call.role == "value" else None
            variable = self._facts.variable(declarator.children[0]) if declarator else None
            if self._is_launched(call) or (variable and self._holds_grid(variable, steps + 1)):
                return True
        return False
