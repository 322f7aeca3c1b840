"""Sorts units into parts that each hold whole operators."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePosixPath

from cpprewrite.engine.results import Operator, Rewrite
from cpprewrite.vcs.grouping import BASE, Caps, Part, slug, unused_name
from cpprewrite.vcs.hunks import Hunk
from cpprewrite.vcs.units import Unit

# For the fixes that no operator runs.
OTHER = "other"
# So few parts are no burden, however alike they are.
_HANDFUL = 5

# The names of the operators that need each unit.
Users = Mapping[Unit, frozenset[str]]


def users_of(
    units: Sequence[Unit],
    operators: Sequence[Operator],
    rewrite: Rewrite,
    hunks: Mapping[str, list[Hunk]],
) -> Users:
    """The operators that need each unit, directly or through a unit that needs it.

    `operators` are those of the text before the rewrite.
    """
    functions = defaultdict(list)
    for operator in operators:
        for path, line, end_line in operator.functions:
            functions[path].append((line, end_line, operator.name))
    lines = dict(_lines_before(rewrite, hunks))

    users: dict[Unit, set[str]] = defaultdict(set)
    for unit in reversed(units):
        edits = [hunk for hunk in unit.hunks if hunk in lines and not hunk.only_adds_includes]
        users[unit].update(
            name
            for hunk in edits
            for line, end_line, name in functions[hunk.path]
            if line <= lines[hunk][-1] and lines[hunk][0] <= end_line
        )
        # An edit outside any function, as of a macro or a member, serves its findings' functions.
        findings = (rewrite.applied[fix] for fix in unit.fixes)
        users[unit].update(
            name
            for each in findings
            if each.pass_number == 1
            for line, end_line, name in functions[each.finding.path]
            if line <= each.finding.line <= end_line
        )
        for need in unit.needs:
            users[need] |= users[unit]
    return {unit: frozenset(users[unit]) for unit in units}


def _lines_before(
    rewrite: Rewrite, hunks: Mapping[str, list[Hunk]]
) -> Iterator[tuple[Hunk, tuple[int, int]]]:
    """The first and the last line that each hunk replaces."""
    for change in (each for each in rewrite.changes if each.before is not None):
        line, done = 1, 0
        for hunk in hunks[change.path]:
            line += change.after.count(b"\n", done, hunk.start)
            count = hunk.before.count(b"\n")
            yield hunk, (line, line + max(count - 1, 0))
            line, done = line + count, hunk.end


@dataclass(frozen=True)
class _Family:
    """Operators that go into one part, and all the units that they need."""

    names: frozenset[str]
    units: frozenset[Unit]


def group_by_operator(users: Users, operators: Sequence[Operator], caps: Caps) -> list[Part]:
    """Groups units into parts by operator.

    The base part comes first, with what several parts need. What no operator runs comes last.
    """
    needed = defaultdict(set)
    for unit, names in users.items():
        for name in names:
            needed[name].add(unit)
    families = [_Family(frozenset([name]), frozenset(needed[name])) for name in sorted(needed)]
    families = _merged(families, _fixes(families), users, caps)
    if len(families) > _HANDFUL:
        families = _merged(families, _files(families), users, caps)

    parts = [Part(BASE, []), Part(OTHER, [])]
    for family in families:
        if own := [unit for unit in users if users[unit] and users[unit] <= family.names]:
            name = _name(family.names, operators)
            name += "-operator" * (name.casefold() in (BASE, OTHER))
            name = unused_name(name, [part.name for part in parts])
            parts.insert(-1, Part(name, own))
    placed = {unit for part in parts for unit in part.units}
    for unit in (each for each in users if each not in placed):
        parts[0 if users[unit] else -1].units.append(unit)
    return [part for part in parts if part.units]


def _fixes(families: Sequence[_Family]) -> list[Mapping[object, float]]:
    return [{unit: len(unit.fixes) for unit in family.units} for family in families]


def _files(families: Sequence[_Family]) -> list[Mapping[object, float]]:
    """The files that each family changes, weighted: one that many of them change says little."""
    files = [{p for unit in each.units if unit.fixes for p in unit.paths} for each in families]
    counts = Counter(path for own in files for path in own)
    return [{path: 1 / max(counts[path] - 1, 1) for path in sorted(own)} for own in files]


def _likeness(traits: Sequence[Mapping[object, float]]) -> dict[tuple[int, int], float]:
    """The weighted Jaccard similarity of each pair of families that have a trait in common."""
    holders = defaultdict(list)
    for index, own in enumerate(traits):
        for trait in (trait for trait, weight in own.items() if weight):
            holders[trait].append(index)
    common: dict[tuple[int, int], float] = defaultdict(float)
    for trait, indices in holders.items():
        for pair in combinations(indices, 2):
            common[pair] += traits[indices[0]][trait]
    totals = [sum(own.values()) for own in traits]
    return {(a, b): both / (totals[a] + totals[b] - both) for (a, b), both in common.items()}


def _merged(
    families: list[_Family], traits: Sequence[Mapping[object, float]], users: Users, caps: Caps
) -> list[_Family]:
    """Joins the families that have most of their traits in common, the most alike first.

    A part may exceed a cap only if one of its operators alone needs all of it.
    """
    likeness = _likeness(traits)
    homes = list(families)
    for a, b in sorted(likeness, key=lambda pair: (-likeness[pair], pair)):
        first, second = homes[a], homes[b]
        if likeness[a, b] < 1 / 2 or first is second:
            continue
        both = _Family(first.names | second.names, first.units | second.units)
        part = [unit for unit in both.units if users[unit] <= both.names]
        if both.units in (first.units, second.units) or caps.load(part) <= 1:
            homes = [both if home is first or home is second else home for home in homes]
    return list(dict.fromkeys(homes))


def _name(names: Collection[str], operators: Sequence[Operator]) -> str:
    """A part's name: its operator's, or for several, that of their files if those are few."""
    first, *others = sorted(names)
    stems = sorted({PurePosixPath(each.path).stem for each in operators if each.name in names})
    if others and len(stems) <= 2:
        return slug(" and ".join(stems)) or "operators"
    return (slug(first) or "operator") + f"-and-{len(others)}-more" * bool(others)
