"""The syntax tree. Nodes are spans of the file's bytes, so nothing is lost or normalised."""

from __future__ import annotations

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import tree_sitter
import tree_sitter_cuda

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.masking import Dialect, mask
from cpprewrite.syntax.repair import Span, empty_bodies, hide_unbalanced_bodies, repair

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 5_000
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tpp")
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", *HEADER_SUFFIXES)

_WORTH_A_THIRD_PARSE = 4096
_WITH_OPERATOR = frozenset(
    {
        "binary_expression",
        "assignment_expression",
        "unary_expression",
        "update_expression",
        "pointer_expression",
        "field_expression",
    }
)
_STATEMENT_HOLDERS = frozenset(
    {
        "translation_unit",
        "compound_statement",
        "declaration_list",
        "field_declaration_list",
        "case_statement",
        "preproc_if",
        "preproc_elif",
        "preproc_else",
    }
)
_LONE_CARRIAGE_RETURN = re.compile(rb"\r[ \t]*\S")
_DECLARED_PARAMETER = re.compile(r"[\w>]\s+\w|\b(?:const|void|int|float|double|char)\b|[*&]\s*[,)]")


class UnreadableSource(CppRewriteError):
    """A file that cannot be analysed at all."""


_LANGUAGE = tree_sitter.Language(tree_sitter_cuda.language())
_PARSER = tree_sitter.Parser(_LANGUAGE)


class _KindNames(dict[int, str]):
    """Shared strings save a third of a tree's memory. A token has no name."""

    def __missing__(self, kind: int) -> str:
        is_named = _LANGUAGE.node_kind_is_named(kind)
        self[kind] = sys.intern(_LANGUAGE.node_kind_for_id(kind) or "") if is_named else ""
        return self[kind]


_KINDS = _KindNames()
_ROLES: dict[int | None, str] = {
    field: sys.intern(_LANGUAGE.field_name_for_id(field) or "")
    for field in range(1, _LANGUAGE.field_count + 1)
}


class Node:
    """A named node of tree-sitter's CUDA grammar. `role` is its field name in its parent."""

    __slots__ = ("children", "end", "file", "kind", "operator", "parent", "role", "start")

    def __init__(
        self,
        file: SourceFile,
        kind: str,
        start: int,
        end: int,
        parent: Node | None,
        role: str | None,
    ) -> None:
        self.file = file
        self.kind = kind
        self.start = start
        self.end = end
        self.parent = parent
        self.role = role
        self.operator = ""
        self.children: list[Node] = []

    def __repr__(self) -> str:
        return f"<{self.kind} {self.file.path}:{self.line} {self.code[:40]!r}>"

    @property
    def text(self) -> str:
        """The source as written. Bytes that are not UTF-8 survive a trip through an edit."""
        return self.file.text(self.start, self.end)

    @property
    def code(self) -> str:
        """The source as the parser saw it: ASCII, with comments and attribute macros blanked."""
        return self.file.code[self.start : self.end]

    @property
    def line(self) -> int:
        return self.file.line_of(self.start)

    def field(self, role: str) -> Node | None:
        for child in self.children:
            if child.role == role:
                return child
        return None

    def fields(self, role: str) -> list[Node]:
        return [child for child in self.children if child.role == role]

    def child(self, kind: str) -> Node | None:
        for child in self.children:
            if child.kind == kind:
                return child
        return None

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def enclosing(self, *kinds: str) -> Node | None:
        node = self.parent
        while node is not None and node.kind not in kinds:
            node = node.parent
        return node

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.children:
                pending += node.children[::-1]

    def contains(self, other: Node) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end


class _FunctionBody(Node):
    """Built on first use: indexing a project needs none of its bodies."""

    __slots__ = ("_raw",)

    def defer(self, raw: tree_sitter.Node) -> None:
        self._raw = raw
        del self.children

    def __getattr__(self, name: str) -> Any:
        if name != "children":
            raise AttributeError(name)
        self.children = []
        try:
            _build(self, self._raw, 0, in_body=True)
        except UnreadableSource:
            del self.children
            raise
        del self._raw
        return self.children


