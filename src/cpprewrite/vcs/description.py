"""Commit messages and pull-request bodies, from the profile's templates."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cpprewrite.engine.results import AppliedFix, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.templates import render
from cpprewrite.semantics.profile import Profile

# GitHub refuses a body of more characters.
MAX_BODY = 65_536


@dataclass(frozen=True)
class Description:
    title: str
    commit_message: str
    body: str


def _code(text: str) -> str:
    """`text` as a Markdown code span, which nothing in it can end."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{_printable(text)}{padding}{fence}"


def _printable(text: str) -> str:
    return " ".join(text.split()).encode(errors="replace").decode()


def _prose(text: str) -> str:
    """Keeps the code spans of a message. The rest can make no markup, mention or reference."""
    pieces = re.split(r"(`[^`]+`)", _printable(text))
    for index in range(0, len(pieces), 2):
        plain = re.sub(r"[\\`*<>\[\]|~&$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", pieces[index])
        pieces[index] = re.sub(r"[@#](?=\w)", "\\g<0>\u2060", plain)
    return "".join(pieces)


def _by_file(
    entries: Iterable[tuple[str, str]], limit: int, shorten: Callable[[str], str]
) -> dict[str, Any]:
    """At most `limit` phrases, grouped by file, and the number of those left out."""
    counts = Counter(entries)
    files: dict[str, list[str]] = defaultdict(list)
    for path, phrase in sorted(counts, key=lambda entry: entry[0])[:limit]:
        times = counts[path, phrase]
        files[shorten(path)].append(_prose(phrase) + f" ({times} places)" * (times > 1))
    return {"files": files, "count": counts.total(), "omitted": max(len(counts) - limit, 0)}


def _place(paths: Collection[str], folder: str) -> str:
    """A few words for where the files are: `ops`, or `src/{io,ops}`."""
    if len(paths) == 1:
        return "/".join(min(paths).split("/")[-2:])
    below = [path.removeprefix(f"{folder}/").partition("/") for path in paths]
    short, names = "/".join(folder.split("/")[-2:]), sorted({name for name, _, _ in below})
    if all(slash for _, slash, _ in below) and len(",".join(names)) <= 24:
        return f"{short}/{{{','.join(names)}}}" if short else ", ".join(names)
    return short


class Describer:
    def __init__(self, rewrite: Rewrite, profile: Profile) -> None:
        self._rewrite = rewrite
        self._profile = profile

    def describe(
        self,
        fixes: Sequence[AppliedFix],
        paths: Collection[str],
        *,
        name: str = "",
        title: str = "",
        base: str = "",
    ) -> Description:
        """Describes the part `name`, which changes `paths` and stacks on `base`."""
        context = {"name": name, "base": base, "code": _code}
        for limit in (200, 60, 20, 3):
            values = context | self._values(fixes, paths, limit)
            message = render(self._profile, "commit_message", **values).strip()
            subject, _, rest = message.encode(errors="replace").decode().partition("\n")
            subject = _printable(title or subject)
            if not subject:
                raise CppRewriteError("template commit_message.j2 gives an empty message")
            body = render(self._profile, "pull_request", **values, title=subject).strip()
            if len(body) < MAX_BODY:
                break
        return Description(subject, f"{subject}\n{rest}".strip() + "\n", f"{body}\n")

    def _values(
        self, fixes: Sequence[AppliedFix], paths: Collection[str], limit: int
    ) -> dict[str, Any]:
        rewrite, own = self._rewrite, set(paths)
        new_files = [c.path for c in rewrite.changes if c.before is None and c.path in own]
        edited = own.difference(new_files)
        folder = posixpath.commonpath([posixpath.dirname(path) for path in edited or own])

        def listing(entries: Iterable[tuple[str, str]]) -> dict[str, Any]:
            return _by_file(entries, limit, lambda path: path.removeprefix(f"{folder}/"))

        def of_fixes(phrases: Callable[[AppliedFix], Iterable[str]]) -> dict[str, Any]:
            return listing((each.finding.path, text) for each in fixes for text in phrases(each))

        withdrawn = {(w.finding.path, w.finding.message): w.reason for w in rewrite.withdrawn}
        unfixed = []
        for finding in rewrite.remaining:
            if finding.path in own:
                why = withdrawn.get((finding.path, finding.message))
                note = f"the fix was withdrawn: {why}" if why else "its fix was not taken"
                unfixed.append((finding.path, finding.message + f" ({note})" * bool(finding.fix)))
        skipped = Counter(_prose(s.reason) for s in rewrite.report.skipped if s.path in own)
        return {
            "paths": sorted(own),
            "new_files": new_files,
            "folder": folder,
            "place": _place(edited, folder),
            "fix_count": len(fixes),
            "rules": dict(Counter(each.finding.rule for each in fixes).most_common()),
            "widened": of_fixes(lambda each: each.fix.widened),
            "checked": of_fixes(lambda each: each.fix.checked),
            "other": of_fixes(lambda e: () if e.fix.widened or e.fix.checked else [e.fix.summary]),
            "review": of_fixes(lambda each: [each.fix.summary] * (each.fix.safety == "review")),
            "unfixed": listing(unfixed),
            "skipped": skipped.most_common(min(limit, 12)),
            "skipped_count": skipped.total(),
            "unparsed": listing(
                (gap.path, f"lines {gap.line} to {gap.end_line}")
                for gap in rewrite.report.unparsed
                if gap.path in own
            ),
            "verification": Counter(_prose(each.verification) for each in fixes).most_common(limit),
            "kernel_costs": [cost for cost in rewrite.kernel_costs if cost.path in own][:limit],
        }
