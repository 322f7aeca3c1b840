"""What is assumed of a value whose origin is out of view. Only here do names count."""

import re
from enum import IntEnum
from typing import NamedTuple

from cpprewrite.semantics.bounds.intervals import Interval, by_type
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.launches import LIMITS
from cpprewrite.semantics.graph.program import outermost_function
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import UINT64, UNSIGNED
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# No device holds a tensor with more elements.
LARGEST = 2**46
LONGEST_AXIS = 2**33
USUAL_AXIS = 2**20
_USUAL_COUNT = 2**22
_ROWS = 2**30
_COMPILE_TIME = 256
_GRID_Y = 65535
_TENSOR_SIZES = frozenset({"axis", "stride", "count", "span", "several"})


class Kind(IntEnum):
    """What a number stands for. In arithmetic the later kind wins."""

    CONSTANT = 0
    METADATA = 1  # a rank, an axis's number, a kernel width
    BLOCK = 2  # within one thread block or tile
    UNKNOWN = 3
    EXTENT = 4  # of one axis
    GRID = 5  # a block's number, or the number of blocks
    COUNT = 6  # of elements, or an offset among them
    THREAD = 7  # a global thread index or a grid stride


class Assumption(NamedTuple):
    """What is taken for granted of an input: its kind, and the most that it plausibly is.

    `is_shown` says that the code, not a name, makes it a size. `reason` says why it is small.
    """

    kind: Kind
    most: int
    is_shown: bool = False
    reason: str = ""


# The first list that has a name decides.
_NAMED = (
    ("names.model", Kind.EXTENT, 256, "`{}` is a size of the model, not of its input"),
    ("names.metadata", Kind.METADATA, 32, "`{}` is metadata, not a size"),
    ("names.block", Kind.BLOCK, 256, "`{}` is within a block or a tile"),
    ("names.short", Kind.EXTENT, USUAL_AXIS, "`{}` is an axis that stays far below 2^31"),
    ("names.extents", Kind.EXTENT, LONGEST_AXIS, ""),
    ("names.counts", Kind.COUNT, LARGEST, ""),
)


def name_of(quantity: Term) -> str:
    op = quantity.op
    if op in terms.LEAVES or op == "call":
        return str(quantity.data.name)
    if op == "field":
        return str(quantity.data[0])
    return name_of(quantity.args[0]) if quantity.args else ""


def _is_compile_time(holder: Term) -> bool:
    return all(arm.op == "template" for arm in terms.arms(holder))


def _fills_own_array(view: ProjectView, name: str) -> bool:
    """Whether the only field of that name indexes an array of its class: `items[used++] = x`."""
    fields = view.symbols(name, "field")
    if len(fields) != 1:
        return False
    arrays = re.findall(rf"(\w+)\[{name}(?:\+\+)?\]".encode(), view.read(fields[0].path))
    members = (each for array in arrays for each in view.symbols(array.decode(), "field"))
    return any(each.owner == fields[0].owner and "array" in each.flags for each in members)