def _build(top: Node, raw: tree_sitter.Node, shift: int, *, in_body: bool) -> None:
    """Gives `top` the descendants of `raw`, with `shift` added to their offsets."""
    file, cursor, parent, depth = top.file, raw.walk(), top, 1
    if not cursor.goto_first_child():
        return
    while True:
        current = cursor.node
        assert current is not None
        if kind := _KINDS[current.kind_id]:
            role = _ROLES.get(cursor.field_id)
            start, end = current.start_byte + shift, current.end_byte + shift
            if kind == "compound_statement" and not in_body:
                body = _FunctionBody(file, kind, start, end, parent, role)
                body.defer(current)
                parent.children.append(body)
            else:
                node = Node(file, kind, start, end, parent, role)
                parent.children.append(node)
                reread = in_body and kind == "function_declarator" and _reread_as_variable(node)
                if not reread and kind != "string_literal" and cursor.goto_first_child():
                    parent, depth = node, depth + 1
                    if depth > MAX_DEPTH:
                        raise UnreadableSource(f"nested more than {MAX_DEPTH:,} levels deep")
                    continue
        elif parent.kind in _WITH_OPERATOR and not parent.operator:
            parent.operator = sys.intern(current.type)
        while not cursor.goto_next_sibling():
            if parent is top:
                return
            cursor.goto_parent()
            assert parent.parent is not None
            parent, depth = parent.parent, depth - 1


def _reread_as_variable(declarator: Node) -> bool:
    """In a body, `dim3 grid(n * m);` defines a variable, though it parses as a prototype."""
    parts = re.fullmatch(r"(\w+)\s*(\(\s*[^\s)].*\))", declarator.code, re.DOTALL)
    assert declarator.parent is not None
    if not parts or declarator.parent.kind != "declaration" or _DECLARED_PARAMETER.search(parts[2]):
        return False
    prefix = "int v=0+f"
    root = _PARSER.parse(f"{prefix}{parts[2]};".encode()).root_node
    raw = root.named_descendant_for_byte_range(len(prefix), len(prefix) + len(parts[2]))
    if root.has_error or raw is None or raw.type != "argument_list":
        return False
    file, start = declarator.file, declarator.start
    name = Node(file, "identifier", start, start + len(parts[1]), declarator, "declarator")
    arguments = Node(file, raw.type, start + parts.start(2), declarator.end, declarator, "value")
    _build(arguments, raw, arguments.start - len(prefix), in_body=True)
    declarator.kind, declarator.children = "init_declarator", [name, arguments]
    return True


def _error_spans(root: tree_sitter.Node) -> list[Span]:
    """The statements and declarations that hold a parse error."""
    spans, pending = [], [(root, root)]
    while pending:
        node, statement = pending.pop()
        if node.is_missing or node.is_error:
            spans.append((statement.start_byte, statement.end_byte))
        else:
            holds_statements = node.type in _STATEMENT_HOLDERS
            pending += [
                (child, child if holds_statements else statement)
                for child in node.children
                if child.has_error or child.is_missing
            ]
    return spans


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _weight(spans: list[Span]) -> int:
    return sum(end - start + 1 for start, end in spans)


