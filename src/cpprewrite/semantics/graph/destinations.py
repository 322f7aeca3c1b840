"""Where the value of an expression goes."""

from enum import Enum, auto
from typing import NamedTuple

from cpprewrite.semantics.graph.launches import AXES, as_launch, call_arguments
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import agreed
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.standard_library import is_optional_number, part_of
from cpprewrite.semantics.typesys.typer import SEQUENCES
from cpprewrite.semantics.typesys.types import INT, INT64, SIZE, UNKNOWN, UNSIGNED, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class To(Enum):
    NOWHERE = auto()  # a condition, a statement, a stream
    VARIABLE = auto()
    FIELD = auto()  # or a global
    MEMORY = auto()  # an element, or what a pointer points to
    PARAMETER = auto()
    RESULT = auto()
    CAST = auto()
    OFFSET = auto()  # a subscript, pointer arithmetic or the length of an array
    OPERAND = auto()  # of arithmetic that has another type
    COMPARISON = auto()
    LAUNCH = auto()
    IDENTITY = auto()  # the variable itself is needed: `&x`, `sizeof x`, `decltype(x)`
    UNKNOWN = auto()


class Destination(NamedTuple):
    """Where a value goes.

    `type` is what the value is converted to. `node` is the construct that takes it.
    """

    to: To
    node: Node
    type: Type = UNKNOWN
    variable: Variable | None = None
    symbols: tuple[Symbol, ...] = ()
    position: int = 0
    in_braces: bool = False


_STREAM_OR_TEST = frozenset(
    {
        "expression_statement",
        "condition_clause",
        "for_statement",
        "do_statement",
        "unary_expression",
        "conditional_expression",
        "comma_expression",
        "for_range_loop",
        "lambda_capture_specifier",
    }
)
_CONSTRUCTIONS = (
    "init_declarator",
    "field_initializer",
    "new_expression",
    "compound_literal_expression",
)
_INITIALIZERS = ("init_declarator", "lambda_capture_initializer")
_FILLING = frozenset({"resize", "assign", "insert"})
_APPENDING = frozenset({"push_back", "emplace_back", "push_front", "fill"})
STORING_METHODS = _APPENDING | _FILLING


