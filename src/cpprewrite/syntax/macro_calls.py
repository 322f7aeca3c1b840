"""Repairs the calls of macros that do not read as calls of functions. It keeps all offsets."""

import re
from itertools import accumulate

from cpprewrite.syntax.masking import Span, as_range_loop, overwrite, split_arguments

_STRIDE = 256
_MACRO_CALL = re.compile(r"[A-Z_](?<!\w.)[A-Z_0-9]{2}\w*+\s*+\(")
_DECLARES = re.compile(r"(?:\w(?<!return)(?<!else)(?<!extern)\s+|::)\Z")
_TYPE_OR_OPERATOR = re.compile(
    r"\s*(?:(?:const|unsigned|signed|typename|struct|long|short)\b[\w\s:<>*&]*"
    r"|(?:bool|char|int|float|double|void|size_t|u?int\d+_t)[\s*&]*"
    r"|[\w:]+(?:<[\w\s:<>*&]*>)?\s*[*&]+|[-+*/%<>=!&|^~]+|[\w:<>]+[\s*&]+\w+)\s*"
)
_NEXT_LINE_STARTS_STATEMENT = re.compile(r"(?:[ \t\r]*\n\s*(?:[A-Za-z_}]|\Z)|[ \t\r]*\n\s*\n\s*#)")
# Unlike the braces of an initialiser.
_IN_BLOCK = re.compile(r"(?:;|(?:\)|\belse)\s*\{)\s*\Z")
_LABEL_OR_ELSE = re.compile(r"(?:\belse|(?:public|private|protected|default|case [\w:]+):)\s+\Z")
_STATEMENT = re.compile(r";|^\s*(?:if|for|while|switch)\b")
_NEXT_CASE = re.compile(r"\s+[A-Z_]{3,}CASE\w*\(")
_LOOP_NAME = re.compile(r"LOOP|EACH|(?<![A-Z])FOR(?![A-Z])")
_LOOP_BODY = re.compile(r"\s*(?P<brace>\{)|[ \t\r]*(?:\n(?P<indent>[ \t]*))?[\w*]")
_BRACKETED = re.compile(r'"(?:[^"\\]|\\.)*"|\([^(){}]*\)|\{[^(){}]*\}')
# A comparison or a shift has a space on both sides.
_ANGLE = re.compile(r"(?<![ <])<++|<++(?![ =])|(?<![ >-])>++|(?<![>-])>++(?![ =])")
_NEXT_TOKEN = re.compile(r"\s*(\S?\w*)")


def previous_character(code: str, offset: int) -> str:
    for end in range(offset, 0, -_STRIDE):
        if before := code[max(end - _STRIDE, 0) : end].rstrip():
            return before[-1]
    return ";"


def next_token(code: str, offset: int) -> str:
    token = _NEXT_TOKEN.match(code, offset)
    return token[1] if token else ""


def _is_loop(code: str, call: re.Match[str], arguments: list[Span]) -> bool:
    """Whether it is a loop macro in a form that does not parse: `FOR_ALL(i, n) x[i] = 0;`."""
    names = [code[start:end].strip().isidentifier() for start, end in arguments]
    body = _LOOP_BODY.match(code, arguments[-1][1] + 1)
    if not (body and names[0] and _LOOP_NAME.search(call[0])):
        return False
    column = call.start() - code.rfind("\n", 0, call.start()) - 1
    if body["brace"]:
        return column > 0 and not all(names)
    return column > 0 and (body["indent"] is None or len(body["indent"]) > column)


def _as_block(code: str, call: re.Match[str], arguments: list[Span]) -> list[tuple[int, str]]:
    """The patches that make `DISPATCH(type, a; b;)` read as `if(_____(type)){a; b;}`, if any."""
    end = arguments[-1][1]
    if code.find(";", call.end(), end) < 0:
        return []
    texts = (_outside_brackets(code, span) for span in arguments)
    first = next((n for n, text in enumerate(texts) if _STATEMENT.search(text)), 0)
    # The commas of a launch or a template do not end a macro's argument for its reader.
    while first and _closes_angle(code[arguments[first][0] : end]):
        first -= 1
    start, name = arguments[first][0], call.end() - call.start() - len("if((")
    if not (first and name > 0 and code[start : start + 2].isspace()):
        return []
    is_closed = code[start:end].rstrip().endswith((";", "}"))
    if not is_closed and code[end + 1 : end + 2] != ";":
        return []
    return [
        (call.start(), f"if({'_' * name}("),
        (start - 1, ")){"),
        (end, "}" if is_closed else ";}"),
    ]


def _is_in_call(code: str, offset: int) -> bool:
    """Whether the innermost bracket around it is a parenthesis."""
    before = _outside_brackets(code, (max(offset - 20_000, 0), offset))
    return before.rfind("(") > before.rfind("{")


def _outside_brackets(code: str, span: Span) -> str:
    text, count = code[slice(*span)], 1
    while count:
        text, count = _BRACKETED.subn("", text)
    return text


def _closes_angle(statements: str) -> bool:
    """Whether the first statement closes an angle bracket that it did not open."""
    brackets = _ANGLE.findall(statements.partition(";")[0])
    return (
        min(accumulate(len(each) * (1 if "<" in each else -1) for each in brackets), default=0) < 0
    )


def repair_macro_calls(code: str, hidden: list[Span]) -> str:
    """Hides macro arguments that are no expressions, and ends macro statements that lack a `;`."""
    patches: list[tuple[int, str]] = []
    for call in _MACRO_CALL.finditer(code):
        arguments = split_arguments(code, call.end() - 1)
        if not arguments or _DECLARES.search(code, max(call.start() - 40, 0), call.start()):
            continue
        end = arguments[-1][1] + 1
        following = next_token(code, end)
        starts_statement = previous_character(code, call.start()) in ";{})"
        is_labelled = _LABEL_OR_ELSE.search(code, max(call.start() - 40, 0), call.start())
        if starts_statement and _is_loop(code, call, arguments):
            # With a name too short for that, a braced one can still read as a definition.
            names = [(start, "_" * (stop - start)) for start, stop in arguments[1:]]
            patches += as_range_loop(call.start(), arguments) or names * (following == "{")
            continue
        if starts_statement and following == "{":
            continue
        is_argument = previous_character(code, call.start()) in ",)" and "CASE" in call[0]
        if is_argument and _NEXT_CASE.match(code, end) and _is_in_call(code, call.start()):
            patches.append((end, ","))
            continue
        block = _as_block(code, call, arguments) if starts_statement else []
        patches += block
        for start, stop in arguments:
            text = code[start:stop]
            if block and start > block[1][0]:
                break
            if _TYPE_OR_OPERATOR.fullmatch(text) and not re.search(r"\w\s*[*&]+\s*\w", text):
                patches.append((start, "0".ljust(stop - start)))
            elif text.count(";") == 1 and text.rstrip().endswith(";"):
                patches.append((start + text.index(";"), " "))
            elif text.rstrip().endswith(";"):
                patches.append((start, "0".ljust(stop - start)))
                hidden.append((start, stop))
        is_ended = _NEXT_LINE_STARTS_STATEMENT.match(code, end) or (
            code.startswith(" }", end)
            and _IN_BLOCK.search(code, max(call.start() - 40, 0), call.start())
        )
        if (starts_statement or is_labelled) and not block and is_ended:
            patches.append((end, ";"))
    return overwrite(code, patches)
