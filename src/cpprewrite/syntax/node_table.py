"""A tree as a flat table of numbers: cheap to keep, to search and to send to another process.

There is one record for each named node, in source order: its tag, its start and end, its parent's
index, and the first index past its descendants. A tag holds the node's kind in its lowest byte, its
role in the next, and above those its first token.
"""

import re
import struct
import sys
from functools import lru_cache
from itertools import cycle
from operator import add
from typing import Any

import tree_sitter

from cpprewrite.syntax.ambiguities import ambiguous_comparisons, bracketed_operands
from cpprewrite.syntax.parsing import LANGUAGE, TOO_DEEP, parse

RECORD = struct.Struct("<5I")
TAGS: dict[int, tuple[str, str | None, str]] = {}

_WIDTH = 5
_HAS_TOKEN = 1 << 16
_ERROR_ID = 65535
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
_CALL_SHAPED = re.compile(r"(\w+)\s*(\(\s*[^\s)].*\))", re.DOTALL)
_DECLARED_PARAMETER = re.compile(r"[\w>]\s+\w|\b(?:const|void|int|float|double|char)\b|[*&]\s*[,)]")

_NAMED = {
    id_: sys.intern(LANGUAGE.node_kind_for_id(id_) or "")
    for id_ in (*range(LANGUAGE.node_kind_count), _ERROR_ID)
    if LANGUAGE.node_kind_is_named(id_)
}
_LEAVES = (
    "identifier", "type_identifier", "field_identifier", "namespace_identifier",
    "primitive_type", "number_literal", "string_literal",
)  # fmt: skip
# Leaves come first, so that one comparison tells them.
_KINDS = ["", *sorted(set(_NAMED.values()), key=lambda kind: (kind not in _LEAVES, kind))]
_NUMBERS = {kind: number for number, kind in enumerate(_KINDS)}
_NUMBER_OF_ID = [0] * (_ERROR_ID + 1)
for _id, _kind in _NAMED.items():
    _NUMBER_OF_ID[_id] = _NUMBERS[_kind]
_LAST_LEAF = len(_LEAVES)
_LESS, _AT_MOST = (LANGUAGE.id_for_node_kind(sign, False) or 0 for sign in ("<", "<="))
_LESS_THAN = re.compile(r"\s*< ")
_BODY, _PROTOTYPE = _NUMBERS["compound_statement"], _NUMBERS["function_declarator"]


def decode_tag(tag: int) -> tuple[str, str | None, str]:
    """The kind, role and operator that a tag encodes. Caches them in `TAGS`."""
    kind, field, token = _KINDS[tag & 255], tag >> 8 & 255, tag >> 16
    role = sys.intern(LANGUAGE.field_name_for_id(field) or "") if field else None
    operator = LANGUAGE.node_kind_for_id(token) if token and kind in _WITH_OPERATOR else ""
    TAGS[tag] = kind, role, sys.intern(operator or "")
    return TAGS[tag]


def kind_mask(table: bytes, kinds: frozenset[str], first: int, stop: int) -> bytes:
    """One byte for each node from `first` to `stop`: 1 if it is of one of `kinds`, else 0."""
    return table[first * RECORD.size : stop * RECORD.size : RECORD.size].translate(
        _membership(kinds)
    )


@lru_cache(maxsize=256)
def _membership(kinds: frozenset[str]) -> bytes:
    return bytes(kind in kinds for kind in _KINDS).ljust(256, b"\0")


def flatten(root: tree_sitter.Node, code: str, max_depth: int) -> bytes | None:
    """The table of a tree-sitter tree, or None if the tree is deeper than `max_depth`."""
    cells = [_tag("translation_unit"), 0, len(code), 0, 0]
    if root is TOO_DEEP or not _add_descendants(cells, root, code, max_depth):
        return None
    if any(ambiguous_comparisons(code)):
        _restore_comparisons(cells, code)
    if starts := {start for start, _ in bracketed_operands(code)}:
        _restore_names(cells, starts)
    return struct.pack(f"<{len(cells)}I", *cells)


