"""Works out the bytes of the buffers that an input needs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from cpprewrite.semantics.bounds.ceilings import Buffer, Goal
from cpprewrite.semantics.bounds.intervals import Interval, Intervals, by_type
from cpprewrite.semantics.bounds.layouts import Layout
from cpprewrite.semantics.graph import objects
from cpprewrite.semantics.graph.terms import Term

USUAL_ELEMENT_BYTES = 4


class Pricing:
    """For a goal that is laid out. `memory` is that goal's own, from before."""

    def __init__(self, goal: Goal, layouts: list[Layout], memory: Term) -> None:
        self._goal, self._layouts = goal, layouts
        counts = {_whole(each.elements) for each in layouts}
        # The buffers that are no tensor's.
        self.unseen: list[Buffer] = [
            each for each in goal.buffers if _whole(each.extent) not in counts
        ]
        # A tensor and those that are allocated in its shape are one term, with all their types.
        self._sizes: dict[Term, set[int]] = defaultdict(set)
        self._allocated: list[Term] = []
        self._reserved: list[Buffer] = []
        for note in _notes(memory):
            subject, size = note.args[0], note.args[1].number or 0
            if note.op == "reserved":
                self._reserved.append(Buffer(subject, size))
            else:
                self._allocated += [subject] * (note.op == "allocated")
                self._sizes[subject] |= {size} - {0}

    @property
    def least_element_bytes(self) -> int:
        """Of the buffers that the goal indexes, and no more than usual."""
        return min([USUAL_ELEMENT_BYTES, *(each.element_bytes for each in self._goal.buffers)])

    def tensor_bytes(self, large: list[Layout], values: Mapping[Term, int]) -> int:
        """Of the tensors that the witness makes large, and their copies."""
        indexed = {each.extent: each.element_bytes for each in reversed(self._goal.buffers)}
        total = 0
        for layout in large:
            usual = indexed.get(layout.elements) or USUAL_ELEMENT_BYTES
            chosen = values.get(objects.element_size(layout.tensor))
            is_input = layout.tensor.op not in ("tensor", "unknown")
            copies = max(is_input + self._allocated.count(layout.tensor), 1)
            # Where there are more types than copies, the smallest will do.
            sizes = sorted([chosen] if chosen else self._sizes[layout.tensor] or [usual])[:copies]
            total += values[layout.elements] * (sum(sizes) + sizes[0] * (copies - len(sizes)))
        return total

    def indexed_bytes(self, large: list[Layout], reached: int) -> int:
        """The least that any buffer has into which an offset gets that far."""
        sizes = (size for each in large for size in self._sizes[each.tensor])
        return (reached + 1) * min([self._goal.element_bytes, *sizes])

    def unseen_bytes(self, reached: int) -> int:
        return sum((reached + 1) * each.element_bytes for each in self.unseen[:1])

    def allocated_bytes(self, large: list[Layout], values: Mapping[Term, int]) -> int:
        """The least that the code allocates in other shapes, whatever the witness leaves open."""
        given = dict(values)
        for layout in self._layouts:
            given |= {axis: values[term] for axis, term in layout.axes.items()}
            given[objects.count(layout.tensor)] = values[layout.elements]
            if layout.rest and (axis := layout.rest_as_axis):
                given[axis] = values[layout.rest]

        def ranges(input_: Term) -> Interval:
            value = given.get(input_, 1)
            return (value, value) if value > 1 else (1, max(by_type(input_)[1], 1))

        counted = {each.tensor for each in large}
        usual = min([USUAL_ELEMENT_BYTES, *(size for e in counted for size in self._sizes[e])])
        tensors = (
            Buffer(objects.count(each), min(self._sizes[each], default=usual))
            for each in self._allocated
            if each not in counted
        )
        known = Intervals((), ranges)
        return sum(max(known[extent][0], 0) * size for extent, size in (*tensors, *self._reserved))


def _whole(extent: Term) -> Term:
    """The elements of a buffer that is indexed in smaller units, such as bytes."""
    is_scaled = extent.op == "*" and extent.args[1].op == "constant"
    return extent.args[0] if is_scaled else extent


def _notes(memory: Term) -> Iterator[Term]:
    for each in memory.args:
        yield from _notes(each) if each.op == "memory" else (each,)
