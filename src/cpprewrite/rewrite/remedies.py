"""The fix for each kind of overflow site: widen where that is sound, else check."""

from collections.abc import Hashable, Mapping
from typing import Any

from cpprewrite.rewrite import spelling
from cpprewrite.rewrite.checks import DEFAULT_HEADER, Checks, is_pure
from cpprewrite.rewrite.declarations import write_out_loop
from cpprewrite.rewrite.dispatch import Dispatch
from cpprewrite.rewrite.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.interfaces import widen_alias, widen_field
from cpprewrite.rewrite.widening import Widening
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Flow, To
from cpprewrite.semantics.guards import is_changed_between, is_conditional
from cpprewrite.semantics.kernels import is_slow_division
from cpprewrite.semantics.launches import Axis, Launch
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import INT, Type
from cpprewrite.semantics.values import TENSOR_ELEMENTS, UNBOUNDED, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# Declarations go first, since widening one often makes a cast or a check needless.
_DECLARATIONS, _THREADS, _PRODUCTS, _LAUNCHES, _DISPATCH = range(5)
_PRODUCTS_WORTH_A_DECLARATION = 3
_PRODUCTS_WORTH_A_PARAMETER = 6


class Remedies:
    """Each method gives a fix, or raises `CannotFix` with the reason."""

    def __init__(self, facts: Facts, options: Mapping[str, Any]) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._overflows = facts.provider(Overflows)
        self._checks = facts.provider(Checks)
        self._checks.header = options.get("check-header") or DEFAULT_HEADER
        self._kernel_index = options.get("kernel-index") or "auto"
        self._made: dict[Hashable, Fix | None] = {}
        self._product_counts: dict[Variable, int] = {}

    def narrowing(self, node: Node) -> Fix:
        """For a 64-bit expression that something 32-bit takes."""
        destination = self._flow.destination(node)
        if destination.variable and (made := self._made.get(destination.variable)):
            return made
        widening = Widening(self._facts)
        widening.deliver(node)
        if widening.is_checked_anyway(node):
            widening = Widening(self._facts)
            widening.check(node, destination.type)
        fix = self._finish(widening, _DECLARATIONS)
        if destination.variable in widening.plan.slots:
            self._made[destination.variable] = fix
        return fix

    def cast(self, node: Node) -> Fix:
        """For an unchecked cast to 32 bits."""
        widening = Widening(self._facts)
        widening.cast(node)
        return self._finish(widening, _DECLARATIONS)

    def field(self, field: Symbol, value: Value) -> Fix:
        widening = Widening(self._facts)
        widen_field(widening, (field,), value)
        return self._finish(widening, _DECLARATIONS)

    def alias(self, type_: Type, value: Value) -> Fix:
        widening = Widening(self._facts)
        widen_alias(widening, type_, value)
        return self._finish(widening, _DECLARATIONS)

    def accumulation(self, call: Node) -> Fix:
        """For `std::accumulate` with a 32-bit seed."""
        widening = Widening(self._facts)
        _, _, seed, *operation = shapes.arguments(call)
        name = spelling.wide_name(self._facts.type_of(seed))
        widening.plan.cast(seed, name)
        for functor in operation:
            if functor.kind == "lambda_expression":
                found = self._facts.scopes.locals_at(functor)
                for parameter in found.variables if found else ():
                    if (
                        parameter.scope is functor
                        and self._facts.typer.variable_type(parameter).is_narrow
                    ):
                        widening.plan.retype(parameter.declaration, parameter.declarator, name)
                        widening.hold(parameter, self._ranges.held_by(parameter))
                if self._facts.typer.return_type(functor).is_narrow:
                    raise CannotFix("its operation returns 32 bits")
            elif functor.kind not in (
                "call_expression",
                "compound_literal_expression",
            ) or not functor.code.startswith("std::"):
                raise CannotFix("make its seed and its operation 64-bit")
            for written in (n for n in functor.children[0].walk() if n.kind == "type_descriptor"):
                if self._facts.typer.written_type(written).is_narrow:
                    widening.plan.replace_type(written, name)
        widening.spread({call: self._ranges.accumulated(call)})
        return self._finish(widening, _DECLARATIONS)

    def product(self, top: Node) -> Fix:
        """For 32-bit arithmetic that wraps."""
        widening = Widening(self._facts)
        widening.plan.attempt(lambda: self._widen_common_operand(widening, top))
        self._widen_arithmetic(widening, top)
        return self._finish(
            widening,
            _DECLARATIONS if widening.plan.slots and not widening.plan.casts else _PRODUCTS,
        )

    def _widen_common_operand(self, widening: Widening, top: Node) -> None:
        """One 64-bit declaration reads better than a cast in each of its products."""
        products = [part for part in self._overflows.parts(top) if self._overflows.wraps(part)]
        leaves = [leaf for product in products for leaf in self._first_factors(product)]
        variables = [v for leaf in leaves if (v := self._facts.variable(leaf)) and not v.writes]
        variable = max(variables, key=self._products_of, default=None)
        if variable is None:
            return
        value = self._ranges.held_by(variable)
        needed = (
            _PRODUCTS_WORTH_A_PARAMETER if variable.is_parameter else _PRODUCTS_WORTH_A_DECLARATION
        )
        is_block_number = value.kind == Kind.GRID and not variable.is_parameter
        if self._products_of(variable) < needed and not is_block_number:
            return
        widening.variable(variable, value)
        plan = widening.plan
        is_hot = self._facts.on_device(top) and not is_block_number
        if (
            plan.checks
            or plan.casts
            or is_hot
            or any(is_slow_division(n, self._facts) for n in plan.changed)
        ):
            raise CannotFix("a cast is simpler")

    def _first_factors(self, product: Node) -> list[Node]:
        """The operands of the first multiplication in a chain."""
        while (
            product.children[0].operator == "*" and product.children[0].kind == "binary_expression"
        ):
            product = product.children[0]
        return product.children

    def _products_of(self, variable: Variable) -> int:
        if variable not in self._product_counts:
            tops = {
                self._overflows.top(use)
                for use in variable.uses
                if use.parent
                and use.parent.operator == "*"
                and use in self._first_factors(use.parent)
            }
            wrapping = [
                t for t in tops if any(map(self._overflows.wraps, self._overflows.parts(t)))
            ]
            self._product_counts[variable] = len(wrapping)
        return self._product_counts[variable]

    def _widen_arithmetic(self, widening: Widening, top: Node) -> None:
        outer = None if self._flow.passes_to_parent(top) else self._flow.destination(top)
        name = "int64_t"
        if outer and outer.to in (To.VARIABLE, To.CAST, To.FIELD, To.RESULT):
            if (
                outer.type.is_wide
                and outer.type.name in ("size_t", "uint64_t", "long long", "unsigned long long")
            ) or (
                outer.type.kind == "parameter" and self._overflows.is_index_type(outer.type.name)
            ):
                name = outer.type.name
            elif outer.type.is_narrow and not outer.type.signed:
                name = "uint64_t"
        elif (
            outer
            and outer.to is To.COMPARISON
            and not self._facts.type_of(top).signed
            and self._ranges.value(top).low < 0
        ):
            name = "uint64_t"
        was_changed = top in widening.plan.changed
        widening.operands(top, name)
        cast = shapes.as_cast(outer.node) if outer and outer.to is To.CAST else None
        if outer and cast and outer.type.name == name and not was_changed:
            widening.plan.step(outer.node, lambda fix: spelling.remove_cast(fix, outer.node))
        elif not was_changed:
            value = self._ranges.value(top)
            if value.kind == Kind.THREAD and not value.exceeds(INT):
                value = value._replace(high=UNBOUNDED, likely=TENSOR_ELEMENTS)
            widening.spread({top: value})

    def thread_index(self, top: Node) -> Fix:
        return self._dispatch(top) or self._plain_thread_index(top)

    def _plain_thread_index(self, top: Node) -> Fix:
        widening = Widening(self._facts)
        self._widen_arithmetic(widening, top)
        return self._finish(widening, _THREADS)

    def _dispatch(self, inside: Node) -> Fix | None:
        kernel = inside.enclosing("function_definition")
        if (
            kernel is None
            or self._kernel_index == "widen"
            or self._facts.execution_space(kernel) != "kernel"
        ):
            return None
        if kernel not in self._made:
            self._made[kernel] = None
            widening = Widening(self._facts)
            widening.drops_needless_casts = False
            products = [
                n
                for n in kernel.walk()
                if self._overflows.is_narrow_product(n) and self._overflows.is_thread_product(n)
            ]
            seeds = list(dict.fromkeys(map(self._overflows.top, products)))
            try:
                for seed in seeds:
                    self._widen_arithmetic(widening, seed)
                if seeds and self._wants_dispatch(widening, inside):
                    self._made[kernel] = Dispatch(widening, kernel, seeds).build(_DISPATCH)
            except CannotFix:
                pass
        return self._made[kernel]

    def _wide_operations(self, widening: Widening) -> list[Node]:
        slots = (slot for slot in widening.plan.slots if isinstance(slot, Variable))
        return [*widening.plan.changed, *(write for slot in slots for write in slot.writes)]

    def counter(self, counter: Variable, bound: Node) -> Fix:
        """For a 32-bit loop counter that cannot reach its bound."""
        value = self._ranges.value(bound)
        if self._ranges.held_by(counter).kind == Kind.THREAD:
            if not counter.is_macro_counter and (fix := self._dispatch(counter.node)):
                return fix
            likely = max(value.likely, TENSOR_ELEMENTS)
            value = value._replace(kind=Kind.THREAD, high=UNBOUNDED, likely=likely)
        widening = Widening(self._facts)
        if not widening.plan.attempt(lambda: widening.variable(counter, value)):
            if self._facts.type_of(bound).is_narrow or self._facts.on_device(bound):
                widening.variable(counter, value)
            widening.check(bound, self._facts.typer.variable_type(counter))
        fix = self._finish(widening, _THREADS)
        if (
            counter.is_macro_counter
            and "writes out" in fix.summary
            and self._wants_dispatch(widening, counter.node)
        ):
            # The loop is written out as it is, so that the next pass can choose its index type.
            written = FixBuilder()
            write_out_loop(written, counter, "int", self._facts)
            return written.build("write the loop out, then dispatch on its index type", _THREADS)
        return fix

    def _wants_dispatch(self, widening: Widening, inside: Node) -> bool:
        kernel = inside.enclosing("function_definition")
        if kernel is None or self._kernel_index != "auto":
            return self._kernel_index == "dispatch"
        operations = self._wide_operations(widening)
        return any(
            kernel.contains(node) and is_slow_division(node, self._facts) for node in operations
        )

    def rounding(self, addition: Node) -> Fix:
        """For `n + block - 1` in a round-up division."""
        widening = Widening(self._facts)
        first = addition
        while first.kind in (
            "binary_expression",
            "parenthesized_expression",
        ) and first.operator in ("", "+", "-"):
            operand = (
                first.children[0]
                if first.children[0].kind != "number_literal"
                else first.children[-1]
            )
            first = operand
        widening.plan.cast(first, "int64_t")
        widening.rest_on(addition)
        widening.spread({first: self._ranges.value(first)})
        return self._finish(widening, _PRODUCTS)

    def launch_dimension(self, axis: Axis, launches: list[Launch]) -> Fix:
        fix = FixBuilder()
        calls = [launch.call for launch in launches]
        is_direct = axis.holder is None or self._always_launched(axis.value, calls)
        variables = [v for part in axis.value.walk() if (v := self._facts.variable(part))]
        if not is_direct:
            is_stable = all(
                v.scope.contains(call) and not is_changed_between(v, axis.value.end, call)
                for v in variables
                for call in calls
            )
            setter = shapes.statement_of(axis.value)
            reaches_all = (
                setter and setter.parent and all(setter.parent.contains(call) for call in calls)
            )
            if not (is_stable and reaches_all and is_pure(axis.value, self._facts)):
                is_direct = True
                fix.needs_review("the check also covers paths that launch nothing")
        self._checks.launch_dimension(fix, axis, [] if is_direct else calls)
        fix.assume_unchanged(axis.value)
        for variable in variables:
            fix.assume_unchanged(variable.declaration.field("type") or variable.node)
        return fix.build(
            f"check {shapes.quoted(axis.value)} against the limit of {axis.label}", _LAUNCHES
        )

    def _always_launched(self, value: Node, calls: list[Node]) -> bool:
        statement = shapes.statement_of(value)
        block = statement.parent if statement else None
        if statement is None or block is None:
            return False
        for later in block.children[block.children.index(statement) + 1 :]:
            if self._launches_on_every_path(later, calls):
                return True
            if any(
                node.kind in ("return_statement", "continue_statement", "break_statement")
                for node in later.walk()
            ):
                return False
        return False

    def _launches_on_every_path(self, node: Node, calls: list[Node]) -> bool:
        held = [call for call in calls if node.contains(call)]
        if node.kind == "if_statement":
            branches = node.children[1:]
            return len(branches) == 2 and all(
                self._launches_on_every_path(b, calls) for b in branches
            )
        if node.kind in ("compound_statement", "else_clause", *shapes.BRANCHES):
            return any(self._launches_on_every_path(child, calls) for child in node.children)
        if node.kind == "switch_statement":
            return bool(held)
        exits = node.kind == "throw_statement" or any(
            self._facts.profile.lists("checks.exits", shapes.callee_name(c)) for c in node.children
        )
        is_dispatch_macro = node.kind == "expression_statement" and bool(held)
        return exits or is_dispatch_macro or any(not is_conditional(call, node) for call in held)

    def _finish(self, widening: Widening, order: int) -> Fix:
        plan = widening.plan
        for node in self._wide_operations(widening):
            if is_slow_division(node, self._facts) and not self._facts.type_of(node).is_wide:
                plan.review("a 64-bit division may slow the kernel")
        fix = plan.build(order)
        if not fix.edits:
            raise CannotFix("widen what takes the value, or check it first")
        return fix
