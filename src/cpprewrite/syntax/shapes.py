"""Questions about a node that its shape alone answers."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from cpprewrite.syntax.masking import unmasked
from cpprewrite.syntax.tree import Node

FUNCTIONS = ("function_definition", "lambda_expression")
LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")
CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
BRANCHES = ("preproc_if", "preproc_elif", "preproc_else")
_BLOCKS = ("compound_statement", "else_clause", "labeled_statement", *BRANCHES)
_HOLDERS = (
    *_BLOCKS,
    *LOOPS,
    *FUNCTIONS,
    *("case_statement", "if_statement", "switch_statement", "try_statement"),
)
NAMES = frozenset({"identifier", "field_identifier", "type_identifier", "namespace_identifier"})
COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"})

PRIMARY, UNARY = 16, 15
_PRECEDENCE = {
    operator: 13 - level
    for level, operators in enumerate(
        ["* / %", "+ -", "<< >>", "<=>", "< <= > >=", "== !=", "&", "^", "|", "&&", "||"]
    )
    for operator in operators.split()
}
_LOOSE = {
    "comma_expression": 1,
    "assignment_expression": 2,
    "conditional_expression": 2,
    "unary_expression": UNARY,
    "pointer_expression": UNARY,
    "cast_expression": UNARY,
    "update_expression": UNARY,
    "sizeof_expression": UNARY,
    "new_expression": UNARY,
}
_INTEGER = re.compile(r"(?:\+|(-))?(0[xX][\da-fA-F']+|0[bB][01']+|\d[\d']*)([uUlLzZ]*)")
_TYPE_LIKE = re.compile(r"(?:std::)?\w+_t|unsigned|long|short|T|[A-Z]\w*(?:T|Type)")


class Cast(NamedTuple):
    type: Node
    operand: Node


def precedence(node: Node) -> int:
    if node.kind == "binary_expression":
        return _PRECEDENCE.get(node.operator, 3)
    return _LOOSE.get(node.kind, PRIMARY)


def required_precedence(node: Node) -> int:
    """The least precedence that an expression needs to stand in `node`'s place."""
    parent = node.parent
    if parent is None:
        return 1
    if parent.kind == "binary_expression":
        return precedence(parent) + (node.role == "right")
    if parent.kind == "conditional_expression":
        return 3 if node.role == "condition" else 2
    if parent.kind == "assignment_expression" and node.role == "left":
        return 3
    if parent.kind == "update_expression" and node.start == parent.start:
        return PRIMARY
    if node.role in ("argument", "function") or parent.kind in _LOOSE:
        return _LOOSE.get(parent.kind, PRIMARY)
    return 1 if parent.kind in ("parenthesized_expression", "expression_statement") else 2


def unparenthesized(node: Node) -> Node:
    while node.kind in ("parenthesized_expression", "condition_clause") and node.children:
        node = node.children[-1]
    return node


def with_parentheses(node: Node) -> Node:
    while node.parent is not None and node.parent.kind == "parenthesized_expression":
        node = node.parent
    return node


def alternatives(node: Node) -> list[Node]:
    """The expressions that `node` is one of: `a` and `b` for `(c ? a : b)`."""
    node = unparenthesized(node)
    if node.kind != "conditional_expression":
        return [node]
    return [each for arm in node.children[-2:] for each in alternatives(arm)]


def is_lvalue(node: Node) -> bool:
    """Whether the expression names a variable or member that a reference could bind to."""
    named = ("identifier", "qualified_identifier", "field_expression", "assignment_expression")
    return all(
        each.kind in named or (each.kind == "update_expression" and each.code[0] in "+-")
        for each in alternatives(node)
    )


def is_bare_body(statement: Node) -> bool:
    """Whether the statement is the body of an `if`, an `else` or a loop, with no braces."""
    parent = statement.parent
    if parent is None or statement.kind == "compound_statement":
        return False
    if parent.kind == "labeled_statement":
        return is_bare_body(parent)
    return statement.role in ("body", "consequence") or parent.kind == "else_clause"


def last_name(node: Node | None) -> Node | None:
    """The identifier that ends a name: `f` in `a::b<T>::f<int>` and in `x->template f<T>`."""
    while node is not None and node.kind not in NAMES:
        if node.kind in ("operator_name", "destructor_name", "primitive_type"):
            return node
        if node.kind == "dependent_name":
            node = node.children[0] if node.children else None
        elif node.children and node.children[-1].role in ("field", "name"):
            node = node.children[-1]
        else:
            node = node.field("field" if node.kind == "field_expression" else "name")
    return node


