"""The syntax tree. Nodes are spans of the file's bytes, so nothing is lost or normalised."""

from __future__ import annotations

import marshal
import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property, lru_cache
from io import BytesIO
from itertools import accumulate, chain, compress, count
from operator import attrgetter
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.masking import Dialect, Directive, blanked, indented_bodies, mask
from cpprewrite.syntax.node_table import RECORD, TAGS, decode_tag, flatten, kind_mask
from cpprewrite.syntax.parsing import parse_with_repair

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 5_000
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tpp")
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", *_HEADER_SUFFIXES)

# The index of a synthetic node, which is in no table.
_NO_INDEX = -1
_NO_CHILDREN: list[Node] = []
# A reader of one of these reads all of it, so its descendants are built together.
_EXPANDED_WHOLE = frozenset({"compound_statement", "parameter_declaration"})
# The ancestors that are quicker to visit than to remember.
_NEARBY = range(24)
_START = attrgetter("start")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r[ \t]*\S")


def is_header(path: str) -> bool:
    return path.endswith(_HEADER_SUFFIXES)


class UnreadableSource(CppRewriteError):
    """A file that cannot be analysed at all."""


class Node:
    """A named node of tree-sitter's CUDA grammar. `role` is its field name in its parent."""

    __slots__ = ("_index", "children", "end", "file", "kind", "operator", "parent", "role", "start")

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
        self._index = _NO_INDEX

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
        for _ in _NEARBY:
            if node is None or node.kind in kinds:
                return node
            node = node.parent
        return self.file._tree.at_or_above(node, kinds)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        if not self.children:
            return iter((self,))
        if self._index == _NO_INDEX:
            return chain([self], *(child.walk() for child in self.children))
        return self.file._tree.walk(self)

    def find(self, kinds: frozenset[str]) -> Iterator[Node]:
        """The nodes of `walk` that have one of `kinds`, in a fraction of its time."""
        if self._index == _NO_INDEX:
            return (node for node in self.walk() if node.kind in kinds)
        return self.file._tree.find_below(self, kinds)

    def contains(self, other: Node) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end


class _Expanded(Node):
    """A parsed node whose children are built.

    The tree fills its slots, at half the cost of a call to `__init__`.
    """

    __slots__ = ()
    __init__ = object.__init__


class _Lazy(_Expanded):
    """A parsed node that builds its children on first use. Outside bodies, most never do."""

    __slots__ = ()

    @property
    def children(self) -> list[Node]:  # type: ignore[override]
        self.file._tree.expand(self)
        return self.children


