"""Terms for structs, arrays, pointers and tensors, and how reading one simplifies.

A struct is a chain of `update`s and an array one of `store`s. A tensor is any term that a size is
asked of; `tensor(shape)` is one that the code allocates, and `view(t, id)` has at most the elements
of `t`. `view(t, id, axis, length)` is a piece of one axis, and `repeated(item, id)` a list of such.
A store at `each(counter)` is a loop's, at every index.
A pointer leads back to its `data(t)` or `buffer(length)`.
"""

from collections.abc import Callable, Mapping
from functools import partial

from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.terms import ONE, UNBOUNDED, ZERO, Term, binary, constant, make

# The `data` of an axis that stands for several neighbouring ones.
SEVERAL = "several"
_MAX_MERGES = 8
_PAIR = ("first", "second")
_ELEMENT_SIZE = terms.Leaf("element_size", 16)


def _each_arm(choice: Term, read: Callable[[Term], Term]) -> Term:
    """What is read of either object. Nothing is read through a null pointer."""
    if ZERO in choice.args[-2:]:
        return read(choice.args[-1] if choice.args[-2] is ZERO else choice.args[-2])
    first, second = read(choice.args[-2]), read(choice.args[-1])
    if choice.op == "select":
        return terms.select(choice.args[0], first, second)
    return binary("either", first, second)


def _is_choice(term: Term) -> bool:
    # Reading every arm of a long chain of merges would take time that grows faster than the code.
    return term.op in ("select", "either") and term.depth < 24


def _has_few_arms(struct: Term) -> bool:
    """Whether it is a choice that is deep only because its tests or its fields are."""
    pending, merges = [struct], set[Term]()
    while pending and len(merges) <= _MAX_MERGES:
        term = pending.pop()
        if term.op == "update":
            pending.append(term.args[0])
        elif term.op in ("select", "either") and term not in merges:
            merges.add(term)
            pending += term.args[-2:]
    return 0 < len(merges) <= _MAX_MERGES


def field(holder: Term, name: str, limit: int = UNBOUNDED) -> Term:
    while holder.op in ("update", "address"):
        if holder.data == name:
            return holder.args[1]
        holder = holder.args[0]
    if holder.op == "list" and len(holder.args) == 2 and name in _PAIR:
        return holder.args[_PAIR.index(name)]
    if _is_choice(holder) or _has_few_arms(holder):
        read = partial(_each_arm, holder, lambda arm: field(arm, name, limit))
        return terms.remembered([holder], (holder, name, limit), read)
    return ONE if holder.op == "dim3" else make("field", holder, data=(name, limit))


def update(holder: Term, name: str, value: Term) -> Term:
    if holder.op == "update" and holder.data == name:
        holder = holder.args[0]
    return make("update", holder, value, data=name)


def dim3(*axes: Term) -> Term:
    made = make("dim3", ONE)
    for name, value in zip("xyz", axes, strict=False):
        made = update(made, name, value)
    return made


def sequence(*items: Term) -> Term:
    return make("list", *items) if items else terms.unknown()


def element(holder: Term, index: Term, limit: int = UNBOUNDED) -> Term:
    op, args = holder.op, holder.args
    if op == "shape":
        return axis(args[0], index)
    if op == "strides":
        return stride(args[0], index)
    if op == "offset":
        return element(args[0], binary("+", args[1], index), limit)
    if op == "repeated" or (op == "address" and index is ZERO):
        return args[0]
    # A check of each item of a parameter pack is read one item at a time.
    if op == "list" or (op == "pack" and index.op == "constant"):
        is_known = index.op == "constant" and -len(args) <= index.data < len(args)
        return args[index.data] if is_known else terms.folded("either", args)
    if op == "store":
        if args[1] is index:
            return args[2]
        if args[1].op == "each":
            return Substitution({args[1].args[0]: index})[args[2]]
        earlier = element(args[0], index, limit)
        is_apart = args[1].op == index.op == "constant"
        return earlier if is_apart else binary("either", args[2], earlier)
    if _is_choice(holder):
        return _each_arm(holder, lambda arm: element(arm, index, limit))
    return make("element", holder, index, data=limit)


