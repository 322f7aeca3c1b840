from collections import defaultdict
from functools import cached_property, partial
from pathlib import PurePosixPath

from cpprewrite.api import (
    CannotFix,
    Codemod,
    Fix,
    FixBuilder,
    Node,
    SignChecks,
    Signs,
    Type,
    matchers,
    on,
    shapes,
)

VALUES = (
    "identifier",
    "call_expression",
    "subscript_expression",
    "binary_expression",
    "conditional_expression",
)


class SignConversion(Codemod):
    """A signed size becomes unsigned with no check that it is not negative.

    Frameworks report an unknown extent as -1, which as a `size_t` is 18 quintillion. The rule
    follows the results of size APIs, and parameters that are named as counts, into unsigned
    variables and results, and into the lengths of containers and allocations.

    The fix checks, then casts. It fails in the profile's way: it logs and returns a failure that
    fits the function's return type, uses the framework's macro or the file's own assertion, or
    throws. It is `review`, since -1 can survive a trip through an unsigned type, unless the size is
    the length of a container or an allocation. Device code is left alone.

    Before:

        #include <stdexcept>
        #include <vector>

        void Grow(std::vector<float>& buffer, int count) {
          buffer.resize(count);
        }

    After:

        #include <stdexcept>
        #include <vector>

        void Grow(std::vector<float>& buffer, int count) {
          if (count < 0) {
            throw std::invalid_argument("count must not be negative");
          }
          buffer.resize(static_cast<size_t>(count));
        }
    """

    name = "sign-conversion"
    group = "codecheck"

    @cached_property
    def signs(self) -> Signs:
        return self.facts.provider(Signs)

    @cached_property
    def checked_in(self) -> dict[str, list[Node]]:
        """The blocks in which each size has a finding: one check serves the rest of its block."""
        return defaultdict(list)

    @on(matchers.kind(*VALUES))
    def value(self, node: Node) -> None:
        if node.role in ("declarator", "function") or not node.enclosing("compound_statement"):
            return
        target = self.signs.unsigned_type(node)
        sizes = self.signs.unchecked_sizes(node) if target else []
        if sizes and self.facts.on_device(node):
            self.skip(node, "device code cannot raise an error")
        elif target and (sizes := list(filter(self.is_first_use, sizes))):
            shown = shapes.quoted(sizes[0])
            message = f"{shown} may be negative, and becomes `{target}` with no check"
            self.report(node, message, partial(self.fix, node, sizes, target))

    def is_first_use(self, size: Node) -> bool:
        blocks, statement = self.checked_in[size.code], shapes.statement_of(size) or size
        if any(block.contains(size) for block in blocks):
            return False
        holder = statement.parent
        blocks.append(holder if holder and holder.kind == "compound_statement" else statement)
        return True

    def fix(self, node: Node, sizes: list[Node], target: Type) -> Fix:
        function = node.enclosing("function_definition")
        names = (PurePosixPath(self.file.path).stem, shapes.function_name(function or node))
        if any(self.profile.lists("signs.unknown_allowed", name) for name in names):
            raise CannotFix("-1 means an unknown extent here; keep the value signed")
        fix = FixBuilder()
        self.facts.provider(SignChecks).convert(fix, node, sizes, target)
        if sizes != [node] or not self.signs.is_length(node):
            fix.needs_review("a negative size now fails")
        return fix.build(f"check that {shapes.quoted(sizes[0])} is not negative")
