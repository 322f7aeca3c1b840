"""Finds the uses of a CCCL class's members, in one file or wherever the class can get to."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from cpprewrite.api import Facts, Node, SourceFile, Symbol, Variable, shapes

from .catalog import catalog
from .imports import may_name_cccl
from .usage import BEFORE_MEMBER, CcclUsage, Span, class_around

ARROW = "->"
_MANY_FILES = 60
_ARITHMETIC = re.compile(
    r"(?:(?:const|unsigned|bool|char|short|int|long|float|double|(?:std::)?(?:u?int\d+|size)_t)\s*)+"
)


class Access(NamedTuple):
    """A member access: `holder.member`, `holder->member` or `Class::member`.

    `span` is that of the member. The member `->` is the operator itself. `holder` is None after
    `::`, and in a macro. A member that a derived class inherits needs no `operator`.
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
        if not self.operator:
            owner = class_around(self.usage.file.node_at(self.span[0]))
            return self.usage.class_of(owner, self.span[0], self.member) == class_name
        if self.holder is None:
            return None
        pointers = int(self.operator == ARROW and self.member != ARROW)
        return is_a(self.usage, self.holder, class_name, pointers, self.member)


def accesses(usage: CcclUsage, members: Collection[str]) -> Iterator[Access]:
    words = "|".join(member for member in members if member != ARROW) or "(?!)"
    named = re.finditer(rf"(\.|->|::)\s*(?:template\s+)?({words})\b", usage.code)
    arrows = re.finditer("((->))", usage.code) if ARROW in members else ()
    for match in (*named, *arrows):
        node, operator = usage.file.node_at(match.start()), match[1]
        if operator == ARROW and usage.before(match.start()).endswith("operator"):
            node, operator = node.enclosing("field_expression") or node, "operator"
        is_field = node.kind == "field_expression" and not usage.directive_at(match.start())
        yield Access(
            usage, match.span(2), match[2], operator, node.children[0] if is_field else None
        )
    for match in re.finditer(rf"\b(?:{words})\b", usage.code):
        node = usage.file.node_at(match.start())
        is_bare = not usage.before(match.start()).endswith(BEFORE_MEMBER)
        if is_bare and class_around(node) and not usage.facts.variable(node):
            yield Access(usage, match.span(), match[0], "", None)


def template_name(template: Node) -> str:
    if template.kind in (*shapes.CLASSES, "alias_declaration"):
        return shapes.name_of(template.field("name"))
    return shapes.name_of(shapes.declared_name(template.field("declarator"))[0])


def origin_of(facts: Facts, value: Node) -> Node:
    """The expression that `value` has its type from: `it`, for `auto next = (it + 1)`."""
    value = shapes.unparenthesized(value)
    variable = facts.variable(value)
    if variable and variable.is_deduced and (initializer := variable.initializer):
        return origin_of(facts, initializer) if initializer.end <= value.start else value
    if value.kind == "call_expression" and shapes.callee_name(value) in ("move", "forward"):
        given = shapes.arguments(value)
        return origin_of(facts, given[0]) if len(given) == 1 else value
    is_moved = value.kind == "binary_expression" and value.operator in ("+", "-")
    if is_moved or value.kind == "update_expression":
        operands = (part for part in value.children if not facts.type_of(part).is_integer)
        return origin_of(facts, part) if (part := next(operands, None)) else value
    return origin_of(facts, value.children[-1]) if value.kind == "conditional_expression" else value


def is_a(usage: CcclUsage, value: Node, class_name: str, pointers: int, member: str) -> bool | None:
    """Whether `value` has the type `class_name`; None if that is unknown.

    A type has only its last name, so the declaration tells `cub::Mutex` from another.
    """
    facts, short = usage.facts, class_name.rpartition("::")[2]
    value = origin_of(facts, value)
    if value.kind in ("call_expression", "compound_literal_expression"):
        built = value.children[0]
        is_named = built.kind not in ("field_expression", "call_expression")
        if is_named and usage.class_of(built.code, value.start, member) == class_name:
            return not pointers
    if value.kind == "this":
        return bool(pointers) and usage.class_of(class_around(value), 0, member) == class_name
    type_ = facts.type_of(value)
    if not type_.is_known or type_.name == "?":
        return None
    if type_.bits or type_.pointers > pointers:
        return False
    if type_.pointers < pointers:
        # The `->` is that of a smart pointer or an iterator.
        type_, declared = next(iter(type_.arguments), type_), []
    else:
        declared = _declared_types(facts, value)
    if {usage.class_of(text, value.start, member) for text in declared} == {class_name}:
        return True
    if type_.name != short:
        return None if usage.class_of(type_.name, value.start, member) == class_name else False
    is_namesake = declared and all(
        re.match(rf"[\w\s:]*\b{short}\b", text) and usage.class_of(text, value.start, member) == ""
        for text in declared
    )
    return False if is_namesake else None


