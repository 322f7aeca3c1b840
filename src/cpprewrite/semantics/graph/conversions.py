"""C's integer types and conversions, and the obligations that they give rise to."""

import re
from typing import Protocol

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Demand, Role, Site, Use, Value
from cpprewrite.semantics.graph.destinations import Flow
from cpprewrite.semantics.graph.expansion import Expansions
from cpprewrite.semantics.graph.state import State
from cpprewrite.semantics.graph.terms import UNBOUNDED, Leaf, Term, binary, constant, make
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.standard_library import is_optional_number
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

INT_LIMIT, UINT_LIMIT = constant(types.INT.maximum), constant(types.UNSIGNED.maximum)
WIDE_LIMIT = constant(types.INT64.maximum)
DIM3 = Type("dim3", "class")
# Past this a float skips whole numbers.
_EXACT_IN_FLOAT = constant(2**24)
# A value that takes more steps to compute is unknown, which keeps the work linear.
_MAX_DEPTH = 60


class Shared(Protocol):
    """What all the functions of one analysis have in common."""

    facts: Facts
    flow: Flow
    expansions: Expansions
    builtins: dict[str, Term]

    def named_constant(self, symbol: Symbol) -> Value | None: ...


def is_wide(limit: Term | None) -> bool:
    return limit is not None and limit.op == "constant" and limit.data > UINT_LIMIT.data


def ceiling_of(limit: Term | None) -> int:
    return limit.data if limit and limit.op == "constant" else UNBOUNDED


