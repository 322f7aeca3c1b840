"""What the comments beside a number say of it."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from cpprewrite.semantics.codecheck.meanings.site import Meaning, Site, Strength
from cpprewrite.semantics.codecheck.words import Words, is_vague, joined, without, words_of
from cpprewrite.syntax.layout import has_word, next_line
from cpprewrite.syntax.tree import Node, SourceFile

_FILLER = frozenset(
    {"the", "a", "an", "of", "is", "are", "be", "to", "use", "using", "case", "we", "it", "dt"}
)
# Comments that open with these speak to a tool, or of something else than the number.
_NO_LABEL = frozenset(
    {"nolint", "nolintnextline", "todo", "fixme", "note", "clang", "namespace", "fall", "end"}
    | {"fallthrough", "check", "if", "else", "see", "should", "must", "only", "not", "default"}
)
_PHRASE = r"([A-Za-z][\w -]*?)\s*(?:$|[,;.()，；、。（]|\s\d+\s*[:=])"
_DEFINES = r"\s*(?::|=|->|：|表示|代表|是|\s(?:is|means|for|represents|stands for|indicates)\s)\s*"
_LIST = re.compile(r"[\[(]\s*(\w+(?:\s*,\s*\w+)+)\s*[\])]", re.ASCII)
_LONGEST_PHRASE = 4
_LONGEST_COMMENT = 400
_LINES_ABOVE = 3
_MOST_COMMENTS_READ = 40


def from_comment(site: Site, *, is_alone: bool) -> Meaning | None:
    """Names a number after a comment beside it.

    `is_alone`: no other magic number is on its line, so a bare label there is about this one.
    """
    usage = site.usage
    for text in (*trailing(site.node), *above(site.node)):
        if words := _definition(text, site):
            return _meaning(site, words, text)
    is_argument = site.parent.kind == "argument_list" and _is_whole_line(site.node)
    if is_alone and is_argument:
        for text in trailing(site.node):
            if words := label(text):
                return _meaning(site, words, text)
    # A legend, such as `mode 0: edge, 2: reflect`, may stand anywhere earlier in the function.
    if usage.is_equality and not usage.is_local:
        for text in _in_function_before(site.node):
            is_on_topic = usage.subject[-1] in words_of(text)
            if is_on_topic and (words := _definition(text, site)):
                return _meaning(site, words, text)
    return None


def _meaning(site: Site, words: Words, text: str) -> Meaning:
    usage = site.usage
    if site.operator in ("==", "!=") or site.parent.kind == "case_statement":
        words = joined(without(usage.subject[-2:] * (not usage.is_local), words), words)
    elif usage.suffix in (("index",), ("dim",)) and words[-1] not in ("idx", "index", "axis"):
        words = joined(words, usage.suffix)
    return Meaning(words, Strength.COMMENT, quoted_comment(text), usage.subject)


def quoted_comment(text: str) -> str:
    return f'the comment "{text[:60]}"'


def _definition(text: str, site: Site) -> Words:
    """The words that a comment defines the number with, as in `2: ping pong`."""
    literal = re.escape(site.number.text.rstrip("uUlL"))
    for found in re.finditer(rf"(?<![\w.*/+^<>-]){literal}(?![\w.])", text, re.ASCII):
        before, after = text[: found.start()].rstrip(), text[found.end() :]
        if not before.endswith(tuple("*/+-^<>=")) and (
            said := re.match(_DEFINES + _PHRASE, after, re.ASCII)
        ):
            words, usage = _phrase(said[1]), site.usage
            # `3 for int8` says when the number applies, and leaves what it is to the code.
            is_case = (
                bool(words) and after.startswith(" for ") and site.operator not in ("==", "!=")
            )
            return joined(words, usage.suffix or usage.subject[-3:]) if is_case else words
        if counted := re.match(r" ((?:[a-z]+ )?[a-z]{2,}[^s\W]s)\s*(?:$|[,;.])", after):
            words = _phrase(counted[1])
            if words and words[-1] not in ("bytes", "bits", "times"):
                return ("num", *words)
    return ()


def _phrase(text: str) -> Words:
    words = without(words_of(text), _FILLER)
    is_name = 0 < len(words) <= _LONGEST_PHRASE and not is_vague(words) and words[0][0].isalpha()
    return words if is_name and words[0] not in _NO_LABEL else ()


def label(text: str) -> Words:
    """The words of a comment that is nothing but a short name."""
    found = re.fullmatch(r"(?:\d+\s*:?\s)?\s*([A-Za-z][\w -]*)\.?", text, re.ASCII)
    return _phrase(found[1]) if found else ()


def listed_item(array: str, position: int, at: Node, *, is_axis: bool) -> tuple[Words, str]:
    """That item of `// boxes: (N, 4) [x, y, w, h]`, which lists the axes, then a row's fields."""
    for text in _in_function_before(at):
        if not has_word(text, array) or text.find(array) > len(text) // 2:
            continue
        lists = [re.split(r"\s*,\s*", found) for found in _LIST.findall(text)]
        if not is_axis:
            lists = [
                items
                for items in lists
                if items[0].endswith(("x", "x1", "xmin")) or has_word(text, str(len(items)))
            ][-1:]
        if lists and 0 <= position < len(lists[0]) and lists[0][position][0].isalpha():
            return words_of(lists[0][position]), text
    return (), ""


def trailing(node: Node) -> list[str]:
    """The comments after the start of `node`, on its line."""
    return list(_between(node.file, node.start, next_line(node.file, node.start) - 1))


def above(node: Node) -> list[str]:
    """The comments on the lines just above that of `node`, nearest first."""
    file = node.file
    start = end = file.line_start(node.start)
    for _ in range(_LINES_ABOVE):
        previous = file.line_start(start - 1) if start > len(b"\xef\xbb\xbf") else start
        if file.code[previous:start].strip() or not file.data[previous:start].strip():
            break
        start = previous
    return list(_between(file, start, end))[::-1]


def _in_function_before(node: Node) -> Iterator[str]:
    """The comments of the function before `node`, nearest first."""
    if function := node.enclosing("function_definition"):
        yield from reversed(list(_between(node.file, function.start, node.start)))
        yield from above(function)


def _between(file: SourceFile, start: int, end: int) -> Iterator[str]:
    first, last = (bisect_left(file.comments, (offset, 0)) for offset in (start, end))
    for opening, closing in file.comments[max(first, last - _MOST_COMMENTS_READ) : last]:
        data = file.data[opening : min(closing, opening + _LONGEST_COMMENT)]
        for line in data.decode(errors="replace").split("\n"):
            yield line.strip("/*!< \t\r")


def _is_whole_line(node: Node) -> bool:
    file = node.file
    line = file.code[file.line_start(node.start) : next_line(file, node.start)]
    return line.strip(" \t\r\n,);") == node.code.strip(")")
