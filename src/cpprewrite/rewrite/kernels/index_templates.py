"""Writes an index plan into kernels, their device helpers and their loop macros."""

from collections import Counter

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.declarations import retype, retype_macro_counter
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.kernels.index_plan import INDEX, IndexPlan, has_index_type
from cpprewrite.rewrite.kernels.parameter_structs import ParameterStruct
from cpprewrite.rewrite.kernels.specializations import (
    family_of,
    is_deduced,
    spelled_arguments,
    write_overload,
)
from cpprewrite.semantics.graph.program import outermost_function
from cpprewrite.semantics.graph.references import References, signature
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, next_line
from cpprewrite.syntax.masking import CONDITIONALS
from cpprewrite.syntax.tree import Node

_UNSIGNED = f"std::make_unsigned_t<{INDEX}>"
_ALIAS = f"u{INDEX}"


class _IndexTypes:
    """Spells the index type with the sign of what it replaces, which keeps the 32-bit instance."""

    def __init__(self, fix: FixBuilder, plan: IndexPlan, facts: Facts) -> None:
        self._fix, self._facts = fix, facts
        declared = {each.declaration.field("type") for each in plan.variables}
        written = filter(None, (*declared, *plan.written))
        unsigned = [each for each in written if not facts.typer.written_type(each).signed]
        unsigned += filter(self._is_unsigned_alone, plan.casts)
        self._uses = Counter(map(_body_around, unsigned))

    def like(self, written: Node) -> str:
        is_signed = self._facts.typer.written_type(written).signed
        return INDEX if is_signed else self._unsigned(written)

    def replace(self, written: Node) -> None:
        spelling.replace_type(self._fix, written, self.like(written))

    def cast(self, operand: Node) -> None:
        name = self._unsigned(operand) if self._is_unsigned_alone(operand) else INDEX
        spelling.cast(self._fix, operand, name)

    def _is_unsigned_alone(self, operand: Node) -> bool:
        """Whether it is what makes its operation unsigned, as `row` is in `row * 3`."""
        operation, type_of = operand.parent, self._facts.type_of
        if type_of(operand).signed or operation is None or operation.kind != "binary_expression":
            return False
        other = operation.children[operand.role == "left"]
        return operation.operator in ("<<", ">>") or type_of(other).signed

    def _unsigned(self, place: Node) -> str:
        """A function that names the type several times gets an alias."""
        fix, body = self._fix, _body_around(place)
        fix.include(place.file, "<type_traits>")
        alias = f"using {_ALIAS} = {_UNSIGNED};"
        if body and alias in body.code:
            return _ALIAS
        if body is None or self._uses[body] < 2 or has_word(body.code, _ALIAS):
            return _UNSIGNED
        first = body.children[0]
        if first.line == body.line:
            return _UNSIGNED
        start, indent = next_line(body.file, body.start), body.file.indent_at(first.start)
        fix.insert_lines(body.file, start, alias, indent)
        return _ALIAS


def _body_around(node: Node) -> Node | None:
    function = outermost_function(node)
    return function.children[-1] if function and function.children[-1].contains(node) else None


def write_plan(fix: FixBuilder, plan: IndexPlan, facts: Facts) -> None:
    """Writes all but the kernels' template parameters, whose place depends on their launches."""
    if plan.obstacle:
        raise CannotFix(plan.obstacle)
    generic = plan.generic_functions()
    fresh = [function for function in generic if not has_index_type(function)]
    for function in fresh:
        if has_word(function.code, INDEX):
            raise CannotFix(f"`{shapes.function_name(function)}` uses the name `{INDEX}`")
        fix.assume_unchanged(function)
    types = _IndexTypes(fix, plan, facts)
    declared: dict[Node, list[Variable]] = {}
    for variable in plan.variables:
        if INDEX not in variable.spelling and not variable.is_deduced:
            declared.setdefault(variable.declaration, []).append(variable)
    for declaration, variables in declared.items():
        if variables[0].is_macro_counter:
            retype_macro_counter(fix, variables[0], INDEX, facts)
        elif written := declaration.field("type"):
            name = types.like(written)
            retype(fix, declaration, {each.declarator: name for each in variables})
    for function in plan.results:
        if (result := function.field("type")) and result.code != INDEX:
            types.replace(result)
    for written in plan.written:
        cast = plan.retyped_casts.get(written)
        if cast and _is_idle(cast, plan, facts):
            spelling.remove_cast(fix, cast)
        else:
            types.replace(shapes.unparenthesized(written))
    for struct in plan.structs:
        _write_struct(fix, struct, types)
    for operand in plan.casts:
        types.cast(operand)
    for operand, name in plan.narrowed().items():
        spelling.cast(fix, operand, name)
    places: dict[Node, int] = {}
    for helper in generic:
        if helper not in plan.kernels and helper not in places:
            family = family_of(helper, facts)
            places |= dict.fromkeys(family, _helper_place(fix, family[0], facts))
    for helper in places:
        if family_of(helper, facts)[0] is helper:
            _pin_other_calls(fix, helper, places[helper], plan, facts)
    for call, callees in plan.calls.items():
        taken = set(map(places.get, callees))
        if len(taken) > 1:
            raise CannotFix(f"`{shapes.callee_name(call)}` is overloaded")
        is_passed = any(each.code == INDEX for each in shapes.template_arguments(call))
        if (place := taken.pop()) is not None and not is_passed:
            pass_index_type(fix, call, callees[0], place, facts)


