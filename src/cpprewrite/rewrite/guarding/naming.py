"""Spells a value of the graph in a function's own variables, so that it cannot wrap."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cpprewrite.rewrite.checks import parallel
from cpprewrite.rewrite.edits import spelling
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Demand
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

SIZES = frozenset({"count", "span", "axis", "stride"})
# How a size is read: given its operation, a format with `{tensor}` and `{position}`, or nothing.
Readers = Callable[[str], str]
_SUM, _PRODUCT, _ATOM = range(3)


class Name(NamedTuple):
    """A variable that keeps its first value up to the node `until`."""

    variable: Variable
    until: Node | None


class Spelled(NamedTuple):
    """`tensor` is the variable that it is a size of, if it is no more than that."""

    text: str
    names: frozenset[Name] = frozenset()
    is_wide: bool = True
    binding: int = _ATOM
    tensor: str = ""


class Scope:
    """The variables of one function, by the values that they hold."""

    def __init__(self, body: Body, facts: Facts, readers: Readers) -> None:
        self._body, self._facts, self._readers = body, facts, readers
        self._names: dict[Term, list[Name]] = {}
        exact = facts.provider(Summaries)
        for node, given in body.held.items():
            variable = facts.variable(node) if node.file is body.function.file else None
            if variable is None or not self._is_usable(variable) or _may_have_wrapped(given[0][0]):
                continue
            first = exact[given[0][0]]
            if first.op == "constant" or first.varies:
                continue
            is_steady = all(exact[term] is first for term, _ in given)
            until = None if is_steady else self._first_change(variable)
            if is_steady or until:
                self._names.setdefault(first, []).append(Name(variable, until))
        # A new tensor's count is a product of its axes in the graph.
        self._allocated = {
            objects.count(term): term for term in reversed(self._names) if term.op == "tensor"
        }

    def _is_usable(self, variable: Variable) -> bool:
        node = variable.node
        if variable.is_parameter:
            return variable.scope is self._body.function
        return (
            variable.initializer is not None
            and variable.scope.kind == "compound_statement"
            and variable.declaration.parent is variable.scope
            and not self._facts.on_device(node)
            and not parallel.regions_around(node)
        )

    def _first_change(self, variable: Variable) -> Node | None:
        lists = self._facts.profile.lists
        resized = [
            use
            for use in variable.uses
            if use.parent and lists("tensors.resizing", shapes.name_of(use.parent))
        ]
        return min([*variable.writes, *resized], key=lambda node: node.start, default=None)

    def spell(self, term: Term, at: Node) -> Spelled | None:
        """With the variables that are declared before `at`."""
        if term.op == "constant":
            return Spelled(str(term.data), is_wide=False) if term.data >= 0 else None
        if term.op in SIZES and (found := self._size(term.op, term.args[0], term.args[1:], at)):
            return None if term.data else found
        tensor = self._allocated.get(term) if term.op == "*" else None
        if tensor and (found := self._size("count", tensor, (), at)):
            return found
        if found := self._variable(term, at):
            return found
        if term.op in ("+", "-", "*"):
            return self._polynomial(Polynomial.of(term), at)
        if term.op == "/" and (term.args[1].number or 0) > 0:
            dividend = self.spell(term.args[0], at)
            return dividend and self._joined("/", [dividend, Spelled(str(term.args[1].data))])
        return self._member(term, at)

    def _name(self, term: Term, at: Node) -> Name | None:
        visible = (
            name
            for name in self._names.get(term, ())
            if name.variable.scope.contains(at) and name.variable.declaration.end <= at.start
        )
        return next(visible, None)

    def _variable(self, term: Term, at: Node) -> Spelled | None:
        name = self._name(term, at)
        type_ = name and self._facts.typer.variable_type(name.variable)
        if not name or not type_ or not type_.is_integer:
            return None
        return Spelled(name.variable.name, frozenset([name]), type_.is_wide)

    def _object(self, term: Term, at: Node) -> tuple[Spelled, str] | None:
        """With the operator that reaches its members."""
        if name := self._name(term, at):
            type_ = self._facts.typer.variable_type(name.variable)
            is_indirect = type_.pointers or re.search(r"optional|_ptr\b", name.variable.spelling)
            # An optional input may be absent, and its size must not be asked then.
            if is_indirect and not self._is_dereferenced(name.variable, at):
                return None
            return Spelled(name.variable.name, frozenset([name])), "->" if is_indirect else "."
        return None

    def _is_dereferenced(self, variable: Variable, at: Node) -> bool:
        """Whether the function reads through it, and never asks if it is there."""
        uses = [use.parent for use in variable.uses if use.parent and use is not variable.node]
        is_tested = any(
            use.kind in ("condition_clause", "unary_expression", "conditional_expression")
            or use.operator in ("==", "!=", "&&", "||")
            or shapes.name_of(use) == "has_value"
            for use in uses
        )
        return not is_tested and any(use.kind == "field_expression" for use in uses)

    def _size(self, op: str, of: Term, rest: tuple[Term, ...], at: Node) -> Spelled | None:
        holder, form = self._object(of, at), self._readers(op)
        if not holder or not form or any(each.op != "constant" for each in rest):
            return None
        tensor, arrow = holder
        form = form.replace("{tensor}.", "{tensor}" + arrow)
        is_handed_over = arrow == "->" and op == "span"
        text = form.format(
            tensor="*" * is_handed_over + tensor.text, position=rest[0].data if rest else ""
        )
        return tensor._replace(text=text, tensor=tensor.text)

    def _member(self, term: Term, at: Node) -> Spelled | None:
        holder = self._object(term.args[0], at) if term.op in ("field", "length") else None
        if holder is None:
            return None
        owner, arrow = holder
        if term.op == "length":
            return owner._replace(text=f"{owner.text}{arrow}size()", tensor=owner.text)
        name, most = term.data
        return owner._replace(text=f"{owner.text}{arrow}{name}", is_wide=2**32 < most < 2**64)

    def _polynomial(self, polynomial: Polynomial, at: Node) -> Spelled | None:
        products = []
        for monomial, coefficient in polynomial.items():
            if any(each.op in ("+", "-", "*") for each in monomial):
                return None
            factors = [found for each in monomial if (found := self.spell(each, at))]
            if len(factors) < len(monomial):
                return None
            factors.sort(key=lambda each: (not each.is_wide, _declared_at(each), each.text))
            if abs(coefficient) != 1 or not factors:
                factors.append(Spelled(str(abs(coefficient)), is_wide=False))
            products.append((coefficient < 0, self._joined("*", factors)))
        products.sort(key=lambda each: (each[0], -len(each[1].text), each[1].text))
        if not products or products[0][0]:
            return None
        total = products[0][1]
        for is_subtracted, product in products[1:]:
            total = self._joined("-" if is_subtracted else "+", [total, product])
        return total

    def _joined(self, op: str, operands: list[Spelled]) -> Spelled:
        if len(operands) == 1:
            return operands[0]
        binding = _SUM if op in "+-" else _PRODUCT
        texts = [
            f"({each.text})" if each.binding < binding + bool(position) else each.text
            for position, each in enumerate(operands)
        ]
        is_wide = any(each.is_wide for each in operands[:2]) and op != "/"
        if not is_wide and op != "/":
            file = self._body.function.file
            wide = spelling.style_of(file).prefix + "int64_t"
            texts[0] = spelling.cast_text(file, wide, operands[0].text)
        owners = {each.tensor for each in operands if each.names}
        return Spelled(
            f" {op} ".join(texts),
            frozenset().union(*(each.names for each in operands)),
            op != "/" or operands[0].is_wide,
            binding,
            owners.pop() if len(owners) == 1 else "",
        )


def _declared_at(spelled: Spelled) -> int:
    return min((name.variable.node.start for name in spelled.names), default=0)


def _may_have_wrapped(raw: Term) -> bool:
    """A variable that holds a 32-bit product says nothing of the true one."""
    return raw.op != "tensor" and any(
        part.op == "fit" and part.data and part.data.demand is Demand.PRODUCT
        for part in terms.parts(raw)
    )
