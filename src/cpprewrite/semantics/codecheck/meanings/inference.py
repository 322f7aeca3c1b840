"""Gives each number the best meaning that it, or a number tied to it, has evidence for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import chain

from cpprewrite.semantics.codecheck.meanings import (
    branches,
    comments,
    elements,
    extents,
    idioms,
    offsets,
    operands,
)
from cpprewrite.semantics.codecheck.meanings.site import Meaning, Site, Strength, bare
from cpprewrite.semantics.codecheck.numbers import Number, function_around, outermost_value
from cpprewrite.semantics.codecheck.usage import Usage, selector_of
from cpprewrite.semantics.codecheck.words import (
    PER_AXIS_WORDS,
    contents,
    is_clear,
    is_vague,
    subject_of,
    without,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of

# The first that answers is taken.
_SOURCES: tuple[Callable[[Site], Meaning | None], ...] = (
    idioms.from_idiom,
    extents.from_extent,
    elements.from_element,
    offsets.from_offset,
    branches.from_comparison,
    branches.from_assignment,
    operands.from_parameter,
    operands.from_operation,
)
# What a number is to its subject. Without a subject these fit any number.
_ROLES = frozenset(
    {"min", "max", "default", "expected", "limit", "threshold", "length", "index", "offset", "dim"}
    | {"slot", "stride", "alignment", "mask", "values", "per", "rank"}
)
_AXES = frozenset({"x", "y", "z", "w", "h", "x1", "y1", "x2", "y2"})
_LETTERS = frozenset("abckmnwhxyz")
_BARE = (("min", "rank"), ("max", "rank"), ("expected", "rank"), ("values", "per", "dim"))
_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight")


def meanings_of(usages: Mapping[Number, Usage], facts: Facts) -> dict[Number, Meaning]:
    """The meaning of each number of one file.

    For the numbers of one file. With no evidence, the words say only how the number is used.
    """
    sites = [_site(number, usage, facts) for number, usage in usages.items()]
    on_line = Counter(site.node.line for site in sites)
    meanings = {site: _own(site, is_alone=on_line[site.node.line] == 1) for site in sites}
    for group in _tied(sites, _array_ties):
        declared = [(site, array) for site in group if (array := extents.array_of(site))]
        if declared:
            own = [m for site in group if (m := meanings[site]).strength == Strength.COMMENT]
            shared = own[0] if own else extents.shared_extent(*zip(*declared, strict=True))
            meanings |= dict.fromkeys(group, _vetted(shared, group[0]))
    for ties in (_formula_ties, _function_ties, _file_ties):
        for group in _tied(sites, ties):
            _share(group, meanings, settles_ties=ties is _formula_ties)
    for group in _tied([site for site in sites if not meanings[site].strength], _parallel_ties):
        if len({meanings[site].words for site in group}) > 1:
            is_axis = any(meanings[site].words == ("dim", "index") for site in group)
            meanings |= dict.fromkeys(group, Meaning(("dim",) * is_axis + ("index",)))
    return {site.number: meaning for site, meaning in meanings.items()}


def _site(number: Number, usage: Usage, facts: Facts) -> Site:
    node = outermost_value(number.node)
    assert node.parent is not None
    return Site(number, node, node.parent, usage, facts)


def _own(site: Site, *, is_alone: bool) -> Meaning:
    found = comments.from_comment(site, is_alone=is_alone)
    given = chain([found], (source(site) for source in _SOURCES))
    answers = (_vetted(meaning, site) for meaning in given if meaning)
    found = next(answers, None)
    if found and not found.strength:
        found = next((meaning for meaning in answers if meaning.strength > Strength.CONTEXT), found)
    if found and any(word[0].isalpha() for word in found.words):
        # No identifier starts with a digit: `2d rank` becomes `rank 2d`.
        start = next(i for i, word in enumerate(found.words) if word[0].isalpha())
        return found._replace(words=found.words[start:] + found.words[:start])
    return Meaning(site.usage.words, source=site.usage.subject * (not site.usage.is_local))


def _vetted(meaning: Meaning, site: Site) -> Meaning:
    """Drops the evidence unless the words say what the number is for, and not just its value."""
    words, value = meaning.words, int(site.value or 0)
    if meaning.strength == Strength.IDIOM:
        return meaning
    subject = without(words, _ROLES)
    spellings = {str(value), f"{value}d", *_NUMERALS[value : value + 1] * (value > 0)}
    is_telling = is_clear(subject) or not _AXES.isdisjoint(subject[-1:]) or words in _BARE
    # One word names a case, such as `relu`, but no quantity.
    is_whole = len(words) > 1 or site.usage.is_equality
    has_fragment = any(len(word) == 1 and word not in _LETTERS for word in words)
    if is_telling and is_whole and not has_fragment and spellings.isdisjoint(words):
        return meaning
    return meaning._replace(strength=Strength.NONE)


def _share(group: list[Site], meanings: dict[Site, Meaning], *, settles_ties: bool) -> None:
    """Hands the best meaning to the others. Equally good ones that differ may both be right."""
    strength = max(meanings[site].strength for site in group)
    best = [meanings[site] for site in group if meanings[site].strength == strength]
    if settles_ties or len({meaning.words for meaning in best}) == 1:
        for site in group:
            if settles_ties or meanings[site].strength <= Strength.CONTEXT:
                meanings[site] = best[0]


def _tied(sites: list[Site], ties: Callable[[Site], Iterable[Hashable]]) -> list[list[Site]]:
    """The groups of equal numbers that a chain of common ties joins, each in source order."""
    by_tie: dict[Hashable, list[Site]] = defaultdict(list)
    own = {site: [(tie, site.number.key) for tie in ties(site)] for site in sites}
    for site, keys in own.items():
        for key in keys:
            by_tie[key].append(site)
    groups = []
    for site in sites:
        group, pending = set(), [site]
        while pending:
            member = pending.pop()
            group.add(member)
            for key in own.pop(member, ()):
                pending += by_tie.pop(key, ())
        if len(group) > 1:
            groups.append(sorted(group, key=lambda member: member.node.start))
    return groups


def _array_ties(site: Site) -> Iterator[Hashable]:
    """Ties the extents of arrays of one class, function or name, and the loops over them."""
    if array := extents.array_of(site):
        yield subject_of(array)
        declaration = array.enclosing("declaration", "field_declaration", "parameter_declaration")
        written = declaration.field("type") if declaration else None
        # A string is as long as a table by chance alone.
        is_text = written is not None and written.code == "char"
        scope = (
            function_around(array)
            or owner_of(array)
            or array.enclosing("function_definition", "declaration")
        )
        yield scope, is_text
    yield from map(subject_of, extents.looped_arrays(site))
    # `stages[k % 2]`
    if site.operator == "%" and (array := elements.subscripted(outermost_value(site.parent))):
        yield subject_of(array)


def _formula_ties(site: Site) -> Iterator[Hashable]:
    """Ties the numbers that must be one quantity for the code to be right."""
    yield site.number.node
    if site.parent.kind == "template_argument_list" and (selector := selector_of(site.node)):
        yield selector
    if site.operator == "*" and not site.is_floating:
        # The terms of one offset, as in `batch * count * 7 + box * 7`.
        yield offsets.whole_sum(site.parent)
        if buffer := offsets.indexed_buffer(site.parent, site.facts):
            yield (
                function_around(site.node),
                buffer.code[:200],
                offsets.is_counter(site.other, site.facts) or site,
            )
    if clamp := branches.clamping_test(site):
        yield clamp
    # The bound of `j` in `point * 3 + j`.
    for use in extents.counter_uses(site):
        if use.parent and use.parent.operator == "+":
            yield offsets.whole_sum(use)
    if site.operator in ("/", "%") and site.is_right and site.value != 2:
        yield function_around(site.node), site.other.code[:200]


def _parallel_ties(site: Site) -> Iterator[Hashable]:
    """Ties the indices of `xs[2]` and `ys[2]`, in one statement or on neighbouring lines."""
    if (access := elements.access_of(site)) and access.node.kind == "subscript_expression":
        yield function_around(site.node), access.array.code[:200]
        yield from (site.node.line, site.node.line + 1)


def _function_ties(site: Site) -> Iterator[Hashable]:
    """Ties the numbers that one function uses alike."""
    function, usage = function_around(site.node), site.usage
    if access := elements.access_of(site):
        yield function, bare(access.array).code[:200], access.kind
    if not usage.is_local or site.operator in ("*", "==", "!="):
        operand = site.other.code[:200] if usage.is_local else ""
        yield function, usage.words, operand


def _file_ties(site: Site) -> Iterator[Hashable]:
    """Ties the indices into arrays of one telling name. `dims` may be those of any tensor."""
    if access := elements.access_of(site):
        array = without(
            contents(subject_of(access.array)), PER_AXIS_WORDS | {"in", "ins", "out", "outs"}
        )
        if not is_vague(array):
            yield subject_of(access.array), access.kind
