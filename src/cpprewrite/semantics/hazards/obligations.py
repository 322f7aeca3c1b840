"""Turns a site into a goal, and restates that in the terms of each caller."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from cpprewrite.semantics.bounds.ceilings import Buffer, Goal, is_proved
from cpprewrite.semantics.bounds.estimates import relevant
from cpprewrite.semantics.bounds.intervals import conjuncts
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Condition, Demand, Path, Site
from cpprewrite.semantics.graph.conversions import UINT_LIMIT, ceiling_of
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.launches import AXES, limits_for
from cpprewrite.semantics.graph.objects import Substitution
from cpprewrite.semantics.graph.program import Caller, Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term, binary
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# For one site. Calls can fan out at every level, though few differ in what matters to a goal.
_MAX_CONTEXTS = 60
_MAX_NOTES = 64
_MAX_INSTANCES = 8
_SHORT_AXIS = 65535
_LEAST_32_BIT_LIMIT = 2**30
_WRAPPING = (Demand.PRODUCT, Demand.SUM)
# A function with more users is an interface: they will not all check the tensors that they pass.
_MAX_GUARDS = 4
# A function with more cases runs a graph of operators.
_MAX_CASES = 64
# Leaving a condition out can cost a proof, but never makes a false one.
_MAX_CONDITIONS, _MAX_NEW_SUBJECTS, _MAX_CHOICE_DEPTH = 24, 6, 6
# The levels of `!flag || (size << 2 <= limit && other)` above its size.
_CHECK_DEPTH = 4


class Context(NamedTuple):
    """A goal in the terms of `body`, which reaches the site through `calls`, innermost first."""

    goal: Goal
    body: Body
    calls: tuple[tuple[Body, Call], ...] = ()


class Obligations:
    def __init__(self, facts: Facts) -> None:
        self._program = facts.provider(Program)
        self._exact = facts.provider(Summaries)
        self._sources = facts.provider(Harms).sources
        self._entries = facts.provider(Entries)
        self._lifted: dict[tuple[Goal, Body, Caller], Goal] = {}
        self._memory: dict[Path, list[Term]] = {}

    def goal(self, term: Term, limit: Term, path: Path, buffers: tuple[Buffer, ...] = ()) -> Goal:
        exact = self._exact
        buffers = tuple(each._replace(extent=exact[each.extent]) for each in buffers)
        goal = Goal(exact[term], exact[limit], (), tuple(dict.fromkeys(buffers)))
        return self._under(goal, path, [term], is_generic=limit.op != "constant")

    def with_memory(self, goal: Goal, body: Body, path: Path, site: Site | None = None) -> Goal:
        """The goal with what the body shows of memory on any run that takes the path.

        What is allocated by the value of `site` shrinks when that wraps. It counts only if it has
        just that many elements, as the buffer that an offset indexes does.
        """
        if not body.memory:
            return goal
        if path not in self._memory:
            notes = body.memory[:_MAX_NOTES]
            self._memory[path] = [note for note, place in notes if _is_sure(place, path)]
        found = [
            self._exact[note]
            for note in self._memory[path]
            if note.op == "read"
            or not (site and site in self._sources(note))
            or self._elements_of(note) is goal.term
        ]
        found += [goal.memory] * (goal.memory is not terms.ZERO)
        return goal._replace(memory=terms.make("memory", *found)) if found else goal

    def _elements_of(self, note: Term) -> Term:
        subject = self._exact[note.args[0]]
        return subject if note.op == "reserved" else objects.count(subject)

    def _under(self, goal: Goal, path: Path, raw: list[Term], *, is_generic: bool) -> Goal:
        """The goal with the conditions on the path that bear on it, or choose 32 bits for it.

        A branch on a size does that, and so does any test of one if the site `is_generic`.
        """
        passed = {self._exact[part] for part in terms.parts(*raw) if part.op == "fit"}
        found = list(goal.conditions)
        switches = (
            each
            for each in islice(path, _MAX_CONDITIONS)
            if _is_switch(each.test)
            or (is_size_test(each.test) and (is_generic or not each.is_check))
        )
        for each in (*relevant(path, *raw, *goal.terms), *switches):
            sound = (part for part in _clauses(each.test) if self._is_sound(part, passed))
            tests = conjuncts(terms.truth(self._exact[part]) for part in sound)
            clauses = (part for test in tests for part in _clauses(test))
            found += [each._replace(test=e) for part in clauses for e in _instances(part, goal)]
        return goal._replace(conditions=bearing_on(goal, found))

    def _is_sound(self, test: Term, passed: set[Term]) -> bool:
        """Whether the test says something of exact values.

        A test of a product that has wrapped by then says nothing of the true product.
        """
        if test.op in ("all", "any"):
            return all(self._is_sound(each, passed) for each in test.args)
        if _is_universal(test):
            return self._is_sound(test.args[0].args[0], passed)
        if test.op not in ("<", "<=") or not test.is_deferred:
            return True
        fits = (p for p in terms.parts(test.args[0]) if p.op == "fit" and p.data)
        fits = (fit for fit in fits if self._exact[fit] not in passed)
        products = (fit for fit in fits if fit.data.demand in _WRAPPING and not fit.varies)
        return all(is_proved(Goal(self._exact[fit], self._exact[fit.args[1]])) for fit in products)

    def holds_locally(self, goal: Goal, raw: Term) -> bool:
        """Whether it holds once the sites before it do, each of which is judged on its own."""
        held = (
            Condition(terms.truth(binary("<=", self._exact[part], self._exact[most])))
            for part in terms.parts(raw)
            if (most := _held_within(part))
        )
        return is_proved(goal._replace(conditions=(*goal.conditions, *held)))

    def lifted(self, goal: Goal, callee: Body, caller: Caller) -> Goal:
        if (goal, callee, caller) not in self._lifted:
            self._lifted[goal, callee, caller] = self._restated(goal, callee, caller)
        return self._lifted[goal, callee, caller]

    def _restated(self, goal: Goal, callee: Body, caller: Caller) -> Goal:
        changed = self._exact.substitution(
            caller.call, callee, *goal.terms, goal.memory, made=caller.made, renews=False
        )
        given = self._program.binding(caller.call, callee, caller.made)
        roots = frozenset().union(*(term.roots for term in goal.terms))
        raw = [term for leaf, term in given.items() if leaf in roots]
        lifted = goal.substituted(changed)
        if goal.term in callee.parameters and (most := _narrow_type_of(given.get(goal.term))):
            # It fits the caller's own type, or else the caller has a site for it.
            held = Condition(terms.truth(binary("<=", lifted.term, most)))
            lifted = lifted._replace(conditions=(held, *lifted.conditions))
        is_generic = goal.limit.op != "constant"
        lifted = self.with_memory(lifted, caller.body, caller.call.path)
        return self._under(lifted, _path_into(caller.call), raw, is_generic=is_generic)

    def unproved(
        self, goal: Goal, body: Body, is_settled: Callable[[Context], bool] = lambda _: False
    ) -> Iterator[Context]:
        """The goal at each entry to the code where it does not hold, or where it `is_settled`."""
        return self._outward(Context(goal, body), {(goal, body)}, is_settled)

    def _outward(
        self, context: Context, seen: set[tuple[Goal, Body]], is_settled: Callable[[Context], bool]
    ) -> Iterator[Context]:
        goal, body, calls = context
        is_entry = len(seen) > _MAX_CONTEXTS or bool(self._entries.name_of(body.function))
        if is_entry or is_settled(context):
            yield context
            return
        callers, is_called = self._program.callers(body), False
        if self._is_interface(callers.users) and not _takes_numbers(goal, body):
            yield context
            return
        passed = {each for each, _ in calls}
        for caller in chain(callers, self._program.recursive_calls(body)):
            # A recursion is gone round once: it may hand on more than its first caller gave it.
            if caller.body in passed and len(passed) < len(calls):
                continue
            outer = self.lifted(goal, body, caller)
            if _reads_through_null(outer.term):
                continue
            # An option that no call in view turns on is there for callers out of view.
            is_off = terms.ZERO in outer.tests and self._program.is_exported(body.function)
            is_called |= caller.body is not body and not is_off
            if (outer, caller.body) not in seen:
                seen.add((outer, caller.body))
                if not is_proved(outer):
                    through = (*calls, (caller.body, caller.call))
                    yield from self._outward(Context(outer, caller.body, through), seen, is_settled)
        if goal.limit.op != "constant":
            for given in self._program.instantiations(body):
                if not is_proved(instance := goal.substituted(Substitution(given))):
                    yield context._replace(goal=instance)
        if callers.is_open or not is_called:
            yield context

    def _is_interface(self, users: list[Node]) -> bool:
        """Whether the callers are too many to all check a tensor, or only pick among operators."""
        if users and all(each.code.count("case ") > _MAX_CASES for each in users):
            return True
        return len(users) > _MAX_GUARDS and not any(
            shapes.function_name(each) == "forward" or self._entries.name_of(each) for each in users
        )


def _is_sure(place: Path, path: Path) -> bool:
    """Whether a run that takes `path` comes to `place` too, unless a check refuses it first."""
    shared = place.shared_with(path).length
    taken = list(islice(path, path.length - shared))
    is_straight = all(each.is_check for each in taken)
    return all(
        (each.is_check and is_straight) or any(each.test is other.test for other in taken)
        for each in islice(place, place.length - shared)
    )


def _path_into(call: Call) -> Path:
    """The conditions under which the callee runs. A kernel does only if its launch is valid."""
    path = call.path
    for role, sizes in (("grid", call.grid), ("block", call.block)):
        for name, limit in zip(AXES, limits_for(call.node)[role], strict=True) if sizes else ():
            assert sizes
            size = objects.field(sizes, name, UINT_LIMIT.data)
            if size.op != "constant" and limit <= _SHORT_AXIS:
                path = Path(Condition(binary("<=", size, terms.constant(limit))), path)
    return path


def _held_within(value: Term) -> Term | None:
    """The limit of the type that a value has been cut to, here or in a function that made it."""
    if value.op == "fit":
        is_cut = not (value.data and value.data.demand in (Demand.FLOAT, Demand.AXIS))
        return value.args[1] if is_cut else None
    is_made = value.op == "field" and value.is_deferred and value.data[1] <= UINT_LIMIT.data
    return terms.constant(value.data[1]) if is_made else None


def _reads_through_null(term: Term) -> bool:
    """Whether it needs an optional argument that this call leaves out, and so is not reached."""
    if term.op in ("select", "either"):
        return all(map(_reads_through_null, terms.arms(term)))
    return (term.op == "field" and term.args[0] is terms.ZERO) or any(
        map(_reads_through_null, term.args if term.op in ("*", "field", "element") else ())
    )


def _narrow_type_of(argument: Term | None) -> Term | None:
    """The limit of the 32-bit type that the caller has cut that argument to."""
    limit = argument.args[1] if argument and argument.op == "fit" else None
    return limit if ceiling_of(limit) <= UINT_LIMIT.data else None


def _takes_numbers(goal: Goal, body: Body) -> bool:
    """Whether the callers give a number or a type of the goal, and not only whole objects."""
    given = {*body.parameters, *body.templates.values()}
    return any(part in given or part.op == "launch" for part in terms.parts(goal.term, goal.limit))


def bearing_on(goal: Goal, conditions: list[Condition]) -> tuple[Condition, ...]:
    """The conditions on the goal's subjects, or on those that such a one adds. Nearest first."""
    subjects = goal.term.subjects.union(
        goal.limit.subjects, *(each.extent.subjects for each in goal.buffers)
    )
    rest = [each for each in dict.fromkeys(conditions) if each.test is not terms.ONE]
    found = [each for each in rest if _is_switch(each.test)]
    # A check of the term itself is deeper than the term.
    deepest_choice = max(_MAX_CHOICE_DEPTH, goal.term.depth + _CHECK_DEPTH)
    for most_new in (_MAX_NEW_SUBJECTS, 1):
        near = [
            each
            for each in rest
            if each not in found
            and not subjects.isdisjoint(each.test.subjects)
            and len(each.test.subjects - subjects) <= most_new
            and (each.test.op != "any" or each.test.depth <= deepest_choice)
        ]
        found += near
        subjects = subjects.union(*(each.test.subjects for each in near))
    found += [each for each in rest if is_size_test(each.test) and each not in found]
    if len(found) <= _MAX_CONDITIONS:
        return tuple(found)
    kept = set(sorted(found, key=lambda each: not _is_direct_check(each, goal))[:_MAX_CONDITIONS])
    return tuple(each for each in found if each in kept)


