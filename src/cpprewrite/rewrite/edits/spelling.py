"""Writes integer types and casts the way that the file at hand does."""

import re
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_CPP_ONLY = re.compile(r"::|\b(?:template|class|namespace|static_cast|__global__|__device__)\b")
_C_CAST = re.compile(r"\((?:u?int(?:32|64)_t|size_t|int|float)\)\s*[\w(]")
_COMMENT_OR_SPACE = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+')|(?:\s|//[^\n]*|/\*.*?\*/)+""", re.DOTALL
)
_LINE_WIDTHS = (80, 100, 120)


class Style(NamedTuple):
    is_c: bool
    casts_like_c: bool
    prefix: str
    has_fixed_width_types: bool


@lru_cache(maxsize=8)
def style_of(file: SourceFile) -> Style:
    code = file.code
    is_c = file.path.endswith(".c") or (file.path.endswith(".h") and not _CPP_ONLY.search(code))
    casts_like_c = is_c or len(_C_CAST.findall(code)) > 2 * code.count("static_cast<") + 2
    prefix = "std::" * (0 < code.count("int64_t") == code.count("std::int64_t"))
    includes = any("stdint" in directive.argument for directive in file.directives)
    return Style(is_c, casts_like_c, prefix, includes or re.search(r"int\d+_t", code) is not None)


@lru_cache(maxsize=8)
def line_width(file: SourceFile) -> int:
    """The limit that nearly all the file's lines keep to."""
    lengths = sorted(map(len, file.data.splitlines()))
    usual = lengths[len(lengths) * 97 // 100] if lengths else 0
    return next((width for width in _LINE_WIDTHS if usual <= width), _LINE_WIDTHS[-1])


def folded(text: str) -> str:
    """Code on one line, without its comments."""

    def fold(match: re.Match[str]) -> str:
        return match[1] or " " * (text[match.start() - 1] not in "([")

    return _COMMENT_OR_SPACE.sub(fold, text.strip()).strip()


def has_open_comma(text: str) -> bool:
    """Whether a comma that no parentheses enclose would split it, as a macro's argument."""
    depth = 0
    for character in _COMMENT_OR_SPACE.sub("", text):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            return True
    return False


def gap_before(node: Node) -> str:
    """The space that a name needs in the place of `(x)` in `return(x)`."""
    return " " * node.file.code[node.start - 1].isalnum()


def cast_text(file: SourceFile, name: str, operand: str) -> str:
    if not style_of(file).casts_like_c:
        return f"static_cast<{name}>({operand})"
    return f"({name}){operand}" if operand.isidentifier() else f"({name})({operand})"


def type_name(fix: FixBuilder, file: SourceFile, name: str) -> str:
    """How to write a type in `file`; asks for the header of a fixed-width one."""
    if not re.fullmatch(r"u?int\d+_t", name):
        return name
    style = style_of(file)
    if not style.has_fixed_width_types:
        fix.include(file, "<stdint.h>" if style.is_c else "<cstdint>")
    return style.prefix + name


def wide_name(narrow: Type) -> str:
    return "int64_t" if narrow.signed else "uint64_t"


def cast(fix: FixBuilder, node: Node, name: str) -> None:
    name = type_name(fix, node.file, name)
    if (
        shapes.integer_literal(node)
        and name.endswith("64_t")
        and not style_of(node.file).casts_like_c
        and node.code.isdigit()
    ):
        fix.wrap(node, f"{name}{{", "}")
    elif not style_of(node.file).casts_like_c:
        is_parenthesized = node.kind == "parenthesized_expression"
        fix.wrap(
            node,
            f"{gap_before(node)}static_cast<{name}>" + "(" * (not is_parenthesized),
            ")" * (not is_parenthesized),
        )
    elif shapes.precedence(node) >= shapes.UNARY:
        fix.wrap(node, f"({name})", "")
    else:
        fix.wrap(node, f"({name})(", ")")


def remove_cast(fix: FixBuilder, node: Node, *, into_call: bool = False) -> None:
    """Leaves the operand, in parentheses if it needs them. `into_call`: it becomes an argument."""
    parts = shapes.as_cast(node)
    assert parts is not None
    operand = parts.operand
    while (
        operand.kind == "parenthesized_expression"
        and operand.children[0].kind != "comma_expression"
    ):
        operand = operand.children[0]
    is_loose = not into_call and shapes.precedence(operand) < shapes.required_precedence(node)
    is_glued = node.file.code[node.start - 1].isalnum() and not is_loose
    _replace_code(fix, node.file, node.start, operand.start, "(" * is_loose + " " * is_glued)
    if operand.end < node.end or is_loose:
        _replace_code(fix, node.file, operand.end, node.end, ")" * is_loose)


def _replace_code(fix: FixBuilder, file: SourceFile, start: int, end: int, text: str) -> None:
    """Replaces a span, but for its comments and the space that ends each."""
    for opening, closing in file.comments:
        if start <= opening < end:
            space = " " * (not file.data[start - 1 : start].isspace() and not text.endswith(" "))
            fix.replace_span(file, start, opening, text + space)
            rest = file.data[closing:end]
            start, text = end - len(rest.lstrip()), ""
    if start < end or text:
        fix.replace_span(file, start, end, text)


def retype_cast(fix: FixBuilder, node: Node, name: str) -> None:
    parts = shapes.as_cast(node)
    assert parts is not None
    fix.replace(shapes.unparenthesized(parts.type), type_name(fix, node.file, name))


def replace_type(fix: FixBuilder, written: Node, name: str) -> None:
    """Keeps the names in a run of aligned declarations in their column, where there is room."""
    file, text = written.file, type_name(fix, written.file, name)
    gap = re.compile(rb" +").match(file.data, written.end)
    spare = len(gap[0]) - 1 if gap else 0
    taken = min(spare, max(len(text) - (written.end - written.start), 0))
    fix.replace_span(file, written.start, written.end + taken, text)
