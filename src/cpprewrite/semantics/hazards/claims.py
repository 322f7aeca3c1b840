"""What each kind of site needs in order to be right, or why it does not matter."""

from collections.abc import Callable
from functools import reduce
from itertools import islice

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind, name_of
from cpprewrite.semantics.bounds.ceilings import OutsideInputs
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.intervals import Intervals, by_type
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.bounds.pricing import USUAL_ELEMENT_BYTES
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Demand, Loop, Path, Role, Site, Use
from cpprewrite.semantics.graph.conversions import UINT_LIMIT, WIDE_LIMIT, is_wide
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term, binary, constant, make
from cpprewrite.semantics.hazards.harm import TOO_LATE, Harms
from cpprewrite.semantics.hazards.judging import Claim, Fault
from cpprewrite.semantics.hazards.launch_claims import LaunchClaims
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.project.build_scripts import is_built_wide
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes

# A claim, or the reason to make none. An empty reason is not worth listing.
Claims = list[Claim] | str

_ON_PURPOSE = "a hash or a random generator, which wraps on purpose"
_MAX_LATER_CHECKS = 32
_HARMLESS = "it reaches no offset in a tensor, no length and no 64-bit value"


class SiteClaims:
    def __init__(self, facts: Facts) -> None:
        self._lists, self._view = facts.profile.lists, facts.view
        self._exact = facts.provider(Summaries)
        self._harms = facts.provider(Harms)
        self._assumptions = facts.provider(Assumptions)
        self._kind = facts.provider(Estimates).kind
        self._goal = facts.provider(Obligations).goal
        self._with_memory = facts.provider(Obligations).with_memory
        self._terms: dict[Body, set[Term]] = {}
        launches = facts.provider(LaunchClaims)
        self._makers: dict[Demand, Callable[[Body, Site], Claims]] = {
            Demand.CONVERSION: self._conversion,
            Demand.PRODUCT: self._product,
            Demand.SUM: self._sum,
            Demand.STEP: self._step,
            Demand.GROWTH: self._growth,
            Demand.CURSOR: self._cursor,
            Demand.SEED: lambda _, site: self._plain(Fault.SEED, site),
            Demand.COPY: lambda _, site: self._plain(Fault.COPY, site),
            Demand.FUNCTOR: self._functor,
            Demand.MASK: lambda _, site: self._plain(Fault.MASK, site),
            Demand.VIEW: lambda _, site: self._plain(Fault.VIEW, site),
            Demand.AXIS: launches.axis,
            Demand.BLOCK: launches.block,
            Demand.CLAMP: launches.clamp,
            Demand.FLOAT: launches.rounding,
        }

    def of(self, body: Body, site: Site) -> Claims:
        if site.demand is not Demand.SUM and self._is_generic_data(body, site):
            return ""
        claims = self._makers[site.demand](body, site)
        if isinstance(claims, str) or not body.memory:
            return claims
        return [e._replace(goal=self._with_memory(e.goal, body, site.path, site)) for e in claims]

    def _is_generic_data(self, body: Body, site: Site) -> bool:
        """Arithmetic in a template's type is on the tensor's values, unless it indexes here."""
        types = site.limit.roots | (site.source.roots if site.source else frozenset())
        if (
            not types
            or site.bound
            or any(self._lists("names.index_types", snake_case(t.data.name)) for t in types)
        ):
            return False
        roles = {use.role for use, _ in self._harms.uses(body, site)}
        gives_count = (
            self._assumptions.by_name(shapes.function_name(body.function)).kind == Kind.COUNT
        )
        is_helper = site.demand is Demand.PRODUCT and (gives_count or not owner_of(body.function))
        return roles.isdisjoint({Role.OFFSET, Role.LENGTH, Role.GRID}) and not (
            is_helper and Role.RETURNED in roles
        )

    def _plain(self, fault: Fault, site: Site) -> Claims:
        return [
            Claim(
                fault, site, self._goal(site.term, site.limit, site.path), self._assumptions.usual
            )
        ]

    def _functor(self, _: Body, site: Site) -> Claims:
        is_called_wide = self._exact[site.term].op != "constant"
        return self._plain(Fault.FUNCTOR, site) if is_called_wide else ""

    def _conversion(self, body: Body, site: Site) -> Claims:
        if reason := self._why_it_is_meant(body, site):
            return reason
        limit = site.limit
        if site.source and site.source.op != "constant":
            limit = terms.select(binary("<=", site.source, limit), WIDE_LIMIT, limit)
        uses = self._harms.uses(body, site)
        path = _with_later_checks(body, site, [use for use, _ in uses])
        goal = self._goal(site.term, limit, path)
        if any(use.role is Role.OFFSET and is_monotone for use, is_monotone in uses):
            # An offset or a stored index stays inside its buffer. A size need not.
            is_size = not goal.term.varies and goal.term.op != "element"
            if not is_size and (harm := self._harms.of(body, site)):
                goal = self._goal(site.term, limit, path, harm.buffers)
            goal = goal._replace(element_bytes=USUAL_ELEMENT_BYTES)
        ranges = self._assumptions.usual
        if any(self._assumptions.of(each).kind == Kind.UNKNOWN for each in _inputs(goal.term)):
            names = body.holders.get(make("fit", site.term, site.limit, data=site), ())
            if any(
                self._assumptions.by_name(name.code).kind == Kind.COUNT for name in names
            ) or any(
                use.role in (Role.OFFSET, Role.LENGTH) and use.term.data is site for use, _ in uses
            ):
                ranges = self._assumptions.as_size
            if goal.term.op == "element" and self._harms.delimits_offsets(body, site):
                ranges = self._assumptions.as_size
        # Without a source, it is a real number or has been cut to 32 bits already.
        return [Claim(Fault.TRUNCATION, site, goal, ranges, needs_shown=site.source is None)]

    def _why_it_is_meant(self, body: Body, site: Site) -> str:
        uses = [use for use, _ in self._harms.uses(body, site)]
        if uses and all(use.role is Role.SCRAMBLED for use in uses):
            return _ON_PURPOSE
        if any(
            u.role is Role.COMPARED
            and u.other
            and u.other.term is site.term
            and u.term.data is site
            for u in uses
        ):
            return "it is compared with the 64-bit value"
        is_tested = uses and all(map(_is_test_of_size, uses))
        if is_tested and site.term.op == "axis":
            return "an axis that is only tested for one length"
        fit = make("fit", site.term, site.limit, data=site)
        is_kept = fit in body.holders
        if (
            uses
            and not is_kept
            and all(use.call and self._is_any_width(use.call.name) for use in uses)
        ):
            return "it is only printed, or seeds a generator"
        if uses and not is_kept and all(map(self._harms.is_unread, uses)):
            return "the function never reads this parameter"
        names = [use.call.name if use.call else shapes.name_of(use.node) for use in uses]
        path = body.function.file.path
        if names and not is_kept and all(is_built_wide(name, path, self._view) for name in names):
            return f"a build script makes the integers of `{names[0]}` 64-bit"
        if any(self._lists("functions.on_chip", name) for name in names):
            return "a length in an on-chip buffer"
        if binary(">>", site.term, constant(32)) in self._terms_of(body):
            return "the low half of a value whose high half is kept too"
        return ""

    def _terms_of(self, body: Body) -> set[Term]:
        if body not in self._terms:
            self._terms[body] = {term for term, _ in body.values.values()}
        return self._terms[body]

    def _is_any_width(self, name: str) -> bool:
        return self._lists("functions.printing", name) or self._lists("functions.seeding", name)

    def _product(self, body: Body, site: Site) -> Claims:
        harm = self._harms.of(body, site) or self._harms.as_count(body, site)
        if not harm and (harm := self._harms.as_divisor(body, site)):
            goal, usual = self._goal(site.term, site.limit, site.path), self._assumptions.usual
            return [
                Claim(
                    Fault.PRODUCT, site, goal, usual, harm.what, needs_shown=True, needs_usual=True
                )
            ]
        term = self._exact[site.term] if harm or site.term.varies else site.term
        if site.term.varies and has_thread_product(term):
            uses = [use for use, _ in self._harms.uses(body, site)]
            is_macro = not body.function.file.path
            if not is_macro and all(
                use.role is Role.SCRAMBLED or (use.call and self._is_any_width(use.call.name))
                for use in uses
            ):
                return "it only seeds a random generator" if uses else "it is never used"
            fault = Fault.THREAD_INDEX
        elif harm is None:
            return _ON_PURPOSE if self._harms.is_only(body, site, Role.SCRAMBLED) else _HARMLESS
        elif _is_power(term) and harm.what != TOO_LATE and not self._admits_wide_shift(site):
            return "a power of two that stays in 32 bits"
        else:
            fault = Fault.THREAD_INDEX if has_thread_product(term) else Fault.PRODUCT
        goal = self._goal(site.term, site.limit, site.path, harm.buffers if harm else ())
        goal = goal._replace(element_bytes=harm.element_bytes if harm else 0)
        names = (snake_case(name_of(each)) for each in _inputs(goal.term))
        is_shared_out = any(self._lists("names.cores", name) for name in names)
        ranges = self._assumptions.near_limit if is_shared_out else self._assumptions.usual
        return [Claim(fault, site, goal, ranges, harm.what if harm else "")]

    def _admits_wide_shift(self, site: Site) -> bool:
        """Whether a check of the exponent allows more than 32 bits hold, and no more than 64."""
        goal = self._goal(site.term, site.limit, site.path)
        known = Intervals.under([each.test for each in goal.conditions if each.is_check])
        counts = (part.args[1] for part in terms.parts(goal.term) if part.op == "<<")
        return any(32 < known[each][1] < 63 for each in counts)

    def _sum(self, body: Body, site: Site) -> Claims:
        outer = shapes.with_parentheses(site.node)
        divisor = (
            body.values.get(outer.parent.children[-1])
            if outer.parent and outer.parent.operator == "/"
            else None
        )
        if divisor and _is_rounded_up(site.term, divisor[0]):
            harm = self._harms.of(body, site)
            is_launched = harm is not None and Role.GRID in harm.roles
            goal = self._goal(site.term, site.limit, site.path)
            return [
                Claim(
                    Fault.ROUND_UP,
                    site,
                    goal,
                    self._assumptions.near_limit,
                    needs_shown=not is_launched,
                    needs_usual=True,
                )
            ]
        if site.term.op != "+" or not all(map(self._may_be_large, site.term.args)):
            return ""
        if (harm := self._harms.of(body, site)) is None:
            return ""
        goal = self._goal(site.term, site.limit, site.path, harm.buffers)
        return [
            Claim(
                Fault.SUM,
                site,
                goal,
                self._assumptions.usual,
                harm.what,
                needs_shown=True,
                needs_usual=True,
            )
        ]

    def _may_be_large(self, operand: Term) -> bool:
        """Whether it may be a size that is no product. One that is has a site of its own."""
        if operand.op == "fit" and operand.data and operand.data.demand is Demand.PRODUCT:
            return has_thread_product(operand.args[0])
        return self._kind(self._exact[operand]) > Kind.BLOCK

    def _cursor(self, body: Body, site: Site) -> Claims:
        harm = self._harms.of(body, site)
        if harm is None:
            return _HARMLESS
        goal = self._goal(site.term, site.limit, site.path, harm.buffers)
        goal = goal._replace(element_bytes=harm.element_bytes)
        return [Claim(Fault.CURSOR, site, goal, self._assumptions.usual, needs_usual=True)]

    def _growth(self, body: Body, site: Site) -> Claims:
        """An offset that is added to in every round."""
        outermost = start = site.term
        depth = 0
        while start.op == "carried":
            outermost, start, depth = start, start.data.first, depth + start.data.loop.is_counted
        if outermost.op != "carried":
            return ""
        # How far counts in memory add up depends on the data.
        if site.bound and any(each.op == "element" for each in _inputs(site.bound[1].term)):
            return ""
        harm = self._harms.of(body, site.term)
        is_tally = all(each.operand is terms.ONE for each in outermost.data.changes)
        if harm is None or not (
            harm.buffers
            or (is_tally and harm.what == TOO_LATE)
            or self._harms.counts_parts_of_elements(body, site.term)
        ):
            return ""
        # Of a loop whose rounds nothing counts, only a sum of sizes is known.
        is_sum = any(each.op == "several" for each in _inputs(self._exact[outermost]))
        if not (outermost.data.loop.is_counted or outermost.data.loop.drained or is_sum):
            return ""
        goal = self._goal(outermost, site.limit, site.path, harm.buffers)
        goal = goal._replace(element_bytes=harm.element_bytes)
        # Nested loops that fill a buffer run over a tensor, whatever gives their bounds.
        # So does one loop that steps a row at a time.
        steps = (self._kind(self._exact[each.operand]) for each in outermost.data.changes)
        is_long = depth + (max(steps, default=None) == Kind.EXTENT) >= 2
        is_long = is_long or self._runs_to_a_wide_count(outermost.data.loop)
        ranges = self._assumptions.usual
        claim = Claim(Fault.GROWTH, site, goal, ranges, needs_shown=not is_long, needs_usual=True)
        if self._kind(first := self._exact[start]) < Kind.COUNT:
            return [claim]
        # Its first value has a site of its own, but what is added to it may be too much alone.
        added = goal._replace(term=OutsideInputs({first: terms.ZERO})[goal.term])
        return [claim._replace(starts_large=True), claim._replace(goal=added)]

    def _runs_to_a_wide_count(self, loop: Loop) -> bool:
        rounds = self._exact[loop.rounds] if loop.is_counted and loop.rounds else terms.ZERO
        is_count = rounds.op in terms.QUANTITIES and self._kind(rounds) == Kind.COUNT
        return is_count and UINT_LIMIT.data < by_type(rounds)[1] < terms.UNBOUNDED

    def _step(self, body: Body, site: Site) -> Claims:
        assert site.bound
        bound, ranges = site.bound[1], self._assumptions.near_limit
        counters = [root for root in site.term.roots if root.op == "carried"]
        if len(counters) == 1 and self._harms.fills_array(body, counters[0]):
            return "bounded by the array that it indexes"
        if is_wide(bound.limit):
            uses = (use for each in counters for use, _ in self._harms.uses(body, each))
            is_index = any(use.role is Role.OFFSET for use in uses)
            ranges = self._assumptions.as_size if is_index else self._assumptions.usual
            return [
                Claim(Fault.COUNTER, site, self._goal(site.term, site.limit, site.path), ranges)
            ]
        # An unsigned counter has room for a grid above any `int`.
        has_room = site.limit is UINT_LIMIT and bound.limit is not UINT_LIMIT
        if has_room or not any(map(_is_grid_size, _inputs(self._exact[site.term]))):
            return ""
        goal = self._goal(site.term, site.limit, site.path)._replace(
            element_bytes=USUAL_ELEMENT_BYTES
        )
        return [Claim(Fault.LAST_STEP, site, goal, ranges, needs_shown=site.limit is UINT_LIMIT)]


