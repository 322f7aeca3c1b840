"""Restates a kernel's expression in the terms of one of its launches."""

import re

from cpprewrite.rewrite.checks import is_pure
from cpprewrite.rewrite.fix import CannotFix
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.launches import AXES, Launch, Launches
from cpprewrite.semantics.typer import GRID_VARIABLES
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class LaunchBounds:
    """Gives host code, evaluated in 64 bits, for an upper bound. Raises where there is none."""

    def __init__(self, facts: Facts, kernel: Node, launch: Launch) -> None:
        self._facts = facts
        self._kernel = kernel
        self._launch = launch

    def sum(self, terms: tuple[Node, ...]) -> str:
        addends = [addend for term in terms for addend in self._addends(term)]
        texts = [
            self._product(factors, len(addends) > 1 and index == 0)
            for index, factors in enumerate(addends)
        ]
        return " + ".join(texts)

    def exact(self, node: Node) -> str:
        """For an expression that is the same in every thread."""
        if re.search("|".join(GRID_VARIABLES), node.code):
            raise CannotFix("it differs between threads")
        return self.sum((node,))

    def _product(self, factors: list[Node], leads_sum: bool) -> str:
        factors = sorted(factors, key=lambda factor: factor.kind == "number_literal")
        texts = [self._host_text(factor) for factor in factors]
        is_wide = any(self._facts.type_of(factor).is_wide for factor in factors[:2])
        if (len(factors) > 1 or leads_sum) and not is_wide:
            first = shapes.one_line(shapes.unparenthesized(factors[0]).text)
            texts[0] = f"static_cast<int64_t>({first})"
        return " * ".join(texts)

    def _host_text(self, node: Node) -> str:
        text = shapes.one_line(node.text)
        return text if shapes.precedence(node) >= shapes.UNARY else f"({text})"

    def _addends(self, node: Node) -> list[list[Node]]:
        """A sum of products of host expressions."""
        node = self._facts.typer.expanded(shapes.unparenthesized(node))
        if cast := shapes.as_cast(node):
            return self._addends(cast.operand)
        if node.kind == "binary_expression":
            return self._operation(node)
        if node.kind == "field_expression" and node.children[0].code in GRID_VARIABLES:
            return [[self._axis(node)]]
        variable = self._facts.variable(node)
        if variable and not variable.writes and not variable.twins:
            if variable.is_parameter and variable.position < len(self._launch.arguments or ()):
                return [[self._argument((self._launch.arguments or [])[variable.position])]]
            if variable.initializer:
                return self._addends(variable.initializer)
        if parameter := self._facts.typer.template_parameter(node):
            position = shapes.template_parameters(self._kernel).index(parameter)
            if given := shapes.template_arguments(self._launch.call)[position : position + 1]:
                return [given]
        elif not variable and (node.kind == "number_literal" or self._is_shared_constant(node)):
            return [[node]]
        raise CannotFix(f"{shapes.quoted(node)} is not known at the launch")

    def _is_shared_constant(self, node: Node) -> bool:
        symbols = self._facts.typer.symbols_of(node) if node.kind == "identifier" else []
        return (
            bool(symbols) and all(s.value for s in symbols) and node.file is self._launch.call.file
        )

    def _operation(self, node: Node) -> list[list[Node]]:
        left, right = node.children
        if node.operator in ("-", "/", ">>"):
            return self._addends(left)
        if node.operator == "*":
            return [a + b for a in self._addends(left) for b in self._addends(right)]
        if node.operator != "+":
            raise CannotFix(f"{shapes.quoted(node)} has no bound at the launch")
        for product, lane in ((left, right), (right, left)):
            axis = lane.code.removeprefix("threadIdx.")
            if set(product.code.replace(" ", "").strip("()").split("*")) == {
                f"blockIdx.{axis}",
                f"blockDim.{axis}",
            }:
                return self._addends(product)
        return self._addends(left) + self._addends(right)

    def _axis(self, access: Node) -> Node:
        is_grid = access.children[0].code in ("blockIdx", "gridDim")
        given, name = self._launch.grid if is_grid else self._launch.block, shapes.name_of(access)
        if given.kind == "identifier" and self._facts.type_of(given).name == "dim3":
            member = self._facts.typer.parse(f"{given.code}.{name}", "")
            assert member is not None
            return member
        axes = self._facts.provider(Launches).axes(given, "grid")
        if axes is None or any(axis.holder for axis in axes):
            raise CannotFix("the launch configuration is out of view")
        found = [axis.value for axis in axes if AXES[axis.position] == name]
        return self._argument(found[0]) if found else self._facts.typer.parse("1", "") or given

    def _argument(self, node: Node) -> Node:
        name, lists = shapes.callee_name(node), self._facts.profile.lists
        if lists("checks.casts", name) or lists("checks.launch", name):
            node = shapes.arguments(node)[-1]
        if not is_pure(node, self._facts):
            raise CannotFix(f"{shapes.quoted(node)} cannot be evaluated twice")
        return node
