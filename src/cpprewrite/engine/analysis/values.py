"""What is known of an integer where it stands: its type, its bounds and where it comes from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from cpprewrite.semantics.bounds.assumptions import Assumptions
from cpprewrite.semantics.bounds.ceilings import Goal
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.intervals import Intervals
from cpprewrite.semantics.bounds.labels import label
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import UINT64
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_ORIGINS = 3
_MAX_CALLERS = 12
_MAX_CONDITIONS = 6
# A term is a graph, and spelling it as a tree can take exponential room.
_MAX_SPELLED_PARTS, _MAX_SPELLED_DEPTH = 40, 10
_SPELLED_WIDTH = 100
_COUNTERS = ("rising", "falling")
NAMES = frozenset({"identifier", "field_expression", "qualified_identifier"})


@dataclass(frozen=True)
class Origin:
    """What a value is in the terms of `function`, which leads to it by the call at that line."""

    formula: str
    function: str
    path: str
    line: int
    high: int | None
    conditions: tuple[str, ...]
    is_registered: bool


@dataclass(frozen=True)
class ValueFacts:
    """What is known of one integer value.

    Bounds are those of exact arithmetic, with sizes taken as not negative. None is no bound.
    `formula` is in words, with code between backticks. `limit` is the most that the type holds.
    `assumes` has what is taken from names alone.
    """

    code: str
    start: int
    end: int
    type: str
    limit: int | None
    low: int | None
    high: int | None
    formula: str
    conditions: tuple[str, ...]
    origins: tuple[Origin, ...]
    assumes: tuple[str, ...]


def spelled(term: Term) -> str:
    """The term as code would spell it, or its inputs if that would be too long to read."""
    is_short = len(terms.parts(term)) <= _MAX_SPELLED_PARTS and term.depth <= _MAX_SPELLED_DEPTH
    if is_short and len(text := label(term)) <= _SPELLED_WIDTH:
        return text
    return shapes.one_line(f"f({', '.join(_inputs(term))})", _SPELLED_WIDTH)


def _inputs(term: Term) -> list[str]:
    parts = terms.parts(term)
    return sorted({label(p) for p in parts if p.op in terms.QUANTITIES or p.op == "index"})


def _described(term: Term) -> str:
    """The term in words. A thread's number or a counter has no formula, only a range."""
    if term.op == "index":
        return f"`{term.data}`, below `{spelled(term.args[0])}`"
    if term.op in _COUNTERS:
        return f"a counter, {term.op} from `{spelled(term.args[0])}`"
    return f"`{spelled(term)}`"


def spelled_conditions(goal: Goal, *, all_of_them: bool = False) -> tuple[str, ...]:
    """The goal's comparisons as text: by default, only those on the goal's own inputs."""
    inputs = {part for part in terms.parts(goal.term) if part.op != "constant"}
    found = (
        f"`{spelled(each.test)}`" + " by [bounds]" * bool(each.declared)
        for each in goal.conditions
        if each.test.op in ("<", "<=", "==")
        and (all_of_them or not inputs.isdisjoint(each.test.args))
    )
    return tuple(dict.fromkeys(found))[:_MAX_CONDITIONS]


def _finite(bound: int) -> int | None:
    return bound if abs(bound) < UINT64.maximum // 2 else None


