"""Unified diffs."""

import difflib
import io
from collections.abc import Iterable

from cpprewrite.engine.results import FileChange


def unified_diff(changes: Iterable[FileChange]) -> bytes:
    lines: list[bytes] = []
    for change in changes:
        path = change.path.encode(errors="surrogateescape")
        old = b"/dev/null" if change.before is None else b"a/" + path
        before, after = io.BytesIO(change.before or b""), io.BytesIO(change.after)
        lines += difflib.diff_bytes(
            difflib.unified_diff, before.readlines(), after.readlines(), old, b"b/" + path
        )
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )
