"""Shows the sites that have one cause as one finding."""

from dataclasses import replace

from cpprewrite.engine.results import CONFIDENCES, Covered, Finding, Related, Span


def key_of(finding: Finding) -> Covered:
    return Covered(finding.rule, Span(finding.path, finding.start, finding.end))


def merged_by_cause(findings: list[Finding]) -> list[Finding]:
    """Merges the findings with one cause into the first-ranked one, as its related lines."""
    shown = {key: finding for finding in findings for key in finding.covers}
    shown |= {key_of(finding): finding for finding in findings}
    own = set(map(key_of, findings))
    members = {key_of(each): [key for key in each.alike if key in own] for each in findings}
    heads = {key: key_of(finding) for finding in findings for key in finding.alike}

    def head_of(key: Covered) -> Covered:
        while key in heads:
            key = heads[key]
        return key

    for finding in findings:
        key = key_of(finding)
        for cause in (head_of(key_of(shown[each])) for each in finding.follows if each in shown):
            if key not in heads and cause != key:
                heads[key] = cause
                members[cause].append(key)

    def with_members(finding: Finding) -> Finding:
        related, alike = list(finding.related), list(finding.alike)
        confidence = finding.confidence
        for member in (with_members(shown[key]) for key in members[key_of(finding)]):
            confidence = min(confidence, member.confidence, key=CONFIDENCES.index)
            related += [Related(member.path, member.line, f"also, {member.message}")]
            related += member.related
            alike += [key_of(member), *member.alike]
        if not alike:
            return finding
        return replace(
            finding,
            confidence=confidence,
            related=tuple(dict.fromkeys(related)),
            alike=tuple(dict.fromkeys(alike)),
        )

    return [with_members(each) for each in findings if key_of(each) not in heads]
