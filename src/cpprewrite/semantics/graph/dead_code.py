"""Functions that nothing can run."""

from cpprewrite.semantics.graph.references import References, is_exported, whole_name
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node, is_header


class DeadCode:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._view = facts, facts.view
        self._references = facts.provider(References)
        self._answers: dict[Node, bool] = {}

    def is_never_run(self, function: Node) -> bool:
        """Whether no code in view names it, and none out of view can."""
        if function not in self._answers:
            self._answers[function] = self._is_unnamed(function)
        return self._answers[function]

    def _is_unnamed(self, function: Node) -> bool:
        is_function = function.kind == "function_definition"
        symbol = self._references.symbol_of(function) if is_function else None
        if symbol is None or symbol.owner or not symbol.name.isidentifier():
            return False
        is_module = self._is_local_to_module(symbol)
        if (
            not (is_module or self._is_local_to_file(function, symbol))
            or b"##" in function.file.data
        ):
            return False
        names, hidden = self._references.mentions(symbol)
        return (
            not hidden
            and all(whole_name(each).role == "declarator" for each in names)
            # Outside a module, an explicit instantiation is there for code out of view.
            and (is_module or len(names) == 1)
            and not any(f'"{symbol.name}'.encode() in each.file.data for each in names)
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

        A header under `include` is there for other code. Kernels that their own source file does
        not launch may be compiled at run time.
        """
        family = self._view.symbols(symbol.name, "function")
        if not all(each.template or "specialization" in each.flags for each in family):
            return False
        if any("include" in each.path.split("/") for each in family):
            return False
        code = self._view.read(symbol.path)
        is_launching = b"<<<" in code and not is_header(symbol.path)
        if not is_launching and (b"__global__" in code or b"<<<" in code):
            return False
        words = self._facts.profile.table("operators").get("modules", ())
        return any(not is_header(p) for word in words for p in self._view.files_mentioning(word))
