"""Widens what is shared between functions: parameters, results, fields and aliases."""

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.edits.hidden_uses import HiddenUses
from cpprewrite.rewrite.widening import wraparound
from cpprewrite.rewrite.widening.families import Families, Family
from cpprewrite.rewrite.widening.layouts import require_free_layout
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.rewrite.widening.wraparound import keep_sign
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimate
from cpprewrite.semantics.graph.launches import call_arguments
from cpprewrite.semantics.graph.references import References, whole_name
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import symbol_context
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, Type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.tree import Node, is_header

# Past this many functions a fix is no longer one that a person can review.
MAX_FUNCTIONS = 40
_LOOP_FUNCTIONS = ("functions.chunking", "functions.indexing", "functions.visiting")

_GROWING = ("*", "<<", "*=", "<<=", "+=")


def _enter(widening: Propagation, function: Symbol) -> Family:
    widening.functions_entered += 1
    if widening.functions_entered > MAX_FUNCTIONS:
        raise CannotFix(f"it flows through more than {MAX_FUNCTIONS} functions")
    family = widening.facts.provider(Families).changeable(function)
    if family.is_public:
        widening.plan.review(f"changes the signature of `{function.name}`")
    return family


def widen_parameter(widening: Propagation, parameter: Variable, value: Estimate) -> None:
    function = widening.facts.provider(References).symbol_of(parameter.scope)
    if function is not None:
        widen_parameter_at(widening, function, parameter.position, value)
    elif any(is_given_to(parameter.scope, key, widening.facts) for key in _LOOP_FUNCTIONS):
        widening.plan.retype(parameter.declaration, parameter.declarator, "int64_t")
        widening.hold(parameter, value)
    elif callee := _generic_taker(parameter.scope, widening.facts):
        widening.plan.review(f"`{callee}` may look at the lambda's signature")
        widening.plan.retype(parameter.declaration, parameter.declarator, "int64_t")
        widening.hold(parameter, value)
    else:
        raise CannotFix(f"`{parameter.name}` belongs to a function whose callers are unknown")


def _generic_taker(function: Node, facts: Facts) -> str:
    """The template in view that takes this lambda as a type of its own, if there is one."""
    listed = function.parent if function.kind == "lambda_expression" else None
    call = listed.parent if listed and listed.kind == "argument_list" else None
    if listed is None or call is None or call.kind != "call_expression":
        return ""
    position, callees = listed.children.index(function), facts.typer.callees(call).symbols
    is_generic = all(
        any(parse_spelling(p.type).name in each.template for p in each.parameters[position:][:1])
        for each in callees
    )
    return callees[0].name if callees and is_generic else ""


def is_given_to(function: Node, key: str, facts: Facts) -> bool:
    """Whether it is a lambda that goes straight to a function of that list in the profile."""
    listed = function.parent if function.kind == "lambda_expression" else None
    call = listed.parent if listed and listed.kind == "argument_list" else None
    return call is not None and facts.profile.lists(key, shapes.callee_name(call))


def widen_parameter_at(
    widening: Propagation, function: Symbol, position: int, value: Estimate
) -> None:
    """Widens a parameter in every declaration, overload, override and instantiation."""
    facts, plan = widening.facts, widening.plan
    members = facts.provider(Families).changeable(function).members
    declared = [shapes.parameters(declaration)[position] for _, declaration in members]
    names = (shapes.declared_name(each.field("declarator"))[0] for each in declared)
    variables = [variable for name in names if name and (variable := facts.variable(name))]
    if not variables or not all(variable in plan.slots for variable in variables):
        family = _enter(widening, function)
        _refuse_rivals(widening, function, family, position)
        for variable in variables:
            _refuse_narrow_iterators(widening, variable, value)
        name = "int64_t" if _can_be_signed(widening, variables, value) else ""
        for (symbol, _), parameter in zip(members, declared, strict=True):
            type_ = _retype_parameter(widening, symbol, parameter, position, value, name)
            for default in parameter.fields("default_value"):
                keep_sign(widening, default, type_.signed)
        for call in family.calls.nodes:
            for argument in call_arguments(call, facts)[position : position + 1]:
                keep_sign(widening, argument, type_.signed)
    for variable in variables:
        widening.hold(variable, value)


def _refuse_narrow_iterators(widening: Propagation, parameter: Variable, value: Estimate) -> None:
    """Raises if its function counts in a template of the same 32-bit index type."""
    name = parse_spelling(parameter.spelling).name
    if not widening.overflows.is_index_type(name):
        return
    lists = parameter.scope.children[-1].find(frozenset({"template_argument_list"}))
    given = (each for listed in lists for each in listed.children if each.code == name)
    takers = (each.parent.parent for each in given if each.parent and each.parent.parent)
    counter = next((each for each in takers if "iterator" in shapes.name_of(each)), None)
    type_ = widening.facts.typer.variable_type(parameter)
    if counter and not _through_alias(widening, type_, value):
        raise CannotFix(f"{shapes.quoted(counter)} would still count in 32 bits")


