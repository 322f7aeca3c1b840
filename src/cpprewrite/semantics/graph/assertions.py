"""Models the checks that the profile knows: assertions, exits and checked casts."""

import re
from abc import ABC, abstractmethod

from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Value
from cpprewrite.semantics.graph.conversions import (
    INT_LIMIT,
    UINT_LIMIT,
    ceiling_of,
)
from cpprewrite.semantics.graph.launches import axis_limit
from cpprewrite.semantics.graph.numerics import Numerics
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, constant
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

NOTHING = Value(ZERO)
_COMPARISONS = {"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "=="}
_TESTING = frozenset({*shapes.COMPARISONS, "&&", "||"})
_BRANCH = re.compile(r"\bif\b|\?")
_WAY_OUT = re.compile(r"\b(?:throw|return|goto|break|continue|(?!if\b|while\b)\w+(?=\s*\())")


class Assertions(Numerics, ABC):
    @abstractmethod
    def returned(self, given: Node | None, statement: Node) -> None: ...

    def checked(self, node: Node, name: str, macros: list[Symbol]) -> Value | None:
        """For a check that the profile knows. The project's own are read where they are defined."""
        lists, given, state = self.lists, shapes.arguments(node), self.state
        is_fatal = given and given[0].code == "FATAL" and lists("checks.logs", name)
        if is_fatal or (
            lists("checks.exits", name) and not any(_BRANCH.search(m.value) for m in macros)
        ):
            state.is_live = False
            return NOTHING
        if not given or (macros and not any(map(self._may_leave, macros))):
            return None
        if target := self.typer.checked_conversion(node):
            return self._checked_cast(given[0], target, target.maximum)
        if lists("checks.casts", name) or lists("checks.launch", name):
            type_ = self.typer.type_of(node)
            most = ceiling_of(self.limit_of(type_))
            limit = axis_limit(given[0].code) if lists("checks.launch", name) else most
            return self._checked_cast(given[-1], type_, limit)
        if lists("checks.int_max", name) or lists("checks.uint_max", name):
            limit_ = INT_LIMIT if lists("checks.int_max", name) else UINT_LIMIT
            state.require(binary("<=", self.value(given[0]).term, limit_))
        elif lists("checks.comparisons", name) and len(given) > 1:
            state.require(self.compare(_COMPARISONS.get(name[-2:], "!="), *given[:2]))
        elif lists("checks.rejections", name):
            self._require(terms.negation(self.test(_condition_among(given))), node, name)
        elif lists("checks.assertions", name) and not macros:
            # `CUDA_CHECK(status)` passes on 0, so a number says nothing.
            tested = self.value(condition := _condition_among(given))
            if tested.limit in (ONE, None) or condition.kind == "number_literal":
                self._require(tested.term, node, name)
        else:
            return None
        return NOTHING

    def _checked_cast(self, given: Node, type_: Type, limit: int) -> Value:
        term = self.value(given).term
        if limit <= UINT_LIMIT.data:
            self.body.checked.append((term, self.state.path))
        self.state.require(binary("<=", term, constant(limit)))
        return self.typed(term, type_)

    def _require(self, test: Term, check: Node, name: str) -> None:
        """A check that returns a status refuses nothing, unless the caller looks at that."""
        state, given = self.state, shapes.arguments(check)
        # The parser is not shown a `return` among a macro's arguments.
        is_returned = check.file.text(check.start, given[-1].start).rstrip().endswith("return")
        if given[1:] and (is_returned or self.lists("checks.returning", name)):
            mark = state.mark()
            state.assume(terms.negation(test))
            self.returned(given[-1] if is_returned else given[1], check)
            state.rewind(mark)
        state.require(test)

    def _may_leave(self, macro: Symbol) -> bool:
        """One that only prints is no check, whatever it is called."""
        found = _WAY_OUT.findall(macro.value)
        return "(" not in macro.value or not all(self.lists("functions.printing", e) for e in found)


def _condition_among(given: list[Node]) -> Node:
    """A check's first argument, or its second if only that compares: `REQUIRES(context, n < m)`."""
    tests = (each for each in given[:2] if shapes.unparenthesized(each).operator in _TESTING)
    return next(tests, given[0]) if given[0].kind == "identifier" else given[0]
