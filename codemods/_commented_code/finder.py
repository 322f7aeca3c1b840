"""Tells commented-out code from prose. A comment in doubt is prose."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from cpprewrite.api import CppRewriteError, Node, Profile, SourceFile, layout, shapes

Span = tuple[int, int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)\'|/\*.*?\*/|//.*')
_KEYWORDS = (
    "const|constexpr|static|inline|unsigned|signed|long|short|int|char|void|bool|float|double|auto"
    "|typename|template|using|namespace|struct|class|else|return|typedef|new|volatile|extern|__\\w+"
)
_SENTENCE = re.compile(
    rf"(?:\b(?!(?:{_KEYWORDS})\b)[A-Za-z]+,? +){{2}}[A-Za-z]+\b(?![(_\d])|\.\.\.|[`@$]"
)
_CODE_MARK = re.compile(r"[;{}(),=<>\]]|^\s*(?:else|do|#\s*\w+.*|(?:case\b.*|default):)\s*$")
# Prose that makes the code after it an illustration, or a note to keep.
_INTRODUCTION = re.compile(
    r"[:：]\s*$|\b(?:examples?|e\.?g|i\.?e|usage|equivalent|same as|like|such as|instead|pseudo\w*"
    r"|formula|means|expands?|uncomment|todo|fixme|note|reference|following|below|becomes?)\b"
    r"|\bcomment(?:ed)?(?: \w+)? out\b|\b(?:disabled|for now|on purpose|intentionally)\b"
    r"|例|等价|等效|相当|公式|伪代码|如下|用法|即|参考|```|[@\\]code",
    re.IGNORECASE,
)
_REMARK = re.compile(r";\s*//(?:\W+[A-Za-z]+){6}")
_INCLUDE = re.compile(r'\s*#\s*include\s*["<][\w./+-]+[">]\s*')
_CONTROL = re.compile(r"(?:if|for|while|do|switch|try)_statement|for_range_loop")
_TYPE_NAME = re.compile(r".*(?:_t|::.*|<.*>)|(?:unsigned|long|short)\b.*", re.DOTALL)
_PROTOTYPE = re.compile(r"\w+ \w+\((?:const )?[\w:]+[ *&]+\w+,[^;=]*\);")
_NEVER_PROSE = (
    "alias_declaration",
    "type_definition",
    "static_assert_declaration",
    "throw_statement",
)
_MAX_GROUPS = 100
_MAX_LINES = 2000


class CommentedCode(NamedTuple):
    """The comment's span, and the span that removes it with its lines."""

    span: Span
    removal: Span


