"""Spells the name of a new constant in its file's convention."""

import re
from collections import Counter
from collections.abc import Iterator

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.codecheck.numbers import Number
from cpprewrite.semantics.codecheck.roles import Role, Words
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.tree import SourceFile

_STYLES = {
    "kCamelCase": re.compile(r"k[A-Z]\w*"),
    "UPPER_SNAKE": re.compile(r"[A-Z][A-Z\d_]{2,}"),
    "lower_snake": re.compile(r"[a-z][a-z\d]*(?:_[a-z\d]+)+"),
}
_LONGEST_VALUE = 4
_CONSTANT = re.compile(r"\b(constexpr|const)\s[\w\s:]*?(\w+)\s*=\s*[-\d][\w.']*\s*;")


def style_of(file: SourceFile, profile: Profile) -> str:
    """The style that most of the file's constants have, else the profile's."""
    default = profile.table("constants").get("style")
    if default not in _STYLES:
        raise CppRewriteError(f"constants.style must be one of {', '.join(_STYLES)}")
    votes = Counter(
        style
        for keyword, name in _CONSTANT.findall(file.code)
        for style, pattern in _STYLES.items()
        # Any local variable may be `const`.
        if pattern.fullmatch(name) and (keyword == "constexpr" or style != "lower_snake")
    )
    return max(_STYLES, key=lambda style: (votes[style], style == default))


def spelled(words: Words, style: str) -> str:
    if style == "kCamelCase":
        pascal = " ".join(word.capitalize() for word in words)
        return "k" + re.sub(r"(?<=\d) (?=\d)", "_", pascal).replace(" ", "")
    return "_".join(words).upper() if style == "UPPER_SNAKE" else "_".join(words)


def candidates(role: Role, number: Number, *, shares_role: bool) -> Iterator[Words]:
    """Names, best first. The value is part of one where other values play the same role."""
    value = _value_words(number)
    is_long = bool(role.suffix) and len("".join(value)) > _LONGEST_VALUE
    if (is_long or not role.numbered or number.value is None) and not shares_role:
        yield role.words
    if role.suffix == ("dim",) and len(value) == 1:
        yield (*role.words[:-1], f"dim{value[0]}")
    yield role.words + value
    yield role.words + value + tuple(number.type.split())
    for count in range(2, 100):
        yield (*role.words, *value, f"v{count}")


def _value_words(number: Number) -> Words:
    if number.value is None:
        text = number.text.replace("*", " x ").replace("/", " over ").replace("<<", " shl ")
    elif "x" in number.text.lower():
        text = f"x{abs(int(number.value)):x}"
    else:
        text = (
            str(abs(number.value))
            if "." not in number.text and "e" not in number.text.lower()
            else f"{abs(number.value):g}"
        )
        text = text.replace("e-", "e neg ").replace("e+", "e ")
    sign = ("neg",) * number.text.startswith("-")
    return sign + tuple(re.findall(r"[a-z\d]+", text.lower()))[:5]