def name_of(node: Node | None) -> str:
    name = node if node is None or node.kind in NAMES else last_name(node)
    return name.file.code[name.start : name.end] if name else ""


def callee_name(call: Node) -> str:
    if call.kind != "call_expression":
        return ""
    callee = call.children[0]
    return name_of(unparenthesized(callee) if callee.kind == "parenthesized_expression" else callee)


def arguments(call: Node) -> list[Node]:
    listed = call.field("arguments")
    return listed.children if listed else []


def receiver(call: Node) -> Node | None:
    """The object of a method call: `x` in `x.f()` and `x->f()`."""
    function = call.children[0]
    return function.children[0] if function.kind == "field_expression" else None


def template_arguments(call: Node) -> list[Node]:
    name = last_name(unparenthesized(call.children[0]))
    listed = name.parent.child("template_argument_list") if name and name.parent else None
    return listed.children if listed else []


def as_cast(node: Node) -> Cast | None:
    """The parts of `static_cast<T>(x)`, `(T)x`, `T(x)` or `T{x}`."""
    if node.kind == "cast_expression":
        return Cast(node.children[0], node.children[-1])
    if node.kind == "compound_literal_expression":
        values = node.children[-1].children
        if len(values) == 1 and node.children[0].kind == "primitive_type":
            return Cast(node.children[0], values[0])
    elif node.kind == "call_expression" and len(values := node.children[-1].children) == 1:
        function = node.children[0]
        if function.kind == "qualified_identifier" and "::narrow_cast<" in function.code:
            function = function.children[-1]
        if function.kind == "template_function":
            if function.children[0].code.endswith("_cast") and function.children[0].code in _CASTS:
                listed = function.children[-1].children
                return Cast(listed[0], values[0]) if listed else None
        elif function.kind == "primitive_type":
            return Cast(function, values[0])
        elif function.kind != "field_expression" and function.end - function.start < 40:
            function = unparenthesized(function)
            is_type = _TYPE_LIKE.fullmatch(function.code) and not function.code.startswith(_GETTERS)
            # `ASSERT(ok);` ends as `IndexT` does, but nobody casts a value only to drop it.
            if is_type and not (node.parent and node.parent.kind == "expression_statement"):
                return Cast(function, values[0])
    return None


_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast", "narrow_cast"})
_GETTERS = ("Get", "To", "Is", "Trans", "Make", "Convert", "get_", "to_", "make_", "is_")


def integer_literal(node: Node) -> tuple[int, str] | None:
    """The value and lower-case suffix of an integer literal."""
    return _integer(node.code) if node.kind == "number_literal" else None


@lru_cache(maxsize=256)
def _integer(text: str) -> tuple[int, str] | None:
    parts = _INTEGER.fullmatch(text)
    if not parts:
        return None
    digits = parts[2].replace("'", "")
    if len(digits) > 70:
        return None
    is_octal = digits[0] == "0" and digits.isdigit() and max(digits) < "8"
    value = int(digits, 8 if is_octal else 10 if digits.isdigit() else 0)
    return -value if parts[1] else value, parts[3].lower()


def declared_name(declarator: Node | None) -> tuple[Node | None, str]:
    """The name in a declarator and what it adds to the type: `*`, `&`, `[` for arrays, `(`."""
    marks = ""
    while declarator and declarator.kind not in NAMES and declarator.kind.endswith("declarator"):
        if declarator.kind == "init_declarator":
            declarator = declarator.children[0]
            continue
        kind = declarator.kind.removeprefix("abstract_")
        if kind == "structured_binding_declarator":
            return None, marks
        marks += _DECLARATOR_MARKS.get(kind, "")
        inner = declarator.field("declarator")
        if inner is None and kind in _UNLABELLED and declarator.children:
            inner = declarator.children[0 if kind == "attributed_declarator" else -1]
        declarator = inner
    return declarator, marks


_DECLARATOR_MARKS = {
    "pointer_declarator": "*",
    "reference_declarator": "&",
    "array_declarator": "[",
    "function_declarator": "(",
}
_UNLABELLED = frozenset(
    {
        "reference_declarator",
        "parenthesized_declarator",
        "variadic_declarator",
        "attributed_declarator",
    }
)


