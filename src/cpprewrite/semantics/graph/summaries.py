"""Resolves what lowering defers: the results and writes of calls, and what loops carry."""

import re
from collections.abc import Callable
from itertools import islice, product

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Carried, Change, Exit, Loop
from cpprewrite.semantics.graph.calls import RECEIVER
from cpprewrite.semantics.graph.conversions import is_wide
from cpprewrite.semantics.graph.launches import AXES
from cpprewrite.semantics.graph.objects import SEVERAL, Substitution
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.statements import chosen
from cpprewrite.semantics.graph.terms import ONE, UNBOUNDED, ZERO, Leaf, Term, binary, make
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# With more overloads than this, nothing is known of a call.
_MAX_TARGETS = 3
# A function that checks its arguments compares something, or hands them to one that is named so.
_MAY_REFUSE = re.compile(r"_L[ET]\w*\(|(?i:check|ensure|enforce|valid)\w*\(|\bthrow\b|abort\(")
_MAY_CHECK = re.compile(rf"\s[<>]=?\s|[<>]=|{_MAY_REFUSE.pattern}")
_MAX_EXITS = 4
# Or it does nothing but call a few others, which may.
_ONLY_CALLS = re.compile(r"\{(?:\s*(?:return\s)?[\w:.<>(]+\([^;={}]*;){1,4}\s*\}")
_MAX_CHECKER_BYTES = 3_000
# A longer function with a result is a table of settings, which takes seconds to summarise.
_MAX_COMPUTING_BYTES = 8_000
_MAX_DEPTH = 120


