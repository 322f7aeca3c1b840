"""Unified diffs that `git apply` and `patch -p1` both take.

They have no `diff --git` lines: with those, `git apply` silently skips every file when the root is
a subfolder of the repository.
"""

import os
import re
from collections.abc import Iterable, Iterator

from cpprewrite.engine.results import FileChange
from cpprewrite.report.terminal import BOLD, CYAN, GREEN, RED, painted, printable
from cpprewrite.syntax.alignment import Hunk, changed_hunks, split_lines

_CONTEXT = 3
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f\x7f"\\]')
_STYLES = {"--- ": BOLD, "+++ ": BOLD, "@": CYAN, "-": RED, "+": GREEN}


def unified_diff(changes: Iterable[FileChange]) -> bytes:
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for change in changes
        for line in _file_diff(change)
    )


def coloured(patch: bytes) -> str:
    """The patch in colour, for a terminal. It can no longer be applied."""
    lines = []
    for line in patch.decode(errors="replace").split("\n"):
        style = _STYLES.get(line[:4]) or _STYLES.get(line[:1])
        text = printable(line.removesuffix("\r"))
        lines.append(painted(text, style) if style else text)
    return "\n".join(lines)


def _label(name: bytes) -> bytes:
    if _NEEDS_ESCAPE.search(name):
        return b'"%s"' % _NEEDS_ESCAPE.sub(lambda odd: b"\\%03o" % ord(odd[0]), name)
    # `patch` ends a name at the first space, unless a tab follows the name.
    return name + b"\t" * (b" " in name)


def _file_diff(change: FileChange) -> Iterator[bytes]:
    before, after = split_lines(change.before or b""), split_lines(change.after)
    groups: list[list[Hunk]] = []
    for hunk in changed_hunks(before, after):
        if not groups or hunk.old.start - groups[-1][-1].old.stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    if groups:
        path = os.fsencode(change.path)
        yield b"--- %s\n" % (b"/dev/null" if change.before is None else _label(b"a/" + path))
        yield b"+++ %s\n" % _label(b"b/" + path)
    for group in groups:
        first, last = group[0], group[-1]
        lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(before) - last.old.stop)
        old = range(first.old.start - lead, last.old.stop + trail)
        new = range(first.new.start - lead, last.new.stop + trail)
        yield b"@@ -%s +%s @@\n" % (_extent(old), _extent(new))
        done = old.start
        for hunk in group:
            yield from (b" " + line for line in before[done : hunk.old.start])
            yield from (b"-" + before[number] for number in hunk.old)
            yield from (b"+" + after[number] for number in hunk.new)
            done = hunk.old.stop
        yield from (b" " + line for line in before[done : old.stop])


def _extent(lines: range) -> bytes:
    if len(lines) == 1:
        return b"%d" % lines.stop
    return b"%d,%d" % (lines.start + bool(lines), len(lines))