class SourceFile:
    """A parsed file. `path` is relative to the root, with forward slashes.

    Comments and directives other than `#if` are not in the tree: see `comments` and `directives`.
    `unparsed` holds the byte spans that the tree does not describe; they are never edited.
    An `outline` leaves most function bodies empty, which is all that the index needs.
    """

    def __init__(
        self, path: str, data: bytes, dialect: Dialect | None = None, *, outline: bool = False
    ) -> None:
        if len(data) > MAX_FILE_BYTES:
            raise UnreadableSource(f"larger than {MAX_FILE_BYTES // 2**20} MiB")
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise UnreadableSource("encoded as UTF-16; save it as UTF-8")
        if b"\0" in data:
            raise UnreadableSource("holds NUL bytes: a binary file, or UTF-16")
        if _LONE_CARRIAGE_RETURN.search(data):
            raise UnreadableSource("a line ends in CR alone; save it with LF or CRLF line ends")
        self.path = path
        self.data = data
        masked = mask(data, dialect or Dialect())
        code, bodies = empty_bodies(masked.code) if outline else (masked.code, [])
        self.code = code
        self.bodies_left_out = bodies
        self.comments = masked.comments
        self.directives = masked.directives
        self.unparsed: list[Span] = []
        self._raw = _PARSER.parse(self.code.encode()).root_node
        if self._raw.has_error:
            self._parse_again()

    def _parse_again(self) -> None:
        self.unparsed = _merged(_error_spans(self._raw))
        code, hidden = repair(self.code, self.directives)
        self._prefer(code, hidden)
        if _weight(self.unparsed) > _WORTH_A_THIRD_PARSE:
            isolated, bodies = hide_unbalanced_bodies(code)
            if bodies:
                self._prefer(isolated, hidden + bodies)

    def _prefer(self, code: str, hidden: list[Span]) -> None:
        """Takes this reading of the file if it has fewer errors."""
        if code == self.code:
            return
        raw = _PARSER.parse(code.encode()).root_node
        errors = _merged(_error_spans(raw)) if raw.has_error else []
        if not errors or _weight(errors) < _weight(self.unparsed):
            self.code, self._raw, self.unparsed = code, raw, _merged(errors + hidden)

    @cached_property
    def root(self) -> Node:
        root = Node(self, "translation_unit", 0, len(self.data), None, None)
        _build(root, self._raw, 0, in_body=False)
        return root

    @property
    def is_header(self) -> bool:
        return self.path.endswith(HEADER_SUFFIXES)

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="surrogateescape")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer(b"\n", self.data))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        start = self._line_starts[self.line_of(offset) - 1]
        return 3 if start == 0 and offset >= 3 and self.data.startswith(b"\xef\xbb\xbf") else start

    def column_of(self, offset: int) -> int:
        """One-based, in characters."""
        return len(self.text(self.line_start(offset), offset)) + 1

    def indent_at(self, offset: int) -> str:
        head = self.text(self.line_start(offset), offset + 1)
        return head[: len(head) - len(head.lstrip(" \t"))]

    def newline_at(self, offset: int) -> str:
        """The line end in use at `offset`: files can mix them."""
        end = self.data.find(b"\n", offset)
        end = self.data.rfind(b"\n") if end < 0 else end
        return "\r\n" if end > 0 and self.data[end - 1] == ord("\r") else "\n"

    def is_parsed(self, start: int, end: int) -> bool:
        """Whether the span is clear of unparsed code."""
        index = bisect_right(self.unparsed, (max(end, start + 1), 0))
        return index == 0 or self.unparsed[index - 1][1] <= start

    def node_at(self, offset: int) -> Node:
        """The innermost node that covers the byte at `offset`."""
        node = self.root
        while True:
            index = bisect_right(node.children, offset, key=lambda child: child.start) - 1
            if index < 0 or node.children[index].end <= offset:
                return node
            node = node.children[index]


def parse_expression(text: str, path: str = "") -> Node | None:
    """A free-standing expression, such as a macro's body. None unless all of `text` is one."""
    file = SourceFile(path, f"int _ = ({text});".encode(errors="surrogateescape"))
    declarator = file.root.children[0].field("declarator") if file.root.children else None
    value = declarator.field("value") if declarator else None
    if file.unparsed or value is None or value.kind != "parenthesized_expression":
        return None
    return value.children[0] if value.end == len(file.data) - 1 else None
