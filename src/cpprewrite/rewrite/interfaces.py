"""Widens what is shared between functions: parameters, results, fields and aliases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpprewrite.rewrite import declarations, spelling
from cpprewrite.rewrite.fix import CannotFix
from cpprewrite.semantics.definitions import returned_expressions
from cpprewrite.semantics.launches import call_arguments
from cpprewrite.semantics.names import symbol_context
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type
from cpprewrite.semantics.usages import MAX_FILES, References, whole_name
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.rewrite.widening import Widening

# Past this many functions a fix is no longer one that a person can review.
MAX_FUNCTIONS = 40


def _enter(widening: Widening, function: Symbol) -> list[tuple[Symbol, Node]]:
    widening.functions_entered += 1
    if widening.functions_entered > MAX_FUNCTIONS:
        raise CannotFix(f"it flows through more than {MAX_FUNCTIONS} functions")
    family = declarations.changeable_family(function, widening.facts)
    references = widening.facts.provider(References)
    found = [(symbol, node) for symbol in family if (node := references.declaration_of(symbol))]
    if len(found) < len(family):
        raise CannotFix(f"a declaration of `{function.name}` does not parse")
    if declarations.is_public(family):
        widening.plan.review(f"changes the signature of `{function.name}`")
    return found


def widen_parameter(widening: Widening, parameter: Variable, value: Value) -> None:
    function = widening.facts.provider(References).symbol_of(parameter.scope)
    if function is None:
        raise CannotFix(f"`{parameter.name}` belongs to a function whose callers are unknown")
    widen_parameter_at(widening, function, parameter.position, value)


def widen_parameter_at(widening: Widening, function: Symbol, position: int, value: Value) -> None:
    """In every declaration, overload, override and instantiation."""
    facts, plan = widening.facts, widening.plan
    variables = widening.overflows.parameters_at(function, position)
    if not variables or not all(variable in plan.slots for variable in variables):
        for symbol, declaration in _enter(widening, function):
            record = symbol.parameters[position]
            type_ = facts.typer.names.resolve(record.type, symbol_context(symbol))
            if not type_.is_narrow or (record.type.endswith("&") and "const" not in record.type):
                raise CannotFix(f"an overload of `{function.name}` takes a `{record.type}` there")
            if not (type_.alias and plan.attempt(lambda: widen_alias(widening, type_, value))):  # noqa: B023
                declared = shapes.parameters(declaration)[position]
                plan.retype(
                    declared, declared.field("declarator") or declared, spelling.wide_name(type_)
                )
        for call in facts.provider(References).calls(function).nodes:
            for argument in call_arguments(call, facts)[position : position + 1]:
                widening.keep_sign(argument, type_.signed)
    for variable in variables:
        widening.hold(variable, value)


def widen_result(widening: Widening, function: Node, value: Value) -> None:
    references, plan = widening.facts.provider(References), widening.plan
    symbol = references.symbol_of(function)
    if symbol is None or symbol.name.startswith("operator"):
        raise CannotFix("the callers of this function are unknown")
    if symbol in plan.slots:
        return
    calls, hidden = references.calls(symbol)
    if hidden or not all(
        widening.facts.typer.callees(call).is_exact
        or len(widening.facts.typer.callees(call).symbols) == 1
        for call in calls
    ):
        raise CannotFix(f"not all callers of `{symbol.name}` are in view")
    for each, declaration in _enter(widening, symbol):
        plan.slots[each] = value
        type_ = widening.facts.typer.return_type(declaration)
        returned = returned_expressions(declaration)
        written = _written_result(declaration)
        if type_.is_narrow and written is not None:
            if not (type_.alias and plan.attempt(lambda: widen_alias(widening, type_, value))):  # noqa: B023
                plan.replace_type(written, spelling.wide_name(type_))
        elif type_.is_known or len(returned) != 1:
            raise CannotFix(f"an overload of `{symbol.name}` has another result")
        for expression in returned:
            widening.keep_sign(expression, type_.signed)
    plan.benefits.setdefault(function)
    widening.spread(dict.fromkeys(calls, value))


def _written_result(function: Node) -> Node | None:
    listed = shapes.parameter_list(function)
    trailing = listed.parent.child("trailing_return_type") if listed and listed.parent else None
    return (trailing.children[0] if trailing else function).field("type")


def widen_field(widening: Widening, candidates: tuple[Symbol, ...], value: Value) -> None:
    if len(candidates) != 1:
        raise CannotFix("it is not known which field this is")
    field, facts, plan = candidates[0], widening.facts, widening.plan
    type_ = facts.typer.names.type_of_symbol(field)
    if type_.alias and plan.attempt(lambda: widen_alias(widening, type_, value)):
        return
    name = facts.view.name_node(field)
    declaration = name.enclosing("field_declaration", "declaration") if name else None
    if name is None or declaration is None or {"extern_c", "bitfield"} & set(field.flags):
        raise CannotFix(f"the layout of `{field.owner or field.name}` is fixed")
    if declaration.enclosing("union_specifier") or field.type.endswith("&"):
        raise CannotFix(f"`{field.name}` shares its storage")
    if any(
        s.owner == field.owner and s != field and s.scope == field.scope
        for s in facts.symbols(field.name, field.kind)
    ):
        raise CannotFix(f"`{field.name}` is declared more than once")
    declarator = next(d for d in declaration.fields("declarator") if d.contains(name))
    plan.retype(declaration, declarator, spelling.wide_name(type_))
    _follow_field(widening, field, value)
    if value.kind == Kind.EXTENT and any(
        map(facts.on_device, facts.provider(References).accesses(field).nodes)
    ):
        raise CannotFix("an extent that kernels compute with stays 32-bit")


def _follow_field(widening: Widening, field: Symbol, value: Value) -> None:
    if field in widening.plan.slots:
        return
    accesses, hidden = widening.facts.provider(References).accesses(field)
    if hidden:
        raise CannotFix(f"`{field.name}` must stay 32-bit: {hidden}")
    reads = [access for access in accesses if access.kind != "field_initializer"]
    if any(widening.facts.type_of(access).kind == "unknown" for access in reads):
        raise CannotFix(f"other classes have a `{field.name}` too")
    widening.plan.slots[field] = value
    widening.plan.review(
        f"changes the layout of `{field.owner}`"
        if field.owner
        else f"changes the type of `{field.name}`"
    )
    is_signed = widening.facts.typer.names.type_of_symbol(field).signed
    for stored, _ in widening.ranges.stores(field, MAX_FILES):
        widening.keep_sign(stored, is_signed)
    widening.spread(dict.fromkeys(reads, value))


def widen_alias(widening: Widening, type_: Type, value: Value) -> None:
    """Widens an index type such as `using index_t = uint32_t`, with all that it declares."""
    alias, facts, plan = type_.alias, widening.facts, widening.plan
    if alias is None or alias.kind != "alias" or not widening.overflows.is_index_type(alias.name):
        raise CannotFix("the alias is not an index type")
    if alias in plan.slots:
        return
    references = facts.provider(References)
    declaration = references.declaration_of(alias)
    written = declaration.field("type") if declaration else None
    names, hidden = references.mentions(alias)
    if written is None or hidden or "extern_c" in alias.flags or facts.view.is_frozen(alias.path):
        raise CannotFix(f"`{alias.name}` must stay 32-bit")
    plan.slots[alias] = value
    plan.review(f"changes the alias `{alias.name}`")
    plan.replace_type(written, spelling.wide_name(type_))
    for name in names:
        whole = whole_name(name)
        if whole.role not in ("name", "declarator"):
            meant = facts.typer.written_type(whole)
            if meant.alias == alias or (
                meant.is_narrow
                and meant.alias
                and meant.alias.name == alias.name
                and whole.kind == "qualified_identifier"
            ):
                _follow_alias_use(widening, whole, value)


def _follow_alias_use(widening: Widening, name: Node, value: Value) -> None:
    facts = widening.facts
    user = name.parent
    while (
        user is not None
        and user.kind in ("dependent_type", "type_descriptor")
        and not user.field("declarator")
    ):
        user = user.parent
    if user is None or user.kind in ("alias_declaration", "type_definition"):
        if user is not None and user.children[
            user.kind == "type_definition"
        ].code != shapes.name_of(name):
            raise CannotFix("another alias is made from it")
        return
    cast = next((a for a in (user, *user.ancestors()) if shapes.as_cast(a)), None)
    parts = shapes.as_cast(cast) if cast else None
    if cast and parts and parts.type.contains(name) and facts.type_of(cast).is_narrow:
        widening.spread({cast: widening.ranges.value(parts.operand)})
        return
    declarators = user.fields("declarator")
    if not declarators and user.kind != "parameter_declaration":
        raise CannotFix(f"{shapes.quoted(user)} depends on its width")
    for declarator in declarators:
        declared, marks = shapes.declared_name(declarator)
        symbol = facts.provider(References).declared_by(declared)
        if "*" in marks or "[" in marks:
            raise CannotFix("it is the type of elements in memory")
        if declared and (variable := facts.variable(declared)):
            widening.hold(variable, value)
        elif symbol and symbol.kind == "function":
            calls = facts.provider(References).calls(symbol).nodes
            widening.spread({call: value for call in calls if call not in widening.plan.changed})
        elif symbol:
            _follow_field(widening, symbol, value)
