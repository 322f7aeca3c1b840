"""Expands a loop macro around the statement that follows it."""

from abc import ABC

from cpprewrite.semantics.graph.body import Demand
from cpprewrite.semantics.graph.conversions import Shared
from cpprewrite.semantics.graph.expansion import LOOP_BODY
from cpprewrite.semantics.graph.variables import Variables
from cpprewrite.semantics.project.symbols import Parameter, Symbol
from cpprewrite.semantics.typesys.scopes import macro_loop_arguments
from cpprewrite.semantics.typesys.types import words_of
from cpprewrite.syntax.tree import Node

_GRID_STRIDE_LOOP = (
    "for (TYPE i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)"
)


class LoopMacros(Variables, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        # The statements that follow the loop macros which are being expanded.
        self.loop_bodies: list[Node] = []

    def loop_macro(self, node: Node) -> bool:
        """One that the profile lists, but the project does not define, strides over the grid."""
        name = words_of(node.file.text(node.start, min(node.start + 200, node.end)))[0]
        macros = self.shared.expansions.definitions(name, node.file.path)
        if macros and self.with_body(macros[0], node, node.children[-1]):
            return True
        if not self.lists("syntax.loop_macros", name):
            return False
        names = ("i", "n", "TYPE")[: min(len(macro_loop_arguments(node)), 3)]
        text = _GRID_STRIDE_LOOP if "TYPE" in names else _GRID_STRIDE_LOOP.replace("TYPE", "int")
        if counts_wide := self.lists("functions.wide_loops", name):
            text = text.replace("= block", "= (int64_t)block")
        parameters = tuple(Parameter("", each, False) for each in names)
        usual = Symbol(
            name, "macro", "", 0, 0, value=text, parameters=parameters, flags=("function",)
        )
        known = len(self.body.sites)
        is_expanded = self.with_body(usual, node, node.children[-1])
        if counts_wide:
            self._count_in_64_bits(known, usual)
        return is_expanded

    def _count_in_64_bits(self, first_site: int, macro: Symbol) -> None:
        """The macro's own index is wide, so its copy need only hold the values below the bound."""
        sites, spelling = self.body.sites, self.shared.expansions.spelling
        kept = [e for e in sites[first_site:] if e.bound or spelling(e.node).macro is not macro]
        sites[first_site:] = kept
        for step in (
            e for e in kept[-1:] if e.demand is Demand.STEP and spelling(e.node).node is not e.node
        ):
            step.term = next((e for e in step.term.args if e.op == "carried"), step.term)

    def with_body(self, macro: Symbol, use: Node, body: Node) -> bool:
        block = self.shared.expansions.expand(macro, use, LOOP_BODY)
        if block:
            self.loop_bodies.append(body)
            self.statement(block)
            self.loop_bodies.pop()
        return block is not None
