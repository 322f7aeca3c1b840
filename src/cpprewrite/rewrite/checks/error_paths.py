"""How a function fails in a framework that has no exceptions: it logs, and returns a failure."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.semantics.typesys.types import parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_FAILURE = re.compile(r"false|-1|[\w:]*(?:FAIL|ERR|INVALID)\w*")
_ACQUIRES = re.compile(r"\bnew\b|(?i:\w*alloc\w*|\w*open|lock)\s*\(")
_ANY_CONTEXT = "*"


class ErrorPath(NamedTuple):
    """Reads as `macro(subject, format, ...); return result;`. The last two may be empty."""

    macro: str
    subject: str
    result: str


def error_path(fix: FixBuilder, at: Node, facts: Facts) -> ErrorPath | None:
    """How a check before `at` fails. None if the profile does not log and return."""
    logs = facts.profile.table("errors").get("logs")
    if not logs:
        return None
    log = next((log for log in logs if re.search(log["files"].encode(), at.file.data)), None)
    if log is None:
        raise CannotFix("nothing shows how this file reports an error; check in a caller")
    function = at.enclosing(*shapes.FUNCTIONS)
    if function is None or function.field("type") is None:
        raise CannotFix("only a named function with a result can log and return; check in a caller")
    result = _failure_of(function, log["macro"], facts)
    if not result:
        fix.needs_review("the function returns nothing, so its callers do not see the failure")
    if _ACQUIRES.search(at.file.code, function.children[-1].start, at.start):
        fix.needs_review("returning early may leak what the function has acquired")
    if not re.search(log["provided_by"].encode(), at.file.data):
        fix.include(at.file, log["header"])
    return ErrorPath(log["macro"], _subject(log, at, function, facts), result)


def _failure_of(function: Node, macro: str, facts: Facts) -> str:
    """What the function already returns after it logs an error, else what its type calls for."""
    written = function.field("type")
    name = parse_spelling(written.code).name if written else ""
    returns = facts.typer.return_type(function)
    if returns.pointers:
        return "nullptr"
    if returns.kind == "void":
        return ""
    results: Mapping[str, str] = facts.profile.table("errors").get("results", {})
    if name in results:
        return results[name]
    # The source is read, as the tree may not hold `CHECK_IF(x, LOG(...), return y)` as written.
    source = function.text
    after_logs = re.findall(rf"\b{macro}\w*\([^{{}};]*[;,]\s*return\s+([^;)]+)[;)]", source)
    failures: list[str] = [
        value.strip() for value in after_logs if _FAILURE.fullmatch(value.strip())
    ]
    if not failures:
        raise CannotFix(f"no value of `{name}` is known to mean failure here; check in a caller")
    return max(failures, key=lambda value: ("INVALID" in value, failures.count(value)))


def _subject(log: Mapping[str, str], at: Node, function: Node, facts: Facts) -> str:
    if log["subject"] != _ANY_CONTEXT:
        return log["subject"]
    statement = shapes.statement_of(at) or at
    subjects = (
        s.text for s in _logged(function, log["macro"], facts) if _fits(s, statement, facts)
    )
    parameters = (
        shapes.name_of(shapes.declared_name(parameter.field("declarator"))[0])
        for parameter in shapes.parameters(function)
        if (written := parameter.field("type"))
        and "*" in parameter.code
        and facts.profile.lists("errors.contexts", parse_spelling(written.code).name)
    )
    members = (
        subject.text
        for subject in _logged(at.file.root, log["macro"], facts)
        if owner_of(subject) == owner_of(at) != ""
        and not any(map(facts.variable, subject.walk()))
        and not _is_static(function, facts)
    )
    named = f'"{shapes.function_name(function)}"'
    return next(
        filter(None, (s for group in (subjects, parameters, members) for s in group)), named
    )


def _logged(top: Node, macro: str, facts: Facts) -> Iterator[Node]:
    """The first arguments of the log calls under `top`, but for those that name a step."""
    for call in top.walk():
        name = shapes.callee_name(call)
        is_log = name == macro or facts.profile.lists("errors.other_logs", name)
        if is_log and len(given := shapes.arguments(call)) > 1 and "string" not in given[0].kind:
            yield given[0]


def _fits(subject: Node, statement: Node, facts: Facts) -> bool:
    """Whether all that `subject` names is in scope before `statement`."""
    variables = filter(None, map(facts.variable, subject.walk()))
    return all(v.node.end <= statement.start < v.scope.end for v in variables)


def _is_static(function: Node, facts: Facts) -> bool:
    name, path = shapes.function_name(function), function.file.path
    declared = facts.typer.names.members(owner_of(function), name, path, "function")
    return any("static" in symbol.flags for symbol in declared)
