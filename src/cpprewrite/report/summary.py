"""The few lines that close a run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from cpprewrite.engine.results import (
    REASONS,
    VERDICTS,
    Finding,
    KernelCost,
    Operator,
    Report,
    Rewrite,
    Withdrawn,
)

_FILES_NAMED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("x") else "s")


def _by_safety(findings: Sequence[Finding]) -> Counter[str | None]:
    return Counter(finding.fix.safety if finding.fix else None for finding in findings)


def gap_warnings(report: Report) -> Iterator[str]:
    """Warnings about all that was not analysed, so that a clean result means clean."""
    yield from (f"warning: {note}" for note in report.notes)
    for gap in report.unparsed:
        if gap.reason:
            yield f"warning: {gap.path} was not analysed: {gap.reason}"
    if parts := [gap for gap in report.unparsed if not gap.reason]:
        lines: Counter[str] = Counter()
        for gap in parts:
            lines[gap.path] += gap.end_line - gap.line + 1
        named = ", ".join(path for path, _ in lines.most_common(_FILES_NAMED))
        yield (
            f"warning: {counted(lines.total(), 'line')} in {counted(len(lines), 'file')} did not "
            f"parse ({named}{', ...' * (len(lines) > _FILES_NAMED)}); "
            "`check --show-skipped` lists them"
        )


def left_out_summary(left_out: Mapping[str, str]) -> Iterator[str]:
    if left_out:
        counts = ", ".join(f"{n:,} {reason}" for reason, n in Counter(left_out.values()).items())
        yield f"Left out {counted(len(left_out), 'file')} ({counts})."


def _hidden(report: Report) -> Iterator[str]:
    counts = Counter(skipped.reason for skipped in report.skipped)
    if parts := [f"{counts[reason]:,} {reason}" for reason in REASONS if counts[reason]]:
        yield f"Findings hidden: {', '.join(parts)}."


def _coverage(report: Report) -> str:
    missed = sum(bool(gap.reason) for gap in report.unparsed)
    return f"{counted(report.files_checked, 'file')} checked" + f", {missed:,} not" * bool(missed)


def check_summary(report: Report) -> Iterator[str]:
    yield from gap_warnings(report)
    yield from _hidden(report)
    checked = _coverage(report)
    if not report.findings:
        yield f"No findings; {checked}."
        return
    files = counted(len({finding.path for finding in report.findings}), "file")
    yield f"{counted(len(report.findings), 'finding')} in {files}; {checked}."
    certain = sum(finding.confidence == "high" for finding in report.findings)
    if 0 < certain < len(report.findings):
        yield f"  {certain:,} of high confidence: `--min-confidence high` shows only those"
    safety = _by_safety(report.findings)
    if safety["safe"]:
        yield f"  {safety['safe']:,} with a safe fix: `diff` shows them, `apply` makes them"
    if safety["review"]:
        yield f"  {safety['review']:,} with a fix to review: add `--fixes all` to `diff` or `apply`"
    if safety[None]:
        yield f"  {safety[None]:,} with no automatic fix"


def operators_summary(operators: Sequence[Operator], files: int) -> Iterator[str]:
    if not operators:
        yield f"No operator is defined in the {counted(files, 'file')} checked."
        return
    counts: Counter[str] = Counter(operator.verdict for operator in operators)
    parts = [f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]]
    yield f"{counted(len(operators), 'operator')}: {', '.join(parts)}."
    if counts["breaks"]:
        yield "  `check` shows each site that breaks, `diff` the fixes"


def _kernel_cost(cost: KernelCost) -> str:
    text = f"{cost.path}: {cost.kernel}: {cost.registers[0]} -> {cost.registers[1]} registers"
    spills = f", {cost.spill_bytes[0]} -> {cost.spill_bytes[1]} bytes spilled"
    code = "identical" if cost.is_identical else "different"
    return f"{text}{spills * any(cost.spill_bytes)}, {code} machine code"


def _withdrawal(withdrawn: Withdrawn) -> str:
    finding = withdrawn.finding
    return f"Withdrew the {finding.rule} fix at {finding.path}:{finding.line}: {withdrawn.reason}"


def rewrite_summary(result: Rewrite, fixes: str, *, written: bool) -> Iterator[str]:
    yield from gap_warnings(result.report)
    yield from _hidden(result.report)
    if result.changes:
        review = sum(applied.fix.safety == "review" for applied in result.applied)
        yield (
            f"{'Made' if written else 'Would make'} {counted(len(result.applied), 'fix')} in "
            f"{counted(len(result.changes), 'file')}"
            + (f" ({review:,} to review)." if review else ".")
        )
    else:
        yield f"Nothing to change; {_coverage(result.report)}."
    for verdict, number in Counter(a.verification for a in result.applied).most_common():
        yield f"  {number:,} {verdict}"
    for change in result.changes:
        if change.before is None:
            yield f"{change.path} is new: add it to any list of the files that you ship."
    left = _by_safety(result.remaining)
    if left["review"] and fixes != "all":
        yield f"Left out {counted(left['review'], 'fix')} to review: add `--fixes all`."
    if left[None]:
        yield f"{counted(left[None], 'finding')} with no automatic fix: `check` says why."
    yield from dict.fromkeys(map(_withdrawal, result.withdrawn))
    if result.kernel_costs:
        yield "Cost of the changed kernels:"
        yield from (f"  {_kernel_cost(cost)}" for cost in result.kernel_costs)
    yield from (f"note: {note}" for note in result.notes)
