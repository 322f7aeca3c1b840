"""Finds what the parser would misread for want of types, and shows it a plainer text.

It reads `i < size<0>(t)` and `i < n && j > (k)` as calls of a template `i`, and `(i) + (j) * (n)`
as a cast to the type `i`.
"""

import re
from collections.abc import Iterator

_AMBIGUOUS = re.compile(
    r" < (?:[\w:.]++(?<!_cast)<(?![ <])(?P<rest>[^;{]{0,400})|[^;{<>]*?(?:&&|\|\|)[^;{<>]* > \()"
)
_CLOSED = re.compile(r"\w<[^<>]*>|->|>=")
# A name in brackets of its own, before a sign that is spaced as a binary one, or can be no other.
_OPERAND = re.compile(r"\((?<!\w\()([A-Za-z_]\w*)\)(?= ?\+[^+=]| [-&] |-\()")
_TYPE_NAME = re.compile(
    r"\w*(_t|[tT]ype|T)|u?(int|long|short|char)|(un)?signed|float|double|half|bool"
)
_TAKES_A_TYPE = ("sizeof ", "alignof ", "decltype ", "typeof ")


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


def bracketed_operands(code: str) -> Iterator[tuple[int, int]]:
    """The spans of the names that could pass for the type of a cast."""
    for found in _OPERAND.finditer(code):
        if not (_TYPE_NAME.fullmatch(found[1]) or code.endswith(_TAKES_A_TYPE, 0, found.start())):
            yield found.span(1)


def disambiguated(code: str) -> bytes:
    """The code with `<=` for each such comparison, and a number for each such name."""
    data = bytearray(code, "utf-8")
    for offset in ambiguous_comparisons(code):
        data[offset + 1] = ord("=")
    for start, end in bracketed_operands(code):
        data[start:end] = b"1" * (end - start)
    return bytes(data)
