"""libclang's answers, converted to the types and symbols of the build-free facts."""

from cpprewrite.semantics.project.answers import Answers, TypeOracle
from cpprewrite.semantics.project.symbols import Parameter, Symbol
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.types import bits_of_long, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# These take whatever width they are given, so the overload of today binds nothing.
_ANY_WIDTH = ("functions.selecting", "functions.shuffles", "functions.any_width", "functions.wide")


class ExactFacts:
    def __init__(self, view: ProjectView, oracle: TypeOracle) -> None:
        self._view = view
        self._oracle = oracle
        self._on_record: set[str] = set()
        self._long_bits = bits_of_long(view.profile)

    def type_of(self, node: Node) -> str:
        return self._portable(self._answers(node).types.get((node.start, node.end), "?"))

    def callees(self, call: Node, candidates: list[Symbol]) -> list[Symbol]:
        """The declarations of the function that a call means. One from outside has no path."""
        callee = self._answers(call).callees.get((call.start, call.end))
        if callee is None or callee.name != shapes.callee_name(call):
            return []
        place = (self._oracle.relative(callee.path), callee.line)
        declared = self._view.symbols(callee.name, "function")
        if meant := next((s for s in declared if (s.path, s.line) == place), None):
            others = [s for s in candidates if s != meant and _may_redeclare(s, meant)]
            return [meant, *others]
        is_generic = any(self._view.profile.lists(key, callee.name) for key in _ANY_WIDTH)
        if callee.is_template or is_generic or (place[0] and candidates):
            return []
        result = self._portable(callee.result)
        parameters = tuple(Parameter(self._portable(t), n, False) for t, n in callee.parameters)
        return [Symbol(callee.name, "function", "", 0, 0, type=result, parameters=parameters)]

    def _portable(self, spelling: str) -> str:
        """The spelling, or `?` where `long` is ambiguous under LLP64.

        Clang may have compiled for LP64, where it spells `int64_t` as `long` too.
        """
        is_ambiguous = self._long_bits == 32 and words_of(spelling).count("long") == 1
        return "?" if is_ambiguous else spelling

    def _answers(self, node: Node) -> Answers:
        answers = self._oracle.answers(node.file)
        if answers.files and node.file.path not in self._on_record:
            self._on_record.add(node.file.path)
            self._view.dependencies.files.update(answers.files)
        return answers


def _may_redeclare(other: Symbol, function: Symbol) -> bool:
    def spelled(symbol: Symbol) -> list[str]:
        return [p.type.removeprefix("const ").replace(" ", "") for p in symbol.parameters]

    return other.owner == function.owner and spelled(other) == spelled(function)
