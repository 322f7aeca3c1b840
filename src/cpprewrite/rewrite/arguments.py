"""Passes a value that has become 64-bit to a function, a template, a macro or a format."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cpprewrite.rewrite import formats, spelling
from cpprewrite.rewrite.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.interfaces import widen_parameter_at
from cpprewrite.semantics.flow import Destination
from cpprewrite.semantics.kernels import is_sensitive
from cpprewrite.semantics.launches import call_arguments
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type, parse_spelling
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.rewrite.widening import Widening

_INTEGER_TYPE = re.compile(r"\b(?:unsigned|long|int|u?int\d\d_t|size_t)\b|\s")


def pass_argument(widening: Widening, node: Node, destination: Destination) -> None:
    facts, plan, call = widening.facts, widening.plan, destination.node
    name, lists, type_ = shapes.callee_name(call), facts.profile.lists, destination.type
    if (
        facts.type_of(node).is_wide
        and not type_.is_narrow
        and not (name and lists("functions.selecting", name) and facts.type_of(call).is_narrow)
    ):
        return
    _refuse_references(widening, node, destination)
    if lists("functions.selecting", name) and shapes.receiver(call) is None:
        _select(widening, call)
    elif lists("checks.casts", name) or lists("checks.launch", name):
        return
    elif lists("functions.any_width", name) or _is_wide_object(widening, call):
        plan.benefits.setdefault(node)
    elif lists("functions.shuffles", name) and destination.position == 1:
        widening.spread({call: plan.ranges.value(node)})
    elif type_.is_narrow:
        _into_narrow(widening, node, destination)
    elif type_.is_wide or type_.is_floating or type_.kind == "bool":
        plan.benefits.setdefault(node)
    elif (
        call.kind == "call_expression"
        and (literal := formats.format_of(call, node))
        and not destination.symbols[:1]
    ) or (_is_c_variadic(destination) and (literal := formats.format_of(call, node))):
        if not plan.attempt(
            lambda: plan.step(node, lambda fix: formats.widen_conversion(fix, literal, node))
        ):
            widening.keep_type(node, "")
    elif not destination.symbols:
        _into_unknown(widening, node, destination)
    elif not plan.attempt(lambda: _into_generic(widening, node, destination)):
        widening.keep_type(node, "")


def _is_c_variadic(destination: Destination) -> bool:
    return any(s.parameters and s.parameters[-1].type == "..." for s in destination.symbols)


def _refuse_references(widening: Widening, node: Node, destination: Destination) -> None:
    if (
        node.kind not in ("identifier", "field_expression")
        or not widening.facts.type_of(node).is_narrow
    ):
        return
    name = shapes.callee_name(destination.node)
    taken = [p.type for s in destination.symbols for p in s.parameters[destination.position :][:1]]
    by_reference = any(re.fullmatch(r"(?!const )[^&]*&", spelled) for spelled in taken)
    if by_reference or widening.facts.profile.lists("functions.by_reference", name):
        raise CannotFix(f"`{name}` takes {shapes.quoted(node)} by reference")


def _is_wide_object(widening: Widening, call: Node) -> bool:
    """A view whose call operator takes 64-bit coordinates."""
    variable = widening.facts.variable(call.children[0])
    if variable is None:
        return False
    made = variable.spelling + (variable.initializer.code[:120] if variable.initializer else "")
    return any(
        widening.facts.profile.lists("sizes.view_types", word) for word in re.findall(r"\w+", made)
    )


def _into_narrow(widening: Widening, node: Node, destination: Destination) -> None:
    plan, type_ = widening.plan, destination.type
    value = plan.ranges.value(node)
    if value.fits(type_) or not value.exceeds(type_):
        widening.narrow_quietly(node, destination)
        return

    def widen_callee() -> None:
        callees = destination.symbols
        is_exact = widening.facts.typer.callees(destination.node).is_exact
        if not callees or (not is_exact and len({callee.owner for callee in callees}) > 1):
            raise CannotFix("it is not known which function this calls")
        parameters = widening.overflows.parameters_at(callees[0], destination.position)
        is_launch = "__global__" in callees[0].flags
        if (
            is_launch
            and value.kind == Kind.EXTENT
            and any(is_sensitive(p, widening.facts) for p in parameters)
        ):
            raise CannotFix("an extent that a kernel computes with stays 32-bit")
        checks, benefits = len(plan.checks), len(plan.benefits)
        for callee in callees:
            widen_parameter_at(widening, callee, destination.position, value)
        if len(plan.checks) > checks and len(plan.benefits) == benefits:
            raise CannotFix("the callee would only check it")

    if not plan.attempt(widen_callee):
        widening.check(node, type_)


def _select(widening: Widening, call: Node) -> None:
    """`min`, `max` and their kin need operands of one type, and give that type."""
    facts, plan = widening.facts, widening.plan
    type_, given = facts.type_of(call), shapes.arguments(call)
    given = given[0].children if given[0].kind == "initializer_list" else given
    if not type_.is_narrow:
        if not type_.is_known and not shapes.template_arguments(call):
            for operand in given:
                if operand in plan.changed:
                    widening.keep_type(operand, "")
        return
    name = shapes.callee_name(call)
    is_macro = name.isupper()
    wide = (
        "int64_t"
        if type_.signed
        or (
            not call.children[0].code.startswith("std::")
            and any(facts.type_of(o).signed for o in given)
        )
        else "uint64_t"
    )

    def unify(fix: FixBuilder) -> None:
        explicit = shapes.template_arguments(call)
        unchanged = [
            operand
            for operand in given
            if operand not in plan.changed or facts.type_of(operand).signed != (wide == "int64_t")
        ]
        is_template = (
            call.children[0].kind == "qualified_identifier"
            and call.children[0].code.lstrip(":").count("::") > 0
        )
        if explicit:
            spelling.replace_type(fix, explicit[0], wide)
        elif unchanged and is_template and len(given) > 1 and given[0].parent is call.children[-1]:
            fix.wrap(call.children[0], "", f"<{spelling.type_name(fix, call.file, wide)}>")
        elif not is_macro:
            for operand in unchanged:
                spelling.cast(fix, operand, wide)

    plan.step(call, unify)
    for operand in given:
        widening.keep_sign(operand)
        if operand not in plan.changed and not call.children[0].code.startswith("std::"):
            widening.rest_on(operand)
    widening.spread({call: None})


def _into_unknown(widening: Widening, node: Node, destination: Destination) -> None:
    facts, call = widening.facts, destination.node
    name = shapes.callee_name(call)
    macros = facts.symbols(name, "macro") if name else []
    for macro in macros if facts.variable(node) else ():
        for parameter in macro.parameters[destination.position :][:1]:
            used = rf"\(?\b{parameter.name}\b\)?"
            if re.search(
                rf"{used}\s*(?:[-+*/|&]?=(?!=)|\+\+|--|##)|(?:\+\+|--|##|[(,=]\s*&)\s*{used}",
                macro.value,
            ):
                raise CannotFix(f"the macro {name} needs {shapes.quoted(node)} itself")
    if macros and facts.type_of(call).is_narrow:
        widening.spread({call: None})
    else:
        widening.keep_type(
            node, f"the parameter types of `{name}` are unknown" if name and not macros else ""
        )


def _into_generic(widening: Widening, node: Node, destination: Destination) -> None:
    """The parameter is a template's, or differs between overloads."""
    call, position = destination.node, destination.position
    types = [widening.flow.parameter_type(call, callee, position) for callee in destination.symbols]
    value = widening.plan.ranges.value(node)
    if (
        not value.exceeds(widening.facts.type_of(node))
        or not widening.facts.type_of(node).is_narrow
    ):
        raise CannotFix("the old type will do")
    if all(type_.kind == "parameter" for type_ in types):
        _instantiate_wider(widening, node, destination)
    else:
        _choose_overload(widening, node, destination, types)
    widening.plan.benefits.setdefault(node)


