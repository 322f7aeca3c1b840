"""Passes a value that has become 64-bit to a function, an operator, a macro or a format."""

import re

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.widening import formats
from cpprewrite.rewrite.widening.generics import pass_to_generic
from cpprewrite.rewrite.widening.interfaces import widen_parameter_at
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.rewrite.widening.selection import select
from cpprewrite.semantics.flow import Destination
from cpprewrite.semantics.kernels import is_sensitive
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.values import Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITABLE_REFERENCE = re.compile(r"(?!const )[^&]*&+(?:\.\.\.)?")
_ATOMIC = re.compile(r"atomic[A-Z]\w*")


def pass_argument(widening: Propagation, node: Node, destination: Destination) -> None:
    facts, plan, call = widening.facts, widening.plan, destination.node
    name, lists, type_ = shapes.callee_name(call), facts.profile.lists, destination.type
    is_selection = (
        lists("functions.selecting", name)
        and shapes.receiver(call) is None
        and not (type_.is_narrow and destination.symbols)
    )
    was_wide = facts.type_of(node).is_wide
    if was_wide and not type_.is_narrow and not (is_selection and facts.type_of(call).is_narrow):
        return
    _refuse_references(widening, node, destination)
    if is_selection:
        select(widening, node, call)
    elif lists("checks.casts", name) or lists("checks.launch", name):
        return
    elif type_.is_narrow:
        _into_narrow(widening, node, destination)
    elif _takes_any_width(widening, node, destination):
        plan.benefits.setdefault(node)
    elif _gives_it_back(widening, destination):
        widening.spread({call: plan.ranges.value(node)})
    elif literal := _format_for(node, destination):
        if not plan.attempt(lambda: formats.widen_conversion(plan, literal, node)):
            widening.keep_type(node, "")
    elif not destination.symbols:
        _into_unknown(widening, node, destination)
    elif not plan.attempt(lambda: pass_to_generic(widening, node, destination)):
        widening.keep_type(node, "")


def _takes_any_width(widening: Propagation, node: Node, destination: Destination) -> bool:
    facts, call, type_ = widening.facts, destination.node, destination.type
    name = shapes.callee_name(call)
    if name.startswith("make_") and shapes.template_arguments(call):
        # Only an array's length is 64-bit; all else goes on to a constructor.
        return "[" in shapes.template_arguments(call)[0].code
    if _ATOMIC.fullmatch(name) and not destination.symbols:
        # The address picks the overload.
        target = facts.type_of(shapes.arguments(call)[0])
        type_ = target.indirect(-1) if target.pointers == 1 else type_
    if name.isupper() and _format_for(node, destination):
        # A macro that checks or logs may hand its message to printf.
        return False
    is_roomy = type_.is_wide or type_.is_floating or type_.kind == "bool"
    return is_roomy or facts.profile.lists("functions.any_width", name) or _is_view(widening, call)


def _is_view(widening: Propagation, call: Node) -> bool:
    """Whether it calls a view, or a method or constructor of one: these take 64-bit coordinates."""
    facts = widening.facts
    if call.kind != "call_expression":
        made = facts.typer.constructed_type(call)
        written = (call.parent or call).field("type") if call.kind == "init_declarator" else None
        is_narrow = any(argument.is_narrow for argument in made.arguments)
        return written is not None and not is_narrow and _names_view(widening, written.code)
    root = call
    while root.kind in ("call_expression", "field_expression"):
        root = root.children[0]
    for _ in range(4):
        variable = widening.facts.variable(root)
        if variable is None:
            break
        root = variable.initializer if variable.is_deduced and variable.initializer else root
        if _names_view(widening, f"{variable.spelling} {root.code.partition('(')[0]}"):
            return True
        while root.kind in ("call_expression", "field_expression"):
            root = root.children[0]
    return False


def _names_view(widening: Propagation, text: str) -> bool:
    words = re.findall(r"\w+", text)
    return any(widening.facts.profile.lists("sizes.view_types", word) for word in words)


def _gives_it_back(widening: Propagation, destination: Destination) -> bool:
    call = destination.node
    if widening.facts.profile.lists("functions.shuffles", shapes.callee_name(call)):
        return destination.position == 1
    is_move = call.children[0].code == "std::move" and len(shapes.arguments(call)) == 1
    return is_move and widening.takes_any_integer(call)


def _format_for(node: Node, destination: Destination) -> Node | None:
    symbols = destination.symbols
    is_variadic = any(s.parameters and s.parameters[-1].type == "..." for s in symbols)
    if destination.node.kind != "call_expression" or (symbols and not is_variadic):
        return None
    return formats.format_of(destination.node, node)