def parameter_list(function: Node) -> Node | None:
    """The parameter list of a function's definition, declaration or declarator, or a lambda's."""
    node: Node | None = function
    while node is not None:
        if node.kind in ("function_declarator", "lambda_declarator"):
            return node.field("parameters")
        is_reference = node.kind == "reference_declarator" and node.children
        node = node.children[-1] if is_reference else node.field("declarator")
    return None


def parameters(function: Node) -> list[Node]:
    listed = parameter_list(function)
    return [p for p in listed.children if p.code != "void"] if listed else []


def function_name(function: Node) -> str:
    if function.kind == "lambda_expression":
        return ""
    return name_of(declared_name(function.field("declarator"))[0])


def function_head(function: Node) -> str:
    """All that is written before the parameters, attribute macros included."""
    listed = parameter_list(function)
    code, start = function.file.code, function.start
    while start > 0 and code[start - 1] in " \t\r\n" and function.start - start < 120:
        start -= 1
    # Directives and comments are blanked too.
    file = function.file
    for spans in (file.directives, file.comments):
        if before := bisect_right(spans, function.start, key=itemgetter(-1)):
            start = max(start, spans[before - 1][-1])
    lead = file.text(start, function.start).rsplit("\n", 2)[-2:]
    return " ".join([*lead, file.text(function.start, (listed or function).start)])


def template_parameters(declaration: Node) -> list[Node]:
    parent = declaration.parent
    listed = (
        parent.field("parameters") if parent and parent.kind == "template_declaration" else None
    )
    return listed.children if listed else []


def template_parameter_name(parameter: Node) -> str:
    if "type_parameter" in parameter.kind:
        return parameter.children[0].code if parameter.children else ""
    return name_of(declared_name(parameter.field("declarator"))[0])


def around(node: Node, *kinds: str) -> Iterator[Node]:
    """The ancestors of the given kinds, innermost first. It is quick at any depth."""
    while outer := node.enclosing(*kinds):
        yield outer
        node = outer


def position_in(outer: Node, node: Node) -> int:
    """Which child of `outer` is `node`, or holds it."""
    return bisect_right(outer.children, node.start, key=lambda child: child.start) - 1


def statement_of(node: Node) -> Node | None:
    """The innermost statement that holds `node`. The parts of a `for (...)` belong to the loop."""
    while (parent := node.enclosing(*_HOLDERS)) and parent.kind not in FUNCTIONS:
        if node.parent is not parent:
            node = parent.children[position_in(parent, node)]
        if parent.kind in _BLOCKS or node.role in ("body", "consequence"):
            return node
        if parent.kind == "case_statement" and node.role != "value":
            return node
        node = parent
    return None


def one_line(text: str, limit: int = 0) -> str:
    """`text` with its white space folded, and cut to `limit` characters if that is given."""
    folded = " ".join(text.split()).replace("( ", "(").replace("[ ", "[")
    return folded[: limit - 3] + "..." if 0 < limit < len(folded) else folded


def quoted(node: Node) -> str:
    """The node as a message shows it."""
    span = slice(node.start, min(node.end, node.start + 400))
    text = unmasked(node.file.code[span], node.file.data[span])
    # Repair replaces the arguments of a macro that are no expressions.
    if node.kind == "call_expression" and callee_name(node).isupper() and "/" not in node.text:
        text = node.file.data[span].decode(errors="replace")
    return f"`{one_line(text, 70)}`"


def is_conditional(node: Node, top: Node) -> bool:
    """Whether running `top` might not evaluate `node`, or might do so repeatedly."""
    while node is not top and node.parent is not None:
        parent = node.parent
        if parent.kind == "binary_expression" and parent.operator in ("&&", "||", "and", "or"):
            if node.role == "right":
                return True
        elif parent.kind in LOOPS:
            if node.role not in ("initializer", "right"):
                return True
        elif (
            node.role in ("consequence", "alternative", "body")
            or parent.kind == "sizeof_expression"
        ):
            return True
        node = parent
    return False


def returned_expressions(function: Node) -> list[Node]:
    return [
        node.children[0]
        for node in function.walk()
        if node.kind == "return_statement"
        and node.children
        and node.enclosing(*FUNCTIONS) is function
    ]
