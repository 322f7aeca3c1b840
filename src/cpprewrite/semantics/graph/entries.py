"""The functions that a framework's registration macros make operators of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import Dialect, mask
from cpprewrite.syntax.tree import Node, SourceFile


class Registration(NamedTuple):
    name: str
    function: str
    offset: int


class Entries:
    def __init__(self, facts: Facts) -> None:
        self._view = facts.view
        self._references = facts.provider(References)
        patterns = facts.profile.table("operators").get("registrations", ())
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._marks = facts.profile.table("operators").get("registering_words", ())
        self._in_files: dict[str, list[Registration]] = {}
        self._names: dict[Node, str] = {}

    def in_file(self, path: str) -> list[Registration]:
        if path not in self._in_files:
            data = self._view.read(path)
            has_any = any(re.search(mark.encode(), data) for mark in self._marks)
            self._in_files[path] = list(self._registrations(data)) if has_any else []
        return self._in_files[path]

    def _registrations(self, data: bytes) -> Iterator[Registration]:
        code = mask(data, Dialect()).code
        for pattern in self._patterns:
            for found in pattern.finditer(code):
                function = found["function"]
                name = found.groupdict().get("name") or function
                yield Registration(name.rpartition("::")[2], function, found.start())

    def lambdas_in(self, file: SourceFile) -> list[Node]:
        """Those that are registered where they are written."""
        if not any(re.search(mark, file.code) for mark in self._marks):
            return []
        return [each for each in file.find(frozenset({"lambda_expression"})) if self.name_of(each)]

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
        """The name that it is registered under, if it is."""
        if function.kind == "lambda_expression":
            return self._name_of_lambda(function)
        if function not in self._names:
            name = shapes.function_name(function) if function.kind == "function_definition" else ""
            owner = owner_of(function) if function.enclosing(*shapes.CLASSES) else ""
            paths = self._view.few_files_mentioning(owner or name) if name.isidentifier() else ()
            found = (
                each.name
                for path in paths
                for each in self.in_file(path)
                if each.function == name and (not owner or self._is_of(owner, path, each))
            )
            self._names[function] = min(found, default="")
        return self._names[function]

    def _is_of(self, owner: str, path: str, registration: Registration) -> bool:
        text = self._view.read(path)[registration.offset :].partition(b")")[0]
        return f"{owner}::{registration.function}".encode() in text

    def operator_name(self, function: Node) -> str:
        """Of an entry: as registered, or else as written. A method goes by its class too."""
        owner, name = owner_of(function), shapes.function_name(function)
        return self.name_of(function) or (f"{owner}::{name}" if owner and owner != name else name)
