"""What passes 32 bits in device code, by the same judge as the findings."""

from dataclasses import replace
from functools import partial

from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.scales import factors_of, is_multiplied_again, multiplies_axes
from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind, name_of
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Demand, Role, Site
from cpprewrite.semantics.graph.conversions import INT_LIMIT
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.hazards.claims import SiteClaims
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Claim, Judge, Verdict
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node

_ARITHMETIC = (Demand.PRODUCT, Demand.SUM, Demand.STEP, Demand.GROWTH, Demand.CONVERSION)


class Wrapping:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._judge = facts.provider(Judge)
        self._goal = facts.provider(Obligations).goal
        self._broken: dict[Node, list[Site]] = {}
        self._parts: dict[tuple[Site, Node], bool] = {}

    def claims(self, body: Body, site: Site) -> list[Claim]:
        found = self._facts.provider(SiteClaims).of(body, site)
        return [] if isinstance(found, str) else found

    def broken(self, function: Node) -> list[Site]:
        if function not in self._broken:
            body = self._program.body(function)
            self._broken[function] = [
                site
                for site in body.sites
                if site.demand in _ARITHMETIC
                and site.limit.op == "constant"
                and self._breaks(body, site)
            ]
        return self._broken[function]

    def rare(self, function: Node) -> list[Site]:
        """The products that only a very long axis breaks."""
        body, broken = self._program.body(function), set(self.broken(function))
        return [
            site
            for site in body.sites
            if site.demand is Demand.PRODUCT and site.limit.op == "constant" and site not in broken
            if any(self._judge.verdict(each, body).witness for each in self.claims(body, site))
        ]

    def doubtful(self, function: Node) -> list[Site]:
        """The sites that are no findings, though nothing proves them."""
        body = self._program.body(function)
        return [
            site
            for site in body.sites
            if site.limit.op == "constant"
            for claim in self.claims(body, site)
            if self._is_doubtful(body, site, self._judge.verdict(claim, body))
        ]

    def _is_doubtful(self, body: Body, site: Site, verdict: Verdict) -> bool:
        if site.demand is Demand.PRODUCT:
            return verdict.is_doubtful or self._may_stride_memory(body, site, site.node, verdict)
        if site.demand is not Demand.CONVERSION or verdict.is_hazard or verdict.is_proved:
            return False
        return self.delimits_offsets(body, site)

    def _may_stride_memory(self, body: Body, site: Site, product: Node, verdict: Verdict) -> bool:
        """Whether it is a term of an offset, and small only because a stride is taken to be."""
        if verdict.is_hazard or verdict.is_proved or verdict.is_too_large:
            return False
        assumed, factors = self._facts.provider(Assumptions), factors_of(product)
        is_stride = partial(self._facts.profile.lists, "names.strides")
        exact = self._facts.provider(Summaries)
        values = (exact[body.values[each][0]] for each in factors if each in body.values)
        inputs = (each for each in values if each.op in terms.QUANTITIES)
        has_stride = any(
            is_stride(snake_case(name_of(each))) and assumed.of(each).kind == Kind.COUNT
            for each in inputs
        )
        harm = self._facts.provider(Harms).of(body, site) if has_stride and factors[1:] else None
        return bool(harm and Role.OFFSET in harm.roles)

    def delimits_offsets(self, body: Body, site: Site) -> bool:
        """Whether it is a value from memory that ends a run of offsets, as a row pointer does."""
        is_stored = any(part.op in ("element", "call") for part in terms.parts(site.term))
        if site.demand is not Demand.CONVERSION or not is_stored:
            return False
        offsets = {root for use in body.uses if use.role is Role.OFFSET for root in use.term.roots}
        compared = (
            use.other.term
            for use, _ in self._facts.provider(Harms).uses(body, site)
            if use.role is Role.COMPARED and use.other
        )
        counters = {root for each in compared for root in each.roots if root.op == "carried"}
        return not counters.isdisjoint(offsets)

    def _breaks(self, body: Body, site: Site) -> bool:
        if claims := self.claims(body, site):
            verdicts = (self._judge.verdict(claim, body) for claim in claims)
            return any(each.is_hazard and not self._is_rare(site, each) for each in verdicts)
        # A count that only divides a sum is no finding, but the 64-bit instance must get it right.
        if site.demand is not Demand.PRODUCT or site.term.varies:
            return False
        verdict = self._judge.fits(body, site.term, site.path)
        is_usual = verdict.is_hazard and verdict.witness and not verdict.witness.is_unusual
        is_hash = self._facts.provider(Harms).is_only(body, site, Role.SCRAMBLED)
        return bool(is_usual) and not is_hash and any(map(self._judge.is_measured, verdict.sizes))

    def _is_rare(self, site: Site, verdict: Verdict) -> bool:
        """Whether only one inner axis of nearly 2^31 breaks it. Such a site gets no fix."""
        facts, sizes = self._facts, verdict.factors or verdict.sizes
        if facts.provider(Habits).fixes_long_axes or (
            verdict.witness and not verdict.witness.is_unusual
        ):
            return False
        # A thread's own index and a product of sizes are typed whatever breaks them.
        node, macro = self._program.expansions.spelling(site.counter or site.node)
        variable = facts.variable(node)
        is_thread = macro or (variable and variable.is_macro_counter)
        kind = facts.provider(Estimates).value(node).kind
        is_product = site.demand is Demand.PRODUCT
        is_count = kind >= Kind.COUNT
        if is_product and facts.provider(Summaries)[site.term].varies:
            is_count = multiplies_axes(node, facts)
        if is_thread or kind == Kind.THREAD or is_count:
            return False
        if verdict.witness is None:
            # One that grows with the block's number spans the whole grid, witness or not.
            parts = terms.parts(facts.provider(Summaries)[site.term])
            return is_product and not any(map(terms.is_block_number, parts))
        positions = {each.args[1].number for each in sizes if each.op == "axis"}
        return bool(positions) and not positions & {0, None}

    def _is_dwarfed(self, part: Node) -> bool:
        """Whether it is a later term of an offset that passes any buffer before it wraps."""
        facts = self._facts
        is_later = part.operator == "*" and part.role == "right"
        is_spared = is_later and is_multiplied_again(part, facts)
        return is_spared and not facts.provider(Habits).fixes_long_axes

    def breaks_alone(self, body: Body, claim: Claim, part: Node) -> bool:
        """Whether a part of the site's arithmetic wraps, even if the rest is 64-bit."""
        if (claim.site, part) not in self._parts:
            place = self._facts.provider(Estimates).place(part)
            is_broken = False
            if place and place[0].op != "constant" and not self._is_dwarfed(part):
                term, path = place
                goal = self._goal(term, INT_LIMIT, path, claim.goal.buffers)
                own = claim._replace(
                    site=replace(claim.site, node=part, term=term),
                    goal=goal._replace(element_bytes=claim.goal.element_bytes),
                )
                verdict = self._judge.verdict(own, body)
                is_broken = verdict.is_hazard and not self._is_rare(own.site, verdict)
                is_broken = is_broken or self._may_stride_memory(body, claim.site, part, verdict)
            self._parts[claim.site, part] = is_broken
        return self._parts[claim.site, part]
