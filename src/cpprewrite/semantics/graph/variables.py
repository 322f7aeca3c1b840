"""Lowers the declarations of parameters and local variables."""

import re
from abc import ABC

from cpprewrite.semantics.graph import objects, terms
from cpprewrite.semantics.graph.body import Value
from cpprewrite.semantics.graph.conversions import ceiling_of
from cpprewrite.semantics.graph.kernel_calls import KernelCalls
from cpprewrite.semantics.graph.state import Slot
from cpprewrite.semantics.graph.terms import ONE, Leaf, Term, constant, make
from cpprewrite.semantics.project.symbols import spelled_type
from cpprewrite.semantics.typesys.types import UNKNOWN, words_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# No kernel has more shared memory.
_ON_CHIP_BYTES = constant(2**18)
_MAX_INLINED_CALLS = 8
_CONSTEXPR = re.compile(r"^(?:\w+\s+)*?constexpr\b")


class Variables(KernelCalls, ABC):
    def parameter(self, declaration: Node, op: str, given: Value | None = None) -> Slot:
        name, marks = shapes.declared_name(declaration.field("declarator"))
        spelled = spelled_type(declaration, marks)
        type_ = self.typer.resolve(spelled or "?", declaration)
        limit = self.limit_of(type_)
        term = Term(op, (), Leaf(name.code if name else "", ceiling_of(limit), name))
        value = given or Value(term, type_, limit)
        if name and not value.limit and self._is_on_chip(declaration, name):
            value = value._replace(term=self._on_chip(name))
        slot = Slot(value.term, value.type, value.limit, name, spelled.startswith("const"))
        if default := declaration.field("default_value"):
            self.convert(self.open(default), type_, default)
        if name:
            self.bind(name, slot)
        return slot

    def forget(self, slot: Slot) -> None:
        name = slot.node.code if slot.node else ""
        self.state.write(slot, self.unknown(name, slot.type, slot.node).term)

    def bind(self, name: Node, slot: Slot) -> None:
        self.state.declare(name.code, slot)
        self.record(slot, slot.term)
        self.declared_bound(Value(slot.term), name.code)

    def declaration(self, node: Node) -> Value | None:
        found = None
        for declarator in node.fields("declarator"):
            name, marks = shapes.declared_name(declarator)
            given = declarator.field("value") or node.field("value") or node.field("default_value")
            if name is None:
                self.bindings(declarator, given)
            elif not marks.endswith("("):
                spelled = spelled_type(node, marks)
                found = self._initial(node, declarator, name, spelled, given)
                if found.term.op == "result" and found.limit and _CONSTEXPR.search(node.code):
                    unseen = Term("template", (), Leaf(name.code, node=name))
                    found = found._replace(term=make("compiled", found.term, unseen))
                slot = Slot(found.term, found.type, found.limit, name, spelled.startswith("const"))
                aliased = self.state.slots.get(given.code) if given and marks == "&" else None
                if given and not slot.is_const:
                    slot.refers = self._place_behind(name, given, marks)
                if aliased and (not slot.is_const or (slot.limit and aliased.type == slot.type)):
                    self.state.declare(name.code, aliased)
                elif twin := self._twin(node, name):
                    self.record(slot, slot.term)
                    twin.type, twin.limit = slot.type, slot.limit
                    self.state.write(twin, slot.term)
                else:
                    self.bind(name, slot)
        return found

    def alias(self, node: Node) -> None:
        """One that a test chooses the width of has either limit."""
        name, written = node.children[0], node.children[-1]
        if tag := self.declared_alike(written):
            self.tag_types[name.code] = tag.limit
        elif arms := self.typer.chosen_integers(written.code, node):
            listed = next(e for e in written.walk() if e.kind == "template_argument_list")
            test = self.template_argument(listed.children[0]) or self.unique(node)
            limits = (constant(each.maximum) for each in arms)
            self.type_limits[name.code] = terms.select(test, *limits)

    def _place_behind(self, name: Node, given: Node, marks: str) -> Node | None:
        """What a reference stands for, or the local variable that a pointer always points to."""
        if marks == "&":
            return given if given.kind in ("field_expression", "subscript_expression") else None
        if given.operator != "&" or given.kind != "pointer_expression":
            return None
        place, variable = given.children[0], self.facts.variable(name)
        is_moved = variable is None or any(
            use.role == "left" and use.parent and use.parent.kind == "assignment_expression"
            for use in variable.uses
        )
        return place if place.code in self.state.slots and not is_moved else None

    def _twin(self, declaration: Node, name: Node) -> Slot | None:
        """The same variable, as another branch of an `#if` has declared it."""
        if declaration.parent is None or declaration.parent.kind not in shapes.BRANCHES:
            return None
        slot = self.state.slots.get(name.code)
        return slot if slot and slot.node and slot.node.enclosing(*shapes.BRANCHES) else None

    def bindings(self, declarator: Node, given: Node | None) -> None:
        whole = self.value(given) if given else Value(ONE)
        listed = declarator.children[0].walk() if declarator.children else ()
        for position, name in enumerate(each for each in listed if each.kind == "identifier"):
            value = self.part(whole, position, name)
            self.bind(name, Slot(value.term, value.type, value.limit, name))

    def _initial(
        self, node: Node, declarator: Node, name: Node, spelled: str, given: Node | None
    ) -> Value:
        is_deduced = "auto" in words_of(spelled)
        type_ = UNKNOWN if is_deduced else self.typer.resolve(spelled or "?", node)
        array = (
            declarator.children[0] if given and declarator.kind == "init_declarator" else declarator
        )
        if not (type_.is_integer or type_.is_floating) and self._is_on_chip(node, name):
            return Value(self._on_chip(name), type_)
        if array.kind == "array_declarator" and not (given and given.children):
            sizes = [self.value(n) for n in array.walk() if n.role == "size"]
            length = terms.folded("*", (size.term for size in sizes), ONE)
            return Value(
                make("buffer", length, terms.unknown(name.code, node=name), data="on chip"), type_
            )
        if given is None:
            if type_.name == "dim3" and not type_.pointers:
                return Value(objects.dim3(), type_)
            return self.unknown(name.code, type_, name)
        if given.kind == "lambda_expression" and self._is_only_called(name):
            if "&" not in given.children[0].code:
                self.captured[given] = {slot: slot.term for slot in self.state.slots.values()}
            return Value(make("lambda", self.unique(given)))
        if given.kind in ("argument_list", "initializer_list") and not is_deduced:
            value = self.construct(type_, given)
        else:
            value = self.open(
                given.children[0] if given.kind == "argument_list" and given.children else given
            )
            self.declared_bound(value, name.code)
            value = self.convert(value, type_, given)
            if is_deduced and "*" in spelled and not value.type.pointers:
                value = Value(value.term, UNKNOWN.indirect(1))
        if value.limit and node.code.startswith("static") and "const" not in node.code[:20]:
            variable = self.facts.variable(name)
            if variable and variable.writes:
                return self.unknown(name.code, value.type, name)
        leaf = value.term.args[0] if value.term.op == "fit" else value.term
        if leaf.op == "unknown" and not leaf.data.name:
            leaf.data = leaf.data._replace(name=name.code)
        if "constexpr" in node.code.partition("=")[0] and any(
            root.op != "template" for root in value.term.roots
        ):
            return value._replace(term=Term("template", (), Leaf(name.code, node=name)))
        return value

    def _on_chip(self, name: Node) -> Term:
        return make("buffer", _ON_CHIP_BYTES, terms.unknown(name.code, node=name), data="on chip")

    def _is_on_chip(self, declaration: Node, name: Node) -> bool:
        file, start = name.file, declaration.start
        # A leading attribute macro is masked, and so is outside the node.
        start = max(file.code.rfind(mark, max(start - 80, 0), start) for mark in "\n;{(,")
        text = file.text(max(start, 0), name.start) if start >= 0 else ""
        return any(self.lists("execution.on_chip", word) for word in words_of(text))

    def _is_only_called(self, name: Node) -> bool:
        variable = self.facts.variable(name)
        uses = variable.uses if variable else []
        return 0 < len(uses) <= _MAX_INLINED_CALLS and all(use.role == "function" for use in uses)
