"""How a project asks a tensor for its sizes."""

import re
from collections.abc import Iterator
from itertools import chain

from cpprewrite.rewrite.checks.providers import checks_table
from cpprewrite.rewrite.guarding.access import can_repeat
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.graph.summaries import Summaries
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# The profile's lists of what makes a tensor.
_MAKERS = ("same_shape", "reshaping", "allocating", "views")


class SizeReaders:
    """Gives a format with `{tensor}` and `{position}` for a `count`, `axis`, `stride` or `span`.

    The profile's `checks.sizes` has those of the framework's tensors. For another class they are
    copied from the code that the entry runs.
    """

    def __init__(self, entry: Body, facts: Facts) -> None:
        self._entry, self._facts = entry, facts
        self._of_framework = checks_table(entry.function.file, facts).get("sizes", {})
        self._copied: dict[tuple[str, str, Node], str] = {}

    def form(self, op: str, variable: Variable) -> str:
        """The format for asking that variable, in its own function. Empty if none is known."""
        if op in self._of_framework and self._is_tensor(variable):
            return str(self._of_framework[op])
        key = op, self._class_of(variable), variable.node
        if key not in self._copied:
            forms = (form for body in self._reached() for form in self._forms(body, *key))
            self._copied[key] = next(forms, "") if key[1] else ""
        return self._copied[key]

    def _class_of(self, variable: Variable) -> str:
        """The name of its class, inside any optional or smart pointer. Empty if unknown."""
        type_ = self._facts.typer.variable_type(variable)
        if type_.arguments and re.search(r"[Oo]ptional|_ptr$", type_.name):
            type_ = type_.arguments[0]
        return type_.name if type_.is_known else ""

    def _is_tensor(self, variable: Variable) -> bool:
        """Whether the variable is one of the framework's tensors.

        One of unknown type is taken for a tensor if a tensor's methods make it or read it.
        """
        lists = self._facts.profile.lists
        if name := self._class_of(variable):
            return lists("tensors.types", name) or lists("checks.sized_types", name)
        maker = shapes.callee_name(variable.initializer) if variable.initializer else ""
        members = (use.parent for use in variable.uses if use.parent)
        methods = [shapes.name_of(each) for each in members if each.kind == "field_expression"]
        return any(lists(f"tensors.{key}", maker) for key in _MAKERS) or any(
            lists("sizes.counts", each) or each.endswith("data_ptr") for each in methods
        )

    def _reached(self) -> Iterator[Body]:
        program, found = self._facts.provider(Program), [self._entry]
        for body in found:
            yield body
            for call in body.calls:
                callees = map(program.body, program.targets(call))
                found += [each for each in callees if each not in found]

    def _forms(self, body: Body, op: str, class_name: str, at: Node) -> Iterator[str]:
        held = ((nodes[0], term) for term, nodes in body.holders.items())
        calls = ((n, term) for n, (term, _) in body.values.items() if n.kind == "call_expression")
        for node, term in chain(held, calls):
            if term.op != op or "bytes" in node.code:
                continue
            variables = [each for part in node.walk() if (each := self._facts.variable(part))]
            if len(variables) != 1 or not self._is_held_by(term.args[0], variables[0], body):
                continue
            if self._class_of(variables[0]) != class_name:
                continue
            if not can_repeat(node, at, self._facts):
                continue
            name = re.escape(variables[0].name)
            form, named = re.subn(rf"(?<![\w.>]){name}\b", "{tensor}", node.code)
            form, numbered = re.subn(r"(?<=[(\[ ])\d+(?=[)\]])", "{position}", form)
            if named == 1 and numbered == len(term.args) - 1 and form.count("{") == 1 + numbered:
                yield form.replace("{tensor}->", "{tensor}.")

    def _is_held_by(self, tensor: Term, variable: Variable, body: Body) -> bool:
        """Whether the variable is that tensor, and not an object that the tensor comes from."""
        exact = self._facts.provider(Summaries)
        if exact[tensor].op == "parameter":
            return bool(exact[tensor].data.name == variable.name)
        return any(exact[held] is exact[tensor] for held, _ in body.held.get(variable.node, ()))
