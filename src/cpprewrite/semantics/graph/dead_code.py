"""Functions that nothing can run."""

from cpprewrite.semantics.graph.references import References, is_exported
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.layout import word_offsets
from cpprewrite.syntax.tree import Node, is_header


class DeadCode:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._view = facts, facts.view
        self._references = facts.provider(References)

    def is_never_run(self, function: Node) -> bool:
        """Whether no code in view names it, and none out of view can."""
        is_function = function.kind == "function_definition"
        symbol = self._references.symbol_of(function) if is_function else None
        if symbol is None or symbol.owner or not symbol.name.isidentifier():
            return False
        file = function.file
        if not (self._is_local_to_file(function, symbol) or self._is_local_to_module(symbol)):
            return False
        return (
            b"##" not in file.data
            and len(list(word_offsets(file.text(0, len(file.data)), symbol.name))) == 1
            and len(self._view.few_files_mentioning(symbol.name)) == 1
        )

    def _is_local_to_file(self, function: Node, symbol: Symbol) -> bool:
        """A file that launches nothing is there to be included, or compiled at run time."""
        return (
            not is_header(symbol.path)
            and "<<<" in function.file.code
            and self._facts.on_device(function)
            and (bool(symbol.template) or not is_exported(symbol))
        )

    def _is_local_to_module(self, symbol: Symbol) -> bool:
        """Whether it is a template of a Python extension, which offers only what it registers.

        A header under `include` is there for other code, and one with kernels may be compiled
        at run time.
        """
        if not symbol.template or "include" in symbol.path.split("/"):
            return False
        code = self._view.read(symbol.path)
        words = self._facts.profile.table("operators").get("modules", ())
        return (
            b"__global__" not in code
            and b"<<<" not in code
            and any(not is_header(p) for word in words for p in self._view.files_mentioning(word))
        )
