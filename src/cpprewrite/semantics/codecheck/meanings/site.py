"""A number in its place, and a meaning that is proposed for it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from cpprewrite.semantics.codecheck.numbers import Number
from cpprewrite.semantics.codecheck.usage import Usage
from cpprewrite.semantics.codecheck.words import Words, subject_of, words_of
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class Strength(IntEnum):
    """How much the evidence tells of a number."""

    NONE = 0
    # The code has a name for what it limits, aligns or steps through.
    CONTEXT = 1
    # It has this value and use wherever such code is written.
    IDIOM = 2
    # The code has a name for it.
    NAMED = 3
    COMMENT = 4


class Meaning(NamedTuple):
    """The words proposed for a number, and their evidence.

    `evidence` is a phrase for people. `qualifier` tells it from another value of these words.
    `source` is an identifier that any other file with this meaning has too, if there is one.
    """

    words: Words
    strength: Strength = Strength.NONE
    evidence: str = ""
    qualifier: Words = ()
    source: Words = ()


def idiom(name: str, evidence: str) -> Meaning:
    return Meaning(words_of(name), Strength.IDIOM, evidence)


@dataclass(frozen=True, eq=False)
class Site:
    """A number in its place in the code.

    `node` is the number with its parentheses and casts, and `parent` is what holds that.
    """

    number: Number
    node: Node
    parent: Node
    usage: Usage
    facts: Facts

    @property
    def value(self) -> float | None:
        return self.number.value

    @property
    def is_floating(self) -> bool:
        return self.number.type.endswith(("float", "double"))

    @property
    def significant_digits(self) -> int:
        return len(re.sub(r"[eE].*|\D", "", self.number.text).strip("0"))

    @property
    def operator(self) -> str:
        """The operator that it is an operand of; `*` for `*=` too."""
        if self.parent.kind == "assignment_expression":
            return self.parent.operator[:-1]
        return self.parent.operator if self.parent.kind == "binary_expression" else ""

    @property
    def is_right(self) -> bool:
        return self.node.role == "right"

    @property
    def other(self) -> Node:
        """The other operand."""
        return bare(self.parent.children[0 if self.is_right else -1])

    @property
    def call(self) -> Node | None:
        """The call that it is an argument of."""
        call = self.parent.parent if self.parent.kind == "argument_list" else None
        return call if call and call.kind == "call_expression" else None


def bare(node: Node) -> Node:
    """`node` without the parentheses and casts around it."""
    node = shapes.unparenthesized(node)
    while cast := shapes.as_cast(node):
        node = shapes.unparenthesized(cast.operand)
    return node


def is_type_size(node: Node) -> bool:
    """Whether it is `sizeof(T)`, or a variable such as `dtypeSize`."""
    name = " ".join(subject_of(node)[-2:])
    return re.fullmatch(r"(?:\w*type|elem\w*) (?:size|bytes|length|len)", name) is not None


def target_of(value: Node) -> Node | None:
    """The variable, field or element that is initialised with `value`, or assigned it."""
    parent = value.parent
    if parent is None or value.role not in ("value", "default_value", "right"):
        return None
    if parent.kind in ("init_declarator", "field_declaration"):
        return shapes.declared_name(parent.field("declarator"))[0]
    is_stored = parent.kind == "assignment_expression" and parent.operator == "="
    return parent.children[0] if is_stored else None
