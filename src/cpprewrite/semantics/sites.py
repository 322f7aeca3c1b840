"""Tells hazards from harmless sites, for conversions, thread indices and loops."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from cpprewrite.semantics.codecheck.numbers import outermost_value
from cpprewrite.semantics.conditions import key_of
from cpprewrite.semantics.flow import Destination, Flow, To
from cpprewrite.semantics.lone_axes import LoneAxes
from cpprewrite.semantics.overflow import Overflows
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.takers import Takers
from cpprewrite.semantics.thread_axes import spans_whole_blocks
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT, Type
from cpprewrite.semantics.usages import References
from cpprewrite.semantics.values import TENSOR_ELEMENTS, UNBOUNDED, Kind, Value
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_MAX_FILES_FOR_STORES = 16
_MAX_DISPATCH_DEPTH = 24
_32_BIT_TEST = re.compile(r"INT(32)?_MAX|numeric_limits<[\w: ]*int(32_t)?>::max|(?i:use_?\w*32)")
_64_BIT_CODE = re.compile(r"(?<!cast<)\bint64_t\s*[>,]|64\w*\s*\(|[Ll]arge\w*<<<")
_HIGH_HALF = re.compile(r"((?:[\w.]|->)+)\s*>>\s*(32[uU]?\b|[A-Z_]+32\w*)")
_NEAR = 200
_MAX_HOLDERS = 6
_NEVER_WIDE = frozenset({"number_literal", "string_literal", "argument_list", "initializer_list"})


class Sites:
    """The `why_...` methods give the reason to leave a site alone, or nothing for a hazard."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Ranges)
        self._flow = facts.provider(Flow)
        self._overflows = facts.provider(Overflows)
        self._axes = facts.provider(LoneAxes)
        self._takers = facts.provider(Takers)
        self._accessors = facts.profile.table("accessors")
        self._visited: set[tuple[Node, str]] = set()

    def is_first_visit(self, node: Node, purpose: str) -> bool:
        is_new = (node, purpose) not in self._visited
        self._visited.add((node, purpose))
        return is_new

    def may_truncate(self, node: Node) -> bool:
        """Whether it is 64-bit, and what takes it could be 32-bit."""
        if node.kind in _NEVER_WIDE or not self._takers.may_be_narrow(node):
            return False
        return self._is_wide(node)

    def values_that_may_truncate(self, listed: Node) -> list[Node]:
        """Of arguments, or of the elements in braces."""
        values = self._takers.open_to_narrowing(listed)
        return [each for each in values if each.kind not in _NEVER_WIDE and self._is_wide(each)]

    def _is_wide(self, node: Node) -> bool:
        return self._takers.may_have(64, node) and self._facts.typer.type_of(node).is_wide

    def why_it_fits(self, node: Node, value: Value, destination: Destination) -> str:
        if value.fits(destination.type):
            return value.reason or "bounded by its type"
        is_foreign = value.exceeds(destination.type) and self._is_foreign(destination)
        if reason := self._axes.why_it_fits(node, value, destination, is_foreign=is_foreign):
            return reason
        name, origins = self._axes.name_of_taker(destination), self._ranges.origins
        if origins.named_kind(name) == Kind.METADATA and not value.evidence:
            return f"`{name}` is metadata, not a size"
        if origins.is_named("grids", name) and not value.evidence:
            return f"`{name}` counts blocks, not elements"
        if self._is_compared_afterwards(node, destination):
            return "the next statement compares it with the 64-bit value"
        if _is_low_half(node):
            return "the low half of a value whose high half is kept too"
        if self._is_on_chip_length(node):
            return "a length in an on-chip buffer"
        if origins.is_named("scrambling", name) or self._overflows.wraps_on_purpose(node):
            return "a hash or a random generator, which wraps on purpose"
        if _is_narrow_side_of_dispatch(node, self._ranges):
            return "the 32-bit side of a dispatch on size"
        return "it is only printed" if self._is_only_shown(destination) else ""

    def _is_compared_afterwards(self, node: Node, destination: Destination) -> bool:
        """`int n = size; assert(n == size);`"""
        if destination.to is To.CAST:
            destination = self._flow.destination(destination.node)
        variable, statement = destination.variable, shapes.statement_of(node)
        if not variable or not variable.uses or not statement or not statement.parent:
            return False
        first, block = variable.uses[0], statement.parent
        if shapes.position_in(block, first) != shapes.position_in(block, statement) + 1:
            return False
        test = outermost_value(first).parent
        is_test = test is not None and test.operator in ("==", "!=")
        return bool(test and is_test and key_of(node) in filter(None, map(key_of, test.children)))

    def _is_foreign(self, destination: Destination) -> bool:
        """A parameter of a function whose definition is out of view."""
        if destination.to is not To.PARAMETER:
            return False
        position = destination.position
        return not any(self._overflows.parameters_at(s, position) for s in destination.symbols)

    def _is_on_chip_length(self, node: Node) -> bool:
        """Whether it goes straight into a call, an object or a field that the profile lists."""
        for holder in islice(node.ancestors(), _MAX_HOLDERS):
            if holder.kind not in ("call_expression", "assignment_expression", "declaration"):
                continue
            named = holder.field("type") or holder.children[0]
            if self._facts.profile.lists("functions.on_chip", shapes.name_of(named)):
                return True
        return False

    def _is_only_shown(self, destination: Destination) -> bool:
        call = destination.node.parent.parent if destination.node.parent else None
        if destination.to is not To.CAST or call is None or call.kind != "call_expression":
            return False
        texts = (argument for argument in shapes.arguments(call) if "string" in argument.kind)
        return any("%" in text.code for text in texts)

    def is_launch_dimension(self, node: Node) -> bool:
        taker = self._flow.taker(node)
        return taker is not None and taker.to is To.LAUNCH

    def truncated_element(self, loop: Node) -> tuple[Variable, Value] | None:
        """For `for (int extent : shape)` over 64-bit extents."""
        name, sequence = loop.field("declarator"), loop.field("right")
        variable, typer = self._facts.variable(name) if name else None, self._facts.typer
        if variable is None or sequence is None or variable.is_macro_counter:
            return None
        if not typer.variable_type(variable).is_narrow or not typer.element_type(sequence).is_wide:
            return None
        origins = self._ranges.origins
        value = origins.of_element(sequence, sequence, typer.element_type(sequence))
        is_size = origins.named_kind(variable.name) != Kind.METADATA and value.exceeds(INT)
        return (variable, value) if is_size else None

    def viewed_in_32_bits(self, call: Node) -> Value | None:
        """The size of the tensor, if the call makes a 32-bit view of one that no check bounds."""
        is_method = call.children[0].kind == "field_expression"
        if not is_method or shapes.callee_name(call) not in self._accessors:
            return None
        count = Value(0, UNBOUNDED, TENSOR_ELEMENTS, Kind.COUNT, evidence=True, trace=(call,))
        value = self._ranges.within_tensor(call, count)
        return value if value.exceeds(INT) else None

    def size_stored_as(self, alias: Node) -> tuple[Type, Node, Value] | None:
        """For the name of a 32-bit index type: a size that another file gives that type."""
        written = alias.parent.field("type") if alias.parent else None
        if written is None or not self._overflows.is_index_type(alias.code):
            return None
        type_ = self._facts.typer.written_type(written)
        if not type_.is_narrow or type_.alias:
            return None
        symbol = self._facts.provider(References).declared_by(alias)
        for stored in self._initializers_of_type(symbol) if symbol else ():
            value = self._ranges.value(stored)
            if value.kind >= Kind.COUNT and value.exceeds(type_):
                return replace(type_, alias=symbol), stored, value
        return None

    def _initializers_of_type(self, alias: Symbol) -> Iterator[Node]:
        """Where the type depends on a template's traits, an `#include` of the alias is the link."""
        for name in self._facts.provider(References).mentions(alias, _MAX_FILES_FOR_STORES).nodes:
            declaration, path = name.parent, name.file.path
            if declaration is None or declaration.kind != "declaration" or path == alias.path:
                continue
            meant = self._facts.typer.written_type(name)
            is_included = f"/{alias.path}".endswith(self._facts.view.includes(path))
            if meant.alias == alias or (is_included and not meant.is_known):
                values = (each.field("value") for each in declaration.fields("declarator"))
                yield from filter(None, values)

    def count_stored_elsewhere(self, name: Node) -> tuple[Symbol, Node, Value] | None:
        """For a 32-bit field: a 64-bit count or stride that another file stores in it."""
        written = name.parent.field("type") if name.parent else None
        if written is None or self._ranges.origins.named_kind(name.code) != Kind.COUNT:
            return None
        if not self._facts.typer.written_type(written).is_narrow:
            return None
        paths = self._facts.view.few_files_mentioning(name.code)
        others = (self._facts.view.read(path) for path in paths if path != name.file.path)
        store = re.compile(rf"{name.code}[\s)]*(?:[-+*/<|]*=(?!=)|[({{/])".encode())
        if len(paths) > _MAX_FILES_FOR_STORES or not any(map(store.search, others)):
            return None
        field = self._facts.provider(References).declared_by(name)
        if field is None or field.kind != "field":
            return None
        for stored, value in self._ranges.stores(field, _MAX_FILES_FOR_STORES):
            is_count = value.kind == Kind.COUNT and value.evidence and value.exceeds(INT)
            if is_count and stored.file is not name.file and self._facts.type_of(stored).is_wide:
                return field, stored, value
        return None

    def why_index_is_harmless(self, top: Node) -> str:
        """For a thread index that can wrap."""
        taker = self._flow.taker(top)
        if taker is None:
            return ""
        uses = taker.variable.uses if taker.variable else [top]
        if not uses:
            return "it is never used"
        if all(map(self._seeds_generator, uses)):
            return "it only seeds a random generator"
        kernel = top.enclosing("function_definition")
        launches = self._ranges.launches.of_kernel(kernel) if kernel else []
        if launches and all(_is_narrow_side_of_dispatch(e.call, self._ranges) for e in launches):
            return "every launch is the 32-bit side of a dispatch on size"
        if taker.type.kind == "parameter" and self._is_always_narrow(taker.type.name, top):
            return f"`{taker.type.name}` is 32-bit at every launch"
        return ""

    def why_bound_is_short(self, bound: Node) -> str:
        """For the 64-bit bound of a 32-bit counter."""
        return self._axes.why_it_is_short(bound, self._ranges.value(bound))

    def _seeds_generator(self, use: Node) -> bool:
        taker = self._flow.destination(self._overflows.top(use))
        name = shapes.callee_name(taker.node) if taker.to is To.PARAMETER else ""
        return self._ranges.origins.is_named("scrambling", name)

    def _is_always_narrow(self, parameter: str, inside: Node) -> bool:
        kernel = inside.enclosing("function_definition")
        declared = shapes.template_parameters(kernel) if kernel else []
        names = [shapes.template_parameter_name(each) for each in declared]
        if kernel is None or parameter not in names:
            return False
        position, written_type = names.index(parameter), self._facts.typer.written_type
        launches = self._ranges.launches.of_kernel(kernel)
        given = [shapes.template_arguments(launch.call)[position:] for launch in launches]
        return bool(given) and all(each and written_type(each[0]).is_narrow for each in given)

    def thread_value(self, top: Node) -> Value:
        """A tile's first index is as a rule a place on one axis."""
        value = self._ranges.value(top)
        return value if spans_whole_blocks(top) else value._replace(kind=Kind.EXTENT)

    def limit_of(self, top: Node) -> int:
        taker, own = self._flow.taker(top), self._facts.type_of(top).maximum
        return min(own, taker.type.maximum) if taker and taker.type.is_narrow else own

    def counters(self, loop: Node) -> Iterator[tuple[Variable, Node]]:
        """Each 32-bit variable that the loop advances, with its bound."""
        head = loop.field("declarator" if loop.kind == "for_range_loop" else "condition")
        found = (self._facts.variable(node) for node in head.walk()) if head else ()
        for counter in dict.fromkeys(filter(None, found)):
            is_advanced = counter.writes or counter.is_macro_counter
            is_narrow = is_advanced and self._facts.typer.variable_type(counter).is_narrow
            if is_narrow and (bound := self._bound(counter, loop)):
                yield counter, bound

    def _bound(self, counter: Variable, loop: Node) -> Node | None:
        if loop.kind == "for_range_loop":
            return loop.field("right") if counter.is_macro_counter else None
        first = bisect_left(counter.writes, loop.start, key=lambda write: write.start)
        for write in takewhile(loop.contains, islice(counter.writes, first, None)):
            advances = write.operator in ("++", "+=", "=") and write.role != "initializer"
            if advances and write.enclosing(*shapes.LOOPS) is loop:
                return self._ranges.loop_bound(counter, write)
        return None

    def steps_past_limit(self, counter: Variable, bound: Node) -> bool:
        """A grid-stride loop below an unchecked 32-bit count."""
        if not self._facts.typer.variable_type(counter).signed or not self._facts.on_device(bound):
            return False
        steps = [write.children[-1] for write in counter.writes if write.operator == "+="]
        if not steps or (value := self._ranges.value(bound)).proved or value.kind < Kind.COUNT:
            return False
        parts = (p for step in steps for p in self._overflows.parts(self._ranges.definition(step)))
        if any(map(self._overflows.wraps, parts)):
            return False
        return any(self._ranges.value(step).kind == Kind.THREAD for step in steps)


def _is_low_half(node: Node) -> bool:
    """Whether code beside it shifts the same value down by 32."""
    statement = shapes.statement_of(node)
    if statement is None:
        return False
    near = node.file.code[max(statement.start - _NEAR, 0) : statement.end + _NEAR]
    return ">>" in near and any(found[1] == node.code for found in _HIGH_HALF.finditer(near))


def _is_narrow_side_of_dispatch(node: Node, ranges: Ranges) -> bool:
    """Whether an `if` around it tests for 32 bits, and its other branch is the 64-bit code."""
    for branch in islice(node.ancestors(), _MAX_DISPATCH_DEPTH):
        choice = branch.parent
        if branch.role not in ("consequence", "alternative") or choice is None:
            continue
        test, *branches = choice.children
        if choice.kind != "if_statement" or len(branches) != 2:
            continue
        other = branches[branch.role == "consequence"]
        is_by_size = _32_BIT_TEST.search(ranges.definition(test).code + test.code)
        if is_by_size and _64_BIT_CODE.search(other.code) and not _64_BIT_CODE.search(branch.code):
            return True
    return False
