"""Lowers a function's statements into SSA form: branches merge, and loops carry variables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Carried, Demand, Exit, Loop, Role, Value
from cpprewrite.semantics.graph.calls import Calls
from cpprewrite.semantics.graph.conversions import INT_LIMIT, Shared, ceiling_of, is_wide
from cpprewrite.semantics.graph.expansion import LOOP_BODY
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import ONE, Leaf, Term, binary, constant, make
from cpprewrite.semantics.project.symbols import Parameter, Symbol, spelled_type
from cpprewrite.semantics.typesys.scopes import macro_loop_arguments
from cpprewrite.semantics.typesys.types import UNKNOWN, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITES = frozenset({"assignment_expression", "update_expression", "call_expression"})
_BREAKS = frozenset({"break_statement"})
_JUMPS = frozenset({"break_statement", "continue_statement"})
_IGNORED = frozenset(
    {"alias_declaration", "type_definition", "using_declaration", "static_assert_declaration"}
    | {"namespace_alias_definition", "enum_specifier", "gnu_asm_expression", *shapes.CLASSES}
)
_GRID_STRIDE_LOOP = (
    "for (TYPE i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)"
)
# No kernel has more shared memory.
_ON_CHIP_BYTES = constant(2**18)
# For one function. Macros and lambdas that use each other can double the work at every level.
_MAX_EXPANSIONS = 400


def lower(shared: Shared, function: Node) -> Body:
    """Of a function's definition, or of a declaration outside any function."""
    return _Lowering(shared, function).lower()


def constant_value(shared: Shared, expression: Node) -> Value:
    return _Lowering(shared, expression).value(expression)


