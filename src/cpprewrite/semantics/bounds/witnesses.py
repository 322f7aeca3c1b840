"""Describes an input that breaks a goal, as a witness."""

from dataclasses import dataclass
from functools import partial
from math import prod

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind
from cpprewrite.semantics.bounds.labels import label
from cpprewrite.semantics.bounds.layouts import Layout
from cpprewrite.semantics.bounds.pricing import USUAL_ELEMENT_BYTES, Pricing
from cpprewrite.semantics.bounds.proportions import divisors
from cpprewrite.semantics.bounds.replay import Formula
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.results import Witness

# An axis longer than this makes a shape unusual, unless it is the only one of a flat buffer.
UNUSUAL_AXIS = 2**24
_CONTENTS = ("element", "unknown", "mixed")
_NEARLY_TWICE = 1.9


@dataclass
class Describer:
    """Makes witnesses of the inputs that a search finds for one goal.

    `sizes` are the inputs that grow. `ceiling` is the least of `ceilings` and the buffer,
    and `formula` computes it.
    `form` says how the tensors are taken to lie in memory, where that matters.
    """

    layouts: list[Layout]
    sizes: list[Term]
    ceiling: Term
    formula: Formula
    ceilings: list[Term]
    assumptions: Assumptions
    pricing: Pricing
    form: str

    def witness(self, inputs: dict[Term, int], values: dict[Term, int], reached: int) -> Witness:
        """`values` has the terms that follow from the `inputs`, and `reached` the goal's own."""
        large, pricing = self._large(values), self.pricing
        # It breaks the code only if what divides is that small.
        dividing = divisors(self.ceiling)
        named: dict[str, int] = {}
        for layout in self.layouts:
            if layout in large or not dividing.isdisjoint(terms.parts(layout.elements)):
                named |= layout.named_values(values.__getitem__)
        assumes = [f"`{label(each.tensor)}` is {self.form}" for each in large if self.form]
        axes = [values[axis] for e in large for axis in (*e.axes.values(), e.rest) if axis]
        owned = set(terms.parts(*(each.elements for each in self.layouts)))
        others = {
            each: inputs[each] for each in self.sizes if each not in owned and inputs[each] > 1
        }
        for size, value in others.items():
            is_data = size.op in _CONTENTS
            # A view's span is not its count.
            name = f"the span of {label(size.args[0])}" if size.op == "span" else label(size)
            if not (is_data and large):
                named[name] = value
            axes += [value] * (not is_data)
            if size.op not in ("launch", "template"):
                assumes.append(f"`{name}` can be {value:,}")
        for unseen in pricing.unseen[:1]:
            if not is_in_view(unseen.extent):
                assumes.append(f"`{label(unseen.extent)}` is as large as the offset reaches")
        needed = self._bytes(inputs, values, reached, pricing.allocated_bytes(large, values))
        if not pricing.unseen:
            # A number that is given, or read from memory, counts the elements of some buffer.
            needed = max(needed, max(others.values(), default=1) * USUAL_ELEMENT_BYTES)
        given = {*self.sizes, *(axis for each in self.layouts for axis in each.axes.values())}
        is_unusual = any(self._is_unusual(e, inputs[e]) for e in given if e in inputs) or all(
            _has_long_quotient(each, values) for each in self.ceilings
        )
        return Witness(
            tuple(sorted((name, int(value)) for name, value in named.items())),
            needed,
            max([1, *axes]),
            tuple(dict.fromkeys(assumes)),
            is_unusual,
        )

    def _large(self, values: dict[Term, int]) -> list[Layout]:
        return [
            each
            for each in self.layouts
            if values[each.elements] != 1
            and not {*self.sizes}.isdisjoint(terms.parts(each.elements))
        ]

    def _bytes(
        self, inputs: dict[Term, int], values: dict[Term, int], reached: int, allocated: int
    ) -> int:
        large, pricing = self._large(values), self.pricing
        # The buffer that is out of view may be one of those that are allocated.
        beside = max(pricing.unseen_bytes(reached), allocated)
        return max(
            pricing.tensor_bytes(large, values) + beside,
            pricing.indexed_bytes(large, reached),
            self._spanned_bytes(inputs, reached),
        )

    def avoidable_bytes(
        self, inputs: dict[Term, int], values: dict[Term, int], reached: int
    ) -> int:
        """What allocations by several sizes add. Another shape may need less of them."""
        if sum(values[each] > 1 for each in self.sizes) < 2:
            return 0
        allocated = self.pricing.allocated_bytes(self._large(values), values)
        priced = partial(self._bytes, inputs, values, reached)
        return priced(allocated) - priced(0) if allocated else 0

    def _spanned_bytes(self, inputs: dict[Term, int], reached: int) -> int:
        """Axes of several tensors that are multiplied are those of one more.

        Where the term counts its tiles, it has more elements than the term says.
        """
        sizes = [e for e in self.sizes if inputs[e] > 1 and e.op not in ("launch", "template")]
        sizes = [each for each in sizes if not objects.is_element_size(each)]
        if len(frozenset().union(*(each.subjects for each in sizes))) < 2:
            return 0

        def reach(changed: dict[Term, int]) -> int:
            return self.formula.run(inputs | changed)[self.ceiling]

        least, size = _NEARLY_TWICE * reach({}), self.pricing.least_element_bytes
        if all(self._is_axis(e) and reach({e: 2 * inputs[e]}) > least for e in sizes):
            return prod(inputs[each] for each in sizes) * size
        return (reached + 1) // max(reach(dict.fromkeys(sizes, 1)), 1) * size

    def _is_axis(self, size: Term) -> bool:
        return size.op == "axis" or self.assumptions.of(size).kind == Kind.EXTENT

    def is_flat(self, size: Term) -> bool:
        if any(each.rest is size and each.rest_as_axis for each in self.layouts):
            return False
        kind = self.assumptions.of(size).kind
        return kind in (Kind.COUNT, Kind.GRID) or any(
            e.is_flat and e.elements is size for e in self.layouts
        )

    def _is_unusual(self, size: Term, value: int) -> bool:
        if size.op == "launch":
            return value > 2 * UNUSUAL_AXIS
        is_index = size.op == "element" and self.assumptions.of(size).kind != Kind.EXTENT
        return value > UNUSUAL_AXIS and not is_index and not self.is_flat(size)


def is_in_view(extent: Term) -> bool:
    return not any(part.op == "extent" for part in terms.parts(extent))


def _has_long_quotient(term: Term, values: dict[Term, int]) -> bool:
    """Whether a quotient is long only because its divisor is 1.

    A count divided by other axes is an axis too.
    """
    return any(
        part.op == "/"
        and part.args[1].op != "constant"
        and values.get(part.args[1]) == 1
        and values.get(part, 0) > UNUSUAL_AXIS
        for part in terms.parts(term)
    )
