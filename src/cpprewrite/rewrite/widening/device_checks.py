"""Device code cannot raise an error, so what it must narrow is checked before each launch."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.graph.launches import call_arguments
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_STEPS = 6
_MAX_CALL_DEPTH = 3
_SWITCHED_OFF = ("nullptr", "NULL", "false")


class _Bound(NamedTuple):
    """A parameter that a value never exceeds. `is_loose`: it may be far above the value."""

    parameter: Variable
    is_strict: bool = False
    is_loose: bool = False


def check_before_launches(widening: Propagation, node: Node, target: Type) -> None:
    facts = widening.facts
    existing = shapes.as_cast(node)
    value = existing.operand if existing else node
    # Inputs past the limit work today unless the plan has only just made the value 64-bit.
    works_today = facts.type_of(value).is_wide and value not in widening.plan.changed
    _LaunchChecks(widening, node, target, works_today).cover(value, is_strict=False, depth=0)
    if not existing and not facts.type_of(node).is_wide:
        widening.plan.cast(node, target.name)


class _LaunchChecks:
    def __init__(self, widening: Propagation, site: Node, target: Type, works_today: bool) -> None:
        self._widening, self._facts = widening, widening.facts
        self._site, self._target, self._works_today = site, target, works_today

    def cover(self, value: Node, is_strict: bool, depth: int) -> None:
        """Bounds `value` at every launch that reaches it."""
        bound, references = self._bound(value), self._facts.provider(References)
        function = references.symbol_of(bound.parameter.scope) if bound else None
        if bound is None or function is None or depth > _MAX_CALL_DEPTH:
            raise self._refusal()
        calls, hidden = references.calls(function)
        if hidden or not calls or (bound.is_loose and self._works_today):
            raise self._refusal()
        is_strict = is_strict or bound.is_strict
        by_argument: dict[tuple[Node | None, str], list[tuple[Node, Node]]] = defaultdict(list)
        for call in calls:
            arguments = call_arguments(call, self._facts)
            if bound.parameter.position >= len(arguments):
                raise self._refusal()
            argument = arguments[bound.parameter.position]
            limit = self._limit(is_strict)
            if self._widening.plan.ranges.value(argument).high <= limit:
                continue
            if not self._reaches(value, arguments):
                continue
            if self._facts.on_device(call):
                self.cover(argument, is_strict, depth + 1)
            else:
                key = call.enclosing(*shapes.FUNCTIONS), argument.code
                by_argument[key].append((call, argument))
        for pairs in by_argument.values():
            self._check(pairs, self._limit(is_strict))

    def _limit(self, is_strict: bool) -> int:
        return self._target.maximum + (is_strict and self._works_today)

    def _check(self, pairs: list[tuple[Node, Node]], limit: int) -> None:
        checks, plan = self._facts.provider(Checks), self._widening.plan

        def check(calls: list[Node], argument: Node, fix: FixBuilder) -> None:
            checks.before(fix, calls, argument, limit)

        meanings = {
            tuple(self._facts.variable(part) for part in argument.walk()) for _, argument in pairs
        }
        for group in [pairs] if len(meanings) == 1 else [[pair] for pair in pairs]:
            argument = group[0][1]
            plan.step(argument, partial(check, [call for call, _ in group], argument))
            plan.launch_checks.setdefault(argument)

    def _reaches(self, value: Node, arguments: list[Node]) -> bool:
        """Whether the call runs the code that narrows. Raises if that is uncertain."""
        for branch in (value, *value.ancestors()):
            test = branch.parent.field("condition") if branch.parent else None
            flag = self._flag(test) if test and branch.role == "consequence" else None
            if flag is None:
                continue
            given = arguments[flag.position].code if flag.position < len(arguments) else ""
            if given in _SWITCHED_OFF:
                return False
            if given != "true" and not given.startswith("&"):
                if self._works_today:
                    raise self._refusal()
                self._widening.plan.review(
                    "the check before the launch also rejects inputs that never reach this line"
                )
        return True

    def _flag(self, test: Node) -> Variable | None:
        """The parameter in `if (flag)` or `if (pointer != nullptr)`."""
        test = shapes.unparenthesized(test)
        if test.operator == "!=" and test.children[-1].code in _SWITCHED_OFF:
            test = test.children[0]
        variable = self._facts.variable(test)
        return variable if variable and variable.is_parameter else None

    def _refusal(self) -> CannotFix:
        return CannotFix(
            f"device code narrows {shapes.quoted(self._site)} at line {self._site.line}; "
            "check its bound before each launch, or widen what takes it"
        )

    def _bound(self, node: Node, steps: int = 0) -> _Bound | None:
        node = shapes.unparenthesized(node)
        variable = self._facts.variable(node)
        if steps > _MAX_STEPS:
            return None
        for above, is_strict in self._widening.ranges.bounds_above(node):
            if found := self._bound(above, steps + 1):
                return found._replace(is_strict=found.is_strict or is_strict)
        if variable and variable.is_parameter and not variable.writes:
            return _Bound(variable)
        if variable and variable.is_macro_counter:
            found = self._bound(variable.declaration.fields("right")[0], steps + 1)
            return found and found._replace(is_strict=True)
        if variable:
            source = self._only_source(variable)
            return self._bound(source, steps + 1) if source else None
        if node.kind != "binary_expression" or node.operator not in ("/", "%", "-", ">>"):
            return None
        if node.operator == "%" and (found := self._bound(node.children[-1], steps + 1)):
            return found._replace(is_strict=True)
        found = self._bound(node.children[0], steps + 1)
        is_near = node.operator == "-" and self._widening.ranges.value(node.children[-1]).proved
        return found and found._replace(is_loose=found.is_loose or not is_near)

    def _only_source(self, variable: Variable) -> Node | None:
        """The one value that it is given, apart from those that are known to be small."""
        if any(write.operator != "=" for write in variable.writes):
            return None
        sources = [write.children[-1] for write in variable.writes]
        sources += [variable.initializer] if variable.initializer else []
        open_ended = [s for s in sources if not self._widening.plan.ranges.value(s).proved]
        return open_ended[0] if len(open_ended) == 1 else None