class Summaries(dict[Term, Term]):
    """Maps a term to its exact value: as in mathematics, and in the function's own inputs.

    A callee's summary is in terms of its parameters, so it is worked out once and substituted.
    """

    def __init__(self, facts: Facts) -> None:
        self._program = facts.provider(Program)
        self._lists = facts.profile.lists
        self._in_progress: set[Body] = set()
        self._substitutions: dict[tuple[Call, Body, Term | None, bool], Substitution] = {}

    def __missing__(self, term: Term) -> Term:
        if not term.is_deferred:
            return term
        op = term.op
        if op == "fit":
            found = self[term.args[0]]
        elif op == "carried":
            known, self[term] = len(self), term.data.vague
            found = self._carried(term.data)
            # What was resolved meanwhile saw only the stand-in.
            for each in list(islice(reversed(self), len(self) - known)):
                if each.op != "carried" and term in each.roots:
                    del self[each]
        elif op == "result":
            found = self._result(term.data) or self[term.args[0]]
        elif op == "written":
            call, position = term.data
            found = self._written(call, position, term.args[0], term.args[1])
        elif op == "handed":
            found = self._handed(*term.data) or term.args[0]
        elif op == "ensured":
            found = self._ensured(term.data)
        elif op == "compiled":
            # What cannot be followed of a constant expression is a constant all the same.
            found = self[term.args[0]]
            found = found if all(e.op == "template" for e in found.roots) else term.args[1]
        elif op == "total":
            found = _total(term.data, *(self[arg] for arg in term.args))
        else:
            found = objects.rebuilt(term, [self[arg] for arg in term.args])
        self[term] = found = found if found.depth < _MAX_DEPTH else terms.unknown()
        return found

    def _applied(
        self, call: Call, functions: list[Node], summary: Callable[[Body], Term | None]
    ) -> Term | None:
        """One of what the callees give, with the call's arguments in place."""
        found = []
        for function in functions if len(functions) <= _MAX_TARGETS else ():
            callee = self._program.body(function)
            if callee in self._in_progress:
                return None
            self._in_progress.add(callee)
            term = summary(callee)
            term = term and self[term]
            self._in_progress.remove(callee)
            if term is None:
                return None
            found.append(self.substitution(call, callee, term)[term])
        return terms.folded("either", found) if found else None

    def substitution(
        self, call: Call, callee: Body, *needed: Term, made: Term | None = None, renews: bool = True
    ) -> Substitution:
        """The map from the callee's terms into the caller's.

        Only the arguments that are `needed` are resolved.
        """
        given = self._program.binding(call, callee, made)
        roots = {root for term in needed for root in term.roots}
        key = (call, callee, made, renews)
        if key not in self._substitutions:
            self._substitutions[key] = Substitution({}, renews_unknowns=renews)
        found = self._substitutions[key]
        found.update({leaf: self[term] for leaf, term in given.items() if leaf in roots})
        return found

    def _result(self, call: Call) -> Term | None:
        def result(callee: Body) -> Term | None:
            if shapes.function_name(callee.function) == call.name and not callee.function.field(
                "type"
            ):
                return _left_in(callee, callee.this)
            return chosen(callee.exits, lambda each: each.result)

        functions = self._program.targets(call)
        if any(each.end - each.start > _MAX_COMPUTING_BYTES for each in functions):
            is_constant = all("constexpr" in each.flags for each in self._program.callees(call))
            is_constant = is_constant or all(map(self._program.kernels_chosen_by, functions))
            return Term("template", (), Leaf(call.name, node=call.node)) if is_constant else None
        found = self._applied(call, functions, result)
        return None if found and found.op == "unknown" else found

    def _written(self, call: Call, position: int, earlier: Term, vague: Term) -> Term:
        callees = self._program.callees(call)
        spelled = [p.type for s in callees for p in s.parameters[position : position + 1]]
        is_object = vague.data.limit == UNBOUNDED
        is_placeholder = _is_placeholder(self[earlier])
        # Even a constant handle lets a tensor be resized.
        is_handle = is_placeholder and self[earlier].op == "tensor"
        is_read_only = spelled and not is_handle and not any(map(_is_writable, spelled))
        if position != RECEIVER and is_read_only:
            return self[earlier]
        functions = self._program.targets(call)
        if position != RECEIVER and is_object and not is_placeholder:
            functions = [each for each in functions if self._may_write(each, position)]

        def written(callee: Body) -> Term | None:
            leaves = [callee.this] if position == RECEIVER else callee.parameters[position:][:1]
            if not leaves:
                return None
            term = _left_in(callee, leaves[0])
            is_pointer = not is_object and any(each.endswith("*") for each in spelled)
            return objects.element(term, ZERO, vague.data.limit) if is_pointer else term

        # An object that goes out of view is taken to keep its size.
        is_kept = is_object and not (is_placeholder or _is_pointer_to_pointer(call, position))
        return self._applied(call, functions, written) or (self[earlier] if is_kept else vague)

    def _handed(self, call: Call, position: int, index: int) -> Term | None:
        """The 64-bit values that the callee gives one parameter of the function at `position`."""

        def handed(callee: Body) -> Term | None:
            found = []
            for inner, work in product(callee.calls, callee.parameters[position:][:1]):
                places = (at for at, each in enumerate(inner.arguments) if each.term is work)
                given = [self._handed(inner, place, index) for place in places]
                if inner.receiver is work and inner.name == "operator()":
                    given += (e.term for e in inner.arguments[index:][:1] if is_wide(e.limit))
                for term in filter(None, given):
                    is_reached = terms.all_of(*(each.test for each in inner.path))
                    found.append(terms.select(is_reached, term, ZERO))
            return terms.folded("either", found) if found else None

        return self._applied(call, self._program.targets(call), handed)

    def _may_write(self, function: Node, position: int) -> bool:
        """Whether its text may write that parameter. This is cheaper than lowering it."""
        declared = shapes.parameters(function)[position:][:1]
        name = shapes.declared_name(declared[0].field("declarator"))[0] if declared else None
        if name is None:
            return False
        uses = re.finditer(
            rf"\b{name.code}\b((?:(?:\.|->)\w+|\[[^]]*\])*)\s*([-+*/]?=(?!=)|\()", function.code
        )
        is_handed_on = "&" in declared[0].code and "ensor" not in declared[0].code
        if is_handed_on and re.search(rf"[(,]\s*{name.code}\s*[,)]", function.code):
            return True
        return any(
            "=" in use[2] or self._lists("tensors.resizing", use[1].lstrip(".->")) for use in uses
        )

    def _ensured(self, call: Call) -> Term:
        def ensured(callee: Body) -> Term:
            if not callee.exits:
                return ZERO
            path = callee.exits[0].path
            for each in callee.exits:
                path = path.shared_with(each.path)
            tests = [each.test for each in path]
            if 1 < len(callee.exits) <= _MAX_EXITS and _MAY_REFUSE.search(callee.function.code):
                ways = (islice(each.path, each.path.length - path.length) for each in callee.exits)
                tests.append(terms.any_of(*(terms.all_of(*(e.test for e in way)) for way in ways)))
            return terms.all_of(*tests)

        functions = self._program.targets(call) if call.grid is None else []
        is_checker = (
            len(functions) == 1 and functions[0].end - functions[0].start < _MAX_CHECKER_BYTES
        )
        code = functions[0].children[-1].code if is_checker else ""
        if not (_MAY_CHECK.search(code) or _ONLY_CALLS.fullmatch(code)):
            return ONE
        return self._applied(call, functions, ensured) or ONE

    def _carried(self, carried: Carried) -> Term:
        first, changes = self[carried.first], carried.changes
        if not changes:
            return first
        if carried.is_pointer and all(_is_moved(each.operand) for each in changes):
            return make("offset", first, carried.vague)
        if carried.ends and _is_bisected(*carried.ends):
            low, high = carried.ends
            name = terms.unknown(carried.vague.data.name, node=carried.vague.data.node)
            if carried is low.data:
                return make("rising", first, binary("+", self[high.data.first], ONE), ONE, name)
            return make("falling", first, ONE, name)
        # What an earlier round computed is not bound by this round's conditions.
        earlier = _EarlierRound(carried.loop, self)
        kinds = {each.op for each in changes}
        assigned = [earlier[each.operand] for each in changes if each.op == "="]
        start = terms.folded("either", assigned, first)
        taken = [earlier[each.operand] for each in changes if each.op == "-"]
        operands = [earlier[each.operand] for each in changes if each.op in "+*"]
        # Nothing is known of it, but that it is not negative unless one of these can be.
        signs = [start, *operands, *(binary("-", ZERO, each) for each in taken)]
        mixed = make("mixed", carried.vague, *signs)
        if carried.vague in start.roots:
            return mixed
        name = terms.unknown(carried.vague.data.name, node=carried.vague.data.node)
        if "*" in kinds:
            factor = terms.folded("either", operands)
            if carried.bounds and len(changes) == 1 and factor.number == 2 and start.number:
                goal = terms.folded("min", (self[each] for each in carried.bounds))
                return make("rising", start, binary("doubled", goal, start), ONE, name)
            return _total("*", start, factor, mixed) if kinds <= {"*", "="} else mixed
        least = make("falling", start, terms.folded("either", taken), name) if taken else start
        if "+" not in kinds:
            return least
        rises = [each for each in changes if each.op == "+"]
        if carried.bound and len(rises) == 1 and rises[0].loops[-1] is carried.loop:
            last = (
                binary("max", self[carried.bound], start) if "=" in kinds else self[carried.bound]
            )
            most = binary("+", last, operands[0])
        else:
            steps = zip(operands, rises, strict=True)
            most = terms.folded("+", (self._growth(carried, *each) for each in steps), least)
        is_steady = kinds == {"+"} and len(rises) == 1
        return make(
            "rising",
            least,
            most,
            operands[0] if is_steady else terms.folded("min", operands, ONE),
            name,
        )

    def _growth(self, carried: Carried, step: Term, change: Change) -> Term:
        loops = change.loops[change.loops.index(carried.loop) :]
        if len(loops) == 1 and (drained := loops[0].drained) and drained[0] is change.operand:
            return self[drained[1]]
        if any(loop.rounds is None for loop in loops):
            return _total("+", ZERO, step, carried.vague)
        earlier = _EarlierRound(carried.loop, self)
        return terms.folded("*", (earlier[loop.rounds or ONE] for loop in loops), step)