def store(holder: Term, index: Term, value: Term) -> Term:
    if holder.op == "list" and index.op == "constant" and 0 <= index.data < len(holder.args):
        return sequence(*holder.args[: index.data], value, *holder.args[index.data + 1 :])
    return make("store", holder, index, value)


def _pointee(term: Term) -> Term:
    """A pointer to an object stands for the object."""
    return term.args[0] if term.op == "address" else term


def _measured(term: Term) -> Term:
    """A shape that a function is given stands for its tensor."""
    term = _pointee(term)
    return term.args[0] if term.op == "shape" else term


def shape(of: Term) -> Term:
    of = _pointee(of)
    if of.op in ("shape", "list", "store"):
        return of
    return of.args[0] if of.op == "tensor" else make("shape", of)


def tensor(extents: Term, *source: Term) -> Term:
    """One that has another's shape stands for that other: only sizes matter here.

    With a `source`, it has the elements of that tensor in another shape.
    """
    return extents.args[0] if extents.op == "shape" else make("tensor", extents, *source)


def _is_piece(of: Term) -> bool:
    return of.op == "view" and len(of.args) == 4


def _from_the_end(position: Term, of: Term) -> Term:
    """`x.dim() - 1` is -1."""
    if position.op == "-" and position.args[0] is rank(of) and position.args[1].op == "constant":
        return constant(-position.args[1].data)
    if position.op == "+" and position.args[0] is rank(of) and (position.args[1].number or 0) < 0:
        return position.args[1]
    return position


def axis(of: Term, position: Term, data: str | None = None) -> Term:
    of = _measured(of)
    position = _from_the_end(position, of)
    if of.op == "tensor" and data is None:
        return element(of.args[0], position)
    if _is_piece(of) and data is None:
        whole, _, cut, length = of.args
        if position is cut:
            return length
        if position.op == cut.op == "constant" and (position.data < 0) == (cut.data < 0):
            return axis(whole, position)
    if _is_choice(of):
        return _each_arm(of, lambda arm: axis(arm, position, data))
    return make("axis", of, position, data=data)


def stride(of: Term, position: Term) -> Term:
    """That of a new tensor is the product of its later axes, or in another order of more."""
    of = _pointee(of)
    position = _from_the_end(position, of)
    if _is_piece(of):
        return stride(of.args[0], position)
    axes = of.args[0].args if of.op == "tensor" and of.args[0].op == "list" else ()
    if position.op != "constant" or not -len(axes) <= position.data < len(axes):
        return make("stride", of, position)
    later = terms.folded("*", axes[position.data :][1:], ONE)
    if len(of.args) == 1:
        return later
    return binary("either", later, terms.folded("*", axes[: position.data], later))


def count(of: Term) -> Term:
    of = _measured(of)
    if of.op == "tensor" and len(of.args) == 2:
        return count(of.args[1])
    if of.op == "tensor" and of.args[0].op == "list":
        return terms.folded("*", of.args[0].args)
    if _is_piece(of):
        whole, _, cut, length = of.args
        others = ONE if rank(whole) is ONE else binary("/", count(whole), axis(whole, cut))
        return binary("min", count(whole), binary("*", others, length))
    return _each_arm(of, count) if _is_choice(of) else make("count", of)


def rank(of: Term) -> Term:
    of = _measured(of)
    if _is_piece(of):
        return rank(of.args[0])
    return length(of.args[0]) if of.op == "tensor" else make("rank", of)


def element_size(of: Term) -> Term:
    return make("call", of, data=_ELEMENT_SIZE)


def is_element_size(term: Term) -> bool:
    return term.op == "call" and term.data == _ELEMENT_SIZE


