"""Widens a value and all that it flows into, and checks it where it cannot stay wide."""

from functools import partial

from cpprewrite.rewrite.checks import placement
from cpprewrite.rewrite.edits import declarations, spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.edits.hidden_uses import HiddenUses
from cpprewrite.rewrite.widening.arguments import (
    pass_to_format,
    pass_to_narrow,
    pass_to_operator,
    pass_to_template,
)
from cpprewrite.rewrite.widening.comparisons import compare
from cpprewrite.rewrite.widening.counters import declares_nested_counters
from cpprewrite.rewrite.widening.device_checks import check_before_launches
from cpprewrite.rewrite.widening.grids import pass_to_launch
from cpprewrite.rewrite.widening.interfaces import widen_alias, widen_parameter
from cpprewrite.rewrite.widening.operands import widen_operands
from cpprewrite.rewrite.widening.plan import Plan
from cpprewrite.rewrite.widening.selection import divide, select
from cpprewrite.rewrite.widening.stores import fit_braces, store
from cpprewrite.rewrite.widening.type_arguments import widen_callee_index
from cpprewrite.rewrite.widening.uses import Remedy, Unlisted, Use, use_of
from cpprewrite.rewrite.widening.wraparound import becomes_signed, keep_operation, keep_sign
from cpprewrite.semantics.bounds.estimates import Estimate, Estimates, join
from cpprewrite.semantics.graph.destinations import Destination, Flow, To
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MOST_CHECKS = 3
_STEPS = {
    Use.COMPARED: compare,
    Use.STORED: store,
    Use.LAUNCHED: pass_to_launch,
    Use.SELECTED: select,
    Use.DIVIDED: divide,
    Use.FORMATTED: pass_to_format,
    Use.NARROW_PARAMETER: pass_to_narrow,
    Use.NARROW_OPERATOR: pass_to_operator,
    Use.GENERIC_PARAMETER: pass_to_template,
}


