"""The functions that a framework's registration macros make operators of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cpprewrite.semantics.graph.expansion import Expansions, expanded_text
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import Dialect, mask
from cpprewrite.syntax.tree import Node, SourceFile

_MACRO_USE = re.compile(r"\b([A-Z][A-Z_\d]+)\s*\(")
_QUALIFIER = re.compile(r"(\w+)::\Z")
_JOINED_STRINGS = re.compile(r'(?<=[\w:])"\s*"(?=\w)')


class Registration(NamedTuple):
    name: str
    function: str
    offset: int
    # The namespace or class that the function is named in.
    qualifier: str = ""


class Entries:
    def __init__(self, facts: Facts) -> None:
        self._view = facts.view
        self._context = facts.typer.context
        self._macros = facts.provider(Expansions).definitions
        patterns = facts.profile.table("operators").get("registrations", ())
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._marks = facts.profile.table("operators").get("registering_words", ())
        self._in_files: dict[str, list[Registration]] = {}
        self._names: dict[Node, list[str]] = {}

    def in_file(self, path: str) -> list[Registration]:
        if path not in self._in_files:
            data = self._view.read(path)
            has_any = any(re.search(mark.encode(), data) for mark in self._marks)
            code = mask(data, Dialect()).code if has_any else ""
            self._in_files[path] = list(self._registrations(code, path))
        return self._in_files[path]

    def _registrations(self, code: str, path: str, *within: str) -> Iterator[Registration]:
        """Those that the code spells, and those of the project's macros that it uses."""
        for use in _MACRO_USE.finditer(code):
            for macro in self._macros(use[1], path)[:1] if use[1] not in within else ():
                if self._may_register(macro, path, within):
                    text = _JOINED_STRINGS.sub("", expanded_text(macro, code, use.end() - 1))
                    inner = self._registrations(text, path, macro.name, *within)
                    yield from (each._replace(offset=use.start()) for each in inner)
        for pattern in self._patterns:
            for found in pattern.finditer(code):
                function = found["function"]
                name = found.groupdict().get("name") or function
                scope = _QUALIFIER.search(code, found.start(), found.start("function"))
                qualifier = scope[1] if scope else ""
                yield Registration(name.rpartition("::")[2], function, found.start(), qualifier)

    def _may_register(self, macro: Symbol, path: str, within: tuple[str, ...]) -> bool:
        if any(re.search(mark, macro.value) for mark in self._marks):
            return True
        names = set(_MACRO_USE.findall(macro.value)).difference(within, [macro.name])
        inner = (each for name in names for each in self._macros(name, path)[:1])
        return any(self._may_register(each, path, (macro.name, *within)) for each in inner)

    def lambdas_in(self, file: SourceFile) -> list[Node]:
        """Those that are registered where they are written."""
        if not any(re.search(mark, file.code) for mark in self._marks):
            return []
        return [each for each in file.find(frozenset({"lambda_expression"})) if self.name_of(each)]

    def lambda_around(self, node: Node) -> Node | None:
        """The registered one that holds the node."""
        return next(filter(self.name_of, shapes.around(node, "lambda_expression")), None)

    def _name_of_lambda(self, function: Node) -> str:
        """It is matched as a function in its place would be."""
        call = function.enclosing("call_expression")
        if call is None or function.parent is not call.children[-1]:
            return ""
        start = call.children[0].children[0].end if shapes.receiver(call) else call.start
        text = f"{function.file.code[start : function.start]}_)"
        found = filter(None, (pattern.search(text) for pattern in self._patterns))
        return next((each.groupdict().get("name", "").rpartition("::")[2] for each in found), "")

    def name_of(self, function: Node) -> str:
        """The first name that it is registered under, if it is."""
        return next(iter(self.names_of(function)), "")

    def names_of(self, function: Node) -> list[str]:
        if function.kind == "lambda_expression":
            return list(filter(None, [self._name_of_lambda(function)]))
        if function not in self._names:
            name = shapes.function_name(function) if function.kind == "function_definition" else ""
            owner = owner_of(function) if function.enclosing(*shapes.CLASSES) else ""
            paths = self._view.few_files_mentioning(owner or name) if name.isidentifier() else ()
            named = [e for path in paths for e in self.in_file(path) if e.function == name]
            around = self._scopes_of(function) if named else ()
            # A namespace may only re-export the function, so another's name counts if none is own.
            own = [
                e for e in named if e.qualifier == owner or (not owner and e.qualifier in around)
            ]
            others = (e for e in named if not (owner or self._is_declared_in(e.qualifier, name)))
            self._names[function] = sorted({each.name for each in own or others})
        return self._names[function]

    def _scopes_of(self, function: Node) -> tuple[str, ...]:
        return *self._context(function).scope, owner_of(function)

    def _is_declared_in(self, scope: str, name: str) -> bool:
        return any(scope in each.scope for each in self._view.symbols(name, "function"))

    def operator_name(self, function: Node) -> str:
        """Of an entry: as registered, or else as written. A method goes by its class too."""
        owner, name = owner_of(function), shapes.function_name(function)
        return self.name_of(function) or (f"{owner}::{name}" if owner and owner != name else name)
