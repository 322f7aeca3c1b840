"""Names an index, an axis or a stride after what is found there."""

from typing import NamedTuple

from cpprewrite.semantics.codecheck.meanings import comments
from cpprewrite.semantics.codecheck.meanings.site import Meaning, Site, Strength, bare, target_of
from cpprewrite.semantics.codecheck.numbers import number_of, outermost_value
from cpprewrite.semantics.codecheck.words import (
    PER_AXIS_WORDS,
    Words,
    contents,
    is_rank,
    is_vague,
    joined,
    name_words,
    singular,
    subject_of,
    without,
    words_of,
)
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_AXIS_LETTERS = {"n": "batch", "b": "batch", "c": "channel", "d": "depth"} | {
    word[0] + side: word for word in ("height", "width") for side in ("", "i", "o")
}
# They would fit any element.
_ANY_ELEMENT = frozenset({"size", "output", "result", "address", "dst", "src", "index", "idx"})
_OF_ANY_AXIS = PER_AXIS_WORDS | {"size", "dst", "src"}
_AXIS_WORDS = frozenset({"height", "width", "depth", "channel", "batch"})
_COORDINATES = frozenset("xyzwh")
_COUNTER_WORDS = frozenset({"i", "j", "k", "idx", "index", "id", "ind", "tid"})
_QUANTITY_WORDS = frozenset({"num", "size", "count", "cnt", "len", "length", "stride", "total"})
# Verbs of functions that hand on their last argument in another form.
_CONVERSIONS = frozenset({"to", "build", "make", "convert", "cast", "as", "load", "move", "ldg"})
_FROM_THE_END = {2: "second last", 3: "third last", 4: "fourth last", 5: "fifth last"}
_LONGEST_CLIMB = 12


class Access(NamedTuple):
    """`node` reads or writes an element of `array`. `kind` is dim, index or offset."""

    node: Node
    array: Node
    kind: str


def access_of(site: Site) -> Access | None:
    """For the 2 of `a[2]`, `a.size(2)`, `get<2>(a)`, `a[base + 2]` and `pointer + 2`."""
    parent, holder = site.parent, site.parent.parent
    kind = site.usage.suffix[0] if site.usage.suffix in (("dim",), ("index",)) else ""
    if site.is_floating or site.value is None or site.value < 0:
        return None
    if parent.kind == "subscript_argument_list" and holder:
        return Access(holder, holder.children[0], kind or "index")
    if site.call and kind and (receiver := shapes.receiver(site.call)):
        return Access(site.call, receiver, kind)
    if parent.kind == "template_argument_list" and kind:
        call = parent.enclosing("call_expression")
        given = shapes.arguments(call) if call else []
        return Access(call, given[0], kind) if call and given else None
    if site.operator == "+" and site.is_right and parent.kind == "binary_expression":
        listed = outermost_value(parent).parent
        if listed and listed.kind == "subscript_argument_list" and listed.parent:
            return Access(listed.parent, listed.parent.children[0], "offset")
        if site.other.kind == "identifier" and site.facts.type_of(site.other).pointers:
            return Access(parent, site.other, "offset")
    return None


def from_element(site: Site) -> Meaning | None:
    access = access_of(site)
    if access is None:
        return _other_axes(site) or _record_size(site) or _section(site) or _loop_step(site)
    array = subject_of(access.array)
    is_axis = access.kind != "offset" and (
        access.kind == "dim"
        or not PER_AXIS_WORDS.isdisjoint((*array[-1:], shapes.callee_name(access.node)))
    )
    words, evidence = _element_name(access.node, site.facts)
    # `x.transpose(2, 3)` is no element.
    is_element = len(site.parent.children) == 1 or not site.call
    if not is_element or not _is_telling(
        without(words, _OF_ANY_AXIS if is_axis else ()), array, site
    ):
        position, name = int(site.value or 0), shapes.name_of(bare(access.array))
        words, text = comments.listed_item(name, position, site.node, is_axis=is_axis)
        evidence = comments.quoted_comment(text)
    if not words:
        if access.kind == "offset" and not is_vague(contents(array)):
            return Meaning((*singular(contents(array)[-2:]), "offset"))
        return Meaning(("dim", "index")) if is_axis else None
    owner = without(contents(array), _OF_ANY_AXIS | {"2d", "3d"})[-2:]
    if is_axis:
        return Meaning((*_axis(words), "dim"), Strength.NAMED, evidence, owner, words)
    element = without(contents(words), ("shape", "desc")) or words
    if site.call:
        # `GetInputShape(2)` counts inputs, and `attrs->GetInt(2)` attributes.
        said = name_words(shapes.callee_name(site.call))
        element = joined(said[:1] if len(said) > 1 else singular(owner[-1:]), element)
    elif len(element) == 1 and len(element[0]) <= 3 and not is_vague(owner):
        element = joined(singular(owner[-1:]), element)
    return Meaning(joined(element, (access.kind,)), Strength.NAMED, evidence, owner, words)


