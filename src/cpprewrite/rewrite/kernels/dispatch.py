"""Templates a kernel on its index type, and picks 32 or 64 bits at each launch."""

import re
from codecs import BOM_UTF8

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.kernels.launch_bounds import LaunchBounds
from cpprewrite.rewrite.widening.costs import is_slow_division
from cpprewrite.rewrite.widening.counters import loop_bound
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.launches import Launch, launches_of
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.templating import render

_NARROW, _INDEX, _WIDE = range(3)
_DEEPEST_HANGING_INDENT = 8


class Dispatch:
    """Reworks a plan that made a kernel's thread indices, `seeds`, 64-bit.

    A variable takes the index type only if the launch condition bounds it. Arithmetic that could
    pass that bound is cast to 64 bits in both instantiations.
    """

    def __init__(self, widening: Widening, kernel: Node, seeds: list[Node]) -> None:
        self._widening, self._plan, self._facts = widening, widening.plan, widening.facts
        self._kernel = kernel
        self._seeds = seeds
        taken = {*re.findall(r"\w+", kernel.code)}
        taken.update(map(shapes.template_parameter_name, shapes.template_parameters(kernel)))
        self._name = next(
            (name for name in ("IndexT", "IndexType") if name not in taken), "KernelIndex"
        )
        self._indices = {
            slot
            for slot in self._plan.slots
            if isinstance(slot, Variable) and kernel.contains(slot.node) and not slot.is_parameter
        }
        # Each is a sum that the launch condition must keep within 32 bits.
        self._terms: list[tuple[Node, ...]] = [(seed,) for seed in seeds]
        self._widths: dict[Node, int] = {}

    def build(self, order: int) -> Fix:
        launches = self._launches()
        while unbounded := {v for v in self._indices if not self._is_bounded_variable(v)}:
            self._indices -= unbounded
        if not self._indices:
            raise CannotFix("no launch condition bounds its indices")
        self._retype(launches)
        if any(map(self._stays_slow, self._kernel.walk())):
            raise CannotFix("it would divide in 64 bits either way")
        fix = self._plan.builder()
        self._make_template(fix)
        for launch in launches:
            self._branch(fix, launch)
        fix.assume_unchanged(self._kernel)
        name = shapes.function_name(self._kernel)
        fix.needs_review(f"`{name}` becomes a template")
        return fix.build(f"index `{name}` in 32 or 64 bits, chosen at each launch", order)

    def _stays_slow(self, node: Node) -> bool:
        if node.kind != "binary_expression" or not is_slow_division(node, self._facts):
            return False
        index = node.children[0]
        return self._width(index) == _WIDE and self._plan.ranges.value(index).kind == Kind.THREAD

    def _launches(self) -> list[Launch]:
        references = self._facts.provider(References)
        symbol = references.symbol_of(self._kernel)
        launches = launches_of(self._kernel, self._facts)
        if symbol is None or not launches or references.redeclarations(symbol) != [symbol]:
            raise CannotFix("the kernel is declared twice, or not all its launches are in view")
        if {"extern_c", "specialization"} & set(symbol.flags) or symbol.owner:
            raise CannotFix("the kernel cannot become a template")
        for launch in launches:
            statement = launch.call.parent
            if (
                len(launch.call.children) != 3
                or statement is None
                or statement.kind != "expression_statement"
            ):
                raise CannotFix("a launch is not a statement of its own")
            if any(
                launch.call.contains(node) for node in (*self._plan.casts, *self._plan.checks)
            ) or any(a in self._plan.steps for a in launch.arguments or ()):
                raise CannotFix("a launch needs other edits")
        return launches

    def _is_bounded_variable(self, variable: Variable) -> bool:
        if variable.is_deduced or variable.is_macro_counter or variable.twins:
            return False
        if not all(map(self._takes_either_width, variable.uses)):
            return False
        siblings = variable.declaration.fields("declarator")
        if (
            len(siblings) > 1
            and shapes.statement_of(variable.declaration) is not variable.declaration
        ):
            names = (self._facts.variable(shapes.declared_name(d)[0] or d) for d in siblings)
            if not self._indices.issuperset(names):
                return False
        if variable.initializer and not self._is_bounded(variable.initializer):
            return False
        return all(
            write.operator in ("/=", "%=", ">>=", "-=", "--")
            or (write.operator == "=" and self._is_bounded(write.children[-1]))
            or (
                write.operator == "+="
                and loop_bound(variable, write, self._widening.facts) is not None
            )
            for write in variable.writes
        )

    def _takes_either_width(self, use: Node) -> bool:
        flow = self._widening.flow
        while use.parent and flow.passes_to_parent(use):
            use = use.parent
        destination = flow.destination(use)
        return destination.to is not To.PARAMETER or destination.type.is_known

    def _is_bounded(self, node: Node) -> bool:
        if node in self._seeds:
            return True
        if node not in self._plan.changed:
            return self._widening.ranges.value(node).fits(INT)
        if variable := self._facts.variable(node):
            return variable in self._indices
        if cast := shapes.as_cast(node):
            return self._is_bounded(cast.operand)
        if node.kind == "parenthesized_expression":
            return self._is_bounded(node.children[0])
        is_shrinking = node.kind == "binary_expression" and node.operator in ("/", "%", ">>", "-")
        return (is_shrinking and self._is_bounded(node.children[0])) or self._plan.ranges.value(
            node
        ).fits(INT)

    def _retype(self, launches: list[Launch]) -> None:
        plan = self._plan
        for variable in sorted(self._indices, key=lambda v: v.node.start):
            plan.retyped[variable.declaration, variable.declarator] = self._name
            for write in variable.writes:
                bound = loop_bound(variable, write, self._widening.facts)
                if write.operator == "+=" and bound:
                    self._terms.append((bound, write.children[-1]))
        for node in plan.casts:
            if any(seed.contains(node) for seed in self._seeds):
                plan.casts[node] = self._name
        for node in sorted(plan.changed, key=lambda n: (n.end, -n.start)):
            if self._kernel.contains(node) and node.kind == "binary_expression":
                self._settle(node, launches)
        for variable in sorted(self._indices, key=lambda v: v.node.start):
            for write in variable.writes:
                if is_slow_division(write, self._facts):
                    self._narrow_divisor(write.children[-1], launches)
            stored = [write.children[-1] for write in variable.writes if write.operator == "="]
            for value in filter(None, [variable.initializer, *stored]):
                if self._width(value) == _WIDE:
                    plan.cast(value, self._name)

    def _width(self, node: Node) -> int:
        if node not in self._widths:
            variable = self._facts.variable(node)
            if node in self._plan.casts:
                width = _INDEX if self._plan.casts[node] == self._name else _WIDE
            elif self._facts.type_of(node).is_wide and node not in self._plan.changed:
                width = _WIDE
            elif node not in self._plan.changed:
                width = _NARROW
            elif cast := shapes.as_cast(node):
                width = self._width(cast.operand)
            elif variable or node.kind == "call_expression":
                width = _INDEX if variable in self._indices else _WIDE
            else:
                width = max(map(self._width, node.children[-2:]), default=_WIDE)
            self._widths[node] = width
        return self._widths[node]

    def _settle(self, node: Node, launches: list[Launch]) -> None:
        left, right = node.children[0], node.children[-1]
        if any(seed.contains(node) for seed in self._seeds):
            return
        if is_slow_division(node, self._facts) and self._width(left) == _INDEX:
            self._narrow_divisor(right, launches)
        elif node.operator in ("+", "*", "<<") and max(map(self._width, (left, right))) == _INDEX:
            if self._widening.ranges.undoes_division(node) or self._plan.ranges.value(node).fits(
                INT
            ):
                return
            operand = left if self._width(left) == _INDEX else right
            self._plan.casts[operand] = "int64_t"
            self._widths[operand] = _WIDE

    def _narrow_divisor(self, divisor: Node, launches: list[Launch]) -> None:
        """A 64-bit divisor would make the division 64-bit in both instantiations."""
        is_open = any(map(self._widening.overflows.wraps, self._widening.overflows.parts(divisor)))
        if self._width(divisor) != _WIDE and not is_open:
            return
        try:
            for launch in launches:
                LaunchBounds(self._facts, self._kernel, launch).exact(divisor)
        except CannotFix:
            if is_open:
                self._widening.operands(divisor, "int64_t")
                self._widths[divisor] = _WIDE
            return
        self._terms.append((divisor,))
        leaves = [
            p
            for p in self._widening.overflows.parts(divisor)
            if p.kind not in ("binary_expression", "parenthesized_expression")
        ]
        wide = [leaf for leaf in leaves if self._facts.type_of(leaf).is_wide]
        if is_open:
            self._widening.operands(divisor, self._name)
        elif len(wide) == 1 and shapes.as_cast(wide[0]) and set(divisor.code).isdisjoint("-/%"):
            self._plan.step(wide[0], lambda fix: spelling.retype_cast(fix, wide[0], self._name))
        else:
            self._plan.cast(divisor, self._name)
        self._widths[divisor] = _INDEX

    def _make_template(self, fix: FixBuilder) -> None:
        """The index type goes first, so that the other template arguments can still be deduced."""
        kernel, file = self._kernel, self._kernel.file
        if existing := shapes.template_parameters(kernel):
            fix.replace_span(file, existing[0].start, existing[0].start, f"typename {self._name}, ")
            return
        start = file.line_start(kernel.start)
        if file.code[start : kernel.start].strip() or _follows_attribute(file, start):
            raise CannotFix("the kernel does not start on a line of its own")
        fix.insert_lines(
            file, start, f"template <typename {self._name}>", file.indent_at(kernel.start)
        )

    def _branch(self, fix: FixBuilder, launch: Launch) -> None:
        statement, file = launch.call.parent, launch.call.file
        assert statement is not None
        text = render(
            self._facts.profile,
            "dispatch",
            terms=LaunchBounds(self._facts, self._kernel, launch).largest(self._terms),
            narrow=_launched_as(statement, "int"),
            wide=_launched_as(statement, spelling.type_name(fix, file, "int64_t")),
            step=_indentation_step(statement),
        )
        is_bare = statement.role == "consequence"
        fix.replace(statement, f"{{ {text} }}" if is_bare else text)
        fix.include(file, "<climits>")
        fix.assume_unchanged(statement.enclosing("function_definition") or statement)


