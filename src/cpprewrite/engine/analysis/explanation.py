"""Why a line is or is not reported."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cpprewrite.engine.analysis.causes import key_of, merged_by_cause
from cpprewrite.engine.analysis.inspection import span_at
from cpprewrite.engine.analysis.live_tree import LiveTree
from cpprewrite.engine.analysis.single_file import (
    FindingStatus,
    LiveSuppression,
    causes_elsewhere,
    findings_in,
    functions_at,
)
from cpprewrite.engine.analysis.values import NAMES, ValueFacts, Values, spelled, spelled_conditions
from cpprewrite.engine.results import Finding, Skipped, Witness
from cpprewrite.engine.rules.hazards import OverflowCodemod
from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.graph.body import Body, Site
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.claims import SiteClaims
from cpprewrite.semantics.hazards.findings import Hazards
from cpprewrite.semantics.hazards.judging import Claim, Verdict
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_VALUES = 12
_MAX_PROOFS = 4


@dataclass(frozen=True)
class Proof:
    """The `conditions` that keep `formula` within the limit, in the terms of `function`."""

    function: str
    formula: str
    conditions: tuple[str, ...]


@dataclass(frozen=True)
class SiteFacts:
    """Code that is right only while it stays within `limit`. Without a `reason` it can break."""

    code: str
    rule: str
    is_rule_on: bool
    limit: int | None
    reason: str
    is_proved: bool
    proofs: tuple[Proof, ...]
    witness: Witness | None
    unknown: str


@dataclass
class Explanation:
    """All that `explain` says of one line.

    `part_of` has the findings elsewhere that this line's are shown with.
    `named_by` has those that list it as a related line or a step of their trace.
    """

    path: str
    line: int
    text: str
    left_out: str
    is_parsed: bool
    findings: list[FindingStatus] = field(default_factory=list)
    part_of: list[FindingStatus] = field(default_factory=list)
    named_by: list[Finding] = field(default_factory=list)
    sites: list[SiteFacts] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    values: list[ValueFacts] = field(default_factory=list)


def explain_line(tree: LiveTree, path: str, line: int, column: int | None) -> Explanation:
    """Explains a line. With a column, the only value listed is the one that stands there."""
    left_out = tree.why_left_out(path)
    tree.set_overlay(path, tree.project.read(path))
    with tree.facts(path) as (file, facts):
        start, end = span_at(file, line, None)
        found = Explanation(path, line, file.text(start, end), left_out, file.is_parsed(start, end))
        values = facts.provider(Values)
        if column is None:
            found.values = _values_within(values, file, start, end)
        elif value := values.at(file, span_at(file, line, column)[0]):
            found.values = [value]
        report = findings_in(tree, file, facts)
        if found.is_parsed:
            on = {rule.name for rule in tree.rules}
            found.sites = list(dict.fromkeys(_sites_within(file, facts, start, end, on)))
        judged = {rule.name for rule in tree.rules if issubclass(rule, OverflowCodemod)}
        found.skipped = [s for s in report.skipped if s.line == line and s.rule not in judged]
        here = [each for each in report.findings if _is_on(each, file, line)]
        causes = causes_elsewhere(tree, file, facts, here)
        statuses = LiveSuppression(tree, tree.settings).statuses(file, report.findings + causes)
    found.findings = [each for each in statuses if each.finding in here]
    keys = set(map(key_of, here))
    merged = merged_by_cause([each.finding for each in statuses if each.shows])
    heads = {key_of(each) for each in merged if not keys.isdisjoint(each.alike)}
    for other in (each for each in statuses if each.finding not in here):
        finding = other.finding
        folded = (span for _, span in finding.covers if span.path == path and not here)
        if key_of(finding) in heads or any(
            span.start < end and start < span.end and "{" not in file.code[span.start : start]
            for span in folded
        ):
            found.part_of.append(other)
        elif other.shows and not here and _names(finding, found):
            found.named_by.append(finding)
    return found


def _is_on(finding: Finding, file: SourceFile, line: int) -> bool:
    """Whether the finding is on `line`: any line of a wrapped statement, but no loop body."""
    head = file.code[finding.start : finding.end].partition("{")[0]
    return finding.line <= line <= finding.line + head.count("\n")


def _names(finding: Finding, place: Explanation) -> bool:
    notes = (*finding.related, *finding.trace)
    return any((note.path, note.line) == (place.path, place.line) for note in notes)


def _values_within(values: Values, file: SourceFile, start: int, end: int) -> list[ValueFacts]:
    found: dict[str, ValueFacts] = {}
    for node in file.find(NAMES | {"call_expression"}):
        is_whole = node.role not in ("function", "argument", "scope", "name")
        is_new = start <= node.start < end and is_whole and node.code not in found
        if is_new and file.is_parsed(node.start, node.end) and (value := values.of(node)):
            found[node.code] = value
        if node.start >= end or len(found) == _MAX_VALUES:
            break
    return list(found.values())


def _sites_within(
    file: SourceFile, facts: Facts, start: int, end: int, rules: set[str]
) -> Iterator[SiteFacts]:
    program, hazards = facts.provider(Program), facts.provider(Hazards)
    bodies: list[Body | None] = [*map(program.body, functions_at(file, start, end))]
    for body in filter(None, bodies or [program.body_around(file.node_at(start))]):
        for site in body.sites:
            node, macro = program.expansions.spelling(site.counter or site.node)
            is_here = node.file is file and node.start < end and start < _head_end(node)
            if is_here and facts.provider(SiteClaims).of(body, site):
                claim, verdict = hazards.verdicts(body, site)
                code = shapes.one_line((site.counter or site.node).code if macro else node.code, 80)
                if verdict.is_hazard or site.term.op != "constant":
                    yield _site_facts(facts, body, site, code, claim, verdict, rules)


def _head_end(node: Node) -> int:
    return node.start + len(node.code.partition("{")[0] or node.code)


def _site_facts(
    facts: Facts,
    body: Body,
    site: Site,
    code: str,
    claim: Claim | None,
    verdict: Verdict,
    rules: set[str],
) -> SiteFacts:
    goal = verdict.context.goal if verdict.context else claim.goal if claim else None
    proofs = _proofs(facts, claim.goal, body, {body}) if claim and verdict.is_proved else ()
    return SiteFacts(
        code,
        claim.fault.rule if claim else "",
        claim is None or claim.fault.rule in rules,
        (goal.limit if goal else site.limit).number,
        verdict.reason,
        verdict.is_proved,
        tuple(dict.fromkeys(proofs))[:_MAX_PROOFS],
        verdict.witness,
        verdict.unknown,
    )


def _proofs(facts: Facts, goal: Goal, body: Body, seen: set[Body]) -> Iterator[Proof]:
    """A proof at each function where the goal first holds, with only the conditions it needs."""
    if is_proved(goal):
        for condition in goal.conditions:
            rest = goal._replace(conditions=tuple(c for c in goal.conditions if c != condition))
            goal = rest if is_proved(rest) else goal
        conditions = spelled_conditions(goal, all_of_them=True)
        yield Proof(shapes.function_name(body.function), spelled(goal.term), conditions)
        return
    for caller in facts.provider(Program).callers(body):
        outer = facts.provider(Obligations).lifted(goal, body, caller)
        if caller.body not in seen:
            seen.add(caller.body)
            yield from _proofs(facts, outer, caller.body, seen)
