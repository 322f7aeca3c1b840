"""Models what a tensor library's calls do to shapes, and the memory that they take."""

import re
from abc import ABC

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.assignments import Assignments
from cpprewrite.semantics.graph.body import Call, Demand, Role, Value
from cpprewrite.semantics.graph.terms import ONE, ZERO, Term, binary, constant, make
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys import types
from cpprewrite.semantics.typesys.types import BOOL, Type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_OPERATORS = ("elementwise", "reducing", "locating", "picking")
_FUNCTIONS = (
    *_OPERATORS, "regrouping", "resizing_functions", "same_shape", "counting", "allocating",
    "describing",
)  # fmt: skip
_MOVES_DEVICE = re.compile(r"\.(?:cpu|cuda)\(|[(,]\s*(?:\w+::)*k(?:CPU|CUDA)\b")
_REST = constant(-1)


class Tensors(Assignments, ABC):
    def tensor_method(self, node: Node, name: str, receiver: Node, holder: Value) -> Value | None:
        lists, given, of = self.lists, shapes.arguments(node), holder.term
        if self._is_projects_method(node, holder):
            return None
        if lists("tensors.same_shape", name):
            made = of
            self._note_copy(name, of, node)
            if lists("tensors.densifying", name) and not self._reads_old_strides(receiver, node):
                self.state.assume(make("dense", of))
        elif lists("tensors.resizing", name) and given:
            made = self._allocated(given, receiver)
            self.put(receiver, made)
        elif lists("tensors.reshaping", name) and given:
            if self.peek(given[0]).op == "template" and not self.typer.type_of(given[0]).is_integer:
                # A view as another element type, which has another count.
                return None
            made = objects.reshaped(of, objects.shape(self._listed(given)))
        elif lists("tensors.flattening", name) and not given:
            made = objects.reshaped(of, objects.sequence(_REST))
        elif lists("tensors.broadcasting", name) and given:
            made = _broadcast(of, self._allocated(given, node))
        elif lists("tensors.matching", name) and len(given) == 1:
            made = make("view", self.value(given[0]).term, self.unique(node))
        elif lists("tensors.allocating", name) and given:
            made = self._new_tensor(given[:1], node)
        elif lists("tensors.views", name):
            made = self._view(node, name, of)
            if name.endswith("_"):
                self.put(receiver, made)
        elif name in self.facts.profile.table("pieces") and self._is_tensor(holder):
            pieces = make("repeated", self._view(node, name, of), self.unique(node))
            return Value(pieces, Type("vector", "class", arguments=(holder.type,)))
        else:
            return self._derived(node, name, holder, given) if self._is_tensor(holder) else None
        return self.shallow(Value(made, holder.type), node)

    def tensor_function(self, node: Node, name: str, given: list[Node]) -> Value | None:
        lists = self.lists
        if not any(lists(f"tensors.{key}", name) for key in _FUNCTIONS) or self.is_projects(node):
            return None
        type_ = self.typer.type_of(node)
        if lists("tensors.regrouping", name):
            whole, *places = (self.value(each).term for each in given)
            whole = objects.tensor(objects.shape(whole))
            part = make("view", whole, objects.sequence(*places), data=name)
            return Value(objects.shape(part), type_)
        if lists("tensors.resizing_functions", name) and len(given) == 2:
            self.put(given[0], self._allocated(given[1:], given[0]))
            return Value(self.unique(node))
        if lists("tensors.same_shape", name):
            value = self.value(given[0])
            self._note_copy(name, value.term, node)
            is_shape = self.is_shape(value) and value.term.op != "strides"
            return self.typed(objects.shape(value.term) if is_shape else value.term, type_)
        if lists("tensors.describing", name):
            tensor = self.value(given[0]).term
            for index in (each for each in type_.arguments[1:2] if each.is_narrow):
                self.site(Demand.VIEW, node, objects.span(tensor), constant(index.maximum))
            return Value(_described(tensor, self.unique(node)), type_)
        if lists("tensors.counting", name) and self._ends_after_one_number(given):
            return Value(self._new_tensor(given[:1], node), type_)
        if lists("tensors.allocating", name):
            # A device's context may come before the shape.
            is_context = lists("tensors.contexts", snake_case(shapes.name_of(given[0])))
            return Value(self._new_tensor(given[is_context:][:1] or given, node), type_)
        is_operator = any(lists(f"tensors.{key}", name) for key in _OPERATORS)
        if is_operator and lists("tensors.types", self.typer.type_of(given[0]).name):
            source = self.value(given[0])
            return self._derived(node, name, source, given[1:]) or Value(self.unique(node))
        return None

    def is_projects(self, call: Node) -> bool:
        """Whether it calls the project's own function, which only has the name of a library's."""
        namespace = types.parse_spelling(call.children[0].code).qualifier.partition("::")[0]
        callees = self.typer.callees(call).symbols
        scopes = {namespace, *(each.scope[0] for each in callees if each.scope)}
        is_library = any(self.lists("operators.libraries", each) for each in scopes)
        return not is_library and any(each.path for each in callees)

    def _is_projects_method(self, call: Node, holder: Value) -> bool:
        """Whether it hands a tensor or its memory to a method of a class that is no tensor."""
        given = map(self.typer.type_of, shapes.arguments(call))
        if "ensor" in holder.type.name or not any(e.pointers or "ensor" in e.name for e in given):
            return False
        return self.typer.callees(call).is_exact and self.is_projects(call)

    def device_test(self, name: str, tensor: Term) -> Value | None:
        """For `is_cuda()`. A copy stands for its original, so one on another device hides it."""
        is_host = self.lists("tensors.host_tests", name)
        if not (is_host or self.lists("tensors.gpu_tests", name)):
            return None
        if _MOVES_DEVICE.search(self.body.function.code):
            return None
        test = terms.truth(make("placed", tensor))
        return Value(terms.negation(test) if is_host else test, BOOL, ONE)

    def _view(self, call: Node, name: str, of: Term) -> Term:
        given = [self.value(each) for each in shapes.arguments(call)]
        for value, each in zip(given, shapes.arguments(call), strict=True):
            self.use(Role.LENGTH, value, each)
        made = make("view", of, self.unique(call))
        roles = self.facts.profile.table("pieces").get(name, ())
        if len(given) > len(roles) or not all(each.limit for each in given):
            return made
        named = {role: each.term for role, each in zip(roles, given, strict=False)}
        if any((term.number or 0) < 0 for role, term in named.items() if role != "axis"):
            return made
        position = named.get("axis", ZERO)
        whole, length = objects.axis(of, position), named.get("length")
        if "end" in named:
            whole, length = (binary("-", each, named["start"]) for each in (whole, named["end"]))
        elif "parts" in named:
            length = terms.rounded_up(whole, named["parts"])
        return make("view", *made.args, position, binary("min", length, whole)) if length else made

    def _derived(self, node: Node, name: str, source: Value, given: list[Node]) -> Value | None:
        """What an operator makes of one tensor, if its size follows from that one's."""
        if self.lists("tensors.elementwise", name):
            return source
        fewer = make("view", source.term, self.unique(node))
        if self.lists("tensors.reducing", name):
            return source._replace(term=fewer)
        if self.lists("tensors.locating", name):
            axes = objects.sequence(objects.count(fewer), objects.rank(source.term))
            return source._replace(term=objects.tensor(axes))
        # `max(a, b)` takes a second tensor where `max(a, dim)` takes an axis.
        is_along_axis = all(self.typer.type_of(each).is_integer for each in given[:1])
        if self.lists("tensors.picking", name) and is_along_axis:
            return Value(objects.sequence(fewer, fewer), Type("tuple", "class"))
        return None

    def _reads_old_strides(self, original: Node, copy: Node) -> bool:
        """A dense copy stands for its original, which is dense only as far as none can tell."""
        if copy.role == "right" and copy.parent and copy.parent.children[0].code == original.code:
            return False
        return bool(re.search(rf"\b{re.escape(original.code)}\.stride", self.body.function.code))

    def _note_copy(self, name: str, tensor: Term, call: Node) -> None:
        if self.lists("tensors.copying", name):
            self._note_tensor(tensor, call)

    def _note_tensor(self, tensor: Term, call: Node) -> None:
        self.note_memory("allocated", tensor, constant(self.size_of_type_named(call.code)))

    def note_allocator(self, call: Call) -> None:
        """Notes the memory that a call such as `cudaMalloc` takes, at a byte for each unit."""
        given = call.arguments if self.lists("functions.allocators", call.name) else []
        for value in given:
            term = value.term.args[0] if value.term.op == "address" else value.term
            if term.op == "tensor":
                self._note_tensor(term, call.node)
                return
            if value.limit and term.op != "constant":
                self.note_memory("reserved", term, ONE)
                return

    def _new_tensor(self, extents: list[Node], call: Node) -> Term:
        made = self._allocated(extents, call)
        self._note_tensor(made, call)
        return made

    def _allocated(self, given: list[Node], node: Node) -> Term:
        """A tensor whose extents are out of view is an input of its own, named for its variable."""
        listed = self._listed(given)
        if listed.op not in ("unknown", "carried", "mixed"):
            made = objects.tensor(objects.shape(listed))
            is_permuted = any(self.lists("tensors.layouts", e) for e in types.words_of(node.code))
            return objects.tensor(objects.shape(listed), made) if is_permuted else made
        taker = self.shared.flow.destination(node)
        name = taker.variable.name if taker.variable else shapes.name_of(node)
        made = terms.unknown(name, node=node)
        self.state.assume(make("dense", made))
        return made

    def _listed(self, given: list[Node]) -> Term:
        values = [self.value(each) for each in given]
        listed = values[0].term
        if len(values) > 1 or values[0].limit:
            listed = objects.sequence(*(value.term for value in values))
        for term in listed.args if listed.op == "list" else ():
            self.use(Role.LENGTH, Value(term), given[0])
        return listed

    def _ends_after_one_number(self, given: list[Node]) -> bool:
        """Whether a range is given by its end alone, which options may follow."""
        return all(
            not (type_ := self.typer.type_of(each)).is_integer
            and not type_.is_floating
            and (type_.is_known or each.kind == "call_expression")
            for each in given[1:2]
        )


def _broadcast(source: Term, made: Term) -> Term:
    """A -1 among the extents keeps the source's axis, which is counted from the last."""
    extents = made.args[0].args if made.op == "tensor" and made.args[0].op == "list" else ()
    if _REST not in extents:
        return made
    kept = (
        objects.axis(source, constant(position)) if extent is _REST else extent
        for position, extent in enumerate(extents, -len(extents))
    )
    return objects.tensor(objects.sequence(*kept))


def _described(tensor: Term, struct: Term) -> Term:
    """The struct, with a tensor's pointer, rank, sizes and strides."""
    parts = {
        "data": make("data", tensor),
        "dims": objects.rank(tensor),
        "sizes": objects.shape(tensor),
        "strides": make("strides", tensor),
    }
    for name, part in parts.items():
        struct = objects.update(struct, name, part)
    return struct
