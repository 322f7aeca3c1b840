"""Makes a launch the argument of the dispatching macro, and moves as few of its lines as it can."""

import re

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.rewrite.edits.statements import indent_unit
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


def wrap_launch(
    fix: FixBuilder, statements: list[Node], macro: str, test: str, operands: list[str]
) -> None:
    """`statements` end with the launch. Without a function `test`, each operand is compared."""
    call = statements[-1].children[0]
    file, indent = call.file, call.file.indent_at(call.start)
    step = "\t" if "\t" in indent else "    "
    width = spelling.line_width(file) - len((indent + step).expandtabs(4))
    if test:
        condition = _filled(f"{test}(", operands, "),", width, " " * (len(test) + 1))
    else:
        condition = " &&\n".join(f"{each} <= INT_MAX" for each in operands) + ","
        condition = joined if len(joined := shapes.one_line(condition)) <= width else condition
    whole = Node(file, "", statements[0].start, statements[-1].end, None, None)
    if statements[1:]:
        unit = indent_unit(call)
        text = f"\n{indent}{fix.edited_text(whole)}".replace("\r\n", "\n")
        launch = "[&] {" + text.replace(f"\n{indent}", f"\n{unit}") + "\n}()"
    else:
        launch, whole = _laid_out(fix, call, indent, step, width), call
    fix.discard_edits(whole)
    lines = f"{condition}\n{launch})".replace("\n", f"\n{step}")
    fix.replace(whole, f"{macro}(\n{step}{lines}" + ";" * (whole is not call))


def _laid_out(fix: FixBuilder, call: Node, indent: str, step: str, width: int) -> str:
    """The launch with its edits. Lines after the first are indented relative to it."""
    text = re.sub(r"\r\n", "\n", fix.edited_text(call))
    lines = text.split("\n")
    # The usual layout has `<<<` one step in, which is where the kernel's name goes now.
    is_stepped = len(lines) > 1 and lines[1].startswith(f"{indent}{step}<<<")
    outer = indent + step * is_stepped
    kept = "\n".join([lines[0], *(line.removeprefix(outer) for line in lines[1:])])
    fits = all(len(line) <= width for line in f"{kept});".split("\n"))
    is_hanging = len(lines) == 1 or is_stepped or lines[0].endswith("(")
    if (fits and is_hanging) or any(
        call.start < start < call.end for start, _ in call.file.comments
    ):
        return kept
    head = spelling.folded(fix.edited_text(call.children[0]))
    if len(call.children) == 3:
        sizes = [spelling.folded(fix.edited_text(each)) for each in call.children[1].children]
        configuration = _filled("<<<", sizes, ">>>(", width, "   ")
        is_room = len(head + configuration) <= width
        head += configuration if is_room else f"\n{configuration}"
    else:
        head += "("
    arguments = [spelling.folded(fix.edited_text(each)) for each in shapes.arguments(call)]
    return f"{head}\n{_filled(step, arguments, ')', width - 2, step)}"


def _filled(opening: str, items: list[str], closing: str, width: int, hanging: str) -> str:
    pieces = [*(f"{each}," for each in items[:-1]), "".join(items[-1:]) + closing]
    lines = [opening + pieces[0]]
    for piece in pieces[1:]:
        if len(lines[-1]) + 1 + len(piece) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(hanging + piece)
    return "\n".join(lines)
