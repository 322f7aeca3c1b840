"""What the editor asks of an open file, besides its findings."""

from cpprewrite.engine.analysis.live_tree import LiveTree
from cpprewrite.engine.analysis.values import ValueFacts, Values
from cpprewrite.engine.results import Operator
from cpprewrite.semantics.operators.verdicts import Operators


def value_at(tree: LiveTree, path: str, offset: int) -> ValueFacts | None:
    with tree.facts(path) as (file, facts):
        return facts.provider(Values).at(file, offset)


def operators_in(tree: LiveTree, path: str) -> list[Operator]:
    """The file's registered operators, and its uncalled ones: a new one is not registered."""
    with tree.facts(path) as (file, facts):
        operators = facts.provider(Operators)
        found = {*operators.registered_in(file), *operators.outermost_in(file)}
    return sorted(found, key=lambda operator: (operator.line, operator.name))
