"""The functions of the project as one graph: their bodies, their summaries and their callers."""

import re
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import NamedTuple

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Value
from cpprewrite.semantics.graph.destinations import Flow
from cpprewrite.semantics.graph.expansion import Expansions, expanded_text
from cpprewrite.semantics.graph.launches import AXES, LIMITS
from cpprewrite.semantics.graph.references import (
    MAX_FILES,
    References,
    is_exported,
    signature,
    whole_name,
)
from cpprewrite.semantics.graph.statements import constant_value, lower
from cpprewrite.semantics.graph.terms import Leaf, Term, make
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import parse_spelling, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, word_offsets
from cpprewrite.syntax.tree import Node

_SIZES = {"gridDim": ("blockIdx", "grid"), "blockDim": ("threadIdx", "block")}
_MAX_OVERLOADS = 6


class Caller(NamedTuple):
    """A call of a function, and the body that holds it.

    With `made`, the call only makes the object whose method runs later.
    """

    body: Body
    call: Call
    made: Term | None = None


class Callers:
    """The calls of a function, each found when it is asked for.

    `is_open` says that there may be others, out of view. `users` are the functions that name it.
    """

    def __init__(self, search: Iterator[Caller], users: list[Node], *, is_open: bool) -> None:
        self.users, self.is_open = users, is_open
        self._search = search
        self._found: list[Caller] = []

    def __iter__(self) -> Iterator[Caller]:
        for position in count():
            if position == len(self._found):
                self._found += islice(self._search, 1)
            if position == len(self._found):
                return
            yield self._found[position]


def _is_table_entry(name: Node) -> bool:
    entry = whole_name(name)
    if entry.parent and entry.parent.kind == "pointer_expression":
        entry = entry.parent
    holder = entry.parent
    return holder is not None and (holder.kind == "initializer_list" or entry.role == "value")


def outermost_function(node: Node) -> Node | None:
    found = node if node.kind == "function_definition" else None
    for outer in shapes.around(node, "function_definition"):
        found = outer
    return found


def _names_of_arguments(template: Node) -> list[str]:
    """What a class calls each argument that it is given. A specialisation lists them itself."""
    name = template.field("name")
    if listed := name and name.field("arguments"):
        return [each.code for each in listed.children]
    return list(map(shapes.template_parameter_name, shapes.template_parameters(template)))


