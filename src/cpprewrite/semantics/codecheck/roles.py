"""The part that a number plays, told from its operator and the identifier beside it."""

import re
from collections import defaultdict
from typing import NamedTuple

from cpprewrite.semantics.codecheck.numbers import Number, number_of, outermost_value
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+")
_LEADING_NOISE = frozenset({"get", "set", "m", "k", "p", "g", "mutable", "calc", "compute"})
# Words that say nothing unless the object that they belong to is named too.
_NEEDS_OWNER = frozenset(
    {"size", "length", "len", "count", "data", "value", "first", "second", "at", "begin", "end"}
)
_VAGUE = _NEEDS_OWNER - {"size", "length", "len", "count"} | {
    *("num", "number", "val", "tmp", "temp", "const", "var", "res", "ret", "ptr", "this", "arg"),
    "operator",
}
# Words of a function's name that say nothing of the numbers in it.
_GENERIC = frozenset(
    {"get", "kernel", "impl", "functor", "func", "calc", "process", "compute", "run", "init"}
    | {"op", "of", "to", "for", "with", "raw", "cuda", "gpu"}
)
_SHAPE_LIKE = frozenset({"axis", "axes", "dim", "dims", "shape", "shapes", "sizes", "ne"})
_PER_AXIS = _SHAPE_LIKE | {"stride", "strides", "nb"}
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
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_BINARY_FUNCTIONS = (
    (re.compile(r"f?minf?"), ("max",), ()),
    (re.compile(r"f?maxf?"), ("min",), ()),
    (re.compile(r".*(align|round_?(up|down)|pad).*"), (), ("alignment",)),
    (re.compile(r"(\w*ceil_?|floor_?|c|up_?)?div(ide|ision)?(_?(up|ceil))?"), (), ("divisor",)),
    (re.compile(r"_*powf?"), (), ("exponent",)),
)
_WARP_IDIOMS: dict[tuple[str, float | None], str] = {
    ("/", 32): "warp size",
    ("%", 32): "warp size",
    ("&", 31): "lane mask",
    (">>", 5): "warp shift",
}
_EXITS = re.compile(r"\b(?:return\s+(?:false|nullptr|-1|[\w:]*(?:FAIL|ERR))|throw\b|\w*THROW)")
_MAX_SUBJECT_WORDS = 4
_MAX_SUBJECT_DEPTH = 24
_DESTINATIONS = ("init_declarator", "assignment_expression", "subscript_expression")


class Role(NamedTuple):
    """Reads as `prefix subject suffix`. `numbered` roles come in series, so the value joins in.

    `is_local` means that the subject, such as `i`, tells nothing outside its function.
    """

    subject: Words
    prefix: Words = ()
    suffix: Words = ()
    numbered: bool = False
    is_local: bool = False

    @property
    def words(self) -> Words:
        start = len(self.prefix) if self.subject[: len(self.prefix)] == self.prefix else 0
        repeats = self.suffix and self.subject[-1:] in (self.suffix, (self.suffix[0] + "s",))
        return self.prefix + self.subject[start : -1 if repeats else None] + self.suffix

    @property
    def is_equality(self) -> bool:
        return self.numbered and not self.prefix and not self.suffix


_AXIS = Role(("dim",), suffix=("index",), numbered=True, is_local=True)


def words_of(name: str) -> Words:
    return tuple(word.lower() for word in _WORD.findall(name))


def _meaningful(name: str) -> Words:
    words = words_of(name)
    while len(words) > 1 and words[0] in _LEADING_NOISE and not words[1].isdigit():
        if len(words[0]) == 1 and name[0].isupper():
            break
        words = words[1:]
    return words[-_MAX_SUBJECT_WORDS:]


def is_vague(words: Words) -> bool:
    return all(len(word.rstrip("0123456789")) < 2 or word in _VAGUE for word in words)


