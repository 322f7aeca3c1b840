"""The guard of an operator, and the guards that a hazard needs."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder, Span
from cpprewrite.rewrite.guarding.places import statement_for
from cpprewrite.rewrite.guarding.planning import Check, Part, Plan, Planner
from cpprewrite.rewrite.guarding.refusals import why_it_refuses_more
from cpprewrite.rewrite.guarding.writing import GuardWriter
from cpprewrite.semantics.bounds.labels import label
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Site
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.findings import Hazard, Hazards
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.operators.needs import Need, may_stand_for_another
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_NAMED = 3
# A function with more users is an interface, and has a guard of its own.
_MAX_USERS = 4


def guard_for(function: Node, facts: Facts) -> Fix:
    """The checks that make the operator with this entry refuse what would break it.

    Raises `CannotFix` if it needs none, or if none can be written.
    """
    return facts.provider(Guards).for_entry(facts.provider(Program).body(function))


@dataclass
class _Guard:
    """The checks of one operator.

    `sites` are those that it makes sound, and `unmet` says what to do at the others.
    With an `obstacle`, none of it can be written.
    """

    name: str
    fix: FixBuilder = field(default_factory=FixBuilder)
    sites: frozenset[Span] = frozenset()
    unmet: dict[Span, str] = field(default_factory=dict)
    obstacle: str = ""


class Guards:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)

    def for_entry(self, entry: Body) -> Fix:
        guard = self._guard(entry)
        if guard.fix.edits:
            return _merged([guard])
        if guard.obstacle:
            raise CannotFix(f"{guard.obstacle}, so check by hand that each size fits")
        if guard.unmet:
            raise CannotFix(next(iter(guard.unmet.values())))
        raise CannotFix(f"no size was found that breaks `{guard.name}`")

    def entries(self, hazard: Hazard) -> list[Body]:
        """The outermost host functions that leave the hazard unproved."""
        unproved = self._facts.provider(Obligations).unproved
        inline_entry = self._facts.provider(Hazards).inline_entry
        bodies: set[Body] = set()
        for each in _with_folded(hazard):
            for context in unproved(each.claim.goal, each.body):
                route = (context.body, *(body for body, _ in reversed(context.calls)))
                if function := next(filter(_is_function, (*route, hazard.body)), None):
                    bodies.update(self._outermost(function))
                elif inline := inline_entry(context, each.site):
                    bodies.add(self._program.body(inline))
        hosts = (
            body
            for body in bodies
            if body.function.kind in shapes.FUNCTIONS and not self._facts.on_device(body.function)
        )
        return sorted(hosts, key=lambda body: _span(body.function))

    def _outermost(self, body: Body, inner: tuple[Body, ...] = ()) -> list[Body]:
        """The entries that lead to a function.

        The search from a site that has many callers stops short of the entries.
        """
        if self._facts.provider(Entries).name_of(body.function):
            return [body]
        callers = self._program.callers(body)
        is_interface = callers.is_open or len(callers.users) > _MAX_USERS
        if is_interface and not may_stand_for_another(body, self._facts):
            return [body]
        outer = {each.body for each in callers if _is_function(each.body)} - {body, *inner}
        return [top for each in outer for top in self._outermost(each, (*inner, body))] or [body]

    def for_hazard(self, hazard: Hazard, kernel: Node | None = None) -> Fix:
        """The guards of the operators that reach it, or a few tight checks for one `kernel`."""
        sites = {self._place_of(each.site) for each in _with_folded(hazard)}
        host = None if self._facts.on_device(hazard.body.function) else hazard.body.function
        part = Part(kernel, host) if kernel else None
        guards = [self._guard(entry, part) for entry in self.entries(hazard)]
        if useful := [guard for guard in guards if sites & guard.sites]:
            return _merged(useful)
        demand = f"{shapes.quoted(hazard.node)} stays at most {hazard.limit:,}"
        for guard in guards:
            if guard.obstacle:
                raise CannotFix(f"{guard.obstacle}, so check by hand that {demand}")
            if advice := next((said for site, said in guard.unmet.items() if site in sites), ""):
                raise CannotFix(advice)
        raise CannotFix(
            "no host code in view leads here with such sizes; before each launch or call, check by "
            f"hand that {demand}"
        )

    def _guard(self, entry: Body, part: Part | None = None) -> _Guard:
        def planned() -> _Guard:
            name = self._facts.provider(Entries).operator_name(entry.function)
            try:
                plan = Planner(entry, self._facts, part).plan()
                return self._written(name, plan, has_messages=part is not None)
            except CannotFix as cause:
                return _Guard(name, obstacle=str(cause))

        key = tuple(_span(each) for each in (entry.function, *(part or ())) if each)
        return self._facts.view.shared(key, planned)

    def _place_of(self, site: Site) -> Span:
        return _span(self._program.expansions.spelling(site.node).node)

    def _written(self, name: str, plan: Plan, *, has_messages: bool) -> _Guard:
        facts, fix = self._facts, FixBuilder()
        writer = GuardWriter(facts)
        writer.header = facts.provider(Checks).header
        for check in list(filter(writer.is_written, plan.checks)):
            plan.unmet += plan.checks.pop(check)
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
        # Counted by place, so that operators which share a function make the same edits there.
        written: Counter[Node] = Counter()
        statements = _sharing_lines(lines, writer)
        terse = {before for before, checks in statements if not writer.has_message(before, checks)}
        for before, checks in statements:
            message = has_messages or (False if before in terse else None)
            writer.write(fix, before, checks, written[before], has_message=message)
            written[before] += 1
        if frozen := sorted(e.path for e in fix.edits if facts.view.is_frozen(e.path)):
            raise CannotFix(f"{frozen[0]} is frozen")
        sites = (need.claim.site for needs in plan.checks.values() for need in needs)
        unmet = {self._place_of(need.claim.site): self._advice(name, need) for need in plan.unmet}
        return _Guard(name, fix, frozenset(map(self._place_of, sites)), unmet)

    def _advice(self, operator: str, need: Need) -> str:
        """What a person can do about a need that no check meets."""
        site = self._program.expansions.spelling(need.claim.site.node).node
        demand = f"{shapes.quoted(site)} stays at most {need.goal.limit.data:,}"
        inputs = [part for part in terms.parts(need.goal.term) if part.op in terms.QUANTITIES]
        stored = [each for each in inputs if each.op == "element" and each.args[0].op == "data"]
        if stored:
            holder = label(stored[0].args[0])
            cause, place = f"it rests on the values in `{holder}`", "they are made"
        elif need.depends_on_mode and all(each.op in ("axis", "count") for each in inputs):
            cause, place = "a flag decides whether it is computed", "that flag is set"
        else:
            cause, place = f"`{operator}` can name no size that bounds it", "its operands are known"
        other = ", or use `--strategy widen`" * (need.claim.fault.rule != Fault.AXIS.rule)
        return f"{cause}; where {place}, check by hand that {demand}{other}"


def _span(node: Node) -> Span:
    return Span(node.file.path, node.start, node.end)


def _is_function(body: Body) -> bool:
    """Whether it is no block of a macro that registers operators, such as a module's."""
    return bool(body.function.field("type")) or not shapes.function_name(body.function).isupper()


