"""Templates kernels on their index type, and picks 32 or 64 bits at each launch."""

from collections.abc import Iterator
from itertools import chain, islice

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.kernels.dispatch_header import MACRO, include_macro, runs_in_lambda
from cpprewrite.rewrite.kernels.foreign_offsets import ForeignOffsets
from cpprewrite.rewrite.kernels.index_plan import INDEX, IndexPlan, device_calls, index_argument
from cpprewrite.rewrite.kernels.index_templates import (
    add_parameter,
    pass_index_type,
    templatable,
    template_kernel,
    write_plan,
)
from cpprewrite.rewrite.kernels.indexed_buffers import IndexedBuffers
from cpprewrite.rewrite.kernels.launch_bounds import (
    LaunchBounds,
    Need,
    Tensors,
    Unbounded,
    buffers_of,
    lifted_terms,
    needs_of,
)
from cpprewrite.rewrite.kernels.launch_layout import wrap_launch
from cpprewrite.rewrite.kernels.parameter_structs import (
    ParameterStruct,
    filling_of,
    parameter_struct,
    statements_around,
)
from cpprewrite.rewrite.kernels.shared_conditions import names_in_condition, shared_conditions
from cpprewrite.rewrite.kernels.specializations import family_of
from cpprewrite.rewrite.kernels.wrapping import Wrapping
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.rewrite.widening.axes import is_row_length
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph import objects
from cpprewrite.semantics.graph.body import Body, Demand, Path, Role, Site
from cpprewrite.semantics.graph.launches import as_launch
from cpprewrite.semantics.graph.program import Caller, Program, outermost_function
from cpprewrite.semantics.graph.references import References, is_exported
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Judge, Verdict
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, next_line
from cpprewrite.syntax.tree import Node

_MAX_TRIALS = 24
_MAX_RELAYS = 4


