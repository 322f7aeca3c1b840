from cpprewrite.api import Node, OverflowCodemod, matchers, on, shapes


class ThreadIndex(OverflowCodemod):
    """A global thread index or a grid stride is computed in 32 bits.

    `blockIdx.x * blockDim.x` is an `unsigned int` product even when it initialises an `int64_t`.
    Indices within a block are left alone, as is a kernel whose every launch is checked or bounded.

    The fix widens an operand and the values that can pass 32 bits with it. Where those feed a
    division, the kernel is templated on its index type and each launch picks 32 or 64 bits; see
    `--kernel-index`.

    Before:

        __global__ void clear(float* out, int64_t n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) out[i] = 0;
        }

    After:

        __global__ void clear(float* out, int64_t n) {
          int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
          if (i < n) out[i] = 0;
        }
    """

    name = "thread-index"

    @on(matchers.binary("*", "<<"))
    def product(self, node: Node) -> None:
        overflows = self.overflows
        if not (overflows.is_narrow_product(node) and overflows.is_thread_product(node)):
            return
        top = overflows.top(node)
        if not overflows.wraps(node):
            self.skip(top, overflows.why_grid_fits(node))
        elif not self.sites.is_first_visit(top, self.name):
            return
        elif reason := self.sites.why_index_is_harmless(top):
            self.skip(top, reason)
        else:
            taker = self.narrow_taker(top)
            limit = self.sites.limit_of(top)
            self.hazard(
                top,
                f"the thread index {shapes.quoted(top)} is computed in 32 bits",
                lambda: self.remedies.thread_index(top),
                self.sites.thread_value(top),
                f"wraps once {shapes.quoted(node)} exceeds {limit:,}",
                taker + self.narrow_operands(top),
            )
