"""Checks a value at the point where it has to fit 32 bits or a launch limit."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Any

from cpprewrite.rewrite.checks import parallel, placement
from cpprewrite.rewrite.checks.effects import is_pure
from cpprewrite.rewrite.checks.error_paths import ErrorPath, error_path
from cpprewrite.rewrite.checks.own_header import include_checks, refuse_fragment
from cpprewrite.rewrite.checks.providers import OwnMacros, aborts, checks_table
from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder, Span
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.edits.macro_uses import body_of, review_if_spelling_matters
from cpprewrite.rewrite.edits.statements import indent_unit, place_before
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.graph.launches import Axis
from cpprewrite.semantics.project.build_scripts import is_built_wide
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.templating import folder_of, render

# A longer value gets a variable, as a check would repeat it twice.
_LONGEST_REPEATED = 32
_LONGEST_REPEATED_AXIS = 64
# A message does not echo a longer expression.
_LONGEST_NAME, _LONGEST_LIST = 24, 52
# Nor one with these, which say how a size is cut up and not what it is.
_FORMULA = ("/", ">>", "+", "-")
_ARITHMETIC = ("binary_expression", "parenthesized_expression")
_SEES_EXCEPTIONS = re.compile(rb"include\s*<stdexcept>|\bthrow\s+std::\w+_(?:error|argument)")
_BARE_BODY = re.compile(rb"if ?\(.*\)\s+(?:throw|return)\b")
_MOST_CHECKED_IN_PLACE = 2
_MOST_REPEATS = 3
_NAMED_LIMITS = {
    2**31 - 1: "INT32_MAX",
    2**31: "INT32_MAX + 1LL",
    2**32 - 1: "UINT32_MAX",
    2**32: "UINT32_MAX + 1LL",
}


@dataclass
class _Check:
    """One check: `site` is converted to `type`, and `value` is it or its cast's operand.

    `lead` is `n * ` where `value` is the right side of `n *= value`. With no `macros`, a statement
    throws `exception` if there is one.
    """

    site: Node
    value: Node
    limit: int
    macros: list[str]
    path: ErrorPath | None
    exception: str = ""
    type: str = ""
    axis: str = ""
    lead: str = ""
    is_in_region: bool = False

    @property
    def is_statement(self) -> bool:
        return bool(self.macros or self.exception or self.is_in_region)


class Checks:
    """Uses the framework's macros that the profile names; without any, adds a header."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._habits = facts.provider(Habits)
        # Where the config puts the header of checks, if it does.
        self.header = ""

    def narrow(self, fix: FixBuilder, node: Node, target: Type, *, is_kept: bool = False) -> None:
        """Checks that `node` fits `target`, and converts it.

        `node` may be that conversion, or a compound assignment whose result must fit. If it
        `is_kept`, a statement that checks it takes its edits, and leaves it as it was.
        """
        is_compound = node.kind == "assignment_expression" and node.operator != "="
        if is_compound and shapes.statement_of(node) is node.parent:
            check = self._spelled_out(fix, node, target)
        else:
            cast = shapes.as_cast(node) if self._facts.type_of(node).is_narrow else None
            check = self._check(fix, node, cast.operand if cast else node, target.maximum)
        check.type = spelling.type_name(fix, node.file, target.name)
        self._rest_on_taker(fix, check.site)
        is_bound = self._is_loop_bound(node) and check.site is check.value
        if is_bound and self._state(fix, check, node):
            return
        is_same_type = self._facts.type_of(node) == target
        if is_kept and is_same_type and check.is_statement and self._state(fix, check, node):
            fix.discard_edits(node)
            return
        self._check_and_convert(fix, check)

    def several(self, fix: FixBuilder, nodes: list[Node], before: Node, subject: str) -> None:
        """Checks in one statement that each of some pure values fits what takes it."""
        types = [self._facts.provider(Flow).destination(node).type for node in nodes]
        checks = [self._check(fix, n, n, t.maximum) for n, t in zip(nodes, types, strict=True)]
        tests = [self._test(fix, check) for check in checks]
        tests, first = list(dict.fromkeys(tests)), checks[0]
        if not self._can_join(first, before, len(tests)):
            raise CannotFix("the check macro takes one value")
        name = subject or self._any_of(checks)
        width = self.room(before)
        if first.exception:
            text = self._throw(first, before, tests, name)
        else:
            text = self._render("check_several", first, tests=tests, name=name, width=width)
        if not text.strip():
            raise CannotFix("each value gets a check of its own")
        if _is_preceded_by(before, text):
            raise CannotFix(f"{shapes.quoted(first.value)} seems to be checked already")
        fix.insert_before(before, text, nodes[0].end - before.start)
        self._provide(fix, before.file, first)
        for node, type_ in zip(nodes, types, strict=True):
            fix.assume_unchanged(node)
            self._rest_on_taker(fix, node)
            self._wait_for_earlier_checks(fix, node, before)
            self.convert(fix, node, type_.name)

    def _any_of(self, checks: list[_Check]) -> str:
        """What a message calls one of several values."""
        *others, last = dict.fromkeys(map(self._subject, checks))
        text = f"{', '.join(others)} or {last}" if others else last
        return text if len(text) <= _LONGEST_LIST else "a size"

    def _test(self, fix: FixBuilder, check: _Check) -> str:
        """The condition that must hold for a macro, or must not for a `throw`."""
        text, relation = self._text(fix, check), ">" if check.exception else "<="
        is_simple = _is_an_operand(check.value)
        return f"{text if is_simple else f'({text})'} {relation} {_NAMED_LIMITS[check.limit]}"

    def _throw(self, check: _Check, statement: Node, failures: list[str], name: str) -> str:
        return self._render(
            "check_throw",
            check,
            failures=failures,
            exception=check.exception,
            has_braces=not self._habits.sees(statement.file, _BARE_BODY),
            step=indent_unit(statement),
            width=self.room(statement),
            name=name or self._subject(check),
        )

    def _failure(self, check: _Check, value: str, *, is_named: bool) -> str:
        if not is_named and self._may_wrap(check):
            value = f"static_cast<int64_t>({value})"
        elif not (is_named or check.lead or _is_an_operand(check.value)):
            value = f"({value})"
        return f"{value} > {_NAMED_LIMITS.get(check.limit, check.limit)}"

    def _may_wrap(self, check: _Check) -> bool:
        is_unsigned = not self._facts.type_of(check.value).signed
        return self._wraps_below_zero(check.value) or (bool(check.lead) and is_unsigned)

    def _can_join(self, check: _Check, statement: Node, count: int) -> bool:
        """Whether the macro that checks values there takes any condition."""
        facts = self._facts
        templates = ("check_several", "check_statement" if check.macros else "checks.h")
        profile = facts.profile if check.macros else self._own_profile
        if check.path or parallel.regions_around(statement, self._facts):
            return False
        if check.exception:
            return True
        if len({folder_of(profile, name) for name in templates}) > 1:
            return False
        if check.macros:
            is_own = folder_of(profile, "check_several") != profile.template_folders[-1]
            return is_own or self.arguments_of(check.macros[0]) != "operands"
        # An earlier release's header lacks the macro.
        has_macro = facts.symbols("CPPREWRITE_CHECK") or not facts.symbols("CPPREWRITE_CHECK_LE")
        can_throw = facts.may_throw(statement) and not facts.may_be_constant(statement)
        return count > _MOST_CHECKED_IN_PLACE and bool(has_macro) and can_throw

    @property
    def _own_profile(self) -> Profile:
        """The one whose templates write the checks of the default header."""
        is_default = self._facts.profile.name == "default"
        return self._facts.profile if is_default else self._facts.provider(_plain_profile)

    def convert(self, fix: FixBuilder, node: Node, name: str) -> None:
        """Casts a checked value, unless the project leaves such a narrowing implicit."""
        is_old = self._facts.type_of(node).is_wide
        is_wanted = (
            self._habits.casts_checked_values if is_old else self._habits.casts_new_narrowings
        )
        taker = self._facts.provider(Flow).taker(node)
        converts_itself = (
            taker is not None and taker.type.is_narrow and taker.to is not To.COMPARISON
        )
        if is_wanted or _is_braced(node) or not (is_old or converts_itself):
            spelling.cast(fix, node, name)

    def grid_size(self, fix: FixBuilder, node: Node, *, is_kept: bool = False) -> None:
        """Checks a number of blocks that a fix makes 64-bit, and converts it for grid.x."""
        axis = Axis("grid", 0, node)
        check = self._check(fix, node, node, axis.limit)
        check.type, check.axis = "unsigned int", axis.label
        if is_kept and check.is_statement and self._state(fix, check, node):
            fix.discard_edits(node)
        else:
            self._check_and_convert(fix, check)

    def _check_and_convert(self, fix: FixBuilder, check: _Check) -> None:
        if not check.is_statement:
            self._wrap(fix, check)
        elif not self._name(fix, check):
            if self._state(fix, check, check.site):
                self._convert(fix, check)
            else:
                self._wrap(fix, check)

    def launch_dimension(self, fix: FixBuilder, axis: Axis, launches: list[Node]) -> None:
        """Checks an axis where it is set or, given `launches`, before each of those."""
        site = shapes.unparenthesized(axis.value)
        cast = shapes.as_cast(site) if self._facts.type_of(site).is_narrow else None
        value = cast.operand if cast else site
        if launches:
            self.before(fix, launches, value, axis.limit, axis.label)
            return
        check = self._check(fix, site, value, axis.limit)
        check.type, check.axis = "unsigned int", axis.label
        switch = placement.switch_of_macro_cases(site) if check.macros or check.exception else None
        if switch and is_pure(value, self._facts) and self._is_settled_before(value, switch):
            self._insert(fix, check, switch, self._text(fix, check))
        elif not (check.is_statement and (self._name(fix, check) or self._state(fix, check, site))):
            self._wrap(fix, check)

    def before(
        self, fix: FixBuilder, calls: list[Node], node: Node, limit: int, axis: str = ""
    ) -> None:
        """Checks `node` just before each call, with a statement that leaves `node` as it is."""
        check = self._check(fix, node, node, limit)
        check.axis = axis
        shared = placement.shared_statement(calls, self._facts)
        choice = placement.choice_among(calls) if len(calls) > _MOST_REPEATS else None
        if not shared and choice and self._is_settled_before(node, choice):
            shared = choice
            fix.needs_review("the check also refuses the cases that launch nothing")
        if shared and is_pure(node, self._facts) and self._is_settled_before(node, shared):
            self._insert(fix, check, shared, self._text(fix, check))
        elif not all(self._state(fix, check, call) for call in calls):
            raise CannotFix(f"check by hand that {shapes.quoted(node)} is at most {limit:,}")

    def _rest_on_taker(self, fix: FixBuilder, node: Node) -> None:
        """Makes the check wait for any fix that widens the variable which takes the value."""
        flow = self._facts.provider(Flow)
        variable = None if flow.passes_to_parent(node) else flow.destination(node).variable
        if variable and variable.is_reference and variable.initializer:
            variable = self._facts.variable(variable.initializer)
        if variable and (written := variable.declaration.field("type")):
            fix.assume_unchanged(written)

    def _is_settled_before(self, node: Node, statement: Node) -> bool:
        variables = (self._facts.variable(part) for part in node.walk())
        return not any(
            statement.contains(change)
            for variable in filter(None, variables)
            for change in (variable.node, *variable.writes)
        )

    def _is_loop_bound(self, node: Node) -> bool:
        statement = shapes.statement_of(node)
        is_compared = node.parent is not None and node.parent.operator in shapes.COMPARISONS
        return is_compared and statement is not None and statement.kind in shapes.LOOPS

    def _spelled_out(self, fix: FixBuilder, write: Node, target: Type) -> _Check:
        """Turns `n *= x` into `n = n * x`, whose right side can be checked."""
        left, right = write.children[0], write.children[-1]
        if parallel.has_fixed_form(write, self._facts):
            raise CannotFix(f"a `#pragma` fixes the form of {shapes.quoted(write)}")
        if not is_pure(left, self._facts):
            raise CannotFix(f"{shapes.quoted(left)} cannot be evaluated twice")
        check = self._check(fix, right, right, target.maximum)
        check.lead = f"{spelling.folded(left.text)} {write.operator[:-1]} "
        operator = write.file.code.index(write.operator, left.end)
        fix.replace_span(write.file, operator, operator + len(write.operator), "=")
        return check

    def _check(self, fix: FixBuilder, site: Node, value: Node, limit: int) -> _Check:
        facts, value = self._facts, shapes.unparenthesized(value)
        shown, fix.style_of = shapes.quoted(value), self._habits.style_of
        if facts.on_device(site):
            raise CannotFix(f"device code cannot raise an error; check {shown} before the launch")
        if placement.is_unevaluated(site):
            raise CannotFix(f"{shown} is not evaluated here")
        taker = facts.provider(Flow).taker(site)
        callee = shapes.callee_name(taker.node) if taker and taker.to is To.PARAMETER else ""
        if callee and is_built_wide(callee, site.file.path, facts.view):
            raise CannotFix(f"the build may make `{callee}` 64-bit; check {shown} if it does not")
        path = error_path(fix, site, facts)
        macros = [path.macro] if path else self.macros_at(site)
        if macros and not (path or facts.may_throw(site) or aborts(macros[0], facts)):
            raise CannotFix(f"this function must not throw; check {shown} in its callers")
        if macros and facts.may_be_constant(site):
            raise CannotFix(f"{macros[0]} cannot be used in a constant expression")
        if parallel.has_fixed_form(site, self._facts):
            raise CannotFix(f"a `#pragma` fixes the form of {shown}")
        if not path and facts.may_throw(site) and parallel.is_called_in_a_region(site, facts):
            raise _in_a_region(value)
        review_if_spelling_matters(fix, site, facts)
        fix.checked.append(f"{shown} above {limit:,} ({site.file.path}:{site.line})")
        exception, regions = (
            "" if macros else self._exception(site),
            parallel.regions_around(site, self._facts),
        )
        return _Check(site, value, limit, macros, path, exception, is_in_region=bool(regions))

    def _exception(self, site: Node) -> str:
        """The exception to throw, if the project throws and has chosen no header or templates."""
        if not self._is_unconfigured:
            return ""
        can_throw = self._facts.may_throw(site) and not self._facts.may_be_constant(site)
        return self._habits.exception(site.file) if can_throw else ""

    @property
    def _is_unconfigured(self) -> bool:
        profile = self._facts.profile
        folders = {folder_of(profile, name) for name in ("check_statement", "checked_value")}
        return not self.header and folders == {profile.template_folders[-1]}

    def macros_at(self, site: Node) -> list[str]:
        """The profile's check macros, or else the one that the file itself throws with."""
        facts = self._facts
        if facts.profile.table("checks")["macros"] or not self._is_unconfigured:
            return self.framework_macros(site.file)
        own = facts.provider(OwnMacros)[site.file]
        return [own] if own and facts.may_throw(site) and not facts.may_be_constant(site) else []

    def framework_macros(self, file: SourceFile) -> list[str]:
        """The profile's check macros that this tree defines, or else gets from the framework."""
        view, table = self._facts.view, checks_table(file, self._facts)
        names: list[str] = table.get("macros", [])
        defined = [name for name in names if view.symbols(name, "macro")]
        if defined or not names:
            return defined
        used = names if table.get("external") else [n for n in names if view.files_mentioning(n)]
        # The last is the one that every release of the framework's header has.
        return used or names[-1:] * bool(table.get("header"))

    def _state(self, fix: FixBuilder, check: _Check, at: Node) -> bool:
        """Repeats the value in a statement before that of `at`."""
        statement = placement.statement_for(at, check.value, self._facts)
        if statement is None or not is_pure(check.value, self._facts):
            return False
        is_choice = at is check.site and check.value.kind == "conditional_expression"
        if is_choice and not (check.path or check.exception):
            return False
        statement = placement.outside_dispatches(statement, check.value, self._facts)
        self._insert(fix, check, statement, self._text(fix, check))
        self._wait_for_earlier_checks(fix, check.value, statement)
        return True

    def _name(self, fix: FixBuilder, check: _Check) -> bool:
        """Moves a value that cannot be repeated, or is too long for that, into a variable."""
        facts, site, value = self._facts, check.site, check.value
        statement = placement.statement_for(site, value, facts)
        if statement is None or check.lead or not placement.can_move(value, statement, facts):
            return False
        if any(site.start < start < site.end for start, _ in site.file.comments):
            return False
        taker = self._taker_name(site)
        is_declared = statement.kind == "declaration" and site.role == "value"
        text = self._text(fix, check, is_argument=False)
        is_repeated = self._habits.casts_checked_values
        is_long = len(text) > _LONGEST_REPEATED and is_declared and is_repeated
        is_long = is_long or bool(check.axis and len(text) > _LONGEST_REPEATED_AXIS)
        is_awkward = (value.kind == "conditional_expression" and not check.exception) or (
            value.kind == "binary_expression" and self._wraps_below_zero(value)
        )
        if is_pure(value, facts) and not (is_awkward or is_long):
            return False
        block = statement.enclosing("compound_statement") or statement
        names = (
            f"{taker or ('blocks' if check.axis else 'size')}{number if number > 1 else ''}_64"
            for number in count(1)
        )
        taken = " ".join([block.code, *(edit.text.decode(errors="replace") for edit in fix.edits)])
        name = next(name for name in names if not has_word(taken, name))
        if not is_declared:
            # Another fix in this block could choose the same name.
            fix.assume_unchanged(block)
        head = f"const {spelling.type_name(fix, site.file, 'int64_t')} {name} ="
        is_wide = len(head) + len(text) + 2 > self.room(statement)
        gap = "\n" + 2 * indent_unit(statement) if is_wide else " "
        shown = taker if is_declared or len(text) > _LONGEST_REPEATED else ""
        self._insert(fix, check, statement, name, f"{head}{gap}{text};\n", shown)
        fix.discard_edits(site)
        is_implicit = check.axis and not (self._habits.casts_new_narrowings or _is_braced(site))
        text = name if is_implicit else spelling.cast_text(site.file, check.type, name, fix)
        fix.replace(site, spelling.gap_before(site) + text)
        return True

    def _wraps_below_zero(self, value: Node) -> bool:
        """Whether it is unsigned and may stand for -1, as `size() - 1` does. That must pass."""
        is_unsigned = not self._facts.type_of(value).signed
        return is_unsigned and self._facts.provider(Estimates).value(value).low < 0

    def _taker_name(self, site: Node) -> str:
        flow = self._facts.provider(Flow)
        taker = None if flow.passes_to_parent(site) else flow.destination(site)
        if taker is None:
            return ""
        if taker.variable:
            return taker.variable.name.rstrip("_")
        if taker.to is To.FIELD and taker.symbols:
            return taker.symbols[0].name.rstrip("_")
        if taker.to is To.MEMORY and taker.node.kind == "assignment_expression":
            target = taker.node.children[0].code
            return target[1:] if re.fullmatch(r"\*\w+", target) else ""
        names = (p.name for s in taker.symbols for p in s.parameters[taker.position :][:1])
        return next(names, "").rstrip("_")

    def _text(self, fix: FixBuilder, check: _Check, *, is_argument: bool = True) -> str:
        text = spelling.folded(fix.edited_text(check.value))
        precedence = shapes.precedence(check.value)
        is_loose = precedence < shapes.UNARY if check.lead else precedence <= 1 + is_argument
        return check.lead + (f"({text})" if is_loose or spelling.has_open_comma(text) else text)

    def room(self, statement: Node) -> int:
        place = place_before(statement)
        return self._habits.style_of(statement.file).line_length - len(
            place.indent if place else ""
        )

    def _insert(
        self,
        fix: FixBuilder,
        check: _Check,
        statement: Node,
        value: str,
        declaration: str = "",
        name: str = "",
    ) -> None:
        file = statement.file
        if any(
            region.statement is not statement
            for region in parallel.regions_around(statement, self._facts)
        ):
            raise _in_a_region(check.value)
        if check.exception:
            failure = self._failure(check, value, is_named=bool(declaration))
            text = self._throw(check, statement, [failure], name)
        else:
            text = self._render(
                "check_statement",
                check,
                value=value,
                is_named=bool(declaration),
                width=self.room(statement),
                **({"name": name} if name else {}),
            )
        if _is_preceded_by(statement, text):
            raise CannotFix(f"{shapes.quoted(check.value)} seems to be checked already")
        # In the order of the values, and once for a value that the statement repeats.
        found = file.code.find(check.value.code, statement.start, statement.end)
        order = max(found + len(check.value.code) - statement.start, 0)
        fix.insert_before(statement, declaration + text, order)
        if check.value.kind != "identifier":
            fix.assume_unchanged(check.value)
        if not check.path:
            self._provide(fix, file, check)

    def _provide(self, fix: FixBuilder, file: SourceFile, check: _Check) -> None:
        """Includes what a statement needs."""
        if not check.exception:
            self.include(fix, file, check.macros)
            return
        spelling.type_name(fix, file, "int32_t")
        if not self._habits.sees(file, _SEES_EXCEPTIONS):
            fix.include(file, "<stdexcept>")

    def _wait_for_earlier_checks(self, fix: FixBuilder, value: Node, statement: Node) -> None:
        """Makes the check wait for any fix that checks the value, or its dividend, further up."""
        while value.operator in ("/", ">>") and value.kind == "binary_expression":
            value = shapes.unparenthesized(value.children[0])
        first = next((part for part in value.walk() if self._facts.variable(part)), None)
        variable = self._facts.variable(first) if first else None
        if first is None or variable is None:
            return
        for use in variable.uses:
            start = use.start - (first.start - value.start)
            is_same = use.start < statement.start and use.file.code.startswith(value.code, start)
            if is_same and placement.dominates(use, statement, self._facts):
                fix.assumes.add(Span(use.file.path, start - 1, start + len(value.code) + 1))
                earlier = shapes.statement_of(use)
                if place := earlier and place_before(earlier):
                    fix.assumes.add(Span(use.file.path, place.offset - 1, place.offset + 1))

    def _convert(self, fix: FixBuilder, check: _Check) -> None:
        if check.lead:
            before, _, after = spelling.cast_text(check.site.file, check.type, "\0", fix).partition(
                "\0"
            )
            self._surround(fix, check, before, after)
        elif shapes.unparenthesized(check.site) is check.value:
            self.convert(fix, check.site, check.type)

    def _wrap(self, fix: FixBuilder, check: _Check) -> None:
        """Checks the value in its place."""
        site, value = check.site, check.value
        if parallel.regions_around(site, self._facts):
            raise _in_a_region(value)
        if check.path:
            raise CannotFix(f"no statement can go before {shapes.quoted(site)} to check it")
        if check.macros and not folder_of(self._facts.profile, "check_in_place"):
            fix.needs_review(f"no statement can go before {shapes.quoted(value)} to check it")
            check.macros = []
        if check.macros:
            function = site.enclosing(*shapes.FUNCTIONS) or site
            local = "checked_value_" if re.search(r"\bvalue\b", function.code) else "value"
            unit = indent_unit(site)
            width = spelling.line_width(site.file) - len(site.file.indent_at(site.start) + unit)
            statement = self._render(
                "check_statement", check, value=local, is_named=True, width=width
            )
            text = self._render(
                "check_in_place", check, value="\0", local=local, check=statement, step=unit
            )
        else:
            text = self._render("checked_value", check, value="\0")
        if shapes.unparenthesized(site) is not value:
            spelling.remove_cast(fix, site, into_call=True)
        before, _, after = text.partition("\0")
        self._surround(fix, check, before, after)
        self.include(fix, site.file, check.macros)

    def _surround(self, fix: FixBuilder, check: _Check, before: str, after: str) -> None:
        value = check.value
        if value.kind == "comma_expression" or (check.lead and check.site is not value):
            value = value.parent or value
        elif check.lead and shapes.precedence(value) < shapes.UNARY:
            check.lead, after = check.lead + "(", ")" + after
        fix.wrap(value, before + check.lead, after)

    def _render(
        self, template: str, check: _Check, /, *, is_named: bool = False, **values: Any
    ) -> str:
        facts, value = self._facts, check.value
        profile = facts.profile if check.macros else self._own_profile
        type_ = facts.type_of(value)
        details = {
            "name": self._subject(check),
            "limit": check.limit,
            "named_limit": _NAMED_LIMITS.get(check.limit, str(check.limit)),
            "type": check.type,
            "axis": check.axis,
            "macros": check.macros,
            "arguments": self.arguments_of(check.macros[0]) if check.macros else "",
            "path": check.path,
            "throws": facts.may_throw(check.site),
            "is_simple": is_named or bool(check.lead) or _is_an_operand(value),
            "is_int64": is_named or type_.name == "int64_t",
            "wraps_below_zero": not is_named and self._may_wrap(check),
        }
        return render(profile, template, **(details | values))

    def _subject(self, check: _Check) -> str:
        """What a message calls the value."""
        value = check.value
        text = check.lead + spelling.folded(value.text)
        is_formula = any(part.operator in _FORMULA for part in value.walk())
        if value.kind == "identifier" or (len(text) <= _LONGEST_NAME and not is_formula):
            return text
        taker = "" if check.axis else self._taker_name(check.site)
        sizes = {part.code for part in _operands(value) if self._grows(part)}
        if taker or (len(sizes) == 1 and len(min(sizes)) <= _LONGEST_NAME):
            return taker or min(sizes)
        counted = {"grid": "the block count", "block": "the thread count"}
        write = check.site.parent if check.site.role == "right" else None
        target = write.children[0].code if write and write.operator == "=" else ""
        is_short = 0 < len(target) <= _LONGEST_NAME
        return counted.get(check.axis.partition(".")[0]) or (target if is_short else "a size")

    def _grows(self, operand: Node) -> bool:
        return self._facts.provider(Estimates).value(operand).kind > Kind.BLOCK

    def arguments_of(self, macro: str) -> str:
        """What a check macro takes: `operands`, a `condition`, or that and a `message`."""
        if self._facts.profile.lists("checks.comparisons", macro) and macro.endswith("_LE"):
            return "operands"
        if self._facts.profile.lists("checks.without_message", macro):
            return "condition"
        for each in self._facts.symbols(macro, "macro"):
            is_variadic = "__VA_ARGS__" in body_of(each, self._facts)
            if len(each.parameters) + is_variadic < 2:
                return "condition"
        return "message"

    def include(self, fix: FixBuilder, file: SourceFile, macros: list[str]) -> None:
        table = checks_table(file, self._facts)
        if not macros:
            refuse_fragment(file, self._facts)
            include_checks(fix, file, self.header, self._facts)
            return
        if not table.get("header"):
            # The limits' names come with the fixed-width types.
            spelling.type_name(fix, file, "int32_t")
        provided = re.compile(table.get("provided_by", "|".join(macros)).encode())
        if not self._habits.sees(file, provided):
            refuse_fragment(file, self._facts)
            definitions = self._facts.symbols(macros[-1], "macro")
            path = definitions[0].path if definitions else ""
            known: str = table.get("header", "")
            # An extension's own definition of the macro is only a fallback for old versions.
            if known and (table.get("external") or not path or path.endswith(known.strip('"<>'))):
                fix.include(file, known)
            elif path and path != file.path:
                fix.include_file(file, path)


