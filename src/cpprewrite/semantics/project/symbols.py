"""What a file declares outside function bodies, as plain records."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_ONLY_WORDS = {code: code if re.match(r"\w", chr(code)) else ord(" ") for code in range(128)}
_CLIMB = re.compile(r"^(\.\.?/)+")
_LOOP = re.compile(r"for\(int ")
_NAME_BYTES = re.compile(rb"\w+")
_MACRO = re.compile(r"(\w+)(\([^)]*\))?(.*)", re.DOTALL)
_FLAG_WORDS = re.compile(
    r"\b(?:static|virtual|override|constexpr|const|inline|__global__)\b", re.ASCII
)
_MACRO_WORD = re.compile(r"\b_*[A-Z][A-Z_\d]+\b")
_CONTAINERS = frozenset(
    {"translation_unit", "declaration_list", "field_declaration_list", "ERROR", *shapes.BRANCHES}
)
_DECLARATIONS = frozenset(
    {"declaration", "field_declaration", "function_definition", "template_instantiation"}
)
_BASE_COLON = re.compile(r"(?<!:):(?!:)")
# The last member of a struct that is allocated with room after it.
_OPEN_ARRAY = re.compile(r"\[\s*[01]?\s*\]")
_UNNAMED_ENUM = re.compile(r"enum\s*:")
_SCOPED_ENUM = re.compile(r"enum\s+(?:class|struct)\b")
_MAX_VALUE_LENGTH = 800
_PARAMETERS_KEPT = 50_000


class Parameter(NamedTuple):
    type: str
    name: str
    optional: bool


# By their text: most of a project's parameters are written alike many times over.
_PARAMETERS: dict[str, Parameter] = {}


class Symbol(NamedTuple):
    """A declaration outside function bodies.

    `kind` is function, field, variable, alias, class, enum, enumerator, macro or file.
    `offset` is that of the name. `owner` is the innermost class and `scope` all enclosing names.
    `type` is a function's return type, an alias's target, a class's bases joined by `;`, an enum's
    fixed base, or an enumerator's enum. An enum with no name is called `{ITS_FIRST_ENUMERATOR}`.
    `value` is the initialiser of a constant, or the body of a macro.
    A file goes by `file_key`, and its `scope` holds what it includes.
    The `parameters` of an enum name the enumerators that may lie outside 0 to `INT_MAX`.
    """

    name: str
    kind: str
    path: str
    offset: int
    line: int
    scope: tuple[str, ...] = ()
    owner: str = ""
    type: str = ""
    value: str = ""
    parameters: tuple[Parameter, ...] = ()
    template: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def width(self) -> str:
        """The width of a bit-field as it is written; empty for any other symbol."""
        return next((flag[1:] for flag in self.flags if flag.startswith(":")), "")

    @property
    def macros(self) -> list[str]:
        """Those that are written before the name of a function with no result."""
        return [flag[1:] for flag in self.flags if flag.startswith("#")]

    def accepts(self, count: int) -> bool:
        if count == len(self.parameters):
            return True
        variadic = bool(self.parameters) and "..." in self.parameters[-1].type
        required = sum(not p.optional for p in self.parameters) - variadic
        return required <= count and (variadic or count < len(self.parameters))


class FileSummary(NamedTuple):
    """What one file adds to the index. `words` are all its identifiers, joined by spaces."""

    symbols: list[Symbol]
    words: str


class _Place(NamedTuple):
    scope: tuple[str, ...] = ()
    owner: str = ""
    template: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def words_in(data: bytes) -> str:
    """The identifiers of a file that is not parsed, in the form of `FileSummary.words`."""
    return " ".join(sorted(_identifiers(data.decode("ascii", "replace").replace("\ufffd", " "))))


def _identifiers(code: str) -> set[str]:
    """The identifiers in ASCII text, found several times faster than by `_IDENTIFIER`."""
    runs = set(code.translate(_ONLY_WORDS).split())
    return {run.lstrip("0123456789") for run in runs} - {""}


def file_key(path: str) -> str:
    """The name under which the index has a file. No identifier starts with a slash."""
    return "/" + path.rpartition("/")[2]


def _file_symbol(file: SourceFile) -> Symbol:
    names = (each.argument.strip('"<>') for each in file.directives if each.name == "include")
    suffixes = tuple("/" + _CLIMB.sub("", name) for name in names)
    return Symbol(file_key(file.path), "file", file.path, 0, 1, suffixes)


def summarize(file: SourceFile) -> FileSummary:
    words = _identifiers(file.masked)
    # A loop macro's name is masked.
    loops = (_NAME_BYTES.match(file.data, each.start()) for each in _LOOP.finditer(file.masked))
    words.update(name[0].decode() for name in loops if name)
    symbols = [_file_symbol(file), *_symbols_under(file.root, _Place())]
    # So that a header's includers are those that mention its key.
    words.update(map(file_key, symbols[0].scope))
    for directive in file.directives:
        if directive.name == "define" and (macro := _MACRO.fullmatch(directive.argument)):
            words.update(_IDENTIFIER.findall(macro[3]))
            names = _IDENTIFIER.findall(macro[2] or "")
            symbols.append(
                Symbol(
                    macro[1],
                    "macro",
                    file.path,
                    directive.start,
                    file.line_of(directive.start),
                    value=_short(macro[3]),
                    parameters=tuple(Parameter("", name, False) for name in names),
                    flags=("function",) if macro[2] else (),
                )
            )
    return FileSummary(symbols, " ".join(sorted(words)))


def spelled_type(declaration: Node, marks: str) -> str:
    """The type of one declarator as text; an array reads as a pointer."""
    base = declaration.field("type")
    if base is None:
        return ""
    defines_type = base.kind.endswith("_specifier") and base.field("body") is not None
    text = " ".join((shapes.name_of(_defined_name(base)) if defines_type else base.code).split())
    for child in declaration.children:
        if child.kind == "type_qualifier" and "const" in child.code:
            text = "const " + text
            break
    return text + marks.replace("[", "*") if marks else text


def _defined_name(specifier: Node) -> Node | None:
    # The parser takes the base in `enum : Word {` for the name.
    is_unnamed = _UNNAMED_ENUM.match(specifier.file.code, specifier.start)
    return None if is_unnamed else specifier.field("name")


def parameter_records(function: Node) -> tuple[Parameter, ...]:
    listed = shapes.parameter_list(function)
    if listed is None:
        return ()
    file, records = function.file, []
    for parameter in listed.children:
        text = file.code[parameter.start : parameter.end]
        if text == "void":
            continue
        record = _parameter(parameter) if file.unparsed else _PARAMETERS.get(text)
        if record is None:
            if len(_PARAMETERS) > _PARAMETERS_KEPT:
                _PARAMETERS.clear()
            record = _PARAMETERS[text] = _parameter(parameter)
        # Repair can have blanked the default value.
        has_default = b"=" in file.data[parameter.end : parameter.end + 2]
        records.append(record._replace(optional=True) if has_default else record)
    if listed.code[:-1].rstrip().endswith("..."):
        records.append(Parameter("...", "", False))
    return tuple(records)


def _parameter(parameter: Node) -> Parameter:
    name, marks = shapes.declared_name(parameter.field("declarator"))
    spelled = spelled_type(parameter, marks) + "..." * parameter.kind.startswith("variadic")
    return Parameter(spelled, name.code if name else "", parameter.kind.startswith("optional"))


def _short(text: str) -> str:
    folded = " ".join(text.split())
    return folded if len(folded) < _MAX_VALUE_LENGTH else ""


def _symbol(
    name: Node,
    kind: str,
    place: _Place,
    type: str = "",
    value: str = "",
    parameters: tuple[Parameter, ...] = (),
    flags: tuple[str, ...] | None = None,
) -> Symbol:
    file, flags = name.file, place.flags if flags is None else flags
    return Symbol(
        name.code, kind, file.path, name.start, file.line_of(name.start),
        place.scope, place.owner, type, value, parameters, place.template, flags,
    )  # fmt: skip


def _symbols_under(node: Node, place: _Place) -> Iterator[Symbol]:
    kind = node.kind
    if kind in _CONTAINERS:
        for child in node.children:
            yield from _symbols_under(child, place)
    elif kind in _DECLARATIONS or kind == "type_definition":
        if (base := node.field("type")) and base.kind.endswith("_specifier"):
            yield from _symbols_under(base, place)
        for declarator in node.fields("declarator"):
            yield from _declared(node, declarator, place)
    elif kind == "template_declaration":
        names = tuple(map(shapes.template_parameter_name, node.children[0].children))
        flags = (*place.flags, "template" if names else "specialization")
        inner = _Place(place.scope, place.owner, names + place.template, flags)
        yield from _symbols_under(node.children[-1], inner)
    elif kind == "alias_declaration":
        target = node.field("type")
        yield _symbol(node.children[0], "alias", place, type=_short(target.code) if target else "")
    elif kind == "friend_declaration" and node.children:
        yield from _symbols_under(node.children[-1], place._replace(owner=""))
    elif kind == "enum_specifier":
        yield from _enum_symbols(node, place)
    elif body := node.field("body"):
        yield from _symbols_in_body(node, body, place)


def _symbols_in_body(node: Node, body: Node, place: _Place) -> Iterator[Symbol]:
    name = node.field("name")
    if node.kind == "namespace_definition":
        names = tuple(_IDENTIFIER.findall(name.code)) if name else ()
        flags = place.flags if name else (*place.flags, "internal")
        yield from _symbols_under(body, _Place(place.scope + names, flags=flags))
    elif node.kind == "linkage_specification":
        yield from _symbols_under(body, place._replace(flags=(*place.flags, "extern_c")))
    elif node.kind in shapes.CLASSES:
        is_typedef = name is None and node.parent and node.parent.kind == "type_definition"
        name = shapes.last_name(
            node.parent.field("declarator") if is_typedef and node.parent else name
        )
        clause = node.child("base_class_clause")
        bases = [b.code for b in clause.children if b.kind != "access_specifier"] if clause else []
        if name:
            yield _symbol(name, "class", place, type=_short(";".join(bases)))
        owner = name.code if name else place.owner or "?"
        flags = tuple(flag for flag in place.flags if flag == "internal")
        yield from _symbols_under(body, _Place((*place.scope, owner), owner, place.template, flags))


def _enum_symbols(enum: Node, place: _Place) -> Iterator[Symbol]:
    body = enum.field("body")
    head = enum.file.code[enum.start : body.start if body else enum.end]
    label, base = (*_BASE_COLON.split(head, maxsplit=1), "")[:2]
    is_scoped = _SCOPED_ENUM.match(label)
    enumerators = [node for node in body.walk() if node.kind == "enumerator"] if body else []
    name = shapes.last_name(_defined_name(enum))
    if name is None and enum.parent and enum.parent.kind == "type_definition":
        name = shapes.last_name(enum.parent.field("declarator"))
    if name and (body or base or is_scoped):
        symbol = _symbol(name, "enum", place)
    elif enumerators:
        first = enumerators[0].children[0]
        symbol = _symbol(first, "enum", place)._replace(name=f"{{{first.code}}}")
    else:
        return
    # Each value counts on from the last one given: `start` is its number, if it is a plain one.
    start: int | None = 0
    given_to, distance, unusual = "", 0, []
    for enumerator in enumerators:
        own, flags = enumerator.children[0], place.flags
        if given := enumerator.field("value"):
            literal = shapes.integer_literal(given)
            start, given_to, distance = literal[0] if literal else None, own.code, 0
            value = _short(given.code)
        else:
            value = f"{given_to} + {distance}" if start is None else str(start + distance)
            flags += ("counted",)
        if start is None or not 0 <= start + distance < 2**31:
            unusual.append(Parameter("", own.code, False))
        distance += 1
        yield _symbol(own, "enumerator", place, type=symbol.name, value=value, flags=flags)
    fixed = _short(base) if base else "int" if is_scoped else ""
    yield symbol._replace(
        type=fixed,
        parameters=() if fixed else tuple(unusual),
        flags=(*place.flags, "scoped") if is_scoped else place.flags,
    )


def _bit_width(declaration: Node, declarator: Node) -> str:
    """The declarator's bit-field width as it is written; empty if it is no bit-field."""
    siblings = declaration.children
    for after in siblings[siblings.index(declarator) + 1 :][:1]:
        # The parser stumbles over a width that a default value follows.
        clause = after.children[0] if after.kind == "ERROR" and after.children else after
        if clause.kind == "bitfield_clause" and clause.children:
            # Or it takes both for an assignment.
            width = clause.children[0]
            width = width.children[0] if width.kind == "assignment_expression" else width
            return _short(width.code) or "?"
    return ""


