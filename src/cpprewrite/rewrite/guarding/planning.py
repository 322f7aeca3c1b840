"""Chooses the least set of checks under which an operator's obligations hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from cpprewrite.rewrite.checks.providers import checks_table
from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.guarding.naming import Scope, Spelled
from cpprewrite.rewrite.guarding.ranks import where_axes_exist
from cpprewrite.rewrite.guarding.readers import SizeReaders
from cpprewrite.rewrite.guarding.rounding import INT_MAX, rounded
from cpprewrite.rewrite.widening.shared_memory import sizes_shared_memory
from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.bounds.intervals import Intervals
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.program import Caller, Program
from cpprewrite.semantics.graph.terms import Term, constant
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.hazards.obligations import Context, Obligations, bearing_on
from cpprewrite.semantics.operators.limits import Limit, addends, alternatives, splits, wholes_in
from cpprewrite.semantics.operators.needs import (
    Need,
    Needs,
    may_stand_for_another,
    own_route,
    past_forwarders,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile, is_header

# A check that reads worse than this is looked for further in, or left to a person.
_LONGEST_VALUE = 120
# Limits from here up differ from INT_MAX only by headroom.
_MOST_HEADROOM = 2**25
_NEAR_INT_MAX = INT_MAX - _MOST_HEADROOM
# Room for what a window's padding or a round-up adds to an axis.
_PADDING = 511
_FEW_CHECKS = 2
_OF_ONE_VALUE = (Fault.TRUNCATION, Fault.AXIS, Fault.ROUND_UP)
_LOOSE = "a guard would refuse inputs that work"


class Check(NamedTuple):
    body: Body
    limit: Limit
    spelled: Spelled

    def can_precede(self, step: Need) -> bool:
        names = self.spelled.names
        return step.body is self.body and all(name.precedes(step.at) for name in names)


class Part(NamedTuple):
    """A part of an operator: one kernel, and perhaps a host function that computes its sizes.

    Its guard stands in for a widening, so it may refuse little but what breaks: it is a few checks
    near the limit, or none.
    """

    kernel: Node
    host: Node | None

    def has(self, need: Need) -> bool:
        functions = [step.body.function for step in need.route]
        return self.kernel in functions or functions[-1] is self.host


@dataclass
class Plan:
    """Each check with the needs that rest on it, and the needs that no check can meet."""

    checks: dict[Check, list[Need]]
    unmet: list[Need]


class Planner:
    def __init__(self, entry: Body, facts: Facts, part: Part | None = None) -> None:
        self._entry, self._facts = entry, facts
        self._judge, self._obligations = facts.provider(Judge), facts.provider(Obligations)
        readers = SizeReaders(entry, facts)
        self._scope = cache(lambda body: Scope(body, facts, readers))
        self._is_proved = cache(is_proved)
        self._can_check_in = cache(self._is_fit_for_checks)
        self._lifted = cache(self._obligations.lifted)
        self._is_part = part is not None
        needs = [n for n in facts.provider(Needs)[entry] if part is None or part.has(n)]
        # The device's own limit on these is far lower, and fails the launch.
        needs = [n for n in needs if not sizes_shared_memory(n.route[-1].at, facts)]
        # An offset that is read from memory may stay small, however large its tensor is.
        if part and any(_reads_memory(n) and self._breaks(n, n.goal) for n in needs):
            raise CannotFix(_LOOSE)
        self._needs = [n for n in needs if self._breaks(n, n.goal)]
        self._round_ups = [n for n in needs if n.claim.fault is Fault.ROUND_UP]
        self._met: list[Need] = []
        # Each check with the need that asked for it, which is the likeliest to miss it.
        self._asking: dict[Check, Need] = {}

    def plan(self) -> Plan:
        unmet = [need for need in sorted(self._needs, key=_offsets_first) if not self._meet(need)]
        of_buffers = self._facts.provider(Needs).of_launched_buffers
        unproved = (need for need in unmet if not self._is_proved(self._under(need, self._asking)))
        stand_ins = {(n.goal, n.route[-1].at): n for need in unproved for n in of_buffers(need)}
        self._needs += filter(self._meet, stand_ins.values())
        chosen = sorted(self._asking, key=_least_wanted)
        # A count would refuse what works, where each axis is narrowed and none is multiplied.
        if any(need.claim.fault not in _OF_ONE_VALUE for need in self._needs):
            chosen = self._by_tensor(chosen)
        chosen = self._without_implied(self._with_headroom(self._without_implied(chosen)))
        chosen = [self._with_room_to_round_up(check, chosen) for check in chosen]
        unmet = [need for need in unmet if not self._holds(need, chosen)]
        met = [need for need in self._needs if need not in unmet]
        resting = {check: [n for n in met if self._bears_on(check, n)] for check in chosen}
        checks = {check: needs for check, needs in resting.items() if needs}
        is_near = all(each.limit.most >= _NEAR_INT_MAX for each in checks)
        if self._is_part and not (is_near and len(checks) <= _FEW_CHECKS):
            raise CannotFix(_LOOSE)
        return Plan(checks, unmet)

    def _meet(self, need: Need) -> bool:
        """Asks for the checks that it lacks. False if there are none that do."""
        is_met = self._is_proved(self._under(need, self._asking))
        found = [] if is_met else self._checks_for(need)
        if found is None and self._is_part:
            raise CannotFix(_LOOSE)
        if found is not None:
            self._asking = dict.fromkeys(found, need) | self._asking
            self._met.append(need)
        return found is not None

    def _can_replace(self, removed: list[Check], rest: list[Check]) -> bool:
        likeliest = [self._asking[check] for check in removed]
        resting = (n for n in self._met if any(self._bears_on(check, n) for check in removed))
        return all(self._holds(need, rest) for need in chain(likeliest, resting))

    def _without_implied(self, chosen: list[Check]) -> list[Check]:
        for check in list(chosen):
            rest = [each for each in chosen if each is not check]
            if self._can_replace([check], rest):
                chosen = rest
        return chosen

    def _by_tensor(self, chosen: list[Check]) -> list[Check]:
        """Replaces the checks of several sizes with one of the count that bounds them."""
        groups: dict[tuple[Body, Term], list[Check]] = defaultdict(list)
        for check in (each for each in chosen if each.limit.most >= _NEAR_INT_MAX):
            value, most = check.limit
            for whole in wholes_in(value):
                implied = Goal(value, constant(most), tuple(Limit(whole, most).conditions))
                if whole is not value and self._is_proved(implied):
                    groups[check.body, whole].append(check)
        for (body, whole), axes in sorted(groups.items(), key=lambda each: -len(each[1])):
            if not (axes := [each for each in axes if each in chosen]):
                continue
            need = self._asking[axes[0]]
            step = next(step for step in need.route if step.body is body)
            limit = Limit(whole, min(each.limit.most for each in axes))
            if len(axes) > 1 and (merged := self._check(step, limit)):
                rest = [each for each in chosen if each not in (*axes, merged)] + [merged]
                if self._can_replace(axes, rest):
                    self._asking.setdefault(merged, need)
                    chosen = rest
        return chosen

    def _with_headroom(self, chosen: list[Check]) -> list[Check]:
        """Replaces the check of a derived value with a slightly lower limit on its source."""
        for check in [each for each in chosen if _NEAR_INT_MAX <= each.limit.most <= INT_MAX]:
            others = [each for each in chosen if each is not check]
            for old, lower in self._stand_ins(check, others) if check in chosen else ():
                rest = [each for each in others if each not in (old, lower)] + [lower]
                if self._can_replace([check], rest):
                    self._asking.setdefault(lower, self._asking[old])
                    chosen = rest
                    break
        return chosen

    def _with_room_to_round_up(self, check: Check, chosen: list[Check]) -> Check:
        """Lowers the limit for the round-ups of its value that are no hazard by themselves.

        Nothing may show their operand to be a size, but the guard lets it come up to its limit.
        """
        value, most = check.limit
        for need in self._round_ups:
            if not self._bears_on(check, need) or self._is_proved(self._under(need, chosen)):
                continue
            goal = next(step.goal for step in need.route if step.body is check.body)
            added = Polynomial.of(goal.term).plus(Polynomial.of(value), -1)
            if set(added) == {()} and goal.limit.op == "constant":
                room = rounded(goal.limit.data - added[()]).number
                most = room if most - _MOST_HEADROOM <= room < most else most
        return check._replace(limit=Limit(value, most))

    def _stand_ins(self, check: Check, others: list[Check]) -> Iterator[tuple[Check, Check]]:
        """Pairs of a check that there is, and of the lower one that would take its place."""
        need, (value, most) = self._asking[check], check.limit
        padded = min(most, INT_MAX - _PADDING)
        for other in reversed(others):
            lower = most if other.limit.value is value else padded * other.spelled.is_count
            if 0 < lower < other.limit.most and self._bears_on(other, need):
                yield other, other._replace(limit=Limit(other.limit.value, lower))
        # A padded axis is as long as the axis, within the headroom.
        step = next(step for step in need.route if step.body is check.body)
        for addend in addends(value):
            if plain := self._check(step, Limit(addend, padded)):
                yield check, plain

    def _breaks(self, need: Need, goal: Goal) -> bool:
        verdict = self._judge.at(need.claim, Context(goal, self._entry))
        # A guard lets an axis come right up to its limit, where rounding it up wraps.
        is_at_limit = need.claim.fault is Fault.ROUND_UP and verdict.witness is not None
        return (
            verdict.is_hazard or verdict.is_doubtful or (is_at_limit and not verdict.is_too_large)
        )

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
                goal = self._lifted(inner, need.inner.body, Caller(need.body, need.call))
        added = [c for each in checks if each.can_precede(need) for c in each.limit.conditions]
        if not added:
            return goal
        conditions = bearing_on(goal, [*goal.conditions, *added])
        return goal._replace(conditions=conditions) if set(added) & set(conditions) else goal

    def _checks_for(self, need: Need) -> list[Check] | None:
        """The checks that meet a need, in the outermost function that can name their values.

        A function that has several callers checks for them all. So does a helper that is handed
        several tensors which are made on the way.
        """
        steps = own_route(need, self._facts)
        steps[1:] = [step for step in steps[1:] if self._can_check_in(step.body)]
        inward = (steps[start:] for start in range(len(steps) - 1, 0, -1))
        shared = (past_forwarders(rest)[0] for rest in inward if self._is_shared(rest[0].body))
        if found := next(filter(None, (self._checks_at(step, need) for step in shared)), None):
            return found
        proofs = ((step, found) for step in steps if (found := self._checks_at(step, need)))
        step, found = next(proofs, (need, []))
        if found and not _is_on_parameters(found) and self._is_one_of_several(step):
            inner = (each for _, each in proofs if all(check.spelled.tensor for check in each))
            return next(filter(_is_on_parameters, inner), found)
        return found or None

    def _is_shared(self, body: Body) -> bool:
        """Whether it takes tensors from several functions, each of which would repeat a check."""
        listed = shapes.parameter_list(body.function)
        if not listed or not _names_a_tensor(listed.code, self._facts):
            return False
        users = self._facts.provider(Program).callers(body).users
        return len(set(users) - {body.function}) > 1

    def _is_fit_for_checks(self, body: Body) -> bool:
        function, file = body.function, body.function.file
        if self._facts.may_be_constant(function) or not self._facts.may_throw(
            function.children[-1]
        ):
            return False
        if may_stand_for_another(body, self._facts):
            return False
        # A header that knows nothing of the framework may be built without it.
        needs_framework = checks_table(file, self._facts).get("external")
        return not (needs_framework and is_header(file.path)) or has_tensors(file, self._facts)

    def _is_one_of_several(self, step: Need) -> bool:
        alike = (each for each in self._facts.provider(Needs)[step.body] if each.inner)
        return any(each.claim.site is step.claim.site and each.at is not step.at for each in alike)

    def _checks_at(self, step: Need, need: Need) -> list[Check]:
        for split in splits(step.goal) if step.goal.limit.op == "constant" else ():
            proofs = [self._proof(step, case) for case in split if not self._is_proved(case)]
            found = [check for proof in proofs for check in proof]
            # In another mode no buffer need be as large as the product, so usual inputs would fail.
            is_partial = len(split) > 1 or step.depends_on_mode
            if is_partial and any(each.spelled.is_mixed for each in found):
                continue
            if found and self._holds(need, found):
                return found
        return []

    def _proof(self, step: Need, case: Goal) -> list[Check]:
        for limits in alternatives(case):
            checks = [check for each in limits if (check := self._check(step, each))]
            added = tuple(c for each in checks for c in each.limit.conditions)
            goal = case._replace(conditions=case.conditions + added)
            # A check that no input passes proves anything.
            is_usable = len(checks) == len(limits) and Intervals.under(goal.tests).is_reachable
            if is_usable and self._is_proved(goal):
                return checks
        return []

    def _check(self, step: Need, limit: Limit) -> Check | None:
        value, at = limit.value, step.at
        if step.claim.fault is Fault.VIEW and step.goal.term.op == "span":
            value = step.goal.term if self._spelled(step.body, step.goal.term, at) else value
        most = rounded(limit.most).number
        if value.op == "span":
            # The library's test of a view knows one limit.
            if most < INT_MAX:
                return None
            most = INT_MAX
        spelled = self._spelled(step.body, value, at)
        spelled = spelled and where_axes_exist(spelled, value, step, self._facts)
        return spelled and Check(step.body, Limit(value, most), spelled)

    def _spelled(self, body: Body, value: Term, at: Node) -> Spelled | None:
        spelled = self._scope(body).spell(value, at)
        return (
            spelled if spelled and spelled.names and len(spelled.text) <= _LONGEST_VALUE else None
        )


def has_tensors(file: SourceFile, facts: Facts) -> bool:
    """Whether it uses the framework's tensor class, which comes with the framework's checks."""
    return _names_a_tensor(file.code, facts)


def _names_a_tensor(code: str, facts: Facts) -> bool:
    types = "|".join(facts.profile.table("tensors").get("types", ()))
    return bool(types and re.search(rf"\b(?:{types})\b", code))


def _reads_memory(need: Need) -> bool:
    return any(each.op in ("element", "mixed") for each in terms.parts(need.goal.term))


def _is_on_parameters(checks: list[Check]) -> bool:
    return all(name.variable.is_parameter for each in checks for name in each.spelled.names)


def _offsets_first(need: Need) -> tuple[bool, bool]:
    """The checks that these ask for imply most of the others."""
    return not need.goal.buffers, need.goal.term.op == "axis"


def _least_wanted(check: Check) -> tuple[object, ...]:
    is_whole_tensor = check.spelled.is_count + 2 * (check.limit.value.op == "span")
    return is_whole_tensor, -len(check.spelled.text), check.spelled.text, -check.limit.most
