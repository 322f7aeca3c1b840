"""Widens the index type that is given to a template, as in `IndexToOffset<T, int, -1>`.

The objects that such a call takes carry the same type, so all that spells theirs changes with it.
"""

from functools import partial

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.widening.families import Families
from cpprewrite.rewrite.widening.instantiation import Instantiation
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.bounds.estimates import Estimate
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.launches import call_arguments
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.tree import Node

_CHOOSE = "choose the 64-bit instance for all the inputs that need it"
_TEMPLATE_IDS = frozenset({"template_type", "template_function", "template_method"})


def widen_callee_index(widening: Propagation, node: Node) -> bool:
    """Widens the template argument that types a parameter. False if there is none."""
    taker = widening.flow.taker(node)
    if taker is None or taker.to is not To.PARAMETER or taker.node.kind != "call_expression":
        return False
    call, value = taker.node, widening.plan.ranges.value(node)
    if "<" not in call.children[0].code or not value.exceeds(INT):
        return False
    written = _library_indices(widening, call.children[0]) or [
        given
        for callee in taker.symbols[:1]
        for parameter in callee.parameters[taker.position :][:1]
        for given in _given_for(widening, call, callee, parse_spelling(parameter.type).name)
    ]
    return bool(written) and widening.plan.attempt(
        lambda: _Indices(widening, value).call(call, written)
    )


def widen_instantiation(widening: Propagation, calls: list[Node], own: set[str]) -> None:
    """Gives a template a 64-bit index type. `calls` lead to the site, innermost first.

    `own` are the template parameters that the site computes in.
    """
    for call in calls:
        for callee in widening.flow.callees(call)[:1] if call.kind == "call_expression" else ():
            names = filter(widening.overflows.is_index_type, _parameter_names(widening, callee))
            if written := [w for name in names for w in _given_for(widening, call, callee, name)]:
                _Indices(widening, widening.ranges.value(call).large()).call(call, written)
                return
            first = _templates(widening, callee).get(callee.name, [""])[:1]
            is_own = call is calls[0] and not own.isdisjoint(first)
            is_index = is_own or any(map(widening.overflows.is_index_type, first))
            if is_index and not shapes.template_arguments(call):
                _Indices(widening, widening.ranges.value(call).large()).spell_out(call, callee)
                return
    listed = " and ".join(f"`{each}`" for each in sorted(own))
    raise CannotFix(
        f"instantiate it with a 64-bit type for {listed}, or check the size at the entry"
    )


def _template_ids(node: Node) -> list[tuple[str, list[Node]]]:
    found = (each for each in node.walk() if each.kind in _TEMPLATE_IDS)
    return [(shapes.name_of(each.children[0]), each.children[-1].children) for each in found]


def _narrow(widening: Propagation, given: list[Node]) -> list[Node]:
    return [each for each in given if widening.facts.typer.written_type(each).is_narrow]


def _library_indices(widening: Propagation, spelled: Node) -> list[Node]:
    """The 32-bit index types that are given to the templates that the profile lists."""
    places = widening.facts.profile.table("dispatch")["templates"]
    ids = ((places[name], given) for name, given in _template_ids(spelled) if name in places)
    return _narrow(widening, [each for place, given in ids for each in given[place:][:1]])


def _templates(widening: Propagation, callee: Symbol) -> dict[str, list[str]]:
    """The parameters of the function and of its class, by the name of each."""
    declaration = widening.facts.provider(References).declaration_of(callee)
    owner = declaration.enclosing(*shapes.CLASSES) if declaration else None
    return {
        name: list(map(shapes.template_parameter_name, shapes.template_parameters(each)))
        for name, each in ((callee.owner, owner), (callee.name, declaration))
        if each
    }


def _parameter_names(widening: Propagation, callee: Symbol) -> list[str]:
    return [name for names in _templates(widening, callee).values() for name in names]


