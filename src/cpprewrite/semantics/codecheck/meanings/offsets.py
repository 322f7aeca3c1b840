"""Names the numbers that compute an offset: record sizes, sections, steps and skipped axes."""

import re

from cpprewrite.semantics.codecheck.meanings.elements import (
    FROM_THE_END,
    OF_ANY_HANDLE,
    element_name,
    is_telling,
    subscripted,
)
from cpprewrite.semantics.codecheck.meanings.site import (
    Meaning,
    Site,
    Strength,
    bare,
    idiom,
    target_of,
)
from cpprewrite.semantics.codecheck.numbers import number_of, outermost_value
from cpprewrite.semantics.codecheck.words import (
    PER_AXIS_WORDS,
    contents,
    is_clear,
    is_rank,
    joined,
    singular,
    subject_of,
    without,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_COUNTER_WORDS = frozenset({"i", "j", "k", "idx", "index", "id", "ind", "tid"})
_QUANTITY_WORDS = frozenset({"num", "size", "count", "cnt", "len", "length", "stride", "total"})
_SPATIAL = re.compile(r"(?i)spatial|conv(?!ert)|pool")
_LONGEST_CLIMB = 12


def from_offset(site: Site) -> Meaning | None:
    return _other_axes(site) or _record_size(site) or _section(site) or _loop_step(site)


def _other_axes(site: Site) -> Meaning | None:
    """Names the 2 of `shape[rank - 2]`, and of `spatial_dims = rank - 2`."""
    if site.operator not in ("+", "-") or not site.is_right or site.value not in FROM_THE_END:
        return None
    counted, whole = subject_of(site.other), outermost_value(site.parent)
    target, array = target_of(whole), subscripted(whole)
    result = subject_of(target) if target else ()
    counts_axes = is_rank(without(counted, ("vec",))) or counted[-2:] == ("dim", "size")
    statement = shapes.statement_of(whole)
    starts_loop = target is not None and statement is not None and statement.kind == "for_statement"
    is_position = (
        starts_loop or array is not None or not (_COUNTER_WORDS | {"axis"}).isdisjoint(result[-1:])
    )
    if site.operator == "-" and is_position and "spatial" not in counted:
        if not (counts_axes or starts_loop) and _QUANTITY_WORDS.isdisjoint(counted):
            return None
        name = f"{FROM_THE_END[int(site.value or 0)]} {'dim' * counts_axes} offset"
        return idiom(name, f"counting back from {shapes.quoted(site.other)}")
    skips_axes = array is not None and not PER_AXIS_WORDS.isdisjoint(subject_of(array))
    if "spatial" in counted + result or (
        site.value == 2 and (counts_axes or skips_axes) and _is_spatial(site.node)
    ):
        return idiom("non spatial dims", "the batch and the channel come before the spatial axes")
    return None


def _is_spatial(node: Node) -> bool:
    """Whether the file or the function is about a convolution or a pooling."""
    function = node.enclosing("function_definition")
    name = shapes.function_name(function) if function else ""
    return _SPATIAL.search(f"{node.file.path.rpartition('/')[2]} {name}") is not None


def is_counter(node: Node, facts: Facts) -> bool:
    """Whether it says which one, rather than how many."""
    node = bare(node)
    if node.operator == "+":
        return bare(node.children[0]).operator == "*" or is_counter(node.children[-1], facts)
    if node.kind not in ("identifier", "field_expression", "subscript_expression"):
        return False
    words = subject_of(node)
    variable = facts.variable(node) if node.kind == "identifier" else None
    if (
        variable
        and variable.declaration.parent
        and variable.declaration.parent.kind in shapes.LOOPS
    ):
        return True
    # `n = index / width` is a coordinate.
    value = bare(variable.initializer) if variable and variable.initializer else None
    if value and value.operator in ("/", "%") and len(words) == 1:
        return words[0] not in _QUANTITY_WORDS
    return not _COUNTER_WORDS.isdisjoint(words) and _QUANTITY_WORDS.isdisjoint(words)


def indexed_buffer(offset: Node, facts: Facts) -> Node | None:
    """The `a` of `a[i]` or `a + i`, given a term of the offset `i` or of its initialiser."""
    for _ in range(_LONGEST_CLIMB):
        offset = outermost_value(offset)
        parent = offset.parent
        if parent is None:
            return None
        if array := subscripted(offset):
            return array
        if parent.operator in ("+", "+=") and offset.role == "right":
            base = bare(parent.children[0])
            while base.operator == "+" and base.start > offset.start - 400:
                base = bare(base.children[0])
            target = target_of(outermost_value(parent))
            if not base.operator and any(facts.type_of(n).pointers for n in (base, target) if n):
                return base
        if parent.operator == "+" or (parent.operator == "-" and offset.role == "left"):
            offset = parent
            continue
        target = target_of(offset)
        variable = facts.variable(target) if target and target.kind == "identifier" else None
        later = [use for use in variable.uses[:4] if use.start > offset.end] if variable else []
        if not later:
            return None
        offset = later[0]
    return None


def _record_size(site: Site) -> Meaning | None:
    """Names the size of a record, such as the 5 of `rois + n * 5`."""
    if site.operator != "*" or site.is_floating or site.parent.kind != "binary_expression":
        return None
    if not is_counter(site.other, site.facts) or not (
        buffer := indexed_buffer(site.parent, site.facts)
    ):
        return None
    held = contents(subject_of(buffer))
    counted = without(
        subject_of(site.other), _COUNTER_WORDS | {"cur", "current", "x", "y", "thread"}
    )
    evidence = f"it steps through {shapes.quoted(buffer)}"
    is_index_of = not _COUNTER_WORDS.isdisjoint(subject_of(site.other))
    if (
        site.other.operator != "+"
        and is_index_of
        and is_clear(counted[-1:])
        and counted[-1].isalpha()
    ):
        return Meaning(("values", "per", *singular(counted[-1:])), Strength.NAMED, evidence, held)
    if not is_clear(held):
        return None
    if singular(held) != held:
        return Meaning(("values", "per", *singular(held[-1:])), Strength.NAMED, evidence, held[:-1])
    return Meaning(joined(held[-2:], ("stride",)), Strength.CONTEXT, evidence, source=held)


def whole_sum(term: Node) -> Node:
    for _ in range(_LONGEST_CLIMB):
        term = outermost_value(term)
        if term.parent is None or term.parent.operator != "+":
            break
        term = term.parent
    return term


def _section(site: Site) -> Meaning | None:
    """Names one of a buffer's equal parts, such as the 2 of `gate = buffer + 2 * size`."""
    if site.operator != "*" or site.is_floating or number_of(site.other):
        return None
    total = outermost_value(site.parent)
    buffer = (
        indexed_buffer(total, site.facts) if total.parent and total.parent.operator == "+" else None
    )
    total = whole_sum(total)
    if buffer is None or is_counter(site.other, site.facts):
        return None
    if total.parent and total.parent.kind == "subscript_argument_list" and total.parent.parent:
        total = total.parent.parent
    words, evidence = element_name(total, site.facts)
    held = subject_of(buffer)
    if not is_telling(contents(words), held, site) or not {"offset", "delta"}.isdisjoint(words):
        return None
    return Meaning(
        (*(without(words, OF_ANY_HANDLE) or words), "slot"), Strength.NAMED, evidence, source=words
    )


def _loop_step(site: Site) -> Meaning | None:
    """Names the 4 of `i += 4`, where `i` indexes an array."""
    loop = site.parent.parent
    if site.operator not in ("+", "-") or site.parent.role != "update" or loop is None:
        return None
    counter = site.facts.variable(site.other) if site.other.kind == "identifier" else None
    uses = (use for use in counter.uses if loop.children[-1].contains(use)) if counter else ()
    array = next(filter(None, (indexed_buffer(use, site.facts) for use in uses)), None)
    if array is None:
        return None
    evidence = f"the loop over {shapes.quoted(array)}"
    return Meaning(("elements", "per", "iteration"), Strength.CONTEXT, evidence)
