"""Which numbers in the code want a name."""

import re
from dataclasses import dataclass

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER
from cpprewrite.syntax.tree import Node

_FLOATING = re.compile(r"([-+]?(?:\d[\d']*\.?[\d']*|\.\d[\d']*)(?:[eE][-+]?\d+)?)([fFlL]?)")
_INTEGER_TYPES = ("int", "unsigned int", "long", "unsigned long", "long long", "unsigned long long")
_BY_RANK = (*_INTEGER_TYPES, "float", "double", "long double")
# Places where a number is named already, or where a constant cannot stand.
_LEFT_ALONE = frozenset(
    {
        "static_assert_declaration",
        "enumerator",
        "field_declaration",
        "field_initializer_list",
        "parameter_list",
        "template_parameter_list",
        "lambda_capture_specifier",
        "gnu_asm_expression",
        "alignas_qualifier",
        "attribute_declaration",
        "user_defined_literal",
        "subscript_designator",
    }
)
_MACRO_NAME = re.compile(r"_*[A-Z][A-Z\d_]{2,}")


@dataclass(frozen=True, eq=False)
class Number:
    """A literal, or arithmetic on nothing but literals, such as `16 * 1024`.

    `type` is spelled with keywords alone, and is exact. `value` is None for arithmetic.
    """

    node: Node
    type: str
    value: float | None

    @property
    def text(self) -> str:
        return shapes.one_line(shapes.unparenthesized(self.node).code)

    @property
    def key(self) -> tuple[object, str]:
        return (self.text.replace(" ", "") if self.value is None else self.value), self.type


def number_of(node: Node, refuted: set[Node] | None = None) -> Number | None:
    """`refuted` collects the operations found to be none, for a caller that goes on to them."""
    if node.kind == "number_literal":
        return _literal(node)
    is_arithmetic = node.kind == "binary_expression" and node.operator in shapes.ARITHMETIC
    is_signed = node.kind == "unary_expression" and node.operator in "+-~"
    if not (is_arithmetic or is_signed or node.kind == "parenthesized_expression"):
        return None
    parts = []
    for child in reversed(node.children):
        if (part := number_of(child, refuted)) is None:
            if refuted is not None:
                refuted.add(node)
            return None
        parts.append(part)
    if node.kind == "parenthesized_expression":
        return Number(node, parts[0].type, parts[0].value) if parts else None
    types = {part.type for part in (parts[-1:] if node.operator in ("<<", ">>") else parts)}
    if types == {"unsigned long", "long long"}:
        types = {"unsigned long long"}
    return Number(node, max(types, key=_BY_RANK.index), None)


def _literal(node: Node) -> Number | None:
    if integer := shapes.integer_literal(node):
        value, suffix = integer
        is_decimal = not node.code.lstrip("-").startswith("0")
        for spelled in _INTEGER_TYPES[2 * suffix.count("l") :] if "z" not in suffix else ():
            unsigned, bits = "unsigned" in spelled, 32 if "int" in spelled else 64
            allowed = unsigned if "u" in suffix else not (unsigned and is_decimal)
            if allowed and abs(value) < 2 ** (bits - (not unsigned)):
                return Number(node, spelled, value)
    elif parts := _FLOATING.fullmatch(node.code):
        spelled = {"": "double", "f": "float", "l": "long double"}[parts[2].lower()]
        if not parts[1].lstrip("+-").isdigit():
            return Number(node, spelled, float(parts[1].replace("'", "")))
    return None


def magic_numbers(top: Node, facts: Facts) -> list[Number]:
    """The numbers in function bodies under `top` that nothing explains, in source order."""
    found = []
    refuted: set[Node] = set()
    pending = [(top, False)]
    while pending:
        node, in_body = pending.pop()
        if node.kind in _LEFT_ALONE and in_body:
            continue
        if in_body and node not in refuted and (number := number_of(node, refuted)):
            if _is_magic(number, facts) and node.file.is_parsed(node.start, node.end):
                found.append(number)
        elif not (in_body and _initializes_constant(node, facts)):
            is_function = node.kind == "function_definition"
            pending += [
                (child, child.role == "body" if is_function else in_body)
                for child in reversed(node.children)
            ]
    return found


