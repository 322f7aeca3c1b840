"""Before which statement a value can be checked, with no change in which inputs reach the check."""

import re

from cpprewrite.rewrite.checks import parallel
from cpprewrite.rewrite.checks.effects import has_effect, is_pure
from cpprewrite.rewrite.edits.macro_uses import STATUS_MACRO
from cpprewrite.rewrite.edits.statements import place_before
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_HOSTS = (
    "expression_statement",
    "declaration",
    "return_statement",
    "if_statement",
    "for_statement",
    "while_statement",
    "switch_statement",
)
_SEQUENCED = (
    "declaration",
    "comma_expression",
    "condition_clause",
    "for_statement",
    "initializer_list",
)
_UNEVALUATED = ("sizeof_expression", "decltype", "static_assert_declaration", "requires_expression")
_VALUE_MACROS = (
    "functions.selecting",
    "functions.dividing",
    "checks.casts",
    "checks.launch",
    "dispatch.macros",
)
_JUMP = re.compile(r"\b(?:return|continue|break|goto)\b")


def statement_for(at: Node, value: Node, facts: Facts) -> Node | None:
    """The statement that always evaluates `at`, if `value` is the same just before it."""
    statement = shapes.statement_of(at)
    if statement is None or statement.kind not in _HOSTS or not can_precede(statement):
        return None
    if not always_evaluates(statement, at, facts):
        return None
    regions = parallel.regions_around(at, facts)
    if regions and regions[0].statement is not statement:
        return _region_for(regions[0].statement, statement, value, facts)
    earlier = _evaluated_earlier(at, statement)
    names = {part.code for part in value.walk() if part.kind == "identifier"}
    for part in earlier:
        mentions = any(n.kind == "identifier" and n.code in names for n in part.walk())
        if mentions and not is_pure(part, facts):
            return None
    variables = [v for part in value.walk() if (v := facts.variable(part))]
    changes = (change for v in variables for change in (v.node, *v.writes))
    if any(statement.start <= c.start and c.end <= at.start for c in changes):
        return None
    return statement


def outside_dispatches(statement: Node, value: Node, facts: Facts) -> Node:
    """The outermost type dispatch that always runs the statement, for a variable from outside."""
    variable, block = facts.variable(value), statement.parent
    function = block.parent if block else None
    if variable is None or function is None or function.kind != "lambda_expression":
        return statement
    outer = shapes.statement_of(function)
    call = function.enclosing("call_expression")
    if outer is None or call is None or call.parent is not outer or not can_precede(outer):
        return statement
    if (
        "DISPATCH" not in shapes.callee_name(call)
        or any(map(outer.contains, (variable.node, *variable.writes)))
        or may_leave(function, function.start, statement.start, facts)
    ):
        return statement
    return outside_dispatches(outer, value, facts)


def _region_for(region: Node, statement: Node, value: Node, facts: Facts) -> Node | None:
    """The parallel region, if each round evaluates `value` alike and it cannot trap."""
    if not can_precede(region) or may_leave(region, region.start, statement.start, facts):
        return None
    between = _ancestors_within(statement, region)
    if any(each.kind not in ("compound_statement", "for_statement") for each in between):
        return None
    for part in value.walk():
        variable = facts.variable(part)
        may_trap = part.kind in ("subscript_expression", "pointer_expression")
        if may_trap or part.operator in ("/", "%", "->"):
            return None
        if variable and region.contains(variable.node):
            return None
    return region if _is_invariant(value, region, facts) else None


def always_evaluates(statement: Node, node: Node, facts: Facts) -> bool:
    """Whether running the statement evaluates `node`, and to one value only."""
    test = statement.field("condition") if statement.kind in shapes.LOOPS else None
    if test and test.contains(node):
        if shapes.is_conditional(node, test) or not _is_invariant(node, statement, facts):
            return False
    elif shapes.is_conditional(node, statement):
        return False
    is_static = any(
        child.kind == "storage_class_specifier" or child.code == "thread_local"
        for child in statement.children
    )
    return not is_static and not _is_left_to_a_macro(node, statement, facts)


def can_move(value: Node, statement: Node, facts: Facts) -> bool:
    """Whether a variable that is declared before the statement can take the place of `value`."""
    block = statement.parent
    while block is not None and block.kind in shapes.BRANCHES:
        block = block.parent
    is_jumped_into = block is None or block.kind in ("case_statement", "labeled_statement")
    code = (value.enclosing(*shapes.FUNCTIONS) or value).code
    if is_jumped_into or ("goto" in code and re.search(r"\bgoto\b", code)):
        return False
    if any(value.start < start < value.end for start, _ in value.file.comments):
        return False
    heads = [child for child in statement.children if not child.kind.endswith(("ment", "clause"))]
    others = (
        node
        for head in (*heads, *statement.fields("condition"))
        for node in head.walk()
        if not (node.contains(value) or value.contains(node))
    )
    return is_pure(value, facts) or not any(has_effect(node, facts) for node in others)


def is_unevaluated(node: Node) -> bool:
    return any(
        ancestor.kind in _UNEVALUATED or shapes.callee_name(ancestor) == "noexcept"
        for ancestor in _ancestors_within(node, shapes.statement_of(node))
    )