class Widening:
    """Plans one widening. Each method raises `CannotFix` if its step would not be sound."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.plan = Plan(facts)
        self.flow = facts.provider(Flow)
        self.overflows = facts.provider(Overflows)
        self.ranges = facts.provider(Estimates)
        self.functions_entered = 0
        # Whether casts to 64 bits go once their operands are 64-bit.
        self.drops_needless_casts = True

    def variable(self, variable: Variable, value: Estimate) -> None:
        """Makes a local or a parameter able to hold `value`."""
        type_ = self.facts.typer.variable_type(variable)
        if variable in self.plan.slots:
            self.hold(variable, value)
        elif variable.node.parent and variable.node.parent.kind == "structured_binding_declarator":
            raise CannotFix(f"`{variable.name}` has the type of the member that it is bound to")
        elif variable.is_parameter:
            widen_parameter(self, variable, value)
        elif not (type_.alias and self.plan.attempt(lambda: widen_alias(self, type_, value))):
            for each in (variable, *variable.twins):
                if self.facts.typer.variable_type(each).is_narrow:
                    self._redeclare(each, value)
            checks = len(self.plan.checks)
            self.hold(variable, value)
            checked = list(self.plan.checks)[checks:]
            own = [node for node in checked if self.facts.variable(node) is variable]
            is_repeated = len(own) > 1 and variable.scope.kind == "for_statement"
            if is_repeated or any(self._is_every_round(node, variable) for node in own):
                raise CannotFix("one check of the loop's bound is simpler than one in each round")
            if len(own) > _MOST_CHECKS and not (variable.writes or self._checks_at_uses):
                raise CannotFix("one check of its value is simpler than one at each use")
        else:
            self.hold(variable, value)

    def _is_every_round(self, node: Node, counter: Variable) -> bool:
        loop, statement = counter.scope, shapes.statement_of(node)
        if any(each.contains(node) for each in loop.fields("condition")):
            return True
        body = loop.field("body") if loop.kind == "for_statement" else None
        if body is None or statement is None or self.facts.variable(node) is not counter:
            return False
        return (
            body in (statement, statement.parent)
            and placement.always_evaluates(statement, node, self.facts)
            and not placement.may_leave(body, body.start, body.end, self.facts)
        )

    def _redeclare(self, variable: Variable, value: Estimate) -> None:
        name = spelling.wide_name(self.facts.typer.variable_type(variable))
        if name == "uint64_t" and becomes_signed(self, variable, value):
            name = "int64_t"
        declaration = variable.declaration
        if "constexpr" in variable.declaration.code.partition("=")[0] and value.fits(INT):
            raise CannotFix(f"`{variable.name}` is a constant")
        if variable.is_macro_counter:
            self.plan.step(
                variable,
                lambda fix: declarations.retype_macro_counter(fix, variable, name, self.facts),
            )
        elif not self._deduces(variable, name):
            self.plan.retype(declaration, variable.declarator, name)
        if len(declaration.fields("declarator")) == 1:
            return
        if not declarations.can_split(declaration) or variable.is_deduced:
            self._redeclare_siblings(variable, name)
        elif declares_nested_counters(variable, self.facts) or self._truncates_all(declaration):
            self.plan.attempt(lambda: self._redeclare_for_free(variable, name))

    def _truncates_all(self, declaration: Node) -> bool:
        """Whether it is like `int rows = t.size(0), cols = t.size(1);`, on the host."""
        values = [each.field("value") for each in declaration.fields("declarator")]
        is_wide = all(each and self.facts.type_of(each).is_wide for each in values)
        return is_wide and not self.facts.on_device(declaration)

    def _redeclare_for_free(self, variable: Variable, name: str) -> None:
        """Spares the split of `int i, j, k;`, unless the others would need edits of their own."""
        before = self.plan.burden
        self._redeclare_siblings(variable, name)
        if self.plan.burden > before:
            raise CannotFix("splitting the declaration is simpler")

    def _redeclare_siblings(self, variable: Variable, name: str) -> None:
        declaration = variable.declaration
        for declarator in declaration.fields("declarator"):
            sibling = self.facts.variable(shapes.declared_name(declarator)[0] or declarator)
            if sibling is None or not self.facts.typer.variable_type(sibling).is_narrow:
                raise CannotFix(f"`{variable.name}` shares its declaration with a pointer")
            self.plan.retype(declaration, declarator, name)
            if sibling is not variable:
                self.hold(sibling, self.ranges.held_by(sibling))

    def _deduces(self, variable: Variable, name: str) -> bool:
        value = variable.initializer
        if not variable.is_deduced or value is None:
            return False
        if value.kind in ("initializer_list", "argument_list") and value.children:
            value = value.children[0]
        is_alone = len(variable.declaration.fields("declarator")) <= 1
        return is_alone and self.plan.type_of(value).name == name

    def hold(self, variable: Variable, value: Estimate) -> None:
        """Follows the uses of a variable whose declaration becomes 64-bit."""
        known = self.plan.slots.get(variable)
        if known is not None and (known.exceeds(INT) or value.likely <= known.likely):
            return
        bound = variable.initializer
        is_alias = "const" not in variable.spelling or (bound and shapes.is_lvalue(bound))
        if variable.is_reference and is_alias and bound not in self.plan.changed:
            raise CannotFix(f"`{variable.name}` is a reference")
        if reason := self.facts.provider(HiddenUses).reason(variable):
            raise CannotFix(f"`{variable.name}` must stay 32-bit: {reason}")
        value = join([value, known or self.ranges.held_by(variable)])
        self.plan.slots[variable] = value
        is_signed = self.facts.typer.variable_type(variable).signed
        definitions = [v.initializer for v in (variable, *variable.twins) if v.initializer]
        for definition in definitions + [w.children[-1] for w in variable.writes]:
            keep_sign(self, definition, is_signed)
        self.spread(dict.fromkeys(variable.uses, value))

    def operands(self, top: Node, name: str) -> None:
        """Casts the fewest operands that make every risky step of `top` 64-bit."""
        widen_operands(self, top, name)

    def rest_on(self, operation: Node) -> None:
        """Makes the fix wait for any other that widens an operand, which spares the cast."""
        for part in operation.walk():
            variable = self.facts.variable(part)
            if variable and (written := variable.declaration.field("type")):
                # A declaration that is split keeps its type, and gets another after a comma.
                is_shared = len(variable.declaration.fields("declarator")) > 1
                span = variable.declaration if is_shared and not variable.initializer else written
                self.plan.step(("rests", span), partial(_assume, span))
        self.rest_on_aliases(operation)

    def rest_on_aliases(self, operation: Node) -> None:
        """Makes the fix wait for any other that widens an operand's field or alias."""
        references = self.facts.provider(References)
        for part in self.overflows.parts(operation):
            fields = (
                self.facts.typer.symbols_of(part)[:1] if part.kind == "field_expression" else []
            )
            for symbol in filter(None, (self.facts.type_of(part).alias, *fields)):
                declaration = references.declaration_of(symbol)
                for written in declaration.fields("type") if declaration else ():
                    self.plan.steps.setdefault(("rests", written), partial(_assume, written))

    def spread(self, sources: dict[Node, Estimate | None]) -> None:
        """Follows expressions that have become 64-bit up to whatever takes their values."""
        for node, value in sources.items():
            self.plan.change(node, value)
        tops, seen = [], set(sources)
        for node in sources:
            while (parent := node.parent) and use_of(self, node) is Use.OPERAND:
                self._carry(node, parent)
                self.plan.change(parent)
                if parent in seen:
                    break
                seen.add(parent)
                node = parent
            else:
                tops.append(node)
        for top in tops:
            self.deliver(top)

    def _carry(self, node: Node, parent: Node) -> None:
        if self.flow.passes_to_parent(node):
            if self.facts.type_of(parent).is_wide and not self.facts.type_of(node).is_wide:
                self.plan.benefits.setdefault(parent)
            keep_operation(self, node, parent)

    def takes_any_integer(self, node: Node) -> bool:
        """Whether what takes an expression of unknown type has a declared one."""
        while node.parent and (
            self.flow.passes_to_parent(node) or self.flow.destination(node).to is To.OPERAND
        ):
            node = node.parent
        taker = self.flow.destination(node)
        if taker.to in (To.NOWHERE, To.OFFSET, To.COMPARISON, To.LAUNCH):
            return not taker.in_braces
        return taker.type.is_known and not (taker.variable and taker.variable.is_deduced)

    def deliver(self, node: Node) -> None:
        """Makes what takes `node` accept a 64-bit value, if that use is on the allow-list."""
        if node.parent and node.parent.kind == "decltype" and (alike := self._declared_alike(node)):
            for follower in alike:
                self.hold(follower, self.plan.ranges.value(node))
            return
        if widen_callee_index(self, node):
            return
        use = use_of(self, node)
        if isinstance(use, Unlisted):
            self._keep_32_bits(node, use)
        else:
            self._follow(node, use)

    def _follow(self, node: Node, use: Use) -> None:
        if use is Use.OPERAND and node.parent:
            self._carry(node, node.parent)
            if node.parent not in self.plan.changed:
                self.spread({node.parent: None})
        elif use in _STEPS:
            _STEPS[use](self, node, self.flow.destination(node))
        elif use is Use.CAST:
            self._through_cast(node, self.flow.destination(node))
        elif use in (Use.PASSED_THROUGH, Use.MACRO_OPERAND):
            value = self.plan.ranges.value(node) if use is Use.PASSED_THROUGH else None
            self.spread({self.flow.destination(node).node: value})
        elif use in (Use.OFFSET, Use.NUMBER):
            self.plan.benefits.setdefault(node)

    def _keep_32_bits(self, node: Node, use: Unlisted) -> None:
        if use.remedy is Remedy.KEEP_VARIABLE:
            raise CannotFix(use.reason)
        if use.remedy in (Remedy.KEEP_VALUE, Remedy.KEEP_AND_REVIEW):
            self.keep_type(node, use.reason if use.remedy is Remedy.KEEP_AND_REVIEW else "")
        elif (
            use.remedy is Remedy.REVIEW
            or self._is_meant_to_be_wide(node)
            or not self.plan.attempt(lambda: self.keep_type(node, ""))
        ):
            self.plan.review(use.reason)
            self._follow(node, use.likely)

    def _is_meant_to_be_wide(self, node: Node) -> bool:
        """Whether a product gets a cast and goes into 64 bits, where a check would undo the fix."""
        taker = self.flow.taker(node)
        return taker is not None and taker.type.is_wide and self.plan.is_round_trip(node)

    def _declared_alike(self, name: Node) -> list[Variable]:
        """The numbers in `decltype(name) a, b;`, if it declares nothing else."""
        declaration = name.parent.parent if name.parent else None
        if (
            declaration is None
            or declaration.kind != "declaration"
            or not self.facts.variable(name)
        ):
            return []
        declared = [shapes.declared_name(d) for d in declaration.fields("declarator")]
        found = [v for n, marks in declared if n and not marks and (v := self.facts.variable(n))]
        return found if len(found) == len(declared) else []

    def narrow_quietly(self, node: Node, destination: Destination) -> None:
        """Converts a value that fits back to 32 bits, with a cast where compilers would warn."""
        if self.facts.type_of(node).is_wide or destination.node.operator not in ("", "="):
            return
        if self.plan.is_round_trip(node):
            raise CannotFix(f"{shapes.quoted(node)} would go straight back into 32 bits")
        inner = shapes.unparenthesized(node)
        is_evident = inner.operator in ("%", "&") and inner.children[-1] not in self.plan.changed
        if destination.in_braces or not is_evident:
            self.plan.require_convertible(node)
            self.plan.conversions.setdefault(node, destination)

    def check(self, node: Node, target: Type) -> None:
        if self.facts.on_device(node):
            check_before_launches(self, node, target)
            self.plan.narrowed.setdefault(node)
        else:
            self.plan.check(node, target)

    def keep_type(self, node: Node, doubt: str) -> None:
        """Converts `node` back to the type that it had, so that what takes it sees no change."""
        type_ = self.facts.type_of(node)
        if not type_.is_known:
            self.plan.review(doubt or f"the type of {shapes.quoted(node)} may change")
        if not type_.is_narrow:
            return
        if node in self.plan.casts and self.plan.casts[node] != type_.name:
            raise CannotFix(f"{shapes.quoted(node)} must keep its type")
        value = self.plan.ranges.value(node)
        if value.fits(type_) or (not value.exceeds(type_) and self.facts.on_device(node)):
            self.plan.cast(node, type_.name)
            if (
                doubt
                and (variable := self.facts.variable(node))
                and "const" not in variable.spelling
            ):
                # What is out of view may take it by reference.
                self.plan.review(doubt)
            return
        if doubt:
            self.plan.review(doubt)
        is_field = any(each.kind == "field_expression" for each in shapes.alternatives(node))
        if not (doubt and is_field and self.facts.on_device(node)):
            self.check(node, type_)
        elif not self.plan.attempt(lambda: self.check(node, type_)):
            # One use that cannot be checked does not keep a field narrow for all the others.
            self.plan.cast(node, type_.name)

    def _through_cast(self, operand: Node, destination: Destination) -> None:
        node, target = destination.node, destination.type
        if target.is_narrow and shapes.as_cast(node):
            if self.plan.ranges.value(operand).exceeds(target):
                self.cast(node)
            elif destination.in_braces:
                self.plan.cast(operand, target.name)
            return
        self.plan.benefits.setdefault(operand)
        fit_braces(self, operand, destination)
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
            wide = spelling.wide_name(target)
            is_same = source.is_integer and source.signed == target.signed
            if self.plan.type_of(parts.operand).name == wide or (
                is_same and self.takes_any_integer(node)
            ):
                self.plan.step(node, lambda fix: spelling.remove_cast(fix, node))
            else:
                self.plan.step(node, lambda fix: spelling.retype_cast(fix, node, wide))
            self.spread({node: value})
            outer = shapes.with_parentheses(node)
            is_converted = outer in self.plan.narrowed or outer in self.plan.casts
            if is_converted or self.is_checked_anyway(outer):
                raise CannotFix("it has to be 32-bit right here")

        if node not in self.plan.changed and not self.plan.attempt(lift):
            self.check(node, self._narrowest(node, target))

    def _narrowest(self, cast: Node, target: Type) -> Type:
        """The type to check against: `int` for a cast to `unsigned` that goes into an `int`."""
        taker = None if self.flow.passes_to_parent(cast) else self.flow.destination(cast).type
        return taker if taker and taker.is_narrow and taker.maximum < target.maximum else target

    def is_checked_everywhere(self) -> bool:
        """Whether the value meets so many checks that one at its source is the better fix."""
        count = len(self.plan.checks.keys() - self.plan.grids.keys())
        return count > _MOST_CHECKS and not self._checks_at_uses

    @property
    def _checks_at_uses(self) -> bool:
        """Whether the project would rather keep a value wide, however often it is then checked."""
        return self.facts.provider(Habits).fixes_long_axes

    def is_checked_anyway(self, node: Node) -> bool:
        """Whether the variable that `node` initialises would meet a check on every path."""
        variable = (
            self.flow.destination(node).variable if not self.flow.passes_to_parent(node) else None
        )
        if variable is None or variable.writes or variable.initializer is not node:
            return False
        limit = self.facts.typer.variable_type(variable).maximum
        for use in variable.uses:
            is_checked = use in self.plan.checks and self.plan.checks[use].maximum == limit
            statement = shapes.statement_of(use) if is_checked else None
            if (
                statement
                and statement.parent is variable.scope
                and placement.always_evaluates(statement, use, self.facts)
            ):
                return not placement.may_leave(use, variable.node.end, statement.start, self.facts)
        return False


def _assume(node: Node, fix: FixBuilder) -> None:
    fix.assume_unchanged(node)
