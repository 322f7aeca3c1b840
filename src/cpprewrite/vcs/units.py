"""Groups fixes into units that cannot be divided, and finds what each unit rests on."""

import hashlib
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from cpprewrite.engine.results import Rewrite
from cpprewrite.vcs.hunks import Hunk
from cpprewrite.vcs.outline import Outline, OutlineOf

Item = TypeVar("Item", bound=Hashable)


@dataclass(eq=False)
class Unit:
    """Fixes that edit the same lines or rest on each other; or one new file, with no fixes.

    An added `#include` can be among the hunks of several units, and comes with the first of them.
    `key` names the unit in a plan; it depends on the changed text, not on line numbers.
    """

    fixes: list[int]
    hunks: list[Hunk]
    needs: list["Unit"] = field(default_factory=list)
    key: str = ""

    @cached_property
    def paths(self) -> list[str]:
        return sorted({hunk.path for hunk in self.hunks})


def connected_components(
    items: Iterable[Item], ties: Callable[[Item], Iterable[Hashable]]
) -> list[list[Item]]:
    """The connected components of `items`, in order. Two with a tie in common are connected."""
    leaders: dict[Item, Item] = {item: item for item in items}
    holders: dict[Hashable, Item] = {}

    def leader(item: Item) -> Item:
        while leaders[item] != item:
            leaders[item] = leaders[leaders[item]]
            item = leaders[item]
        return item

    for item in leaders:
        for tie in ties(item):
            leaders[leader(item)] = leader(holders.setdefault(tie, item))
    groups: dict[Item, list[Item]] = defaultdict(list)
    for item in leaders:
        groups[leader(item)].append(item)
    return list(groups.values())


def find_units(rewrite: Rewrite, hunks: Mapping[str, list[Hunk]], outline: OutlineOf) -> list[Unit]:
    """The rewrite's units in file order, except that each comes after those that it needs."""
    new_paths = {change.path for change in rewrite.changes if change.before is None}
    made: dict[int, list[Hunk]] = defaultdict(list)
    for path in sorted(hunks.keys() - new_paths):
        for hunk in hunks[path]:
            for fix in hunk.fixes:
                made[fix].append(hunk)
    _share_includes(rewrite, hunks, made)
    needed = _earlier_fixes_needed(rewrite, made, outline)
    _leave_shared_edits_to_owners(made, needed)

    new_files = {path: Unit([], hunks[path]) for path in sorted(new_paths)}
    units = list(new_files.values())
    unit_of: dict[int, Unit] = {}
    for fixes in _indivisible(range(len(rewrite.applied)), made, needed):
        own = sorted({h for fix in fixes for h in made[fix]}, key=lambda h: (h.path, h.start))
        if own:
            units.append(Unit(fixes, own))
            unit_of |= dict.fromkeys(fixes, units[-1])
    for unit in units:
        listed = {path for fix in unit.fixes for path in rewrite.applied[fix].fix.paths}
        needs = [unit_of[other] for fix in unit.fixes for other in sorted(needed[fix])]
        needs += [
            new
            for path, new in new_files.items()
            if path in listed or any(_includes(hunk, path) for hunk in unit.hunks)
        ]
        unit.needs = [other for other in dict.fromkeys(needs) if other is not unit]
    units.sort(key=lambda unit: (bool(unit.fixes), unit.hunks[0].path, unit.hunks[-1].start))
    _assign_keys(units)
    return _needs_first(units)


def _includes(hunk: Hunk, path: str) -> bool:
    name = posixpath.basename(path)
    return any(posixpath.basename(os.fsdecode(each)) == name for each in hunk.added_includes)


def _share_includes(
    rewrite: Rewrite, hunks: Mapping[str, list[Hunk]], made: dict[int, list[Hunk]]
) -> None:
    """Gives each later fix the includes that earlier passes added to its files.

    It adds no include that is already there, yet may need it as much.
    """
    for fix, own in made.items():
        number = rewrite.applied[fix].pass_number
        own += [
            hunk
            for path in {hunk.path for hunk in own}
            if number > 1
            for hunk in hunks[path]
            if hunk.only_adds_includes
            and any(rewrite.applied[maker].pass_number < number for maker in hunk.fixes)
        ]


