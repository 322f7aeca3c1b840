"""The value of an integer expression: its bounds, and how far plausible input takes it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from cpprewrite.semantics import values
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.guards import Guards, is_changed_between, is_conditional, key_of
from cpprewrite.semantics.launches import AXES, LIMITS, Launches, axis_limit, call_arguments
from cpprewrite.semantics.origins import Origins, metadata, subject_name
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.typer import GRID_VARIABLES, limit_macro
from cpprewrite.semantics.types import INT, SIZE
from cpprewrite.semantics.usages import References, is_exported
from cpprewrite.semantics.values import Kind, Value, combine, constant, join, least
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_CALL_DEPTH = 4
_MAX_FILES_FOLLOWED = 6
_MAX_CALLS_FOLLOWED = 24
_MAX_INLINED_BYTES = 600
_UNKNOWN_GRID = 2**26
_GUARDED = frozenset(
    {
        "identifier",
        "field_expression",
        "call_expression",
        "subscript_expression",
        "binary_expression",
    }
)
_CHECKED = "bounded by a check"


class Ranges:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.guards = facts.provider(Guards)
        self.origins = facts.provider(Origins)
        self.launches = facts.provider(Launches)
        self._references = facts.provider(References)
        self._values: dict[Node, Value] = {}
        self._held: dict[Variable | Symbol, Value] = {}
        self._axes: dict[tuple[Node, str, int], Value | None] = {}
        self._depth = 0

    def value(self, node: Node) -> Value:
        """Arithmetic is taken as mathematics; a variable holds only what fits its type."""
        found = self._values.get(node)
        if found is None:
            self._values[node] = _IN_PROGRESS
            found = self._values[node] = self.evaluate(node)
        return found

    def evaluate(self, node: Node) -> Value:
        rule: Callable[[Ranges, Node], Value] = _RULES.get(node.kind, Ranges._by_name)
        value = rule(self, node)
        return self.guarded(node, value) if node.kind in _GUARDED else value

    def guarded(self, node: Node, value: Value, key: str | None = None) -> Value:
        if value.low == value.high:
            return value
        for guard in self.guards.on(node, key):
            bound = (
                constant(guard.bound) if isinstance(guard.bound, int) else self.value(guard.bound)
            )
            if bound is _IN_PROGRESS:
                continue
            if guard.operator in (">", ">=", "=="):
                value = value._replace(
                    low=max(value.low, min(bound.low + (guard.operator == ">"), value.high))
                )
            if guard.operator in ("<", "<=", "=="):
                strict = guard.operator == "<"
                bound = bound._replace(high=bound.high - strict, low=bound.low - strict)
                if bound.kind == Kind.UNKNOWN and value.is_size:
                    bound = bound._replace(likely=bound.high, kind=value.kind)
                kind = value.kind if value.kind == Kind.THREAD else None
                value = least(value, bound, _CHECKED)._replace(low=value.low)
                value = value._replace(kind=kind) if kind else value
        return value

    def _by_name(self, node: Node) -> Value:
        return self.origins.by_name(subject_name(node), self.facts.type_of(node), node)

    def _literal(self, node: Node) -> Value:
        literal = shapes.integer_literal(node)
        return constant(literal[0]) if literal else metadata(SIZE, "a constant")

    def _last_child(self, node: Node) -> Value:
        return self.value(node.children[-1]) if node.children else constant(0)

    def _sizeof(self, node: Node) -> Value:
        return Value(1, 2**16, 8, Kind.CONSTANT, proved=True, reason="a constant")

    def _binary(self, node: Node) -> Value:
        if node.operator not in shapes.ARITHMETIC:
            return _TRUTH
        left, right = node.children[0], node.children[-1]
        if node.operator == "-":
            if self.facts.type_of(left).pointers:
                return self.origins.by_name("", self.facts.type_of(node), node)
            if divisor := self.remainder_divisor(left, right):
                return combine("%", self.value(left), self.value(divisor))
        return combine(node.operator, self.value(left), self.value(right))

    def remainder_divisor(self, whole: Node, part: Node) -> Node | None:
        """`d` in `n - q * d`, where `q` is `n / d`."""
        part = shapes.unparenthesized(part)
        if part.kind != "binary_expression" or part.operator != "*":
            return None
        for quotient, divisor in (part.children, part.children[::-1]):
            quotient = self.definition(quotient)
            if quotient.operator == "/" and quotient.kind == "binary_expression":
                operands = [key_of(shapes.unparenthesized(n)) for n in quotient.children]
                if operands == [key_of(whole), key_of(shapes.unparenthesized(divisor))]:
                    return divisor
        return None

    def definition(self, node: Node) -> Node:
        """What `node` stands for, looking through casts and variables that never change."""
        for _ in range(8):
            node = shapes.unparenthesized(node)
            variable = self.facts.variable(node)
            if cast := shapes.as_cast(node):
                node = cast.operand
            elif variable and variable.initializer and not (variable.writes or variable.twins):
                node = variable.initializer
            else:
                break
        return node

    def _unary(self, node: Node) -> Value:
        operand = self._last_child(node)
        if node.operator == "!":
            return _TRUTH
        if node.operator == "+":
            return operand
        shift = node.operator == "~"
        return operand._replace(low=-operand.high - shift, high=-operand.low - shift)

    def _conditional(self, node: Node) -> Value:
        return join([self.value(branch) for branch in node.children[-2:]])

    def _assignment(self, node: Node) -> Value:
        return self.assigned(node).stored_as(self.facts.type_of(node))

    def assigned(self, write: Node) -> Value:
        """The value that an assignment or an increment would store, given room."""
        if write.kind == "update_expression":
            return combine(write.operator[0], self.value(write.children[0]), constant(1))
        operand = self._last_child(write)
        if write.operator == "=":
            return operand
        if (
            write.operator == "*="
            and operand.kind >= Kind.UNKNOWN
            and write.enclosing(*shapes.LOOPS)
        ):
            # A running product of extents is a count of elements.
            likely = max(operand.likely, values.TENSOR_ELEMENTS)
            return operand._replace(
                high=values.UNBOUNDED, likely=likely, kind=Kind.COUNT, proved=False
            )
        return combine(
            write.operator[:-1].replace("_eq", "")
            if write.operator[:-1] in shapes.ARITHMETIC
            else "+",
            self.value(write.children[0]),
            operand,
        )

    def _cast(self, node: Node) -> Value:
        cast = shapes.as_cast(node)
        if cast is None:
            return self._by_name(node)
        type_ = self.facts.type_of(node)
        if self.facts.type_of(cast.operand).pointers:
            return metadata(type_, "an address, not a size")
        return self.value(cast.operand).stored_as(type_)

    def _subscript(self, node: Node) -> Value:
        return self._within_tensor(node, self.origins.of_element(node.children[0], node))

    def _within_tensor(self, node: Node, value: Value) -> Value:
        """A check of `t.numel()` bounds `t`'s extents and strides too."""
        if not value.evidence:
            return value
        tensor = key_of(node).partition(".")[0]
        return self.guarded(node, value, f"{tensor}.numel")

    def _identifier(self, node: Node) -> Value:
        if variable := self.facts.variable(node):
            return self.read(variable, node)
        if node.code == "warpSize":
            return Value(32, 64, 32, Kind.CONSTANT, proved=True, reason="a constant")
        if limit := limit_macro(node.code):
            return constant(limit[1])
        if self.facts.typer.template_parameter(node):
            return _COMPILE_TIME
        expansion = self.facts.typer.expanded(node)
        if expansion is not node and expansion.kind == "field_expression":
            return self._grid_variable(expansion, node)
        return self._symbol(node)

    def read(self, variable: Variable, use: Node) -> Value:
        write = self._last_assignment(variable, use) if variable.writes else None
        if write is None:
            return self.held_by(variable)
        return (
            self.value(write)
            .stored_as(self.facts.typer.variable_type(variable))
            .through(variable.node)
        )

    @staticmethod
    def _last_assignment(variable: Variable, use: Node) -> Node | None:
        """The value of the one definition that reaches `use`, if only one does."""
        writes = variable.writes
        index = bisect_left(writes, use.start, key=lambda write: write.start)
        while index and writes[index - 1].end > use.start:
            index -= 1
        if variable.twins or variable.is_address_taken:
            return None
        if index == 0:
            is_first = variable.initializer and not is_changed_between(
                variable, variable.node.end, use
            )
            in_own_loop = variable.scope.kind in shapes.LOOPS
            return (
                variable.initializer
                if is_first and not in_own_loop and not _in_later_loop(variable, use)
                else None
            )
        write = writes[index - 1]
        statement = shapes.statement_of(write)
        if write.operator != "=" or statement is None or statement.parent is None:
            return None
        dominates = statement.parent.kind == "compound_statement" and statement.parent.contains(use)
        if (
            not dominates
            or is_conditional(write, statement)
            or is_changed_between(variable, write.end, use)
        ):
            return None
        return write.children[-1]

    def held_by(self, variable: Variable) -> Value:
        """Any value that the variable ever has."""
        if variable not in self._held:
            type_ = self.facts.typer.variable_type(variable)
            self._held[variable] = self.origins.by_name(variable.name, type_, variable.node)
            self._held[variable] = first = self._first_value(variable).stored_as(type_)
            if variable.writes or variable.twins:
                later = [self._first_value(twin) for twin in variable.twins]
                later += [self._written(variable, write, first) for write in variable.writes]
                is_unset = not (
                    variable.initializer or variable.is_parameter or variable.is_address_taken
                )
                is_replaced = is_unset and all(write.operator == "=" for write in variable.writes)
                self._held[variable] = join(later if is_replaced else [first, *later]).stored_as(
                    type_
                )
        return self._held[variable]

    def _first_value(self, variable: Variable) -> Value:
        guess = self.origins.by_name(
            variable.name, self.facts.typer.variable_type(variable), variable.node
        )
        if variable.is_parameter:
            return self._argument(variable, guess)
        if (
            sequence := variable.declaration.field("right")
            if variable.declaration.kind == "for_range_loop"
            else None
        ):
            if variable.is_macro_counter:
                bound = self.value(sequence)
                return bound._replace(
                    low=0, kind=Kind.THREAD, likely=max(bound.likely, values.NAMED_COUNT)
                )
            return self.origins.of_element(sequence, variable.node)
        if variable.initializer is None or (
            variable.is_address_taken and "const" not in variable.spelling
        ):
            return guess
        value = self.value(variable.initializer)
        if (
            value.kind == Kind.CONSTANT
            and self._is_driver(variable)
            and "const" not in variable.spelling
        ):
            return guess
        if value is _IN_PROGRESS or (
            value.kind == Kind.UNKNOWN
            and guess.kind != Kind.UNKNOWN
            and value.likely <= values.ANY_EXTENT
        ):
            return least(guess, value._replace(likely=guess.likely), value.reason)._replace(
                kind=guess.kind, low=value.low
            )
        if guess.kind <= Kind.BLOCK < value.kind and not value.evidence:
            return value._replace(
                kind=guess.kind, likely=min(guess.likely, value.likely), reason=guess.reason
            )
        return value.through(variable.node)

    def _is_driver(self, variable: Variable) -> bool:
        """The sizes that a demo or a test picks say nothing of those that users will."""
        function = variable.node.enclosing("function_definition")
        return function is not None and shapes.function_name(function) == "main"

    def _written(self, variable: Variable, write: Node, first: Value) -> Value:
        operator = write.operator
        if operator in ("--", "-=", "/=", "%=", ">>=", "&="):
            return first._replace(low=min(first.low, -1 if "-" in operator else 0))
        if operator == "=" and not any(
            self.facts.variable(n) is variable for n in write.children[-1].walk()
        ):
            return self._last_child(write).through(variable.node)
        if not write.enclosing(*shapes.LOOPS):
            return self.assigned(write)
        if bound := self.loop_bound(variable, write):
            limit = self.value(bound)
            if limit is not _IN_PROGRESS:
                kind = Kind.THREAD if first.kind == Kind.THREAD else max(limit.kind, Kind.BLOCK)
                return limit._replace(low=first.low, kind=kind).through(variable.node)
        step = self.assigned(write)
        if operator == "=" and step.high <= first.high:
            return step
        guess = self.origins.by_name(variable.name, INT, variable.node)
        grown = (
            step if step.is_size else guess._replace(likely=min(guess.likely, values.ANY_EXTENT))
        )
        return grown._replace(low=min(step.low, 0), high=values.UNBOUNDED, proved=False)

    def loop_bound(self, counter: Variable, write: Node) -> Node | None:
        """What the condition of the loop that `write` advances keeps `counter` below."""
        loop = write.enclosing(*shapes.LOOPS)
        pending = [condition] if loop and (condition := loop.field("condition")) else []
        while pending:
            test = shapes.unparenthesized(pending.pop())
            if test.kind == "binary_expression" and test.operator == "&&":
                pending += test.children[::-1]
            elif test.kind == "binary_expression" and test.operator in shapes.COMPARISONS - {"=="}:
                sides = test.children[::-1] if ">" in test.operator else test.children
                if any(self.facts.variable(node) is counter for node in sides[0].walk()):
                    return sides[-1]
        return None

    def _argument(self, parameter: Variable, guess: Value) -> Value:
        """What the callers pass, where they are all in view."""
        type_ = self.facts.typer.variable_type(parameter)
        if self._depth >= _MAX_CALL_DEPTH or not (type_.is_integer or type_.kind == "parameter"):
            return guess
        symbol = self._references.symbol_of(parameter.scope)
        calls, hidden = self._references.calls(symbol, _MAX_FILES_FOLLOWED) if symbol else ([], "")
        if symbol is None or not calls or len(calls) > _MAX_CALLS_FOLLOWED:
            return guess
        position = parameter.position
        passed = [
            given[position]
            for call in calls
            if position < len(given := call_arguments(call, self.facts))
        ]
        self._depth += 1
        found = [value for value in map(self.value, passed) if value is not _IN_PROGRESS]
        self._depth -= 1
        if not found:
            return guess
        value = join(found)
        if guess.kind <= Kind.BLOCK < value.kind and not value.evidence:
            value = value._replace(
                kind=guess.kind, likely=min(guess.likely, value.likely), reason=guess.reason
            )
        elif (
            (hidden or value.kind == Kind.UNKNOWN)
            and guess.likely > value.likely
            and not (value.proved and not hidden)
        ):
            value = guess
        is_open = is_exported(symbol) and self.facts.execution_space(parameter.scope) == "host"
        if hidden or len(passed) < len(calls) or (is_open and symbol.path.endswith(".h")):
            value = value._replace(high=max(value.high, guess.high), proved=False)
        return value.through(parameter.node)

    def _field(self, node: Node) -> Value:
        holder = node.children[0]
        if holder.kind == "identifier" and holder.code in GRID_VARIABLES:
            return self._grid_variable(node, node)
        if (
            self.facts.type_of(holder).name == "dim3"
            and (index := AXES.find(shapes.name_of(node))) >= 0
        ):
            axes = self.launches.axes(holder, "grid") or []
            known = [
                self.value(a.value)
                for a in axes
                if a.position == index and not a.value.contains(node)
            ]
            if known:
                return join(known).stored_as(self.facts.type_of(node))
            return self.origins.by_name(subject_name(holder), self.facts.type_of(node), node)
        return self._symbol(node)

    def _grid_variable(self, access: Node, at: Node) -> Value:
        name, index = access.children[0].code, max(AXES.find(shapes.name_of(access)), 0)
        role = "grid" if name in ("blockIdx", "gridDim") else "block"
        limit, is_index = LIMITS[role][index], name.endswith("Idx")
        launched = self._launched_with(at, role, index)
        if role == "block":
            low, high = (
                (launched.low, launched.high) if launched and launched.proved else (1, limit)
            )
            high = min(high, limit) - is_index
            likely = min(high, limit if index == 0 else values.SMALL)
            return Value(
                0 if is_index else max(low, 1),
                high,
                likely,
                Kind.BLOCK,
                True,
                reason="an index within a block",
            )
        value = Value(
            int(not is_index),
            limit,
            min(limit, _UNKNOWN_GRID),
            Kind.GRID,
            index > 0,
            True,
            trace=(at,),
        )
        if launched and (launched.proved or launched.kind != Kind.UNKNOWN):
            is_bounded = launched.proved and launched.high < limit
            high = launched.high if is_bounded else limit
            likely = min(launched.likely, high)
            reason = "every launch is checked or bounded"
            value = value._replace(
                high=high, likely=likely, proved=is_bounded or index > 0, reason=reason * is_bounded
            )
        high = max(value.high - is_index, 0)
        return value._replace(high=high, likely=min(value.likely, value.high))

    def _launched_with(self, at: Node, role: str, index: int) -> Value | None:
        kernel = at.enclosing("function_definition")
        if kernel is None or self.facts.execution_space(kernel) != "kernel":
            return None
        if (kernel, role, index) not in self._axes:
            self._axes[kernel, role, index] = None
            launches = self.launches
            found: list[Value] = []
            for launch in launches.of_kernel(kernel):
                axes = launches.axes(launch.grid if role == "grid" else launch.block, role)
                if axes is None:
                    return None
                found += [self.value(a.value) for a in axes if a.position == index] or [constant(1)]
            self._axes[kernel, role, index] = join(found) if found else None
        return self._axes[kernel, role, index]

    def _symbol(self, node: Node) -> Value:
        symbols = self.facts.typer.symbols_of(node)
        name, type_ = shapes.name_of(node), self.facts.type_of(node)
        if symbols and len(symbols) <= 4 and all(symbol.value for symbol in symbols):
            parsed = [self.facts.typer.expression(symbol) for symbol in symbols]
            known = [self.value(expression) for expression in parsed if expression]
            if len(known) == len(symbols) and all(
                v.kind == Kind.CONSTANT or v.evidence for v in known
            ):
                return join(known)
        is_compile_time = any(symbol.value or "constexpr" in symbol.flags for symbol in symbols)
        looks_constant = (name.isupper() and len(name) > 3) or (
            name[:1] == "k" and name[1:2].isupper()
        )
        if (
            is_compile_time
            or node.kind == "qualified_identifier"
            or (looks_constant and not symbols)
        ):
            return _COMPILE_TIME
        guess = self.origins.by_name(name, type_, node)
        if (
            len(symbols) == 1
            and symbols[0].kind == "field"
            and type_.is_integer
            and guess.kind > Kind.BLOCK
        ):
            return self._stored_in(symbols[0], guess).stored_as(type_)
        return guess

    def stores(
        self, field: Symbol, max_files: int = _MAX_FILES_FOLLOWED
    ) -> list[tuple[Node, Value]]:
        """Each expression that is stored in the field, with the value that results."""
        found = []
        for access in self._references.accesses(field, max_files).nodes:
            write = access.parent
            if access.kind == "field_initializer":
                found += [(given, self.value(given)) for given in access.children[-1].children]
            elif write and write.kind == "assignment_expression" and access.role == "left":
                found.append((write.children[-1], self.assigned(write)))
        return found

    def _stored_in(self, field: Symbol, guess: Value) -> Value:
        if field not in self._held:
            self._held[field] = guess
            if self._depth < _MAX_CALL_DEPTH - 1:
                self._depth += 2
                stored = [value for _, value in self.stores(field, 3) if value.evidence]
                self._depth -= 2
                if stored:
                    self._held[field] = join(stored)._replace(low=0, high=guess.high, proved=False)
        return self._held[field]

    def _call(self, node: Node) -> Value:
        if shapes.as_cast(node):
            return self._cast(node)
        name, given, type_ = (
            shapes.callee_name(node),
            shapes.arguments(node),
            self.facts.type_of(node),
        )
        lists = self.facts.profile.lists
        if limited := self.facts.typer.numeric_limit(node):
            bound = limited.maximum if name == "max" else limited.minimum
            return (
                constant(bound)
                if limited.is_integer
                else _COMPILE_TIME._replace(high=values.UNBOUNDED, proved=False, likely=2**62)
            )
        if given and lists("checks.casts", name):
            return self.value(given[-1]).at_most(
                type_.maximum if type_.is_integer else INT.maximum, _CHECKED
            )
        if len(given) == 2 and lists("checks.launch", name):
            return self.value(given[1]).at_most(axis_limit(given[0].code), _CHECKED)
        if (
            given
            and shapes.receiver(node) is None
            and (known := self._library_call(node, name, given))
        ):
            return known.stored_as(type_)
        if sized := self.origins.of_call(node):
            return self._within_tensor(node, sized)
        return (self._returned(node) or self._by_name(node)).stored_as(type_)

    def _library_call(self, call: Node, name: str, given: list[Node]) -> Value | None:
        lists = self.facts.profile.lists
        if lists("functions.selecting", name):
            listed = given[0].children if given[0].kind == "initializer_list" else given
            operands = [self.value(operand) for operand in listed] or [constant(0)]
            if name == "clamp":
                return least(operands[0], operands[-1], "bounded by `clamp`")
            if "min" not in name.lower():
                return join(operands)._replace(
                    low=max(0 if name == "abs" else operands[0].low, *(o.low for o in operands))
                )
            result = operands[0]
            for operand in operands[1:]:
                result = least(result, operand, "bounded by `min`")
            return result
        if len(given) == 2 and lists("functions.dividing", name):
            quotient = combine("/", *map(self.value, given))
            return quotient._replace(high=quotient.high + 1)
        if len(given) == 2 and lists("functions.rounding", name):
            return combine("+", *map(self.value, given))
        if name in ("ceil", "floor", "ceilf", "floorf", "round"):
            return self.value(given[0])
        if name in ("accumulate", "reduce") and len(given) >= 3:
            return self.accumulated(call)
        return None

    def accumulated(self, call: Node) -> Value:
        """What `std::accumulate` would give, given room."""
        given = shapes.arguments(call)
        sequence = shapes.receiver(given[0]) if given[0].kind == "call_expression" else None
        sequence = sequence or next(iter(shapes.arguments(given[0])), given[0])
        element = self.origins.of_element(sequence, call)
        is_product = len(given) > 3 and ("multiplies" in given[3].code or "*" in given[3].code)
        is_wide = self.facts.typer.element_type(sequence).is_wide
        if (is_product and element.kind >= Kind.UNKNOWN) or (
            is_wide and element.kind >= Kind.UNKNOWN
        ):
            return Value(
                0,
                values.UNBOUNDED,
                values.TENSOR_ELEMENTS,
                Kind.COUNT,
                False,
                element.evidence,
                trace=(call,),
            )
        return element._replace(likely=min(element.likely, INT.maximum), proved=False)

    def _returned(self, call: Node) -> Value | None:
        """The result of a short function whose one definition is in view, for these arguments."""
        callees = self.facts.typer.callees(call)
        if not callees.is_exact or not callees.symbols or self._depth >= _MAX_CALL_DEPTH:
            return None
        type_ = self.facts.type_of(call)
        if type_.is_known and not type_.is_integer:
            return None
        family = self._references.redeclarations(callees.symbols[0])
        count = len(callees.symbols[0].parameters)
        defined = [s for s in family if "definition" in s.flags and len(s.parameters) == count]
        function = self._references.declaration_of(defined[0]) if len(defined) == 1 else None
        if (
            function is None
            or function.end - function.start > _MAX_INLINED_BYTES
            or "virtual" in defined[0].flags
        ):
            return None
        found = self.facts.scopes.locals_at(function)
        inner = Ranges(self.facts)
        inner._depth = self._depth + 2
        parameters = (
            [v for v in found.variables if v.is_parameter and v.scope is function] if found else []
        )
        for parameter, argument in zip(parameters, shapes.arguments(call), strict=False):
            if not parameter.writes:
                given = self.value(argument).stored_as(self.facts.typer.variable_type(parameter))
                inner._held[parameter] = given
        results = [inner.value(returned) for returned in returned_expressions(function)]
        result = join(results) if results else None
        return result.through(call) if result and result.kind != Kind.UNKNOWN else None


