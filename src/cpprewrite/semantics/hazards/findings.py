"""The hazards of one file, with one finding for each cause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.layouts import stands_for_count
from cpprewrite.semantics.bounds.witnesses import UNUSUAL_AXIS
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Call, Demand, Site
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program, outermost_function
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.claims import SiteClaims, has_thread_product
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Claim, Fault, Judge, Verdict
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.hazards.screening import Screening
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_CONSTANT_PRODUCT = re.compile(r"=[^;(){}]*?\d\s*(?:\*|<<)\s*\d")
# A witness counts the buffers of one site. Those of the result must fit a device beside them.
_HALF_A_DEVICE = 40 * 2**30
_MAX_TRACE, _MAX_COMPARED = 6, 50
_FAR_LESS = 8
# One tensor that is too large breaks these again and again in a function.
_REPEATED = (Fault.PRODUCT, Fault.THREAD_INDEX, Fault.AXIS, Fault.BLOCK)
_RULES = {
    Demand.CONVERSION: Fault.TRUNCATION,
    Demand.PRODUCT: Fault.PRODUCT,
    Demand.SUM: Fault.SUM,
    Demand.AXIS: Fault.AXIS,
}


@dataclass(eq=False)
class Hazard:
    """A site that can break. With `macro`, `node` is the use of the macro that spells the site."""

    claim: Claim
    verdict: Verdict
    body: Body
    node: Node
    # What its finding spans.
    place: Node
    macro: Symbol | None
    # Of a loop counter: its bound. Of any other site: the site.
    bound: Node
    # Hazards that have the same cause, and go with it.
    folded: list["Hazard"] = field(default_factory=list)
    # Hazards in the same function that the same sizes break. Each needs a fix of its own.
    alike: list["Hazard"] = field(default_factory=list)
    # Conversions of the axes that feed it, which may be in other files.
    axes: list[tuple[str, Node]] = field(default_factory=list)
    # Another in its function breaks long before it does, unless some sizes are tiny.
    is_outgrown: bool = False

    @property
    def fault(self) -> Fault:
        return self.claim.fault

    @property
    def site(self) -> Site:
        return self.claim.site

    @property
    def limit(self) -> int:
        assert self.verdict.context
        return int(self.verdict.context.goal.limit.data)

    @property
    def is_usual(self) -> bool:
        return self.verdict.witness is not None and not self.verdict.witness.is_unusual


class Skip(NamedTuple):
    rule: str
    node: Node
    reason: str


class Hazards:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._exact = facts.provider(Summaries)
        self._claims = facts.provider(SiteClaims)
        self._judge = facts.provider(Judge)
        self._harms = facts.provider(Harms)
        self._assumptions = facts.provider(Assumptions)
        # Those that are selected: a hazard is not folded into one that goes unreported.
        self.rules: set[str] = set()
        # If set, only these functions are judged. Their callers and callees are still read.
        self.chosen: list[Node] | None = None
        self._in_files: dict[SourceFile, tuple[list[Hazard], list[Skip]]] = {}

    def in_file(self, file: SourceFile) -> tuple[list[Hazard], list[Skip]]:
        if file not in self._in_files:
            hazards: list[Hazard] = []
            skips: list[Skip] = []
            for function in self._functions(file):
                hazards += self._in_body(self._program.body(function), skips)
            fed = {axis for hazard in hazards for axis in hazard.axes}
            self._in_files[file] = (
                [each for each in hazards if (each.fault.rule, each.place) not in fed],
                skips,
            )
        return self._in_files[file]

    def _functions(self, file: SourceFile) -> Iterator[Node]:
        # A macro that nothing uses is parsed as a file of its own, with no path.
        if self.chosen is not None and file.path:
            yield from self.chosen
            return
        may_have_sites = self._facts.provider(Screening).may_have_sites
        for function in file.find(frozenset({"function_definition"})):
            if outermost_function(function) is function and may_have_sites(function):
                yield function
        for found in _CONSTANT_PRODUCT.finditer(file.code):
            node = file.node_at(found.end() - 1)
            if not outermost_function(node) and (declaration := node.enclosing("declaration")):
                yield declaration
        for member in file.find(frozenset({"field_declaration"})):
            default = member.field("default_value")
            if default and default.children and not outermost_function(member):
                yield member

    def verdicts(self, body: Body, site: Site) -> tuple[Claim | None, Verdict]:
        """The worst of its claims."""
        claims = self._claims.of(body, site)
        if isinstance(claims, str):
            return None, Verdict(claims or "it is no size")
        judged = [(claim, self._judge.verdict(claim, body)) for claim in claims]
        return min(judged, key=lambda each: each[1].rank)

    def _in_body(self, body: Body, skips: list[Skip]) -> list[Hazard]:
        by_site: dict[Site, Hazard] = {}
        by_place: dict[tuple[Node, str], Hazard] = {}
        for site in body.sites:
            claims = self._claims.of(body, site)
            if not claims:
                continue
            node, macro = self._program.expansions.spelling(site.counter or site.node)
            if macro and not macro.path:
                continue
            if isinstance(claims, str):
                skips.append(Skip(_RULES[site.demand].rule, node, claims))
                continue
            claims = [each for each in claims if each.fault.rule in self.rules]
            judged = [(claim, self._judge.verdict(claim, body)) for claim in claims]
            for claim, verdict in sorted(judged, key=lambda each: each[1].rank)[:1]:
                if verdict.is_hazard:
                    claim = self._as_at_entry(claim, verdict)
                    place = node if macro else self._place(site, node)
                    bound = (
                        self._program.expansions.spelling(site.bound[0]).node
                        if site.bound
                        else node
                    )
                    hazard = Hazard(claim, verdict, body, node, place, macro, bound)
                    by_site[site] = by_place.setdefault((place, claim.fault.rule), hazard)
                elif site.term.op != "constant":
                    skips.append(Skip(claim.fault.rule, node, verdict.reason))
        broken = self._facts.provider(Estimates).broken
        for hazard in by_place.values():
            if hazard.fault.rule != Fault.AXIS.rule or hazard.fault is Fault.ROUND_UP:
                broken.update((hazard.bound, shapes.unparenthesized(hazard.bound)))
                broken.update([hazard.place] * (hazard.site.demand is Demand.PRODUCT))
        heads = self._folded(by_site, list(by_place.values()))
        _mark_outgrown(heads)
        _join_alike(heads)
        return heads

    def _as_at_entry(self, claim: Claim, verdict: Verdict) -> Claim:
        """A helper's product is a thread's index if that is what its kernel makes of it."""
        is_product = claim.fault is Fault.PRODUCT and Fault.THREAD_INDEX.rule in self.rules
        if (
            is_product
            and not claim.goal.term.varies
            and verdict.context
            and has_thread_product(verdict.context.goal.term)
        ):
            return claim._replace(fault=Fault.THREAD_INDEX)
        return claim

    def _folded(self, by_site: dict[Site, Hazard], hazards: list[Hazard]) -> list[Hazard]:
        """A hazard goes with one that its value has passed through, unless that is a mere axis."""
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
        if effect.fault is Fault.AXIS:
            # A launch fails long before a 32-bit value wraps, or else it is the cast's finding.
            return effect.limit > 2**30 and cause.is_usual and cause.fault is not Fault.TRUNCATION
        return (cause.is_usual or not effect.is_usual) and cause.fault is not Fault.AXIS

    def _axes_feeding(self, hazard: Hazard) -> Iterator[tuple[str, Node]]:
        assert hazard.verdict.context
        raw, callee = [hazard.site.term], hazard.body
        calls = hazard.verdict.context.calls
        for depth, step in enumerate((None, *calls)):
            if step:
                given = self._program.binding(step[1], callee)
                raw, callee = (
                    [
                        term
                        for leaf, term in given.items()
                        if any(leaf in each.roots for each in raw)
                    ],
                    step[0],
                )
            # A counter is as large as the axis that it runs up to.
            counters = (e for term in raw for e in self._harms.sources(term) if isinstance(e, Term))
            raw += [
                each.data.bound for each in counters if each.op == "carried" and each.data.bound
            ]
            for source in (each for term in raw for each in self._harms.sources(term)):
                if isinstance(source, Site) and (
                    self._is_axis(source) or self._is_factor(source, callee, calls[depth:], hazard)
                ):
                    node, macro = self._program.expansions.spelling(source.node)
                    yield _RULES[source.demand].rule, node if macro else self._place(source, node)

    def _is_axis(self, site: Site) -> bool:
        """Whether only an axis of 2^31 breaks it."""
        if site.demand is not Demand.CONVERSION and (
            site.demand is not Demand.AXIS or site.position
        ):
            return False
        return self._facts.provider(Estimates).kind(self._exact[site.term]) == Kind.EXTENT

    def _is_factor(
        self, site: Site, body: Body, calls: tuple[tuple[Body, Call], ...], hazard: Hazard
    ) -> bool:
        """Whether it converts a count that the hazard multiplies by other sizes, as an axis."""
        count, verdict = self._exact[site.term], hazard.verdict
        if site.demand is not Demand.CONVERSION or count.op != "count" or verdict.is_lopsided:
            return False
        for caller, call in calls:
            count, body = self._exact.substitution(call, body, count, renews=False)[count], caller
        own = {each for each in verdict.factors if each.args[:1] == count.args[:1]}
        return len(own) == 1 and stands_for_count(*own) and own < verdict.factors

    def _place(self, site: Site, node: Node) -> Node:
        if site.demand is Demand.PRODUCT:
            return self._facts.provider(Overflows).top(node)
        if site.demand is Demand.CONVERSION and node.role != "declarator":
            taker = self._program.flow.destination(node)
            return taker.node if taker.to in (To.VARIABLE, To.FIELD, To.CAST) else node
        is_declared_before = node.file is site.node.file and node.enclosing(
            *shapes.LOOPS
        ) is not site.node.enclosing(*shapes.LOOPS)
        if site.bound and is_declared_before:
            return site.bound[0]
        return node

    def spelling(self, hazard: Hazard) -> tuple[str, int] | None:
        """The path and the line of the macro that spells the site, or the loop of its counter."""
        macro = hazard.macro or self._program.expansions.macro_of(hazard.site.node)
        return (macro.path, macro.line) if macro and macro.path else None

    def confidence(self, hazard: Hazard) -> Literal["high", "medium", "low"]:
        """High where a tensor in view gives the size, medium where a name or the grid says so."""
        witness, sizes = hazard.verdict.witness, hazard.verdict.sizes
        if witness is None or witness.is_unusual:
            return "low"
        if not sizes or any(map(self._judge.is_measured, sizes)):
            return "high" if self._is_first_to_break(hazard) else "medium"
        return (
            "medium"
            if any(self._assumptions.of(each).kind >= Kind.EXTENT for each in sizes)
            else "low"
        )

    def _is_first_to_break(self, hazard: Hazard) -> bool:
        """Whether a tensor of ordinary proportions, on one device, gets that far."""
        verdict = hazard.verdict
        # An operator that is told its sizes indexes its tensors by them.
        is_told = verdict.is_registered and all(e.op == "parameter" for e in verdict.factors)
        is_measured = is_told or any(map(self._judge.is_measured, verdict.factors))
        is_measured |= not verdict.factors
        fits = verdict.witness is not None and verdict.witness.bytes <= _HALF_A_DEVICE
        return is_measured and fits and not (verdict.is_lopsided or hazard.is_outgrown)

    def operator(self, hazard: Hazard) -> str:
        """The host function at which its witness enters the code; empty if none is in view."""
        assert hazard.verdict.context
        function = hazard.verdict.context.body.function
        if function.kind != "function_definition" or self._facts.on_device(function):
            return ""
        return self._facts.provider(Entries).operator_name(self._applier(function) or function)

    def _applier(self, backward: Node) -> Node | None:
        """For an autograd function's `backward`: what calls its `apply`."""
        owner = backward.enclosing(*shapes.CLASSES)
        if owner is None or shapes.function_name(backward) != "backward":
            return None
        forward = (
            each
            for each in owner.find(frozenset({"function_definition"}))
            if shapes.function_name(each) == "forward"
        )
        callers = (
            caller for each in forward for caller in self._program.callers(self._program.body(each))
        )
        return next((caller.body.function for caller in callers), None)

    def trace(self, hazard: Hazard) -> list[Node]:
        """From the size that matters most, through the variables that carry it."""
        assert hazard.verdict.context
        kind, exact = self._facts.provider(Estimates).kind, self._exact
        body, calls = hazard.body, list(hazard.verdict.context.calls)
        term: Term | None = hazard.site.bound[1].term if hazard.site.bound else hazard.site.term
        found: list[Node] = []
        while term is not None:
            found += reversed(body.holders.get(term, [])[:2])
            operands = [each for each in term.args[term.op == "select" :] if each.op != "constant"]
            if term.op == "parameter" and calls:
                caller, call = calls.pop(0)
                term, body = self._program.binding(call, body).get(term), caller
            elif operands and term.op not in terms.QUANTITIES:
                term = max(operands, key=lambda each: kind(exact[each]))
            else:
                term = None
        spelled = dict.fromkeys(
            self._program.expansions.spelling(node).node for node in reversed(found)
        )
        return [node for node in spelled if node.file.path][:_MAX_TRACE]


