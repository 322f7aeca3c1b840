"""The words of identifiers, and what an expression is about."""

import re
from collections.abc import Container

from cpprewrite.semantics.typesys.names import owner_of
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+")
_DIMENSIONALITY = re.compile(r"(?<!\d)([1-9][dD])(?![a-z])")
_LEADING_NOISE = frozenset({"get", "set", "m", "k", "p", "g", "mutable", "calc", "compute"})
# Words that say nothing unless the object that they belong to is named too.
_NEEDS_OWNER = frozenset(
    {"size", "length", "len", "count", "data", "value", "first", "second", "at", "begin", "end"}
)
_VAGUE = _NEEDS_OWNER - {"size", "length", "len", "count"} | {
    *("num", "number", "val", "tmp", "temp", "const", "var", "res", "ret", "ptr", "this", "arg"),
    "operator",
}
# Words of a function's name that say nothing of the numbers in it.
GENERIC_WORDS = frozenset(
    {"get", "kernel", "impl", "functor", "func", "calc", "process", "compute", "run", "init"}
    | {"op", "of", "to", "for", "with", "raw", "cuda", "gpu"}
)
SHAPE_WORDS = frozenset({"axis", "axes", "dim", "dims", "shape", "shapes", "sizes", "ne"})
PER_AXIS_WORDS = SHAPE_WORDS | {"stride", "strides", "nb", "perm", "dilations", "paddings", "pads"}
# Functions of two arguments, and the words that they put before and after the other one.
BINARY_FUNCTIONS = (
    (re.compile(r"f?minf?"), ("max",), ()),
    (re.compile(r"f?maxf?"), ("min",), ()),
    (re.compile(r".*(align|round_?(up|down)|pad).*"), (), ("alignment",)),
    (re.compile(r"(\w*ceil_?|floor_?|c|up_?)?div(ide|ision)?(_?(up|ceil))?"), (), ("divisor",)),
    (re.compile(r"_*powf?"), (), ("exponent",)),
)
_OF_ANY_BUFFER = frozenset(
    {"ptr", "data", "cur", "current", "this", "offset", "gm", "local", "tmp", "temp", "addr"}
    | {"tensor", "arr", "array", "vec", "list", "base", "buf", "p"}
)
_UNCLEAR = _VAGUE | _OF_ANY_BUFFER - {"offset"} | {"result", "idx", "out", "flag", "others"}
_IRREGULAR_PLURALS = {"indices": "index", "axes": "axis", "vertices": "vertex"}
_SINGULAR_ENDINGS = ("ss", "us", "axis", "bias", "pos", "abs", "cos", "lhs", "rhs", "nms")
_RANK = re.compile(
    r"(?:^|_)(?:rank|n_?dims?|(?:dims?|axis|axes)_?(?:num|count|cnt)|(?:dims|shapes?|sizes)_size"
    r"|num_dims?|n?dimension)$|^dims$"
)
_MAX_SUBJECT_WORDS = 4
_MAX_SUBJECT_DEPTH = 24


def words_of(name: str) -> Words:
    """Splits a name into words: `conv2dInputNHWC` gives `conv 2d input nhwc`."""
    parts = enumerate(_DIMENSIONALITY.split(name))
    return tuple(w.lower() for i, part in parts for w in ([part] if i % 2 else _WORD.findall(part)))


def name_words(name: str) -> Words:
    """The last words of a name, without a prefix such as `m_` or `Get`."""
    words = words_of(name)
    while len(words) > 1 and words[0] in _LEADING_NOISE and words[1][0].isalpha():
        if len(words[0]) == 1 and name[0].isupper():
            break
        words = words[1:]
    return words[-_MAX_SUBJECT_WORDS:]


def is_vague(words: Words) -> bool:
    return all(len(word.rstrip("0123456789")) < 2 or word in _VAGUE for word in words)


def is_clear(words: Words) -> bool:
    """Whether a reader learns something from them: not `buf`, `cl` or `result`."""
    stems = (word.rstrip("0123456789") for word in words)
    return any((len(stem) > 2 and stem not in _UNCLEAR) or stem in ("pt", "id") for stem in stems)


