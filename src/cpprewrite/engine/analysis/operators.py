"""The operators that one file defines or registers."""

from cpprewrite.engine.results import VERDICTS, Operator
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.operators.verdicts import Operators
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import SourceFile


def unknown_operator(name: str, path: str, line: int, reason: str) -> Operator:
    return Operator(name, path, line, (), "unknown", None, reason)


def registered(file: SourceFile, facts: Facts) -> list[Operator]:
    """The file's registered operators.

    One whose function is out of view is listed where it is registered.
    """
    found = facts.provider(Operators).registered_in(file)
    for name, function, offset, _ in facts.provider(Entries).in_file(file.path):
        if why := _why_unseen(function, facts):
            found.append(unknown_operator(name, file.path, file.line_of(offset), why))
    return found


def outermost(file: SourceFile, facts: Facts) -> list[Operator]:
    return facts.provider(Operators).outermost_in(file)


def _why_unseen(function: str, facts: Facts) -> str:
    symbols = facts.view.symbols(function, "function")
    return (
        ""
        if any("definition" in each.flags for each in symbols)
        else f"`{function}` is out of view"
    )


def worst_first(operator: Operator) -> tuple[object, ...]:
    rank = operator.witness.rank if operator.witness else ()
    return VERDICTS.index(operator.verdict), rank, operator.name, operator.path, operator.line
