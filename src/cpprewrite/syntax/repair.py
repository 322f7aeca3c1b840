"""Repairs code that did not parse, for a second attempt. Like masking, it keeps all offsets."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile

from cpprewrite.syntax.macro_calls import next_token, previous_character, repair_macro_calls
from cpprewrite.syntax.masking import (
    CONDITIONALS,
    OPENING_CONDITIONALS,
    Directive,
    Span,
    blanked,
    split_arguments,
)

_DEPRECATION = re.compile(r"\b[A-Z_]*DEPRECATED\(")
_MACRO_AS_TYPE = re.compile(r"\b[A-Z_]{3,}\(\w+_t\)(?=[ *&]+\w+\s*[;,()=[])")
# A part of the above, which is found far faster.
_TYPEDEF_IN_PARENTHESES = re.compile(r"_t\)[ *&]+\w")
_FUNCTION_BODY = re.compile(r"\)\s*(?:const\s*)?\{(\s*\n(?>(?:[^}\n].*\n|\n)*))\}")
_LAMBDA_MACRO = re.compile(r"([,=]\s*+)([A-Z_]*LAMBDA)(?=\s*\([^()]*\)\s*\{)")
_CALLED_OPERATOR = re.compile(r"([;{}]\s*+operator)(?:\(\)|\[\]|\+\+|--)(?=\([^;{}]*\);)")
_MACRO = r"[A-Z][A-Z\d]*+_[A-Z_\d]++"
_RESERVED_MACRO = (
    r"__(?!(?:global|device|host|shared|constant|managed|forceinline|restrict|asm)__)\w+__"
)
_TYPE = r"[\w:]+(?:<[^;(){}]*>)?[\s*&]++"
# Valid C++ that the grammar lacks. Each group is blanked. Apart, each is sought by its first
# character, which is many times faster than trying all of them at every offset.
_BEYOND_THE_GRAMMAR = (
    r"(=\s*+\{[^{};]*+\})(?=\s*+[,)])",  # a braced default argument
    r"[*&]\s*+(=\s*+(?:0|nullptr))(?=\s*+[,)>])",  # an unnamed parameter with a default
    r"[{,]\s*+(\[\w+\]\s*+=)(?!=)",  # an array designator
    r"\n(extern)(?= [A-Z_]+\()",  # a declaration that a macro writes
    r"\]\s*+((?:__(?:device|host)__\s*+)+)",  # an annotated lambda
    r"[=(,;{n](?:(?<=return)|(?<!n))\s*+(typename)(?=\s+\w+(?:<[\w:, ]*>)?(?:::\w+)+[({])",
    r"[.>](operator)(?= \w+\(\))",  # a conversion that is called by its name
    r"(template\s+(?:class|struct)\s+[\w:]+\s*<[^;{}()]*>\s*;)",
    r'"\s++([A-Z]\w+)(?=\s*[",)])',  # a macro that continues a string
    # In nested template arguments, qualified names give more readings than the parser keeps.
    r"<((?:[a-z]\w*::)+)(?=\w+<)",
    r"[,(]\s*+(?:const )?((?:[a-z]\w*::)+)(?=\w+<[^;(){}]*>>(?!>?\s*\())",
    # An unknown attribute macro: before a declaration, or inside one.
    rf"[;{{}}>:\s]({_RESERVED_MACRO})(?=\s++{_TYPE}\w)",
    rf"[;{{}}>:\n][ \t]*+(_*[A-Z][A-Z_\d]++)(?=\s++{_TYPE}\w+\()",
    rf"\b(?:void|int|float|bool|class|struct)\s++({_MACRO})(?=\s++\w+\s*+(?:[({{:]|final))",
    rf"__global__\s++({_MACRO}\([^()]*\))(?=\s++void)",
    rf"\*\s++({_MACRO})(?=\s++\w+\s*[,)=;])",
    rf"[(,]\s*+({_MACRO})(?=\s++const\s++\w)",
    rf"\]\s*+({_MACRO})(?=\s*+[({{])",
    rf"\)(?: const)? ({_MACRO})(?= \{{)",
    # a macro alone on its line, at the end of the file; and elsewhere
    r"\n([A-Z]++_[A-Z_\d]++)\s*+\Z",
    r"[;{}>:)](?>\s*\n)[ \t]*+([A-Z]++_[A-Z_\d]++)[ \t\r]*+(?=\n\s*+[\w~{}])",
)


def conditional_groups(directives: list[Directive]) -> Iterator[list[Directive]]:
    """Each `#if` with its `#elif`, `#else` and `#endif` lines, innermost first."""
    open_groups: list[list[Directive]] = []
    for directive in directives:
        if directive.name in OPENING_CONDITIONALS:
            open_groups.append([directive])
        elif directive.name in CONDITIONALS and open_groups:
            open_groups[-1].append(directive)
            if directive.name == "endif":
                yield open_groups.pop()


def repair(code: str, directives: list[Directive]) -> tuple[str, list[Span]]:
    """Returns code that is likelier to parse, and the spans that had to be hidden for that."""
    code, hidden = _flatten_conditionals(code, directives)
    code = blanked(code, list(_deprecation_wrappers(code)))
    gaps = [gap.span(1) for form in _BEYOND_THE_GRAMMAR for gap in re.finditer(form, code)]
    code = blanked(code, gaps)
    code = _LAMBDA_MACRO.sub(lambda macro: macro[1] + "[=]".ljust(len(macro[2])), code)
    code = _CALLED_OPERATOR.sub(r"\1__", code)
    if _TYPEDEF_IN_PARENTHESES.search(code):
        code = _MACRO_AS_TYPE.sub(lambda call: re.sub(r"\W", "_", call[0]), code)
    return repair_macro_calls(code, hidden), hidden


def _deprecation_wrappers(code: str) -> Iterator[Span]:
    """The spans of `X_DEPRECATED(int f(), "hint")` that surround the declaration."""
    for call in _DEPRECATION.finditer(code) if "DEPRECATED(" in code else ():
        arguments = split_arguments(code, call.end() - 1)
        if len(arguments) == 2 and "(" in code[slice(*arguments[0])]:
            yield call.span()
            yield arguments[0][1], arguments[1][1] + 1


def hide_unbalanced_bodies(code: str) -> tuple[str, list[Span]]:
    """Blanks the bodies whose braces do not match, which would swallow later functions."""
    bodies = _FUNCTION_BODY.finditer(code, 0, code.rfind("\n}") + 2)
    hidden = [body.span(1) for body in bodies if body[1].count("{") != body[1].count("}")]
    return blanked(code, hidden), hidden


def _flatten_conditionals(code: str, directives: list[Directive]) -> tuple[str, list[Span]]:
    """Removes each `#if` that cuts through a statement, and keeps its first branch."""
    lines = [(d.start, d.end) for d in directives if d.name in CONDITIONALS]
    plain = blanked(code, lines)
    removed: list[Span] = []
    hidden: list[Span] = []
    for group in conditional_groups(directives):
        branches = [(before.end, after.start) for before, after in pairwise(group)]
        texts = [_without(plain, branch, hidden).strip() for branch in branches]
        starts_statement = previous_character(plain, group[0].start) in ";{}"
        is_continued = next_token(plain, group[-1].end) in ("else", "catch")
        if starts_statement and not is_continued and all(map(_stands_alone, texts)):
            continue
        removed += [(directive.start, directive.end) for directive in group]
        dropped = [span for span, text in zip(branches[1:], texts[1:], strict=True) if text]
        removed += dropped
        hidden += [(start + 1, end - 1) for start, end in dropped]
    return blanked(code, removed), hidden


def _without(code: str, branch: Span, hidden: list[Span]) -> str:
    """The branch's text, with its inner conditionals' hidden spans (last in `hidden`) blanked."""
    start, end = branch
    inner = takewhile(lambda span: span[0] >= start, reversed(hidden))
    return blanked(code[start:end], [(a - start, b - start) for a, b in inner if b <= end])


def _stands_alone(branch: str) -> bool:
    if not branch:
        return True
    steps = (1 if bracket in "({" else -1 for bracket in re.findall(r"[(){}]", branch))
    depths = [0, *accumulate(steps)]
    is_balanced = min(depths) == depths[-1] == 0
    return is_balanced and branch[-1] in ";}" and not branch.startswith(("else", "case ", ":", ","))
