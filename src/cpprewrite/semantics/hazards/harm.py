"""Whether a value that has wrapped goes on to do harm: what it reaches, and through what."""

from itertools import islice
from typing import NamedTuple

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind
from cpprewrite.semantics.bounds.ceilings import Buffer
from cpprewrite.semantics.bounds.pricing import USUAL_ELEMENT_BYTES
from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Body, Call, Demand, Role, Site, Use
from cpprewrite.semantics.graph.conversions import is_wide
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import words_of
from cpprewrite.syntax import shapes

Source = Site | Term | Call
# Each maps to whether the value that it flows into is at least as large.
Sources = dict[Source, bool]

OFFSET = "is an index, an offset or a length"
TOO_LATE = "is widened to 64 bits too late"
STORED = "is stored as a count or a stride"
LAUNCH = "sizes a launch"
DIVISOR = "divides a real number"
_MONOTONE = frozenset({"+", "*", "<<", "fit", "max", "|"})
_BRANCHING = ("if_statement", "conditional_expression", "case_statement")
_MAX_SOURCES = 200
_MAX_CALLERS = 8


class Harm(NamedTuple):
    """`what` ends a sentence. With `buffers`, the value is only ever an offset into those."""

    what: str
    buffers: tuple[Buffer, ...] = ()
    roles: frozenset[Role] = frozenset()
    element_bytes: int = 0


