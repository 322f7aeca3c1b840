"""Finds the counters that walk a table, whose size a fix is about to widen."""

from collections.abc import Iterator

from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def cursors_over(size: Node, facts: Facts) -> list[Variable]:
    """The 32-bit cursors into the local that `size` is the length of, here and in its callees."""
    tables = list(filter(None, [_table_of(size, facts)]))
    found: list[Variable] = []
    for table in tables:
        for use in table.uses:
            found += filter(lambda each: _is_cursor(each, facts), _indices(use, facts))
            tables += [each for each in _parameters_given(use, facts) if each not in tables]
    return list(dict.fromkeys(found))


def _table_of(size: Node, facts: Facts) -> Variable | None:
    """The `v` in `vector<T> v(size)` or `T* v = new T[size]`."""
    declarator, holder = size.enclosing("init_declarator"), size.parent
    if declarator is None or holder is None:
        return None
    is_first = holder.parent is declarator and holder.children[0] is size
    if holder.kind != "new_declarator" and not (holder.kind == "argument_list" and is_first):
        return None
    name = shapes.declared_name(declarator)[0]
    return facts.variable(name) if name else None


def _indices(table: Node, facts: Facts) -> Iterator[Variable]:
    subscript = table.parent
    if subscript and subscript.kind == "subscript_expression":
        for index in subscript.children[-1].children:
            name = index.children[0] if index.kind == "update_expression" else index
            yield from filter(None, [facts.variable(name)])


def _parameters_given(table: Node, facts: Facts) -> list[Variable]:
    is_argument = table.parent is not None and table.parent.kind == "argument_list"
    taker = facts.provider(Flow).taker(table) if is_argument else None
    if taker is None or taker.to is not To.PARAMETER or len(taker.symbols) != 1:
        return []
    return facts.provider(References).parameters_at(taker.symbols[0], taker.position)


def _is_cursor(variable: Variable, facts: Facts) -> bool:
    """Whether it only advances, in a nest of loops that it outlives."""
    if variable.is_parameter or not facts.typer.variable_type(variable).is_narrow:
        return False
    depths = (
        sum(not loop.contains(variable.node) for loop in shapes.around(write, *shapes.LOOPS))
        for write in variable.writes
    )
    is_rising = all(write.operator in ("++", "+=") for write in variable.writes)
    return is_rising and max(depths, default=0) > 1
