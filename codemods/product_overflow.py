from cpprewrite.api import Fault, Hazard, OverflowCodemod, shapes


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

    def broken(self, hazard: Hazard) -> None:
        top, overflows = hazard.place, self.overflows
        products = [] if hazard.macro else [p for p in overflows.parts(top) if overflows.wraps(p)]
        # Of the terms of an offset, the one with the most factors is the first to wrap.
        products.sort(key=lambda each: (-each.code.count("*"), each.start))
        shown = shapes.quoted(products[0] if products else shapes.unparenthesized(hazard.node))
        type_ = self.facts.type_of(products[0] if products else hazard.node)
        width = f"`{type_}`" if type_.is_narrow else "32 bits"
        narrow = self.narrow_operands(top) + self.narrow_taker(top)
        remedy = self.remedies.addition if hazard.fault is Fault.SUM else self.remedies.product
        if hazard.verdict.witness and not hazard.is_usual:
            remedy = self.remedies.unusual_product
        is_compound = hazard.fault is Fault.SUM and top.kind == "assignment_expression"
        total = self.facts.variable(top.children[0]) if is_compound else None
        self.explain(
            hazard,
            f"{shown} is computed in {width} and {hazard.claim.harm}",
            lambda: self.remedies.variable(total) if total else remedy(top),
            f"wraps once {shown} exceeds {hazard.limit:,}",
            narrow,
        )
