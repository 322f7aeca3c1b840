"""How likely a hazard is to be met, beside the others in its function."""

from collections import defaultdict
from itertools import islice
from typing import Literal

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind, name_of
from cpprewrite.semantics.bounds.layouts import stands_for_count
from cpprewrite.semantics.bounds.witnesses import UNUSUAL_AXIS
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.hazard import Hazard
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes

# A witness counts the buffers of one site. Those of the result must fit a device beside them.
_HALF_A_DEVICE = 40 * 2**30
_CONFIDENCES = ("high", "medium", "low")
_LAUNCH = Term("launch")
_MAX_COMPARED = 50
_FAR_LESS = 8
# One tensor that is too large breaks these again and again in a function.
_REPEATED = (Fault.PRODUCT, Fault.THREAD_INDEX, Fault.AXIS, Fault.BLOCK, Fault.CLAMP)


class Ranking:
    def __init__(self, facts: Facts) -> None:
        self._judge = facts.provider(Judge)
        self._lists = facts.profile.lists
        self._harms = facts.provider(Harms)
        self._flow = facts.provider(Flow)
        self._assumptions = facts.provider(Assumptions)

    def confidence(self, hazard: Hazard) -> Literal["high", "medium", "low"]:
        """How likely real input is to break it.

        High where a tensor in view gives the size, medium where a name or the grid says so.
        """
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

    def join_alike(self, hazards: list[Hazard]) -> None:
        """Lists each hazard of a function under the first-ranked one with the same cause.

        That is a copy of it, one that the same sizes break, or a likelier one that shares a
        tensor with it.
        """
        ranks = {each: _CONFIDENCES.index(self.confidence(each)) for each in hazards}
        alike: dict[tuple[object, ...], Hazard] = {}
        heads: dict[Hazard, Hazard] = {}
        likeliest: dict[Term, Hazard] = {}
        copies: dict[object, Hazard] = {}
        for hazard in sorted(
            hazards, key=lambda e: (ranks[e], e.loads_an_index, e.verdict.rank, e.place.start)
        ):
            subjects = _subjects_of(hazard)
            key = (hazard.fault, hazard.is_usual, subjects)
            is_doubtful = ranks[hazard] and not self._cuts_a_count(hazard)
            is_repeated = hazard.fault in _REPEATED or is_doubtful
            copy = self._copy_key(hazard)
            head = copies.get(copy)
            if head is None and subjects and is_repeated:
                head = alike.get(key)
            if head is None and is_doubtful and not _is_short_axis(hazard):
                sharing = (likeliest[each] for each in subjects if each in likeliest)
                head = min(sharing, key=lambda e: (ranks[e], e.place.start), default=None)
            if head is None and ranks[hazard] and hazard.loads_an_index:
                fed = (each for each in heads if hazard.site in self._harms.upstream(each.site))
                head = next(map(heads.get, fed), None)
            heads[hazard] = head or hazard
            copies.setdefault(copy, heads[hazard])
            if head:
                head.alike.append(hazard)
                continue
            alike.setdefault(key, hazard)
            for each in () if _is_short_axis(hazard) else subjects:
                likeliest.setdefault(each, hazard)

    def _copy_key(self, hazard: Hazard) -> object:
        """Equal for the copies of one product, of one cast, and of one argument of one function."""
        if hazard.fault is Fault.PRODUCT:
            return hazard.site.term
        node = hazard.site.node
        is_argument = hazard.fault is Fault.TRUNCATION and node.role != "declarator"
        taker = self._flow.taker(node) if is_argument else None
        if taker and taker.to in (To.PARAMETER, To.CAST):
            return hazard.site.term, shapes.callee_name(taker.node) * (taker.to is To.PARAMETER)
        return hazard

    def _cuts_a_count(self, hazard: Hazard) -> bool:
        """Whether it narrows a count. Each such site is a finding, while strides go together."""
        inputs = (e for e in terms.parts(hazard.claim.goal.term) if e.op in terms.QUANTITIES)
        is_stride = any(
            each.op == "stride" or self._lists("names.strides", snake_case(name_of(each)))
            for each in inputs
        )
        return hazard.fault is Fault.TRUNCATION and hazard.is_usual and not is_stride

    def _is_taken_as_an_axis(self, hazard: Hazard) -> bool:
        """Whether a count goes into `batch_size` or the like, and so is that of a list."""
        taker = self._flow.taker(hazard.node)
        name = taker.variable.name if taker and taker.variable else ""
        if taker and taker.to is To.PARAMETER and taker.symbols:
            name = "".join(e.name for e in taker.symbols[0].parameters[taker.position :][:1])
        return self._assumptions.by_name(name).kind == Kind.EXTENT

    def _is_first_to_break(self, hazard: Hazard) -> bool:
        """Whether a tensor of ordinary proportions, on one device, gets that far."""
        verdict = hazard.verdict
        if hazard.fault in (Fault.AXIS, Fault.CLAMP) and not _is_short_axis(hazard):
            # Each of 2^31 blocks has many elements.
            return False
        if hazard.fault is Fault.TRUNCATION and self._is_taken_as_an_axis(hazard):
            return False
        if hazard.fault is Fault.ROUND_UP:
            # Only the last block's worth of sizes below the limit breaks it.
            return False
        if hazard.fault is Fault.GROWTH and _grows_in_a_branch(hazard):
            return False
        # An operator that is told its sizes indexes its tensors by them.
        is_told = {e.op for e in verdict.factors} == {"parameter"}
        is_measured = is_told or any(map(self._judge.is_measured, verdict.factors))
        # A bare thread index is as large as its buffer. A multiple of one counts rows.
        is_measured |= not verdict.factors and not _is_multiple(hazard)
        fits = verdict.witness is not None and verdict.witness.bytes <= _HALF_A_DEVICE
        if not is_measured or not fits or verdict.is_lopsided or hazard.is_outgrown:
            return False
        return _is_short_axis(hazard) or not (
            _is_part_of_a_tensor(hazard)
            or self._harms.only_sizes_a_launch(hazard.body, hazard.site)
        )


