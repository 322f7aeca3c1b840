"""Lowers calls and constructions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.assignments import TUPLES
from cpprewrite.semantics.graph.body import Call, Condition, Demand, Path, Role, Use, Value
from cpprewrite.semantics.graph.conversions import DIM3, INT_LIMIT, UINT_LIMIT, WIDE_LIMIT, is_wide
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.functors import narrow_parameters
from cpprewrite.semantics.graph.library import Library
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import Term, binary, constant, make
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.typer import INDEX_TYPE, SEQUENCES
from cpprewrite.semantics.typesys.types import BOOL, INT64, UNKNOWN, Type, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# The position of the object that a method is called on.
RECEIVER = -1
_WRITABLE = frozenset({"identifier", "field_expression", "pointer_expression"})
_FUNCTIONAL_CAST = re.compile(r"\w+\(\s*(\w+)\s*\)")
_INTEGER_ALIAS = re.compile(r"using\s+(\w+)\s*=\s*(?:std::)?(?:u?int(?:\d\d_t)?|unsigned)\b")
_CHOSEN_ALIAS = re.compile(r"using\s+(\w+)\s*=\s*(?:typename\s+)?std::conditional")
_DECLTYPE = re.compile(r"decltype\((\w+)\)")
_BRANCHING = ("if_statement", "else_clause")
_QUANTIFIERS = ("all_of", "any_of", "none_of")
_ARRAYS = ("list", "store")


class Calls(Library, ABC):
    @abstractmethod
    def inlined(self, function: Node, given: list[Node]) -> Value: ...

    @abstractmethod
    def called_back(self, function: Node, given: Sequence[Value | None], test: Term) -> None: ...

    @abstractmethod
    def result_for(self, function: Node, given: Value) -> Value: ...

    @abstractmethod
    def launch(self, node: Node, name: str, given: list[Node]) -> Value | None: ...

    def call(self, node: Node) -> Value:
        function, given = shapes.unparenthesized(node.children[0]), shapes.arguments(node)
        name = shapes.name_of(function)
        if len(node.children) == 3:
            return self.launch(node, name, given) or self._plain(node, name, None)
        if made := self.typer.forwarded_class(node):
            return self._forwarded(node, made)
        if function.kind == "field_expression":
            receiver = function.children[0]
            holder = self.value(receiver)
            found = self.method(node, name, receiver, holder)
            return self._with_rest(found, given) if found else self._plain(node, name, holder)
        if function.kind == "lambda_expression":
            return self.inlined(function, given)
        if slot := self.state.slots.get(function.code):
            if slot.term.op == "lambda":
                return self.inlined(slot.term.args[0].data.node, given)
            return self._applied(node, self.value(function))
        cast, macros = self.typer.as_cast(node), self.shared.expansions.definitions
        if cast and not self.typer.callees(node).symbols and not macros(name, node.file.path):
            return self.cast(node, cast.operand)
        return self._named(node, name, given) if name else self._applied(node, self.value(function))

    def _forwarded(self, node: Node, made: Type) -> Value:
        """A construction by `make_unique` or `emplace_back`, whose container then has changed."""
        found = self._plain(node, made.name, Value(self.unique(node), made))
        if container := shapes.receiver(node):
            self.value(container)
            self.put(container, self.unique(container))
        return found

    def _named(self, node: Node, name: str, given: list[Node]) -> Value:
        if name == "dim3":
            return self.construct(DIM3, node.children[-1])
        is_plain = node.children[0].kind == "identifier"
        macros = self.shared.expansions.definitions(name, node.file.path) if is_plain else []
        if found := self.checked(node, name, macros):
            return found
        if found := self.function(node, name):
            return self._with_rest(found, given)
        if self.lists("operators.dispatchers", name) and given:
            return self._plain(node, given[0].code, None, given[1:])
        if found := self.launch(node, name, given):
            return found
        if self.lists("functions.chunking", name) and (found := self._chunks(given)):
            return found
        if name in _QUANTIFIERS and (found := self._quantified(name, given)):
            return found
        if self.lists("operators.index_dispatchers", name) and given:
            return self._index_dispatch(node, name, given)
        has_lambda = any(shapes.unparenthesized(e).kind == "lambda_expression" for e in given)
        if macros and not has_lambda and (found := self.expanded(macros, node)):
            return found
        if macros and (found := self.checked(node, name, [])):
            return found
        if name.removeprefix("make_") in TUPLES and given and not self.is_projects(node):
            items = [self.argument(each) for each in given]
            made = Type("tuple", "class", arguments=tuple(each.type for each in items))
            return self.shallow(Value(objects.sequence(*(e.term for e in items)), made), node)
        if name in SEQUENCES or self.lists("sizes.shape_types", name):
            return self.construct(self.typer.type_of(node), node.children[-1])
        if macros and has_lambda:
            self._record_instances(macros, node)
        outer = self.dispatched_bytes
        texts = [name, *(each.value for each in macros)] if has_lambda else []
        if any(self.lists("operators.type_dispatchers", w) for e in texts for w in words_of(e)):
            texts += (e.code for e in given if e.kind in ("identifier", "qualified_identifier"))
            self.dispatched_bytes = self.size_of_type_named(" ".join(texts))
        found = self._plain(node, name, None)
        self.dispatched_bytes = outer
        is_rounding = self.lists("functions.dividing", name) or self.lists(
            "functions.rounding", name
        )
        if is_rounding and len(given) == 2:
            return self._rounded(found, name)
        return found

    def _record_instances(self, macros: list[Symbol], use: Node) -> None:
        """Records a lambda's calls and casts that take an integer type which the macro chooses.

        The lambda is lowered where it is written too, since fixes need the values of its nodes.
        """
        aliases = {name for each in macros for name in _INTEGER_ALIAS.findall(each.value)}
        aliases.update(_CHOSEN_ALIAS.findall(use.code))
        if not any(re.search(rf"[<,]\s*{name}\s*[,>]", use.code) for name in aliases):
            return
        body, mark = self.body, self.state.mark()
        sites, uses, calls = len(body.sites), len(body.uses), len(body.calls)
        self.expanded(macros, use)
        self.state.rewind(mark)
        del body.uses[uses:]
        body.sites[sites:] = [
            site
            for site in body.sites[sites:]
            if site.demand is Demand.CONVERSION
            and self.shared.flow.destination(site.node).type.name in aliases
        ]
        body.calls[calls:] = [
            call
            for call in body.calls[calls:]
            if call.template
            and aliases.intersection(e.code for e in shapes.template_arguments(call.node))
        ]

    def _index_dispatch(self, node: Node, name: str, given: list[Node]) -> Value:
        """Each call that takes the macro's `index_t` is also made at 32 bits, under its test."""
        choice, test = shapes.unparenthesized(given[0]), terms.ONE
        if choice.kind == "conditional_expression":
            test = terms.truth(self.peek(choice.children[0]))
            test = test if "Int" in choice.children[1].code else terms.negation(test)
        known = len(self.body.calls)
        found = self._plain(node, name, None)
        # A test that the code computes elsewhere is taken to be enough.
        if not any(part.op == "truth" for part in terms.parts(test)):
            for call in self.body.calls[known:]:
                written = shapes.template_arguments(call.node) if call.template else []
                pairs = list(zip(written, call.template, strict=False))
                if any(each.code == INDEX_TYPE for each, _ in pairs):
                    narrow = [
                        INT_LIMIT if each.code == INDEX_TYPE else term for each, term in pairs
                    ]
                    path = Path(Condition(test), call.path)
                    self.body.calls.append(replace(call, template=narrow, path=path))
        return found

    def _quantified(self, name: str, given: list[Node]) -> Value | None:
        """`all_of` and its kin, over a whole container and with a lambda."""
        names = list(map(shapes.callee_name, given[:2]))
        is_whole = names in (["begin", "end"], ["cbegin", "cend"]) and len(given) == 3
        holder = shapes.receiver(given[0]) if is_whole else None
        if holder is None or given[2].kind != "lambda_expression":
            return None
        items, index = self.value(holder), self.unique(given[2])
        item = self.element(items, index, self.typer.element_type(holder), given[0])
        test = terms.truth(self.result_for(given[2], item).term)
        listed = objects.shape(items.term) if self.is_shape(items) else items.term
        test = test if name == "all_of" else terms.negation(test)
        every = terms.truth(make("every", test, index, objects.length(listed)))
        return Value(terms.negation(every) if name == "any_of" else every, BOOL, terms.ONE)

    def _chunks(self, given: list[Node]) -> Value | None:
        """A parallel loop, whose lambda is called with the two ends of a part of the range."""
        work = given[-1] if len(given) > 2 else None
        if not work or work.kind != "lambda_expression" or len(shapes.parameters(work)) != 2:
            return None
        first, last, *_ = (self.convert(self.open(e), INT64, e).term for e in given[:-1])
        begin = make("rising", first, last, terms.ONE, terms.unknown("begin", node=work))
        # The last part ends with the range.
        ends = [self.typed(begin, INT64), self.typed(last, INT64)]
        self.called_back(work, ends, binary("<", begin, last))
        return Value(terms.ZERO)

    def _for_each_index(self, call: Call, work: Node) -> Value | None:
        """A lambda that is called with each number of a range."""
        if work.kind != "lambda_expression" or len(shapes.parameters(work)) != 1:
            return None
        if (last := self._end_of_range(call)) is None:
            return None
        index = make("rising", terms.ZERO, last, terms.ONE, terms.unknown("index", node=work))
        self.called_back(work, [self.typed(index, INT64)], binary("<", index, last))
        return Value(self.unique(work))

    def _end_of_range(self, call: Call) -> Term | None:
        """Of a library's 64-bit loop, as the arguments so far or those of its object give it."""
        name, earlier = call.name, call.arguments
        if name == "operator()" and (made := self.peek(call.node.children[0])).op == "result":
            name, earlier = made.data.name, made.data.arguments
        ends = [each for each in earlier if each.limit]
        counted = [each.term.args for each in earlier if each.term.op == "counting"]
        if counted and self.lists("functions.visiting", name):
            last = counted[-1][0]
            last = binary("+", last, ends[0].term) if ends and name.endswith("_n") else last
            is_narrow = counted[0][1].data.limit <= UINT_LIMIT.data
            ends = [] if is_narrow or last.op == "constant" else [self.typed(last, INT64)]
        elif not self.lists("functions.indexing", name):
            return None
        elif not ends and earlier and earlier[-1].term.op == "offset":
            ends = [self.typed(earlier[-1].term.args[1], INT64)]
        wide = [each.term for each in ends if is_wide(each.limit)]
        return terms.folded("max", wide) if wide else None

    def _hand_over(self, call: Call, functor: Value, node: Node) -> None:
        """Notes the 32-bit parameters of a functor that the call is about to be given."""
        if functor.type.kind != "class" or call.node.kind != "call_expression":
            return
        for _, index, limit in narrow_parameters(functor.type.name, node.file.path, self.facts):
            if not index and (last := self._end_of_range(call)):
                given = binary("-", last, terms.ONE)
            else:
                given = make("handed", terms.ZERO, data=(call, len(call.arguments), index))
            self.site(Demand.FUNCTOR, node, given, constant(limit)).position = index

    def _callback(self, call: Call, work: Node) -> Value | None:
        """A lambda whose 32-bit parameters take what a function in view calls it with."""
        if work.kind != "lambda_expression" or call.node.kind != "call_expression":
            return None
        names = (shapes.declared_name(e.field("declarator"))[0] for e in shapes.parameters(work))
        given: list[Value | None] = []
        for index, name in enumerate(names):
            type_ = self.typer.type_of(name) if name else UNKNOWN
            if name and type_.is_narrow:
                vague = self.unknown(name.code, type_, name).term
                term = make("handed", vague, data=(call, len(call.arguments), index))
                given.append(self.typed(term, INT64))
            else:
                given.append(None)
        if not any(given) or not any(e.path for e in self.typer.callees(call.node).symbols):
            return None
        self.called_back(work, given, terms.ONE)
        return Value(self.unique(work))

    def _with_rest(self, modelled: Value, given: list[Node]) -> Value:
        """A model reads only the arguments that it needs. The others may hold sites too."""
        for each in given:
            if each.kind == "binary_expression" and each not in self.body.values:
                self.argument(each)
        return modelled

    def _rounded(self, called: Value, name: str) -> Value:
        """The call stays on record, so that the helper's own sum is judged by it."""
        size, step = self.body.calls[-1].arguments
        term = terms.rounded_up(size.term, step.term)
        if self.lists("functions.rounding", name):
            term = binary("*", term, step.term)
        return (called if called.limit else size)._replace(term=term)

    def _applied(self, node: Node, callee: Value) -> Value:
        """A functor, or a view that takes coordinates."""
        found = self._plain(node, "operator()", callee)
        if self.lists("sizes.view_types", callee.type.name):
            for each, value in zip(
                shapes.arguments(node), self.body.calls[-1].arguments, strict=True
            ):
                self.use(Role.WIDENED, value, each)
        return found

    def argument(self, node: Node) -> Value:
        """As the parameter or the element that it goes to takes it."""
        value = self.open(node)
        term = value.term
        if value.limit is None or not (
            value.pending
            or term.is_deferred
            or is_wide(value.limit)
            or value.limit.op != "constant"
        ):
            return value
        taker = self.shared.flow.destination(node)
        for callee in taker.symbols[:1] if taker.to is To.PARAMETER else ():
            for parameter in callee.parameters[taker.position :][:1]:
                self.declared_bound(value, parameter.name)
        if taker.to is To.OFFSET:
            value = self.closed(value, node)
            self.use(Role.LENGTH, value, node)
        elif taker.to is To.LAUNCH:
            value = self.convert(value, DIM3, node)
        elif taker.type.is_integer and term.op != "constant":
            value = self.convert(value, taker.type, node)
        return self.closed(value, node)

    def _plain(
        self, node: Node, name: str, holder: Value | None, given: list[Node] | None = None
    ) -> Value:
        given = node.children[-1].children if given is None else given
        call = self.record_call(node, name, given)
        call.receiver = holder.term if holder else self.this.term
        self.note_allocator(call)
        receiver = shapes.receiver(node) if holder and node.kind == "call_expression" else None
        is_statement = node.parent is not None and node.parent.kind == "expression_statement"
        operands = [each.term for each in call.arguments if each.term.op != "constant"]
        type_ = UNKNOWN if is_statement else self.typer.type_of(node)
        may_check = (
            is_statement
            or (node.parent is not None and node.parent.kind == "fold_expression")
            or node.kind == "init_declarator"
            or (
                type_.is_narrow
                and len(given) <= 2
                and any(is_wide(e.limit) or self._is_tensor(e) for e in call.arguments)
            )
        )
        if may_check and (operands or self._ends_branch(node)):
            ensured = make("ensured", *operands or [self.unique(node)], data=call)
            self.state.assume(ensured, is_check=True)
        for value, count in pairwise(call.arguments) if name.endswith("_n") else ():
            self.counts_past(value, count)
        for position, each in enumerate(given):
            self._pass_out(call, position, each)
        if holder and holder.type.arguments:
            call.owner_template = [self.limit_of(each) for each in holder.type.arguments]
        if call.receiver.op == "update" and self._may_change_receiver(node, holder):
            changed = make("written", call.receiver, self.unique(node), data=(call, RECEIVER))
            self.put(receiver, changed) if receiver else self.state.write(self.this, changed)
        if self._ends_branch(node) and self._is_noreturn(node):
            self.state.is_live = False
        found = self.unknown(name, type_, node)
        vague = found.term
        if (holder and not given) or self.lists("functions.pure", name):
            known = (call.receiver, *(each.term for each in call.arguments))
            vague = make("call", *known, data=vague.data._replace(node=None))
            self.body.read_at(vague, node)
        return self.shallow(found._replace(term=make("result", vague, *operands, data=call)), node)

    def _may_change_receiver(self, node: Node, holder: Value | None) -> bool:
        if node.kind != "call_expression" or (holder and not shapes.receiver(node)):
            return False
        return any(
            each.owner and "const" not in each.flags and "static" not in each.flags
            for each in self.typer.callees(node).symbols
        )

    def _ends_branch(self, node: Node) -> bool:
        """Only there does it matter whether a call returns."""
        last = node.parent
        if last and last.kind == "conditional_expression":
            return node.role != "condition" and self.typer.type_of(node).kind == "void"
        if last is None or last.kind != "expression_statement":
            return False
        block = last.parent
        if block and block.kind == "compound_statement" and last is block.children[-1]:
            block = block.parent
        return bool(block and block.kind in _BRANCHING)

    def _is_noreturn(self, call: Node) -> bool:
        heads = (
            self.facts.view.read(each.path)[max(each.offset - 160, 0) : each.offset]
            for each in self.typer.callees(call).symbols[:2]
            if each.path and each.type == "void"
        )
        return any(b"noreturn" in re.split(rb"[;}]", head)[-1].lower() for head in heads)

    def record_call(self, node: Node, name: str, given: list[Node]) -> Call:
        call = Call(node, name, [], self.state.path)
        for each in given:
            work = self._for_each_index(call, each) or self._callback(call, each)
            value = work or self.argument(each)
            self._hand_over(call, value, each)
            call.arguments.append(value)
        call.path = self.state.path
        if node.kind == "call_expression" and node.children[0].code.endswith(">"):
            written = shapes.template_arguments(node)
            call.template = list(map(self.template_argument, written))
            call.template_sizes = [
                self.size_of(each) if each.kind == "type_descriptor" else terms.ZERO
                for each in written
            ]
        if node.kind == "call_expression" and ">::" in node.children[0].code:
            name_ = shapes.last_name(node.children[0])
            scope = name_.enclosing("qualified_identifier") if name_ else None
            listed = scope.children[0].field("arguments") if scope else None
            call.owner_template = list(
                map(self.template_argument, listed.children if listed else ())
            )
        for position, value in enumerate(call.arguments):
            if value.term.op != "constant":
                self.body.uses.append(Use(Role.ARGUMENT, value.term, node, None, call, position))
        self.body.calls.append(call)
        return call

    def declared_alike(self, written: Node) -> Slot | None:
        """The variable in `decltype(tag)`. That of a generic lambda has its argument's type."""
        named = _DECLTYPE.fullmatch(written.code)
        return self.state.slots.get(named[1]) if named else None

    def template_argument(self, node: Node) -> Term | None:
        if tag := self.declared_alike(node):
            return tag.limit
        if node.code in self.tag_types:
            return self.tag_types[node.code]
        if node.kind != "type_descriptor":
            return self.value(node).term
        # To the parser, `int(N)` is the type of a function.
        name = cast[1] if (cast := _FUNCTIONAL_CAST.fullmatch(node.code)) else node.code
        if slot := self.state.slots.get(name):
            return slot.term
        if cast:
            return constant(int(name)) if name.isdigit() else self.template(name)
        if name == INDEX_TYPE and self.typer.is_dispatched(node):
            # The 32-bit instance is judged apart, under its test.
            return WIDE_LIMIT
        type_ = self.typer.written_type(node)
        if type_.kind == "parameter" and not type_.pointers:
            return self.type_limits.get(type_.name) or self.template(type_.name)
        symbols = (
            self.facts.view.symbols(name, "variable", "macro", "enumerator")
            if type_.kind in ("class", "unknown")
            else []
        )
        known = self.shared.named_constant(symbols[0]) if len(symbols) == 1 else None
        return known.term if known else self.limit_of(type_)

    def _pass_out(self, call: Call, position: int, node: Node) -> None:
        """An argument that the callee may write gets the value that its summary gives."""
        target = self.written_through(call.node, position, node)
        if target is None:
            return
        term = self.unknown(shapes.name_of(target), self.typer.type_of(target), target).term
        earlier = call.arguments[position].term
        is_array = earlier.op in _ARRAYS and call.arguments[position].type.pointers
        # Code out of view is taken to leave an object's sizes alone, but an array is there to fill.
        if not shapes.as_cast(node) and (not is_array or self._parameters(call.node, position)):
            earlier = earlier.args[0] if earlier.op == "address" else earlier
            term = make("written", earlier, term, data=(call, position))
        self.put(target, term)

    def written_through(self, call: Node, position: int, argument: Node) -> Node | None:
        """The place that an argument lets the callee write, if any."""
        if argument.kind not in _WRITABLE and (cast := shapes.as_cast(argument)):
            argument = cast.operand if cast.operand.operator == "&" else argument
        is_address = argument.kind == "pointer_expression" and argument.operator == "&"
        target = argument.children[0] if is_address else argument
        slot = self.state.slots.get(target.code)
        if target.kind not in _WRITABLE or (slot and slot.is_const):
            return None
        type_ = slot.type if slot else UNKNOWN if is_address else self.typer.type_of(target)
        if is_address or (slot and type_.kind == "class"):
            return target
        if slot and type_.kind == "integer" and type_.pointers and slot.term.op in _ARRAYS:
            spelled = self._parameters(call, position)
            return target if not spelled or any("const" not in each for each in spelled) else None
        is_written = type_.is_integer and (
            self.lists("functions.by_reference", shapes.callee_name(call))
            or self.takes_reference(call, position)
        )
        return target if is_written else None

    def takes_reference(self, call: Node, position: int) -> bool:
        spelled = self._parameters(call, position)
        return any(each.endswith("&") and "const" not in each for each in spelled)

    def _parameters(self, call: Node, position: int) -> list[str]:
        callees = self.typer.callees(call).symbols
        return [p.type for each in callees for p in each.parameters[position : position + 1]]

    def construct(self, type_: Type, listed: Node) -> Value:
        """For the arguments in parentheses or braces that make something of that type."""
        given, owner = listed.children, listed.parent or listed
        if type_.name == "dim3" and not type_.pointers:
            if len(given) == 1:
                return self.convert(self.open(given[0]), DIM3, given[0])
            axes = [self.axis(self.open(each), each, n) for n, each in enumerate(given[:3])]
            return Value(objects.dim3(*axes), DIM3)
        if type_.name.endswith("counting_iterator") and len(given) == 1:
            written = owner.parent.field("type") if owner.parent else None
            arguments = (
                [n for n in written.walk() if n.kind == "type_descriptor"] if written else []
            )
            return self.counting(given[0], arguments)
        is_scalar = self.limit_of(type_) or type_.is_floating
        if is_scalar or (type_.pointers and listed.kind == "argument_list"):
            return (
                self.convert(self.open(given[0]), type_, given[0])
                if given
                else self.typed(terms.ZERO, type_)
            )
        is_list = (
            type_.name in SEQUENCES
            or type_.name in TUPLES
            or type_.kind != "class"
            or type_.pointers
        )
        if is_list or self.lists("sizes.shape_types", type_.name):
            return self._sequence(type_, listed)
        if listed.kind == "initializer_list" and (made := self._aggregate(type_, listed)):
            return made
        if len(given) == 1 and self.typer.type_of(given[0]).name == type_.name:
            return self.value(given[0])
        return Value(self._plain(owner, type_.name, Value(self.unique(listed)), given).term, type_)

    def _sequence(self, type_: Type, listed: Node) -> Value:
        values = [self.argument(each) for each in listed.children]
        if listed.kind == "initializer_list":
            return self.shallow(
                Value(objects.sequence(*(each.term for each in values)), type_), listed
            )
        if values and values[0].limit and type_.name in SEQUENCES:
            element = type_.arguments[0] if type_.arguments else UNKNOWN
            return Value(self.buffer(values[0], listed.children[0], element), type_)
        is_copy = len(values) == 1 or (len(values) == 2 and values[0].term is values[1].term)
        is_range = is_copy and values[1:] and listed.children[0].kind == "call_expression"
        items = shapes.receiver(listed.children[0]) if is_range else None
        if items and type_.arguments:
            item = self.element(
                values[0], self.unique(listed), self.typer.element_type(items), items
            )
            self.copied(item, type_.arguments[0], listed.children[0])
        return Value(values[0].term if is_copy else self.unique(listed), type_)

    def _aggregate(self, type_: Type, listed: Node) -> Value | None:
        names = [each.name for each in self.typer.names.aggregate_fields(type_, listed.file.path)]
        if not names and listed.children and listed.children[0].kind != "initializer_pair":
            return None
        made = self.unique(listed)
        # On record, so that the class's methods find where it is made.
        call = Call(listed, type_.name, [], self.state.path, named=[])
        self.body.calls.append(call)
        for position, each in enumerate(listed.children):
            if each.kind == "initializer_pair":
                name, value = each.children[0].code.lstrip(". "), self.value(each.children[-1])
            else:
                name, value = "".join(names[position : position + 1]), self.argument(each)
            self.body.uses.append(Use(Role.STORED, value.term, each, None, call))
            made = objects.update(made, name, value.term)
        call.receiver = made
        return self.shallow(Value(made, type_), listed)
