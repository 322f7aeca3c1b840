"""Models the libraries' arithmetic: minima, rounding, logarithms and accumulations."""

import re
from abc import ABC, abstractmethod

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Demand, Value
from cpprewrite.semantics.graph.conversions import (
    INT_LIMIT,
    UINT_LIMIT,
    ceiling_of,
    is_wide,
)
from cpprewrite.semantics.graph.tensors import Tensors
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, constant, make
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.types import BOOL
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_SAFE_COMPARISONS = {
    "cmp_less": "<",
    "cmp_less_equal": "<=",
    "cmp_greater": ">",
    "cmp_greater_equal": ">=",
    "cmp_equal": "==",
    "cmp_not_equal": "!=",
}
_LEADING_ZEROS = re.compile(r"__(?:builtin_)?clz(l{0,2})")
_LOGARITHMS = ("log2", "log2f")


class Numerics(Tensors, ABC):
    @abstractmethod
    def argument(self, node: Node) -> Value: ...

    def selection(self, node: Node, name: str, given: list[Node]) -> Value:
        type_ = self.typer.type_of(node)
        given = given[0].children or given if given[0].kind == "initializer_list" else given
        values = [self.open(each) for each in given]
        if not type_.is_known:
            type_ = next((value.type for value in values if is_wide(value.limit)), type_)
        found = [
            self.convert(value, type_, each) for value, each in zip(values, given, strict=True)
        ]
        first = found[0].term
        if name == "abs":
            term = binary("max", first, binary("-", ZERO, first))
        elif name == "clamp" and len(found) == 3:
            term = binary("min", binary("max", first, found[1].term), found[2].term)
        else:
            term = terms.folded("min" if "min" in name else "max", (each.term for each in found))
        return self.shallow(next((v for v in found if v.limit), found[0])._replace(term=term), node)

    def mathematics(self, node: Node, name: str, given: list[Node]) -> Value | None:
        if name.removesuffix("f") in ("ceil", "floor", "round"):
            value = self.value(given[0])
            term = value.term
            is_logarithm = shapes.callee_name(shapes.unparenthesized(given[0])) in _LOGARITHMS
            if is_logarithm and "ceil" in name and (whole := _argument_of_logarithm(term)):
                term = binary("doublings", whole, ONE)
            if term.op == "ratio":
                term = binary("/", *term.args) if "floor" in name else terms.rounded_up(*term.args)
            return Value(term, value.type if value.limit is None else types.DOUBLE)
        if len(given) == 1 and (found := self._bits(node, name, given[0])):
            return found
        if name == "pow" and len(given) == 2:
            base, power = (self.value(each).term.number for each in given)
            is_known = base is not None and power is not None and 0 <= power <= 64
            return Value(
                constant(pow(base or 0, power or 0)) if is_known else self.unique(node),
                types.DOUBLE,
            )
        if name in _SAFE_COMPARISONS and len(given) == 2:
            return Value(self.compare(_SAFE_COMPARISONS[name], *given), BOOL, ONE)
        if name == "in_range" and (written := shapes.template_arguments(node)):
            limit = self.limit_of(self.typer.written_type(written[0]))
            return (
                Value(binary("<=", self.value(given[0]).term, limit), BOOL, ONE) if limit else None
            )
        if name in ("__builtin_mul_overflow", "__builtin_add_overflow") and len(given) == 3:
            exact = binary(
                "*" if "mul" in name else "+", *(self.value(each).term for each in given[:2])
            )
            limit = self.limit_of(self.typer.element_type(given[2]))
            if given[2].kind == "pointer_expression":
                self.put(given[2].children[0], exact)
            return Value(binary("<", limit, exact), BOOL, ONE) if limit else None
        if name in ("accumulate", "reduce") and len(given) >= 3:
            return self._accumulation(node, given)
        if name.endswith("counting_iterator") and len(given) == 1:
            return self.counting(given[0], shapes.template_arguments(node))
        return None

    def _bits(self, node: Node, name: str, given: Node) -> Value | None:
        """For the functions that find the highest bit. A logarithm is rounded down."""
        counted = _LEADING_ZEROS.fullmatch(name)
        is_known = counted or name in (*_LOGARITHMS, "bit_width", "bit_ceil")
        if not is_known or not self.typer.type_of(given).is_integer or self.is_projects(node):
            return None
        value = self.argument(given)
        if name == "bit_ceil":
            return value._replace(term=binary("doubled", value.term, ONE))
        length = terms.bit_length(value.term)
        if name in _LOGARITHMS:
            return Value(binary("-", length, ONE), types.DOUBLE)
        zeros = binary("-", constant(64 if counted and counted[1] else 32), length)
        return self.typed(zeros if counted else length, types.INT)

    def counting(self, seed: Node, written: list[Node]) -> Value:
        """An iterator that counts in the type of its first value."""
        value = self.value(seed)
        limit = self.limit_of(self.typer.written_type(written[0])) if written else value.limit
        if limit is None or limit.op != "constant" or limit.data < INT_LIMIT.data:
            return Value(self.unique(seed))
        return Value(make("counting", value.term, terms.unknown("", limit.data, seed)))

    def _accumulation(self, node: Node, given: list[Node]) -> Value:
        items, _, seed, *_ = (self.value(each) for each in given)
        container = shapes.receiver(given[0]) if given[0].kind == "call_expression" else None
        item = self.limit_of(self.typer.element_type(container or given[0]))
        each = objects.element(items.term, self.unique(node), ceiling_of(item))
        is_product = len(given) > 3 and ("multipl" in given[3].code or "*" in given[3].code)
        total = make("total", seed.term, each, self.unique(node), data="*" if is_product else "+")
        for limit in (seed.limit, *map(self._operand_limit, given[3:4])):
            if limit is INT_LIMIT or limit is UINT_LIMIT:
                return seed._replace(term=self.fitted(Demand.SEED, node, total, limit))
        return seed._replace(term=total)

    def _operand_limit(self, operation: Node) -> Term | None:
        """That of what `multiplies<int>()` or a lambda takes the running total as."""
        head = operation.children[:-1]
        written = next((n for each in head for n in each.walk() if n.role == "type"), None)
        return self.limit_of(self.typer.written_type(written)) if written else None


def _argument_of_logarithm(term: Term) -> Term | None:
    """The `n` whose bit length, less one, the term is."""
    is_logarithm = term.op == "-" and term.args[0].op == "doublings"
    return binary("-", term.args[0].args[0], ONE) if is_logarithm else None
