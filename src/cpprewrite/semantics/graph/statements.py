"""Lowers a function into SSA form: its blocks, branches, exits, macros and lambdas.

Each class of the lowering builds on the one before: `Conversions`, `Operands`, `Expressions`,
`Assignments`, `Tensors`, `Numerics`, `Assertions`, `Library`, `Calls`, `KernelCalls`, `Variables`,
`LoopMacros`, `Loops`.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.assignments import is_unset
from cpprewrite.semantics.graph.body import Body, Exit, Path, Role, Value
from cpprewrite.semantics.graph.conversions import Shared
from cpprewrite.semantics.graph.expansion import LOOP_BODY
from cpprewrite.semantics.graph.loops import Loops
from cpprewrite.semantics.graph.state import Mark, Slot
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.types import UNKNOWN, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_IGNORED = frozenset(
    {"type_definition", "using_declaration", "static_assert_declaration"}
    | {"namespace_alias_definition", "enum_specifier", *shapes.CLASSES}
)
_ASM_OPERANDS = frozenset({"gnu_asm_input_operand", "gnu_asm_output_operand"})
# For one function. Macros and lambdas that use each other can double the work at every level.
_MAX_EXPANSIONS = 400
_MAX_LABELS = 16
_MACRO_NAME = re.compile(r"\b[A-Z][A-Z_\d]+\b")


def lower(shared: Shared, function: Node) -> Body:
    """Of a function, a registered lambda, or a declaration outside any function."""
    with closing(_Lowering(shared, function)) as lowering:
        return lowering.lower()


def constant_value(shared: Shared, expression: Node) -> Value:
    with closing(_Lowering(shared, expression)) as lowering:
        return lowering.value(expression)


@dataclass
class _Frame:
    """The function or the lambda that a `return` leaves."""

    exits: list[Exit]
    result_type: Type = UNKNOWN
    # The first that it returns, which gives a lambda its type.
    returned: Value | None = None
    # Of a lambda: where it began, and what has been written since at each exit.
    start: Mark | None = None
    changes: list[dict[Slot, Term]] = field(default_factory=list)


class _Lowering(Loops):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self._expansions_left = _MAX_EXPANSIONS
        self._frame = _Frame(self.body.exits)
        self._passed: list[tuple[Term, Slot]] = [(self.body.this, self.this)]
        self._statements: dict[str, Callable[[Node], Value | None]] = {
            "compound_statement": self._block,
            "expression_statement": self._sequence_of,
            "init_statement": self._sequence_of,
            "else_clause": self._sequence_of,
            "attributed_statement": lambda node: self.statement(node.children[-1]),
            "preproc_else": self._sequence_of,
            "declaration": self.declaration,
            "alias_declaration": self.alias,
            "if_statement": self._if,
            "preproc_if": self._variants,
            "preproc_elif": self._variants,
            "for_statement": self.loop_statement,
            "while_statement": self.loop_statement,
            "do_statement": self.do_statement,
            "for_range_loop": self.range_loop,
            "switch_statement": self._switch,
            "try_statement": self._try,
            "labeled_statement": self._label,
            "function_definition": self.unknown_loop_macro,
            "return_statement": lambda node: self.returned(next(iter(node.children), None), node),
            "gnu_asm_expression": self._assembly,
            **dict.fromkeys(
                ("throw_statement", "goto_statement", "break_statement", "continue_statement"),
                self._leave,
            ),
        }

    def close(self) -> None:
        """Its tables of methods are cycles, which would keep all its state for the collector."""
        vars(self).clear()

    def lower(self) -> Body:
        function = self.body.function
        if function.kind not in shapes.FUNCTIONS:
            self.declaration(function)
            return self.body
        for parameter in shapes.parameters(function):
            slot = self.parameter(parameter, "parameter")
            self.body.parameters.append(
                slot.term if slot.term.op == "parameter" else self.unique(parameter)
            )
            self._passed.append((slot.term, slot))
        listed = function.child("field_initializer_list")
        for initializer in listed.children if listed else ():
            value = self.construct(
                self.typer.constructed_type(initializer), initializer.children[-1]
            )
            self.use(Role.STORED, value, initializer.children[0])
            updated = objects.update(self.this.term, initializer.children[0].code, value.term)
            self.state.write(self.this, self.shallow(Value(updated), initializer).term)
        self._frame.result_type = self.typer.return_type(function)
        if block := function.field("body"):
            self.statement(block)
        self._exit(None)
        for parameter, (leaf, slot) in zip(
            shapes.parameters(function), self._passed[1:], strict=True
        ):
            if (slot.limit or slot.type.kind == "integer") and (
                slot.type.pointers or "&" in parameter.code
            ):
                for term in {each.written.get(leaf, leaf): None for each in self.body.exits}:
                    if term is not leaf and term.op != "offset":
                        self.use(Role.RETURNED, Value(term), parameter)
        return self.body

    def statement(self, node: Node) -> Value | None:
        """The value of an expression, or of the one that ends a block."""
        if rule := self._statements.get(node.kind):
            return rule(node)
        if node.kind == "identifier" and node.code == LOOP_BODY and self.loop_bodies:
            body = self.loop_bodies.pop()
            self.statement(body)
            self.loop_bodies.append(body)
            return None
        return None if node.kind in _IGNORED else self.value(node)

    def _sequence_of(self, node: Node) -> Value | None:
        found = None
        for child in node.children:
            found = self.statement(child)
        return found

    def _block(self, node: Node) -> Value | None:
        with self.state.scope():
            return self._sequence_of(node)

    def _if(self, node: Node) -> None:
        with self.state.scope():
            test = self.test(node.children[0])
            self._branch(test, [node.field("consequence")], [node.field("alternative")])

    def _variants(self, node: Node) -> None:
        """Every branch of an `#if` is read."""
        own = [each for each in node.children if each.role not in ("condition", "alternative")]
        self._branch(terms.truth(self.unique(node)), [*own], [node.field("alternative")])

    def _branch(self, test: Term, first: list[Node | None], second: list[Node | None]) -> None:
        state, mark, outcomes = self.state, self.state.mark(), []
        for statements, holds in ((first, test), (second, terms.negation(test))):
            state.assume(holds)
            for statement in filter(None, statements):
                self.statement(statement)
            outcomes.append(state.rewind(mark))
        state.merge(test, *outcomes)

    def expanded(self, macros: list[Symbol], use: Node) -> Value | None:
        self._expansions_left -= 1
        if self._expansions_left < 0:
            return None
        blocks = [b for macro in macros[:2] if (b := self.shared.expansions.expand(macro, use))]
        if len(blocks) < 2:
            return self._in_place(blocks[0], use) if blocks else None
        state, mark, test = self.state, self.state.mark(), terms.truth(self.unique(use))
        first, outcome = self._in_place(blocks[0], use), state.rewind(mark)
        second = self._in_place(blocks[1], use)
        state.merge(test, outcome, state.rewind(mark))
        return first._replace(term=terms.select(test, first.term, second.term))

    def _in_place(self, block: Node, use: Node) -> Value:
        """What a macro declares stays in scope after it."""
        return self._sequence_of(block) or Value(self.unique(use))

    def _switch(self, node: Node) -> None:
        with self.state.scope():
            chooser = self.value(node.children[0])
            block = node.children[-1]
            cases = self._cases(block.children)
            self._any_of(cases, block, None if self._hides_labels(cases) else chooser)

    def _hides_labels(self, cases: list[list[Node]]) -> bool:
        """Whether a macro spells a label where the parser could not tell."""
        statements = (e for case in cases for e in case if e.kind != "case_statement")
        names = {
            (name, each.file.path)
            for each in statements
            for name in _MACRO_NAME.findall(each.file.text(each.start, each.end))
        }
        macros = (each for name in names for each in self.shared.expansions.definitions(*name))
        return any(each.value.startswith("case ") for each in macros)

    def _cases(self, statements: list[Node]) -> list[list[Node]]:
        """Each label of a switch with the statements after it. A macro may spell the label."""
        cases: list[list[Node]] = []
        pending = statements[::-1]
        while pending:
            statement = pending.pop()
            if statement.kind == "case_statement":
                cases.append([statement])
                pending += [each for each in statement.children if each.role != "value"][::-1]
            elif block := self._labelled_expansion(statement):
                pending += block.children[::-1]
            elif cases and cases[-1][0].kind == "case_statement":
                cases[-1].append(statement)
            else:
                cases.append([statement])
        return cases

    def _labelled_expansion(self, statement: Node) -> Node | None:
        expansions = self.shared.expansions
        use = statement.children[0] if statement.children else statement
        if statement.kind != "expression_statement" or use.kind != "call_expression":
            return None
        macros = expansions.definitions(shapes.callee_name(use), use.file.path)
        if len(macros) != 1 or not macros[0].value.startswith("case "):
            return None
        self._expansions_left -= 1
        return expansions.expand(macros[0], use) if self._expansions_left >= 0 else None

    def _try(self, node: Node) -> None:
        self._any_of([[child.field("body") or child] for child in node.children], node)

    def _any_of(
        self, branches: list[list[Node]], region: Node, chooser: Value | None = None
    ) -> None:
        labels, is_exhaustive, is_live, earlier_breaks = [], False, True, self.breaks
        with self.repeated(region) as loop:
            loop.rounds, fallen = ONE, ZERO
            for branch, *rest in branches:
                mark, label, breaks = self.state.mark(), branch.field("value"), self.breaks
                taken = self.unique(branch)
                if label and chooser and (number := self.peek(label)).op == "constant":
                    taken = binary("==", chooser.term, number)
                labels += [taken] * (label is not None or branch.kind != "case_statement")
                taken = terms.any_of(fallen, taken)
                # Each label that falls through would make the next one's condition longer.
                taken = self.unique(branch) if len(taken.args) > _MAX_LABELS else taken
                self.state.assume(taken)
                for statement in rest if branch.kind == "case_statement" else [branch]:
                    self.statement(statement)
                is_live = self.state.rewind(mark).is_live
                fallen = taken if is_live and chooser else ZERO
                is_default = label is None and branch.kind == "case_statement"
                is_exhaustive |= is_default and not is_live and self.breaks == breaks
        if is_exhaustive and 0 < len(labels) <= _MAX_LABELS:
            self.state.assume(terms.any_of(*labels), is_check=True)
        if is_exhaustive and chooser and not is_live and self.breaks == earlier_breaks:
            self.state.is_live = False

    def _label(self, node: Node) -> None:
        """A `goto` can come from anywhere."""
        self.state.path, self.state.is_live = self.body.entry, True
        for slot in self.state.slots.values():
            variable = self.facts.variable(slot.node) if slot.node and slot.limit else None
            if variable and variable.writes:
                self.forget(slot)
        for statement in node.children[1:]:
            self.statement(statement)

    def _assembly(self, node: Node) -> None:
        for operand in node.find(_ASM_OPERANDS):
            place = operand.children[-1]
            self.use(Role.STORED, self.value(place), operand)
            if operand.kind == "gnu_asm_output_operand":
                type_ = self.typer.type_of(place)
                self.put(place, self.unknown(shapes.name_of(place), type_, place).term)

    def _leave(self, node: Node) -> None:
        self.breaks += node.kind == "break_statement"
        self.continues += node.kind == "continue_statement"
        self.state.is_live = False

    def returned(self, given: Node | None, statement: Node) -> None:
        value, frame = None, self._frame
        if given:
            if given.kind == "initializer_list":
                value = self.construct(frame.result_type, given)
            else:
                value = self.convert(self.open(given), frame.result_type, given)
            frame.returned = frame.returned or value
            self.use(Role.STORED if frame.start else Role.RETURNED, value, statement)
        self._exit(value)

    def _exit(self, value: Value | None) -> None:
        state, frame = self.state, self._frame
        if state.is_live:
            written = {leaf: slot.term for leaf, slot in self._passed if slot.term is not leaf}
            frame.exits.append(Exit(state.path, value.term if value else None, written))
            frame.changes.append(state.changed_since(frame.start) if frame.start else {})
        state.is_live = False

    def function_value(self, node: Node) -> Value:
        """A lambda that is handed on. One with no parameters is a block that a macro runs."""
        if shapes.parameters(node):
            with self.repeated(node.children[-1]):
                self._lambda(node, [])
        else:
            state, mark, test = self.state, self.state.mark(), terms.truth(self.unique(node))
            self._lambda(node, [])
            state.path, written = mark.path, state.changed_since(mark)
            state.merge(test, state.rewind(mark), state.rewind(mark))
            for slot, term in written.items():
                # Had the block not run, the variable would have no value to read.
                if any(is_unset(e) and e.data.node is slot.node for e in slot.term.args[1:]):
                    state.write(slot, term)
        return Value(self.unique(node))

    def called_back(self, function: Node, given: Sequence[Value | None], test: Term) -> None:
        """A lambda that a library calls any number of times, with values for which `test` holds."""
        with self.repeated(function.children[-1]):
            self.state.assume(test)
            names = (
                shapes.declared_name(e.field("declarator"))[0] for e in shapes.parameters(function)
            )
            taken = [
                self.convert(value, self.typer.type_of(name), name) if name and value else value
                for name, value in zip(names, given, strict=True)
            ]
            self._lambda(function, taken)

    def result_for(self, function: Node, given: Value) -> Value:
        """Of a lambda that a library calls with each item of a range."""
        with self.repeated(function.children[-1]):
            return self._lambda(function, [given])[0]

    def inlined(self, function: Node, given: list[Node]) -> Value:
        self._expansions_left -= 1
        values = [self.argument(each) for each in given]
        if self._expansions_left < 0:
            return Value(self.unique(function))
        copies = self.captured.get(function, {})
        originals = {slot: slot.term for slot, term in copies.items() if slot.term is not term}
        for slot in originals:
            self.state.write(slot, copies[slot])
        with self.lowered_again():
            found, references = self._lambda(function, values)
        for slot, term in originals.items():
            self.state.write(slot, term)
        for position, slot in references.items():
            if slot.term is not values[position].term:
                self.put(given[position], slot.term)
        return found

    def _lambda(self, node: Node, given: Sequence[Value | None]) -> tuple[Value, dict[int, Slot]]:
        """Its result, and the parameters that it takes by reference."""
        state, outer, start, references = self.state, self._frame, self.state.mark(), {}
        frame = self._frame = _Frame([], self.typer.return_type(node), start=start)
        with state.scope():
            for capture in node.children[0].children:
                if capture.kind == "lambda_capture_initializer":
                    name, value = capture.children[0], self.value(capture.children[-1])
                    self.bind(name, Slot(value.term, value.type, value.limit, name))
            for position, parameter in enumerate(shapes.parameters(node)):
                argument = given[position] if position < len(given) else None
                slot = self.parameter(parameter, "unknown", argument)
                if argument and "&" in parameter.code:
                    references[position] = slot
            self.statement(node.children[-1])
            self._exit(None)
        self._frame, exits, shared = outer, frame.exits, start.path.length
        state.rewind(start)
        for slot in dict.fromkeys(slot for each in frame.changes for slot in each):
            ends = [
                each._replace(result=changed.get(slot, slot.term))
                for each, changed in zip(exits, frame.changes, strict=True)
            ]
            term = chosen(ends, lambda each: each.result, shared) or slot.term
            state.write(slot, self.shallow(Value(term, slot.type), node).term)
        if exits:
            state.path = reduce(Path.shared_with, (each.path for each in exits))
        result = chosen(exits, lambda each: each.result, shared) or self.unique(node)
        value = self.typed(result, frame.result_type)
        if frame.returned and frame.result_type.kind == "unknown":
            value = frame.returned._replace(term=result)
        return self.shallow(value, node), references


def chosen(exits: list[Exit], pick: Callable[[Exit], Term | None], shared: int = 0) -> Term | None:
    """What is left by the first exit whose conditions hold, past the `shared` oldest ones."""
    found = None
    for each in reversed(exits):
        if (term := pick(each)) is not None:
            tests = [condition.test for condition in islice(each.path, each.path.length - shared)]
            own = terms.all_of(
                *(t for t in reversed(tests) if not t.args or t.args[0].op != "ensured")
            )
            found = term if found is None else terms.select(own, term, found)
    return found
