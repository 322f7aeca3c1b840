"""Lowers loops. What a loop writes becomes one value at its head, for all its rounds."""

import re
from abc import ABC
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Carried, Demand, Loop, Role, Use, Value
from cpprewrite.semantics.graph.conversions import INT_LIMIT, Shared, is_wide
from cpprewrite.semantics.graph.expansion import LOOP_BODY
from cpprewrite.semantics.graph.loop_macros import LoopMacros
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, make
from cpprewrite.semantics.project.symbols import spelled_type
from cpprewrite.semantics.typesys.types import BOOL, Type, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WRITES = frozenset({"assignment_expression", "update_expression", "call_expression"})
_PARTS = ("field_expression", "subscript_expression", "pointer_expression")
_ASSIGNED = re.compile(r"\b(\w++)\)*\s*(?:(?:[-+*/|]|<<)?=(?!=)|\+\+)")
_FOLD = re.compile(r"(?:&&|,) *\.\.\.|\.\.\. *(?:&&|,)")
_JUMPS = frozenset({"break_statement", "continue_statement"})
_LOOPS = frozenset(shapes.LOOPS)
_MAX_UNROLLED = 12


class Loops(LoopMacros, ABC):
    def __init__(self, shared: Shared, function: Node) -> None:
        super().__init__(shared, function)
        # How many have been lowered, those in macros included.
        self.breaks = self.continues = 0

    @contextmanager
    def repeated(self, *regions: Node) -> Iterator[Loop]:
        """For code that runs any number of times: what it writes is carried around it."""
        loop, outer, texts = Loop(), self.loops, []
        for text, (target, keeps_length) in self._written_in(regions).items():
            earlier = self.peek(target) if target.kind != "identifier" else self.value(target).term
            type_ = self.typer.type_of(target)
            vague = self.unknown(shapes.name_of(target), type_, target).term
            carried = Carried(loop, earlier, vague, type_.pointers > 0, keeps_length)
            noted, self.carried = self.carried, {}
            self.body.values.pop(target, None)
            self.put(target, Term("carried", (), carried))
            self.carried = noted
            self.carried.setdefault(text, []).append(carried)
            texts.append(text)
        self.loops = (*outer, loop)
        mark, known = self.state.mark(), len(self.state.written)
        yield loop
        self.state.rewind(mark)
        # A macro or a lambda can write what the loop's text does not show.
        for slot in dict.fromkeys(self.state.written[known:]):
            if slot.limit and slot.node and slot.term.op != "carried":
                self.forget(slot)
        self.loops = outer
        for text in texts:
            self.carried[text].pop()

    def _written_in(self, regions: tuple[Node, ...]) -> dict[str, tuple[Node, bool]]:
        """Each place that they write, and whether only its elements are written."""
        found: dict[str, tuple[Node, bool]] = {}
        if any(LOOP_BODY in region.code for region in regions if self.loop_bodies):
            regions = (*regions, self.loop_bodies[-1])
        writes = [node for region in regions for node in region.find(_WRITES)]
        for write in writes:
            slot = self.state.slots.get(write.children[0].code)
            if slot and slot.term.op == "lambda" and slot.term.args[0].data.node not in regions:
                regions = (*regions, slot.term.args[0].data.node)
                writes += regions[-1].find(_WRITES)
            for target in self._targets(write):
                root = target = whole = shapes.unparenthesized(target)
                while root.kind in _PARTS:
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
                    first, is_kept = found.get(target.code, (target, True))
                    found[target.code] = first, is_kept and target is not whole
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
                slot is not None
                and slot.term.op in ("buffer", "list", "store")
                and type_.kind in ("integer", "parameter")
                and self.limit_of(type_.indirect(-type_.pointers)) is not None
            )
        return not type_.is_floating and (is_whole or not self.is_accessor(type_))

    def _targets(self, write: Node) -> list[Node]:
        if write.kind != "call_expression":
            return [write.children[0]]
        name, receiver = shapes.callee_name(write), shapes.receiver(write)
        if receiver and (name.endswith("_back") or self.lists("tensors.resizing", name)):
            return [receiver]
        found = self._written_by_macro(write, name)
        for position, each in enumerate(shapes.arguments(write)):
            slot = self.state.slots.get(each.code.lstrip("&"))
            is_struct = slot and slot.term.op == "update" and slot.type.name != "dim3"
            if (slot and slot.limit) or (is_struct and self.takes_reference(write, position)):
                found += filter(None, [self.written_through(write, position, each)])
        return found

    def _written_by_macro(self, use: Node, name: str) -> list[Node]:
        found: list[Node] = []
        for macro in self.shared.expansions.definitions(name, use.file.path)[:2]:
            given = dict(
                zip((p.name for p in macro.parameters), shapes.arguments(use), strict=False)
            )
            for word in _ASSIGNED.findall(macro.value):
                slot = self.state.slots.get(given[word].code if word in given else word)
                found += [slot.node] if slot and slot.node and slot.limit else []
        return found

    def loop_statement(self, node: Node) -> None:
        state, body = self.state, node.field("body") or node.children[-1]
        condition, update = node.field("condition"), node.field("update")
        breaks, used = self.breaks, len(self.body.uses)
        with state.scope():
            known = len(self.body.sites)
            if start := node.field("initializer"):
                self.statement(start)
            copy = self._copy_of_counter(start, update) if start and update else None
            if copy:
                del self.body.sites[known:]
            with self.repeated(*filter(None, (condition, update, body))) as loop:
                if node.kind == "do_statement":
                    self._round(body)
                test = self.test(condition) if condition else ONE
                state.assume(test)
                counters = list(self._counters(loop, condition)) if condition else []
                if copy:
                    self.assign(copy[0], self.open(copy[1]), copy[1])
                path = state.path
                checks, comes_round = (
                    ([], True) if node.kind == "do_statement" else self._round(body)
                )
                if update:
                    self.statement(update.children[0] if copy else update)
                state.path = path
                for counter in counters if comes_round else ():
                    self._step(*counter)
                index = condition and self._count(loop, shapes.unparenthesized(condition))
                exponent = condition and self._exponent(loop, shapes.unparenthesized(condition))
            if index and loop.rounds:
                self._assume_for_all(checks, index, loop.rounds, loop)
                if not any(body.find(_JUMPS)):
                    self._fill_arrays(body, self.body.uses[used:], index, loop)
            # A counter that the loop declares is gone after it, and so is what was known of it.
            is_own = start is not None and start.kind == "declaration"
            if (
                node.kind != "do_statement"
                and not is_own
                and test is not ONE
                and self.breaks == breaks
            ):
                if exponent:
                    self.put(*exponent)
                else:
                    state.assume(terms.negation(test))

    def _fill_arrays(self, body: Node, uses: list[Use], counter: Term, loop: Loop) -> None:
        """After `sizes[i] = x.size(i)` for every `i`, each element is known by its index."""
        for role, value, target, *_ in uses:
            if role is not Role.STORED or target.kind != "subscript_expression":
                continue
            array, listed = target.children[0], target.children[-1].children
            write = target.parent if target.parent and target.parent.operator == "=" else None
            statement = write and write.parent
            if not statement or body not in (statement, statement.parent) or len(listed) != 1:
                continue
            is_alone = len(re.findall(rf"\b{re.escape(array.code)}\b", body.code)) == 1
            is_carried = any(_is_carried_by(e, loop) for e in value.roots if e is not counter)
            if is_alone and not is_carried and self.peek(listed[0]) is counter:
                self._fill(array, make("each", counter), value, loop)

    def _fill(self, array: Node, everywhere: Term, value: Term, loop: Loop) -> None:
        earlier = self.peek(array)
        earlier = (
            earlier.data.first if earlier.op == "carried" and earlier.data.loop is loop else earlier
        )
        declared = self.typer.symbols_of(array) if earlier.op == "field" else []
        if earlier.op == "buffer" or any("array" in each.flags for each in declared):
            self.put(array, objects.store(earlier, everywhere, value))

    def _exponent(self, loop: Loop, condition: Node) -> tuple[Node, Term] | None:
        """The counter of `while ((1 << level) < n) ++level`, and the value that it ends at."""
        if condition.kind != "binary_expression" or condition.operator not in ("<", "<="):
            return None
        power = shapes.unparenthesized(condition.children[0])
        name = power.children[-1] if power.operator == "<<" else condition
        counter = next((e for e in self.carried.get(name.code, ()) if e.loop is loop), None)
        if counter is None or [each[:2] for each in counter.changes] != [("+", ONE)]:
            return None
        start, goal = self.peek(power.children[0]), self.peek(condition.children[-1])
        if not start.number or _is_carried_by(goal, loop):
            return None
        goal = binary("+", goal, ONE if condition.operator == "<=" else ZERO)
        last = binary("doublings", goal, start)
        return name, last if counter.first is ZERO else binary("max", counter.first, last)

    def _copy_of_counter(self, start: Node, update: Node) -> tuple[Node, Node] | None:
        """The two names in `for (int i = index; ...; index += step, i = index)`.

        The body sees only the copies that are made while the condition holds.
        """
        declarators = start.fields("declarator") if start.kind == "declaration" else []
        last = update.children[-1]
        if len(declarators) != 1 or update.kind != "comma_expression" or last.operator != "=":
            return None
        first, names = declarators[0].children, [each.code for each in last.children]
        if [each.code for each in first] != names or first[1].kind != "identifier":
            return None
        return last.children[0], first[1]

    def _count(self, loop: Loop, condition: Node) -> Term | None:
        """Notes the rounds of a loop that takes even steps from 0, to 0, or along an array.

        Returns the counter, if it is the number of the round.
        """
        is_bare = condition.kind == "update_expression"
        if not is_bare and condition.operator not in ("<", "!=", ">", ">="):
            return None
        name, end = (condition, None) if is_bare else condition.children[:2]
        name = name.children[0] if name.kind == "update_expression" else name
        counter = next((e for e in self.carried.get(name.code, ()) if e.loop is loop), None)
        if counter is None or len(counter.changes) != 1:
            return None
        op, step, _, _ = counter.changes[0]
        rounds = None
        if counter.is_pointer and end and step.op == "offset" and step.args[1] is ONE:
            rounds = objects.distance(self.peek(end), counter.first)
        elif op == "+" and step is ONE and counter.first is ZERO:
            rounds = counter.bound
        elif op == "+" and step.number and counter.first is ZERO and counter.bound:
            rounds = terms.rounded_up(counter.bound, step)
        elif op == "+" and counter.bound and _is_strided_by_threads(counter.first, step, loop):
            # The first thread has the most rounds.
            rounds = terms.rounded_up(counter.bound, step)
        elif op == "-" and step is not ONE and end and self.peek(end) is ZERO:
            loop.drained = step, counter.first
        elif op == "-" and step is ONE and (end is None or self.peek(end) is ZERO):
            rounds = binary("+", counter.first, ONE if condition.operator == ">=" else ZERO)
        if rounds:
            loop.rounds, loop.is_counted = rounds, True
        return self.peek(name) if rounds and rounds is counter.bound else None

    def _round(self, body: Node) -> tuple[list[Term], bool]:
        """Lowers the body. Gives the checks that every round passes, and whether any goes on.

        The next round can follow a `continue` anywhere in the body.
        """
        mark, breaks, continues = self.state.mark(), self.breaks, self.continues
        self.statement(body)
        end = self.state.rewind(mark)
        if self.continues > continues:
            return [], True
        checks = self.state.checks_on(end.path) if self.breaks == breaks else []
        return checks, end.is_live or not mark.is_live

    def _assume_for_all(self, checks: list[Term], index: Term, rounds: Term, loop: Loop) -> None:
        """After a loop, what it checked holds at each value of `index`."""
        for test in checks:
            others = test.roots - index.roots
            if index.roots <= test.roots and not any(_is_carried_by(e, loop) for e in others):
                self.state.assume(make("every", test, index, rounds), is_check=True)

    def _counters(self, loop: Loop, condition: Node) -> Iterator[tuple[Carried, Node, Node]]:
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
                    name = name.children[0] if name.kind == "update_expression" else name
                    carried = self.carried.get(name.code, [])[-1:]
                    if not carried or carried[0].loop is not loop or carried[0].is_pointer:
                        continue
                    bound = self.body.values.get(other)
                    if is_below and bound and name is side and bound[0].op == "carried":
                        ends = (self.peek(name), bound[0])
                        carried[0].ends = bound[0].data.ends = ends
                    if not is_below:
                        loop.rounds = loop.rounds or binary("+", carried[0].first, ONE)
                    elif bound and not _is_carried_by(bound[0], loop):
                        carried[0].bound = bound[0]
                        carried[0].bounds += self._end_of(loop, name, side, test, bound[0])
                        loop.rounds = loop.rounds or binary("+", bound[0], ONE)
                        if test.operator == "!=":
                            self.state.assume(binary("<", self.peek(name), bound[0]))
                        yield carried[0], name, other

    def _end_of(self, loop: Loop, counter: Node, side: Node, test: Node, bound: Term) -> list[Term]:
        """The least value that fails `counter < bound` or `counter * factor <= bound`, if known."""
        bound = binary("+", bound, ONE) if test.operator in ("<=", ">=") else bound
        if counter is side:
            return [bound]
        others = [each for each in side.children if not each.contains(counter)]
        factor = self.peek(others[0]) if side.operator == "*" and others else None
        return (
            [terms.rounded_up(bound, factor)] if factor and not _is_carried_by(factor, loop) else []
        )

    def _step(self, carried: Carried, name: Node, bound: Node) -> None:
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

    def do_statement(self, node: Node) -> None:
        body, condition = node.children[0], shapes.unparenthesized(node.children[-1])
        if condition.code in ("0", "false") and not any(body.find(_JUMPS)):
            self.statement(body)
        else:
            self.loop_statement(node)

    def range_loop(self, node: Node) -> None:
        body, items = node.children[-1], node.field("right")
        if not node.file.data.startswith(b"for", node.start) and self.loop_macro(node):
            return
        declarator = node.field("declarator")
        name, marks = shapes.declared_name(declarator)
        if not (name and items):
            with self.state.scope(), self.repeated(body):
                self.bindings(declarator or node, items)
                self.statement(body)
            return
        spelled = spelled_type(node, marks)
        is_deduced = "auto" in words_of(spelled)
        type_ = self.typer.type_of(name) if is_deduced else self.typer.resolve(spelled, node)
        is_listed = items.kind == "initializer_list" and len(items.children) <= _MAX_UNROLLED
        if is_listed and not any(body.find(_JUMPS | _LOOPS)):
            self._unrolled(name, None if is_deduced else type_, items.children, body)
            return
        is_counted = self.lists("functions.ranges", shapes.callee_name(items))
        ends = [self.value(each) for each in shapes.arguments(items)] if is_counted else []
        sequence = ends[-1] if ends else self.value(items)
        index = self.unique(node)
        with self.state.scope(), self.repeated(body) as loop:
            if ends and sequence.limit:
                first, loop.rounds = ends[0].term if ends[1:] else ZERO, sequence.term
                loop.is_counted = first is ZERO
                index = make("rising", first, loop.rounds, ONE, terms.unknown(name.code, node=name))
                self.state.assume(binary("<", index, loop.rounds))
                element = sequence._replace(term=index)
            else:
                is_bulk = sequence.type.name == "vector" and self.is_bulk(sequence.type, items)
                if is_bulk or sequence.term.op == "buffer":
                    loop.rounds, loop.is_counted = objects.length(sequence.term, is_bulk), True
                element = self.element(sequence, index, self.typer.element_type(items), items)
            value = self.convert(element, type_, name)
            self.bind(name, Slot(value.term, value.type, value.limit, name))
            checks, _ = self._round(body)
        if loop.is_counted or not ends:
            rounds = loop.rounds or objects.length(sequence.term)
            self._assume_for_all(checks, index, rounds, loop)
        for term, _ in self.body.held[name][1:] if marks == "&" and value.limit else ():
            self.put(items, objects.store(self.peek(items), self.unique(node), term))

    def fold(self, node: Node) -> Value:
        """`(test(items) && ...)` and `(check(items), ...)` are loops over the parameter pack."""
        last = shapes.parameters(self.body.function)[-1:]
        name = shapes.declared_name(last[0].field("declarator"))[0] if last else None
        slot = self.state.slots.get(name.code) if name and "..." in last[0].code else None
        operator = _FOLD.search(node.code)
        if not (name and slot and operator and len(node.children) == 1):
            return self._other(node)
        self.body.pack = pack = self.body.pack or Term("parameter", (), slot.term.data)
        index, rounds = self.unique(node), objects.length(pack)
        with self.state.scope(), self.repeated(node) as loop:
            self.state.declare(name.code, replace(slot, term=objects.element(pack, index)))
            mark = self.state.mark()
            test = terms.truth(self.value(node.children[0]).term)
            checks = self.state.checks_on(self.state.rewind(mark).path)
        if operator[0].strip(". ") == "&&":
            return Value(terms.truth(make("every", test, index, rounds)), BOOL, ONE)
        self._assume_for_all(checks, index, rounds, loop)
        return Value(self.unique(node))

    def _unrolled(self, name: Node, type_: Type | None, items: list[Node], body: Node) -> None:
        """Lowers the body once for each item, so that a check in it holds for them all."""
        values = [self.value(each) for each in items]
        for value in values:
            with self.state.scope(), self.lowered_again():
                item = self.convert(value, type_, name) if type_ else value
                self.bind(name, Slot(item.term, item.type, item.limit, name))
                self.statement(body)

    @contextmanager
    def lowered_again(self) -> Iterator[None]:
        """For code that is lowered several times: a node stands for its values at all of them."""
        known, self.body.values = self.body.values, {}
        yield
        for node, (term, path) in self.body.values.items():
            first, earlier = known.get(node, (term, path))
            known[node] = binary("either", first, term), path.shared_with(earlier)
        self.body.values = known

    def unknown_loop_macro(self, node: Node) -> None:
        """`FOR_EACH(i, n) { ... }` reads as the definition of a function."""
        declarator, body = node.field("declarator"), node.children[-1]
        macros = self.shared.expansions.definitions(shapes.function_name(node), node.file.path)
        if not (macros and declarator and self.with_body(macros[0], declarator, body)):
            with self.repeated(body):
                self.statement(body)


def _is_strided_by_threads(first: Term, step: Term, loop: Loop) -> bool:
    """Whether a counter starts at a thread's number in its block, and takes even steps."""
    is_thread = first.op == "index" and first.data.startswith("thread")
    return is_thread and not step.varies and not _is_carried_by(step, loop)


def _is_carried_by(term: Term, loop: Loop) -> bool:
    return any(root.op == "carried" and root.data.loop is loop for root in term.roots)
