"""The type of an expression, and the functions that a call can mean."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cpprewrite.semantics.project.libraries import library_functions
from cpprewrite.semantics.project.setters import generated_setters
from cpprewrite.semantics.project.symbols import Symbol, parameter_records, spelled_type
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys import library_calls, types
from cpprewrite.semantics.typesys import standard_library as std
from cpprewrite.semantics.typesys.constants import Constants, literal_type
from cpprewrite.semantics.typesys.exact import ExactFacts
from cpprewrite.semantics.typesys.macros import MAX_STEPS, MacroLocal, Macros
from cpprewrite.semantics.typesys.names import (
    Context,
    Names,
    agreed,
    context_below,
    owner_of,
    symbol_context,
)
from cpprewrite.semantics.typesys.scopes import Scopes, Variable
from cpprewrite.semantics.typesys.types import UNKNOWN, Type, common_type, parse_spelling, promoted
from cpprewrite.semantics.typesys.types import limit_macro as limit_macro
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

SEQUENCES = std.SEQUENCES
CONTAINERS = std.CONTAINERS
_BUILTIN_VECTOR = re.compile(r"(u?)(char|short|int|long|longlong|float|double)[1-4]")
_PLACEHOLDER = re.compile(r"\bT\d\b")
_TAKING_NUMBERS = ("binary_expression", "subscript_argument_list")
_ATOMIC = re.compile(r"atomic(Add|Sub|Exch|Min|Max|Inc|Dec|CAS|And|Or|Xor)(_block|_system)?")
_DEDUCED = re.compile(r"(?:const )?(?:auto|decltype\(auto\))&*")
_DECLTYPE_OF_MEMBER = re.compile(r"(?:const )?decltype\((\w+(?:(?:\.|->|::)\w+)+)\)")
GRID_VARIABLES = frozenset({"threadIdx", "blockIdx", "blockDim", "gridDim"})
INDEX_TYPE = "index_t"
_DIM3 = Type("dim3", "class")
_MAX_EXPRESSION = 2_000
_MAX_MACRO_DEPTH = 8
VALUE_KINDS = ("field", "variable", "enumerator", "macro")


class Callees(NamedTuple):
    """`is_exact` is False when the receiver's class is unknown, so only the name matched."""

    symbols: list[Symbol]
    holder: Type = UNKNOWN
    is_exact: bool = True


