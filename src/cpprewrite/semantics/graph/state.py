"""The variables in scope while a function is lowered, and the conditions that hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Condition, Path
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax.tree import Node


@dataclass(eq=False, slots=True)
class Slot:
    """A variable and its current value. `node` is the name in its declaration.

    A write through it also goes to the place that it `refers` to.
    """

    term: Term
    type: Type
    limit: Term | None = None
    node: Node | None = None
    is_const: bool = False
    refers: Node | None = None


class Mark(NamedTuple):
    writes: int
    path: Path
    is_live: bool


class Outcome(NamedTuple):
    """Where a branch ends, and the variables that it has changed."""

    values: dict[Slot, Term]
    path: Path
    is_live: bool


class State:
    """Writes are logged, so a branch costs what it changes and not what is in scope."""

    def __init__(self, entry: Path) -> None:
        self.path = entry
        # False after a return, a throw or a jump.
        self.is_live = True
        self.slots: dict[str, Slot] = {}
        # Every write so far, even one that was taken back.
        self.written: list[Slot] = []
        self._hidden: list[tuple[str, Slot | None]] = []
        self._log: list[tuple[Slot, Term]] = []

    def declare(self, name: str, slot: Slot) -> None:
        self._hidden.append((name, self.slots.get(name)))
        self.slots[name] = slot

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = len(self._hidden)
        yield
        while len(self._hidden) > outer:
            name, slot = self._hidden.pop()
            if slot:
                self.slots[name] = slot
            else:
                del self.slots[name]

    def write(self, slot: Slot, term: Term) -> None:
        self._log.append((slot, slot.term))
        self.written.append(slot)
        slot.term = term

    def assume(self, test: Term, *, is_check: bool = False, declared: str = "") -> None:
        test = terms.truth(test)
        for part in test.args if test.op == "all" else (test,):
            if part is not ONE:
                self.path = Path(Condition(part, is_check, declared), self.path)
            if part.op == "any" and (most := _most_of_choices(part)):
                self.path = Path(Condition(most, is_check, declared), self.path)

    def require(self, test: Term) -> None:
        """For an assertion."""
        if terms.truth(test) is ZERO:
            self.is_live = False
        else:
            self.assume(test, is_check=True)

    def mark(self) -> Mark:
        return Mark(len(self._log), self.path, self.is_live)

    def changed_since(self, mark: Mark) -> dict[Slot, Term]:
        return {slot: slot.term for slot, _ in self._log[mark.writes :]}

    def rewind(self, mark: Mark) -> Outcome:
        outcome = Outcome({}, self.path, self.is_live)
        while len(self._log) > mark.writes:
            slot, earlier = self._log.pop()
            outcome.values.setdefault(slot, slot.term)
            slot.term = earlier
        self.path, self.is_live = mark.path, mark.is_live
        return outcome

    def merge(self, test: Term, first: Outcome, second: Outcome) -> None:
        """Goes on after `if (test) first else second`, from where both began."""
        if first.is_live != second.is_live:
            taken = first if first.is_live else second
            for slot, term in taken.values.items():
                self.write(slot, term)
            self._follow(taken.path)
            return
        self.is_live &= first.is_live
        for slot in first.values | second.values:
            arms = first.values.get(slot, slot.term), second.values.get(slot, slot.term)
            self.write(slot, terms.select(test, *arms))
        if checks := self.checks_on(first.path):
            self.assume(terms.any_of(terms.negation(test), terms.all_of(*checks)), is_check=True)
        if checks := self.checks_on(second.path):
            self.assume(terms.any_of(test, terms.all_of(*checks)), is_check=True)

    def _added(self, path: Path) -> list[Condition]:
        added = [each for each, _ in zip(path, range(path.length - self.path.length), strict=False)]
        return added[::-1]

    def _follow(self, path: Path) -> None:
        """The other branch has left, so what led into this one is a check."""
        for condition in self._added(path):
            self.path = Path(condition._replace(is_check=True), self.path)

    def checks_on(self, path: Path) -> list[Term]:
        """Those that a path has passed since it left this one."""
        return [each.test for each in self._added(path) if each.is_check]


def _most_of_choices(test: Term) -> Term | None:
    """`n == 64 || n == 128` is also `n <= 128`."""
    sides = [each.args for each in test.args if each.op == "==" and each.args[1].op == "constant"]
    if len(sides) < len(test.args) or len({chosen for chosen, _ in sides}) > 1:
        return None
    return terms.binary("<=", sides[0][0], terms.folded("max", (number for _, number in sides)))
