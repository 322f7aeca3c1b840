"""How a number is used: its operator, and the identifier beside it."""

import re
from typing import NamedTuple

from cpprewrite.semantics.codecheck.numbers import DECLARATIONS, number_of, outermost_value
from cpprewrite.semantics.codecheck.words import (
    BINARY_FUNCTIONS,
    SHAPE_WORDS,
    Words,
    function_words,
    is_vague,
    name_words,
    subject_of,
    words_of,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_OPERATORS = {
    "*": "factor",
    "/": "divisor",
    "%": "modulus",
    "+": "offset",
    "-": "offset",
    "<<": "shift",
    ">>": "shift",
    "&": "mask",
    "|": "mask",
    "^": "mask",
}
_AS_LEFT_OPERAND = {"/": "numerator", "%": "dividend", "-": "base", "<<": "base", ">>": "base"}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_EXITS = re.compile(
    r"\b(?:return\s+(?:false|nullptr|-1|[\w:]*(?:FAIL|ERR|INVALID))|throw\b|\w*THROW|\w+_ERROR\()"
)
_TAKE_AXES = frozenset({"transpose", "permute", "squeeze", "unsqueeze", "flatten"})
_DESTINATIONS = ("init_declarator", "assignment_expression", "subscript_expression")


class Usage(NamedTuple):
    """How a number is used, in words.

    Reads as `prefix subject suffix`. `in_series`: other values are likely used so too.
    `is_local` means that the subject, such as `i`, tells nothing outside its function.
    `parameter` is what receives the number, where a declaration or the profile names that.
    """

    subject: Words
    prefix: Words = ()
    suffix: Words = ()
    in_series: bool = False
    is_local: bool = False
    parameter: Words = ()

    @property
    def words(self) -> Words:
        start = len(self.prefix) if self.subject[: len(self.prefix)] == self.prefix else 0
        repeats = self.suffix and self.subject[-1:] in (self.suffix, (self.suffix[0] + "s",))
        return self.prefix + self.subject[start : -1 if repeats else None] + self.suffix

    @property
    def is_equality(self) -> bool:
        return self.in_series and not self.prefix and not self.suffix


def destination_of(node: Node) -> Words:
    """What the value is computed for: the variable, the array or the function."""
    for parent in shapes.around(node, *_DESTINATIONS, "compound_statement"):
        if parent.kind == "compound_statement":
            break
        inner, target = parent.children[shapes.position_in(parent, node)], None
        if parent.kind == "init_declarator":
            target = shapes.declared_name(parent)[0]
        elif parent.kind == "assignment_expression" and inner.role == "right":
            target = parent.children[0]
        elif inner.kind == "subscript_argument_list" and not is_vague(subject_of(parent)):
            return (*subject_of(parent), "index")
        if target and not is_vague(words := subject_of(target)):
            return words
    return ()


def _is_in_loop_head(node: Node) -> bool:
    statement = shapes.statement_of(node)
    return statement is not None and statement.kind == "for_statement"


def usage_of(node: Node, facts: Facts) -> Usage:
    """The usage of a number, or of a constant that stands where a number could."""
    usage = _usage(outermost_value(node), facts)
    is_named = bool(usage.subject) and usage.subject[0][0].isalpha()
    if is_named and not is_vague(usage.subject):
        return usage
    # However short, an array's own name tells it from the others.
    if is_named and usage.suffix in (("index",), ("length",)):
        return usage._replace(is_local=True)
    if not usage.is_equality and not usage.prefix and (words := destination_of(node)):
        return usage._replace(subject=words, is_local=True)
    is_counter = _is_in_loop_head(node) and "loop" not in usage.suffix
    context = ("loop",) if is_counter else function_words(node) or ("local",)
    own = usage.subject if usage.in_series and not usage.suffix else ()
    return usage._replace(subject=context + own, is_local=True)


def _usage(node: Node, facts: Facts) -> Usage:
    parent = node.parent
    assert parent is not None
    kind = parent.kind
    if kind == "binary_expression":
        return _operand(node, parent)
    if kind == "assignment_expression":
        subject, operator = subject_of(parent.children[0]), parent.operator[:-1]
        if not operator:
            return Usage(subject, in_series=True)
        return Usage(
            subject, suffix=("step" if operator in "+-" else _OPERATORS.get(operator, ""),)
        )
    if kind == "init_declarator":
        return Usage(subject_of(shapes.declared_name(parent)[0] or node), prefix=("initial",))
    if kind == "array_declarator":
        return Usage(subject_of(shapes.declared_name(parent)[0] or node), suffix=("length",))
    if kind == "subscript_argument_list" and parent.parent:
        return _index(subject_of(parent.parent))
    if kind == "case_statement" and (switch := parent.enclosing("switch_statement")):
        return Usage(subject_of(switch.children[0]), in_series=True)
    if kind in ("conditional_expression", "unary_expression") and node.role != "condition":
        usage = _usage(outermost_value(parent), facts)
        is_choice = kind == "conditional_expression" and usage.prefix == ("initial",)
        return Usage(usage.subject, in_series=True) if is_choice else usage
    if kind == "initializer_list" and parent.parent:
        return _usage(parent, facts)
    if kind == "return_statement":
        return Usage(function_words(node), in_series=True)
    if kind == "argument_list" and parent.parent:
        return _argument(parent.children.index(node), parent.parent, facts)
    if kind == "template_argument_list" and parent.parent:
        if selector := selector_of(node):
            return _usage(selector, facts)
        return _template_argument(parent.children.index(node), parent.parent, facts)
    if kind == "kernel_call_syntax":
        launch = ("block count", "threads per block", "shared memory bytes", "stream")
        parameter = words_of(launch[min(parent.children.index(node), 3)])
        return Usage(parameter, parameter=parameter)
    return Usage((), suffix=("length" if kind == "new_declarator" else "value",))


def _index(subject: Words) -> Usage:
    is_shape = bool(subject) and subject[-1] in SHAPE_WORDS
    return Usage(subject, suffix=("dim" if is_shape else "index",), in_series=True)


def _operand(node: Node, operation: Node) -> Usage:
    is_left, operator = node.role == "left", operation.operator
    other = operation.children[-1 if is_left else 0]
    subject = subject_of(other)
    if operator in ("==", "!="):
        other = shapes.unparenthesized(other)
        if other.operator in ("%", "&"):
            subject += ("remainder" if other.operator == "%" else "bits",)
        return Usage(subject, in_series=True)
    if operator in MIRRORED:
        return _bound(MIRRORED[operator] if is_left else operator, other, operation)
    if operator in "/*" and _is_alignment(node, operation):
        rounded = other if operator == "/" else shapes.unparenthesized(other).children[0]
        return Usage(subject_of(rounded), suffix=("alignment",))
    # In `n * 4 * sizeof(T)` and `a + b - 2`, the nearest operand says the most.
    if not is_left and other.kind == "binary_expression" and operator in "*/":
        nearest = subject_of(other.children[-1])
        subject = subject if is_vague(nearest) or "sizeof" in other.code else nearest
    if operator in "+-" and re.search(r"\d[eE]-\d", node.code):
        return Usage(subject, suffix=("epsilon",))
    suffix = (is_left and _AS_LEFT_OPERAND.get(operator)) or _OPERATORS.get(operator, "value")
    return Usage(subject, suffix=(suffix,), in_series=suffix == "offset")


def _is_alignment(node: Node, operation: Node) -> bool:
    """Whether it is either number of `x / 32 * 32`."""
    if operation.operator == "/":
        product = shapes.with_parentheses(operation).parent
        twin = product.children[-1] if product and product.operator == "*" else None
    else:
        quotient = shapes.unparenthesized(operation.children[0])
        twin = quotient.children[-1] if quotient.operator == "/" else None
    return node.role == "right" and twin is not None and twin.code == node.code


def _bound(operator: str, other: Node, comparison: Node) -> Usage:
    subject, holder = subject_of(other), comparison.parent
    if holder and holder.kind == "for_statement" and operator == "<":
        indexed = (
            subject_of(node.parent)
            for node in holder.children[-1].walk()
            if node.kind == "subscript_argument_list"
            and node.parent
            and node.code[1:-1].strip() == other.code
        )
        if not is_vague(subject) and len(subject[0]) > 2 and subject not in (("idx",), ("index",)):
            return Usage(subject, suffix=("count",))
        array = next((words for words in indexed if not is_vague(words)), ())
        return Usage(array, suffix=("length",)) if array else Usage((), suffix=("loop", "count"))
    if operator in (">=", "<="):
        return Usage(subject, prefix=("min" if operator == ">=" else "max",), in_series=True)
    if guards_failure(comparison):
        return Usage(subject, prefix=("min" if operator == "<" else "max",), in_series=True)
    return Usage(subject, suffix=("limit" if operator == "<" else "threshold",))


def guards_failure(comparison: Node) -> bool:
    """Whether the code reports an error when the comparison holds."""
    statement = shapes.statement_of(comparison)
    if statement is None:
        return False
    if statement.kind == "if_statement":
        consequence = statement.field("consequence")
        return bool(
            consequence and len(consequence.children) < 4 and _EXITS.search(consequence.code)
        )
    return bool(re.match(r"[A-Z_]+_IF\b", statement.code))


def _declared_meaning(name: str, position: int, facts: Facts) -> Words:
    meanings = facts.profile.table("parameters").get(name, [])
    return words_of(meanings[position]) if position < len(meanings) else ()


def _argument(position: int, call: Node, facts: Facts) -> Usage:
    given = call.children[-1].children
    if call.kind == "call_expression":
        name, owner = shapes.callee_name(call), subject_of(call.children[0])
    else:
        name = facts.typer.constructed_type(call).name
        variable = shapes.declared_name(call)[0] if call.kind == "init_declarator" else None
        owner = subject_of(variable) if variable else name_words(name)
    if meaning := _declared_meaning(name, position, facts):
        return Usage(owner + meaning if is_vague(meaning) else meaning, parameter=meaning)
    if len(given) == 2 and not number_of(given[1 - position]):
        for pattern, prefix, suffix in BINARY_FUNCTIONS:
            if pattern.fullmatch(name.lower()) and (prefix or position == 1):
                return Usage(subject_of(given[1 - position]), prefix, suffix)
    if position == 0 and re.fullmatch(r"_*powf?", name):
        return Usage(("power", "base"))
    if position == 2 and re.fullmatch(r"strto\w*l|sto\w*[il]", name):
        return Usage(("radix",), parameter=("radix",))
    words = words_of(name)
    target = shapes.receiver(call) if call.kind == "call_expression" else None
    if target and name in _TAKE_AXES:
        return Usage(subject_of(target), suffix=("dim",), in_series=True)
    if target and position == 0 and (usage := _of_method(name, subject_of(target), owner)):
        return usage
    # `Scalar(2)` only wraps the number.
    is_wrapped = len(given) == 1 and call.kind == "call_expression" and call.role != "function"
    if is_wrapped and facts.symbols(name, "class"):
        return _usage(outermost_value(call), facts)
    if len(given) == 1 and words[:1] == ("set",):
        return Usage(owner, parameter=owner)
    declared = {
        name_words(symbol.parameters[position].name)
        for symbol in facts.typer.callees(call).symbols
        if position < len(symbol.parameters) and symbol.parameters[position].name
    }
    if len(declared) == 1 and (parameter := declared.pop()):
        is_short = is_vague(parameter) or len(parameter) == 1
        subject = owner[-2:] + parameter if is_short and owner[-1:] != parameter else parameter
        return Usage(subject, parameter=parameter)
    if name == "vector" and position == 0:
        return Usage(owner, suffix=("length",))
    return Usage(owner, suffix=(f"arg{position + 1}" if len(given) > 1 else "arg",))


def _of_method(name: str, holder: Words, result: Words) -> Usage | None:
    """The usage of the first argument of a method whose name tells what that is."""
    words = words_of(name) or ("",)
    if words[-1] in ("dim", "dims", "size") and words[0] != "set":
        return Usage(holder, suffix=("dim",), in_series=True)
    if words[0] in ("resize", "reserve"):
        return Usage(holder, suffix=("length",))
    if words[-1] in ("back", "front"):
        return Usage(holder, suffix=("item",))
    # `GetInputShape(2)` counts inputs, not axes.
    if not {"input", "output"}.isdisjoint(words) and (words[0] == "get" or len(words) == 1):
        return Usage(result, suffix=("index",), in_series=True)
    takes_index = words[0] in ("get", "at", "stride") or words[-1] in ("input", "output")
    return _index(result) if takes_index else None


def selector_of(node: Node) -> Node | None:
    """The equal number of the `case 4:` or `if (rank == 4)` that leads to `Run<4>()`."""
    for inner in node.ancestors():
        parent, test = inner.parent, None
        if inner.kind == "case_statement":
            test = inner.field("value")
        elif inner.role == "consequence" and parent and parent.kind == "if_statement":
            condition = shapes.unparenthesized(parent.children[0])
            test = condition.children[-1] if condition.operator == "==" else None
        if test and test.code == node.code and not test.contains(node):
            return test
    return None


def _template_argument(position: int, template: Node, facts: Facts) -> Usage:
    name = shapes.name_of(template)
    if meaning := _declared_meaning(name, position, facts):
        return Usage(meaning, parameter=meaning)
    if name.lower() == "array":
        variable = declared_array(template)
        return Usage(subject_of(variable) if variable else (), suffix=("length",))
    if name == "get":
        return Usage(("tuple",), suffix=("index",), in_series=True)
    declared = {
        name_words(symbol.template[position])
        for symbol in facts.symbols(name, "function", "class", "alias")
        if position < len(symbol.template) and "template" in symbol.flags
    }
    owner = name_words(name)
    if len(declared) == 1 and (parameter := declared.pop()):
        subject = owner[-2:] + parameter if is_vague(parameter) else parameter
        return Usage(subject, in_series=True, parameter=parameter)
    return Usage(owner, suffix=("arg",), in_series=True)


def declared_array(part: Node) -> Node | None:
    """The name that is declared with `part`: an array's extent, or a piece of its type."""
    if part.parent and part.parent.kind == "array_declarator":
        return shapes.declared_name(part.parent)[0]
    declaration = part.enclosing(*DECLARATIONS, "compound_statement", "init_declarator")
    return shapes.declared_name(declaration.field("declarator"))[0] if declaration else None