def _is_telling(words: Words, array: Words, site: Site) -> bool:
    """`z` and `height` tell what an element is. `v`, `dim2` and the array's own name do not."""
    own = without(words, {*array, *singular(array), *_ANY_ELEMENT})
    if not own or own[-1].endswith(str(site.value)) or not own[0][0].isalpha():
        return False
    is_letter = len(own) == 1 and own[0].rstrip("0123456789") in _COORDINATES | _AXIS_LETTERS.keys()
    return is_letter or not is_vague(own)


def _axis(words: Words) -> Words:
    """`height` for `H`, `in_h` and `output_height`: one constant serves every tensor."""
    full = [_AXIS_LETTERS.get(word, singular((word,))[0]) for word in words]
    if found := [word for word in full if word in _AXIS_WORDS]:
        return (found[-1],)
    return without(words, _OF_ANY_AXIS) or words


def _element_name(element: Node, facts: Facts) -> tuple[Words, str]:
    """The name of what receives the element, or is stored in it."""
    for _ in range(_LONGEST_CLIMB):
        element = outermost_value(element)
        parent = element.parent
        if parent is None:
            break
        if target := target_of(element):
            is_element = target.kind == "subscript_expression"
            return () if is_element else subject_of(target), f"the variable {shapes.quoted(target)}"
        if parent.kind == "assignment_expression" and parent.operator == "=":
            stored = bare(parent.children[-1])
            is_name = stored.kind in ("identifier", "field_expression") or _is_clamp(stored)
            return subject_of(stored) if is_name else (), f"the value {shapes.quoted(stored)}"
        if parent.kind == "argument_list" and parent.parent:
            call = parent.parent
            verb = words_of(shapes.callee_name(call))[:1]
            is_converted = element is parent.children[-1] and not _CONVERSIONS.isdisjoint(verb)
            # `right = min(a[2], b[2])`
            subscripts = {argument.code.partition("[")[2] for argument in parent.children[:2]}
            if not is_converted and not (_is_clamp(call) and len(subscripts) == 1):
                name = _parameter_name(call, parent.children.index(element), facts)
                # `x` and `y` are the operands of any function.
                return name_words(name) * (name not in ("x", "y", "b")), f"the parameter `{name}`"
            element = call
        elif _passes_on(parent, element):
            element = parent
        else:
            break
    return (), ""


def _is_clamp(node: Node) -> bool:
    return shapes.callee_name(node).lower() in ("min", "max", "fminf", "fmaxf", "clamp")


def _passes_on(operation: Node, operand: Node) -> bool:
    """Whether the result is still that element: scaled, dereferenced or asked for its shape."""
    if operation.kind == "binary_expression":
        if operation.operator == "*":
            return "scale" in subject_of(operation.children[-1])
        return operand.operator == "*" and operation.operator == "-" and operand.role == "left"
    if operation.kind == "field_expression":
        return shapes.name_of(operation).lower().startswith(("get", "data"))
    is_getter = operand.role == "function" and not shapes.arguments(operation)
    return is_getter or operation.kind == "pointer_expression"


def _parameter_name(call: Node, position: int, facts: Facts) -> str:
    names = {
        symbol.parameters[position].name
        for symbol in facts.typer.callees(call).symbols
        if position < len(symbol.parameters)
    } - {""}
    return names.pop() if len(names) == 1 else ""


