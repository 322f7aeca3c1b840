"""Finds the fixes at fault among those that together break something."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import Fix


class Complaint(NamedTuple):
    """One thing that a set of fixes breaks. `offset` is in the text before those fixes."""

    reason: str
    path: str = ""
    offset: int = 0


def culprits(
    fixes: Sequence[Fix], examine: Callable[[list[Fix]], list[Complaint]]
) -> dict[Fix, str]:
    """The fixes that must go for `examine` to accept the rest, each with its reason."""
    rejected: dict[Fix, str] = {}

    @cache
    def complaints(chosen: frozenset[Fix]) -> list[Complaint]:
        return examine([fix for fix in fixes if fix in chosen])

    def admit(accepted: frozenset[Fix], candidates: list[Fix], *, guess: bool) -> frozenset[Fix]:
        found = complaints(accepted.union(candidates))
        if not found:
            return accepted.union(candidates)
        if len(candidates) == 1:
            rejected[candidates[0]] = found[0].reason
            return accepted
        # Each trial is a compilation, and the nearest edit is the usual cause: guess, then bisect.
        suspects = {fix for each in found if guess and (fix := _nearest(candidates, each))}
        first = [fix for fix in candidates if fix not in suspects]
        if not suspects or not first:
            first = candidates[: len(candidates) // 2]
        rest = [fix for fix in candidates if fix not in first]
        return admit(admit(accepted, first, guess=False), rest, guess=False)

    if fixes:
        admit(frozenset(), list(dict.fromkeys(fixes)), guess=True)
    return rejected


def _nearest(fixes: list[Fix], complaint: Complaint) -> Fix | None:
    """The fix whose edit is closest to the complaint.

    A declaration breaks what follows it, so an edit further on counts as further off.
    """
    distances = {
        max(complaint.offset - edit.end, 4 * (edit.start - complaint.offset), 0): fix
        for fix in fixes
        for edit in fix.edits
        if edit.path == complaint.path
    }
    return distances[min(distances)] if distances else None
