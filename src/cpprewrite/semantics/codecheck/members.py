"""Which data members a class leaves unset, and whether it may be given initialisers."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from cpprewrite.semantics.codecheck.triviality import TrivialUses
from cpprewrite.semantics.project.language import may_be_c
from cpprewrite.semantics.project.symbols import spelled_type
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import Type, builtin_type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import IDENTIFIER, namespaces_of
from cpprewrite.syntax.tree import Node

_NOT_SETTABLE = re.compile(r"\b(?:static|constexpr|friend|extern)\b")
_INITIALIZED = re.compile(r"\s*[={:]")


class Member(NamedTuple):
    """`end` is where an initialiser goes, and `zero` its value; empty means `{}`."""

    name: Node
    end: int
    zero: str


class Record:
    """A class or struct definition."""

    def __init__(self, definition: Node, facts: Facts) -> None:
        self._definition = definition
        self._facts = facts
        self.name = shapes.name_of(definition.field("name"))
        self._items = list(_items(definition.field("body")))

    @cached_property
    def unset_members(self) -> list[Member]:
        """Scalars and pointers with no initialiser that no constructor sets."""
        members = [member for item in self._items for member in self._scalars(item)]
        constructors = self._constructors if members else []
        if constructors is None or any(
            re.search(r"\*\s*this\s*=|\(\s*this\s*,", c.code) for c in constructors
        ):
            return []
        names = {name for constructor in constructors for name in self._set_by(constructor, set())}
        return [member for member in members if member.name.code not in names]

    @property
    def has_constructor_code(self) -> bool:
        """Whether making one already runs code, so that one more initialiser changes no trait."""
        has_own = any(not shapes.parameters(c) for c in self._constructors or ())
        declared = self._methods(self.name)
        needs_arguments = bool(self._constructors) and all(map(shapes.parameters, declared))
        return has_own or needs_arguments or bool(self._initializers) or "virtual " in self._heads

    @property
    def runs_on_device(self) -> bool:
        functions = (item for item in self._items if shapes.parameter_list(item))
        words = {w for f in functions for w in IDENTIFIER.findall(shapes.function_head(f))}
        lists = self._facts.profile.lists
        return any(lists("execution.device", w) or lists("execution.both", w) for w in words)

    @property
    def prefers_braces(self) -> bool:
        """`int n{0};` rather than `int n = 0;`, by this class's other members, else the file's."""
        marks = self._initializers or re.findall(
            r"\w_\s*([={])[^;(){}]*\}?;", " ".join(i.code for i in self._neighbouring_fields())
        )
        return marks.count("{") > marks.count("=")

    def why_trivial(self) -> str:
        """Why the type must keep a constructor that does nothing; empty if it need not."""
        definition = self._definition
        if not self.name or definition.kind == "union_specifier":
            return "a member of a union or of an unnamed struct"
        if definition.enclosing("union_specifier"):
            return f"`{self.name}` is part of a union"
        is_plain = definition.kind == "struct_specifier" and not self._heads
        if definition.enclosing("linkage_specification", "type_definition") or (
            is_plain and may_be_c(definition, self.name, self._facts.view)
        ):
            return f"`{self.name}` may be shared with C"
        if _is_packed(definition):
            return f"`{self.name}` is packed, so it is likely copied as plain bytes"
        if self._facts.profile.lists("members.trivial_types", self.name):
            return f"`{self.name}` is copied as plain bytes"
        return "" if self._initializers else TrivialUses(definition, self._facts).find()

    @cached_property
    def _heads(self) -> str:
        return " ".join(shapes.function_head(i) for i in self._items if shapes.parameter_list(i))

    @cached_property
    def _initializers(self) -> list[str]:
        """`=` or `{` for each data member that has an initialiser."""
        values = (
            value
            for item in self._items
            if item.kind == "field_declaration"
            and "static " not in item.code
            and not _is_method(item)
            for value in item.fields("default_value")
        )
        return [
            "=" if v.file.code[v.start - 20 : v.start].rstrip().endswith("=") else "{"
            for v in values
        ]

    def _neighbouring_fields(self) -> list[Node]:
        holder = self._definition.parent
        siblings = holder.children if holder else []
        return [
            i for s in siblings for i in _items(s.field("body")) if i.kind == "field_declaration"
        ]

    def _scalars(self, item: Node) -> Iterator[Member]:
        written = item.field("type")
        if item.kind != "field_declaration" or written is None or _NOT_SETTABLE.search(item.code):
            return
        for declarator in item.fields("declarator"):
            name, marks = shapes.declared_name(declarator)
            is_pointer = marks.endswith("*")
            if name is None or _INITIALIZED.match(item.file.code, declarator.end):
                continue
            spelling = spelled_type(item, marks)
            is_const = (
                re.search(r"const\s*\w+$", declarator.code) if marks else "const " in spelling
            )
            # An attribute macro may stand between the name and the semicolon.
            is_bare = item.file.data[declarator.end : item.end].lstrip()[:1] in (b";", b",", b"/")
            if (marks and not is_pointer) or is_const or not is_bare:
                continue
            zero = (
                "nullptr"
                if is_pointer
                else self._zero(spelling, self._facts.typer.resolve(spelling, item))
            )
            if zero is not None:
                yield Member(name, declarator.end, zero)

    def _zero(self, spelling: str, type_: Type) -> str | None:
        if value := self._facts.profile.table("initializers").get(spelling):
            return str(value)
        if not type_.pointers and type_.kind not in ("integer", "bool", "floating", "enum"):
            return None
        # `{}` is right for an alias even where another `#if` branch defines it otherwise.
        if builtin_type(parse_spelling(spelling).name) is None:
            return ""
        zeros = {"bool": "false", "float": "0.0f", "double": "0.0", "long double": "0.0L"}
        return zeros.get(type_.name, "0")

    def _methods(self, name: str) -> list[Node]:
        return [i for i in self._items if _is_method(i) and shapes.function_name(i) == name]

    def _definitions(self, name: str) -> list[Node] | None:
        """None if a method of that name is declared, but its definition is out of view."""
        declared = [
            m for m in self._methods(name) if not re.search(r"=\s*(default|delete|0)\s*;$", m.code)
        ]
        found = [method for method in declared if method.field("body")]
        own, spaces = self._definition.file, namespaces_of(self._definition)
        for symbol in self._facts.symbols(name, "function") if len(found) < len(declared) else ():
            if symbol.owner != self.name or "definition" not in symbol.flags:
                continue
            if symbol.path != own.path and not (
                own.is_header and self._is_included_by(symbol.path)
            ):
                continue
            node = self._facts.view.name_node(symbol)
            function = node.enclosing("function_definition") if node else None
            if (
                function
                and not function.enclosing(*shapes.CLASSES)
                and set(namespaces_of(function)) <= set(spaces)
            ):
                found.append(function)
        is_whole = all(f.file.is_parsed(f.start, f.end) for f in found)
        return found if is_whole and len(found) >= len(declared) else None

    def _is_included_by(self, path: str) -> bool:
        """Tells classes of one name apart; one that has the name to itself needs no telling."""
        is_unique = len({s.path for s in self._facts.symbols(self.name, "class")}) == 1
        own = "/" + self._definition.file.path
        return is_unique or own.endswith(self._facts.view.includes(path))

    @cached_property
    def _constructors(self) -> list[Node] | None:
        """Those that make a new value: a copy only passes on what its source has."""
        found = self._definitions(self.name)
        copying = re.compile(rf"\(\s*(?:const\s+)?{self.name}\b[^,]*&[^,]*\)")
        return found and [
            constructor
            for constructor in found
            if constructor.field("body")
            and not (
                (listed := shapes.parameter_list(constructor)) and copying.fullmatch(listed.code)
            )
        ]

    def _set_by(self, function: Node, visited: set[str]) -> Iterator[str]:
        """The names that a function may assign, itself or through the methods that it calls."""
        for node in function.walk():
            if node.kind == "field_initializer":
                yield shapes.name_of(node.children[0])
            elif node.kind == "call_expression" and (name := _own_name(node.children[0])):
                if name not in visited:
                    visited.add(name)
                    for method in self._definitions(name) or ():
                        yield from self._set_by(method, visited)
            elif (name := _own_name(node)) and not self._facts.variable(node) and _may_assign(node):
                yield name


def _items(body: Node | None) -> Iterator[Node]:
    for item in body.children if body else ():
        if item.kind in shapes.BRANCHES:
            yield from _items(item)
        else:
            yield item.children[-1] if item.kind == "template_declaration" else item


def _is_packed(definition: Node) -> bool:
    file = definition.file
    earlier = (d.argument for d in file.directives if d.name == "pragma" and d.end < definition.end)
    packs = [argument for argument in earlier if argument.startswith("pack")]
    written = file.text(definition.start, file.code.find(";", definition.end))
    has_attribute = re.search(r"\(\(\s*_*packed|gnu::packed", written) is not None
    return has_attribute or any(re.search(r"\d", argument) for argument in packs[-1:])


def _is_method(item: Node) -> bool:
    return shapes.declared_name(item.field("declarator"))[1].endswith("(")


def _own_name(node: Node) -> str:
    is_through_this = node.kind == "field_expression" and node.children[0].code in (
        "this",
        "(*this)",
    )
    return shapes.name_of(node) if is_through_this or node.kind == "identifier" else ""


def _may_assign(use: Node) -> bool:
    parent = use.parent
    if parent is None:
        return False
    if parent.kind == "assignment_expression":
        return use.role == "left" and parent.operator == "="
    return parent.kind == "argument_list" or parent.operator == (
        "&" if len(parent.children) == 1 else ">>"
    )
