"""Widens a value and all that it flows into, and checks it where it cannot stay wide."""

import re
from functools import partial

from cpprewrite.rewrite import declarations, spelling
from cpprewrite.rewrite.arguments import pass_argument
from cpprewrite.rewrite.device_checks import check_before_launches
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.interfaces import widen_alias, widen_field, widen_parameter, widen_result
from cpprewrite.rewrite.plan import Plan
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.guards import is_conditional
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.types import INT, UNSIGNED, Type, common_type
from cpprewrite.semantics.values import Kind, Value, join
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class Widening:
    """Each method raises `CannotFix` when what it is asked for would not be sound."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.plan = Plan(facts)
        self.flow = facts.provider(Flow)
        self.overflows = facts.provider(Overflows)
        self.ranges = facts.provider(Ranges)
        self.functions_entered = 0
        # Whether casts to 64 bits go once their operands are 64-bit.
        self.drops_needless_casts = True

    def variable(self, variable: Variable, value: Value) -> None:
        """Makes a local or a parameter able to hold `value`."""
        type_ = self.facts.typer.variable_type(variable)
        if variable in self.plan.slots:
            self.hold(variable, value)
        elif variable.is_parameter:
            widen_parameter(self, variable, value)
        elif not (type_.alias and self.plan.attempt(lambda: widen_alias(self, type_, value))):
            for each in (variable, *variable.twins):
                if self.facts.typer.variable_type(each).is_narrow:
                    self._redeclare(each, value)
            self.hold(variable, value)
        else:
            self.hold(variable, value)

    def _redeclare(self, variable: Variable, value: Value) -> None:
        name = spelling.wide_name(self.facts.typer.variable_type(variable))
        declaration = variable.declaration
        if "constexpr" in variable.declaration.code.partition("=")[0] and value.fits(INT):
            raise CannotFix(f"`{variable.name}` is a constant")
        if variable.is_macro_counter:
            self.plan.step(
                variable,
                lambda fix: declarations.retype_macro_counter(fix, variable, name, self.facts),
            )
        elif not (variable.is_deduced and variable.initializer in self.plan.changed):
            self.plan.retype(declaration, variable.declarator, name)
        declarators = declaration.fields("declarator")
        if len(declarators) == 1 or (
            declarations.can_split(declaration) and not variable.is_deduced
        ):
            return
        for declarator in declarators:
            sibling = self.facts.variable(shapes.declared_name(declarator)[0] or declarator)
            if sibling is None or not self.facts.typer.variable_type(sibling).is_narrow:
                raise CannotFix(f"`{variable.name}` shares its declaration with a pointer")
            self.plan.retype(declaration, declarator, name)
            if sibling is not variable:
                self.hold(sibling, self.ranges.held_by(sibling))

    def hold(self, variable: Variable, value: Value) -> None:
        """Follows the uses of a variable whose declaration becomes 64-bit."""
        known = self.plan.slots.get(variable)
        if known is not None and (known.exceeds(INT) or value.likely <= known.likely):
            return
        if variable.is_reference and "const" not in variable.spelling:
            raise CannotFix(f"`{variable.name}` is a reference")
        if reason := self.facts.provider(declarations.HiddenUses).reason(variable):
            raise CannotFix(f"`{variable.name}` must stay 32-bit: {reason}")
        value = join([value, known or self.ranges.held_by(variable)])
        self.plan.slots[variable] = value
        is_signed = self.facts.typer.variable_type(variable).signed
        definitions = [v.initializer for v in (variable, *variable.twins) if v.initializer]
        for definition in definitions + [w.children[-1] for w in variable.writes]:
            self.keep_sign(definition, is_signed)
        self.spread(dict.fromkeys(variable.uses, value))

    def keep_sign(self, node: Node, into_signed: bool = True) -> None:
        """A negative result of unsigned 32-bit arithmetic is right only while it stays 32-bit."""
        type_ = self.facts.type_of(node)
        if node in self.plan.changed or not type_.is_narrow:
            return
        value = self.ranges.value(node)
        if not into_signed and value.high < 0:
            raise CannotFix(f"{shapes.quoted(node)} relies on wrapping at 32 bits")
        if into_signed and not type_.signed and value.low < 0:
            if value.fits(INT) and not any(map(self.overflows.wraps, self.overflows.parts(node))):
                self.plan.cast(node, "int")
            else:
                self.operands(node, "int64_t")

    def operands(self, top: Node, name: str) -> None:
        """Casts the fewest operands that make every risky step of `top` 64-bit."""
        parts = self.overflows.parts(top)
        risky = {part for part in parts if self.overflows.wraps(part) or self._goes_negative(part)}
        for part in reversed(parts):
            if part in risky and part is not top and part.parent:
                risky.add(part.parent)
        self._make_wide(top, name, risky)

    def _goes_negative(self, node: Node) -> bool:
        is_unsigned = node.operator in ("+", "-") and self.facts.type_of(node) == UNSIGNED
        return is_unsigned and self.ranges.value(node).low < 0

    def _make_wide(self, node: Node, name: str, risky: set[Node]) -> None:
        operands = [child for child in node.children if self.flow.passes_to_parent(child)]
        if (
            node.kind
            not in (
                "binary_expression",
                "parenthesized_expression",
                "conditional_expression",
                "unary_expression",
            )
            or not operands
        ):
            if node not in self.plan.changed:
                self.plan.cast(node, name)
                self.plan.change(node, self.ranges.value(node))
                self.rest_on(node)
            return
        chosen = [operand for operand in operands if operand in risky]
        if not chosen and not any(operand in self.plan.changed for operand in operands):
            chosen = [self.cast_operand(operands)]
        for operand in chosen:
            if (
                operand not in risky
                and not self._holds_product(operand)
                and operand not in self.plan.changed
            ):
                self.plan.cast(operand, name)
                self.plan.change(operand, self.ranges.value(operand))
                self.rest_on(node)
            elif operand in risky or operand not in self.plan.changed:
                self._make_wide(operand, name, risky)
        self.plan.change(node)

    def cast_operand(self, operands: list[Node]) -> Node:
        """The first that is no literal, unless a later one is itself a product."""
        products = [operand for operand in operands if self._holds_product(operand)]
        return next((o for o in products + operands if o.kind != "number_literal"), operands[0])

    def _holds_product(self, node: Node) -> bool:
        node = shapes.unparenthesized(node)
        if node.kind != "binary_expression" or node.operator not in ("+", "-", "*"):
            return False
        is_product = node.operator == "*" and self.ranges.value(node).kind > Kind.BLOCK
        return is_product or any(map(self._holds_product, node.children))

    def rest_on(self, operation: Node) -> None:
        """A cast is not needed if another fix widens one of the operands."""
        for part in operation.walk():
            variable = self.facts.variable(part)
            if variable and (written := variable.declaration.field("type")):
                self.plan.step(("rests", written), partial(_assume, written))

    def spread(self, sources: dict[Node, Value | None]) -> None:
        """Follows expressions that have become 64-bit up to whatever takes their values."""
        for node, value in sources.items():
            self.plan.change(node, value)
        tops, seen = [], set(sources)
        for node in sources:
            while (parent := node.parent) and self._carries(node, parent):
                self.plan.change(parent)
                if parent in seen:
                    break
                seen.add(parent)
                node = parent
            else:
                tops.append(node)
        for top in tops:
            self.deliver(top)

    def _carries(self, node: Node, parent: Node) -> bool:
        if not self.flow.passes_to_parent(node):
            if parent.kind != "binary_expression" or parent.operator not in shapes.ARITHMETIC:
                return False
            # The other operand may be a dependent integer type.
            other = self.facts.type_of(parent.children[node.role == "left"])
            return not other.is_known and parent.operator not in ("<<", ">>")
        if self.facts.type_of(parent).is_wide and not self.facts.type_of(node).is_wide:
            self.plan.benefits.setdefault(parent)
        if not self.facts.type_of(node).signed and parent.kind == "unary_expression":
            raise CannotFix(f"{shapes.quoted(parent)} relies on wrapping at 32 bits")
        if (
            parent.kind in ("binary_expression", "conditional_expression")
            and self.facts.type_of(parent).is_narrow
        ):
            for sibling in parent.children[-2:]:
                if sibling is not node and self.flow.passes_to_parent(sibling):
                    self.keep_sign(sibling)
        return True

    def deliver(self, node: Node) -> None:
        """Makes what takes `node` accept a 64-bit value."""
        destination = self.flow.destination(node)
        to, type_ = destination.to, destination.type
        if to is To.IDENTITY and self.facts.type_of(node).is_narrow:
            raise CannotFix(
                f"{shapes.quoted(destination.node)} needs {shapes.quoted(node)} to keep its type"
            )
        if to is To.COMPARISON:
            self._compare(node, destination)
        elif to is To.PARAMETER:
            pass_argument(self, node, destination)
        elif to is To.CAST:
            self._through_cast(node, destination)
        elif to is To.LAUNCH:
            # The limits of a launch are the business of another rule.
            if destination.in_braces:
                self.plan.cast(node, "unsigned int")
        elif to is To.UNKNOWN:
            self.keep_type(node, "it goes into an initialiser whose type is unknown")
        elif to in (To.VARIABLE, To.FIELD, To.MEMORY, To.RESULT):
            self._store(node, destination)
        elif to is not To.NOWHERE or type_.is_known:
            self.plan.benefits.setdefault(node)

    def _store(self, node: Node, destination: Destination) -> None:
        value, type_, variable = (
            self.plan.ranges.value(node),
            destination.type,
            destination.variable,
        )
        was_narrow = self.facts.type_of(node).is_narrow
        if variable and variable.is_deduced and variable.node.start >= destination.node.start:
            if was_narrow or type_.is_narrow:
                self._deduced(node, variable, value)
        elif (
            variable
            and variable.is_reference
            and was_narrow
            and "const" not in variable.spelling
            and destination.node.kind == "init_declarator"
        ):
            raise CannotFix(f"the reference `{variable.name}` is bound to it")
        elif type_.is_narrow:
            self._store_narrow(node, destination, value)
        elif type_.is_wide or type_.is_floating:
            self.plan.benefits.setdefault(node)
            if (
                destination.in_braces
                and was_narrow
                and type_.is_wide
                and type_.signed
                and not self.facts.type_of(node).signed
            ):
                self.plan.cast(node, type_.name)
        elif destination.to is To.RESULT and not type_.is_known and was_narrow:
            is_deduced = type_.kind != "parameter" and re.search(
                r"\bauto\b|^\[", destination.node.code[:200].partition("(")[0]
            )
            if is_deduced and not self.plan.attempt(
                lambda: widen_result(self, destination.node, value)
            ):
                self.keep_type(node, "")
        elif destination.in_braces or (type_.kind == "class" and not type_.pointers):
            self.keep_type(node, "")

    def _deduced(self, node: Node, variable: Variable, value: Value) -> None:
        if not self.plan.attempt(lambda: self.variable(variable, value)):
            self.keep_type(node, "")

    def _store_narrow(self, node: Node, destination: Destination, value: Value) -> None:
        type_, variable = destination.type, destination.variable
        write = destination.node
        if write.kind == "assignment_expression" and write.operator != "=":
            if write.operator in ("/=", "%=", "&=", "<<=", ">>=", "^="):
                return
            value = join([value, self.ranges.assigned(write)])
        if variable in self.plan.slots or self.plan.slots.keys() & set(destination.symbols):
            if variable:
                self.hold(variable, value)
            return
        is_cheap = (
            variable is not None and not variable.is_parameter and not self.facts.on_device(node)
        )
        if value.fits(type_) or not (value.exceeds(type_) or is_cheap):
            self.narrow_quietly(node, destination)
            return
        checks = len(self.plan.checks)

        def widen_target() -> None:
            if variable:
                self.variable(variable, value)
            elif destination.to is To.RESULT:
                widen_result(self, destination.node, value)
            elif destination.to is To.FIELD:
                widen_field(self, destination.symbols, value)
            else:
                raise CannotFix("the elements are 32-bit")
            if not value.exceeds(type_) and len(self.plan.checks) > checks:
                raise CannotFix("not worth a check")

        if not self.plan.attempt(widen_target):
            if not value.exceeds(type_):
                self.narrow_quietly(node, destination)
            elif write.kind == "assignment_expression" and write.operator != "=":
                widen_target()
            else:
                self.check(node, type_)

    def narrow_quietly(self, node: Node, destination: Destination) -> None:
        """For a value that fits. The cast keeps compilers from warning, unless they see why."""
        if self.facts.type_of(node).is_wide or destination.node.operator not in ("", "="):
            return
        inner = shapes.unparenthesized(node)
        is_evident = inner.operator in ("%", "&") and inner.children[-1] not in self.plan.changed
        if destination.in_braces or not is_evident:
            self.plan.require_editable(node)
            self.plan.conversions.setdefault(node, destination)

    def check(self, node: Node, target: Type) -> None:
        if self.facts.on_device(node):
            check_before_launches(self, node, target)
        else:
            self.plan.check(node, target)

    def keep_type(self, node: Node, doubt: str) -> None:
        """Converts `node` back to the type that it had, so that what takes it sees no change."""
        type_ = self.facts.type_of(node)
        if not type_.is_narrow:
            return
        if node in self.plan.casts and self.plan.casts[node] != type_.name:
            raise CannotFix(f"{shapes.quoted(node)} must keep its type")
        value = self.plan.ranges.value(node)
        if value.fits(type_) or (not value.exceeds(type_) and self.facts.on_device(node)):
            self.plan.cast(node, type_.name)
        else:
            self.check(node, type_)
            if doubt:
                self.plan.review(doubt)

    def _through_cast(self, operand: Node, destination: Destination) -> None:
        node, target = destination.node, destination.type
        if target.is_narrow and shapes.as_cast(node):
            if self.plan.ranges.value(operand).exceeds(target):
                self.cast(node)
            elif destination.in_braces:
                self.plan.cast(operand, target.name)
            return
        self.plan.benefits.setdefault(operand)
        old = self.facts.type_of(operand)
        is_needless = (
            old.is_narrow
            and old.signed
            and target.name == "int64_t"
            and self.facts.variable(operand) in self.plan.slots
        )
        if is_needless and shapes.as_cast(node) and self.drops_needless_casts:
            self.plan.step(node, lambda fix: spelling.remove_cast(fix, node))
        elif destination.in_braces and not target.is_wide:
            self.keep_type(operand, "")

    def cast(self, node: Node) -> None:
        """Lets a size through an existing 32-bit cast, or else checks it there."""
        parts, target = shapes.as_cast(node), self.facts.type_of(node)
        assert parts is not None
        value = self.plan.ranges.value(parts.operand)
        source = self.facts.type_of(parts.operand)

        def lift() -> None:
            if source.is_integer and source.signed == target.signed:
                self.plan.step(node, lambda fix: spelling.remove_cast(fix, node))
            else:
                self.plan.step(
                    node, lambda fix: spelling.retype_cast(fix, node, spelling.wide_name(target))
                )
            self.spread({node: value})
            outer = shapes.with_parentheses(node)
            if (
                outer in self.plan.checks
                or outer in self.plan.casts
                or self.is_checked_anyway(outer)
            ):
                raise CannotFix("it has to be 32-bit right here")

        if node not in self.plan.changed and not self.plan.attempt(lift):
            self.check(node, target)

    def is_checked_anyway(self, node: Node) -> bool:
        """Whether the variable that `node` initialises would meet a check on every path."""
        variable = (
            self.flow.destination(node).variable if not self.flow.passes_to_parent(node) else None
        )
        if variable is None or variable.writes or variable.initializer is not node:
            return False
        for use in variable.uses:
            statement = shapes.statement_of(use) if use in self.plan.checks else None
            if (
                statement
                and statement.parent is variable.scope
                and not is_conditional(use, statement)
            ):
                between = use.file.code[variable.node.end : use.start]
                return not re.search(r"\b(?:return|continue|break|goto)\b", between)
        return False

    def _compare(self, node: Node, destination: Destination) -> None:
        other = destination.node.children[node.role == "left"]
        value, old = self.plan.ranges.value(node), self.facts.type_of(node)
        if common_type(old, destination.type) == UNSIGNED and old.is_narrow:
            if not old.signed and self.ranges.value(other).high < 0:
                raise CannotFix(f"{shapes.quoted(destination.node)} relies on wrapping at 32 bits")
            if (
                value.low < 0
                and (old.signed or node.kind != "identifier")
                and value.kind != Kind.THREAD
                and other not in self.plan.changed
                and self.ranges.value(other).kind != Kind.CONSTANT
            ):
                self.plan.cast(node, "uint64_t")
        if destination.type.is_wide or other in self.plan.changed:
            self.plan.benefits.setdefault(node)
        if not value.exceeds(INT):
            return
        counter = self.counter_below(other, node)
        if counter is None:
            return
        if counter in self.plan.slots or self.ranges.held_by(counter).kind != Kind.THREAD:
            if not self.plan.attempt(lambda: self.variable(counter, value)):
                self.check(node, self.facts.typer.variable_type(counter))
        else:
            # A thread index is widened by its own rule, which weighs the cost to the kernel.
            self.plan.benefits.setdefault(node)

    def counter_below(self, side: Node, bound: Node) -> Variable | None:
        """The 32-bit variable in `side` that a loop advances towards `bound`."""
        for part in self.overflows.parts(side):
            counter = self.facts.variable(part)
            if counter and self.facts.typer.variable_type(counter).is_narrow:
                for write in counter.writes:
                    if self.ranges.loop_bound(counter, write) is bound and write.operator not in (
                        "--",
                        "-=",
                        "/=",
                        ">>=",
                    ):
                        return counter
        return None


def _assume(node: Node, fix: FixBuilder) -> None:
    fix.assume_unchanged(node)
