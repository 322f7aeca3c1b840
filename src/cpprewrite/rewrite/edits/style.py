"""How one file writes integer types, casts and long lines, as far as its own text shows."""

import re
from functools import lru_cache
from typing import NamedTuple

from cpprewrite.syntax.tree import SourceFile

CAST_STYLES = ("static_cast", "c", "functional")
_CPP_ONLY = re.compile(r"::|\b(?:template|class|namespace|static_cast|__global__|__device__)\b")
_NUMBER = r"(?:u?int(?:32|64)_t|size_t|int|float)"
_C_CAST = re.compile(rf"\({_NUMBER}\)\s*[\w(]")
_FUNCTIONAL_CAST = re.compile(rf"[-+*/=(,]\s*{_NUMBER}\((?![*)])")
_LINE_LENGTHS = (80, 100, 120)


class Style(NamedTuple):
    """A file's habits. `index_type` is the project's name for `int64_t`, if it sees one."""

    is_c: bool
    casts: str
    prefix: str
    has_fixed_width_types: bool
    line_length: int
    index_type: str = ""


def count_casts(code: str) -> dict[str, int]:
    counts = (
        code.count("static_cast<"),
        *(len(pattern.findall(code)) for pattern in (_C_CAST, _FUNCTIONAL_CAST)),
    )
    return dict(zip(CAST_STYLES, counts, strict=True))


def usual_cast(counts: dict[str, int]) -> str:
    """`static_cast`, unless another style is far more common."""
    other = max(CAST_STYLES[1:], key=counts.__getitem__)
    return other if counts[other] > 2 * counts["static_cast"] + 2 else "static_cast"


def usual_line_length(lengths: list[int]) -> int:
    """The limit that nearly all the lines keep to."""
    usual = sorted(lengths)[len(lengths) * 97 // 100] if lengths else 0
    return next((limit for limit in _LINE_LENGTHS if usual <= limit), _LINE_LENGTHS[-1])


@lru_cache(maxsize=8)
def style_of(file: SourceFile) -> Style:
    code = file.code
    is_cpp = _CPP_ONLY.search(code) or b"blockIdx" in file.data
    is_c = file.path.endswith(".c") or (file.path.endswith(".h") and not is_cpp)
    includes = any("stdint" in directive.argument for directive in file.directives)
    return Style(
        is_c,
        "c" if is_c else usual_cast(count_casts(code)),
        "std::" * (0 < code.count("int64_t") == code.count("std::int64_t")),
        includes or re.search(r"int\d+_t", code) is not None,
        usual_line_length(list(map(len, file.data.splitlines()))),
    )
