"""Passes a value that has become 64-bit to a template, or to one of several overloads."""

import re

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.widening.instantiation import Instantiation
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.graph.destinations import Destination
from cpprewrite.semantics.graph.launches import call_arguments
from cpprewrite.semantics.graph.references import References, signature
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.types import Type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.tree import Node

_INTEGER_TYPE = re.compile(r"\b(?:unsigned|long|int|u?int\d\d_t|size_t)\b|\s")


def pass_to_generic(widening: Propagation, node: Node, destination: Destination) -> None:
    """Raises unless the callee does in 64 bits just what it did in 32."""
    call, position, old = destination.node, destination.position, widening.facts.type_of(node)
    if not old.is_narrow or not widening.plan.ranges.value(node).exceeds(old):
        raise CannotFix("the old type will do")
    types = [widening.flow.parameter_type(call, callee, position) for callee in destination.symbols]
    is_lambda = "lambda" in destination.symbols[0].flags
    if is_lambda or all(type_.kind == "parameter" for type_ in types):
        _instantiate_wider(widening, node, destination)
    else:
        _choose_overload(widening, node, destination, types)
    widening.plan.benefits.setdefault(node)


def _instantiate_wider(widening: Propagation, node: Node, destination: Destination) -> None:
    facts, plan, call = widening.facts, widening.plan, destination.node
    references = facts.provider(References)
    family = references.redeclarations(destination.symbols[0])
    defined = [callee for callee in destination.symbols if "definition" in callee.flags]
    definition = references.declaration_of(defined[0]) if defined else None
    if definition is None or any("specialization" in symbol.flags for symbol in family):
        raise CannotFix("the template is specialised, or defined elsewhere")
    callee = defined[0]
    spelled = callee.parameters[destination.position].type
    name = parse_spelling(spelled).name
    own = map(shapes.template_parameter_name, shapes.template_parameters(definition))
    if name not in (*own, "auto") or call.kind != "call_expression" or "..." in spelled:
        raise CannotFix("the type is not deduced from this argument")
    peers = [node] if name == "auto" else _peers(callee, name, call_arguments(call, facts))
    body = Instantiation(widening, definition, name, is_signed=facts.type_of(node).signed)
    if defined[1:] or not plan.attempt(body.require_any_width):
        # A kernel cannot check instead, and an index type is meant to have either width.
        is_alike = all(each.parameters == callee.parameters for each in defined)
        if not (is_alike and facts.on_device(node) and widening.overflows.is_index_type(name)):
            raise CannotFix(f"`{callee.name}` may depend on the width of `{name}`")
        plan.review(f"instantiates `{callee.name}` with a 64-bit index")
    wide = spelling.wide_name(facts.type_of(node))

    def unify(fix: FixBuilder) -> None:
        for peer in peers:
            if plan.type_of(peer).name != wide:
                plan.write_cast(fix, peer, wide)
                # Another fix may make it 64-bit from within.
                fix.assume_unchanged(peer)

    plan.step(call, unify)
    if parse_spelling(callee.type).name in (name, "auto"):
        if not facts.type_of(call).is_narrow and not widening.takes_any_integer(call):
            raise CannotFix("it is not known what the result becomes")
        widening.spread({call: plan.ranges.value(node)})


def _peers(callee: Symbol, name: str, arguments: list[Node]) -> list[Node]:
    """The arguments from which the template parameter `name` is deduced."""
    peers = []
    for parameter, argument in zip(callee.parameters, arguments, strict=False):
        if has_word(parameter.type, name):
            if not re.fullmatch(rf"(?:const )?{name}|const {name}&", parameter.type):
                raise CannotFix(f"`{name}` is also the type of memory")
            peers.append(argument)
    return peers


def _choose_overload(
    widening: Propagation, node: Node, destination: Destination, types: list[Type]
) -> None:
    """Moves to the 64-bit overload only if that is the 32-bit one over again."""
    old = widening.facts.type_of(node)
    name = spelling.wide_name(old)
    pairs = list(zip(destination.symbols, types, strict=True))
    narrow = [callee for callee, type_ in pairs if type_.is_narrow and type_.signed == old.signed]
    wide = [callee for callee, type_ in pairs if type_.name == name]
    if not narrow or not wide:
        raise CannotFix("no overload is an exact match")
    if _bodies(widening, narrow) != _bodies(widening, wide):
        raise CannotFix("the overloads differ")
    if any(_depends_on_types(widening, each) for each in _definitions(widening, wide)):
        raise CannotFix("the same text may mean another thing in the other overload")
    if not _bodies(widening, wide):
        widening.plan.review(f"calls the 64-bit overload of `{wide[0].name}`")
    if widening.plan.type_of(node).name != name:
        widening.plan.cast(node, name)
    result = widening.facts.typer.names.type_of_symbol
    if result(narrow[0]).is_narrow and result(wide[0]).is_wide:
        call = destination.node
        if not widening.facts.type_of(call).is_narrow and not widening.takes_any_integer(call):
            raise CannotFix("it is not known what the result becomes")
        widening.spread({call: widening.plan.ranges.value(node)})


def _definitions(widening: Propagation, functions: list[Symbol]) -> list[Node]:
    references = widening.facts.provider(References)
    found = (references.declaration_of(f) for f in functions if "definition" in f.flags)
    return [function.children[-1] for function in found if function]


def _depends_on_types(widening: Propagation, body: Node) -> bool:
    """Whether it measures a type, or calls a template or one of several overloads."""
    for call in body.find(frozenset({"call_expression"})):
        callees = widening.facts.typer.callees(call).symbols
        if any(each.template for each in callees) or len(set(map(signature, callees))) > 1:
            return True
    return has_word(body.code, "sizeof") or has_word(body.code, "decltype")


def _bodies(widening: Propagation, functions: list[Symbol]) -> set[str]:
    return {_INTEGER_TYPE.sub("", body.code) for body in _definitions(widening, functions)}
