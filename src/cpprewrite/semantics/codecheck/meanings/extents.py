"""Names the extents of arrays, and the bounds of the loops over them."""

from collections.abc import Sequence

from cpprewrite.semantics.codecheck.meanings.site import Meaning, Site, Strength
from cpprewrite.semantics.codecheck.usage import declared_array
from cpprewrite.semantics.codecheck.words import (
    PER_AXIS_WORDS,
    Words,
    contents,
    function_words,
    is_vague,
    joined,
    name_words,
    singular,
    subject_of,
)
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_SUBSCRIPTS = frozenset({"subscript_argument_list"})


def array_of(site: Site) -> Node | None:
    """The name of the array whose extent the number is."""
    is_extent = site.parent.kind in ("array_declarator", "template_argument_list")
    return declared_array(site.node) if is_extent and site.usage.suffix == ("length",) else None


def counter_uses(site: Site) -> list[Node]:
    """The uses of `i` in the loop's body, given the 4 of `for (...; i < 4; ...)`."""
    loop = site.parent.parent
    if site.operator != "<" or not site.is_right or loop is None or loop.kind != "for_statement":
        return []
    counter = site.facts.variable(site.other) if site.other.kind == "identifier" else None
    return [use for use in counter.uses if loop.children[-1].contains(use)] if counter else []


def looped_arrays(site: Site) -> list[Node]:
    """The arrays that the counter of that loop indexes."""
    lists = (use.parent for use in counter_uses(site))
    return [n.parent.children[0] for n in lists if n and n.kind in _SUBSCRIPTS and n.parent]


def from_extent(site: Site) -> Meaning | None:
    if array := array_of(site):
        return shared_extent([site], [array])
    # `std::vector<int> ends(2)`
    usage = site.usage
    if usage.suffix == ("length",) and site.parent.kind == "argument_list" and not usage.is_local:
        evidence = "the length that it gives the container"
        return Meaning(usage.words, Strength.CONTEXT, evidence, source=usage.subject)
    return None


def shared_extent(sites: Sequence[Site], arrays: Sequence[Node]) -> Meaning:
    """One name for the extent of all these arrays."""
    first, names = sites[0], list(dict.fromkeys(map(subject_of, arrays)))
    listed = ", ".join(list(dict.fromkeys(map(shapes.quoted, arrays)))[:3])
    evidence, context = f"the extent of {listed}", function_words(first.node)
    if any(not PER_AXIS_WORDS.isdisjoint(name[-1:]) for name in names):
        is_exact = any(map(_is_filled, sites))
        words: Words = ("num", "dims") if is_exact else ("max", "dims")
        return Meaning(words, Strength.NAMED, evidence, context)
    telling = [contents(name) or name for name in names if not is_vague(name)]
    if not telling:
        return Meaning((*names[0], "length"))
    common = tuple(word for word in telling[0] if all(word in name for name in telling))
    is_common = not is_vague(common)
    if is_common:
        subject = common
    elif len(telling) == 2 and len(telling[0] + telling[1]) < 4:
        subject = joined(*telling)
    else:
        subject = (*(name_words(owner_of(first.node))[-2:] or context), "array")
    ending = "length"
    if first.parent.kind == "array_declarator" and first.parent.parent:
        if first.parent.parent.kind == "array_declarator":
            subject, ending = telling[0], "rows"
        elif first.parent.children[0].kind == "array_declarator":
            subject, ending = telling[0], "cols"
    if ending == "length" and singular(subject) != subject:
        subject, ending = singular(subject), "count"
    strength = Strength.NAMED if is_common else Strength.NONE
    return Meaning(joined(subject, (ending,)), strength, evidence, context, names[0] * is_common)


def _is_filled(site: Site) -> bool:
    """Whether every element is in use: a loop runs up to the number, or they are all listed."""
    if site.operator == "<":
        return True
    declarator = site.node.enclosing("init_declarator", "compound_statement")
    value = declarator.field("value") if declarator else None
    return bool(value and len(value.children) == site.value)
