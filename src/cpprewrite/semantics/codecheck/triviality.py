"""Finds a use of a type that breaks, or warns, once its default constructor does something."""

import re
from collections.abc import Iterator, Sequence

from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER, has_word, word_offsets
from cpprewrite.syntax.tree import Node, SourceFile

_MAX_FILES_READ = 60
_MAX_TYPES_FOLLOWED = 40
_DEVICE_CODE = re.compile(rb"__shared__|\bcub::|\bBlockReduce")
_ON_THE_HEAP = (
    "vector",
    "map",
    "unordered_map",
    "shared_ptr",
    "unique_ptr",
    "make_shared",
    "make_unique",
)


class TrivialUses:
    """Follows the type into those that hold it, derive from it or rename it."""

    def __init__(self, definition: Node, facts: Facts) -> None:
        self._definition = definition
        self._facts = facts
        self._name = shapes.name_of(definition.field("name"))

    def find(self) -> str:
        """The first such use, as a reason; empty if there is none."""
        names = [self._name]
        for name in names:
            if self._facts.profile.lists("members.trivial_types", name):
                return f"`{name}` is copied as plain bytes"
            paths = self._facts.view.files_mentioning(name)
            if len(names) > _MAX_TYPES_FOLLOWED or len(paths) > _MAX_FILES_READ:
                return f"`{name}` is used too widely to tell whether it must stay trivial"
            for file in self._files_seeing(name, paths):
                for use in word_offsets(file.code, name):
                    node = file.node_at(use)
                    if reason := self._demand(node, use):
                        line = file.line_of(use)
                        return f"`{name}` must stay trivial: {reason} at {file.path}:{line}"
                    names += [outer for outer in _built_from(node) if outer not in names]
                macros = (d.argument for d in file.directives if has_word(d.argument, name))
                if any(self._marker(text) or "union" in text for text in macros):
                    return f"`{name}` must stay trivial for a macro in {file.path}"
        return ""

    def _files_seeing(self, name: str, paths: Sequence[str]) -> Iterator[SourceFile]:
        """Leaves out the files that have a type of that name of their own."""
        own = self._definition.file
        symbols = self._facts.symbols(name, "class") if name == self._name else []
        others = {s.path for s in symbols if not s.owner and "specialization" not in s.flags}
        for path in paths:
            is_seeing = path == own.path or (own.is_header and path not in others)
            if is_seeing and (file := self._facts.view.open(path)):
                yield file

    def _demand(self, use: Node, offset: int) -> str:
        """What at this use of the type needs it to be trivial."""
        file = use.file
        if use.parent is not None and use.parent.kind in shapes.CLASSES:
            rest = use.parent.parent
            if rest is None or not rest.fields("declarator"):
                return ""
        start = max(file.code.rfind(mark, max(0, offset - 300), offset) for mark in ";{}") + 1
        end = re.compile(r"[;{]|\Z").search(file.code, offset, offset + 300)
        text = re.sub(
            r"//.*|/\*(?s:.*?)\*/",
            "",
            file.text(max(start, offset - 300), end.start() if end else offset),
        )
        if marker := self._marker(text):
            return f"`{marker}`"
        declaration = use.enclosing(
            "declaration", "field_declaration", "parameter_declaration", "compound_statement"
        )
        if declaration and (marker := self._raw_access(declaration)):
            return f"`{marker}`"
        if declaration and declaration.kind != "compound_statement" and _holds_value(declaration):
            if declaration.enclosing("union_specifier"):
                return "a union"
            if "__device__" in text and not shapes.parameter_list(declaration):
                return "`__device__`"
            if _may_be_jumped_over(declaration):
                return "a jump past its declaration"
        if use.enclosing("template_argument_list") and self._reaches_shared_memory(use):
            return "a template that may put it in shared memory"
        return ""

    def _raw_access(self, declaration: Node) -> str:
        """The `memset` or the like whose first argument is a name that `declaration` declares."""
        function = declaration.enclosing("function_definition")
        code = function.code if function else declaration.file.code
        for declarator in declaration.fields("declarator"):
            if name := shapes.name_of(shapes.declared_name(declarator)[0]):
                call = rf"\b(\w+)\(\s*[&(]*(?:\w+(?:\.|->))*{name}(?:\[[^]]*\])?\)?\s*,"
                if marker := self._marker(" ".join(re.findall(call, code))):
                    return marker
        return ""

    def _reaches_shared_memory(self, use: Node) -> bool:
        listed = use.enclosing("template_argument_list")
        template = shapes.name_of(listed.parent) if listed else ""
        paths = {use.file.path, *(s.path for s in self._facts.symbols(template)[:8])}
        if template in _ON_THE_HEAP:
            return False
        files = (self._facts.view.open(path) for path in sorted(paths))
        return any(file and _DEVICE_CODE.search(file.data) for file in files)

    def _marker(self, text: str) -> str:
        words = IDENTIFIER.findall(text)
        return next(
            (w for w in words if self._facts.profile.lists("members.trivial_markers", w)), ""
        )


def _may_be_jumped_over(declaration: Node) -> bool:
    block = declaration.parent
    if block is None or declaration.child("init_declarator"):
        return False
    return block.kind == "case_statement" or (
        block.kind == "compound_statement" and "goto " in block.code
    )


def _holds_value(declaration: Node) -> bool:
    marks = (shapes.declared_name(d)[1] for d in declaration.fields("declarator"))
    return any(not mark.strip("[") for mark in marks)


def _built_from(use: Node) -> Iterator[str]:
    """The types that hold, derive from or rename the type at `use`."""
    holder = use.enclosing(
        "field_declaration",
        "base_class_clause",
        "alias_declaration",
        "type_definition",
        "compound_statement",
        "parameter_list",
    )
    if holder is None or holder.kind in ("compound_statement", "parameter_list"):
        return
    listed = use.enclosing("template_argument_list")
    if listed and holder.contains(listed) and shapes.name_of(listed.parent) in _ON_THE_HEAP:
        return
    if holder.kind == "alias_declaration":
        yield holder.children[0].code
    elif holder.kind == "type_definition":
        yield from filter(
            None, [shapes.name_of(shapes.declared_name(holder.field("declarator"))[0])]
        )
    elif holder.kind == "base_class_clause" or _holds_value(holder):
        outer = holder.enclosing(*shapes.CLASSES)
        named = (
            outer.field("name") or (outer.parent and outer.parent.field("declarator"))
            if outer
            else None
        )
        yield from filter(None, [shapes.name_of(named)])
