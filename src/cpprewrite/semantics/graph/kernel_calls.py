"""Lowers kernel launches, in each of the forms that they are written in."""

from abc import ABC

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Call, Demand, Role, Use, Value
from cpprewrite.semantics.graph.calls import Calls
from cpprewrite.semantics.graph.conversions import DIM3, UINT_LIMIT
from cpprewrite.semantics.graph.launches import AXES, as_launch
from cpprewrite.semantics.graph.terms import Term, constant
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_BLOCK = constant(1024)


class KernelCalls(Calls, ABC):
    def launch(self, node: Node, name: str, given: list[Node]) -> Value | None:
        """None unless the call launches a kernel."""
        if len(node.children) == 3:
            kernel, sizes = shapes.unparenthesized(node.children[0]), node.children[1].children
            return self._launch(node, kernel, sizes, given) if len(sizes) >= 2 else None
        if self.lists("functions.configured_launchers", name) and len(given) >= 2:
            return self._configured_launch(node, given)
        if self.lists("functions.driver_launchers", name) and len(given) >= 7:
            return self._driver_launch(node, given)
        launch = as_launch(node, self.facts)
        if launch is None:
            return None
        found = self._launch(node, given[0], [launch.grid, launch.block], launch.arguments or [])
        if launch.arguments is None:
            self._unpack(self.body.calls[-1], given[3])
        return found

    def _configured_launch(self, node: Node, given: list[Node]) -> Value:
        configuration = self.value(given[0]).term
        call = self._kernel_call(node, given[1], given[2:])
        made = configuration.args[0] if configuration.op == "address" else configuration
        if made.op == "result" and [e.type for e in made.data.arguments[:2]] == [DIM3, DIM3]:
            # A braced list, which starts with the two sizes.
            grid, block = (each.term for each in made.data.arguments[:2])
        else:
            grid, block = (objects.field(configuration, name) for name in ("gridDim", "blockDim"))
        return self._start(call, grid, block, node)

    def _driver_launch(self, node: Node, given: list[Node]) -> Value:
        axes = [self.axis(self.open(each), each, n % 3) for n, each in enumerate(given[1:7])]
        call = self._kernel_call(node, given[0], [])
        return self._start(call, objects.dim3(*axes[:3]), objects.dim3(*axes[3:]), given[4])

    def _launch(self, node: Node, kernel: Node, sizes: list[Node], given: list[Node]) -> Value:
        grid, block = (self._dimensions(each) for each in sizes[:2])
        for each in sizes[2:3]:
            self.use(Role.LENGTH, self.value(each), each)
        return self._start(self._kernel_call(node, kernel, given), grid, block, sizes[1])

    def _unpack(self, launch: Call, array: Node) -> None:
        """The kernel's arguments, from an array of their addresses."""
        variable = self.facts.variable(array)
        listed = variable.initializer if variable else None
        if not (variable and listed) or any(use.role == "argument" for use in variable.uses):
            return
        for position, each in enumerate(listed.children):
            cast = shapes.as_cast(each)
            term = self.peek(cast.operand if cast else each)
            launch.arguments.append(
                Value(term.args[0] if term.op == "address" else self.unique(each))
            )
            self.body.uses.append(
                Use(Role.ARGUMENT, launch.arguments[-1].term, launch.node, None, launch, position)
            )

    def _dimensions(self, node: Node) -> Term:
        if node.kind == "initializer_list":
            return self.construct(DIM3, node).term
        return self.convert(self.open(node), DIM3, node).term

    def _kernel_call(self, node: Node, kernel: Node, given: list[Node]) -> Call:
        """The kernel may be named through casts, a macro, a variable or a function's result."""
        pointer = _named_function(kernel)
        names, slot = [kernel], self.state.slots.get(pointer.code)
        is_held = pointer.kind == "field_expression" or pointer.code in self.state.slots
        held = terms.parts(self.peek(pointer), within_quantities=True) if is_held else []
        if slot:
            leaves = (leaf for leaf in terms.parts(slot.term) if leaf.op in terms.LEAVES)
            names = [leaf.data.node for leaf in leaves if leaf.data.node and leaf.op != "parameter"]
        names = [_named_function(each) for each in names]
        call = self.record_call(node, shapes.name_of(names[0]) if names else "", given)
        if names != [node.children[0]]:
            view = self.facts.view
            found = (view.symbols(shapes.name_of(each), "function") for each in names)
            call.named = [s for each in found for s in view.nearest(each, node.file.path) or each]
            listed = (
                n for each in names[:1] for n in each.walk() if n.kind == "template_argument_list"
            )
            written = next(listed, None)
            call.template = list(map(self.template_argument, written.children if written else ()))
        call.choosers = [each.data for each in held if each.op == "result"]
        return call

    def _start(self, call: Call, grid: Term, block: Term, at: Node) -> Value:
        call.grid, call.block = grid, block
        self.body.uses += [
            Use(Role.GRID, grid, call.node, None, call),
            Use(Role.BLOCK, block, call.node, None, call),
        ]
        for name in AXES:
            given = objects.field(grid, name, UINT_LIMIT.data)
            if given.op == "fit" and given.data and given.data.demand is Demand.AXIS:
                site = self.site(Demand.CLAMP, given.data.node, given.data.term, UINT_LIMIT)
                site.position, site.launch = given.data.position, call
        threads = terms.folded("*", (objects.field(block, name, UINT_LIMIT.data) for name in AXES))
        if threads.op == "*" or (
            threads.op == "fit" and (threads.args[0].number or 0) > _MAX_BLOCK.data
        ):
            self.site(Demand.BLOCK, at, threads, _MAX_BLOCK)
        return Value(terms.ZERO)


def _named_function(node: Node) -> Node:
    while True:
        node = shapes.unparenthesized(node)
        if cast := shapes.as_cast(node):
            node = cast.operand
        elif node.kind == "pointer_expression":
            node = node.children[0]
        elif node.kind == "call_expression" and shapes.arguments(node):
            node = shapes.arguments(node)[0]
        else:
            return node
