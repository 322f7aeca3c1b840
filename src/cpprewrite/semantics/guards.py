"""Which guards hold where a value is used."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from cpprewrite.semantics.conditions import Guard, key_of
from cpprewrite.semantics.guard_collector import GuardCollector
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Locals, Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_GUARDS_TRIED = 16


def is_changed_between(variable: Variable, start: int, use: Node) -> bool:
    """Whether `variable` can grow on some path from offset `start` to `use`."""
    writes = variable.writes
    if not writes:
        return False
    end = use.start
    for ancestor in use.ancestors():
        if ancestor.start < start:
            break
        if ancestor.kind in shapes.LOOPS:
            end = ancestor.end
    first = bisect_left(writes, start, key=lambda write: write.start)
    for index in range(first, len(writes)):
        write = writes[index]
        if write.start >= end:
            break
        if write.end <= end and write.operator not in ("/=", "%=", ">>=", "-=", "--"):
            return True
    return False


class Guards:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._by_function: dict[Locals, dict[str, list[Guard]]] = {}

    def on(self, node: Node, key: str | None = None, *, all_: bool = False) -> Iterator[Guard]:
        """The guards on `node`'s value, or on that of `key`, that hold where `node` stands.

        Only `all_` includes those that cannot be written out there as one comparison.
        """
        found = self._facts.scopes.locals_at(node)
        if found is None:
            return
        if found not in self._by_function:
            self._by_function[found] = GuardCollector(self._facts).collect(found.function)
        table = self._by_function[found]
        key = key_of(node) if key is None and table else key
        guards = table.get(key, []) if key else []
        last = bisect_right(guards, node.start, key=lambda guard: guard.start)
        for guard in guards[max(0, last - _MAX_GUARDS_TRIED) : last]:
            is_wanted = node.end <= guard.end and (
                all_ or not (guard.otherwise or guard.is_in_helper)
            )
            if is_wanted and self._still_holds(guard, node, found):
                yield guard

    @staticmethod
    def _still_holds(guard: Guard, use: Node, found: Locals) -> bool:
        for part in guard.subject.walk():
            if variable := found.meaning.get(part):
                current = found.lookup(variable.name, use.start)
                if current is not variable or is_changed_between(variable, guard.start, use):
                    return False
        return True
