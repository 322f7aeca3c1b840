"""Turns the magic numbers of a file into named constants."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from cpprewrite.rewrite.constants import names as constant_names
from cpprewrite.rewrite.constants import places as constant_places
from cpprewrite.rewrite.constants.names import Rivals, Wish
from cpprewrite.rewrite.constants.places import Place
from cpprewrite.rewrite.constants.planned_names import PlannedNames
from cpprewrite.rewrite.constants.prototypes import in_prototype
from cpprewrite.rewrite.constants.scoping import Scoping
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.semantics.codecheck.binding import binding_of, would_be_declared
from cpprewrite.semantics.codecheck.known_constants import KnownConstant, KnownConstants
from cpprewrite.semantics.codecheck.meanings.inference import meanings_of
from cpprewrite.semantics.codecheck.meanings.site import Strength
from cpprewrite.semantics.codecheck.numbers import Number, function_around, magic_numbers
from cpprewrite.semantics.codecheck.usage import usage_of
from cpprewrite.semantics.codecheck.words import Words, words_of
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import branches_of
from cpprewrite.syntax.tree import Node, SourceFile, is_header
from cpprewrite.templating import render

# A longer name has been pieced together, and nobody would keep it.
_MOST_WORDS = 6
_NEEDS_CONSTANT = ("case_statement", "array_declarator")


class _Declaration(NamedTuple):
    place: Place
    text: str
    order: int


class NamedConstants:
    """Finds the magic numbers of one file, and makes the fix for each.

    The numbers of one meaning share a declaration. Each fix holds that declaration and one
    replacement, so any subset of them can be applied.
    """

    def __init__(self, file: SourceFile, facts: Facts, options: Mapping[str, Any]) -> None:
        self._file = file
        self._facts = facts
        self._options = options
        self._known = facts.provider(KnownConstants)
        self._branches = branches_of(file)
        self._plan = PlannedNames(options["names"]) if "names" in options else None
        self.numbers = magic_numbers(file.root, facts)
        self._usages = {number: usage_of(number.node, facts) for number in self.numbers}
        self._rounding = self._round_ups()
        own = meanings_of(self._usages, facts)
        self._meanings = {number: own[self._meant(number)] for number in self.numbers}
        self._scoping = Scoping(file, facts, self._meanings, self._plan)
        self._reused: dict[Number, KnownConstant] = {}
        self._names: dict[Number, str] = {}
        # Those that take the constant which a header declares for the function's prototype.
        self._borrowed: dict[Number, tuple[NamedConstants, Number]] = {}
        self._headers: dict[SourceFile, NamedConstants] = {}
        self._groups: dict[str, list[Number]] = defaultdict(list)
        self._values: dict[str, set[object]] = defaultdict(set)
        self._shared_places: dict[str, Place | None] = {}
        self._declarations: dict[tuple[str, Node | None], _Declaration] = {}
        if self._plan is None:
            self._propose()
        else:
            self._follow(self._plan)
        for number, name in self._names.items():
            self._groups[name].append(number)
            self._values[name].add(self._meant(number).key)

    def is_declined(self, number: Number) -> bool:
        """Whether the name plan says to leave it."""
        return self._names.get(number) == ""

    def evidence(self, number: Number) -> str:
        """What its name rests on, as a phrase. Empty if the name is only a placeholder."""
        if known := self._reused.get(number):
            return f"the constant `{known.name}`"
        if number in self._borrowed:
            return "the function's declaration"
        meaning = self._meanings[number]
        return meaning.evidence if meaning.strength else ""

    def confidence(self, number: Number) -> Literal["high", "medium", "low"]:
        """The confidence in its name: `low` for a placeholder."""
        if self._plan is not None or number not in self._names:
            return "high"
        strength = self._meanings[number].strength
        return "high" if strength > Strength.CONTEXT else "medium" if strength else "low"

    def fix(self, number: Number) -> Fix:
        """Replaces the number with its constant, and declares that if it is new."""
        fix = FixBuilder()
        if known := self._reused.get(number):
            self._replace(fix, number, known.spelling, is_shared=known.is_shared_variable)
            if known.header:
                self._include(fix, known.header)
            if self._plan is None:
                fix.needs_review("the constant was matched by its use elsewhere")
            return fix.build(f"use `{known.name}` ({known.path}:{known.line})")
        if number in self._borrowed:
            header, theirs = self._borrowed[number]
            fix.edits.update(header.fix(theirs).edits)
            name, is_shared, is_member = header._spelling(theirs), True, True
        elif number in self._names:
            name = self._names[number]
            if self._plan is not None:
                self._check_planned(name)
            self._declare(fix, name, number)
            place = self._shared_places[name]
            is_shared, is_member = place is not None, place is not None and place.scope == "class"
        else:
            raise CannotFix("the name plan does not list it")
        if self._plan is None and self.evidence(number):
            fix.needs_review("the name is a proposal")
        elif self._plan is None:
            fix.needs_review(f"`{name}` is a placeholder, and you must choose the name")
        self._replace(fix, number, name, is_shared=is_shared, is_member=is_member)
        return fix.build(f"name it `{name}`")

    def _spelling(self, number: Number) -> str:
        known = self._reused.get(number)
        return known.spelling if known else self._names.get(number, "")

    def _round_ups(self) -> dict[Number, Number]:
        """Maps the first number of `(n + 31) / 32` and of `(n + 32 - 1) / 32` to the divisor."""
        by_node = {number.node: number for number in self.numbers}
        found = {}
        for node, number in by_node.items():
            total = node.parent if node.role == "right" else None
            if total is None or total.operator != "+" or number.value is None:
                continue
            value = number.value + 1
            if (
                total.parent
                and total.parent.operator == "-"
                and total.parent.children[-1].code == "1"
            ):
                total, value = total.parent, number.value
            quotient = shapes.with_parentheses(total).parent
            divisor = (
                by_node.get(quotient.children[-1])
                if quotient and quotient.operator == "/"
                else None
            )
            if divisor and divisor.key == (value, number.type) and "." not in divisor.text:
                found[number] = divisor
        return found

    def _meant(self, number: Number) -> Number:
        return self._rounding.get(number, number)

    def _propose(self) -> None:
        for number in self.numbers:
            meant = self._meant(number)
            if known := self._known.used_alike(meant, self._usages[meant]):
                self._reused[number] = known
        self._borrow(None)
        groups: dict[Words, dict[object, list[Number]]] = defaultdict(lambda: defaultdict(list))
        for number in self.numbers:
            groups[self._meanings[number].words][self._meant(number).key].append(number)
        style = constant_names.style_of(self._file, self._facts.profile)
        given = {header._spelling(theirs) for header, theirs in self._borrowed.values()}
        for by_value in groups.values():
            wishes = [wish for numbers in by_value.values() if (wish := self._wish(numbers))]
            rivals = Rivals(wishes)
            # Of `x / 2` and `x / 2.0`, the `int` gets the plain name.
            for wish in sorted(wishes, key=lambda wish: wish.numbers[0].type != "int"):
                self._grant(wish, rivals, style, given)

    def _wish(self, group: list[Number]) -> Wish | None:
        """The wish for a new constant, for the numbers that no existing one serves."""
        meaning = max((self._meanings[number] for number in group), key=lambda m: m.strength)
        if meaning.strength > Strength.CONTEXT:
            names = [self._reused[number].name for number in group if number in self._reused]
            names += self._known.meaning_alike(self._meant(group[0]), meaning.words)
            for name in dict.fromkeys(names):
                group = [n for n in group if n not in self._reused and not self._reuse(name, n)]
        group = [n for n in group if n not in self._reused and n not in self._borrowed]
        if not group:
            return None
        # A round-up's divisor speaks for its group.
        group.sort(key=lambda number: number in self._rounding)
        self._meanings |= dict.fromkeys(group, meaning)
        usage = self._usages[self._meant(group[0])]
        has_value = meaning.words[-1][0].isdigit()
        return Wish(
            meaning, group, not has_value and (usage.in_series or usage.words != meaning.words)
        )

    def _grant(self, wish: Wish, rivals: Rivals, style: str, given: set[str]) -> None:
        numbers = sorted(wish.numbers, key=lambda number: number.node.start)
        for words, tells_value in rivals.candidates(wish):
            name = constant_names.spelled(words, style)
            if name in given:
                continue
            # The very name that the number would get is evidence of its meaning.
            numbers = [number for number in numbers if not self._reuse(name, number)]
            if not numbers:
                return
            if self._needs_prefix(name, numbers):
                name = constant_names.spelled(self._scoping.file_words(numbers) + words, style)
            if name in given or self._scoping.is_taken(name, numbers):
                continue
            given.add(name)
            self._names.update(dict.fromkeys(numbers, name))
            # Evidence that fits other values just as well tells nothing of this one.
            if tells_value or len(words_of(name)) > _MOST_WORDS:
                weak = wish.meaning._replace(strength=Strength.NONE)
                self._meanings |= dict.fromkeys(numbers, weak)
            return

    def _needs_prefix(self, name: str, group: Sequence[Number]) -> bool:
        """Whether the name could clash, and the constant cannot move into a function."""
        scoping = self._scoping
        if not scoping.needs_outer_scope(group) or scoping.class_place(name, group):
            return False
        return (self._file.is_header and scoping.is_macro(group)) or scoping.may_clash(name, group)

    def _follow(self, plan: PlannedNames) -> None:
        names = plan.assign([number.node for number in self.numbers], self._scoping.identifiers)
        self._borrow(names)
        for number in self.numbers:
            name = names.get(number.node)
            if name is None or number in self._borrowed:
                continue
            if not (name and self._reuse(name, number)):
                self._names[number] = name

    def _borrow(self, planned: Mapping[Node, str] | None) -> None:
        """Lets a parameter's extent, and its like in that function, follow the prototype."""
        for number in () if self._file.is_header else self.numbers:
            node = None if number in self._reused else in_prototype(number, self._facts)
            if node is None:
                continue
            header = self._header(node.file)
            theirs = next((other for other in header.numbers if other.node is node), None)
            if theirs is None or not (name := header._spelling(theirs)):
                continue
            function = number.node.enclosing("function_definition")
            for other in self.numbers:
                if planned is None:
                    is_alike = self._meanings[other].words == self._meanings[number].words
                else:
                    is_alike = planned.get(other.node) == name.rpartition(":")[2]
                is_inside = other is number or function_around(other.node) is function
                if is_alike and is_inside and other.key == number.key:
                    self._borrowed[other] = header, theirs

    def _header(self, file: SourceFile) -> "NamedConstants":
        if file not in self._headers:
            self._headers[file] = NamedConstants(file, self._facts, self._options)
        return self._headers[file]

    def _reuse(self, name: str, number: Number) -> bool:
        known = self._known.named(name, self._meant(number), may_include=self._plan is not None)
        if known:
            self._reused[number] = known
        return known is not None

    def _check_planned(self, name: str) -> None:
        group = self._groups[name]
        if len(self._values[name]) > 1:
            raise CannotFix(f"the name plan gives `{name}` to numbers of unlike value or type")
        if self._scoping.is_taken(name, group):
            raise CannotFix(f"`{name}` is taken; choose another name in the plan")

    def _is_exported_elsewhere(self, name: str) -> bool:
        """Whether the plan has another header declare `name` in a namespace, with no way round."""
        paths = self._plan.files_naming(name) if self._plan else ()
        files = (self._facts.view.open(p) for p in paths if is_header(p) and p != self._file.path)
        for header in map(self._header, filter(None, files)):
            group, scoping = header._groups.get(name), header._scoping
            if group and scoping.needs_outer_scope(group) and not scoping.class_place(name, group):
                return True
        return False

    def _declare(self, fix: FixBuilder, name: str, number: Number) -> None:
        group = self._groups[name]
        if name not in self._shared_places:
            place = self._scoping.shared_place(name, group)
            is_rivalled = place and place.scope == "namespace" and self._is_exported_elsewhere(name)
            self._shared_places[name] = None if is_rivalled else place
        if not self._shared_places[name] and self._scoping.needs_outer_scope([number]):
            raise CannotFix(f"there is no place before it where `{name}` can be declared")
        key = name, None if self._shared_places[name] else self._scoping.function_of(number)
        if key not in self._declarations:
            self._declarations[key] = self._declaration(name, number)
        is_c = self._scoping.is_c(number) and not self._scoping.is_macro([number])
        if number.type != "int" and is_c and _needs_constant_expression(number.node):
            raise CannotFix(f"C has no constant expressions of type {number.type}")
        place, text, order = self._declarations[key]
        place.declare(fix, text, order)

    def _declaration(self, name: str, number: Number) -> _Declaration:
        group, place = self._groups[name], self._shared_places[name]
        uses, value = [n.node for n in group], self._meant(group[0])
        if place is None:
            function = self._scoping.function_of(number)
            uses = self._local_uses[name, function]
            place = constant_places.in_function(function, uses, self._branches)
        elif self._scoping.is_macro(group):
            body = value.text if value.value is not None and value.value > 0 else f"({value.text})"
            text = render(self._facts.profile, "constant_macro", name=name, value=body)
            return _Declaration(place._replace(indent=""), text.strip(), uses[0].start + 1)
        here = self._branches.at(place.offset)
        text = render(
            self._facts.profile,
            "constant",
            name=name,
            type=number.type,
            value=value.text,
            language="c"
            if any(map(self._scoping.is_c, group if place.scope != "function" else [number]))
            else "c++",
            member=place.scope == "class",
            maybe_unused=place.scope != "class"
            and all(self._branches.at(use.start) != here or _is_asserted(use) for use in uses),
        )
        return _Declaration(place, text.strip(), uses[0].start + 1)

    @cached_property
    def _local_uses(self) -> dict[tuple[str, Node], list[Node]]:
        uses = defaultdict(list)
        for number, name in self._names.items():
            if function_around(number.node):
                uses[name, self._scoping.function_of(number)].append(number.node)
        return uses

    def _replace(
        self,
        fix: FixBuilder,
        number: Number,
        name: str,
        *,
        is_shared: bool,
        is_member: bool = False,
    ) -> None:
        """Puts the name in the number's place, with a cast where one is needed.

        `is_shared`: the constant is outside the function. `is_member`: it may be in a class.
        """
        node, scoping = number.node, self._scoping
        is_bound_at_risk = (
            is_shared
            and function_around(node)
            and not scoping.is_macro([number])
            and scoping.is_risky_to_bind(node)
            and (is_member or self._facts.on_device(node) or scoping.has_member(node, name))
        )
        if number.key != self._meant(number).key:
            name = f"({name} - 1)"
        elif (
            is_bound_at_risk
            or binding_of(node, self._facts) == "changes"
            or would_be_declared(node, self._facts)
        ):
            name = f"static_cast<{number.type}>({name})"
        # `return-2` and `case(2)` need a space before a name.
        fix.replace(node, " " * self._file.code[node.start - 1].isalnum() + name)

    def _include(self, fix: FixBuilder, header: str) -> None:
        own = [d.argument.strip('"') for d in self._file.directives if d.name == "include"]
        top = header.partition("/")[0] + "/"
        if any(name.startswith(top) for name in own):
            fix.include(self._file, f'"{header}"')
        else:
            fix.include_file(self._file, header)


def _is_asserted(use: Node) -> bool:
    """Whether the use is in an assertion, which a release build drops."""
    calls = shapes.around(use, "call_expression")
    return any(re.fullmatch(r"assert|DCHECK\w*", shapes.callee_name(call)) for call in calls)


def _needs_constant_expression(node: Node) -> bool:
    statement = shapes.statement_of(node)
    if statement is None or statement.code.startswith("static"):
        return True
    return any(
        inner.role in ("value", "size") and inner.parent and inner.parent.kind in _NEEDS_CONSTANT
        for inner in (node, *node.ancestors())
    )
