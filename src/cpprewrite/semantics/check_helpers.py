"""A project's own short functions that check a size, such as `void check_fits(int64_t n)`."""

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.usages import References
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_BYTES = 1000


def helper_body(call: Node, facts: Facts) -> Node | None:
    name = shapes.callee_name(call)
    if not facts.profile.lists("checks.helpers", name) or name.isupper():
        return None
    function = facts.provider(References).short_definition(call, _MAX_BYTES)
    if function is None or not function.file.is_parsed(function.start, function.end):
        return None
    return function.field("body")


def argument_for(key: str, subject: Node, call: Node, facts: Facts) -> Node | None:
    """What the call passes for the helper's parameter `n`, where `key` is `n` or `n.numel`."""
    name, _, member = key.partition(".")
    uses = (facts.variable(node) for node in subject.walk() if node.code == name)
    parameter, given = next(filter(None, uses), None), shapes.arguments(call)
    if not parameter or not parameter.is_parameter or parameter.writes:
        return None
    # A narrower parameter has lost bits by the time that it is checked.
    is_whole = member == "numel" if member else facts.typer.variable_type(parameter).is_wide
    return given[parameter.position] if is_whole and parameter.position < len(given) else None
