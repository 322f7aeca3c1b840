"""How a project asks a tensor for its sizes."""

import re
from collections.abc import Iterator

from cpprewrite.rewrite.checks.providers import checks_table
from cpprewrite.semantics.graph.body import Body
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.typesys.facts import Facts


class SizeReaders(dict[str, str]):
    """Maps `count`, `axis`, `stride` or `span` to a format with `{tensor}` and `{position}`.

    The profile's `checks.sizes` has them; else they are copied from the code that the entry runs.
    """

    def __init__(self, entry: Body, facts: Facts) -> None:
        super().__init__(checks_table(entry.function.file, facts).get("sizes", {}))
        self._entry, self._program = entry, facts.provider(Program)

    def __missing__(self, op: str) -> str:
        self[op] = next((form for body in self._reached() for form in _forms(body, op)), "")
        return self[op]

    def _reached(self) -> Iterator[Body]:
        found = [self._entry]
        for body in found:
            yield body
            for call in body.calls:
                callees = map(self._program.body, self._program.targets(call))
                found += [each for each in callees if each not in found]


def _forms(body: Body, op: str) -> Iterator[str]:
    for term, nodes in body.holders.items():
        if term.op != op or term.args[0].op != "parameter" or "bytes" in nodes[0].code:
            continue
        name = re.escape(term.args[0].data.name)
        form, named = re.subn(rf"(?<![\w.>]){name}\b", "{tensor}", nodes[0].code)
        form, numbered = re.subn(r"(?<=[(\[ ])\d+(?=[)\]])", "{position}", form)
        if named == 1 and numbered == len(term.args) - 1 and form.count("{") == 1 + numbered:
            yield form.replace("{tensor}->", "{tensor}.")
