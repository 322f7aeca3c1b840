"""One axis or one stride seldom passes 2^31 by itself. Its products do, and are judged apart."""

import re

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.operators import Operators
from cpprewrite.semantics.origins import subject_name
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.values import IMPLAUSIBLE, NARROWED_EXTENT, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_INNER_AXIS = re.compile(r"[(\[][2-9][)\]]$")
_WHOLE_BLOCK = re.compile(r"(?i)block_?(dim|num|size)|threads|(thread_?idx?[._]x|tid|tx)\b")
_UPPER_BOUNDS = {"left": ("<", "<=", ">="), "right": (">", ">=", "<=")}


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
        if value.kind == Kind.THREAD and not self._is_coordinate(node):
            return self.why_it_stays_on_an_axis(node)
        if not value.is_from_a_tensor and self._is_coordinate(node):
            return "a quotient of sizes is a place on one axis; its products are checked"
        if is_root or "*" in node.code:
            return ""
        if value.kind == Kind.EXTENT and (reason := self.why_it_is_short(node, value)):
            return reason
        if destination.to is To.CAST or is_foreign:
            return ""
        return self._why_only_products_count(node, value, destination)

    def _is_coordinate(self, node: Node) -> bool:
        division = shapes.unparenthesized(node)
        if division.kind != "binary_expression" or division.operator != "/":
            return False
        whole, divisor = map(self._ranges.value, division.children)
        return whole.kind >= Kind.COUNT and divisor.kind > Kind.BLOCK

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
            is_named = is_stride and not value.evidence and to is To.PARAMETER
            return "only a name says that it is a stride; its products are checked" * is_named
        is_element = len(value.trace) == 1 and origin.kind == "subscript_expression"
        if not value.evidence and not is_element:
            return "only a name says that it is an axis; its products are checked"
        # An operator that names `x.dims()[3]` deals in images or in heads.
        is_kept = to is To.VARIABLE or self._comes_back(destination)
        if not is_kept and _INNER_AXIS.search(origin.code):
            return "the third or a later axis of a tensor stays far below 2^31"
        return ""

    def why_it_stays_on_an_axis(self, index: Node) -> str:
        """For a thread index, or the stride of one, that is only compared with short axes."""
        taker = self._flow.taker(index)
        if taker is None or taker.variable is None:
            return ""
        stepped = [] if taker.node.operator == "+=" else self._stepped_by(taker.variable)
        # Rows and columns can be all of a tensor, which a launch then covers thread by thread.
        is_flat = not stepped and taker.node.operator != "+=" and not _is_by_tile(index)
        bounds = [bound for each in stepped or [taker.variable] for bound in self._bounds(each)]
        if bounds and all(self._is_short(bound, is_flat=is_flat) for bound in bounds):
            return f"it runs along {shapes.quoted(bounds[0])}, an axis that stays far below 2^31"
        return ""

    def _stepped_by(self, stride: Variable) -> list[Variable]:
        """The counters that it advances, or gives their first value."""
        writes = (use.parent for use in stride.uses if use.role == "right" and use.parent)
        found = (self._facts.variable(w.children[0]) for w in writes if w.operator == "+=")
        return list(filter(None, found))

    def _bounds(self, index: Variable) -> list[Node]:
        found = []
        for use in index.uses:
            if use.parent and use.parent.operator in _UPPER_BOUNDS.get(use.role or "", ()):
                found.append(use.parent.children[use.role == "left"])
            elif use.role == "value" and (copy := self._flow.destination(use).variable):
                found += self._bounds(copy) if copy.node.start > index.node.start else []
        return [each for each in found if _ends_a_loop(each) or not self._is_constant(each)]

    def _is_constant(self, node: Node) -> bool:
        return self._ranges.value(node).kind == Kind.CONSTANT

    def _is_short(self, bound: Node, *, is_flat: bool) -> bool:
        if self._is_constant(bound):
            return self._ranges.value(bound).likely <= NARROWED_EXTENT
        name = subject_name(bound) if bound.kind in (*shapes.NAMES, "field_expression") else ""
        # A name such as `ne0` says which axis it is, not that there are others.
        if not name or name[-1].isdigit():
            return False
        origins = self._ranges.origins
        if origins.ceiling(name, bound):
            return True
        is_narrow = self._facts.type_of(bound).is_narrow
        return not is_flat and is_narrow and origins.named_kind(name) == Kind.EXTENT


def _ends_a_loop(bound: Node) -> bool:
    test = bound.parent
    return bool(test and test.parent and test.parent.kind == "for_statement")


def _is_by_tile(index: Node) -> bool:
    return not _WHOLE_BLOCK.search(index.code)
