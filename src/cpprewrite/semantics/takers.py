"""A quick look at what takes a value. It saves typing most of a file's expressions."""

import re

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import STORING_METHODS
from cpprewrite.semantics.typer import SEQUENCES
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_LIBRARY_LISTS = ("functions.narrow", "functions.atomics", "functions.launchers")
_NO_INTEGER = re.compile(r".*\*.*|(?:const )?(?:bool|float|double|std::(?:string|vector<.*>)) ?&?")


class Takers:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._by_name: dict[str, bool] = {}

    def may_be_narrow(self, value: Node) -> bool:
        """False only where what takes `value` is certainly no 32-bit integer."""
        parent, typer = value.parent, self._facts.typer
        if parent is None:
            return False
        if parent.kind == "init_declarator":
            name = shapes.declared_name(parent.children[0])[0]
            variable = self._facts.variable(name) if name else None
            return not variable or (
                not variable.is_deduced and typer.variable_type(variable).is_narrow
            )
        if parent.kind == "return_statement" and (function := parent.enclosing(*shapes.FUNCTIONS)):
            return typer.return_type(function).is_narrow
        call = parent.parent if parent.kind == "argument_list" else None
        return call is None or call.kind != "call_expression" or self._may_take_narrow(call)

    def _may_take_narrow(self, call: Node) -> bool:
        callee, name = call.children[0], shapes.callee_name(call)
        if shapes.as_cast(call) and self._facts.type_of(call).is_narrow:
            return True
        if not name or callee.kind == "call_expression" or self._facts.variable(callee):
            return True
        if self._facts.profile.lists("functions.selecting", name):
            return True
        if name not in self._by_name:
            self._by_name[name] = self._may_have_narrow_parameter(name)
        return self._by_name[name]

    def _may_have_narrow_parameter(self, name: str) -> bool:
        lists = self._facts.profile.lists
        is_library = name in STORING_METHODS or name in SEQUENCES
        if self._facts.view.oracle or is_library or any(lists(k, name) for k in _LIBRARY_LISTS):
            return True
        for symbol in self._facts.symbols(name):
            if symbol.kind == "macro" and "function" in symbol.flags:
                continue
            if symbol.kind != "function":
                return True
            if not all(_NO_INTEGER.fullmatch(each.type) for each in symbol.parameters):
                return True
        return False
