"""A file of accepted findings. It holds no line numbers, so code can move."""

import json
import os
import re
import shutil
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from cpprewrite.engine.results import Finding, Report
from cpprewrite.errors import CppRewriteError

DEFAULT_NAME = "cpprewrite-baseline.json"
FORMAT_VERSION = 1
_MAX_TEXT = 160
# What git takes for the heading of a function.
_HEADING = re.compile(rb"^[A-Za-z_].*\(", re.MULTILINE)


class Entry(NamedTuple):
    """`code` is the flagged text. The other two, a heading and a line, tell equal texts apart."""

    path: str
    rule: str
    code: str
    under: str
    line: str


def _text(data: bytes) -> str:
    return " ".join(data.decode("ascii", "ignore").split())[:_MAX_TEXT]


def entries_for(findings: Sequence[Finding], data: bytes) -> list[Entry]:
    """`findings` are those of one file, and `data` is its content."""
    headings = list(_HEADING.finditer(data))
    entries = []
    for finding in findings:
        above = bisect_left(headings, finding.start + 1, key=lambda heading: heading.start())
        line_start = max(data.rfind(b"\n", 0, finding.start) + 1, finding.start - _MAX_TEXT)
        line = data[line_start : finding.start + _MAX_TEXT].partition(b"\n")[0]
        # A finding may span a whole loop or function, whose body is free to change.
        code = data[finding.start : min(finding.end, finding.start + 50 * _MAX_TEXT)]
        head = code.partition(b"{")[0].strip() or code
        under = headings[above - 1][0] if above else b""
        entries.append(Entry(finding.path, finding.rule, _text(head), _text(under), _text(line)))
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
    """Without spaces, which a formatter may change."""
    return tuple(text.replace(" ", "")[: _MAX_TEXT // 2] for text in entry[1:fields])


def read_baseline(file: Path) -> dict[str, list[Entry]]:
    try:
        document = json.loads(file.read_bytes())
        if document["version"] > FORMAT_VERSION:
            raise CppRewriteError(f"{file} is of version {document['version']}; upgrade cpprewrite")
        by_path = defaultdict(list)
        for row in document["findings"]:
            entry = Entry(*(str(row[name]) for name in Entry._fields))
            by_path[entry.path].append(entry)
    except OSError as error:
        hint = "`cpprewrite baseline` writes one"
        raise CppRewriteError(f"baseline {file}: {error.strerror}; {hint}") from error
    except (ValueError, RecursionError) as error:
        raise CppRewriteError(f"baseline {file} is not JSON: {error}") from error
    except (KeyError, TypeError) as error:
        raise CppRewriteError(f"{file} is not a baseline that cpprewrite wrote") from error
    return dict(by_path)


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
    entries = [
        entry
        for path, listed in (read_baseline(file) if file.exists() else {}).items()
        for entry in listed
        if (path not in renewed or entry.rule not in rules) and os.path.lexists(root / path)
    ]
    for path, findings in groupby(report.findings, lambda finding: finding.path):
        entries += entries_for(list(findings), read(path))
    # One sorted line a finding, so that changes to the file merge well.
    rows = ",".join("\n  " + json.dumps(entry._asdict()) for entry in sorted(entries))
    real = Path(os.path.realpath(file))
    draft = real.with_name(f"{real.name}.{os.getpid()}")
    try:
        draft.write_text(f'{{"version": {FORMAT_VERSION}, "findings": [{rows}\n]}}\n', "ascii")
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
    return len(entries)
