"""Surveys a tree's coding conventions, for `init` to write down."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cpprewrite.rewrite.checks.providers import public_folder
from cpprewrite.rewrite.edits.style import count_casts, usual_cast, usual_line_length
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.tree import MAX_FILE_BYTES, is_header

_SAMPLED_FILES = 400
_MIN_USES = 3
_INT64 = r"(?:std::)?int64_t"
_ALIAS = re.compile(rf"\busing\s+(\w+)\s*=\s*{_INT64}\s*;|\btypedef\s+{_INT64}\s+(\w+)\s*;")
_DECLARED_TYPE = re.compile(r"\b(\w+)[ ]+\w+\s*[=;,)]")
_MACRO = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)\(\s*(\w*)[^)]*\)((?:\\\r?\n|.)*)")
_CALLED_MACRO = re.compile(r"\b([A-Z][A-Z_\d]+)\(")
# Unlike a macro that compares a status, it fails where its first argument is false.
_FAILS_UNLESS = r"(?s)\bif\s*\([\w\s(]*![\s(]*{}\s*\).*(?:\bthrow\b|\babort\b|THROW|ABORT)"


class Survey(NamedTuple):
    """The conventions found. A string is empty where the tree shows none."""

    index_type: str
    casts: str
    line_length: int
    check_macro: str
    public_folders: list[str]


def survey(root: Path, paths: list[str], profile: Profile) -> Survey:
    """Finds the conventions in an even sample of `paths`, the project's own sources."""
    texts = [_read(root / path) for path in paths[:: len(paths) // _SAMPLED_FILES + 1]]
    code = "\n".join(texts)
    return Survey(
        _index_type(code),
        usual_cast(count_casts(code)),
        usual_line_length([len(line) for line in code.splitlines()]),
        "" if profile.table("checks")["macros"] else _check_macro(code, profile),
        sorted({f"{folder}/" for folder in map(public_folder, filter(is_header, paths)) if folder}),
    )


def _read(file: Path) -> str:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(MAX_FILE_BYTES).decode(errors="replace")
    return ""


def _index_type(code: str) -> str:
    """The alias of `int64_t` that declares more variables than `int64_t` does."""
    uses = Counter(_DECLARED_TYPE.findall(code))
    aliases = sorted({"".join(names) for names in _ALIAS.findall(code)})
    best = max(aliases, key=uses.__getitem__, default="")
    return best if uses[best] > uses["int64_t"] else ""


def _check_macro(code: str, profile: Profile) -> str:
    """The most used of the assertions that hold in every build, and so are defined once."""
    uses, bodies = Counter(_CALLED_MACRO.findall(code)), _MACRO.findall(code)
    definitions = Counter(name for name, _, _ in bodies)
    names = [
        name
        for name, condition, body in bodies
        if profile.lists("checks.assertions", name)
        and re.search(_FAILS_UNLESS.format(condition), body)
        and definitions[name] == 1
        and uses[name] > _MIN_USES
    ]
    return max(names, key=uses.__getitem__, default="")
