from functools import partial

from cpprewrite.api import Node, OverflowCodemod, To, matchers, on, shapes

_PLAIN_FIELD = matchers.kind("field_identifier")


class Narrowing(OverflowCodemod):
    """A 64-bit size goes into 32 bits.

    Past 2,147,483,647 the value silently wraps. This covers initialisers, assignments, arguments,
    results, member initialisers, stores to 32-bit elements, unchecked casts, 32-bit views of a
    tensor, and `std::accumulate` with an `int` seed. Ranks, axes, device ids and bounded values
    are left alone.

    The fix widens what takes the value, and all that it flows into. Where that cannot change, as
    with a C library's parameter, the value is checked and then cast.

    Before:

        int64_t chunk(const Tensor& t) {
          int n = t.numel();
          return std::min(n, 1024);
        }

    After:

        int64_t chunk(const Tensor& t) {
          int64_t n = t.numel();
          return std::min<int64_t>(n, 1024);
        }
    """

    name = "narrowing"

    @on(matchers.kind("init_declarator", "assignment_expression", "return_statement"))
    def store(self, node: Node) -> None:
        if node.children and node.operator in ("", "=", "+=", "*=", "-="):
            self._conversion(node.children[-1])

    @on(matchers.kind("condition_clause"))
    def declaration_in_condition(self, node: Node) -> None:
        if (declaration := node.child("declaration")) and (value := declaration.field("value")):
            self._conversion(value)

    @on(matchers.kind("argument_list", "initializer_list"))
    def arguments(self, node: Node) -> None:
        for argument in self.sites.values_that_may_truncate(node):
            self._conversion(argument)

    @on(matchers.kind("cast_expression"))
    def c_cast(self, node: Node) -> None:
        self._conversion(node.children[-1])

    def _conversion(self, node: Node) -> None:
        if not self.sites.may_truncate(node):
            return
        destination = self.flow.destination(node)
        type_ = destination.type
        if not type_.is_narrow or destination.to in (To.LAUNCH, To.COMPARISON, To.OPERAND):
            return
        value = self.ranges.value(node)
        if destination.node.operator in ("+=", "*="):
            value = self.ranges.assigned(destination.node)
        if reason := self.sites.why_it_fits(node, value, destination):
            self.skip(node, reason)
            return
        if self.remedies.is_parameter_widened(destination):
            self.skip(node, "the fix for an earlier call widens this parameter")
            return
        size = shapes.quoted(node)
        limit = f"wraps once {size} exceeds {type_.maximum:,}"
        if destination.to is To.CAST:
            cast = destination.node
            if not self.sites.is_launch_dimension(cast):
                message = f"the 64-bit size {size} is cast to `{type_}` with no check"
                self.hazard(cast, message, lambda: self.remedies.cast(cast), value, limit)
        else:
            taker, declared = self.taker(destination)
            site = destination.node if destination.to in (To.VARIABLE, To.FIELD) else node
            message = f"the 64-bit size {size} is truncated into {taker}"
            self.hazard(
                site, message, lambda: self.remedies.narrowing(node), value, limit, declared
            )

    @on(matchers.kind("for_range_loop"))
    def element(self, loop: Node) -> None:
        if found := self.sites.truncated_element(loop):
            variable, value = found
            type_ = self.facts.typer.variable_type(variable)
            message = f"each 64-bit element is truncated into `{type_} {variable.name}`"
            limit = f"wraps once an element exceeds {type_.maximum:,}"
            fix = partial(self.remedies.variable, variable, value)
            self.hazard(variable.node, message, fix, value, limit, [variable])

    @on(matchers.call("accumulate") | matchers.call("reduce"))
    def accumulation(self, call: Node) -> None:
        type_ = self.facts.type_of(call)
        if type_.is_narrow and len(shapes.arguments(call)) >= 3:
            value = self.ranges.accumulated(call)
            if value.exceeds(type_):
                message = (
                    f"`{shapes.callee_name(call)}` computes in `{type_}`, the type of its seed"
                )
                limit = f"wraps once the result exceeds {type_.maximum:,}"
                self.hazard(call, message, lambda: self.remedies.accumulation(call), value, limit)

    @on(matchers.kind("call_expression"))
    def accessor(self, call: Node) -> None:
        if value := self.sites.viewed_in_32_bits(call):
            message = f"`{shapes.callee_name(call)}` indexes the tensor in 32 bits"
            limit = "fails once it has more than 2,147,483,647 elements"
            self.hazard(call, message, lambda: self.remedies.accessor(call), value, limit)

    @on(matchers.kind("field_declaration", declarator=matchers.capture("name", _PLAIN_FIELD)))
    def field(self, _: Node, name: Node) -> None:
        """The stores can be in files that are not being checked."""
        if found := self.sites.count_stored_elsewhere(name):
            field, stored, value = found
            size, place = shapes.quoted(stored), f"{stored.file.path}:{stored.line}"
            message = f"`{name.code}` is 32-bit, but {place} stores the 64-bit size {size} in it"
            type_ = self.facts.typer.names.type_of_symbol(field)
            limit = f"wraps once {size} exceeds {type_.maximum:,}"
            self.hazard(
                name, message, lambda: self.remedies.field(field, value), value, limit, [field]
            )

    @on(matchers.kind("alias_declaration", "type_definition"))
    def alias(self, declaration: Node) -> None:
        name = declaration.field("name") or declaration.children[-1]
        if found := self.sites.size_stored_as(name):
            type_, stored, value = found
            size, place = shapes.quoted(stored), f"{stored.file.path}:{stored.line}"
            message = f"`{name.code}` is 32-bit, but {place} gives the offset {size} that type"
            limit = f"wraps once {size} exceeds {type_.maximum:,}"
            self.hazard(name, message, lambda: self.remedies.alias(type_, value), value, limit)
