"""Writes a guard's statements with the macro that the file's other checks get."""

import re
from typing import NamedTuple

from cpprewrite.rewrite.checks import parallel
from cpprewrite.rewrite.checks.error_paths import error_path
from cpprewrite.rewrite.checks.providers import aborts, checks_table
from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.edits.statements import indent_unit
from cpprewrite.rewrite.guarding.planning import Check, has_tensors
from cpprewrite.rewrite.guarding.rounding import INT_MAX, UINT_MAX, rounded
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node
from cpprewrite.templating import render

_LONGEST_NAME = 48


class Comparison(NamedTuple):
    """One condition of a guard, as text.

    `test` is the whole condition. It is `value <= limit`, unless it is a library's predicate.
    """

    test: str
    value: str
    limit: str


class GuardWriter(Checks):
    def write(
        self,
        fix: FixBuilder,
        statement: Node,
        checks: list[Check],
        order: int,
        *,
        has_message: bool | None = None,
    ) -> None:
        """Puts the checks, which are on at most one tensor, in one statement before `statement`.

        Where its macro needs no message, it has one by default only if that fits the line.
        """
        facts, file = self._facts, statement.file
        path = error_path(fix, statement, facts)
        macros = [path.macro] if path else self.macros_at(statement)
        throws, name = facts.may_throw(statement), shapes.function_name(checks[0].body.function)
        if macros and not (path or throws or aborts(macros[0], facts)):
            raise CannotFix(f"`{name}` must not throw")
        if not path and throws and parallel.is_called_in_a_region(statement, facts):
            raise CannotFix(f"a parallel region calls `{name}`, and cannot pass an error on")
        text = render(
            facts.profile,
            "guard",
            comparisons=[self._comparison(fix, each, has_macros=bool(macros)) for each in checks],
            tensor=checks[0].spelled.tensor or _subject(checks),
            macros=macros,
            arguments=self.arguments_of(macros[0]) if macros else "",
            path=path,
            throws=throws,
            is_terse=has_message is False,
            needs_message=bool(has_message),
            step=indent_unit(statement),
            width=self.room(statement),
        )
        fix.insert_before(statement, text.strip(), order)
        if not path and not (macros and has_tensors(file, facts)):
            self.include(fix, file, macros)

    def is_one_line(self, statement: Node, checks: list[Check]) -> bool:
        return len(self._lines(statement, checks)) == 1

    def has_message(self, statement: Node, checks: list[Check]) -> bool:
        return any(b'"' in line for line in self._lines(statement, checks))

    def _lines(self, statement: Node, checks: list[Check]) -> list[bytes]:
        fix = FixBuilder()
        self.write(fix, statement, checks, 0)
        written = (edit.text for edit in fix.edits if b"#include" not in edit.text)
        return [line for text in written for line in text.strip().splitlines()]

    def is_written(self, check: Check) -> bool:
        """Whether its function has it already. It proves nothing then, and must not pile up."""
        code = "".join(check.body.function.code.split())
        found = (self._comparison(FixBuilder(), check, has_macros=each) for each in (True, False))
        forms = (form for each in found for form in (each.test, f"{each.value},{each.limit}"))
        return any(re.search(rf"[(&]{re.escape(''.join(f.split()))}[,)&]", code) for f in forms)

    def _comparison(self, fix: FixBuilder, check: Check, *, has_macros: bool) -> Comparison:
        file, value = check.body.function.file, check.spelled.text
        table = checks_table(file, self._facts)
        names = {INT_MAX: "INT32_MAX", UINT_MAX: "UINT32_MAX"}
        if has_macros and table.get("has_climits"):
            names = {INT_MAX: "INT_MAX", UINT_MAX: "UINT_MAX"}
        elif has_macros:
            spelling.type_name(fix, file, "int64_t")
        limit = rounded(check.limit.most).text(names)
        fix.checked.append(f"`{value}` above {check.limit.most:,} ({file.path})")
        if check.limit.value.op == "span":
            # A needless line would also move the line numbers in a kernel's `assert`s.
            provided = re.compile(table.get("span_provided_by", "(?!)").encode())
            if not self._facts.provider(Habits).sees(file, provided):
                fix.include(file, table["span_header"])
            return Comparison(value, value, limit)
        return Comparison(f"{value} <= {limit}", value, limit)


def _subject(checks: list[Check]) -> str:
    """What a message calls a lone product, whose cast means nothing to the operator's user."""
    spelled = checks[0].spelled
    return spelled.plain if len(checks) == 1 and len(spelled.plain) <= _LONGEST_NAME else ""