def _can_be_signed(widening: Propagation, parameters: list[Variable], value: Estimate) -> bool:
    """Whether they are unsigned, and can take a signed index type that the project has."""
    return bool(parameters) and all(
        not widening.facts.typer.variable_type(each).signed
        and wraparound.has_signed_index_type(widening, each)
        and wraparound.can_be_signed(widening, each, value)
        for each in parameters
    )


def _parameter_type(widening: Propagation, function: Symbol, position: int) -> Type:
    names = widening.facts.typer.names
    return names.resolve(function.parameters[position].type, symbol_context(function))


def _retype_parameter(
    widening: Propagation,
    function: Symbol,
    parameter: Node,
    position: int,
    value: Estimate,
    name: str,
) -> Type:
    """Gives it the type `name`, or else the 64-bit type of its own sign. Returns its old type."""
    spelled, type_ = (
        function.parameters[position].type,
        _parameter_type(widening, function, position),
    )
    if not type_.is_narrow or (spelled.endswith("&") and "const" not in spelled):
        raise CannotFix(f"an overload of `{function.name}` takes a `{spelled}` there")
    if not _through_alias(widening, type_, value):
        declarator = parameter.field("declarator") or parameter
        widening.plan.retype(parameter, declarator, name or spelling.wide_name(type_))
        declared = shapes.declared_name(parameter.field("declarator"))[0]
        if name and declared and (variable := widening.facts.variable(declared)):
            wraparound.make_signed(widening, variable)
    return type_


def _through_alias(widening: Propagation, type_: Type, value: Estimate) -> bool:
    return bool(type_.alias) and widening.plan.attempt(lambda: widen_alias(widening, type_, value))


def _refuse_rivals(widening: Propagation, function: Symbol, family: Family, position: int) -> None:
    """Raises if a call could move to another overload once `int` is no exact match."""
    counts = [n for n in range(position + 1, len(function.parameters) + 1) if function.accepts(n)]
    for rival in family.rivals:
        if position < len(rival.parameters) and any(map(rival.accepts, counts)):
            raise CannotFix(f"calls of `{function.name}` could go to another overload")


def widen_result(widening: Propagation, function: Node, value: Estimate) -> None:
    facts, plan = widening.facts, widening.plan
    symbol = facts.provider(References).symbol_of(function)
    if symbol is None or symbol.name.startswith("operator"):
        raise CannotFix("the callers of this function are unknown")
    if symbol in plan.slots:
        return
    family = _enter(widening, symbol)
    callees = [facts.typer.callees(call) for call in family.calls.nodes]
    if family.calls.hidden or not all(c.is_exact or len(c.symbols) == 1 for c in callees):
        raise CannotFix(f"not all callers of `{symbol.name}` are in view")
    for each, declaration in family.members:
        plan.slots[each] = value
        _retype_result(widening, each, declaration, value)
    plan.benefits.setdefault(function)
    for call in family.calls.nodes:
        if not facts.type_of(call).is_narrow and not widening.takes_any_integer(call):
            raise CannotFix(f"it is not known what becomes of {shapes.quoted(call)}")
    # The graph knows a quotient from its operands at each call.
    result = None if facts.profile.lists("functions.dividing", symbol.name) else value
    widening.spread(
        {
            call: widening.ranges.value(call) if _stays_small(widening, function, call) else result
            for call in family.calls.nodes
        }
    )


def _stays_small(widening: Propagation, function: Node, call: Node) -> bool:
    """Whether a helper that only divides or selects, such as a round-up, gets 32 bits here."""
    facts, plan = widening.facts, widening.plan
    found = facts.scopes.locals_at(function.children[-1])
    variables = found.variables if found else []
    is_passed_through = any(each.is_parameter and each in plan.slots for each in variables)
    grows = any(
        each.operator in _GROWING or each.kind == "call_expression"
        for each in function.children[-1].walk()
    )
    given = (each for each in shapes.arguments(call) if each.kind != "number_literal")
    is_narrow = all(
        facts.type_of(each).is_narrow
        and each not in plan.changed
        and not plan.ranges.value(each).exceeds(INT)
        for each in given
    )
    return is_passed_through and not grows and is_narrow


def _retype_result(
    widening: Propagation, function: Symbol, declaration: Node, value: Estimate
) -> None:
    type_ = widening.facts.typer.return_type(declaration)
    returned, written = shapes.returned_expressions(declaration), _written_result(declaration)
    if function.type.endswith("&") or len(declaration.fields("declarator")) > 1:
        raise CannotFix(f"the result of `{function.name}` cannot change by itself")
    if type_.is_narrow and written is not None:
        if not _through_alias(widening, type_, value):
            widening.plan.replace_type(written, spelling.wide_name(type_))
    elif type_.is_known or len(returned) != 1:
        raise CannotFix(f"an overload of `{function.name}` has another result")
    for expression in returned:
        keep_sign(widening, expression, type_.signed)


