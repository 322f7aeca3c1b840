"""Finds the uses of a CCCL class's members, in one file or wherever the class can get to."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cpprewrite.api import Facts, Node, SourceFile, Variable, shapes

from .usage import CcclUsage, Span

ARROW = "->"
_MANY_FILES = 60
_ARITHMETIC = re.compile(
    r"(?:(?:const|unsigned|bool|char|short|int|long|float|double|(?:std::)?(?:u?int\d+|size)_t)\s*)+"
)


class Access(NamedTuple):
    """A member access: `holder.member`, `holder->member` or `Class::member`.

    `span` is that of the member. The member `->` is the operator itself. `holder` is None after
    `::`, and in a macro.
    """

    usage: CcclUsage
    span: Span
    member: str
    operator: str
    holder: Node | None

    @property
    def place(self) -> str:
        return f"{self.usage.file.path}:{self.usage.file.line_of(self.span[0])}"

    def is_of(self, class_name: str) -> bool | None:
        """Whether the member is one of `class_name`; None if the holder's type is unknown."""
        if self.operator == "::":
            scope = self.usage.code.rindex("::", 0, self.span[0])
            found = self.usage.class_before(scope, self.member)
            return None if found is None else found == class_name
        if self.holder is None:
            return None
        pointers = int(self.operator == ARROW and self.member != ARROW)
        return is_a(self.usage, self.holder, class_name, pointers, self.member)


def accesses(usage: CcclUsage, members: Collection[str]) -> Iterator[Access]:
    words = "|".join(member for member in members if member != ARROW) or "(?!)"
    named = re.finditer(rf"(\.|->|::)\s*(?:template\s+)?({words})\b", usage.code)
    arrows = re.finditer("((->))", usage.code) if ARROW in members else ()
    for match in (*named, *arrows):
        node = usage.file.node_at(match.start())
        is_field = node.kind == "field_expression" and not usage.directive_at(match.start())
        yield Access(
            usage, match.span(2), match[2], match[1], node.children[0] if is_field else None
        )


def is_a(usage: CcclUsage, value: Node, class_name: str, pointers: int, member: str) -> bool | None:
    """Whether `value` has the type `class_name`; None if that is unknown.

    A type has only its last name, so the declaration tells `cub::Mutex` from another.
    """
    facts, short = usage.facts, class_name.rpartition("::")[2]
    type_ = facts.type_of(value)
    if not type_.is_known or type_.name == "?":
        return None
    if type_.pointers != pointers or type_.bits:
        return False
    found = {usage.class_of(text, value.start, member) for text in _declared_types(facts, value)}
    if found == {class_name}:
        return True
    return None if type_.name == short and found != {""} else False


def _declared_types(facts: Facts, value: Node) -> list[str]:
    value = shapes.unparenthesized(value)
    if variable := facts.variable(value):
        initializer = variable.initializer if variable.is_deduced else None
        if initializer and not initializer.contains(value):
            return _declared_types(facts, initializer)
        return [variable.spelling]
    if value.kind in ("pointer_expression", "subscript_expression"):
        return _declared_types(facts, value.children[0])
    named = value.children[0] if value.children and value.kind != "field_expression" else value
    declared = facts.symbols(shapes.name_of(named), "field", "variable", "function")
    return [symbol.type for symbol in declared] or [named.code]


def _declared_with(spelling: Node) -> tuple[str, bool]:
    """The name that a type's spelling helps to declare, and whether that is a type too."""
    for outer in spelling.ancestors():
        if outer.kind in ("parameter_declaration", "compound_statement", "field_declaration_list"):
            break
        if outer.kind == "alias_declaration":
            return shapes.name_of(outer.field("name")), True
        if outer.kind == "base_class_clause" and outer.parent:
            return shapes.name_of(outer.parent.field("name")), True
        if declarator := outer.field("declarator"):
            name = shapes.name_of(shapes.declared_name(declarator)[0])
            return name, outer.kind == "type_definition"
    return "", False


class Reach(NamedTuple):
    """Where a class can get to: `files` that may hold one, and template `parameters` given one.

    `spellings` are the template arguments of each place that names the class.
    """

    files: list[CcclUsage]
    parameters: set[Variable]
    spellings: list[tuple[CcclUsage, int, list[str]]]