def subject_of(node: Node, reach: int = _MAX_SUBJECT_DEPTH) -> Words:
    """What an expression is about: `shape size` for `ctx->shape.size()`."""
    if not reach:
        return ()
    node, reach = shapes.unparenthesized(node), reach - 1
    if cast := shapes.as_cast(node):
        return subject_of(cast.operand, reach)
    if node.kind in ("binary_expression", "conditional_expression"):
        operands = node.children[-2:]
        subjects = [subject_of(n, reach) for n in operands if n.kind != "sizeof_expression"]
        return next((s for s in subjects if not is_vague(s)), max(subjects, key=bool, default=()))
    if node.kind == "sizeof_expression":
        return ("element", "size")
    if node.kind == "call_expression":
        given = shapes.arguments(node)
        is_math = any(p.fullmatch(shapes.callee_name(node).lower()) for p, *_ in _BINARY_FUNCTIONS)
        is_wrapper = is_math or shapes.callee_name(node) in ("abs", "fabs", "fabsf")
        return subject_of(given[0] if is_wrapper and given else node.children[0], reach)
    if node.kind == "field_expression":
        words = _meaningful(shapes.name_of(node))
        if is_vague(words) or (len(words) == 1 and words[0] in _NEEDS_OWNER):
            owner = subject_of(node.children[0], reach)
            if words in (("at",), ("data",), ("value",), ("get",)):
                return owner
            return (owner * (owner != ("this",)) + words)[-_MAX_SUBJECT_WORDS:]
        return words
    if name := shapes.name_of(node):
        return _meaningful(name)
    return subject_of(node.children[0], reach) if node.children else ()


def _destination(node: Node) -> Words:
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


def _function_words(node: Node) -> Words:
    function = node.enclosing("function_definition")
    for name in (shapes.function_name(function) if function else "", owner_of(node)):
        words = tuple(word for word in words_of(name) if word.isalpha() and word not in _GENERIC)
        if not is_vague(words):
            return words[-2:]
    return ()


def _is_in_loop_head(node: Node) -> bool:
    statement = shapes.statement_of(node)
    return statement is not None and statement.kind == "for_statement"


def role_of(node: Node, facts: Facts) -> Role:
    """Of a number, or of a constant that stands where a number could."""
    role = _role(outermost_value(node), facts)
    is_named = bool(role.subject) and role.subject[0][0].isalpha()
    if is_named and not is_vague(role.subject):
        return role
    # However short, an array's own name tells it from the others.
    if is_named and role.suffix in (("index",), ("length",)):
        return role._replace(is_local=True)
    if not role.is_equality and not role.prefix and (words := _destination(node)):
        return role._replace(subject=words, is_local=True)
    is_counter = _is_in_loop_head(node) and "loop" not in role.suffix
    context = ("loop",) if is_counter else _function_words(node) or ("local",)
    own = role.subject if role.numbered and not role.suffix else ()
    return role._replace(subject=context + own, is_local=True)


def _role(node: Node, facts: Facts) -> Role:
    parent = node.parent
    assert parent is not None
    kind = parent.kind
    if kind == "binary_expression":
        return _operand(node, parent)
    if kind == "assignment_expression":
        subject, operator = subject_of(parent.children[0]), parent.operator[:-1]
        if not operator:
            return Role(subject, numbered=True)
        return Role(subject, suffix=("step" if operator in "+-" else _OPERATORS.get(operator, ""),))
    if kind == "init_declarator":
        return Role(subject_of(shapes.declared_name(parent)[0] or node), prefix=("initial",))
    if kind == "array_declarator":
        return Role(subject_of(shapes.declared_name(parent)[0] or node), suffix=("length",))
    if kind == "subscript_argument_list" and parent.parent:
        return _index(subject_of(parent.parent))
    if kind == "case_statement" and (switch := parent.enclosing("switch_statement")):
        return Role(subject_of(switch.children[0]), numbered=True)
    if kind in ("conditional_expression", "unary_expression") and node.role != "condition":
        role = _role(outermost_value(parent), facts)
        is_choice = kind == "conditional_expression" and role.prefix == ("initial",)
        return Role(role.subject, numbered=True) if is_choice else role
    if kind == "return_statement":
        return Role(_function_words(node), numbered=True)
    if kind == "argument_list" and parent.parent:
        return _argument(parent.children.index(node), parent.parent, facts)
    if kind == "template_argument_list" and parent.parent:
        if selector := _selected_by(node):
            return _role(selector, facts)
        return _template_argument(parent.children.index(node), parent.parent, facts)
    if kind == "kernel_call_syntax":
        launch = ("block count", "threads per block", "shared memory bytes", "stream")
        return Role(words_of(launch[min(parent.children.index(node), 3)]))
    return Role((), suffix=("length" if kind == "new_declarator" else "value",))


