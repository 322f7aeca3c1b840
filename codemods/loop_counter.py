from cpprewrite.api import Node, OverflowCodemod, Variable, matchers, on, shapes


class LoopCounter(OverflowCodemod):
    """A 32-bit counter runs up to a 64-bit size.

    The counter wraps before it gets there, so the loop never ends or indexes out of bounds. A
    grid-stride loop also wraps below an `int` bound, when its last step passes 2,147,483,647.

    The fix widens the counter and all that it flows into.

    Before:

        void clear(float* out, int64_t count) {
          for (int i = 0; i < count; ++i) out[i] = 0;
        }

    After:

        void clear(float* out, int64_t count) {
          for (int64_t i = 0; i < count; ++i) out[i] = 0;
        }
    """

    name = "loop-counter"

    @on(matchers.kind("for_statement", "while_statement", "do_statement", "for_range_loop"))
    def loop(self, loop: Node) -> None:
        for counter, bound in self.sites.counters(loop):
            type_ = self.facts.typer.variable_type(counter)
            if self.overflows.loses_bits(counter):
                continue
            value = self.ranges.value(bound) if self.facts.type_of(bound).is_wide else None
            if value and value.exceeds(type_):
                if reason := self.sites.why_bound_is_short(bound):
                    self.skip(bound, reason)
                    continue
                message = (
                    f"`{type_} {counter.name}` counts up to the 64-bit size {shapes.quoted(bound)}"
                )
                limit = f"wraps once {shapes.quoted(bound)} exceeds {type_.maximum:,}"
            elif self.sites.steps_past_limit(counter, bound):
                message = f"`{type_} {counter.name}` can step over {shapes.quoted(bound)} and wrap"
                limit = f"wraps once {shapes.quoted(bound)} is within a grid of {type_.maximum:,}"
            else:
                if value:
                    self.skip(bound, value.reason or "plausible sizes keep it small")
                continue
            self._report_counter(counter, bound, message, limit)

    def _report_counter(self, counter: Variable, bound: Node, message: str, limit: str) -> None:
        site = counter.node if counter.scope.kind in shapes.LOOPS else bound
        value = self.ranges.value(bound)
        narrow = [
            counter,
            *(self.narrow_operands(counter.initializer) if counter.initializer else ()),
        ]
        self.hazard(
            site, message, lambda: self.remedies.counter(counter, bound), value, limit, narrow
        )
