"""Widens what a macro spells once, in its definition, and follows the value at every use."""

from cpprewrite.rewrite.edits import macro_definitions
from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.edits.macro_definitions import MacroDefinition
from cpprewrite.rewrite.widening.widening import Widening
from cpprewrite.semantics.bounds.estimates import Estimate
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_INDIFFERENT = (To.OFFSET, To.COMPARISON)


def widen_loop_macro(widening: Widening, macro: Symbol, value: Estimate) -> None:
    """Makes its counter 64-bit at all its uses."""
    definition = _only_definition(widening, macro)
    loop = definition.loop()
    types, operands = macro_definitions.counter_type(loop), macro_definitions.loop_operands(loop)
    name = "int64_t"
    if (old := widening.facts.typer.written_type(types[0])).is_wide:
        types, name = [], old.name
    elif not old.is_narrow:
        raise definition.refusal()
    elif not old.signed:
        widening.plan.review(f"the counter of `{macro.name}` becomes signed")
    widening.plan.step(macro, lambda fix: definition.retype(fix, types, operands, name))
    declared = shapes.declared_name(loop.fields("initializer")[0].field("declarator"))[0]
    for use in definition.uses() if types else ():
        _follow_counter(widening, use, _position(macro, declared), value)


def _position(macro: Symbol, counter: Node | None) -> int:
    names = [parameter.name for parameter in macro.parameters]
    if counter is None or counter.code not in names:
        raise CannotFix(f"widen it in the macro `{macro.name}`")
    return names.index(counter.code)


def _follow_counter(widening: Widening, use: Node, position: int, value: Estimate) -> None:
    loop = next((n for n in (use, *use.ancestors()) if n.field("body")), None)
    if loop is None or loop.start != use.start:
        raise CannotFix(f"the loop at {use.file.path}:{use.line} does not parse")
    declarator = loop.fields("declarator")[0]
    if counter := widening.facts.variable(declarator):
        widening.hold(counter, value)
        return
    # A macro that the profile does not list reads as a function, so its counter has no type.
    name = shapes.parameters(loop)[position].code
    uses = [n for n in loop.children[-1].walk() if n.kind == "identifier" and n.code == name]
    if not all(_is_indifferent(widening, each) for each in uses):
        widening.plan.review(f"`{name}` changes its type at {use.file.path}:{use.line}")
    widening.spread(dict.fromkeys(uses, value))


def _is_indifferent(widening: Widening, node: Node) -> bool:
    """Whether only sums and products lead from it to an offset or a comparison."""
    while node.parent and (
        node.parent.operator in ("+", "*") or node.parent.kind == "parenthesized_expression"
    ):
        if widening.facts.type_of(node.parent).pointers:
            return True
        node = node.parent
    taker = widening.flow.taker(node)
    return taker is not None and taker.to in _INDIFFERENT


def widen_macro_arithmetic(widening: Widening, macro: Symbol, site: Node, value: Estimate) -> None:
    """Widens, in the macro's text, the arithmetic that `site` is in one of its expansions."""
    definition, top = _only_definition(widening, macro), widening.overflows.top(site)
    taker = widening.flow.taker(top)
    if taker and taker.variable and taker.variable.scope.kind == "for_statement":
        widen_loop_macro(widening, macro, value)
        return
    is_result = top.parent is top.file.root.children[0].children[-1].children[0]
    written = definition.counterpart(top.children[0] if is_result else top)
    operands = list(macro_definitions.first_factors(written))
    if not operands or widening.overflows.wraps_on_purpose(top):
        raise definition.refusal()
    parameters = {parameter.name for parameter in macro.parameters}
    if any(operand.code in parameters for operand in operands):
        widening.plan.review(f"`{macro.name}` does not put its argument in parentheses")
    types = []
    if is_result:
        uses = (u.parent if u.parent and u.role == "function" else u for u in definition.uses())
        results = dict.fromkeys(uses, value)
        widening.plan.results.update(dict.fromkeys(results, "int64_t"))
        widening.spread({**results})
    elif taker and taker.variable and taker.type.is_narrow:
        types = [definition.counterpart(t) for t in taker.variable.declaration.fields("type")]
        widening.plan.review(f"changes the type of a variable that `{macro.name}` declares")
    elif taker and not (taker.to in _INDIFFERENT or taker.type.is_wide):
        raise definition.refusal()
    widening.plan.step(macro, lambda fix: definition.retype(fix, types, operands, "int64_t"))


def _only_definition(widening: Widening, macro: Symbol) -> MacroDefinition:
    """The macro's definition. Raises if its file has several."""
    own = [each for each in widening.facts.symbols(macro.name, "macro") if each.path == macro.path]
    if len(own) != 1:
        raise CannotFix(f"widen it in each definition of the macro `{macro.name}`")
    return MacroDefinition(own[0], widening.facts)
