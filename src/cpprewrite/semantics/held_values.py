"""The values that variables, parameters and fields hold, followed across the project."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpprewrite.semantics import values
from cpprewrite.semantics.launches import call_arguments
from cpprewrite.semantics.origins import metadata
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.semantics.usages import References, is_exported
from cpprewrite.semantics.values import IN_PROGRESS, Kind, Value, join, least
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.semantics.ranges import Ranges

MAX_CALL_DEPTH = 4
MAX_FILES_FOLLOWED = 6
_MAX_FILES_FOR_FIELDS = 3
_MAX_CALLS_FOLLOWED = 24
_SHRINKING = frozenset({"--", "-=", "/=", "%=", ">>=", "&="})


class HeldValues:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._facts = ranges.facts
        self._origins = ranges.origins
        self._references = ranges.facts.provider(References)
        self._held: dict[Variable | Symbol, Value] = {}
        self._guesses: dict[Variable, Value] = {}

    def assume(self, parameter: Variable, value: Value) -> None:
        self._held[parameter] = value.stored_as(self._facts.typer.variable_type(parameter))

    def of_variable(self, variable: Variable) -> Value:
        """Any value that it ever has."""
        if variable not in self._held:
            type_ = self._facts.typer.variable_type(variable)
            self._held[variable] = self._guess(variable)
            self._held[variable] = first = self._first_value(variable).stored_as(type_)
            if variable.writes or variable.twins:
                found = [] if _starts_unset(variable) else [first]
                found += [self._first_value(twin) for twin in variable.twins]
                found += [self._written(variable, write, first) for write in variable.writes]
                self._held[variable] = join(found).stored_as(type_)
        return self._held[variable]

    def _guess(self, variable: Variable) -> Value:
        if variable not in self._guesses:
            type_, name = self._facts.typer.variable_type(variable), variable.name
            may_be_extent = self._origins.is_named("axis_or_extent", name)
            if may_be_extent and any(map(_is_factor, variable.uses)):
                self._guesses[variable] = self._origins.extent(type_, variable.node)
            else:
                self._guesses[variable] = self._origins.by_name(name, type_, variable.node)
        return self._guesses[variable]

    def _first_value(self, variable: Variable) -> Value:
        guess, is_constant = self._guess(variable), "const" in variable.spelling
        if variable.is_parameter:
            return self._passed(variable, guess)
        if variable.declaration.kind == "for_range_loop":
            return self._iterated(variable, guess)
        if variable.is_address_taken and self._is_occupancy(variable):
            return metadata(INT, "the launch is sized to fill the device")
        if variable.initializer is None or (variable.is_address_taken and not is_constant):
            return guess
        value = self._ranges.value(variable.initializer)
        if value.kind == Kind.CONSTANT and not is_constant and _is_in_main(variable):
            # The sizes that a demo or a test picks say nothing of those that users will.
            return guess
        if not value.proved and "constexpr" in variable.declaration.code.partition("=")[0]:
            return value if value.kind == Kind.CONSTANT else values.COMPILE_TIME
        is_vague = value.kind == Kind.UNKNOWN != guess.kind and value.likely <= values.ANY_EXTENT
        if value is IN_PROGRESS or is_vague:
            bounded = least(guess, value._replace(likely=guess.likely), value.reason)
            return bounded._replace(kind=guess.kind, low=value.low)
        return self.named(variable, value)

    def named(self, variable: Variable, value: Value) -> Value:
        """`value` once it is in the variable, whose name may say more of it."""
        if (
            value.kind > Kind.BLOCK
            and value is not IN_PROGRESS
            and not self._is_misnamed(variable, value)
        ):
            guess = self._guess(variable)
            value = self._origins.as_named(variable.name, value, guess, variable.node)
        return value.through(variable.node)

    def _is_misnamed(self, variable: Variable, value: Value) -> bool:
        """Whatever it is called, a product of a tensor's axes is no size of the model."""
        source = variable.initializer
        is_product = source is not None and source.operator == "*" and len(source.children) == 2
        is_measured = is_product and value.kind == Kind.COUNT and value.is_from_a_tensor
        return is_measured and self._origins.is_named("model", variable.name)

    def _is_occupancy(self, variable: Variable) -> bool:
        addresses = (use for use in variable.uses if use.parent and use.parent.operator == "&")
        calls = filter(None, (use.enclosing("call_expression") for use in addresses))
        is_grid = self._origins.is_named("grids", variable.name)
        return any(map(self.asks_occupancy if is_grid else self._is_occupancy_api, calls))

    def _is_occupancy_api(self, call: Node) -> bool:
        return self._facts.profile.lists("functions.occupancy", shapes.callee_name(call))

    def asks_occupancy(self, call: Node) -> bool:
        """Whether it works out how many blocks the device can run at once."""
        if self._is_occupancy_api(call):
            return True
        bodies = map(self._references.declaration_of, self._facts.typer.callees(call).symbols[:2])
        names = (node.code for body in bodies if body for node in body.walk() if not node.children)
        return any(self._origins.is_named("processors", name) for name in names)

    def _iterated(self, variable: Variable, guess: Value) -> Value:
        sequence = variable.declaration.field("right")
        if sequence is None:
            return guess
        if not variable.is_macro_counter:
            return self._origins.of_element(sequence, variable.node)
        bound = self._ranges.value(sequence)
        return bound._replace(low=0, kind=Kind.THREAD, likely=max(bound.likely, values.NAMED_COUNT))

    def _written(self, variable: Variable, write: Node, first: Value) -> Value:
        ranges, operator, stored = self._ranges, write.operator, write.children[-1]
        if operator in _SHRINKING:
            return first._replace(low=min(first.low, -1 if "-" in operator else 0))
        if operator == "=" and not ranges.mentions(stored, variable):
            return self.named(variable, ranges.value(stored))
        loop = write.enclosing(*shapes.LOOPS)
        is_fresh = loop is not None and variable.scope is not loop and loop.contains(variable.scope)
        if loop is None or (is_fresh and operator == "="):
            return ranges.assigned(write)
        bound = ranges.loop_bound(variable, write)
        if bound and (limit := ranges.value(bound)) is not IN_PROGRESS:
            kind = Kind.THREAD if first.kind == Kind.THREAD else max(limit.kind, Kind.BLOCK)
            return limit._replace(low=first.low, kind=kind).through(variable.node)
        step = ranges.assigned(write)
        if operator == "=" and step.high <= first.high:
            return step
        guess = self._origins.by_name(variable.name, INT, variable.node)
        guess = guess._replace(likely=min(guess.likely, values.ANY_EXTENT))
        grown = step if step.is_size else guess
        return grown._replace(low=min(step.low, 0), high=values.UNBOUNDED, proved=False)

    def _passed(self, parameter: Variable, guess: Value) -> Value:
        """What the callers pass, where they are all in view."""
        type_ = self._facts.typer.variable_type(parameter)
        is_number = type_.is_integer or type_.kind == "parameter"
        if self._ranges.depth >= MAX_CALL_DEPTH or not is_number:
            return guess
        symbol = self._references.symbol_of(parameter.scope)
        if symbol is None:
            return guess
        calls, hidden = self._references.calls(symbol, MAX_FILES_FOLLOWED)
        if len(calls) > _MAX_CALLS_FOLLOWED:
            return guess
        position = parameter.position
        lists = (call_arguments(call, self._facts) for call in calls)
        passed = [given[position] for given in lists if position < len(given)]
        with self._ranges.deeper():
            found = [value for value in map(self._ranges.value, passed) if value is not IN_PROGRESS]
        if not found:
            return guess
        value = self._origins.as_named(parameter.name, join(found), guess, parameter.node)
        is_host = self._facts.execution_space(parameter.scope) == "host"
        is_public = is_exported(symbol) and is_host and symbol.path.endswith(".h")
        is_vague = bool(hidden) or (value.kind == Kind.UNKNOWN and not value.proved)
        if value.kind == Kind.METADATA and not value.proved:
            is_vague |= self._origins.is_named("axis_or_extent", parameter.name)
        if is_vague and guess.likely > value.likely:
            value = guess
        if hidden or is_public or len(passed) < len(calls):
            value = value._replace(high=max(value.high, guess.high), proved=False)
        return value.through(parameter.node)

    def of_field(self, field: Symbol, guess: Value) -> Value:
        """The sizes that are stored in it, if any."""
        if field not in self._held:
            self._held[field] = guess
            if self._ranges.depth < MAX_CALL_DEPTH - 1:
                with self._ranges.deeper(2):
                    stores = self.stores(field, _MAX_FILES_FOR_FIELDS)
                if sizes := [value for _, value in stores if value.evidence]:
                    value = self._origins.as_named(field.name, join(sizes), guess, stores[0][0])
                    self._held[field] = value._replace(low=0, high=guess.high, proved=False)
        return self._held[field]

    def stores(self, field: Symbol, max_files: int) -> list[tuple[Node, Value]]:
        """Each expression that is stored in the field, with the value that results."""
        found = []
        for access in self._references.accesses(field, max_files).nodes:
            write = access.parent
            if access.kind == "field_initializer":
                found += [(each, self._ranges.value(each)) for each in access.children[-1].children]
            elif write and write.kind == "assignment_expression" and access.role == "left":
                found.append((write.children[-1], self._ranges.assigned(write)))
        return found


def _starts_unset(variable: Variable) -> bool:
    if variable.initializer or variable.is_parameter or variable.is_address_taken:
        return False
    return all(write.operator == "=" for write in variable.writes)


def _is_factor(use: Node) -> bool:
    product = use.parent
    if product is None or product.kind != "binary_expression" or product.operator != "*":
        return False
    return all(operand.kind != "number_literal" for operand in product.children)


def _is_in_main(variable: Variable) -> bool:
    function = variable.node.enclosing("function_definition")
    return function is not None and shapes.function_name(function) == "main"
