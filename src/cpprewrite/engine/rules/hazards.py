"""What the overflow rules share: their facts, and how a hazard is explained."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from cpprewrite.engine.results import Covered, Related, Report
from cpprewrite.engine.rules.codemod import Codemod, run_codemods
from cpprewrite.engine.rules.strategy import Strategies
from cpprewrite.rewrite.checks.writer import Checks
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, Span
from cpprewrite.rewrite.guarding.guards import Guards
from cpprewrite.rewrite.kernels.remedies import Remedies
from cpprewrite.rewrite.widening.rarity import Rarity
from cpprewrite.semantics.bounds.estimates import Estimate, Estimates
from cpprewrite.semantics.graph.destinations import Destination, Flow, To
from cpprewrite.semantics.graph.functors import narrow_parameters
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.hazards.declarations import Declarations
from cpprewrite.semantics.hazards.findings import Hazard, Hazards
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.macro_bodies import MacroBody, macro_bodies
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_OPERANDS = 40
_CALLS = frozenset({"call_expression"})
_SIZE_IN_MACRO = re.compile(r"blockIdx|gridDim|numel|nelements|dims\(|size\(")


class _UnexpandedMacros(dict[SourceFile, list[MacroBody]]):
    """The macros that handle sizes but that no function uses, parsed once for all the rules."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts

    def __missing__(self, file: SourceFile) -> list[MacroBody]:
        found = macro_bodies(file, _SIZE_IN_MACRO, self._facts.profile.dialect)
        self[file] = [m for m in found if m.is_definition or not self._is_used(m.name, file)]
        return self[file]

    def _is_used(self, name: str, file: SourceFile) -> bool:
        if self._facts.profile.lists("syntax.loop_macros", name) or has_word(file.code, name):
            return True
        return any(path != file.path for path in self._facts.view.few_files_mentioning(name))