def _given_for(widening: Propagation, call: Node, callee: Symbol, name: str) -> list[Node]:
    """The 32-bit type that the call spells for the callee's template parameter `name`."""
    if callee.name == callee.owner or not _is_index(widening, callee, name):
        return []
    templates = _templates(widening, callee)
    given = [
        argument
        for template, arguments in _template_ids(call.children[0])
        for parameter, argument in zip(templates.get(template, ()), arguments, strict=False)
        if parameter == name
    ]
    if not widening.overflows.is_index_type(name):
        given = [each for each in given if widening.facts.typer.written_type(each).signed]
    return _narrow(widening, given)


def _is_index(widening: Propagation, callee: Symbol, name: str) -> bool:
    """Whether its name makes it an index type, or a device helper computes alike in any width."""
    if widening.overflows.is_index_type(name):
        return True
    facts = widening.facts
    is_own = name in _templates(widening, callee).get(callee.name, ())
    definition = facts.provider(References).declaration_of(callee) if is_own else None
    if definition is None or "definition" not in callee.flags or facts.is_kernel(callee):
        return False
    body = Instantiation(widening, definition, name, is_signed=True)
    return facts.on_device(definition.children[-1]) and widening.plan.attempt(
        body.require_any_width
    )


def _give_wide_index(name: Node, fix: FixBuilder) -> None:
    fix.wrap(name, "", f"<{spelling.type_name(fix, name.file, 'int64_t')}>")