class Conversions:
    def __init__(self, shared: Shared, function: Node) -> None:
        self.shared = shared
        self.facts, self.typer = shared.facts, shared.facts.typer
        self.lists = shared.facts.profile.lists
        self.body = Body(function, Term("parameter", (), Leaf("this", node=function)))
        self.state = State(self.body.entry)
        # Within a macro that chooses the type of the data: the bytes of the smallest.
        self.dispatched_bytes = 0
        self.type_limits: dict[str, Term | None] = {}
        # Likewise, for each alias of a variable's type.
        self.tag_types: dict[str, Term | None] = {}

    def limit_of(self, type_: Type) -> Term | None:
        """None unless it is, or may be, an integer type."""
        if type_.pointers:
            return None
        if type_.kind == "parameter":
            if type_.name not in self.type_limits:
                limit = self.template(type_.name) if self._may_be_integer(type_.name) else None
                if limit:
                    limit.data = Leaf(type_.name, types.UINT64.maximum)
                self.type_limits[type_.name] = limit
            return self.type_limits[type_.name]
        if type_.kind in ("integer", "bool", "enum"):
            return (
                constant(type_.limits[1] if type_.width else type_.maximum)
                if type_.bits
                else INT_LIMIT
            )
        return None

    def _may_be_integer(self, parameter: str) -> bool:
        """A type that the function has arrays of is that of the data, unless it counts in it."""
        code = self.body.function.code
        return (
            self.lists("names.index_types", snake_case(parameter))
            or re.search(rf"for\s*\(\s*{parameter}\b", code) is not None
            # Patterns that start with a literal are found many times faster.
            or not (
                re.search(rf"{parameter}(?<!\w{parameter})\s*(?:const\s*)?\*", code)
                or re.search(rf"<(?<=\w<){parameter}\b(?!>\(|>::max)", code)
            )
        )

    def template(self, name: str) -> Term:
        """A template parameter: its value, or the limit of a type."""
        if name not in self.body.templates:
            self.body.templates[name] = Term("template", (), Leaf(name))
        return self.body.templates[name]

    def typed(self, term: Term, type_: Type) -> Value:
        return Value(term, type_, self.limit_of(type_))

    def unknown(self, name: str, type_: Type, node: Node | None) -> Value:
        limit = self.limit_of(type_)
        return Value(terms.unknown(name, ceiling_of(limit), node), type_, limit)

    def shallow(self, value: Value, node: Node) -> Value:
        if value.term.depth <= _MAX_DEPTH:
            return value
        return self.unknown("", value.type, node)._replace(limit=value.limit)

    def site(self, demand: Demand, node: Node, term: Term, limit: Term) -> Site:
        site = Site(demand, node, term, limit, self.state.path)
        self.body.sites.append(site)
        return site

    def fitted(self, demand: Demand, node: Node, term: Term, limit: Term) -> Term:
        return make("fit", term, limit, data=self.site(demand, node, term, limit))

    def use(self, role: Role, value: Value, node: Node, other: Value | None = None) -> None:
        if value.term.op != "constant":
            self.body.uses.append(Use(role, value.term, node, other))

    def note_memory(self, what: str, subject: Term, element_bytes: Term) -> None:
        """A tensor is `read` as a type or is `allocated`, or a number of elements is `reserved`."""
        is_idle = subject.op == "constant" or (what == "read" and element_bytes is terms.ZERO)
        if not is_idle:
            path = self.body.entry if what == "read" else self.state.path
            self.body.memory.append((make(what, subject, element_bytes), path))

    def size_of(self, written: Node) -> Term:
        """The bytes of an element of that type; 0 if nothing tells."""
        type_ = self.typer.written_type(written)
        if type_.kind == "parameter" and not type_.pointers:
            return self.template(f"sizeof({type_.name})")
        size = type_.indirect(1).pointee_bytes or self.size_of_type_named(written.code)
        return constant(size or self.dispatched_bytes)

    def size_of_type_named(self, text: str) -> int:
        """The bytes of the smallest element type that the text names; 0 if it names none."""
        sizes = self.facts.profile.table("element_sizes").items()
        return min((size for pattern, size in sizes if re.search(pattern, text)), default=0)

    def closed(self, value: Value, node: Node, limit: Term | None = None) -> Value:
        """Cuts pending arithmetic to its type. + - and * agree modulo 2^32, so once is enough."""
        if not value.pending:
            return value
        term, own = value.term, value.limit
        if own is not None and not is_wide(own):
            limit = binary("min", own, limit) if limit else own
            if term.op == "constant":
                if term.data > ceiling_of(own) and value.pending == "*" and not _is_bit(node):
                    term = self.fitted(Demand.PRODUCT, node, term, limit)
            elif value.pending == "*":
                site = self.site(Demand.PRODUCT, node, _magnitude(term), limit)
                term = make("fit", term, limit, data=site)
            elif _may_add_up(term, node):
                term = self.fitted(Demand.SUM, node, term, limit)
        return Value(term, value.type, own)

    def convert(self, value: Value, type_: Type, node: Node) -> Value:
        """`value`, which `node` gave, as something of that type takes it."""
        limit = self.limit_of(type_)
        if limit is not None:
            return Value(self._as_integer(value, type_, limit, node), type_, limit)
        if is_optional_number(type_) and value.limit:
            # It is a list of that one number.
            return Value(
                objects.sequence(self.convert(value, type_.arguments[0], node).term), type_
            )
        if type_.name == "dim3" and not type_.pointers and value.type.name != "dim3":
            is_number = value.limit is not None or value.type.is_floating
            if is_number or value.term.op in terms.EVALUATORS:
                return Value(objects.dim3(self.axis(value, node, 0)), DIM3)
        value = self.closed(value, node)
        term = value.term
        is_untyped = term.op == "data" and value.type.kind in ("unknown", "void")
        if is_untyped and type_.pointers == 1 and type_.bits != 8:
            self.note_memory("read", term.args[0], constant(type_.pointee_bytes))
        if type_.is_floating and type_.bits == 32 and value.limit and term.op != "constant":
            term = self.fitted(Demand.FLOAT, node, term, _EXACT_IN_FLOAT)
        elif (
            type_.pointers == 1
            and type_.bits == 8
            and value.type.bits != 8
            and term.op != "constant"
        ):
            term = make("bytes", term, data=value.type.bits // 8 or 8)
        elif type_.pointers == value.type.pointers == 1 and (parts := _parts(value.type, type_)):
            term = make("bytes", term, data=parts)
        elif type_.pointers == 1 and type_.kind == "floating" and self._may_be_complex(value):
            term = make("bytes", term, data=2)
        elif type_.kind == "parameter" and not type_.pointers and value.limit:
            return Value(term, type_)
        return Value(term, type_) if type_.kind != "unknown" or type_.pointers else value

    def _may_be_complex(self, pointer: Value) -> bool:
        """Whether it is a tensor's untyped data, in a function that speaks of complex numbers."""
        is_untyped = pointer.term.op == "data" and pointer.type.kind in ("unknown", "void")
        return is_untyped and "omplex" in self.body.function.code

    def _as_integer(self, value: Value, type_: Type, limit: Term, node: Node) -> Term:
        source = value.limit
        if type_.kind == "bool":
            return terms.truth(self.closed(value, node).term)
        if value.type.pointers:
            return terms.unknown("", ceiling_of(limit))
        is_narrow = limit is INT_LIMIT or limit is UINT_LIMIT
        term = self.closed(value, node, limit if is_narrow else None).term
        if term.op == "constant":
            return constant(type_.converted(term.data)) if type_.is_integer else term
        if source is None:
            term = _truncated(term)
            is_typed = limit.op == "constant" and not is_wide(limit)
            if is_narrow and value.type.is_floating and _reads_a_tensor(term):
                return self.fitted(Demand.CONVERSION, node, term, limit)
            return make("fit", term, limit) if is_typed else term
        if limit.op == "constant" and limit.data < INT_LIMIT.data:
            return term if ceiling_of(source) <= limit.data else binary("&", term, limit)
        is_cut_again = limit is INT_LIMIT and term.op == "fit" and term.args[1] is UINT_LIMIT
        if is_cut_again and term.data and term.data.demand in (Demand.CONVERSION, Demand.PRODUCT):
            return self.fitted(Demand.CONVERSION, node, term, limit)
        if source.op == "constant" and not is_wide(source):
            if not is_narrow and term.op != "constant":
                self.body.uses.append(Use(Role.WIDENED, term, node, Value(limit)))
            is_negated = limit is UINT_LIMIT and source is not UINT_LIMIT and term.op == "-"
            return make("fit", term, limit) if is_negated else term
        if is_wide(limit) or source is limit or limit in source.roots:
            return term
        site = self.site(Demand.CONVERSION, node, term, limit)
        site.source = source
        return make("fit", term, limit, data=site)

    def axis(self, value: Value, node: Node, position: int) -> Term:
        """A member of a `dim3`. Its limit depends on where that goes."""
        term = _truncated(self.closed(value, node).term)
        cast = shapes.as_cast(shapes.unparenthesized(node))
        if cast and self.body.sites and term.op == "fit" and term.data is self.body.sites[-1]:
            # The launch's own limit is lower than that of the cast.
            term = self.body.sites.pop().term if term.data.demand is Demand.CONVERSION else term
        site = self.site(Demand.AXIS, node, term, UINT_LIMIT)
        site.position = position
        return make("fit", term, UINT_LIMIT, data=site)


def _magnitude(product: Term) -> Term:
    """`-h * w` wraps at the other end, but as soon as `h * w` does."""
    if product.op == "-" and product.args[0] is terms.ZERO:
        return product.args[1]
    return binary("*", *map(_magnitude, product.args)) if product.op == "*" else product


def _parts(whole: Type, part: Type) -> int:
    """How many of one type a pointer cast finds in each of another; 0 unless there are several."""
    if part.bits < 16 or whole.bits == part.bits:
        return 0
    return 2 if whole.name == "complex" else whole.bits // part.bits


def _reads_a_tensor(real: Term) -> bool:
    return any(part.op in ("count", "span") for part in terms.parts(real))


def _truncated(real: Term) -> Term:
    return binary("/", *real.args) if real.op == "ratio" else real


def _is_bit(node: Node) -> bool:
    """`1 << 31` sets the sign bit on purpose."""
    return "".join(shapes.unparenthesized(node).code.split()) == "1<<31"


def _may_add_up(term: Term, node: Node) -> bool:
    """Whether a sum joins two sizes or is rounded up. One that adds a constant is left alone."""
    outer = shapes.with_parentheses(node)
    if outer.parent and outer.parent.operator == "/" and outer.role == "left":
        return not term.varies and any(each.op == "+" for each in (term, *term.args[:1]))
    return term.op == "+" and all(arg.op != "constant" for arg in term.args)
