"""Local variables: where each is declared, and which identifiers mean it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from cpprewrite.semantics.project.symbols import spelled_type
from cpprewrite.syntax import shapes
from cpprewrite.syntax.masking import split_arguments
from cpprewrite.syntax.tree import Node, SourceFile

_SCOPES = (
    "compound_statement",
    "if_statement",
    "switch_statement",
    "catch_clause",
    "lambda_expression",
    *shapes.LOOPS,
)
_PARAMETERS = frozenset(
    {"parameter_declaration", "optional_parameter_declaration", "variadic_parameter_declaration"}
)
_DECLARING = _PARAMETERS | {
    "declaration",
    "for_range_loop",
    "alias_declaration",
    "type_definition",
    "lambda_capture_initializer",
}
_NAMING = frozenset({"identifier", "type_identifier"})
_NAMING_OR_DECLARING = _NAMING | _DECLARING
_DEDUCED = re.compile(r"(?:const )?(?:auto|decltype\(auto\))\W*$")


@dataclass(eq=False)
class Variable:
    """A local, a parameter or a local type alias.

    `twins` are declarations of the same name in other branches of an `#if`; they share `uses`.
    """

    name: str
    node: Node
    declaration: Node
    declarator: Node
    scope: Node
    spelling: str
    initializer: Node | None
    uses: list[Node] = field(default_factory=list)
    twins: list[Variable] = field(default_factory=list)

    @property
    def is_parameter(self) -> bool:
        return self.declaration.kind in _PARAMETERS and self.scope.kind in shapes.FUNCTIONS

    @property
    def is_alias(self) -> bool:
        return self.declaration.kind in ("alias_declaration", "type_definition")

    @property
    def is_reference(self) -> bool:
        return self.spelling.endswith("&")

    @property
    def is_deduced(self) -> bool:
        return "auto" in self.spelling and _DEDUCED.match(self.spelling) is not None

    @property
    def is_macro_counter(self) -> bool:
        """Whether a loop macro declares it. The parser sees that macro as a range `for`."""
        loop = self.declaration
        return loop.kind == "for_range_loop" and not loop.file.data.startswith(b"for", loop.start)

    @property
    def position(self) -> int:
        """The index of a parameter in its list."""
        return shapes.parameters(self.scope).index(self.declaration)

    @cached_property
    def writes(self) -> list[Node]:
        """The assignments and increments that change it."""
        outer = (shapes.with_parentheses(use) for use in self.uses)
        return [
            use.parent
            for use in outer
            if use.parent is not None
            and (
                use.parent.kind == "update_expression"
                or (use.parent.kind == "assignment_expression" and use.role == "left")
            )
        ]

    @cached_property
    def is_address_taken(self) -> bool:
        parents = (shapes.with_parentheses(use).parent for use in self.uses)
        return any(p and p.kind == "pointer_expression" and p.operator == "&" for p in parents)


def is_changed_between(variable: Variable, start: int, use: Node) -> bool:
    """Whether `variable` can grow on some path from offset `start` to `use`."""
    writes = variable.writes
    if not writes:
        return False
    end = use.start
    for ancestor in use.ancestors():
        if ancestor.start < start:
            break
        if ancestor.kind in shapes.LOOPS:
            end = ancestor.end
    first = bisect_left(writes, start, key=lambda write: write.start)
    for index in range(first, len(writes)):
        write = writes[index]
        if write.start >= end:
            break
        if write.end <= end and write.operator not in ("/=", "%=", ">>=", "-=", "--"):
            return True
    return False


def macro_loop_arguments(loop: Node) -> list[tuple[int, int]]:
    """The spans of a loop macro's arguments, as they are in the unmasked file."""
    head = loop.file.data[loop.start : loop.children[-1].start].decode("latin-1")
    spans = split_arguments(head, head.index("("))
    return [(loop.start + start, loop.start + end) for start, end in spans]


