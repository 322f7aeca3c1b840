"""An operator's open obligations, each with the calls that lead to it."""

from collections.abc import Iterator
from dataclasses import dataclass

from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.graph.body import Body, Call
from cpprewrite.semantics.graph.program import Caller, Program
from cpprewrite.semantics.hazards.claims import SiteClaims
from cpprewrite.semantics.hazards.judging import Claim
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node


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
        """From here to the function that has the site."""
        return [self, *(self.inner.route if self.inner else ())]


class Needs(dict[Body, list[Need]]):
    """Maps a function to what it leaves for its callers to ensure."""

    def __init__(self, facts: Facts) -> None:
        self._program = facts.provider(Program)
        self._claims = facts.provider(SiteClaims)
        self._obligations = facts.provider(Obligations)

    def __missing__(self, body: Body) -> list[Need]:
        # A function that calls itself adds nothing to what it needs.
        self[body] = []
        found: dict[object, Need] = {}
        for need in (*self._own(body), *self._of_callees(body)):
            found.setdefault((need.claim.site, need.goal, need.at), need)
        self[body] = list(found.values())
        return self[body]

    def _own(self, body: Body) -> Iterator[Need]:
        for site in body.sites:
            claims = self._claims.of(body, site)
            for claim in () if isinstance(claims, str) else claims:
                if not self._obligations.holds_locally(claim.goal, site.term):
                    # A launch's axis matters where it is launched, not where it is set.
                    at = claim.launches[0].node if len(claim.launches) == 1 else site.node
                    yield Need(claim, claim.goal, body, self._written(at))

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
