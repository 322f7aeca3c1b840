"""Chooses the scope of a new constant, so that it meets no other of its name."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import cached_property

from cpprewrite.rewrite.constants import places
from cpprewrite.rewrite.constants.places import Place
from cpprewrite.rewrite.constants.planned_names import PlannedNames
from cpprewrite.semantics.codecheck.binding import binding_of
from cpprewrite.semantics.codecheck.known_constants import KnownConstants
from cpprewrite.semantics.codecheck.meanings.inference import meanings_of
from cpprewrite.semantics.codecheck.meanings.site import Meaning
from cpprewrite.semantics.codecheck.numbers import (
    ALIASES,
    DECLARATIONS,
    Number,
    function_around,
    is_before_qualifier,
    magic_numbers,
    needs_macro,
)
from cpprewrite.semantics.codecheck.usage import usage_of
from cpprewrite.semantics.codecheck.words import Words, spellings, words_of
from cpprewrite.semantics.project.language import may_be_c
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER, branches_of, namespaces_of
from cpprewrite.syntax.tree import Node, SourceFile, is_header

_MAX_RIVALS_READ = 6


class Scoping:
    """Chooses the scopes of one file's constants. A group is the numbers that share a name."""

    def __init__(
        self,
        file: SourceFile,
        facts: Facts,
        meanings: Mapping[Number, Meaning],
        plan: PlannedNames | None,
    ) -> None:
        self._file = file
        self._facts = facts
        self._meanings = meanings
        self._plan = plan
        self._branches = branches_of(file)
        self._in_c: dict[Node, bool] = {}
        self._meanings_elsewhere: dict[str, set[Words]] = {}

    def is_macro(self, group: Sequence[Number]) -> bool:
        return any(needs_macro(number.node, self._facts) for number in group)

    def needs_outer_scope(self, group: Sequence[Number]) -> bool:
        """Whether no declaration in a function would do."""
        return self.is_macro(group) or not all(function_around(n.node) for n in group)

    def function_of(self, number: Number) -> Node:
        """The function that declares the number's local constant.

        Whose body holds a local constant. A lambda would have to capture one that it binds.
        """
        around = list(shapes.around(number.node, *shapes.FUNCTIONS))
        binds = len(around) > 1 and binding_of(number.node, self._facts) != "never"
        return around[0 if binds else -1]

    def is_c(self, number: Number) -> bool:
        node = number.node
        outermost = list(shapes.around(node, *DECLARATIONS, *shapes.CLASSES, *ALIASES))[-1]
        if outermost not in self._in_c:
            declared = shapes.declared_name(outermost.field("declarator"))[0]
            name = shapes.name_of(declared or outermost.field("name"))
            self._in_c[outermost] = may_be_c(outermost, name, self._facts.view)
        return self._in_c[outermost]

    def is_risky_to_bind(self, use: Node) -> bool:
        """Whether the use may bind the constant to a reference.

        Device code cannot bind a host constant, nor C++14 an undefined static member.
        """
        is_free = self._facts.profile.table("constants").get("bind_freely", False)
        return not is_free and binding_of(use, self._facts) == "maybe"

    def has_member(self, node: Node, name: str) -> bool:
        return bool(self._facts.typer.names.members(owner_of(node), name, self._file.path))

    def shared_place(self, name: str, group: Sequence[Number]) -> Place | None:
        """One place for all the uses. None: each function declares its own, if it can."""
        uses = [number.node for number in group]
        if self.needs_outer_scope(group):
            if place := self.class_place(name, group):
                return place
            is_hidden = any(self.has_member(use, name) for use in uses)
            return None if is_hidden else places.in_namespace(uses, self._branches)
        functions = list(dict.fromkeys(map(self.function_of, group)))
        body = functions[0].children[-1]
        if len(functions) == 1 and self._file.line_of(body.end) > body.line:
            return None
        if len({self.is_c(number) for number in group}) > 1:
            return None
        bound = [use for use in uses if self.is_risky_to_bind(use)]
        if any(map(self._facts.on_device, bound)):
            return None
        if not bound and _common_class(uses):
            return self.class_place(name, group)
        return None if self.may_clash(name, group) else places.in_namespace(uses, self._branches)

    def class_place(self, name: str, group: Sequence[Number]) -> Place | None:
        uses = [number.node for number in group]
        holder = _common_class(uses)
        if holder is None or self.is_macro(group) or any(map(self.is_c, group)):
            return None
        if self.has_member(holder, name) or any(map(is_before_qualifier, uses)):
            return None
        if self._would_hide(name, holder):
            return None
        return places.in_class(holder, uses, self._branches)

    @cached_property
    def identifiers(self) -> set[str]:
        texts = [self._file.code, *(directive.argument for directive in self._file.directives)]
        texts += [self._file.text(start, end) for start, end in self._file.unparsed]
        return set(IDENTIFIER.findall(" ".join(texts)))

    @cached_property
    def _expanded_identifiers(self) -> set[str]:
        """The identifiers of the file, and those that its macros bring in."""
        found = set(self.identifiers)
        pending = [name for name in found if name.isupper()]
        while pending:
            for macro in self._facts.symbols(pending.pop(), "macro"):
                new = set(IDENTIFIER.findall(macro.value)) - found
                found |= new
                pending += [name for name in new if name.isupper()]
        return found

    def is_taken(self, name: str, group: Sequence[Number]) -> bool:
        """Whether the file, a macro or a declaration in the way has that name already."""
        if name in self._expanded_identifiers or self._facts.profile.lists(
            "constants.reserved", name
        ):
            return True
        if self.is_macro(group):
            others = set(self._facts.view.files_mentioning(name)) - {self._file.path}
            return any(self._file.is_header or is_header(path) for path in others)
        if not (symbols := self._in_headers(name)):
            return False
        if self.needs_outer_scope(group) and not self.class_place(name, group):
            return True
        included = self._facts.provider(KnownConstants).included(self._file.path)
        suffixes = self._facts.view.includes(self._file.path)
        return any(
            symbol.kind == "macro"
            or symbol.path in included
            or f"/{symbol.path}".endswith(suffixes)
            for symbol in symbols
        )

    def _in_headers(self, name: str) -> list[Symbol]:
        """The declarations of `name` that a header may bring into view."""
        return [
            symbol
            for symbol in self._facts.symbols(name)
            if not symbol.path.endswith((".c", ".cc", ".cpp", ".cxx", ".cu"))
            and (
                symbol.kind == "macro"
                or (not symbol.owner and self.identifiers >= set(symbol.scope))
            )
        ]

    def _would_hide(self, name: str, holder: Node) -> bool:
        """Whether a new member would take over a name from methods in other files."""
        if not self._file.is_header:
            return False
        view = self._facts.view
        others = set(view.files_mentioning(name)) - {self._file.path}
        return bool(others) and not others.isdisjoint(view.files_mentioning(owner_of(holder)))

    def may_clash(self, name: str, group: Sequence[Number]) -> bool:
        """Whether another file declares `name`, or may in this run, where the two would meet.

        A header gives way to every file. Any file gives way to the classes of its methods, whose
        members would hide its constant.
        """
        view, uses = self._facts.view, [number.node for number in group]
        if self._in_headers(name) or any(self.has_member(use, name) for use in uses):
            return True
        lineage = {base for u in uses for base in self._facts.typer.names.lineage(owner_of(u))}
        rivals = {symbol.path for base in lineage if base for symbol in view.symbols(base, "class")}
        meanings = {self._meanings[number] for number in group}
        if self._file.is_header:
            if set(view.files_mentioning(name)) - {self._file.path}:
                return True
            if self._plan is not None:
                return len(self._plan.files_naming(name)) > 1
            if not all(meaning.source for meaning in meanings):
                return True
            sources = {spelling for meaning in meanings for spelling in spellings(meaning.source)}
            mentioning = {path for word in sources for path in view.files_mentioning(word)}
            if self._file.path not in mentioning:
                return True
            spaces = posixpath.commonprefix([namespaces_of(use) for use in uses])
            rivals |= (
                mentioning.intersection(view.files_mentioning(spaces[-1])) if spaces else mentioning
            )
        rivals.discard(self._file.path)
        if self._plan is not None:
            return not rivals.isdisjoint(self._plan.files_naming(name))
        wanted = {meaning.words for meaning in meanings}
        return len(rivals) > _MAX_RIVALS_READ or any(
            not wanted.isdisjoint(self._meanings_in(path)) for path in sorted(rivals)
        )

    def _meanings_in(self, path: str) -> set[Words]:
        if path not in self._meanings_elsewhere:
            file = self._facts.view.open(path)
            numbers = magic_numbers(file.root, self._facts) if file else []
            usages = {number: usage_of(number.node, self._facts) for number in numbers}
            found = meanings_of(usages, self._facts).values()
            self._meanings_elsewhere[path] = {meaning.words for meaning in found}
        return self._meanings_elsewhere[path]

    def file_words(self, group: Sequence[Number]) -> Words:
        """A prefix that no other file would use: this file's name, and its folders if need be."""
        use, path = group[0].node, self._file.path
        declaration = use.enclosing(*DECLARATIONS)
        declared = shapes.declared_name(declaration.field("declarator"))[0] if declaration else None
        marker = (*namespaces_of(use)[-1:], shapes.name_of(declared))[0]
        parts = _path_parts(path)
        namesakes = [
            _path_parts(other)
            for other in self._facts.view.files_mentioning(marker)
            if other != path and is_header(other) and _path_parts(other)[0] == parts[0]
        ]
        shared = max((len(posixpath.commonprefix([parts, n])) for n in namesakes), default=0)
        words = [word for part in parts[shared::-1] for word in words_of(part)]
        return tuple(words[next((i for i, w in enumerate(words) if w[0].isalpha()), len(words)) :])


def _path_parts(path: str) -> list[str]:
    """The file's name without its suffix, then its folders from the inside out."""
    return [part.partition(".")[0] for part in reversed(path.split("/"))]


def _common_class(uses: Sequence[Node]) -> Node | None:
    """The class whose members hold all the uses."""
    members = {function_around(use) or use.enclosing(*DECLARATIONS) or use for use in uses}
    outer = {m.enclosing("function_definition") or m for m in members}
    classes = set(map(places.class_of, outer))
    return classes.pop() if len(classes) == 1 else None
