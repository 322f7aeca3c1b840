"""Makes a codemod of each `[[patterns]]` table in the config."""

import difflib
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

from cpprewrite.engine.rules.codemod import Codemod, on
from cpprewrite.engine.rules.plugins import RULE_NAME
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.edits.substitution import has_effects, substitute
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.matchers import Matcher
from cpprewrite.syntax.patterns import HOLE, Snippet, hole_name, is_run, matcher_of, pattern
from cpprewrite.syntax.tree import Node

Table = Mapping[str, Any]

_KEYS = {
    "name": str,
    "match": str,
    "message": str,
    "replace": str,
    "template": str,
    "includes": list,
    "fix": str,
    "doc": str,
    "group": str,
    "where": dict,
    "context": dict,
}
_HOLE_KEYS = {"type": str, "not-type": str, "text": str, "not-text": str, "is": list}
_CONTEXT_KEYS = {"runs-on": str, "function": str, "inside": str, "not-inside": str, "in-loop": bool}
_TYPE_WORDS = {str: "a string", list: "a list of strings", dict: "a table", bool: "true or false"}

_TRAITS: dict[str, Callable[[Facts, Node], bool]] = {
    "integer": lambda facts, node: facts.type_of(node).is_integer,
    "32-bit": lambda facts, node: facts.type_of(node).is_narrow,
    "64-bit": lambda facts, node: facts.type_of(node).is_wide,
    "signed": lambda facts, node: (t := facts.type_of(node)).is_integer and t.signed,
    "unsigned": lambda facts, node: (t := facts.type_of(node)).is_integer and not t.signed,
    "floating": lambda facts, node: facts.type_of(node).is_floating,
    "pointer": lambda facts, node: facts.type_of(node).pointers > 0,
    "literal": lambda _, node: bool(
        re.fullmatch(r"(number|char|string)_literal|true|false", shapes.unparenthesized(node).kind)
    ),
    "name": lambda _, node: node.kind in ("identifier", "qualified_identifier"),
    "pure": lambda _, node: not has_effects(node),
}


def unknown_key(key: str, known: Collection[str], what: str = "key") -> CppRewriteError:
    close = difflib.get_close_matches(key, sorted(known), 1)
    hint = f"did you mean '{close[0]}'?" if close else f"use {', '.join(sorted(known)) or 'none'}"
    return CppRewriteError(f"unknown {what} '{key}'; {hint}")


def check_regex(key: str, text: str) -> None:
    try:
        # As it will be used: one of several alternatives.
        re.compile(text)
        re.compile(f"x|(?:{text})")
    except re.error as error:
        raise CppRewriteError(f"{key}: '{text}' is no regular expression: {error.msg}") from error


def _check_keys(table: object, schema: Mapping[str, type], prefix: str = "") -> None:
    if not isinstance(table, dict):
        raise CppRewriteError(f"{prefix.rstrip('.') or 'it'} must be a table")
    for key, value in table.items():
        if key not in schema:
            raise unknown_key(prefix + key, [prefix + known for known in schema])
        items = value if isinstance(value, list) else ()
        if not isinstance(value, schema[key]) or not all(isinstance(i, str) for i in items):
            raise CppRewriteError(f"{prefix}{key} must be {_TYPE_WORDS[schema[key]]}")
        if key.endswith(("type", "text", "function")):
            check_regex(prefix + key, str(value))


def _check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise unknown_key(value, choices, f"value of {key}")


def _check_table(table: Table) -> None:
    _check_keys(table, _KEYS)
    for key in ("name", "match"):
        if key not in table:
            raise CppRewriteError(f"the key '{key}' is missing")
    for key in ("name", "group"):
        if not RULE_NAME.fullmatch(table.get(key, "custom")):
            raise CppRewriteError(f"{key} must be lower-case words joined by hyphens")
    if "replace" in table and "template" in table:
        raise CppRewriteError("give replace or template, not both")
    _check_choice("fix", table.get("fix", "review"), ("safe", "review"))
    for header in table.get("includes", ()):
        if not re.fullmatch(r'<[^<>\n]+>|"[^"\n]+"', header):
            raise CppRewriteError(f"includes: write '{header}' between <> or double quotes")
    _check_keys(table.get("context", {}), _CONTEXT_KEYS, "context.")
    runs_on = table.get("context", {}).get("runs-on", "host")
    _check_choice("context.runs-on", runs_on, ("host", "device"))
    for name, conditions in table.get("where", {}).items():
        _check_keys(conditions, _HOLE_KEYS, f"where.{name}.")
        for trait in conditions.get("is", ()):
            _check_choice(f"where.{name}.is", trait, _TRAITS)


