"""Names an argument after its parameter, and an operand after what it computes."""

import re
from collections.abc import Mapping

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.codecheck.meanings.site import (
    Meaning,
    Site,
    Strength,
    bare,
    is_type_size,
    target_of,
)
from cpprewrite.semantics.codecheck.numbers import outermost_value
from cpprewrite.semantics.codecheck.usage import declared_array, destination_of
from cpprewrite.semantics.codecheck.words import (
    GENERIC_WORDS,
    Words,
    contents,
    function_words,
    is_clear,
    is_vague,
    joined,
    name_words,
    plural,
    singular,
    subject_of,
    without,
    words_of,
)
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_COUNT_WORDS = frozenset({"num", "n", "count", "cnt", "number", "nums", "total"})
_SIZE_WORDS = frozenset({"size", "bytes", "len", "length"})
# What work is split into.
_PARTS = frozenset({"block", "tile", "thread", "core", "chunk", "group", "loop", "warp", "word"})
_LONGEST_CHAIN = 200
_NAMES = ("identifier", "field_expression")
# Parameters that say no more than an operator would.
_ANY_OPERAND = (("factor",), ("addend",), ("shift",))
# What the size argument of a well-known template or method is, after the variable's name.
_CONTAINERS = (
    (re.compile(r"(?i:small|inlined)_?[vV]ector"), "inline capacity"),
    (re.compile(r"bitset"), "bits"),
    (re.compile(r"\w*[aA]ccessor\d*|\w*Eigen\w*Tensor|TensorMap|\w*unchecked"), "rank"),
)


def from_parameter(site: Site) -> Meaning | None:
    usage = site.usage
    if site.parent.kind == "template_argument_list" and site.parent.parent:
        template = site.parent.parent
        for pattern, ending in _CONTAINERS:
            if pattern.fullmatch(shapes.name_of(template)):
                holder = template.enclosing("field_expression", "compound_statement")
                is_method = holder is not None and holder.kind == "field_expression"
                named = holder.children[0] if holder and is_method else declared_array(template)
                subject = subject_of(named)[-2:] if named else ()
                evidence = f"the size of `{shapes.name_of(template)}`"
                return Meaning(
                    (*subject, *words_of(ending)), Strength.NAMED, evidence, source=subject
                )
    if site.call and (attribute := _declared_attribute(site.call)):
        return Meaning(("default", *attribute), Strength.NAMED, "the attribute that it is set for")
    # `py::arg("beam_size") = 4`
    if site.parent.operator == "=" and (
        keyword := re.fullmatch(r'[\w:]*arg\("(\w+)"\)', site.other.code)
    ):
        return Meaning(
            ("default", *words_of(keyword[1])), Strength.NAMED, f"the argument `{keyword[1]}`"
        )
    if not usage.parameter or site.parent.kind.endswith("expression"):
        return None
    evidence = f"the parameter `{'_'.join(usage.parameter)}`"
    call = site.call
    callee = without(name_words(shapes.callee_name(call)), GENERIC_WORDS)[-2:] if call else ()
    given = site.parent.children
    first = contents(subject_of(given[0]))[-2:] if call and given[0] is not site.node else ()
    if usage.subject[-1:] in (("x",), ("y",), ("z",)) and not call:
        return Meaning(usage.words, Strength.NAMED, evidence, function_words(site.node))
    if is_vague(usage.parameter) or usage.parameter in _ANY_OPERAND:
        return None
    qualifier = callee if is_vague(first) else first
    words = joined(without(usage.words, ("functor", "impl")))
    return Meaning(words, Strength.NAMED, evidence, qualifier, usage.parameter)


def _declared_attribute(call: Node) -> Words:
    """The attribute that the call sets a default for: `axis` in `Attr("axis").Int(2)`."""
    if len(shapes.arguments(call)) > 1 or not shapes.receiver(call):
        return ()
    chain = call.file.code[call.start : min(call.end, call.start + _LONGEST_CHAIN)]
    found = re.match(r'(?:this->)?\w*(?:Attr|Option|Param)\w*(?:<[^()]*>)?\("(\w+)"', chain)
    return words_of(found[1]) if found else ()