def _grows_in_a_branch(hazard: Hazard) -> bool:
    """Whether only some rounds add to it, where its witness counts on all of them."""
    around = hazard.bound.enclosing("if_statement", *shapes.LOOPS)
    return around is not None and around.kind == "if_statement"


def _is_multiple(hazard: Hazard) -> bool:
    return hazard.fault is Fault.PRODUCT or hazard.claim.goal.term.op == "*"


def _is_part_of_a_tensor(hazard: Hazard) -> bool:
    """Whether it steps along inner axes only, or multiplies some axes and leaves out others."""
    factors, context = hazard.verdict.factors, hazard.verdict.context
    assert context
    strides = [
        each.args[1].number for each in terms.parts(context.goal.term) if each.op == "stride"
    ]
    if strides and all((each or 0) > 1 for each in strides):
        return True
    if any(e.op != "axis" or e.data for e in factors) or len({e.args[0] for e in factors}) != 1:
        return False
    positions = {each.args[1] for each in factors}
    for body in (hazard.body, *(body for body, _ in context.calls)):
        read = defaultdict(set)
        for axis in (each for each in body.holders if each.op == "axis"):
            read[axis.args[0]].add(axis.args[1])
        if any(positions < each for each in read.values()):
            return True
    return False


def mark_outgrown(hazards: list[Hazard]) -> None:
    """Marks each hazard that another in its function breaks long before."""
    usual = [each for head in hazards for each in (head, *head.folded) if each.is_usual]
    rivals = {each.verdict.factors: each for each in usual if not each.verdict.is_lopsided}
    # Two axes that one site shows to be no matrix's are none at the others either.
    lopsided = {e.verdict.factors for e in usual if e.verdict.is_lopsided and _is_pair(e)}
    for hazard in usual:
        others = (e for e in islice(rivals.values(), _MAX_COMPARED) if e not in hazard.folded)
        is_thin = not _is_short_axis(hazard) and hazard.verdict.factors in lopsided
        hazard.is_outgrown = is_thin or any(_breaks_sooner(each, hazard) for each in others)


def _is_pair(hazard: Hazard) -> bool:
    factors = hazard.verdict.factors
    return len(factors) == 2 and not any(map(stands_for_count, factors))


def _breaks_sooner(rival: Hazard, hazard: Hazard) -> bool:
    """Whether it has the same sizes and more, or takes far less of the same ones."""
    factors, theirs = hazard.verdict.factors, rival.verdict.factors
    assert hazard.verdict.witness and rival.verdict.witness
    if not factors or _is_short_axis(rival):
        return False
    if factors == theirs:
        return _FAR_LESS * rival.verdict.witness.longest_axis < hazard.verdict.witness.longest_axis
    return factors < theirs and not _is_short_axis(hazard)


def _subjects_of(hazard: Hazard) -> frozenset[Term]:
    """The tensors and numbers that break it. All the sizes of a launch are one subject."""
    sizes = hazard.verdict.sizes
    return frozenset().union(*({_LAUNCH} if e.op == "launch" else e.subjects for e in sizes))


def _is_short_axis(hazard: Hazard) -> bool:
    """Whether a small tensor passes it, which is another matter than 32 bits."""
    return hazard.limit <= UNUSUAL_AXIS
