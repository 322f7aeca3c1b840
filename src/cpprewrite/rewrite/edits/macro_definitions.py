"""Edits the text of a `#define`, and finds the macro's uses."""

import re
from collections.abc import Iterator

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.project.view import FEW_FILES
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import Edit, apply_edits, encode
from cpprewrite.syntax.layout import has_word, next_line
from cpprewrite.syntax.macro_bodies import macro_bodies
from cpprewrite.syntax.tree import Node

_TYPE_PARAMETERS = ("index_t", "index_type", "counter_t")


class MacroDefinition:
    """A `#define` that can be edited. `block` is its text, parsed as a function's body."""

    def __init__(self, macro: Symbol, facts: Facts) -> None:
        self.macro, self._facts = macro, facts
        file = facts.view.open(macro.path) if macro.path else None
        directive = (
            next((d for d in file.directives if d.start == macro.offset), None) if file else None
        )
        if file is None or directive is None or facts.view.is_frozen(macro.path):
            raise self.refusal()
        own = re.compile(f"^{re.escape(directive.argument)}$")
        bodies = macro_bodies(file, own, facts.profile.dialect)
        body = next(
            (each for each in bodies if each.shift + each.file.root.end > macro.offset), None
        )
        function = body.file.root.child("function_definition") if body else None
        if body is None or function is None or body.file.unparsed:
            raise self.refusal()
        self.file, self._directive, self._shift = file, directive, body.shift
        self.block = function.children[-1]

    def refusal(self) -> CannotFix:
        return CannotFix(f"widen it in the macro `{self.macro.name}`")

    def loop(self) -> Node:
        """The `for` that is all of the macro, and that declares one counter."""
        loops = self.block.children
        start = loops[0].field("initializer") if len(loops) == 1 else None
        if start is None or start.kind != "declaration" or len(start.fields("declarator")) != 1:
            raise self.refusal()
        return loops[0]

    def counterpart(self, node: Node) -> Node:
        """The node of the macro's text that a node of one of its expansions comes from."""
        # Below the file, its function and that function's body.
        path = [node, *node.ancestors()][-4::-1]
        places = [(step, step.parent.children.index(step)) for step in path if step.parent]
        if len(path) > 2 and path[1].kind == "parenthesized_expression":
            # The expansion of an expression has parentheses that the text lacks.
            del places[1]
        found = self.block
        for step, index in places:
            found = found.children[index] if index < len(found.children) else self.block
            if (found.kind, found.operator) != (step.kind, step.operator):
                raise self.refusal()
        return found

    def retype(self, fix: FixBuilder, types: list[Node], operands: list[Node], name: str) -> None:
        """Writes `name` in the place of `types`, and casts `operands` to it."""
        name = spelling.type_name(fix, self.file, name, is_portable=True)
        text = self._edited(fix, types, operands, name)
        start, end = self._directive.start, self._end
        if text != self.file.data[start:end]:
            fix.edits.add(Edit(self.file.path, start, end, 2**41, self._laid_out(text)))

    def add_typed_twin(self, fix: FixBuilder, twin: str) -> None:
        """Defines a copy of a loop macro, which takes the counter's type as its last argument."""
        name = next(n for n in _TYPE_PARAMETERS if not has_word(self._directive.argument, n))
        loop = self.loop()
        # Every fix that needs the twin must write the same one.
        own = self._facts.provider(Habits).builder()
        text = self._edited(own, counter_type(loop), loop_operands(loop), name)
        head = rf"(?a)\b{self.macro.name}(\([^)]*)\)".encode()
        text = self._laid_out(re.sub(head, encode(rf"{twin}\1, {name})"), text, count=1))
        offset, newline = next_line(self.file, self._end), encode(self.file.newline_at(self._end))
        lead = newline * (1 + (self.file.data[offset - 1 : offset] != b"\n"))
        fix.edits.add(Edit(self.file.path, offset, offset, 2**41, lead + text + newline))

    def _laid_out(self, text: bytes) -> bytes:
        """With its backslashes in one column, if those of the definition are."""
        lines = self.file.data[self._directive.start : self._end].splitlines()[:-1]
        return _aligned(text) if len(set(map(len, lines))) <= 1 else text

    @property
    def _end(self) -> int:
        start = self._directive.start
        return start + len(self.file.data[start : self._directive.end].rstrip())

    def _edited(self, fix: FixBuilder, types: list[Node], operands: list[Node], name: str) -> bytes:
        changes = [(each.start, each.end, name) for each in types]
        for operand in operands:
            mark = "\0" if shapes.precedence(operand) < shapes.UNARY else "__operand"
            before, _, after = spelling.cast_text(self.file, name, mark, fix).partition(mark)
            inner = shapes.unparenthesized(operand) if after else operand
            changes += [(operand.start, inner.start, before), (inner.end, operand.end, after)]
        edits = (Edit("", a + self._shift, b + self._shift, 0, encode(t)) for a, b, t in changes)
        start = self._directive.start
        return apply_edits(self.file.data[start : self._end], edits, start)

    def uses(self) -> list[Node]:
        """Where its name stands in code. Raises unless those are all its uses."""
        view, name, found = self._facts.view, self.macro.name, []
        paths = sorted({self.file.path, *view.few_files_mentioning(name)})
        if len(paths) > FEW_FILES:
            raise CannotFix(f"`{name}` is used in too many files to follow")
        for file in filter(None, map(view.open, paths)):
            if self.macro not in view.nearest(self._facts.symbols(name, "macro"), file.path):
                continue
            hidden = file.comments + [(d.start, d.end) for d in file.directives]
            offsets = [each.start() for each in re.finditer(rf"\b{name}\b".encode(), file.data)]
            found += [file.node_at(at) for at in offsets if not any(a <= at < b for a, b in hidden)]
            bodies = (d.argument.partition(name)[2] if d.argument.startswith(name) else d.argument
                      for d in file.directives if d.name == "define")  # fmt: skip
            if any(has_word(body, name) for body in bodies):
                raise CannotFix(f"another macro in {file.path} uses `{name}`")
        return found


def counter_type(loop: Node) -> list[Node]:
    return loop.fields("initializer")[0].fields("type")


def loop_operands(loop: Node) -> list[Node]:
    """The operands whose casts make the first value and the step of a counter 64-bit."""
    first = loop.fields("initializer")[0].fields("declarator")[0].fields("value")
    steps = [step.children[-1] for step in loop.fields("update") if step.operator == "+="]
    return [operand for each in (*first, *steps) for operand in first_factors(each)]


def first_factors(node: Node) -> Iterator[Node]:
    """One operand of each product that is computed first, whatever the macro's arguments are."""
    node = shapes.unparenthesized(node)
    if node.kind != "binary_expression" or node.operator not in ("+", "-", "*", "<<"):
        return
    operands = node.children[:1] if node.operator == "<<" else node.children
    inner = [factor for each in operands for factor in first_factors(each)]
    if inner or node.operator in ("+", "-"):
        yield from inner
    else:
        yield next((each for each in operands if each.kind != "number_literal"), operands[0])


def _aligned(text: bytes) -> bytes:
    """Puts the backslashes of a definition's lines in one column."""
    lines = re.split(rb"[ \t]*\\(?=\r?\n)", text)
    widths = [len(line.lstrip(b"\r\n")) for line in lines[:-1]]
    padded = (line + b" " * (max(widths) - w + 1) for line, w in zip(lines, widths, strict=False))
    return b"\\".join([*padded, lines[-1]])