def from_operation(site: Site) -> Meaning | None:
    usage = site.usage
    if site.call and usage.prefix:
        return _clamp(site, site.call)
    if usage.suffix == ("alignment",) or _is_divisibility_test(site):
        rounded = site.parent.children[0] if site.call else site.other
        return _alignment(site, rounded)
    if site.call and usage.suffix == ("divisor",):
        return _ratio(site, site.call, site.parent.children[0], "/")
    if site.is_floating and site.significant_digits > 3:
        return None
    if meaning := _size_in_units(site) or _reserve(site):
        return meaning
    if site.operator in ("*", "/") and (site.is_right or site.operator == "*"):
        return _ratio(site, site.parent, site.other, site.operator)
    if site.operator == "/" and is_type_size(site.other):
        return _byte_size(site)
    if site.operator == "&" and site.number.text.replace(" ", "").endswith("-1"):
        return Meaning(("alignment", "mask"), Strength.IDIOM, "it is one less than a block")
    return _flag(site) if site.operator == "&" and site.is_right else None


def _clamp(site: Site, call: Node) -> Meaning | None:
    """Names the 256 of `threads = min(count, 256)` after the result that it limits."""
    other = bare(next(each for each in site.parent.children if each is not site.node))
    named = target_of(outermost_value(call)) or (other if other.kind in _NAMES else None)
    if named is None or named.kind == "subscript_expression":
        return None
    subject = subject_of(named)
    evidence = f"the limit that `{shapes.callee_name(call)}` sets on {shapes.quoted(named)}"
    return Meaning(joined(site.usage.prefix, subject), Strength.CONTEXT, evidence, source=subject)


def _size_in_units(site: Site) -> Meaning | None:
    """Names the 16 of `workspace = size_t(16) * 1024 * 1024`."""
    product, units = site.node, 0
    while (
        units < 3 and product.parent and product.role == "left" and product.parent.operator == "*"
    ):
        if product.parent.children[-1].code.rstrip("uUlL") != "1024":
            break
        product, units = product.parent, units + 1
    subject = without(site.usage.subject, ("bytes", "in"))
    if not units or is_vague(subject):
        return None
    unit = ("kib", "mib", "gib")[units - 1]
    return Meaning((*subject, unit), Strength.NAMED, "the unit that it multiplies", source=subject)


def _reserve(site: Site) -> Meaning | None:
    """Names what is held back, such as the 2 of `max(1, cores - 2)`."""
    listed = outermost_value(site.parent).parent if site.operator == "-" and site.is_right else None
    is_clamped = listed and listed.parent and shapes.callee_name(listed.parent).lower() == "max"
    things = _counted(subject_of(site.other)) if is_clamped else ()
    evidence = f"it is held back from {shapes.quoted(site.other)}" if things else ""
    return Meaning(("reserved", *things), Strength.CONTEXT, evidence) if things else None


def _is_divisibility_test(site: Site) -> bool:
    """Whether it is the 16 of `n % 16 == 0`."""
    test = outermost_value(site.parent).parent if site.operator == "%" and site.is_right else None
    return test is not None and test.operator in ("==", "!=") and test.children[-1].code == "0"


def _alignment(site: Site, rounded: Node) -> Meaning | None:
    subject = without(
        site.usage.subject if not site.usage.is_local else subject_of(rounded), _COUNT_WORDS
    )
    if (
        not {"bytes", "addr", "address", "ptr"}.isdisjoint(subject_of(rounded))
        or "sizeof" in rounded.code[:200]
    ):
        subject = ("byte",)
    # `k / 8 * 8` in `k - k / 8 * 8` takes a remainder.
    whole = outermost_value(site.parent)
    whole = whole.parent if whole.parent and whole.parent.operator == "*" else whole
    if is_vague(subject) or (whole.parent and whole.parent.operator == "-"):
        return Meaning(("alignment",))
    subject = subject[-2:]
    evidence = f"{shapes.quoted(rounded)} is to be a multiple of it"
    purpose = destination_of(site.node)[:1]
    return Meaning((*subject, "alignment"), Strength.CONTEXT, evidence, purpose, subject)


