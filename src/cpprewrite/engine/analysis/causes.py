"""Shows the sites that have one cause as one finding."""

from collections import defaultdict
from dataclasses import replace

from cpprewrite.engine.results import CONFIDENCES, Covered, Finding, Related, Span


def key_of(finding: Finding) -> Covered:
    return Covered(finding.rule, Span(finding.path, finding.start, finding.end))


def merged_by_cause(findings: list[Finding]) -> list[Finding]:
    """Merges the findings with one cause into the first-ranked one, as its related lines."""
    by_key = {key_of(finding): finding for finding in findings}
    heads = _heads(findings)
    members = defaultdict(list)
    for key, head in heads.items():
        if key in by_key:
            members[head].append(by_key[key])

    def with_members(finding: Finding) -> Finding:
        own = [with_members(each) for each in members[key_of(finding)]]
        return _joined(finding, own) if own else finding

    return [with_members(each) for each in findings if key_of(each) not in heads]


def _heads(findings: list[Finding]) -> dict[Covered, Covered]:
    """For each site that is shown with another, that other."""
    heads = {key: key_of(finding) for finding in findings for key in finding.alike}
    shown_as = {key: key_of(finding) for finding in findings for key in finding.covers}
    shown_as |= {key: key for key in map(key_of, findings)}
    for finding in findings:
        for cause in filter(None, map(shown_as.get, finding.follows)):
            while cause in heads:
                cause = heads[cause]
            if cause != key_of(finding):
                heads.setdefault(key_of(finding), cause)
    return heads


def _joined(finding: Finding, members: list[Finding]) -> Finding:
    related, alike = list(finding.related), list(finding.alike)
    for member in members:
        related += [Related(member.path, member.line, f"also, {member.message}"), *member.related]
        alike += [key_of(member), *member.alike]
    return replace(
        finding,
        confidence=min((each.confidence for each in (finding, *members)), key=CONFIDENCES.index),
        related=tuple(dict.fromkeys(related)),
        alike=tuple(dict.fromkeys(alike)),
    )
