"""Recognises a project's own tensor class by its fields: data, a shape, and a count of elements."""

from collections.abc import Callable

from cpprewrite.semantics.graph import objects
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes

_READERS = {"shape": objects.shape, "count": objects.count}


class TensorClasses:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._readers: dict[Symbol, Callable[[Term], Term] | None] = {}

    def read(self, field: Symbol, value: Term) -> Term:
        """The tensor's shape or count, if that is what the field holds; else `value` itself."""
        if value.op != "field" or (meaning := self._meaning(field.name)) not in _READERS:
            return value
        if field not in self._readers:
            self._readers[field] = _READERS[meaning] if self._is_in_tensor(field) else None
        reader = self._readers[field]
        return reader(value.args[0]) if reader else value

    def _meaning(self, name: str) -> str:
        lists, words = self._facts.profile.lists, snake_case(name).removeprefix("m_")
        return next((each for each in ("data", *_READERS) if lists(f"fields.{each}", words)), "")

    def _is_in_tensor(self, field: Symbol) -> bool:
        """Whether its class has one field of each meaning, and counts in 64 bits."""
        name = self._facts.view.name_node(field)
        members = name.enclosing("field_declaration_list") if name else None
        found = [
            (meaning, member)
            for member in (members.children if members else ())
            for declared, marks in map(shapes.declared_name, member.fields("declarator"))
            if declared and not marks.endswith("(") and (meaning := self._meaning(declared.code))
        ]
        if sorted(meaning for meaning, _ in found) != ["count", "data", "shape"]:
            return False
        written = dict(found)["count"].field("type")
        return written is not None and self._facts.typer.written_type(written).is_wide
