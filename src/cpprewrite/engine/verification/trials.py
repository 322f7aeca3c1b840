"""The jobs of verification. Each holds all it needs, so it can run on another machine."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cpprewrite.engine.verification.blame import Complaint, culprits
from cpprewrite.engine.verification.compilers import ERROR, Compile, Outcome, Problem
from cpprewrite.engine.verification.draft import Draft, Revision, originals, texts, with_fixes
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.rewrite.kernels.dispatch_header import MACRO
from cpprewrite.semantics.clang.build import Unit
from cpprewrite.syntax.edits import Edit

_MISSING_INCLUDE = re.compile(r"file not found|No such file or directory|cannot open source file")
_UNDECLARED = re.compile(r"undeclared|unknown type name|no (member|template|type) named")


class Fault(NamedTuple):
    """A new problem, placed in the original text so that it is the same in every draft."""

    path: str
    line: int
    kind: str


class NewProblem(NamedTuple):
    """A problem that the fixes added. `offset` is in the text that was compiled."""

    fault: Fault
    reason: str
    offset: int


@dataclass(frozen=True)
class Comparison:
    """A unit's outcomes before and after the fixes. `after` holds the probes that fired."""

    before: Outcome
    after: Outcome
    faults: Mapping[Fault, str]


@dataclass(frozen=True)
class Compare:
    """Compiles a unit before and after. `before` is given if an earlier job has found it."""

    unit: Unit
    draft: Draft
    probes: Mapping[str, Sequence[Edit]]
    before: Outcome | None
    probes_apart: bool

    def __call__(self, compile_: Compile) -> Comparison:
        before = self.before or compile_(self.unit, originals(self.draft))
        if before.trouble:
            return Comparison(before, before, {})
        probed = {**self.draft, **{p: self.draft[p].edited(e) for p, e in self.probes.items()}}
        seen = compile_(self.unit, texts(probed)) if self.probes else None
        if seen and not self.probes_apart and not new_problems(before, seen, probed):
            return Comparison(before, seen, {})
        # A probe can itself be out of place, so only the plain text can convict.
        after = compile_(self.unit, texts(self.draft))
        faults = {each.fault: each.reason for each in new_problems(before, after, self.draft)}
        return Comparison(before, replace(after, probes=(seen or after).probes), faults)


@dataclass(frozen=True)
class Blame:
    """Finds which of one pass's fixes bring `faults` about. A later pass may mend others."""

    unit: Unit
    draft: Draft
    fixes: Sequence[Fix]
    before: Outcome
    faults: frozenset[Fault]

    def __call__(self, compile_: Compile) -> dict[Fix, str]:
        def examine(fixes: list[Fix]) -> list[Complaint]:
            trial = with_fixes(self.draft, fixes)
            found = new_problems(self.before, compile_(self.unit, texts(trial)), trial)
            return [self._complaint(each, trial) for each in found if each.fault in self.faults]

        return culprits(self.fixes, examine)

    def _complaint(self, found: NewProblem, trial: Draft) -> Complaint:
        path, offset = found.fault.path, found.offset
        if path in self.draft:
            offset = trial[path].origin(offset, offset, len(self.draft[path].layers))[0]
        return Complaint(found.reason, path, offset)


def lacks_an_include(outcome: Outcome) -> bool:
    return any(_MISSING_INCLUDE.search(problem.message) for problem in outcome.problems)


def new_problems(before: Outcome, after: Outcome, draft: Draft) -> list[NewProblem]:
    """The problems that `after` adds, errors first.

    A problem is old if the line that it came from had one of its kind.
    """
    if after.trouble:
        return []
    old = Counter(Fault(p.path, p.line, p.kind) for p in _distinct(before.problems))
    # What a fix uses may well be declared in the header that is missing.
    excuses_undeclared = lacks_an_include(before)
    found = []
    for problem in _distinct(after.problems):
        revision = draft.get(problem.path)
        offset = _offset(revision, problem) if revision else 0
        first, last = revision.original_lines(offset, offset) if revision else (problem.line,) * 2
        same = [Fault(problem.path, line, problem.kind) for line in range(first, last + 1)]
        if match := next((fault for fault in same if old[fault]), None):
            # A fix may repeat the user's code, as a dispatch does with a launch.
            old[match] -= not (revision and _is_new_text(revision, offset))
        elif revision and problem.kind == "narrowing" and _is_dispatched(revision, offset):
            continue
        elif not (excuses_undeclared and _UNDECLARED.search(problem.message)):
            what = "error" if problem.kind == ERROR else f"{problem.kind} warning"
            reason = f"new {what} at {problem.path}:{first}: {problem.message}"
            found.append(NewProblem(same[0], reason, offset))
    if after.failure and not before.failure and not found:
        reason = f"the verify command failed with {after.failure}"
        found.append(NewProblem(Fault("", 0, "failure"), reason, 0))
    return sorted(found, key=lambda each: each.fault.kind != ERROR)


def _is_dispatched(revision: Revision, offset: int) -> bool:
    """Whether it is in a launch whose condition keeps the sizes of its 32-bit instance small."""
    text = revision.text
    return MACRO.encode() in text[text.rfind(b";", 0, offset) + 1 : offset + len(MACRO)]


def _distinct(problems: Sequence[Problem]) -> list[Problem]:
    """The problems less their repeats, which a template makes for each instantiation."""
    return list({problem[:4]: problem for problem in reversed(problems)}.values())[::-1]


def _offset(revision: Revision, problem: Problem) -> int:
    lines = revision.text.split(b"\n", problem.line)[: max(problem.line, 1)]
    return sum(len(line) + 1 for line in lines[:-1]) + min(problem.column - 1, len(lines[-1]))


def _is_new_text(revision: Revision, offset: int) -> bool:
    start, end = revision.origin(offset, offset)
    return end - start != 1
