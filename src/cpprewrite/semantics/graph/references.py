"""Where functions, fields and aliases are used, anywhere under the root."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpprewrite.semantics.graph.launch_wrappers import LaunchWrappers
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.view import FEW_FILES
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.typer import lambda_symbol
from cpprewrite.semantics.typesys.types import parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, word_offsets
from cpprewrite.syntax.tree import Node, is_header

# A name in more files than this is not followed: its users are taken to be out of view.
MAX_FILES = FEW_FILES
_NAMESAKES_PER_FILE = 4
_NAME_PARTS = frozenset(
    {
        "qualified_identifier",
        "template_function",
        "template_method",
        "dependent_name",
        "field_expression",
    }
)
_DECLARATIONS = (
    "function_definition",
    "declaration",
    "field_declaration",
    "template_instantiation",
)


class Uses(NamedTuple):
    """The places that use a declaration.

    `hidden` says why there may be uses besides `nodes`; it is empty if there are none.
    """

    nodes: list[Node]
    hidden: str = ""


_TOO_COMMON = Uses([], "its name is too common to follow")


def whole_name(name: Node) -> Node:
    """The whole of a name, such as `a::f<T>` or `x.f`, given the `f`."""
    while (
        name.parent and name.parent.kind in _NAME_PARTS and name.role not in ("argument", "scope")
    ):
        name = name.parent
    return name


def signature(symbol: Symbol) -> tuple[object, ...]:
    """A key that is equal for a function's declaration and its definition."""
    spellings = (parse_spelling(parameter.type) for parameter in symbol.parameters)
    return tuple(("" if s.name in symbol.template else s.name, s.pointers) for s in spellings)


def is_exported(symbol: Symbol) -> bool:
    if "lambda" in symbol.flags:
        return False
    is_internal = "internal" in symbol.flags or ("static" in symbol.flags and not symbol.owner)
    return is_header(symbol.path) or not is_internal


