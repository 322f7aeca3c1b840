from cpprewrite.api import Hazard, OverflowCodemod, shapes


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

    def broken(self, hazard: Hazard) -> None:
        top = hazard.place
        self.explain(
            hazard,
            f"the thread index {shapes.quoted(top)} is computed in 32 bits",
            lambda: self.remedies.thread_index(top),
            f"wraps once {shapes.quoted(hazard.node)} exceeds {hazard.limit:,}",
            self.narrow_taker(top) + self.narrow_operands(top),
        )