def _initializes_constant(node: Node, facts: Facts) -> bool:
    """`constexpr int n = ...;`, or `int n = 256;` that nothing changes."""
    value = node.field("value") if node.kind == "init_declarator" else None
    if value is None or node.parent is None:
        return False
    qualifiers = {child.code for child in node.parent.children if child.kind == "type_qualifier"}
    if "constexpr" in qualifiers:
        return value.kind != "lambda_expression"
    is_called = value.kind == "argument_list" and len(value.children) == 1
    value = value.children[0] if is_called else value
    while cast := shapes.as_cast(value):
        value = cast.operand
    name = shapes.declared_name(node)[0] if number_of(value) else None
    variable = facts.variable(name) if name else None
    if variable is None or variable.writes:
        return False
    return not is_called or facts.typer.variable_type(variable).kind != "class"


def outermost_value(node: Node) -> Node:
    """`node` with the parentheses and casts around it."""
    node = shapes.with_parentheses(node)
    parent = node.parent
    if parent and parent.kind in ("argument_list", "initializer_list"):
        parent = parent.parent
    cast = shapes.as_cast(parent) if parent else None
    return outermost_value(parent) if parent and cast and cast.operand is node else node


def _is_magic(number: Number, facts: Facts) -> bool:
    node = number.node
    if number.value is None:
        literals = (_literal(n) for n in node.walk() if n.kind == "number_literal")
        if all(literal and literal.value in (0, 1, -1) for literal in literals):
            return False
    # The parser may have been shown something else than what is written.
    if number.value in (0, 1, -1) or node.text != node.code:
        return False
    if re.search(
        rb"/\*\s*\w+\s*=?\s*\*/\s*$", node.file.data[max(0, node.start - 60) : node.start]
    ):
        return False
    outer = outermost_value(node)
    holder = outer.parent
    if holder is None or holder.kind in ("initializer_list", "initializer_pair"):
        return False
    if holder.kind == "expression_statement" or _is_whole_function(outer):
        return False
    if holder.kind == "argument_list" and holder.parent:
        earlier = holder.children[: holder.children.index(outer)]
        is_formatted = any("string" in a.kind and "%" in a.code for a in earlier)
        if is_formatted or shapes.callee_name(holder.parent) in ("make_tuple", "make_pair"):
            return False
    return not _is_needed_as_token(node, facts)


def _is_whole_function(node: Node) -> bool:
    """`Value bias() { return operand(2); }` gives the number a name as it is."""
    parent = node.parent
    if parent and parent.kind == "argument_list" and len(parent.children) == 1 and parent.parent:
        parent = parent.parent.parent
    body = parent.parent if parent and parent.kind == "return_statement" else None
    function = body.parent if body and len(body.children) == 1 else None
    return bool(function and function.kind in shapes.FUNCTIONS and not shapes.parameters(function))


def _is_needed_as_token(node: Node, facts: Facts) -> bool:
    """A macro may paste or quote an argument, or take it for a key that must be a literal."""
    listed = node.enclosing("argument_list")
    if listed is None or listed.parent is None:
        return False
    name = shapes.callee_name(listed.parent)
    macros = facts.symbols(name, "macro") if name else []
    if not macros and not _MACRO_NAME.fullmatch(name):
        return False
    position = shapes.position_in(listed, node)
    argument = listed.children[position]
    touches_edge = node.start == argument.start or node.end == argument.end
    if touches_edge and any("##" in macro.value for macro in macros):
        names = {p.name for m in macros for p in m.parameters[position : position + 1]}
        pasted = "|".join(rf"##\s*{name}\b|\b{name}\s*##" for name in names) or "(?!)"
        if any(re.search(pasted, macro.value) for macro in macros):
            return True
    is_plain = bool(macros) and all(
        macro.value
        and "#" not in macro.value
        and set(IDENTIFIER.findall(macro.value)) <= {p.name for p in macro.parameters}
        for macro in macros
    )
    return (
        argument is node and not is_plain and not facts.profile.lists("functions.selecting", name)
    )