class _Pattern:
    """One table, checked and compiled."""

    def __init__(self, table: Table) -> None:
        _check_table(table)
        self.table = table
        # Each `$_` gets a name, so that a fix that drops its code is checked too.
        named = re.sub(r"\$_\b", lambda hole: f"$_{hole.start()}", table["match"])
        pattern(table["match"])
        self.form, self.model = pattern(named), Snippet(named)
        if hole_name(self.model.nodes[0]):
            raise CppRewriteError("match must be more than a hole")
        self.context: Table = table.get("context", {})
        self.surroundings = {
            key: pattern(self.context[key])
            for key in ("inside", "not-inside")
            if key in self.context
        }
        self.replacement = Snippet(table["replace"]) if "replace" in table else None
        used = [*table.get("where", {}), *(m[1] for m in HOLE.finditer(table.get("message", "")))]
        self._check_holes(used)
        # The form that the fix leaves, if the pattern would match in it again.
        self.finished: Matcher | None = None
        if self.replacement:
            self.check_replacement(self.replacement)
            self._plan_for_second_run(self.replacement)

    def _check_holes(self, names: Sequence[str]) -> None:
        known = {name for name in self.model.names if not re.fullmatch(r"_\d+", name)}
        for name in names:
            if name not in known:
                raise unknown_key(name, known, "hole")

    def check_replacement(self, replacement: Snippet) -> None:
        self._check_holes(replacement.names)
        if replacement.is_expression != self.model.is_expression:
            raise CppRewriteError(
                "match and its replacement must both be expressions, or both statements with a `;`"
            )
        runs = {hole_name(hole) for hole in self.model.holes if is_run(hole)}
        for hole in replacement.holes:
            if is_run(hole) != (hole_name(hole) in runs):
                raise CppRewriteError(f"${hole_name(hole)} must have `...` everywhere or nowhere")

    def _plan_for_second_run(self, replacement: Snippet) -> None:
        again = [found for top in replacement.nodes for found, _ in self.form.find_all(top)]
        if not again:
            return
        top, has_conditions = replacement.nodes[0], "where" in self.table or bool(self.context)
        is_wrapper = len(replacement.nodes) == 1 and not matcher_of(top).matches(
            self.model.nodes[0]
        )
        if is_wrapper:
            self.finished = matcher_of(top)
        elif not has_conditions:
            raise CppRewriteError(
                "the replacement matches the pattern again, so the rule would never finish; "
                "add a condition that it no longer meets"
            )

    def holds_at(self, node: Node, facts: Facts) -> bool:
        context, function = self.context, node.enclosing("function_definition")
        name = shapes.function_name(function) if function else ""
        runs_on = "device" if facts.on_device(node) else "host"
        in_loop = node.enclosing(*shapes.LOOPS) is not None
        return (
            context.get("runs-on", runs_on) == runs_on
            and context.get("in-loop", in_loop) == in_loop
            and re.fullmatch(context.get("function", ".*"), name) is not None
            and all(
                any(map(matcher.matches, node.ancestors())) == (key == "inside")
                for key, matcher in self.surroundings.items()
            )
            and not (self.finished and any(map(self.finished.matches, (node, *node.ancestors()))))
        )


