"""Makes source parseable without a preprocessor. Every step keeps all byte offsets."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]

# The parser sees ASCII only, so the encoding of comments and strings cannot matter.
# The bytes that follow the first of a character become letters, which keeps most names apart.
_TO_ASCII = bytes(range(128)) + bytes(ord("a") + n % 26 for n in range(64)) + b"_" * 64
# A group repeats as `(?>(?:...)*)`: Python before 3.11.5, as in Debian 12, gets `(?:...)*+` wrong.
_BLOCK_COMMENT = r"/\*[^*]*+(?>(?:\*(?!/)[^*]*+)*)(?:\*/|\Z)"
_LINE_COMMENT = r"//.*+(?>(?:(?:(?<=\\)|(?<=\\\r))\n.*+)*)"
_STRING = r'"(?>(?:[^"\\\n]++|\\\r?\n|\\.)*)"'
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
LITERAL = rf'"(?<=R")(?P<tag>[^ ()\\\n"]{{0,16}})\((?s:.*?)\)(?P=tag)"|{_STRING}|{_CHARACTER}'
_LEXEME = re.compile(
    rf"{_LINE_COMMENT}|{_BLOCK_COMMENT}|{LITERAL}"
    rf'|#(?>(?:[^\n\\/"]++|\\\r?\n|{_BLOCK_COMMENT}|{_LINE_COMMENT}|{_STRING}|[\\/"])*)'
)
_DIRECTIVE = re.compile(r"#\s*(\w*)(.*)", re.DOTALL)
_DIRECTIVE_NOISE = re.compile(rf"({_STRING})|{_BLOCK_COMMENT}|{_LINE_COMMENT}|\\\r?\n")
_BRACKET_OR_COMMA = re.compile(rf"{_STRING}|{_CHARACTER}|[][(){{}},]")
_RETURN_AS_ARGUMENT = re.compile(r"(,\s*)return\b(\s*;?(?=\s*\)))?")
# These two are common enough to be worth saving a second parse.
_TOP_LEVEL_MACRO = re.compile(r"\n[A-Z_]{8,}\([\w:, ]*\)(?=\r?\n\s*(?:[A-Z_]{8,}\(|\Z))")
_BRACED_DEFAULT = re.compile(r"(&\s*\w+\s*=\s*)\{[^{};]*\}(?=\s*[,)])")
_INDENTED_BODY = re.compile(
    r"\)\s*+(?:const\s*+)?\{((?>(?:[ \t\r]*+\n)+)([ \t]++).*+\n"
    r"(?>(?:\2.*+\n|[ \t\r]*+\n|#.*+\n)*))[ \t]*+\}(?!;)"
)
OPENING_CONDITIONALS = frozenset({"if", "ifdef", "ifndef"})
CONDITIONALS = OPENING_CONDITIONALS | {"elif", "elifdef", "elifndef", "else", "endif"}


@dataclass(frozen=True)
class Dialect:
    """The macros that the parser must be told about, as regular expressions for their names."""

    attribute_macros: tuple[str, ...] = ()
    attribute_call_macros: tuple[str, ...] = ()
    loop_macros: tuple[str, ...] = ()


class Directive(NamedTuple):
    """A preprocessor line. `argument` has no comments or line continuations."""

    name: str
    argument: str
    start: int
    end: int


@dataclass
class Masked:
    code: str
    comments: list[tuple[int, int]] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)


def mask(data: bytes, dialect: Dialect) -> Masked:
    """Blanks comments, most directives and attribute macros; turns loop macros into `for`."""
    if data.startswith(BOM_UTF8):
        data = b" " * len(BOM_UTF8) + data[len(BOM_UTF8) :]
    masked = Masked("")

    def lexeme(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] == "/":
            masked.comments.append((match.start(), match.start() + len(text.rstrip("\r"))))
            return " " * len(text)
        if text[0] != "#":
            return text
        parts = _DIRECTIVE.match(text)
        assert parts
        argument = parts[2].strip()
        if "\\" in argument or "//" in argument or "/*" in argument:
            argument = _DIRECTIVE_NOISE.sub(lambda noise: noise[1] or " ", parts[2]).strip()
        end = match.start() + len(text.rstrip("\r"))
        masked.directives.append(Directive(parts[1], argument, match.start(), end))
        if parts[1] not in CONDITIONALS:
            return " " * len(text)
        # Every branch is read, so the condition is of no use to the parser.
        plain = "#if A" if parts[1] in OPENING_CONDITIONALS else "#" + parts[1]
        plain = "#elif A" if parts[1].startswith("elif") else plain
        return plain.ljust(len(text)) if len(plain) <= len(text) else text

    code = _LEXEME.sub(lexeme, data.translate(_TO_ASCII).decode("ascii"))
    code = _RETURN_AS_ARGUMENT.sub(_without_return, code)
    code = _BRACED_DEFAULT.sub(lambda default: f"{default[1]}0".ljust(len(default[0])), code)
    code = overwrite(code, [(call.end(), ";") for call in _TOP_LEVEL_MACRO.finditer(code)])
    masked.code = _mask_macros(code, dialect)
    return masked


def unmasked(code: str, data: bytes) -> str:
    """Masked `code` made readable: its non-ASCII characters are restored from `data`."""
    if data.isascii():
        return code
    pairs = zip(code.encode(), data, strict=True)
    kept = bytes(byte if seen == _TO_ASCII[byte] else seen for seen, byte in pairs)
    return kept.decode(errors="replace")


def _without_return(argument: re.Match[str]) -> str:
    has_no_value = argument[2] is not None
    return (argument[1] + "0" * has_no_value).ljust(len(argument[0]))


def split_arguments(code: str, opening: int) -> list[tuple[int, int]]:
    """Spans of the arguments of the bracket at `opening`; none if it never closes."""
    spans, depth, start = [], 0, opening + 1
    for token in _BRACKET_OR_COMMA.finditer(code, opening, opening + 20_000):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            spans.append((start, token.start()))
            start = token.end()
        if depth == 0:
            return spans
    return []


@cache
def _classifier(dialect: Dialect) -> "_MacroKinds":
    return _MacroKinds(dialect)


class _MacroKinds(dict[str, str]):
    """Maps a name to the kind of macro it is. Names repeat, so each is matched once."""

    def __init__(self, dialect: Dialect) -> None:
        self._patterns = [
            (kind, re.compile("|".join(names)))
            for kind, names in (
                ("loop", dialect.loop_macros),
                ("call", dialect.attribute_call_macros),
                ("attribute", dialect.attribute_macros),
            )
            if names
        ]

    def __missing__(self, name: str) -> str:
        self[name] = next((kind for kind, names in self._patterns if names.fullmatch(name)), "")
        return self[name]


_MACRO_LIKE = re.compile(r"[A-Z_](?<!\w.)(?:[A-Z_0-9]\w+|(?<=_)\w+_\b)", re.ASCII)
_STARTS_DECLARATION = re.compile(
    r"\s+(?:void|bool|int|float|double|auto|inline|static|constexpr|explicit|virtual|extern|friend"
    r"|typename|template|struct|class|unsigned|size_t|u?int\d+_t|std::|__device__|__host__|__global__"
    r"|namespace|using|typedef)\b"
)
_OPENS_CALL = re.compile(r"\s*\(")
_USED_AS_VALUE = re.compile(r"\s*(?:::|\.|->)")


def _mask_macros(code: str, dialect: Dialect) -> str:
    kinds = _classifier(dialect)
    patches: list[tuple[int, str]] = []
    for match in _MACRO_LIKE.finditer(code):
        name, (start, end) = match[0], match.span()
        kind = kinds[name]
        if not kind:
            if len(name) > 4 and _STARTS_DECLARATION.match(code, end) and name.isupper():
                patches.append((start, " " * len(name)))
            continue
        call = _OPENS_CALL.match(code, end)
        arguments = split_arguments(code, call.end() - 1) if call else []
        if kind == "attribute" and not call and not _USED_AS_VALUE.match(code, end):
            patches.append((start, " " * len(name)))
        elif kind == "call":
            patches.append((start, " " * ((arguments[-1][1] + 1 if arguments else end) - start)))
        elif kind == "loop":
            patches += as_range_loop(start, arguments)
    return overwrite(code, patches)


def as_range_loop(start: int, arguments: list[tuple[int, int]]) -> list[tuple[int, str]]:
    """The patches that make `LOOP(i, n, ...)` read as `for(int i: n)`, if its name has the room."""
    if len(arguments) < 2 or arguments[0][0] - start < len("for(int "):
        return []
    return [
        (start, "for(int".ljust(arguments[0][0] - start)),
        (arguments[0][1], ":"),
        (arguments[1][1], " " * (arguments[-1][1] - arguments[1][1])),
    ]


def indented_bodies(code: str) -> list[Span]:
    """The insides of the function bodies whose indentation shows where they end."""
    return [
        body.span(1)
        for body in _INDENTED_BODY.finditer(code)
        if body[1].count("{") == body[1].count("}")
        and body[1].count("#if") == body[1].count("#endif")
        and body[1].count("#if") >= body[1].count("#else")
    ]


def blanked(code: str, spans: list[Span]) -> str:
    return overwrite(code, [(start, " " * (end - start)) for start, end in spans])


def overwrite(code: str, patches: list[tuple[int, str]]) -> str:
    """Lays each text over `code` at its offset. A patch inside an earlier one is dropped."""
    pieces, done = [], 0
    for start, text in sorted(patches):
        if start >= done:
            pieces += [code[done:start], text]
            done = start + len(text)
    return "".join(pieces) + code[done:]
