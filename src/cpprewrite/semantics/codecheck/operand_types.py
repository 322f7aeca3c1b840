"""Types that come out of library classes, and out of a template's instances."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from cpprewrite.semantics.project.view import FEW_FILES
from cpprewrite.semantics.typesys import device_libraries as libraries
from cpprewrite.semantics.typesys import standard_library as std
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import Context, agreed
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import UNKNOWN, Type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Bindings = Mapping[str, Type]

_CALLERS_DEEP = 3
_MOST_INSTANCES = 64
_DEREFERENCE = ("pointer_expression", "*")
_NAMES = frozenset({"identifier", "type_identifier", "field_identifier"})


class OperandTypes:
    """The typer's answers, completed. `bindings` give template parameters their arguments."""

    def __init__(self, facts: Facts, bindings: Bindings | None = None) -> None:
        self._facts = facts
        self._typer = facts.typer
        self._bindings = bindings or {}
        self._known: dict[Node, Type] = {}
        self._lambdas: dict[str, Node] = {}

    def of(self, node: Node) -> Type:
        if node not in self._known:
            self._known[node] = UNKNOWN
            inner = shapes.unparenthesized(node)
            found = self._bound(self._facts.type_of(inner))
            if not found.bits and (modelled := self._modelled(inner)) != UNKNOWN:
                found = modelled
            self._known[node] = found
        return self._known[node]

    def compiled(self, node: Node) -> Type:
        """libclang's answer, which sees through the aliases of headers outside the root."""
        oracle = self._facts.view.oracle
        if oracle is None:
            return UNKNOWN
        answers = oracle.answers(node.file)
        self._facts.view.dependencies.files.update(answers.files)
        spelling = answers.types.get((node.start, node.end), "?")
        return self._typer.names.resolve(spelling, Context(node.file.path))

    def _bound(self, type_: Type) -> Type:
        if type_.kind == "parameter" and type_.name in self._bindings:
            return self._bindings[type_.name].indirect(type_.pointers)
        if self._bindings and type_.arguments:
            return replace(type_, arguments=tuple(map(self._bound, type_.arguments)))
        return type_

    def written(self, spelling: str, at: Node) -> Type:
        qualifier, name, _, pointers = parse_spelling(spelling)
        if (qualifier, name) == ("", "half") and self._half_is_cudas(at):
            return libraries.HALF.indirect(pointers)
        if qualifier:
            holder = self._bound(self._typer.resolve(qualifier, at))
            if (nested := libraries.nested_type(holder, name, self._call_result)) != UNKNOWN:
                return nested.indirect(pointers)
        return self._bound(self._typer.resolve(spelling, at))

    def _half_is_cudas(self, at: Node) -> bool:
        """The typer takes any class of that name, even from a namespace that is not open here."""
        around = self._typer.context(at).scope
        return self._typer.resolve("half", at).scope is not None and not any(
            symbol.scope == around[: len(symbol.scope)]
            or re.search(rf"\busing\b[^;=]*\b{symbol.scope[-1]}\b", at.file.code)
            for symbol in self._facts.symbols("half", "class", "alias")
        )

    def alternatives(self, node: Node) -> list[Type]:
        """Where its type is an alias that `#if` branches define differently, each definition."""
        node = shapes.unparenthesized(node)
        if node.kind == "subscript_expression" or (node.kind, node.operator) == _DEREFERENCE:
            return [
                each.indirect(-1) for each in self.alternatives(node.children[0]) if each.pointers
            ]
        is_name = node.kind in ("identifier", "field_expression")
        declared = [symbol.type for symbol in self._typer.symbols_of(node)] if is_name else []
        if variable := self._facts.variable(node):
            declared = [variable.spelling]
        if len(set(declared)) != 1:
            return []
        _, name, _, pointers = parse_spelling(declared[0])
        if any(name == parameter for parameter, _ in self._typer.context(node).bindings):
            return []
        aliases = self._facts.view.nearest(self._facts.symbols(name, "alias"), node.file.path)
        if len({(alias.path, alias.scope) for alias in aliases}) != 1 or aliases[0].owner:
            return []
        return [self._typer.names.type_of_symbol(alias).indirect(pointers) for alias in aliases]

    def _element(self, sequence: Node) -> Type:
        type_ = self.of(sequence)
        found = libraries.element_of(type_, self._call_result)
        return self._member_result(type_, "operator[]") if found == UNKNOWN else found

    def _modelled(self, node: Node) -> Type:
        if variable := self._facts.variable(node):
            return self._variable(variable)
        if node.kind == "subscript_expression" or (node.kind, node.operator) == _DEREFERENCE:
            return self._element(node.children[0])
        if node.kind == "update_expression" or (
            node.kind == "binary_expression" and node.operator in ("+", "-")
        ):
            moved = self.of(node.children[0])
            is_position = libraries.element_of(moved, self._call_result) != UNKNOWN
            is_step = node.kind == "update_expression" or self.of(node.children[-1]).is_integer
            return (
                moved if is_position and is_step and libraries.value_of(moved) == moved else UNKNOWN
            )
        if node.kind == "field_expression":
            return libraries.field_of(self._holder(node), shapes.name_of(node))
        if node.kind == "lambda_expression":
            name = f"lambda {node.file.path}:{node.start}"
            self._lambdas[name] = node
            return Type(name, "class", scope=())
        return self._call(node) if node.kind == "call_expression" else UNKNOWN

    def _holder(self, access: Node) -> Type:
        held = access.children[0]
        return libraries.value_of(self._element(held)) if access.operator == "->" else self.of(held)

    def _variable(self, variable: Variable) -> Type:
        if variable.twins:
            return UNKNOWN
        if not variable.is_deduced:
            return self.written(variable.spelling, variable.declaration)
        loop = variable.declaration
        if loop.kind == "for_range_loop" and (sequence := loop.field("right")):
            return self._element(sequence)
        return self.of(variable.initializer) if variable.initializer else UNKNOWN

    def _call(self, call: Node) -> Type:
        function, name = call.children[0], shapes.callee_name(call)
        given = [self.written(each.code, each) for each in shapes.template_arguments(call)]
        if function.kind == "field_expression":
            holder = self._holder(function)
            if holder.scope is not None and "accessor" not in name:
                return UNKNOWN
            return libraries.method_result(holder, name, given, self._call_result)
        if (variable := self._facts.variable(function)) and not variable.is_alias:
            callee = self.of(function)
            return self._element(function) if callee.name == "mdspan" else self._call_result(callee)
        if self._facts.symbols(name, "function", "macro"):
            return UNKNOWN
        values = [self.of(value) for value in shapes.arguments(call)]
        if name == "get" and values and (listed := shapes.template_arguments(call)):
            position = shapes.integer_literal(listed[0])
            return std.part_of(values[0], position[0]) if position else UNKNOWN
        if (found := libraries.function_result(name, given, values)) != UNKNOWN:
            return found
        # A temporary, such as `cub::BlockReduce<float, 32>(storage)`.
        built = self.written(function.code, call) if name else UNKNOWN
        is_class = (
            variable
            or self._facts.symbols(name, "alias")
            or function.code.startswith(("cub::", "thrust::"))
        )
        return built if is_class and built.arguments else UNKNOWN

    def _call_result(self, functor: Type) -> Type:
        if function := self._lambdas.get(functor.name):
            if (declared := self._typer.return_type(function)).is_known:
                return declared
            results = (
                node.children[0]
                for node in function.walk()
                if node.kind == "return_statement" and node.children
                if node.enclosing(*shapes.FUNCTIONS) is function
            )
            return agreed([self.of(result) for result in results])
        return self._member_result(functor, "operator()")

    def _member_result(self, holder: Type, name: str) -> Type:
        names = self._typer.names
        members = names.members_of(holder, name, "", "function") if holder.kind == "class" else []
        return agreed([names.type_of_symbol(member, holder) for member in members])


