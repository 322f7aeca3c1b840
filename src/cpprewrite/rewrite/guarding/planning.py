"""Chooses the least set of checks under which an operator's obligations hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from cpprewrite.rewrite.guarding.naming import Scope, Spelled
from cpprewrite.rewrite.guarding.readers import SizeReaders
from cpprewrite.rewrite.guarding.rounding import rounded
from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.program import Caller
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.hazards.obligations import Context, Obligations, bearing_on
from cpprewrite.semantics.operators.limits import Limit, alternatives
from cpprewrite.semantics.operators.needs import Need, Needs
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node

# A check that reads worse than this is looked for further in, or left to a person.
_LONGEST_VALUE = 120


class Check(NamedTuple):
    body: Body
    limit: Limit
    spelled: Spelled

    def can_precede(self, step: Need) -> bool:
        return step.body is self.body and all(
            name.variable.scope.contains(step.at) and name.variable.declaration.end <= step.at.start
            for name in self.spelled.names
        )


@dataclass
class Plan:
    """Each check with the needs that rest on it, and the needs that no check can meet."""

    checks: dict[Check, list[Need]] = field(default_factory=dict)
    unmet: list[Need] = field(default_factory=list)


class Planner:
    def __init__(self, entry: Body, facts: Facts) -> None:
        self._entry, self._facts = entry, facts
        self._judge, self._obligations = facts.provider(Judge), facts.provider(Obligations)
        readers = SizeReaders(entry, facts)
        self._scope = cache(lambda body: Scope(body, facts, readers.__getitem__))
        self._is_proved = cache(is_proved)

    def plan(self) -> Plan:
        needs = [n for n in self._facts.provider(Needs)[self._entry] if self._breaks(n, n.goal)]
        chosen: list[Check] = []
        met: list[Need] = []
        plan = Plan()
        for need in sorted(needs, key=_offsets_first):
            found = [] if self._is_proved(self._under(need, chosen)) else self._checks_for(need)
            chosen += [each for each in found or () if each not in chosen]
            (plan.unmet if found is None else met).append(need)
        for check in sorted(chosen, key=_least_wanted_first):
            rest = [each for each in chosen if each is not check]
            if all(self._holds(need, rest) for need in met if self._bears_on(check, need)):
                chosen = rest
        plan.unmet = [need for need in plan.unmet if not self._holds(need, chosen)]
        for check in chosen:
            plan.checks[check] = [need for need in needs if self._bears_on(check, need)]
        return plan

    def _breaks(self, need: Need, goal: Goal) -> bool:
        verdict = self._judge.at(need.claim, Context(goal, self._entry))
        return verdict.is_hazard or verdict.is_doubtful

    def _holds(self, need: Need, checks: list[Check]) -> bool:
        goal = self._under(need, checks)
        return self._is_proved(goal) or not self._breaks(need, goal)

    def _bears_on(self, check: Check, need: Need) -> bool:
        return any(
            check.can_precede(step) and bearing_on(step.goal, check.limit.conditions)
            for step in need.route
        )

    def _under(self, need: Need, checks: Iterable[Check]) -> Goal:
        """The goal as it will be once the checks are written."""
        goal = need.goal
        if need.inner and need.call:
            inner = self._under(need.inner, checks)
            if inner is not need.inner.goal:
                goal = self._obligations.lifted(
                    inner, need.inner.body, Caller(need.body, need.call)
                )
        added = [c for each in checks if each.can_precede(need) for c in each.limit.conditions]
        if not added:
            return goal
        conditions = bearing_on(goal, [*goal.conditions, *added])
        return goal._replace(conditions=conditions) if set(added) & set(conditions) else goal

    def _checks_for(self, need: Need) -> list[Check] | None:
        """In the outermost function that can name what has to be limited."""
        for step in need.route:
            if self._facts.on_device(step.at) or step.goal.limit.op != "constant":
                continue
            found: list[Check] = []
            for case, options in alternatives(step.goal):
                if not self._is_proved(case):
                    found += next(self._proofs(step, case, options), ())
            if found and self._holds(need, found):
                return found
        return None

    def _proofs(
        self, step: Need, case: Goal, options: list[tuple[Limit, ...]]
    ) -> Iterator[list[Check]]:
        for limits in options:
            checks = [check for each in limits if (check := self._check(step, each))]
            added = tuple(c for each in checks for c in each.limit.conditions)
            goal = case._replace(conditions=case.conditions + added)
            if len(checks) == len(limits) and self._is_proved(goal):
                yield checks

    def _check(self, step: Need, limit: Limit) -> Check | None:
        value, at = limit.value, step.at
        if step.claim.fault is Fault.VIEW and step.goal.term.op == "span":
            value = step.goal.term if self._spelled(step.body, step.goal.term, at) else value
        spelled = self._spelled(step.body, value, at)
        return spelled and Check(step.body, Limit(value, rounded(limit.most).number), spelled)

    def _spelled(self, body: Body, value: Term, at: Node) -> Spelled | None:
        spelled = self._scope(body).spell(value, at)
        return spelled if spelled and len(spelled.text) <= _LONGEST_VALUE else None


def _offsets_first(need: Need) -> tuple[bool, bool]:
    """The checks that these ask for imply most of the others."""
    return not need.goal.buffers, need.goal.term.op == "axis"


def _least_wanted_first(check: Check) -> tuple[object, ...]:
    is_whole_tensor = check.limit.value.op in ("count", "span")
    return is_whole_tensor, -len(check.spelled.text), check.spelled.text, -check.limit.most