class ProjectMembers:
    """Finds a class's uses across the project, since it is replaced in all files or none."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._usages: dict[str, CcclUsage] = {}
        self._reaches: dict[str, Reach] = {}
        self._uses: dict[tuple[str, ...], list[tuple[Access, bool]]] = {}

    def usage(self, file: SourceFile) -> CcclUsage:
        if file.path not in self._usages:
            self._usages[file.path] = CcclUsage(file, self._facts)
        return self._usages[file.path]

    def uses(self, class_name: str, members: Collection[str]) -> list[tuple[Access, bool]]:
        """Each access that is, or may be, of this class; and whether that is certain."""
        key = (class_name, *members)
        if key not in self._uses:
            self._uses[key] = list(self._find_uses(class_name, members)) if members else []
        return self._uses[key]

    def _find_uses(
        self, class_name: str, members: Collection[str]
    ) -> Iterator[tuple[Access, bool]]:
        reach = self.reach(class_name)
        if all(given and _ARITHMETIC.fullmatch(given[0]) for *_, given in reach.spellings):
            members = [member for member in members if member != ARROW]
        for usage in reach.files:
            for access in accesses(usage, members):
                if not usage.is_compiled_by("3.0", access.span[0]):
                    continue
                verdict = access.is_of(class_name)
                if verdict is None and access.member == ARROW:
                    # Most arrows follow pointers, so an unknown type is not enough.
                    holder = access.holder and shapes.unparenthesized(access.holder)
                    if holder and self._facts.variable(holder) in reach.parameters:
                        yield access, False
                elif verdict is not False:
                    yield access, bool(verdict)

    def reach(self, class_name: str) -> Reach:
        if class_name not in self._reaches:
            self._reaches[class_name] = self._find_reach(class_name)
        return self._reaches[class_name]

    def _find_reach(self, class_name: str) -> Reach:
        reach, view = Reach([], set(), []), self._facts.view
        library, *_, short = class_name.split("::")
        paths = {
            path
            for word in (library, f"{library.upper()}_NS_QUALIFIER")
            for path in view.files_mentioning(word)
        }.intersection(view.files_mentioning(short))
        for usage in self._opened(paths):
            for name in usage.names():
                count = class_name.count("::") + 1
                if "::".join(name.parts[:count]) == class_name:
                    spans, _ = usage.arguments(name.ends[count - 1], "<") or ([], 0)
                    given = [usage.code[first:last] for first, last in spans]
                    reach.spellings.append((usage, name.start, given))
        spellings = [usage.file.node_at(offset) for usage, offset, _ in reach.spellings]
        paths, type_names = {node.file.path for node in spellings}, {""}
        for spelling in spellings:
            paths.update(self._templates_given(spelling))
            declared, is_type = _declared_with(spelling)
            is_shared = spelling.file.is_header and not spelling.enclosing("compound_statement")
            users = self._users(declared, spelling.file) if declared and is_shared else set()
            users.add(spelling.file.path)
            paths.update(users)
            if is_type and declared not in type_names:
                # An alias or a derived class stands for it from here on.
                type_names.add(declared)
                spellings += [
                    usage.file.node_at(match.start())
                    for usage in self._opened(users)
                    for match in re.finditer(rf"\b{declared}\b", usage.code)
                ]
        reach.files.extend(self._opened(paths))
        # The list grows as values are passed to the templates of other files.
        pending = list(reach.files)
        while pending:
            for parameter in list(self._parameters_given(pending.pop(), class_name, reach)):
                if parameter not in reach.parameters:
                    reach.parameters.add(parameter)
                    pending.append(usage := self.usage(parameter.node.file))
                    reach.files.extend([usage] * (usage not in reach.files))
        return reach

    def _opened(self, paths: set[str]) -> list[CcclUsage]:
        return [self.usage(file) for file in map(self._facts.view.open, sorted(paths)) if file]

    def _users(self, name: str, header: SourceFile) -> set[str]:
        """The files that mention `name`; for a common name, only those that include `header`."""
        view, included = self._facts.view, header.path.rpartition("/")[2].encode()
        paths = view.files_mentioning(name)
        return {path for path in paths if len(paths) <= _MANY_FILES or included in view.read(path)}

    def _templates_given(self, spelling: Node) -> Iterator[str]:
        """The files of the templates that `spelling` is an argument of."""
        for outer in spelling.ancestors():
            if outer.kind == "template_argument_list" and outer.parent:
                template = shapes.name_of(outer.parent)
                yield from (s.path for s in self._facts.symbols(template, "class", "function"))

    def _parameters_given(
        self, usage: CcclUsage, class_name: str, reach: Reach
    ) -> Iterator[Variable]:
        facts = self._facts
        for call in (node for node in usage.file.root.walk() if node.kind == "call_expression"):
            declared = facts.symbols(shapes.callee_name(call), "function")
            templates = [callee for callee in declared if callee.template]
            if not templates:
                continue
            for position, value in enumerate(shapes.arguments(call)):
                if facts.variable(value) not in reach.parameters and not is_a(
                    usage, value, class_name, 0, ""
                ):
                    continue
                for callee in templates:
                    file = facts.view.open(callee.path)
                    function = file and file.node_at(callee.offset).enclosing(*shapes.FUNCTIONS)
                    for taker in (shapes.parameters(function) if function else [])[position:][:1]:
                        name = shapes.declared_name(taker.field("declarator"))[0]
                        if name and (variable := facts.variable(name)):
                            yield variable
