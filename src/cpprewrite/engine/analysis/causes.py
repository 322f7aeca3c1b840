"""Shows the sites that have one cause as one finding."""

from dataclasses import replace

from cpprewrite.engine.results import Covered, Finding, Related, Span


def key_of(finding: Finding) -> Covered:
    return Covered(finding.rule, Span(finding.path, finding.start, finding.end))


def merged_by_cause(findings: list[Finding]) -> list[Finding]:
    """Merges alike findings into the first-ranked one, as its related lines."""
    by_key = {key_of(finding): finding for finding in findings}
    members = {key for finding in findings for key in finding.alike}
    merged = []
    for finding in (each for each in findings if key_of(each) not in members):
        related = list(finding.related)
        for member in filter(None, map(by_key.get, finding.alike)):
            related += [
                Related(member.path, member.line, f"also, {member.message}"),
                *member.related,
            ]
        merged.append(
            replace(finding, related=tuple(dict.fromkeys(related))) if finding.alike else finding
        )
    return merged
