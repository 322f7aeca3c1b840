"""Says when a class must keep its layout, so that none of its fields can be widened."""

import re
from collections.abc import Iterator

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.edits.macro_uses import body_of, macros_called
from cpprewrite.semantics.graph.destinations import Destination, Flow, To
from cpprewrite.semantics.graph.references import MAX_FILES, References
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, word_offsets
from cpprewrite.syntax.tree import Node, SourceFile

_MEASURED = re.compile(
    r"\b(?:sizeof|offsetof|reinterpret_cast|bit_cast)\s*[(<]\s*\*?"
    r"(?:(?:const|struct)\s+|\w*::)*(\w+)\s*(?:<[^<>]*>)?\s*[*&]?\s*[),>]"
)
_ONLY_MAKES_ROOM = re.compile(r"(?i:alloc\w*|memset|zero\w*)\s*\([^;]*$")
_BY_VALUE = ("field_identifier", "array_declarator")
_BINDING = re.compile(r"auto(?<!\wauto)\s*&*\s*\[")


def require_free_layout(field: Symbol, declaration: Node, uses: list[Node], facts: Facts) -> None:
    if not field.owner:
        if "extern_c" in field.flags:
            raise CannotFix(f'`{field.name}` is extern "C"')
        return
    if "bitfield" in field.flags or declaration.enclosing("union_specifier"):
        raise CannotFix(f"`{field.name}` shares its storage")
    if declaration.enclosing("linkage_specification"):
        raise CannotFix(f'`{field.owner}` is part of an extern "C" interface')
    classes = [(field.owner, field.path)]
    # The list grows: a class that holds one of them by value changes its layout too.
    for owner, home in classes:
        paths = facts.view.files_mentioning(owner)
        if len(paths) > MAX_FILES:
            paths = [home]
        for path in sorted({*paths, *(use.file.path for use in uses)}):
            if (file := facts.view.open(path)) is None:
                continue
            if (offset := _reliance(file, owner, facts)) is not None:
                raise CannotFix(f"{path}:{file.line_of(offset)} relies on the layout of `{owner}`")
            classes += sorted({(each, path) for each in _holders(file, owner)}.difference(classes))


def _holders(file: SourceFile, owner: str) -> Iterator[str]:
    """The classes that have this one as a base, or as a field that is no pointer or reference."""
    for offset in word_offsets(file.code, owner):
        member = file.node_at(offset).parent
        while member and member.kind in ("qualified_identifier", "template_type"):
            member = member.parent
        if member is None:
            continue
        is_held = member.kind == "base_class_clause" or (
            member.kind == "field_declaration"
            and any(each.kind in _BY_VALUE for each in member.fields("declarator"))
        )
        if is_held and (holder := owner_of(member)):
            yield holder


def _reliance(file: SourceFile, owner: str, facts: Facts) -> int | None:
    """Where the class is measured, as for a file or a shader, or is taken apart."""
    for match in _MEASURED.finditer(file.code):
        if _ONLY_MAKES_ROOM.search(file.code, max(0, match.start() - 200), match.start()):
            continue
        variable = facts.variable(file.node_at(match.start(1)))
        if (facts.typer.variable_type(variable).name if variable else match[1]) == owner:
            return match.start()
    for offset in word_offsets(file.code, owner):
        declaration = file.node_at(offset).enclosing("declaration", "parameter_declaration")
        for each in declaration.fields("declarator") if declaration else ():
            variable = facts.variable(shapes.declared_name(each)[0] or each)
            if variable and facts.typer.variable_type(variable).name == owner:
                for use in variable.uses:
                    if _may_see_bytes(use, facts):
                        return use.start
    for match in _BINDING.finditer(file.code):
        declarator = file.node_at(match.end()).enclosing("init_declarator", "for_range_loop")
        value = declarator and (declarator.field("value") or declarator.field("right"))
        if value and owner in (facts.type_of(value).name, facts.typer.element_type(value).name):
            return match.start()
    return None


def _may_see_bytes(use: Node, facts: Facts) -> bool:
    """Whether an object is handed on as other memory, or to a macro or template that measures."""
    if use.parent and use.parent.kind == "pointer_expression":
        use = use.parent
    if use.parent is None or facts.provider(Flow).passes_to_parent(use):
        return False
    taker = facts.provider(Flow).destination(use)
    if taker.to not in (To.CAST, To.PARAMETER):
        return False
    if taker.to is To.CAST and taker.type.pointers and taker.type.kind == "integer":
        return True
    if taker.to is To.PARAMETER and use.operator == "&" and _takes_bytes(taker, facts):
        return True
    # A parameter that names the class is looked at on its own.
    owner = facts.type_of(use).name
    generic = (
        each
        for each in taker.symbols
        if each.template
        and not any(has_word(p.type, owner) for p in each.parameters[taker.position :][:1])
    )
    templates = map(facts.provider(References).declaration_of, generic)
    bodies = [body_of(macro, facts) for macro in macros_called(taker.node, facts)]
    bodies += [each.children[-1].code for each in templates if each]
    return any(has_word(body, "sizeof") for body in bodies)


def _takes_bytes(taker: Destination, facts: Facts) -> bool:
    """Whether the parameter is a `void*`, through which anything may read or fill the object."""
    name = shapes.callee_name(taker.node)
    if callees := facts.provider(Flow).callees(taker.node):
        taken = (p.type for each in callees for p in each.parameters[taker.position :][:1])
        return any(has_word(spelled, "void") for spelled in taken)
    return facts.profile.lists("functions.wide", name) and "memset" not in name.lower()
