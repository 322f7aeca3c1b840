from functools import partial

from cpprewrite.api import (
    CannotFix,
    Fault,
    Fix,
    Hazard,
    Node,
    OverflowCodemod,
    To,
    matchers,
    on,
    shapes,
)

_PLAIN_FIELD = matchers.kind("field_identifier")


class Narrowing(OverflowCodemod):
    """A 64-bit size goes into 32 bits.

    Past 2,147,483,647 the value silently wraps. This covers initialisers, assignments, arguments,
    results, member initialisers, stores to 32-bit elements, unchecked casts, 32-bit views of a
    tensor, masks such as `~15u`, and `std::accumulate` with an `int` seed. Ranks, axes, device ids
    and bounded values are left alone.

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

    def broken(self, hazard: Hazard) -> None:
        node, shown = hazard.node, shapes.quoted(hazard.node)
        limit = f"wraps once {shown} exceeds {hazard.limit:,}"
        if hazard.fault is Fault.VIEW:
            message = f"`{shapes.callee_name(node)}` indexes the tensor in 32 bits"
            limit = f"fails once it has more than {hazard.limit:,} elements"
            self.explain(hazard, message, lambda: self.remedies.accessor(node), limit)
        elif hazard.fault is Fault.MASK:
            message = f"the 32-bit mask {shown} clears the high half of a 64-bit size"
            limit = f"wraps once the size exceeds {hazard.limit:,}"
            self.explain(hazard, message, lambda: self.remedies.mask(node), limit)
        elif hazard.fault is Fault.COPY:
            self._copy(hazard, node)
        elif hazard.fault is Fault.FUNCTOR:
            self._functor(hazard)
        elif hazard.fault is Fault.SEED:
            name = shapes.callee_name(node)
            what = (
                f"`{name}` computes" if name in ("accumulate", "reduce") else "the iterator counts"
            )
            message = f"{what} in `{self.facts.type_of(node)}`, the type of its seed"
            if self.facts.type_of(node).is_wide:
                message = f"{what} in 32 bits, the width of its operation"
            limit = f"wraps once the result exceeds {hazard.limit:,}"
            self.explain(hazard, message, lambda: self.remedies.seed(node), limit)
        elif node.role == "declarator" and (variable := self.facts.variable(node)):
            type_ = self.facts.typer.variable_type(variable)
            what = "argument" if variable.is_parameter else "element"
            message = f"each 64-bit {what} is truncated into `{type_} {variable.name}`"
            limit = f"wraps once an {what} exceeds {hazard.limit:,}"
            self.explain(
                hazard, message, lambda: self.remedies.variable(variable), limit, [variable]
            )
        else:
            self._conversion(hazard, node, limit)

    def _copy(self, hazard: Hazard, node: Node) -> None:
        def by_hand() -> Fix:
            raise CannotFix("a library converts it; declare what takes it as 64-bit")

        shown = shapes.quoted(node)
        message = (
            f"each 64-bit size from {shown} on is truncated to 32 bits"
            if node.kind == "call_expression"
            else f"a 64-bit part of the tuple is truncated into {shown}"
        )
        self.explain(hazard, message, by_hand, f"wraps once it exceeds {hazard.limit:,}")

    def _functor(self, hazard: Hazard) -> None:
        parameters = self.functor_parameters(hazard)

        def widen() -> Fix:
            if not parameters:
                raise CannotFix("its call operator is defined outside the root")
            return self.remedies.variable(parameters[0])

        name = self.facts.type_of(hazard.site.node).name
        message = f"the call operator of `{name}` takes each 64-bit index in 32 bits"
        self.explain(hazard, message, widen, f"wraps once one exceeds {hazard.limit:,}", parameters)

    def _conversion(self, hazard: Hazard, node: Node, limit: str) -> None:
        destination, size = self.flow.destination(node), shapes.quoted(node)
        if self.remedies.is_parameter_widened(destination):
            self.skip(node, "the fix for an earlier call widens this parameter")
        elif self.remedies.is_parameter_unused(destination):
            self.skip(node, "the function never reads this parameter")
        elif self._is_remainder(node):
            self.skip(node, "a remainder fits the type of its 32-bit divisor")
        elif hazard.macro or not destination.type.is_narrow:
            message = f"the 64-bit size in {size} is truncated to 32 bits"
            self.explain(hazard, message, lambda: self.remedies.narrowing(node), limit)
        elif destination.to is To.CAST:
            message = f"the 64-bit size {size} is cast to `{destination.type}` with no check"
            self.explain(hazard, message, lambda: self.remedies.cast(destination.node), limit)
        else:
            taker, declared = self.taker(destination)
            message = f"the 64-bit size {size} is truncated into {taker}"
            self.explain(hazard, message, lambda: self.remedies.narrowing(node), limit, declared)

    def _is_remainder(self, node: Node) -> bool:
        """Whether it is the remainder of a division by an `int`, or a constant mask."""
        node = shapes.unparenthesized(node)
        if node.kind != "binary_expression" or node.operator not in ("%", "&"):
            return False
        divisor = node.children[-1]
        type_, value = self.facts.type_of(divisor), self.ranges.value(divisor)
        is_mask = value.proved and value.high > 0
        return type_.is_narrow and type_.signed and (node.operator == "%" or is_mask)

    @on(matchers.kind("field_declaration", declarator=matchers.capture("name", _PLAIN_FIELD)))
    def field(self, _: Node, name: Node) -> None:
        """Reports a 32-bit field that another file stores a 64-bit size in."""
        if found := self.declarations.count_stored_elsewhere(name):
            field, stored, value = found
            size, place = shapes.quoted(stored), f"{stored.file.path}:{stored.line}"
            message = f"`{name.code}` is 32-bit, but {place} stores the 64-bit size {size} in it"
            type_ = self.facts.typer.names.type_of_symbol(field)
            limit = f"wraps once {size} exceeds {type_.maximum:,}"
            fix = partial(self.remedies.field, field, value)
            self.hazard(name, message, fix, value, limit, [field], stored)

    @on(matchers.kind("alias_declaration", "type_definition"))
    def alias(self, declaration: Node) -> None:
        name = declaration.field("name") or declaration.children[-1]
        if found := self.declarations.size_stored_as(name):
            type_, stored, value = found
            size, place = shapes.quoted(stored), f"{stored.file.path}:{stored.line}"
            message = f"`{name.code}` is 32-bit, but {place} gives the offset {size} that type"
            limit = f"wraps once {size} exceeds {type_.maximum:,}"
            fix = partial(self.remedies.alias, type_, value)
            self.hazard(name, message, fix, value, limit, stored=stored)