class _Lowering(Calls):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        self._expansions_left = _MAX_EXPANSIONS
        self._exits, self._result_type = self.body.exits, UNKNOWN
        self._passed: list[tuple[Term, Slot]] = [(self.body.this, self.this)]
        self._loop_bodies: list[Node] = []
        self._statements: dict[str, Callable[[Node], Value | None]] = {
            "compound_statement": self._block,
            "expression_statement": self._sequence_of,
            "init_statement": self._sequence_of,
            "else_clause": self._sequence_of,
            "attributed_statement": lambda node: self.statement(node.children[-1]),
            "preproc_else": self._sequence_of,
            "declaration": self._declaration,
            "if_statement": self._if,
            "preproc_if": self._variants,
            "preproc_elif": self._variants,
            "for_statement": self._loop,
            "while_statement": self._loop,
            "do_statement": self._do,
            "for_range_loop": self._range_loop,
            "switch_statement": self._switch,
            "try_statement": self._try,
            "labeled_statement": self._label,
            "function_definition": self._unknown_loop_macro,
            "return_statement": self._return,
            **dict.fromkeys(("throw_statement", "goto_statement", *_JUMPS), self._leave),
        }

    def lower(self) -> Body:
        function = self.body.function
        if function.kind != "function_definition":
            self._declaration(function)
            return self.body
        for parameter in shapes.parameters(function):
            slot = self._parameter(parameter, "parameter")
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
        self._result_type = self.typer.return_type(function)
        if block := function.field("body"):
            self.statement(block)
        self._exit(None)
        return self.body

    def _parameter(self, declaration: Node, op: str, given: Value | None = None) -> Slot:
        name, marks = shapes.declared_name(declaration.field("declarator"))
        spelled = spelled_type(declaration, marks)
        type_ = self.typer.resolve(spelled or "?", declaration)
        limit = self.limit_of(type_)
        term = Term(op, (), Leaf(name.code if name else "", ceiling_of(limit), name))
        value = given or Value(term, type_, limit)
        if name and not value.limit and self._is_on_chip(declaration, name):
            value = value._replace(term=self._on_chip(name))
        slot = Slot(value.term, value.type, value.limit, name, spelled.startswith("const"))
        if default := declaration.field("default_value"):
            self.convert(self.open(default), type_, default)
        if name:
            self._bind(name, slot)
        return slot

    def _bind(self, name: Node, slot: Slot) -> None:
        self.state.declare(name.code, slot)
        self.record(slot, slot.term)
        self.declared_bound(Value(slot.term), name.code)

    def statement(self, node: Node) -> Value | None:
        """The value of an expression, or of the one that ends a block."""
        if rule := self._statements.get(node.kind):
            return rule(node)
        if node.kind == "identifier" and node.code == LOOP_BODY and self._loop_bodies:
            body = self._loop_bodies.pop()
            self.statement(body)
            self._loop_bodies.append(body)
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

    def _declaration(self, node: Node) -> Value | None:
        found = None
        for declarator in node.fields("declarator"):
            name, marks = shapes.declared_name(declarator)
            given = declarator.field("value") or node.field("value") or node.field("default_value")
            if name is None:
                self._bindings(declarator, given)
            elif not marks.endswith("("):
                spelled = spelled_type(node, marks)
                found = self._initial(node, declarator, name, spelled, given)
                slot = Slot(found.term, found.type, found.limit, name, spelled.startswith("const"))
                aliased = self.state.slots.get(given.code) if given and marks == "&" else None
                twin = (
                    self.state.slots.get(name.code)
                    if node.parent and node.parent.kind in shapes.BRANCHES
                    else None
                )
                if aliased and not slot.is_const:
                    self.state.declare(name.code, aliased)
                elif twin and twin.node and twin.node.enclosing(*shapes.BRANCHES):
                    self.record(slot, slot.term)
                    self.state.write(twin, slot.term)
                else:
                    self._bind(name, slot)
        return found

    def _bindings(self, declarator: Node, given: Node | None) -> None:
        if given:
            self.value(given)
        for name in declarator.children[0].walk() if declarator.children else ():
            if name.kind == "identifier":
                value = self.unknown(name.code, self.typer.type_of(name), name)
                self._bind(name, Slot(value.term, value.type, value.limit, name))

    def _initial(
        self, node: Node, declarator: Node, name: Node, spelled: str, given: Node | None
    ) -> Value:
        is_deduced = "auto" in words_of(spelled)
        type_ = UNKNOWN if is_deduced else self.typer.resolve(spelled or "?", node)
        array = (
            declarator.children[0] if given and declarator.kind == "init_declarator" else declarator
        )
        if self._is_on_chip(node, name) and (
            array.kind == "array_declarator" or not type_.is_integer
        ):
            return Value(self._on_chip(name), type_)
        if array.kind == "array_declarator" and not (given and given.children):
            sizes = [self.value(n) for n in array.walk() if n.role == "size"]
            length = terms.folded("*", (size.term for size in sizes), ONE)
            return Value(
                make("buffer", length, terms.unknown(name.code, node=name), data="on chip"), type_
            )
        if given is None:
            if type_.name == "dim3" and not type_.pointers:
                return Value(objects.dim3(), type_)
            return self.unknown(name.code, type_, name)
        if given.kind == "lambda_expression" and self._is_only_called(name):
            return Value(make("lambda", self.unique(given)))
        if given.kind in ("argument_list", "initializer_list") and not is_deduced:
            value = self.construct(type_, given)
        else:
            value = self.open(
                given.children[0] if given.kind == "argument_list" and given.children else given
            )
            self.declared_bound(value, name.code)
            value = self.convert(value, type_, given)
        leaf = value.term.args[0] if value.term.op == "fit" else value.term
        if leaf.op == "unknown" and not leaf.data.name:
            leaf.data = leaf.data._replace(name=name.code)
        if "constexpr" in node.code.partition("=")[0] and any(
            root.op != "template" for root in value.term.roots
        ):
            return value._replace(term=Term("template", (), Leaf(name.code, node=name)))
        return value

    def _on_chip(self, name: Node) -> Term:
        return make("buffer", _ON_CHIP_BYTES, terms.unknown(name.code, node=name), data="on chip")

    def _is_on_chip(self, declaration: Node, name: Node) -> bool:
        file, start = name.file, declaration.start
        # A leading attribute macro is masked, and so is outside the node.
        start = max(file.code.rfind(mark, max(start - 80, 0), start) for mark in "\n;{(,")
        text = file.text(max(start, 0), name.start) if start >= 0 else ""
        return any(self.lists("execution.on_chip", word) for word in words_of(text))

    def _is_only_called(self, name: Node) -> bool:
        variable = self.facts.variable(name)
        uses = variable.uses if variable else []
        return 0 < len(uses) <= 8 and all(use.role == "function" for use in uses)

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

    @contextmanager
    def _repeated(self, *regions: Node) -> Iterator[Loop]:
        """For code that runs any number of times: what it writes is carried around it."""
        loop, outer, texts = Loop(), self.loops, []
        for text, target in self._written_in(regions).items():
            earlier = self.peek(target) if target.kind != "identifier" else self.value(target).term
            type_ = self.typer.type_of(target)
            vague = self.unknown(shapes.name_of(target), type_, target).term
            carried = Carried(loop, earlier, vague, type_.pointers > 0)
            noted, self.carried = self.carried, {}
            self.body.values.pop(target, None)
            self.put(target, Term("carried", (), carried))
            self.carried = noted
            self.carried.setdefault(text, []).append(carried)
            texts.append(text)
        self.loops = (*outer, loop)
        mark = self.state.mark()
        yield loop
        self.state.rewind(mark)
        self.loops = outer
        for text in texts:
            self.carried[text].pop()

    def _written_in(self, regions: tuple[Node, ...]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        if any(LOOP_BODY in region.code for region in regions if self._loop_bodies):
            regions = (*regions, self._loop_bodies[-1])
        for write in (node for region in regions for node in region.find(_WRITES)):
            for target in self._targets(write):
                root = target = shapes.unparenthesized(target)
                while root.kind in (
                    "field_expression",
                    "subscript_expression",
                    "pointer_expression",
                ):
                    if root.kind != "field_expression":
                        target = shapes.unparenthesized(root.children[0])
                    root = shapes.unparenthesized(root.children[0])
                variable = self.facts.variable(root)
                is_inner = variable and any(r.contains(variable.node) for r in regions)
                if (
                    root.kind in ("identifier", "this")
                    and not is_inner
                    and self._is_tracked(target, write)
                ):
                    found.setdefault(target.code, target)
        return found

    def _is_tracked(self, target: Node, write: Node) -> bool:
        """A store through a pointer leaves the pointer as it is."""
        slot = self.state.slots.get(target.code)
        type_ = slot.type if slot else self.typer.type_of(target)
        is_whole = (
            write.kind != "call_expression" and shapes.unparenthesized(write.children[0]) is target
        )
        if type_.pointers and not is_whole:
            return (
                type_.kind == "integer"
                and slot is not None
                and slot.term.op in ("buffer", "list", "store")
            )
        return not type_.is_floating

    def _targets(self, write: Node) -> list[Node]:
        if write.kind != "call_expression":
            return [write.children[0]]
        name, receiver = shapes.callee_name(write), shapes.receiver(write)
        if receiver and (name.endswith("_back") or self.lists("tensors.resizing", name)):
            return [receiver]
        found = []
        for position, each in enumerate(shapes.arguments(write)):
            is_address = each.kind == "pointer_expression" and each.operator == "&"
            target = each.children[0] if is_address else each
            slot = self.state.slots.get(target.code)
            if (
                slot
                and slot.limit
                and self.may_write(write, position, target, is_address=is_address)
            ):
                found.append(target)
        return found

    def _loop(self, node: Node) -> None:
        state, body = self.state, node.field("body") or node.children[-1]
        condition, update = node.field("condition"), node.field("update")
        with state.scope():
            if start := node.field("initializer"):
                self.statement(start)
            with self._repeated(*filter(None, (condition, update, body))) as loop:
                if node.kind == "do_statement":
                    self._round(body)
                test = self.test(condition) if condition else ONE
                state.assume(test)
                counters = list(self._counters(loop, condition)) if condition else []
                path = state.path
                if node.kind != "do_statement":
                    self._round(body)
                if update:
                    self.statement(update)
                state.path = path
                for counter in counters:
                    self._step(*counter)
            # A counter that the loop declares is gone after it, and so is what was known of it.
            is_own = start is not None and start.kind == "declaration"
            if (
                node.kind != "do_statement"
                and not is_own
                and test is not ONE
                and not any(body.find(_BREAKS))
            ):
                state.assume(terms.negation(test))

    def _round(self, body: Node) -> None:
        """The next round can follow a `continue` anywhere in the body."""
        mark = self.state.mark()
        self.statement(body)
        self.state.rewind(mark)

    def _counters(self, loop: Loop, condition: Node) -> Iterator[tuple[Carried, Node, Node, str]]:
        """The variables that the condition keeps on one side of a bound."""
        test = shapes.unparenthesized(condition)
        if test.operator in ("&&", "and"):
            for side in test.children:
                yield from self._counters(loop, side)
        elif test.operator in shapes.COMPARISONS and test.kind == "binary_expression":
            for side, other in (test.children, test.children[::-1]):
                is_below = test.operator == "!=" or ("<" in test.operator) == (side.role == "left")
                for name in [side, *(side.children if side.operator in ("+", "*") else ())]:
                    name = shapes.unparenthesized(name)
                    carried = self.carried.get(name.code, [])[-1:]
                    if not carried or carried[0].loop is not loop:
                        continue
                    if not is_below:
                        loop.rounds = loop.rounds or binary("+", carried[0].first, ONE)
                    elif (bound := self.body.values.get(other)) and not _is_carried_by(
                        bound[0], loop
                    ):
                        carried[0].bound = bound[0]
                        loop.rounds = loop.rounds or binary("+", bound[0], ONE)
                        if test.operator == "!=":
                            self.state.assume(binary("<", self.peek(name), bound[0]))
                        yield carried[0], name, other, test.operator

    def _step(self, carried: Carried, name: Node, bound: Node, op: str) -> None:
        """The counter's last step takes it to its bound, or past."""
        slot = self.state.slots.get(name.code)
        steps = [change.operand for change in carried.changes if change.op == "+"]
        if slot is None or slot.limit is None or is_wide(slot.limit) or not steps:
            return
        if slot.limit.op == "constant" and slot.limit.data < INT_LIMIT.data:
            return
        limit = self.limit_of(self.typer.type_of(shapes.unparenthesized(bound)))
        if is_wide(limit) or any(step.op != "constant" for step in steps):
            last = binary("+", self.peek(name), terms.folded("max", steps))
            site = self.site(Demand.STEP, name, last, slot.limit)
            site.bound, site.counter = (bound, Value(self.peek(bound), limit=limit)), slot.node

    def _do(self, node: Node) -> None:
        body, condition = node.children[0], shapes.unparenthesized(node.children[-1])
        if condition.code in ("0", "false") and not any(body.find(_JUMPS)):
            self.statement(body)
        else:
            self._loop(node)

    def _range_loop(self, node: Node) -> None:
        body, items = node.children[-1], node.field("right")
        if not node.file.data.startswith(b"for", node.start) and self._loop_macro(node):
            return
        sequence = self.value(items) if items else Value(self.unique(node))
        with self.state.scope(), self._repeated(body):
            declarator = node.field("declarator")
            name, marks = shapes.declared_name(declarator)
            if name and items:
                element = self.element(
                    sequence, self.unique(node), self.typer.element_type(items), items
                )
                spelled = spelled_type(node, marks)
                type_ = (
                    self.typer.type_of(name)
                    if "auto" in words_of(spelled)
                    else self.typer.resolve(spelled, node)
                )
                value = self.convert(element, type_, name)
                self._bind(name, Slot(value.term, value.type, value.limit, name))
            elif declarator:
                self._bindings(declarator, None)
            self.statement(body)

    def _loop_macro(self, node: Node) -> bool:
        """One that the profile lists, but the project does not define, strides over the grid."""
        name = words_of(node.file.text(node.start, min(node.start + 200, node.end)))[0]
        macros = self.shared.expansions.definitions(name, node.file.path)
        if macros and self._with_body(macros[0], node, node.children[-1]):
            return True
        names = ("i", "n", "TYPE")[: min(len(macro_loop_arguments(node)), 3)]
        text = _GRID_STRIDE_LOOP if "TYPE" in names else _GRID_STRIDE_LOOP.replace("TYPE", "int")
        parameters = tuple(Parameter("", each, False) for each in names)
        usual = Symbol(
            name, "macro", "", 0, 0, value=text, parameters=parameters, flags=("function",)
        )
        return self._with_body(usual, node, node.children[-1])

    def _unknown_loop_macro(self, node: Node) -> None:
        """`FOR_EACH(i, n) { ... }` reads as the definition of a function."""
        declarator, body = node.field("declarator"), node.children[-1]
        macros = self.shared.expansions.definitions(shapes.function_name(node), node.file.path)
        if not (macros and declarator and self._with_body(macros[0], declarator, body)):
            with self._repeated(body):
                self.statement(body)

    def _with_body(self, macro: Symbol, use: Node, body: Node) -> bool:
        block = self.shared.expansions.expand(macro, use, LOOP_BODY)
        if block:
            self._loop_bodies.append(body)
            self.statement(block)
            self._loop_bodies.pop()
        return block is not None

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
            self.value(node.children[0])
            self._any_of(node.children[-1].children, node.children[-1])

    def _try(self, node: Node) -> None:
        self._any_of([child.field("body") or child for child in node.children], node)

    def _any_of(self, branches: list[Node], region: Node) -> None:
        with self._repeated(region) as loop:
            loop.rounds = ONE
            for branch in branches:
                mark = self.state.mark()
                self.state.assume(self.unique(branch))
                (self._sequence_of if branch.kind == "case_statement" else self.statement)(branch)
                self.state.rewind(mark)

    def _label(self, node: Node) -> None:
        """A `goto` can come from anywhere."""
        self.state.path, self.state.is_live = self.body.entry, True
        for slot in self.state.slots.values():
            if (
                slot.limit
                and not slot.is_const
                and slot.node
                and (v := self.facts.variable(slot.node))
                and v.writes
            ):
                self.state.write(slot, self.unknown(slot.node.code, slot.type, slot.node).term)
        for statement in node.children[1:]:
            self.statement(statement)

    def _leave(self, node: Node) -> None:
        self.state.is_live = False

    def _return(self, node: Node) -> None:
        value = None
        for given in node.children[:1]:
            if given.kind == "initializer_list":
                value = self.construct(self._result_type, given)
            else:
                value = self.convert(self.open(given), self._result_type, given)
            self.use(Role.RETURNED if self._exits is self.body.exits else Role.STORED, value, node)
        self._exit(value)

    def _exit(self, value: Value | None) -> None:
        if self.state.is_live:
            written = {leaf: slot.term for leaf, slot in self._passed if slot.term is not leaf}
            self._exits.append(Exit(self.state.path, value.term if value else None, written))
        self.state.is_live = False

    def function_value(self, node: Node) -> Value:
        """A lambda that is handed on. One with no parameters is a block that a macro runs."""
        if shapes.parameters(node):
            with self._repeated(node.children[-1]):
                self._lambda(node, None)
        else:
            state, mark, test = self.state, self.state.mark(), terms.truth(self.unique(node))
            self._lambda(node, None)
            state.merge(test, state.rewind(mark), state.rewind(mark))
        return Value(self.unique(node))

    def inlined(self, function: Node, given: list[Node]) -> Value:
        self._expansions_left -= 1
        values = [self.argument(each) for each in given]
        if self._expansions_left < 0:
            return Value(self.unique(function))
        return self._lambda(function, values)

    def _lambda(self, node: Node, given: list[Value] | None) -> Value:
        state, outer = self.state, (self._exits, self._result_type)
        path, is_live, type_ = state.path, state.is_live, self.typer.return_type(node)
        exits: list[Exit] = []
        self._exits, self._result_type = exits, type_
        with state.scope():
            for capture in node.children[0].children:
                if capture.kind == "lambda_capture_initializer":
                    value = self.value(capture.children[-1])
                    self._bind(
                        capture.children[0],
                        Slot(value.term, value.type, value.limit, capture.children[0]),
                    )
            for position, parameter in enumerate(shapes.parameters(node)):
                self._parameter(
                    parameter,
                    "unknown",
                    given[position] if given and position < len(given) else None,
                )
            self.statement(node.children[-1])
        self._exits, self._result_type = outer
        state.path, state.is_live = path, is_live
        result = chosen(exits, lambda each: each.result, path.length)
        return self.shallow(self.typed(result or self.unique(node), type_), node)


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


def _is_carried_by(term: Term, loop: Loop) -> bool:
    return any(root.op == "carried" and root.data.loop is loop for root in term.roots)
