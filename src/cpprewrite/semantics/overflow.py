"""32-bit arithmetic that plausible input overflows."""

from itertools import islice

from cpprewrite.semantics.flow import Flow, To
from cpprewrite.semantics.launches import Launch
from cpprewrite.semantics.lone_axes import LoneAxes
from cpprewrite.semantics.origins import subject_name
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.thread_axes import ThreadAxes
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, INT_MAX
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import BLOCK_THREADS, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

# A grid that covers a checked count ends less than a block past it, which launches put up with.
_ROUNDED_UP_GRID = INT_MAX + 2 * BLOCK_THREADS
_SCRAMBLING_CONSTANT = 2**16
_MAX_FACTORS = 12
# So few a block are rows or warps, not elements.
_ROWS_OF_A_BLOCK = 8


class Overflows:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._axes = facts.provider(LoneAxes)
        self._thread_axes = facts.provider(ThreadAxes)
        self._references = facts.provider(References)
        self._wrapping: dict[Node, bool] = {}
        self._tops: dict[Node, Node] = {}

    def is_narrow_product(self, node: Node) -> bool:
        is_product = node.operator in ("*", "<<") and node.kind == "binary_expression"
        return is_product and self._facts.type_of(node).is_narrow

    def wraps(self, node: Node) -> bool:
        if node not in self._wrapping:
            self._wrapping[node] = self.is_narrow_product(node) and self._exceeds_its_type(node)
        return self._wrapping[node]

    def _exceeds_its_type(self, product: Node) -> bool:
        value = self._ranges.value(product)
        if self.is_thread_product(product):
            return self._has_open_grid(product, value)
        if product.operator == "<<" and value.kind <= Kind.METADATA:
            return self._is_open_power(product)
        is_large = value.kind > Kind.BLOCK and value.exceeds(INT)
        is_open = is_large and not value.fits(self._facts.type_of(product))
        return is_open and not self._is_subtracted(product)

    def _is_subtracted(self, product: Node) -> bool:
        """What is taken from a 32-bit index, as in `i - row * cols`, is no larger than that."""
        node = product
        for parent in islice(product.ancestors(), _MAX_FACTORS):
            if parent.operator != "*" and parent.kind != "parenthesized_expression":
                break
            node = parent
        difference = node.parent
        if difference is None or difference.operator != "-" or node.role != "right":
            return False
        is_index = self._ranges.value(difference.children[0]).kind > Kind.BLOCK
        return is_index and self._facts.type_of(difference).is_narrow

    def _has_open_grid(self, product: Node, value: Value) -> bool:
        if value.proved and value.high <= _ROUNDED_UP_GRID:
            return False
        work, blocks = sorted(map(self._ranges.value, product.children), key=lambda v: v.kind)
        is_few = work.kind == Kind.CONSTANT and work.low == work.high <= _ROWS_OF_A_BLOCK
        if (blocks.proved or blocks.reason or is_few) and not value.exceeds(INT):
            return False
        if self._thread_axes.why_it_is_short(self.top(product)):
            return False
        return not self._covers_checked_count(product)

    def why_grid_fits(self, product: Node) -> str:
        """For a thread product that does not wrap."""
        reason = self._thread_axes.why_it_is_short(self.top(product))
        return reason or self._ranges.value(product).reason or "this axis keeps it in 32 bits"

    def multiplied_past_limit(self, write: Node) -> Variable | None:
        """The 32-bit local of `n *= extent`, if the 32-bit extent can make it wrap."""
        variable, factor = self._facts.variable(write.children[0]), write.children[-1]
        if variable is None or not all(self._facts.type_of(n).is_narrow for n in write.children):
            return None
        is_size = self._ranges.value(factor).is_size and not self.loses_bits(variable)
        return variable if is_size and self._ranges.assigned(write).exceeds(INT) else None

    def is_thread_product(self, node: Node) -> bool:
        """A block's number, or the number of blocks, times the work of one block."""
        if not self._facts.on_device(node):
            return False
        kinds = sorted(self._ranges.value(operand).kind for operand in node.children)
        return kinds[-1] == Kind.GRID and kinds[0] <= Kind.BLOCK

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
        is_mask = destination.node.operator in ("|=", "&=", "^=")
        return destination.type.is_wide and destination.to is not To.OFFSET and not is_mask

    def _covers_checked_count(self, product: Node) -> bool:
        kernel = product.enclosing("function_definition")
        if kernel is None or "blockDim.x" not in map(self._expanded, product.children):
            return False
        launches = self._ranges.launches.of_kernel(kernel)
        return bool(launches) and all(map(self._rounds_up_checked_count, launches))

    def _rounds_up_checked_count(self, launch: Launch) -> bool:
        """Whether it has `(n + block - 1) / block` blocks of `block`, for a checked `n`."""
        axes = self._ranges.launches.axes
        grid = [axis.value for axis in axes(launch.grid, "grid") or () if not axis.position]
        block = [axis.value for axis in axes(launch.block, "block") or () if not axis.position]
        if len(grid) != 1 or len(block) != 1:
            return False
        division = self._ranges.definition(grid[0])
        operands = division.children if division.operator == "/" else shapes.arguments(division)
        if len(operands) != 2 or operands[1].code not in (block[0].code, f"{launch.block.code}.x"):
            return False
        names = (node for node in operands[0].walk() if node.kind == "identifier")
        terms = (self._ranges.value(name) for name in names if name.code not in operands[1].code)
        return all(term.proved and term.fits(INT) for term in terms)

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

    def first_to_wrap(self, top: Node) -> list[Node]:
        """The products in it that wrap although their own operands do not."""
        wrapping = filter(self.wraps, self.parts(top))
        return [product for product in wrapping if not any(map(self.wraps, product.children))]

    def counts_tiles(self, top: Node) -> bool:
        """A product of numbers of tiles and of axes, which is far less than one of elements."""
        factors = [part for part in self.parts(top) if part.kind not in _OPERATIONS]
        is_named = self._ranges.origins.is_named
        others = [each for each in factors if not is_named("tiles", subject_name(each))]
        is_axis = (Kind.METADATA, Kind.UNKNOWN, Kind.EXTENT)
        are_axes = all(self._ranges.value(each).kind in is_axis for each in others)
        return are_axes and len(factors) - len(others) >= 2

    def wraps_on_purpose(self, top: Node) -> bool:
        """A hash or a random generator."""
        function = top.enclosing("function_definition")
        names = [shapes.function_name(function)] if function else []
        if not self._flow.passes_to_parent(top):
            destination = self._flow.destination(top)
            if destination.to in (To.VARIABLE, To.FIELD, To.PARAMETER):
                names.append(subject_name(destination.node.children[0]))
        if any(self._ranges.origins.is_named("scrambling", name) for name in names):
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
            held, destination = self._ranges.value(value), self._flow.destination(value)
            return held.exceeds(INT) and not self._axes.why_it_fits(value, held, destination)
        return any(self.wraps(part) for part in self.parts(value))

    def is_index_type(self, name: str) -> bool:
        return self._ranges.origins.is_named("index_types", name)

    def parameters_at(self, callee: Symbol, position: int) -> list[Variable]:
        """That parameter in each definition of the function."""
        found = []
        for symbol in self._references.redeclarations(callee):
            if "definition" not in symbol.flags or len(symbol.parameters) != len(callee.parameters):
                continue
            function = self._references.declaration_of(symbol)
            for declared in shapes.parameters(function)[position:][:1] if function else ():
                name = shapes.declared_name(declared.field("declarator"))[0]
                found += [variable] if name and (variable := self._facts.variable(name)) else []
        return found


_OPERATIONS = frozenset(
    {"binary_expression", "parenthesized_expression", "conditional_expression", "unary_expression"}
)
