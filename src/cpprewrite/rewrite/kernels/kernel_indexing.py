"""Decides how a kernel gets past 2^31: widened in place, dispatched, or guarded instead."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import CannotFix, Fix, Span
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.guarding.guards import Guards
from cpprewrite.rewrite.kernels.dispatch import (
    Dispatch,
    extension,
    kernels_launched_in,
    launches_of,
)
from cpprewrite.rewrite.kernels.foreign_offsets import ForeignOffsets
from cpprewrite.rewrite.kernels.index_costs import (
    is_slowed_by,
    may_be_slowed,
    scales_a_stored_index,
    slow_operations,
    takes_only_products,
)
from cpprewrite.rewrite.kernels.index_plan import INDEX, IndexPlan, has_index_type
from cpprewrite.rewrite.kernels.launch_bounds import OF_THREADS, is_offset
from cpprewrite.rewrite.kernels.specializations import family_of
from cpprewrite.rewrite.kernels.wrapping import Wrapping
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.rewrite.widening.costs import inner_loops_around
from cpprewrite.rewrite.widening.scales import multiplies_axes
from cpprewrite.semantics.graph.body import Role
from cpprewrite.semantics.graph.program import Program, outermost_function
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_ADVICE = "guard it with `--strategy guard` or by hand, or use `--kernel-index widen`"


class _Choice(NamedTuple):
    """One kernel's dispatch, or the obstacle to it. With neither, it is widened in place."""

    dispatch: Fix | None = None
    obstacle: str = ""
    # The positions of the parameters that can pass 32 bits.
    sizes: frozenset[int] = frozenset()


