"""Where things stand in a file's text: lines, `#if` branches and namespaces."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import CONDITIONALS, OPENING_CONDITIONALS, Directive
from cpprewrite.syntax.tree import Node, SourceFile

IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_WHOLE_WORD = re.compile(r"\b\w+")
# The `#if` and `#elif` lines of one group, up to the line that opens the branch.
Branch = tuple[Directive, ...]


def word_offsets(text: str, word: str) -> Iterator[int]:
    """The offsets of `word` as a whole word. Quicker than compiling a pattern for it."""
    offset = text.find(word) if word else -1
    while offset >= 0:
        whole = _WHOLE_WORD.match(text, offset)
        if whole and whole[0] == word:
            yield offset
        offset = text.find(word, whole.end() if whole else offset + len(word))


def has_word(text: str, word: str) -> bool:
    return next(word_offsets(text, word), None) is not None


def next_line(file: SourceFile, offset: int) -> int:
    return file.data.find(b"\n", offset) + 1 or len(file.data)


def is_blank_line(file: SourceFile, offset: int) -> bool:
    return not file.data[file.line_start(offset) : next_line(file, offset)].strip()


def line_after(file: SourceFile, offset: int) -> int | None:
    """The start of the next line, unless code or an open comment follows `offset` on its own."""
    following = next_line(file, offset)
    rest = file.data[offset:following]
    is_clear = re.fullmatch(rb"(?:[\s;]|/\*.*?\*/)*(?://.*[^\\\r\n])?(?://)?\r?\n?", rest)
    return following if is_clear and not file.code[offset:following].strip("; \t\r\n") else None


def namespaces_of(node: Node) -> tuple[str, ...]:
    names = (a.field("name") for a in shapes.around(node, "namespace_definition"))
    return tuple(
        word for name in reversed(list(names)) if name for word in IDENTIFIER.findall(name.code)
    )


class Branches:
    """The `#if` branches around an offset. The tree lacks those that cut through a statement."""

    def __init__(self, file: SourceFile) -> None:
        self._starts = [0]
        self._open: list[tuple[Branch, ...]] = [()]
        first = [d for d in file.directives if d.name != "pragma"][:2]
        has_guard = (
            len(first) == 2
            and (first[0].name, first[1].name) in (("ifndef", "define"), ("if", "define"))
            and _guarded_name(first[0]) == first[1].argument.partition(" ")[0]
            and not file.code[file.directives[-1].end :].strip()
        )
        once = any((d.name, d.argument) == ("pragma", "once") for d in file.directives)
        self.is_guarded = has_guard or once
        for directive in file.directives:
            if directive.name in CONDITIONALS and not (has_guard and directive is first[0]):
                self._starts.append(directive.start)
                self._open.append(_after(directive, self._open[-1]))

    def at(self, offset: int) -> tuple[Branch, ...]:
        """The branches around `offset`, outermost first. An include guard does not count."""
        return self._open[bisect_right(self._starts, offset) - 1]

    def covers(self, declaration: int, use: int) -> bool:
        """Whether the code at `declaration` is compiled whenever that at `use` is."""
        outer = self.at(declaration)
        return self.at(use)[: len(outer)] == outer


def _guarded_name(opening: Directive) -> str:
    """`NAME` in `#ifndef NAME` or `#if !defined(NAME)`."""
    found = re.fullmatch(r"(?:!\s*defined\W+)?(\w+)[\s)]*", opening.argument)
    return found[1] if found else ""


def _after(directive: Directive, branches: tuple[Branch, ...]) -> tuple[Branch, ...]:
    if directive.name in OPENING_CONDITIONALS:
        return (*branches, (directive,))
    if directive.name == "endif" or not branches:
        return branches[:-1]
    return (*branches[:-1], (*branches[-1], directive))


@lru_cache(maxsize=16)
def branches_of(file: SourceFile) -> Branches:
    return Branches(file)
