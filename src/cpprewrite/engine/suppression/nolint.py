"""clang-tidy's comments: NOLINT, NOLINTNEXTLINE, and NOLINTBEGIN with NOLINTEND."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import starmap

from cpprewrite.engine.results import OVERFLOW_RULES, Finding, Related, Span
from cpprewrite.syntax.tree import SourceFile

# A directive holds its own comments, but also strings and code.
_OPENS_COMMENT = re.compile(rb"/[/*]")
_MARK = re.compile(rb"\bNOLINT(NEXTLINE|BEGIN|END)?\b(?:\(([^)\n]*)\))?")

_Globs = frozenset[str]


def silenced(
    file: SourceFile,
    findings: Sequence[Finding],
    groups: Mapping[str, str],
    open_file: Callable[[str], SourceFile | None] = lambda _: None,
) -> list[int]:
    """The positions of the findings that comments cover. `groups` has each rule's group.

    A comment counts at the finding, or in the macro that spells it. So do comments at all the
    sites that it covers, if those are in its function.
    """

    @cache
    def comments(path: str) -> _Comments | None:
        source = file if path == file.path else open_file(path)
        return _Comments(source, groups) if source and b"NOLINT" in source.data else None

    def is_silenced(rule: str, span: Span) -> bool:
        found = comments(span.path)
        return found is not None and found.cover(rule, span.start, span.end)

    def is_silenced_at_its_sites(finding: Finding) -> bool:
        if not finding.covers or not all(starmap(is_silenced, finding.covers)):
            return False
        function = file.node_at(finding.start).enclosing("function_definition")
        return function is not None and all(
            span.path == file.path and function.start <= span.start < function.end
            for _, span in finding.covers
        )

    def is_in_silenced_macro(rule: str, place: Related) -> bool:
        found = comments(place.path)
        return found is not None and found.cover_macro(rule, place.line)

    return [
        position
        for position, each in enumerate(findings)
        if is_silenced(each.rule, Span(file.path, each.start, each.end))
        or is_silenced_at_its_sites(each)
        or (
            each.rule in OVERFLOW_RULES
            and any(is_in_silenced_macro(each.rule, place) for place in each.related)
        )
    ]


class _Comments:
    def __init__(self, file: SourceFile, groups: Mapping[str, str]) -> None:
        self._file = file
        self._groups = groups
        self._lines, self._blocks = _marks(file)
        self._macros = {file.line_of(d.start): d for d in file.directives if d.name == "define"}

    def cover(self, rule: str, start: int, end: int) -> bool:
        # Any line of a wrapped statement will do, but not a line in the body of a loop.
        last = start if "{" in self._file.code[start:end] else max(start, end - 1)
        return self._name(rule, self._file.line_of(start), self._file.line_of(last))

    def cover_macro(self, rule: str, line: int) -> bool:
        macro = self._macros.get(line)
        return macro is not None and self._name(rule, line, self._file.line_of(macro.end - 1))

    def _name(self, rule: str, first: int, last: int) -> bool:
        """Whether a comment on lines `first` to `last`, or a block round them, names the rule."""
        globs = set[str]().union(*(self._lines[line] for line in range(first, last + 1)))
        globs.update(*(named for span, named in self._blocks if first in span))
        names = [rule, self._groups.get(rule, rule)]
        names += ["cpprewrite", *(f"cpprewrite-{name}" for name in names)]
        return any(fnmatchcase(name, glob) for name in names for glob in globs)


def _marks(file: SourceFile) -> tuple[dict[int, set[str]], list[tuple[range, _Globs]]]:
    """The NOLINT globs of each line, and the NOLINTBEGIN blocks with theirs.

    A block that is never closed covers nothing, so a slip cannot hide the rest of a file.
    """
    lines: dict[int, set[str]] = defaultdict(set)
    blocks = []
    opened: dict[_Globs, list[int]] = defaultdict(list)
    for start, end in [*file.comments, *((d.start, d.end) for d in file.directives)]:
        for mark in _MARK.finditer(file.data, start, end):
            if file.data.startswith(b"#", start) and not _OPENS_COMMENT.search(
                file.data, start, mark.start()
            ):
                continue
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
