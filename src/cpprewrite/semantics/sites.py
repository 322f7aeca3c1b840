"""Tells hazards from harmless sites, for conversions, loops and launches."""

import re
from collections.abc import Iterator

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.guards import key_of
from cpprewrite.semantics.launches import AXES, Axis, Launch
from cpprewrite.semantics.origins import snake_case
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import INT, INT_MAX
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_IMPLAUSIBLE = "plausible sizes keep it small"
_MAX_FILES_FOR_STORES = 16
# An extent that is plausible in a product is plausible on its own at this many times the size.
_LONE_EXTENT_FACTOR = 16


class Sites:
    """The `why_...` methods give the reason to leave a site alone, or nothing for a hazard."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._overflows = facts.provider(Overflows)
        self._visited: set[tuple[Node, str]] = set()

    def is_first_visit(self, node: Node, purpose: str) -> bool:
        is_new = (node, purpose) not in self._visited
        self._visited.add((node, purpose))
        return is_new

    def why_it_fits(self, node: Node, value: Value, destination: Destination) -> str:
        if value.fits(destination.type):
            return value.reason or "bounded by its type"
        if value.kind == Kind.CONSTANT or not value.exceeds(destination.type):
            return value.reason or _IMPLAUSIBLE
        name = self._name_of_taker(destination)
        if self._ranges.origins.named_kind(name) == Kind.METADATA and not value.evidence:
            return f"`{name}` is metadata, not a size"
        if self._facts.profile.lists(
            "names.scrambling", snake_case(name)
        ) or self._overflows.wraps_on_purpose(node):
            return "a hash or a random generator, which wraps on purpose"
        if self._is_only_shown(destination):
            return "it is only printed"
        return ""

    def _name_of_taker(self, destination: Destination) -> str:
        while destination.to is To.CAST and not self._flow.passes_to_parent(destination.node):
            destination = self._flow.destination(destination.node)
        if destination.variable:
            return destination.variable.name
        if not destination.symbols:
            return ""
        symbol = destination.symbols[0]
        is_parameter = destination.to is To.PARAMETER and destination.position < len(
            symbol.parameters
        )
        return symbol.parameters[destination.position].name if is_parameter else symbol.name

    def _is_only_shown(self, destination: Destination) -> bool:
        call = destination.node.parent.parent if destination.node.parent else None
        if destination.to is not To.CAST or call is None or call.kind != "call_expression":
            return False
        return any(
            a.kind.endswith(("string_literal", "concatenated_string")) and "%" in a.code
            for a in shapes.arguments(call)
        )

    def is_launch_dimension(self, node: Node) -> bool:
        return (
            not self._flow.passes_to_parent(node) and self._flow.destination(node).to is To.LAUNCH
        )

    def count_stored_elsewhere(self, name: Node) -> tuple[Symbol, Node, Value] | None:
        """For a 32-bit field: a 64-bit count or stride that another file stores in it."""
        written = name.parent.field("type") if name.parent else None
        if written is None or self._ranges.origins.named_kind(name.code) != Kind.COUNT:
            return None
        if not self._facts.typer.written_type(written).is_narrow:
            return None
        if not 1 < len(self._facts.view.files_mentioning(name.code)) <= _MAX_FILES_FOR_STORES:
            return None
        field = self._facts.provider(References).declared_by(name)
        if field is None or field.kind != "field":
            return None
        for stored, value in self._ranges.stores(field, _MAX_FILES_FOR_STORES):
            is_count = value.kind == Kind.COUNT and value.evidence and value.exceeds(INT)
            if is_count and stored.file is not name.file and self._facts.type_of(stored).is_wide:
                return field, stored, value
        return None

    def why_index_is_harmless(self, top: Node) -> str:
        """For a thread index that can wrap."""
        if self._flow.passes_to_parent(top):
            return ""
        destination = self._flow.destination(top)
        uses = destination.variable.uses if destination.variable else [top]
        if destination.variable and not uses:
            return "it is never used"
        takers = (self._flow.destination(self._overflows.top(use)) for use in uses)
        names = [
            shapes.callee_name(taker.node) if taker.to is To.PARAMETER else "" for taker in takers
        ]
        if all(self._facts.profile.lists("names.scrambling", snake_case(name)) for name in names):
            return "it only seeds a random generator"
        if destination.type.kind == "parameter" and self._is_only_instantiated_narrow(
            top, destination.type.name
        ):
            return f"`{destination.type.name}` is 32-bit at every launch"
        return ""

    def _is_only_instantiated_narrow(self, inside: Node, parameter: str) -> bool:
        kernel = inside.enclosing("function_definition")
        names = (
            list(map(shapes.template_parameter_name, shapes.template_parameters(kernel)))
            if kernel
            else []
        )
        launches = self._ranges.launches.of_kernel(kernel) if kernel and parameter in names else []
        given = [
            shapes.template_arguments(launch.call)[names.index(parameter) :][:1]
            for launch in launches
        ]
        return bool(given) and all(
            g and self._facts.typer.written_type(g[0]).is_narrow for g in given
        )

    def limit_of(self, top: Node) -> int:
        taker = None if self._flow.passes_to_parent(top) else self._flow.destination(top).type
        own = self._facts.type_of(top).maximum
        return min(own, taker.maximum) if taker and taker.is_narrow else own

    def counters(self, loop: Node) -> Iterator[tuple[Variable, Node]]:
        """Each 32-bit variable that the loop advances, with its bound."""
        if loop.kind == "for_range_loop":
            name, bound = loop.field("declarator"), loop.field("right")
            counter = self._facts.variable(name) if name else None
            if (
                counter
                and bound
                and counter.is_macro_counter
                and self._facts.typer.variable_type(counter).is_narrow
            ):
                yield counter, bound
            return
        condition = loop.field("condition")
        found = (self._facts.variable(node) for node in condition.walk()) if condition else ()
        for counter in dict.fromkeys(
            variable for variable in found if variable and variable.writes
        ):
            if self._facts.typer.variable_type(counter).is_narrow:
                writes = (
                    w
                    for w in counter.writes
                    if w.operator in ("++", "+=", "=")
                    and w.role != "initializer"
                    and w.enclosing(*shapes.LOOPS) is loop
                )
                bounds = (self._ranges.loop_bound(counter, write) for write in writes)
                if bound := next(filter(None, bounds), None):
                    yield counter, bound

    def steps_past_limit(self, counter: Variable, bound: Node) -> bool:
        """A grid-stride loop below an unchecked 32-bit count."""
        value = self._ranges.value(bound)
        if (
            value.proved
            or value.kind < Kind.COUNT
            or not self._facts.typer.variable_type(counter).signed
        ):
            return False
        steps = [write.children[-1] for write in counter.writes if write.operator == "+="]
        is_reported = any(
            self._overflows.wraps(part)
            for step in steps
            for part in self._overflows.parts(self._ranges.definition(step))
        )
        return not is_reported and any(
            self._ranges.value(step).kind == Kind.THREAD for step in steps
        )

    def overflowing_round_up(self, node: Node) -> Node | None:
        """`n + block - 1` where `node` is that over `block`, and `n` a 32-bit count."""
        division = self._ranges.definition(node)
        if shapes.callee_name(division) in ("min", "MIN"):
            return next(
                filter(None, map(self.overflowing_round_up, shapes.arguments(division))), None
            )
        if division.kind != "binary_expression" or division.operator != "/":
            return None
        addition = division.children[0]
        terms = [part for part in self._overflows.parts(addition) if part.operator == "+"]
        if not terms or not self._facts.type_of(addition).is_narrow:
            return None
        parts = self._overflows.parts(addition)
        if any(self._overflows.wraps(part) for part in parts) or self._overflows.truncated_local(
            addition
        ):
            return None
        value = self._ranges.value(addition)
        is_hazard = (
            value.kind == Kind.COUNT
            and not value.fits(self._facts.type_of(addition))
            and value.high > INT_MAX
        )
        return addition if is_hazard and value.likely > 2**20 else None

    def launched_value(self, axis: Axis, launches: list[Launch]) -> Value:
        """The axis's value, with the checks that stand between it and every launch."""
        value = self._ranges.value(axis.value)
        cast = shapes.as_cast(shapes.unparenthesized(axis.value))
        if cast and self._facts.type_of(cast.operand).is_wide:
            value = self._ranges.value(cast.operand)
        if axis.holder is None or not launches:
            return value
        keys = (
            key_of(shapes.unparenthesized(axis.value)),
            f"{axis.holder.name}.{AXES[axis.position]}",
        )
        at_launches = []
        for launch in launches:
            bounded = value
            for key in keys[: 1 + value.fits(INT)]:
                bounded = self._ranges.guarded(launch.grid, bounded, key)
            at_launches.append(bounded)
        return max(at_launches, key=lambda each: each.high)

    def why_it_launches(self, axis: Axis, value: Value) -> str:
        if value.high <= axis.limit:
            return value.reason or "bounded by its type"
        if axis.role == "block":
            is_size = (
                value.evidence and value.kind in (Kind.EXTENT, Kind.COUNT) and not value.proved
            )
            return (
                ""
                if is_size and value.likely > 2**16
                else "a block size that the launch configuration picks"
            )
        if value.kind <= Kind.BLOCK:
            return value.reason or _IMPLAUSIBLE
        if axis.position == 0:
            return "" if value.likely > axis.limit else _IMPLAUSIBLE
        if (
            re.search(r"grid|block", shapes.name_of(axis.value), re.IGNORECASE)
            and value.kind == Kind.UNKNOWN
        ):
            return "a block count from code that is out of view"
        return "" if value.likely * _LONE_EXTENT_FACTOR > axis.limit else _IMPLAUSIBLE
