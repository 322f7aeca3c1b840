"""Where a new `#include` belongs among those of a file."""

import re
from pathlib import PurePosixPath

from cpprewrite.syntax.layout import branches_of, is_blank_line, next_line
from cpprewrite.syntax.masking import Directive
from cpprewrite.syntax.tree import SourceFile

_PRECOMPILED = re.compile(r"pch|stdafx|precomp\w*|config", re.IGNORECASE)


def include_line(file: SourceFile, header: str) -> tuple[int, str] | None:
    """The offset and text that add `header`. None if the file always includes it."""
    branches, line = branches_of(file), f"#include {header}"
    includes = [
        d
        for d in file.directives
        if d.name == "include" and d.argument and not branches.at(d.start)
    ]
    if any(directive.argument == header for directive in includes):
        return None
    first_code = _first_code_offset(file)
    leading = [d for d in includes if d.start < first_code]
    if not leading:
        return _after_preamble(file, first_code, line)
    movable = leading[_stays_first(leading[0], file) :]
    if alike := [d for d in movable if _group(d.argument) == _group(header)]:
        earlier = [d for d in alike if d.argument < header]
        if header.startswith('".') or not _is_sorted(alike):
            earlier = alike if header[0] == '"' else earlier
        if earlier:
            return next_line(file, earlier[-1].end), line
        return file.line_start(alike[0].start), line
    # The first of its group: standard headers go before the project's.
    later = [d for d in movable if d.argument[0] == '"' and header[0] == "<" and "/" not in header]
    system = [d for d in movable if d.argument[0] == "<"]
    if later and not system:
        return file.line_start(later[0].start), line + "\n"
    anchor = (system if header[0] == "<" and system else leading)[-1]
    starts_block = anchor.argument[0] + header[0] == '<"'
    return next_line(file, anchor.end), "\n" * starts_block + line


def _group(header: str) -> str:
    """The group that a header sorts in: the project's, C and libraries, or standard C++."""
    return header[0] + "." * (header[0] == "<" and "." in header)


def _is_sorted(includes: list[Directive]) -> bool:
    names = [directive.argument for directive in includes]
    return names == sorted(names)


def _stays_first(include: Directive, file: SourceFile) -> bool:
    """The file's own header, or a precompiled one."""
    stem = PurePosixPath(include.argument.strip('"<>')).stem
    return stem == PurePosixPath(file.path).stem or _PRECOMPILED.fullmatch(stem) is not None


def _first_code_offset(file: SourceFile) -> int:
    offset = 0
    for directive in file.directives:
        if file.code[offset : directive.start].strip():
            break
        offset = directive.end
    rest = file.code[offset:]
    return offset + len(rest) - len(rest.lstrip())


def _after_preamble(file: SourceFile, first_code: int, line: str) -> tuple[int, str]:
    """The place after the licence comment, `#pragma once` and the include guard."""
    leading = [d for d in file.directives if d.start < first_code]
    preamble = [d for d in leading if (d.name, d.argument) == ("pragma", "once")]
    if not preamble and branches_of(file).is_guarded:
        preamble = [d for d in leading if d.name == "define"][:1]
    if preamble:
        offset = next_line(file, preamble[-1].end)
        return offset, "\n" * (offset < len(file.data) and is_blank_line(file, offset)) + line
    limit = min([first_code, *(d.start for d in leading)])
    gap = re.search(rb"\n[ \t\r]*\n", file.data[:limit])
    in_comment = gap and any(start < gap.start() < end for start, end in file.comments)
    return (gap.end() if gap and not in_comment else file.line_start(min(3, limit))), line
