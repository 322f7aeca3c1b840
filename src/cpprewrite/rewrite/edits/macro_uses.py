"""What the project's macros do with their arguments, as far as an edit has to know."""

import re
from collections.abc import Iterator

from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import split_arguments
from cpprewrite.syntax.tree import Node

# Macros that test a status, and so evaluate their first argument in every build.
STATUS_MACRO = re.compile(r"(?!.*(?:DCHECK|ASSERT|DEBUG)).*(?:CHECK|ENFORCE|CALL|TRY|SUCCESS).*")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_CALL = re.compile(r"(\w+)\s*(?:<[^<>();]*>\s*)?\(")
_HEAD = re.compile(r"\w+(?:\([^)]*\))?")
_SIGNED_ARITHMETIC = re.compile(r"(?:[\s()+\-*/%?:~,]|[<>=!]=|<(?!<)|>(?!>)|&|\d{1,9}\b)*")
_CHANGES_OPERAND = re.compile(r"\+\+|--|(?:^|[^\w)\s&])\s*&(?!&)")
_OPERATOR_BEFORE = re.compile(r"(?:[*/%\[?|^~!]|(?<!\+)\+|(?<!-)-|[<>=!]=|(?<!>)>|<|&&)$")
_OPERATOR_AFTER = re.compile(r"[*/%?|^&](?!=)|\+(?![+=])|-(?![-=>])|[=!]=|[<>](?![<>]=)")
_WRITE_AFTER = re.compile(r"(?:[-+*/%|&^]|<<|>>)?=(?!=)|\+\+|--")
_COPIED_INTO = re.compile(r"(?:^|[;{(])(?![^;]*\bauto\b)[^;&=]*[-+*/]?=$")
_BY_VALUE_KEYWORDS = ("if", "while", "static_cast")


def body_of(macro: Symbol, facts: Facts) -> str:
    """The macro's text, without the contents of strings."""
    text = macro.value
    if not text and (file := facts.view.open(macro.path)):
        whole = next((d.argument for d in file.directives if d.start == macro.offset), "")
        text = _HEAD.sub("", whole, count=1)
    return _STRING.sub('""', text)


def macros_called(call: Node, facts: Facts) -> list[Symbol]:
    is_plain = call.kind == "call_expression" and call.children[0].kind == "identifier"
    macros = _macros(call.children[0].code, facts) if is_plain else []
    return facts.view.nearest(macros, call.file.path)


def _macros(name: str, facts: Facts) -> list[Symbol]:
    return [macro for macro in facts.symbols(name, "macro") if "function" in macro.flags]


def _parameter(macro: Symbol, position: int) -> str:
    return macro.parameters[position].name if position < len(macro.parameters) else "__VA_ARGS__"


def _calls_given(body: str, name: str) -> Iterator[tuple[str, int, tuple[int, int]]]:
    """The callee, position and span of each argument in `body` that holds the word `name`."""
    for call in _CALL.finditer(body):
        for position, (start, end) in enumerate(split_arguments(body, call.end() - 1)):
            if re.search(rf"\b{name}\b", body[start:end]):
                yield call[1], position, (start, end)


def is_arithmetic(
    macro: Symbol, facts: Facts, seen: tuple[Symbol, ...] = (), *, is_signed: bool = True
) -> bool:
    """Whether its body is signed arithmetic on its parameters, or macros that are.

    Unless each argument `is_signed`, a complement is not: it would clear the high half.
    """
    names = "|".join(parameter.name for parameter in macro.parameters)
    body = re.sub(rf"\b(?:{names})\b(?!\s*\()", "0", body_of(macro, facts))
    for name in set(_CALL.findall(body)):
        inner = facts.view.nearest(_macros(name, facts), macro.path)
        if inner and all(
            m not in seen and is_arithmetic(m, facts, (*seen, macro), is_signed=is_signed)
            for m in inner
        ):
            body = re.sub(rf"\b{name}\b", "", body)
    is_plain = _SIGNED_ARITHMETIC.fullmatch(body) and (is_signed or "~" not in body)
    return bool(names and body and is_plain) and not _CHANGES_OPERAND.search(body)


def only_reads(macro: Symbol, position: int, facts: Facts, seen: tuple[Symbol, ...] = ()) -> bool:
    """Whether a copy of the argument would serve wherever the body has it."""
    name, body = _parameter(macro, position), body_of(macro, facts)
    count = 1
    while count:
        body, count = re.subn(rf"(?<![\w>])\(\s*{name}\s*\)", f" {name} ", body)
    passed = [
        span
        for callee, at, span in _calls_given(body, name)
        if body[span[0] : span[1]].strip() == name
        and _takes_a_copy(callee, at, facts, (*seen, macro))
    ]
    for use in re.finditer(rf"\b{name}\b", body):
        before, after = body[: use.start()].rstrip(), body[use.end() :].lstrip()
        if before.endswith(("#", "++", "--")) or after.startswith("#") or _WRITE_AFTER.match(after):
            return False
        is_read = (
            _OPERATOR_BEFORE.search(before)
            or (_OPERATOR_AFTER.match(after) and not before.endswith(("&", ">>")))
            or _COPIED_INTO.search(before)
            or any(start <= use.start() < end for start, end in passed)
        )
        if not is_read:
            return False
    return True


def _takes_a_copy(callee: str, position: int, facts: Facts, seen: tuple[Symbol, ...]) -> bool:
    if macros := _macros(callee, facts):
        return all(m not in seen and only_reads(m, position, facts, seen) for m in macros)
    if functions := facts.symbols(callee, "function"):
        taken = (p.type for function in functions for p in function.parameters[position:][:1])
        return all("&" not in spelled or spelled.startswith("const ") for spelled in taken)
    known = ("functions.selecting", "functions.wide", "functions.narrow", "functions.any_width")
    is_known = any(facts.profile.lists(key, callee) for key in known)
    return is_known or callee in _BY_VALUE_KEYWORDS or callee.endswith("printf")


def _reads_spelling(macro: Symbol, position: int, facts: Facts, seen: set[object]) -> bool:
    """Whether the argument is pasted, or stringified for anything but a failure's message."""
    if (macro, position) in seen:
        return False
    seen.add((macro, position))
    name, body = _parameter(macro, position), body_of(macro, facts)
    # `, ##__VA_ARGS__` only drops the comma.
    body = re.sub(r",\s*##", ",", body)
    if re.search(rf"##\s*{name}\b|\b{name}\s*##", body):
        return True
    checking = ("checks.assertions", "checks.comparisons", "checks.rejections")
    if any(facts.profile.lists(key, macro.name) for key in checking):
        return False
    if STATUS_MACRO.fullmatch(macro.name) and re.search(r"\bif\b|\?", body):
        return False
    return re.search(rf"#\s*{name}\b", body) is not None or any(
        _reads_spelling(inner, at, facts, seen)
        for callee, at, _ in _calls_given(body, name)
        for inner in _macros(callee, facts)
    )


def review_if_spelling_matters(fix: FixBuilder, edited: Node, facts: Facts) -> None:
    """Asks for review of an edit inside an argument that a macro stringifies or pastes."""
    for listed in shapes.around(edited, "argument_list"):
        for macro in macros_called(listed.parent, facts) if listed.parent else ():
            if _reads_spelling(macro, shapes.position_in(listed, edited), facts, set()):
                fix.needs_review(f"the macro {macro.name} uses the text of the edited argument")
