"""Explicit specialisations of a function that takes an index type.

A function cannot be specialised in part, so each becomes an overload for its own types alone.
"""

from itertools import chain

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import branches_of, has_word
from cpprewrite.syntax.tree import Node


class _Families(dict[Node, list[Node]]):
    def __init__(self, facts: Facts) -> None:
        super().__init__()
        self._references = facts.provider(References)

    def __missing__(self, function: Node) -> list[Node]:
        self[function] = self._found(function) or [function]
        return self[function]

    def _found(self, function: Node) -> list[Node]:
        is_template = function.parent and function.parent.kind == "template_declaration"
        symbol = self._references.symbol_of(function) if is_template else None
        alike = [
            each
            for each in (self._references.redeclarations(symbol) if symbol else ())
            if symbol and len(each.parameters) == len(symbol.parameters)
            if "definition" in each.flags
        ]
        if sum("specialization" not in each.flags for each in alike) != 1 or not alike[1:]:
            return []
        found = [node for each in alike if (node := self._references.declaration_of(each))]
        primaries = [each for each in found if shapes.template_parameters(each)]
        special = [each for each in found if is_specialization(each)]
        return primaries + special if len(primaries) == len(alike) - len(special) == 1 else []


def family_of(function: Node, facts: Facts) -> list[Node]:
    """The primary template and then its specialisations, or else the function alone."""
    return facts.provider(_Families)[function]


def is_specialization(function: Node) -> bool:
    outer = function.parent
    is_template = outer is not None and outer.kind == "template_declaration"
    return is_template and not shapes.template_parameters(function)


def write_overload(
    fix: FixBuilder, special: Node, primary: Node, place: int, declared: str, facts: Facts
) -> None:
    """Rewrites a specialisation's header, with the index type `declared` at `place`.

    Where calls spell other arguments before it, a last parameter picks the overload by those.
    """
    name, file = shapes.function_name(special), special.file
    is_kernel = facts.execution_space(special) == "kernel"
    if is_kernel and _is_device_only(special):
        raise CannotFix(f"only the device's compiler sees a specialisation of `{name}`")
    header = special.parent.field("parameters") if special.parent else None
    spelled = spelled_arguments(special)
    assert header
    parameters, tests = [], []
    for position, parameter in enumerate(shapes.template_parameters(primary)):
        own = shapes.template_parameter_name(parameter)
        if not own or "variadic" in parameter.kind or has_word(special.code, own):
            raise CannotFix(f"a specialisation of `{name}` cannot become an overload")
        value = _deduced(own, special, primary)
        # The overload cannot deduce what a call leaves out.
        parameters.append(f"typename {own}" + f" = {value}" * (position >= place or not is_kernel))
        tests.append(f"std::is_same<{own}, {value}>::value")
    parameters.insert(place, f"typename {declared}")
    if is_kernel and not place and is_told_by_pointers(primary):
        fix.replace(header, f"<typename {declared}>")
    else:
        chooser = f"typename = std::enable_if_t<{' && '.join(tests)}>"
        fix.replace(header, f"<{', '.join(parameters)},\n          {chooser}>")
        fix.include(file, "<type_traits>")
    if spelled:
        fix.replace(spelled, "")


def is_told_by_pointers(primary: Node) -> bool:
    """Whether only plain pointers name its template parameters, so that no call converts them."""
    names = [*map(shapes.template_parameter_name, shapes.template_parameters(primary))]
    users = [p for p in shapes.parameters(primary) if any(has_word(p.code, n) for n in names if n)]
    return {_pointee(each) for each in users} == set(names)


def is_deduced(launch: Node, primary: Node, facts: Facts) -> bool:
    """Whether its pointers have just the types that its template arguments spell."""
    names = map(shapes.template_parameter_name, shapes.template_parameters(primary))
    spelled = dict(zip(names, shapes.template_arguments(launch), strict=False))

    def pointee(given: Node) -> str:
        is_data = facts.profile.lists("functions.typed_data", shapes.callee_name(given))
        if is_data and (written := shapes.template_arguments(given)):
            return written[0].code
        return facts.type_of(given).name if facts.type_of(given).pointers == 1 else ""

    return is_told_by_pointers(primary) and all(
        pointee(given) == spelled[_pointee(declared)].code
        for declared, given in zip(
            shapes.parameters(primary), shapes.arguments(launch), strict=False
        )
        if _pointee(declared) in spelled
    )


def _pointee(parameter: Node) -> str:
    written = parameter.field("type")
    is_pointer = shapes.declared_name(parameter.field("declarator"))[1] == "*"
    return written.code if written and is_pointer else ""


def _is_device_only(special: Node) -> bool:
    """Whether the host cannot see it, and so launches it by the primary template's symbol."""
    branches = branches_of(special.file).at(special.start)
    return any(has_word(each.argument, "__CUDA_ARCH__") for each in chain(*branches))


def spelled_arguments(special: Node) -> Node | None:
    listed = shapes.parameter_list(special)
    name = listed.parent.field("declarator") if listed and listed.parent else None
    return next(name.find(frozenset({"template_argument_list"})), None) if name else None


def _deduced(name: str, special: Node, primary: Node) -> str:
    """The type that stands in the specialisation where the primary template has `name`.

    Only its parameters' types can rank an overload before the primary template.
    """
    for generic, own in zip(shapes.parameters(primary), shapes.parameters(special), strict=True):
        written, given = generic.field("type"), own.field("type")
        shape, own_shape = (
            (shapes.declared_name(each.field("declarator"))[1], has_word(each.code, "const"))
            for each in (generic, own)
        )
        if written and given and written.code == name and shape == own_shape:
            return spelling.folded(given.text)
    raise CannotFix(
        f"`{shapes.function_name(special)}` is specialised for a `{name}` of no parameter"
    )
