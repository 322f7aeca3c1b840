"""Spells a term for people, as the code would."""

import textwrap
from itertools import islice

from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.terms import UNBOUNDED, Leaf, Term
from cpprewrite.syntax import shapes

_LONGEST_LABEL = 40
_MAX_LEVELS = 6


def label(term: Term, room: int = _MAX_LEVELS) -> str:
    """Operands that lie more than `room` operations deep are left out."""
    op, args = term.op, term.args
    if op in terms.EVALUATORS:
        if not room:
            return "..."
        room -= 1
    if op == "constant":
        return str(term.data)
    if op == "field":
        holder = args[0]
        while holder.op in ("update", "select", "either"):
            holder = holder.args[0 if holder.op == "update" else -1]
        is_own = holder.op == "parameter" and holder.data.name == "this"
        return term.data[0] if is_own else f"{label(holder, room)}.{term.data[0]}"
    if op == "axis" and args[2:]:
        # A layout's stand-in for all the axes that the code does not name.
        return f"{label(args[0], room)}.numel()"
    if op in ("element", "axis", "stride"):
        is_plain = args[1].op in ("constant", "parameter")
        index = label(args[1], room) if is_plain else "..."
        return (
            f"{label(args[0], room)}[{index}]"
            if op == "element"
            else f"{label(args[0], room)}.{'size' if op == 'axis' else op}({index})"
        )
    if method := {"count": "numel", "span": "numel", "rank": "dim", "length": "size"}.get(op):
        return f"{label(args[0], room)}.{method}()"
    if op == "call":
        is_own = args[0].op == "parameter" and args[0].data.name == "this"
        return f"{'' if is_own else label(args[0], room) + '.'}{term.data.name}()"
    if op in terms.LEAVES:
        return _leaf_label(term.data)
    if op == "several":
        return f"the {'product' if term.data == '*' else 'sum'} of {label(args[0], room)}"
    if op in ("min", "max"):
        return f"{op}({label(args[0], room)}, {label(args[1], room)})"
    if op in ("+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", "=="):
        return f" {op} ".join(_operand(each, op, room) for each in args)
    if op == "doubled":
        return f"{label(args[0], room)} as a power of two"
    if op == "doublings":
        return f"log2({label(args[0], room)})"
    if op == "buffer":
        return label(args[1], room)
    if op == "view":
        return f"{label(args[0], room)}[...]"
    if op == "tensor":
        return label(args[1], room) if args[1:] else "a new tensor"
    if op == "index":
        return str(term.data)
    if op in ("rising", "falling"):
        return label(args[-1])
    if op in ("select", "either"):
        arms = islice((arm for arm in terms.arms(term) if arm is not terms.ZERO), 2)
        names = dict.fromkeys(label(arm, room) for arm in arms)
        is_object = all(arm.op not in terms.EVALUATORS for arm in args[-2:])
        return " or ".join(list(names)[: 1 if is_object else 2])
    return label(args[0], room) if args else "a value"


def _operand(term: Term, outer: str, room: int) -> str:
    is_loose = term.op in terms.EVALUATORS and term.op not in ("min", "max")
    is_kept = (term.op == "*" and outer in ("*", "+", "-")) or term.op == outer == "+"
    return f"({label(term, room)})" if is_loose and not is_kept else label(term, room)


def _leaf_label(leaf: Leaf) -> str:
    """The name of an input.

    An object goes by the variable that holds it, rather than by what made it.
    """
    node = leaf.node
    if node is None:
        return leaf.name or "a value"
    for declarator in (node, node.parent) if leaf.limit == UNBOUNDED else ():
        if declarator and declarator.kind == "init_declarator":
            name = shapes.declared_name(declarator.children[0])[0]
            return name.code if name else leaf.name
        if declarator and declarator.kind == "assignment_expression" and node.role == "right":
            return leaf.name or declarator.children[0].code
    return leaf.name or textwrap.shorten(node.code, _LONGEST_LABEL)
