"""The allow-list for a template's body, which no fix edits: it must take 64 bits as it stands."""

from cpprewrite.rewrite.edits.fix import CannotFix
from cpprewrite.rewrite.edits.hidden_uses import HiddenUses
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.graph.destinations import Destination, To
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_PLAIN_OPERATORS = ("+", "-", "*", "/", "%", "&", "|", "++", "")


class Instantiation:
    """A template's body, read as if its type parameter `name` were a 64-bit integer."""

    def __init__(
        self, widening: Propagation, function: Node, name: str, *, is_signed: bool
    ) -> None:
        self._facts, self._flow = widening.facts, widening.flow
        self._function, self._name, self._is_signed = function, name, is_signed

    def require_any_width(self) -> None:
        found = self._facts.scopes.locals_at(self._function)
        variables = [
            variable
            for variable in (found.variables if found else ())
            if self._function.contains(variable.node)
            and parse_spelling(variable.spelling).name == self._name
        ]
        numbers = (v for v in variables if not v.is_alias and "*" not in v.spelling)
        declared = {variable.declaration.field("type") for variable in numbers}
        for part in self._function.children[-1].walk():
            is_mention = part.kind in shapes.NAMES and part.code == self._name
            if is_mention and part not in declared and not self._names_a_conversion(part):
                raise CannotFix(f"the template depends on what `{self._name}` is")
        for variable in variables:
            if reason := self._facts.provider(HiddenUses).reason(variable):
                raise CannotFix(f"`{variable.name}` must stay 32-bit: {reason}")
            for use in variable.uses:
                if (taker := self._follow(use)) and taker not in variables:
                    variables.append(taker)

    def _names_a_conversion(self, mention: Node) -> bool:
        """Whether it is the `T` in `T(x)`, `static_cast<T>(x)` or `std::min<T>(x, y)`."""
        call = mention.enclosing("call_expression", "cast_expression")
        if call is None:
            return False
        cast = shapes.as_cast(call)
        given = shapes.template_arguments(call) if self._selects(call) else []
        written = [cast.type] if cast else given
        return any(each.contains(mention) and each.code == self._name for each in written)

    def _follow(self, node: Node) -> Variable | None:
        """The variable that takes the value, if its type is deduced."""
        while True:
            self._require_plain(node)
            if node.parent and self._flow.passes_to_parent(node):
                node = node.parent
                continue
            taker = self._flow.destination(node)
            if not self._keeps_type(taker):
                break
            node = taker.node
        if taker.variable and taker.variable.is_deduced:
            return taker.variable
        if not self._takes_any_width(node, taker):
            raise _needs_32_bits(node)
        return None

    def _require_plain(self, node: Node) -> None:
        """Raises if the arithmetic wraps below zero, shifts left or changes its sign."""
        parent = node.parent
        if parent is None or not parent.operator or parent.kind == "field_expression":
            return
        operator = parent.operator
        if operator not in (*shapes.COMPARISONS, "=", "&&", "||", "!"):
            operator = operator.removesuffix("=")
            is_scaled_down = operator == ">>" and node.role == "left"
            if operator in ("-", "--", "~"):
                if not (self._is_signed or _is_sum_less_one(parent)):
                    raise _needs_32_bits(node)
            elif operator not in _PLAIN_OPERATORS and not is_scaled_down:
                raise _needs_32_bits(node)
        for other in parent.children:
            type_ = self._facts.type_of(other)
            is_mixed = self._is_signed and type_.is_narrow and not type_.signed
            if is_mixed or (type_.kind == "class" and not type_.pointers):
                raise _needs_32_bits(node)

    def _takes_any_width(self, node: Node, taker: Destination) -> bool:
        type_ = taker.type
        if taker.to is To.COMPARISON:
            other = self._facts.variable(taker.node.children[node.role == "left"])
            return not (other and other.writes and type_.is_narrow)
        if taker.to in (To.IDENTITY, To.UNKNOWN, To.LAUNCH):
            return False
        is_deduced = taker.to is To.RESULT and not type_.is_known and type_.kind != "parameter"
        if taker.to is To.PARAMETER:
            name = shapes.callee_name(taker.node)
            # Another template's parameter may be called by the same name.
            is_roomy = type_.name == "bool" or self._facts.profile.lists(
                "functions.any_width", name
            )
        else:
            is_roomy = type_.name in ("bool", self._name)
        is_number = is_roomy or type_.is_wide or type_.is_floating
        return is_number or is_deduced or taker.to in (To.NOWHERE, To.OFFSET)

    def _keeps_type(self, taker: Destination) -> bool:
        if taker.to is To.PARAMETER and self._selects(taker.node):
            types = (self._facts.type_of(argument) for argument in shapes.arguments(taker.node))
            return all(type_.name == self._name for type_ in types)
        is_own_cast = taker.to is To.CAST and taker.type.name == self._name
        return is_own_cast or (taker.to is To.OPERAND and not taker.type.is_known)

    def _selects(self, call: Node) -> bool:
        return self._facts.profile.lists("functions.selecting", shapes.callee_name(call))


def _is_sum_less_one(difference: Node) -> bool:
    """Whether it is `a + b - 1`, as in a division that rounds up."""
    return difference.children[0].operator == "+" and difference.children[-1].code == "1"


def _needs_32_bits(node: Node) -> CannotFix:
    return CannotFix(f"the template needs {shapes.quoted(node)} to be 32-bit")
