"""Tells a thread index that runs along one short axis from one that covers a whole tensor."""

import re

from cpprewrite.semantics.flow import Flow
from cpprewrite.semantics.origins import subject_name
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.values import NARROWED_EXTENT, Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_WHOLE_BLOCK = re.compile(r"(?i)block_?(dim|num|size)|threads|(thread_?idx?[._]x|tid|tx)\b")
# The comparisons that bound an operand from above, in one branch or the other.
_UPPER_BOUNDS = {"left": ("<", "<=", ">="), "right": (">", ">=", "<=")}


def spans_whole_blocks(index: Node) -> bool:
    """Whether it gives each thread of a block a place of its own, not the block a tile."""
    return _WHOLE_BLOCK.search(index.code) is not None


class ThreadAxes:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._reasons: dict[tuple[Variable, bool], str] = {}

    def why_it_is_short(self, index: Node) -> str:
        """For a thread index, or the stride of one. Nothing if it can cover a tensor."""
        taker = self._flow.taker(index)
        if taker is None or taker.variable is None:
            return ""
        is_flat = taker.node.operator != "+=" and spans_whole_blocks(index)
        key = taker.variable, is_flat
        if key not in self._reasons:
            self._reasons[key] = self._why_bounds_are_short(taker.variable, is_flat=is_flat)
        return self._reasons[key]

    def _why_bounds_are_short(self, index: Variable, *, is_flat: bool) -> str:
        stepped = self._stepped_by(index)
        counters = stepped or [index, *self._copies_of(index)]
        bounds = [bound for counter in counters for bound in self._bounds(counter)]
        if bounds and all(self._is_short(each, is_flat=is_flat and not stepped) for each in bounds):
            return f"it runs along {shapes.quoted(bounds[0])}, an axis that stays far below 2^31"
        return ""

    def _stepped_by(self, stride: Variable) -> list[Variable]:
        writes = (use.parent for use in stride.uses if use.role == "right" and use.parent)
        found = (self._facts.variable(w.children[0]) for w in writes if w.operator == "+=")
        return list(dict.fromkeys(filter(None, found)))

    def _copies_of(self, index: Variable) -> list[Variable]:
        copies = (self._flow.destination(use).variable for use in index.uses if use.role == "value")
        return list(filter(None, copies))

    def _bounds(self, counter: Variable) -> list[Node]:
        """A constant counts only where it ends a loop: elsewhere it picks out a few threads."""
        found = []
        for use in counter.uses:
            test = use.parent
            if test and test.operator in _UPPER_BOUNDS.get(use.role or "", ()):
                bound = test.children[use.role == "left"]
                ends_loop = test.parent is not None and test.parent.kind == "for_statement"
                if ends_loop or self._ranges.value(bound).kind != Kind.CONSTANT:
                    found.append(bound)
        return found

    def _is_short(self, bound: Node, *, is_flat: bool) -> bool:
        """Rows or columns can be all of a tensor, if each has a thread of its own."""
        value, origins = self._ranges.value(bound), self._ranges.origins
        if value.kind == Kind.CONSTANT:
            return value.likely <= NARROWED_EXTENT
        name = subject_name(bound) if bound.kind in (*shapes.NAMES, "field_expression") else ""
        # A name such as `ne0` says which axis it is, not that there are others.
        if not name or name[-1].isdigit():
            return False
        if origins.ceiling(name, bound):
            return True
        is_narrow = self._facts.type_of(bound).is_narrow
        return not is_flat and is_narrow and origins.named_kind(name) == Kind.EXTENT
