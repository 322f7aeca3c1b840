"""Chooses the shape of each operator's large run: its witness, or else its fall-back shape."""

import json
import random
from pathlib import Path
from typing import NamedTuple

from chunks import has_reference, memory_needed
from recipes import Recipe, Sizes
from witnesses import Unusable, sizes_for

SOUND = ("safe", "guarded")


class Case(NamedTuple):
    recipe: Recipe
    sizes: Sizes
    verdict: str  # cpprewrite's, or "none".
    at_witness: bool
    note: str = ""  # Why the witness is not used.

    def shape(self) -> str:
        sizes = self.recipe.sizes
        varied = (name for name in sizes if set(sizes[name]) != {self.sizes[name]})
        return " ".join(f"{name}={self.sizes[name]}" for name in varied)


def reported_operators(directory: Path, variant: str = "original") -> dict[str, dict]:
    """What `cpprewrite operators` said of a variant, by each name without its namespace."""
    operators = []
    for path in sorted(directory.glob(f"operators/{variant}-*.json")):
        operators += json.loads(path.read_text())["operators"]
    # mmcv repeats most entry points for Parrots, which is not built.
    operators.sort(key=lambda operator: "parrots" not in operator["path"])
    return {operator["name"].rpartition("::")[2]: operator for operator in operators}


def at_witness(recipes: list[Recipe], values: dict, memory: int) -> tuple[Recipe, Sizes]:
    found, reasons = [], []
    for recipe in recipes:
        try:
            found.append((recipe, sizes_for(recipe, values)))
        except Unusable as reason:
            reasons.append(reason)
    if not found:
        raise reasons[0]
    fitting = [pair for pair in found if memory_needed(*pair) <= memory]
    if not fitting:
        least = min(memory_needed(*pair) for pair in found)
        raise Unusable(f"it does not fit the device: {least / 2**30:.0f} GiB with its reference")
    return min(fitting, key=lambda pair: (not has_reference(*pair), memory_needed(*pair)))


def plan(recipes: list[Recipe], operators: dict[str, dict], memory: int, seed: int) -> list[Case]:
    """A case for each operator, in a random order, so that the first few are a random sample."""
    cases = []
    for name in sorted({recipe.name for recipe in recipes}):
        layouts = [recipe for recipe in recipes if recipe.name == name]
        operator = operators.get(name, {"verdict": "none"})
        case = Case(layouts[0], layouts[0].at("large"), operator["verdict"], at_witness=False)
        if case.verdict == "breaks":
            values = (operator.get("witness") or {}).get("values", {})
            try:
                case = Case(*at_witness(layouts, values, memory), "breaks", at_witness=True)
            except Unusable as reason:
                case = case._replace(note=str(reason))
        cases.append(case)
    random.Random(seed).shuffle(cases)
    return cases


def sampled(cases: list[Case], count: int | None) -> list[Case]:
    """Witnesses come first. Fall-back shapes make up the number where they are too few."""
    others = [case for case in cases if case.verdict not in SOUND]
    return sorted(others, key=lambda case: not case.at_witness)[:count]
