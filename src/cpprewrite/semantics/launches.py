"""Kernel launches, and the expressions that give each axis of their grids and blocks."""

from collections.abc import Iterator
from typing import NamedTuple

from cpprewrite.semantics.launch_wrappers import LaunchWrappers, may_be_wrapper
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.usages import References
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

AXES = "xyz"
LIMITS = {"grid": (2**31 - 1, 65535, 65535), "block": (1024, 1024, 64)}
_MAX_COPIES = 4


class Launch(NamedTuple):
    """`arguments` is None when they are passed as an array of pointers."""

    call: Node
    grid: Node
    block: Node
    arguments: list[Node] | None


class Axis(NamedTuple):
    """`value` is given to axis `position` of the `grid` or the `block`, maybe via `holder`."""

    role: str
    position: int
    value: Node
    holder: Variable | None = None

    @property
    def limit(self) -> int:
        return LIMITS[self.role][self.position]

    @property
    def label(self) -> str:
        return f"{self.role}.{AXES[self.position]}"


def axis_limit(name: str) -> int:
    """For the name that a check gives an axis, such as `GRID_Y`."""
    role, _, axis = name.lower().partition("_")
    return LIMITS.get(role, LIMITS["grid"])[max(AXES.find(axis), 0)]


def is_dim3_construction(node: Node) -> bool:
    is_construction = node.kind in ("call_expression", "compound_literal_expression")
    return is_construction and node.children[0].code == "dim3"


def as_launch(call: Node, facts: Facts) -> Launch | None:
    if call.kind != "call_expression":
        return None
    values = call.children[-1].children
    if len(call.children) == 3 and len(configuration := call.children[1].children) >= 2:
        return Launch(call, configuration[0], configuration[1], values)
    if len(values) < 2:
        return None
    name = shapes.callee_name(call)
    if len(values) >= 4 and facts.profile.lists("functions.launchers", name):
        return Launch(call, values[1], values[2], values[5:] if name.endswith("GGL") else None)
    wrapped = may_be_wrapper(name) and facts.provider(LaunchWrappers).launch_of(call)
    return Launch(call, *wrapped) if wrapped else None


def call_arguments(call: Node, facts: Facts) -> list[Node]:
    launch = as_launch(call, facts)
    return (launch.arguments or []) if launch else call.children[-1].children


class Launches:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def of_kernel(self, kernel: Node) -> list[Launch]:
        """All its launches; none unless all are in view."""
        references = self._facts.provider(References)
        symbol = references.symbol_of(kernel)
        calls, hidden = references.calls(symbol) if symbol else ([], "")
        launches = [as_launch(call, self._facts) for call in calls]
        return [] if hidden or None in launches else [launch for launch in launches if launch]

    def axes(self, node: Node, role: str, copies: int = 0) -> list[Axis] | None:
        """What a launch's grid or block is made of. None if some of that is out of view."""
        node = shapes.unparenthesized(node)
        if node.kind in ("argument_list", "initializer_list"):
            if len(node.children) == 1:
                return self.axes(node.children[0], role, copies)
            return [Axis(role, index, value) for index, value in enumerate(node.children[:3])]
        if is_dim3_construction(node):
            return self.axes(node.children[-1], role, copies)
        if node.kind == "conditional_expression" and "dim3" in node.code:
            first, second = (self.axes(branch, role, copies) for branch in node.children[-2:])
            return None if first is None or second is None else first + second
        type_ = self._facts.type_of(node)
        if type_.name != "dim3":
            is_number = type_.is_known or node.kind == "binary_expression"
            return [Axis(role, 0, node)] if is_number and type_.kind != "class" else None
        variable = self._facts.variable(node)
        if variable is None or variable.is_parameter or variable.is_address_taken:
            return None
        return self.axes_of_variable(variable, role, copies + 1) if copies < _MAX_COPIES else None

    def axes_of_variable(self, variable: Variable, role: str, copies: int = 1) -> list[Axis] | None:
        axes: list[Axis] = []
        wholes = [v.initializer for v in (variable, *variable.twins) if v.initializer]
        for whole in wholes + [write.children[-1] for write in variable.writes]:
            parts = self.axes(whole, role, copies)
            if parts is None:
                return None
            axes += [part._replace(holder=part.holder or variable) for part in parts]
        for use in variable.uses:
            access = use.parent
            write = access.parent if access and access.kind == "field_expression" else None
            if access and write and write.kind == "assignment_expression" and access.role == "left":
                index = AXES.find(shapes.name_of(access))
                if write.operator != "=" or index < 0:
                    return None
                value = write.children[-1]
                is_always = write.parent is not None and write.parent.parent is variable.scope
                if is_always and not self._is_launched_before(variable, write):
                    # `grid.y = min(grid.y, limit)` supersedes the first value.
                    axes = [axis for axis in axes if axis.position != index]
                axes.append(Axis(role, index, value, variable))
        return axes

    def axes_at(self, call: Node) -> Iterator[tuple[Axis, list[Launch]]]:
        """If `call` is a launch: each of its axes, with all the launches that use that."""
        launch = as_launch(call, self._facts)
        for role, given in (("grid", launch.grid), ("block", launch.block)) if launch else ():
            holder = self._facts.variable(given)
            for axis in self.axes(given, role) or ():
                shared = self.launches_with(holder) if holder and axis.holder else []
                yield axis, shared or [launch] if launch else []

    def launches_with(self, variable: Variable) -> list[Launch]:
        return [launch for use in variable.uses for launch in self.sized_by(use)]

    def sized_by(self, node: Node) -> list[Launch]:
        """The launches that take `node`, as it is or in a configuration that it helps to make."""
        call = node.parent.parent if node.parent else None
        if call and (launch := as_launch(call, self._facts)):
            return [launch]
        holder = self._facts.provider(LaunchWrappers).configuration_holding(node)
        places = holder.uses if holder else [call] if call else []
        calls = filter(None, (place.parent.parent for place in places if place.parent))
        launches = filter(None, (as_launch(each, self._facts) for each in calls))
        return [launch for launch in launches if node in (launch.grid, launch.block)]

    def _is_launched_before(self, variable: Variable, write: Node) -> bool:
        return any(launch.call.start < write.start for launch in self.launches_with(variable))