class References:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._view = facts.view
        self._calls: dict[Symbol, Uses] = {}
        self._accesses: dict[Symbol, Uses] = {}
        self._families: dict[Symbol, list[Symbol]] = {}
        self._by_place: dict[str, dict[tuple[str, int], Symbol]] = {}

    def symbol_of(self, declaration: Node) -> Symbol | None:
        """The symbol of a function's declaration or definition, or of a variable's lambda."""
        if declaration.kind == "lambda_expression":
            holder = self._holder(declaration)
            return lambda_symbol(holder, declaration) if holder else None
        return self.declared_by(shapes.declared_name(declaration.field("declarator"))[0])

    def declared_by(self, name: Node | None) -> Symbol | None:
        name = shapes.last_name(name)
        if name is None:
            return None
        if name.code not in self._by_place:
            symbols = reversed(self._view.symbols(name.code))
            self._by_place[name.code] = {(s.path, s.offset): s for s in symbols}
        return self._by_place[name.code].get((name.file.path, name.start))

    def declaration_of(self, symbol: Symbol) -> Node | None:
        name = self._view.name_node(symbol)
        if name is None:
            return None
        return (
            name.enclosing("lambda_expression")
            if "lambda" in symbol.flags
            else name.enclosing(*_DECLARATIONS, "alias_declaration", "type_definition")
        )

    def _holder(self, function: Node) -> Variable | None:
        declarator = function.parent
        if declarator is None or declarator.kind != "init_declarator":
            return None
        variable = self._facts.variable(declarator.children[0])
        return variable if variable and variable.is_deduced else None

    def redeclarations(self, function: Symbol) -> list[Symbol]:
        """Every function that a call of this one could also mean or reach: overloads, overrides."""
        if function not in self._families:
            is_alone = "lambda" in function.flags
            self._families[function] = [function] if is_alone else self._family(function)
        return list(self._families[function])

    def _family(self, function: Symbol) -> list[Symbol]:
        lineage = self._facts.typer.names.lineage
        named = self._view.symbols(function.name, "function")
        # In `void ops::f() {...}`, `ops` may be a namespace.
        neighbours = [symbol for symbol in named if symbol.scope == function.scope]
        if all(symbol.owner for symbol in neighbours):
            owners = {function.owner}
            if virtual := {symbol.owner for symbol in named if "virtual" in symbol.flags}:
                bases = virtual & set(lineage(function.owner))
                others = {symbol.owner for symbol in named if symbol.owner} if bases else set()
                owners |= {owner for owner in others if not bases.isdisjoint(lineage(owner))}
                owners.update(filter(self._facts.typer.names.has_generic_base, others))
            neighbours = [symbol for symbol in named if symbol.owner in owners]
        named = neighbours
        # Without a header to declare it, a function of that name in another source file is
        # another function, unless this file only declares it.
        is_shared = any(is_header(s.path) for s in named) and is_exported(function)
        defining = {s.path for s in named if "definition" in s.flags}
        if is_shared or (len(defining) == 1 and is_exported(function)):
            return [s for s in named if is_exported(s) or s.path == function.path]
        return [symbol for symbol in named if symbol.path == function.path]

    def mentions(self, symbol: Symbol, max_files: int = MAX_FILES) -> Uses:
        """Every identifier that is spelled like the symbol, in the files that can see it."""
        paths = self.files_that_see(symbol)
        if len(paths) > max_files or not symbol.name.isidentifier():
            return _TOO_COMMON
        if symbol.kind == "field" and not symbol.name.endswith("_"):
            paths = self._with_access_to(symbol, paths)
        if costly := next(filter(self._view.is_too_costly, paths), None):
            return Uses([], f"{costly} may use it")
        word, nodes, hidden = symbol.name, [], ""
        for file in filter(None, map(self._view.open, paths)):
            found = map(file.node_at, word_offsets(file.code, word))
            nodes += [node for node in found if node.kind in shapes.NAMES]
            if any(has_word(file.text(start, end), word) for start, end in file.unparsed):
                hidden = f"code in {file.path} that does not parse uses it"
            if any(d.name == "define" and has_word(d.argument, word) for d in file.directives):
                hidden = f"a macro in {file.path} uses it"
        return Uses(nodes, hidden)

    def _with_access_to(self, field: Symbol, paths: Sequence[str]) -> list[str]:
        """Those of the files that may access the field.

        Most files that hold a word such as `rows` mean a local, and need not be parsed.
        """
        access = re.compile(rf"(?:\.|->|::)\s*{field.name}\b".encode())
        knowing = {field.path, *self._view.files_mentioning(field.owner)}
        return [path for path in paths if path in knowing or access.search(self._view.read(path))]

    def calls(self, function: Symbol, max_files: int = MAX_FILES) -> Uses:
        """The calls and launches that can reach the function."""
        if is_exported(function) and self._is_common(function, max_files):
            return _TOO_COMMON
        if function not in self._calls:
            self._calls[function] = self._find_calls(function)
        return self._calls[function]

    def parameters_at(self, callee: Symbol, position: int) -> list[Variable]:
        """That parameter in each definition of the function."""
        found = []
        for symbol in self.redeclarations(callee):
            if "definition" not in symbol.flags or len(symbol.parameters) != len(callee.parameters):
                continue
            function = self.declaration_of(symbol)
            for declared in shapes.parameters(function)[position:][:1] if function else ():
                name = shapes.declared_name(declared.field("declarator"))[0]
                found += [variable] if name and (variable := self._facts.variable(name)) else []
        return found

    def stores(self, field: Symbol, max_files: int = MAX_FILES) -> Iterator[Node]:
        """The expressions that are assigned to a field, or that initialise it."""
        for access in self.accesses(field, max_files).nodes:
            outer = shapes.with_parentheses(access)
            write = outer.parent if outer.role == "left" else None
            if access.kind == "field_initializer":
                yield from access.children[-1].children[:1]
            elif write and write.kind == "assignment_expression":
                yield write.children[-1]

    def _is_common(self, symbol: Symbol, max_files: int) -> bool:
        paths = self.files_that_see(symbol)
        if len(paths) > max_files:
            return True
        namesakes = sum(each.path in paths for each in self._view.symbols(symbol.name))
        return namesakes > _NAMESAKES_PER_FILE * max_files

    def files_that_see(self, symbol: Symbol) -> Sequence[str]:
        """The files in which the symbol's name may mean it.

        A source file that defines a function of that name means its own.
        """
        if symbol.kind == "function" and not is_exported(symbol):
            return [symbol.path]
        is_free = symbol.kind == "function" and "definition" in symbol.flags and not symbol.owner
        namesakes = self._view.symbols(symbol.name, "function") if is_free else []
        if not is_free or any(is_header(each.path) for each in namesakes):
            return self._view.few_files_mentioning(symbol.name)
        paths = self._view.files_mentioning(symbol.name)
        defining = {each.path for each in namesakes if "definition" in each.flags}
        return [path for path in paths if path == symbol.path or path not in defining]

    def _find_calls(self, function: Symbol) -> Uses:
        if "lambda" in function.flags:
            declaration = self.declaration_of(function)
            holder = self._holder(declaration) if declaration else None
            names, hidden = (holder.uses if holder else []), ""
        else:
            names, hidden = self.mentions(function)
        family, calls = self.redeclarations(function), []
        for name in names:
            whole = whole_name(name)
            parent = whole.parent
            if parent is None or ("lambda" not in function.flags and self._facts.variable(name)):
                continue
            if parent.kind == "call_expression" and whole.role == "function":
                callees = self._facts.typer.callees(parent).symbols
                if any(
                    symbol in family and len(symbol.parameters) == len(function.parameters)
                    for symbol in callees
                ):
                    calls.append(parent)
            elif self._is_launched_by_call(whole):
                calls.append(parent.parent or parent)
            elif whole.role != "declarator" and name.kind != "namespace_identifier":
                is_member = name.kind == "field_identifier"
                if function.name == function.owner:
                    hidden = hidden or "it is a constructor"
                elif whole.kind == "qualified_identifier" or not (function.owner or is_member):
                    hidden = f"its address is taken at {name.file.path}:{name.line}"
        return Uses(calls, hidden)

    def _is_launched_by_call(self, name: Node) -> bool:
        given = name.parent
        call = given.parent if given and given.kind == "argument_list" else None
        if given is None or call is None or call.kind != "call_expression":
            return False
        if shapes.callee_name(call) == "hipLaunchKernelGGL":
            return True
        is_first = given.children[0] is name
        return is_first and self._facts.provider(LaunchWrappers).launch_of(call) is not None

    def accesses(self, field: Symbol, max_files: int = MAX_FILES) -> Uses:
        """The expressions that can mean a field or a global, and its member initialisers."""
        if self._is_common(field, max_files):
            return _TOO_COMMON
        if field not in self._accesses:
            names, hidden = self.mentions(field)
            self._accesses[field] = Uses(list(self._meaning(field, names)), hidden)
        return self._accesses[field]

    def _meaning(self, field: Symbol, names: list[Node]) -> Iterator[Node]:
        typer = self._facts.typer
        for name in names:
            whole = whole_name(name)
            if whole.parent is None or whole.role in ("declarator", "function"):
                continue
            if whole.parent.kind == "field_initializer":
                if field in typer.initialized_fields(whole.parent):
                    yield whole.parent
            elif field in typer.symbols_of(whole):
                yield whole
