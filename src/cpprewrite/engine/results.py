"""What a run produces. Reports and version control know the engine by these alone."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cpprewrite.rewrite.edits.fix import Fix as Fix
from cpprewrite.rewrite.edits.fix import Span as Span
from cpprewrite.semantics.results import Operator as Operator
from cpprewrite.semantics.results import Witness as Witness
from cpprewrite.semantics.results import size_text as size_text

Confidence = Literal["high", "medium", "low"]
CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")
OVERFLOW_RULES = ("narrowing", "product-overflow", "thread-index", "loop-counter", "launch-dims")
# Of an operator, worst first.
VERDICTS = ("breaks", "unknown", "guarded", "safe")

# Why a finding is hidden.
NOLINT = "silenced by NOLINT"
IN_BASELINE = "in the baseline"
UNCERTAIN = "below the minimum confidence"
UNCHANGED = "on an unchanged line"
REASONS = (NOLINT, IN_BASELINE, UNCERTAIN, UNCHANGED)


@dataclass(frozen=True, slots=True)
class Related:
    path: str
    line: int
    message: str


class Covered(NamedTuple):
    rule: str
    span: Span


@dataclass(frozen=True, slots=True)
class Finding:
    """`related` holds what makes the value 32-bit; `trace` leads from the size to this site.

    `start` and `end` are byte offsets; lines and columns count from 1. `witness` is an input to
    `operator` that breaks the site; where there is none, `unknown` says what is missing. `covers`
    has the axes that feed it and the sites that it feeds. `alike` has the other sites in its
    function that the same sizes break: a report shows them with it, but each has its own fix.
    One of the sites that it `follows` has to wrap before this one can, and is shown in its place.
    """

    rule: str
    path: str
    line: int
    column: int
    end_line: int
    start: int
    end: int
    message: str
    fix: Fix | None = None
    related: tuple[Related, ...] = ()
    confidence: Confidence = "high"
    breaks_when: str = ""
    trace: tuple[Related, ...] = ()
    operator: str | None = None
    witness: Witness | None = None
    unknown: str = ""
    covers: tuple[Covered, ...] = ()
    alike: tuple[Covered, ...] = ()
    follows: tuple[Covered, ...] = ()


@dataclass(frozen=True, slots=True)
class Skipped:
    rule: str
    path: str
    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Unparsed:
    """Lines that were not analysed. `reason` is set when that is the whole file."""

    path: str
    line: int
    end_line: int
    reason: str = ""


@dataclass
class Report:
    """`notes` are warnings about the run as a whole."""

    findings: list[Finding] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unparsed: list[Unparsed] = field(default_factory=list)
    files_checked: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FileChange:
    """`before` is None for a new file."""

    path: str
    before: bytes | None
    after: bytes


@dataclass(frozen=True)
class AppliedFix:
    """Offsets and lines in `finding` are those of the text that its pass began with."""

    finding: Finding
    fix: Fix
    pass_number: int
    verification: str = "not verified"


@dataclass(frozen=True)
class Withdrawn:
    finding: Finding
    reason: str


@dataclass(frozen=True)
class KernelCost:
    """What a changed kernel needs of the GPU, as (before, after).

    `is_identical` says that its machine code is the same, byte for byte.
    """

    path: str
    kernel: str
    registers: tuple[int, int]
    spill_bytes: tuple[int, int]
    is_identical: bool = False


@dataclass
class Rewrite:
    """`report` is what was found before any edit; `remaining` is what the edits left."""

    report: Report
    profile: str
    changes: list[FileChange] = field(default_factory=list)
    applied: list[AppliedFix] = field(default_factory=list)
    withdrawn: list[Withdrawn] = field(default_factory=list)
    remaining: list[Finding] = field(default_factory=list)
    kernel_costs: list[KernelCost] = field(default_factory=list)
    # Things that the user should know of the run as a whole.
    notes: list[str] = field(default_factory=list)
