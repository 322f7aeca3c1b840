"""Name lookup beyond a function's own variables: types, members and globals."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.types import (
    UNKNOWN,
    UNKNOWN_WIDTH,
    Type,
    bits_of_long,
    builtin_type,
    first_holding,
    parse_spelling,
    words_of,
)
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_ALIAS_DEPTH = 8
_LIBRARY = re.compile(r"(?:cuda::)?(?:std|thrust|cub)\b")


class Context(NamedTuple):
    """Where a name is written. `bindings` type its template parameters and local aliases.

    `scope` holds the namespaces around it.
    """

    path: str
    owner: str = ""
    bindings: tuple[tuple[str, Type], ...] = ()
    scope: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def _unbound(template: tuple[str, ...]) -> tuple[tuple[str, Type], ...]:
    return tuple((name, Type(name, "parameter")) for name in template)


def symbol_context(symbol: Symbol, known: Mapping[str, Type] | None = None) -> Context:
    if not symbol.template:
        return Context(symbol.path, symbol.owner, (), symbol.scope)
    bindings = _unbound(symbol.template)
    if known:
        bindings = tuple([(name, known.get(name, type_)) for name, type_ in bindings])
    return Context(symbol.path, symbol.owner, bindings, symbol.scope)


_OWNERS = (*shapes.CLASSES, "function_definition")


def agreed(types: list[Type]) -> Type:
    """The type that every candidate has, as far as arithmetic can tell them apart."""
    if len(types) < 2:
        return types[0] if types else UNKNOWN
    shapes_of = {
        (t.kind, t.bits, t.signed, t.pointers, t.name if t.kind == "enum" else t.bits or t.name)
        for t in types
    }
    if len(shapes_of) != 1:
        return UNKNOWN
    first = types[0]
    if any(other.width != first.width for other in types):
        first = replace(first, width=UNKNOWN_WIDTH)
    if any(other.scope != first.scope for other in types):
        first = replace(first, scope=None)
    if any(other.arguments != first.arguments for other in types):
        columns = zip(*(other.arguments for other in types), strict=False)
        first = replace(first, arguments=tuple(agreed(list(column)) for column in columns))
    return first


def owner_of(node: Node) -> str:
    """The class whose members are in scope at `node`."""
    owners = map(_owner_named_by, (node, *shapes.around(node, *_OWNERS)))
    return next((owner for owner in owners if owner is not None), "")


def _owner_named_by(node: Node) -> str | None:
    if node.kind in shapes.CLASSES:
        return shapes.name_of(node.field("name"))
    if node.kind == "function_definition":
        name = shapes.declared_name(node.field("declarator"))[0]
        if name is not None and name.kind == "qualified_identifier":
            return parse_spelling(parse_spelling(name.code.split("operator")[0]).qualifier).name
    return None


def context_below(outer: Context, node: Node) -> Context:
    """The context at `node`, given that at its parent."""
    path, owner, bindings, scope = outer
    parent = node.parent
    if parent and parent.kind == "template_declaration":
        names = map(shapes.template_parameter_name, parent.children[0].children)
        bindings = _unbound(tuple(names)) + bindings
    elif parent and parent.kind == "namespace_definition" and (name := parent.field("name")):
        scope += words_of(name.code)
    own = _owner_named_by(node)
    return Context(path, owner if own is None else own, bindings, scope)


def _innermost(symbols: list[Symbol], qualifier: str, context: Context) -> list[Symbol]:
    """The symbols in the closest scope that has any; else none.

    A using-directive may bring in any of the rest.
    """
    if len(symbols) > 1:
        written = tuple(qualifier.split("::")) if qualifier else ()
        for depth in range(len(context.scope), -1, -1):
            if found := [s for s in symbols if s.scope == context.scope[:depth] + written]:
                return found
    return []


def _is_listed_in(enumerator: Symbol, enum: Symbol) -> bool:
    return (enumerator.path, enumerator.scope, enumerator.type) == (
        enum.path,
        enum.scope,
        enum.name,
    )


class Names:
    """Resolves the names of types, members and globals through the index.

    `evaluate` gives the value of a constant expression, or of an enumerator, if it can.
    """

    def __init__(
        self, view: ProjectView, evaluate: Callable[[str | Symbol, Context], int | None]
    ) -> None:
        self.view = view
        self.long_bits = bits_of_long(view.profile)
        self._evaluate = evaluate
        self._enums: dict[Symbol, Type] = {}
        self._resolved: dict[tuple[object, ...], Type] = {}
        self._lineages: dict[str, list[str]] = {}

    def lineage(self, class_name: str) -> list[str]:
        """The class and its bases, nearest first. An alias leads to what it stands for."""
        if class_name not in self._lineages:
            names = self._lineages[class_name] = [class_name]
            for name in names:
                for symbol in self.view.symbols(name, "class") or self.view.symbols(name, "alias"):
                    bases = (parse_spelling(base).name for base in symbol.type.split(";") if base)
                    names += [base for base in dict.fromkeys(bases) if base not in names]
        return self._lineages[class_name]

    def has_generic_base(self, class_name: str) -> bool:
        """Whether it derives from a template parameter, and so from any class."""
        classes = (s for name in self.lineage(class_name) for s in self.view.symbols(name, "class"))
        return any(base.strip() in s.template for s in classes for base in s.type.split(";"))

    def members(self, class_name: str, name: str, path: str, *kinds: str) -> list[Symbol]:
        by_owner = self.view.by_owner(name, kinds) if class_name else {}
        for owner in self.lineage(class_name) if by_owner else ():
            if found := by_owner.get(owner):
                return self.view.nearest(found, path) or found
        return []

    def members_of(self, holder: Type, name: str, path: str, *kinds: str) -> list[Symbol]:
        """Like `members`, but tells the class from its namesakes in other namespaces."""
        if holder.scope is not None:
            scope = (*holder.scope, holder.name)
            namesakes = self.view.by_owner(name, kinds).get(holder.name, ())
            if own := [s for s in namesakes if s.scope == scope]:
                return self.view.nearest(own, path) or own
        return self.members(holder.name, name, path, *kinds)

    def aggregate_fields(self, type_: Type, path: str) -> list[Symbol]:
        """The fields that braces fill, in order; none for a class with bases or constructors."""
        classes = self.view.nearest(self.view.symbols(type_.name, "class"), path)
        if len(classes) != 1 or classes[0].type or self.view.symbols(type_.name, "function"):
            return []
        name = self.view.name_node(classes[0])
        body = name.parent.field("body") if name and name.parent else None
        members = body.children if body else []
        declarators = (each for member in members for each in member.fields("declarator"))
        names = (shapes.name_of(shapes.declared_name(each)[0]) for each in declarators)
        return [
            field for n in names for field in self.members(type_.name, n, classes[0].path, "field")
        ]

    def visible(self, name: str, qualifier: str, context: Context, *kinds: str) -> list[Symbol]:
        """The declarations that `qualifier::name` can mean."""
        if not qualifier:
            if found := self.members(context.owner, name, context.path, *kinds):
                return found
            symbols = self.view.by_owner(name, kinds).get("", [])
            return self._in_scope(symbols, "", context) or self.view.nearest(symbols, context.path)
        if _LIBRARY.match(qualifier):
            return []
        scope = self.resolve(qualifier, context)
        if found := self.members_of(scope, name, context.path, *kinds):
            return found
        symbols = self.view.symbols(name, *kinds)
        if self.view.profile.lists("operators.libraries", qualifier.partition("::")[0]):
            # A library does not export what the project declares outside any namespace.
            symbols = [each for each in symbols if each.scope or each.kind == "macro"]
        if found := self._in_scope(symbols, qualifier, context):
            return found
        if not scope.is_known:
            return self.view.nearest([s for s in symbols if s.owner], context.path)
        inside = [s for s in symbols if scope.name in s.scope or s.type == scope.name]
        # A namespace may only re-export the name.
        return self.view.nearest(inside or [s for s in symbols if not s.owner], context.path)

    def _in_scope(self, symbols: list[Symbol], qualifier: str, context: Context) -> list[Symbol]:
        # Arguments bring in functions of other namespaces, and a macro is in none.
        if len(symbols) < 2 or any(s.kind in ("function", "macro") for s in symbols):
            return []
        own = [s for s in symbols if s.path == context.path]
        return self.view.nearest(_innermost(own or symbols, qualifier, context), context.path)

    def resolve(self, text: str, context: Context, depth: int = 0) -> Type:
        """The type that `text` spells. A name that nothing declares is taken for a class."""
        if builtin := builtin_type(text, self.long_bits):
            return builtin
        path, owner, bindings, scope = context
        if bindings:
            # Without those that it cannot use, the answer serves the next template too.
            words = words_of(text)
            bindings = tuple([binding for binding in bindings if binding[0] in words])
        key = (text, path, owner, bindings, scope)
        found = self._resolved.get(key)
        if found is None:
            self._resolved[key] = UNKNOWN
            found = self._resolved[key] = self._resolve(text, Context(*key[1:]), depth)
        return found

    def _resolve(self, text: str, context: Context, depth: int) -> Type:
        if text.endswith("(*"):
            # A pointer to a function serves as a std::function does.
            return Type("function", "class", arguments=(self.resolve(text[:-2], context, depth),))
        qualifier, name, arguments, pointers = parse_spelling(text)
        if builtin := builtin_type(name, self.long_bits):
            return builtin.indirect(pointers)
        if not name.isidentifier() or name in ("auto", "decltype") or depth > _MAX_ALIAS_DEPTH:
            return UNKNOWN.indirect(pointers)
        if not qualifier and (bound := dict(context.bindings).get(name)):
            return bound.indirect(pointers)
        types = tuple([self.resolve(argument, context, depth + 1) for argument in arguments])
        symbols = self.visible(name, qualifier, context, "alias", "class", "enum")
        if not symbols and not qualifier:
            macros = [s for s in self.view.symbols(name, "macro") if "function" not in s.flags]
            symbols = self.view.nearest(macros, context.path)
        if not symbols:
            outside = self.view.profile.table("types")
            spelled = outside.get(f"{parse_spelling(qualifier).name}::{name}") or outside.get(name)
            if spelled:
                return self.resolve(spelled, Context(""), depth + 1).indirect(pointers)
            is_trait = name.lower() in ("type", "value_type") or name.endswith("_t")
            is_dependent = qualifier and not self.resolve(qualifier, context, depth + 1).is_known
            base = UNKNOWN if is_trait or is_dependent else Type(name, "class", arguments=types)
            return base.indirect(pointers)
        if qualifier and self._may_be_specialised(symbols):
            return UNKNOWN.indirect(pointers)
        # `using Dims = other::Dims;` only re-exports the class.
        symbols = [s for s in symbols if parse_spelling(s.type).name != name] or symbols
        return agreed([self._named(s, types, depth) for s in symbols]).indirect(pointers)

    def _may_be_specialised(self, members: list[Symbol]) -> bool:
        """Whether a specialisation of their class gets that member elsewhere, as from a base."""
        first = members[0]
        classes = self.view.symbols(first.owner, "class") if first.template else []
        own = [each for each in classes if (*each.scope, each.name) == first.scope]
        return len(own) > len(members) and any("specialization" in each.flags for each in own)

    def _named(self, symbol: Symbol, arguments: tuple[Type, ...], depth: int) -> Type:
        if symbol.kind == "enum":
            return self._enum_type(symbol)
        if symbol.kind == "class":
            return Type(symbol.name, symbol.kind, arguments=arguments, scope=symbol.scope)
        inner = symbol_context(symbol, dict(zip(symbol.template, arguments, strict=False)))
        target = self.resolve(symbol.type or symbol.value, inner, depth + 1)
        written = parse_spelling(symbol.type)
        # Looking for a class from outside the root can lead back to the alias that re-exports it.
        is_reexport = not target.is_known and written.name == symbol.name
        if is_reexport and not symbol.owner and not symbol.name.endswith("_t"):
            return Type(symbol.name, "class", arguments=arguments)
        return replace(target, alias=target.alias or symbol) if target.kind == "integer" else target

    def _enum_type(self, enum: Symbol) -> Type:
        if enum not in self._enums:
            is_scoped = "scoped" in enum.flags
            found = self._enums[enum] = Type(
                enum.name, "enum", scope=enum.scope, is_scoped=is_scoped
            )
            base = self._base_of(enum)
            if base.kind in ("integer", "bool"):
                self._enums[enum] = replace(found, bits=base.bits, signed=base.signed)
        return self._enums[enum]

    def _base_of(self, enum: Symbol) -> Type:
        context = symbol_context(enum)
        if enum.type:
            return self.resolve(enum.type, context)
        least = greatest = 0
        for listed in enum.parameters:
            for enumerator in self.view.symbols(listed.name, "enumerator"):
                if _is_listed_in(enumerator, enum):
                    if (value := self._evaluate(enumerator, context)) is None:
                        return UNKNOWN
                    least, greatest = min(least, value), max(greatest, value)
        return first_holding(least, greatest)

    def type_of_symbol(self, symbol: Symbol, holder: Type = UNKNOWN) -> Type:
        """The type of a value, or a function's result, as a member of `holder`."""
        if symbol.kind == "enumerator":
            enums = self.view.symbols(symbol.type, "enum")
            return agreed([self._enum_type(e) for e in enums if _is_listed_in(symbol, e)])
        context = symbol_context(symbol, self.class_bindings(holder))
        found = self.resolve(symbol.type, context)
        if symbol.width:
            return replace(found, width=self._evaluate(symbol.width, context) or UNKNOWN_WIDTH)
        return found

    def class_bindings(self, holder: Type) -> dict[str, Type]:
        classes = self.view.symbols(holder.name, "class") if holder.arguments else []
        classes = [each for each in classes if each.scope == holder.scope] or classes
        return dict(zip(classes[0].template, holder.arguments, strict=False)) if classes else {}
