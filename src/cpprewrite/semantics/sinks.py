"""Whether a value that has wrapped goes on to do harm."""

import re

from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_TOO_LATE = "is widened to 64 bits too late"
_OFFSETS = ("subscript_expression", "binary_expression", "assignment_expression")
_MAX_CALL_DEPTH = 2
_MAX_CALLER_FILES = 6
_MAX_CALLERS = 20
_MAX_POINTER_COPIES = 8


class Sinks:
    """Each answer is the harm, worded to end a sentence; it is empty where there is none."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._overflows = facts.provider(Overflows)
        self._references = facts.provider(References)
        self._of_variables: dict[Variable, str] = {}
        self._depth = 0

    def harm(self, node: Node) -> str:
        value = self._ranges.value
        while (parent := node.parent) and self._flow.passes_to_parent(node):
            is_divisor = node.role == "right" and parent.operator in ("/", "%")
            if is_divisor and self._is_plane(node):
                return ""
            if self._facts.type_of(parent).is_wide:
                return _TOO_LATE
            if node.role == "left":
                if parent.operator in ("%", "&") and value(parent).proved:
                    return ""
                if parent.operator == "/" and value(parent.children[-1]).kind > Kind.BLOCK:
                    return "is divided only after it has wrapped"
            elif is_divisor and value(parent.children[0]).is_size:
                return "divides an index"
            node = parent
        return self._at(node, self._flow.destination(node))

    def _is_plane(self, divisor: Node) -> bool:
        """Two named axes. What they divide has more, so they are a small part of it."""
        product = self._ranges.definition(divisor)
        axes = map(self._ranges.value, product.children)
        is_pair = product.operator == "*" and product.kind == "binary_expression"
        return is_pair and all(v.kind <= Kind.EXTENT and not v.is_from_a_tensor for v in axes)

    def _at(self, node: Node, destination: Destination) -> str:
        to, type_ = destination.to, destination.type
        if to is To.OFFSET:
            is_harmless = self._is_on_chip(destination.node) or self._is_table(destination.node)
            return "" if is_harmless else "is an index, an offset or a length"
        if to is To.LAUNCH:
            return "sizes a launch"
        if destination.node.kind == "for_range_loop":
            return "bounds a thread index"
        if to is To.COMPARISON:
            return self._compared(node, destination)
        if type_.is_wide:
            return _TOO_LATE
        if type_.kind == "parameter" and self._overflows.is_index_type(type_.name):
            return f"is widened to `{type_.name}` too late"
        if to is To.OPERAND and not type_.is_known and self._overflows.is_index_type(type_.name):
            return self.harm(destination.node)
        return self._in_32_bits(destination) if type_.is_narrow else ""

    def _in_32_bits(self, destination: Destination) -> str:
        to = destination.to
        if to is To.CAST:
            return self.harm(destination.node)
        if destination.variable:
            return self._of_variable(destination.variable)
        if to is To.FIELD and destination.symbols and self._is_count(destination.symbols[0].name):
            return "is stored as a count or a stride"
        if to not in (To.PARAMETER, To.RESULT) or self._depth >= _MAX_CALL_DEPTH:
            return ""
        self._depth += 1
        found = self._in_callee(destination) if to is To.PARAMETER else self._returned(destination)
        self._depth -= 1
        return found

    def _of_variable(self, variable: Variable) -> str:
        if variable not in self._of_variables:
            self._of_variables[variable] = ""
            self._of_variables[variable] = self.first_harm(variable.uses)
        return self._of_variables[variable]

    def first_harm(self, nodes: list[Node]) -> str:
        return next(filter(None, map(self.harm, nodes)), "")

    def _is_count(self, name: str) -> bool:
        return self._ranges.origins.named_kind(name) == Kind.COUNT

    def _compared(self, node: Node, comparison: Destination) -> str:
        other = comparison.node.children[node.role == "left"]
        if self._ranges.value(other).kind == Kind.THREAD:
            return "bounds a thread index"
        if comparison.type.is_wide and self._ranges.value(other).is_size:
            return "is compared with a 64-bit size"
        counter = self._facts.variable(shapes.unparenthesized(other))
        if counter and counter.writes and counter.scope.kind in shapes.LOOPS:
            return "bounds a loop over memory" if self._of_variable(counter) else ""
        return ""

    def _in_callee(self, destination: Destination) -> str:
        if not destination.symbols:
            return ""
        callee = destination.symbols[0]
        for parameter in self._overflows.parameters_at(callee, destination.position):
            if found := self._of_variable(parameter):
                return found if " in `" in found else f"{found} in `{callee.name}`"
        name = callee.parameters[destination.position].name
        family = self._references.redeclarations(callee)
        if self._is_count(name) and not any("definition" in symbol.flags for symbol in family):
            return f"is the count `{name}` of `{callee.name}`"
        return ""

    def _returned(self, destination: Destination) -> str:
        symbol = self._references.symbol_of(destination.node)
        if symbol is None:
            return ""
        calls = self._references.calls(symbol, _MAX_CALLER_FILES).nodes
        by_name = "is returned as a count or an offset" if self._is_count(symbol.name) else ""
        return self.first_harm(calls[:_MAX_CALLERS]) or by_name

    def _is_table(self, access: Node) -> bool:
        """Whether it indexes a filter, or an array with one entry for each sequence or tile."""
        while access.kind in _OFFSETS:
            access = access.children[0]
        return self._ranges.origins.is_named("tables", shapes.name_of(access))

    def _is_declared_on_chip(self, variable: Variable) -> bool:
        file, start = variable.node.file, variable.declaration.start
        # A leading attribute macro is masked, and so is outside the node.
        line = file.line_start(start)
        start = max(line, *(file.code.rfind(mark, line, start) for mark in ";,{"))
        words = re.findall(r"\w+", file.text(start, variable.node.start))
        return any(self._facts.profile.lists("execution.on_chip", word) for word in words)

    def _is_on_chip(self, access: Node) -> bool:
        """Whether it indexes shared memory or a local array, which are far smaller than 2^31."""
        base: Node | None = access
        for _ in range(_MAX_POINTER_COPIES):
            while base is not None and base.kind != "identifier" and base.children:
                cast = shapes.as_cast(base)
                base = cast.operand if cast else base.children[0]
            if base is None:
                return False
            variable = self._facts.variable(base)
            if variable and self._is_declared_on_chip(variable):
                return True
            if variable is None or variable.is_parameter:
                return self._ranges.origins.is_named("on_chip", base.code)
            is_array = re.match(r"[^=]*\]\s*(=|$)", variable.declarator.code) is not None
            if is_array and variable.spelling.count("*") == 1:
                return True
            base = variable.initializer
        return False
