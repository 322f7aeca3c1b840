"""What the steps of a widening may ask of the widening that runs them."""

from typing import Protocol

from cpprewrite.rewrite.widening.plan import Plan
from cpprewrite.semantics.bounds.estimates import Estimate, Estimates
from cpprewrite.semantics.graph.destinations import Destination, Flow
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax.tree import Node


class Propagation(Protocol):
    """The methods of `Widening` that its steps call. They are documented there."""

    facts: Facts
    plan: Plan
    flow: Flow
    overflows: Overflows
    ranges: Estimates
    functions_entered: int

    def variable(self, variable: Variable, value: Estimate) -> None: ...
    def hold(self, variable: Variable, value: Estimate) -> None: ...
    def operands(self, top: Node, name: str) -> None: ...
    def rest_on(self, operation: Node) -> None: ...
    def spread(self, sources: dict[Node, Estimate | None]) -> None: ...
    def takes_any_integer(self, node: Node) -> bool: ...
    def narrow_quietly(self, node: Node, destination: Destination) -> None: ...
    def check(self, node: Node, target: Type) -> None: ...
    def keep_type(self, node: Node, doubt: str) -> None: ...
