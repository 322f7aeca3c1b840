"""Tells whether a compiler really saw an edit.

A probe is a line that draws a warning with a number in it. One that follows an `#if` fires if the
branch is active; one in a template's block fires only when that block is instantiated.
"""

import re
import zlib
from codecs import BOM_UTF8
from dataclasses import dataclass

from cpprewrite.engine.verification.draft import Revision
from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import Edit
from cpprewrite.syntax.masking import CONDITIONALS, OPENING_CONDITIONALS, Dialect, Directive
from cpprewrite.syntax.tree import Node, SourceFile

_NUMBER = re.compile(r"\b77\d{15}\b")
_MESSAGE = '#pragma message("{}")\n'
# The size of a local class is not known until its template is instantiated.
_OVERFLOW = (
    "\n{{ struct CpprewriteProbe {{ char c; }};"
    " char cpprewrite_probe = sizeof(CpprewriteProbe) * {}; (void)cpprewrite_probe; }}\n"
)


def fired_probes(output: str) -> frozenset[int]:
    return frozenset(map(int, _NUMBER.findall(output)))


@dataclass(frozen=True)
class EditSite:
    """The place of an edit: the probes that must fire for it, 0 where none is needed.

    `lines` are those of the function around it, in the original. `names` enclose it.
    """

    path: str
    file_probe: int
    branch_probe: int
    template_probe: int
    lines: tuple[int, int]
    names: tuple[str, ...]


class Probes:
    """The probes of one file."""

    def __init__(self, path: str, revision: Revision, dialect: Dialect) -> None:
        self._revision = revision
        self._file = SourceFile(path, revision.text, dialect)
        self._numbers: dict[tuple[int, str], int] = {}

    @property
    def edits(self) -> list[Edit]:
        return [
            Edit(self._file.path, offset, offset, number, pattern.format(number).encode())
            for (offset, pattern), number in self._numbers.items()
        ]

    def site(self, start: int, end: int) -> EditSite:
        file = self._file
        text = file.data[start:end]
        # Inserted lines begin with the indentation, which belongs to no statement.
        start += len(text) - len(text.lstrip())
        node = file.node_at(start)
        around = [node, *node.ancestors()]
        function = next((n for n in reversed(around) if n.kind in shapes.FUNCTIONS), None)
        branch, block = self._branch_at(start), _template_block(around)
        span = (function.start, function.end) if function else (start, end)
        return EditSite(
            file.path,
            self._probe(3 * file.data.startswith(BOM_UTF8), _MESSAGE),
            self._probe(file.data.find(b"\n", branch.end) + 1, _MESSAGE) if branch else 0,
            self._probe(block.start + 1, _OVERFLOW) if block else 0,
            self._revision.original_lines(*span),
            tuple(filter(None, map(_name, around))),
        )

    def _probe(self, offset: int, pattern: str) -> int:
        first = 77 * 10**15 + zlib.crc32(self._file.path.encode(errors="replace")) * 10**5
        return self._numbers.setdefault((offset, pattern), first + len(self._numbers))

    def _branch_at(self, offset: int) -> Directive | None:
        directives = self._file.directives
        branches: list[Directive] = []
        for directive in directives:
            if directive.start >= offset:
                break
            if directive.name in CONDITIONALS:
                if directive.name not in OPENING_CONDITIONALS:
                    branches = branches[:-1]
                if directive.name != "endif":
                    branches.append(directive)
        if not branches:
            return None
        following = directives[directives.index(branches[-1]) + 1 :][:1]
        is_guard = len(branches) == 1 and branches[0].name == "ifndef"
        is_guard &= [(d.name, d.argument) for d in following] == [("define", branches[0].argument)]
        return None if is_guard else branches[-1]


def _template_block(around: list[Node]) -> Node | None:
    """The innermost block around an edit in a template; for an edit to a signature, the body."""
    if not any(map(_is_template, around)):
        return None
    for node in around:
        if node.kind == "compound_statement":
            return node
        function = node.children[-1] if node.kind == "template_declaration" else node
        if function.kind in shapes.FUNCTIONS:
            return function.child("compound_statement")
    return None


def _is_template(node: Node) -> bool:
    if node.kind in shapes.FUNCTIONS:
        has_auto = any(re.search(r"\bauto\b", p.code) for p in shapes.parameters(node))
        return has_auto or node.child("template_parameter_list") is not None
    return node.kind == "template_declaration" and bool(node.children[0].children)


def _name(node: Node) -> str:
    if node.kind == "function_definition":
        return shapes.function_name(node)
    return shapes.name_of(node.field("name")) if node.kind in shapes.CLASSES else ""
