"""Spells a value of the graph in a function's own variables, so that it cannot wrap."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cpprewrite.rewrite.checks import placement
from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.guarding.access import can_name_member
from cpprewrite.rewrite.guarding.readers import SizeReaders
from cpprewrite.rewrite.guarding.variables import Name, Variables
from cpprewrite.semantics.bounds.polynomials import Polynomial
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

SIZES = frozenset({"count", "span", "axis", "stride"})
_SUM, _PRODUCT, _ATOM = range(3)


class Spelled(NamedTuple):
    """A value as C++ text, with the variables that it reads.

    `tensor` is the variable that it is a size of, if it is no more than that.
    """

    text: str
    names: frozenset[Name] = frozenset()
    is_wide: bool = True
    binding: int = _ATOM
    tensor: str = ""
    is_count: bool = False
    # Whether it multiplies sizes that need not be those of one tensor.
    is_mixed: bool = False
    # The text without its casts, if it has any.
    plain: str = ""


class Scope:
    """The variables of one function, by the values that they hold."""

    def __init__(self, body: Body, facts: Facts, readers: SizeReaders) -> None:
        self._body, self._facts, self._readers = body, facts, readers
        self._variables = Variables(body, facts)
        self._operations: dict[Node, dict[Term, Spelled | None]] = {}

    def spell(self, term: Term, at: Node) -> Spelled | None:
        """Spells the term with the variables that are declared before `at`, if it can."""
        if term.op == "constant":
            return Spelled(str(term.data), is_wide=False) if term.data >= 0 else None
        if term.op in SIZES and not term.data:
            holder = self._variables.holding(term.args[0], at)
            if found := self._size(term.op, holder, at, term.args[1:]):
                return found
        counted = self._variables.counting(term, at) if term.op != "axis" else None
        if found := self._size("count", counted, at):
            return found
        if term not in self._operations.setdefault(at, {}):
            self._operations[at][term] = self._computed(term, at)
        return self._operations[at][term]

    def _computed(self, term: Term, at: Node) -> Spelled | None:
        if term.op in ("+", "-", "*"):
            forms = (
                self._polynomial(Polynomial.of(term), at),
                self._variable(term, at),
                self._operation(term, at),
            )
            return min(filter(None, forms), key=_plainness, default=None)
        if found := self._variable(term, at):
            return found
        if term.op == "/":
            is_constant = (term.args[1].number or 0) > 0
            return self._operation(term, at) if is_constant else self._quotient(term, at)
        return self._member(term, at)

    def _quotient(self, term: Term, at: Node) -> Spelled | None:
        """Spells it for the place just before the code's own division, as the divisor may be 0."""
        exact, values = self._facts.provider(Summaries), self._body.values
        divisions = (e for e in at.walk() if e.operator == "/" and e in values)
        own = next((each for each in divisions if exact[values[each][0]] is term), None)
        statement = own and placement.statement_for(own, own, self._facts)
        block = statement.parent if statement else None
        found = self._operation(term, at)
        if not (statement and block and found) or block.kind != "compound_statement":
            return None
        names = (each._replace(block=block, since=statement.start) for each in found.names)
        return found._replace(names=frozenset(names))

    def _operation(self, term: Term, at: Node) -> Spelled | None:
        operands = [found for each in term.args if (found := self.spell(each, at))]
        if term.op in "+*":
            operands.sort(key=_written_first)
        return self._joined(term.op, operands) if len(operands) == 2 else None

    def _variable(self, term: Term, at: Node) -> Spelled | None:
        name = self._variables.holding(term, at)
        type_ = name and self._facts.typer.variable_type(name.variable)
        if not name or not type_ or not type_.is_integer:
            return None
        return Spelled(name.variable.name, frozenset([name]), type_.is_wide)

    def _object(self, name: Name | None, at: Node) -> tuple[Spelled, str] | None:
        """Spells an object, and the operator that reaches its members."""
        if name is None:
            return None
        variable = name.variable
        is_indirect = self._facts.typer.variable_type(variable).pointers or re.search(
            r"[Oo]ptional|_ptr\b", variable.spelling
        )
        # An optional input may be absent, and its size must not be asked then.
        if is_indirect:
            block = _block_that_dereferences(variable, at)
            if block is None:
                return None
            name = name._replace(block=block) if name.block.contains(block) else name
        return Spelled(variable.name, frozenset([name])), "->" if is_indirect else "."

    def _size(
        self, op: str, name: Name | None, at: Node, rest: tuple[Term, ...] = ()
    ) -> Spelled | None:
        holder = self._object(name, at)
        form = holder and name and self._readers.form(op, name.variable)
        if not holder or not form or any(each.op != "constant" for each in rest):
            return None
        if rest and name and not self._variables.keeps_its_axes(name):
            return None
        tensor, arrow = holder
        form = form.replace("{tensor}.", "{tensor}" + arrow)
        is_handed_over = arrow == "->" and op == "span"
        text = form.format(
            tensor="*" * is_handed_over + tensor.text, position=rest[0].data if rest else ""
        )
        return tensor._replace(text=text, tensor=tensor.text, is_count=op == "count")

    def _member(self, term: Term, at: Node) -> Spelled | None:
        is_member = term.op in ("field", "length")
        held = self._variables.holding(term.args[0], at) if is_member else None
        holder = self._object(held, at)
        if held is None or holder is None:
            return None
        type_ = self._facts.typer.variable_type(held.variable)
        member = "size" if term.op == "length" else term.data[0]
        if not can_name_member(type_, member, at, self._facts):
            return None
        owner, arrow = holder
        if term.op == "length":
            return owner._replace(text=f"{owner.text}{arrow}size()", tensor=owner.text)
        is_wide = 2**32 < term.data[1] < 2**64
        return owner._replace(text=f"{owner.text}{arrow}{member}", is_wide=is_wide)

    def _polynomial(self, polynomial: Polynomial, at: Node) -> Spelled | None:
        products = []
        for monomial, coefficient in polynomial.items():
            if any(each.op in ("+", "-", "*") for each in monomial):
                return None
            factors = [found for each in monomial if (found := self.spell(each, at))]
            if len(factors) < len(monomial):
                return None
            factors.sort(key=_written_first)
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
        forms = [
            "({})" if each.binding < binding + bool(position) else "{}"
            for position, each in enumerate(operands)
        ]
        pairs = list(zip(forms, operands, strict=True))
        texts = [form.format(each.text) for form, each in pairs]
        plain = f" {op} ".join(form.format(each.plain or each.text) for form, each in pairs)
        is_wide = any(each.is_wide for each in operands[:2]) and op != "/"
        if not is_wide and op != "/":
            file = self._body.function.file
            wide = spelling.style_of(file).prefix + "int64_t"
            texts[0] = spelling.cast_text(file, wide, operands[0].text)
        owners = {each.tensor for each in operands if each.names}
        tensor = next(iter(owners)) if len(owners) == 1 else ""
        is_apart = not tensor and sum(bool(each.names) for each in operands) > 1
        text = f" {op} ".join(texts)
        return Spelled(
            text,
            frozenset().union(*(each.names for each in operands)),
            op != "/" or operands[0].is_wide,
            binding,
            tensor,
            is_mixed=any(each.is_mixed for each in operands) or (op == "*" and is_apart),
            plain=plain * (plain != text),
        )