def _with_later_checks(body: Body, site: Site, uses: list[Use]) -> Path:
    """Its path, with the checks of the 64-bit values that come before all uses of the cut one."""
    paths = [use.call.path if use.call else body.values.get(use.node, (0, None))[1] for use in uses]
    if not paths or None in paths:
        return site.path
    shared, found = reduce(Path.shared_with, filter(None, paths)), site.path
    later = islice(shared, min(max(shared.length - found.length, 0), _MAX_LATER_CHECKS))
    for each in later if shared.shared_with(found) is found else ():
        if each.is_check and not any(p.op == "fit" for p in terms.parts(each.test)):
            found = Path(each, found)
    return found


def _is_test_of_size(use: Use) -> bool:
    """Whether it is compared with a constant for equality."""
    test = shapes.with_parentheses(use.node).parent
    is_equality = use.role is Role.COMPARED and test is not None and test.operator in ("==", "!=")
    return is_equality and use.other is not None and use.other.term.op == "constant"


def _inputs(term: Term) -> list[Term]:
    return [part for part in terms.parts(term) if part.op in terms.QUANTITIES]


def _is_grid_size(term: Term) -> bool:
    return term.op == "launch" and term.data.name.startswith("grid")


def _is_block_number(term: Term) -> bool:
    if term.op in ("+", "-"):
        return any(map(_is_block_number, term.args)) and all(
            a.op == "constant" or _is_block_number(a) for a in term.args
        )
    return _is_grid_size(term) or terms.is_block_number(term)