class Locals:
    """The variables of one outermost function, with its lambdas."""

    def __init__(self, function: Node) -> None:
        self.function = function
        self.variables: list[Variable] = []
        self.meaning: dict[Node, Variable] = {}
        self._visible: dict[str, list[Variable]] = defaultdict(list)
        code, meaning = function.file.code, self.meaning
        for node in function.find(_NAMING_OR_DECLARING):
            if node.kind not in _NAMING:
                self._declare(node)
            elif (name := code[node.start : node.end]) in self._visible and node not in meaning:
                self._bind(node, name)
        self.has_aliases = any(variable.is_alias for variable in self.variables)

    def lookup(self, name: str, offset: int) -> Variable | None:
        for variable in reversed(self._named.get(name, ())):
            if variable.node.start <= offset < variable.scope.end:
                return variable
        return None

    @cached_property
    def _named(self) -> dict[str, list[Variable]]:
        named = defaultdict(list)
        for variable in self.variables:
            named[variable.name].append(variable)
        return named

    def _bind(self, node: Node, name: str) -> None:
        stack = self._visible[name]
        while stack and stack[-1].scope.end <= node.start:
            stack.pop()
        assert node.parent is not None
        if node.parent.kind == "qualified_identifier":
            return
        # A later declarator of the same declaration is not yet in scope.
        for variable in reversed(stack):
            if variable.node.start < node.start < variable.scope.end:
                self.meaning[node] = variable
                variable.uses.append(node)
                return

    def _declare(self, declaration: Node) -> None:
        if declaration.kind == "alias_declaration":
            name = declaration.children[0]
            self._add(name, declaration, name, declaration.children[-1].code, None)
        elif declaration.kind == "lambda_capture_initializer":
            name = declaration.children[0]
            self._add(name, declaration, name, "auto", declaration.children[-1])
        given = declaration.field("value")
        for declarator in declaration.children:
            if declarator.role != "declarator":
                continue
            found, marks = shapes.declared_name(declarator)
            if found is None:
                bindings = next(
                    (n for n in declarator.walk() if n.kind.startswith("structured")), None
                )
                for binding in bindings.children if bindings else ():
                    self._add(binding, declaration, declarator, "?", None)
            elif found.kind in _NAMING and not marks.endswith("("):
                value = declarator.field("value") or given
                spelling = spelled_type(declaration, marks)
                self._add(found, declaration, declarator, spelling, value)

    def _add(
        self, name: Node, declaration: Node, declarator: Node, spelling: str, value: Node | None
    ) -> None:
        scope = _scope_of(declaration)
        if scope is None:
            return
        variable = Variable(name.code, name, declaration, declarator, scope, spelling, value)
        if variable.is_macro_counter and len(spans := macro_loop_arguments(declaration)) > 2:
            variable.spelling = declaration.file.text(*spans[2]).strip()
        stack = self._visible[variable.name]
        if stack and stack[-1].scope is scope and _in_sibling_branches(stack[-1].node, name):
            variable.uses, variable.twins = stack[-1].uses, [stack[-1], *stack[-1].twins]
            for twin in variable.twins:
                twin.twins.append(variable)
        stack.append(variable)
        self.variables.append(variable)
        self.meaning[name] = variable


def _in_sibling_branches(first: Node, second: Node) -> bool:
    return all(node.enclosing(*shapes.BRANCHES) for node in (first, second))


def _scope_of(declaration: Node) -> Node | None:
    if declaration.kind == "for_range_loop":
        return declaration
    if declaration.kind not in _PARAMETERS:
        return declaration.enclosing(*_SCOPES)
    owner = declaration.enclosing(*shapes.FUNCTIONS, "catch_clause", "template_parameter_list")
    if owner is None or owner.kind == "catch_clause":
        return owner
    return owner if shapes.parameter_list(owner) is declaration.parent else None


class Scopes:
    def __init__(self) -> None:
        self._locals: dict[Node, Locals] = {}
        self._recent: dict[SourceFile, Locals] = {}

    def locals_at(self, node: Node) -> Locals | None:
        recent = self._recent.get(node.file)
        if recent and recent.function.start <= node.start and node.end <= recent.function.end:
            return recent
        outermost = node if node.kind in shapes.FUNCTIONS else None
        while outer := (outermost or node).enclosing(*shapes.FUNCTIONS):
            outermost = outer
        if outermost is None:
            return None
        if outermost not in self._locals:
            self._locals[outermost] = Locals(outermost)
        self._recent[node.file] = self._locals[outermost]
        return self._locals[outermost]

    def variable(self, node: Node) -> Variable | None:
        """The variable that an identifier declares or uses."""
        found = self.locals_at(node) if node.kind in _NAMING else None
        return found.meaning.get(node) if found else None
