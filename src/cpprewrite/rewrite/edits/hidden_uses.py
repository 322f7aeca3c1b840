"""Finds the variables whose uses are not all in the syntax tree, and so must keep their types."""

import re
from typing import NamedTuple

from cpprewrite.rewrite.edits.macro_uses import body_of
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Locals, Variable
from cpprewrite.syntax.masking import CONDITIONALS
from cpprewrite.syntax.tree import Node

_WORD = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")
_PASTE = re.compile(r"(?<![\w.])(?<!->)\w+(?:\s*##\s*\w+)+")
_DECLARED = re.compile(r"\b(?:auto|int|\w+_t)[\s&*]+(\w+)\s*[=;{(]")
# A macro's own body is read where it is used.
_WITHOUT_CODE = CONDITIONALS | {"define", "undef", "error", "warning", "line"}
# Their clauses take an integer of any width.
_OPEN_PRAGMAS = re.compile(r"(?:omp|acc|unroll|nounroll|GCC|clang|nv_\w+|ivdep|warning)\b")


class _Hidden(NamedTuple):
    """What a function hides from the parser.

    `pastes` are the pieces of each name that a macro forms, with None for an argument.
    """

    names: dict[str, str]
    pastes: list[tuple[str, list[str | None]]]
    words: set[str]


class HiddenUses:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._hidden: dict[Node, _Hidden] = {}

    def reason(self, variable: Variable) -> str:
        """Why the variable may have a use that cannot be followed. Empty if it has none."""
        found = self._facts.scopes.locals_at(variable.node)
        assert found is not None
        if found.function not in self._hidden:
            self._hidden[found.function] = self._collect(found)
        names, pastes, words = self._hidden[found.function]
        for macro, pieces in pastes:
            if _can_form(variable.name, pieces, words):
                return f"the macro {macro} may paste its name together"
        return names.get(variable.name) or _directive_using(variable)

    def _collect(self, found: Locals) -> _Hidden:
        function, file = found.function, found.function.file
        hidden = _Hidden({}, [], set(re.findall(r"\w+", function.code)))
        for start, end in file.unparsed:
            if start < function.end and function.start < end:
                text = file.text(max(start, function.start), min(end, function.end))
                reason = "code that does not parse uses it"
                hidden.names.update(dict.fromkeys(_WORD.findall(text), reason))
        for variable in filter(_is_misread, found.variables):
            reason = f"line {variable.node.line} may apply an operator to it"
            hidden.names.update(dict.fromkeys(_WORD.findall(variable.declaration.code), reason))
        pending = sorted(set(_WORD.findall(function.code)))
        seen = set(pending)
        for name in pending:
            for macro in self._macros(name, function):
                body = body_of(macro, self._facts)
                parameters = {parameter.name for parameter in macro.parameters}
                free = set(_WORD.findall(body)) - parameters - set(_DECLARED.findall(body))
                hidden.names.update(dict.fromkeys(free, f"the body of the macro {name} uses it"))
                hidden.words.update(re.findall(r"\w+", body))
                for paste in _PASTE.findall(body):
                    pieces = re.findall(r"\w+", paste)
                    hidden.pastes.append((name, [None if p in parameters else p for p in pieces]))
                pending += sorted(free - seen)
                seen |= free
        return hidden

    def _macros(self, name: str, function: Node) -> list[Symbol]:
        view, path = self._facts.view, function.file.path
        macros = view.symbols(name, "macro")
        if name.isupper() and len(name) > 3:
            return view.nearest(macros, path)
        # A short or lower-case name is too often a namesake, unless its header is in sight.
        includes = view.includes(path) if macros else ()
        return [m for m in macros if m.path == path or ("/" + m.path).endswith(includes)]


def _is_misread(variable: Variable) -> bool:
    """Whether it is `archive & n;`, which parses as a reference with no initialiser."""
    is_local = variable.declaration.kind == "declaration"
    return is_local and variable.is_reference and variable.initializer is None


def _can_form(name: str, pieces: list[str | None], words: set[str]) -> bool:
    if not all(piece in name for piece in pieces if piece):
        return False
    argument = "|".join(word for word in words if word in name) or "(?!)"
    return re.fullmatch("".join(piece or f"(?:{argument})" for piece in pieces), name) is not None


def _directive_using(variable: Variable) -> str:
    for directive in variable.node.file.directives:
        if variable.node.start < directive.start < variable.scope.end:
            if directive.name == "pragma":
                is_named = variable.name in _WORD.findall(directive.argument)
                if is_named and not _OPEN_PRAGMAS.match(directive.argument):
                    return "a `#pragma` uses it"
            elif directive.name and directive.name not in _WITHOUT_CODE:
                return f"the code of `#{directive.name} {directive.argument}` may use it"
    return ""