def _refuse_references(widening: Propagation, node: Node, destination: Destination) -> None:
    facts = widening.facts
    if not shapes.is_lvalue(node) or not facts.type_of(node).is_narrow:
        return
    name = shapes.callee_name(destination.node)
    taken = [_type_at(symbol, destination.position) for symbol in destination.symbols]
    is_constant = any(
        (v := facts.variable(each)) and v.spelling.startswith("const ")
        for each in shapes.alternatives(node)
    )
    # What forwards its arguments can take a copy, unless it writes to them.
    is_written = any(
        _WRITABLE_REFERENCE.fullmatch(spelled) and not spelled.endswith("...") for spelled in taken
    )
    # A constructor may keep even a constant reference, and see later writes through it.
    is_kept = any(s.name == s.owner for s in destination.symbols) and any("&" in t for t in taken)
    is_listed = facts.profile.lists("functions.by_reference", name) or name == "addressof"
    if is_listed or ((is_written or is_kept) and not is_constant):
        raise CannotFix(f"`{name or 'a constructor'}` takes {shapes.quoted(node)} by reference")


def _type_at(function: Symbol, position: int) -> str:
    parameters = function.parameters
    return parameters[min(position, len(parameters) - 1)].type if parameters else ""


def _into_narrow(widening: Propagation, node: Node, destination: Destination) -> None:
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
        checks, benefits = plan.check_count, len(plan.benefits)
        for callee in callees:
            widen_parameter_at(widening, callee, destination.position, value)
        if plan.check_count > checks and len(plan.benefits) == benefits:
            raise CannotFix("the callee would only check it")

    if not plan.attempt(widen_callee):
        widening.check(node, type_)


def _into_unknown(widening: Propagation, node: Node, destination: Destination) -> None:
    facts, call = widening.facts, destination.node
    name = shapes.callee_name(call)
    macros = facts.symbols(name, "macro") if name else []
    if shapes.is_lvalue(node) and any(_needs_lvalue(widening, m, destination) for m in macros):
        raise CannotFix(f"the macro {name} needs {shapes.quoted(node)} itself")
    if macros and facts.type_of(call).is_narrow and not any("::" in m.value for m in macros):
        widening.spread({call: None})
    else:
        widening.keep_type(
            node, f"the parameter types of `{name}` are unknown" if name and not macros else ""
        )


def _needs_lvalue(widening: Propagation, macro: Symbol, destination: Destination) -> bool:
    if destination.position >= len(macro.parameters):
        return False
    used = rf"\(?\b{macro.parameters[destination.position].name}\b\)?"
    is_written = re.search(
        rf"{used}\s*(?:[-+*/|&]?=(?!=)|\+\+|--|##)|(?:\+\+|--|##|[(,=]\s*&)\s*{used}", macro.value
    )
    callees = re.findall(rf"(\w+)\((?=(?:[^();]*,)?\s*{used}\s*[,)])", macro.value)
    return is_written is not None or any(
        _WRITABLE_REFERENCE.fullmatch(parameter.type)
        and widening.facts.typer.resolve(parameter.type, destination.node).is_narrow
        for callee in callees
        for function in widening.facts.symbols(callee, "function")
        for parameter in function.parameters
    )


def pass_to_operator(widening: Propagation, node: Node) -> bool:
    """For the operand of a class's own operator. False if that takes any integer."""
    facts, parent = widening.facts, node.parent
    if parent is None or not facts.type_of(node).is_narrow:
        return False
    if parent.kind == "subscript_argument_list" and parent.parent:
        holder, operator = parent.parent.children[0], "[]"
    elif parent.kind in ("binary_expression", "assignment_expression") and node.role == "right":
        holder, operator = parent.children[0], parent.operator
    else:
        return False
    owner = facts.type_of(holder)
    if owner.kind != "class" or owner.pointers:
        return False
    names = facts.typer.names
    overloads = names.members_of(owner, f"operator{operator}", node.file.path, "function")
    spelled = (overload.parameters[0].type for overload in overloads if overload.parameters)
    integers = [t for text in spelled if (t := facts.typer.resolve(text, node)).is_integer]
    if not any(type_.is_narrow for type_ in integers):
        return False
    if len(overloads) > len(integers) or len(set(integers)) > 1:
        widening.keep_type(node, "")
    elif widening.plan.ranges.value(node).exceeds(integers[0]):
        widening.check(node, integers[0])
    return True
