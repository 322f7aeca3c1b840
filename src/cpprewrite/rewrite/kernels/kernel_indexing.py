"""Decides whether a kernel is better off with a 64-bit index or with a choice at each launch."""

from collections.abc import Iterator
from contextlib import suppress

from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.kernels.dispatch import Dispatch, extension, kernels_launched_in
from cpprewrite.rewrite.kernels.index_plan import IndexPlan, has_index_type
from cpprewrite.rewrite.kernels.launch_bounds import is_offset
from cpprewrite.rewrite.widening.costs import inner_loops_around, is_slow_division, waits_on_atomics
from cpprewrite.semantics.graph.body import Role
from cpprewrite.semantics.graph.program import Program, outermost_function
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node

_OPERATIONS = frozenset({"binary_expression", "assignment_expression"})


class _Dispatches:
    """What has been planned for one file's findings, whichever rule asked."""

    def __init__(self, facts: Facts) -> None:
        self.alone: dict[Node, tuple[Dispatch, Fix] | None] = {}
        self.together: dict[Node, Fix] = {}
        self.extended: dict[Node, Fix | None] = {}


class KernelIndexing:
    """`mode` is `widen`, `dispatch` or `auto`."""

    def __init__(self, facts: Facts, mode: str) -> None:
        self._facts = facts
        self._mode = mode
        self._program = facts.provider(Program)
        self._made = facts.provider(_Dispatches)

    def for_hazard(self, hazard: Hazard) -> Fix | None:
        """Asked before any other remedy. None leaves the site to be widened in place."""
        if self._mode == "widen" or hazard.fault.rule == Fault.AXIS.rule:
            return None
        for kernel in self._kernels_of(hazard):
            if self._alone(kernel):
                return self._together(kernel)
            if has_index_type(kernel) and is_offset(hazard.claim, hazard.body, self._facts):
                return self._extension(kernel)
        return None

    def _extension(self, kernel: Node) -> Fix | None:
        if kernel not in self._made.extended:
            self._made.extended[kernel] = None
            with suppress(CannotFix):
                self._made.extended[kernel] = extension(kernel, self._facts)
        return self._made.extended[kernel]

    def _kernels_of(self, hazard: Hazard) -> Iterator[Node]:
        """The kernel that runs the site, or those that are given its value."""
        body, context = hazard.body, hazard.verdict.context
        if self._facts.on_device(body.function):
            callers = [caller.function for caller, _ in context.calls] if context else []
            space = self._facts.execution_space
            yield from (each for each in (body.function, *callers) if space(each) == "kernel")
            return
        for use, _ in self._facts.provider(Harms).uses(body, hazard.site):
            if use.role is Role.ARGUMENT and use.call and use.call.grid:
                for kernel in self._program.targets(use.call):
                    made = self._alone(kernel)
                    sizes = made[0].plan.large if made else ()
                    if any(
                        v.scope is kernel and v.is_parameter and v.position == use.position
                        for v in sizes
                    ):
                        yield kernel

    def _alone(self, kernel: Node) -> tuple[Dispatch, Fix] | None:
        """Its dispatch, if that is wanted and can be done."""
        if kernel not in self._made.alone:
            self._made.alone[kernel] = None
            with suppress(CannotFix):
                dispatch = None if has_index_type(kernel) else Dispatch(self._facts, [kernel])
                if (
                    dispatch
                    and dispatch.plan.broken
                    and (self._mode == "dispatch" or is_costly(dispatch.plan, self._facts))
                ):
                    self._made.alone[kernel] = dispatch, dispatch.build()
        return self._made.alone[kernel]

    def _together(self, kernel: Node) -> Fix:
        """Kernels that one function launches share a fix, since each edits that function."""
        if kernel not in self._made.together:
            group = [kernel]
            for member in group:
                made = self._alone(member)
                assert made
                launchers = filter(None, map(outermost_function, made[0].launches[member]))
                for launcher in dict.fromkeys(launchers):
                    for other in kernels_launched_in(launcher, self._facts):
                        group += [other] * (other not in group and bool(self._alone(other)))
            group.sort(key=lambda each: (each.file.path, each.start))
            fixes = {each: made[1] for each in group if (made := self._alone(each))}
            if len(group) > 1:
                with suppress(CannotFix):
                    fixes = dict.fromkeys(group, Dispatch(self._facts, group).build())
            self._made.together.update(fixes)
        return self._made.together[kernel]


def is_costly(plan: IndexPlan, facts: Facts) -> bool:
    """Whether 64 bits would reach a division, an inner loop's arithmetic, or a helper."""
    if all(waits_on_atomics(kernel, facts) for kernel in plan.kernels):
        return False
    if plan.written or len(plan.generic_functions()) > len(plan.kernels):
        return True
    for kernel in plan.kernels:
        for node in kernel.find(_OPERATIONS):
            if is_slow_division(node, facts) and any(map(plan.is_large, node.children)):
                return True
            least = 1 if node.operator == "*" else 2
            if plan.is_typed(node) and inner_loops_around(node, facts) >= least:
                return True
    return False
