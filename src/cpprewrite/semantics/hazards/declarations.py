"""32-bit fields and aliases that other files overflow, for when only their header is checked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cpprewrite.semantics.bounds.assumptions import Assumptions, Kind
from cpprewrite.semantics.bounds.estimates import Estimate, Estimates
from cpprewrite.semantics.graph.program import Program, outermost_function
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.hazards.findings import Hazards
from cpprewrite.semantics.hazards.hazard import place_of
from cpprewrite.semantics.hazards.judging import Verdict
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import INT, Type
from cpprewrite.syntax.tree import Node

_MAX_FILES = 16


class Declarations:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._estimates = facts.provider(Estimates)
        self._references = facts.provider(References)

    def judged(self, stored: Node) -> tuple[Node, Verdict | None]:
        """The place of a stored value's own finding, and its verdict if the graph has a site."""
        if function := outermost_function(stored):
            body = self._facts.provider(Program).body(function)
            for site in (each for each in body.sites if each.node is stored):
                claim, verdict = self._facts.provider(Hazards).verdicts(body, site)
                if claim:
                    return place_of(self._facts, site, stored), verdict
        return stored, None

    def _may_wrap(self, stored: Node) -> bool:
        _, verdict = self.judged(stored)
        return verdict is None or not (verdict.is_proved or verdict.is_too_large)

    def size_stored_as(self, alias: Node) -> tuple[Type, Node, Estimate] | None:
        """A size that another file stores as that 32-bit index type."""
        written = alias.parent.field("type") if alias.parent else None
        if written is None or not self._facts.provider(Overflows).is_index_type(alias.code):
            return None
        type_ = self._facts.typer.written_type(written)
        if not type_.is_narrow or type_.alias:
            return None
        symbol = self._references.declared_by(alias)
        for stored in self._initializers_of_type(symbol) if symbol else ():
            value = self._estimates.value(stored)
            if value.kind >= Kind.COUNT and value.exceeds(type_) and self._may_wrap(stored):
                return replace(type_, alias=symbol), stored, value
        return None

    def _initializers_of_type(self, alias: Symbol) -> Iterator[Node]:
        """The initialisers of the variables that have the alias as their type.

        Where the type depends on a template's traits, an `#include` of the alias is the link.
        """
        for name in self._references.mentions(alias, _MAX_FILES).nodes:
            declaration, path = name.parent, name.file.path
            if declaration is None or declaration.kind != "declaration" or path == alias.path:
                continue
            meant = self._facts.typer.written_type(name)
            is_included = f"/{alias.path}".endswith(self._facts.view.includes(path))
            if meant.alias == alias or (is_included and not meant.is_known):
                values = (each.field("value") for each in declaration.fields("declarator"))
                yield from filter(None, values)

    def count_stored_elsewhere(self, name: Node) -> tuple[Symbol, Node, Estimate] | None:
        """A 64-bit count or stride that another file stores in that 32-bit field."""
        written, view = name.parent.field("type") if name.parent else None, self._facts.view
        if (
            written is None
            or self._facts.provider(Assumptions).by_name(name.code).kind != Kind.COUNT
        ):
            return None
        if not self._facts.typer.written_type(written).is_narrow:
            return None
        paths = view.few_files_mentioning(name.code)
        others = (view.read(path) for path in paths if path != name.file.path)
        store = re.compile(rf"{name.code}[\s)]*(?:[-+*/<|]*=(?!=)|[({{/])".encode())
        if len(paths) > _MAX_FILES or not any(map(store.search, others)):
            return None
        field = self._references.declared_by(name)
        if field is None or field.kind != "field":
            return None
        for stored in self._references.stores(field, _MAX_FILES):
            if stored.file is not name.file and self._facts.type_of(stored).is_wide:
                value = self._estimates.value(stored)
                is_count = value.kind == Kind.COUNT and value.evidence
                if is_count and value.exceeds(INT) and self._may_wrap(stored):
                    return field, stored, value
        return None