def _written_result(function: Node) -> Node | None:
    listed = shapes.parameter_list(function)
    trailing = listed.parent.child("trailing_return_type") if listed and listed.parent else None
    return (trailing.children[0] if trailing else function).field("type")


def widen_field(widening: Propagation, candidates: tuple[Symbol, ...], value: Estimate) -> None:
    if len(candidates) != 1:
        raise CannotFix("it is not known which field this is")
    field, facts, plan = candidates[0], widening.facts, widening.plan
    type_ = facts.typer.names.type_of_symbol(field)
    if not type_.pointers and _through_alias(widening, type_, value):
        return
    name = facts.view.name_node(field)
    declaration = name.enclosing("field_declaration", "declaration") if name else None
    if name is None or declaration is None or field.type.endswith("&"):
        raise CannotFix(f"`{field.name}` cannot change its type")
    if any(
        s.owner == field.owner and s != field and s.scope == field.scope and _may_meet(s, field)
        for s in facts.symbols(field.name, field.kind)
    ):
        raise CannotFix(f"`{field.name}` is declared more than once")
    declarator = next(d for d in declaration.fields("declarator") if d.contains(name))
    if type_.pointers and (shapes.declared_name(declarator)[1] != "[" or not field.owner):
        raise CannotFix("the elements are 32-bit")
    plan.retype(declaration, declarator, spelling.wide_name(type_))
    _follow_field(widening, field, value)
    if value.kind == Kind.EXTENT and any(
        map(facts.on_device, facts.provider(References).accesses(field).nodes)
    ):
        raise CannotFix("an extent that kernels compute with stays 32-bit")


def _may_meet(first: Symbol, second: Symbol) -> bool:
    """Classes that two source files each define for themselves are different classes."""
    is_shared = any(is_header(symbol.path) for symbol in (first, second))
    is_private = first.kind == "field" or {"static", "internal"} & set(first.flags)
    return first.path == second.path or is_shared or not is_private


def _follow_field(widening: Propagation, field: Symbol, value: Estimate) -> None:
    if field in widening.plan.slots:
        return
    accesses, hidden = widening.facts.provider(References).accesses(field)
    if hidden:
        raise CannotFix(f"`{field.name}` must stay 32-bit: {hidden}")
    if declaration := widening.facts.provider(References).declaration_of(field):
        require_free_layout(field, declaration, accesses, widening.facts)
    reads = [access for access in accesses if access.kind != "field_initializer"]
    if any(widening.facts.type_of(access).kind == "unknown" for access in reads):
        raise CannotFix(f"other classes have a `{field.name}` too")
    type_ = widening.facts.typer.names.type_of_symbol(field)
    stores = list(widening.facts.provider(References).stores(field))
    if type_.pointers:
        reads = list(map(_element_of, accesses))
        writes = (shapes.with_parentheses(each) for each in reads)
        stores = [w.parent.children[-1] for w in writes if w.parent and is_assigned(w)]
    widening.plan.slots[field] = value
    widening.plan.review(
        f"changes the layout of `{field.owner}`"
        if field.owner
        else f"changes the type of `{field.name}`"
    )
    for stored in stores:
        keep_sign(widening, stored, type_.signed)
    widening.spread(dict.fromkeys(reads, value))


def _element_of(array: Node) -> Node:
    """The subscript that an array is read or written through. Raises at any other use."""
    subscript = array.parent
    if subscript is None or subscript.kind != "subscript_expression":
        raise CannotFix(f"{shapes.quoted(array)} is used as a whole, or as a pointer")
    return subscript


def widen_local_array(widening: Propagation, array: Variable, value: Estimate) -> None:
    """Widens the elements of `int offsets[4]`, if every use of it is a subscript."""
    facts, plan = widening.facts, widening.plan
    if array in plan.slots:
        return
    type_ = facts.typer.variable_type(array)
    if not is_plain_local_array(array) or type_.pointers != 1:
        raise CannotFix("the elements are 32-bit")
    if reason := facts.provider(HiddenUses).reason(array):
        raise CannotFix(f"`{array.name}` must stay 32-bit: {reason}")
    elements = list(map(_element_of, array.uses))
    plan.retype(array.declaration, array.declarator, spelling.wide_name(type_))
    plan.slots[array] = value
    writes = (shapes.with_parentheses(each) for each in elements)
    stored = [each.parent.children[-1] for each in writes if each.parent and is_assigned(each)]
    for each in (*stored, *(array.initializer.children if array.initializer else ())):
        keep_sign(widening, each, type_.signed)
    widening.spread(dict.fromkeys(elements, value))


