"""A witness in words, and the order in which findings matter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cpprewrite.engine.results import CONFIDENCES, Finding, Witness, size_text


def values_text(witness: Witness, quote: str = "") -> str:
    return ", ".join(f"{quote}{name}{quote} = {value:,}" for name, value in witness.values)


def witness_text(witness: Witness, quote: str = "") -> str:
    """A witness as text: `rows = 46,341, cols = 46,341 (8 GiB)`. `quote` goes round names."""
    size = f" ({size_text(witness.bytes)})" * bool(witness.bytes)
    return (values_text(witness, quote) or "any input that reaches it") + size


def evidence(finding: Finding) -> Iterator[tuple[str, str]]:
    """Labelled phrases: the witness and what it assumes, or else what is unknown."""
    if witness := finding.witness:
        yield "witness", witness_text(witness)
        if witness.assumes:
            yield "assumes", "; ".join(witness.assumes)
    elif finding.unknown:
        yield "unknown", finding.unknown


def evidence_lines(finding: Finding) -> list[str]:
    """The operator and the evidence as lines, for a message that has no heading."""
    lines = [f"Operator: {finding.operator}"] * bool(finding.operator)
    return lines + [f"{label.capitalize()}: {text}" for label, text in evidence(finding)]


def severity(finding: Finding) -> tuple[int, ...]:
    """A sort key, worst first. Witnesses of much the same size tie, and keep source order."""
    confidence = CONFIDENCES.index(finding.confidence)
    if witness := finding.witness:
        return 0, confidence, witness.is_unusual, witness.bytes.bit_length()
    return (1, confidence) if finding.unknown else (2,)


def by_operator(findings: Iterable[Finding]) -> dict[str | None, list[Finding]]:
    """Groups findings by operator, worst first. Those with no operator come last."""
    groups: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=severity):
        groups[finding.operator].append(finding)
    return {name: groups[name] for name in sorted(groups, key=lambda name: name is None)}
