"""The declarations whose signatures change together, and the boundaries where they cannot."""

import re
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.semantics.graph.references import (
    References,
    Uses,
    is_exported,
    signature,
    whole_name,
)
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile, is_header

_PASTED = re.compile(r"\b(\w++)\s*##\s*(?:\w+\s*##\s*)*(\w++)(?!\s*[(<#])")


class Member(NamedTuple):
    symbol: Symbol
    declaration: Node


class Family(NamedTuple):
    """The declarations of a function that must change together.

    `rivals` are the overloads of other lengths, which keep their signatures.
    """

    members: list[Member]
    rivals: list[Symbol]
    calls: Uses

    @property
    def is_public(self) -> bool:
        return all(is_exported(member.symbol) for member in self.members)


class Families:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._references = facts.provider(References)
        self._found: dict[Symbol, Family | CannotFix] = {}

    def changeable(self, function: Symbol) -> Family:
        """The function's declarations, overloads, overrides and instantiations.

        Raises if one of them cannot change.
        """
        if function not in self._found:
            try:
                self._found[function] = self._collect(function)
            except CannotFix as refusal:
                self._found[function] = refusal
        found = self._found[function]
        if isinstance(found, CannotFix):
            raise CannotFix(*found.args)
        return found

    def _collect(self, function: Symbol) -> Family:
        references, name = self._references, f"`{function.name}`"
        named = self._namesakes(function)
        copies = self._separate_copies(function, named)
        named = [s for s in named if s not in copies]
        symbols = [s for s in named if len(s.parameters) == len(function.parameters)]
        self._refuse_boundaries(function, symbols)
        members = [Member(s, node) for s in symbols if (node := references.declaration_of(s))]
        if not members or len(members) < len(symbols):
            raise CannotFix(f"a declaration of {name} does not parse")
        self._refuse_outside_definitions(function, members)
        self._refuse_unmatched_declarations(function, symbols)
        if "lambda" in function.flags and references.symbol_of(members[0].declaration) is None:
            raise CannotFix(f"the type of {name} fixes its signature")
        places = {(s.scope, s.owner): s for s in symbols if s.scope == function.scope}
        found = [references.calls(s) for s in {function, *places.values()}]
        nodes = {c for each in found for c in each.nodes if not self._may_call(c, copies)}
        hidden = max(each.hidden for each in found) or self._stray_mention(function, symbols)
        hidden = hidden or max(_pasted_mention(function, m.declaration.file) for m in members)
        is_invoked = function.name in (function.owner, "operator()")
        # A method's callers need no edit, so they need not all be found.
        if hidden and not is_invoked and not (function.owner and "too common" in hidden):
            raise CannotFix(f"{name} must keep its signature: {hidden}")
        calls = Uses(sorted(nodes, key=lambda call: (call.file.path, call.start)), hidden)
        return Family(members, [s for s in named if s not in symbols], calls)

    def _namesakes(self, function: Symbol) -> list[Symbol]:
        found = self._references.redeclarations(function)
        if "lambda" in function.flags:
            return found
        home = self._home(function)
        return found + [
            other
            for other in self._facts.symbols(function.name, "function")
            if (other.scope, other.owner) != (function.scope, function.owner)
            and other not in found
            and self._home(other) == home
            and (other.path == function.path or (is_exported(other) and is_exported(function)))
        ]

    def _separate_copies(self, function: Symbol, named: list[Symbol]) -> list[Symbol]:
        """Its definitions in other headers, if each call means one of them or it.

        No file can include two of them, so one may change without the others.
        """
        copies = [s for s in named if s.path != function.path]
        if not copies or function.owner or not is_header(function.path):
            return []
        is_defined = all("definition" in s.flags and is_header(s.path) for s in named)
        if not is_defined or any(signature(s) != signature(function) for s in copies):
            return []
        calls = self._references.calls(function).nodes
        meant = ({s.path for s in self._facts.typer.callees(call).symbols} for call in calls)
        return (
            copies
            if all(p == {function.path} or (p and function.path not in p) for p in meant)
            else []
        )

    def _may_call(self, call: Node, functions: list[Symbol]) -> bool:
        return any(each in self._facts.typer.callees(call).symbols for each in functions)

    def _home(self, function: Symbol) -> tuple[tuple[str, ...], str]:
        """The class or namespace that declares it.

        `a::f` may be a member of a namespace, and a friend is no member of its class.
        """
        scope = function.scope
        in_class = bool(scope) and bool(self._facts.symbols(scope[-1], "class"))
        if function.owner:
            return scope, function.owner * in_class
        return scope[:-1] if in_class else scope, ""

    def _refuse_boundaries(self, function: Symbol, symbols: list[Symbol]) -> None:
        facts, name = self._facts, f"`{function.name}`"
        flags = {flag for symbol in symbols for flag in symbol.flags}
        if any(map(facts.has_c_linkage, symbols)) or function.name == "main":
            raise CannotFix(f'{name} is extern "C"')
        if facts.profile.lists("functions.frozen", function.name) and not facts.is_kernel(function):
            raise CannotFix(f"{name} is registered with the framework")
        if any(facts.view.is_frozen(symbol.path) for symbol in symbols):
            raise CannotFix(f"{name} is declared in a frozen file")
        homes = {symbol.scope for symbol in symbols}
        for other in facts.symbols(function.name, "variable"):
            if other.scope in homes or other.scope == (*function.scope, function.owner):
                raise CannotFix(f"{other.path}:{other.line} declares {name} through an alias")
        lineage = facts.typer.names.lineage(function.owner) if "virtual" in flags else []
        if not all(facts.symbols(owner, "class", "alias") for owner in lineage):
            raise CannotFix(f"{name} overrides a method from outside the root")

    def _refuse_outside_definitions(self, function: Symbol, members: list[Member]) -> None:
        defined = {
            (self._home(symbol)[1], signature(symbol))
            for symbol, _ in members
            if "definition" in symbol.flags
        }
        for symbol, declaration in members:
            is_pure_virtual = re.search(r"=\s*0\s*;$", declaration.code) is not None
            is_excused = defined and (is_pure_virtual or _is_instantiation(declaration))
            if not is_excused and (self._home(symbol)[1], signature(symbol)) not in defined:
                raise CannotFix(f"`{function.name}` is defined outside the root")

    def _refuse_unmatched_declarations(self, function: Symbol, symbols: list[Symbol]) -> None:
        """Raises if a declaration in another namespace, by a macro or an alias, may be its own."""
        if not is_exported(function) or any("definition" not in each.flags for each in symbols):
            return
        own = set(map(signature, symbols))
        alike = [s for s in self._facts.symbols(function.name, "function") if signature(s) in own]
        defined = {self._home(each) for each in alike if "definition" in each.flags}
        for other in alike if not is_header(function.path) else ():
            home = self._home(other)
            if home not in defined and home[1] == self._home(function)[1]:
                raise CannotFix(f"{other.path}:{other.line} may declare `{function.name}` too")

    def _stray_mention(self, function: Symbol, symbols: list[Symbol]) -> str:
        """Finds a declaration inside a body, or a static method that is used as a value."""
        if "lambda" in function.flags or function.name == function.owner:
            return ""
        is_static = function.owner and any("static" in symbol.flags for symbol in symbols)
        for name in self._references.mentions(function).nodes:
            whole, place = whole_name(name), f"{name.file.path}:{name.line}"
            parent = whole.parent
            if parent is None or whole.role == "function" or self._facts.variable(name):
                continue
            if parent.kind == "function_declarator":
                if self._references.declared_by(name) is None and name.enclosing(*shapes.FUNCTIONS):
                    return f"it is declared again at {place}"
            elif is_static and whole.kind == "identifier" and whole.role != "declarator":
                return f"its address is taken at {place}"
        return ""


def _pasted_mention(function: Symbol, file: SourceFile) -> str:
    """Finds a macro that may paste the name together, other than to call it."""
    for directive in (each for each in file.directives if each.name == "define"):
        for pasted in _PASTED.finditer(directive.argument):
            if function.name.startswith(pasted[1]) or function.name.endswith(pasted[2]):
                return f"a macro in {file.path} may spell its name"
    return ""


def _is_instantiation(declaration: Node) -> bool:
    before = declaration.file.code[max(0, declaration.start - 20) : declaration.start + 20]
    return declaration.kind == "template_instantiation" or "extern template" in before