def is_plain_local_array(array: Variable) -> bool:
    """Whether it has one dimension and a declaration of its own, and is not in shared memory."""
    is_local = not (array.is_parameter or has_word(array.declaration.code, "__shared__"))
    is_alone = not (array.twins or array.declaration.fields("declarator")[1:])
    return is_local and is_alone and shapes.declared_name(array.declarator)[1] == "["


def is_assigned(node: Node) -> bool:
    return node.role == "left" and node.parent is not None and node.parent.operator == "="


def widen_alias(widening: Propagation, type_: Type, value: Estimate) -> None:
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
        if _is_dependent(widening, whole) and facts.typer.written_type(whole).is_narrow:
            # It may mean any class's alias of this name, so they change together.
            for namesake in _member_aliases(widening, alias.name):
                widen_alias(widening, namesake, value)
        if whole.role not in ("name", "declarator"):
            meant = facts.typer.written_type(whole)
            if meant.alias == alias or (
                meant.is_narrow
                and meant.alias
                and meant.alias.name == alias.name
                and whole.kind == "qualified_identifier"
            ):
                _follow_alias_use(widening, whole, value)


def _follow_alias_use(widening: Propagation, name: Node, value: Estimate) -> None:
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
        keep_sign(widening, parts.operand, facts.type_of(cast).signed)
        widening.spread({cast: widening.ranges.value(parts.operand)})
        return
    _require_alike_declarations(widening, user, shapes.name_of(name))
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
            calls = facts.provider(Families).changeable(symbol).calls.nodes
            widening.spread({call: value for call in calls if call not in widening.plan.changed})
        elif symbol:
            _follow_field(widening, symbol, value)


def _require_alike_declarations(widening: Propagation, user: Node, alias: str) -> None:
    """Raises unless a function with the alias can change, and spells it in each declaration."""
    references = widening.facts.provider(References)
    is_parameter = user.kind.endswith("parameter_declaration")
    kinds = (*shapes.FUNCTIONS, "declaration", "field_declaration", "template_instantiation")
    function = user.enclosing(*kinds) if is_parameter else user
    symbol = references.symbol_of(function) if function else None
    if function is None or symbol is None or symbol.kind != "function":
        if is_parameter and (function is None or function.kind != "lambda_expression"):
            raise CannotFix(f"{shapes.quoted(user)} is part of a function's type")
        return

    def places(each: Symbol) -> list[bool]:
        texts = [each.type, *(parameter.type for parameter in each.parameters)]
        return [parse_spelling(text).name == alias for text in texts]

    members = widening.facts.provider(Families).changeable(symbol).members
    if any(places(member.symbol) != places(symbol) for member in members):
        raise CannotFix(f"not every declaration of `{symbol.name}` uses `{alias}`")


def widen_dependent_alias(widening: Propagation, variable: Variable, value: Estimate) -> None:
    """Widens each 32-bit `index_t` that `typename Traits::index_t` could mean."""
    facts, name = widening.facts, parse_spelling(variable.spelling).name
    narrow = [t for t in _member_aliases(widening, name) if t.alias not in widening.plan.slots]
    if not narrow or narrow[0].alias is None:
        return
    for mention in facts.provider(References).mentions(narrow[0].alias).nodes:
        whole = whole_name(mention)
        if whole.role == "type" and not facts.typer.written_type(whole).is_integer:
            _require_plain_uses(widening, whole)
    for type_ in narrow:
        widen_alias(widening, type_, value)


def _require_plain_uses(widening: Propagation, written: Node) -> None:
    """Raises unless what an unknown type declares goes only where any integer can."""
    user = written.parent
    if user is None or user.enclosing("alias_declaration", "type_definition"):
        return
    names = (shapes.declared_name(declarator) for declarator in user.fields("declarator"))
    for name, marks in names:
        variable = widening.facts.variable(name) if name else None
        is_own = widening.facts.typer.written_type(written).kind == "parameter"
        if not is_own and (
            marks or not variable or not all(map(widening.takes_any_integer, variable.uses))
        ):
            raise CannotFix(f"{shapes.quoted(user)} depends on its width")


def _is_dependent(widening: Propagation, name: Node) -> bool:
    scope = name.field("scope") if name.kind == "qualified_identifier" else None
    return scope is not None and not widening.facts.typer.written_type(scope).is_known


def _member_aliases(widening: Propagation, name: str) -> list[Type]:
    """The 32-bit types that classes call `name`."""
    members = (s for s in widening.facts.symbols(name, "alias") if s.owner)
    resolve = widening.facts.typer.names.resolve
    types = (resolve(f"{member.owner}::{name}", symbol_context(member)) for member in members)
    return [type_ for type_ in types if type_.is_narrow]