class Harms:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._program = facts.provider(Program)
        self._assumptions = facts.provider(Assumptions)
        self._sources: dict[Term, Sources] = {}
        self._uses: dict[Body, dict[Source, list[tuple[Use, bool]]]] = {}
        self._harms: dict[Source, Harm | None] = {}

    def sources(self, term: Term) -> Sources:
        """The sites, parameters, counters and calls whose values flow into a term."""
        if term not in self._sources:
            self._sources[term] = {}
            self._sources[term] = self._find_sources(term)
        return self._sources[term]

    def _find_sources(self, term: Term) -> Sources:
        op, args = term.op, term.args
        found: Sources = {}
        if op == "parameter":
            return {term: True}
        if op == "carried":
            found[term] = True
            args = (term.data.first, *(change.result for change in term.data.changes))
        elif op in ("fit", "result") and term.data:
            found[term.data] = True
            args = args[:1] if op == "fit" else ()
        elif op == "written" and args[1].data.limit < terms.UNBOUNDED:
            found[term.data[0]] = True
        elif op in ("element", "axis", "stride", "select"):
            args = args[1:] if op == "select" else args[:1]
        elif (
            (op == "^" and not terms.is_lane_mask(args[1]))
            or op in terms.TESTS
            or (op in ("%", "&") and args[1].op == "constant" and args[1].data >= 0)
        ):
            return found
        is_choice = op in ("select", "either", "carried")
        for position, arg in enumerate(args):
            keeps_size = op in _MONOTONE or is_choice or (op == "-" and not position)
            for source, is_monotone in self.sources(arg).items():
                if len(found) < _MAX_SOURCES:
                    found[source] = found.get(source, True) and is_monotone and keeps_size
        return found

    def uses(self, body: Body, source: Source) -> list[tuple[Use, bool]]:
        if body not in self._uses:
            by_source = self._uses[body] = {}
            for use in body.uses:
                for each, is_monotone in self.sources(use.term).items():
                    by_source.setdefault(each, []).append((use, is_monotone))
        return self._uses[body].get(source, [])

    def of(self, body: Body, source: Source) -> Harm | None:
        if source not in self._harms:
            self._harms[source] = None
            self._harms[source] = self._find_harm(body, source)
        return self._harms[source]

    def as_count(self, body: Body, site: Site) -> Harm | None:
        """A product of a tensor's axes is a count, whatever the field that it goes to is called."""
        is_kept = any(
            use.role is Role.STORED and is_monotone for use, is_monotone in self.uses(body, site)
        )
        if is_kept and sum(part.op == "axis" for part in terms.parts(site.term)) > 1:
            return Harm(STORED)
        return None

    def as_divisor(self, body: Body, site: Site) -> Harm | None:
        """A count that a sum is divided by, as in a mean."""
        divides = any(use.role is Role.DIVISOR for use, _ in self.uses(body, site))
        return Harm(DIVISOR) if divides else None

    def _find_harm(self, body: Body, source: Source) -> Harm | None:
        uses = self.uses(body, source)
        near = [(u, m) for u, m in uses if u.role not in (Role.ARGUMENT, Role.RETURNED)]
        near = [(u, m) for u, m in near if not (u.other and self.fills_array(body, u.other.term))]
        found = [(use, m, what) for use, m in near if (what := self._harm_of(use))]
        roles = frozenset(use.role for use, _, _ in found)
        if found:
            offsets = [
                use for use, is_monotone, _ in found if is_monotone and use.role is Role.OFFSET
            ]
            # An index that is tested before it is used takes values past its buffer.
            is_tested = any(use.role is Role.COMPARED and is_monotone for use, is_monotone in near)
            is_plain = roles <= {Role.OFFSET, Role.WIDENED} and not is_tested
            is_stored = isinstance(source, Site) and source.term.op == "element"
            is_bounded = bool(offsets) and (is_stored or is_plain)
            is_bounded = is_bounded and not self._indexes_more(body, source, offsets)
            what = min(
                (what for _, _, what in found), key=lambda what: (what != TOO_LATE, what != OFFSET)
            )
            return Harm(
                what,
                tuple(dict.fromkeys(map(_buffer, offsets))) if is_bounded else (),
                roles,
                min((_buffer(each).element_bytes for each in offsets), default=0),
            )
        for use, _ in uses:
            if harm := self._elsewhere(body, use):
                return harm
        return None

    def fills_array(self, body: Body, counter: Term) -> bool:
        """Whether each round of the counter's loop indexes a small array, which so bounds it."""
        if counter.op != "carried" or counter.data.is_pointer:
            return False
        offsets = (u for u, m in self.uses(body, counter) if m and u.role is Role.OFFSET)
        return any(
            self._is_small(use)
            and (around := use.node.enclosing(*_BRANCHING, *shapes.LOOPS)) is not None
            and around.kind in shapes.LOOPS
            for use in offsets
        )

    def counts_parts_of_elements(self, body: Body, counter: Term) -> bool:
        """Whether it indexes once it is scaled down, as a position in bits does."""
        offsets = (u for u, _ in self.uses(body, counter) if u.role is Role.OFFSET)
        return any(
            use.term.op in (">>", "/") and use.term.args[0] is counter and not self._is_small(use)
            for use in offsets
        )

    def delimits_offsets(self, body: Body, site: Site) -> bool:
        """Whether it is the start or the end of a loop whose counter indexes a tensor."""
        for use in body.uses:
            counter = use.term.data if use.term.op == "carried" else None
            if use.role is Role.OFFSET and counter and not self._is_small(use):
                ends = filter(None, (counter.first, counter.bound))
                if any(self.sources(each).get(site) for each in ends):
                    return True
        return False

    def _is_small(self, offset: Use) -> bool:
        """Whether it indexes on-chip memory, or an array of a fixed length."""
        assert offset.other
        access = offset.node.parent and offset.node.parent.parent
        if _is_on_chip(offset.other.term) or offset.other.type.name == "array":
            return True
        is_outside = offset.other.term.op in ("field", "unknown")
        if is_outside and access and access.kind == "subscript_expression":
            declared = self._facts.typer.symbols_of(access.children[0])
            return bool(declared) and all("array" in each.flags for each in declared)
        return False

    def _indexes_more(self, body: Body, source: Source, offsets: list[Use]) -> bool:
        """Whether a callee takes it as an offset, while its own buffers see it only in a branch."""
        paths = (body.values[each.node][1] for each in offsets if each.node in body.values)
        if not isinstance(source, Site) or any(path is source.path for path in paths):
            return False
        passed = (u for u, is_monotone in self.uses(body, source) if is_monotone and u.call)
        harms = (self._elsewhere(body, use) for use in passed if use.term.op != "offset")
        return any(harm and Role.OFFSET in harm.roles for harm in harms)

    def _harm_of(self, use: Use) -> str:
        role, other = use.role, use.other
        if role is Role.OFFSET:
            return "" if other and self._is_small(use) else OFFSET
        if role is Role.COMPARED and other:
            if other.term.varies or any(root.op == "carried" for root in other.term.roots):
                return "bounds a thread index or a loop"
            return (
                "is compared with a 64-bit size"
                if is_wide(other.limit) and other.term.op != "constant"
                else ""
            )
        if role is Role.STORED:
            place = use.node.children[0] if use.node.kind == "subscript_expression" else use.node
            is_count = self._assumptions.by_name(shapes.name_of(place)).kind == Kind.COUNT
            return STORED if is_count else ""
        if role is Role.WIDENED:
            is_generic = other is not None and other.term.op != "constant"
            return (
                f"is widened to `{other.term!r}` too late"
                if other and other.term.op == "template"
                else ""
                if is_generic and not use.term.is_deferred
                else TOO_LATE
            )
        return {Role.LENGTH: OFFSET, Role.GRID: LAUNCH, Role.BLOCK: LAUNCH}.get(role, "")

    def _elsewhere(self, body: Body, use: Use) -> Harm | None:
        if use.role is Role.RETURNED:
            return self._returned(body)
        if use.role is Role.STORED and use.node.kind == "field_identifier":
            return self._read_by_makers(body, use.node.code)
        if use.role is not Role.ARGUMENT or use.call is None:
            return None
        call, position = use.call, use.position
        functions = self._program.targets(call)
        for callee in map(self._program.body, functions[:3]):
            for leaf in callee.parameters[position : position + 1]:
                if harm := self.of(callee, leaf):
                    where = (
                        ""
                        if " in `" in harm.what
                        else f" in `{shapes.function_name(callee.function)}`"
                    )
                    return harm._replace(what=harm.what + where, buffers=())
        for symbol in self._program.callees(call)[:1] if not functions else ():
            for parameter in symbol.parameters[position : position + 1]:
                if self._assumptions.by_name(parameter.name).kind == Kind.COUNT:
                    return Harm(f"is the count `{parameter.name}` of `{symbol.name}`")
        if is_wide(call.arguments[position].limit) or self._facts.profile.lists(
            "functions.wide", call.name
        ):
            return Harm(TOO_LATE)
        is_index = use.term.varies or any(root.op == "carried" for root in use.term.roots)
        if is_index and not functions and self._is_chosen_by_caller(call):
            return Harm(f"is an index that `{shapes.callee_name(call.node)}` is given")
        if use.term.op == "fit" and not use.term.varies and self._takes_lengths(call):
            return Harm(f"is a length that `{call.name}` is given")
        return None

    def _takes_lengths(self, call: Call) -> bool:
        """Whether it is out of view, and allocates or is given memory to work on."""
        lists = self._facts.profile.lists
        if self._program.callees(call) or lists("functions.any_width", call.name):
            return False
        pointers = (each.type for each in call.arguments if each.type.pointers)
        return lists("functions.allocating", call.name) or any(t.name != "char" for t in pointers)

    def _is_chosen_by_caller(self, call: Call) -> bool:
        """Whether the function is a parameter, or one of the template."""
        if call.node.kind != "call_expression":
            return False
        function = call.node.children[0]
        variable = self._facts.variable(function)
        declared = self._facts.typer.template_parameter(function)
        return bool(variable and variable.is_parameter) or bool(declared and declared.field("type"))

    def is_unread(self, use: Use) -> bool:
        """Whether it is an argument that no callee mentions. One that mentions none is a stub."""
        functions = (
            self._program.targets(use.call) if use.call and use.role is Role.ARGUMENT else []
        )
        for function in functions:
            names = [
                shapes.declared_name(e.field("declarator"))[0] for e in shapes.parameters(function)
            ]
            text = function.file.text(function.children[-1].start, function.end)
            words = set(words_of(text))
            is_read = [name is not None and name.code in words for name in names]
            if not any(is_read) or is_read[use.position : use.position + 1] != [False]:
                return False
            # A macro can read it.
            body = self._program.body(function)
            if self.uses(body, body.parameters[use.position]) or function.child(
                "field_initializer_list"
            ):
                return False
        return bool(functions)

    def _returned(self, body: Body) -> Harm | None:
        for caller in islice(self._program.callers(body), _MAX_CALLERS):
            if harm := self.of(caller.body, caller.call):
                return harm._replace(buffers=())
        is_count = self._assumptions.by_name(shapes.function_name(body.function)).kind == Kind.COUNT
        return Harm("is returned as a count or an offset") if is_count else None

    def _read_by_makers(self, constructor: Body, member: str) -> Harm | None:
        """What the functions that construct an object do with that member of it."""
        for body, call, _ in islice(self._program.callers(constructor), _MAX_CALLERS):
            for use, _ in self.uses(body, call):
                fields = (e for e in terms.parts(use.term) if e.op == "field")
                if any(e.data[0] == member for e in fields) and (what := self._harm_of(use)):
                    return Harm(what)
        return None

    def only_sizes_a_launch(self, body: Body, site: Site) -> bool:
        """Whether no kernel gets the value, but only a grid that is worked out from it."""
        harms = (
            self._elsewhere(body, use) if use.call and use.role is Role.ARGUMENT else None
            for use, _ in self.uses(body, site)
            if use.role is not Role.GRID
        )
        is_used = bool(self.uses(body, site))
        return is_used and all(harm and harm.roles == {Role.GRID} for harm in harms)

    def is_only(self, body: Body, site: Site, role: Role) -> bool:
        uses = self.uses(body, site)
        return bool(uses) and all(use.role is role for use, _ in uses)

    def upstream(self, site: Site) -> list[Site]:
        """The sites that its value has passed through."""
        given = [site.term]
        if site.bound:
            given += [arg for each in islice(site.path, 2) for arg in each.test.args]
        found = (each for term in given for each in self.sources(term) if isinstance(each, Site))
        return [each for each in found if each is not site and each.demand is not Demand.FLOAT]


def _is_on_chip(pointer: Term) -> bool:
    while pointer.op in ("offset", "store", "bytes", "address", "element", "carried"):
        pointer = pointer.data.first if pointer.op == "carried" else pointer.args[0]
    return pointer.op == "list" or (pointer.op == "buffer" and pointer.data == "on chip")


def _buffer(offset: Use) -> Buffer:
    assert offset.other
    width = offset.other.type.pointee_bytes or USUAL_ELEMENT_BYTES
    return Buffer(objects.extent(offset.other.term), width)