def is_thread_product(term: Term) -> bool:
    """A block's number, or the number of blocks, times the work of one block."""
    if term.op not in ("*", "<<"):
        return False
    for blocks, work in (term.args, term.args[::-1]):
        is_fixed = all(
            each.op == "template" or (each.op == "launch" and not _is_grid_size(each))
            for each in _inputs(work)
        )
        if _is_block_number(blocks) and is_fixed and not work.varies:
            return True
    return False


def has_thread_product(term: Term) -> bool:
    """At the top of a sum, or scaled by constants."""
    if term.op in ("+", "-"):
        return any(map(has_thread_product, term.args))
    if term.op == "*" and not is_thread_product(term):
        scales = [
            all(e.op == "template" for e in _inputs(arg)) and not arg.varies for arg in term.args
        ]
        return any(scales) and has_thread_product(term.args[scales[0]])
    return is_thread_product(term)


def _is_power(term: Term) -> bool:
    return any(part.op == "<<" and part.args[0].op == "constant" for part in terms.parts(term)[-3:])


def _is_rounded_up(addition: Term, divisor: Term) -> bool:
    """Whether a term of the sum is the divisor, or one less."""
    if divisor.op == "constant":
        return divisor.data > 2 and divisor.data - Polynomial.of(addition).get((), 0) in (0, 1)
    return divisor in terms.parts(addition)
