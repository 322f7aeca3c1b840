"""Turns the magic numbers of a file into named constants."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from cpprewrite.rewrite.constants import names as constant_names
from cpprewrite.rewrite.constants import places as constant_places
from cpprewrite.rewrite.constants.places import Place
from cpprewrite.rewrite.constants.planned_names import PlannedNames
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.semantics.codecheck.binding import binding_of
from cpprewrite.semantics.codecheck.known_constants import Known, KnownConstants, spellings
from cpprewrite.semantics.codecheck.numbers import Number, magic_numbers
from cpprewrite.semantics.codecheck.roles import Role, role_of, with_shared_axes
from cpprewrite.semantics.project.language import may_be_c
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER, branches_of, namespaces_of
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.templating import render

_MAX_RIVALS_READ = 6
_NEEDS_CONSTANT = ("case_statement", "array_declarator")


class NamedConstants:
    """Finds the magic numbers of one file, and makes the fix for each.

    The numbers of one role share a declaration. Each fix holds that declaration and one
    replacement, so any subset of them can be applied.
    """

    def __init__(self, file: SourceFile, facts: Facts, options: Mapping[str, Any]) -> None:
        self._file = file
        self._facts = facts
        self._known = facts.provider(KnownConstants)
        self._branches = branches_of(file)
        self._plan = PlannedNames(options["names"]) if "names" in options else None
        self._roles = {n: role_of(n.node, facts) for n in magic_numbers(file.root, facts)}
        self._rounding = self._round_ups()
        self._reused: dict[Number, Known] = {}
        self._names: dict[Number, str] = {}
        self._groups: dict[str, list[Number]] = defaultdict(list)
        self._values: dict[str, set[object]] = defaultdict(set)
        self._shared_places: dict[str, Place | None] = {}
        self._declarations: dict[tuple[str, Node | None], tuple[Place, str, int]] = {}
        self._in_c: dict[Node, bool] = {}
        self._roles_elsewhere: dict[str, set[tuple[str, ...]]] = {}
        self.numbers = list(self._roles)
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

    def fix(self, number: Number) -> Fix:
        """The summary holds the constant's name, in its first backticks."""
        fix = FixBuilder()
        if known := self._reused.get(number):
            self._replace(fix, number, known.spelling, is_shared=known.is_shared_variable)
            if known.header:
                self._include(fix, known.header)
            if self._plan is None:
                fix.needs_review("the constant was matched by its use elsewhere")
            return fix.build(f"use `{known.name}` ({known.path}:{known.line})")
        if number not in self._names:
            raise CannotFix("the name plan does not list it")
        name = self._names[number]
        if self._plan is None:
            fix.needs_review("the name is a guess")
        elif len(self._values[name]) > 1:
            raise CannotFix(f"the name plan gives `{name}` to numbers of unlike value or type")
        elif self._is_taken(name):
            raise CannotFix(f"`{name}` is taken; choose another name in the plan")
        self._declare(fix, name, number)
        self._replace(fix, number, name)
        return fix.build(f"name it `{name}`")

    def _round_ups(self) -> dict[Number, Number]:
        """Maps the first number of `(n + 31) / 32` and of `(n + 32 - 1) / 32` to the divisor."""
        by_node = {number.node: number for number in self._roles}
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
        groups: dict[tuple[object, ...], list[Number]] = defaultdict(list)
        for number in self.numbers:
            meant = self._meant(number)
            if known := self._known.in_role(meant, self._roles[meant]):
                self._reused[number] = known
        unnamed = {n: role for n, role in self._roles.items() if n not in self._reused}
        self._roles |= with_shared_axes(unnamed)
        for number in unnamed:
            meant = self._meant(number)
            groups[self._roles[meant].words, *meant.key].append(number)
        values_in_role = Counter(key[0] for key in groups)
        style = constant_names.style_of(self._file, self._facts.profile)
        given: set[str] = set()
        for key, numbers in groups.items():
            first = self._meant(numbers[0])
            shares_role = values_in_role[key[0]] > 1
            for words in constant_names.candidates(
                self._roles[first], first, shares_role=shares_role
            ):
                name = constant_names.spelled(words, style)
                if name in given:
                    continue
                # The very name that the role would get is evidence of the role.
                numbers = [n for n in numbers if not self._reuse(name, n)]
                if not numbers or not self._is_taken(name):
                    given.add(name)
                    self._names.update(dict.fromkeys(numbers, name))
                    break

    def _follow(self, plan: PlannedNames) -> None:
        names = plan.assign([number.node for number in self.numbers], self._words)
        for number in self.numbers:
            name = names.get(number.node)
            if name is not None and not (name and self._reuse(name, number)):
                self._names[number] = name

    def _reuse(self, name: str, number: Number) -> bool:
        known = self._known.named(name, self._meant(number), may_include=self._plan is not None)
        if known:
            self._reused[number] = known
        return known is not None

    @cached_property
    def _words(self) -> set[str]:
        texts = [self._file.code, *(directive.argument for directive in self._file.directives)]
        texts += [self._file.text(start, end) for start, end in self._file.unparsed]
        return set(IDENTIFIER.findall(" ".join(texts)))

    def _is_taken(self, name: str) -> bool:
        """By this file, by a macro, or by something that a header may bring into view."""
        if name in self._words or self._facts.profile.lists("constants.reserved", name):
            return True
        return any(
            symbol.kind == "macro" or (not symbol.owner and self._words.issuperset(symbol.scope))
            for symbol in self._facts.symbols(name)
            if not symbol.path.endswith((".c", ".cc", ".cpp", ".cxx", ".cu"))
        )

    def _declare(self, fix: FixBuilder, name: str, number: Number) -> None:
        if name not in self._shared_places:
            self._shared_places[name] = self._shared_place(name, self._groups[name])
        key = name, None if self._shared_places[name] else self._function_of(number)
        if key not in self._declarations:
            self._declarations[key] = self._declaration(name, number)
        if number.type != "int" and self._is_c(number) and _needs_constant_expression(number.node):
            raise CannotFix(f"C has no constant expressions of type {number.type}")
        place, text, order = self._declarations[key]
        place.declare(fix, text, order)

    def _declaration(self, name: str, number: Number) -> tuple[Place, str, int]:
        """The place, text and order of the declaration that `number` uses."""
        group, place = self._groups[name], self._shared_places[name]
        function = self._function_of(number)
        uses = [n.node for n in group] if place else self._local_uses[name, function]
        place = place or constant_places.in_function(function, uses, self._branches)
        here = self._branches.at(place.offset)
        text = render(
            self._facts.profile,
            "constant",
            name=name,
            type=number.type,
            value=self._meant(group[0]).text,
            language="c" if self._is_c(number) else "c++",
            member=place.scope == "class",
            maybe_unused=place.scope != "class"
            and all(self._branches.at(use.start) != here or _is_asserted(use) for use in uses),
        )
        return place, text.strip(), uses[0].start + 1

    @cached_property
    def _local_uses(self) -> dict[tuple[str, Node], list[Node]]:
        uses = defaultdict(list)
        for number, name in self._names.items():
            uses[name, self._function_of(number)].append(number.node)
        return uses

    def _function_of(self, number: Number) -> Node:
        """Whose body holds a local constant. A lambda would have to capture one that it binds."""
        around = list(shapes.around(number.node, *shapes.FUNCTIONS))
        binds = len(around) > 1 and binding_of(number.node, self._facts) != "never"
        return around[0 if binds else -1]

    def _is_c(self, number: Number) -> bool:
        function = self._function_of(number)
        if function not in self._in_c:
            name = shapes.function_name(function)
            self._in_c[function] = may_be_c(function, name, self._facts.view)
        return self._in_c[function]

    def _shared_place(self, name: str, group: list[Number]) -> Place | None:
        """One place for the uses of several functions. None: each function declares its own."""
        functions = list(dict.fromkeys(map(self._function_of, group)))
        body = functions[0].children[-1]
        if len(functions) == 1 and self._file.line_of(body.end) > body.line:
            return None
        if len({self._is_c(number) for number in group}) > 1:
            return None
        uses = [number.node for number in group]
        bound = [use for use in uses if self._is_risky_to_bind(use)]
        if any(map(self._facts.on_device, bound)):
            return None
        classes = {constant_places.class_of(function) for function in functions}
        if len(classes) == 1 and (holder := classes.pop()) and not bound:
            has_member = self._has_member(holder, name)
            return None if has_member else constant_places.in_class(holder, uses, self._branches)
        if self._may_clash(name, group):
            return None
        return constant_places.in_namespace(uses, self._branches)

    def _is_risky_to_bind(self, use: Node) -> bool:
        """Device code cannot bind a host constant, nor C++14 an undefined static member."""
        is_free = self._facts.profile.table("constants").get("bind_freely", False)
        return not is_free and binding_of(use, self._facts) == "maybe"

    def _has_member(self, node: Node, name: str) -> bool:
        return bool(self._facts.typer.names.members(owner_of(node), name, self._file.path))

    def _may_clash(self, name: str, group: list[Number]) -> bool:
        """Whether another file declares `name`, or may in this run, where the two would meet.

        A header gives way to every file. Any file gives way to the classes of its methods, whose
        members would hide its constant.
        """
        view, uses = self._facts.view, [number.node for number in group]
        if any(self._has_member(use, name) for use in uses):
            return True
        lineage = {base for u in uses for base in self._facts.typer.names.lineage(owner_of(u))}
        rivals = {symbol.path for base in lineage if base for symbol in view.symbols(base, "class")}
        roles = {self._roles[self._meant(number)] for number in group}
        if self._file.is_header:
            if set(view.files_mentioning(name)) - {self._file.path}:
                return True
            if self._plan is not None:
                return len(self._plan.files_naming(name)) > 1
            if any(role.is_local for role in roles):
                return True
            subjects = {spelling for role in roles for spelling in spellings(role.subject)}
            if subjects.isdisjoint(self._words):
                return True
            mentioning = {path for word in subjects for path in view.files_mentioning(word)}
            spaces = posixpath.commonprefix([namespaces_of(use) for use in uses])
            rivals |= (
                mentioning.intersection(view.files_mentioning(spaces[-1])) if spaces else mentioning
            )
        rivals.discard(self._file.path)
        if self._plan is not None:
            return not rivals.isdisjoint(self._plan.files_naming(name))
        return len(rivals) > _MAX_RIVALS_READ or any(
            self._has_role(path, roles) for path in sorted(rivals)
        )

    def _has_role(self, path: str, roles: set[Role]) -> bool:
        if path not in self._roles_elsewhere:
            file = self._facts.view.open(path)
            numbers = magic_numbers(file.root, self._facts) if file else []
            self._roles_elsewhere[path] = {role_of(n.node, self._facts).words for n in numbers}
        return any(role.words in self._roles_elsewhere[path] for role in roles)

    def _replace(self, fix: FixBuilder, number: Number, name: str, is_shared: bool = False) -> None:
        node = number.node
        if number.key != self._meant(number).key:
            name = f"({name} - 1)"
        elif binding_of(node, self._facts) == "changes" or (
            is_shared
            and self._is_risky_to_bind(node)
            and (self._facts.on_device(node) or self._has_member(node, name))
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
    """A release build drops the use."""
    calls = shapes.around(use, "call_expression")
    return any(re.fullmatch(r"assert|DCHECK\w*", shapes.callee_name(call)) for call in calls)


def _needs_constant_expression(node: Node) -> bool:
    statement = shapes.statement_of(node)
    if statement and statement.code.startswith("static"):
        return True
    return any(
        inner.role in ("value", "size") and inner.parent and inner.parent.kind in _NEEDS_CONSTANT
        for inner in (node, *node.ancestors())
    )
