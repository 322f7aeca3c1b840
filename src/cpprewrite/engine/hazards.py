"""What the overflow rules share: their facts, and how a hazard is explained."""

from collections.abc import Callable, Iterable
from functools import cached_property

from cpprewrite.engine.codemod import Codemod
from cpprewrite.engine.results import Confidence, Related
from cpprewrite.rewrite.fix import Fix
from cpprewrite.rewrite.remedies import Remedies
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.sites import Sites
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.values import Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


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
        confidence: Confidence = (
            "high" if value.evidence else "medium" if value.trace and value.is_size else "low"
        )
        self.report(
            node,
            message,
            fix,
            related=[line for each in narrow for line in self._declarations(each)],
            confidence=confidence,
            breaks_when=breaks_when,
            trace=[
                Related(
                    step.file.path,
                    step.line,
                    f"{'through' if index else 'from'} {shapes.quoted(step)}",
                )
                for index, step in enumerate(value.trace)
                if step.file.data and step.file.path and not step.file.data.startswith(b"int _ = (")
            ],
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
            found.append(
                Related(alias.path, alias.line, f"`{alias.name}` is `{alias.type or alias.value}`")
            )
        return found

    def narrow_operands(self, top: Node) -> list[Variable | Symbol]:
        """The 32-bit variables and fields that an expression multiplies."""
        found: list[Variable | Symbol] = []
        for part in self.overflows.parts(top)[:40]:
            if self.facts.type_of(part).is_narrow and part.kind in (
                "identifier",
                "field_expression",
            ):
                variable = self.facts.variable(part)
                found += (
                    [variable]
                    if variable
                    else [s for s in self.facts.typer.symbols_of(part)[:1] if s.kind == "field"]
                )
        return found

    def narrow_taker(self, top: Node) -> list[Variable | Symbol]:
        """The declarations of what takes an expression, if that is 32-bit."""
        destination = None if self.flow.passes_to_parent(top) else self.flow.destination(top)
        return self.taker(destination)[1] if destination and destination.type.is_narrow else []

    def taker(self, destination: Destination) -> tuple[str, list[Variable | Symbol]]:
        """What takes a value, in words, and its declarations."""
        type_, symbols = destination.type, destination.symbols
        if destination.variable:
            return f"`{type_} {destination.variable.name}`", [destination.variable]
        if destination.to is To.FIELD and symbols:
            return f"the field `{type_} {symbols[0].name}`", list(symbols[:3])
        if destination.to is To.PARAMETER:
            callee = symbols[0].name if symbols else shapes.callee_name(destination.node)
            name = symbols[0].parameters[destination.position].name if symbols else ""
            declared = (
                self.overflows.parameters_at(symbols[0], destination.position) if symbols else []
            )
            return f"the parameter `{f'{type_} {name}'.strip()}` of `{callee}`", [
                *declared,
                *symbols[:3],
            ]
        if destination.to is To.RESULT:
            name = shapes.function_name(destination.node) or "the lambda"
            return f"the `{type_}` result of `{name}`", []
        return f"an element of type `{type_}`", []