class _Indices:
    def __init__(self, widening: Propagation, value: Estimate) -> None:
        self._widening, self._facts, self._value = widening, widening.facts, value

    def call(self, call: Node, written: list[Node]) -> None:
        plan = self._widening.plan
        if all(each in plan.steps for each in written):
            return
        self._refuse_dispatch(call, written[0])
        self._retype(written)
        is_listed = bool(_library_indices(self._widening, call.children[0]))
        if not is_listed:
            self._require_free_template(call)
        for argument in call_arguments(call, self._facts):
            if self._spelled_by(argument):
                self._object(argument)
        callees = [] if is_listed else self._widening.flow.callees(call)
        is_index = all(_is_index(self._widening, each, each.type) for each in callees)
        if is_index and not (is_listed and call.parent and self._holder(call)):
            self._widening.spread({call: self._value})
        plan.benefits.setdefault(call)
        plan.review(f"instantiates `{shapes.callee_name(call)}` with a 64-bit index")

    def spell_out(self, call: Node, callee: Symbol) -> None:
        """Gives the index type to the calls in that function which leave it to be deduced."""
        widening, function = self._widening, call.enclosing("function_definition") or call
        self._require_free_template(call)
        if call.children[0].kind not in ("identifier", "qualified_identifier") or any(
            widening.facts.is_kernel(each)
            or each != callee
            or each.name != shapes.callee_name(call)
            for each in widening.flow.callees(call)
        ):
            raise CannotFix("instantiate it with a 64-bit type")
        for each in function.find(frozenset({"call_expression"})):
            types = map(self._facts.type_of, shapes.arguments(each))
            is_alike = each.children[0].code == call.children[0].code
            if is_alike and not any(type_.is_narrow and not type_.signed for type_ in types):
                widening.plan.step(each, partial(_give_wide_index, each.children[0]))
                if widening.overflows.is_index_type(callee.type) or callee.type in callee.template:
                    widening.spread({each: self._value})
        widening.plan.review(f"instantiates `{callee.name}` with a 64-bit index")

    def _refuse_dispatch(self, call: Node, written: Node) -> None:
        """Raises if the call is the 32-bit half of a choice between two instances."""
        function, callee = call.enclosing("function_definition") or call, call.children[0]
        takers = map(shapes.callee_name, shapes.around(call, "call_expression"))
        if any(self._facts.profile.lists("dispatch.macros", name) for name in takers):
            raise CannotFix(_CHOOSE)
        for other in function.find(frozenset({"call_expression"})):
            if shapes.callee_name(other) == shapes.callee_name(call):
                pairs = zip(_template_ids(callee), _template_ids(other.children[0]), strict=False)
                twins = (
                    b for x, y in pairs for a, b in zip(x[1], y[1], strict=False) if a is written
                )
                if any(self._facts.typer.written_type(twin).is_wide for twin in twins):
                    raise CannotFix(_CHOOSE)

    def _require_free_template(self, call: Node) -> None:
        for callee in self._widening.flow.callees(call):
            family = self._facts.provider(References).redeclarations(callee)
            if not any("definition" in each.flags for each in family) or any(
                "specialization" in each.flags for each in family
            ):
                raise CannotFix(f"`{callee.name}` is specialised, or defined elsewhere")
            names = _parameter_names(self._widening, callee)
            changed = [name for name in names if _given_for(self._widening, call, callee, name)]
            for name in [*filter(self._widening.overflows.is_index_type, names), *changed]:
                for parameter in (each for each in callee.parameters if has_word(each.type, name)):
                    if parameter.type not in (name, f"const {name}", f"const {name}&"):
                        raise CannotFix(f"the type of `{parameter.name}` must change with it")

    def _retype(self, written: list[Node]) -> None:
        for each in written:
            name = spelling.wide_name(self._facts.typer.written_type(each))
            self._widening.plan.replace_type(each, name)

    def _holder(self, value: Node) -> Variable | None:
        """The variable that holds an object that a listed template makes."""
        taker = self._widening.flow.taker(value)
        is_made = shapes.callee_name(value) in self._facts.profile.table("dispatch")["templates"]
        return taker.variable if taker and is_made else None

    def _spelled_by(self, value: Node) -> list[Node]:
        """The template arguments that give an object its index type."""
        variable = self._facts.variable(value)
        if variable is None:
            is_call = value.kind == "call_expression"
            return _library_indices(self._widening, value.children[0]) if is_call else []
        own = [
            w
            for t in variable.declaration.fields("type")
            for w in _library_indices(self._widening, t)
        ]
        is_made = variable.initializer and (own or variable.is_deduced)
        return own + (
            self._spelled_by(variable.initializer) if is_made and variable.initializer else []
        )

    def _object(self, value: Node) -> None:
        written, variable = self._spelled_by(value), self._facts.variable(value)
        if not written:
            raise CannotFix(f"the index type of {shapes.quoted(value)} is out of view")
        if all(each in self._widening.plan.steps for each in written) and not variable:
            return
        if variable and ("object", variable) in self._widening.plan.steps:
            return
        self._retype(written)
        if variable is None:
            return
        self._widening.plan.step(("object", variable), lambda _: None)
        if variable.initializer:
            self._object(variable.initializer)
        if variable.is_parameter:
            function = self._facts.provider(References).symbol_of(variable.scope)
            self._parameter([function] if function else [], variable.position)
        for use in variable.uses:
            self._use(use)

    def _parameter(self, functions: list[Symbol], position: int) -> None:
        """Widens an object parameter's index type, in each declaration and at each call."""
        references, found = self._facts.provider(References), False
        for function in functions:
            declaration = references.declaration_of(function)
            declared = shapes.parameters(declaration)[position:][:1] if declaration else []
            if not any(_library_indices(self._widening, each) for each in declared):
                continue
            found, family = True, self._facts.provider(Families).changeable(function)
            for member in family.members:
                parameter = shapes.parameters(member.declaration)[position]
                self._retype(_library_indices(self._widening, parameter))
                name = shapes.declared_name(parameter.field("declarator"))[0]
                if name and self._facts.variable(name) and self._spelled_by(name):
                    self._object(name)
            for call in family.calls.nodes:
                argument = call_arguments(call, self._facts)[position]
                if self._spelled_by(argument) or len(family.members) == 1:
                    self._object(argument)
        if not found:
            raise CannotFix("a function that takes the 32-bit object is out of view")

    def _use(self, use: Node) -> None:
        if use.parent and use.parent.kind == "field_expression":
            # Its sizes and strides fitted 32 bits wherever the code worked.
            return
        taker = self._widening.flow.taker(use)
        if taker is None or taker.to is not To.PARAMETER:
            raise CannotFix(f"{shapes.quoted(use)} is used as a whole at line {use.line}")
        if written := _library_indices(self._widening, taker.node.children[0]):
            self.call(taker.node, written)
        else:
            self._parameter(self._widening.flow.callees(taker.node), taker.position)