class Dispatch:
    """The plan for some kernels. `build` raises `CannotFix` if any cannot be dispatched."""

    def __init__(self, facts: Facts, kernels: list[Node]) -> None:
        """Plans `kernels`, each of which is a primary template if it has specialisations."""
        self._facts = facts
        self._left: set[Site] = set()
        self._program = facts.provider(Program)
        self.launches = {kernel: launches_of(kernel, facts) for kernel in kernels}
        sizes = [size for kernel in kernels for size in self._sizes(kernel)]
        # The launches that fill a struct of the index type, with the statements that do it.
        self._filled: dict[Node, list[Node]] = {}
        structs = self._structs(kernels)
        members = [member for kernel in kernels for member in family_of(kernel, facts)]
        self._seeds = [variable for variable, _ in sizes]
        self.plan = self._planned(members, structs)
        # An axis of 2^31 is rare enough to be left to a check on the host.
        if self.plan.obstacle and not all(is_usual for _, is_usual in sizes):
            self._seeds = [variable for variable, is_usual in sizes if is_usual]
            self.plan = self._planned(members, structs)
        if self.plan.obstacle and all(self.launches.values()) and (stuck := self._stuck(members)):
            self._left = stuck
            rest = self._planned(members, structs)
            self.plan = self.plan if rest.obstacle else rest

    def _planned(self, members: list[Node], structs: list[ParameterStruct]) -> IndexPlan:
        return IndexPlan(self._facts, members, self._seeds, structs, lambda s: s not in self._left)

    def _stuck(self, members: list[Node]) -> set[Site]:
        """The products that cannot take the index type, such as one that is stored as an `int`."""
        wrapping = self._facts.provider(Wrapping)
        doubtful = (site for each in self.plan.functions for site in wrapping.doubtful(each))
        products = {s for s in (*self.plan.broken, *doubtful) if s.demand is Demand.PRODUCT}
        return {
            site
            for site in (products if len(products) <= _MAX_TRIALS else ())
            if IndexPlan(self._facts, members, (), [], {site}.__contains__).obstacle
        }

    def _require_launches(self, kernel: Node) -> None:
        facts, calls = self._facts, self.launches[kernel]
        if hidden := facts.provider(References).calls(templatable(kernel, facts)).hidden:
            raise CannotFix(hidden)
        if not calls or any(len(call.children) != 3 for call in calls):
            raise CannotFix("not all its launches are `<<<>>>` statements in view")
        family = set(family_of(kernel, facts))
        if any(set(self._program.targets(_caller(c, self._facts).call)) - family for c in calls):
            raise CannotFix("it is overloaded")

    def _sizes(self, kernel: Node) -> Iterator[tuple[Variable, bool]]:
        """The 32-bit parameters that a launch can overflow, and whether a usual shape does."""
        facts = self._facts
        for position, declared in enumerate(shapes.parameters(kernel)):
            name = shapes.declared_name(declared.field("declarator"))[0]
            variable = facts.variable(name) if name else None
            if not (variable and variable.uses and facts.typer.variable_type(variable).is_narrow):
                continue
            for launch in (each for each in self.launches[kernel] if len(each.children) == 3):
                for given in shapes.arguments(launch)[position:][:1]:
                    body, call, _ = _caller(launch, self._facts)
                    term = call.arguments[position].term
                    verdict = self._fits_at_its_source(body, term, call.path)
                    is_usual = not (verdict.witness and verdict.witness.is_unusual)
                    if not verdict.is_hazard or is_row_length(variable, term, verdict, facts):
                        continue
                    if is_usual or self._may_be_flat(given):
                        yield variable, is_usual

    def _fits_at_its_source(
        self, body: Body, term: Term, path: Path, inner: tuple[Body, ...] = ()
    ) -> Verdict:
        """A launcher's own `int` parameter fits only until the fix for its caller widens it."""
        verdicts = [self._facts.provider(Judge).fits(body, term, path)]
        is_relayed = term in body.parameters and not verdicts[0].is_hazard and body not in inner
        for outer, call, _ in islice(self._program.callers(body), _MAX_RELAYS * is_relayed):
            if given := self._program.binding(call, body).get(term):
                found = self._fits_at_its_source(outer, given, call.path, (*inner, body))
                verdicts += [found] * bool(found.witness and not found.witness.is_unusual)
        return min(verdicts, key=lambda each: each.rank)

    def _structs(self, kernels: list[Node]) -> list[ParameterStruct]:
        facts = self._facts
        counts: dict[str, dict[Symbol, None]] = {}
        fillings: dict[str, dict[Node, list[Node]]] = {}
        for launch in (each for each in chain(*self.launches.values()) if len(each.children) == 3):
            body, call, _ = _caller(launch, self._facts)
            for given, value in zip(shapes.arguments(launch), call.arguments, strict=True):
                filling, statements = (
                    filling_of(given, facts),
                    statements_around(launch, given, facts),
                )
                for field in filling.fields if filling and statements else ():
                    fillings.setdefault(field.owner, {})[launch] = statements or []
                    if facts.typer.names.type_of_symbol(field).is_narrow:
                        term = objects.field(value.term, field.name, INT.maximum)
                        verdict = facts.provider(Judge).fits(body, term, call.path)
                        if verdict.is_hazard and not (
                            verdict.witness and verdict.witness.is_unusual
                        ):
                            counts.setdefault(field.owner, {})[field] = None
        found = []
        for name, fields in counts.items():
            functions = set(chain(kernels, *device_calls(kernels, facts).values()))
            declarations = {statements[0] for statements in fillings[name].values()}
            if struct := parameter_struct(list(fields), functions, declarations, facts):
                found.append(struct)
                self._filled |= fillings[name]
        return found

    def _may_be_flat(self, given: Node) -> bool:
        """Whether it is a share of a count, or a 64-bit axis that can be its tensor's only one."""
        place = self._facts.provider(Estimates).place(given)
        term = self._facts.provider(Summaries)[place[0]] if place else None
        is_inner = term and term.op == "axis" and term.args[1].number
        is_share = term and term.op == "/" and term.args[0].op == "count"
        return bool(is_share) or (self._facts.type_of(given).is_wide and not is_inner)

    def build(self) -> Fix:
        """The fix. A product that no launch can bound is left to a cast of its own."""
        while True:
            try:
                return self._written()
            except Unbounded as cause:
                site = cause.site
                if site is None or site in self._left or not self._can_leave(site):
                    raise
                self._left.add(site)
                self.plan = self._planned(self.plan.kernels, self.plan.structs)

    def _can_leave(self, site: Site) -> bool:
        """Whether it is a product that is only compared, so that its cast spreads no further."""
        body = self._program.body_around(site.node)
        is_compared = body and self._facts.provider(Harms).is_only(body, site, Role.COMPARED)
        return site.demand is Demand.PRODUCT and bool(is_compared)

    def _written(self) -> Fix:
        fix, facts = self._facts.provider(Habits).builder(), self._facts
        for kernel in self.launches:
            self._require_launches(kernel)
        write_plan(fix, self.plan, facts)
        by_launcher: dict[Node, dict[Node, list[Need]]] = {}
        for kernel, launches in self.launches.items():
            template_kernel(fix, kernel, launches, facts)
            for launch in launches:
                caller = _caller(launch, self._facts)
                members = family_of(kernel, facts)
                needs = [n for each in members for n in needs_of(self.plan, each, caller, facts)]
                by_launcher.setdefault(caller.body.function, {})[launch] = needs
        self._describe_tensors(fix)
        buffers = buffers_of(self.plan, facts)
        for launcher, needed in by_launcher.items():
            is_filled = any(each in self._filled for each in needed)
            relayed = None if is_filled else self._at_callers(fix, launcher, needed)
            conditions = {
                call: self._condition(call, needs, buffers)
                for call, needs in (relayed or needed).items()
            }
            for call, condition in shared_conditions(fix, conditions, facts).items():
                self._choose(fix, call, condition)
            fix.assume_unchanged(launcher)
        names = [f"`{shapes.function_name(kernel)}`" for kernel in self.launches]
        listed = ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)
        fix.needs_review("each kernel is compiled twice")
        return fix.build(
            f"index {listed} in 32 or 64 bits, chosen at each launch", int(Order.DISPATCH)
        )

    def _at_callers(
        self, fix: FixBuilder, launcher: Node, needed: dict[Node, list[Need]]
    ) -> dict[Node, list[Need]]:
        """Moves the choice from a launcher of bare pointers to the callers that hold tensors."""
        facts = self._facts
        hidden = [facts.variable(node) for each in needed for node in Tensors(facts, each).hidden]
        is_relay = hidden and all(each and each.scope is launcher for each in hidden)
        if not is_relay or not facts.profile.table("dispatch")["test"]:
            return {}
        try:
            symbol = templatable(launcher, facts)
        except CannotFix:
            return {}
        calls, unseen = facts.provider(References).calls(symbol)
        is_private = shapes.template_parameters(launcher) or not is_exported(symbol)
        is_private = is_private and family_of(launcher, facts) == [launcher]
        if unseen or not calls or not is_private or any(Tensors(facts, c).hidden for c in calls):
            return {}
        if has_word(launcher.code, INDEX):
            raise CannotFix(f"`{symbol.name}` uses the name `{INDEX}`")
        place, body = add_parameter(fix, launcher, calls, facts), self._program.body(launcher)
        lifted, found = facts.provider(Obligations).lifted, {}
        needs = dict.fromkeys(need for each in needed.values() for need in each)
        for call in calls:
            caller = _caller(call, self._facts)
            pass_index_type(fix, call, launcher, place, facts)
            fix.assume_unchanged(caller.body.function)
            found[call] = [
                each._replace(
                    goal=lifted(each.goal, body, caller),
                    walked=lifted_terms(each.walked, body, caller, facts),
                )
                for each in needs
            ]
        return found

    def _condition(self, call: Node, needs: list[Need], buffers: IndexedBuffers) -> list[str]:
        if not call.parent or call.parent.kind != "expression_statement":
            raise CannotFix("a launch is not a statement of its own")
        file, statements = call.file, self._filled.get(call, [call.parent])
        has_directive = any(statements[0].start < d.start < call.end for d in file.directives)
        if has_directive or any(has_word(each.code, INDEX) for each in statements):
            raise CannotFix("a launch cannot be the argument of a macro")
        binding = _captured_binding(statements, self._facts)
        if binding and (statements[1:] or runs_in_lambda(self._facts)):
            raise CannotFix(f"before C++20, a lambda cannot capture the binding `{binding.name}`")
        bounds = LaunchBounds(self._facts, _caller(call, self._facts), call, statements)
        if not (operands := bounds.operands(needs, buffers)):
            raise CannotFix("the launch needs no 64-bit index")
        return operands

    def _choose(self, fix: FixBuilder, call: Node, condition: list[str] | str) -> None:
        assert call.parent
        statements = self._filled.get(call, [call.parent])
        counts = {count for each in self.plan.structs for count in each.counts}
        for filling in filter(
            None, (filling_of(each, self._facts) for each in shapes.arguments(call))
        ):
            for field, value in filling.values:
                # Braces refuse a narrowing that is not spelled.
                if field in counts and filling.statements[0].contains(value):
                    spelling.cast(fix, value, INDEX)
        wrap_launch(fix, statements, MACRO, condition, self._facts.profile)
        include_macro(fix, call.file, self._facts)

    def _describe_tensors(self, fix: FixBuilder) -> None:
        """Moves each `TensorInfo<T, int>` into its launch, where the index type is known."""
        moved: dict[Variable, list[Node]] = {}
        for kernel, launches in self.launches.items():
            for position, declared in enumerate(shapes.parameters(kernel)):
                if any(map(declared.contains, self.plan.written)):
                    for launch in launches:
                        self._describe(fix, shapes.arguments(launch)[position], moved)
        for variable, uses in moved.items():
            declaration, file = variable.declaration, variable.node.file
            start, end = file.line_start(declaration.start), next_line(file, declaration.end)
            is_alone = file.text(start, end).strip() == declaration.text
            if is_alone and len(uses) == len(variable.uses):
                fix.replace_span(file, start, end, "")

    def _describe(self, fix: FixBuilder, given: Node, moved: dict[Variable, list[Node]]) -> None:
        variable = self._facts.variable(given)
        maker = variable.initializer if variable else given
        name = shapes.last_name(maker.children[0]) if maker and maker.children else None
        written = index_argument(name.parent, self._facts) if name and name.parent else None
        if maker is None or written is None:
            raise CannotFix(f"{shapes.quoted(given)} is not made with an index type in view")
        if variable is None:
            fix.replace(written, INDEX)
            return
        inputs = filter(None, map(self._facts.variable, maker.walk()))
        is_stale = any(write.start > maker.start for each in inputs for write in each.writes)
        if is_stale or any(
            use.parent and use.parent.kind != "argument_list" for use in variable.uses
        ):
            raise CannotFix(f"`{variable.name}` may change before the launch")
        file = maker.file
        text = file.text(maker.start, written.start) + INDEX + file.text(written.end, maker.end)
        fix.replace(given, spelling.folded(text))
        moved.setdefault(variable, []).append(given)


