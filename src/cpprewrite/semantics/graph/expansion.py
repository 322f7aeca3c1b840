"""Expands a use of one of the project's macros into a tree, and maps its nodes back."""

import re
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import Dialect, mask, split_arguments
from cpprewrite.syntax.tree import Node, SourceFile, parse_snippet

# Stands where the statement after a loop macro goes.
LOOP_BODY = "__loop_body__"
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\s*##\s*|#\s*\w+|\w+')
_HEAD = re.compile(r"\w+(?:\([^)]*\))?")
_STATEMENTS = re.compile(
    r"[;{]|^\s*(?:for|if|while|do|return|throw|(?:const\s+)?\w+[\s*&]+\w+\s*=)"
)
_MAX_LENGTH = 20_000
_OPENING = "void _(){"


class Expansion(NamedTuple):
    """One use of a macro, expanded.

    `copies` has, for each argument in the text, its start, its end and its place at the use.
    """

    macro: Symbol
    use: Node
    copies: list[tuple[int, int, int]]


class Spelling(NamedTuple):
    """Where a node is in a file. With `macro`, `node` is the use of the macro that spells it."""

    node: Node
    macro: Symbol | None = None


class Expansions:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._view = facts.view
        self._made: dict[SourceFile, Expansion] = {}
        self._definitions: dict[tuple[str, str], list[Symbol]] = {}

    def definitions(self, name: str, path: str) -> list[Symbol]:
        """The distinct macros of that name that `path` may mean, each with its whole text."""
        if (name, path) not in self._definitions:
            macros = self._view.symbols(name, "macro")
            whole = map(self._with_text, self._view.nearest(macros, path) if macros else ())
            self._definitions[name, path] = list({m.value: m for m in whole}.values())
        return self._definitions[name, path]

    def _with_text(self, macro: Symbol) -> Symbol:
        """The macro with its whole text, which the index leaves out if it is long."""
        file = None if macro.value else self._view.open(macro.path)
        for directive in file.directives if file else ():
            if directive.start == macro.offset:
                return macro._replace(value=_HEAD.sub("", directive.argument, count=1).strip())
        return macro

    def expand(self, macro: Symbol, use: Node, tail: str = "") -> Node | None:
        """The block that `use` stands for; None if that does not parse or has no end."""
        if self._is_within(macro, use):
            return None
        given = _arguments(macro, use)
        if given is None:
            return None
        is_expression = not tail and not _STATEMENTS.search(macro.value) and macro.value.strip()
        opening = _OPENING + "(" * bool(is_expression)
        text, copies = _substituted(macro, given, opening)
        if len(text) > _MAX_LENGTH:
            return None
        data = f"{text}{')' * bool(is_expression)} {tail};}}".encode(errors="surrogateescape")
        file = parse_snippet(use.file.path, data, self._facts.profile.dialect)
        function = None if file.unparsed else file.root.child("function_definition")
        if function is None:
            return None
        file.is_expansion = True
        self._made[file] = Expansion(macro, use, copies)
        self._facts.typer.place(file, use)
        return function.children[-1]

    def _is_within(self, macro: Symbol, use: Node) -> bool:
        while expansion := self._made.get(use.file):
            if expansion.macro.name == macro.name and not _copy_holding(expansion, use):
                return True
            use = expansion.use
        return False

    def macro_of(self, node: Node) -> Symbol | None:
        """The macro whose text holds the statement around the node."""
        statement = shapes.statement_of(node) if node.file in self._made else None
        return self.spelling(statement).macro if statement else None

    def spelling(self, node: Node) -> Spelling:
        macro = None
        while expansion := self._made.get(node.file):
            if original := _original(expansion, node):
                node = original
            else:
                node, macro = expansion.use, macro or expansion.macro
        return Spelling(node, macro)


def _copy_holding(expansion: Expansion, node: Node) -> tuple[int, int, int] | None:
    return next((c for c in expansion.copies if c[0] <= node.start and node.end <= c[1]), None)


def _original(expansion: Expansion, node: Node) -> Node | None:
    """The same node among the arguments of the use. The macro's parentheses do not count."""
    while not (copy := _copy_holding(expansion, node)):
        if node.kind != "parenthesized_expression" or not node.children:
            return None
        node = node.children[-1]
    start = node.start - copy[0] + copy[2]
    end = start + node.end - node.start
    found: Node | None = expansion.use.file.node_at(start)
    while found and found.end < end:
        found = found.parent
    return found if found and (found.start, found.end) == (start, end) else None


@lru_cache(maxsize=256)
def _masked(use: bytes) -> str:
    return mask(use, Dialect()).code


def _arguments(macro: Symbol, use: Node) -> list[tuple[str, int]] | None:
    """The text and the offset of each argument of a macro's use.

    The tree lacks some, so they are read from the bytes.
    """
    if "function" not in macro.flags:
        return []
    end = use.children[-1].start if use.kind == "for_range_loop" else use.end
    code = _masked(use.file.data[use.start : end])
    spans = split_arguments(code, code.index("(")) if "(" in code else []
    given = [(code[start:end], use.start + start) for start, end in spans]
    return given if len(given) >= len(macro.parameters) else None


def _substituted(
    macro: Symbol, given: list[tuple[str, int]], text: str
) -> tuple[str, list[tuple[int, int, int]]]:
    names = [parameter.name for parameter in macro.parameters]
    arguments = dict(zip(names, given, strict=False))
    rest = given[len(names) :]
    arguments["__VA_ARGS__"] = (",".join(each for each, _ in rest), rest[0][1] if rest else 0)
    copies, done, body = [], 0, macro.value
    for token in _TOKEN.finditer(body):
        text += body[done : token.start()]
        word, done = token[0], token.end()
        if word in arguments:
            written, offset = arguments[word]
            if word == "__VA_ARGS__" and not written.strip():
                text = text.rstrip().removesuffix(",")
            stripped = written.strip()
            offset += len(written) - len(written.lstrip())
            copies.append((len(text), len(text) + len(stripped), offset))
            text += stripped
        elif word.strip() != "##":
            text += _stringified(word, arguments) if word[0] == "#" else word
    return text + body[done:], copies


def _stringified(operation: str, arguments: dict[str, tuple[str, int]]) -> str:
    """Only a name matters as a string, so any other argument gives an empty one."""
    written = arguments.get(operation.lstrip("# \t"), ("", 0))[0].strip()
    return f'"{written}"' if written.isidentifier() else '""'


def expanded_text(macro: Symbol, code: str, opening: int) -> str:
    """What a use stands for, whose arguments start at the bracket at `opening`."""
    given = [(code[start:end], start) for start, end in split_arguments(code, opening)]
    return _substituted(macro, given, "")[0]