class OverflowCodemod(Codemod):
    """A rule about sizes that do not fit."""

    group = "overflow"
    default = True

    def __init__(
        self, file: SourceFile, facts: Facts, options: Mapping[str, Any], report: Report
    ) -> None:
        super().__init__(file, facts, options, report)
        self._hazards = facts.provider(Hazards)
        self._hazards.rules.add(self.name)

    @cached_property
    def ranges(self) -> Estimates:
        return self.facts.provider(Estimates)

    @cached_property
    def flow(self) -> Flow:
        return self.facts.provider(Flow)

    @cached_property
    def overflows(self) -> Overflows:
        return self.facts.provider(Overflows)

    @cached_property
    def declarations(self) -> Declarations:
        return self.facts.provider(Declarations)

    @cached_property
    def remedies(self) -> Remedies:
        return Remedies(self.facts, self.options)

    @cached_property
    def _strategies(self) -> Strategies:
        return Strategies(self.options)

    def hazard(
        self,
        node: Node,
        message: str,
        fix: Callable[[], Fix],
        value: Estimate,
        breaks_when: str,
        narrow: Iterable[Variable | Symbol] = (),
        stored: Node | None = None,
    ) -> None:
        """Reports a site that `value` reaches. `narrow` holds what makes it 32-bit.

        For a declaration, `stored` is where another file puts that value into it.
        """
        related = [line for each in narrow for line in self._declarations(each)]
        if self._strategies.of(self.file.path) == "guard":
            fix = _check_by_hand
        findings = self._report.findings
        count = len(findings)
        self.report(
            node,
            message,
            fix if self.file.path else None,
            related=related,
            confidence="high" if value.evidence else "medium",
            breaks_when=breaks_when,
        )
        if stored and findings[count:]:
            place, verdict = self.declarations.judged(stored)
            witness = verdict.witness if verdict and verdict.is_hazard else None
            findings[count] = replace(
                findings[count],
                witness=witness,
                unknown="" if witness else f"how large {shapes.quoted(stored)} gets",
                follows=_spans([(self.name, place)]),
            )

    def broken(self, hazard: Hazard) -> None:
        """Called for each of the rule's hazards that the value graph finds."""

    def explain(
        self,
        hazard: Hazard,
        message: str,
        fix: Callable[[], Fix],
        breaks_when: str,
        narrow: Iterable[Variable | Symbol] = (),
    ) -> None:
        """Reports it with its witness, its trace, and the sites that share its cause."""
        is_in_file = bool(self.file.path)
        related = [line for each in narrow for line in self._declarations(each)]
        related += self._same_cause(hazard)
        trace = [
            Related(step.file.path, step.line, f"{verb} {shapes.quoted(step)}")
            for verb, step in zip(
                chain(["from"], repeat("through")), self._hazards.trace(hazard), strict=False
            )
        ]
        findings = self._report.findings
        count = len(findings)
        self.report(
            hazard.place,
            message + (f", in the macro `{hazard.macro.name}`" if hazard.macro else ""),
            (lambda: self._fix(hazard, fix)) if is_in_file else None,
            related=related if is_in_file else (),
            confidence=self._hazards.confidence(hazard),
            breaks_when=breaks_when,
            trace=trace,
        )
        covered = [(each.fault.rule, each.place) for each in hazard.folded] + hazard.axes
        for finding in findings[count:]:
            findings[count] = replace(
                finding,
                operator=self._hazards.operator(hazard) or None,
                witness=hazard.verdict.witness,
                unknown=hazard.verdict.unknown,
                covers=_spans(covered),
                alike=_spans((each.fault.rule, each.place) for each in hazard.alike),
                follows=_spans(self._hazards.earlier_wraps(hazard)),
            )

    def _fix(self, hazard: Hazard, fix: Callable[[], Fix]) -> Fix:
        self.facts.provider(Checks).header = self.options.get("check-header") or ""
        if hazard.fault is Fault.TRUNCATION and self.flow.is_wider_in_new_releases(hazard.node):
            raise CannotFix("newer releases of CCCL take 64 bits; check it if you use an older one")
        if self._is_to_guard(hazard):
            return self.facts.provider(Guards).for_hazard(hazard)
        return self.facts.provider(Rarity).weighed(hazard, lambda: self._widened(hazard, fix))

    def _widened(self, hazard: Hazard, fix: Callable[[], Fix]) -> Fix:
        if hazard.fault is Fault.MASK:
            if hazard.macro:
                raise CannotFix(f"give `{hazard.macro.name}` a 64-bit mask")
            return fix()
        if chosen := self._chosen_type(hazard):
            raise CannotFix(f"choose the 64-bit `{chosen}` for all the inputs that need it")
        for call in hazard.node.find(_CALLS):
            if self.profile.lists("functions.multiplying", name := shapes.callee_name(call)):
                raise CannotFix(f"`{name}` gives 32 bits; multiply in 64 bits in its place")
        if dispatched := self.remedies.indexing.for_hazard(hazard):
            return dispatched
        if hazard.site.limit.op != "constant":
            return self.remedies.instantiation(hazard)
        made = self.remedies.in_macro(hazard) if hazard.macro else fix()
        return self.remedies.indexing.vetted(hazard, made)

    def _chosen_type(self, hazard: Hazard) -> str:
        """The alias that is 32-bit at this site only by a test, as with `std::conditional_t`."""
        node = hazard.site.node
        is_cut = hazard.fault is Fault.TRUNCATION and node.role != "declarator"
        type_ = self.flow.destination(node).type if is_cut else self.facts.type_of(node)
        is_chosen = type_.kind == "parameter" and type_.name not in hazard.body.templates
        return type_.name * is_chosen

    def _is_to_guard(self, hazard: Hazard) -> bool:
        """Whether every operator that reaches the site asks for guards."""
        strategies, own = self._strategies, self.file.path
        entries = self.facts.provider(Guards).entries(hazard) if strategies.depend_on_path else []
        paths = [entry.function.file.path for entry in entries] or [own]
        return all(strategies.of(path, own) == "guard" for path in paths)

    def _same_cause(self, hazard: Hazard) -> Iterator[Related]:
        spelling = self._hazards.spelling(hazard)
        if spelling:
            yield Related(spelling[0], spelling[1], "it is spelled here")
        if hazard.fault is Fault.GROWTH:
            yield Related(hazard.bound.file.path, hazard.bound.line, "it grows here")
        for _, node in hazard.axes:
            yield Related(node.file.path, node.line, f"the axis {shapes.quoted(node)} feeds it")
        for each in hazard.folded:
            place = each.place
            yield Related(place.file.path, place.line, f"{shapes.quoted(place)} wraps with it")

    def finish(self) -> None:
        hazards, skips = self._hazards.in_file(self.file)
        for hazard in hazards:
            if hazard.fault.rule == self.name:
                self.broken(hazard)
        for skip in skips:
            if skip.rule == self.name:
                self.skip(skip.node, skip.reason)
        for macro in self.facts.provider(_UnexpandedMacros)[self.file]:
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

    def functor_parameters(self, hazard: Hazard) -> list[Variable]:
        """The parameter that a functor's site is about, in each definition of its operator."""
        node, references = hazard.site.node, self.facts.provider(References)
        found = narrow_parameters(self.facts.type_of(node).name, node.file.path, self.facts)
        own = (symbol for symbol, position, _ in found if position == hazard.site.position)
        return [e for symbol in own for e in references.parameters_at(symbol, hazard.site.position)]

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
            defined = self.facts.provider(References).parameters_at(callee, position)
            return f"the parameter `{declared}` of `{callee.name}`", [*defined, *symbols[:3]]
        if destination.to is To.RESULT:
            name = shapes.function_name(destination.node) or "the lambda"
            return f"the `{type_}` result of `{name}`", []
        return f"an element of type `{type_}`", []


def _check_by_hand() -> Fix:
    raise CannotFix("a guard changes no type; check the size by hand where it is stored")


def _spans(sites: Iterable[tuple[str, Node]]) -> tuple[Covered, ...]:
    found = (Covered(rule, Span(node.file.path, node.start, node.end)) for rule, node in sites)
    return tuple(dict.fromkeys(found))