class Assumptions:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._lists = facts.profile.lists
        self._known: dict[Term, Assumption] = {}
        self._searches: dict[tuple[Node, str], bool] = {}

    def of(self, quantity: Term) -> Assumption:
        if quantity not in self._known:
            self._known[quantity] = self._assumed(quantity)
        return self._known[quantity]

    def by_name(self, name: str) -> Assumption:
        words = snake_case(name)
        for key, kind, most, reason in _NAMED:
            if self._lists(key, words):
                return Assumption(kind, most, reason=reason.format(name))
        return Assumption(
            Kind.UNKNOWN,
            LONGEST_AXIS,
            reason=f"nothing shows `{name}` to be a size" if name else "",
        )

    def _assumed(self, quantity: Term) -> Assumption:
        op, name = quantity.op, name_of(quantity)
        if op == "launch":
            is_grid = name.startswith("grid")
            return Assumption(Kind.GRID if is_grid else Kind.BLOCK, quantity.data.limit, is_grid)
        if op == "template" or (op == "field" and _is_compile_time(quantity.args[0])):
            return Assumption(
                Kind.CONSTANT,
                _COMPILE_TIME if name != "size" else 8,
                reason=f"`{name}` is a compile-time constant",
            )
        if op == "rank" or (op == "length" and not quantity.data):
            return Assumption(Kind.METADATA, 32, reason="a rank or a count of operands, not a size")
        if self._lists("sizes.rows", name):
            return Assumption(Kind.EXTENT, _ROWS, reason=f"`{name}` gives fewer than 2^31 rows")
        if op == "length":
            return Assumption(Kind.COUNT, LARGEST)
        if self._is_limit_of_grid_x(quantity, name):
            return Assumption(Kind.GRID, LIMITS["grid"][0])
        if op == "several":
            inner = [
                self.of(part)
                for part in terms.parts(quantity.args[0])
                if part.op in terms.QUANTITIES
            ]
            # 64-bit numbers that are all multiplied together are a shape, whatever their name.
            is_shape = quantity.data == "*" and self._is_wide_list(quantity.args[0])
            least = Kind.UNKNOWN if is_shape else Kind.EXTENT
            if not (sizes := [each for each in inner if each.kind >= least]):
                return Assumption(Kind.UNKNOWN, USUAL_AXIS)
            # Tensors that are joined along an axis still have one axis there.
            is_axis = quantity.data == "+" and quantity.args[0].op == "axis"
            kind = Kind.EXTENT if is_axis else Kind.COUNT
            return Assumption(kind, LARGEST, any(each.is_shown for each in sizes))
        if op in _TENSOR_SIZES:
            if self._is_attribute(quantity.args[0]):
                return self.by_name(name)
            is_axis = op == "axis" and quantity.data is None
            return Assumption(Kind.EXTENT if is_axis else Kind.COUNT, LARGEST, is_shown=True)
        if op == "field" and self._facts.view.derived(_fills_own_array, name):
            return Assumption(Kind.METADATA, _COMPILE_TIME, reason=f"`{name}` counts a fixed array")
        if self._is_named_beside("extents_beside", quantity, name):
            return Assumption(Kind.EXTENT, USUAL_AXIS)
        if self._is_named_beside("metadata_beside", quantity, name):
            return Assumption(Kind.METADATA, 32, reason=f"`{name}` is metadata, not a size")
        return self._of_element(quantity, name) if op == "element" else self.by_name(name)

    def _is_wide_list(self, item: Term) -> bool:
        return item.op == "element" and UNSIGNED.maximum < item.data < terms.UNBOUNDED

    def _is_limit_of_grid_x(self, quantity: Term, name: str) -> bool:
        """Whether it is the device's own limit, which caps no grid that could be launched."""
        words = snake_case(name)
        is_first = quantity.args[1] is terms.ZERO if quantity.op == "element" else words[-1:] == "x"
        return is_first and self._lists("names.grid_limits", words)

    def _is_named_beside(self, table: str, quantity: Term, name: str) -> bool:
        """Whether other words in its function give the name the meaning that the table is for.

        `stride` beside `pad` is a window's, not a tensor's.
        """
        for names, context in self._facts.profile.table(table).items():
            if re.fullmatch(names, snake_case(name)):
                nodes = (root.data.node for root in quantity.roots if root.op in terms.LEAVES)
                functions = (outermost_function(node) for node in nodes if node)
                if quantity.op == "field" and table == "extents_beside":
                    # Any method of its class may be the one that multiplies by it.
                    functions = (
                        each and (each.enclosing(*shapes.CLASSES) or each.file.root)
                        for each in functions
                    )
                return any(each and self._holds(each, context) for each in functions)
        return False

    def _holds(self, function: Node, pattern: str) -> bool:
        if (function, pattern) not in self._searches:
            self._searches[function, pattern] = re.search(pattern, function.code) is not None
        return self._searches[function, pattern]

    def _is_attribute(self, holder: Term) -> bool:
        """Whether it is a list such as `padding`, which only has the type of a shape."""
        node = holder.data.node if holder.op in terms.LEAVES else None
        if node is None or self.by_name(holder.data.name).kind != Kind.METADATA:
            return False
        return self._lists("sizes.shape_types", self._facts.type_of(node).name)

    def _of_element(self, quantity: Term, name: str) -> Assumption:
        words, index = snake_case(name), quantity.args[1]
        named = self.by_name(name)
        if not self._lists("names.shapes", words) or self._lists("names.attributes", words):
            return named
        # `ne[1]` is as large as a variable `ne1` is.
        if (
            index.op == "constant"
            and (numbered := self.by_name(f"{name}{index.data}")).most <= USUAL_AXIS
            and numbered.kind == Kind.EXTENT
        ):
            return numbered
        if not self._lists("names.strides", words):
            return Assumption(Kind.EXTENT, LONGEST_AXIS)
        if (
            quantity.data <= UNSIGNED.maximum
            and quantity.args[0].op == "parameter"
            and not self._facts.type_of(quantity.args[0].data.node).pointers
        ):
            return Assumption(Kind.METADATA, 32, reason="a window's stride, not a tensor's")
        return Assumption(Kind.COUNT, LARGEST)

    def usual(self, quantity: Term) -> Interval:
        """The range that plausible input gives it."""
        return self._range(quantity, reaches_limit=False, is_size=False)

    def as_size(self, quantity: Term) -> Interval:
        """Its plausible range, where the code uses it as a size whatever its name."""
        return self._range(quantity, reaches_limit=False, is_size=True)

    def as_row(self, quantity: Term) -> Interval:
        """Its plausible range, where a number from memory picks a row of a tensor."""
        low, high = self.usual(quantity)
        is_loaded = quantity.op == "element" and self.of(quantity).kind >= Kind.UNKNOWN
        return low, max(high, min(by_type(quantity)[1], _ROWS)) if is_loaded else high

    def as_grid(self, quantity: Term) -> Interval:
        """Its plausible range, where a grid is computed from it.

        What a function out of view makes of its arguments may be any number of blocks.
        """
        low, high = self.as_size(quantity)
        nodes = (root.data.node for root in quantity.roots if root.op == "unknown")
        is_planned = any(_is_made_by_a_call(each) for each in nodes if each)
        name = snake_case(name_of(quantity))
        is_grid = quantity.op == "unknown" or name == "x" or self._lists("names.grids", name)
        if is_planned and is_grid and self.of(quantity).kind >= Kind.UNKNOWN:
            high = max(high, min(by_type(quantity)[1], _ROWS))
        return low, high

    def near_limit(self, quantity: Term) -> Interval:
        """Its plausible range, where a 32-bit count can come as far as its type allows."""
        return self._range(quantity, reaches_limit=True, is_size=False)

    def launched(self, quantity: Term) -> Interval:
        """Its plausible range, where it is an axis of a launch."""
        low, high = self.usual(quantity)
        words = snake_case(name_of(quantity))
        keys = ("names.thousands", "names.grids", "names.grid_limits")
        is_short = not self.of(quantity).is_shown and any(self._lists(key, words) for key in keys)
        return low, min(high, _GRID_Y) if is_short else high

    def _range(self, quantity: Term, *, reaches_limit: bool, is_size: bool) -> Interval:
        low, high = by_type(quantity)
        if quantity.op == "template" and high == UINT64.maximum:
            return high, high
        assumed = self.of(quantity)
        most = assumed.most
        if not assumed.is_shown and assumed.kind > Kind.BLOCK and assumed.kind != Kind.GRID:
            is_wide = UNSIGNED.maximum < high < terms.UNBOUNDED or quantity.op == "several"
            words = snake_case(name_of(quantity))
            if is_wide and self._lists("names.grids", words):
                most = min(most, _ROWS)
            elif assumed.kind == Kind.COUNT and not (
                is_wide or self._lists("names.strides", words)
            ):
                most = most if reaches_limit else _USUAL_COUNT
            elif not is_wide or (assumed.kind == Kind.UNKNOWN and not is_size):
                most = min(most, USUAL_AXIS)
        return low, max(low, min(high, most))


def _is_made_by_a_call(value: Node) -> bool:
    """Whether it is the result of a call with arguments, or is written by one that has others."""
    if value.kind == "call_expression":
        return bool(shapes.arguments(value))
    listed = value.parent
    if listed and listed.kind == "pointer_expression":
        listed = listed.parent
    return listed is not None and listed.kind == "argument_list" and len(listed.children) > 1
