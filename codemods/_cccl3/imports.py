"""Finds the statements that give CCCL's names a shorter spelling, in a file and its headers."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from cpprewrite.api import Facts, SourceFile

from .conditions import may_compile, with_cccl

LIBRARIES = {
    "cub": "cub",
    "CUB_NS_QUALIFIER": "cub",
    "thrust": "thrust",
    "THRUST_NS_QUALIFIER": "thrust",
}
_NOT_CODE = re.compile(
    r'//(?:[^\n\\]|\\\r?\n?)*|/\*.*?\*/|R"([^ ()\\\n]{0,16})\(.*?\)\1"|"(?:[^"\\\n]|\\\r?.)*"'
    r"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'|\\\r?\n",
    re.DOTALL,
)
_IMPORT = re.compile(
    r"\b(?:using\s+(?P<all>namespace\s+)?|namespace\s+(?P<alias>\w+)\s*=\s*"
    r"|define[ \t]+(?P<macro>\w+)[ \t]+)"
    rf"(?:::)?(?P<target>(?:{'|'.join(LIBRARIES)})(?:\s*::\s*\w+)*)(?(macro)[ \t\r]*$|\s*;)",
    re.MULTILINE,
)


class Import(NamedTuple):
    """A using-declaration, namespace alias or macro: from `start` to `end`, `name` is `target`.

    A using-directive has no `name`. `doubt` is why it may not be in force.
    """

    name: str
    target: tuple[str, ...]
    start: int
    end: int
    doubt: str = ""


def code_of(data: bytes) -> str:
    """The text with its comments and line continuations blank, and its strings as zeros."""
    return _NOT_CODE.sub(
        lambda m: (" " if m[0][0] in "/\\" else "0") * len(m[0]), data.decode("latin-1")
    )


def own_imports(file: SourceFile, code: str) -> Iterator[Import]:
    for match in _IMPORT.finditer(code):
        library, *rest = re.findall(r"\w+", match["target"])
        target = (LIBRARIES[library], *rest)
        name = "" if match["all"] else match["alias"] or match["macro"] or target[-1]
        if name in LIBRARIES or not may_compile(file, match.start(), partial(with_cccl, "3.0")):
            continue
        block = file.node_at(match.start()).enclosing("compound_statement")
        end = block.end if block and not match["macro"] else len(code)
        # hipCUB is no rival, as the fix then keeps to names that both have.
        rival = rf"\bnamespace\s+{name}\s*=(?![\s:]*(?:hipcub|{library})\b)"
        is_rivalled = match["macro"] or (match["alias"] and re.search(rival, code))
        doubt = f"`{name}` may have another definition" * bool(is_rivalled)
        yield Import(name, target, match.end(), end, doubt)


def inherited_imports(file: SourceFile, facts: Facts) -> list[Import]:
    """Those of the project's headers that `file` includes, at any depth."""
    view, exported = facts.view, _exported(facts)
    paths, seen = [file.path] * bool(exported), {file.path}
    for path in paths:
        for suffix in view.includes(path):
            found = {s.path for s in view.files_named(suffix) if f"/{s.path}".endswith(suffix)}
            paths += sorted(found - seen)
            seen |= found
    return [
        each._replace(start=0, end=len(file.data))
        for path in paths[1:]
        for each in exported.get(path, ())
    ]


def may_name_cccl(facts: Facts, paths: Iterable[str]) -> set[str]:
    """Of `paths`, those that mention a library, or all if a header can spare them that."""
    return set(paths) if _exported(facts) else _mentioning(facts).intersection(paths)


def _mentioning(facts: Facts) -> set[str]:
    return {path for word in LIBRARIES for path in facts.view.files_mentioning(word)}


def _exported(facts: Facts) -> dict[str, list[Import]]:
    return facts.view.shared("cccl imports", partial(_find_exported, facts))


def _find_exported(facts: Facts) -> dict[str, list[Import]]:
    """The imports that last to the end of each header."""
    exported: dict[str, list[Import]] = {}
    for path in sorted(_mentioning(facts)):
        if path.endswith((".cu", ".cc", ".cpp", ".cxx")):
            continue
        code = code_of(facts.view.read(path))
        header = facts.view.open(path) if _IMPORT.search(code) else None
        if header is None:
            continue
        for each in own_imports(header, code):
            statement = header.node_at(each.start - 1)
            if statement.enclosing("compound_statement"):
                continue
            is_scoped = statement.enclosing("namespace_definition")
            doubt = f"only a namespace in {path} makes it CCCL's" if is_scoped else each.doubt
            exported.setdefault(path, []).append(each._replace(doubt=doubt))
    return exported
