"""The kind of operator that a function belongs to, which tells how long its axes get."""

import re

from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import Node

_NAME = re.compile(r"[A-Za-z_]\w*")
# A kind of operator (any, if empty), a list of names, and how long such an axis gets there.
_AXES = (
    ("sequence", "names.batches", 2**12),
    ("vector", "names.vector_strides", 2**14),
    ("", "names.features", 2**15),
    ("grouped", "names.heads", 2**8),
    ("sequence", "names.positions", 2**18),
    ("image", "names.sides", 2**14),
)
_SHORT_AXES = {
    "image": "an axis of an image operator stays far below 2^31",
    "sequence": "an axis of a sequence operator stays far below 2^31",
    "matrix": "a matrix that is factored has far fewer than 2^31 rows",
}


class Operators:
    def __init__(self, facts: Facts) -> None:
        self._lists = facts.profile.lists
        self._words: dict[Node, set[str]] = {}
        self._verdicts: dict[tuple[Node, str], bool] = {}

    def is_in(self, kind: str, node: Node) -> bool:
        """Whether the function around `node` uses a name from the list `operators.KIND`."""
        function = node.enclosing("function_definition")
        if function is None:
            return False
        if (function, kind) not in self._verdicts:
            words = self._words_of(function)
            self._verdicts[function, kind] = any(self._lists(f"operators.{kind}", w) for w in words)
        return self._verdicts[function, kind]

    def _words_of(self, function: Node) -> set[str]:
        if function not in self._words:
            owner = function.enclosing("struct_specifier", "class_specifier")
            name = owner.field("name") if owner else None
            found = set(_NAME.findall(f"{name.code if name else ''} {function.code}"))
            self._words[function] = set(map(snake_case, found))
        return self._words[function]

    def axis_length(self, name: str, node: Node, *, is_measured: bool = False) -> int | None:
        """How long an axis of that name gets in the operator around `node`, if that is known.

        Of an axis that is measured from a tensor, only a sequence operator says as much.
        """
        words = snake_case(name)
        for kind, key, length in _AXES:
            applies = self._lists(key, words) and (kind == "sequence" or not is_measured)
            if applies and (not kind or self.is_in(kind, node)):
                return length
        return None

    def why_axes_are_short(self, node: Node) -> str:
        """An operator whose tensors all have several axes has none of 2^31."""
        return next((why for kind, why in _SHORT_AXES.items() if self.is_in(kind, node)), "")