def _instantiate_wider(widening: Widening, node: Node, destination: Destination) -> None:
    facts, call, position = widening.facts, destination.node, destination.position
    family = facts.provider(References).redeclarations(destination.symbols[0])
    defined = [callee for callee in destination.symbols if "definition" in callee.flags]
    if len(defined) != 1 or any("specialization" in symbol.flags for symbol in family):
        raise CannotFix("the template is specialised, or defined elsewhere")
    callee = defined[0]
    name = parse_spelling(callee.parameters[position].type).name
    if (
        "template" not in callee.flags
        or call.kind != "call_expression"
        or "..." in callee.parameters[position].type
    ):
        raise CannotFix("the type is not deduced from this argument")
    wide = spelling.wide_name(facts.type_of(node))
    peers = []
    for parameter, argument in zip(callee.parameters, call_arguments(call, facts), strict=False):
        if re.search(rf"\b{name}\b", parameter.type):
            spelled = parse_spelling(parameter.type)
            if (
                spelled.name != name
                or spelled.pointers
                or re.fullmatch(r"(?!const )[^&]*&", parameter.type)
            ):
                raise CannotFix(f"`{name}` is also the type of memory")
            peers.append(argument)
    definition = facts.provider(References).declaration_of(callee)
    body = definition.children[-1].code if definition else ""
    if re.search(
        rf"sizeof\s*\(\s*{name}\b|<\s*{name}\s*>\s*(?!\()|\b{name}\s*\*|atomic|printf", body
    ):
        raise CannotFix(f"the template depends on what `{name}` is")

    def unify(fix: FixBuilder) -> None:
        for peer in peers:
            if peer not in widening.plan.changed:
                spelling.cast(fix, peer, wide)

    widening.plan.step(call, unify)
    if parse_spelling(callee.type).name in (name, "auto"):
        widening.spread({call: widening.plan.ranges.value(node)})


def _choose_overload(
    widening: Widening, node: Node, destination: Destination, types: list[Type]
) -> None:
    """Moves to the 64-bit overload only if that is the 32-bit one over again."""
    old = widening.facts.type_of(node)
    pairs = list(zip(destination.symbols, types, strict=True))
    narrow = [callee for callee, type_ in pairs if type_ == old]
    wide = [callee for callee, type_ in pairs if type_.name == spelling.wide_name(old)]
    if not narrow or not wide:
        raise CannotFix("no overload is an exact match")
    if _bodies(widening, narrow) != _bodies(widening, wide):
        raise CannotFix("the overloads differ")
    if not _bodies(widening, wide):
        widening.plan.review(f"calls the 64-bit overload of `{wide[0].name}`")
    result = widening.facts.typer.names.type_of_symbol
    if result(narrow[0]).is_narrow and result(wide[0]).is_wide:
        widening.spread({destination.node: widening.plan.ranges.value(node)})


def _bodies(widening: Widening, functions: list[Symbol]) -> set[str]:
    references = widening.facts.provider(References)
    found = (references.declaration_of(f) for f in functions if "definition" in f.flags)
    return {_INTEGER_TYPE.sub("", function.children[-1].code) for function in found if function}