def subject_of(node: Node, reach: int = _MAX_SUBJECT_DEPTH) -> Words:
    """What an expression is about: `shape size` for `ctx->shape.size()`."""
    if not reach:
        return ()
    node, reach = shapes.unparenthesized(node), reach - 1
    if cast := shapes.as_cast(node):
        return subject_of(cast.operand, reach)
    if node.kind in ("binary_expression", "conditional_expression"):
        operands = node.children[-2:]
        subjects = [subject_of(n, reach) for n in operands if n.kind != "sizeof_expression"]
        return next((s for s in subjects if not is_vague(s)), max(subjects, key=bool, default=()))
    if node.kind == "sizeof_expression":
        return ("element", "size")
    if node.kind == "call_expression":
        given = shapes.arguments(node)
        is_math = any(p.fullmatch(shapes.callee_name(node).lower()) for p, *_ in BINARY_FUNCTIONS)
        is_wrapper = is_math or shapes.callee_name(node) in ("abs", "fabs", "fabsf")
        return subject_of(given[0] if is_wrapper and given else node.children[0], reach)
    if node.kind == "field_expression":
        words = name_words(shapes.name_of(node))
        if is_vague(words) or (len(words) == 1 and words[0] in _NEEDS_OWNER):
            owner = subject_of(node.children[0], reach)
            if words in (("at",), ("data",), ("value",), ("get",)):
                return owner
            return (owner * (owner != ("this",)) + words)[-_MAX_SUBJECT_WORDS:]
        return words
    if name := shapes.name_of(node):
        return name_words(name)
    return subject_of(node.children[0], reach) if node.children else ()


def function_words(node: Node) -> Words:
    """What the function around `node`, or else its class, is about."""
    function = node.enclosing("function_definition")
    for name in (shapes.function_name(function) if function else "", owner_of(node)):
        words = tuple(
            word for word in words_of(name) if word.isalpha() and word not in GENERIC_WORDS
        )
        if not is_vague(words):
            return words[-2:]
    return ()


def spellings(words: Words) -> set[str]:
    """The identifiers that commonly stand for these words."""
    pascal = "".join(word.capitalize() for word in words)
    snake = "_".join(words)
    plain = {snake, snake.upper(), pascal, pascal[:1].lower() + pascal[1:]}
    prefixed = {f"m{pascal}", f"m_{snake}", f"Get{pascal}", f"get{pascal}", f"get_{snake}"}
    return {name + end for name in plain | prefixed for end in ("", "_")}


def without(words: Words, unwanted: Container[str]) -> Words:
    return tuple(word for word in words if word not in unwanted)


def joined(*parts: Words) -> Words:
    """The words in order, each once: `max` and `max size` give `max size`."""
    return tuple(dict.fromkeys(word for part in parts for word in part))


def singular(words: Words) -> Words:
    last = words[-1] if words else ""
    if last in _IRREGULAR_PLURALS:
        return (*words[:-1], _IRREGULAR_PLURALS[last])
    is_plural = len(last) > 2 and last.endswith("s") and not last.endswith(_SINGULAR_ENDINGS)
    ending = 2 if last.endswith(("xes", "ches", "sses")) else 1
    return (*words[:-1], last[:-ending]) if is_plural else words


def plural(words: Words) -> Words:
    if singular(words) != words:
        return words
    return (*words[:-1], words[-1] + ("es" if words[-1].endswith(("x", "ch", "s")) else "s"))


def contents(words: Words) -> Words:
    """What a buffer holds: `rois` for `cur_rois_ptr`."""
    return without(words, _OF_ANY_BUFFER)


def is_rank(words: Words) -> bool:
    """Whether the words name a number of axes."""
    return _RANK.search("_".join(words)) is not None


def rank_owner(words: Words) -> Words:
    """Whose rank the words name: `input` for `input dim num`."""
    return words_of(_RANK.sub("", "_".join(words)))