class _Line(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def bare(self) -> str:
        return _STRING_OR_COMMENT.sub(lambda m: "" if m[0][0] == "/" else "0", self.text).strip()

    @property
    def is_prose(self) -> bool:
        bare = self.bare
        if not bare or _INCLUDE.fullmatch(self.text):
            return False
        is_continued = re.search(r"[-+*/&|?]$|^[-+*/&|?:.]\s*\w|^\w+$", bare) and "--" not in bare
        return (
            not bare.isascii()
            or bool(_SENTENCE.search(bare))
            or not (_CODE_MARK.search(bare) or is_continued)
        )


def commented_code(file: SourceFile, profile: Profile) -> list[CommentedCode]:
    spans: list[Span] = []
    for start, end in sorted(_Finder(file, profile).find()):
        is_continued = spans and _is_first_on_line(file, spans[-1][0])
        if is_continued and not file.data[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return [CommentedCode(span, _removal(file, *span)) for span in spans]


def _is_first_on_line(file: SourceFile, offset: int) -> bool:
    return not file.data[file.line_start(offset) : offset].strip()


def _removal(file: SourceFile, start: int, end: int) -> Span:
    """The span to delete for a comment.

    It takes a blank line along where two would meet, or one would open or close a block.
    """
    line = file.line_start(start)
    if not _is_first_on_line(file, start):
        return line + len(file.data[line:start].rstrip()), end
    start, end = line, layout.next_line(file, end)
    previous = file.line_start(max(0, start - 1)) if file.line_of(start) > 1 else start
    above, below = (
        file.data[previous:start].strip(),
        file.data[end : layout.next_line(file, end)].strip(),
    )
    if end < len(file.data) and not below and (not above or above.endswith(b"{")):
        return start, layout.next_line(file, end)
    if not above and (below in (b"}", b"};") or end == len(file.data)):
        return previous, end
    return start, end


class _Finder:
    def __init__(self, file: SourceFile, profile: Profile) -> None:
        self._file = file
        self._dialect = profile.dialect
        self._words_by_function: dict[Node | None, set[str]] = {None: set()}

    @cached_property
    def _words(self) -> set[str]:
        return set(layout.IDENTIFIER.findall(self._file.code))

    def _words_around(self, node: Node) -> set[str]:
        function = node.enclosing("function_definition")
        if function and function not in self._words_by_function:
            self._words_by_function[function] = set(layout.IDENTIFIER.findall(function.code))
        return self._words_by_function[function]

    def find(self) -> Iterator[Span]:
        file, groups = self._file, list[list[_Line]]()
        for start, end in file.comments:
            text = file.text(start, end)
            stands_alone = _is_first_on_line(file, start)
            is_kept = re.match(r"//[/!](?!/)|/\*[*!]|.*NOLINT", text)
            if text.startswith("//") and stands_alone and "\n" not in text:
                if not groups or file.line_of(start) != file.line_of(groups[-1][-1].start) + 1:
                    groups.append([])
                groups[-1].append(_Line(start, end, "An example:" if is_kept else text[2:]))
            elif not is_kept:
                yield from self._in_single(start, end, text, stands_alone)
        groups = [_unnested(group) for group in groups]
        groups = [g for g in groups if any(re.search(r"[;{}]$|^#", line.bare) for line in g)]
        first = 0
        while first < len(groups):
            last = _closing_group(groups, first)
            yield from self._in_groups(groups[first : last + 1])
            first = last + 1

    def _in_groups(self, groups: list[list[_Line]]) -> Iterator[Span]:
        """The code in groups of `//` lines that make up one piece.

        They are judged together: removing half a block is worse than keeping all of it.
        """
        holder = self._file.node_at(groups[0][0].start)
        in_body = holder.kind == "compound_statement" or holder.enclosing(*shapes.FUNCTIONS)
        prose = [line for group in groups for line in group if line.is_prose]
        if len(prose) > (3 if in_body else 1) * len(groups):
            return
        if any(_INTRODUCTION.search(line.text) or line.bare.endswith(");") for line in prose):
            return
        runs = []
        for group in groups:
            for is_prose, grouped in groupby(group, lambda line: line.is_prose):
                run = list(grouped)
                if not is_prose and any(re.search(r"[;{}]$|^#", line.bare) for line in run):
                    # Empty `//` lines go with the code, unless they belong to prose too.
                    filled = [index for index, line in enumerate(run) if line.text.strip()]
                    runs.append(run if run == group else run[filled[0] : filled[-1] + 1])
        # One statement with a sentence after it is a note on why the statement is not there.
        runs = [run for run in runs if len(run) > 1 or not _REMARK.search(run[0].text)]
        # Prose in the middle of a statement was part of it.
        if not all(re.search(r"[;{}]$|^#", _last_code(run)) for run in runs):
            return
        if runs and self._is_code([line for run in runs for line in run], holder):
            for run in runs:
                yield run[0].start, run[-1].end

    def _in_single(self, start: int, end: int, text: str, stands_alone: bool) -> Iterator[Span]:
        """The code in a block comment, or in a comment that follows code."""
        file = self._file
        inner = text[2:] if text.startswith("//") else text[2:].removesuffix("*/")
        if ";" not in inner or (text.startswith("//") and "\n" in text):
            return
        lines = [
            _Line(start, end, re.sub(r"^\s*\*(?: |$)", "", line)) for line in inner.splitlines()
        ]
        ends_line = not file.data[end : layout.next_line(file, end)].strip()
        follows_statement = file.code[max(0, start - 200) : start].rstrip()[-1:] in ";{}"
        above = file.text(file.line_start(max(0, file.line_start(start) - 1)), start).strip()
        if any(line.is_prose for line in lines) or not follows_statement or not ends_line:
            return
        if above.startswith("//") and _INTRODUCTION.search(above):
            return
        if self._is_code(lines, file.node_at(start), is_trailing=not stands_alone):
            yield start, end

    def _is_code(self, lines: list[_Line], holder: Node, is_trailing: bool = False) -> bool:
        statements = [line for line in lines if not _INCLUDE.fullmatch(line.text)]
        bare = " ".join(line.bare for line in statements if not line.bare.startswith("#")).strip()
        if not bare:
            return len(statements) < len(lines) and not any(line.bare for line in statements)
        if bare[-1] not in ";{}" or len(lines) > _MAX_LINES:
            return False
        depth = bare.count("{") - bare.count("}")
        if depth < 0 or (is_trailing and depth):
            return False
        # In a body, a prototype documents the call below it.
        if holder.kind == "compound_statement" and _PROTOTYPE.fullmatch(bare):
            return False
        is_case = bare.startswith(("case ", "default:"))
        opening = "if (_) {}" * bare.startswith("else") + "switch (_) {" * is_case
        text = re.sub(r"; (?=return [^;]*\);)", ", ", "\n".join(line.text for line in statements))
        return self._parses_as_code(
            f"{opening}\n{text}\n{'}' * (depth + is_case)}", holder, is_trailing
        )

    def _parses_as_code(self, source: str, holder: Node, is_trailing: bool) -> bool:
        for wrapper in ("void _() {%s}", "%s", "struct _ {%s};"):
            try:
                parsed = SourceFile("", (wrapper % source).encode(errors="replace"), self._dialect)
                nodes = list(parsed.root.walk())[1:]
            except CppRewriteError:
                return False
            if not parsed.unparsed:
                nodes = [node for node in nodes if node.start >= wrapper.index("%s")]
                if any(map(_is_prose_that_parses, nodes)):
                    return False
                return any(self._is_telling(node, holder, is_trailing) for node in nodes)
        return False

    def _is_telling(self, node: Node, holder: Node, is_trailing: bool) -> bool:
        """Whether the node shows that this is code: prose or a formula would hardly read so."""
        if _CONTROL.fullmatch(node.kind) or node.kind in (
            "function_definition",
            "using_declaration",
        ):
            return True
        if node.kind in _NEVER_PROSE:
            return True
        if node.kind in ("declaration", "field_declaration"):
            written = node.field("type")
            is_type = written and (
                written.kind == "primitive_type" or _TYPE_NAME.fullmatch(written.code)
            )
            return bool(
                is_type or (written and (written.code == "auto" or written.code in self._words))
            )
        if node.kind in ("return_statement", "break_statement", "continue_statement"):
            is_known = self._words.issuperset(layout.IDENTIFIER.findall(node.code)[1:2])
            return not is_trailing and (is_known or "(" in node.code)
        value = node.children[0] if node.kind == "expression_statement" and node.children else None
        if value is None:
            return False
        value = value.children[-1] if value.kind == "cast_expression" else value
        if value.kind == "call_expression":
            return " (" not in value.code[: value.children[-1].start - value.start + 1]
        if value.kind in ("assignment_expression", "update_expression"):
            # A formula speaks of things that the function does not have.
            target = next(iter(layout.IDENTIFIER.findall(value.children[0].code)), "")
            is_known = target in self._words_around(holder)
            is_name = target in self._words and len(target) > 3
            is_called = value.children[-1].kind == "call_expression" and len(target) > 1
            return (
                not is_trailing
                and " (" not in value.children[0].code
                and (is_known or is_name or is_called)
            )
        return value.kind == "delete_expression" or bool(
            re.match(r"[\w:]+\s*<<|[A-Z]+\(.*<<", value.code)
        )


def _unnested(group: list[_Line]) -> list[_Line]:
    """Strips a second `//` from lines that were all commented out twice."""
    if not all(line.text.lstrip().startswith("//") for line in group):
        return group
    return [line._replace(text=line.text.lstrip()[2:]) for line in group]


def _last_code(run: list[_Line]) -> str:
    return next(line.bare for line in reversed(run) if line.bare)


def _closing_group(groups: list[list[_Line]], first: int) -> int:
    """The group that closes the braces that `first` opens; itself if there is none."""
    depth = 0
    for index, group in enumerate(groups[first : first + _MAX_GROUPS], first):
        depth += sum(line.bare.count("{") - line.bare.count("}") for line in group)
        if depth <= 0:
            return index
    return first


def _is_prose_that_parses(node: Node) -> bool:
    """Whether the node is prose that happens to parse: `note: x = 1;` or `a * b + c;`."""
    if node.kind == "labeled_statement":
        return True
    value = node.children[0] if node.kind == "expression_statement" and node.children else None
    if value is None or value.kind == "identifier":
        return value is not None and not value.code.isupper()
    is_idle = value.kind == "binary_expression" and value.operator not in ("<<", ">>", ">")
    is_definition = (
        value.kind == "assignment_expression" and value.children[0].kind == "binary_expression"
    )
    return is_idle or is_definition or value.kind in ("number_literal", "comma_expression")
