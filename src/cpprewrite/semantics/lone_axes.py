"""One axis or one stride seldom passes 2^31 by itself. Its products do, and are judged apart."""

import re

from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.operators import Operators
from cpprewrite.semantics.origins import subject_name
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.thread_axes import ThreadAxes
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.values import IMPLAUSIBLE, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_INNER_AXIS = re.compile(r"[(\[][2-9][)\]]$")


class LoneAxes:
    """The `why_...` methods give the reason to leave a site alone, or nothing for a hazard."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._operators = facts.provider(Operators)

    def why_it_fits(
        self, node: Node, value: Value, destination: Destination, *, is_foreign: bool = False
    ) -> str:
        """For a 64-bit value that goes into 32 bits. A foreign taker's products are out of view."""
        name, origins = self.name_of_taker(destination), self._ranges.origins
        capped = origins.capped(name, value, node)
        is_root = value.evidence and self._starts_products(destination)
        if capped.is_small or not is_root:
            value = capped
        if value.kind == Kind.CONSTANT or not value.exceeds(destination.type):
            return value.reason or IMPLAUSIBLE
        if not value.trace:
            return "nothing shows it to be a size"
        if not value.is_from_a_tensor and self._is_coordinate(node):
            return "an index over a size is a place on one axis; its products are checked"
        if value.kind == Kind.THREAD:
            return self._facts.provider(ThreadAxes).why_it_is_short(node)
        if is_root or "*" in node.code:
            return ""
        if reason := self.why_it_is_short(node, value):
            return reason
        if destination.to is To.CAST or is_foreign:
            return ""
        return self._why_only_products_count(node, value, destination)

    def _is_coordinate(self, node: Node) -> bool:
        """An index over a size."""
        division = shapes.unparenthesized(node)
        if division.kind != "binary_expression" or division.operator != "/":
            return False
        index = division.children[0]
        while index.kind == "binary_expression" and index.operator == "/":
            index = index.children[0]
        is_named = self._ranges.origins.is_named("indices", shapes.name_of(index))
        is_index = is_named or "blockIdx" in index.code or self._ranges.value(index).from_grid
        return is_index and self._ranges.value(division.children[-1]).kind > Kind.BLOCK

    def _starts_products(self, destination: Destination) -> bool:
        """A local that is declared with a tensor's axis, however short the axis."""
        while destination.to is To.CAST or self._comes_back(destination):
            node = destination.node
            while node.parent and self._flow.passes_to_parent(node):
                node = node.parent
            destination = self._flow.destination(node)
        return destination.variable is not None and destination.node.kind != "assignment_expression"

    def _comes_back(self, destination: Destination) -> bool:
        """An argument of a function that computes one integer from others."""
        is_call = destination.to is To.PARAMETER and destination.node.kind == "call_expression"
        return is_call and self._facts.type_of(destination.node).is_integer

    def name_of_taker(self, destination: Destination) -> str:
        while destination.to is To.CAST and not self._flow.passes_to_parent(destination.node):
            destination = self._flow.destination(destination.node)
        if destination.variable:
            return destination.variable.name
        for symbol in destination.symbols[:1]:
            parameters = symbol.parameters if destination.to is To.PARAMETER else ()
            return next(iter(parameters[destination.position :]), symbol).name
        return ""

    def why_it_is_short(self, node: Node, value: Value) -> str:
        """For one axis, going by the operator that it is used in or comes from."""
        if value.kind != Kind.EXTENT or "*" in node.code:
            return ""
        places = (node, *value.trace[:1])
        return next(filter(None, map(self._operators.why_axes_are_short, places)), "")

    def _why_only_products_count(self, node: Node, value: Value, destination: Destination) -> str:
        to, origin = destination.to, value.trace[0]
        if value.kind != Kind.EXTENT:
            is_stride = self._ranges.origins.is_named("element_strides", subject_name(node))
            if is_stride and not value.evidence and to is To.PARAMETER:
                return "only a name says that it is a stride; its products are checked"
            return ""
        is_element = len(value.trace) == 1 and origin.kind == "subscript_expression"
        if not value.evidence and not is_element:
            return "only a name says that it is an axis; its products are checked"
        # An operator that names `x.dims()[3]` deals in images or in heads.
        is_kept = to is To.VARIABLE or self._comes_back(destination)
        if not is_kept and _INNER_AXIS.search(origin.code):
            return "the third or a later axis of a tensor stays far below 2^31"
        return ""
