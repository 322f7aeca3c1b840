"""Judges one site: it is proved, harmless, broken by a witness, or unknown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from itertools import islice
from typing import NamedTuple

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind, name_of
from cpprewrite.semantics.bounds.ceilings import Buffer, Ceilings, Goal, is_proved
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.intervals import ANYTHING, Interval, Intervals, Ranges
from cpprewrite.semantics.bounds.labels import label
from cpprewrite.semantics.bounds.layouts import stands_for_count
from cpprewrite.semantics.bounds.search import Outcome, search
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Call, Demand, Path, Site
from cpprewrite.semantics.graph.conversions import INT_LIMIT
from cpprewrite.semantics.graph.dead_code import DeadCode
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.obligations import Context, Obligations, is_size_test
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.results import Witness, size_text
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes

DEFAULT_MEMORY = 256 * 2**30
# Witnesses from more callers than this seldom differ.
_MAX_WITNESSES = 2
_USUAL_ENTRIES, _MAX_ENTRIES = 6, 18
_MAX_THREADS = 1024
# One site's buffers cannot have all the memory.
_USABLE = 0.999


class Fault(Enum):
    """What is wrong at a site. Each value is the rule that reports it, and a name of its own."""

    TRUNCATION = "narrowing", "truncation"
    SEED = "narrowing", "seed"
    COPY = "narrowing", "copy"
    FUNCTOR = "narrowing", "functor"
    MASK = "narrowing", "mask"
    VIEW = "narrowing", "view"
    PRODUCT = "product-overflow", "product"
    SUM = "product-overflow", "sum"
    THREAD_INDEX = "thread-index", "index"
    COUNTER = "loop-counter", "counter"
    LAST_STEP = "loop-counter", "step"
    GROWTH = "loop-counter", "growth"
    CURSOR = "loop-counter", "cursor"
    AXIS = "launch-dims", "axis"
    ROUND_UP = "launch-dims", "round-up"
    BLOCK = "launch-dims", "block"
    CLAMP = "launch-dims", "clamp"
    FLOAT = "launch-dims", "float"

    @property
    def rule(self) -> str:
        return str(self.value[0])


class Claim(NamedTuple):
    """What a site needs, in its own function's terms, and how its witness may be chosen.

    With `needs_shown`, only sizes that the code shows count; with `needs_usual`, only usual shapes.
    """

    fault: Fault
    site: Site
    goal: Goal
    ranges: Ranges
    harm: str = ""
    needs_shown: bool = False
    needs_usual: bool = False
    # For an offset that grows: its first value may have a site of its own.
    starts_large: bool = False
    # For an axis of a launch: `grid` or `block`, and the launches in this function.
    role: str = ""
    launches: tuple[Call, ...] = ()


@dataclass(frozen=True)
class Verdict:
    """The judgement of a claim.

    With a `reason`, the site is left alone. `unknown` says why a hazard has no witness.
    """

    reason: str = ""
    is_proved: bool = False
    context: Context | None = None
    sizes: tuple[Term, ...] = ()
    witness: Witness | None = None
    unknown: str = ""
    # The witness needs more memory than there is.
    is_too_large: bool = False
    # It is left alone, but neither a proof nor a stated assumption says that it holds.
    is_doubtful: bool = False
    # It enters the code at a registered operator.
    is_registered: bool = False
    # As in `Outcome`.
    factors: frozenset[Term] = frozenset()
    is_lopsided: bool = False

    @property
    def is_hazard(self) -> bool:
        return not self.reason

    @property
    def rank(self) -> tuple[int, ...]:
        if self.is_hazard:
            if self.witness is None:
                return (1,)
            return 0, self.witness.is_unusual, not self.is_registered, *self.witness.rank
        return (2 + self.is_proved + (not self.is_too_large),)


class Judge:
    def __init__(self, facts: Facts) -> None:
        self._obligations = facts.provider(Obligations)
        self._assumptions = facts.provider(Assumptions)
        self._dead_code = facts.provider(DeadCode)
        self._entries = facts.provider(Entries)
        self._kind = facts.provider(Estimates).kind
        self._lists = facts.profile.lists
        self.memory: int = facts.profile.table("target").get("memory", DEFAULT_MEMORY)
        self._outcomes: dict[tuple[Goal, Ranges], Outcome] = {}
        self._for_any_caller: dict[Ranges, Intervals] = {}
        self._verdicts_given: dict[tuple[object, ...], Verdict] = {}

    def verdict(self, claim: Claim, body: Body) -> Verdict:
        """The worst verdict over all the callers in view."""
        key = (claim.fault, claim.site.term, claim.goal, claim.ranges, body)
        if key not in self._verdicts_given:
            self._verdicts_given[key] = self._worst(claim, body)
        return self._verdicts_given[key]

    def fits(self, body: Body, term: Term, path: Path) -> Verdict:
        """The verdict on whether a value fits an `int`, if nothing before had cut it."""
        site = Site(Demand.CONVERSION, body.function, terms.ZERO, INT_LIMIT, path)
        goal = self._obligations.goal(term, INT_LIMIT, path)
        return self.verdict(Claim(Fault.TRUNCATION, site, goal, self._assumptions.usual), body)

    def _worst(self, claim: Claim, body: Body) -> Verdict:
        if self._obligations.holds_locally(claim.goal, claim.site.term):
            return self.proof(claim.goal)
        best = Verdict("bounded at every call", is_proved=True)
        found = 0
        for tried, verdict in enumerate(islice(self._verdicts(claim, body), _MAX_ENTRIES), 1):
            best = min(best, verdict, key=lambda each: each.rank)
            found += verdict.witness is not None
            is_clear = best.witness is not None and not best.witness.is_unusual and best.is_hazard
            # A `switch` on a size calls it for the small cases first.
            lacks_witness = best.is_hazard and best.witness is None
            if (
                found == _MAX_WITNESSES
                or is_clear
                or (tried >= _USUAL_ENTRIES and not lacks_witness)
            ):
                break
        return best

    def _verdicts(self, claim: Claim, body: Body) -> Iterator[Verdict]:
        def is_settled(context: Context) -> bool:
            return self._is_closed(context.goal, claim) and not self.at(claim, context).is_hazard

        contexts = self._obligations.unproved(claim.goal, body, is_settled)
        return (self.at(claim, context) for context in contexts)

    def _is_closed(self, goal: Goal, claim: Claim) -> bool:
        """Whether no caller can make it larger than it is taken to be here, or not by enough."""
        if goal.limit.op != "constant":
            return False
        if all(_is_own(p) for p in terms.parts(goal.term) if p.op in terms.QUANTITIES):
            return True
        if claim.ranges not in self._for_any_caller:
            self._for_any_caller[claim.ranges] = Intervals(
                (), partial(_for_any_caller, claim.ranges)
            )
        return bool(self._for_any_caller[claim.ranges][goal.term][1] <= goal.limit.data)

    def proof(self, goal: Goal) -> Verdict:
        if is_proved(goal._replace(conditions=(), buffers=())):
            most = Ceilings(Intervals()).highest(goal.term)
            most = min(most, goal.limit.number or most)
            return Verdict(f"it is at most {most:,}", is_proved=True)
        if goal.buffers and is_proved(goal._replace(term=terms.unknown())):
            return Verdict("bounded by the buffer that it indexes", is_proved=True)
        declared = [each.declared for each in goal.conditions if each.declared]
        if declared and not is_proved(
            goal._replace(conditions=tuple(c for c in goal.conditions if not c.declared))
        ):
            return Verdict(f"bounded by `{declared[0]}` in [bounds]", is_proved=True)
        return Verdict(
            "bounded by a check" if is_proved(goal) else "bounded by its operands' types",
            is_proved=True,
        )

    def at(self, claim: Claim, context: Context) -> Verdict:
        """The verdict at one entry, where the goal is not proved."""
        goal = context.goal
        if goal.limit.op != "constant":
            return Verdict("no instantiation in view makes it 32-bit")
        if self._dead_code.is_never_run(context.body.function):
            return Verdict(f"nothing runs `{shapes.function_name(context.body.function)}`")
        if (claim.fault is Fault.SUM or claim.starts_large) and not _operands_fit(goal):
            return Verdict("no check bounds its operands, which are judged in its place")
        if goal.buffers and all(map(self._is_on_chip, goal.buffers)):
            return Verdict(f"`{label(goal.buffers[0].extent)}` is taken to be in shared memory")
        if (goal, claim.ranges) not in self._outcomes:
            self._outcomes[goal, claim.ranges] = self._searched(claim, context)
        outcome = self._outcomes[goal, claim.ranges]
        witness, sizes, is_refused, factors, is_lopsided, _ = outcome
        if witness is None and not sizes:
            return Verdict(self._why_small(goal))
        if claim.fault is Fault.PRODUCT and _is_compile_time(goal.term, sizes):
            return Verdict("the compiler computes it from template parameters")
        if claim.fault is Fault.TRUNCATION and not sizes and goal.term.varies:
            return Verdict("no size reaches it, but only constants that a loop shifts or adds up")
        if self._rests_on_large_tiles(sizes):
            return Verdict("it takes several compile-time constants, each at its largest")
        if witness is None and is_refused:
            return Verdict("no input that passes the checks was found", is_doubtful=True)
        if witness is None and _is_within_a_tile(goal.term, sizes):
            reason = "no input was found, even with a compile-time constant at its largest"
            return Verdict(reason, is_doubtful=True)
        if witness is None and claim.fault.rule == Fault.AXIS.rule and not claim.needs_usual:
            return Verdict("no input was found that makes so large a launch", is_doubtful=True)
        if witness is None and claim.needs_usual:
            return Verdict("no input of a usual shape was found", is_doubtful=True)
        if (
            witness
            and claim.fault in (Fault.TRUNCATION, Fault.COUNTER)
            and self._is_quotient(goal.term)
        ):
            witness = replace(witness, is_unusual=True)
        if claim.needs_shown and sizes and not any(self.is_measured(each) for each in sizes):
            return Verdict("nothing in view makes it a tensor's size")
        if reason := self._why_dispatch_covers(claim, context, outcome):
            return Verdict(reason)
        is_registered = bool(self._entries.name_of(context.body.function))
        verdict = Verdict(
            context=context,
            sizes=sizes,
            witness=witness,
            is_registered=is_registered,
            factors=factors,
            is_lopsided=is_lopsided,
        )
        if witness is None:
            return replace(
                verdict,
                unknown=f"no input was found that reaches it with a large `{label(sizes[0])}`",
            )
        if witness.bytes > self.memory * _USABLE:
            needed, there = size_text(witness.bytes), size_text(self.memory)
            if witness.bytes - outcome.avoidable_bytes <= self.memory * _USABLE:
                unknown = f"the input that was found takes {needed}, and another may take less"
                return replace(verdict, witness=None, unknown=unknown)
            share = "more than" if witness.bytes > self.memory and needed != there else "all of"
            reason = f"it takes {needed} of buffers, {share} {there}"
            return replace(verdict, reason=reason, is_too_large=True)
        if claim.needs_usual and witness.is_unusual:
            reason = "it takes one axis that is nearly as long as the limit"
            return replace(verdict, reason=reason, is_doubtful=claim.fault is Fault.GROWTH)
        return verdict

    def _rests_on_large_tiles(self, sizes: tuple[Term, ...]) -> bool:
        """Whether constants out of view multiply one number that only its name makes large."""
        others = [self._assumptions.of(each) for each in sizes if each.op != "template"]
        return len(sizes) > 2 and [(e.kind, e.is_shown) for e in others] == [(Kind.UNKNOWN, False)]

    def _why_dispatch_covers(self, claim: Claim, context: Context, found: Outcome) -> str:
        """The project's own choice of 32 bits is believed, where the graph cannot refute it.

        It can where it has a witness, and follows both the tested size and the site's own.
        """
        goal, is_generic = context.goal, claim.goal.limit.op != "constant"
        choices = (each.test for each in goal.conditions if is_generic or not each.is_check)
        tested = [test.args[0] for test in choices if is_size_test(test) and not test.varies]
        if not tested or goal.limit.data < INT_LIMIT.data:
            return ""
        own = terms.parts(goal.term)
        for size in tested:
            untraced = (e for e in (*(found.factors or own), size) if _is_untraced(e))
            is_beyond_view = any(self._kind(each) > Kind.BLOCK for each in untraced)
            # A test of the site's own value has been weighed, and leaves too little room.
            is_count = self._kind(size) >= Kind.COUNT and size not in own
            if found.witness is None or (is_count and is_beyond_view):
                return f"it is taken to be within `{label(size)}`, by which the code chose 32 bits"
        return ""

    def _searched(self, claim: Claim, context: Context) -> Outcome:
        goal, assumptions = context.goal, self._assumptions
        found = search(goal, claim.ranges, assumptions)
        if not found.sizes and claim.fault is Fault.PRODUCT and _picks_a_row(goal):
            return search(goal, assumptions.as_row, assumptions)
        if not found.sizes and claim.fault is Fault.THREAD_INDEX:
            wider = search(goal, assumptions.as_grid, assumptions)
            return wider if wider.witness else found
        return found

    def _is_on_chip(self, buffer: Buffer) -> bool:
        is_unseen = buffer.extent.op == "extent"
        return is_unseen and self._lists("names.on_chip", snake_case(name_of(buffer.extent)))

    def _is_quotient(self, term: Term) -> bool:
        """Whether it is a count over other axes, and so an axis, however the witness came by it."""
        if term.op == "+" and term.args[0].op == "rising":
            term = term.args[0].args[1].args[0] if term.args[0].args[1].args else term
        return term.op == "/" and self._kind(term) == Kind.EXTENT

    def is_measured(self, size: Term) -> bool:
        return size.op != "launch" and self._assumptions.of(size).is_shown

    def _why_small(self, goal: Goal) -> str:
        found = (
            self._assumptions.of(p) for p in terms.parts(goal.term) if p.op in terms.QUANTITIES
        )
        reasons = sorted((each.kind == Kind.CONSTANT, each.reason) for each in found if each.reason)
        return reasons[0][1] if reasons else "plausible sizes keep it small"


def _operands_fit(goal: Goal) -> bool:
    """Whether it is a sum whose operands are each within its limit, or a counter whose start is."""
    alone, term = goal._replace(buffers=()), goal.term
    operands = {"+": term.args, "rising": term.args[:1]}.get(term.op, ())
    return bool(operands) and all(is_proved(alone._replace(term=each)) for each in operands)


def _is_untraced(size: Term) -> bool:
    """Whether it has passed through a struct, a list or a loop, and lost its tie to any tensor."""
    is_some_axes = size.op == "axis" and size.data is not None and not stands_for_count(size)
    return is_some_axes or size.op in ("field", "element", "several", "mixed")


def _picks_a_row(goal: Goal) -> bool:
    """Whether it is a number from memory times an axis, as an offset into that axis's tensor."""
    found = terms.parts(goal.term)
    indexed = {each.extent.args[0] for each in goal.buffers if each.extent.op == "span"}
    return any(part.op == "element" for part in found) and any(
        part.op == "axis" and part.args[0] in indexed for part in found
    )


def _is_own(input_: Term) -> bool:
    """Whether what is assumed of it holds for all callers."""
    return (
        input_.op in ("rank", "unknown", "mixed", "template")
        or (input_.op == "length" and not input_.data)
        or (input_.op == "launch" and input_.data.limit <= _MAX_THREADS)
    )


def _for_any_caller(assumed: Ranges, input_: Term) -> Interval:
    """A caller can give a value that has itself wrapped, and so is past its type."""
    return assumed(input_) if _is_own(input_) else (0, ANYTHING[1])


def _is_compile_time(term: Term, sizes: tuple[Term, ...]) -> bool:
    """Whether only template parameters make it large."""
    inputs = [part for part in terms.parts(term) if part.op in terms.QUANTITIES]
    return any(each and all(e.op == "template" for e in each) for each in (inputs, sizes))


def _is_within_a_tile(term: Term, sizes: tuple[Term, ...]) -> bool:
    """Whether a compile-time constant is among what makes it large, and no block's number is."""
    has_constant = any(each.op == "template" for each in sizes)
    return has_constant and not any(map(terms.is_block_number, terms.parts(term)))