class _Tree:
    """The nodes that have been built so far from a file's node table."""

    def __init__(self, file: SourceFile, table: bytes) -> None:
        self._table = table
        self.root = Node(file, "translation_unit", 0, len(file.data), None, None)
        self.root._index = 0
        self._nodes: list[Any] = [self.root] + [None] * (len(table) // RECORD.size - 1)
        # For each node, whether all the nodes below it are built.
        self._is_whole = bytearray(len(self._nodes))
        self._above: dict[tuple[str, ...], dict[Node, Node | None]] = {}
        self._add_children(self.root)

    def _after(self, index: int) -> int:
        after: int = RECORD.unpack_from(self._table, index * RECORD.size)[-1]
        return after

    def expand(self, node: Node) -> None:
        if node.kind in _EXPANDED_WHOLE:
            self._add_descendants(node)
        else:
            self._add_children(node)

    def _add_children(self, parent: Node) -> None:
        parent.__class__ = _Expanded
        parent.children = children = []
        file, nodes, table, read, size = (
            parent.file,
            self._nodes,
            self._table,
            RECORD.unpack_from,
            RECORD.size,
        )
        index, stop = parent._index + 1, read(table, parent._index * size)[-1]
        while index < stop:
            tag, start, end, _, after = read(table, index * size)
            if after > index + 1:
                node: Node = _Lazy()
            else:
                node = _Expanded()
                node.children = _NO_CHILDREN
            node.kind, node.role, node.operator = TAGS.get(tag) or decode_tag(tag)
            node.file, node.parent, node._index = file, parent, index
            node.start, node.end = start, end
            children.append(node)
            nodes[index] = node
            index = after

    def _add_descendants(self, top: Node) -> None:
        """Builds all the nodes below `top`. This is the hottest loop of a run."""
        top.__class__ = _Expanded
        top.children = []
        file, nodes, index, stop = top.file, self._nodes, top._index + 1, self._after(top._index)
        self._is_whole[index - 1 : stop] = b"\1" * (stop - index + 1)
        below = self._table[index * RECORD.size : stop * RECORD.size]
        for tag, start, end, above, after in RECORD.iter_unpack(below):
            nodes[index] = node = _Expanded()
            try:
                node.kind, node.role, node.operator = TAGS[tag]
            except KeyError:
                node.kind, node.role, node.operator = decode_tag(tag)
            node.file, node._index = file, index
            node.start, node.end = start, end
            node.parent = parent = nodes[above]
            parent.children.append(node)
            index += 1
            node.children = [] if after > index else _NO_CHILDREN

    def walk(self, top: Node) -> Iterator[Node]:
        self._build_all(top)
        return map(self._nodes.__getitem__, range(top._index, self._after(top._index)))

    def find_below(self, top: Node, kinds: frozenset[str]) -> Iterator[Node]:
        self._build_all(top)
        first, stop = top._index, self._after(top._index)
        return compress(self._nodes[first:stop], kind_mask(self._table, kinds, first, stop))

    def _build_all(self, top: Node) -> None:
        pending = [top]
        while pending:
            node = pending.pop()
            if type(node) is _Lazy:
                self._add_descendants(node)
            elif not self._is_whole[node._index]:
                self._is_whole[node._index] = True
                pending += node.children

    def find(self, kinds: frozenset[str]) -> Iterator[Node]:
        nodes = self._nodes
        for index in compress(count(), kind_mask(self._table, kinds, 0, len(nodes))):
            yield nodes[index] or self._build(index)

    def _build(self, index: int) -> Node:
        path = [index]
        while self._nodes[path[-1]] is None:
            path.append(RECORD.unpack_from(self._table, path[-1] * RECORD.size)[-2])
        while self._nodes[index] is None:
            self.expand(self._nodes[path.pop()])
        node: Node = self._nodes[index]
        return node

    def at_or_above(self, node: Node | None, kinds: tuple[str, ...]) -> Node | None:
        """`node` or its nearest ancestor of one of `kinds`.

        Cached, or each term of a long expression would climb past all the others.
        """
        known = self._above.setdefault(kinds, {})
        passed = []
        while node is not None and node.kind not in kinds:
            if node in known:
                node = known[node]
                break
            passed.append(node)
            node = node.parent
        known.update(dict.fromkeys(passed, node))
        return node

    def unlink(self) -> None:
        for node in filter(None, self._nodes):
            node.parent = None


def line_starts(data: bytes) -> list[int]:
    return [0, *accumulate(map(len, BytesIO(data + b" ")))][:-1]


class SourceFile:
    """A parsed file. `path` is relative to the root, with forward slashes.

    Comments and directives other than `#if` are not in the tree: see `comments` and `directives`.
    `unparsed` holds the byte spans that the tree does not describe; they are never edited.
    An `outline` leaves most function bodies empty, which is all that the index needs.
    `masked` is the code before anything was left out or repaired.
    """

    # The text of a macro's use, under the path of that use. Its offsets are not the file's.
    is_expansion = False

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
        self.masked = masked.code
        self.comments = masked.comments
        self.directives = masked.directives
        code = blanked(masked.code, indented_bodies(masked.code)) if outline else masked.code
        parsed = parse_with_repair(code, masked.directives)
        self.code = parsed.code
        self.unparsed = parsed.unparsed
        self._raw = parsed.root

    def declares_as_its_outline(self) -> bool:
        """Whether parsing the outline would give this same tree, apart from function bodies.

        Call it before any node is used.
        """
        bodies = indented_bodies(self.masked)
        if not bodies:
            return True
        if self.code != self.masked and blanked(self.code, bodies) != blanked(self.masked, bodies):
            return False
        for start, end in self.unparsed:
            before = bisect_right(bodies, (start + 1, 0))
            if not before or bodies[before - 1][1] < end:
                return False
        nodes = (self._raw.descendant_for_byte_range(start - 1, end) for start, end in bodies)
        return all(node and node.type == "compound_statement" for node in nodes)

    def packed(self) -> bytes:
        """The parse, serialised for `unpacked` in another process of this run."""
        directives = list(map(tuple, self.directives))
        return marshal.dumps((self.code, self.comments, directives, self.unparsed, self._table))

    @classmethod
    def unpacked(cls, path: str, data: bytes, packed: bytes) -> SourceFile:
        file = cls.__new__(cls)
        file.code, file.comments, directives, file.unparsed, file._table = marshal.loads(packed)
        file.path, file.data, file.masked = path, data, file.code
        file.directives = list(map(Directive._make, directives))
        return file

    @cached_property
    def _table(self) -> bytes:
        table = flatten(self._raw, self.code, MAX_DEPTH)
        if table is None:
            raise UnreadableSource(f"nested more than {MAX_DEPTH:,} levels deep")
        del self._raw
        return table

    @cached_property
    def _tree(self) -> _Tree:
        return _Tree(self, self._table)

    @property
    def root(self) -> Node:
        return self._tree.root

    def find(self, kinds: frozenset[str]) -> Iterator[Node]:
        """The nodes of the given kinds, in source order. Unlike a walk, it builds few others."""
        return self._tree.find(kinds)

    def release_nodes(self) -> None:
        """Frees the nodes, faster than the garbage collector would. None may be in use."""
        if tree := vars(self).pop("_tree", None):
            tree.unlink()

    @property
    def is_header(self) -> bool:
        return is_header(self.path)

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="surrogateescape")

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.data)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        start = self._line_starts[self.line_of(offset) - 1]
        return 3 if start == 0 and offset >= 3 and self.data.startswith(BOM_UTF8) else start

    def column_of(self, offset: int) -> int:
        """The column of an offset: one-based, in characters."""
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
            index = bisect_right(node.children, offset, key=_START) - 1
            if index < 0 or node.children[index].end <= offset:
                return node
            node = node.children[index]


def parse_snippet(path: str, data: bytes, dialect: Dialect | None = None) -> SourceFile:
    """A short text, such as a macro's expansion, which one analysis after another asks for."""
    return SourceFile.unpacked(path, data, _packed_snippet(data, dialect))


@lru_cache(maxsize=512)
def _packed_snippet(data: bytes, dialect: Dialect | None) -> bytes:
    return SourceFile("", data, dialect).packed()


def parse_expression(text: str, path: str = "") -> Node | None:
    """Parses a lone expression, such as a macro's body. None unless all of `text` is one."""
    file = parse_snippet(path, f"int _ = ({text});".encode(errors="surrogateescape"))
    declarator = file.root.children[0].field("declarator") if file.root.children else None
    value = declarator.field("value") if declarator else None
    if file.unparsed or value is None or value.kind != "parenthesized_expression":
        return None
    return value.children[0] if value.end == len(file.data) - 1 else None
