"""A file of accepted findings. It holds no line numbers, so code can move."""

import json
import os
import re
import shutil
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from cpprewrite.engine.results import Covered, Finding, Report, Span
from cpprewrite.errors import CppRewriteError

DEFAULT_NAME = "cpprewrite-baseline.json"
FORMAT_VERSION = 2
# The list that holds the entries of version 1 which a partial renewal has kept.
_OLDER = "version_1_findings"
_MAX_TEXT = 160
# What git takes for the heading of a function.
_HEADING = re.compile(rb"^[A-Za-z_].*\(", re.MULTILINE)


class Entry(NamedTuple):
    """One accepted finding.

    `code` is the flagged text. `under` (a function's heading) and `line` tell equal texts apart.
    """

    path: str
    rule: str
    code: str
    under: str
    line: str


class Baseline(NamedTuple):
    """The entries by path. `older` has those of version 1, which placed findings elsewhere."""

    entries: dict[str, list[Entry]]
    older: dict[str, list[Entry]]


def _text(data: bytes) -> str:
    return " ".join(data.decode("ascii", "ignore").split())[:_MAX_TEXT]


def entries_for(findings: Sequence[Finding], data: bytes) -> list[Entry]:
    """The baseline entries for one file's findings. `data` is the file's content."""
    return entries_at([Covered(f.rule, Span(f.path, f.start, f.end)) for f in findings], data)


@lru_cache(maxsize=4)
def _headings(data: bytes) -> list[re.Match[bytes]]:
    return list(_HEADING.finditer(data))


def entries_at(sites: Sequence[Covered], data: bytes) -> list[Entry]:
    headings, entries = _headings(data), []
    for rule, (path, start, end) in sites:
        above = bisect_left(headings, start + 1, key=lambda heading: heading.start())
        line_start = max(data.rfind(b"\n", 0, start) + 1, start - _MAX_TEXT)
        line = data[line_start : start + _MAX_TEXT].partition(b"\n")[0]
        # A finding may span a whole loop or function, whose body is free to change.
        code = data[start : min(end, start + 50 * _MAX_TEXT)]
        head = code.partition(b"{")[0].strip() or code
        under = headings[above - 1][0] if above else b""
        entries.append(Entry(path, rule, _text(head), _text(under), _text(line)))
    return entries


def accepted(present: Sequence[Entry], listed: Sequence[Entry], least_fields: int = 3) -> set[int]:
    """The positions in `present` that `listed` accounts for, each entry once, best match first."""
    found: set[int] = set()
    unused = list(listed)
    for fields in range(5, least_fields - 1, -1):
        wanted = Counter(_key(entry, fields) for entry in unused)
        for position, entry in enumerate(present):
            if position not in found and wanted[key := _key(entry, fields)] > 0:
                wanted[key] -= 1
                found.add(position)
        left = []
        for entry in unused:
            if wanted[key := _key(entry, fields)] > 0:
                wanted[key] -= 1
                left.append(entry)
        unused = left
    return found


def _key(entry: Entry, fields: int) -> tuple[str, ...]:
    """An entry's first `fields` fields, less its path and the spaces that a formatter changes."""
    return tuple(text.replace(" ", "")[: _MAX_TEXT // 2] for text in entry[1:fields])


def _by_path(rows: Iterable[Mapping[str, object]]) -> dict[str, list[Entry]]:
    by_path = defaultdict(list)
    for row in rows:
        entry = Entry(*(str(row[name]) for name in Entry._fields))
        by_path[entry.path].append(entry)
    return dict(by_path)


def _rows(entries: Iterable[Entry]) -> str:
    """A JSON list with one sorted line an entry, so that changes to the file merge well."""
    return "[" + ",".join("\n  " + json.dumps(each._asdict()) for each in sorted(entries)) + "\n]"


def read_baseline(file: Path) -> Baseline:
    try:
        document = json.loads(file.read_bytes())
        if document["version"] > FORMAT_VERSION:
            raise CppRewriteError(f"{file} is of version {document['version']}; upgrade cpprewrite")
        if document["version"] < 2:
            return Baseline({}, _by_path(document["findings"]))
        return Baseline(_by_path(document["findings"]), _by_path(document.get(_OLDER, ())))
    except OSError as error:
        hint = "`cpprewrite baseline` writes one"
        raise CppRewriteError(f"baseline {file}: {error.strerror}; {hint}") from error
    except (ValueError, RecursionError) as error:
        raise CppRewriteError(f"baseline {file} is not JSON: {error}") from error
    except (KeyError, TypeError) as error:
        raise CppRewriteError(f"{file} is not a baseline that cpprewrite wrote") from error


def write_baseline(
    file: Path,
    report: Report,
    read: Callable[[str], bytes],
    root: Path,
    paths: Iterable[str],
    rules: Collection[str],
) -> int:
    """Renews the entries for these paths and rules, and keeps the rest. Returns their number."""
    renewed = set(paths) - {gap.path for gap in report.unparsed if gap.reason}
    entries, older = (
        [
            entry
            for path, listed in by_path.items()
            for entry in listed
            if (path not in renewed or entry.rule not in rules) and os.path.lexists(root / path)
        ]
        for by_path in (read_baseline(file) if file.exists() else Baseline({}, {}))
    )
    for path, findings in groupby(report.findings, lambda finding: finding.path):
        entries += entries_for(list(findings), read(path))
    lists = f'"findings": {_rows(entries)}' + f', "{_OLDER}": {_rows(older)}' * bool(older)
    real = Path(os.path.realpath(file))
    draft = real.with_name(f"{real.name}.{os.getpid()}")
    try:
        draft.write_text(f'{{"version": {FORMAT_VERSION}, {lists}}}\n', "ascii")
        if real.exists():
            # Only root may give a file away, but any member may keep its group.
            for owner in (real.stat().st_uid, -1):
                with suppress(OSError):
                    os.chown(draft, owner, real.stat().st_gid)
            shutil.copymode(real, draft)
        elif real.is_symlink():
            real.stat()  # Links that lead in a circle: this names the cause.
        draft.replace(real)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise CppRewriteError(f"cannot write {file}: {error.strerror}") from error
    return len(entries) + len(older)
