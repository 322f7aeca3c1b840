"""Launches through a project's own `launch(kernel, ..., arguments...)` template."""

from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class WrappedLaunch(NamedTuple):
    grid: Node
    block: Node
    arguments: list[Node]


class _Layout(NamedTuple):
    """Positions among the wrapper's parameters. One object holds both if `grid` is `block`."""

    grid: int
    block: int
    arguments: int


def may_be_wrapper(name: str) -> bool:
    return "launch" in name.lower()


class LaunchWrappers:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._layouts: dict[str, _Layout | None] = {}

    def launch_of(self, call: Node) -> WrappedLaunch | None:
        name, given = shapes.callee_name(call), shapes.arguments(call)
        if len(given) < 2 or not may_be_wrapper(name):
            return None
        if name not in self._layouts:
            wrappers = self._facts.symbols(name, "function")
            self._layouts[name] = self._layout(wrappers[0]) if len(wrappers) == 1 else None
        layout = self._layouts[name]
        if layout is None or len(given) < layout.arguments or self._facts.variable(given[0]):
            return None
        sizes = [given[layout.grid], given[layout.block]]
        if layout.grid == layout.block:
            sizes = self._configured(given[layout.grid])
        return WrappedLaunch(sizes[0], sizes[1], given[layout.arguments :]) if sizes else None

    def _layout(self, wrapper: Symbol) -> _Layout | None:
        """Only for one that calls its kernel, and so converts each argument to its parameter."""
        if len(wrapper.parameters) < 3 or "..." not in wrapper.parameters[-1].type:
            return None
        declared = self._facts.view.name_node(wrapper)
        function = declared.enclosing("function_definition") if declared else None
        nodes = function.walk() if function else ()
        calls = [node for node in nodes if node.kind == "call_expression"]
        lists = self._facts.profile.lists
        if any(lists("functions.launchers", shapes.callee_name(call)) for call in calls):
            return None
        names = [parameter.name for parameter in wrapper.parameters]
        launches = [call for call in calls if len(call.children) == 3]
        if len(launches) != 1 or wrapper.parameters[0].type not in wrapper.template:
            return None
        kernel, configuration, arguments = launches[0].children
        holders = [each.code.partition(".")[0] for each in configuration.children[:2]]
        is_forwarded = len(arguments.children) == 1 and arguments.children[0].code.endswith("...")
        if kernel.code != names[0] or not is_forwarded or len(holders) != 2:
            return None
        if not set(holders) <= set(names):
            return None
        return _Layout(names.index(holders[0]), names.index(holders[1]), len(names) - 1)

    def _configured(self, configuration: Node) -> list[Node]:
        """The grid and the block of an object that is made of them and then left as it is."""
        type_ = self._facts.type_of(configuration)
        made: Node | None = configuration
        if variable := self._facts.variable(configuration):
            takers = {use.parent.kind for use in variable.uses if use.parent}
            is_steady = takers == {"argument_list"} and not variable.twins
            made = variable.initializer if is_steady else None
        if made and made.kind in ("call_expression", "compound_literal_expression"):
            made = made.children[-1] if shapes.name_of(made.children[0]) == type_.name else None
        if made is None or made.kind not in ("argument_list", "initializer_list"):
            return []
        constructors = self._facts.symbols(type_.name, "function")
        is_usual = bool(constructors) and all(map(_takes_grid_and_block, constructors))
        return made.children[:2] if is_usual and len(made.children) >= 2 else []


def _takes_grid_and_block(constructor: Symbol) -> bool:
    return ["dim3" in parameter.type for parameter in constructor.parameters[:2]] == [True, True]
