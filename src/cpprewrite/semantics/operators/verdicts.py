"""The verdict on an operator: every obligation that it reaches, in the terms of its inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from cpprewrite.semantics.bounds.ceilings import Goal, is_proved
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Call
from cpprewrite.semantics.graph.entries import Entries
from cpprewrite.semantics.graph.program import Caller, Program, outermost_function
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term, make
from cpprewrite.semantics.hazards.claims import SiteClaims
from cpprewrite.semantics.hazards.judging import Claim, Fault, Judge, Verdict
from cpprewrite.semantics.hazards.obligations import Context, Obligations
from cpprewrite.semantics.results import Operator, Reached, Witness
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_GPU_SUFFIXES = (".cu", ".cuh", ".hip")
_OPERATIONS = frozenset({"binary_expression", "assignment_expression"})


class Obligation(NamedTuple):
    """A claim of the function `origin` that does not hold yet, in a caller's terms."""

    claim: Claim
    goal: Goal
    origin: Body


@dataclass
class Summary:
    """Of a function and all that it calls. Each table is an ordered set."""

    open: list[Obligation] = field(default_factory=list)
    functions: dict[Node, None] = field(default_factory=dict)
    # What could not be seen, the checks that proofs rest on, and the declared bounds that they do.
    unseen: dict[str, None] = field(default_factory=dict)
    checks: dict[str, None] = field(default_factory=dict)
    bounds: dict[str, None] = field(default_factory=dict)
    has_claims: bool = False


_IN_PROGRESS = Summary()


