"""clang-tidy's comments: NOLINT, NOLINTNEXTLINE, and NOLINTBEGIN with NOLINTEND."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from cpprewrite.engine.results import Finding
from cpprewrite.syntax.tree import SourceFile

_MARK = re.compile(rb"\bNOLINT(NEXTLINE|BEGIN|END)?\b(?:\(([^)\n]*)\))?")

_Globs = frozenset[str]


def silenced(file: SourceFile, findings: Sequence[Finding], groups: Mapping[str, str]) -> list[int]:
    """The positions of the findings that a comment covers. `groups` has each rule's group."""
    if not findings or b"NOLINT" not in file.data:
        return []
    lines, blocks = _marks(file)
    positions = []
    for position, finding in enumerate(findings):
        globs = set(lines[finding.line])
        # Any line of a wrapped statement will do, but not a line in the body of a loop.
        if "{" not in file.code[finding.start : finding.end]:
            globs.update(*(lines[line] for line in range(finding.line, finding.end_line + 1)))
        globs.update(*(named for span, named in blocks if finding.line in span))
        names = [finding.rule, groups.get(finding.rule, finding.rule)]
        names += ["cpprewrite", *(f"cpprewrite-{name}" for name in names)]
        if any(fnmatchcase(name, glob) for name in names for glob in globs):
            positions.append(position)
    return positions


def _marks(file: SourceFile) -> tuple[dict[int, set[str]], list[tuple[range, _Globs]]]:
    """A block that is never closed covers nothing, so a slip cannot hide the rest of a file."""
    lines: dict[int, set[str]] = defaultdict(set)
    blocks = []
    opened: dict[_Globs, list[int]] = defaultdict(list)
    for start, end in [*file.comments, *((d.start, d.end) for d in file.directives)]:
        for mark in _MARK.finditer(file.data, start, end):
            listed = "*" if mark[2] is None else mark[2].decode("latin-1")
            globs = frozenset(glob.strip() for glob in listed.split(","))
            line = file.line_of(mark.start())
            if mark[1] == b"BEGIN":
                opened[globs].append(line)
            elif mark[1] != b"END":
                lines[line + bool(mark[1])] |= globs
            elif opened[globs]:
                blocks.append((range(opened[globs].pop(), line + 1), globs))
    return lines, blocks
