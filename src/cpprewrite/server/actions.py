"""What can be done about a finding: its fix, its operator's guard, or a suppression."""

import os.path
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cpprewrite.engine.analysis.causes import key_of
from cpprewrite.engine.analysis.live_tree import LiveTree
from cpprewrite.engine.analysis.single_file import focus_on, functions_at
from cpprewrite.engine.fixing.formatting import format_edits
from cpprewrite.engine.fixing.merging import EditSet
from cpprewrite.engine.results import FileChange, Finding, Fix
from cpprewrite.engine.rules.codemod import Codemod, Place, run_codemods
from cpprewrite.engine.verification.draft import changed_paths, opened, with_fixes
from cpprewrite.engine.verification.screening import new_file_obstacle, parse_breakers
from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.guarding.guards import guard_for
from cpprewrite.rewrite.kernels.remedies import Remedies
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Program
from cpprewrite.syntax.tree import Node, SourceFile

Kind = Literal["fix", "guard", "silence"]

_NEXT_LINE = re.compile(rb"\s*//\s*NOLINTNEXTLINE\([^)]*(?=\))")


@dataclass(frozen=True)
class Action:
    """A code action. One with an `obstacle` cannot be taken, and has no `changes`."""

    kind: Kind
    summary: str
    finding: Finding | None
    changes: list[FileChange] = field(default_factory=list)
    needs_review: bool = False
    obstacle: str = ""


def actions_for(tree: LiveTree, path: str, findings: list[Finding], offset: int) -> list[Action]:
    """Builds the fixes of these findings and no others, and the guard of the operator there."""
    found = [*_fixes(tree, path, findings, "fix", tree.settings.options)]
    guarding = {**tree.settings.options, "strategy": "guard", "strategies": {}}
    found += _fixes(tree, path, [each for each in findings if each.witness], "guard", guarding)
    found += _operator_guard(tree, path, offset)
    found += filter(None, (_suppression(tree.project.parse(path), each) for each in findings))
    # Findings often share a fix, and the config may make the guard the fix.
    distinct: dict[object, Action] = {}
    for action in found:
        distinct.setdefault(tuple(action.changes) or action.summary, action)
    return list(distinct.values())


def _function_headed_at(file: SourceFile, offset: int) -> Node | None:
    """The function whose signature holds the offset."""
    for function in functions_at(file, offset, offset):
        if (body := function.field("body")) and offset <= body.start:
            return function
    return None


def _operator_guard(tree: LiveTree, path: str, offset: int) -> list[Action]:
    with tree.facts(path) as (file, facts):
        function = _function_headed_at(file, offset)
        if function is None or facts.on_device(function):
            return []
        program = facts.provider(Program)
        is_registered = facts.provider(Entries).name_of(function)
        if not is_registered and any(program.callers(program.body(function))):
            return []
        # This passes the config's options on to the writer of checks.
        Remedies(facts, tree.settings.options)
        try:
            fix = guard_for(function, facts)
        except CannotFix:
            return []
    return [_made(tree, Action("guard", fix.summary, None), [fix])]


def _fixing_only(rule: type[Codemod], spans: Collection[tuple[int, int]]) -> type[Codemod]:
    def report(self: Codemod, place: Place, message: str, fix: Any = None, **rest: Any) -> None:
        span = (place.start, place.end) if isinstance(place, Node) else place
        rule.report(self, place, message, fix if span in spans else None, **rest)

    return type(rule.__name__, (rule,), {"report": report})


def _fixes(
    tree: LiveTree, path: str, findings: list[Finding], kind: Kind, options: Mapping[str, Any]
) -> Iterator[Action]:
    if not findings:
        return
    sites = {finding: (key_of(finding), *finding.alike) for finding in findings}
    spans = {(span.start, span.end) for keys in sites.values() for _, span in keys}
    with tree.facts(path) as (file, facts):
        around = [functions_at(file, *span) for span in spans]
        if all(around):
            focus_on(facts, {function for functions in around for function in functions})
        rules = [_fixing_only(rule, spans) for rule in tree.rules]
        built = {key_of(each): each for each in run_codemods(rules, file, facts, options).findings}
    for finding, keys in sites.items():
        again = [built[key] for key in keys if key in built]
        if fixes := [each.fix for each in again if each.fix]:
            yield _made(tree, Action(kind, fixes[0].summary, finding), fixes)
        elif again and kind == "fix":
            yield Action(kind, finding.rule, finding, obstacle=again[0].message)


def _made(tree: LiveTree, action: Action, fixes: list[Fix]) -> Action:
    """The action with the changes that `fixes` make, screened and formatted as by `apply`."""
    root, merged, chosen = tree.settings.root, EditSet(), []
    for fix in fixes:
        if merged.admits(fix):
            merged.add(fix)
            chosen.append(fix)
    draft = opened({}, chosen, tree.project.read)
    obstacles = [new_file_obstacle(fix, draft, root) for fix in chosen]
    obstacles += parse_breakers(chosen, draft, tree.project.profile.dialect).values()
    if obstacle := next(filter(None, obstacles), ""):
        return replace(action, obstacle=obstacle)

    def absent(fix: Fix) -> tuple[tuple[str, bytes], ...]:
        new = (each for each in fix.new_files if each[0] not in tree.project.texts)
        return tuple(each for each in new if not os.path.lexists(root / each[0]))

    draft = with_fixes(draft, [replace(fix, new_files=absent(fix)) for fix in chosen])
    if tree.settings.format_edits:
        draft = format_edits(draft, tree.settings, [], lambda *_: None)
    changes = [
        FileChange(path, None if draft[path].is_new else draft[path].original, draft[path].text)
        for path in changed_paths(draft)
    ]
    is_safe = all(fix.safety == "safe" for fix in chosen)
    return replace(action, changes=changes, needs_review=not is_safe)


def _suppression(file: SourceFile, finding: Finding) -> Action | None:
    """The action that adds a NOLINT comment above the finding and each alike site."""
    data = file.data
    sites = {
        (file.line_start(span.start), rule) for rule, span in (key_of(finding), *finding.alike)
    }
    for start, rule in sorted(sites, reverse=True):
        above = file.line_start(max(start - 1, 0))
        literal = file.node_at(start).enclosing("raw_string_literal") or file.node_at(start)
        spans = [
            *file.comments,
            *[(literal.start, literal.end)] * literal.kind.endswith("_literal"),
        ]
        # A line of its own would cut a macro short, or land within a comment or a string.
        if data[above:start].rstrip().endswith(b"\\") or any(a < start < b for a, b in spans):
            return None
        if mark := _NEXT_LINE.match(data[above:start]):
            place, text = above + mark.end(), f", {rule}"
        else:
            line = file.text(start, data.find(b"\n", start) % (len(data) + 1))
            indent = line[: len(line) - len(line.lstrip(" \t"))]
            place, text = start, f"{indent}// NOLINTNEXTLINE({rule}){file.newline_at(start)}"
        data = data[:place] + text.encode() + data[place:]
    summary = f"add NOLINTNEXTLINE({finding.rule})"
    return Action("silence", summary, finding, [FileChange(file.path, file.data, data)])
