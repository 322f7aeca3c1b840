"""What lowering a function yields: its values, obligations, uses, calls and exits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.types import UNKNOWN, Type
from cpprewrite.syntax.tree import Node


class Condition(NamedTuple):
    """`test` holds. It `is_check` if the code refuses the inputs that fail it.

    `declared` names the entry of the config's `[bounds]` that it comes from.
    """

    test: Term
    is_check: bool = False
    declared: str = ""


class Path:
    """The conditions that dominate a place, latest first. Paths share their older parts."""

    __slots__ = ("condition", "earlier", "length")

    def __init__(self, condition: Condition | None = None, earlier: Path | None = None) -> None:
        self.condition, self.earlier = condition, earlier
        self.length: int = earlier.length + 1 if earlier else 0

    def __iter__(self) -> Iterator[Condition]:
        path = self
        while path.condition and path.earlier:
            yield path.condition
            path = path.earlier

    def shared_with(self, other: Path) -> Path:
        first, second = self, other
        while first is not second:
            if first.length < second.length:
                first, second = second, first
            assert first.earlier
            first = first.earlier
        return first


class Value(NamedTuple):
    """`limit` is the most that an integer's type holds: a term, since templates choose types."""

    term: Term
    type: Type = UNKNOWN
    limit: Term | None = None
    # Arithmetic that has not been cut to its type yet: "+" for a sum, "*" if it multiplies.
    pending: str = ""


class Demand(Enum):
    """Why a value must stay within a limit."""

    CONVERSION = auto()  # into 32 bits
    PRODUCT = auto()
    SUM = auto()
    STEP = auto()  # of a loop counter
    GROWTH = auto()  # of an offset that a loop adds to
    CURSOR = auto()  # of one in memory that threads add to
    AXIS = auto()  # of a grid or a block
    BLOCK = auto()  # all the threads of one
    CLAMP = auto()  # a grid that is cut down, which only a loop in the kernel makes up for
    FLOAT = auto()  # a conversion that rounds
    SEED = auto()  # an accumulation or an iterator, which takes its type from its first value
    COPY = auto()  # into 32 bits, by a library: the parts of a tuple, or the items of a range
    FUNCTOR = auto()  # into a parameter of a functor's call operator
    MASK = auto()  # `~` of 32 unsigned bits, which clears the high half of what it masks
    VIEW = auto()  # a 32-bit view of a tensor


@dataclass(eq=False, slots=True)
class Site:
    """An obligation: the code at `node` is right only while `term` is at most `limit`."""

    demand: Demand
    node: Node
    term: Term
    limit: Term
    path: Path
    # Of a step: the loop's bound, and the name in the counter's declaration.
    bound: tuple[Node, Value] | None = None
    counter: Node | None = None
    # Of an axis, or of a functor's parameter: which one. Of a clamp: that, and the launch.
    position: int = 0
    launch: Call | None = None
    # Of a conversion: the limit of the type that it starts from.
    source: Term | None = None


class Role(Enum):
    """What a value is used as."""

    OFFSET = auto()
    LENGTH = auto()
    GRID = auto()
    BLOCK = auto()
    WIDENED = auto()
    COMPARED = auto()
    ARGUMENT = auto()
    RETURNED = auto()
    STORED = auto()
    SCRAMBLED = auto()
    DIVISOR = auto()  # of a real number


class Use(NamedTuple):
    """`other` is the pointer of an offset, or the other side of a comparison."""

    role: Role
    term: Term
    node: Node
    other: Value | None = None
    call: Call | None = None
    position: int = 0


@dataclass(eq=False, slots=True)
class Call:
    """A call, a construction or a launch. `named` has its callees where `node` does not tell."""

    node: Node
    name: str
    arguments: list[Value]
    path: Path
    receiver: Term | None = None
    template: list[Term | None] = field(default_factory=list)
    # The bytes of each that is a type, or 0.
    template_sizes: list[Term] = field(default_factory=list)
    # Those of the class in `Class<T>::method()`.
    owner_template: list[Term | None] = field(default_factory=list)
    grid: Term | None = None
    block: Term | None = None
    named: list[Symbol] | None = None
    # Of a launch through a pointer: the calls that may have chosen the kernel.
    choosers: list[Call] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Loop:
    """`rounds` is at least the number of its rounds, where its condition tells."""

    rounds: Term | None = None
    # Whether it is that number.
    is_counted: bool = False
    # Of `while (left > 0) left -= part`: the part, and the whole that the parts add up to.
    drained: tuple[Term, Term] | None = None


class Change(NamedTuple):
    """A write in a loop: `op` is +, *, = or -, which with an operand of 0 is any other decrease.

    `loops` are all those around it.
    """

    op: str
    operand: Term
    result: Term
    loops: tuple[Loop, ...]


@dataclass(eq=False, slots=True)
class Carried:
    """A variable at the head of a loop that writes it. `vague` stands in where nothing is known."""

    loop: Loop
    first: Term
    vague: Term
    is_pointer: bool
    # Whether the loop writes only its elements.
    keeps_length: bool
    changes: list[Change] = field(default_factory=list)
    # For each `variable < bound` in the loop's condition, the least value that ends the loop.
    bounds: list[Term] = field(default_factory=list)
    # The last of those bounds, as it is written.
    bound: Term | None = None
    # Where the loop changes both sides of `low < high`: those two.
    ends: tuple[Term, Term] | None = None


class Exit(NamedTuple):
    """A normal return, with the values that it leaves in the parameters it wrote."""

    path: Path
    result: Term | None
    written: dict[Term, Term]


@dataclass(eq=False)
class Body:
    """A lowered function. `values` has each integer expression, before C cuts it to its type."""

    function: Node
    this: Term
    parameters: list[Term] = field(default_factory=list)
    # All the arguments of a parameter pack, as a list.
    pack: Term | None = None
    templates: dict[str, Term] = field(default_factory=dict)
    sites: list[Site] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    values: dict[Node, tuple[Term, Path]] = field(default_factory=dict)
    # By the name in a variable's declaration: all that it is ever given.
    held: dict[Node, list[tuple[Term, Path]]] = field(default_factory=dict)
    # Where each term is read from an object, and the variables that it is kept in.
    holders: dict[Term, list[Node]] = field(default_factory=dict)
    # What it shows of memory, and where: see `Conversions.note_memory`.
    memory: list[tuple[Term, Path]] = field(default_factory=list)
    # The values that a checked cast refuses past 32 bits, with the conditions before it.
    checked: list[tuple[Term, Path]] = field(default_factory=list)
    entry: Path = field(default_factory=Path)

    def read_at(self, term: Term, node: Node) -> None:
        if term not in self.holders:
            self.holders[term] = [node]
