"""A site that can break, and where its finding stands."""

from dataclasses import dataclass, field

from cpprewrite.semantics.graph.body import Body, Demand, Site
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.hazards.judging import Claim, Fault, Verdict
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# What is wrong at a site of each kind, if its claim does not say more.
FAULTS = {
    Demand.CONVERSION: Fault.TRUNCATION,
    Demand.PRODUCT: Fault.PRODUCT,
    Demand.SUM: Fault.SUM,
    Demand.STEP: Fault.COUNTER,
    Demand.CURSOR: Fault.CURSOR,
    Demand.AXIS: Fault.AXIS,
}


@dataclass(eq=False)
class Hazard:
    """A site that can break. With `macro`, `node` is the use of the macro that spells the site."""

    claim: Claim
    verdict: Verdict
    body: Body
    node: Node
    # What its finding spans.
    place: Node
    macro: Symbol | None
    # Of a loop counter: its bound. Of any other site: the site.
    bound: Node
    # Hazards that have the same cause, and go with it.
    folded: list["Hazard"] = field(default_factory=list)
    # Hazards in the same function that the same sizes break. Each needs a fix of its own.
    alike: list["Hazard"] = field(default_factory=list)
    # Conversions of the axes that feed it, which may be in other files.
    axes: list[tuple[str, Node]] = field(default_factory=list)
    # Another in its function breaks long before it does, unless some sizes are tiny.
    is_outgrown: bool = False

    @property
    def fault(self) -> Fault:
        return self.claim.fault

    @property
    def site(self) -> Site:
        return self.claim.site

    @property
    def limit(self) -> int:
        assert self.verdict.context
        return int(self.verdict.context.goal.limit.data)

    @property
    def loads_an_index(self) -> bool:
        """Whether it narrows a number from memory, which is seldom more than one coordinate."""
        return self.fault is Fault.TRUNCATION and self.site.term.op == "element"

    @property
    def is_usual(self) -> bool:
        return self.verdict.witness is not None and not self.verdict.witness.is_unusual


def place_of(facts: Facts, site: Site, node: Node) -> Node:
    """The node that the site's finding spans, given the node that spells the site."""
    if site.demand is Demand.PRODUCT:
        return facts.provider(Overflows).top(node)
    if site.demand is Demand.CONVERSION and node.role != "declarator":
        taker = facts.provider(Flow).destination(node)
        return taker.node if taker.to in (To.VARIABLE, To.FIELD, To.CAST) else node
    is_declared_before = node.file is site.node.file and node.enclosing(
        *shapes.LOOPS
    ) is not site.node.enclosing(*shapes.LOOPS)
    if site.bound and is_declared_before:
        return site.bound[0]
    return node