def with_shared_axes(roles: dict[Number, Role]) -> dict[Number, Role]:
    """`shape[2]`, `strides[2]` and what they are computed with index one axis: one role."""
    per_axis: dict[object, list[Number]] = defaultdict(list)
    indices: dict[object, list[Number]] = defaultdict(list)
    for number, role in roles.items():
        if _is_index(role):
            indices[number.key].append(number)
        if role.suffix == ("dim",) or (_is_index(role) and _PER_AXIS.intersection(role.subject)):
            per_axis[number.key].append(number)
    merged = dict(roles)
    climbed: dict[Node, Node] = {}
    for key, numbers in per_axis.items():
        formulas = {_formula(number.node, climbed) for number in numbers}
        alike = indices[key]
        joined = [n for n in alike if _formula(n.node, climbed) in formulas]
        subjects = {roles[number].subject for number in joined}
        if len(subjects) > 1:
            merged |= {n: _AXIS for n in alike if roles[n].subject in subjects}
    return merged


def _is_index(role: Role) -> bool:
    return role.numbered and role.suffix in (("dim",), ("index",))


def _formula(node: Node, climbed: dict[Node, Node]) -> Node:
    """The whole expression around `node`, up to a statement or an argument of a function."""
    passed = []
    while (node := outermost_value(node)) not in climbed:
        passed.append(node)
        parent = node.parent
        if not parent or not (parent.operator or parent.kind.startswith("subscript")):
            break
        node = parent
    formula = climbed.get(node, node)
    climbed.update(dict.fromkeys(passed, formula))
    return formula


def _index(subject: Words) -> Role:
    is_shape = bool(subject) and subject[-1] in _SHAPE_LIKE
    return Role(subject, suffix=("dim" if is_shape else "index",), numbered=True)


def _operand(node: Node, operation: Node) -> Role:
    is_left, operator = node.role == "left", operation.operator
    other = operation.children[-1 if is_left else 0]
    subject = subject_of(other)
    if idiom := _idiom(node, operation, other):
        return idiom
    if operator in ("==", "!="):
        other = shapes.unparenthesized(other)
        if other.operator in ("%", "&"):
            subject += ("remainder" if other.operator == "%" else "bits",)
        return Role(subject, numbered=True)
    if operator in _MIRRORED:
        return _bound(_MIRRORED[operator] if is_left else operator, other, operation)
    if operator in "/*" and _is_alignment(node, operation):
        rounded = other if operator == "/" else shapes.unparenthesized(other).children[0]
        return Role(subject_of(rounded), suffix=("alignment",))
    # In `n * 4 * sizeof(T)` and `a + b - 2`, the nearest operand says the most.
    if not is_left and other.kind == "binary_expression" and operator in "*/":
        nearest = subject_of(other.children[-1])
        subject = subject if is_vague(nearest) or "sizeof" in other.code else nearest
    if operator in "+-" and re.search(r"\d[eE]-\d", node.code):
        return Role(subject, suffix=("epsilon",))
    suffix = (is_left and _AS_LEFT_OPERAND.get(operator)) or _OPERATORS.get(operator, "value")
    return Role(subject, suffix=(suffix,), numbered=suffix == "offset")


def _idiom(node: Node, operation: Node, other: Node) -> Role | None:
    """Numbers that every reader knows by one name."""
    number, operator = number_of(node), operation.operator
    if operator == "*" and other.kind == "sizeof_expression":
        is_bits = number is not None and number.value == 8 and node.role == "right"
        return Role(("bits", "per", "byte") if is_bits else ("element", "count"))
    if number is None or node.role != "right":
        return None
    if other.code == "threadIdx.x" and (name := _WARP_IDIOMS.get((operator, number.value))):
        return Role(words_of(name))
    is_chained = any(
        n and n.operator == "/" and n.children[-1].code == node.code
        for n in (other, operation.parent)
    )
    is_bytes = is_chained or not {"bytes", "nbytes"}.isdisjoint(subject_of(other))
    if operator == "/" and number.value == 1024 and is_bytes:
        return Role(("bytes", "per", "kib"))
    return None


def _is_alignment(node: Node, operation: Node) -> bool:
    """Either number of `x / 32 * 32`."""
    if operation.operator == "/":
        product = shapes.with_parentheses(operation).parent
        twin = product.children[-1] if product and product.operator == "*" else None
    else:
        quotient = shapes.unparenthesized(operation.children[0])
        twin = quotient.children[-1] if quotient.operator == "/" else None
    return node.role == "right" and twin is not None and twin.code == node.code


