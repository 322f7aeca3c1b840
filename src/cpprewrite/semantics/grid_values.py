"""The values of `blockIdx.x` and its kin, taken from a kernel's launches."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from cpprewrite.semantics import values
from cpprewrite.semantics.launches import AXES, LIMITS
from cpprewrite.semantics.operators import Operators
from cpprewrite.semantics.origins import metadata, subject_name
from cpprewrite.semantics.usages import References, whole_name
from cpprewrite.semantics.values import Kind, Value, constant, join
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

if TYPE_CHECKING:
    from cpprewrite.semantics.ranges import Ranges

_UNKNOWN_GRID = 2**26
_SHARED_OUT = re.compile(r"/\s*gridDim\.x\b")
_OTHER_AXES = re.compile(r"\bblockIdx\.[yz]\b")
_MAX_CALLERS = 8


class GridValues:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self._facts = ranges.facts
        self._launches = ranges.launches
        self._references = ranges.facts.provider(References)
        self._axes: dict[tuple[Node, str, int], Value | None] = {}
        self._grids: dict[tuple[Node | None, int], Value] = {}

    def of_variable(self, access: Node, at: Node) -> Value:
        """`access` is such as `blockIdx.x`. `at` is itself, or a macro that stands for it."""
        name, axis = access.children[0].code, max(AXES.find(shapes.name_of(access)), 0)
        is_grid = name in ("blockIdx", "gridDim")
        count = self._blocks(at, axis) if is_grid else self._threads(at, axis)
        if name.endswith("Dim"):
            return count
        high = max(count.high - 1, 0)
        return count._replace(low=0, high=high, likely=min(count.likely, high))

    def of_dim3(self, access: Node) -> Value:
        """Of `grid.x` in host code."""
        holder, axis = access.children[0], AXES.find(shapes.name_of(access))
        type_ = self._facts.type_of(access)
        known = [
            self._ranges.value(each.value)
            for each in self._launches.axes(holder, "grid") or ()
            if each.position == axis and not each.value.contains(access)
        ]
        if known:
            return join(known).stored_as(type_)
        if axis > 0:
            return metadata(type_, "one axis of a launch")
        return self._ranges.origins.by_name(subject_name(holder), type_, access)

    def _threads(self, at: Node, axis: int) -> Value:
        limit = LIMITS["block"][axis]
        launched = self._launched_with(at.enclosing("function_definition"), "block", axis)
        low, high = (launched.low, launched.high) if launched and launched.proved else (1, limit)
        high = min(high, limit)
        likely = min(high, values.SMALL if axis else limit)
        return Value(max(low, 1), high, likely, Kind.BLOCK, True, reason="an index within a block")

    def _blocks(self, at: Node, axis: int) -> Value:
        key = at.enclosing("function_definition"), axis
        if key not in self._grids:
            # While it is worked out, which ends cycles.
            self._grids[key] = _any_grid(axis)
            self._grids[key] = self._blocks_in(key[0], axis) if key[0] else _any_grid(axis)
        return self._grids[key]._replace(trace=(at,))

    def _blocks_in(self, function: Node, axis: int) -> Value:
        value, launched = _any_grid(axis), self._launched_with(function, "grid", axis)
        if launched is None or (launched.kind == Kind.UNKNOWN and not launched.proved):
            return value if axis else self._of_callers(function) or self._by_text(function)
        value = value._replace(likely=min(launched.likely, value.high))
        if launched.proved and launched.high < value.high:
            value = value.at_most(launched.high)
            return value._replace(reason="every launch is checked or bounded")
        if launched.is_small or launched.is_capped:
            return value._replace(reason=launched.reason)
        if axis or launched.is_from_a_tensor or not (shown := self._by_text(function)).reason:
            return value
        return value._replace(likely=min(value.likely, shown.likely), reason=shown.reason)

    def _of_callers(self, function: Node) -> Value | None:
        """A device function runs on the grids of the kernels that call it."""
        symbol = self._references.symbol_of(function)
        if symbol is None or self._facts.execution_space(function) == "kernel":
            return None
        calls, hidden = self._references.calls(symbol, _MAX_CALLERS)
        if hidden or not 0 < len(calls) <= _MAX_CALLERS:
            return None
        grids = [self._blocks(call, 0) for call in calls]
        if not all(grid.reason for grid in grids):
            return None
        largest = join(grids)
        return _any_grid(0)._replace(likely=largest.likely, reason=largest.reason)

    def _by_text(self, function: Node) -> Value:
        """What a kernel's own text says of grid.x."""
        blocks, operators = _any_grid(0), self._facts.provider(Operators)
        if _SHARED_OUT.search(function.code) or self._is_asked_about(function):
            reason = "the work is shared out among blocks that just fill the device"
            return blocks._replace(likely=values.ANY_EXTENT, reason=reason)
        if _OTHER_AXES.search(function.code) and operators.is_in("sequence", function.children[-1]):
            reason = "in a sequence operator, each axis of the grid is one of the tensor's"
            return blocks._replace(likely=values.NARROWED_EXTENT, reason=reason)
        return blocks

    def _is_asked_about(self, kernel: Node) -> bool:
        """Whether some code asks how many of its blocks the device can run at once."""
        symbol = self._references.symbol_of(kernel)
        if symbol is None or not self._references.calls(symbol).hidden:
            return False
        names = map(whole_name, self._references.mentions(symbol, _MAX_CALLERS).nodes)
        lists = (name.parent for name in names if name.parent)
        calls = (each.parent for each in lists if each.kind == "argument_list" and each.parent)
        return any(map(self._ranges.held.asks_occupancy, calls))

    def _launched_with(self, kernel: Node | None, role: str, axis: int) -> Value | None:
        if kernel is None or self._facts.execution_space(kernel) != "kernel":
            return None
        if (kernel, role, axis) not in self._axes:
            self._axes[kernel, role, axis] = None
            found: list[Value] = []
            for launch in self._launches.of_kernel(kernel):
                axes = self._launches.axes(launch.grid if role == "grid" else launch.block, role)
                if axes is None:
                    return None
                given = [self._ranges.value(each.value) for each in axes if each.position == axis]
                found += given or [constant(1)]
            self._axes[kernel, role, axis] = join(found) if found else None
        return self._axes[kernel, role, axis]


def _any_grid(axis: int) -> Value:
    limit = LIMITS["grid"][axis]
    likely = min(limit, _UNKNOWN_GRID)
    return Value(1, limit, likely, Kind.GRID, proved=axis > 0, evidence=True, from_grid=True)
