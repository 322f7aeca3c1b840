"""Checks that a size is not negative, just before the statement that makes it unsigned."""

import re
from collections import defaultdict
from collections.abc import Sequence

from cpprewrite.rewrite import spelling
from cpprewrite.rewrite.checks import is_pure
from cpprewrite.rewrite.error_paths import error_path
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.templates import render
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.guards import is_conditional
from cpprewrite.semantics.numbers import outermost_value
from cpprewrite.semantics.roles import Words, subject_of, words_of
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_CAN_BE_PRECEDED = (
    "expression_statement",
    "declaration",
    "return_statement",
    "if_statement",
    "for_statement",
)
_LONGEST_REPEATED = 16


class SignChecks:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        # The variables that fixes add, by function.
        self._added: dict[Node | None, dict[Node, str]] = defaultdict(dict)

    def convert(self, fix: FixBuilder, node: Node, sizes: Sequence[Node], target: Type) -> None:
        """Fails, in the profile's way, if one of the `sizes` in `node` is negative; then casts."""
        statement = shapes.statement_of(node)
        if statement is None or statement.kind not in _CAN_BE_PRECEDED:
            raise CannotFix(f"no statement can go before {shapes.quoted(node)} to check it")
        lines = []
        for size in sizes:
            self._require_same_before(size, statement)
            value = size.text
            if size.kind != "identifier" and len(value) > _LONGEST_REPEATED:
                value = self._free_name(size)
                lines.append(self._declaration(fix, size, value, statement))
                fix.replace(size, value)
            lines.append(self._check(fix, size, value))
            fix.checked.append(f"{shapes.quoted(size)} below zero ({size.file.path}:{size.line})")
        step = _indent_step(statement)
        fix.insert_before(statement, re.sub(r"(?m)^ {4}(?=\S)", step, "\n".join(lines)))
        outer = shapes.with_parentheses(node)
        whole = outer.parent if outer.parent and outer.parent.operator == "*" else outer
        if all(outermost_value(part) is shapes.with_parentheses(part) for part in (node, whole)):
            spelling.cast(fix, outer, target.name)

    def _require_same_before(self, size: Node, statement: Node) -> None:
        shown = shapes.quoted(size)
        if is_conditional(size, statement) or re.match(r"(static|thread_local)\b", statement.code):
            raise CannotFix(f"{shown} is not evaluated every time that its statement runs")
        if not is_pure(size, self._facts):
            raise CannotFix(f"{shown} may have side effects; store it in a variable first")
        variables = filter(None, map(self._facts.variable, size.walk()))
        changes = (change for v in variables for change in (v.node, *v.writes))
        if any(statement.start <= c.start and c.end <= size.start for c in changes):
            raise CannotFix(f"{shown} depends on an earlier part of its statement")

    def _check(self, fix: FixBuilder, size: Node, value: str) -> str:
        facts, function = self._facts, size.enclosing(*shapes.FUNCTIONS)
        if function and "constexpr" in shapes.function_head(function):
            raise CannotFix("a constexpr function cannot raise the error; check in its callers")
        table, path = facts.profile.table("checks"), error_path(fix, size, facts)
        assertion = "" if path or table.get("macros") else self._assertion(size)
        if not (path or assertion):
            if not facts.may_throw(size):
                raise CannotFix("this function must not throw; check in its callers")
            if not re.search(table.get("provided_by", "<stdexcept>").encode(), size.file.data):
                fix.include(size.file, table.get("header", "<stdexcept>"))
        return render(
            facts.profile,
            "not_negative",
            value=value,
            path=path,
            assertion=assertion,
            is_int64=facts.type_of(size).name == "int64_t",
        )

    def _assertion(self, size: Node) -> str:
        """The project's own assertion, if the file uses one above `size`."""
        for name in dict.fromkeys(re.findall(r"\b([A-Z][A-Z_]+)\(", size.file.code[: size.start])):
            if self._facts.profile.lists("checks.assertions", name):
                macros = self._facts.symbols(name, "macro")
                if macros and all(map(_asserts_its_argument, macros)):
                    return str(name)
        return ""

    def _declaration(self, fix: FixBuilder, size: Node, name: str, statement: Node) -> str:
        function, shown = size.enclosing(*shapes.FUNCTIONS), shapes.quoted(size)
        is_under_label = statement.parent and statement.parent.kind == "case_statement"
        if is_under_label or (function and re.search(r"\bgoto\b", function.code)):
            raise CannotFix(f"a jump would pass the variable that has to hold {shown}")
        if any(size.start <= start < size.end for start, _ in size.file.comments):
            raise CannotFix(f"a comment inside {shown} would be lost")
        type_name = spelling.type_name(fix, size.file, self._facts.type_of(size).name)
        value = size.text if '"' in size.code else shapes.one_line(size.text)
        return f"const {type_name} {name} = {value};"

    def _free_name(self, size: Node) -> str:
        """In the convention of the function's other variables."""
        added = self._added[size.enclosing("function_definition")]
        found = self._facts.scopes.locals_at(size)
        names = [variable.name.strip("_") for variable in found.variables] if found else []
        camels = sum(re.search(r"[a-z][A-Z]", name) is not None for name in names)
        first, *rest = _words_for(size)
        is_camel = camels > sum("_" in name for name in names)
        stem = first + "".join(map(str.capitalize, rest)) if is_camel else "_".join((first, *rest))
        name, count = stem, 1
        while name in added.values() or re.search(rf"\b{name}\b", size.file.code):
            count += 1
            name = f"{stem}{count}"
        return added.setdefault(size, name)


def _words_for(size: Node) -> Words:
    """`signed count` for what goes into `count`; else `input numel` for `input.numel()`."""
    holder = outermost_value(size).parent
    if holder and holder.kind in ("init_declarator", "assignment_expression"):
        return "signed", *subject_of(holder.children[0])[-3:]
    owner = next((part for part in size.walk() if part.kind == "identifier"), size)
    if size.kind == "call_expression" and shapes.receiver(size) is None:
        owner = next(iter(shapes.arguments(size)), owner)
    return *(subject_of(owner)[-2:] or ("signed",)), *(
        words_of(shapes.callee_name(size))[-1:] or ("extent",)
    )


def _asserts_its_argument(macro: Symbol) -> bool:
    """`if (!(x)) abort()`: not a test of a status code, nor one that returns."""
    if len(macro.parameters) != 1 or "return" in macro.value:
        return False
    return (
        re.search(rf"!\s*\(\s*{re.escape(macro.parameters[0].name)}\s*\)", macro.value) is not None
    )


def _indent_step(statement: Node) -> str:
    file, function = statement.file, statement.enclosing("function_definition")
    body = function.children[-1].children if function else []
    if function is None or not body:
        return "    "
    return file.indent_at(body[0].start).removeprefix(file.indent_at(function.start)) or "    "