class Instances:
    """The arguments that the project gives its templates."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._known: dict[tuple[Node, int], list[Bindings]] = {}

    def around(self, node: Node, depth: int = 0) -> list[Bindings]:
        """Of the innermost template around `node`. An instance out of view binds nothing."""
        template = next((a for a in node.ancestors() if shapes.template_parameters(a)), None)
        if template is None or depth == _CALLERS_DEEP:
            return [{}]
        if (template, depth) not in self._known:
            found = {frozenset(each.items()): each for each in self._find(template, depth)}
            is_listed = 0 < len(found) <= _MOST_INSTANCES
            self._known[template, depth] = list(found.values()) if is_listed else [{}]
        return self._known[template, depth]

    def _find(self, template: Node, depth: int) -> Iterator[Bindings]:
        view, name = self._facts.view, shapes.function_name(template)
        if template.kind in shapes.CLASSES:
            name = shapes.name_of(template.field("name"))
        paths = view.few_files_mentioning(name) if name else ()
        for file in filter(None, map(view.open, paths if len(paths) <= FEW_FILES else ())):
            if any(name in d.argument for d in file.directives if d.name == "define"):
                yield {}
            for use in file.find(_NAMES):
                if use.code == name and not template.contains(use):
                    yield from self._at(template, use, depth)

    def _at(self, template: Node, use: Node, depth: int) -> Iterator[Bindings]:
        listed = use.parent.child("template_argument_list") if use.parent else None
        call = use.enclosing("call_expression")
        is_called = call is not None and shapes.last_name(call.children[0]) is use
        if listed is None and not is_called:
            return
        values = shapes.arguments(call) if call and is_called else []
        takers = [] if template.kind in shapes.CLASSES else shapes.parameters(template)
        names = [shapes.template_parameter_name(p) for p in shapes.template_parameters(template)]
        for outer in self.around(use, depth + 1):
            types, bound = OperandTypes(self._facts, outer), dict[str, Type]()
            for taker, value in zip(takers, values, strict=False):
                if name := shapes.declared_name(taker.field("declarator"))[0]:
                    _deduce(self._facts.type_of(name), types.of(value), bound)
            for parameter, given in zip(names, listed.children if listed else (), strict=False):
                bound[parameter] = types.written(given.code, given)
            # The caller's own parameters mean nothing here.
            yield {key: type_ for key, type_ in bound.items() if type_.kind != "parameter"}


def _deduce(pattern: Type, given: Type, bound: dict[str, Type]) -> None:
    if pattern.kind == "parameter" and given.pointers >= pattern.pointers:
        bound.setdefault(pattern.name, given.indirect(-pattern.pointers))
    elif pattern.name == given.name:
        for inner, argument in zip(pattern.arguments, given.arguments, strict=False):
            _deduce(inner, argument, bound)
