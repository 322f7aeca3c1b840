"""The 32-bit arithmetic of one expression, as a fix must see it: its extent, and what wraps."""

from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.destinations import Flow
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_OPERATIONS = frozenset(
    {"binary_expression", "parenthesized_expression", "conditional_expression", "unary_expression"}
)
_SCRAMBLER = 2**16


class Overflows:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._estimates = facts.provider(Estimates)
        self._flow = facts.provider(Flow)
        self._broken = self._estimates.broken
        self._wrapping: dict[Node, bool] = {}
        self._tops: dict[Node, Node] = {}

    def is_narrow_product(self, node: Node) -> bool:
        is_product = node.operator in ("*", "<<") and node.kind == "binary_expression"
        return is_product and self._facts.type_of(node).is_narrow

    def wraps(self, node: Node) -> bool:
        """Whether it is a 32-bit product that plausible input overflows."""
        if node not in self._wrapping:
            self._wrapping[node] = self.is_narrow_product(node) and self._exceeds(node)
        return self._wrapping[node]

    def _exceeds(self, product: Node) -> bool:
        value = self._estimates.value(product)
        if value.fits(INT):
            return False
        if value.exceeds(INT):
            return True
        # Only the callers show that it is large, so the largest products of the site are taken.
        outer = product
        while (
            outer not in self._broken
            and outer.parent
            and (
                outer.parent.operator in ("+", "-")
                or outer.parent.kind == "parenthesized_expression"
            )
        ):
            outer = outer.parent
        if outer not in self._broken:
            parent = shapes.with_parentheses(outer).parent
            return bool(
                parent
                and value.kind > Kind.BLOCK
                and parent.operator == "*"
                and self.wraps(parent)
                and not self._estimates.value(parent).exceeds(INT)
            )
        return value.kind > Kind.CONSTANT

    def is_thread_product(self, node: Node) -> bool:
        """A block's number, or the number of blocks, times the work of one block."""
        kinds = sorted(self._estimates.value(operand).kind for operand in node.children)
        return kinds[-1] == Kind.GRID and kinds[0] <= Kind.BLOCK

    def top(self, node: Node) -> Node:
        """The whole of the 32-bit arithmetic that `node` is a part of."""
        path = []
        while node not in self._tops and node.parent and self._flow.passes_to_parent(node):
            if not self._facts.type_of(node.parent).is_narrow:
                break
            path.append(node)
            node = node.parent
        top = self._tops.get(node, node)
        self._tops.update(dict.fromkeys(path, top))
        return top

    def parts(self, top: Node) -> list[Node]:
        """The operators and operands of that arithmetic, outermost first."""
        found = [top]
        for node in found:
            if node.kind in _OPERATIONS:
                found += [child for child in node.children if self._flow.passes_to_parent(child)]
        return found

    def first_to_wrap(self, top: Node) -> list[Node]:
        """The products in it that wrap although their own operands do not."""
        wrapping = filter(self.wraps, self.parts(top))
        return [product for product in wrapping if not any(map(self.wraps, product.children))]

    def wraps_on_purpose(self, top: Node) -> bool:
        """Whether it mixes bits, as a hash or a random generator does."""
        literals = (shapes.integer_literal(part) for part in self.parts(top))
        is_scrambled = any(each and each[0] > _SCRAMBLER and each[0] % 2 for each in literals)
        return is_scrambled or any(part.operator == "^" for part in self.parts(top))

    def is_index_type(self, name: str) -> bool:
        return self._facts.profile.lists("names.index_types", snake_case(name))