def _follows_attribute(file: SourceFile, offset: int) -> bool:
    """Whether the last thing before `offset` is a macro that the parser was not shown."""
    last = len(file.data[:offset].rstrip()) - 1
    spans = [*file.comments, *((each.start, each.end) for each in file.directives)]
    is_blanked = last >= file.line_start(len(BOM_UTF8)) and file.code[last] == " "
    return is_blanked and not any(start <= last < end for start, end in spans)


def _launched_as(statement: Node, index_type: str) -> str:
    """The launch with one more template argument. Lines that were aligned with it move too."""
    call, file = statement.children[0], statement.file
    if given := shapes.template_arguments(call):
        inserted, start, end = f"{index_type}, ", given[0].start, given[0].start
    else:
        name = shapes.last_name(call.children[0]) or call.children[0]
        inserted, start, end = f"<{index_type}>", name.end, call.children[1].start
    head, indent = file.text(statement.start, start), file.indent_at(statement.start)
    text = re.sub(rf"\r?\n(?:{indent})?", "\n", head + inserted + file.text(end, statement.end))
    aligned = " " * max(len(head), _DEEPEST_HANGING_INDENT + 1)
    return text.replace(f"\n{aligned}", f"\n{aligned}{' ' * len(inserted)}")


def _indentation_step(statement: Node) -> str:
    function, indent_at = statement.enclosing("function_definition"), statement.file.indent_at
    if function is None:
        return "  "
    first = function.children[-1].children[0]
    return indent_at(first.start).removeprefix(indent_at(function.start)) or "  "
