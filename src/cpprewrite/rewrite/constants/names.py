"""Spells the name of a new constant in its file's convention."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.codecheck.meanings.site import Meaning
from cpprewrite.semantics.codecheck.numbers import Number
from cpprewrite.semantics.codecheck.words import (
    GENERIC_WORDS,
    Words,
    is_clear,
    joined,
    without,
    words_of,
)
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import SourceFile

_STYLES = {
    "kCamelCase": re.compile(r"k[A-Z]\w*"),
    "UPPER_SNAKE": re.compile(r"[A-Z][A-Z\d_]{2,}"),
    "lower_snake": re.compile(r"[a-z][a-z\d]*(?:_[a-z\d]+)+"),
}
_LONGEST_VALUE = 4
# Words that stay before a qualifier.
_LEADING = ("min", "max", "default", "expected", "initial", "num")
_TYPE_WORDS = {"unsigned int": "unsigned", "unsigned long": "ulong", "unsigned long long": "ull"}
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
        pascal = " ".join(
            w.upper() if w[1:] == "d" and w[0].isdigit() else w.capitalize() for w in words
        )
        return "k" + re.sub(r"(?<=\d) (?=\d)", "_", pascal).replace(" ", "")
    return "_".join(words).upper() if style == "UPPER_SNAKE" else "_".join(words)


class Wish(NamedTuple):
    """The numbers of one value and type that have one meaning.

    `in_series`: with no evidence, only its value tells it from the numbers that are used alike.
    """

    meaning: Meaning
    numbers: list[Number]
    in_series: bool


class Rivals:
    """The wishes that have the same words, and what may tell them apart."""

    def __init__(self, wishes: Sequence[Wish]) -> None:
        self._values = {wish.numbers[0].key[0] for wish in wishes}
        self._has_types = len(wishes) > len(self._values)
        self._qualifiers: dict[Number, list[Words]] = {}
        self._qualified: dict[Words, set[object]] = defaultdict(set)
        functions = [list(map(_function_words, (w.numbers[0], w.numbers[-1]))) for w in wishes]
        spread = Counter(word for pair in functions for word in {*pair[0], *pair[1]})
        for wish, (first, last) in zip(wishes, functions, strict=True):
            # A word that only this one's functions have: `forward`, where a rival has `backward`.
            own = tuple(word for word in first if word in last and spread[word] == 1)[-1:]
            found = (without(each, wish.meaning.words) for each in (wish.meaning.qualifier, own))
            usable = [
                each for each in found if wish.meaning.strength and each and each[0][0].isalpha()
            ]
            self._qualifiers[wish.numbers[0]] = usable
            for qualifier in usable:
                self._qualified[qualifier].add(wish.numbers[0].key[0])
        # One of them may keep the plain name, if the others can do without it.
        plain = [w for w in wishes if w.meaning.strength and not self._distinct(w)]
        is_backed = all(wish.meaning.strength for wish in wishes)
        self._plain = {w.numbers[0].key[0] for w in plain} if is_backed else self._values

    def _distinct(self, wish: Wish) -> list[Words]:
        return [q for q in self._qualifiers[wish.numbers[0]] if len(self._qualified[q]) == 1]

    def candidates(self, wish: Wish) -> Iterator[tuple[Words, bool]]:
        """Names, best first, and whether each falls back on the value."""
        words, number = wish.meaning.words, wish.numbers[0]
        value = _value_words(number)
        if words[-1] == "rank" and value[0].isdigit():
            value = (f"{value[0]}d",)
        type_ = tuple(_TYPE_WORDS.get(number.type, number.type).split())
        is_short = len("".join(value)) <= _LONGEST_VALUE and number.value is not None
        needs_value = wish.in_series and is_short and not wish.meaning.strength
        if {number.key[0]} in (self._values, self._plain) and not needs_value:
            yield words, False
            if self._has_types:
                yield words + type_, False
        for qualifier in self._distinct(wish):
            yield joined(words[: words[0] in _LEADING], qualifier, words), False
        yield words + value, True
        yield words + value + type_, True
        for count in range(2, 100):
            yield (*words, *value, f"v{count}"), True


def _function_words(number: Number) -> Words:
    function = number.node.enclosing("function_definition")
    words = without(words_of(shapes.function_name(function)), GENERIC_WORDS) if function else ()
    return tuple(word for word in words if word.isalpha() and is_clear((word,)))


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