def _is_direct_check(condition: Condition, goal: Goal) -> bool:
    """Whether it checks a plain size or the term itself: a witness that ignores it is false."""
    test = condition.test
    return condition.is_check and (test.depth <= 2 or goal.term in terms.parts(test))


def _is_switch(test: Term) -> bool:
    """Whether it tests only template parameters and `bool` ones, by which callers turn code off."""
    return all(
        root.op == "template" or (root.op == "parameter" and root.data.limit == 1)
        for root in test.roots
    )


def is_size_test(test: Term) -> bool:
    """Whether it holds a size below a limit of 32 bits."""
    return test.op in ("<", "<=") and _LEAST_32_BIT_LIMIT <= (test.args[1].number or 0) < 2**32


def _clauses(test: Term) -> list[Term]:
    """The checks of one branch, `!flag || (a && b)`, each on its own: few bear on any one goal."""
    if test.op != "any" or test.args[-1].op != "all":
        return [test]
    return [terms.any_of(*test.args[:-1], each) for each in test.args[-1].args]


def _is_universal(test: Term) -> bool:
    return test.op == "truth" and test.args[0].op == "every"


def _instances(test: Term, goal: Goal) -> list[Term]:
    """A loop's check of every item or axis, for those that the goal reads. Any other as it is."""
    if test.op == "any" and _is_universal(test.args[-1]):
        return [terms.any_of(*test.args[:-1], each) for each in _instances(test.args[-1], goal)]
    if not _is_universal(test):
        return [test]
    checked, index, rounds = test.args[0].args
    reading = {"rank": "axis", "length": "element"}.get(rounds.op)
    read = terms.parts(goal.term, *(e.extent for e in goal.buffers), within_quantities=True)
    positions = (
        part.args[1]
        for part in read
        if part.op == reading and part.args[0] is rounds.args[0] and part.data != objects.SEVERAL
    )
    if 0 < (rounds.number or 0) <= _MAX_INSTANCES:
        positions = (terms.constant(each) for each in range(rounds.data))
    tests = conjuncts(Substitution({index: each})[checked] for each in positions)
    return [instance for each in tests for instance in _instances(each, goal)]
