"""An operator's open obligations, each with the calls that lead to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, takewhile

from cpprewrite.semantics.bounds.ceilings import Buffer, Goal, is_proved
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Condition, Demand, Site
from cpprewrite.semantics.graph.program import Caller, Program
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.hazards.claims import SiteClaims
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Claim, Fault
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_RETURNS = frozenset({"return_statement"})


@dataclass(frozen=True, eq=False, slots=True)
class Need:
    """A claim in the terms of `body`. `at` is its site there, or the `call` that leads `inner`."""

    claim: Claim
    goal: Goal
    body: Body
    at: Node
    call: Call | None = None
    inner: "Need | None" = None

    @property
    def route(self) -> list["Need"]:
        """The steps from here to the function that has the site."""
        return [self, *(self.inner.route if self.inner else ())]

    @property
    def depends_on_mode(self) -> bool:
        """Whether a flag decides what it computes, or whether a callee reaches the site."""
        paths = (s.call.path if s.call else s.claim.site.path for s in self.route[1:])
        own = terms.parts(*self.goal.terms, *self.route[-1].goal.terms)
        choices = [Condition(part.args[0]) for part in own if part.op == "select"]
        return any(map(_is_mode, chain(choices, *paths)))


def _is_mode(condition: Condition) -> bool:
    test = condition.test.args[0] if condition.test.op == "not" else condition.test
    is_switch = test.op == "==" and test.args[1].op == "constant" and not condition.is_check
    return (test.op == "truth" or is_switch) and test.args[0].op in ("parameter", "field")


def own_route(need: Need, facts: Facts) -> list[Need]:
    """The host steps from which on the input is sure to be on the device that has the site.

    Each device's implementation is an entry of its own: what breaks one may work on another.
    """
    steps = list(takewhile(lambda step: not facts.on_device(step.at), need.route))
    forks = [n for n, step in enumerate(steps[:-1]) if _chooses_device(step, facts)]
    return past_forwarders(steps[forks[-1] + 1 :]) if forks else steps


def past_forwarders(steps: list[Need]) -> list[Need]:
    """The steps from the first function that does more than call the next."""
    return [*dropwhile(_only_forwards, steps[:-1]), *steps[-1:]]


def may_stand_for_another(body: Body, facts: Facts) -> bool:
    """Whether some calls that resolve to the function may really run a library's.

    `lib::info(x)` is taken for the project's global `info`, though the library's may run.
    """
    symbol = facts.provider(References).symbol_of(body.function)
    if symbol is None or symbol.scope or symbol.owner:
        return False
    calls = (each.call.node for each in facts.provider(Program).callers(body))
    return any(
        call.kind == "call_expression" and parse_spelling(call.children[0].code).qualifier
        for call in calls
    )


def _chooses_device(step: Need, facts: Facts) -> bool:
    lists = facts.profile.lists
    if step.call and lists("operators.dispatchers", shapes.callee_name(step.call.node)):
        return True
    tests = (each.field("condition") for each in shapes.around(step.at, "if_statement"))
    names = (shapes.name_of(node) for test in tests if test for node in test.walk())
    return any(name and lists("operators.device_tests", name) for name in names)


def _only_forwards(step: Need) -> bool:
    block = step.body.function.field("body")
    return block is not None and block.children == [shapes.statement_of(step.at)]


class Needs(dict[Body, list[Need]]):
    """Maps a function to what it leaves for its callers to ensure."""

    def __init__(self, facts: Facts) -> None:
        self._program = facts.provider(Program)
        self._claims = facts.provider(SiteClaims)
        self._obligations = facts.provider(Obligations)
        self._harms = facts.provider(Harms)

    def __missing__(self, body: Body) -> list[Need]:
        # A function that calls itself adds nothing to what it needs.
        self[body] = []
        found: dict[object, Need] = {}
        for need in (*self._own(body), *self._of_callees(body)):
            found.setdefault((need.claim.site, need.goal, need.at), need)
        self[body] = list(found.values())
        return self[body]

    def of_launched_buffers(self, need: Need) -> Iterator[Need]:
        """Stand-ins for a kernel's offset: that each buffer of the launch fits the offset's type.

        The offset leads into one of them, so these meet the need even where no proof shows it.
        """
        route, width = need.route, need.goal.element_bytes
        hosts = list(takewhile(lambda step: not (step.call and step.call.grid), route))
        launch = route[len(hosts)] if width and len(hosts) < len(route) else None
        if launch is None or launch.call is None:
            return
        for pointer in (each.term for each in launch.call.arguments if each.type.pointers):
            extent = objects.extent(pointer)
            last = terms.binary("-", extent, terms.ONE)
            buffers: tuple[Buffer, ...] = (Buffer(extent, width),)
            if need.claim.fault is Fault.LAST_STEP and launch.call.grid and launch.call.block:
                sizes = (objects.field(each, "x") for each in (launch.call.grid, launch.call.block))
                last, buffers = terms.binary("+", last, terms.binary("*", *sizes)), ()
            goal = self._obligations.goal(last, need.goal.limit, launch.call.path, buffers)
            made = Need(need.claim, goal, launch.body, launch.at)
            for outer in reversed(hosts):
                assert outer.call
                goal = self._obligations.lifted(goal, made.body, Caller(outer.body, outer.call))
                made = replace(outer, goal=goal, inner=made)
            if not is_proved(goal):
                yield made

    def _own(self, body: Body) -> Iterator[Need]:
        for site in body.sites:
            claims = self._claims.of(body, site)
            for claim in () if isinstance(claims, str) else claims:
                if not self._obligations.holds_locally(claim.goal, site.term):
                    # A launch's axis matters where it is launched, not where it is set.
                    at = claim.launches[0].node if len(claim.launches) == 1 else site.node
                    at = self._use_past_a_return(body, site) or self._written(at)
                    yield Need(claim, claim.goal, body, at)

    def _use_past_a_return(self, body: Body, site: Site) -> Node | None:
        """The first statement that uses a narrowed value, if the function can return before it."""
        statement = shapes.statement_of(site.node) if site.demand is Demand.CONVERSION else None
        block = statement.parent if statement and statement.kind == "declaration" else None
        if statement is None or block is None or block.file is not body.function.file:
            return None
        uses = [self._written(use.node) for use, _ in self._harms.uses(body, site)]
        may_return = False
        for later in block.children[block.children.index(statement) :]:
            if any(map(later.contains, uses)):
                return later if may_return else None
            may_return |= later.kind == "if_statement" and any(later.find(_RETURNS))
        return None

    def _of_callees(self, body: Body) -> Iterator[Need]:
        for call in body.calls:
            for callee in map(self._program.body, self._program.targets(call)):
                lifted: dict[Goal, Goal | None] = {}
                for inner in self[callee]:
                    if inner.goal not in lifted:
                        made = self._obligations.lifted(inner.goal, callee, Caller(body, call))
                        lifted[inner.goal] = None if is_proved(made) else made
                    if goal := lifted[inner.goal]:
                        yield Need(inner.claim, goal, body, self._written(call.node), call, inner)

    def _written(self, node: Node) -> Node:
        return self._program.expansions.spelling(node).node