def _mark_outgrown(hazards: list[Hazard]) -> None:
    usual = [each for head in hazards for each in (head, *head.folded) if each.is_usual]
    rivals = {each.verdict.factors: each for each in usual if not each.verdict.is_lopsided}
    for hazard in usual:
        hazard.is_outgrown = any(
            _breaks_sooner(each, hazard) for each in islice(rivals.values(), _MAX_COMPARED)
        )


def _breaks_sooner(rival: Hazard, hazard: Hazard) -> bool:
    """Whether it has the same sizes and more, or takes far less of the same ones."""
    factors, theirs = hazard.verdict.factors, rival.verdict.factors
    assert hazard.verdict.witness and rival.verdict.witness
    if not factors or rival.limit <= UNUSUAL_AXIS:
        return False
    if factors == theirs:
        return _FAR_LESS * rival.verdict.witness.longest_axis < hazard.verdict.witness.longest_axis
    return factors < theirs and hazard.limit > UNUSUAL_AXIS


def _join_alike(hazards: list[Hazard]) -> None:
    first: dict[tuple[object, ...], Hazard] = {}
    hazards = sorted(hazards, key=lambda each: (each.verdict.rank, each.place.start))
    for hazard in sorted(hazards, key=lambda each: each.is_outgrown or each.verdict.is_lopsided):
        subjects = frozenset().union(*(size.subjects for size in hazard.verdict.sizes))
        head = first.setdefault((hazard.fault, hazard.is_usual, subjects), hazard)
        is_repeated = hazard.fault in _REPEATED or not hazard.is_usual
        if head is not hazard and subjects and is_repeated:
            head.alike.append(hazard)