class KernelIndexing:
    """Plans each kernel once for all files. `mode` is `widen`, `dispatch` or `auto`."""

    def __init__(self, facts: Facts, mode: str) -> None:
        self._facts = facts
        self._mode = mode
        self._program = facts.provider(Program)
        self._keeps_speed = mode == "auto" and facts.profile.table("dispatch")["keeps_speed"]
        self._spares_rare_sites = self._keeps_speed or not facts.provider(Habits).fixes_long_axes
        # The hazards that are widened in place for want of a better fix, each with the reason.
        self._tolerated: dict[Hazard, str] = {}

    def for_hazard(self, hazard: Hazard) -> Fix | None:
        """The dispatch or the guard that fixes it. None leaves it to be widened in place."""
        if self._mode == "widen" or hazard.fault.rule == Fault.AXIS.rule:
            return None
        for kernel in self._kernels_of(hazard):
            choice = self._choice(kernel)
            if choice.dispatch:
                return self._together(kernel) or choice.dispatch
            if has_index_type(kernel):
                is_covered = is_offset(hazard.claim, hazard.body, self._facts)
                extended = self._extension(kernel) if is_covered else None
                if extended and hazard.site not in self._facts.provider(ForeignOffsets)[kernel]:
                    return extended
                if self._spares_rare_sites and self._is_rare(hazard):
                    raise CannotFix(
                        f"only a very long axis breaks it; if that can happen, give it `{INDEX}` "
                        "by hand, and add that axis to each launch's condition"
                    )
                if self._keeps_speed and choice.obstacle:
                    return self._guard(hazard, kernel, choice.obstacle)
                if self._keeps_speed:
                    self._refuse_if_slow(hazard, kernel, f"its `{INDEX}` cannot reach this value")
                return None
            if choice.obstacle and self._keeps_speed:
                return self._guard(hazard, kernel, choice.obstacle)
            is_outgrown = hazard.is_outgrown and hazard.fault is Fault.PRODUCT and not hazard.folded
            if choice.obstacle and is_outgrown and self._spares_rare_sites:
                self._refuse_if_slow(hazard, kernel, choice.obstacle)
        for kernel in self._kernels_sized_by(hazard) if self._keeps_speed else ():
            # A launch that fails today would go through, and its kernel wrap in silence.
            if obstacle := self._choice(kernel).obstacle:
                return self._guard(hazard, kernel, obstacle)
        return None

    def vetted(self, hazard: Hazard, fix: Fix) -> Fix:
        """Refuses a widening that spreads into a kernel which it would slow, or warns of it."""
        facts, is_on_host = self._facts, not self._facts.on_device(hazard.body.function)
        if reason := self._tolerated.get(hazard):
            fix = replace(fix, safety="review", summary=f"{fix.summary}; {reason}")
        if self._mode != "auto" or not (is_on_host if self._keeps_speed else fix.safety != "safe"):
            return fix
        edited = ((facts.view.open(each.path), each.start) for each in fix.edits)
        functions = {outermost_function(file.node_at(at)) for file, at in edited if file}
        for function in sorted(filter(None, functions), key=_span):
            is_kernel = facts.execution_space(function) == "kernel"
            if obstacle := is_kernel and self._choice(function).obstacle:
                if self._takes_only_products(function):
                    fix = replace(fix, safety="review")
                    continue
                if self._keeps_speed:
                    raise CannotFix(f"{_why(function, obstacle)}; {_ADVICE}")
                offer = f"{_why(function, obstacle)}; `--strategy guard` leaves it as it is"
                return replace(fix, summary=f"{fix.summary}; {offer}")
        return fix

    def _is_rare(self, hazard: Hazard) -> bool:
        if hazard.verdict.witness:
            return not hazard.is_usual
        return not multiplies_axes(hazard.node, self._facts)

    def _extension(self, kernel: Node) -> Fix | None:
        def planned() -> Fix | None:
            with suppress(CannotFix):
                return extension(kernel, self._facts)
            return None

        return self._facts.view.shared((extension, _span(kernel)), planned)

    def _guard(self, hazard: Hazard, kernel: Node, obstacle: str) -> Fix | None:
        context = hazard.verdict.context
        if context and any(call.choosers for _, call in context.calls):
            # A guard would have to serve each kernel of the table, which takes seconds to plan.
            raise CannotFix(f"{_why(kernel, obstacle)}; {_ADVICE}")
        try:
            guard = self._facts.provider(Guards).for_hazard(hazard, kernel)
        except CannotFix:
            statement = shapes.statement_of(hazard.node)
            beside = (each for each in hazard.alike if shapes.statement_of(each.node) is statement)
            for each in (hazard, *beside):
                self._refuse_if_slow(each, kernel, obstacle)
            return None
        summary = f"{guard.summary}, since {_why(kernel, obstacle)}"
        assumes = (*guard.assumes, _span(kernel))
        return replace(
            guard, safety="review", summary=summary, assumes=assumes, order=int(Order.DISPATCH)
        )

    def _refuse_if_slow(self, hazard: Hazard, kernel: Node, obstacle: str) -> None:
        """Refuses to widen the site in place, unless that is free, or the whole kernel is cheap."""
        facts, sites = self._facts, {each.site for each in (hazard, *hazard.folded)}
        if not _is_launched(kernel, facts):
            return
        is_product = hazard.fault is Fault.PRODUCT or has_index_type(kernel)
        # In a loop, even a product that is hoisted is not worth a size that only a name shows.
        is_guess = not hazard.verdict.is_registered and inner_loops_around(hazard.node, facts)
        may_be_free = is_product and not is_guess and facts.on_device(hazard.body.function)
        if may_be_free and not is_slowed_by(sites, kernel, facts):
            return
        # No plan has a site of a template's type, whose fix may retype the whole instance.
        is_weighed = hazard.site.limit.op == "constant" or scales_a_stored_index(hazard, facts)
        if not (is_weighed and self._takes_only_products(kernel)):
            raise CannotFix(f"{_why(kernel, obstacle)}; {_ADVICE}")
        self._tolerated[hazard] = (
            f"`{shapes.function_name(kernel)}` cannot be dispatched ({obstacle}), "
            "so every launch multiplies in 64 bits"
        )

    def _takes_only_products(self, kernel: Node) -> bool:
        facts, kernel = self._facts, self._primary(kernel)

        def judged() -> bool:
            positions = self._choice(kernel).sizes
            found = facts.scopes.locals_at(kernel.children[-1])
            own = (v for v in (found.variables if found else ()) if v.scope is kernel)
            sizes = [v for v in own if v.is_parameter and v.position in positions]
            return takes_only_products(IndexPlan(facts, family_of(kernel, facts), sizes, []), facts)

        return facts.view.shared((takes_only_products, self._mode, _span(kernel)), judged)

    def _kernels_of(self, hazard: Hazard) -> Iterator[Node]:
        """The kernel that runs the site, or those that are given its value."""
        body, context = hazard.body, hazard.verdict.context
        if self._facts.on_device(body.function):
            callers = [caller.function for caller, _ in context.calls] if context else []
            space = self._facts.execution_space
            yield from (each for each in (body.function, *callers) if space(each) == "kernel")
            return
        if hazard.fault is Fault.VIEW:
            made = self._facts.type_of(hazard.site.node)
            is_movable = made.name in self._facts.profile.table("dispatch")["templates"]
            for call in body.calls if is_movable else ():
                if call.grid and any(each.type == made for each in call.arguments):
                    yield from self._program.targets(call)
        for use, _ in self._facts.provider(Harms).uses(body, hazard.site):
            if use.role is Role.ARGUMENT and use.call and use.call.grid:
                kernels = self._program.targets(use.call)
                yield from (each for each in kernels if use.position in self._choice(each).sizes)

    def _kernels_sized_by(self, hazard: Hazard) -> Iterator[Node]:
        """Those whose grid is computed from the site's value, also by a helper."""
        harms, body = self._facts.provider(Harms), hazard.body
        given = {hazard.site, *(use.call for use, _ in harms.uses(body, hazard.site))}
        for call in body.calls:
            if call.grid and not given.isdisjoint(harms.sources(call.grid)):
                yield from self._program.targets(call)

    def _primary(self, kernel: Node) -> Node:
        return family_of(kernel, self._facts)[0]

    def _choice(self, kernel: Node) -> _Choice:
        kernel = self._primary(kernel)
        return self._facts.view.shared((self._mode, _span(kernel)), lambda: self._chosen(kernel))

    def _chosen(self, kernel: Node) -> _Choice:
        facts = self._facts
        is_taken = has_index_type(kernel)
        if not _is_launched(kernel, facts) or (is_taken and not self._keeps_narrow_threads(kernel)):
            return _Choice()
        try:
            dispatch = Dispatch(facts, [kernel])
        except CannotFix:
            return _Choice()
        plan = dispatch.plan
        if not plan.broken or (self._mode == "auto" and not may_be_slowed(plan, facts)):
            return _Choice()
        sizes = frozenset(v.position for v in plan.large if v.scope is kernel and v.is_parameter)
        if is_taken:
            return _Choice(None, f"it has an `{INDEX}` for other values", sizes)
        try:
            return _Choice(dispatch.build(), sizes=sizes)
        except CannotFix as obstacle:
            is_slow = self._mode == "auto" and slow_operations(plan, facts)
            return _Choice(None, str(obstacle), sizes) if is_slow else _Choice()

    def _keeps_narrow_threads(self, kernel: Node) -> bool:
        """Whether a thread's own index or counter wraps, and is too slow to widen in place."""
        if not self._keeps_speed:
            return False
        wrapping, body = self._facts.provider(Wrapping), self._program.body(kernel)
        sites = {
            site
            for site in wrapping.broken(kernel)
            if any(claim.fault in OF_THREADS for claim in wrapping.claims(body, site))
        }
        return bool(sites) and is_slowed_by(sites, kernel, self._facts)

    def _together(self, kernel: Node) -> Fix | None:
        """The one fix of the kernels that share its launchers, since each edits those."""
        group = [self._primary(kernel)]
        for member in group:
            launchers = filter(None, map(outermost_function, launches_of(member, self._facts)))
            for launcher in dict.fromkeys(launchers):
                for other in map(self._primary, kernels_launched_in(launcher, self._facts)):
                    group += [other] * (other not in group and bool(self._choice(other).dispatch))
        group.sort(key=_span)

        def planned() -> Fix | None:
            with suppress(CannotFix):
                return Dispatch(self._facts, group).build()
            return None

        key = (self._mode, *map(_span, group))
        return self._facts.view.shared(key, planned) if group[1:] else None


def _is_launched(kernel: Node, facts: Facts) -> bool:
    """Whether the project launches it. Only widening can help a library's kernel."""
    references = facts.provider(References)
    symbol = references.symbol_of(kernel)
    return bool(launches_of(kernel, facts) or (symbol and references.calls(symbol).hidden))


def _why(kernel: Node, obstacle: str) -> str:
    name = shapes.function_name(kernel)
    return f"64 bits would slow `{name}`, and it cannot be dispatched ({obstacle})"


def _span(node: Node) -> Span:
    return Span(node.file.path, node.start, node.end)