def _declared(declaration: Node, declarator: Node, place: _Place) -> Iterator[Symbol]:
    full_name, marks = shapes.declared_name(declarator)
    name = shapes.last_name(full_name)
    if name is None or full_name is None:
        return
    if full_name.kind == "qualified_identifier":
        plain = re.sub(
            r"<.*>", "", full_name.file.code[full_name.start : name.start], flags=re.DOTALL
        )
        if qualifiers := tuple(_IDENTIFIER.findall(plain)):
            place = place._replace(scope=place.scope + qualifiers, owner=qualifiers[-1])
    code = declaration.file.code
    flags = [*place.flags, *_FLAG_WORDS.findall(code, declaration.start, declarator.start)]
    if declaration.kind == "type_definition":
        target = spelled_type(declaration, marks)
        if target not in ("", name.code):
            yield _symbol(name, "alias", place, type=target)
    elif marks.endswith("("):
        listed = shapes.parameter_list(declarator)
        if listed is None or listed.parent is None:
            return
        flags += ["virtual"] * bool(listed.parent.child("virtual_specifier"))
        flags += ["definition"] * (declaration.kind == "function_definition")
        trailing = listed.parent.child("trailing_return_type")
        returns = trailing.children[0].code if trailing else spelled_type(declaration, marks[:-1])
        if returns == "void" or returns.isupper():
            head = declaration.file.text(
                declaration.file.line_start(declaration.start), declarator.start
            )
            flags += [f"#{macro}" for macro in _MACRO_WORD.findall(head)]
        records = parameter_records(declarator)
        yield _symbol(name, "function", place, type=returns, parameters=records, flags=tuple(flags))
    elif not full_name.kind.startswith("template"):
        value = declarator.field("value") or declaration.field("default_value")
        is_constant = value is not None and ("const" in flags or "constexpr" in flags)
        is_field = declaration.kind == "field_declaration" and "static" not in flags
        width = _bit_width(declaration, declarator) if is_field else ""
        flags += ["bitfield"] * bool(width or declaration.child("bitfield_clause"))
        flags += [f":{width}"] * bool(width)
        flags += ["array"] * (marks == "[" and not _OPEN_ARRAY.search(declarator.code))
        yield _symbol(
            name,
            "field" if is_field else "variable",
            place,
            type=spelled_type(declaration, marks),
            value=_short(value.code).strip("{}") if value and is_constant else "",
            flags=tuple(flags),
        )
