from cpprewrite.api import Fault, Hazard, OverflowCodemod, shapes


class LaunchDims(OverflowCodemod):
    """A size goes into a launch dimension with no check.

    grid.x takes at most 2,147,483,647 and grid.y and grid.z 65,535; a block takes 1,024, 1,024 and
    64. Past that the launch fails, which most code never notices, and past 2^32 it silently runs
    too few blocks. This covers `<<<>>>`, `dim3`, `cudaLaunchKernel` and `hipLaunchKernelGGL`, and
    a round-up division whose sum overflows.

    The fix checks the value against the limit of its axis. It never clamps, since that would skip
    elements. A launch whose error the code already checks is reported and not edited.

    Before:

        #include <torch/extension.h>
        void run(int batch) {
          kernel<<<dim3(8, batch), 256>>>();
        }

    After:

        #include <torch/extension.h>
        void run(int batch) {
          TORCH_CHECK(batch <= 65535, "batch is too large for grid.y");
          kernel<<<dim3(8, batch), 256>>>();
        }
    """

    name = "launch-dims"

    def broken(self, hazard: Hazard) -> None:
        node, limit, remedies = hazard.node, hazard.limit, self.remedies
        shown = shapes.quoted(shapes.unparenthesized(node))
        if hazard.fault is Fault.ROUND_UP:
            message = f"the round-up {shown} is computed in 32 bits"
            fails = f"wraps once {shown} exceeds {limit:,}"
            self.explain(
                hazard, message, lambda: remedies.addition(node), fails, self.narrow_operands(node)
            )
        elif hazard.fault is Fault.FLOAT:
            message = f"{shown} passes through `float` on its way to a number of blocks"
            fails = f"can leave out the last elements once {shown} exceeds {limit:,}"
            self.explain(hazard, message, lambda: remedies.rounded_count(node), fails)
        elif hazard.fault is Fault.CLAMP:
            message = f"the grid is cut to {limit:,} blocks, but the kernel has no loop over it"
            fails = f"leaves out elements once more than {limit:,} blocks are needed"
            self.explain(hazard, message, remedies.clamped_grid, fails)
        elif hazard.fault is Fault.BLOCK:
            message = f"the block {shown} can have more than {limit:,} threads"
            self.explain(hazard, message, remedies.crowded_block, f"fails past {limit:,} threads")
        elif self._is_int_grid(hazard):
            self.skip(node, "every `int` fits grid.x")
        else:
            axis = f"{hazard.claim.role}.{'xyz'[hazard.site.position]}"
            takes = f"at most {limit:,}" + " threads" * (limit >= 2**31)
            message = f"{shown} goes into {axis}, which takes {takes}"
            fails = (
                f"fails from {shown} = {limit + 1:,}"
                if limit < 2**31
                else f"fails from {limit + 1:,} threads"
            )
            self.explain(hazard, message, lambda: remedies.launch_dimension(hazard), fails)

    def _is_int_grid(self, hazard: Hazard) -> bool:
        """If such a value is wrong, that is the finding of the place where it became an `int`."""
        type_, value = self.facts.type_of(hazard.node), shapes.unparenthesized(hazard.node)
        is_int = type_.is_narrow and type_.maximum == hazard.limit
        return is_int and not shapes.as_cast(value)
