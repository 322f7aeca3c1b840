"""How to call an operator: its parameters, as shapes over named sizes."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, NamedTuple

from packages import Package

Sizes = dict[str, int]
ELEMENT_BYTES = {"float32": 4, "int32": 4, "int64": 8}


@cache
def compiled(expression: str):
    return compile(expression, "<recipe>", "eval")


def evaluate(expression: str, sizes: Sizes) -> int:
    """Expressions come from the catalogue alone, never from a witness."""
    return eval(compiled(expression), {"__builtins__": {}}, sizes)


def names_in(expression: str) -> tuple[str, ...]:
    return compiled(expression).co_names


@cache
def factors_of(expression: str) -> tuple[str, ...]:
    node = ast.parse(expression, mode="eval").body
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return factors_of(ast.unparse(node.left)) + factors_of(ast.unparse(node.right))
    return (ast.unparse(node),)


class Size(NamedTuple):
    ordinary: int
    large: int  # In the fall-back shape, which passes 2^31.
    least: int = 1  # Where a witness does not name it.


@dataclass(frozen=True)
class Buffer:
    """A dense tensor. `axes` holds one expression an axis, with spaces between them."""

    axes: str
    dtype: str = "float32"
    allocated: ClassVar[bool] = True

    def shape(self, sizes: Sizes) -> list[int]:
        return [evaluate(axis, sizes) for axis in self.axes.split()]

    def numel(self, sizes: Sizes) -> int:
        return math.prod(self.shape(sizes))

    def bytes(self, sizes: Sizes) -> int:
        return self.numel(sizes) * ELEMENT_BYTES[self.dtype] * self.allocated

    def uses(self, name: str) -> bool:
        return any(name in names_in(axis) for axis in self.axes.split())


@dataclass(frozen=True)
class In(Buffer):
    """An input. `fill(tensor, sizes)` writes its values, which are otherwise normal."""

    fill: Callable | None = None


class Out(Buffer):
    """A result, which is compared with the reference. As a parameter it starts as zeros."""


class Scratch(Buffer):
    """Working space, or a result that is not compared."""


class Count(Buffer):
    """A product that takes no memory: threads, steps of a loop, or an omitted optional tensor."""

    allocated = False


@dataclass
class Recipe:
    name: str
    package: Package
    stem: str  # Of its source files.
    # By the entry function's names and in its order: a buffer, an expression or a constant.
    parameters: dict[str, Buffer | str | float | bool]
    # A plain number is a setting, which only a witness changes.
    sizes: dict[str, Size | tuple[int, ...] | int]
    # The sizes along which the work splits. A result that lacks one is a sum over it.
    splits: str
    returns: tuple[Buffer, ...] = ()
    internal: tuple[Buffer, ...] = ()
    requires: tuple[str, ...] = ()
    in_chunks: Sizes = field(default_factory=dict)
    # `reference(inputs, sizes)` in plain PyTorch. With none, the original runs on small chunks.
    reference: Callable | None = None
    # `comparable(inputs, results)` replaces a result that has several right answers.
    comparable: Callable | None = None
    timed: bool = True

    def __post_init__(self) -> None:
        self.sizes = {
            name: Size(size, size, size) if isinstance(size, int) else Size(*size)
            for name, size in self.sizes.items()
        }

    def at(self, column: str) -> Sizes:
        return {name: getattr(size, column) for name, size in self.sizes.items()}

    def buffers(self) -> list[Buffer]:
        passed = [value for value in self.parameters.values() if isinstance(value, Buffer)]
        return [*passed, *self.returns, *self.internal]

    def results(self) -> list[Out]:
        return [buffer for buffer in self.buffers() if isinstance(buffer, Out)]

    def bytes(self, sizes: Sizes) -> int:
        return sum(buffer.bytes(sizes) for buffer in self.buffers())

    def largest(self, sizes: Sizes) -> int:
        return max(buffer.numel(sizes) for buffer in self.buffers())

    def accepts(self, sizes: Sizes) -> bool:
        axes = [axis for buffer in self.buffers() for axis in buffer.axes.split() if axis != "0"]
        try:
            return all(evaluate(rule, sizes) > 0 for rule in (*self.requires, *axes))
        except ZeroDivisionError:
            return False
