"""Expands the project's own macros, as far as types need it. Nothing expanded is ever edited."""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.scopes import Locals
from cpprewrite.syntax.masking import Dialect, mask, split_arguments
from cpprewrite.syntax.tree import Node, SourceFile

# For one use of a macro. Those that use each other can double the work at every level.
MAX_STEPS = 100
_MAX_LENGTH = 10_000
_MAX_ARGUMENTS_LENGTH = 500
_BLOCK = "compound_statement"
_NAME = re.compile(r"\b[A-Z_][A-Z_\d]{2}\w*")
# The parser may never have seen the name, so it is looked for in the file's bytes.
_AT_STATEMENT_START = re.compile(rb"[\n;{}][ \t]*([A-Z_][A-Z_\d]{2}\w*)")
_OPENS_CALL = re.compile(r"\s*\(")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\s*##\s*|#\s*\w+|\w+')
_INNERMOST_GROUP = re.compile(r"\([^(){}]*\)|\{[^(){}]*\}")
_TYPE_THEN_NAME = re.compile(r"\b(?!(?:do|else|return|throw|case|goto)\b)\w+[\s>*&]+[A-Za-z_]")


class MacroLocal(NamedTuple):
    """A variable that a macro declares. `site` stands just past the macro, in its block."""

    spelling: str
    initializer: str
    site: Node


class Macros:
    def __init__(self, view: ProjectView) -> None:
        self._view = view
        self._declaring: dict[tuple[str, str], Symbol | None] = {}
        self._expansions: dict[tuple[str, str], str] = {}
        self._locals: dict[Node, dict[str, list[MacroLocal]]] = {}

    def expressions(self, call: Node, name: str) -> list[str]:
        """What a call of the macro `name` may stand for, if that is an expression."""
        macros = self._definitions(name, call.file.path)
        if not macros or not all("function" in m.flags and ";" not in m.value for m in macros):
            return []
        # The tree lacks the arguments that are types.
        code = mask(call.file.data[call.children[-1].start : call.end], Dialect()).code
        return [_substituted(macro, _arguments(macro, code, 0)[0]) for macro in macros]

    def local(self, function: Node, name: str, offset: int) -> MacroLocal | None:
        """The variable of that name which a macro has declared, in scope at `offset`."""
        if function not in self._locals:
            self._locals[function] = self._declared_in(function)
        for found in reversed(self._locals[function].get(name, ())):
            assert found.site.parent
            if found.site.start <= offset < found.site.parent.end:
                return found
        return None

    def _declared_in(self, function: Node) -> dict[str, list[MacroLocal]]:
        file = function.file
        found: dict[str, list[MacroLocal]] = {}
        for use in _AT_STATEMENT_START.finditer(file.data, function.start, function.end):
            macro = self._declaring_macro(use[1].decode(), file.path)
            if macro is None or _is_commented_or_defined(file, use.start(1)):
                continue
            node = file.node_at(use.start(1))
            block = next((n for n in (node, *node.ancestors()) if n.kind == _BLOCK), None)
            ahead = mask(file.data[use.end() : use.end() + _MAX_ARGUMENTS_LENGTH], Dialect()).code
            length = _arguments(macro, ahead, 0)[1]
            site = Node(file, "identifier", use.end() + length, use.end() + length, block, None)
            statement = macro.name + ahead[:length]
            declared = _variables(self._expanded(statement, file.path)) if block else ()
            for name, spelling, initializer in declared:
                found.setdefault(name, []).append(MacroLocal(spelling, initializer, site))
        return found

    def _definitions(self, name: str, path: str) -> list[Symbol]:
        """The distinct definitions of the macro `name` that `path` may mean."""
        macros = self._view.nearest(self._view.symbols(name, "macro"), path)
        return list({(macro.value, macro.parameters): macro for macro in macros}.values())

    def _declaring_macro(self, name: str, path: str) -> Symbol | None:
        """The macro, if it has one definition and that may declare a name in its user's block."""
        if (name, path) not in self._declaring:
            self._declaring[name, path] = None
            macros = self._definitions(name, path)
            outside = _without_groups(macros[0].value) if len(macros) == 1 else ""
            if _TYPE_THEN_NAME.search(outside) or any(
                self._declaring_macro(inner, path) for inner in _NAME.findall(outside)
            ):
                self._declaring[name, path] = macros[0]
        return self._declaring[name, path]

    def _expanded(self, statement: str, path: str) -> str:
        """The statement with each declaring macro expanded; empty if expansion does not end."""
        if (statement, path) not in self._expansions:
            text, offset, steps = statement, 0, 0
            while use := _NAME.search(text, offset):
                offset = use.end()
                if macro := self._declaring_macro(use[0], path):
                    given, end = _arguments(macro, text, offset)
                    text = f"{text[: use.start()]}{_substituted(macro, given)};{text[end:]}"
                    offset, steps = use.start(), steps + 1
                if steps > MAX_STEPS or len(text) > _MAX_LENGTH:
                    text = ""
            self._expansions[statement, path] = text
        return self._expansions[statement, path]


def _substituted(macro: Symbol, arguments: list[str]) -> str:
    """The macro's body with the arguments in place; empty if they do not fit."""
    names = [parameter.name for parameter in macro.parameters]
    if len(arguments) < len(names):
        return ""
    given = dict(
        zip(names, arguments, strict=False), __VA_ARGS__=", ".join(arguments[len(names) :])
    )

    def replacement(token: re.Match[str]) -> str:
        if token[0].strip() == "##":
            return ""
        return '""' if token[0][0] == "#" else given.get(token[0], token[0])

    text = _TOKEN.sub(replacement, macro.value)
    return text if len(text) <= _MAX_LENGTH else ""


def _arguments(macro: Symbol, code: str, offset: int) -> tuple[list[str], int]:
    """The arguments of the macro whose name ends at `offset`, and where they end."""
    opening = _OPENS_CALL.match(code, offset) if "function" in macro.flags else None
    spans = split_arguments(code, opening.end() - 1) if opening else []
    return [code[start:end].strip() for start, end in spans], spans[-1][1] + 1 if spans else offset


def _without_groups(text: str) -> str:
    count = 1
    while count:
        text, count = _INNERMOST_GROUP.subn(",", text)
    return text


def _is_commented_or_defined(file: SourceFile, offset: int) -> bool:
    comment = bisect_left(file.comments, (offset,))
    directive = bisect_left(file.directives, offset, key=lambda each: each.start)
    return (comment > 0 and offset < file.comments[comment - 1][1]) or (
        directive > 0 and offset < file.directives[directive - 1].end
    )


@lru_cache(maxsize=1024)
def _variables(statements: str) -> tuple[tuple[str, str, str], ...]:
    """The name, type and initialiser of each variable that outlives the statements."""
    file = SourceFile("", f"void _() {{ {statements} }}".encode(errors="surrogateescape"))
    function = file.root.child("function_definition")
    return tuple(
        (v.name, v.spelling, v.initializer.code if v.is_deduced and v.initializer else "")
        for v in (Locals(function).variables if function else ())
        if v.scope.parent is function
        and not v.is_alias
        and file.is_parsed(v.declaration.start, v.declaration.end)
    )
