"""Checks a value at the point where it has to fit 32 bits or a launch limit."""

import re
from typing import Any

from cpprewrite.rewrite import spelling
from cpprewrite.rewrite.error_paths import error_path
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.templates import render
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.guards import is_conditional
from cpprewrite.semantics.launches import Axis
from cpprewrite.semantics.profile import Profile
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

DEFAULT_HEADER = "cpprewrite_checks.h"
_HOISTABLE = (
    "expression_statement",
    "declaration",
    "return_statement",
    "if_statement",
    "for_statement",
    "switch_statement",
)


def is_pure(node: Node, facts: Facts) -> bool:
    """Whether evaluating it twice is the same as evaluating it once."""
    for part in node.walk():
        if part.kind in (
            "assignment_expression",
            "update_expression",
            "new_expression",
            "lambda_expression",
        ):
            return False
        if part.kind == "call_expression" and not shapes.as_cast(part):
            name = shapes.callee_name(part)
            lists = (
                "functions.pure",
                "functions.selecting",
                "functions.dividing",
                "sizes.counts",
                "sizes.extents",
                "sizes.shapes",
                "checks.casts",
                "checks.launch",
            )
            if not any(facts.profile.lists(key, name) for key in lists):
                return False
    return True


class Checks:
    """Uses the framework's macros that the profile names; without any, adds a header."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._table = facts.profile.table("checks")
        self.header = DEFAULT_HEADER

    def _framework_macros(self) -> list[str]:
        """Those that this tree defines, or uses and so gets from elsewhere."""
        view = self._facts.view
        names: list[str] = self._table.get("macros", [])
        defined = [name for name in names if view.symbols(name, "macro")]
        if defined or not names:
            return defined
        return (
            names if self._table.get("external") else [n for n in names if view.files_mentioning(n)]
        )

    def narrow(self, fix: FixBuilder, node: Node, target: Type) -> None:
        """Checks that `node` fits `target`, and converts it. `node` may be that conversion."""
        existing = shapes.as_cast(node) if self._facts.type_of(node) == target else None
        operand = existing.operand if existing else node
        name = spelling.type_name(fix, node.file, target.name)
        details = self._details(fix, operand, target.maximum, type=name)
        if details["macros"]:
            if self._hoist(fix, node, details):
                if not existing:
                    spelling.cast(fix, node, target.name)
                return
        elif existing:
            spelling.remove_cast(fix, node, into_call=True)
        self._wrap(fix, shapes.unparenthesized(operand) if existing else node, details)

    def launch_dimension(self, fix: FixBuilder, axis: Axis, launches: list[Node]) -> None:
        """Checks an axis where it is set or, given `launches`, before each of those."""
        node = axis.value
        details = self._details(fix, node, axis.limit, type="unsigned int", axis=axis.label)
        for launch in launches:
            self.before(fix, launch, node, axis.limit, axis=axis.label)
        if not launches and not (details["macros"] and self._hoist(fix, node, details)):
            self._wrap(fix, node, details)

    def before(self, fix: FixBuilder, at: Node, node: Node, limit: int, axis: str = "") -> None:
        """Checks `node` just before `at`, with a statement that leaves `node` as it is."""
        details = self._details(fix, node, limit, type="", axis=axis)
        if not self._hoist(fix, at, details, node):
            raise CannotFix(f"check by hand that {shapes.quoted(node)} is at most {limit:,}")

    def _details(self, fix: FixBuilder, node: Node, limit: int, **more: Any) -> dict[str, Any]:
        facts, function = self._facts, node.enclosing(*shapes.FUNCTIONS)
        if facts.on_device(node):
            raise CannotFix(
                f"device code cannot raise an error; check {shapes.quoted(node)} before the launch"
            )
        path = error_path(fix, node, facts)
        macros = [path.macro] if path else self._framework_macros()
        if macros and not path and not facts.may_throw(node):
            raise CannotFix(
                f"this function must not throw; check {shapes.quoted(node)} in its callers"
            )
        if macros and (function is None or "constexpr" in shapes.function_head(function)):
            raise CannotFix(f"{macros[0]} cannot be used in a constant expression")
        if self._is_macro_argument(node):
            fix.needs_review("the check is inside a macro's argument")
        shown = shapes.quoted(shapes.unparenthesized(node))
        fix.checked.append(f"{shown} above {limit:,} ({node.file.path}:{node.line})")
        type_ = facts.type_of(node)
        return {
            "name": shapes.one_line(
                shapes.unparenthesized(node).code
                if node.text != node.code and '"' not in node.code
                else shapes.unparenthesized(node).text,
                80,
            ),
            "limit": limit,
            "macros": macros,
            "path": path,
            "is_int64": type_.name == "int64_t",
            "throws": facts.may_throw(node),
            "axis": "",
            # `size() - 1` of an empty container is -1 today, and must stay acceptable.
            "wraps_below_zero": not type_.signed and facts.provider(Ranges).value(node).low < 0,
            **more,
        }

    def _is_macro_argument(self, node: Node) -> bool:
        for ancestor in node.ancestors():
            if ancestor.kind == "compound_statement":
                break
            macros = (
                self._facts.symbols(shapes.callee_name(ancestor), "macro")
                if ancestor.kind == "call_expression"
                else []
            )
            if any(re.search(r"(?<!#)##(?!\s*__VA)", macro.value) for macro in macros):
                return True
        return False

    def _hoist(
        self, fix: FixBuilder, at: Node, details: dict[str, Any], node: Node | None = None
    ) -> bool:
        """Puts the check before the statement, if the value is the same there and always needed."""
        statement = shapes.statement_of(at)
        existing = (
            shapes.as_cast(at)
            if node is None and details["type"] and not self._facts.type_of(at).is_wide
            else None
        )
        node = node or (
            existing.operand if existing and self._facts.type_of(existing.operand).is_wide else at
        )
        if statement is None or statement.kind not in _HOISTABLE or not is_pure(node, self._facts):
            return False
        if is_conditional(at, statement) or re.match(r"(static|thread_local)\b", statement.code):
            return False
        variables = [v for part in node.walk() if (v := self._facts.variable(part))]
        changes = (change for v in variables for change in (v.node, *v.writes))
        if any(statement.start <= c.start and c.end <= at.start for c in changes):
            return False
        node = shapes.unparenthesized(node)
        value = fix.edited_text(node)
        value = shapes.one_line(value) if "//" not in value else value
        if shapes.precedence(node) <= 2 or re.search(r"<[^()]*,[^()]*>", value):
            value = f"({value})"
        text = self._render(
            "check_statement", details, value=value, is_simple=shapes.precedence(node) > 9
        )
        fix.insert_before(statement, text)
        if node.kind != "identifier":
            fix.assume_unchanged(node)
        if not details["path"]:
            self._include(fix, node.file, details["macros"])
        return True

    def _wrap(self, fix: FixBuilder, node: Node, details: dict[str, Any]) -> None:
        if details["path"]:
            raise CannotFix(f"no statement can go before {shapes.quoted(node)} to check it")
        marker = "\0"
        template = "check_in_place" if details["macros"] else "checked_value"
        local = next(
            name for name in ("value", "checked_value_") if not re.search(rf"\b{name}\b", node.code)
        )
        statement = (
            self._render("check_statement", details, value=local, is_simple=True)
            if details["macros"]
            else ""
        )
        text = self._render(template, details, value=marker, local=local, check=statement)
        before, _, after = text.partition(marker)
        if node.kind == "parenthesized_expression" and node.children[0].kind != "comma_expression":
            node = node.children[0]
        fix.wrap(node, before, after)
        self._include(fix, node.file, details["macros"])

    def _render(self, template: str, details: dict[str, Any], **values: object) -> str:
        profile = self._facts.profile
        if profile.name != "default" and not details["macros"]:
            profile = self._facts.provider(_plain_profile)
        return render(profile, template, **details, **values)

    def _include(self, fix: FixBuilder, file: SourceFile, macros: list[str]) -> None:
        if not macros:
            defined = self._facts.symbols("CPPREWRITE_CHECKED_CAST", "macro")
            path = defined[0].path if defined else self.header
            if not defined:
                fix.add_file(path, render(self._facts.profile, "checks.h") + "\n")
            fix.include_file(file, path)
        elif not re.search(self._table.get("provided_by", "|".join(macros)).encode(), file.data):
            definitions = self._facts.symbols(macros[-1], "macro")
            path = definitions[0].path if definitions else ""
            known: str = self._table.get("header", "")
            if known and (not path or path.endswith(known.strip('"<>'))):
                fix.include(file, known)
            elif path and path != file.path:
                fix.include_file(file, path)


def _plain_profile(_: Facts) -> Profile:
    return Profile()