def dominates(first: Node, later: Node, facts: Facts) -> bool:
    """Whether every path to `later` has evaluated `first` in an earlier statement."""
    statement = shapes.statement_of(first)
    block = statement.parent if statement else None
    if statement is None or block is None or block.kind != "compound_statement":
        return False
    if not block.contains(later) or statement.end > later.start or statement.kind not in _HOSTS:
        return False
    is_jumped_over = any(
        child.kind in ("labeled_statement", "case_statement")
        and statement.end <= child.start <= later.start
        for child in block.children
    )
    return not is_jumped_over and always_evaluates(statement, first, facts)


def may_leave(node: Node, start: int, end: int, facts: Facts) -> bool:
    """Whether the code between two offsets of `node`'s file holds a jump, even in a macro."""
    code = node.file.code[start:end]
    macros = (m for name in re.findall(r"\b[A-Z][A-Z_\d]+\b", code) for m in facts.symbols(name))
    return bool(_JUMP.search(code)) or any(_JUMP.search(macro.value) for macro in macros)


def shared_statement(calls: list[Node], facts: Facts) -> Node | None:
    """The `switch` or `if` that only chooses among these calls, so one check can serve them all."""
    holder = choice_among(calls)
    return holder if holder and _reaches_one(holder, calls, facts) else None


def choice_among(calls: list[Node]) -> Node | None:
    """The `switch` or `if` that holds them all, if a statement can go before it."""
    if len(calls) < 2:
        return None
    holders = (a for a in calls[0].ancestors() if all(map(a.contains, calls)))
    holder = next(holders, None)
    if holder is not None and holder.role == "body":
        holder = holder.parent
    if holder is None or holder.kind not in ("if_statement", "switch_statement"):
        return None
    return holder if can_precede(holder) else None


def switch_of_macro_cases(node: Node) -> Node | None:
    """The `switch` whose cases are written by the macro that has `node` in its arguments."""
    statement = shapes.statement_of(node)
    body = statement.parent if statement else None
    switch = body.parent if body and body.role == "body" else None
    return switch if switch and switch.kind == "switch_statement" and can_precede(switch) else None


def _reaches_one(node: Node, calls: list[Node], facts: Facts) -> bool:
    """Whether every path through the statement makes one of the calls, or fails."""
    if node.kind == "if_statement":
        branches = node.children[1:]
        return len(branches) == 2 and all(_reaches_one(b, calls, facts) for b in branches)
    if node.kind == "switch_statement":
        cases = node.children[-1].children
        filled = [c for c in cases if any(child.role != "value" for child in c.children)]
        has_default = any(case.field("value") is None for case in cases)
        return has_default and all(_reaches_one(case, calls, facts) for case in filled)
    if node.kind in ("compound_statement", "else_clause", "case_statement"):
        for child in node.children:
            if _reaches_one(child, calls, facts):
                return True
            if may_leave(child, child.start, child.end, facts):
                break
        return False
    exits = any(facts.profile.lists("checks.exits", shapes.callee_name(c)) for c in node.children)
    made = any(node.contains(call) and not shapes.is_conditional(call, node) for call in calls)
    return made or exits or node.kind == "throw_statement"


def can_precede(statement: Node) -> bool:
    parent = statement.parent
    if parent is None or (statement.kind == "if_statement" and parent.kind == "else_clause"):
        return False
    if statement.kind == "for_statement" and (outer := statement.enclosing("for_statement")):
        # Loops that a pragma collapses must have nothing between them.
        above = outer.file.data[max(0, outer.start - 300) : outer.start]
        if re.search(rb"#\s*pragma.*collapse", above):
            return False
    return place_before(statement) is not None


def _ancestors_within(node: Node, statement: Node | None) -> list[Node]:
    found = []
    for ancestor in node.ancestors() if node is not statement else ():
        found.append(ancestor)
        if ancestor is statement:
            break
    return found


def _evaluated_earlier(node: Node, statement: Node) -> list[Node]:
    return [
        child
        for ancestor in _ancestors_within(node, statement)
        if ancestor.kind in _SEQUENCED
        for child in ancestor.children
        if child.end <= node.start
    ]


def _is_invariant(value: Node, loop: Node, facts: Facts) -> bool:
    for part in value.walk():
        if part.kind != "identifier" or part.role == "function":
            continue
        variable = facts.variable(part)
        if variable is None or any(map(loop.contains, variable.writes)):
            return False
        is_own_number = facts.type_of(part).is_integer and not (
            variable.is_address_taken or variable.is_reference
        )
        if not (is_own_number or variable.spelling.startswith("const ")):
            return False
    return is_pure(value, facts)


def _is_left_to_a_macro(node: Node, statement: Node, facts: Facts) -> bool:
    """Whether a macro takes it, which may skip it or give it another meaning."""
    for ancestor in _ancestors_within(node, statement):
        call = ancestor
        while call.kind == "binary_expression" and call.operator == "<<":
            call = call.children[0]
        if call.kind != "call_expression" or call.children[0].kind != "identifier":
            continue
        name = call.children[0].code
        if not (name == "assert" or (name.isupper() and len(name) > 2)) or shapes.as_cast(call):
            continue
        is_first = any(argument.contains(node) for argument in shapes.arguments(call)[:1])
        is_plain = facts.symbols(name, "function", "class") or facts.variable(call.children[0])
        if is_plain or any(facts.profile.lists(key, name) for key in _VALUE_MACROS):
            continue
        if not (is_first and STATUS_MACRO.fullmatch(name)):
            return True
    return False