class _EarlierRound:
    """Maps a term to its exact value in some earlier round of a loop."""

    def __init__(self, loop: Loop, exact: Summaries) -> None:
        self._loop, self._exact = loop, exact

    def __getitem__(self, term: Term) -> Term:
        own = [root for root in term.roots if root.op == "carried" and root.data.loop is self._loop]
        own.sort(key=lambda root: root.serial)
        counters = [found for root in own if (found := self._exact[root]).op in terms.VARYING]
        renewed = {
            c: make(c.op, *c.args[:-1], Term("unknown", (), c.args[-1].data)) for c in counters
        }
        return Substitution(renewed)[self._exact[term]]


def _total(op: str, start: Term, each: Term, vague: Term) -> Term:
    """The product or the sum of `start` and any number of values like `each`."""
    axes = [part for part in terms.parts(each) if part.op == "axis"]
    if axes and op == "*":
        tensor, position = axes[0].args[:2]
        return binary("*", start, objects.axis(tensor, binary("either", vague, position), SEVERAL))
    if each.op == "constant" or not any(
        p.op in ("axis", "count", "element") for p in terms.parts(each)
    ):
        return vague if vague.op == "mixed" else binary("max", start, vague)
    return binary(op, start, make("several", each, vague, data=op))


def _is_bisected(low: Term, high: Term) -> bool:
    """Whether a loop only ever moves either end to their midpoint, or one past it."""
    if low.op != "carried" or low.data.loop is not high.data.loop:
        return False
    for end, steps in ((low, (0, 1)), (high, (0, -1))):
        for change in end.data.changes:
            at = (_value(change.result, {low: a, high: b}) for a, b in ((10, 90), (1000, 3000)))
            if change.op != "=" or tuple(at) not in [(50 + n, 2000 + n) for n in steps]:
                return False
    return bool(low.data.changes and high.data.changes)


def _value(term: Term, given: dict[Term, int]) -> int | None:
    """None unless it only adds, subtracts and halves the given terms."""
    if term.op == "fit":
        return _value(term.args[0], given)
    if term.op not in ("+", "-", "/", ">>"):
        return given.get(term, term.number)
    left, right = (_value(arg, given) for arg in term.args)
    return None if left is None or right is None else terms.EVALUATORS[term.op](left, right)


def _left_in(callee: Body, leaf: Term) -> Term:
    def pick(each: Exit) -> Term:
        return each.written.get(leaf, leaf)

    return chosen(callee.exits, pick) or leaf


def _is_moved(pointer: Term) -> bool:
    return pointer.op == "offset"


def _is_placeholder(value: Term) -> bool:
    """Whether it is an empty tensor or a grid of one block, which a callee is there to size."""
    if value.op == "tensor":
        return objects.count(value) is ZERO
    return value.op in ("dim3", "update") and all(objects.field(value, e) is ONE for e in AXES)


def _is_writable(spelled: str) -> bool:
    return spelled.endswith(("&", "*")) and not spelled.startswith("const")


def _is_pointer_to_pointer(call: Call, position: int) -> bool:
    return position != RECEIVER and call.arguments[position].type.pointers > 1
