"""Changes the type of one declarator, or of a loop macro's counter."""

import re

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.macro_definitions import MacroDefinition
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable, macro_loop_arguments
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word, next_line
from cpprewrite.syntax.tree import Node

_PLAIN_DECLARATOR = re.compile(r"[\s*]*\w+\s*(?:=\s*-?\d+\s*)?")


def retype(fix: FixBuilder, declaration: Node, names: dict[Node, str]) -> None:
    """Gives each declarator in `names` that type, splitting the declaration where they differ."""
    written, declarators = declaration.field("type"), declaration.fields("declarator")
    if written is None:
        raise CannotFix("its declaration names no type")
    if len(declarators) > 1 and has_directive(declaration):
        raise CannotFix("an `#if` cuts through its declaration")
    wanted = [names.get(declarator) for declarator in declarators] or [next(iter(names.values()))]
    if wanted[0]:
        spelling.replace_type(fix, written, wanted[0])
    file = declaration.file
    if len(declarators) > 1:
        fix.assume_unchanged(declaration)
    if _can_reorder(declaration):
        order = sorted(range(len(wanted)), key=lambda index: wanted.index(wanted[index]))
        for place, index in zip(declarators, order, strict=True):
            if place is not declarators[index]:
                fix.replace(place, declarators[index].text)
        wanted = [wanted[index] for index in order]
    for index in range(1, len(wanted)):
        if wanted[index] != wanted[index - 1]:
            name = wanted[index]
            head = file.text(declaration.start, written.start)
            head += spelling.type_name(fix, file, name) if name else written.text
            head += file.text(written.end, declarators[0].start).rstrip()
            comma = file.code.rindex(",", 0, declarators[index].start)
            end = declarators[index].start
            comment = file.text(comma + 1, end).strip()
            is_inline = file.data[file.line_start(declaration.start) : declaration.start].strip()
            gap = " " if is_inline and not comment else "\n"
            fix.replace_span(file, comma, end, f";{' ' * bool(comment)}{comment}{gap}{head} ")


def _can_reorder(declaration: Node) -> bool:
    """Whether its locals can be grouped by type: none has a comment, or a value but a number."""
    declarators = declaration.fields("declarator")
    if len(declarators) < 3 or declaration.kind != "declaration":
        return False
    text = declaration.file.text(declarators[0].start, declaration.end)
    is_alone = not any(
        declaration.start < start < next_line(declaration.file, declaration.end)
        for start, _ in declaration.file.comments
    )
    return is_alone and all(map(_PLAIN_DECLARATOR.fullmatch, text.rstrip(";").split(",")))


def can_split(declaration: Node) -> bool:
    is_statement = shapes.statement_of(declaration) is declaration
    return is_statement and not shapes.is_bare_body(declaration)


def has_directive(declaration: Node) -> bool:
    """Whether an `#if` inside it may hide declarators."""
    return any(declaration.start < d.start < declaration.end for d in declaration.file.directives)


def retype_macro_counter(fix: FixBuilder, counter: Variable, name: str, facts: Facts) -> None:
    """Retypes a loop macro's counter through its typed twin, which is added if need be."""
    loop = counter.declaration
    file, spans = loop.file, macro_loop_arguments(loop)
    if fixes_its_type(counter, facts) and not _add_twin(fix, counter, facts):
        write_out_loop(fix, counter, name, facts)
        return
    spelled = spelling.type_name(fix, file, name)
    if len(spans) > 2:
        start, end = spans[2]
        fix.replace_span(file, start, end, file.text(start, end).replace(counter.spelling, spelled))
    else:
        macro = _macro_of(loop)
        fix.replace_span(file, loop.start, loop.start + len(macro), f"{macro}_TYPE")
        fix.replace_span(file, spans[1][1], spans[1][1] + 1, f", {spelled})")


def loop_macros(counter: Variable, facts: Facts) -> list[Symbol]:
    """The definitions that the macro which declares the counter may have there."""
    loop = counter.declaration
    return facts.view.nearest(facts.symbols(_macro_of(loop), "macro"), loop.file.path)


def _add_twin(fix: FixBuilder, counter: Variable, facts: Facts) -> bool:
    twin, macros = f"{_macro_of(counter.declaration)}_TYPE", loop_macros(counter, facts)
    if not facts.profile.lists("syntax.loop_macros", twin):
        return False
    try:
        definitions = [MacroDefinition(macro, facts) for macro in macros]
        loops = [definition.loop() for definition in definitions]
    except CannotFix:
        return False
    for definition in definitions:
        definition.add_typed_twin(fix, twin)
    return bool(loops)


def fixes_its_type(counter: Variable, facts: Facts) -> bool:
    """Whether neither its loop macro nor a twin of that takes the type as an argument."""
    loop = counter.declaration
    macro = _macro_of(loop)
    is_external = facts.profile.table("checks")["macros"] and not facts.symbols(macro)
    # One that is defined through its twin has that in view, wherever it is.
    plain = (m for m in loop_macros(counter, facts) if not has_word(m.value, f"{macro}_TYPE"))
    homes = {each.path for each in plain}
    twins = {each.path for each in facts.symbols(f"{macro}_TYPE", "macro")}
    if (twins and homes <= twins) or (is_external and macro == "CUDA_KERNEL_LOOP"):
        return False
    return len(macro_loop_arguments(loop)) <= 2


def _macro_of(loop: Node) -> str:
    return loop.file.text(loop.start, macro_loop_arguments(loop)[0][0] - 1).strip()


def write_out_loop(fix: FixBuilder, counter: Variable, name: str, facts: Facts) -> None:
    """Puts the macro's own `for` in its place, with a counter of type `name`."""
    loop = counter.declaration
    file, spans, macro = loop.file, macro_loop_arguments(loop), _macro_of(loop)
    found = loop_macros(counter, facts)
    if len(found) != 1 or len(found[0].parameters) != 2 or len(spans) != 2:
        raise CannotFix(f"{macro} declares the counter; widen it in the macro")
    index, bound = (parameter.name for parameter in found[0].parameters)
    head = re.fullmatch(rf"for ?\(int ({index} ?=[^;,#]*;[^;#]*;[^;#]*\))", found[0].value)
    if head is None:
        raise CannotFix(f"{macro} declares the counter; widen it in the macro")
    limit = loop.fields("right")[0]
    texts = {
        index: counter.name,
        bound: limit.text if shapes.precedence(limit) > 9 else f"({limit.text})",
    }
    text = re.sub(
        rf"\(({index}|{bound})\)|\b({index}|{bound})\b", lambda m: texts[m[1] or m[2]], head[1]
    )
    fix.replace_span(
        file, loop.start, spans[1][1] + 1, f"for ({spelling.type_name(fix, file, name)} {text}"
    )
    fix.needs_review(f"writes out {macro}, whose counter is an `int`")