def _block_that_dereferences(variable: Variable, at: Node) -> Node | None:
    """The widest block around `at` that always reads through it, and never tests its presence."""
    uses = [use.parent for use in variable.uses if use.parent and use is not variable.node]
    tests = [
        use
        for use in uses
        if use.kind in ("condition_clause", "unary_expression", "conditional_expression")
        or use.operator in ("==", "!=", "&&", "||")
        or shapes.name_of(use) == "has_value"
    ]
    reads = (use for use in uses if use.kind == "field_expression" or use.operator == "*")
    return widest_block_reading(reads, at, without=tests)


def widest_block_reading(
    reads: Iterable[Node], at: Node, without: Sequence[Node] = ()
) -> Node | None:
    """The widest block around `at` that always runs one of `reads`, and holds none of `without`."""
    blocks = (
        statement.parent
        for read in reads
        if (statement := shapes.statement_of(read)) and not shapes.is_conditional(read, statement)
    )
    around = (
        each
        for each in blocks
        if each and each.kind == "compound_statement" and each.contains(at)
        if not any(map(each.contains, without))
    )
    return min(around, key=lambda block: block.start, default=None)


def _plainness(spelled: Spelled) -> tuple[int, int]:
    return sum(name.may_wrap for name in spelled.names), len(spelled.text)


def _written_first(spelled: Spelled) -> tuple[object, ...]:
    """Sort key for operands: a 64-bit one first, which spares a cast, and constants last."""
    starts = [name.variable.node.start for name in spelled.names]
    return not starts, not spelled.is_wide, min(starts, default=0), spelled.text
