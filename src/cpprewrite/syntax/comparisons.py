"""Finds each `<` that compares, but that the parser would take to open template arguments.

It reads `i < size<0>(t)` and `i < n && j > (k)` as calls of a template `i`.
"""

import re
from collections.abc import Iterator

_AMBIGUOUS = re.compile(
    r" < (?:[\w:.]++(?<!_cast)<(?![ <])(?P<rest>[^;{]{0,400})|[^;{<>]*?(?:&&|\|\|)[^;{<>]* > \()"
)
_CLOSED = re.compile(r"\w<[^<>]*>|->|>=")


def ambiguous_comparisons(code: str) -> Iterator[int]:
    found = _AMBIGUOUS.search(code)
    while found:
        if not (found["rest"] and _has_closing_bracket(f"_<{found['rest']}")):
            yield found.start() + 1
        found = _AMBIGUOUS.search(code, found.start() + 1)


def _has_closing_bracket(text: str) -> bool:
    """Whether a `>` is left over, as in `vector < pair<int, int> > pairs`."""
    count = 1
    while count:
        text, count = _CLOSED.subn("_", text)
    return ">" in text


def disambiguated(code: str) -> bytes:
    """The code with `<=` for each of those, which can only compare."""
    data = bytearray(code, "utf-8")
    for offset in ambiguous_comparisons(code):
        data[offset + 1] = ord("=")
    return bytes(data)