def _meets(conditions: Table, node: Node, facts: Facts) -> bool | None:
    """Whether a hole's node meets its `where` conditions; None if its type is unknown."""
    is_type = node.kind == "type_descriptor" or node.role == "type"
    type_ = facts.typer.written_type(node) if is_type else facts.type_of(node)
    subjects = {"text": shapes.one_line(node.text), "type": str(type_)}
    for key in ("text", "not-text", "type", "not-type"):
        if key in conditions:
            if key.endswith("type") and not type_.is_known:
                return None
            found = re.fullmatch(conditions[key], subjects[key.removeprefix("not-")])
            if (found is None) != key.startswith("not-"):
                return False
    for trait in conditions.get("is", ()):
        if not _TRAITS[trait](facts, node):
            return False if type_.is_known or trait in ("literal", "name", "pure") else None
    return True


class _PatternRule(Codemod):
    default = True
    compiled: _Pattern

    def check(self, node: Node, holes: dict[str, Node]) -> None:
        table = self.compiled.table
        if not self.compiled.holds_at(node, self.facts):
            return
        verdicts = {
            name: _meets(conditions, holes[name], self.facts)
            for name, conditions in table.get("where", {}).items()
        }
        if False in verdicts.values():
            return
        if unknown := [name for name, verdict in verdicts.items() if verdict is None]:
            self.skip(node, f"the type of {shapes.quoted(holes[unknown[0]])} is unknown")
            return
        message = f"{shapes.quoted(node)} matches `{shapes.one_line(table['match'])}`"
        if "message" in table:
            message = HOLE.sub(lambda m: shapes.one_line(holes[m[1]].code, 70), table["message"])
        has_fix = "replace" in table or "template" in table
        self.report(node, message, (lambda: self._fix(node, holes)) if has_fix else None)

    def _fix(self, node: Node, holes: dict[str, Node]) -> Fix:
        table, fix = self.compiled.table, FixBuilder()
        text, replacement = table.get("replace", ""), self.compiled.replacement
        if replacement is None:
            types = {name: str(self.facts.type_of(value)) for name, value in holes.items()}
            codes = {name: shapes.one_line(value.code) for name, value in holes.items()}
            text = self.render(table["template"], type=types, text=codes)
            try:
                replacement = Snippet(text)
                self.compiled.check_replacement(replacement)
            except CppRewriteError as error:
                raise CppRewriteError(f"template {table['template']}.j2: {error}") from error
        for name, value in holes.items():
            uses = (self.compiled.model.names.count(name), replacement.names.count(name))
            if uses[0] != uses[1] and has_effects(value):
                raise CannotFix(f"{shapes.quoted(value)} would run {uses[1]} times, not {uses[0]}")
        substitute(fix, node, text, **holes)
        for header in table.get("includes", ()):
            fix.include(self.file, header)
        if table.get("fix") != "safe":
            fix.needs_review("the pattern is not marked safe")
        if not text.strip():
            return fix.build("delete the statement")
        shown = HOLE.sub(lambda hole: holes[hole[1]].code if hole[1] in holes else hole[0], text)
        return fix.build(f"rewrite as `{shapes.one_line(shown, 70)}`")


@cache
def _rule_of(table_json: str) -> type[Codemod]:
    table = json.loads(table_json)
    compiled = _Pattern(table)

    @on(compiled.form)
    def visit(self: _PatternRule, node: Node, /, **holes: Node) -> None:
        self.check(node, holes)

    example = "".join(
        f"\n\n{title}:\n\n    " + table[key].strip().replace("\n", "\n    ")
        for title, key in (("Matches", "match"), ("Becomes", "replace"))
        if key in table
    )
    summary = table.get("doc") or table.get("message") or "A pattern rule of this project."
    members = {
        "__doc__": summary.strip() + example,
        "name": table["name"],
        "group": table.get("group", Codemod.group),
        "compiled": compiled,
        "visit": visit,
    }
    return type("PatternRule", (_PatternRule,), members)


def pattern_rules(tables: Sequence[Table]) -> list[type[Codemod]]:
    rules = []
    for number, table in enumerate(tables, 1):
        try:
            plain = json.dumps(table, default=lambda v: dict(v) if isinstance(v, Mapping) else None)
            rules.append(_rule_of(plain))
        except CppRewriteError as error:
            name = table.get("name") if isinstance(table, Mapping) else None
            raise CppRewriteError(f"pattern {repr(name) if name else number}: {error}") from error
    return rules
