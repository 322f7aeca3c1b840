"""32-bit arithmetic that plausible input overflows, and whether the result matters."""

import re

from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.origins import snake_case, subject_name
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import INT, INT_MAX
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import BLOCK_THREADS, Kind
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# A grid that covers a checked count ends less than a block past it, which launches put up with.
_ROUNDED_UP_GRID = INT_MAX + 2 * BLOCK_THREADS
_MAX_CALL_DEPTH = 2
_SCRAMBLING_CONSTANT = 2**16


class Overflows:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._references = facts.provider(References)
        self._sinks: dict[Variable, str] = {}
        self._tops: dict[Node, Node] = {}
        self._depth = 0

    def is_narrow_product(self, node: Node) -> bool:
        is_product = node.operator in ("*", "<<") and node.kind == "binary_expression"
        return is_product and self._facts.type_of(node).is_narrow

    def wraps(self, node: Node) -> bool:
        if not self.is_narrow_product(node):
            return False
        value = self._ranges.value(node)
        if self.is_thread_product(node):
            return not (
                value.proved and value.high <= _ROUNDED_UP_GRID
            ) and not self._covers_checked_count(node)
        if node.operator == "<<" and value.kind <= Kind.METADATA:
            return self._is_open_power(node)
        return (
            value.kind > Kind.BLOCK
            and value.exceeds(INT)
            and not value.fits(self._facts.type_of(node))
        )

    def is_thread_product(self, node: Node) -> bool:
        """A block's number, or the number of blocks, times the work of one block."""
        kinds = sorted(self._ranges.value(operand).kind for operand in node.children)
        return kinds[-1] == Kind.GRID and kinds[0] <= Kind.BLOCK and self._facts.on_device(node)

    def _is_open_power(self, shift: Node) -> bool:
        """`1 << bits` on its way into 64 bits, where nothing keeps `bits` under 31."""
        bits = self._ranges.value(shift.children[-1])
        is_open = bits.high >= 31 and (bits.kind != Kind.CONSTANT or bits.low >= 31)
        if not is_open or self._ranges.value(shift.children[0]).high > BLOCK_THREADS:
            return False
        top = self.top(shift)
        if self._flow.passes_to_parent(top):
            return top.parent is not None and top.parent.operator == "*"
        destination = self._flow.destination(top)
        return destination.type.is_wide and destination.to is not To.OFFSET

    def _covers_checked_count(self, product: Node) -> bool:
        """Whether each launch is `(n + block - 1) / block` blocks of `block`, for a checked `n`."""
        kernel = product.enclosing("function_definition")
        if kernel is None or "blockDim.x" not in map(self._expanded, product.children):
            return False
        launches = self._ranges.launches.of_kernel(kernel)
        for launch in launches:
            grid = [
                a for a in self._ranges.launches.axes(launch.grid, "grid") or () if not a.position
            ]
            block = [
                a for a in self._ranges.launches.axes(launch.block, "block") or () if not a.position
            ]
            if len(grid) != 1 or len(block) != 1:
                return False
            division = self._ranges.definition(grid[0].value)
            operands = division.children if division.operator == "/" else shapes.arguments(division)
            if len(operands) != 2 or operands[1].code not in (
                block[0].value.code,
                f"{launch.block.code}.x",
            ):
                return False
            terms = (
                self._ranges.value(n)
                for n in operands[0].walk()
                if n.kind == "identifier" and n.code not in operands[1].code
            )
            if not all(term.proved and term.fits(INT) for term in terms):
                return False
        return bool(launches)

    def _expanded(self, node: Node) -> str:
        return self._facts.typer.expanded(self._ranges.definition(node)).code

    def top(self, node: Node) -> Node:
        """The whole of the 32-bit arithmetic that `node` is a part of."""
        path = []
        while node not in self._tops and node.parent and self._flow.passes_to_parent(node):
            if not self._facts.type_of(node.parent).is_narrow:
                break
            path.append(node)
            node = node.parent
        top = self._tops.get(node, node)
        self._tops.update(dict.fromkeys(path, top))
        return top

    def parts(self, top: Node) -> list[Node]:
        """The operators and operands of that arithmetic, outermost first."""
        found = [top]
        for node in found:
            if node.kind in _OPERATIONS:
                found += [child for child in node.children if self._flow.passes_to_parent(child)]
        return found

    def wraps_on_purpose(self, top: Node) -> bool:
        """A hash or a random generator."""
        function = top.enclosing("function_definition")
        names = [shapes.function_name(function)] if function else []
        if not self._flow.passes_to_parent(top):
            destination = self._flow.destination(top)
            if destination.to in (To.VARIABLE, To.FIELD, To.PARAMETER):
                names.append(subject_name(destination.node.children[0]))
        if any(self._facts.profile.lists("names.scrambling", snake_case(name)) for name in names):
            return True
        for part in self.parts(top):
            literal = shapes.integer_literal(part)
            is_scrambler = literal and literal[0] > _SCRAMBLING_CONSTANT and literal[0] % 2
            if part.operator == "^" or is_scrambler:
                return True
        return False

    def truncated_local(self, product: Node) -> Variable | None:
        """An operand that has lost bits before it gets here. Widening it widens the product."""
        pending = list(product.children)
        for node in pending:
            if node.kind == "parenthesized_expression" or node.operator in ("+", "-", "*"):
                pending += node.children
            elif (variable := self._facts.variable(node)) and self.loses_bits(variable):
                return variable
        return None

    def loses_bits(self, variable: Variable) -> bool:
        value = variable.initializer
        if value is None or not self._facts.typer.variable_type(variable).is_narrow:
            return False
        if (cast := shapes.as_cast(value)) and self._facts.type_of(cast.operand).is_wide:
            value = cast.operand
        if self._facts.type_of(value).is_wide:
            return self._ranges.value(value).exceeds(INT)
        return any(self.wraps(part) for part in self.parts(value))

    def sink(self, node: Node) -> str:
        """How a wrapped value at `node` does harm, to end a sentence; empty if it does none."""
        while node.parent and self._flow.passes_to_parent(node):
            parent = node.parent
            if self._facts.type_of(parent).is_wide:
                return "is widened to 64 bits too late"
            if (
                parent.operator in ("%", "&")
                and node.role == "left"
                and self._ranges.value(parent).proved
            ):
                return ""
            if (
                parent.operator == "/"
                and node.role == "left"
                and self._ranges.value(parent.children[-1]).kind > Kind.BLOCK
            ):
                return "is divided only after it has wrapped"
            if (
                parent.operator in ("/", "%")
                and node.role == "right"
                and self._ranges.value(parent.children[0]).is_size
            ):
                return "divides an index"
            node = parent
        return self._sink_at(node, self._flow.destination(node))

    def _sink_at(self, node: Node, destination: Destination) -> str:
        to, type_ = destination.to, destination.type
        if to is To.OFFSET:
            return (
                "" if self._is_on_chip(destination.node) else "is an index, an offset or a length"
            )
        if to is To.LAUNCH:
            return "sizes a launch"
        if to is To.COMPARISON:
            return self._compared(node, destination)
        if type_.is_wide:
            return "is widened to 64 bits too late"
        if type_.kind == "parameter" and self.is_index_type(type_.name):
            return f"is widened to `{type_.name}` too late"
        if to is To.OPERAND and not type_.is_known:
            return self.sink(destination.node) if self.is_index_type(type_.name) else ""
        if not type_.is_narrow:
            return ""
        if to is To.CAST:
            return self.sink(destination.node)
        if to is To.VARIABLE and destination.variable:
            return self.variable_sink(destination.variable)
        if to is To.FIELD and destination.symbols:
            is_count = self._ranges.origins.named_kind(destination.symbols[0].name) == Kind.COUNT
            return "is stored as a count or a stride" if is_count else ""
        if to in (To.PARAMETER, To.RESULT) and self._depth < _MAX_CALL_DEPTH:
            self._depth += 1
            found = (
                self._callee_sink(destination)
                if to is To.PARAMETER
                else self._caller_sink(destination.node)
            )
            self._depth -= 1
            return found
        return ""

    def is_index_type(self, name: str) -> bool:
        return self._facts.profile.lists("names.index_types", snake_case(name))

    def variable_sink(self, variable: Variable) -> str:
        if variable not in self._sinks:
            self._sinks[variable] = ""
            self._sinks[variable] = next(filter(None, map(self.sink, variable.uses)), "")
        return self._sinks[variable]

    def _compared(self, node: Node, comparison: Destination) -> str:
        other = comparison.node.children[node.role == "left"]
        if self._ranges.value(other).kind == Kind.THREAD:
            return "bounds a thread index"
        if comparison.type.is_wide and self._ranges.value(other).is_size:
            return "is compared with a 64-bit size"
        counter = self._facts.variable(shapes.unparenthesized(other))
        is_loop = counter and counter.writes and counter.scope.kind in shapes.LOOPS
        return (
            "bounds a loop over memory"
            if counter and is_loop and self.variable_sink(counter)
            else ""
        )

    def _callee_sink(self, destination: Destination) -> str:
        for callee in destination.symbols[:1]:
            for parameter in self.parameters_at(callee, destination.position):
                if found := self.variable_sink(parameter):
                    return f"{found} in `{callee.name}`" if " in `" not in found else found
            family = self._references.redeclarations(callee)
            name = callee.parameters[destination.position].name
            is_count = self._ranges.origins.named_kind(name) == Kind.COUNT
            if is_count and not any("definition" in symbol.flags for symbol in family):
                return f"is the count `{name}` of `{callee.name}`"
        return ""

    def parameters_at(self, callee: Symbol, position: int) -> list[Variable]:
        """That parameter in each definition of the function."""
        found = []
        for symbol in self._references.redeclarations(callee):
            if "definition" in symbol.flags and len(symbol.parameters) == len(callee.parameters):
                function = self._references.declaration_of(symbol)
                declared = shapes.parameters(function)[position : position + 1] if function else []
                name = (
                    shapes.declared_name(declared[0].field("declarator"))[0] if declared else None
                )
                found += [variable] if name and (variable := self._facts.variable(name)) else []
        return found

    def _caller_sink(self, function: Node) -> str:
        symbol = self._references.symbol_of(function)
        if symbol is None:
            return ""
        calls = self._references.calls(symbol, max_files=6).nodes
        if found := next(filter(None, map(self.sink, calls[:20])), ""):
            return found
        is_count = self._ranges.origins.named_kind(symbol.name) == Kind.COUNT
        return "is returned as a count or an offset" if is_count else ""

    def _is_on_chip(self, access: Node) -> bool:
        """Whether it indexes shared memory or a local array, which are far smaller than 2^31."""
        base: Node | None = access
        for _ in range(8):
            while base is not None and base.kind != "identifier" and base.children:
                cast = shapes.as_cast(base)
                base = cast.operand if cast else base.children[0]
            variable = self._facts.variable(base) if base else None
            if variable is None or variable.is_parameter:
                return bool(base and re.search(r"s_?mem|shared|^s_|tile", base.code, re.IGNORECASE))
            is_array = variable.declarator.code.partition("=")[0].endswith(("]", "] "))
            if "__shared__" in variable.declaration.code or (
                is_array and variable.spelling.count("*") == 1
            ):
                return True
            base = variable.initializer
        return False


_OPERATIONS = frozenset(
    {"binary_expression", "parenthesized_expression", "conditional_expression", "unary_expression"}
)
