"""What the overflow rules share: their facts, and how a hazard is explained."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain, repeat

from cpprewrite.engine.results import CONFIDENCES, Confidence, Related
from cpprewrite.engine.rules.codemod import Codemod, run_codemods
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.rewrite.kernels.remedies import Remedies
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.grids import Grids
from cpprewrite.semantics.launch_sites import LaunchSites
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.sinks import Sinks
from cpprewrite.semantics.sites import Sites
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.values import Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.macro_bodies import MacroBody, macro_bodies
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_OPERANDS = 40
_SIZE_IN_MACRO = re.compile(r"blockIdx|gridDim|numel|nelements|dims\(|size\(")


class _MacrosWithSizes(dict[SourceFile, list[MacroBody]]):
    """Parsed once for all the rules."""

    def __init__(self, facts: Facts) -> None:
        self._dialect = facts.profile.dialect

    def __missing__(self, file: SourceFile) -> list[MacroBody]:
        self[file] = list(macro_bodies(file, _SIZE_IN_MACRO, self._dialect))
        return self[file]


class OverflowCodemod(Codemod):
    """A rule about sizes that do not fit."""

    group = "overflow"
    default = True

    @cached_property
    def ranges(self) -> Ranges:
        return self.facts.provider(Ranges)

    @cached_property
    def flow(self) -> Flow:
        return self.facts.provider(Flow)

    @cached_property
    def overflows(self) -> Overflows:
        return self.facts.provider(Overflows)

    @cached_property
    def sites(self) -> Sites:
        return self.facts.provider(Sites)

    @cached_property
    def sinks(self) -> Sinks:
        return self.facts.provider(Sinks)

    @cached_property
    def launch_sites(self) -> LaunchSites:
        return self.facts.provider(LaunchSites)

    @cached_property
    def grids(self) -> Grids:
        return self.facts.provider(Grids)

    @cached_property
    def remedies(self) -> Remedies:
        return Remedies(self.facts, self.options)

    def hazard(
        self,
        node: Node,
        message: str,
        fix: Callable[[], Fix],
        value: Value,
        breaks_when: str,
        narrow: Iterable[Variable | Symbol] = (),
    ) -> None:
        """Reports a site that `value` reaches. `narrow` holds what makes it 32-bit."""
        is_in_macro = not self.file.path
        if is_in_macro:
            self.report(node, message, confidence=_confidence(value), breaks_when=breaks_when)
            return
        open_file = self.facts.view.open
        steps = (step for step in value.trace if step.file is open_file(step.file.path))
        trace = [
            Related(step.file.path, step.line, f"{verb} {shapes.quoted(step)}")
            for verb, step in zip(chain(["from"], repeat("through")), steps, strict=False)
        ]
        self.report(
            node,
            message,
            fix,
            related=[line for each in narrow for line in self._declarations(each)],
            confidence=_confidence(value),
            breaks_when=breaks_when,
            trace=trace,
        )

    def finish(self) -> None:
        """Reports what the rule finds in the bodies of macros. Their uses are out of view."""
        for macro in self.facts.provider(_MacrosWithSizes)[self.file]:
            if self.profile.lists("syntax.loop_macros", macro.name):
                continue
            for found in run_codemods([type(self)], macro.file, self.facts, self.options).findings:
                self.report(
                    (found.start + macro.shift, found.end + macro.shift),
                    f"{found.message}; no automatic fix: widen it in the macro `{macro.name}`",
                    confidence=found.confidence,
                    breaks_when=found.breaks_when,
                )

    def _declarations(self, declared: Variable | Symbol) -> list[Related]:
        if isinstance(declared, Variable):
            path, line = declared.node.file.path, declared.node.line
            type_ = self.facts.typer.variable_type(declared)
        else:
            path, line = declared.path, declared.line
            type_ = self.facts.typer.names.type_of_symbol(declared)
            if declared.kind == "function":
                return [Related(path, line, f"`{declared.name}` is declared here")]
        found = [Related(path, line, f"`{declared.name}` is `{type_}`")]
        if alias := type_.alias:
            meaning = f"`{alias.name}` is `{alias.type or alias.value}`"
            found.append(Related(alias.path, alias.line, meaning))
        return found

    def narrow_operands(self, top: Node) -> list[Variable | Symbol]:
        """The 32-bit variables and fields that an expression multiplies."""
        found: list[Variable | Symbol] = []
        for part in self.overflows.parts(top)[:_MAX_OPERANDS]:
            is_name = part.kind in ("identifier", "field_expression")
            if not is_name or not self.facts.type_of(part).is_narrow:
                continue
            if variable := self.facts.variable(part):
                found.append(variable)
            else:
                found += [s for s in self.facts.typer.symbols_of(part)[:1] if s.kind == "field"]
        return found

    def narrow_taker(self, top: Node) -> list[Variable | Symbol]:
        """The declarations of what takes an expression, if that is 32-bit."""
        destination = self.flow.taker(top)
        return self.taker(destination)[1] if destination and destination.type.is_narrow else []

    def taker(self, destination: Destination) -> tuple[str, list[Variable | Symbol]]:
        """What takes a value, in words, and its declarations."""
        type_, symbols = destination.type, destination.symbols
        if destination.variable:
            return f"`{type_} {destination.variable.name}`", [destination.variable]
        if destination.to is To.FIELD and symbols:
            return f"the field `{type_} {symbols[0].name}`", list(symbols[:3])
        if destination.to is To.PARAMETER:
            if not symbols:
                return f"a parameter `{type_}` of `{shapes.callee_name(destination.node)}`", []
            callee, position = symbols[0], destination.position
            declared = f"{type_} {callee.parameters[position].name}".strip()
            defined = self.overflows.parameters_at(callee, position)
            return f"the parameter `{declared}` of `{callee.name}`", [*defined, *symbols[:3]]
        if destination.to is To.RESULT:
            name = shapes.function_name(destination.node) or "the lambda"
            return f"the `{type_}` result of `{name}`", []
        return f"an element of type `{type_}`", []


def _confidence(value: Value) -> Confidence:
    """High where a size API or the grid gives the value, medium where only a name says so.

    One axis is a step lower: it takes an unusual shape to pass a limit alone.
    """
    if not value.is_size or not value.trace:
        return "low"
    return CONFIDENCES[(not value.evidence) + (value.kind == Kind.EXTENT)]
