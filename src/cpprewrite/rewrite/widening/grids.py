"""Converts a launch dimension that a widening has made 64-bit."""

from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.graph import objects
from cpprewrite.semantics.graph.body import Demand, Role, Site
from cpprewrite.semantics.graph.destinations import Destination, To
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def pass_to_launch(widening: Propagation, node: Node, destination: Destination) -> None:
    """Checks a widened grid.x. The launch rule reports the lower limits of other axes."""
    if widening.facts.type_of(node).is_wide and not destination.in_braces:
        return
    value = widening.plan.ranges.value(node)
    if value.exceeds(INT) and _is_grid_x(widening, node):
        if widening.plan.attempt(lambda: widening.plan.check_grid(node)):
            return
    elif not value.fits(INT):
        widening.plan.benefits.setdefault(node)
    if destination.in_braces:
        widening.plan.cast(node, "unsigned int")


def is_launched_as_x(widening: Propagation, use: Node) -> bool:
    is_launched = (
        not widening.flow.passes_to_parent(use) and widening.flow.destination(use).to is To.LAUNCH
    )
    return is_launched and _is_grid_x(widening, use)


def _is_grid_x(widening: Propagation, node: Node) -> bool:
    body = widening.facts.provider(Program).body_around(node)
    if body is None:
        return False
    sizes = (use.term for use in body.uses if use.role is Role.GRID)
    given = (widening.facts.provider(Harms).sources(objects.field(each, "x")) for each in sizes)
    sites = (site for each in given for site in each if isinstance(site, Site))
    return any(
        site.demand is Demand.AXIS
        and not site.position
        and shapes.unparenthesized(site.node) is shapes.unparenthesized(node)
        for site in sites
    )
