"""Hoists a large base offset out of a kernel's subscripts, into one 64-bit pointer.

`x[row * cols + i]` and `x[row * cols + j]` become `x_base[i]` and `x_base[j]`.
"""

from typing import NamedTuple

from cpprewrite.rewrite.edits import spelling
from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.program import outermost_function
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT
from cpprewrite.syntax import shapes
from cpprewrite.syntax.layout import has_word
from cpprewrite.syntax.tree import Node

_LEAVES = ("identifier", "number_literal")
_BUILT_INS = ("blockIdx", "blockDim", "threadIdx", "gridDim")


class _Access(NamedTuple):
    """`pointer[base + offset]`, where only `base` can pass 32 bits."""

    pointer: Node
    whole: Node
    base: Node
    offset: Node | None


def hoisted(top: Node, facts: Facts) -> Fix | None:
    """The fix for a subscript whose base other subscripts of its pointer share, or else None."""
    subscript, function = top.enclosing("subscript_expression"), outermost_function(top)
    pointer = facts.variable(subscript.children[0]) if subscript else None
    if not (pointer and function and _is_fixed_pointer(pointer, facts)):
        return None
    accesses = [each for use in pointer.uses if (each := _access(use, facts))]
    own = next((each for each in accesses if each.whole is top), None)
    bases = list(dict.fromkeys(_identity(each.base, facts) for each in accesses))
    if own is None:
        return None
    base = _identity(own.base, facts)
    group = [each for each in accesses if _identity(each.base, facts) == base]
    # Two bases of one pointer would want one name.
    name = f"{pointer.name}_base{bases.index(base) + 1 if bases[0] != base else ''}"
    is_taken = has_word(function.code, name) or facts.symbols(name)
    statement = _place(group, pointer, facts) if group[1:] and not is_taken else None
    try:
        return _written(group, statement, name, facts) if statement else None
    except CannotFix:
        return None


def _is_fixed_pointer(variable: Variable, facts: Facts) -> bool:
    marks = shapes.declared_name(variable.declarator)[1]
    is_pointer = facts.typer.variable_type(variable).pointers == 1 and marks == "*"
    return is_pointer and not (variable.writes or variable.is_address_taken)


def _access(pointer: Node, facts: Facts) -> _Access | None:
    subscript = pointer.parent
    if not subscript or subscript.kind != "subscript_expression":
        return None
    if subscript.children[0] is not pointer or len(subscript.children[-1].children) != 1:
        return None
    index, overflows = subscript.children[-1].children[0], facts.provider(Overflows)
    base, offset = index, None
    if index.kind == "binary_expression" and index.operator == "+":
        left, right = index.children
        value, type_ = facts.provider(Estimates).value(right), facts.type_of(right)
        is_small = value.fits(INT) and not any(map(overflows.wraps, overflows.parts(right)))
        # An unsigned offset that wraps below zero does so only together with its base.
        if is_small and type_.is_narrow and (type_.signed or "-" not in right.code):
            base, offset = left, right
    is_large = any(map(overflows.wraps, overflows.parts(base)))
    return _Access(pointer, index, base, offset) if is_large and _is_formula(base, facts) else None


def _is_formula(node: Node, facts: Facts) -> bool:
    """Whether it only adds and multiplies local integers, so that it can be computed earlier."""
    node = shapes.unparenthesized(node)
    if node.kind == "binary_expression":
        return node.operator in ("+", "*") and all(_is_formula(n, facts) for n in node.children)
    if node.kind == "field_expression":
        return node.children[0].code in _BUILT_INS
    variable = facts.variable(node)
    if variable and (variable.is_address_taken or variable.is_reference):
        return False
    is_known = variable or facts.provider(Estimates).value(node).fits(INT)
    return node.kind in _LEAVES and bool(is_known) and facts.type_of(node).is_narrow


def _identity(base: Node, facts: Facts) -> tuple[object, ...]:
    return "".join(base.code.split()), *map(facts.variable, base.walk())


def _place(group: list[_Access], pointer: Variable, facts: Facts) -> Node | None:
    """The statement before which the base is known, outside the loops that do not change it."""
    first, last = group[0].whole, group[-1].whole
    inputs = [pointer, *filter(None, map(facts.variable, group[0].base.walk()))]
    found = None
    for statement in first.ancestors():
        block = statement.parent
        if block is None or statement.kind in shapes.FUNCTIONS:
            break
        if block.kind != "compound_statement" or not block.contains(last):
            continue
        end = next(each.end for each in block.children if each.contains(last))
        changes = (at for each in inputs for at in (each.node, *each.writes))
        if statement.kind == "case_statement" or any(
            statement.start <= change.start < end for change in changes
        ):
            break
        if found is None or statement.kind in shapes.LOOPS:
            found = statement
    has_directive = found and any(
        found.start < d.start < last.end for d in first.file.directives if d.name != "pragma"
    )
    return None if has_directive else found


def _written(group: list[_Access], statement: Node, name: str, facts: Facts) -> Fix:
    fix, base = facts.provider(Habits).builder(), group[0].base
    products = facts.provider(Overflows).first_to_wrap(base)
    for product in products:
        if any(each is not product and product.contains(each) for each in products):
            continue
        factor = product.children[0]
        while factor.kind == "binary_expression":
            factor = factor.children[0]
        spelling.cast(fix, factor, "int64_t")
    offset = spelling.folded(fix.edited_text(base))
    fix.discard_edits(base)
    is_sum = shapes.unparenthesized(base).operator == "+" and base.kind == "binary_expression"
    fix.insert_before(
        statement,
        f"auto* {name} = {group[0].pointer.text} + {f'({offset})' if is_sum else offset};",
    )
    for pointer, index, own, rest in group:
        fix.replace(pointer, name)
        fix.replace_span(
            own.file, own.start, (rest.start if rest else own.end), "" if rest else "0"
        )
        fix.assume_unchanged(index)
    for variable in filter(None, map(facts.variable, base.walk())):
        fix.assume_unchanged(variable.declaration.field("type") or variable.node)
    return fix.build(f"compute {shapes.quoted(base)} once, in 64 bits", int(Order.PRODUCTS))
