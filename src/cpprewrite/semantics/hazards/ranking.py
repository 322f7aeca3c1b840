"""How likely a hazard is to be met, beside the others in its function."""

from itertools import islice
from typing import Literal

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind
from cpprewrite.semantics.bounds.witnesses import UNUSUAL_AXIS
from cpprewrite.semantics.hazards.hazard import Hazard
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.typesys.facts import Facts

# A witness counts the buffers of one site. Those of the result must fit a device beside them.
_HALF_A_DEVICE = 40 * 2**30
_MAX_COMPARED = 50
_FAR_LESS = 8
# One tensor that is too large breaks these again and again in a function.
_REPEATED = (Fault.PRODUCT, Fault.THREAD_INDEX, Fault.AXIS, Fault.BLOCK)


class Ranking:
    def __init__(self, facts: Facts) -> None:
        self._judge = facts.provider(Judge)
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

    def _is_first_to_break(self, hazard: Hazard) -> bool:
        """Whether a tensor of ordinary proportions, on one device, gets that far."""
        verdict = hazard.verdict
        if hazard.fault in (Fault.AXIS, Fault.CLAMP) and hazard.limit > UNUSUAL_AXIS:
            # Each of 2^31 blocks has many elements.
            return False
        # An operator that is told its sizes indexes its tensors by them.
        is_told = verdict.is_registered and all(e.op == "parameter" for e in verdict.factors)
        is_measured = is_told or any(map(self._judge.is_measured, verdict.factors))
        is_measured |= not verdict.factors and hazard.fault is not Fault.PRODUCT
        fits = verdict.witness is not None and verdict.witness.bytes <= _HALF_A_DEVICE
        return is_measured and fits and not (verdict.is_lopsided or hazard.is_outgrown)


def mark_outgrown(hazards: list[Hazard]) -> None:
    """Marks each hazard that another in its function breaks long before."""
    usual = [each for head in hazards for each in (head, *head.folded) if each.is_usual]
    rivals = {each.verdict.factors: each for each in usual if not each.verdict.is_lopsided}
    lopsided = {each.verdict.factors for each in usual if each.verdict.is_lopsided} - {frozenset()}
    for hazard in usual:
        hazard.is_outgrown = (
            hazard.limit > UNUSUAL_AXIS and hazard.verdict.factors in lopsided
        ) or any(_breaks_sooner(each, hazard) for each in islice(rivals.values(), _MAX_COMPARED))


def _breaks_sooner(rival: Hazard, hazard: Hazard) -> bool:
    """Whether it has the same sizes and more, or takes far less of the same ones."""
    factors, theirs = hazard.verdict.factors, rival.verdict.factors
    assert hazard.verdict.witness and rival.verdict.witness
    if not factors or rival.limit <= UNUSUAL_AXIS:
        return False
    if factors == theirs:
        return _FAR_LESS * rival.verdict.witness.longest_axis < hazard.verdict.witness.longest_axis
    return factors < theirs and hazard.limit > UNUSUAL_AXIS


def join_alike(hazards: list[Hazard]) -> None:
    """Lists the hazards that the same sizes break under the first-ranked of them."""
    first: dict[tuple[object, ...], Hazard] = {}
    hazards = sorted(hazards, key=lambda each: (each.verdict.rank, each.place.start))
    for hazard in sorted(hazards, key=lambda each: each.is_outgrown or each.verdict.is_lopsided):
        subjects = frozenset().union(*(size.subjects for size in hazard.verdict.sizes))
        head = first.setdefault((hazard.fault, hazard.is_usual, subjects), hazard)
        is_repeated = hazard.fault in _REPEATED or not hazard.is_usual
        if head is not hazard and subjects and is_repeated:
            head.alike.append(hazard)
