"""Restates a kernel's expression in the terms of one of its launches."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from cpprewrite.rewrite.checks.effects import is_pure
from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.launches import AXES, Launch, is_dim3_construction
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.typer import GRID_VARIABLES
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# A sum of products of host expressions.
Polynomial = list[list[Node]]
_MAX_ADDENDS = 4
_MAX_DEPTH = 12


class LaunchBounds:
    """Gives host code, evaluated in 64 bits, for an upper bound. Raises where there is none."""

    def __init__(self, facts: Facts, kernel: Node, launch: Launch) -> None:
        self._facts = facts
        self._kernel = kernel
        self._launch = launch
        self._followed: list[Variable] = []

    def sum(self, terms: tuple[Node, ...]) -> str:
        return self._text(self._of_all(terms))

    def exact(self, node: Node) -> str:
        """For an expression that is the same in every thread."""
        if re.search("|".join(GRID_VARIABLES), node.code):
            raise CannotFix("it differs between threads")
        return self.sum((node,))

    def largest(self, sums: Iterable[tuple[Node, ...]]) -> list[str]:
        """A bound for each sum, less those that another of them covers."""
        bounds = sorted(map(self._of_all, sums), key=len, reverse=True)
        kept: list[Polynomial] = []
        for bound in bounds:
            if not any(_addends(bound) <= _addends(other) for other in kept):
                kept.append(bound)
        return [self._text(bound) for bound in kept]

    def _text(self, bound: Polynomial) -> str:
        leading, *rest = bound
        return " + ".join([self._product(leading, bool(rest)), *map(self._product, rest)])

    def _product(self, factors: list[Node], leads_sum: bool = False) -> str:
        factors = sorted(factors, key=lambda factor: factor.kind == "number_literal")
        texts = [_operand_text(factor) for factor in factors]
        is_wide = any(self._facts.type_of(factor).is_wide for factor in factors[:2])
        if (len(factors) > 1 or leads_sum) and not is_wide:
            first = shapes.one_line(shapes.unparenthesized(factors[0]).text)
            texts[0] = f"static_cast<int64_t>({first})"
        return " * ".join(texts)

    def _of_all(self, terms: Iterable[Node]) -> Polynomial:
        return [addend for term in terms for addend in self._of(term)]

    def _of(self, use: Node) -> Polynomial:
        node = self._facts.typer.expanded(shapes.unparenthesized(use))
        if cast := shapes.as_cast(node):
            return self._of(cast.operand)
        if node.kind == "binary_expression":
            return self._operation(node)
        if node.kind == "field_expression" and node.children[0].code in GRID_VARIABLES:
            return [[self._axis(node)]]
        if shapes.callee_name(node).lower() == "min":
            return self._first_known(node, reversed(shapes.arguments(node)))
        if variable := self._facts.variable(node):
            return self._variable(variable, node)
        if parameter := self._facts.typer.template_parameter(node):
            position = shapes.template_parameters(self._kernel).index(parameter)
            if given := shapes.template_arguments(self._launch.call)[position : position + 1]:
                return [given]
        elif node.kind == "number_literal" or self._is_shared_constant(node):
            return [[node]]
        raise _unknown(node)

    def _variable(self, variable: Variable, use: Node) -> Polynomial:
        is_fixed = not variable.writes and not variable.twins
        arguments = self._launch.arguments or []
        if is_fixed and variable.is_parameter and variable.position < len(arguments):
            return [[self._argument(arguments[variable.position])]]
        if variable in self._followed or len(self._followed) > _MAX_DEPTH:
            raise _unknown(use)
        self._followed.append(variable)
        try:
            first = [variable.initializer] if is_fixed and variable.initializer else []
            return self._first_known(use, [*self._limits(use), *first])
        finally:
            self._followed.pop()

    def _limits(self, use: Node) -> Iterator[Node]:
        return (bound for bound, _ in self._facts.provider(Estimates).bounds_above(use))

    def _first_known(self, node: Node, bounds: Iterable[Node]) -> Polynomial:
        for bound in bounds:
            try:
                return self._of(bound)
            except CannotFix:
                continue
        raise _unknown(node)

    def _is_shared_constant(self, node: Node) -> bool:
        symbols = self._facts.typer.symbols_of(node) if node.kind == "identifier" else []
        is_constant = bool(symbols) and all(symbol.value for symbol in symbols)
        return is_constant and node.file is self._launch.call.file

    def _operation(self, node: Node) -> Polynomial:
        left, right = node.children
        if node.operator in ("-", "/", ">>"):
            return self._of(left)
        if node.operator == "%":
            return self._of(right)
        if node.operator == "*":
            bound = [a + b for a in self._of(left) for b in self._of(right)]
        elif node.operator == "+":
            bound = self._of_all(_without_lane(left, right))
        else:
            raise _unknown(node)
        if len(bound) > _MAX_ADDENDS:
            raise CannotFix(f"the bound of {shapes.quoted(node)} is too long to read")
        return bound

    def _axis(self, access: Node) -> Node:
        is_grid = access.children[0].code in ("blockIdx", "gridDim")
        given, name = self._launch.grid if is_grid else self._launch.block, shapes.name_of(access)
        if given.kind == "identifier" and self._facts.type_of(given).name == "dim3":
            member = self._facts.typer.parse(f"{given.code}.{name}", "")
            assert member is not None
            return member
        given = shapes.unparenthesized(given)
        is_listed = given.kind == "initializer_list" or is_dim3_construction(given)
        type_ = self._facts.type_of(given)
        is_number = type_.kind != "class" and (type_.is_known or given.kind == "binary_expression")
        if not is_listed and not is_number:
            raise CannotFix("the launch configuration is out of view")
        listed = given.children[-1] if is_dim3_construction(given) else given
        found = (listed.children if is_listed else [given])[AXES.index(name) :]
        return self._argument(found[0]) if found else self._facts.typer.parse("1", "") or given

    def _argument(self, node: Node) -> Node:
        name, lists = shapes.callee_name(node), self._facts.profile.lists
        if lists("checks.casts", name) or lists("checks.launch", name):
            node = shapes.arguments(node)[-1]
        if not is_pure(node, self._facts):
            raise CannotFix(f"{shapes.quoted(node)} cannot be evaluated twice")
        return node


def _without_lane(left: Node, right: Node) -> tuple[Node, ...]:
    """`blockIdx.x * blockDim.x + threadIdx.x` stays below the bound of its product alone."""
    for product, lane in ((left, right), (right, left)):
        axis = lane.code.removeprefix("threadIdx.")
        factors = set("".join(product.code.split()).strip("()").split("*"))
        if factors == {f"blockIdx.{axis}", f"blockDim.{axis}"}:
            return (product,)
    return left, right


def _addends(bound: Polynomial) -> Counter[tuple[str, ...]]:
    return Counter(tuple(sorted(factor.code for factor in factors)) for factors in bound)


def _operand_text(node: Node) -> str:
    text = shapes.one_line(node.text)
    return text if shapes.precedence(node) >= shapes.UNARY else f"({text})"


def _unknown(node: Node) -> CannotFix:
    return CannotFix(f"{shapes.quoted(node)} is not known at the launch")