class Flow:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._typer = facts.typer

    def passes_to_parent(self, node: Node) -> bool:
        """Whether the parent computes an integer from `node`, in a type at least as wide."""
        parent = node.parent
        if parent is None:
            return False
        if parent.kind == "parenthesized_expression":
            return parent.parent is not None and parent.parent.kind != "do_statement"
        if parent.kind == "binary_expression":
            if parent.operator not in shapes.ARITHMETIC:
                return False
            if parent.operator in ("<<", ">>"):
                return node.role == "left"
            other = self._facts.type_of(parent.children[node.role == "left"])
            return not other.pointers and other.kind in ("integer", "bool", "enum")
        if parent.kind == "conditional_expression":
            return node.role != "condition"
        if parent.kind == "comma_expression":
            return node.role == "right"
        return parent.kind == "update_expression" or (
            parent.kind == "unary_expression" and parent.operator in ("-", "+", "~")
        )

    def taker(self, node: Node) -> Destination | None:
        """Its destination, or None while it is a part of a larger computation."""
        return None if self.passes_to_parent(node) else self.destination(node)

    def destination(self, node: Node) -> Destination:
        """Where the value of an expression goes, if that does not pass to its parent."""
        found = self._destination(node)
        if is_optional_number(found.type) and self._facts.type_of(node).is_integer:
            return Destination(To.MEMORY, found.node, found.type.arguments[0])
        return found

    def _destination(self, node: Node) -> Destination:
        parent = node.parent
        if parent is None:
            return Destination(To.UNKNOWN, node)
        kind = parent.kind
        if kind in _INITIALIZERS and node is parent.children[-1]:
            return self._initialized(parent)
        if kind == "assignment_expression":
            if node.role == "right":
                return self.target(parent.children[0], parent)
            return Destination(To.NOWHERE, parent)
        if kind == "return_statement":
            function = parent.enclosing(*shapes.FUNCTIONS) or parent
            return Destination(To.RESULT, function, self._typer.return_type(function))
        if kind == "argument_list":
            return self._argument(node, parent)
        if kind == "initializer_list":
            return self._element(node, parent)._replace(in_braces=True)
        if kind in ("subscript_argument_list", "new_declarator", "array_declarator"):
            return Destination(To.OFFSET, parent.parent or parent, INT64)
        if kind == "kernel_call_syntax":
            return _launch_setting(parent, is_dimension=node in parent.children[:2])
        if kind == "cast_expression":
            return Destination(To.CAST, parent, self._facts.type_of(parent))
        if kind == "binary_expression":
            return self._operand(node, parent)
        if kind == "declaration" and (name := parent.field("declarator")):
            return self.target(name, parent)
        if kind == "initializer_pair":
            return Destination(To.UNKNOWN, parent, in_braces=True)
        if kind in _STREAM_OR_TEST or kind == "parenthesized_expression":
            return Destination(To.NOWHERE, parent)
        return Destination(To.IDENTITY, parent)

    def _operand(self, node: Node, parent: Node) -> Destination:
        other = self._facts.type_of(parent.children[node.role == "left"])
        if parent.operator in shapes.COMPARISONS:
            return Destination(To.COMPARISON, parent, other)
        if parent.operator == ">>" and other.kind == "class" and node.kind == "identifier":
            return Destination(To.IDENTITY, parent)
        if parent.operator not in shapes.ARITHMETIC or parent.operator in ("<<", ">>"):
            return Destination(To.NOWHERE, parent)
        if other.pointers:
            return Destination(To.OFFSET, parent, INT64)
        return Destination(To.OPERAND, parent, other)

    def _initialized(self, declarator: Node) -> Destination:
        name = shapes.declared_name(declarator.children[0])[0]
        return self.target(name, declarator) if name else Destination(To.UNKNOWN, declarator)

    def target(self, target: Node, write: Node) -> Destination:
        """What a write to `target` fills."""
        target = shapes.unparenthesized(target)
        variable = self._facts.variable(target)
        type_ = (
            self._typer.variable_type(variable)
            if variable and variable.node is target
            else self._facts.type_of(target)
        )
        if type_.pointers and write.operator in ("+=", "-="):
            return Destination(To.OFFSET, write, INT64)
        holder = self._typer.holder(target) if target.kind == "field_expression" else type_
        if "dim3" in (type_.name, holder.name):
            axis = max(AXES.find(shapes.name_of(target)), 0)
            return Destination(To.LAUNCH, write, UNSIGNED, position=axis)
        if variable:
            return Destination(To.VARIABLE, write, type_, variable)
        if target.kind in ("identifier", "field_expression", "qualified_identifier"):
            return Destination(
                To.FIELD, write, type_, symbols=tuple(self._typer.symbols_of(target))
            )
        return Destination(To.MEMORY, write, type_)

    def _argument(self, node: Node, listed: Node) -> Destination:
        call = listed.parent
        assert call is not None
        is_cast = call.kind == "call_expression" and self._typer.as_cast(call)
        if is_cast and not self._typer.callees(call).symbols:
            return Destination(To.CAST, call, self._facts.type_of(call))
        position = listed.children.index(node)
        if call.kind in _CONSTRUCTIONS:
            return self._constructor_argument(call, position)
        if call.children[0].code == "dim3":
            return Destination(To.LAUNCH, call, UNSIGNED, position=position)
        if launch := as_launch(call, self._facts):
            if node not in (launch.arguments or ()):
                return _launch_setting(call, is_dimension=node in (launch.grid, launch.block))
            position = call_arguments(call, self._facts).index(node)
        name = shapes.callee_name(call)
        if self._facts.profile.lists("functions.driver_launchers", name) and 0 < position < 7:
            return Destination(To.LAUNCH, call, UNSIGNED, position=(position - 1) % 3)
        if call.children[0].kind == "field_expression" and not self._typer.forwarded_class(call):
            holder = self._typer.holder(call.children[0])
            if holder.name in SEQUENCES and holder.arguments:
                is_element = name in _APPENDING or (position == 1 and name in _FILLING)
                return _into_sequence(call, holder, is_element=is_element)
        elif name in SEQUENCES:
            return self._constructor_argument(call, position)
        return self._parameter(call, position)

    def _constructor_argument(self, call: Node, position: int) -> Destination:
        type_ = (
            self._facts.type_of(call)
            if call.kind == "call_expression"
            else self._typer.constructed_type(call)
        )
        if type_.name == "dim3":
            return Destination(To.LAUNCH, call, UNSIGNED, position=position)
        if type_.name in SEQUENCES and type_.arguments:
            is_list = call.children[-1].children[position].kind == "initializer_list"
            is_braced = call.children[-1].kind == "initializer_list"
            return _into_sequence(call, type_, is_element=position > 0 or is_list or is_braced)
        if (part := part_of(type_, position)).is_integer:
            return Destination(To.MEMORY, call, part)
        if type_.kind == "class" or (not type_.is_known and len(call.children[-1].children) > 1):
            return self._parameter(call, position)
        if call.kind == "field_initializer":
            return Destination(
                To.FIELD, call, type_, symbols=tuple(self._typer.initialized_fields(call))
            )
        if call.kind == "init_declarator":
            return self._initialized(call)
        return Destination(To.CAST, call, type_)

    def callees(self, call: Node) -> list[Symbol]:
        if _names_its_kernel(call, self._facts):
            kernel = shapes.unparenthesized(shapes.arguments(call)[0])
            named = self._facts.symbols(shapes.name_of(kernel), "function")
            return self._facts.view.nearest(named, call.file.path)
        return self._typer.callees(call).symbols

    def parameter_type(self, call: Node, callee: Symbol, position: int) -> Type:
        if position >= len(callee.parameters) or "..." in callee.parameters[position].type:
            return UNKNOWN
        context = self._typer.call_context(call, callee, deduce=False)
        return self._typer.names.resolve(callee.parameters[position].type, context)

    def _parameter(self, call: Node, position: int) -> Destination:
        callees = self.callees(call)
        types = [self.parameter_type(call, callee, position) for callee in callees]
        # An integer converts to no pointer, so such overloads are not candidates.
        viable = [(c, t) for c, t in zip(callees, types, strict=True) if not t.pointers]
        type_ = (
            agreed([t for _, t in viable]) if viable else self._library_parameter(call, position)
        )
        if not type_.is_known and (older := [t for c, t in viable if "cccl2" in c.flags]):
            older_type = agreed(older)
            type_ = older_type if older_type.is_narrow else type_
        if self._facts.profile.lists("functions.wide", shapes.callee_name(call)):
            type_ = type_ if type_.is_narrow else INT64
        if type_.kind == "parameter" and _names_its_kernel(call, self._facts):
            # Nothing is deduced from the arguments of such a launch.
            return Destination(To.PARAMETER, call, position=position)
        given = call.children[-1].children[position]
        if type_.name == "dim3" and self._facts.type_of(given).is_integer:
            return Destination(To.LAUNCH, call, UNSIGNED)
        symbols = tuple(callee for callee, _ in viable)
        return Destination(To.PARAMETER, call, type_, symbols=symbols, position=position)

    def is_wider_in_new_releases(self, node: Node) -> bool:
        """Whether it goes to a library's parameter that is 32-bit only in the older releases."""
        taker = self.destination(node)
        newer = (each for each in taker.symbols if "cccl3" in each.flags)
        return any(not self.parameter_type(taker.node, e, taker.position).is_narrow for e in newer)

    def _library_parameter(self, call: Node, position: int) -> Type:
        name, lists = shapes.callee_name(call), self._facts.profile.lists
        if lists("functions.atomics", name) and position:
            address = self._facts.type_of(call.children[-1].children[0])
            return address.indirect(-1) if address.pointers else UNKNOWN
        if name in ("make_tuple", "make_pair"):
            # Elsewhere it converts wherever it is put, and a cast would only spell that out.
            taker = self.destination(call)
            return part_of(taker.type, position) if taker.to is To.RESULT else UNKNOWN
        declaration = call.parent if call.kind == "init_declarator" else None
        constructed = shapes.name_of(declaration.field("type")) if declaration else name
        if lists("sizes.mapped_types", constructed):
            return INT64
        if lists("functions.selecting", name) and (given := shapes.template_arguments(call)):
            return self._typer.written_type(given[0])
        return INT if lists("functions.narrow", name) else UNKNOWN

    def _element(self, node: Node, listed: Node) -> Destination:
        owner, position = listed.parent, listed.children.index(node)
        assert owner is not None
        if owner.kind in _CONSTRUCTIONS:
            type_ = self._typer.constructed_type(owner)
            if owner.kind == "init_declarator" and owner.children[0].kind == "array_declarator":
                return Destination(To.MEMORY, listed, type_.indirect(-type_.pointers))
            if type_.kind != "class" or type_.name == "dim3":
                return self._constructor_argument(owner, position)
            if self._typer.callees(owner).symbols and not self._facts.profile.lists(
                "sizes.shape_types", type_.name
            ):
                return self._parameter(owner, position)
        else:
            outer = self.destination(listed)
            type_ = outer.type
            if outer.to is To.LAUNCH:
                return outer._replace(position=position)
            if type_.is_wide or (type_.is_integer and outer.to is not To.PARAMETER):
                return Destination(To.MEMORY, listed, type_)
            if outer.to is To.PARAMETER and self._facts.profile.lists(
                "functions.selecting", shapes.callee_name(outer.node)
            ):
                return outer
        return self._member(listed, type_, position)

    def _member(self, listed: Node, type_: Type, position: int) -> Destination:
        if type_.name in SEQUENCES and type_.arguments:
            return Destination(To.MEMORY, listed, type_.arguments[0])
        if self._facts.profile.lists("sizes.shape_types", type_.name):
            return Destination(To.MEMORY, listed, INT64)
        if (part := part_of(type_, position)).is_integer:
            return Destination(To.MEMORY, listed, part)
        for field in self._typer.names.aggregate_fields(type_, listed.file.path)[position:][:1]:
            field_type = self._typer.names.type_of_symbol(field, type_)
            return Destination(To.FIELD, listed, field_type, symbols=(field,))
        return Destination(To.UNKNOWN, listed)


def _names_its_kernel(call: Node, facts: Facts) -> bool:
    """Whether it launches through a function or a macro, whose first argument is the kernel."""
    return len(call.children) == 2 and as_launch(call, facts) is not None


def _launch_setting(launch: Node, *, is_dimension: bool) -> Destination:
    """Where an argument of a launch goes: to the grid, to the block, or elsewhere.

    The others are the bytes of shared memory and the stream.
    """
    if is_dimension:
        return Destination(To.LAUNCH, launch, UNSIGNED)
    return Destination(To.OFFSET, launch, SIZE)


def _into_sequence(call: Node, sequence: Type, *, is_element: bool) -> Destination:
    if is_element:
        return Destination(To.MEMORY, call, sequence.arguments[0])
    return Destination(To.OFFSET, call, SIZE)