class Values:
    """Describes the integer values of a file.

    Ask before the rules run on the same facts: they mark what breaks as large.
    """

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._exact = facts.provider(Summaries)
        self._estimates = facts.provider(Estimates)
        self._obligations = facts.provider(Obligations)
        self._assumptions = facts.provider(Assumptions)
        self._entries = facts.provider(Entries)

    def at(self, file: SourceFile, offset: int) -> ValueFacts | None:
        """The facts of the name or the operation whose own text is at the offset."""
        node = file.node_at(offset)
        if not file.is_parsed(node.start, node.end) or not file.code[offset : offset + 1].strip():
            return None
        if node.role in ("field", "name") and node.parent and node.parent.kind in NAMES:
            node = node.parent
        return self.of(node.parent if node.role == "function" and node.parent else node)

    def of(self, node: Node) -> ValueFacts | None:
        """The facts of an expression or a declared name; None if it is no integer."""
        body, variable = self._program.body_around(node), self._facts.variable(node)
        if body is None:
            return None
        if variable and variable.node is node:
            type_, held = self._facts.typer.variable_type(variable), body.held.get(node, [])
            # Where it is declared, a name stands for all that it ever holds.
            places = held or [*filter(None, map(self._estimates.place, variable.uses[:1]))]
            estimate = self._estimates.held_by(variable)
            given = [term for term, _ in places]
            uses = filter(None, map(self._estimates.place, variable.uses))
            counting = (term for term, _ in uses if self._exact[term].op in _COUNTERS)
            given = [*islice(counting, 1)] or given
            place = (terms.folded("either", given), body.entry) if given else None
        elif place := self._estimates.place(node):
            type_, estimate = self._facts.type_of(node), self._estimates.value(node)
        else:
            return None
        is_template = not type_.is_known and place is not None and not type_.pointers
        if not type_.is_integer and not (is_template and estimate.evidence):
            return None
        term, path = place or (terms.unknown(node.code), body.entry)
        goal = self._obligations.goal(term, terms.ZERO, path)
        entries = list(islice(self._at_entries(goal, body, {body}), _MAX_CALLERS))
        entries = [each for each in entries if each[0].is_registered] or entries
        origins: dict[object, Origin] = {}
        for origin, outer in entries:
            # A long formula over the same inputs is news only if the caller bounds it.
            is_bounded = origin.high is not None and origin.high < estimate.high
            is_plain = goal.term.op in terms.QUANTITIES or goal.term.op == "index"
            if is_plain or is_bounded or _inputs(outer.term) != _inputs(goal.term):
                origins.setdefault((origin.formula, origin.high), origin)
        return ValueFacts(
            shapes.one_line(node.code, _SPELLED_WIDTH),
            node.start,
            node.end,
            str(type_) * type_.is_known,
            type_.maximum if type_.is_integer else None,
            _finite(estimate.low),
            _finite(estimate.high),
            _described(goal.term),
            spelled_conditions(goal),
            tuple(origins.values())[:_MAX_ORIGINS],
            self._assumed([outer.term for _, outer in entries] or [goal.term]),
        )

    def _at_entries(self, goal: Goal, body: Body, seen: set[Body]) -> Iterator[tuple[Origin, Goal]]:
        """The goal restated at the outermost callers that affect its value."""
        is_given = any(root.op in ("parameter", "launch", "template") for root in goal.term.roots)
        if not is_given or self._entries.name_of(body.function):
            return
        for caller in islice(self._program.callers(body), _MAX_CALLERS):
            outer = self._obligations.lifted(goal, body, caller)
            if outer.term is goal.term:
                continue
            further = []
            if caller.body not in seen:
                seen.add(caller.body)
                further = list(islice(self._at_entries(outer, caller.body, seen), _MAX_ORIGINS))
            call = self._program.expansions.spelling(caller.call.node).node
            origin = Origin(
                _described(outer.term),
                shapes.function_name(caller.body.function),
                call.file.path,
                call.line,
                _finite(Intervals(outer.tests)[outer.term][1]),
                spelled_conditions(outer),
                bool(self._entries.name_of(caller.body.function)),
            )
            yield from further or [(origin, outer)]

    def _assumed(self, tops: Iterable[Term]) -> tuple[str, ...]:
        parts = terms.parts(*tops)
        counters = {part.args[-1] for part in parts if part.op in _COUNTERS}
        inputs = (part for part in parts if part.op in terms.QUANTITIES and part not in counters)
        reasons = (self._assumptions.of(each).reason for each in inputs)
        return tuple(dict.fromkeys(filter(None, reasons)))[:_MAX_CONDITIONS]