def _bound(operator: str, other: Node, comparison: Node) -> Role:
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
            return Role(subject, suffix=("count",))
        array = next((words for words in indexed if not is_vague(words)), ())
        return Role(array, suffix=("length",)) if array else Role((), suffix=("loop", "count"))
    if operator in (">=", "<="):
        return Role(subject, prefix=("min" if operator == ">=" else "max",), numbered=True)
    if _guards_failure(comparison):
        return Role(subject, prefix=("min" if operator == "<" else "max",), numbered=True)
    return Role(subject, suffix=("limit" if operator == "<" else "threshold",))


def _guards_failure(comparison: Node) -> bool:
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


def _argument(position: int, call: Node, facts: Facts) -> Role:
    given = call.children[-1].children
    if call.kind == "call_expression":
        name, owner = shapes.callee_name(call), subject_of(call.children[0])
    else:
        name = facts.typer.constructed_type(call).name
        variable = shapes.declared_name(call)[0] if call.kind == "init_declarator" else None
        owner = subject_of(variable) if variable else _meaningful(name)
    if meaning := _declared_meaning(name, position, facts):
        return Role(owner + meaning if is_vague(meaning) else meaning)
    if len(given) == 2 and not number_of(given[1 - position]):
        for pattern, prefix, suffix in _BINARY_FUNCTIONS:
            if pattern.fullmatch(name.lower()) and (prefix or position == 1):
                return Role(subject_of(given[1 - position]), prefix, suffix)
    if position == 0 and re.fullmatch(r"_*powf?", name):
        return Role(("power", "base"))
    words = words_of(name)
    target = shapes.receiver(call) if call.kind == "call_expression" else None
    if target and position == 0 and (role := _of_method(name, subject_of(target), owner)):
        return role
    # `Scalar(2)` only wraps the number.
    if len(given) == 1 and call.kind == "call_expression" and facts.symbols(name, "class"):
        return _role(outermost_value(call), facts)
    if len(given) == 1 and words[:1] == ("set",):
        return Role(owner)
    declared = {
        _meaningful(symbol.parameters[position].name)
        for symbol in facts.typer.callees(call).symbols
        if position < len(symbol.parameters) and symbol.parameters[position].name
    }
    if len(declared) == 1 and (parameter := declared.pop()):
        is_short = is_vague(parameter) or len(parameter) == 1
        return Role(owner[-2:] + parameter if is_short and owner[-1:] != parameter else parameter)
    if name == "vector" and position == 0:
        return Role(owner, suffix=("length",))
    return Role(owner, suffix=(f"arg{position + 1}" if len(given) > 1 else "arg",))


def _of_method(name: str, holder: Words, result: Words) -> Role | None:
    """Of the first argument of a method whose name tells what that is."""
    words = words_of(name) or ("",)
    if words[-1] in ("dim", "dims", "size") and words[0] != "set":
        return Role(holder, suffix=("dim",), numbered=True)
    if words[0] in ("resize", "reserve"):
        return Role(holder, suffix=("length",))
    if words[-1] in ("back", "front"):
        return Role(holder, suffix=("item",))
    return _index(result) if words[0] in ("get", "at", "stride") else None


def _selected_by(node: Node) -> Node | None:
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


def _template_argument(position: int, template: Node, facts: Facts) -> Role:
    name = shapes.name_of(template)
    if meaning := _declared_meaning(name, position, facts):
        return Role(meaning)
    declaration = template.enclosing("declaration", "compound_statement", "init_declarator")
    variable = shapes.declared_name(declaration.field("declarator"))[0] if declaration else None
    if name.lower() == "array":
        return Role(subject_of(variable) if variable else (), suffix=("length",))
    if name == "get":
        return Role(("tuple",), suffix=("index",), numbered=True)
    declared = {
        _meaningful(symbol.template[position])
        for symbol in facts.symbols(name, "function", "class", "alias")
        if position < len(symbol.template) and "template" in symbol.flags
    }
    owner = _meaningful(name)
    if len(declared) == 1 and (parameter := declared.pop()):
        return Role(owner[-2:] + parameter if is_vague(parameter) else parameter, numbered=True)
    return Role(owner, suffix=("arg",), numbered=True)
