"""Finds the constant that the project already uses as a number is used."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cpprewrite.semantics.codecheck.numbers import (
    Number,
    function_around,
    is_before_qualifier,
    needs_macro,
    number_of,
    outermost_value,
)
from cpprewrite.semantics.codecheck.usage import Usage, usage_of
from cpprewrite.semantics.codecheck.words import Words, is_vague, singular, spellings, words_of
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.semantics.typesys.types import Type, builtin_type, common_type, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import branches_of, namespaces_of, word_offsets
from cpprewrite.syntax.tree import Node, SourceFile, is_header

_KINDS = ("variable", "enumerator", "macro")
_SYNONYMOUS_ENDINGS = ("name", "type", "kind", "id")
_SAYS_ONLY_THE_VALUE = re.compile(
    r"k|c|num(ber)?|const(ant)?|digit|val(ue)?|u?int|float|\d+"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|ten|sixteen"
)
_CONSTANT_STYLE = re.compile(r"\b(?:k[A-Z]\w*|[A-Z][A-Z\d_]+)\b")
_DECLARED_CONSTANT = re.compile(r"\bconst(?:expr)?\s[\w :]*?(\w+)\s*=\s*\(?-?\d")
_SYNONYMS = {
    "idx": "index",
    "axis": "dim",
    "rank": "dim",
    "eps": "epsilon",
    "len": "length",
    "cnt": "count",
    "num": "count",
}
_MAX_EXTRA_WORDS = 3
_MAX_NEIGHBOURS = 8
_MAX_INCLUDES_FOLLOWED = 30


class KnownConstant(NamedTuple):
    """An existing constant that a number can be replaced with.

    `spelling` is qualified as far as the site needs; `header` must be included for it.
    """

    name: str
    spelling: str
    path: str
    line: int
    header: str = ""
    is_shared_variable: bool = False


def _topic(usage: Usage) -> tuple[Words, Words, Words]:
    """The topic of a subject: `mode` and `modeName` have the same."""
    subject = usage.subject
    if usage.is_equality and len(subject) > 1 and subject[-1] in _SYNONYMOUS_ENDINGS:
        subject = subject[:-1]
    return usage.prefix, subject, usage.suffix


def _stems(words: Words) -> set[str]:
    stems = (singular((word,))[0] for word in words)
    return {_SYNONYMS.get(stem, stem) for stem in stems} - {"k"}


def _says_only_the_value(name: str) -> bool:
    return all(map(_SAYS_ONLY_THE_VALUE.fullmatch, words_of(re.sub(r"(\d+)", r"_\1", name))))


class KnownConstants:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._view = facts.view
        self._names: dict[str, list[str]] = {}
        self._uses: dict[tuple[str, str], dict[object, list[tuple[Node, Usage]]]] = {}
        self._reached: dict[str, set[str]] = {}
        self._nearby: dict[tuple[str, Words], list[str]] = {}

    def used_alike(self, number: Number, usage: Usage) -> KnownConstant | None:
        """The one constant of this value that is used in the same way. Value alone is nothing."""
        file = number.node.file
        found = list(self._enumerators(number, usage)) or list(self._seen_in(file, number, usage))
        if not found and usage.is_equality and not usage.is_local:
            topic = _topic(usage)[1]
            found = [
                known
                for path in self._neighbours(file.path, topic)
                if (other := self._view.open(path))
                for known in self._seen_in(other, number, usage)
            ]
        return found[0] if len(set(found)) == 1 else None

    def named(self, name: str, number: Number, *, may_include: bool) -> KnownConstant | None:
        """The constant called `name`, if it has this value and the site can use it."""
        if local := self._local(name, number):
            return local
        usable = (self._usable(symbol, number) for symbol in self._facts.symbols(name, *_KINDS))
        found = [known for known in usable if known and (may_include or not known.header)]
        return min(found, key=lambda known: (bool(known.header), known.spelling), default=None)

    def meaning_alike(self, number: Number, words: Words) -> list[str]:
        """Names of constants that may have the meaning `words`: `kWarpSize`, `PAD_MAX_DIM_NUM`."""
        file, wanted = number.node.file, _stems(words)
        files = [file]
        # An array's extent is often declared where its other users can see it.
        if not function_around(number.node):
            files += filter(None, map(self._view.open, sorted(self.included(file.path))))
        names = (name for each in files for name in self._constant_names(each))
        spare = _MAX_EXTRA_WORDS if len(wanted) > 1 else 0
        alike = [
            name
            for name in names
            if wanted <= (own := _stems(words_of(name))) and len(own - wanted) <= spare
        ]
        return [*alike, "_".join(words).upper(), "k" + "".join(map(str.capitalize, words))]

    def _seen_in(self, file: SourceFile, number: Number, usage: Usage) -> Iterator[KnownConstant]:
        function, is_own = number.node.enclosing("function_definition"), file is number.node.file
        topic = _topic(usage)
        for name in self._constant_names(file):
            # In another file, the constant's own name must bear the usage out.
            if not is_own and not set(topic[1]) <= set(words_of(name)):
                continue
            for use, other in self._uses_of(file, name).get(topic, ()):
                is_local = usage.is_local or other.is_local
                if is_local and not (function and function.contains(use)):
                    continue
                if self._facts.variable(use):
                    known = self._local(name, number) if is_own else None
                else:
                    symbols = self._facts.typer.symbols_of(use)
                    known = self._usable(symbols[0], number) if len(symbols) == 1 else None
                if known:
                    yield known
                    break

    def _constant_names(self, file: SourceFile) -> list[str]:
        if file.path not in self._names:
            styled = set(_CONSTANT_STYLE.findall(file.code))
            names = {n for n in styled if any(s.value for s in self._facts.symbols(n, *_KINDS))}
            names.update(_DECLARED_CONSTANT.findall(file.code))
            self._names[file.path] = sorted(n for n in names if not _says_only_the_value(n))
        return self._names[file.path]

    def _uses_of(self, file: SourceFile, name: str) -> dict[object, list[tuple[Node, Usage]]]:
        """The uses in function bodies and as extents, by their topic."""
        if (file.path, name) not in self._uses:
            uses = self._uses[file.path, name] = defaultdict(list)
            for node in map(file.node_at, word_offsets(file.code, name)):
                if node.kind != "identifier" or node.code != name or node.role == "declarator":
                    continue
                while node.parent and node.parent.kind == "qualified_identifier":
                    node = node.parent
                if node.role == "size" or node.enclosing("compound_statement"):
                    usage = usage_of(node, self._facts)
                    uses[_topic(usage)].append((node, usage))
        return self._uses[file.path, name]

    def _enumerators(self, number: Number, usage: Usage) -> Iterator[KnownConstant]:
        """The enumerators that fit `colour == 2`, where `colour` is of an unscoped enum."""
        other = _other_operand(number.node)
        type_ = self._facts.type_of(other) if other and usage.is_equality else None
        if type_ is None or type_.kind != "enum" or type_.pointers:
            return
        path = number.node.file.path
        for enum in self._view.nearest(self._facts.symbols(type_.name, "enum"), path)[:2]:
            name = self._view.name_node(enum)
            definition = name.enclosing("enum_specifier") if name else None
            for node in definition.walk() if definition else ():
                if node.kind == "enumerator":
                    for symbol in self._facts.symbols(node.children[0].code, "enumerator"):
                        is_this = (symbol.path, symbol.offset) == (enum.path, node.start)
                        if is_this and (known := self._usable(symbol, number)):
                            yield known

    def _neighbours(self, path: str, topic: Words) -> list[str]:
        """Files on the topic, up to two folders above that of `path`, nearest first."""
        if (path, topic) not in self._nearby and not is_vague(topic):
            names = spellings(topic).union(*(spellings((*topic, e)) for e in _SYNONYMOUS_ENDINGS))
            found = {p for name in names for p in self._view.files_mentioning(name) if p != path}
            top = posixpath.dirname(posixpath.dirname(posixpath.dirname(path)))
            near = sorted(p for p in found if not top or p.startswith(top + "/"))
            near.sort(key=lambda p: -len(posixpath.commonprefix([p, path]).split("/")))
            self._nearby[path, topic] = near[:_MAX_NEIGHBOURS]
        return self._nearby.get((path, topic), [])

    def _local(self, name: str, number: Number) -> KnownConstant | None:
        site = number.node
        found = None if needs_macro(site, self._facts) else self._facts.scopes.locals_at(site)
        variable = found.lookup(name, site.start) if found else None
        if not variable or not variable.initializer or not variable.spelling.startswith("const "):
            return None
        value = number_of(variable.initializer)
        is_usable = (
            value is not None
            and value.key[0] == number.key[0]
            and not variable.is_parameter
            and not variable.twins
            and not variable.declaration.contains(site)
            and variable.node.enclosing(*shapes.FUNCTIONS) is site.enclosing(*shapes.FUNCTIONS)
            and branches_of(site.file).covers(variable.node.start, site.start)
            and self._keeps_type(self._facts.typer.variable_type(variable), number)
        )
        return KnownConstant(name, name, site.file.path, variable.node.line) if is_usable else None

    def _usable(self, symbol: Symbol, number: Number) -> KnownConstant | None:
        site, typer = number.node, self._facts.typer
        expression = typer.expression(symbol) if "function" not in symbol.flags else None
        value = number_of(expression) if expression else None
        if value is None or value.key[0] != number.key[0]:
            return None
        if symbol.kind != "macro" and needs_macro(site, self._facts):
            return None
        # `#define N 4 * 8` binds differently from the number.
        if symbol.kind == "macro" and shapes.precedence(value.node) < shapes.UNARY:
            return None
        if symbol.kind == "enumerator":
            type_ = Type(symbol.type, "enum")
        elif symbol.kind == "macro" or symbol.type.endswith("auto"):
            type_ = builtin_type(value.type) or typer.type_of(value.node)
        else:
            type_ = typer.names.type_of_symbol(symbol)
        header = self._header_for(symbol, site) if self._keeps_type(type_, number) else None
        spelling = None if header is None else self._spelling(symbol, site)
        if header is None or spelling is None:
            return None
        return KnownConstant(
            symbol.name, spelling, symbol.path, symbol.line, header, symbol.kind == "variable"
        )

    def _keeps_type(self, type_: Type, number: Number) -> bool:
        """Whether the code means the same with a constant of `type_` in the literal's place."""
        literal = builtin_type(number.type)
        if literal is None or type_.pointers:
            return False
        if _arithmetic(type_) == _arithmetic(literal):
            return True
        holder, other = shapes.with_parentheses(number.node).parent, _other_operand(number.node)
        if holder is None or not literal.is_integer or type_.kind not in ("integer", "enum"):
            return False
        if number.value is None or not 0 <= number.value <= (type_.maximum if type_.bits else 255):
            return False
        if holder.kind in ("subscript_argument_list", "case_statement", "array_declarator"):
            return True
        operand = self._facts.type_of(other) if other else None
        if operand is None or not (operand.is_integer or operand.kind == "enum"):
            return False
        if type_.kind == "enum":
            is_comparable = operand.is_integer or operand.name == type_.name
            return holder.operator in ("==", "!=", "=") and is_comparable
        if holder.operator in ("<<", ">>"):
            return _arithmetic(promoted(type_)) == _arithmetic(literal)
        return _arithmetic(common_type(operand, type_)) == _arithmetic(
            common_type(operand, literal)
        )

    def _header_for(self, symbol: Symbol, site: Node) -> str | None:
        """What the site must include to see `symbol`; None if nothing would do."""
        file = site.file
        if symbol.path != file.path and not is_header(symbol.path):
            return None
        source = self._view.open(symbol.path)
        if source is None or any(
            directive.name == "undef" and directive.argument == symbol.name
            for directive in (*source.directives, *file.directives)
        ):
            return None
        branches = branches_of(source)
        if source is file:
            # Only the body of a method sees the members that are declared after it.
            is_seen = symbol.offset < site.start or bool(symbol.owner and function_around(site))
            if not is_seen or _declares(site, symbol):
                return None
            return "" if branches.covers(symbol.offset, site.start) else None
        if branches.at(symbol.offset):
            return None
        if symbol.path in self.included(file.path):
            return ""
        can_include = branches.is_guarded and _are_near(file.path, symbol.path)
        return symbol.path if can_include and file.path not in self.included(symbol.path) else None

    def _spelling(self, symbol: Symbol, site: Node) -> str | None:
        found = self._facts.scopes.locals_at(site)
        if found and found.lookup(symbol.name, site.start):
            return None
        if symbol.kind == "macro":
            return symbol.name
        if symbol.kind == "enumerator":
            name = self._view.name_node(symbol)
            enum = name.enclosing("enum_specifier") if name else None
            if enum is None or re.match(r"enum\s+(class|struct)\b", enum.code):
                return None
        if symbol.owner:
            is_in_scope = symbol.owner == owner_of(site) and not is_before_qualifier(site)
            return symbol.name if is_in_scope else None
        if self._facts.typer.names.members(owner_of(site), symbol.name, site.file.path):
            return None
        here = namespaces_of(site)
        shared = len(posixpath.commonprefix([here, symbol.scope]))
        return "::".join((*symbol.scope[shared:], symbol.name))

    def included(self, path: str) -> set[str]:
        """The files that `path` always includes, by a name relative to a folder that holds it."""
        if path not in self._reached:
            reached = [path]
            for current in reached:
                file = self._view.open(current) if len(reached) < _MAX_INCLUDES_FOLLOWED else None
                for directive in file.directives if file else ():
                    name = directive.argument
                    if directive.name != "include" or not file or "." not in name:
                        continue
                    if branches_of(file).at(directive.start):
                        continue
                    for folder in (posixpath.dirname(current), ""):
                        target = posixpath.normpath(posixpath.join(folder, name.strip('"<>')))
                        if not target.startswith(("..", "/")) and self._view.open(target):
                            reached += [target] * (target not in reached)
                            break
            self._reached[path] = set(reached)
        return self._reached[path]


def _declares(site: Node, symbol: Symbol) -> bool:
    """Whether the site is in the constant's own declaration."""
    declaration = site.enclosing("init_declarator", "field_declaration")
    return declaration is not None and declaration.start <= symbol.offset < declaration.end


def _arithmetic(type_: Type) -> tuple[str, int, bool]:
    return type_.kind, type_.bits, type_.signed


def _are_near(path: str, other: str) -> bool:
    """Whether they are in one folder, or one is in a folder directly inside the other's."""
    first, second = posixpath.dirname(path), posixpath.dirname(other)
    return second in (first, posixpath.dirname(first)) or first == posixpath.dirname(second)


def _other_operand(node: Node) -> Node | None:
    node = outermost_value(node)
    parent = node.parent
    if (
        parent
        and parent.kind == "case_statement"
        and (switch := parent.enclosing("switch_statement"))
    ):
        return shapes.unparenthesized(switch.children[0])
    if parent is None or parent.kind not in ("binary_expression", "assignment_expression"):
        return None
    return parent.children[-1 if node.role == "left" else 0]
