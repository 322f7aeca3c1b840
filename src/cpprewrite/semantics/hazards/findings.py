"""The hazards of one file, with one finding for each cause."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Demand, Site
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program, outermost_function
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.claims import SiteClaims, has_thread_product
from cpprewrite.semantics.hazards.folding import Folding
from cpprewrite.semantics.hazards.hazard import FAULTS, place_of
from cpprewrite.semantics.hazards.hazard import Hazard as Hazard
from cpprewrite.semantics.hazards.judging import Claim, Fault, Judge, Verdict
from cpprewrite.semantics.hazards.obligations import Context
from cpprewrite.semantics.hazards.ranking import Ranking, mark_outgrown
from cpprewrite.semantics.hazards.screening import Screening
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_CONSTANT_PRODUCT = re.compile(r"=[^;{}=]*?(?:\d|\b[A-Zk]\w*)\)?\s*(?:\*|<<)\s*\(?[\dA-Zk]")
_MAX_TRACE = 6


class Skip(NamedTuple):
    """A site that is left alone, and why."""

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
        # Those that are selected: a hazard is not folded into one that goes unreported.
        self.rules: set[str] = set()
        # If set, only these functions are judged. Their callers and callees are still read.
        self.chosen: list[Node] | None = None
        self._in_files: dict[SourceFile, tuple[list[Hazard], list[Skip]]] = {}

    def in_file(self, file: SourceFile) -> tuple[list[Hazard], list[Skip]]:
        if file not in self._in_files:
            skips: list[Skip] = []
            found = [self._in_body(self._program.body(e), skips) for e in self._functions(file)]
            fed = {axis for hazards in found for hazard in hazards for axis in hazard.axes}
            left = [[e for e in each if (e.fault.rule, e.place) not in fed] for each in found]
            for hazards in left:
                self._facts.provider(Ranking).join_alike(hazards)
            self._in_files[file] = [hazard for hazards in left for hazard in hazards], skips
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
        """The claim of the site that fares worst, with its verdict."""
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
                skips.append(Skip(FAULTS[site.demand].rule, node, claims))
                continue
            claims = [each for each in claims if each.fault.rule in self.rules]
            judged = [(claim, self._judge.verdict(claim, body)) for claim in claims]
            for claim, verdict in sorted(judged, key=lambda each: each[1].rank)[:1]:
                if verdict.is_hazard:
                    claim = self._as_at_entry(claim, verdict)
                    place = node if macro else place_of(self._facts, site, node)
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
        heads = self._facts.provider(Folding).causes(by_site, list(by_place.values()))
        mark_outgrown(heads)
        return heads

    def _as_at_entry(self, claim: Claim, verdict: Verdict) -> Claim:
        """The claim with the fault that it has at the witness's entry.

        A helper's product is a thread's index if that is what its kernel makes of it.
        """
        is_product = claim.fault is Fault.PRODUCT and Fault.THREAD_INDEX.rule in self.rules
        if (
            is_product
            and not claim.goal.term.varies
            and verdict.context
            and has_thread_product(verdict.context.goal.term)
        ):
            return claim._replace(fault=Fault.THREAD_INDEX)
        return claim

    def spelling(self, hazard: Hazard) -> tuple[str, int] | None:
        """The path and the line of the macro that spells the site, or the loop of its counter."""
        macro = hazard.macro or self._program.expansions.macro_of(hazard.site.node)
        return (macro.path, macro.line) if macro and macro.path else None

    def earlier_wraps(self, hazard: Hazard) -> list[tuple[str, Node]]:
        return self._facts.provider(Folding).earlier_wraps(hazard)

    def confidence(self, hazard: Hazard) -> Literal["high", "medium", "low"]:
        return self._facts.provider(Ranking).confidence(hazard)

    def operator(self, hazard: Hazard) -> str:
        """The host function at which its witness enters the code; empty if none is in view."""
        assert hazard.verdict.context
        function, entries = hazard.verdict.context.body.function, self._facts.provider(Entries)
        if inline := self.inline_entry(hazard.verdict.context, hazard.site):
            return entries.name_of(inline)
        if function.kind != "function_definition" or self._facts.on_device(function):
            return ""
        return entries.operator_name(self._applier(function) or function)

    def inline_entry(self, context: Context, site: Site) -> Node | None:
        """The lambda through which the site is reached, if that is registered as an operator."""
        outermost = context.calls[-1][1].node if context.calls else site.node
        written = self._program.expansions.spelling(outermost).node
        return self._facts.provider(Entries).lambda_around(written)

    def _applier(self, backward: Node) -> Node | None:
        """The function that calls `apply` on the autograd function of that `backward`."""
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
        """The way of the size that matters most, through the variables that carry it."""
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
