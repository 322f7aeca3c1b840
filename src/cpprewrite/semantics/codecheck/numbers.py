"""Which numbers in the code want a name."""

import re
from dataclasses import dataclass
from functools import cached_property

from cpprewrite.semantics.codecheck.words import is_vague, name_words, words_of
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER
from cpprewrite.syntax.tree import Node

_FLOATING = re.compile(r"([-+]?(?:\d[\d']*\.?[\d']*|\.\d[\d']*)(?:[eE][-+]?\d+)?)([fFlL]?)")
_INTEGER_TYPES = ("int", "unsigned int", "long", "unsigned long", "long long", "unsigned long long")
_BY_RANK = (*_INTEGER_TYPES, "float", "double", "long double")
_PARAMETERS = ("parameter_declaration", "optional_parameter_declaration")
DECLARATIONS = ("declaration", "field_declaration", "function_definition", *_PARAMETERS)
ALIASES = ("alias_declaration", "type_definition")
# Places where a number is named already, or where a constant cannot stand.
_LEFT_ALONE = frozenset(
    {
        "static_assert_declaration",
        "enumerator",
        "bitfield_clause",
        "template_parameter_list",
        "lambda_capture_specifier",
        "gnu_asm_expression",
        "alignas_qualifier",
        "attribute_declaration",
        "user_defined_literal",
        "subscript_designator",
    }
)
# Even in a function body, only the extents in these want names.
_DECLARING = frozenset({"field_declaration", "field_initializer_list", "parameter_list"})
# The words by which a constant's own name explains a number in its initialiser.
_NUMBER_WORDS: dict[float | None, str] = {
    0.5: "half", 2: "half|double|twice|pair|two|mid", 3: "triple|three", 4: "quarter|quad|four",
    8: "bits?",
}  # fmt: skip
_MOST_REPEATS = 4
_MACRO_NAME = re.compile(r"_*[A-Z][A-Z\d_]{2,}")


@dataclass(frozen=True, eq=False)
class Number:
    """A literal, or arithmetic on nothing but literals, such as `16 * 1024`.

    `type` is spelled with keywords alone, and is exact. `value` is None for arithmetic.
    """

    node: Node
    type: str
    value: float | None

    @cached_property
    def text(self) -> str:
        return shapes.one_line(shapes.unparenthesized(self.node).code)

    @cached_property
    def key(self) -> tuple[object, str]:
        return (self.text.replace(" ", "") if self.value is None else self.value), self.type


def number_of(node: Node, refuted: set[Node] | None = None) -> Number | None:
    """The number that `node` is, if it is one.

    `refuted` collects the operations found to be none, for a caller that goes on to them.
    """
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
    """The numbers under `top` that nothing explains, in source order.

    Outside function bodies these are extents, an alias's size, and operands that give constants.
    """
    found = []
    refuted: set[Node] = set()
    # With each node: whether it is code, and the constant whose initialiser holds it.
    pending: list[tuple[Node, bool, Node | None]] = [(top, False, None)]
    while pending:
        node, is_code, constant = pending.pop()
        if node.kind in _LEFT_ALONE or (node.role == "condition" and _is_preprocessed(node)):
            continue
        if node not in refuted and (number := number_of(node, refuted)):
            if constant:
                is_wanted = _is_unexplained_operand(number, constant)
            else:
                is_wanted = is_code or _is_declared_extent(node, facts) or _is_aliased(node, facts)
            if is_wanted and _is_magic(number, facts) and node.file.is_parsed(node.start, node.end):
                found.append(number)
        elif not (is_code and _is_named_by_variable(node, facts)):
            for child in reversed(node.children):
                if node.kind in shapes.FUNCTIONS:
                    pending.append((child, child.role == "body", None))
                else:
                    inner = constant or _constant_initialized_by(child, is_code)
                    pending.append((child, is_code and node.kind not in _DECLARING, inner))
    return found


def _is_preprocessed(condition: Node) -> bool:
    return condition.parent is not None and condition.parent.kind in shapes.BRANCHES


def function_around(node: Node) -> Node | None:
    """The outermost function or lambda whose body holds `node`."""
    bodies = (f for f in shapes.around(node, *shapes.FUNCTIONS) if f.children[-1].contains(node))
    return min(bodies, key=lambda function: function.start, default=None)


def is_before_qualifier(node: Node) -> bool:
    """Whether it is in the type of `T C::f() {}` or `T C::x;`, outside the scope of `C`."""
    declaration = node.enclosing("function_definition", "declaration")
    declarator = declaration.field("declarator") if declaration else None
    name = shapes.declared_name(declarator)[0]
    return name is not None and name.kind == "qualified_identifier" and node.end <= name.start


def _constant_initialized_by(value: Node, is_code: bool) -> Node | None:
    """The name of that constant. In a function, a `const` is only a variable."""
    if value.role not in ("value", "default_value") or value.parent is None:
        return None
    is_member = value.parent.kind == "field_declaration"
    declaration = value.parent if is_member else value.parent.parent
    if declaration is None or not (is_member or value.parent.kind == "init_declarator"):
        return None
    said = {c.code for c in declaration.children if c.kind.endswith(("qualifier", "specifier"))}
    is_shared = not is_code and ("static" in said or not is_member)
    if "constexpr" not in said and not ("const" in said and is_shared):
        return None
    return shapes.declared_name(value.parent.field("declarator"))[0]