def _byte_size(site: Site) -> Meaning | None:
    """Names a size in bytes, such as the 32 of `32 / sizeof(T)`."""
    sizes = site.facts.profile.table("constants").get("byte_sizes", {})
    if not isinstance(sizes, Mapping):
        raise CppRewriteError("constants.byte_sizes must be a table of names and sizes")
    if name := next((name for name, size in sizes.items() if size == site.value), ""):
        return Meaning(words_of(name), Strength.IDIOM, "a size of the hardware, by the profile")
    target = target_of(outermost_value(site.parent))
    words = (
        without(subject_of(target), _COUNT_WORDS | _SIZE_WORDS | {"per", "elems", "elements"})
        if target
        else ()
    )
    if target is None or is_vague(words):
        return None
    return Meaning(
        (*words, "bytes"), Strength.NAMED, f"the variable {shapes.quoted(target)}", source=words
    )


def _counted(words: Words) -> Words:
    """What the words count: `rows` for `num_rows` and `row_count`. Empty if they count nothing."""
    things = without(words, _COUNT_WORDS | {"size", "max", "min"})
    is_count = not _COUNT_WORDS.isdisjoint(words) or singular(things) != things
    if not is_count or not is_clear(things[-1:]) or "per" in things:
        return ()
    return plural(things[-1:])


def _ratio(site: Site, operation: Node, operand: Node, operator: str) -> Meaning | None:
    """Names a conversion: `blocks = rows / 64` has 64 rows per block."""
    is_update = operation.kind == "assignment_expression"
    target = operation.children[0] if is_update else target_of(outermost_value(operation))
    own = subject_of(operand)
    result = subject_of(target) if target and target.kind != "subscript_expression" else ()
    whole, part = (own, result) if operator == "/" else (result, own)
    unit = singular(_counted(part))
    amount = _counted(whole)
    if not amount and operator == "*" and _SIZE_WORDS.intersection(whole[-1:]):
        amount = whole[-2:]
    elif not amount and _PARTS.intersection(unit):
        amount = ("elements",)
    is_conversion = unit and amount and singular(amount) != unit and not is_update
    if target and is_conversion and not site.is_floating and bare(operand).operator != "*":
        evidence = f"it converts {shapes.quoted(operand)} to {shapes.quoted(target)}"
        return Meaning((*amount, "per", *unit), Strength.NAMED, evidence, source=result)
    is_rounded_up = site.call is not None or bare(operand).operator in ("+", "-")
    if operator == "/" and is_rounded_up and not site.is_floating and (things := _counted(own)):
        evidence = f"it splits {shapes.quoted(operand)}"
        return Meaning((*things, "per", "chunk"), Strength.CONTEXT, evidence, source=own)
    return None


def _flag(site: Site) -> Meaning | None:
    """Names the 16 of `IsSpace() { return flags & 16; }` and of `is_space = flags & 16`."""
    value = outermost_value(site.parent)
    if value.parent and value.parent.operator in ("!=", ">") and value.parent.code.endswith(" 0"):
        value = outermost_value(value.parent)
    named = target_of(value)
    if named is None and value.parent and value.parent.kind == "return_statement":
        function = value.enclosing(*shapes.FUNCTIONS)
        named = shapes.declared_name(function.field("declarator"))[0] if function else None
    words = subject_of(named) if named else ()
    if named is None or words[:1] not in (("is",), ("has",)):
        return None
    evidence = f"the test {shapes.quoted(named)}"
    return Meaning((*words[1:], "mask"), Strength.NAMED, evidence, source=words[1:])
