"""Kernel launches, as they are written, and the limits of their axes."""

from typing import NamedTuple

from cpprewrite.semantics.graph.launch_wrappers import LaunchWrappers, may_be_wrapper
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

AXES = "xyz"
LIMITS = {"grid": (2**31 - 1, 65535, 65535), "block": (1024, 1024, 64)}
_HIP_LIMITS = {"grid": (2**31 - 1, 2**31 - 1, 2**31 - 1), "block": (1024, 1024, 1024)}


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
        return limits_for(self.value)[self.role][self.position]

    @property
    def label(self) -> str:
        return f"{self.role}.{AXES[self.position]}"


def is_hip(node: Node) -> bool:
    return node.file.path.endswith(".hip")


def limits_for(node: Node) -> dict[str, tuple[int, int, int]]:
    """HIP's grid is limited in threads: on each axis, grid times block is under 2^32."""
    return _HIP_LIMITS if is_hip(node) else LIMITS


def axis_limit(name: str) -> int:
    """For the name that a check gives an axis, such as `GRID_Y`."""
    role, _, axis = name.lower().partition("_")
    return LIMITS.get(role, LIMITS["grid"])[max(AXES.find(axis), 0)]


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
