"""The guard of an operator, and the guards that a hazard needs."""

from collections import defaultdict
from dataclasses import dataclass

from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.guarding.places import statement_for
from cpprewrite.rewrite.guarding.planning import Check, Plan, Planner
from cpprewrite.rewrite.guarding.refusals import why_it_refuses_more
from cpprewrite.rewrite.guarding.writing import GuardWriter
from cpprewrite.semantics.graph.body import Body, Site
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.judging import Judge
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.operators.needs import Need
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_NAMED = 3


def guard_for(function: Node, facts: Facts) -> Fix:
    """The checks that make the operator with this entry refuse what would break it.

    Raises `CannotFix` if it needs none, or if none can be written.
    """
    return facts.provider(Guards).for_entry(facts.provider(Program).body(function))


@dataclass
class _Guard:
    """`sites` are those that it makes sound."""

    name: str
    fix: FixBuilder
    sites: set[Site]
    unmet: list[Need]


class Guards:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._guards: dict[Body, _Guard | CannotFix] = {}

    def for_entry(self, entry: Body) -> Fix:
        guard = self._guard(entry)
        if not guard.fix.edits:
            if guard.unmet:
                raise _by_hand(guard.unmet[0].route[-1].at, guard.name)
            raise CannotFix(f"no size was found that breaks `{guard.name}`")
        return _merged([guard])

    def entries(self, hazard: Hazard) -> list[Body]:
        """The host functions from which an input can break it."""
        judge, found = self._facts.provider(Judge), {}
        for each in _with_folded(hazard):
            for context in self._facts.provider(Obligations).unproved(each.claim.goal, each.body):
                function = context.body.function
                is_host = function.kind == "function_definition" and not self._facts.on_device(
                    function
                )
                if (
                    is_host
                    and context.body not in found
                    and judge.at(each.claim, context).is_hazard
                ):
                    found[context.body] = function.file.path, function.start
        return sorted(found, key=found.__getitem__)

    def for_hazard(self, hazard: Hazard) -> Fix:
        sites, guards = {each.site for each in _with_folded(hazard)}, []
        obstacle = CannotFix(
            f"no host code in view leads here; before each launch or call, check by hand that "
            f"{shapes.quoted(hazard.node)} stays at most {hazard.limit:,}"
        )
        for entry in self.entries(hazard):
            try:
                guard = self._guard(entry)
            except CannotFix as cause:
                obstacle = cause
                continue
            if sites & guard.sites:
                guards.append(guard)
            else:
                obstacle = _by_hand(hazard.node, guard.name)
        if not guards:
            raise obstacle
        return _merged(guards)

    def _guard(self, entry: Body) -> _Guard:
        if entry not in self._guards:
            try:
                self._guards[entry] = self._written(entry, Planner(entry, self._facts).plan())
            except CannotFix as cause:
                self._guards[entry] = cause
        if isinstance(found := self._guards[entry], CannotFix):
            raise found
        return found

    def _written(self, entry: Body, plan: Plan) -> _Guard:
        facts, fix = self._facts, FixBuilder()
        lines: dict[tuple[Node, str], list[Check]] = defaultdict(list)
        for check in sorted(plan.checks, key=_as_declared):
            function, spelled = check.body.function, check.spelled
            steps = [s for need in plan.checks[check] for s in need.route if check.can_precede(s)]
            before = statement_for(function, [step.at for step in steps], spelled.names, facts)
            lines[before, spelled.tensor or spelled.text].append(check)
            if reason := why_it_refuses_more(check, before, steps, self._program):
                fix.needs_review(reason)
            # Another operator's guard may go into this function too, and make this one needless.
            fix.assume_unchanged(function)
        writer = GuardWriter(facts)
        writer.header = facts.provider(Checks).header
        for order, ((before, _), checks) in enumerate(lines.items()):
            writer.write(fix, before, checks, order)
        if frozen := sorted(e.path for e in fix.edits if facts.view.is_frozen(e.path)):
            raise CannotFix(f"{frozen[0]} is frozen")
        met = (need for needs in plan.checks.values() for need in needs)
        name = facts.provider(Entries).operator_name(entry.function)
        return _Guard(name, fix, {need.claim.site for need in met}, plan.unmet)


def _with_folded(hazard: Hazard) -> list[Hazard]:
    return [hazard, *hazard.folded]


def _as_declared(check: Check) -> tuple[object, ...]:
    """Tensors first, in the order of the parameters."""
    starts = [name.variable.node.start for name in check.spelled.names]
    return not check.spelled.tensor, min(starts, default=0), check.spelled.text


def _by_hand(site: Node, operator: str) -> CannotFix:
    return CannotFix(
        f"no size that `{operator}` can name bounds {shapes.quoted(site)}; check by hand the "
        "values that it is computed from, or use `--strategy widen`"
    )


def _merged(guards: list[_Guard]) -> Fix:
    """One that edits the same function as an earlier one differently waits for the next pass."""
    fix, names = FixBuilder(), []
    for guard in guards:
        own = guard.fix
        shared = own.assumes & fix.assumes
        if any(
            span.path == edit.path and span.start <= edit.start < span.end
            for span in shared
            for edit in own.edits ^ fix.edits
        ):
            continue
        fix.edits |= own.edits
        fix.assumes |= own.assumes
        fix.new_files |= own.new_files
        fix.checked += own.checked
        for reason in own.review_reasons:
            fix.needs_review(reason)
        names += [f"`{guard.name}`"] * (f"`{guard.name}`" not in names)
    more = f" and {len(names) - _MAX_NAMED} more" * (len(names) > _MAX_NAMED)
    return fix.build(f"refuse large inputs in {', '.join(names[:_MAX_NAMED])}{more}")