def returned_expressions(function: Node) -> list[Node]:
    return [
        node.children[0]
        for node in function.walk()
        if node.kind == "return_statement"
        and node.children
        and node.enclosing(*shapes.FUNCTIONS) is function
    ]


def _in_later_loop(variable: Variable, use: Node) -> bool:
    """Whether a write further down can come back round to `use`."""
    loop = use.enclosing(*shapes.LOOPS, "lambda_expression")
    return loop is not None and loop.start > variable.node.start


_IN_PROGRESS = Value(0, values.UNBOUNDED, 1, Kind.UNKNOWN)
_TRUTH = Value(0, 1, 1, Kind.METADATA, proved=True, reason="a truth value")
_COMPILE_TIME = Value(1, 2**16, 128, Kind.CONSTANT, proved=True, reason="a compile-time constant")
_RULES: dict[str, Callable[[Ranges, Node], Value]] = {
    "number_literal": Ranges._literal,
    "identifier": Ranges._identifier,
    "qualified_identifier": Ranges._symbol,
    "field_expression": Ranges._field,
    "subscript_expression": Ranges._subscript,
    "call_expression": Ranges._call,
    "cast_expression": Ranges._cast,
    "compound_literal_expression": Ranges._cast,
    "binary_expression": Ranges._binary,
    "unary_expression": Ranges._unary,
    "conditional_expression": Ranges._conditional,
    "assignment_expression": Ranges._assignment,
    "sizeof_expression": Ranges._sizeof,
    "alignof_expression": Ranges._sizeof,
    "true": lambda *_: _TRUTH,
    "false": lambda *_: _TRUTH,
    **dict.fromkeys(
        (
            "parenthesized_expression",
            "comma_expression",
            "update_expression",
            "initializer_list",
            "argument_list",
        ),
        Ranges._last_child,
    ),
}


class AssumedRanges(Ranges):
    """Values as they would be if the nodes in `changed` were 64-bit, with the values in `given`."""

    def __init__(self, base: Ranges, changed: dict[Node, object], given: dict[Node, Value]) -> None:
        super().__init__(base.facts)
        self._base = base
        self._changed = changed
        self._given = given

    def forget(self, node: Node) -> None:
        self._values.pop(node, None)

    def value(self, node: Node) -> Value:
        return super().value(node) if node in self._changed else self._base.value(node)

    def evaluate(self, node: Node) -> Value:
        if node in self._given:
            return self.guarded(node, self._given[node])
        if cast := shapes.as_cast(node):
            return self.value(cast.operand)
        if node.kind == "assignment_expression":
            return self.assigned(node)
        if node.kind == "call_expression":
            given = shapes.arguments(node)
            known = self._library_call(node, shapes.callee_name(node), given) if given else None
            return known or join(
                [self.value(argument) for argument in given] or [self._base.value(node)]
            )
        return super().evaluate(node)
