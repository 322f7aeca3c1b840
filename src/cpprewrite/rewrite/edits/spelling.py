"""Writes integer types and casts the way that the file at hand does."""

import re

from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.rewrite.edits.style import style_of as style_of
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_COMMENT_OR_SPACE = re.compile(
    r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)+')|(?:\s|//[^\n]*|/\*.*?\*/)+""", re.DOTALL
)


def line_width(file: SourceFile) -> int:
    return style_of(file).line_length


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


def cast_text(file: SourceFile, name: str, operand: str, fix: FixBuilder | None = None) -> str:
    """A cast as text, in the style that `fix` follows or else in the file's own."""
    casts = (fix.style_of if fix else style_of)(file).casts
    if casts != "c":
        return f"{_converter(casts, name)}({operand})"
    return f"({name}){operand}" if operand.isidentifier() else f"({name})({operand})"


def _converter(casts: str, name: str) -> str:
    return name if casts == "functional" and " " not in name else f"static_cast<{name}>"


def type_name(fix: FixBuilder, file: SourceFile, name: str, *, is_portable: bool = False) -> str:
    """How to write a type in `file`; asks for the header of a fixed-width one.

    `is_portable`: the text is read in other scopes too, as a macro's is.
    """
    if not re.fullmatch(r"u?int\d+_t", name):
        return name
    style = fix.style_of(file)
    if name == "int64_t" and style.index_type and not is_portable:
        return style.index_type
    if not style.has_fixed_width_types:
        fix.include(file, "<stdint.h>" if style.is_c else "<cstdint>")
    return style.prefix + name


def wide_name(narrow: Type) -> str:
    return "int64_t" if narrow.signed else "uint64_t"


def cast(fix: FixBuilder, node: Node, name: str) -> None:
    is_wide_literal = name.endswith("64_t") and node.code.isdigit()
    name, casts = type_name(fix, node.file, name), fix.style_of(node.file).casts
    if is_wide_literal and casts != "c":
        fix.wrap(node, f"{name}{{", "}")
    elif casts != "c":
        is_bare = node.kind != "parenthesized_expression"
        fix.wrap(node, gap_before(node) + _converter(casts, name) + "(" * is_bare, ")" * is_bare)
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
    if b"/*" in file.data[written.start : written.end]:
        text = " ".join([text, *re.findall(r"(?s)/\*.*?\*/", written.text)])
    gap = re.compile(rb" +").match(file.data, written.end)
    spare = len(gap[0]) - 1 if gap else 0
    taken = min(spare, max(len(text) - (written.end - written.start), 0))
    fix.replace_span(file, written.start, written.end + taken, text)
