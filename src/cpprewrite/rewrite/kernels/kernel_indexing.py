"""Decides whether a kernel is better off with a 64-bit index or with a choice at each launch."""

from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.kernels.dispatch import Dispatch
from cpprewrite.rewrite.kernels.launch_bounds import LaunchBounds
from cpprewrite.rewrite.widening.arithmetic import Order, wide_divisions, widen_arithmetic
from cpprewrite.rewrite.widening.costs import is_hot
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.launches import launches_of
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node


class KernelIndexing:
    """`mode` is `widen`, `dispatch` or `auto`."""

    def __init__(self, facts: Facts, mode: str) -> None:
        self._facts = facts
        self._mode = mode
        self._overflows = facts.provider(Overflows)
        self._made: dict[Node, Fix | None] = {}
        self._hot: dict[Node, list[Node]] = {}

    def for_hazard(self, hazard: Hazard) -> Fix | None:
        """Asked before any other remedy. None leaves the site to be widened in place."""
        return self.dispatch(hazard.place) if hazard.fault is Fault.THREAD_INDEX else None

    def dispatch(self, inside: Node) -> Fix | None:
        """For the kernel around a node, if that is wanted and can be done."""
        kernel = inside.enclosing("function_definition")
        if not kernel or self._mode == "widen" or self._facts.execution_space(kernel) != "kernel":
            return None
        if kernel not in self._made:
            try:
                self._made[kernel] = self._make(kernel)
            except CannotFix:
                self._made[kernel] = None
        return self._made[kernel]

    def is_wanted(self, widening: Widening, kernel: Node) -> bool:
        if self._mode != "auto":
            return self._mode == "dispatch"
        is_slowed = any(map(kernel.contains, wide_divisions(widening)))
        return is_slowed or bool(self._hot_offsets(kernel))

    def _make(self, kernel: Node) -> Fix | None:
        overflows = self._overflows
        products = filter(overflows.is_narrow_product, kernel.walk())
        indices = [product for product in products if overflows.is_thread_product(product)]
        # A grid-stride loop takes even a bounded first index past 32 bits.
        if "gridDim" not in kernel.code:
            indices = list(filter(overflows.wraps, indices))
        if not indices:
            return None
        seeds = list(dict.fromkeys([*map(overflows.top, indices), *self._hot_offsets(kernel)]))
        widening = Widening(self._facts)
        widening.drops_needless_casts = False
        for seed in seeds:
            widen_arithmetic(widening, seed)
        if not self.is_wanted(widening, kernel):
            return None
        return Dispatch(widening, kernel, seeds).build(int(Order.DISPATCH))

    def _hot_offsets(self, kernel: Node) -> list[Node]:
        """Products that each turn of an inner loop computes anew, and that every launch bounds."""
        if kernel not in self._hot:
            overflows, broken = self._overflows, self._facts.provider(Estimates).broken
            hot = (n for n in kernel.walk() if overflows.wraps(n) and is_hot(n, self._facts))
            harmful = filter(broken.__contains__, dict.fromkeys(map(overflows.top, hot)))
            self._hot[kernel] = [top for top in harmful if self._is_bounded(top, kernel)]
        return self._hot[kernel]

    def _is_bounded(self, top: Node, kernel: Node) -> bool:
        launches = launches_of(kernel, self._facts)
        try:
            for launch in launches:
                LaunchBounds(self._facts, kernel, launch).sum((top,))
        except CannotFix:
            return False
        return bool(launches)