def _is_unexplained_operand(number: Number, constant: Node) -> bool:
    """Whether it is an operand in a constant's initialiser that the name does not explain.

    The 4 of `kBytes = kTile * 4`; neither that of `kBytes = Size(4)` nor of `kQuad = k * 4`.
    """
    node = outermost_value(number.node)
    holder = node.parent
    table = node.enclosing("initializer_list")
    # The braces of `int kBytes{kTile * 4}` hold no table.
    is_table = table and (len(table.children) > 1 or table.role not in ("value", "default_value"))
    if holder is None or (table and is_table and table.start > constant.start):
        return False
    if holder.kind == "argument_list":
        is_computed = any(
            argument.kind in ("identifier", "binary_expression") and not _is_literal_only(argument)
            for argument in holder.children
        )
    elif holder.kind == "binary_expression":
        is_computed = not _is_literal_only(holder)
    else:
        is_computed = holder.kind in ("conditional_expression", "subscript_argument_list")
    explaining = _NUMBER_WORDS.get(number.value, "(?!)")
    words = words_of(shapes.name_of(constant))
    return is_computed and not any(re.fullmatch(explaining, word) for word in words)


def _is_literal_only(node: Node) -> bool:
    """Whether it is made of literals, however they are cast."""
    pending = [node]
    while pending:
        node = shapes.unparenthesized(pending.pop())
        if cast := shapes.as_cast(node):
            pending.append(cast.operand)
        elif node.kind in ("binary_expression", "unary_expression"):
            pending += node.children
        elif node.kind != "number_literal":
            return False
    return True


def _is_declared_extent(node: Node, facts: Facts) -> bool:
    """Whether it is in the extent of a declared array.

    In `T a[4]`, `T a[N * 4]` or `array<T, 4> a`, unless the elements are listed beside it.
    """
    while node.parent and node.parent.kind in ("binary_expression", "parenthesized_expression"):
        node = node.parent
    holder = node.parent
    declaration = node.enclosing(*DECLARATIONS, *shapes.CLASSES, *ALIASES)
    if holder is None or declaration is None or declaration.kind not in DECLARATIONS:
        return False
    if holder.kind == "template_argument_list" and holder.parent:
        name, written = shapes.name_of(holder.parent), declaration.field("type")
        is_sized = name.lower() == "array" or name in facts.profile.table("parameters")
        if not (is_sized and written and written.contains(node)):
            return False
    elif holder.kind != "array_declarator":
        return False
    values = (declarator.field("value") for declarator in declaration.fields("declarator"))
    return not any(value and value.code.count(",") for value in values)


def _is_aliased(node: Node, facts: Facts) -> bool:
    """Whether it is the size argument of an alias.

    The only number of `using Small = Tile<4>;`, if the project's template says what it is.
    """
    listed = node.parent
    if listed is None or listed.kind != "template_argument_list":
        return False
    if (
        not node.enclosing("alias_declaration")
        or sum(map(bool, map(number_of, listed.children))) > 1
    ):
        return False
    position = listed.children.index(node)
    return any(
        not is_vague(name_words(parameter))
        for symbol in facts.symbols(shapes.name_of(listed.parent), "class", "alias")
        for parameter in symbol.template[position : position + 1]
    )


def _is_named_by_variable(node: Node, facts: Facts) -> bool:
    """Whether it initialises a variable that nothing changes, as in `int n = 256;`."""
    value = node.field("value") if node.kind == "init_declarator" else None
    if value is None:
        return False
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
    if holder is None or holder.kind == "initializer_pair":
        return False
    if holder.kind == "initializer_list" and not _is_one_value(holder, facts):
        return False
    if holder.kind == "expression_statement" or _is_whole_function(outer):
        return False
    if holder.kind == "argument_list" and holder.parent:
        earlier = holder.children[: holder.children.index(outer)]
        is_formatted = any("string" in a.kind and "%" in a.code for a in earlier)
        if is_formatted or shapes.callee_name(holder.parent) in ("make_tuple", "make_pair"):
            return False
    return needs_macro(node, facts) or not _is_needed_as_token(node, facts)


def _is_one_value(braces: Node, facts: Facts) -> bool:
    """Whether a braced list holds one value that needs a name.

    `sizes = {4096}` and `steps = {2, 2}` are no tables. `int size{4096}` has its name.
    """
    owner, values = braces.parent, braces.children
    if owner is None or len(values) > _MOST_REPEATS or len({v.code for v in values}) > 1:
        return False
    if owner.kind == "assignment_expression":
        return True
    name = shapes.declared_name(owner)[0] if owner.kind == "init_declarator" else None
    variable = facts.variable(name) if name else None
    if variable is None or variable.spelling.startswith("const "):
        return False
    return "<" in variable.spelling or variable.spelling.endswith("*")


def needs_macro(node: Node, facts: Facts) -> bool:
    """Whether a tool reads the number from preprocessed text, so that only a macro can name it."""
    call = node.parent.parent if node.parent and node.parent.kind == "argument_list" else None
    return call is not None and facts.profile.lists("constants.keyed_by", shapes.callee_name(call))


def _is_whole_function(node: Node) -> bool:
    """Whether the function around it does nothing else, and so names it.

    `Value bias() { return operand(2); }` gives the number a name as it is.
    """
    parent = node.parent
    if parent and parent.kind == "argument_list" and len(parent.children) == 1 and parent.parent:
        parent = parent.parent.parent
    body = parent.parent if parent and parent.kind == "return_statement" else None
    function = body.parent if body and len(body.children) == 1 else None
    return bool(function and function.kind in shapes.FUNCTIONS and not shapes.parameters(function))


def _is_needed_as_token(node: Node, facts: Facts) -> bool:
    """Whether a macro may paste or quote it, or take it for a key that must be a literal."""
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
    keys = ("functions.selecting", "checks.comparisons")
    takes_values = is_plain or any(facts.profile.lists(key, name) for key in keys)
    return argument is node and not takes_values
