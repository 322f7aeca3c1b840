"""Names a number after the branch that it selects, or the condition that selects it."""

import re
from collections import Counter
from collections.abc import Iterator

from cpprewrite.semantics.codecheck.meanings import comments
from cpprewrite.semantics.codecheck.meanings.site import Meaning, Site, Strength, bare, target_of
from cpprewrite.semantics.codecheck.numbers import needs_macro, outermost_value
from cpprewrite.semantics.codecheck.usage import MIRRORED, guards_failure
from cpprewrite.semantics.codecheck.words import (
    GENERIC_WORDS,
    Words,
    is_clear,
    is_rank,
    is_vague,
    joined,
    name_words,
    rank_owner,
    subject_of,
    without,
    words_of,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_PREDICATES = frozenset({"is", "has", "use", "need", "needs", "can", "should", "enable", "if"})
_CONSTANT = re.compile(r"k[A-Z]\w*|[A-Z][A-Z\d]*_[A-Z\d_]+|[A-Z]{3,}")
_ASSERTS = re.compile(r"\w*(?:assert|ASSERT|CHECK|ENFORCE|REQUIRE)\w*")
_TOKEN_KINDS = frozenset({*shapes.NAMES, "primitive_type", "string_content"})
_NOT_DISTINCTIVE = GENERIC_WORDS | {"t", "dt", "k", "type", "launch", "auto", "void", "acl"}
# The words before and after the subject of a check, by the end of its macro's name.
_RELATIONS: dict[str, tuple[Words, Words]] = {
    "EQ": (("expected",), ()),
    "LE": (("max",), ()),
    "GE": (("min",), ()),
    "LT": ((), ("limit",)),
}
_AMOUNTS = frozenset({"size", "count", "num", "length", "len", "dim", "dims"})
_LONGEST_ARM = 1200
_LONGEST_CONDITION = 8
_FEW = 8


class Arms:
    """What tells each arm of a `switch` or an `if` chain from the others."""

    def __init__(self, facts: Facts) -> None:
        self._marks: dict[Node, tuple[Words, str]] = {}

    def mark(self, arm: Node) -> tuple[Words, str]:
        """The words of a type, constant, string or call that only this arm has, and its text."""
        if arm not in self._marks:
            tokens = {each: list(_tokens(each)) for each in _siblings(arm)}
            spread = Counter(word for own in tokens.values() for word in _all_words(own))
            self._marks[arm] = (), ""
            for each, own in tokens.items():
                marks = (
                    (tuple(w for w in _distinctive(text) if spread[w] < len(tokens)), text)
                    for text in own
                    if any(spread[w] == 1 for w in _distinctive(text))
                )
                self._marks[each] = next((m for m in marks if not is_vague(m[0])), ((), ""))
            # Arms may differ only in how they combine a class and its arguments.
            openings = {
                each: tuple(
                    w for w in joined(*map(_distinctive, own[:2])) if spread[w] < len(tokens)
                )
                for each, own in tokens.items()
            }
            counts = Counter(openings.values())
            for each, words in openings.items():
                if not self._marks[each][0] and counts[words] == 1 and not is_vague(words):
                    self._marks[each] = words, " ".join(tokens[each][:2])
        return self._marks[arm]


def _distinctive(token: str) -> Words:
    return without(words_of(token), _NOT_DISTINCTIVE)


def _all_words(tokens: list[str]) -> set[str]:
    return {word for token in tokens for word in _distinctive(token)}


def _siblings(arm: Node) -> list[Node]:
    """All the arms, as `case` statements or as the bodies of the `if`s and the last `else`."""
    statement = arm.parent
    assert statement is not None
    if arm.kind == "case_statement":
        return [child for child in statement.children if child.kind == "case_statement"]
    while statement.parent and statement.parent.kind == "else_clause" and statement.parent.parent:
        statement = statement.parent.parent
    arms = []
    while statement.kind == "if_statement":
        arms += statement.fields("consequence")
        rest = statement.field("alternative")
        if rest is None or not rest.children:
            return arms
        statement = rest.children[-1]
    return [*arms, statement]


def _tokens(arm: Node) -> Iterator[str]:
    """What an arm chooses. A long arm has much of its own that is beside the point."""
    if arm.end - arm.start > _LONGEST_ARM:
        return
    for node in arm.find(_TOKEN_KINDS):
        holder = node
        while holder.parent and holder.role == "name":
            holder = holder.parent
        parent = holder.parent
        if parent is None or not re.fullmatch(r"\w+", node.code):
            continue
        if holder.role == "function":
            is_statement = parent.parent is not None and parent.parent.kind.endswith("statement")
            if is_statement and not node.code.isupper() and len(words_of(node.code)) > 1:
                yield node.code
        elif parent.kind == "type_descriptor":
            user = parent.enclosing("call_expression", "cast_expression", "sizeof_expression")
            if not (user and (user.kind == "sizeof_expression" or shapes.as_cast(user))):
                yield node.code
        elif holder.role == "type":
            if len(words_of(node.code)) > 2:
                yield node.code
        elif node.kind == "string_content" or (
            _CONSTANT.fullmatch(node.code) and parent.kind != "binary_expression"
        ):
            yield node.code


def _whole_condition(test: Node) -> Node:
    for _ in range(_LONGEST_CONDITION):
        test = outermost_value(test)
        if test.parent is None or test.parent.operator not in ("&&", "||"):
            break
        test = test.parent
    return test


def _arm_chosen_by(test: Node) -> Node | None:
    """The arm that is taken if and only if `test` holds."""
    if test.kind == "case_statement":
        return test
    clause = outermost_value(test).parent
    statement = clause.parent if clause and clause.kind == "condition_clause" else None
    return statement.field("consequence") if statement else None


def _label_of(test: Node, facts: Facts, *, by_contents: bool) -> tuple[Words, str]:
    """What the code calls the case in which `test` holds, and the evidence for that."""
    whole = outermost_value(test)
    parent = whole.parent
    if parent and parent.kind == "conditional_expression" and parent.children[1].code == "true":
        whole = outermost_value(parent)
    named = target_of(whole)
    if whole.parent and whole.parent.kind == "return_statement":
        function = whole.enclosing(*shapes.FUNCTIONS)
        if function and len(function.children[-1].children) == 1:
            is_predicate = not _PREDICATES.isdisjoint(words_of(shapes.function_name(function))[:1])
            named = shapes.declared_name(function.field("declarator"))[0] if is_predicate else None
    if named and (words := without(words_of(shapes.name_of(named)), _PREDICATES)):
        return words[-3:], f"the condition {shapes.quoted(named)}"
    arm = _arm_chosen_by(test)
    if arm is None:
        return (), ""
    first = next((child for child in arm.children if child.role != "value"), arm)
    opening = comments.above(first)[-1:] if first.line > test.line else []
    for text in (*comments.trailing(test), *opening, *comments.above(test)[:1]):
        if words := comments.label(text):
            return words, comments.quoted_comment(text)
    # What a branch uses tells which kind it is for, but not which size.
    if not by_contents:
        return (), ""
    words, token = facts.provider(Arms).mark(arm)
    return words[-3:], f"`{token}`, which only its branch has"


def _is_required(test: Node) -> bool:
    """Whether the code fails unless the number is met: `if (n != 4) fail`, `CHECK(n == 4)`."""
    arm = _arm_chosen_by(test) if test.operator == "!=" else None
    if guards_failure(test) or (arm and re.match(r"\{?\s*return( 0)?;", arm.code)):
        return test.operator == "!="
    return test.operator == "==" and _is_asserted(test)


def _is_asserted(test: Node) -> bool:
    listed = _whole_condition(test).parent
    call = listed.parent if listed and listed.kind == "argument_list" else None
    return bool(call and _ASSERTS.fullmatch(shapes.callee_name(call)))


def _compared(site: Site) -> Words:
    if site.operator:
        return _what_is(site.other)
    switch = site.parent.enclosing("switch_statement")
    return _what_is(bare(switch.children[0]) if switch else site.node)


def _what_is(other: Node) -> Words:
    """The words for a compared value. `x.dim()` and `x.dims().size()` give `x rank`."""
    words = subject_of(other)
    is_call = other.kind == "call_expression"
    takes_axis = is_call and bool(shapes.arguments(other))
    if not takes_axis and (is_rank(words) or (is_call and words == ("dim",))):
        owner = without(rank_owner(words), ("dim",))
        holder = other
        while not owner and holder.children:
            holder = holder.children[0]
        if holder is not other and holder.kind == "identifier":
            owner = without(name_words(holder.code), ("shape", "dims", "tensor"))
        return (*owner[-2:], "rank")
    if takes_axis and words[-1:] in (("size",), ("dim",)) and (receiver := shapes.receiver(other)):
        return (*subject_of(receiver)[-2:], "dim", "size")
    return words


def from_comparison(site: Site) -> Meaning | None:
    """Names a `case` label, a key, or a number that something is compared with."""
    if site.call and needs_macro(site.number.node, site.facts):
        subject = without(words_of(shapes.callee_name(site.call)), _PREDICATES)
        return _selector(site, site.call, subject) or Meaning(subject)
    if site.call and site.facts.profile.lists("checks.comparisons", shapes.callee_name(site.call)):
        return _checked(site, shapes.callee_name(site.call)[-2:])
    if site.parent.kind == "case_statement":
        return _selector(site, site.parent, _compared(site))
    if site.operator not in shapes.COMPARISONS or site.parent.kind != "binary_expression":
        return None
    subject, test = _compared(site), site.parent
    if site.operator in MIRRORED:
        return _bound(site, subject)
    if _is_required(test) and not is_vague(subject) and site.other.kind != "binary_expression":
        is_one_of_several = _whole_condition(test).code.count(site.other.code) > 1
        if not is_one_of_several:
            evidence = f"the check of {shapes.quoted(site.other)}"
            return Meaning(("expected", *subject), Strength.NAMED, evidence, source=subject)
    return _selector(site, test, subject)


def _checked(site: Site, relation: str) -> Meaning | None:
    """Names the operand of a check macro, such as the 4 of `CHECK_EQ(x.rank(), 4)`."""
    given = site.parent.children
    if given[1:2] != [site.node] or bare(given[0]).kind == "binary_expression":
        return None
    subject = _what_is(bare(given[0]))
    before, after = _RELATIONS.get(relation, ((), ("threshold",)))
    evidence = f"the check of {shapes.quoted(given[0])}"
    return Meaning(joined(before, subject, after), Strength.NAMED, evidence, source=subject)


def _selector(site: Site, test: Node, subject: Words) -> Meaning | None:
    is_kind = not is_vague(subject) and _AMOUNTS.isdisjoint(subject[-1:])
    words, evidence = _label_of(test, site.facts, by_contents=is_kind)
    words *= test.operator != "!="
    words = without(words, {f"{stem}{site.value}" for stem in ("", "dim", "vol", *subject)})
    if subject[-1:] == ("rank",):
        if words := without(words, (f"{site.value}d",)):
            return Meaning(joined(words, ("rank",)), Strength.NAMED, evidence, source=subject)
        if site.value == 2 and test.kind != "case_statement":
            return Meaning(("matrix", "rank"), Strength.IDIOM, "the two axes of a matrix")
        return Meaning(("rank",))
    if not words:
        return None
    subject = () if is_vague(subject) else subject[-2:]
    words = joined(without(subject, words), words)
    return Meaning(words, Strength.NAMED, evidence, source=subject)


def _bound(site: Site, subject: Words) -> Meaning | None:
    test = site.parent
    statement = shapes.statement_of(test)
    if is_vague(subject) or (statement and statement.kind in shapes.LOOPS):
        return None
    operator = site.operator if site.is_right else MIRRORED[site.operator]
    evidence = f"the comparison with {shapes.quoted(site.other)}"
    arm = _arm_chosen_by(test)
    is_clamped = (
        arm is not None
        and re.sub(r"[{}\s]", "", arm.code[:200]) == f"{site.other.code}={site.node.code};"
    )
    is_inclusive, fails = "=" in operator, guards_failure(test) or is_clamped
    # `n >= 3` admits 3 as the least; so does `if (n < 3) fail`.
    if is_inclusive != fails:
        words = joined(("min" if (">" in operator) != fails else "max",), subject)
    else:
        words = joined(subject, ("limit" if fails or _is_asserted(test) else "threshold",))
    purpose, said = ((), "") if fails else _label_of(test, site.facts, by_contents=False)
    if purpose := without(purpose, words):
        return Meaning((*words, "for", *purpose[-2:]), Strength.NAMED, said, source=subject)
    # What a check refuses, or a clamp corrects, is a limit by definition.
    if fails or _is_asserted(test):
        return Meaning(words, Strength.NAMED, evidence, source=subject)
    # Elsewhere it is where a path starts to apply. A small one, as in `rank > 2`, is a case.
    whole = _whole_condition(test).parent
    selects = whole is not None and whole.kind in ("condition_clause", "return_statement")
    is_large = site.is_floating or abs(site.value or _FEW + 1) > _FEW
    if not (selects and is_large and site.other.kind in ("identifier", "field_expression")):
        return None
    words = words if operator == ">=" else joined(subject, ("threshold",))
    return Meaning(words, Strength.CONTEXT, evidence, source=subject)


def clamping_test(site: Site) -> Node | None:
    """The first 32 of `if (n < 32) n = 32;`, given the second."""
    statement = site.parent.enclosing("if_statement") if site.parent.operator == "=" else None
    test = shapes.unparenthesized(statement.children[0]) if statement else None
    is_clamp = test and test.operator in MIRRORED and test.children[0].code == site.other.code
    return test.children[-1] if test and is_clamp else None


def from_assignment(site: Site) -> Meaning | None:
    """Names a number that is stored or returned, maybe as one of several choices."""
    value, case, is_choice = site.node, _case_of(site.node), False
    while value.parent and value.parent.kind == "conditional_expression":
        if value.role == "condition":
            return None
        value, is_choice = outermost_value(value.parent), True
    if value.parent and value.parent.kind == "initializer_list":
        value = value.parent
    target = target_of(value)
    if target and target.kind not in ("subscript_expression", "call_expression"):
        subject, evidence = subject_of(target), f"the variable {shapes.quoted(target)}"
    elif value.parent and value.parent.kind == "return_statement":
        function = value.enclosing(*shapes.FUNCTIONS)
        name = shapes.function_name(function) if function else ""
        subject, evidence = name_words(name)[-3:], f"the function `{name}`"
    else:
        return None
    statement = shapes.statement_of(value)
    if not is_clear(subject) or (statement and statement.kind == "for_statement"):
        return None
    if case := without(case, subject):
        return Meaning(
            (*case, *subject[-3:]), Strength.NAMED, f"{evidence} and its condition", source=subject
        )
    if is_choice:
        is_default = site.node.role == "alternative" and _is_fallback(site.parent)
    else:
        is_default = value.role in ("value", "default_value")
    # A plain assignment says where the number goes, but not why it has this value.
    is_only_result = target is None and statement is not None and _is_unconditional(statement)
    if (is_choice or not is_only_result) and (not is_default or subject[0] in _PREDICATES):
        return None
    words = joined(("default",) * is_default, subject)
    return Meaning(words, Strength.NAMED, evidence, source=subject)


def _is_fallback(choice: Node) -> bool:
    """Whether the first arm is for a named case, or is a value that may be absent."""
    condition, given = choice.children[:2]
    tested = bare(condition).children[0] if bare(condition).operator == "!=" else bare(condition)
    return bool(_condition_words(condition)) or given.code.lstrip("*") == tested.code


def _is_unconditional(statement: Node) -> bool:
    """Whether it stands directly in its function's body."""
    body = statement.parent
    return body is not None and body.parent is not None and body.parent.kind in shapes.FUNCTIONS


def _case_of(value: Node) -> Words:
    """The words of the condition under which `value` is chosen, such as `float16`."""
    parent = value.parent
    if parent and parent.kind == "conditional_expression":
        condition = bare(parent.children[0])
        if condition.operator == "!=" and value.role == "alternative":
            return _constant_words(condition.children[-1])
        return _condition_words(condition) if value.role == "consequence" else ()
    statement = shapes.statement_of(value)
    if statement and statement.parent and statement.parent.kind == "compound_statement":
        statement = statement.parent
    holder = statement.parent if statement else None
    if holder and holder.kind == "case_statement" and (label := holder.field("value")):
        return _constant_words(label)
    if statement and holder and statement.role == "consequence":
        return _condition_words(holder.children[0])
    return ()


def _condition_words(condition: Node) -> Words:
    condition = bare(condition)
    for _ in range(_LONGEST_CONDITION):
        if condition.operator not in ("||", "&&"):
            break
        condition = bare(condition.children[0])
    if condition.operator == "==":
        return _constant_words(condition.children[-1])
    if same := re.search(r"(?i:same\w*)<.*,\s*([\w:]+)\s*>", condition.code[:200]):
        return _distinctive(same[1].rpartition(":")[2])
    if condition.operator or condition.kind.endswith("literal"):
        return ()
    words = without(subject_of(condition), _PREDICATES | {"flag"})
    return () if is_vague(words) else words[-2:]


def _constant_words(node: Node) -> Words:
    node = bare(node)
    name = node.code.strip('"') if node.kind == "string_literal" else shapes.name_of(node)
    is_constant = node.kind in ("string_literal", "qualified_identifier") or _CONSTANT.fullmatch(
        name
    )
    words = _distinctive(name)[-2:] if is_constant else ()
    return words
