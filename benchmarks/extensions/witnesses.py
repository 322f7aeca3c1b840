"""Turns a witness, which names a few axes, into a full and consistent set of sizes."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from recipes import Buffer, Recipe, Sizes, evaluate, factors_of, names_in

KEY = re.compile(r"(\w+)(?:\.value\(\))?(?:(?:\.|->)(\w+)\((-?\w*)\)(?:\[(-?\w+)\])?)?")
SEARCH_STEPS = 20_000
# An axis that the witness does not name may grow while its buffers stay this small.
SMALL_BUFFER = 1 << 26


class Unusable(Exception):
    """No valid input of the operator is what the witness says."""


class Equation(NamedTuple):
    factors: tuple[str, ...]
    value: int

    def unknowns(self, known: Sizes) -> list[str]:
        names = (name for factor in self.factors for name in names_in(factor))
        return [name for name in dict.fromkeys(names) if name not in known]

    def known_product(self, known: Sizes) -> int:
        ready = (f for f in self.factors if all(name in known for name in names_in(f)))
        return math.prod(evaluate(factor, known) for factor in ready)

    def may_hold(self, known: Sizes) -> bool:
        try:
            product = self.known_product(known)
        except ZeroDivisionError:
            return False
        if self.unknowns(known):
            return product > 0 and self.value % product == 0
        return product == self.value


def expressions_for(recipe: Recipe, key: str) -> list[str]:
    """The expressions whose product a key of the witness stands for."""
    match = KEY.fullmatch(key.replace(" ", ""))
    if not match or match[1] not in recipe.parameters:
        raise Unusable(f"`{key}` is not a parameter, nor an axis of one")
    parameter, method, axis = recipe.parameters[match[1]], match[2], match[3] or match[4]
    if not isinstance(parameter, Buffer) and not method:
        return [str(parameter)]
    if not isinstance(parameter, Buffer) or not method:
        raise Unusable(f"`{key}` is not a size or a scalar")
    axes = parameter.axes.split()
    if method == "numel":
        return axes
    if method in ("dim", "ndimension"):
        return [str(len(axes))]
    if method in ("size", "sizes", "stride", "strides") and axis:
        axis = str(recipe.parameters.get(axis, axis))
        if not re.fullmatch(r"-?\d+", axis) or not -len(axes) <= int(axis) < len(axes):
            raise Unusable(f"`{key}`: `{match[1]}` has {len(axes)} axes")
        position = int(axis) % len(axes)
        return [axes[position]] if method.startswith("size") else axes[position + 1 :]
    raise Unusable(f"`{key}` is not a size or a scalar")


@cache
def divisors(number: int) -> list[int]:
    low = [d for d in range(1, min(math.isqrt(number), 1 << 20) + 1) if number % d == 0]
    return sorted({*low, *(number // d for d in low)})


def roots(equation: Equation, name: str, known: Sizes) -> list[int]:
    """Where an equation with one unknown may hold. Every axis is monotonic in every size."""

    def product(value: int) -> int:
        return equation.known_product({**known, name: value})

    low, high = 1, 1 << 62
    sign = 1 if product(high) >= product(low) else -1
    while low < high:
        middle = (low + high) // 2
        if sign * product(middle) < sign * equation.value:
            low = middle + 1
        else:
            high = middle
    return [low, 0]


def choices(recipe: Recipe, equation: Equation, known: Sizes) -> tuple[str, list[int]]:
    """One unknown, and values to try: settings keep theirs, and axes share the rest evenly."""
    unknowns = equation.unknowns(known)
    if len(unknowns) == 1:
        return unknowns[0], roots(equation, unknowns[0], known)
    name = min(unknowns, key=lambda name: recipe.sizes[name].large)
    size = recipe.sizes[name]
    rest = max(1, equation.value // equation.known_product(known))
    even = rest ** (1 / len(unknowns))
    shares = sorted(divisors(rest), key=lambda d: abs(math.log(d / even)))[:6]
    for factor in equation.factors:
        # In `H - k + 1`, it is the whole factor that must divide the rest.
        if Equation((factor,), 0).unknowns(known) == [name]:
            shares = [roots(Equation((factor,), share), name, known)[0] for share in shares]
            break
    usual = [size.ordinary, size.least]
    values = [*usual, *shares[:2]] if size.ordinary == size.large else [*shares, *usual]
    return name, list(dict.fromkeys(values))


def search(recipe: Recipe, equations: list[Equation], known: Sizes) -> Iterator[Sizes | None]:
    """Yields each solution, and None at each dead end so that the caller can stop."""
    pending = [equation for equation in equations if equation.unknowns(known)]
    if not all(equation.may_hold(known) for equation in equations):
        yield None
    elif pending:
        name, values = choices(recipe, min(pending, key=lambda e: len(e.unknowns(known))), known)
        for value in values:
            yield from search(recipe, equations, {**known, name: value})
    else:
        yield known


def completed(recipe: Recipe, named: Sizes) -> Sizes | None:
    """Unnamed sizes start at their least, so that only the witness can make an offset wrap."""
    free = [name for name in recipe.sizes if name not in named]
    least = recipe.at("least") | named
    # A batch must hold its steps, an image its kernel, and so on.
    repairs = [{name: value} for name in free for value in sorted(set(named.values()))]
    sizes = next((least | r for r in [{}, *repairs] if recipe.accepts(least | r)), None)
    if sizes is None:
        return None
    # Then they grow where that is cheap: a single row or pixel would test little.
    for _ in range(24):
        for name in free:
            target = recipe.sizes[name].ordinary
            for value in (min(2 * sizes[name], target), min(2 * sizes[name] + 1, target)):
                grown = {**sizes, name: value}
                touched = [buffer for buffer in recipe.buffers() if buffer.uses(name)]
                if (
                    value > sizes[name]
                    and recipe.accepts(grown)
                    and all(buffer.numel(grown) <= SMALL_BUFFER for buffer in touched)
                ):
                    sizes = grown
                    break
    return sizes


def solutions(recipe: Recipe, equations: list[Equation], known: Sizes) -> list[Sizes]:
    steps = islice(search(recipe, equations, known), SEARCH_STEPS)
    candidates = (completed(recipe, named) for named in steps if named is not None)
    return list(islice(filter(None, candidates), 24))


def sizes_for(recipe: Recipe, values: dict[str, int]) -> Sizes:
    """Sizes at which every value of the witness holds exactly, and that need the fewest bytes."""
    if not values:
        raise Unusable("it names no value")
    equations = []
    for key, value in values.items():
        if not isinstance(value, int):
            raise Unusable(f"`{key}` is not an integer")
        factors = (f for part in expressions_for(recipe, key) for f in factors_of(part))
        equation = Equation(tuple(factors), value)
        if not equation.may_hold({}):
            raise Unusable(f"`{key}` cannot be {value}: it is {' * '.join(equation.factors)}")
        equations.append(equation)
    # A setting changes only if the witness names it, or leaves no other way.
    named = {names[0] for equation in equations if len(names := equation.unknowns({})) == 1}
    settings = {
        name: size.least
        for name, size in recipe.sizes.items()
        if len(set(size)) == 1 and name not in named
    }
    valid = solutions(recipe, equations, settings) or solutions(recipe, equations, {})
    if not valid:
        raise Unusable("its values contradict each other, or the shapes that the operator takes")
    fewest = min(map(recipe.bytes, valid))
    return next(sizes for sizes in valid if recipe.bytes(sizes) <= 1.1 * fewest)
