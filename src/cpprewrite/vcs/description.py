"""Commit messages and pull-request bodies, from the profile's templates."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cpprewrite.engine.results import OVERFLOW_RULES, AppliedFix, Rewrite
from cpprewrite.engine.results import REASONS as HIDDEN
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.markdown import code, one_line, prose
from cpprewrite.report.sources import Read
from cpprewrite.report.witnesses import severity, witness_text
from cpprewrite.syntax.masking import Dialect
from cpprewrite.templating import Templates, render
from cpprewrite.vcs.remarks import Remark, Remarks

# GitHub refuses a body of more characters.
MAX_BODY = 65_536


@dataclass(frozen=True)
class Description:
    title: str
    commit_message: str
    body: str


def _sentence(phrases: Iterable[str]) -> str:
    """Joins phrases, merging those that differ only in their leading code: `a`, `b` above 9."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for phrase in phrases:
        rest = re.sub(r"^`[^`]+`(?= |$)", "", phrase)
        subjects[rest].append(phrase.removesuffix(rest))
    return "; ".join(", ".join(names) + rest for rest, names in subjects.items())


def _listing(remarks: Iterable[Remark], limit: int, folder: str) -> dict[str, Any]:
    """At most `limit` remarks, as a row for each function of each file."""
    distinct = sorted(dict.fromkeys(remarks), key=lambda remark: remark.path)
    phrases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, scope, text in distinct[:limit]:
        phrases[path.removeprefix(f"{folder}/"), scope].append(text)
    files: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for (path, scope), texts in phrases.items():
        files[path].append((scope, one_line(_sentence(texts))))
    return {"files": files, "count": len(distinct), "omitted": max(len(distinct) - limit, 0)}


def _place(paths: Collection[str], folder: str) -> str:
    """A few words for where the files are: `ops`, or `src/{io,ops}`."""
    if len(paths) == 1:
        return "/".join(min(paths).split("/")[-2:])
    below = [path.removeprefix(f"{folder}/").partition("/") for path in paths]
    short, names = "/".join(folder.split("/")[-2:]), sorted({name for name, _, _ in below})
    if all(slash for _, slash, _ in below) and len(",".join(names)) <= 24:
        return f"{short}/{{{','.join(names)}}}" if short else ", ".join(names)
    return short


def _witnesses(fixes: Sequence[AppliedFix]) -> list[tuple[str, str]]:
    """The input that breaks each operator, or what is unknown of it, worst first.

    A file stands in where no operator is in view. Later passes saw code that is never committed.
    """
    rows: dict[str, str] = {}
    for finding in sorted((each.finding for each in fixes if each.pass_number == 1), key=severity):
        if witness := finding.witness:
            text = witness_text(witness, "`")
            text += f", assuming {'; '.join(witness.assumes)}" * bool(witness.assumes)
        else:
            text = finding.unknown and f"unknown: {finding.unknown}"
        if text:
            rows.setdefault(finding.operator or posixpath.basename(finding.path), text)
    return list(rows.items())


class Describer:
    def __init__(self, rewrite: Rewrite, profile: Templates, dialect: Dialect, read: Read) -> None:
        self._rewrite = rewrite
        self._profile = profile
        self._remarks = Remarks(rewrite, dialect, read)

    def describe(
        self,
        fixes: Sequence[AppliedFix],
        paths: Collection[str],
        *,
        name: str = "",
        title: str = "",
        base: str = "",
        operators: Sequence[str] = (),
        is_shared: bool = False,
    ) -> Description:
        """Describes the part `name`, which changes `paths` and stacks on `base`.

        The part belongs to `operators` alone, unless `is_shared` says that it is their common base.
        """
        values = self._overview(fixes, set(paths))
        values |= {"name": name, "base": base, "code": code, "prose": prose}
        values |= {"operators": operators, "is_shared": is_shared, "witnesses": _witnesses(fixes)}
        remarks = self._remarks_on(fixes, set(paths))
        for limit in (1000, 300, 100, 30, 3):
            values |= {key: _listing(own, limit, values["folder"]) for key, own in remarks.items()}
            values["kernel_costs"] = values["kernel_costs"][:limit]
            message = render(self._profile, "commit_message", **values).strip()
            subject, _, rest = message.encode(errors="replace").decode().partition("\n")
            subject = one_line(title or subject)
            if not subject:
                raise CppRewriteError("template commit_message.j2 gives an empty message")
            body = render(self._profile, "pull_request", **values, title=subject).strip()
            if len(body) < MAX_BODY:
                break
        return Description(subject, f"{subject}\n{rest}".strip() + "\n", f"{body}\n")

    def _remarks_on(self, fixes: Sequence[AppliedFix], paths: set[str]) -> dict[str, list[Remark]]:
        say, rewrite = self._remarks, self._rewrite
        fixes = sorted(fixes, key=lambda each: (each.finding.path, each.finding.line))
        # What is left in another file may break an operator at the very input that is listed.
        served = {each.finding.operator for each in fixes} - {None}
        left = [each for each in rewrite.remaining if each.path in paths or each.operator in served]
        unparsed: Counter[str] = Counter()
        for gap in rewrite.report.unparsed:
            if gap.path in paths:
                unparsed[gap.path] += gap.end_line - gap.line + 1
        return {
            # A signature that many fixes widen may be another part's edit.
            "widened": [
                remark for each in fixes for remark in say.widened(each) if remark.path in paths
            ],
            "checked": [remark for each in fixes for remark in say.checked(each)],
            "other": [remark for each in fixes for remark in say.other(each)],
            "review": [remark for each in fixes for remark in say.review(each)],
            "unfixed": list(map(say.unfixed, left)),
            "unparsed": [
                Remark(path, "", f"{count} line{'s' * (count > 1)}")
                for path, count in unparsed.items()
            ],
        }

    def _overview(self, fixes: Sequence[AppliedFix], paths: set[str]) -> dict[str, Any]:
        rewrite = self._rewrite
        new_files = [c.path for c in rewrite.changes if c.before is None and c.path in paths]
        edited = paths.difference(new_files)
        folder = posixpath.commonpath([posixpath.dirname(path) for path in edited or paths])
        rules = Counter(each.finding.rule for each in fixes)
        reasons = Counter(site.reason for site in rewrite.report.skipped if site.path in paths)
        return {
            "paths": sorted(paths),
            "new_files": new_files,
            "folder": folder,
            "place": _place(edited, folder),
            "fix_count": len(fixes),
            "rules": dict(rules.most_common()),
            "overflow_rules": [rule for rule in rules if rule in OVERFLOW_RULES],
            "skipped": [(why, n) for why, n in reasons.most_common() if why not in HIDDEN],
            "hidden": [(why, n) for why, n in reasons.most_common() if why in HIDDEN],
            "verification": Counter(each.verification for each in fixes).most_common(),
            "kernel_costs": [cost for cost in rewrite.kernel_costs if cost.path in paths],
        }