def _other_axes(site: Site) -> Meaning | None:
    """The 2 of `shape[rank - 2]`, and of `spatial_dims = rank - 2`."""
    if site.operator not in ("+", "-") or not site.is_right or site.value not in _FROM_THE_END:
        return None
    counted, whole = subject_of(site.other), outermost_value(site.parent)
    target = target_of(whole)
    result = subject_of(target) if target else ()
    if "spatial" in counted + result:
        evidence = f"the variable {shapes.quoted(target or site.other)}"
        return Meaning(words_of("non spatial dims"), Strength.NAMED, evidence)
    counts_axes = is_rank(counted) or counted[-2:] == ("dim", "size")
    is_position = _subscripted(whole) is not None or (
        counts_axes and not (_COUNTER_WORDS | {"axis"}).isdisjoint(result[-1:])
    )
    if site.operator != "-" or not is_position:
        return None
    if not counts_axes and _QUANTITY_WORDS.isdisjoint(counted):
        return None
    name = f"{_FROM_THE_END[int(site.value or 0)]} {'dim' * counts_axes} offset"
    return Meaning(
        words_of(name), Strength.IDIOM, f"counting back from {shapes.quoted(site.other)}"
    )


def _subscripted(index: Node) -> Node | None:
    """`a` for the `i` of `a[i]`, `a.at(i)` and `a.GetDim(i)`."""
    listed = index.parent
    if listed is None or listed.parent is None or len(listed.children) != 1:
        return None
    if listed.kind == "subscript_argument_list":
        return listed.parent.children[0]
    name = words_of(shapes.callee_name(listed.parent)) if listed.kind == "argument_list" else ()
    is_lookup = name[-1:] in (("at",), ("dim",), ("size",), ("value",), ("stride",))
    return shapes.receiver(listed.parent) if is_lookup and name[0] != "set" else None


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
    """`a` for a term of the offset in `a[offset]` or `a + offset`, also by way of a variable."""
    for _ in range(_LONGEST_CLIMB):
        offset = outermost_value(offset)
        parent = offset.parent
        if parent is None:
            return None
        if array := _subscripted(offset):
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
    """The 5 of `rois + n * 5`."""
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
    if site.other.operator != "+" and not is_vague(counted) and counted[-1].isalpha():
        return Meaning(("values", "per", *singular(counted[-1:])), Strength.NAMED, evidence, held)
    if is_vague(held):
        return None
    if singular(held) != held:
        return Meaning(("values", "per", *singular(held[-1:])), Strength.NAMED, evidence, held[:-1])
    return Meaning(joined(held[-2:], ("stride",)), Strength.CONTEXT, evidence, source=held)


def _section(site: Site) -> Meaning | None:
    """The 2 of `gate = buffer + 2 * size`: which of a buffer's equal parts."""
    if site.operator != "*" or site.is_floating or number_of(site.other):
        return None
    total = outermost_value(site.parent)
    buffer = (
        indexed_buffer(total, site.facts) if total.parent and total.parent.operator == "+" else None
    )
    while total.parent and total.parent.operator == "+":
        total = outermost_value(total.parent)
    if buffer is None or is_counter(site.other, site.facts):
        return None
    if total.parent and total.parent.kind == "subscript_argument_list" and total.parent.parent:
        total = total.parent.parent
    words, evidence = _element_name(total, site.facts)
    held = subject_of(buffer)
    if not _is_telling(contents(words), held, site) or not {"offset", "delta"}.isdisjoint(words):
        return None
    return Meaning((*(contents(words) or words), "slot"), Strength.NAMED, evidence, source=words)


def _loop_step(site: Site) -> Meaning | None:
    """The 4 of `i += 4`, where `i` indexes an array."""
    loop = site.parent.parent
    if site.operator not in ("+", "-") or site.parent.role != "update" or loop is None:
        return None
    counter = site.facts.variable(site.other) if site.other.kind == "identifier" else None
    uses = (use for use in counter.uses if loop.children[-1].contains(use)) if counter else ()
    array = next(filter(None, (indexed_buffer(use, site.facts) for use in uses)), None)
    if array is None:
        return None
    held = contents(subject_of(array))[-1:]
    things = held if singular(held) != held else ("elements",)
    evidence = f"the loop over {shapes.quoted(array)}"
    return Meaning((*things, "per", "iteration"), Strength.CONTEXT, evidence)
