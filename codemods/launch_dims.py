from collections.abc import Iterable

from cpprewrite.api import Axis, Launch, Node, OverflowCodemod, matchers, on, shapes


class LaunchDims(OverflowCodemod):
    """A size goes into a launch dimension with no check.

    grid.x takes at most 2,147,483,647 and grid.y and grid.z 65,535; a block takes 1,024, 1,024 and
    64. Past that the launch fails, which most code never notices, and past 2^32 it silently runs
    too few blocks. This covers `<<<>>>`, `dim3`, `cudaLaunchKernel` and `hipLaunchKernelGGL`, and
    a round-up division whose sum overflows.

    The fix checks the value against the limit of its axis. It never clamps, since that would skip
    elements.

    Before:

        #include <torch/extension.h>
        void run(int batch) {
          kernel<<<dim3(8, batch), 256>>>();
        }

    After:

        #include <torch/extension.h>
        void run(int batch) {
          TORCH_CHECK(batch <= 65535,
                      "grid.y takes at most 65535, but batch is ",
                      batch);
          kernel<<<dim3(8, batch), 256>>>();
        }
    """

    name = "launch-dims"

    @on(matchers.kind("call_expression", "compound_literal_expression"))
    def call(self, call: Node) -> None:
        if call.children[0].code == "dim3":
            self._unlaunched(self.grids.of_construction(call))
        for axis, launches in self.ranges.launches.axes_at(call):
            self._axis(axis, launches)

    @on(matchers.kind("declaration", type=matchers.where(lambda type_: type_.code == "dim3")))
    def declaration(self, declaration: Node) -> None:
        self._unlaunched(self.grids.of_declaration(declaration))

    @on(matchers.kind("assignment_expression"))
    def assignment(self, write: Node) -> None:
        self._unlaunched(self.grids.of_assignment(write))

    @on(matchers.binary("/"))
    def division(self, node: Node) -> None:
        """Away from a launch, only a tensor's own count is taken to come near the limit."""
        addition = self.launch_sites.overflowing_round_up(node)
        if addition and self.ranges.value(addition).evidence:
            self._round_up(addition)

    def _unlaunched(self, axes: Iterable[Axis]) -> None:
        for axis in axes:
            self._axis(axis, [])

    def _round_up(self, addition: Node) -> None:
        if self.sites.is_first_visit(addition, "round-up"):
            shown = shapes.quoted(shapes.unparenthesized(addition))
            self.hazard(
                addition,
                f"the round-up {shown} is computed in 32 bits",
                lambda: self.remedies.rounding(addition),
                self.ranges.value(addition),
                f"wraps once {shown} exceeds 2,147,483,647",
                self.narrow_operands(addition),
            )

    def _axis(self, axis: Axis, launches: list[Launch]) -> None:
        if not self.sites.is_first_visit(axis.value, self.name):
            return
        if addition := self.launch_sites.overflowing_round_up(axis.value):
            self._round_up(addition)
        value = self.launch_sites.launched_value(axis, launches)
        if reason := self.launch_sites.why_it_launches(axis, value):
            if axis.value.kind != "number_literal":
                self.skip(axis.value, reason)
            return
        shown = shapes.quoted(axis.value)
        self.hazard(
            axis.value,
            f"{shown} goes into {axis.label}, which takes at most {axis.limit:,}",
            lambda: self.remedies.launch_dimension(axis, launches),
            value,
            f"fails from {shown} = {axis.limit + 1:,}",
        )