def _is_idle(cast: Node, plan: IndexPlan, facts: Facts) -> bool:
    """Whether it would cast to the index type what has that type, or is stored in it."""
    parts = shapes.as_cast(cast)
    if parts is None or cast in plan.casts or not plan.is_typed(parts.operand):
        return False
    is_stored = any(each.initializer is cast for each in plan.variables)
    return facts.type_of(cast).name == "int" and (
        is_stored or facts.type_of(parts.operand).name == "int"
    )


def _pin_other_calls(
    fix: FixBuilder, helper: Node, place: int, plan: IndexPlan, facts: Facts
) -> None:
    """Spells `int` where a call outside the plan would deduce another index type."""
    typed = [v.position for v in plan.variables if v.is_parameter and v.scope is helper]
    for call in _device_uses(helper, facts) if typed else ():
        given = shapes.arguments(call)
        types = [facts.type_of(given[at]) for at in typed if at < len(given)]
        is_int = all(each.is_narrow and each.signed and each.bits == 32 for each in types)
        if not (is_int or call in plan.calls or shapes.template_arguments(call)[place:]):
            pass_index_type(fix, call, helper, place, facts, "int")


def _write_struct(fix: FixBuilder, struct: ParameterStruct, types: _IndexTypes) -> None:
    _insert_template(fix, struct.definition, INDEX)
    names = {each.name for each in struct.counts}
    for member in struct.definition.find(frozenset({"field_declaration"})):
        declarators = [each for each in member.fields("declarator") if each.code in names]
        if declarators and (written := member.field("type")):
            retype(fix, member, dict.fromkeys(declarators, types.like(written)))
    for mention in struct.mentions:
        fix.replace(mention, f"{mention.text}<{INDEX}>")
    fix.assume_unchanged(struct.definition)


def _helper_place(fix: FixBuilder, helper: Node, facts: Facts) -> int:
    """Makes it a template, with a default that keeps its other callers as they are."""
    if has_index_type(helper):
        return [*map(shapes.template_parameter_name, shapes.template_parameters(helper))].index(
            INDEX
        )
    calls = _device_uses(helper, facts)
    return add_parameter(fix, helper, calls, facts, f"{INDEX} = int")


def _device_uses(helper: Node, facts: Facts) -> list[Node]:
    """The calls of a device function, less those of a namesake that another header defines."""
    symbol = templatable(helper, facts)
    calls, hidden = facts.provider(References).calls(symbol)
    if hidden:
        raise CannotFix(f"`{symbol.name}` cannot become a template")
    is_shared = facts.execution_space(helper) == "both"
    own = {each.file.path for each in family_of(helper, facts)}
    return [
        call
        for call in calls
        if is_shared or facts.on_device(call)
        if any(each.path in own for each in facts.typer.callees(call).symbols)
    ]


def templatable(function: Node, facts: Facts) -> Symbol:
    references = facts.provider(References)
    symbol = references.symbol_of(function)
    if symbol is None or any(
        "definition" not in each.flags and signature(each) == signature(symbol)
        for each in references.redeclarations(symbol)
    ):
        raise CannotFix(f"`{shapes.function_name(function)}` is declared twice")
    is_special = {"specialization", "virtual"} & set(symbol.flags) or facts.has_c_linkage(symbol)
    if is_special or (symbol.owner and "static" not in symbol.flags):
        raise CannotFix(f"`{symbol.name}` cannot become a template")
    head = (each for each in function.file.directives if each.name in CONDITIONALS)
    if any(function.start < each.start < symbol.offset for each in head):
        raise CannotFix(f"an `#if` cuts through the head of `{symbol.name}`")
    special = [each for each in references.redeclarations(symbol) if "specialization" in each.flags]
    if len(special) != len(family_of(function, facts)) - 1:
        raise CannotFix(f"not every specialisation of `{symbol.name}` is understood")
    return symbol


def add_parameter(
    fix: FixBuilder, function: Node, calls: list[Node], facts: Facts, declared: str = INDEX
) -> int:
    """Adds the index type after the arguments that the calls spell, and returns its place."""
    file, existing = function.file, shapes.template_parameters(function)
    place = max((len(shapes.template_arguments(call)) for call in calls), default=0)
    if any("variadic" in each.kind for each in existing[:place]):
        raise CannotFix("its calls spell a parameter pack")
    if place < len(existing):
        fix.replace_span(
            file, existing[place].start, existing[place].start, f"typename {declared}, "
        )
    elif existing:
        fix.replace_span(file, existing[-1].end, existing[-1].end, f", typename {declared}")
    else:
        _insert_template(fix, function, declared)
    for special in family_of(function, facts)[1:]:
        write_overload(fix, special, function, place, declared, facts)
    _keep_instantiations(fix, function, place, facts)
    return place