def _caller(node: Node, facts: Facts) -> Caller:
    program = facts.provider(Program)
    body = program.body_around(node)
    for call in body.calls if body else ():
        if body and program.expansions.spelling(call.node) == (node, None):
            return Caller(body, call)
    raise CannotFix("a launch is not understood")


def _captured_binding(statements: list[Node], facts: Facts) -> Variable | None:
    """A structured binding that a lambda around them would be the first to capture."""
    function = statements[0].enclosing(*shapes.FUNCTIONS)
    names = (name for each in statements for name in each.find(frozenset({"identifier"})))
    for variable in filter(None, map(facts.variable, names)):
        name = variable.node
        is_binding = name.parent and name.parent.kind == "structured_binding_declarator"
        if is_binding and name.enclosing(*shapes.FUNCTIONS) is function:
            return variable
    return None


def extension(kernel: Node, facts: Facts) -> Fix:
    """Gives more offsets the index type, in a kernel whose condition covers their tensors.

    Widening the host can show sizes that the first plan did not see.
    """
    fix, foreign = facts.provider(Habits).builder(), facts.provider(ForeignOffsets)[kernel]
    plan = IndexPlan(facts, [kernel], (), [], lambda site: site not in foreign)
    if not _is_chosen_by_tensors(kernel, buffers_of(plan, facts), facts):
        raise CannotFix("its launches do not choose by the size of their tensors")
    write_plan(fix, plan, facts)
    if not fix.edits:
        raise CannotFix("the index type cannot reach it")
    fix.assume_unchanged(kernel)
    fix.needs_review("it relies on the condition at each launch")
    return fix.build(
        f"compute offsets of `{shapes.function_name(kernel)}` in `{INDEX}`", int(Order.DISPATCH)
    )