def _with_folded(hazard: Hazard) -> list[Hazard]:
    return [hazard, *hazard.folded]


def _sharing_lines(
    lines: dict[tuple[Node, str], list[Check]], writer: GuardWriter
) -> list[tuple[Node, list[Check]]]:
    """Groups checks into lines: one for each tensor, and plain numbers together if they fit."""
    found: list[tuple[Node, list[Check]]] = []
    for (before, _), checks in lines.items():
        joint = found[-1][1] + checks if found and found[-1][0] is before else []
        are_numbers = joint and not any(each.spelled.tensor for each in joint)
        if are_numbers and writer.is_one_line(before, joint):
            found[-1] = before, joint
        else:
            found.append((before, checks))
    return found


def _as_declared(check: Check) -> tuple[object, ...]:
    """Sort key: tensors, then numbers, then products, each in the order of the parameters."""
    starts = [name.variable.node.start for name in check.spelled.names]
    return not check.spelled.tensor, len(starts) > 1, min(starts, default=0), check.spelled.text


def _merged(guards: list[_Guard]) -> Fix:
    """Joins the guards into one fix.

    One that edits the same function as an earlier one differently waits for the next pass.
    """
    fix, names = FixBuilder(), []
    for guard in guards:
        own = guard.fix
        both = own.assumes & fix.assumes
        if any(
            span.path == edit.path and span.start <= edit.start < span.end
            for span in both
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
