from cpprewrite.api import Node, OverflowCodemod, To, matchers, on, shapes


class ProductOverflow(OverflowCodemod):
    """A 32-bit product becomes an offset, a length or a 64-bit value.

    `int * int` is computed in 32 bits whatever takes the result, so `static_cast<int64_t>(a * b)`
    comes too late. The product counts when it reaches a subscript, a pointer offset, an allocation,
    a launch or a 64-bit type, directly or through variables and calls. Tile and lane arithmetic,
    shared-memory offsets and hashes are left alone.

    The fix widens one operand, or its declaration where many products share it, and all that the
    result flows into.

    Before:

        int64_t bytes(int rows, int cols) {
          return rows * cols * sizeof(float);
        }

    After:

        int64_t bytes(int rows, int cols) {
          return static_cast<int64_t>(rows) * cols * sizeof(float);
        }
    """

    name = "product-overflow"

    @on(matchers.binary("*", "<<"))
    def product(self, node: Node) -> None:
        if self.overflows.is_narrow_product(node):
            top = self.overflows.top(node)
            if self.sites.is_first_visit(top, self.name):
                self._arithmetic(top)

    @on(matchers.kind("assignment_expression"))
    def running_product(self, write: Node) -> None:
        if write.operator != "*=" or not (variable := self.overflows.multiplied_past_limit(write)):
            return
        if harm := self.sinks.first_harm(variable.uses):
            value, type_ = self.ranges.assigned(write), self.facts.type_of(write)
            self.hazard(
                write,
                f"{shapes.quoted(write)} is computed in `{type_}` and {harm}",
                lambda: self.remedies.variable(variable, value),
                value,
                f"wraps once `{variable.name}` exceeds {type_.maximum:,}",
                [variable],
            )

    def _arithmetic(self, top: Node) -> None:
        overflows = self.overflows
        products = [part for part in overflows.parts(top) if overflows.wraps(part)]
        if any(map(overflows.is_thread_product, products)):
            return
        if not (first := overflows.first_to_wrap(top)):
            if (taker := self.flow.taker(top)) and taker.to is To.OFFSET:
                self.skip(top, self.ranges.value(top).reason or "plausible sizes keep it small")
        elif all(lossy := list(map(overflows.truncated_local, first))) and lossy[0]:
            self.skip(top, f"widening `{lossy[0].name}` covers it")
        elif overflows.wraps_on_purpose(top):
            self.skip(top, "a hash or a random generator, which wraps on purpose")
        elif overflows.counts_tiles(top):
            self.skip(top, "it counts tiles, not elements")
        elif harm := self.sinks.first_harm(first):
            type_, shown = self.facts.type_of(products[0]), shapes.quoted(products[0])
            self.hazard(
                top,
                f"{shown} is computed in `{type_}` and {harm}",
                lambda: self.remedies.product(top),
                self.ranges.value(products[0]),
                f"wraps once {shown} exceeds {type_.maximum:,}",
                self.narrow_operands(top) + self.narrow_taker(top),
            )
        else:
            self.skip(top, "it reaches no offset in a tensor, no length and no 64-bit value")
