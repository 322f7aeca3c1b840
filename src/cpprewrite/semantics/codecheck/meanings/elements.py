"""Names an index or an axis after what is found there."""

from typing import NamedTuple

from cpprewrite.semantics.codecheck.meanings import comments
from cpprewrite.semantics.codecheck.meanings.site import (
    Meaning,
    Site,
    Strength,
    bare,
    idiom,
    target_of,
)
from cpprewrite.semantics.codecheck.numbers import outermost_value
from cpprewrite.semantics.codecheck.words import (
    PER_AXIS_WORDS,
    Words,
    contents,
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

_AXIS_LETTERS = {"c": "channel", "d": "depth"} | {
    word[0] + side: word for word in ("height", "width") for side in ("", "i", "o")
}
# They would fit any element.
_ANY_ELEMENT = frozenset({"size", "output", "result", "address", "dst", "src", "index", "idx"})
_OF_ANY_AXIS = PER_AXIS_WORDS | {"size", "dst", "src"}
OF_ANY_HANDLE = frozenset({"shape", "desc", "ptr", "tensor", "data", "gm", "local", "cur", "dtype"})
_AXIS_WORDS = frozenset({"height", "width", "depth", "channel", "batch"})
# The layout in which an axis has another position than in NCHW.
_LAYOUTS: dict[tuple[str, float | None], Words] = {
    ("width", 2): ("nhwc",),
    ("channel", 3): ("nhwc",),
    ("channel", 4): ("ndhwc",),
    ("height", 3): ("ncdhw",),
    ("width", 4): ("ncdhw",),
}
_COORDINATES = frozenset("xyzwh")
# Verbs of functions that hand on their last argument in another form.
_CONVERSIONS = frozenset({"to", "build", "make", "convert", "cast", "as", "load", "move", "ldg"})
FROM_THE_END = {2: "second last", 3: "third last", 4: "fourth last", 5: "fifth last"}
_LONGEST_CLIMB = 12


class Access(NamedTuple):
    """A read or write of an element of `array`. `kind` is dim, index or offset."""

    node: Node
    array: Node
    kind: str


def access_of(site: Site) -> Access | None:
    """The access that the 2 is in: `a[2]`, `a.size(2)`, `get<2>(a)`, `a[i + 2]` or `p + 2`."""
    parent, holder = site.parent, site.parent.parent
    kind = site.usage.suffix[0] if site.usage.suffix in (("dim",), ("index",)) else ""
    if site.is_floating or site.value is None or (site.value < 0 and kind != "dim"):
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
        index = outermost_value(parent)
        if (array := subscripted(index)) and index.parent and index.parent.parent:
            return Access(index.parent.parent, array, "offset")
        if site.other.kind == "identifier" and site.facts.type_of(site.other).pointers:
            return Access(parent, site.other, "offset")
    return None


def from_element(site: Site) -> Meaning | None:
    access = access_of(site)
    if access is None:
        return None
    array = subject_of(access.array)
    is_axis = access.kind != "offset" and (
        access.kind == "dim"
        or not PER_AXIS_WORDS.isdisjoint((*array[-1:], shapes.callee_name(access.node)))
    )
    words, evidence = element_name(access.node, site.facts)
    # `x.transpose(2, 3)` is no element.
    is_element = len(site.parent.children) == 1 or not site.call
    if not is_element or not is_telling(
        without(words, _OF_ANY_AXIS if is_axis else ()), array, site
    ):
        position, name = int(site.value or 0), shapes.name_of(bare(access.array))
        words, text = comments.listed_item(name, position, site.node, is_axis=is_axis)
        evidence = comments.quoted_comment(text)
    if not words:
        if ordinal := FROM_THE_END.get(-int(site.value or 0)):
            return idiom(f"{ordinal} dim", "a negative axis counts from the end")
        if access.kind == "offset" and not is_vague(contents(array)):
            return Meaning((*singular(contents(array)[-2:]), "offset"))
        return Meaning(("dim", "index")) if is_axis else None
    owner = without(contents(array), _OF_ANY_AXIS | {"2d", "3d"})[-2:]
    if is_axis:
        axis = _axis(words)
        layout = _LAYOUTS.get((axis[0], site.value))
        return Meaning((*axis, "dim"), Strength.NAMED, evidence, layout or owner, words)
    element = without(words, OF_ANY_HANDLE) or words
    if site.call:
        # `GetInputShape(2)` counts inputs, and `attrs->GetInt(2)` attributes.
        said = name_words(shapes.callee_name(site.call))
        element = joined(said[:1] if len(said) > 1 else singular(owner[-1:]), element)
    elif len(element) == 1 and len(element[0]) <= 3 and not is_vague(owner):
        element = joined(singular(owner[-1:]), element)
    return Meaning(joined(element, (access.kind,)), Strength.NAMED, evidence, owner, words)


def is_telling(words: Words, array: Words, site: Site) -> bool:
    """Whether the words tell what an element is, as `height` does and `dim2` does not."""
    own = without(words, {*array, *singular(array), *_ANY_ELEMENT})
    if not own or own[-1].endswith(str(site.value)) or not own[0][0].isalpha():
        return False
    is_coordinate = own[-1].rstrip("0123456789") in _COORDINATES
    # `index4` and `padding2` are numbered like the element, and say no more of it.
    if own[-1][-1].isdigit() and not is_coordinate:
        return False
    if own != words and not is_vague(without(words, _ANY_ELEMENT)) and len(own) > 1:
        return True
    is_letter = (
        len(own) <= 2 and own[-1].rstrip("0123456789") in _COORDINATES | _AXIS_LETTERS.keys()
    )
    return is_letter or not is_vague(own)


def _axis(words: Words) -> Words:
    """The axis's plain name: `height` for `H` and `in_h`, so that one constant serves all."""
    full = [_AXIS_LETTERS.get(word, singular((word,))[0]) for word in words]
    if found := [word for word in full if word in _AXIS_WORDS]:
        return (found[-1],)
    return without(words, _OF_ANY_AXIS) or words


def element_name(element: Node, facts: Facts) -> tuple[Words, str]:
    """The name of what receives the element, or is stored in it."""
    for _ in range(_LONGEST_CLIMB):
        element = outermost_value(element)
        parent = element.parent
        if parent is None:
            break
        if target := target_of(element):
            is_element = target.kind == "subscript_expression"
            return () if is_element else subject_of(target), f"the variable {shapes.quoted(target)}"
        if shapes.callee_name(element) in ("SetValue", "SetDim"):
            stored = bare(shapes.arguments(element)[-1])
            return subject_of(stored) * (not stored.children), f"the value {shapes.quoted(stored)}"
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
    """Whether the result is still that element: scaled, one off, dereferenced or unwrapped."""
    if operation.kind == "binary_expression":
        if operation.operator == "*":
            return "scale" in subject_of(operation.children[-1])
        if operation.operator in ("+", "-") and operation.children[-1].code == "1":
            return True
        return operand.operator == "*" and operation.operator == "-" and operand.role == "left"
    if operation.kind == "field_expression":
        return shapes.name_of(operation).lower().startswith(("get", "data"))
    if operation.kind == "conditional_expression":
        return operand.role != "condition"
    is_getter = operand.role == "function" and not shapes.arguments(operation)
    return is_getter or operation.kind == "pointer_expression"


def _parameter_name(call: Node, position: int, facts: Facts) -> str:
    names = {
        symbol.parameters[position].name
        for symbol in facts.typer.callees(call).symbols
        if position < len(symbol.parameters)
    } - {""}
    return names.pop() if len(names) == 1 else ""


def subscripted(index: Node) -> Node | None:
    """The `a` of `a[i]`, `a.at(i)` or `a.GetDim(i)`, given the `i`."""
    listed = index.parent
    if listed is None or listed.parent is None or listed.children[0] is not index:
        return None
    if listed.kind == "subscript_argument_list":
        return listed.parent.children[0]
    name = words_of(shapes.callee_name(listed.parent)) if listed.kind == "argument_list" else ()
    is_lookup = name[-1:] in (("at",), ("dim",), ("size",), ("value",), ("stride",))
    takes_index = is_lookup and len(listed.children) == 1 + (name[0] == "set")
    return shapes.receiver(listed.parent) if takes_index else None
