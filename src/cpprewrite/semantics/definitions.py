"""Which expression a variable stands for at a use, and what bounds a loop's counter."""

from bisect import bisect_left

from cpprewrite.semantics.conditions import is_conditional, key_of
from cpprewrite.semantics.guards import is_changed_between
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_COPIES = 8


class Definitions:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._only_read: dict[Variable, bool] = {}

    def definition(self, node: Node) -> Node:
        """What `node` stands for, looking through casts and variables that never change."""
        for _ in range(_MAX_COPIES):
            node = shapes.unparenthesized(node)
            variable = self.facts.variable(node)
            if cast := shapes.as_cast(node):
                node = cast.operand
            elif variable and variable.initializer and not (variable.writes or variable.twins):
                node = variable.initializer
            else:
                break
        return node

    def tensor_of(self, axis: Node) -> str:
        """`t` for `t.size(0)`, and for `dims[0]` where `dims` is an unchanged `t.dims()`."""
        shape = (
            self.facts.variable(axis.children[0]) if axis.kind == "subscript_expression" else None
        )
        if shape and shape.initializer and not shape.twins and self._is_only_read(shape):
            axis = shape.initializer
        return key_of(axis).partition(".")[0]

    def _is_only_read(self, shape: Variable) -> bool:
        if shape not in self._only_read:
            holders = (use.parent for use in shape.uses)
            self._only_read[shape] = "const" in shape.spelling or all(map(_reads_shape, holders))
        return self._only_read[shape]

    def remainder_divisor(self, whole: Node, part: Node) -> Node | None:
        """`d` in `n - q * d`, where `q` is `n / d`."""
        part = shapes.unparenthesized(part)
        if part.kind != "binary_expression" or part.operator != "*":
            return None
        for quotient, divisor in (part.children, part.children[::-1]):
            quotient = self.definition(quotient)
            if quotient.operator == "/" and quotient.kind == "binary_expression":
                operands = [key_of(shapes.unparenthesized(n)) for n in quotient.children]
                if operands == [key_of(whole), key_of(shapes.unparenthesized(divisor))]:
                    return divisor
        return None

    def undivided(self, product: Node) -> Node | None:
        """`n` in `q * d`, where `q` is `n / d` or counts up to that."""
        for quotient, divisor in (product.children, product.children[::-1]):
            counter = self.facts.variable(quotient)
            if counter and len(counter.writes) == 1:
                quotient = self.loop_bound(counter, counter.writes[0]) or quotient
            quotient = self.definition(quotient)
            if quotient.operator == "/" and quotient.kind == "binary_expression":
                whole, part = quotient.children
                if key_of(part) == key_of(divisor) != "":
                    return whole
        return None

    def is_rejoined(self, node: Node) -> bool:
        """Whether it is `q * d + r` for `q = n / d` and `r = n % d`, which makes it `n`."""
        if node.kind != "binary_expression" or node.operator != "+":
            return False
        for product, rest in (node.children, node.children[::-1]):
            remainder = self.definition(rest)
            if remainder.kind == "binary_expression" and remainder.operator == "%":
                whole, divisor = map(shapes.unparenthesized, remainder.children)
                found = self.remainder_divisor(whole, product)
                if found and key_of(shapes.unparenthesized(found)) == key_of(divisor):
                    return self._is_steady(remainder)
        return False

    def _is_steady(self, expression: Node) -> bool:
        """Whether nothing in its block changes one of its variables."""
        block = expression.enclosing("compound_statement") or expression
        variables = filter(None, map(self.facts.variable, expression.walk()))
        return not any(block.contains(write) for each in variables for write in each.writes)

    def loop_bound(self, counter: Variable, write: Node) -> Node | None:
        """What the condition of the loop that `write` advances keeps `counter` below."""
        loop = write.enclosing(*shapes.LOOPS)
        pending = [condition] if loop and (condition := loop.field("condition")) else []
        while pending:
            test = shapes.unparenthesized(pending.pop())
            if test.kind == "binary_expression" and test.operator == "&&":
                pending += test.children[::-1]
            elif test.kind == "binary_expression" and test.operator in shapes.COMPARISONS - {"=="}:
                sides = test.children[::-1] if ">" in test.operator else test.children
                low = shapes.unparenthesized(sides[0])
                # `1 << bits < n` keeps `bits` far below `n`.
                if self.mentions(low.children[0] if low.operator == "<<" else low, counter):
                    return sides[-1]
        return None

    def mentions(self, expression: Node, variable: Variable) -> bool:
        return any(self.facts.variable(node) is variable for node in expression.walk())


def reaching_definition(variable: Variable, use: Node) -> Node | None:
    """The value of the one definition that reaches `use`, if only one does."""
    if variable.twins or variable.is_address_taken:
        return None
    writes = variable.writes
    index = bisect_left(writes, use.start, key=lambda write: write.start)
    while index and writes[index - 1].end > use.start:
        index -= 1
    if index == 0:
        return variable.initializer if _still_has_first_value(variable, use) else None
    write = writes[index - 1]
    statement = shapes.statement_of(write)
    block = statement.parent if statement else None
    if write.operator != "=" or statement is None or block is None:
        return None
    dominates = block.kind == "compound_statement" and block.contains(use)
    if not dominates or is_conditional(write, statement):
        return None
    return None if is_changed_between(variable, write.end, use) else write.children[-1]


def _still_has_first_value(variable: Variable, use: Node) -> bool:
    loop = use.enclosing(*shapes.LOOPS, "lambda_expression")
    comes_round = loop is not None and loop.start > variable.node.start
    if comes_round or variable.scope.kind in shapes.LOOPS:
        return False
    return not is_changed_between(variable, variable.node.end, use)


def returned_expressions(function: Node) -> list[Node]:
    return [
        node.children[0]
        for node in function.walk()
        if node.kind == "return_statement"
        and node.children
        and node.enclosing(*shapes.FUNCTIONS) is function
    ]


def _reads_shape(holder: Node | None) -> bool:
    """`dims[i]` as a value, or `dims.size()`."""
    if holder is None or holder.parent is None:
        return False
    if holder.kind != "subscript_expression":
        return holder.kind == "field_expression" and shapes.name_of(holder) == "size"
    user = holder.parent
    is_written = user.kind == "assignment_expression" and holder.role == "left"
    return not is_written and user.kind not in ("update_expression", "pointer_expression")
