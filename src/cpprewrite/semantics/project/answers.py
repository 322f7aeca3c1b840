"""What a compiler can be asked about a file, where the build-free facts do not know."""

from typing import NamedTuple, Protocol

from cpprewrite.syntax.tree import SourceFile


class Callee(NamedTuple):
    """The function that a call means. `parameters` holds (type, name) pairs."""

    name: str
    path: str
    line: int
    result: str
    parameters: tuple[tuple[str, str], ...]
    is_template: bool = False


class Answers(NamedTuple):
    """A compiler's expression types and callees for one file, by byte span.

    `files` are the files that they depend on; one outside the root has an absolute path.
    """

    types: dict[tuple[int, int], str]
    callees: dict[tuple[int, int], Callee]
    files: tuple[str, ...] = ()


class TypeOracle(Protocol):
    def answers(self, file: SourceFile) -> Answers: ...

    def relative(self, path: str) -> str | None:
        """The path relative to the root, or None for a file outside it."""
