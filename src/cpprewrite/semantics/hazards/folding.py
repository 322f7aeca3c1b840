"""Folds the hazards of a function that have one cause."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.layouts import stands_for_count
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Condition, Demand, Site
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term, binary
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.hazard import FAULTS, Hazard, place_of
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.hazards.obligations import Context
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node

_NEAREST_TESTS = 4
_MAX_HELD = 6


class _Source(NamedTuple):
    """A site in `body`, which the entry reaches through `calls`, innermost first."""

    site: Site
    body: Body
    calls: tuple[tuple[Body, Call], ...]


class Folding:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._exact = facts.provider(Summaries)
        self._harms = facts.provider(Harms)

    def causes(self, by_site: dict[Site, Hazard], hazards: list[Hazard]) -> list[Hazard]:
        """The hazards that are left once each has been folded into its cause.

        A hazard goes with one that its value has passed through, unless that is a mere axis.
        """
        heads: dict[Hazard, Hazard] = {}
        for hazard in hazards:
            upstream = [by_site[s] for s in self._harms.upstream(hazard.site) if s in by_site]
            upstream = [heads[each] for each in upstream if each in heads]
            causes = [each for each in upstream if self._covers(each, hazard)]
            head = heads[hazard] = causes[0] if causes else hazard
            if head is not hazard:
                head.folded.append(hazard)
            if hazard.is_usual:
                head.axes += [
                    each for each in self._axes_feeding(hazard) if each[1] is not head.place
                ]
        # A loop macro is mended as a whole, with its counter.
        loops = {each.node.parent for each in hazards if each.site.bound}
        return [
            each
            for each in hazards
            if heads[each] is each and not (each.macro and each.node in loops)
        ]

    def _covers(self, cause: Hazard, effect: Hazard) -> bool:
        if cause.macro and effect.site.bound:
            return False
        if cause.loads_an_index and effect.fault is Fault.PRODUCT:
            return False
        if effect.fault is Fault.AXIS:
            # A launch fails long before a 32-bit value wraps, or else it is the cast's finding.
            return effect.limit > 2**30 and cause.is_usual and cause.fault is not Fault.TRUNCATION
        return (cause.is_usual or not effect.is_usual) and cause.fault is not Fault.AXIS

    def _axes_feeding(self, hazard: Hazard) -> Iterator[tuple[str, Node]]:
        for each in self._sites_behind(hazard, [hazard.site.term]):
            if self._is_axis(each.site) or self._is_factor(each, hazard):
                yield self._finding_at(each.site)

    def earlier_wraps(self, hazard: Hazard) -> list[tuple[str, Node]]:
        """The sites on the way to the hazard, if it is not met unless one of them wraps first.

        A thread's index is one with the `int` count that its launcher has made the grid of.
        """
        context = hazard.verdict.context
        assert context
        tests = (each.test for each in islice(hazard.site.path, _NEAREST_TESTS))
        bounds = [test.args[1] for test in tests if test.op in ("<", "<=")]
        subjects = context.goal.term.subjects
        subjects = subjects.union(*(each.subjects for each in context.goal.tests if each.varies))
        behind = dict.fromkeys(self._sites_behind(hazard, [hazard.site.term, *bounds]))
        holding: dict[Site, Term] = {}
        for each in islice((e for e in behind if self._may_wrap_first(e.site, hazard)), _MAX_HELD):
            holds = self._at_entry(binary("<=", each.site.term, each.site.limit), each)
            if holds.op != "<=" or holds.subjects.isdisjoint(subjects):
                continue
            if not is_proved(Goal(holds.args[0], holds.args[1]), hazard.claim.ranges):
                holding[each.site] = holds
        checks = (Condition(each, is_check=True) for each in holding.values())
        goal = context.goal._replace(conditions=(*checks, *context.goal.conditions))
        if not holding or (
            not is_proved(goal) and self._is_met(hazard, context._replace(goal=goal))
        ):
            return []
        return list(map(self._finding_at, holding))

    def _may_wrap_first(self, site: Site, hazard: Hazard) -> bool:
        if site is hazard.site or site.demand not in (Demand.CONVERSION, Demand.PRODUCT):
            return False
        size = self._exact[site.term]
        return not size.varies and not (hazard.is_usual and self._is_axis(site))

    def _is_met(self, hazard: Hazard, context: Context) -> bool:
        verdict = self._facts.provider(Judge).at(hazard.claim, context)
        witness = verdict.witness if verdict.is_hazard else None
        return witness is not None and not (witness.is_unusual and hazard.is_usual)

    def _sites_behind(self, hazard: Hazard, raw: list[Term]) -> Iterator[_Source]:
        """The sites that feed those values, in the hazard's function and out to its entry."""
        assert hazard.verdict.context
        callee, calls = hazard.body, hazard.verdict.context.calls
        for depth, step in enumerate((None, *calls)):
            if step:
                raw, callee = list(_given_for(raw, self._program.binding(step[1], callee))), step[0]
            # A counter is as large as the axis that it runs up to.
            counters = (e for term in raw for e in self._harms.sources(term) if isinstance(e, Term))
            raw += [
                each.data.bound for each in counters if each.op == "carried" and each.data.bound
            ]
            # A helper such as `div_up` works on what it is given.
            helpers = (e for term in raw for e in self._harms.sources(term) if isinstance(e, Call))
            raw += [each.term for call in helpers for each in call.arguments if each.limit]
            for source in (each for term in raw for each in self._harms.sources(term)):
                if isinstance(source, Site):
                    yield _Source(source, callee, calls[depth:])

    def _finding_at(self, site: Site) -> tuple[str, Node]:
        node, macro = self._program.expansions.spelling(site.node)
        return FAULTS[site.demand].rule, node if macro else place_of(self._facts, site, node)

    def _at_entry(self, term: Term, source: _Source) -> Term:
        term, body = self._exact[term], source.body
        for caller, call in source.calls:
            term, body = self._exact.substitution(call, body, term, renews=False)[term], caller
        return term

    def _is_axis(self, site: Site) -> bool:
        """Whether only an axis of 2^31 breaks it."""
        if site.demand is not Demand.CONVERSION and (
            site.demand is not Demand.AXIS or site.position
        ):
            return False
        return self._facts.provider(Estimates).kind(self._exact[site.term]) == Kind.EXTENT

    def _is_factor(self, source: _Source, hazard: Hazard) -> bool:
        """Whether it converts a count that the hazard multiplies by other sizes, as an axis."""
        site, verdict = source.site, hazard.verdict
        is_count = site.demand is Demand.CONVERSION and self._exact[site.term].op == "count"
        if not is_count or verdict.is_lopsided:
            return False
        count = self._at_entry(site.term, source)
        own = {each for each in verdict.factors if each.args[:1] == count.args[:1]}
        return len(own) == 1 and stands_for_count(*own) and own < verdict.factors


def _given_for(values: list[Term], binding: dict[Term, Term]) -> Iterator[Term]:
    """What a call gives for the inputs of the values: of a struct, only the fields they read."""
    fields = [each for each in terms.parts(*values, within_quantities=True) if each.op == "field"]
    for leaf, given in binding.items():
        if read := [each for each in fields if each.args[0] is leaf]:
            yield from (objects.field(given, *each.data) for each in read)
        elif any(leaf in each.roots for each in values):
            yield given