class Operators:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._entries = facts.provider(Entries)
        self._claims = facts.provider(SiteClaims)
        self._obligations = facts.provider(Obligations)
        self._judge = facts.provider(Judge)
        self._summaries: dict[Body, Summary] = {}

    def registered_in(self, file: SourceFile) -> list[Operator]:
        """Those whose entry the file defines, once for each name."""
        found = []
        for function in (*self._hosts(file), *self._entries.lambdas_in(file)):
            if names := self._entries.names_of(function):
                judged = self.judged(function)
                found += [replace(judged, name=name) for name in names]
        return found

    def outermost_in(self, file: SourceFile) -> list[Operator]:
        """For a tree that registers none: the functions that handle sizes and have no caller."""
        found = []
        for function in self._hosts(file):
            listed = shapes.parameter_list(function)
            if listed is None or not (
                "ensor" in listed.code or "*" in listed.code or "<<<" in function.code
            ):
                continue
            body = self._program.body(function)
            if not any(self._program.callers(body)) and self.summary(body).has_claims:
                found.append(self.judged(function))
        return found

    def _hosts(self, file: SourceFile) -> Iterator[Node]:
        for function in file.find(frozenset({"function_definition"})):
            if outermost_function(function) is function and not self._facts.on_device(function):
                yield function

    def summary(self, body: Body) -> Summary:
        if body not in self._summaries:
            # A function that calls itself adds nothing to what it needs.
            self._summaries[body] = _IN_PROGRESS
            self._summaries[body] = self._summarised(body)
        return self._summaries[body]

    def _summarised(self, body: Body) -> Summary:
        function, found = body.function, Summary(functions={body.function: None})
        # A missing brace is an empty span at the very end.
        if not function.file.is_parsed(function.start, function.end + 1):
            name = shapes.function_name(function)
            found.unseen[f"`{name}` in {function.file.path} does not parse"] = None
        for each in function.file.directives:
            if each.name == "include" and function.start < each.start < function.end:
                found.unseen[f"{each.argument} is included into a function, and not read"] = None
        for site in body.sites:
            claims = self._claims.of(body, site)
            for claim in () if isinstance(claims, str) else claims:
                found.has_claims = True
                if self._obligations.holds_locally(claim.goal, site.term):
                    self._note_proof(found, claim.goal, body)
                else:
                    found.open.append(Obligation(claim, claim.goal, body))
        if any(self._judge.fits(body, *each).is_hazard for each in body.checked):
            found.checks[shapes.function_name(function)] = None
        # Once it is widened, it may have no site left.
        found.has_claims |= any(each.op in ("count", "axis") for each in body.holders)
        for call in body.calls:
            functions = self._program.targets(call)
            found.has_claims |= call.grid is not None
            if not functions and self._is_out_of_view(call):
                name = call.name or shapes.one_line(call.node.children[0].code, 40)
                found.unseen[f"`{name}` is out of view"] = None
            for callee in map(self._program.body, functions):
                self._add_callee(found, callee, Caller(body, call))
            for callee in map(self._program.body, self._program.backward_of(call)):
                self._add_callee(found, callee, None)
        for call in body.calls:
            for callee in map(self._program.body, self._functors(call)):
                if callee.function not in found.functions:
                    self._add_callee(found, callee, Caller(body, call, self._made_by(call)))
        for callee in map(self._program.body, self._overloads(body)):
            self._add_callee(found, callee, None)
        found.open = list({(each.claim.site, each.goal): each for each in found.open}.values())
        return found

    def _functors(self, made: Call) -> list[Node]:
        """What may run on an object that is made here, with no call in view."""
        view = self._facts.view
        if not view.symbols(made.name, "class"):
            return []
        members, path = self._facts.typer.names.members, made.node.file.path
        names = ("operator()", "operator[]", f"~{made.name}")
        named = [s for name in names for s in members(made.name, name, path, "function")]
        return self._program.targets(Call(made.node, "operator()", [], made.path, named=named))

    def _overloads(self, body: Body) -> Iterator[Node]:
        """The project's own operators that it may apply to a tensor. Their inputs are their own."""
        view, lists = self._facts.view, self._facts.profile.lists
        for node in body.function.find(_OPERATIONS):
            named = [
                symbol
                for symbol in view.symbols(f"operator{node.operator}", "function")
                if any("ensor" in each.type for each in symbol.parameters)
            ]
            types = (self._facts.type_of(each).name for each in node.children)
            if named and any(lists("tensors.types", each) for each in types):
                yield from self._program.targets(Call(node, "", [], body.entry, named=named))

    def _made_by(self, call: Call) -> Term | None:
        return make("result", terms.unknown(), data=call) if call.named is None else call.receiver

    def _add_callee(self, found: Summary, callee: Body, caller: Caller | None) -> None:
        inner = self.summary(callee)
        if inner is _IN_PROGRESS and caller and _grows(caller.call):
            name = shapes.function_name(callee.function)
            found.unseen[f"`{name}` calls itself with larger numbers"] = None
        found.has_claims |= inner.has_claims
        for table in ("functions", "unseen", "checks", "bounds"):
            getattr(found, table).update(getattr(inner, table))
        for each in inner.open:
            goal = self._obligations.lifted(each.goal, callee, caller) if caller else each.goal
            if caller and is_proved(goal):
                self._note_proof(found, goal, caller.body)
            else:
                found.open.append(each._replace(goal=goal))

    def _note_proof(self, found: Summary, goal: Goal, body: Body) -> None:
        """Which of the checks and of the declared bounds it cannot do without."""
        declared = [each for each in goal.conditions if each.declared]
        if declared and not is_proved(
            goal._replace(conditions=tuple(c for c in goal.conditions if not c.declared))
        ):
            found.bounds.update(dict.fromkeys(each.declared for each in declared))
        if found.checks or self._facts.on_device(body.function):
            return
        own = {each.test for each in goal.conditions if each.is_check and not each.test.varies}
        own = {test for test in own if self._refuses_sizes(test, body)}
        unchecked = goal._replace(conditions=tuple(c for c in goal.conditions if c.test not in own))
        if own and is_proved(goal) and not is_proved(unchecked):
            found.checks[shapes.function_name(body.function)] = None

    def _refuses_sizes(self, test: Term, body: Body) -> bool:
        """A test of the device does not, nor one that sends the other tensors another way."""
        if any(part.op == "placed" for part in terms.parts(test)):
            return False
        returned = self._facts.typer.return_type(body.function).name
        exact, otherwise = self._facts.provider(Summaries), terms.negation(test)
        paths = [each.path for each in body.exits if each.result and "ensor" in returned]
        paths += (
            call.path
            for call in body.calls
            if call.grid
            or _is_handed_data(call)
            or any("ensor" in e.type.name for e in call.arguments)
        )
        others = (exact[each.test] for path in paths for each in path)
        return not any(e is otherwise or (e.op == "any" and otherwise in e.args) for e in others)

    def _is_out_of_view(self, call: Call) -> bool:
        """A kernel, the project's own function, or a stranger that is handed a tensor's memory."""
        if call.grid is not None or self._facts.profile.lists(
            "operators.dispatchers", shapes.callee_name(call.node)
        ):
            return True
        is_handed = _is_handed_data(call)
        if call.node.kind != "call_expression":
            declaration = call.node.parent if call.node.kind == "init_declarator" else None
            return is_handed and bool(declaration and self._declares_stranger(declaration))
        if callees := self._program.callees(call):
            takes_data = is_handed or any(
                "*" in p.type or "ensor" in p.type for each in callees for p in each.parameters
            )
            return takes_data and all(each.path for each in callees)
        lists, function = self._facts.profile.lists, call.node.children[0]
        namespace, is_qualified, _ = function.code.lstrip(":").partition("::")
        if lists("functions.wide", call.name) or (
            is_qualified and lists("operators.libraries", namespace)
        ):
            return False
        # A tensor's own methods are the library's, and so are the macros that check or log one.
        receiver = shapes.receiver(call.node)
        holder = self._facts.variable(receiver) if receiver else None
        takes_tensor = (
            (not receiver or bool(holder and self._declares_stranger(holder.declaration)))
            and not lists("operators.inert_macros", call.name)
            and call.node.parent is not None
            and call.node.parent.kind in ("expression_statement", "return_statement")
            and any(lists("tensors.types", each.type.name) for each in call.arguments)
        )
        return takes_tensor or is_handed

    def _declares_stranger(self, declaration: Node) -> bool:
        """Whether its type is a plain name that neither the tree nor the profile defines."""
        written = declaration.field("type")
        if written is None or written.kind != "type_identifier":
            return False
        type_ = self._facts.typer.written_type(written)
        return (
            type_.kind in ("class", "unknown")
            and not self._facts.view.symbols(written.code)
            and not self._facts.profile.lists("tensors.types", type_.name)
        )

    def verdicts(self, function: Node) -> list[tuple[Obligation, Verdict]]:
        """On each obligation that does not hold at the entry, worst first."""
        body = self._program.body(function)
        judged = [
            (each, self._judge.at(each.claim, Context(each.goal, body)))
            for each in self.summary(body).open
        ]
        return sorted(judged, key=lambda each: _rank(*each))

    def judged(self, function: Node) -> Operator:
        summary, judged = self.summary(self._program.body(function)), self.verdicts(function)
        verdict, witness, reason = self._outcome(summary, judged)
        kernels = (
            shapes.function_name(each)
            for each in summary.functions
            if self._facts.execution_space(each) == "kernel"
        )
        return Operator(
            self._entries.operator_name(function),
            function.file.path,
            function.line,
            tuple(dict.fromkeys(kernels)),
            verdict,
            witness,
            reason,
            tuple(sorted(summary.bounds)),
            tuple(
                Reached(each.file.path, each.line, each.file.line_of(each.end - 1))
                for each in summary.functions
            ),
        )

    def _outcome(
        self, summary: Summary, judged: list[tuple[Obligation, Verdict]]
    ) -> tuple[Literal["breaks", "guarded", "safe", "unknown"], Witness | None, str]:
        for obligation, verdict in judged:
            if verdict.is_hazard or verdict.is_doubtful:
                node = self._program.expansions.spelling(obligation.claim.site.node).node
                place = f"{shapes.quoted(node)} at {node.file.path}:{node.line}"
                if verdict.is_hazard and verdict.witness:
                    verb = "indexes past" if obligation.claim.fault is Fault.VIEW else "passes"
                    limit = obligation.goal.limit.data
                    return "breaks", verdict.witness, f"{place} {verb} {limit:,}"
                return "unknown", None, f"{place}: {verdict.unknown or verdict.reason}"
        if summary.unseen:
            return "unknown", None, "; ".join(list(summary.unseen)[:3])
        reasons = dict.fromkeys(verdict.reason for _, verdict in judged)
        rest = f", as far as this holds: {'; '.join(list(reasons)[:3])}" * bool(reasons)
        if summary.checks:
            return (
                "guarded",
                None,
                f"a check in `{next(iter(summary.checks))}` refuses large inputs{rest}",
            )
        return "safe", None, f"no size that fits the memory breaks it{rest}"


def _is_handed_data(call: Call) -> bool:
    return any(part.op == "data" for part in terms.parts(*(e.term for e in call.arguments)))


def _grows(call: Call) -> bool:
    """Whether it hands on a 32-bit product, or a size that it has read from a tensor."""
    numbers = [each.term for each in call.arguments if each.limit]
    return any(each.op == "fit" and each.args[0].op == "*" for each in numbers) or any(
        part.op in ("count", "axis") for part in terms.parts(*numbers)
    )


def _rank(obligation: Obligation, verdict: Verdict) -> tuple[int, ...]:
    """Among usual shapes, the GPU's code comes before a fallback's, and sizes before contents."""
    is_fallback = not obligation.origin.function.file.path.endswith(_GPU_SUFFIXES)
    needs_contents = any(size.op == "element" for size in verdict.sizes)
    return *verdict.rank[:2], is_fallback, needs_contents, *verdict.rank[2:]