class Typer:
    def __init__(self, view: ProjectView, scopes: Scopes) -> None:
        self.view = view
        self.scopes = scopes
        self.names = Names(view, self._evaluate)
        self.long_bits = self.names.long_bits
        self._constants = Constants(self.names)
        self._exact = ExactFacts(view, view.oracle) if view.oracle else None
        self._macros = Macros(view)
        # For the text of a macro's expansion, where in the source it stands.
        self._sites: dict[SourceFile, Node] = {}
        self._depth = self._steps = 0
        results = view.profile.table("results")
        self._results = {name: spelled for spelled, names in results.items() for name in names}
        self._types: dict[Node, Type] = {}
        self._variable_types: dict[Variable, Type] = {}
        self._elements: dict[tuple[int, str], tuple[Type, Type]] = {}
        self._contexts: dict[Node, Context] = {}
        self._callees: dict[Node, Callees] = {}
        self._expressions: dict[tuple[str, str], Node | None] = {}
        self._rules: dict[str, Callable[[Node], Type]] = {
            "identifier": self._identifier,
            "qualified_identifier": self._global,
            "number_literal": lambda node: literal_type(node, self.long_bits),
            "parenthesized_expression": self._last_child,
            "comma_expression": self._last_child,
            "binary_expression": self._binary,
            "unary_expression": self._unary,
            "update_expression": self._update,
            "assignment_expression": lambda node: self.type_of(node.children[0]),
            "conditional_expression": self._conditional,
            "pointer_expression": self._pointer,
            "cast_expression": self._cast,
            "compound_literal_expression": lambda node: self.written_type(node.children[0]),
            "field_expression": self._field,
            "subscript_expression": self._subscript,
            "call_expression": self._call,
            "new_expression": lambda n: self.written_type(n.field("type") or n).indirect(1),
            "this": lambda node: Type(self.context(node).owner, "class", pointers=1),
            "sizeof_expression": lambda _: types.SIZE,
            "alignof_expression": lambda _: types.SIZE,
            "char_literal": lambda _: Type("char", "integer", 8),
            "string_literal": lambda _: Type("char", "integer", 8, pointers=1),
            "true": lambda _: types.BOOL,
            "false": lambda _: types.BOOL,
        }

    def type_of(self, node: Node) -> Type:
        found = self._types.get(node)
        if found is None:
            self._types[node] = UNKNOWN
            rule = self._rules.get(node.kind)
            found = rule(node) if rule else UNKNOWN
            if found.kind == "unknown" and self._exact and rule and node.file.path:
                found = self.names.resolve(self._exact.type_of(node), Context(node.file.path))
            self._types[node] = found
        return found

    def context(self, node: Node) -> Context:
        node = self._site(node)
        found = self.scopes.locals_at(node)
        return self._context_at(found.function if found else node)

    def _context_at(self, node: Node) -> Context:
        if node not in self._contexts:
            outer = self._context_at(node.parent) if node.parent else Context(node.file.path)
            self._contexts[node] = context_below(outer, node)
        return self._contexts[node]

    def resolve(self, text: str, at: Node) -> Type:
        """The type that `text` would spell if it were written at `at`."""
        if builtin := types.builtin_type(text.removeprefix("const "), self.long_bits):
            return builtin
        if at.file in self._sites and (alias := self._alias_in_expansion(text, at)):
            is_chosen = self.chosen_integers(alias.spelling, self._site(at))
            return (
                self.variable_type(alias)
                if is_chosen
                else self.resolve(alias.spelling, self._site(at))
            )
        if member := _DECLTYPE_OF_MEMBER.fullmatch(text):
            return self._type_of_text(member[1], at)
        at = self._site(at)
        context, found = self.context(at), self.scopes.locals_at(at)
        may_be_local = found and (found.has_aliases or "decltype" in text)
        for word in types.words_of(text) if may_be_local else ():
            variable = found.lookup(word, at.start) if found else None
            if variable and text.removeprefix("const ") == f"decltype({word})":
                return self.variable_type(variable)
            if variable and variable.is_alias:
                bindings = (*context.bindings, (word, self.variable_type(variable)))
                context = context._replace(bindings=bindings)
        if INDEX_TYPE in text and self.is_dispatched(at):
            context = context._replace(bindings=(*context.bindings, (INDEX_TYPE, UNKNOWN)))
        return self.names.resolve(text, context)

    def _alias_in_expansion(self, name: str, at: Node) -> Variable | None:
        """One that a macro's own text declares. A dispatch of ours is proved as it is written."""
        found = self.scopes.locals_at(at)
        alias = found.lookup(name, at.start) if found and found.has_aliases else None
        is_ours = self.view.profile.lists(
            "dispatch.macros", shapes.callee_name(self._sites[at.file])
        )
        return alias if alias and alias.is_alias and not is_ours else None

    def is_dispatched(self, node: Node) -> bool:
        """Whether a macro around it declares an `index_t`, which hides any other."""
        lists = self.view.profile.lists
        site = self._site(node)
        calls = (
            *shapes.around(node, "call_expression"),
            site,
            *shapes.around(site, "call_expression"),
        )
        names = map(shapes.callee_name, calls)
        return any(
            lists("dispatch.macros", e) or lists("operators.index_dispatchers", e) for e in names
        )

    def written_type(self, node: Node) -> Type:
        return self.resolve(node.code, node)

    def variable_type(self, variable: Variable) -> Type:
        found = self._variable_types.get(variable)
        if found is None:
            self._variable_types[variable] = UNKNOWN
            found = self._variable_types[variable] = self._declared_type(variable)
        return found

    def _declared_type(self, variable: Variable) -> Type:
        bindings = variable.node.parent
        if bindings and bindings.kind == "structured_binding_declarator":
            whole = self._deduced_type(variable, variable.declarator.field("value"))
            position = bindings.children.index(variable.node)
            if field := self.bound_field(whole, position, variable.node):
                return self.names.type_of_symbol(field, whole)
            return std.part_of(whole, position)
        if variable.is_deduced:
            return self._deduced_type(variable, variable.initializer)
        if variable.is_alias and self.chosen_integers(variable.spelling, variable.declaration):
            return Type(variable.name, "parameter")
        return self.resolve(variable.spelling, variable.declaration)

    def chosen_integers(self, spelled: str, at: Node) -> list[Type]:
        """The two types of `std::conditional_t<test, int32_t, int64_t>`; none for any other."""
        spelling = parse_spelling(spelled.removesuffix("::type"))
        is_choice = spelling.name in ("conditional", "conditional_t")
        arms = [self.resolve(each, at) for each in spelling.arguments[1:]] if is_choice else []
        return arms if len(arms) == 2 and all(each.is_integer for each in arms) else []

    def bound_field(self, whole: Type, position: int, binding: Node) -> Symbol | None:
        """The field of a struct that a name in a structured binding stands for."""
        is_struct = whole.kind == "class" and not whole.pointers
        fields = self.names.aggregate_fields(whole, binding.file.path) if is_struct else []
        fields = [each for each in fields if "static" not in each.flags]
        is_whole = binding.parent is not None and len(binding.parent.children) == len(fields)
        return fields[position] if is_whole else None

    def _deduced_type(self, variable: Variable, value: Node | None) -> Type:
        loop = variable.declaration
        if loop.kind == "for_range_loop" and (sequence := loop.field("right")):
            if self.view.profile.lists("functions.ranges", shapes.callee_name(sequence)):
                # A range of numbers counts in the type of its end.
                ends = [self.type_of(each).declared for each in shapes.arguments(sequence)[:2]]
                return ends[-1] if ends else UNKNOWN
            type_ = self.type_of(sequence)
            is_standard = not type_.pointers and type_.name in CONTAINERS
            return std.element_of(type_) if is_standard else self.element_type(sequence)
        if value and value.kind in ("initializer_list", "argument_list") and value.children:
            value = value.children[0] if "=" not in variable.declarator.code else None
        return self.type_of(value).declared if value else UNKNOWN

    def return_type(self, function: Node) -> Type:
        listed = shapes.parameter_list(function)
        if listed and listed.parent and (trailing := listed.parent.child("trailing_return_type")):
            return self.written_type(trailing.children[0])
        marks = shapes.declared_name(function.field("declarator"))[1]
        return self.resolve(spelled_type(function, marks[:-1]) or "?", function)

    def expression(self, symbol: Symbol) -> Node | None:
        """The value of a constant or the body of a macro, parsed."""
        return self.parse(symbol.value, symbol.path)

    def parse(self, text: str, path: str) -> Node | None:
        if (text, path) not in self._expressions:
            self._expressions[text, path] = parse_expression(text, path) if text else None
        return self._expressions[text, path]

    def expanded(self, node: Node) -> Node:
        """What an identifier stands for, if the profile knows it as a name for a grid variable."""
        meaning = node.kind == "identifier" and self.view.profile.table("aliases").get(node.code)
        return (meaning and self.parse(meaning, "")) or node

    def symbols_of(self, node: Node) -> list[Symbol]:
        """The fields, globals, enumerators or macros that a name or a member access can mean."""
        name = shapes.name_of(node)
        if node.kind == "field_expression":
            holder = self.holder(node)
            if holder.name == "dim3":
                # CUDA's own, though a port to another device may declare a class of that name.
                return []
            if holder.is_known:
                return self.names.members_of(holder, name, node.file.path, "field", "variable")
            return self.view.nearest(self.view.symbols(name, "field"), node.file.path)
        if self._variable(node) or self.macro_local(node):
            return []
        qualifier = parse_spelling(node.code).qualifier if node.kind != "identifier" else ""
        symbols = self.names.visible(name, qualifier, self.context(node), *VALUE_KINDS)
        values = [symbol for symbol in symbols if "function" not in symbol.flags]
        return values if qualifier else _of_own_class(values, node)

    def template_parameter(self, node: Node) -> Node | None:
        """The declaration of the template parameter that an identifier names."""
        if all(name != node.code for name, _ in self.context(node).bindings):
            return None
        declared = (p for a in self._site(node).ancestors() for p in shapes.template_parameters(a))
        return next((p for p in declared if shapes.template_parameter_name(p) == node.code), None)

    def holder(self, access: Node) -> Type:
        """The class in which `a.b` or `a->b` looks for `b`."""
        type_ = self.type_of(access.children[0])
        if access.operator == "->" and not type_.pointers and type_.name in std.POINTER_LIKE:
            type_ = type_.arguments[0] if type_.arguments else UNKNOWN
        return type_.indirect(-type_.pointers)

    def element_type(self, sequence: Node) -> Type:
        type_ = self.type_of(sequence)
        if type_.pointers:
            return type_.indirect(-1)
        if (found := std.subscripted(type_)) != UNKNOWN:
            return found
        # By identity, since equal types can differ in their scope. The entry keeps the type alive.
        if (key := (id(type_), sequence.file.path)) not in self._elements:
            operators = self.names.members_of(type_, "operator[]", sequence.file.path)
            results = [self.names.type_of_symbol(symbol, type_) for symbol in operators]
            self._elements[key] = type_, agreed(results)
        found = self._elements[key][1]
        if not found.is_known and type_.arguments and self._is_outside_array(type_):
            return type_.arguments[0]
        return types.INT64 if not found.is_known and self.is_shape(sequence) else found

    def _is_outside_array(self, type_: Type) -> bool:
        is_listed = self.view.profile.lists("sizes.array_types", type_.name)
        return is_listed and not self.view.symbols(type_.name, "class")

    def is_shape(self, node: Node) -> bool:
        """Whether a size API yields `node`, as a list of extents or strides."""
        node = shapes.unparenthesized(node)
        if self.view.profile.lists("sizes.shape_types", self.type_of(node).name):
            return True
        variable = self._variable(node)
        if variable and variable.is_deduced and variable.initializer:
            return not variable.initializer.contains(node) and self.is_shape(variable.initializer)
        return self.view.profile.lists("sizes.shapes", shapes.callee_name(node))

    def callees(self, call: Node) -> Callees:
        """For a call, or for any node whose last child is a constructor's arguments."""
        if call not in self._callees:
            self._callees[call] = Callees([])
            found = self._overloads(call)
            is_declared = found.is_exact and bool(found.symbols)
            count = len(call.children[-1].children)
            if not any(s.accepts(count) for s in found.symbols):
                found = found._replace(symbols=self._with_headers(found.symbols, call.file.path))
            # A definition does not repeat the default arguments of its declaration.
            sizes = {len(s.parameters) for s in found.symbols if s.accepts(count)}
            if not sizes and call.children[-1].child("parameter_pack_expansion"):
                sizes = {len(s.parameters) for s in found.symbols}
            viable = [
                s
                for s in found.symbols
                if len(s.parameters) in sizes and (s.accepts(count) or count < len(s.parameters))
            ]
            if call.kind == "call_expression" and _names_a_template(call):
                viable = [s for s in viable if s.template or "specialization" in s.flags] or viable
            found = Callees(viable, found.holder, found.is_exact)
            exact = None if _is_settled(found) else self._exact
            if exact and (meant := exact.callees(call, viable)):
                found = Callees(meant, found.holder)
            elif not is_declared and (modelled := self._library_callees(call)):
                found = Callees(modelled, found.holder)
            self._callees[call] = found
        return self._callees[call]

    def _with_headers(self, functions: list[Symbol], path: str) -> list[Symbol]:
        """A file's own functions, and their namesakes in the headers, which those hide."""
        if not functions or functions[0].path != path:
            return functions
        own = functions[0]
        declared = [
            s
            for s in self.view.symbols(own.name, "function")
            if s.path != path and s.owner == own.owner and (s.owner or s.scope == own.scope)
        ]
        return [*functions, *self.view.nearest(declared, path)]

    def _library_callees(self, call: Node) -> list[Symbol]:
        name = shapes.callee_name(call) if call.kind == "call_expression" else ""
        if setters := generated_setters(self.view, name, call.file.path):
            return setters
        named = library_functions(name)
        if not named or any("function" in s.flags for s in self.view.symbols(name, "macro")):
            return []
        function = shapes.unparenthesized(call.children[0])
        if function.kind == "field_expression":
            holder = self.holder(function)
        else:
            qualifier = library_calls.qualifier_of(function)
            holder = self.resolve(qualifier, call) if qualifier else UNKNOWN
        return library_calls.viable(named, holder, shapes.arguments(call), self.type_of)

    def _overloads(self, call: Node) -> Callees:
        path = call.file.path
        if call.kind != "call_expression":
            return self._methods(self.constructed_type(call), "", path)
        if made := self.forwarded_class(call):
            return self._methods(made, "", path)
        function = shapes.unparenthesized(call.children[0])
        name = shapes.name_of(function)
        if variable := self._variable(function):
            if variable.initializer and variable.initializer.kind == "lambda_expression":
                return Callees([lambda_symbol(variable, variable.initializer)])
            method = "" if variable.is_alias else "operator()"
            return self._methods(self.variable_type(variable), method, path)
        if function.kind == "field_expression":
            holder = self.holder(function)
            if holder.is_known:
                return self._methods(holder, name, path)
            methods = [s for s in self.view.symbols(name, "function") if s.owner]
            return Callees(methods, is_exact=False)
        if not name:
            return self._methods(self.type_of(function), "operator()", path)
        qualifier = parse_spelling(function.code).qualifier
        context = self.context(call)
        if symbols := self.names.visible(name, qualifier, context, "function"):
            return Callees(
                symbols, is_exact=not qualifier or self.resolve(qualifier, call).is_known
            )
        if self.names.visible(name, qualifier, context, "class", "alias"):
            return self._methods(self.written_type(function), "", path)
        return Callees([])

    def forwarded_class(self, call: Node) -> Type | None:
        """The class of the project that `make_unique` or `emplace_back` constructs."""
        name, made = shapes.callee_name(call), UNKNOWN
        if name in std.MAKERS and (given := shapes.template_arguments(call)):
            made = self._single_object(given[0])
        elif name in std.EMPLACERS and shapes.receiver(call):
            holder = self.holder(call.children[0])
            made = std.element_of(holder) if holder.name in std.CONTAINERS else UNKNOWN
        if made.pointers or not self._methods(made, "", call.file.path).symbols:
            return None
        values = shapes.arguments(call)
        is_copy = len(values) == 1 and self.type_of(values[0]).name == made.name
        return None if is_copy else made

    def _single_object(self, written: Node) -> Type:
        """The `T` of `make_unique<T>`, unless it is an array."""
        return UNKNOWN if "[" in written.code else self.written_type(written)

    def _methods(self, holder: Type, name: str, path: str) -> Callees:
        if holder.kind != "class":
            return Callees([])
        return Callees(self.names.members_of(holder, name or holder.name, path, "function"), holder)

    def constructed_type(self, node: Node) -> Type:
        """Of `T x(...)`, `T x{...}`, `T{...}`, `new T(...)` and a member initialiser."""
        if node.kind == "init_declarator":
            name = shapes.declared_name(node)[0]
            variable = self.scopes.variable(name) if name else None
            return self.variable_type(variable) if variable else UNKNOWN
        if node.kind == "field_initializer":
            fields = self.initialized_fields(node)
            return (
                self.names.type_of_symbol(fields[0])
                if fields
                else self.written_type(node.children[0])
            )
        written = node.field("type")
        return self.written_type(written) if written else UNKNOWN

    def initialized_fields(self, initializer: Node) -> list[Symbol]:
        name = initializer.children[0].code
        fields = self.names.members(owner_of(initializer), name, initializer.file.path, "field")
        return _of_own_class(fields, initializer)

    def call_context(self, call: Node, callee: Symbol, *, deduce: bool) -> Context:
        """The callee's context, with the template arguments that the call gives it."""
        known = self.names.class_bindings(self.callees(call).holder)
        if deduce:
            for parameter, argument in zip(
                callee.parameters, call.children[-1].children, strict=False
            ):
                spelling = parse_spelling(parameter.type)
                if spelling.name in callee.template and spelling.name not in known:
                    type_ = self.type_of(argument).declared
                    if type_.pointers >= spelling.pointers:
                        known[spelling.name] = type_.indirect(-spelling.pointers)
        # No call can give a constructor its template arguments.
        is_constructor = callee.name == callee.owner
        if call.kind == "call_expression" and "template" in callee.flags and not is_constructor:
            given = map(self.written_type, shapes.template_arguments(call))
            known |= dict(zip(callee.template, given, strict=False))
        return symbol_context(callee, known)

    def _last_child(self, node: Node) -> Type:
        return self.type_of(node.children[-1]) if node.children else UNKNOWN

    def _update(self, node: Node) -> Type:
        """`x++` is a copy of a bit-field, and `++x` the field itself."""
        type_ = self._last_child(node)
        return type_.declared if node.code.endswith(("++", "--")) else type_

    def _evaluate(self, constant: str | Symbol, context: Context) -> int | None:
        return self._constants.value(constant, context)

    def place(self, expansion: SourceFile, use: Node) -> None:
        """Names in the text of a macro's expansion mean what they do at its use."""
        self._sites[expansion] = use

    def release_nodes(self) -> None:
        """Those of the expansions and expressions that were parsed apart from any file."""
        for file in (*self._sites, *(each.file for each in self._expressions.values() if each)):
            file.release_nodes()

    def _site(self, node: Node) -> Node:
        while node.file in self._sites:
            node = self._sites[node.file]
        return node

    def _variable(self, node: Node) -> Variable | None:
        variable, site = self.scopes.variable(node), node
        while not variable and node.kind == "identifier" and site.file in self._sites:
            site = self._sites[site.file]
            found = self.scopes.locals_at(site)
            variable = found.lookup(node.code, site.start) if found else None
        return variable

    def macro_local(self, node: Node) -> MacroLocal | None:
        site = self._site(node)
        found = self.scopes.locals_at(site) if node.kind == "identifier" else None
        return self._macros.local(found.function, node.code, site.start) if found else None

    def _type_of_text(self, text: str, at: Node) -> Type:
        """The type that the expression `text` would have if it were written at `at`."""
        self._steps = self._steps + 1 if self._depth else 0
        has_room = self._depth < _MAX_MACRO_DEPTH and self._steps < MAX_STEPS
        is_short = 0 < len(text) < _MAX_EXPRESSION
        expression = parse_expression(text, at.file.path) if is_short and has_room else None
        if expression is None:
            return UNKNOWN
        self._sites[expression.file] = self._site(at)
        self._depth += 1
        found = self.type_of(expression)
        self._depth -= 1
        return found

    def _identifier(self, node: Node) -> Type:
        variable, local = self._variable(node), self.macro_local(node)
        if local and not (variable and variable.node.start >= local.site.start):
            if local.initializer:
                return self._type_of_text(local.initializer, local.site).declared
            return self.resolve(local.spelling, local.site)
        if variable and (not variable.twins or _is_in_own_branch(variable, node)):
            return self.variable_type(variable)
        if variable:
            found = [self.variable_type(v) for v in (variable, *variable.twins)]
            if all(type_.is_integer for type_ in found):
                return min(found, key=lambda type_: type_.bits)
            return agreed(found)
        if node.code in GRID_VARIABLES:
            return _DIM3
        if node.code == "warpSize":
            return types.INT
        if limit := limit_macro(node.code, self.long_bits):
            return limit[0]
        if parameter := self.template_parameter(node):
            written = parameter.field("type")
            return self.written_type(written) if written else UNKNOWN
        expansion = self.expanded(node)
        return self._global(node) if expansion is node else self.type_of(expansion)

    def _global(self, node: Node) -> Type:
        if node.code.startswith("std::") and node.code.endswith("::npos"):
            return types.SIZE
        symbols = self.symbols_of(node)
        if not symbols and _is_factor_from_the_build(node):
            return types.INT
        return agreed([self._value_type(symbol, UNKNOWN) for symbol in symbols])

    def _value_type(self, symbol: Symbol, holder: Type) -> Type:
        if symbol.kind == "macro" or symbol.type.endswith("auto"):
            value = self.expression(symbol)
            return self.type_of(value) if value else UNKNOWN
        return self.names.type_of_symbol(symbol, holder)

    def _subscript(self, node: Node) -> Type:
        holder = self.type_of(node.children[0])
        if holder.pointers or not self.view.profile.lists("sizes.accessor_types", holder.name):
            return self.element_type(node.children[0])
        # Its rank is not at hand, but what is done with it tells a row from an element.
        taker = shapes.with_parentheses(node).parent or node
        if node.role == "argument" and taker.kind in ("subscript_expression", "field_expression"):
            return holder
        declared = taker.parent.field("type") if taker.parent else None
        is_number = taker.kind in _TAKING_NUMBERS or (
            taker.kind == "init_declarator" and declared and declared.code != "auto"
        )
        return holder.arguments[0] if is_number and holder.arguments else UNKNOWN

    def _field(self, node: Node) -> Type:
        holder, name = self.holder(node), shapes.name_of(node)
        if holder.name == "dim3":
            return types.UNSIGNED
        if vector := _BUILTIN_VECTOR.fullmatch(holder.name):
            element = "unsigned " * bool(vector[1]) + vector[2].replace("longlong", "long long")
            return types.builtin_type(element, self.long_bits) or UNKNOWN
        if holder.name == "pair" and len(holder.arguments) == 2:
            return holder.arguments[name == "second"]
        arguments = holder.arguments if holder.scope is None else ()
        if listed := self._outside_result(f"{holder.name}::{name}", arguments):
            return listed
        return agreed([self._value_type(symbol, holder) for symbol in self.symbols_of(node)])

    def _binary(self, node: Node) -> Type:
        if node.operator not in shapes.ARITHMETIC:
            return types.BOOL
        left, right = self.type_of(node.children[0]), self.type_of(node.children[-1])
        if (left.pointers and right.pointers) or left.name == right.name == "iterator":
            return Type("ptrdiff_t", "integer", 64)
        if left.pointers or right.pointers:
            return left if left.pointers else right
        if node.operator in ("<<", ">>"):
            return promoted(left) if promoted(left).is_integer else UNKNOWN
        return common_type(left, right)

    def _cast(self, node: Node) -> Type:
        written, operand = node.children[0], node.children[-1]
        target = self.written_type(written)
        # To the parser, `(n) - 1` casts -1 to the type `n`.
        may_be_operator = operand.file.code[operand.start] in "+-*&" and written.code.isidentifier()
        if may_be_operator and target.kind in ("class", "unknown") and target.scope is None:
            left = self._type_of_text(written.code, node)
            right = self._last_child(operand) if operand.children else self.type_of(operand)
            if left.kind != "unknown":
                return left if left.pointers else common_type(left, right)
        return target

    def _unary(self, node: Node) -> Type:
        return types.BOOL if node.operator in ("!", "not") else promoted(self._last_child(node))

    def _conditional(self, node: Node) -> Type:
        first, second = (self.type_of(branch) for branch in node.children[-2:])
        is_same = first.declared == second.declared
        return first.declared if is_same or first.pointers else common_type(first, second)

    def _pointer(self, node: Node) -> Type:
        type_ = self._last_child(node)
        if node.operator == "&":
            return type_.indirect(1)
        if type_.pointers:
            return type_.indirect(-1)
        return type_.arguments[0] if type_.name in std.POINTER_LIKE and type_.arguments else UNKNOWN

    def as_cast(self, call: Node) -> shapes.Cast | None:
        """Like `shapes.as_cast`, but also knows `I(x)` where `I` names an integer or any type."""
        if (cast := shapes.as_cast(call)) or call.kind != "call_expression":
            return cast
        name, values = call.children[0], call.children[-1].children
        if name.kind != "identifier" or len(values) != 1 or len(call.children) != 2:
            return None
        if variable := self._variable(name):
            is_type = variable.is_alias and self.variable_type(variable).kind != "class"
        elif parameter := self.template_parameter(name):
            is_type = "type_parameter" in parameter.kind
        else:
            is_type = bool(self.view.symbols(name.code, "alias"))
            is_type = is_type and self.written_type(name).is_integer
        return shapes.Cast(name, values[0]) if is_type else None

    def _call(self, node: Node) -> Type:
        if cast := self.as_cast(node):
            target = self.written_type(cast.type)
            if target.kind == "class" and self._macros.expressions(node, target.name):
                return self._macro_call(node, target.name)
            if target.is_known or not self.callees(node).symbols:
                return target
        if (found := self._library_call(node)).is_known:
            return found.declared
        callees = self.callees(node)
        name = shapes.callee_name(node)
        if not (callees.symbols and callees.is_exact) and (listed := self._listed(node, name)):
            return listed
        found = agreed([self._result(node, symbol) for symbol in callees.symbols])
        if not found.is_known and callees.is_exact and len(callees.symbols) > 1:
            found = agreed([self._result(node, s) for s in callees.symbols if self._fits(node, s)])
        if not callees.is_exact or not found.is_known:
            by_name = self._type_by_name(node, name)
            found = by_name if by_name.is_known or name == "size" else found
        if found.is_known or callees.symbols:
            return found
        function = node.children[0]
        if function.kind == "field_expression" or self._variable(function):
            return std.call_result(self.type_of(function))
        if name in CONTAINERS or name == "dim3" or self.view.symbols(name, "class"):
            return self.written_type(node.children[0])
        return self._macro_call(node, name)

    def _fits(self, call: Node, callee: Symbol) -> bool:
        """Whether the overload takes the very types of the arguments, which no other can beat."""
        context = symbol_context(callee)
        pairs = zip(callee.parameters, shapes.arguments(call), strict=False)
        return not (callee.template or _names_a_template(call)) and all(
            agreed([self.names.resolve(parameter.type, context), self.type_of(argument)]).is_known
            for parameter, argument in pairs
        )

    def _result(self, call: Node, callee: Symbol) -> Type:
        if callee.name == callee.owner:
            return self.callees(call).holder
        if _DEDUCED.fullmatch(callee.type):
            return self._deduced_result(call, callee)
        context = self.call_context(call, callee, deduce=bool(callee.template))
        return self.names.resolve(callee.type, context)

    def _deduced_result(self, call: Node, callee: Symbol) -> Type:
        file = call.file if callee.path == call.file.path else self.view.open(callee.path)
        function = file.node_at(callee.offset).enclosing(*shapes.FUNCTIONS) if file else None
        if function is None or "definition" not in callee.flags:
            return UNKNOWN
        found = agreed(
            [
                self._last_child(node)
                for node in function.walk()
                if node.kind == "return_statement" and node.enclosing(*shapes.FUNCTIONS) is function
            ]
        )
        # The callee's template parameters mean nothing at the call.
        return UNKNOWN.indirect(found.pointers) if found.kind == "parameter" else found.declared

    def _type_by_name(self, call: Node, name: str) -> Type:
        lists, target = self.view.profile.lists, shapes.receiver(call)
        takes_axis = target is not None and bool(shapes.arguments(call))
        if lists("sizes.counts", name) or (takes_axis and lists("sizes.extents", name)):
            return types.INT64
        if name == "at" and target and self.is_shape(target):
            return types.INT64
        given = shapes.template_arguments(call)
        if given and lists("functions.typed_data", name):
            return self.written_type(given[0]).indirect(1)
        if given and lists("functions.typed_value", name):
            return self.written_type(given[0])
        return self._outside_result(name, map(self.written_type, given)) or UNKNOWN

    def _listed(self, call: Node, name: str) -> Type | None:
        """The result that the profile gives for this class's or namespace's own function."""
        function = call.children[0]
        if function.kind == "field_expression":
            return self._outside_result(f"{self.holder(function).name}::{name}")
        if function.kind == "qualified_identifier":
            return self._outside_result(f"{shapes.name_of(function.field('scope'))}::{name}")
        return None

    def _outside_result(self, name: str, arguments: Iterable[Type] = ()) -> Type | None:
        """As the profile spells it. `T0` and `T1` there stand for the template's `arguments`."""
        if not (spelled := self._results.get(name)):
            return None
        bindings = {f"T{position}": each for position, each in enumerate(arguments)}
        if not bindings.keys() >= set(_PLACEHOLDER.findall(spelled)):
            return None
        return self.names.resolve(spelled, Context("", bindings=tuple(bindings.items())))

    def _macro_call(self, call: Node, name: str) -> Type:
        texts = self._macros.expressions(call, name)
        return agreed([self._type_of_text(text, call) for text in texts])

    def _library_call(self, call: Node) -> Type:
        name, values = shapes.callee_name(call), shapes.arguments(call)
        if call.children[0].kind == "field_expression":
            return std.method_result(self.holder(call.children[0]), name)
        # `(std::max)(a, b)` keeps a macro of that name away.
        function = shapes.unparenthesized(call.children[0])
        name = name or shapes.name_of(function)
        if name in std.MAKERS and (given := shapes.template_arguments(call)):
            made = self._single_object(given[0])
            return Type(f"{name.removeprefix('make_')}_ptr", "class", arguments=(made,))
        lists = self.view.profile.lists
        if self.is_own_algorithm(call):
            return UNKNOWN
        if (limited := self.numeric_limit(call)) is not None:
            return limited
        if lists("checks.casts", name) and values:
            return self.written_type(values[0])
        if target := self.checked_conversion(call):
            return target
        if lists("checks.launch", name):
            return types.UNSIGNED
        if lists("functions.shuffles", name) and len(values) > 1:
            return self.type_of(values[1])
        if values and (lists("functions.searching", name) or lists("functions.multiplying", name)):
            return self.type_of(values[0])
        if values and _ATOMIC.fullmatch(name):
            return self.element_type(values[0])
        if lists("functions.selecting", name) and values:
            if given := shapes.template_arguments(call):
                return self.written_type(given[0])
            if values[0].kind == "initializer_list":
                values = values[0].children or values
            first, last = self.type_of(values[0]), self.type_of(values[-1])
            if function.code.startswith("std::") and not (first.is_known and last.is_known):
                return first if first.is_known else last
            return first if first.declared == last.declared else common_type(first, last)
        if function.code.startswith("std::get<") and values:
            given = shapes.template_arguments(call)
            position = shapes.integer_literal(given[0]) if given else None
            return std.part_of(self.type_of(values[0]), position[0]) if position else UNKNOWN
        if name in ("accumulate", "reduce") and len(values) >= 3:
            return self.type_of(values[2])
        return UNKNOWN

    def is_own_algorithm(self, call: Node) -> bool:
        """Whether it calls the project's own function, which has a standard algorithm's name."""
        name, lists = shapes.callee_name(call), self.view.profile.lists
        is_listed = lists("functions.searching", name) or lists("functions.tallying", name)
        is_named = is_listed or name in ("accumulate", "reduce", "iota")
        return is_named and any(each.path for each in self.callees(call).symbols)

    def checked_conversion(self, call: Node) -> Type | None:
        """`T` in a library's `narrow<T>(x)`, which fails unless `x` fits."""
        is_listed = self.view.profile.lists("checks.conversions", shapes.callee_name(call))
        given = shapes.template_arguments(call) if is_listed else []
        is_outside = bool(given) and not any(each.path for each in self.callees(call).symbols)
        target = self.written_type(given[0]) if is_outside else UNKNOWN
        return target if target.is_integer else None

    def numeric_limit(self, call: Node) -> Type | None:
        """`T` in `std::numeric_limits<T>::max()`."""
        if call.children[-1].children or "numeric_limits" not in (text := call.children[0].code):
            return None
        trait = parse_spelling(parse_spelling(text.strip("()")).qualifier)
        is_trait = trait.name == "numeric_limits" and trait.arguments
        return self.resolve(trait.arguments[0], call) if is_trait else None