def _declared_types(facts: Facts, value: Node) -> list[str]:
    value = origin_of(facts, value)
    if variable := facts.variable(value):
        return [variable.spelling]
    if value.kind in ("pointer_expression", "subscript_expression"):
        # What an iterator or a container gives is of another class than itself.
        is_plain = value.operator == "&" or facts.type_of(value.children[0]).pointers
        return _declared_types(facts, value.children[0]) if is_plain else []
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
    """Where a class can get to: `files` that may hold one, and generic `parameters` given one.

    `takers` name the templates that have it as an argument, and the macros that are given one.
    `spellings` are the template arguments of each place that names the class.
    """

    files: list[CcclUsage]
    parameters: set[Variable]
    takers: set[str]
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
                    if self._is_reached(access, class_name, reach):
                        yield access, False
                elif verdict is not False:
                    yield access, bool(verdict)

    def _is_reached(self, access: Access, class_name: str, reach: Reach) -> bool:
        """Whether the class is known to get near the access, though its holder's type is not."""
        if access.holder is None:
            usage, offset = access.usage, access.span[0]
            macro, parameters = usage.macro_at(offset)
            word = re.findall(r"\w+", usage.before(offset))[-1:]
            if not macro or set(word) <= set(parameters):
                return macro in reach.takers
            # The macro names a variable of the code that uses it.
            return macro in reach.takers or any(
                is_a(user, user.file.node_at(match.start()), class_name, 0, ARROW)
                for user in reach.files
                for match in re.finditer(rf"\b{word[0]}\b", user.code)
            )
        holder = origin_of(self._facts, access.holder)
        type_ = self._facts.type_of(holder)
        if self._facts.variable(holder) in reach.parameters:
            return True
        if type_.kind != "parameter" or type_.pointers:
            return class_name.endswith(f"::{type_.name}")
        templates = filter(shapes.template_parameters, holder.ancestors())
        return not reach.takers.isdisjoint([class_around(holder), *map(template_name, templates)])

    def reach(self, class_name: str) -> Reach:
        if class_name not in self._reaches:
            self._reaches[class_name] = self._find_reach(class_name)
        return self._reaches[class_name]

    def _find_reach(self, class_name: str) -> Reach:
        reach, view = Reach([], set(), set(), []), self._facts.view
        family = {name for name, row in catalog().names.items() if row.get("family") == class_name}
        family.add(class_name)
        count = class_name.count("::") + 1
        paths = {path for name in family for path in view.files_mentioning(name.split("::")[-1])}
        for usage in self.opened(may_name_cccl(self._facts, paths)):
            for name in usage.names():
                if "::".join(name.parts[:count]) in family:
                    spans, _ = usage.arguments(name.ends[count - 1], "<") or ([], 0)
                    given = [usage.code[first:last] for first, last in spans]
                    reach.spellings.append((usage, name.start, given))
        places = [(usage, offset) for usage, offset, _ in reach.spellings]
        paths, type_names = {usage.file.path for usage, _ in places}, {""}
        for usage, offset in places:
            spelling = usage.file.node_at(offset)
            for template in self._templates_given(spelling):
                reach.takers.add(template.name)
                paths.add(template.path)
            macro, _ = usage.macro_at(offset)
            declared, is_type = (macro, True) if macro else _declared_with(spelling)
            is_shared = usage.file.is_header and not spelling.enclosing("compound_statement")
            users = self.users(declared, usage.file) if declared and is_shared else set()
            function = spelling.enclosing("function_definition")
            if function and (result := function.field("type")) and result.code == "auto":
                paths.update(self.users(template_name(function), usage.file))
            users.add(spelling.file.path)
            paths.update(users)
            if is_type and declared not in type_names:
                # An alias, a macro or a derived class stands for it from here on.
                type_names.add(declared)
                places += [
                    (user, match.start())
                    for user in self.opened(users)
                    for match in re.finditer(rf"\b{declared}\b", user.code)
                ]
        reach.files.extend(self.opened(paths))
        # The list grows as values are passed to the templates of other files.
        pending = list(reach.files)
        while pending:
            for parameter in list(self._parameters_given(pending.pop(), class_name, reach)):
                if parameter not in reach.parameters:
                    reach.parameters.add(parameter)
                    pending.append(usage := self.usage(parameter.node.file))
                    reach.files.extend([usage] * (usage not in reach.files))
        macros = (macro for name in reach.takers for macro in view.symbols(name, "macro"))
        defining = self.opened({macro.path for macro in macros})
        reach.files.extend([usage for usage in defining if usage not in reach.files])
        return reach

    def opened(self, paths: Iterable[str]) -> list[CcclUsage]:
        return [self.usage(file) for file in map(self._facts.view.open, sorted(paths)) if file]

    def users(self, name: str, header: SourceFile) -> set[str]:
        """The files that mention `name`; for a common name, only those that include `header`."""
        view, included = self._facts.view, header.path.rpartition("/")[2].encode()
        paths = view.files_mentioning(name)
        is_rare = len(paths) <= _MANY_FILES
        return {p for p in paths if is_rare or p == header.path or included in view.read(p)}

    def _templates_given(self, spelling: Node) -> Iterator[Symbol]:
        """The templates that `spelling` is an argument of."""
        for outer in spelling.ancestors():
            if outer.kind == "template_argument_list" and outer.parent:
                yield from self._facts.symbols(shapes.name_of(outer.parent), "class", "function")

    def _parameters_given(
        self, usage: CcclUsage, class_name: str, reach: Reach
    ) -> Iterator[Variable]:
        facts = self._facts
        for call in (node for node in usage.file.root.walk() if node.kind == "call_expression"):
            callee = shapes.callee_name(call)
            templates = [each for each in facts.symbols(callee, "function") if each.template]
            closure = origin_of(facts, call.children[0])
            lambdas = [closure] * (closure.kind == "lambda_expression")
            is_macro = bool(facts.symbols(callee, "macro"))
            if not (templates or lambdas or is_macro):
                continue
            for position, value in enumerate(shapes.arguments(call)):
                is_passed_on = facts.variable(origin_of(facts, value)) in reach.parameters
                if not is_passed_on and not is_a(usage, value, class_name, 0, ""):
                    continue
                reach.takers.update([callee] * is_macro)
                names = filter(None, map(facts.view.name_node, templates))
                for function in (*lambdas, *(name.enclosing(*shapes.FUNCTIONS) for name in names)):
                    for taker in (shapes.parameters(function) if function else [])[position:][:1]:
                        name = shapes.declared_name(taker.field("declarator"))[0]
                        if name and (variable := facts.variable(name)):
                            yield variable