def _keep_instantiations(fix: FixBuilder, function: Node, place: int, facts: Facts) -> None:
    """Makes each explicit instantiation name the 32-bit instance, which is the one it made."""
    references = facts.provider(References)
    symbol = references.symbol_of(function)
    declared = map(references.declaration_of, references.redeclarations(symbol) if symbol else ())
    for each in declared:
        if each is None or each.kind != "template_instantiation":
            continue
        listed = spelled_arguments(each)
        given = listed.children if listed else []
        if len(given) > place:
            fix.wrap(given[place], "int, ", "")
        elif given and len(given) == place:
            fix.wrap(given[-1], "", ", int")
        else:
            raise CannotFix(f"the instantiation at line {each.line} cannot be given the index type")


def template_kernel(fix: FixBuilder, kernel: Node, launches: list[Node], facts: Facts) -> None:
    """Adds the index type to a kernel and its launches.

    If they leave the other types to deduction, its specialisations can be plain overloads.
    """
    if family_of(kernel, facts)[1:] and all(is_deduced(each, kernel, facts) for each in launches):
        add_parameter(fix, kernel, [], facts)
        for launch in launches:
            _spell_arguments(fix, launch, INDEX, facts)
        return
    place = add_parameter(fix, kernel, launches, facts)
    for launch in launches:
        pass_index_type(fix, launch, kernel, place, facts)


def _insert_template(fix: FixBuilder, definition: Node, declared: str) -> None:
    file = definition.file
    start = file.line_start(definition.start)
    if file.code[start : definition.start].strip() or _follows_attribute(definition, start):
        raise CannotFix("the definition does not start on a line of its own")
    fix.insert_lines(
        file, start, f"template <typename {declared}>", file.indent_at(definition.start)
    )


def _follows_attribute(function: Node, offset: int) -> bool:
    """Whether the last thing before `offset` is a macro that the parser was not shown."""
    file = function.file
    last = len(file.data[:offset].rstrip()) - 1
    spans = [*file.comments, *((each.start, each.end) for each in file.directives)]
    is_blanked = last >= file.line_start(3) and file.code[last] == " "
    return is_blanked and not any(start <= last < end for start, end in spans)


def pass_index_type(
    fix: FixBuilder, call: Node, callee: Node, place: int, facts: Facts, type_: str = INDEX
) -> None:
    file, given = call.file, shapes.template_arguments(call)
    if has_index_type(callee) and [each.code for each in given[place : place + 1]] == ["int"]:
        fix.replace(given[place], type_)
        return
    if len(given) > place:
        raise CannotFix(f"{shapes.quoted(call)} cannot be given the index type")
    omitted = shapes.template_parameters(callee)[len(given) : place]
    added = ", ".join([*(_deduced(each, call, callee, facts) for each in omitted), type_])
    if given and given[0].line == call.line and _lacks_room(call, given, added):
        listed = ", ".join([*(spelling.folded(each.text) for each in given), added])
        fix.replace_span(file, given[0].start, given[-1].end, f"\n    {listed}")
    elif given:
        fix.replace_span(file, given[-1].end, given[-1].end, f", {added}")
    else:
        _spell_arguments(fix, call, added, facts)


def _lacks_room(call: Node, given: list[Node], added: str) -> bool:
    """Whether the template arguments stand one below another, or would pass the end of the line."""
    file, end = call.file, call.children[0].end
    is_last = not file.code[end : next_line(file, end)].strip()
    is_long = end - file.line_start(end) + len(f", {added}") > spelling.line_width(file)
    return given[0].line < given[-1].line or (is_last and is_long)


def _spell_arguments(fix: FixBuilder, call: Node, arguments: str, facts: Facts) -> None:
    """Gives the call these template arguments, in the place of any that it has."""
    name, scope = shapes.last_name(call.children[0]), call.children[0].field("scope")
    if name is None:
        raise CannotFix(f"{shapes.quoted(call)} cannot be given the index type")
    is_dependent = scope and any(map(facts.typer.template_parameter, scope.walk()))
    text = f"{'template ' * bool(is_dependent)}{name.text}<{arguments}>"
    fix.replace_span(call.file, name.start, call.children[0].end, text)


def _deduced(parameter: Node, call: Node, callee: Node, facts: Facts) -> str:
    """The type that a call deduces for it, from a `T` or a `const T*`."""
    name = shapes.template_parameter_name(parameter)
    for declared, given in zip(shapes.parameters(callee), shapes.arguments(call), strict=False):
        written, type_ = declared.field("type"), facts.type_of(given)
        marks = shapes.declared_name(declared.field("declarator"))[1]
        is_exact = len(marks) == type_.pointers and (not marks or declared.code.startswith("const"))
        is_named = type_.kind == "parameter" or type_.is_floating
        if written and written.code == name and is_exact and is_named:
            return type_.name
    raise CannotFix(f"{shapes.quoted(call)} does not show what `{name}` is")