def _is_factor_from_the_build(name: Node) -> bool:
    """Whether a name that nothing declares reads as a `-D` size that scales a subscript."""
    is_factor = name.parent is not None and name.parent.operator == "*" and name.code.isupper()
    return is_factor and name.enclosing("subscript_argument_list") is not None


def _names_a_template(call: Node) -> bool:
    return call.file.code[call.children[0].end - 1] == ">"


def _is_settled(callees: Callees) -> bool:
    return callees.is_exact and len(set(map(_signature, callees.symbols))) == 1


def _signature(function: Symbol) -> tuple[str, ...]:
    return (function.owner, *(parameter.type for parameter in function.parameters))


def lambda_symbol(variable: Variable, function: Node) -> Symbol:
    listed = shapes.parameter_list(function)
    trailing = listed.parent.child("trailing_return_type") if listed and listed.parent else None
    return Symbol(
        variable.name,
        "function",
        function.file.path,
        function.start,
        function.line,
        type=trailing.children[0].code if trailing else "auto",
        parameters=parameter_records(function),
        flags=("lambda", "definition"),
    )


def _of_own_class(members: list[Symbol], use: Node) -> list[Symbol]:
    """Those that the class around `use` declares, since its specialisations have its name too."""
    around = use.enclosing(*shapes.CLASSES) if len(members) > 1 else None
    if around is None:
        return members
    own = [s for s in members if s.path == use.file.path and around.start <= s.offset < around.end]
    return own or members


def _is_in_own_branch(variable: Variable, use: Node) -> bool:
    branch = variable.node.enclosing(*shapes.BRANCHES)
    return branch is not None and branch.contains(use)