def _restore_comparisons(cells: list[int], code: str) -> None:
    """Gives `<` back to the comparisons that the parser was shown as `<=`."""
    for at in range(0, len(cells) - _WIDTH, _WIDTH):
        if cells[at] >> 16 == _AT_MOST and _LESS_THAN.match(code, cells[at + _WIDTH + 2]):
            cells[at] += _LESS - _AT_MOST << 16


def _restore_names(cells: list[int], starts: set[int]) -> None:
    """Makes identifiers again of the names that the parser was shown as numbers."""
    for at in range(0, len(cells), _WIDTH):
        if cells[at + 1] in starts and cells[at] & 255 == _NUMBERS["number_literal"]:
            cells[at] += _NUMBERS["identifier"] - _NUMBERS["number_literal"]


def _tag(kind: str, role: str = "") -> int:
    return _NUMBERS[kind] | (LANGUAGE.field_id_for_name(role) or 0) << 8


def _add_descendants(cells: list[int], raw: tree_sitter.Node, code: str, max_depth: int) -> bool:
    """Appends the descendants of `raw`, whose own record is the last. False if too deep.

    This loop runs for every token of every file.
    """
    cursor, number_of = raw.walk(), _NUMBER_OF_ID
    descend, advance, ascend = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
    total = len(cells) // _WIDTH
    # `at` is the first cell of the record of `parent`.
    parent, at, depth = total - 1, len(cells) - _WIDTH, 1
    if not descend():
        cells[-1] = total
        return True
    while True:
        node: Any = cursor.node
        if kind := number_of[node.kind_id]:
            total += 1
            tag = kind | (cursor.field_id or 0) << 8
            cells += (tag, node.start_byte, node.end_byte, parent, total)
            if kind <= _LAST_LEAF:
                pass
            elif kind == _PROTOTYPE and _reread_as_variable(cells, code, max_depth - depth):
                total = len(cells) // _WIDTH
            elif descend():
                parent, depth = total - 1, depth + 1
                at = parent * _WIDTH
                if depth > max_depth:
                    return False
                continue
        elif cells[at] < _HAS_TOKEN:
            cells[at] |= node.kind_id << 16
        while not advance():
            cells[at + 4] = total
            if depth == 1:
                return True
            ascend()
            parent, depth = cells[at + 3], depth - 1
            at = parent * _WIDTH


def _reread_as_variable(cells: list[int], code: str, max_depth: int) -> bool:
    """Turns the last record from a prototype into a variable if it is one, and says so.

    In a body, `dim3 grid(n * m);` defines a variable, though it parses as a prototype.
    """
    tag, start, end, parent, after = cells[-_WIDTH:]
    if _KINDS[cells[parent * _WIDTH] & 255] != "declaration":
        return False
    while parent and cells[parent * _WIDTH] & 255 != _BODY:
        parent = cells[parent * _WIDTH + 3]
    parts = _CALL_SHAPED.fullmatch(code, start, end) if parent else None
    if not parts or _DECLARED_PARAMETER.search(parts[2]):
        return False
    prefix = "int v=0+f"
    text, root, _ = parse(f"{prefix}{parts[2]};")
    raw = root.named_descendant_for_byte_range(len(prefix), len(prefix) + len(parts[2]))
    if root.has_error or raw is None or raw.type != "argument_list":
        return False
    listed = [_tag("argument_list", "value"), len(prefix), len(text) - 1, -2, 0]
    if not _add_descendants(listed, raw, text, max_depth):
        return False
    cells[-_WIDTH] = tag & ~255 | _tag("init_declarator")
    cells[-1] = after + 1 + len(listed) // _WIDTH
    cells += (_tag("identifier", "declarator"), start, parts.end(1), after - 1, after + 1)
    shift = parts.start(2) - len(prefix)
    cells += map(add, listed, cycle((0, shift, shift, after + 1, after + 1)))
    return True
