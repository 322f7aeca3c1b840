"""Whether the code notices a launch that fails."""

import re

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

JUMPS = ("return_statement", "continue_statement", "break_statement", "goto_statement")


def is_error_checked(launch: Node, facts: Facts) -> bool:
    """Whether a check takes the launch's result, or the last error on every path after it."""
    if len(launch.children) < 3 and _is_checked(launch, facts):
        return True
    for outer in (launch, *launch.ancestors()):
        block = outer.parent
        if block is None or outer.kind == "function_definition":
            break
        later = block.children[block.children.index(outer) + 1 :]
        for statement in later if block.kind in ("compound_statement", "case_statement") else ():
            if _checks_last_error(statement, facts):
                return True
            if any(each.kind in JUMPS for each in statement.walk()):
                return False
    return False


def _checks_last_error(statement: Node, facts: Facts) -> bool:
    if statement.kind not in ("expression_statement", "return_statement"):
        return False
    lists = facts.profile.lists
    for call in statement.find(frozenset({"call_expression"})):
        name = shapes.callee_name(call)
        if lists("dispatch.last_error", name) and _is_checked(call, facts):
            return True
        if call.parent is statement and _is_error_macro(name, facts):
            return True
    return False


def _is_checked(call: Node, facts: Facts) -> bool:
    """Whether its result is returned, or is the argument of a statement such as `CHECK(...)`."""
    outer = call.parent
    if outer and outer.kind == "argument_list" and (taker := outer.parent):
        is_own = taker.parent is not None and taker.parent.kind == "expression_statement"
        return is_own and facts.profile.lists("dispatch.error_checks", shapes.callee_name(taker))
    return outer is not None and outer.kind == "return_statement"


def _is_error_macro(name: str, facts: Facts) -> bool:
    """Whether each of its definitions reads the last error, and can fail."""
    lists = facts.profile.lists
    bodies = [re.findall(r"\w+", each.value) for each in facts.symbols(name, "macro")]
    if not bodies:
        return lists("dispatch.launch_checks", name)
    return all(
        any(lists("dispatch.last_error", word) for word in words)
        and any(
            word == "throw" or lists("checks.exits", word) or lists("dispatch.error_checks", word)
            for word in words
        )
        for words in bodies
    )