def _is_chosen_by_tensors(
    function: Node, buffers: IndexedBuffers, facts: Facts, *, is_relay: bool = False
) -> bool:
    references = facts.provider(References)
    symbol = references.symbol_of(function)
    calls, hidden = references.calls(symbol) if symbol else ([], "")
    for call in calls:
        if macro := next((e for e in call.ancestors() if shapes.callee_name(e) == MACRO), None):
            tensors, named = Tensors(facts, call), names_in_condition(macro, facts)
            choices = buffers.choices(_caller(call, facts).call)
            given = ([tensors.given[at] for at in each if tensors.given[at]] for each in choices)
            if tensors.hidden or not all(any(e <= named for e in each) for each in given if each):
                return False
        elif is_relay or not _is_chosen_by_tensors(
            outermost_function(call) or call, buffers, facts, is_relay=True
        ):
            return False
    return bool(calls and not hidden and facts.profile.table("dispatch")["test"])


def launches_of(kernel: Node, facts: Facts) -> list[Node]:
    """The launches in view. A plain call means a host function of the same name."""
    references = facts.provider(References)
    symbol = references.symbol_of(kernel)
    calls = references.calls(symbol)[0] if symbol else []
    return [call for call in calls if as_launch(call, facts)]


def kernels_launched_in(function: Node, facts: Facts) -> list[Node]:
    program = facts.provider(Program)
    calls = program.body(outermost_function(function) or function).calls
    return [kernel for call in calls if call.grid for kernel in program.targets(call)]