def length(of: Term, is_bulk: bool = False) -> Term:
    """The size of a container. One that `is_bulk` holds a tensor's worth of items."""
    if of.op in ("shape", "strides"):
        return rank(of.args[0])
    if of.op == "store":
        return length(of.args[0], is_bulk)
    if of.op == "carried" and of.data.keeps_length:
        return length(of.data.first, is_bulk)
    if of.op in ("list", "pack", "buffer"):
        return of.args[0] if of.op == "buffer" else constant(len(of.args))
    return make("length", of, data=is_bulk)


def extent(pointer: Term) -> Term:
    """How many elements lie behind a pointer."""
    while pointer.op in ("offset", "store"):
        pointer = pointer.args[0]
    if pointer.op == "address" and pointer.args[0].op == "element":
        return extent(pointer.args[0].args[0])
    if pointer.op == "data":
        viewed = pointer.args[0]
        while viewed.op == "view":
            viewed = viewed.args[0]
        return span(viewed)
    if pointer.op == "bytes":
        return binary("*", extent(pointer.args[0]), constant(pointer.data))
    if pointer.op in ("list", "buffer"):
        return length(pointer)
    if pointer is ZERO:
        return ZERO
    return _each_arm(pointer, extent) if _is_choice(pointer) else make("extent", pointer)


def distance(pointer: Term, start: Term) -> Term | None:
    """How far one pointer is past another into the same memory."""
    if pointer.op != "offset":
        return None
    base, earlier = start.args if start.op == "offset" else (start, ZERO)
    return binary("-", pointer.args[1], earlier) if base is pointer.args[0] else None


def span(of: Term) -> Term:
    """One past the largest offset in a tensor: its count, unless it is a strided view."""
    of = _pointee(of)
    if _is_choice(of):
        return _each_arm(of, span)
    return count(of) if of.op == "tensor" else make("span", of)


def reshaped(source: Term, extents: Term) -> Term:
    """A -1 among the extents takes what the others leave."""
    if extents.op != "list" or constant(-1) not in extents.args:
        return tensor(extents, source)
    given = terms.folded("*", (each for each in extents.args if each.number != -1), ONE)
    rest = binary("/", count(source), given)
    return tensor(sequence(*(rest if each.number == -1 else each for each in extents.args)), source)


_BUILDERS: dict[str, Callable[..., Term]] = {
    "select": terms.select,
    "truth": terms.truth,
    "not": terms.negation,
    "all": terms.all_of,
    "any": terms.any_of,
    **{each.__name__: each for each in (store, shape, tensor, stride, count, rank, extent, span)},
}


def rebuilt(term: Term, args: list[Term]) -> Term:
    """The same operation on other operands, simplified."""
    op, data = term.op, term.data
    if builder := _BUILDERS.get(op):
        return builder(*args)
    if op in terms.EVALUATORS:
        return binary(op, *args)
    if op == "field":
        return field(args[0], *data)
    if op == "element":
        return element(args[0], args[1], data)
    if op == "axis":
        return axis(args[0], args[1], data)
    if op == "length":
        return length(args[0], data)
    if op in ("strides", "data", "view", "dense", "placed", "read", "allocated"):
        args[0] = _pointee(args[0])
    return make(op, *args, data=data)


class Substitution(dict[Term, Term]):
    """Maps a term to itself with the given parts replaced."""

    def __init__(self, given: Mapping[Term, Term], *, renews_unknowns: bool = False) -> None:
        super().__init__(given)
        self._renews_unknowns = renews_unknowns

    def __missing__(self, term: Term) -> Term:
        if len(old := term.args) == 2:
            left, right = self[old[0]], self[old[1]]
            made = term if left is old[0] and right is old[1] else rebuilt(term, [left, right])
        elif old:
            args = [self[arg] for arg in old]
            made = term if args == list(old) else rebuilt(term, args)
        elif self._renews_unknowns and term.op == "unknown":
            made = Term("unknown", (), term.data)
        else:
            made = term
        self[term] = made
        return made