def _earlier_fixes_needed(
    rewrite: Rewrite, made: Mapping[int, list[Hunk]], outline: OutlineOf
) -> dict[int, set[int]]:
    """Maps each fix to the fixes of earlier passes that it needs.

    The fixes of one pass each hold alone, but a later one saw what all earlier ones did. It is
    taken to need those in the same function, and those that changed the declaration of any name
    that its functions mention.
    """
    passes = {fix: rewrite.applied[fix].pass_number for fix in made}
    needed: dict[int, set[int]] = defaultdict(set)
    if len(set(passes.values())) <= 1:
        return needed

    def subjects(hunk: Hunk, names: Callable[[Outline, Hunk], set[str]]) -> Iterator[Hashable]:
        if not hunk.only_adds_includes:
            yield from names(outline(hunk.path), hunk)
            yield from ((hunk.path, each.start) for each in outline(hunk.path).around(hunk))

    changers: dict[Hashable, set[int]] = defaultdict(set)
    for hunk in {hunk for own in made.values() for hunk in own}:
        for subject in subjects(hunk, Outline.offered):
            changers[subject] |= hunk.owners
    for fix, own in made.items():
        if passes[fix] > 1:
            for subject in {subject for hunk in own for subject in subjects(hunk, Outline.used)}:
                needed[fix] |= {f for f in changers.get(subject, ()) if passes[f] < passes[fix]}
    return needed


def _leave_shared_edits_to_owners(made: dict[int, list[Hunk]], needed: dict[int, set[int]]) -> None:
    """Leaves an edit that several fixes make to the first of them; the rest then need it."""
    for fix, hunks in made.items():
        shared = [h for h in hunks if not h.only_adds_includes and fix not in h.owners]
        owners = {owner for hunk in shared for owner in hunk.owners}
        earlier = {owner for owner in owners if owner < fix}
        includes = [h for h in hunks if h.only_adds_includes and earlier.isdisjoint(h.fixes)]
        own = [h for h in hunks if not h.only_adds_includes and fix in h.owners]
        # A fix with no edit of its own stays with one that makes its edits.
        made[fix] = (own or shared[:1]) + includes
        needed[fix] |= owners


def _indivisible(
    fixes: Sequence[int], made: Mapping[int, list[Hunk]], needed: Mapping[int, set[int]]
) -> list[list[int]]:
    ties: dict[int, list[Hashable]] = {
        fix: [hunk for hunk in made[fix] if not hunk.only_adds_includes] for fix in fixes
    }
    first = {
        fix: group[0] for group in connected_components(fixes, ties.__getitem__) for fix in group
    }
    needs: dict[int, set[int]] = defaultdict(set)
    for fix in fixes:
        if others := {first[other] for other in needed[fix]} - {first[fix]}:
            needs[first[fix]] |= others
    while cycle := _cycle(needs):
        kept = min(cycle)
        for fix in cycle:
            ties[fix].append(kept)
        needs[kept] = set().union(*map(needs.pop, cycle))
        needs = {fix: {kept if n in cycle else n for n in needs[fix]} - {fix} for fix in needs}
    return connected_components(fixes, ties.__getitem__)


def _cycle(needs: Mapping[int, set[int]]) -> set[int]:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def _assign_keys(units: Sequence[Unit]) -> None:
    seen: Counter[str] = Counter()
    for unit in units:
        own = [hunk for hunk in unit.hunks if not hunk.only_adds_includes] or unit.hunks
        text = ascii([(hunk.path, hunk.before.split()) for hunk in own])
        seen[text] += 1
        unit.key = hashlib.sha256(f"{text}{seen[text]}".encode()).hexdigest()[:8]


def _needs_first(units: Sequence[Unit]) -> list[Unit]:
    ordered: dict[Unit, None] = {}
    pending = list(reversed(units))
    while pending:
        waiting = [need for need in pending[-1].needs if need not in ordered]
        if waiting:
            pending += reversed(waiting)
        else:
            ordered[pending.pop()] = None
    return list(ordered)
