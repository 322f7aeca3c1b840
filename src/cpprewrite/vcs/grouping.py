"""Sorts units into parts of a reviewable size, and stacks the parts that need each other."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from pathlib import PurePosixPath

from cpprewrite.vcs.hunks import Hunk
from cpprewrite.vcs.modules import Module, ModuleOf
from cpprewrite.vcs.units import Unit, connected_components

BASE = "base"
# A part is tiny below this share of the caps. A handful of equally small parts is no burden.
_TINY = 1 / 5
_HANDFUL = 5
_LONGEST_NAME = 60
_LONGEST_WORD_BYTES = 200


def _size(units: Iterable[Unit]) -> tuple[int, int]:
    """The number of files, and of lines, that the units change."""
    hunks = {hunk for unit in units for hunk in unit.hunks}
    return len({hunk.path for hunk in hunks}), sum(hunk.line_count for hunk in hunks)


@dataclass(frozen=True)
class Caps:
    files: int
    lines: int

    def load(self, units: Iterable[Unit]) -> float:
        """The share of the tighter cap that the units take."""
        files, lines = _size(units)
        return max(files / self.files, lines / self.lines)


@dataclass(eq=False)
class Part:
    """One branch. `hunks` are those that it adds to `parent`, or to HEAD if there is none."""

    name: str
    units: list[Unit]
    title: str = ""
    parent: "Part | None" = None
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return sorted({hunk.path for hunk in self.hunks})

    @property
    def line_count(self) -> int:
        return sum(hunk.line_count for hunk in self.hunks)

    def lineage(self) -> Iterator["Part"]:
        """This part, then those that it stacks on."""
        part: Part | None = self
        while part:
            yield part
            part = part.parent


def slug(text: str) -> str:
    """`text` as one component of a branch name. A long one loses its first words, each whole."""
    name = "-".join(re.findall(r"\w+", text))
    starts = [word.start() for word in re.finditer(r"[^-_]+", name)]
    if len(name) > _LONGEST_NAME and starts:
        name = name[next((n for n in starts if len(name) - n <= _LONGEST_NAME), starts[-1]) :]
    # A reference is a file, whose name has a limit.
    return name if len(name.encode()) <= _LONGEST_WORD_BYTES else ""


def unused_name(name: str, taken: Collection[str], first_number: int = 2) -> str:
    """`name`, with a number added if it is taken.

    Case is ignored, as some file systems ignore it in the names of references.
    """
    names = chain([name], (f"{name}-{number}" for number in count(first_number)))
    folded = {other.casefold() for other in taken}
    return next(name for name in names if name.casefold() not in folded)


def group_by_module(units: Sequence[Unit], module_of: ModuleOf, caps: Caps) -> list[Part]:
    """Groups units into parts by module.

    The base part comes first, with all that spans modules or that another module needs.
    """
    homes: dict[Unit, Module | None] = {}
    for unit in units:
        if unit.fixes:
            touched = {module_of(path) for path in unit.paths}
            homes[unit] = touched.pop() if len(touched) == 1 else None
    present = set(units)
    for unit in reversed(units):
        home = homes.setdefault(unit, module_of(unit.paths[0]))
        for need in present.intersection(unit.needs):
            if homes.setdefault(need, home) != home:
                homes[need] = None
    members: dict[Module | None, list[Unit]] = defaultdict(list)
    for unit in units:
        members[homes[unit]].append(unit)
    parts = [Part(BASE, members.pop(None, []))]
    for modules, own in _with_tiny_merged({m: u for m, u in members.items() if m}, caps):
        parts.append(Part(unused_name(_name(modules), [part.name for part in parts]), own))
    return [part for part in parts if part.units]


def _name(modules: Sequence[Module]) -> str:
    if not modules[0].is_folder:
        return slug(modules[0].name) or "module"
    common = posixpath.commonpath([module.name for module in modules])
    below = sorted({m.name.removeprefix(common).strip("/").partition("/")[0] for m in modules})
    if "" in below:
        return slug(common) or "root"
    return slug(f"{common}/{' and '.join(below) if len(below) <= 2 else 'misc'}") or "misc"


def _with_tiny_merged(
    members: dict[Module, list[Unit]], caps: Caps
) -> list[tuple[list[Module], list[Unit]]]:
    groups = {module: ([module], members[module]) for module in sorted(members)}
    loads = {module: caps.load(members[module]) for module in groups}
    waiting = {module for module in groups if module.is_folder}
    most_lines = max((_size(units)[1] for units in members.values()), default=0)
    while waiting:
        small = min(waiting, key=lambda module: (loads[module], module))
        waiting.remove(small)
        is_dwarfed = _size(groups[small][1])[1] * _HANDFUL <= most_lines
        if loads[small] >= _TINY or not (is_dwarfed or len(groups) > _HANDFUL):
            continue
        neighbours = sorted(
            (other for other in groups if other.is_folder and other != small),
            key=lambda other: _merge_distance(small, other, loads[other]),
        )
        # One that is to be divided anyway always has room.
        for other in neighbours:
            load = caps.load(groups[other][1] + groups[small][1])
            if load <= max(1, math.ceil(loads[other])):
                modules, units = groups.pop(small)
                groups[other] = (groups[other][0] + modules, groups[other][1] + units)
                loads[other] = load
                del loads[small]
                break
    return list(groups.values())


def _merge_distance(
    small: Module, other: Module, load: float
) -> tuple[int, bool, int, float, Module]:
    """A sort key for merging `small` into `other`: by the folder steps up, then down.

    Tiny siblings pool before they dilute a larger module.
    """
    own, theirs = PurePosixPath(small.name).parts, PurePosixPath(other.name).parts
    shared = len(posixpath.commonprefix([own, theirs]))
    return len(own) - shared, load >= _TINY, len(theirs) - shared, load, other


def hoist_needs(parts: Sequence[Part], units: Sequence[Unit]) -> list[tuple[Unit, Part]]:
    """Moves each unit up to the first part that needs it, and returns the moves."""
    place = {unit: index for index, part in enumerate(parts) for unit in part.units}
    moved = {}
    for unit in reversed(units):
        for need in unit.needs if unit in place else ():
            if place.get(need, len(parts)) > place[unit]:
                place[need] = place[unit]
                moved[need] = parts[place[unit]]
    for part in parts:
        part.units = []
    for unit in units:
        if unit in place:
            parts[place[unit]].units.append(unit)
    return list(moved.items())


def divide(
    parts: Sequence[Part], caps: Caps, named: Collection[str] = (), whole: Collection[Part] = ()
) -> list[Part]:
    """Cuts the parts that exceed a cap, but for the `whole` ones.

    The first piece of one in `named` keeps the name.
    """
    result: list[Part] = []
    taken = {*named, *(part.name for part in parts)}
    for part in parts:
        pieces = [part.units] if part in whole else _pieces(part.units, caps)
        if len(pieces) == 1 or (pieces and part.name in named):
            result.append(Part(part.name, pieces.pop(0), part.title))
        for piece in pieces:
            result.append(Part(unused_name(part.name, taken, 1 + (part.name in named)), piece))
            taken.add(result[-1].name)
    return result


def _pieces(units: Sequence[Unit], caps: Caps) -> list[list[Unit]]:
    """Cuts units into pieces within the caps.

    Units that share a file or need each other stay together, unless they exceed a cap.
    """
    total = caps.load(units)
    if total <= 1:
        return [list(units)] if units else []
    # Half the part may need a new file: that must not make one bundle of them all.
    bundles = connected_components(
        units, lambda u: [u, *u.paths, *(need for need in u.needs if need.fixes)]
    )
    even = total / math.ceil(total)
    pieces: list[list[Unit]] = [[]]
    for bundle in bundles:
        for batch in [bundle] if caps.load(bundle) <= 1 else [[unit] for unit in bundle]:
            is_even = batch is bundle and caps.load(pieces[-1]) >= even
            if pieces[-1] and (is_even or caps.load(pieces[-1] + batch) > 1):
                pieces.append([])
            pieces[-1] += batch
    return pieces


def stack(
    parts: Sequence[Part], uses: Callable[[Part], Iterable[Unit]] = lambda _: ()
) -> list[Part]:
    """Puts each part above those that it needs or shares a file with, so no merge can conflict.

    It also goes above the earlier parts with the units that it `uses`.
    """
    part_of: dict[Unit | str, Part] = {}
    given: set[Hunk] = set()
    order: dict[Part, int] = {}
    for part in parts:
        hunks = dict.fromkeys(hunk for unit in part.units for hunk in unit.hunks)
        part.hunks = [hunk for hunk in hunks if hunk not in given]
        if not part.hunks:
            continue
        order[part] = len(order)
        wanted = [*(need for unit in part.units for need in unit.needs), *(h.path for h in hunks)]
        wanted += uses(part)
        below = {lower for each in wanted if each in part_of for lower in part_of[each].lineage()}
        # A pull request has one base, so stacks that a part needs together become one stack.
        for lower, upper in pairwise([*sorted(below, key=order.__getitem__), part]):
            upper.parent = lower
        given.update(hunks)
        part_of |= dict.fromkeys([*part.units, *part.paths], part)
    return list(order)