def _operands(value: Node) -> list[Node]:
    """The names, calls and numbers that its arithmetic is made of."""
    cast = shapes.as_cast(value)
    inner = [cast.operand] if cast else value.children if value.kind in _ARITHMETIC else []
    return [operand for each in inner for operand in _operands(each)] or [value]


def _is_an_operand(value: Node) -> bool:
    """Whether its text can stand beside `<=`. The loosest have their brackets already."""
    return not 2 < shapes.precedence(value) <= 9


def _is_braced(node: Node) -> bool:
    outer = shapes.with_parentheses(node).parent
    return outer is not None and outer.kind in ("initializer_list", "initializer_pair")


def _in_a_region(value: Node) -> CannotFix:
    return CannotFix(
        f"no error may leave a parallel region; check {shapes.quoted(value)} before it"
    )


def _is_preceded_by(statement: Node, check: str) -> bool:
    """Whether the run of checks just above the statement has this one, in whatever words.

    A check that the analysis cannot read proves nothing, and must not pile up.
    """
    above = statement.file.text(max(0, statement.start - 4000), statement.start)
    above = _unwrapped(re.sub(r"(?m)^[ \t]*#(?:\\\r?\n|.)*", "", above))
    head, quote, _ = _unwrapped(check).partition(',"')
    start = re.escape(check[:6])
    if quote and head.count("(") == head.count(")") + 1:
        own = rf"(?:{start}[^;]*?[(&]){re.escape(head.partition('(')[2])}[,&][^;]*;"
    else:
        own = re.escape(_unwrapped(check))
    return re.search(rf"{own}(?:{start}[^;]*;\}}?)*$", above) is not None


def _unwrapped(code: str) -> str:
    return "".join(code.split()).replace('""', "")


def _plain_profile(_: Facts) -> Profile:
    return Profile()
