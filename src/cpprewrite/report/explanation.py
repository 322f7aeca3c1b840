"""The text of `explain FILE:LINE`, and of what an editor shows for a value."""

from collections.abc import Callable, Iterator

from cpprewrite.engine.analysis.explanation import Explanation, SiteFacts
from cpprewrite.engine.analysis.single_file import FindingStatus
from cpprewrite.engine.analysis.values import ValueFacts
from cpprewrite.engine.results import Finding, Witness
from cpprewrite.report.terminal import printable
from cpprewrite.report.witnesses import witness_text

Detail = tuple[str, str]


def witness_details(witness: Witness | None, operator: str | None = None) -> Iterator[Detail]:
    if witness:
        yield "witness", f"`{operator}` with " * bool(operator) + witness_text(witness)
        yield from (("assumes", each) for each in witness.assumes)


def finding_details(finding: Finding) -> Iterator[Detail]:
    yield from witness_details(finding.witness, finding.operator)
    if finding.unknown:
        yield "unknown", finding.unknown
    if finding.breaks_when and not finding.witness:
        yield "breaks", finding.breaks_when


def value_heading(value: ValueFacts) -> str:
    return f"`{value.code}` is " + (f"`{value.type}`" if value.type else "of a type out of view")


def value_details(value: ValueFacts, shown: Callable[[str], str] = str) -> Iterator[Detail]:
    yield "bounds", _bounds(value)
    if value.formula not in (f"`{value.code}`", f"`{value.low}`"):
        yield "is", value.formula
    if value.conditions:
        yield "where", ", ".join(value.conditions)
    for origin in value.origins:
        is_tighter = origin.high is not None and (value.high is None or origin.high < value.high)
        text = f"{origin.formula} in `{origin.function}` ({shown(origin.path)}:{origin.line})"
        if is_tighter and origin.formula != f"`{origin.high}`":
            text += f", at most {origin.high:,}"
        yield "from", text + f", where {', '.join(origin.conditions)}" * bool(origin.conditions)
    yield from (("assumed", each) for each in value.assumes)


def _bounds(value: ValueFacts) -> str:
    low, high = value.low, value.high
    if low is None:
        text = "none known" if high is None else f"at most {high:,}"
    elif high is None:
        text = f"{low:,} or more"
    else:
        text = f"exactly {low:,}" if low == high else f"{low:,} to {high:,}"
    is_past = (
        value.limit is not None and value.limit < 2**32 and (high is None or high > value.limit)
    )
    return text + ", which is past its type" * is_past


def explanation_text(found: Explanation, shown: Callable[[str], str]) -> str:
    """The explanation as text. `shown` gives the name to print for a path."""
    lines = [f"{shown(found.path)}:{found.line}: {_outcome(found)}", f"    {found.text}"]
    for heading, details in _sections(found, shown):
        lines += ["", heading, *(f"{label + ':':>11} {text}" for label, text in details)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _outcome(found: Explanation) -> str:
    if found.left_out:
        return f"not reported: the file is left out ({found.left_out}) unless PATHS names it"
    if not found.is_parsed and not found.findings:
        return "not reported: this code does not parse"
    if any(each.shows for each in found.findings):
        return "reported" + ", as a related line of another finding" * bool(found.part_of)
    for each in found.findings:
        return f"not reported: {'it goes with another finding' if each.cause else each.hidden}"
    breaking = [site for site in found.sites if not site.reason]
    if off := [site.rule for site in breaking if not site.is_rule_on]:
        return f"not reported: the rule {off[0]} is off"
    if found.part_of:
        return "not reported on its own: it goes with another finding"
    if breaking:
        return "not reported on its own: the finding is where its value is declared or spelled"
    if found.sites and all(site.is_proved for site in found.sites):
        return "not reported: it is proved to fit"
    if found.sites or found.skipped:
        return "not reported: it is left alone"
    if found.named_by:
        return "not reported, but another finding names it"
    return "not reported: nothing here narrows a value or makes a 32-bit size grow"


def _sections(
    found: Explanation, shown: Callable[[str], str]
) -> Iterator[tuple[str, list[Detail]]]:
    def place(finding: Finding) -> str:
        return f"{shown(finding.path)}:{finding.line}"

    def status(each: FindingStatus) -> Iterator[Detail]:
        if each.cause:
            yield "hidden", f"by its cause at {place(each.cause)}: {each.cause.message}"
        if each.hidden:
            yield "hidden", each.hidden
        yield from finding_details(each.finding)
        for note in each.finding.trace:
            if (note.path, note.line) != (found.path, found.line):
                yield "trace", f"{note.message} ({shown(note.path)}:{note.line})"

    for each in found.findings:
        finding = each.finding
        doubt = f" [{finding.confidence} confidence]" * (finding.confidence != "high")
        yield f"{finding.rule}: {finding.message}{doubt}", list(status(each))
    for each in found.part_of:
        finding = each.finding
        details = [] if found.findings else list(status(each))
        yield f"Goes with {place(finding)}: {finding.rule}: {finding.message}", details
    for finding in found.named_by:
        yield f"Named by {place(finding)}: {finding.rule}: {finding.message}", []
    told = {(each.finding.rule, each.finding.witness) for each in found.findings}
    for site in found.sites:
        if site.reason or (site.rule, site.witness) not in told:
            need = "must fit its type" if site.limit is None else f"must not pass {site.limit:,}"
            rule = f" ({site.rule})" * bool(site.rule)
            yield f"`{site.code}` {need}{rule}", list(_site_details(site))
    for skipped in found.skipped:
        yield skipped.rule, [("skipped", skipped.reason)]
    for value in found.values:
        yield value_heading(value), list(value_details(value, shown))


def _site_details(site: SiteFacts) -> Iterator[Detail]:
    if site.reason:
        yield "proved" if site.is_proved else "skipped", site.reason
    for proof in site.proofs:
        if proof.conditions:
            given = ", ".join(proof.conditions)
            yield "proof", f"in `{proof.function}` it is `{proof.formula}`, and {given}"
        elif proof.formula != site.code:
            yield "proof", f"in `{proof.function}` it is `{proof.formula}`"
    yield from witness_details(site.witness)
    if site.unknown:
        yield "unknown", site.unknown
