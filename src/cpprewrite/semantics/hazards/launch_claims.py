"""What a launch needs: each axis within its limit, and a thread for every element."""

from itertools import chain, islice

from cpprewrite.semantics.bounds.assumptions import Assumptions, name_of
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Role, Site, Use
from cpprewrite.semantics.graph.conversions import UINT_LIMIT
from cpprewrite.semantics.graph.launches import AXES, LIMITS, is_hip, limits_for
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term, binary, constant
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Claim, Fault
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes

_ROLES = {Role.GRID: "grid", Role.BLOCK: "block"}
# A grid that is cut to fewer blocks than this is meant to loop.
_LEAST_CLAMP = 32
_WRITES = ("assignment_expression", "init_declarator", "field_initializer", "return_statement")
_MAX_CALLERS = 8


class LaunchClaims:
    def __init__(self, facts: Facts) -> None:
        self._lists = facts.profile.lists
        self._program = facts.provider(Program)
        self._exact = facts.provider(Summaries)
        self._harms = facts.provider(Harms)
        self._assumptions = facts.provider(Assumptions)
        self._goal = facts.provider(Obligations).goal
        self._looping: dict[tuple[Body, int], bool] = {}

    def axis(self, body: Body, site: Site) -> list[Claim] | str:
        if site.term.op == "constant" and site.term.data <= 64:
            return ""
        # Among many conditions its own can be left out, and it would then be checked again.
        if self._lists("checks.launch", shapes.callee_name(site.node)):
            given = shapes.arguments(site.node)
            if given and given[0].code.endswith(AXES[site.position].upper()):
                return "bounded by a check"
        uses = [use for use, _ in self._harms.uses(body, site) if self._carries(use, site)]
        if any(u.call and self._lists("names.validating", snake_case(u.call.name)) for u in uses):
            return "a function validates the launch"
        launched = [use for use in uses if use.role in _ROLES and use.call]
        calls = tuple(use.call for use in launched if use.call)
        if launched:
            return [self._within_limit(site, _ROLES[use.role], use, calls) for use in launched[:4]]
        if not self._becomes_grid(body, site, uses):
            return ""
        path = max(
            (e.path for e in body.exits if e.path.shared_with(site.path) is site.path),
            key=lambda p: p.length,
            default=site.path,
        )
        path = uses[-1].call.path if uses and uses[-1].call else path
        term = self._given(uses[-1].term, site) if uses else site.term
        limit = limits_for(site.node)["grid"][site.position]
        return [
            Claim(
                Fault.AXIS,
                site,
                self._goal(term, constant(limit), path),
                self._assumptions.launched,
                role="grid",
            )
        ]

    def _given(self, sizes: Term, site: Site) -> Term:
        return objects.field(sizes, AXES[site.position], UINT_LIMIT.data)

    def _carries(self, use: Use, site: Site) -> bool:
        """Whether the use takes a `dim3` whose axis may still be what the site made it."""
        return use.term.op != "fit" and site in self._harms.sources(self._given(use.term, site))

    def _within_limit(self, site: Site, role: str, use: Use, calls: tuple[Call, ...]) -> Claim:
        assert use.call and use.call.block
        term, limit = self._given(use.term, site), limits_for(use.call.node)[role][site.position]
        if role == "grid" and is_hip(use.call.node):
            term, limit = binary("*", term, self._given(use.call.block, site)), UINT_LIMIT.data
        goal = self._goal(term, constant(limit), use.call.path)
        return Claim(
            Fault.AXIS,
            site,
            goal,
            self._assumptions.launched,
            needs_shown=role == "block" and not self._reads_a_shape(goal.term),
            role=role,
            launches=calls,
        )

    def _reads_a_shape(self, term: Term) -> bool:
        """Whether it takes an extent from a struct's list of them, as in `t->ne[2]`."""
        lists = (each.args[0] for each in terms.parts(term) if each.op == "element")
        return any(e.op == "field" and self._lists("names.shapes", e.data[0]) for e in lists)

    def _becomes_grid(self, body: Body, site: Site, uses: list[Use]) -> bool:
        """For a `dim3` that is launched in another function, or that its name calls a grid."""
        harm = self._harms.of(body, site)
        if harm and harm.roles & _ROLES.keys():
            return Role.GRID in harm.roles
        write = site.node.enclosing(*_WRITES)
        if write is None:
            return False
        target = write.children[0]
        if target.kind == "field_expression" and shapes.name_of(target) in AXES:
            target = target.children[0]
        is_result = write.kind == "return_statement"
        name = shapes.function_name(body.function) if is_result else shapes.name_of(target)
        return self._lists("names.grids", snake_case(name))

    def block(self, body: Body, site: Site) -> list[Claim] | str:
        goal = self._goal(site.term, site.limit, site.path)
        ranges, is_fixed = self._assumptions.launched, goal.term.op == "constant"
        return [Claim(Fault.BLOCK, site, goal, ranges, needs_shown=not is_fixed)]

    def clamp(self, body: Body, site: Site) -> list[Claim] | str:
        assert site.launch
        term = clamped = self._exact[site.term]
        while clamped.op == "max" and clamped.args[1].op == "constant":
            clamped = clamped.args[0]
        if clamped.op != "min":
            return ""
        wanted, most = sorted(map(self._with_device_limit, clamped.args), key=lambda t: -t.serial)
        if most.op != "constant" or most.data < _LEAST_CLAMP or wanted.varies:
            return ""
        # A kernel that is told the size of its grid can share the work out itself.
        given = (self._exact[each.term] for each in site.launch.arguments if each.limit)
        if any(term in terms.parts(each) for each in given) or not self._covers_once(
            site.launch, site.position
        ):
            return ""
        # The rest can go into another axis.
        others = (name for name in AXES if name != AXES[site.position])
        grid = site.launch.grid or terms.ONE
        axes = (self._exact[objects.field(grid, name, UINT_LIMIT.data)] for name in others)
        if wanted in terms.parts(*axes):
            return ""
        goal = self._goal(wanted, most, site.path)
        return [
            Claim(Fault.CLAMP, site, goal, self._assumptions.usual, needs_shown=True, role="grid")
        ]

    def _with_device_limit(self, term: Term) -> Term:
        """The number that `maxGridSize[1]` is."""
        position = term.args[1].number if term.op == "element" else None
        if position in (1, 2) and self._lists("names.grid_limits", snake_case(name_of(term))):
            return constant(LIMITS["grid"][position])
        return term

    def rounding(self, body: Body, site: Site) -> list[Claim] | str:
        uses = self._harms.uses(body, site)
        if any(use.role is Role.RETURNED for use, _ in uses) and "ceil" in body.function.code:
            callers = islice(self._program.callers(body), _MAX_CALLERS)
            uses = [use for each in callers for use in self._harms.uses(each.body, each.call)]
        calls = [use.call for use, _ in uses if use.role is Role.GRID and use.call]
        if not any(self._covers_once(call, 0) for call in calls):
            return ""
        goal = self._goal(site.term, site.limit, site.path)
        return [Claim(Fault.FLOAT, site, goal, self._assumptions.near_limit, needs_usual=True)]

    def _covers_once(self, launch: Call, position: int) -> bool:
        """Whether the kernel is in view, and no thread of it goes on to further blocks' work."""
        kernels = list(map(self._program.body, self._program.targets(launch)))
        name = f"blockIdx.{AXES[position]}"
        return bool(kernels) and all(
            not self._loops(kernel, position) and self._reads(kernel, name) for kernel in kernels
        )

    def _reads(self, kernel: Body, index: str) -> bool:
        """Whether it uses that index of the grid, itself or by a helper's result."""
        own = [term for term, _ in kernel.values.values()]
        results = (terms.parts(self._exact[each]) for each in own if each.op == "result")
        return any(each.op == "index" and each.data == index for each in chain(own, *results))

    def _loops(self, body: Body, position: int) -> bool:
        if (body, position) not in self._looping:
            self._looping[body, position] = False
            size = objects.field(self._program.builtins["gridDim"], AXES[position])
            found = [term for term, _ in body.values.values()]
            callees = (
                self._program.body(each)
                for call in body.calls
                for each in self._program.targets(call)
            )
            self._looping[body, position] = (
                size in found
                or any(term.op == "carried" and size in term.data.first.roots for term in found)
                or any(self._loops(callee, position) for callee in callees)
            )
        return self._looping[body, position]