class Program:
    """The project's functions, their calls and their callers.

    Functions are lowered when a question needs them, and only once.
    """

    def __init__(self, facts: Facts) -> None:
        terms.start_afresh()
        facts.cleanups.append(terms.start_afresh)
        self.facts = facts
        self.flow = facts.provider(Flow)
        self.expansions = facts.provider(Expansions)
        self._references = facts.provider(References)
        self.builtins: dict[str, Term] = {}
        for name, (index, role) in _SIZES.items():
            sizes = [
                Term("launch", (), Leaf(f"{name}.{a}", n))
                for a, n in zip(AXES, LIMITS[role], strict=True)
            ]
            self.builtins[name] = objects.dim3(*sizes)
            indices = (
                make("index", size, data=f"{index}.{a}")
                for a, size in zip(AXES, sizes, strict=True)
            )
            self.builtins[index] = objects.dim3(*indices)
        self._bodies: dict[Node, Body] = {}
        self._constants: dict[Symbol, Value | None] = {}
        self._targets: dict[Call, list[Node]] = {}
        self._bindings: dict[tuple[Call, Body], dict[Term, Term]] = {}
        self._callers: dict[Node, Callers] = {}
        self._instantiations: dict[Body, list[dict[Term, Term]]] = {}
        self._registered: dict[str, list[tuple[str, str]]] = {}

    def body(self, function: Node) -> Body:
        if function not in self._bodies:
            self._bodies[function] = lower(self, function)
        return self._bodies[function]

    def body_around(self, node: Node) -> Body | None:
        function = outermost_function(node) or node.enclosing("declaration", "field_declaration")
        return self.body(function) if function else None

    def named_constant(self, symbol: Symbol) -> Value | None:
        if symbol not in self._constants:
            self._constants[symbol] = None
            if expression := self.facts.typer.expression(symbol):
                value = constant_value(self, expression)
                if value.term.op != "constant" and value.term.roots:
                    value = value._replace(term=Term("template", (), Leaf(symbol.name)))
                self._constants[symbol] = value
        return self._constants[symbol]

    def callees(self, call: Call) -> list[Symbol]:
        """The declarations that a call can mean."""
        choosers = (function for each in call.choosers for function in self.targets(each))
        if chosen := [kernel for each in choosers for kernel in self.kernels_chosen_by(each)]:
            return list(dict.fromkeys(chosen))
        if call.named is not None:
            return call.named
        name = shapes.callee_name(call.node)
        if self.facts.profile.lists("operators.dispatchers", name):
            return [
                each
                for key, found in self._registrations(call.name)
                if key == call.name
                for each in found
            ]
        if name == "apply" and (owner := parse_spelling(call.node.children[0].code).qualifier):
            names = self.facts.typer.names
            if found := names.members(
                parse_spelling(owner).name, "forward", call.node.file.path, "function"
            ):
                return found
        callees = self.facts.typer.callees(call.node)
        if callees.is_exact or len({each.owner for each in callees.symbols}) <= 1:
            return callees.symbols
        # The object's class is unknown, which matters little if all are overrides of one method.
        family = self._references.redeclarations(callees.symbols[0])
        return callees.symbols if all(each in family for each in callees.symbols) else []

    def kernels_chosen_by(self, function: Node) -> list[Symbol]:
        """The kernels that a function names, if it has a result and launches none itself."""
        file, view = function.file, self.facts.view
        if "<<<" in function.code or "return" not in function.code:
            return []
        # With the macros that it defines for its table.
        words = dict.fromkeys(words_of(file.text(function.children[-1].start, function.end)))
        named = (view.nearest(view.symbols(word, "function"), file.path) for word in words)
        return [symbol for each in named for symbol in each if self.facts.is_kernel(symbol)]

    def backward_of(self, call: Call) -> list[Node]:
        """The `backward` that an autograd function's `apply` leads to.

        It has inputs of its own.
        """
        forward = self.callees(call)[:1] if call.name == "apply" else []
        members = self.facts.typer.names.members
        found = (
            s
            for each in forward
            if each.name == "forward"
            for s in members(each.owner, "backward", each.path, "function")
        )
        return [
            node
            for each in found
            if "definition" in each.flags and (node := self._references.declaration_of(each))
        ]

    def targets(self, call: Call) -> list[Node]:
        """The definitions that a call can run."""
        if call not in self._targets:
            found: dict[Node, None] = {}
            for callee in self.callees(call)[: 2 * _MAX_OVERLOADS]:
                for symbol in self._definitions(callee) if callee.path else ():
                    function = (
                        None
                        if self.facts.view.is_too_costly(symbol.path)
                        else self._references.declaration_of(symbol)
                    )
                    if (
                        function
                        and function.kind == "function_definition"
                        and outermost_function(function) is function
                        and not self._is_for_other_types(function, call)
                    ):
                        found[function] = None
            self._targets[call] = list(found)
        return self._targets[call]

    def _is_for_other_types(self, function: Node, call: Call) -> bool:
        """Whether it is a specialisation for an integer type, and the call names another."""
        declarator = function.field("declarator") if call.template else None
        name = declarator and declarator.field("declarator")
        listed = name.field("arguments") if name and name.kind == "template_function" else None
        for written, given in zip(listed.children if listed else (), call.template, strict=False):
            if given and given.op == "constant" and written.kind == "type_descriptor":
                type_ = self.facts.typer.written_type(written)
                if type_.is_integer and type_.maximum != given.data:
                    return True
        return False

    def _definitions(self, callee: Symbol) -> list[Symbol]:
        if "definition" in callee.flags and "virtual" not in callee.flags:
            return [callee]
        family = self._references.redeclarations(callee)
        alike = [
            s
            for s in family
            if "definition" in s.flags and len(s.parameters) == len(callee.parameters)
        ]
        return [s for s in alike if signature(s) == signature(callee)] or alike

    def _registrations(self, word: str) -> Iterator[tuple[str, list[Symbol]]]:
        """Each `REGISTER(key, device, function)` that names `word`."""
        view = self.facts.view
        macros = "|".join(self.facts.profile.table("operators").get("implementations", ()))
        pattern = re.compile(rf"(?:{macros})\(\s*(\w+)\s*,\s*\w+\s*,\s*(\w+)".encode())
        for path in view.few_files_mentioning(word) if macros else ():
            if path not in self._registered:
                found = pattern.findall(view.read(path))
                self._registered[path] = [(key.decode(), name.decode()) for key, name in found]
            for key, name in self._registered[path]:
                if word in (key, name):
                    symbols = view.symbols(name, "function")
                    yield key, view.nearest(symbols, path) or symbols

    def binding(self, call: Call, callee: Body, made: Term | None = None) -> dict[Term, Term]:
        """What the callee's inputs are at this call, in the caller's terms."""
        if made:
            return {callee.this: made}
        if (call, callee) not in self._bindings:
            self._bindings[call, callee] = self._bound(call, callee)
        return self._bindings[call, callee]

    def _bound(self, call: Call, callee: Body) -> dict[Term, Term]:
        given = {callee.this: call.receiver} if call.receiver else {}
        declared = shapes.parameters(callee.function)
        # An autograd function's first parameter is its context.
        skipped = int(call.name == "apply" != shapes.function_name(callee.function))
        values = [None] * skipped + call.arguments
        for leaf, value, parameter in zip(callee.parameters, values, declared, strict=False):
            if value:
                is_dim3 = value.limit and "dim3" in parameter.code
                given[leaf] = objects.dim3(value.term) if is_dim3 else value.term
                written = parameter.field("type")
                if written and value.limit and (template := callee.templates.get(written.code)):
                    given.setdefault(template, value.limit)
        packed = [each.term for each in call.arguments[len(declared) - 1 :]] if callee.pack else []
        if callee.pack and packed and not call.node.children[-1].child("parameter_pack_expansion"):
            given[callee.pack] = make("pack", *packed)
        for position, leaf in list(enumerate(callee.parameters))[len(values) :]:
            default = self._default_argument(callee.function, position)
            if default and (term := constant_value(self, default).term).op == "constant":
                given[leaf] = term
        declared = shapes.template_parameters(callee.function)
        names = list(map(shapes.template_parameter_name, declared))
        for name, size in zip(names, call.template_sizes, strict=False):
            if unsized := callee.templates.get(f"sizeof({name})"):
                given[unsized] = size
        owner = callee.function.enclosing(*shapes.CLASSES)
        outer = _names_of_arguments(owner) if owner else []
        for name, argument in (
            *zip(names, call.template, strict=False),
            *zip(outer, call.owner_template, strict=False),
        ):
            if name in callee.templates:
                given[callee.templates[name]] = argument or callee.templates[name]
        if owner and call.owner_template:
            declared = [*declared, *shapes.template_parameters(owner)[len(call.owner_template) :]]
        for parameter in declared:
            unbound = callee.templates.get(shapes.template_parameter_name(parameter))
            default = parameter.field("default_type")
            if unbound and default and (type_ := self.facts.typer.written_type(default)).is_integer:
                given.setdefault(unbound, terms.constant(type_.maximum))
            elif unbound and unbound not in given and (usual := parameter.field("default_value")):
                term = constant_value(self, usual).term
                given[unbound] = term if term.op == "constant" else unbound
        for name, sizes in (("gridDim", call.grid), ("blockDim", call.block)):
            for axis in AXES if sizes else ():
                assert sizes
                leaf = objects.field(self.builtins[name], axis)
                given[leaf] = objects.field(sizes, axis, leaf.data.limit)
        return given

    def _default_argument(self, function: Node, position: int) -> Node | None:
        """As the definition gives it, or else a declaration."""
        for declaration in chain([function], self._declarations_of(function)):
            for parameter in shapes.parameters(declaration)[position:][:1]:
                if default := parameter.field("default_value"):
                    return default
        return None

    def _declarations_of(self, function: Node) -> Iterator[Node]:
        if (symbol := self._references.symbol_of(function)) is None:
            return
        for each in self._references.redeclarations(symbol):
            is_same = signature(each) == signature(symbol) and each.owner == symbol.owner
            if is_same and (declaration := self._references.declaration_of(each)):
                yield declaration

    def instantiations(self, body: Body) -> list[dict[Term, Term]]:
        """The integer types that each `template void f<int>(...);` gives it."""
        if body not in self._instantiations:
            self._instantiations[body] = list(self._find_instantiations(body))
        return self._instantiations[body]

    def _find_instantiations(self, body: Body) -> Iterator[dict[Term, Term]]:
        function, name = body.function, shapes.function_name(body.function)
        declared = shapes.template_parameters(function)
        leaves = [body.templates.get(shapes.template_parameter_name(each)) for each in declared]
        pattern = re.compile(rf"template\s+\w[^;(){{]*?\b{re.escape(name)}\s*<([^;()]*)>\s*\(")
        texts = self._texts_naming(name) if declared and name.isidentifier() else ()
        for listed in dict.fromkeys(each for text in texts for each in pattern.findall(text)):
            types = (self.facts.typer.resolve(each.strip(), function) for each in listed.split(","))
            pairs = zip(leaves, types, strict=False)
            yield {leaf: terms.constant(t.maximum) for leaf, t in pairs if leaf and t.is_integer}

    def _texts_naming(self, name: str) -> Iterator[str]:
        """The code of each file that has the name, and what its macros with that name stand for."""
        view = self.facts.view
        paths = (p for p in view.few_files_mentioning(name) if not view.is_too_costly(p))
        for file in filter(None, map(view.open, paths)):
            yield file.code
            defines = (each.argument for each in file.directives if each.name == "define")
            for word in (words_of(each)[0] for each in defines if has_word(each, name)):
                for macro in self.expansions.definitions(word, file.path)[:1]:
                    text = file.data.decode("latin-1")
                    uses = re.finditer(rf"(?m)^\s*{word}\(", text)
                    yield from (expanded_text(macro, text, use.end() - 1) for use in uses)

    def callers(self, body: Body) -> Callers:
        if body.function not in self._callers:
            self._callers[body.function] = self._find_callers(body.function)
        return self._callers[body.function]

    def recursive_calls(self, body: Body) -> list[Caller]:
        """Those of a function to itself, which `callers` leaves out."""
        if body.function.kind != "function_definition":
            return []
        name = shapes.function_name(body.function)
        alike = (call for call in body.calls if call.name == name)
        return [Caller(body, call) for call in alike if body.function in self.targets(call)]

    def is_exported(self, function: Node) -> bool:
        symbol = self._references.symbol_of(function)
        return symbol is not None and is_exported(symbol)

    def _find_callers(self, function: Node) -> Callers:
        symbol = (
            self._references.symbol_of(function) if function.kind == "function_definition" else None
        )
        if symbol is None:
            return Callers(iter(()), [], is_open=True)
        words = [symbol.name] if symbol.name.isidentifier() else []
        words += [key for word in words for key, _ in self._registrations(word) if key != word]
        if symbol.owner and symbol.name in ("operator()", "forward"):
            words = [symbol.owner]
        found = [self._users(word, symbol) for word in words]
        if None in found and symbol.owner and "static" in symbol.flags:
            # A name such as `get` is everywhere, but a static member's callers name its class.
            found = [self._users(symbol.owner, symbol)]
        users = {user for each in found for user in each or () if user is not function}
        # A test or a demonstration shows one size, not the largest.
        lists = self.facts.profile.lists
        named = [(shapes.function_name(user), user) for user in users]
        named = [each for each in named if not lists("functions.tests", each[0])]
        named.sort(key=lambda each: (each[0], each[1].code, each[1].file.path, each[1].start))
        # A forward pass has its inputs as parameters, so it gives the clearer witness.
        named.sort(key=lambda each: each[0] == "backward")
        calls = (
            each for _, user in named for each in self._calls_in(user, function, symbol, words)
        )
        return Callers(calls, [user for _, user in named], is_open=None in found)

    def _calls_in(
        self, user: Node, function: Node, symbol: Symbol, words: list[str]
    ) -> list[Caller]:
        body, names = self.body(user), (*words, symbol.name, "apply")
        calls = [
            c for c in body.calls if (c.name in names or c.named) and function in self.targets(c)
        ]
        if symbol.name == "operator()" and not calls:
            return list(self._makers(body, symbol.owner))
        if self.facts.is_kernel(symbol) and not calls and self.kernels_chosen_by(user):
            hosts = dict.fromkeys(each.body for each in self.callers(body))
            launches = (Caller(host, c) for host in hosts for c in host.calls if c.choosers)
            return [each for each in launches if function in self.targets(each.call)]
        return [Caller(body, call) for call in calls]

    def _makers(self, body: Body, owner: str) -> Iterator[Caller]:
        for call in body.calls:
            if call.name == owner and call.receiver:
                made = (
                    make("result", terms.unknown(), data=call)
                    if call.named is None
                    else call.receiver
                )
                yield Caller(body, call, made)

    def _users(self, word: str, symbol: Symbol) -> list[Node] | None:
        """The functions that name it, themselves or through macros.

        None if there are too many, or if a global table holds it for any code to call.
        """
        view, words = self.facts.view, [word]
        found: dict[Node, None] = {}
        for each in words:
            is_own = each == symbol.name
            paths = (
                self._references.files_that_see(symbol)
                if is_own
                else view.few_files_mentioning(each)
            )
            if len(paths) > MAX_FILES or any(map(view.is_too_costly, paths)):
                return None
            for file in filter(None, map(view.open, paths)):
                for node in map(file.node_at, word_offsets(file.code, each)):
                    user = outermost_function(node)
                    if (
                        user
                        and node.start > user.children[0].end
                        and self._may_mean(node, symbol, is_own)
                    ):
                        found[user] = None
                    elif not user and is_own and _is_table_entry(node):
                        return None
                for directive in file.directives:
                    if directive.name == "define" and has_word(directive.argument, each):
                        macro = directive.argument.split()[0].partition("(")[0]
                        words += [macro] * (macro not in words)
        return list(found)

    def _may_mean(self, name: Node, symbol: Symbol, is_own: bool) -> bool:
        """Whether the name may mean the symbol, found without lowering its function."""
        whole = whole_name(name)
        call = whole.parent
        if whole.role == "declarator":
            return False
        if not is_own or call is None or call.kind != "call_expression" or whole.role != "function":
            return not is_own or not (self.facts.variable(name) or whole.kind == "field_expression")
        family = self._references.redeclarations(symbol)
        return any(each in family for each in self.facts.typer.callees(call).symbols)
