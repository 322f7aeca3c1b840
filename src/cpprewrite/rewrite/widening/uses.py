"""The allow-list: the kinds of use that give the same result from 64 bits as from 32.

A widened value may reach only these. Any other use is `Unlisted`: it keeps its 32-bit value behind
a check, or the fix is marked for review. To let a new kind through, add it here with its proof.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from cpprewrite.rewrite.edits import macro_uses
from cpprewrite.rewrite.widening import callees, formats, wraparound
from cpprewrite.rewrite.widening.costs import is_dispatched_on
from cpprewrite.rewrite.widening.propagation import Propagation
from cpprewrite.semantics.graph.destinations import Destination, To
from cpprewrite.semantics.typesys.typer import SEQUENCES
from cpprewrite.semantics.typesys.types import Type, common_type, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node


class Use(Enum):
    # These need nothing more.
    DISCARDED = auto()  # a statement, a capture, the target of an assignment
    TESTED = auto()  # a condition, a `switch` on small labels, the count of a shift
    PRINTED = auto()  # in decimal, by a text stream
    OFFSET = auto()  # a subscript, a step of a pointer or an iterator, the length of an array
    NUMBER = auto()  # converted to a 64-bit or floating type that the taker declares
    CHECKED = auto()  # by one of the profile's checked casts
    # The result becomes 64-bit too, and is followed.
    OPERAND = auto()  # of built-in arithmetic that does not rely on 32 bits
    PASSED_THROUGH = auto()  # by `std::move` or a warp shuffle
    MACRO_OPERAND = auto()  # of a macro that is signed arithmetic
    # A step adapts each of these, or else checks the value there.
    COMPARED = auto()  # with a number
    STORED = auto()  # in a variable, field, element or result
    CAST = auto()  # to a number
    LAUNCHED = auto()  # as a dimension
    SELECTED = auto()  # by `min`, `max` and their kin
    DIVIDED = auto()  # by a library's `ceil_div`
    FORMATTED = auto()  # by a literal printf format
    NARROW_PARAMETER = auto()  # of a function whose overloads agree on its type
    NARROW_OPERATOR = auto()  # likewise, of a class's operator
    GENERIC_PARAMETER = auto()  # of a template or an overload set whose bodies are in view


class Remedy(Enum):
    """What is done about an unlisted use."""

    KEEP_VALUE = auto()  # convert back, behind a check
    KEEP_OR_REVIEW = auto()  # likewise, but ask for review where no check can stand
    KEEP_AND_REVIEW = auto()  # the taker is out of view, so the check may be needless
    KEEP_VARIABLE = auto()  # a copy would not do
    REVIEW = auto()  # nor can the variable be checked


class Unlisted(NamedTuple):
    """A use that is not on the allow-list.

    `likely` is the kind that it is treated as, if the fix goes ahead under review.
    """

    reason: str
    remedy: Remedy = Remedy.KEEP_VALUE
    likely: Use = Use.DISCARDED


# Their low 32 bits depend on the low 32 bits of their operands alone.
_MODULAR = ("+", "-", "*", "&", "|", "^", "<<", "~", "++", "--", "")
_BITWISE = ("&", "|", "^", ">>", "~")
_LONGEST_SCALING_SHIFT = 15
# From MiB and from GiB to bytes.
_UNIT_SHIFTS = (20, 30)
_SIGN_BIT = 31
_DISCARDING = ("expression_statement", "for_statement", "init_statement", "comma_expression")
_TESTING = (
    "condition_clause",
    "parenthesized_expression",
    "do_statement",
    "unary_expression",
    "conditional_expression",
)
_TEXT_STREAM = re.compile(r"w?(?:c(?:out|err|log)|(?:basic_)?(?:i?o|o?f|o?string)stream)")
_OTHER_BASE = re.compile(r"(?:<<|::)\s*(?:hex|oct|setbase)\b")
_STEPPED_BY_DISTANCE = re.compile(r"\w*iterator|\w+_ptr|atomic|string(?:_view)?|span")


def use_of(widening: Propagation, node: Node) -> Use | Unlisted:
    """What becomes of an expression that is made 64-bit."""
    parent, flow = node.parent, widening.flow
    if parent is None:
        return Unlisted("its use is out of view", Remedy.KEEP_VARIABLE)
    if flow.passes_to_parent(node):
        return _operand(widening, node, parent, Use.OPERAND)
    if parent.kind == "assignment_expression" and node.role == "left":
        return _assigned(widening, node, parent)
    taker = flow.destination(node)
    use = _taken(widening, node, parent, taker)
    if isinstance(use, Use) and not _sees_low_bits_only(use, taker):
        return _unless_wrapped(widening, node, use)
    return use


def _taken(widening: Propagation, node: Node, parent: Node, taker: Destination) -> Use | Unlisted:
    if taker.to is To.PARAMETER:
        return _argument(widening, node, taker)
    if not _keeps_its_type(widening, node) and (other := _object_operand(widening, node, parent)):
        return _operator(widening, node, parent, other)
    match taker.to:
        case To.OFFSET:
            return Use.OFFSET
        case To.LAUNCH:
            return Use.LAUNCHED
        case To.COMPARISON:
            return _compared(widening, node, parent)
        case To.CAST:
            return _cast(widening, node, taker)
        case To.VARIABLE | To.FIELD | To.MEMORY | To.RESULT:
            return _stored(widening, node, parent, taker)
        case To.OPERAND if taker.type.is_known or _keeps_its_type(widening, node):
            return Use.NUMBER if taker.type.is_known else Use.OPERAND
        case To.OPERAND:
            return _beside_unknown(widening, node, parent)
        case To.NOWHERE:
            return _tested(widening, node, parent)
        case To.UNKNOWN:
            return Unlisted(
                "it goes into an initialiser whose type is unknown", Remedy.KEEP_AND_REVIEW
            )
    if _keeps_its_type(widening, node):
        return Use.NUMBER
    return _needs_variable(parent, node)


def _keeps_its_type(widening: Propagation, node: Node) -> bool:
    type_ = widening.facts.type_of(node)
    return type_.is_wide or type_.is_floating


def _needs_variable(taker: Node, node: Node) -> Unlisted:
    reason = f"{shapes.quoted(taker)} needs {shapes.quoted(node)} to keep its type"
    return Unlisted(reason, Remedy.KEEP_VARIABLE)


def _relies_on_32_bits(operation: Node) -> Unlisted:
    return Unlisted(f"{shapes.quoted(operation)} relies on wrapping at 32 bits")


def _sees_low_bits_only(use: Use, taker: Destination) -> bool:
    """Whether it makes no difference that a value below zero now wraps at 64 bits."""
    if use in (Use.STORED, Use.CAST, Use.NARROW_PARAMETER):
        type_, variable = taker.type, taker.variable
        # The uses of a local are judged with what it was given.
        is_followed = use is Use.CAST or (variable is not None and not variable.is_parameter)
        is_small = type_.kind in ("integer", "bool") and type_.bits < 32
        return is_small or (type_.is_narrow and (type_.signed or is_followed))
    # An offset that has wrapped was out of bounds already.
    return use in (Use.DISCARDED, Use.TESTED, Use.OFFSET, Use.COMPARED, Use.LAUNCHED, Use.CHECKED)


def _unless_wrapped(widening: Propagation, node: Node, use: Use) -> Use | Unlisted:
    if not wraparound.may_have_wrapped(widening, node):
        return use
    return Unlisted(f"{shapes.quoted(node)} may wrap below zero", Remedy.KEEP_OR_REVIEW, use)


# Built-in operators


def _operand(widening: Propagation, node: Node, operation: Node, use: Use) -> Use | Unlisted:
    """`use`, if the operation, or the compound assignment, computes the same in 64 bits."""
    facts, old = widening.facts, widening.facts.type_of(node)
    if not old.is_narrow or operation.kind in ("parenthesized_expression", "comma_expression"):
        return use
    operator = operation.operator.removesuffix("=")
    other = operation.children[-2 if node is operation.children[-1] else -1 :][0]
    is_shift = operator in ("<<", ">>")
    if is_shift and node.role == "right":
        return use
    result = old if is_shift else common_type(old, facts.type_of(other))
    if operator == ">>" and _smears_bits(operation):
        return _relies_on_32_bits(operation)._replace(remedy=Remedy.KEEP_VARIABLE)
    if is_shift and not _shift_scales(widening, operation, operator):
        return _relies_on_32_bits(operation)
    if result.is_narrow and not result.signed:
        if wraparound.is_scrambled(widening, operation):
            return _relies_on_32_bits(operation)
        if operator in ("/", "%") and any(
            wraparound.may_be_negative(widening, each) for each in (node, other)
        ):
            reason = f"{shapes.quoted(operation)} makes a signed operand unsigned"
            return Unlisted(reason, Remedy.KEEP_OR_REVIEW, use)
        if operator in ("+", "-", "*") and wraparound.stays_wrapped(widening, other):
            reason = f"{shapes.quoted(other)} may wrap below zero"
            return Unlisted(reason, Remedy.KEEP_OR_REVIEW, use)
    if operator in _MODULAR and result.is_narrow:
        return use
    return use if _rounds_up(node, operation) else _unless_wrapped(widening, node, use)


def _shift_scales(widening: Propagation, shift: Node, operator: str) -> bool:
    """Whether it multiplies or divides a size, as opposed to moving bits to or from the top."""
    count = widening.ranges.value(shift.children[-1])
    if operator == ">>":
        return count.low < _SIGN_BIT
    # Only an unsigned shift may be meant to drop the top bits.
    is_unit = count.low in _UNIT_SHIFTS and widening.facts.type_of(shift.children[0]).signed
    if count.low > _LONGEST_SCALING_SHIFT and not is_unit:
        return False
    node = shift
    while node.parent and widening.flow.passes_to_parent(node):
        node = node.parent
        if node.operator in _BITWISE:
            return widening.ranges.value(shift).high < 1 << _SIGN_BIT
    return True


def _smears_bits(shift: Node) -> bool:
    """Whether it is `v |= v >> 16`, the last step of filling 32 bits, where 64 take one more."""
    outer = shapes.with_parentheses(shift)
    if outer.parent is None or outer.parent.operator not in ("|", "|="):
        return False
    shifted, count = shift.children[0].code, shift.children[-1].code
    function = shift.enclosing(*shapes.FUNCTIONS) or shift
    is_own = any(each.code == shifted for each in outer.parent.children)
    return is_own and count == "16" and not re.search(r">>\s*32\b", function.code)


def _rounds_up(node: Node, division: Node) -> bool:
    """Whether it is `(a + b - 1) / b`, which is below zero only where `b` is zero."""
    difference, divisor = shapes.unparenthesized(node), division.children[-1]
    if division.operator != "/" or difference.operator != "-" or len(difference.children) != 2:
        return False
    total, one = difference.children
    terms = [term.code for term in total.children] if total.operator == "+" else []
    return one.code.rstrip("uU") == "1" and divisor.code in terms


def _assigned(widening: Propagation, target: Node, write: Node) -> Use | Unlisted:
    if shapes.unparenthesized(target).kind == "conditional_expression":
        reason = f"{shapes.quoted(target)} needs both its sides to have one type"
        return Unlisted(reason, Remedy.KEEP_VARIABLE)
    plain = Use.DISCARDED if _is_discarded(write) else Use.OPERAND
    use = plain if write.operator == "=" else _operand(widening, target, write, plain)
    if isinstance(use, Use):
        return use
    is_doubt = use.remedy is Remedy.KEEP_OR_REVIEW and widening.facts.on_device(write)
    return use._replace(remedy=Remedy.REVIEW if is_doubt else Remedy.KEEP_VARIABLE)


def _is_discarded(node: Node) -> bool:
    return node.parent is None or node.parent.kind in _DISCARDING


def _beside_unknown(widening: Propagation, node: Node, operation: Node) -> Use | Unlisted:
    """Classifies a use beside an operand of unknown type, by how the result is used."""
    top = operation
    while top.parent and top.parent.operator == operation.operator:
        top = top.parent
    if _is_discarded(top):
        return _needs_variable(operation, node)
    return Use.OPERAND


def _compared(widening: Propagation, node: Node, comparison: Node) -> Use | Unlisted:
    """Classifies a comparison.

    A value that has wrapped stays above all small ones, as it is compared as `uint64_t`.
    """
    other = comparison.children[node.role == "left"]
    old = widening.facts.type_of(node)
    common, bound = common_type(old, widening.facts.type_of(other)), widening.ranges.value(other)
    if not old.is_narrow or (common.is_narrow and common.signed):
        return Use.COMPARED
    if not common.is_integer or (common.is_wide and bound.low < 0):
        return _unless_wrapped(widening, node, Use.COMPARED)
    if common.is_narrow and bound.high < 0:
        return _relies_on_32_bits(comparison)
    if not wraparound.may_have_wrapped(widening, node) and not (
        common.is_narrow and wraparound.may_be_negative(widening, node)
    ):
        return Use.COMPARED
    if bound.low >= 1 << _SIGN_BIT:
        return _relies_on_32_bits(comparison)
    # A limit may be all ones, for "none". A counter that runs up to the value is not.
    counter = widening.facts.variable(other)
    is_limit = widening.facts.type_of(other).is_narrow and not (counter and counter.writes)
    is_open = bound.high >= 1 << _SIGN_BIT and (is_limit or comparison.operator in ("==", "!="))
    if is_open or wraparound.may_have_wrapped(widening, other):
        reason = f"{shapes.quoted(comparison)} may compare values that have wrapped"
        return Unlisted(reason, Remedy.KEEP_OR_REVIEW, Use.COMPARED)
    return Use.COMPARED


def _tested(widening: Propagation, node: Node, parent: Node) -> Use | Unlisted:
    switch = parent.parent
    if switch and switch.kind == "switch_statement" and not _keeps_its_type(widening, node):
        labels = (value for case in switch.children[-1].children for value in case.fields("value"))
        is_signed = widening.facts.type_of(node).signed
        for label in map(widening.ranges.value, labels):
            if label.low >= 1 << _SIGN_BIT or (label.high < 0 and not is_signed):
                return _relies_on_32_bits(parent)
        return _unless_wrapped(widening, node, Use.TESTED)
    if parent.kind in (*_DISCARDING, "lambda_capture_specifier"):
        return Use.DISCARDED
    # A range `for` over an integer is a loop macro, which compares its counter with it.
    if parent.kind in (*_TESTING, "for_range_loop", "binary_expression"):
        return Use.TESTED
    return _needs_variable(parent, node)


def _cast(widening: Propagation, node: Node, taker: Destination) -> Use | Unlisted:
    cast = shapes.as_cast(taker.node)
    if _keeps_its_type(widening, node):
        return Use.CAST
    if macro_uses.macros_called(taker.node, widening.facts):
        # Its name only looks like a type's.
        return _macro_argument(widening, node, taker)
    if cast and cast.type.code.endswith("&"):
        return _needs_variable(taker.node, node)
    if taker.type.kind == "class" and not taker.type.pointers:
        return Unlisted(f"a constructor of `{taker.type.name}` takes it", Remedy.KEEP_OR_REVIEW)
    return Use.CAST


def _stored(widening: Propagation, node: Node, write: Node, taker: Destination) -> Use | Unlisted:
    is_compound = write.kind == "assignment_expression" and write.operator != "="
    return _operand(widening, node, write, Use.STORED) if is_compound else Use.STORED


# Operators of classes


def _object_operand(widening: Propagation, node: Node, parent: Node) -> Node | None:
    """The other operand, if the operator may be an overloaded one."""
    if parent.kind == "subscript_argument_list" and parent.parent:
        other = parent.parent.children[0]
    elif parent.kind in ("binary_expression", "assignment_expression"):
        other = parent.children[node.role == "left"]
    else:
        return None
    type_ = widening.facts.type_of(other)
    if type_.pointers or parent.operator in ("&&", "||"):
        return None
    if type_.kind == "class" or other.kind == "user_defined_literal":
        return other
    if parent.operator in ("<<", ">>"):
        return None if promoted(type_).is_integer or shapes.as_cast(other) else other
    # What a class's `[]` or `()` gives is often a proxy, whose `=` takes any type.
    if parent.kind == "assignment_expression" and not type_.is_known and other.children:
        holder = widening.facts.type_of(other.children[0])
        is_proxy = other.kind in ("subscript_expression", "call_expression")
        is_generic = any(not argument.is_known for argument in holder.arguments)
        if is_proxy and holder.kind == "class" and not holder.pointers and not is_generic:
            return other
    return None


def _operator(widening: Propagation, node: Node, parent: Node, other: Node) -> Use | Unlisted:
    facts, owner = widening.facts, widening.facts.type_of(other)
    operator = parent.operator or "[]"
    if operator == "<<" and _is_text_stream(widening, other):
        function = node.enclosing("function_definition") or node
        is_negative = facts.type_of(node).signed and widening.ranges.value(node).low < 0
        if _OTHER_BASE.search(node.file.code if is_negative else function.code):
            return Unlisted("the stream may show its bits", Remedy.KEEP_OR_REVIEW)
        return Use.PRINTED
    taken = callees.operator_parameters(facts, node, other, operator)
    if shapes.is_lvalue(node) and (
        any(callees.is_writable_reference(spelled) for spelled, _ in taken)
        or (not taken and operator in (">>", "&") and node.role == "right")
    ):
        return _needs_variable(parent, node)
    types = {type_ for _, type_ in taken if not type_.pointers}
    if len(types) == 1 and next(iter(types)).is_narrow:
        return Use.NARROW_OPERATOR
    if len(types) == 1 and _is_roomy(next(iter(types))):
        return Use.OFFSET if operator == "[]" else Use.NUMBER
    is_stepped = owner.name in SEQUENCES or _STEPPED_BY_DISTANCE.fullmatch(owner.name)
    if not taken and (operator == "[]" or (is_stepped and operator in ("+", "-", "+=", "-="))):
        return Use.OFFSET
    return Unlisted(f"`operator{operator}` may depend on its type", Remedy.KEEP_OR_REVIEW)


def _is_text_stream(widening: Propagation, stream: Node) -> bool:
    while (stream := shapes.unparenthesized(stream)).operator == "<<":
        stream = stream.children[0]
    type_, name = widening.facts.type_of(stream), shapes.callee_name(stream)
    if type_.is_known or widening.facts.variable(stream):
        is_standard = not widening.facts.symbols(type_.name, "class")
        return is_standard and _TEXT_STREAM.fullmatch(type_.name) is not None
    logs = ("checks.logs", "checks.assertions", "checks.comparisons")
    is_log = any(widening.facts.profile.lists(key, name or stream.code) for key in logs)
    return is_log or _TEXT_STREAM.fullmatch(shapes.name_of(stream)) is not None


# Calls


def _is_roomy(type_: Type) -> bool:
    return type_.is_wide or type_.is_floating or (type_.kind == "bool" and not type_.pointers)


def _argument(widening: Propagation, node: Node, taker: Destination) -> Use | Unlisted:
    facts, call, type_ = widening.facts, taker.node, taker.type
    name, lists = shapes.callee_name(call), facts.profile.lists
    is_selection = (
        lists("functions.selecting", name)
        and shapes.receiver(call) is None
        and not (type_.is_narrow and taker.symbols)
    )
    is_narrowed = type_.is_narrow or (is_selection and facts.type_of(call).is_narrow)
    if _keeps_its_type(widening, node) and not is_narrowed:
        return Use.DISCARDED
    if callees.may_bind_reference(facts, node, taker):
        reason = f"`{name or 'a constructor'}` takes {shapes.quoted(node)} by reference"
        return Unlisted(reason, Remedy.KEEP_VARIABLE)
    if is_selection:
        return Use.SELECTED
    if lists("functions.dividing", name) and not (taker.symbols or name.isupper()):
        return Use.DIVIDED
    if lists("checks.casts", name) or lists("checks.launch", name):
        return Use.CHECKED
    if is_dispatched_on(taker, facts):
        return Use.NUMBER
    if type_.is_narrow:
        return Use.NARROW_PARAMETER
    is_formatted = formats.format_for(node, taker) is not None
    # A macro that checks or logs may hand its message to printf.
    if not (is_formatted and name.isupper()) and _takes_a_number(widening, taker):
        return Use.NUMBER
    if lists("functions.shuffles", name) and taker.position == 1:
        return Use.PASSED_THROUGH
    is_move = call.children[0].code == "std::move" and len(shapes.arguments(call)) == 1
    if is_move and widening.takes_any_integer(call):
        return Use.PASSED_THROUGH
    if is_formatted:
        return Use.FORMATTED
    if taker.symbols:
        return Use.GENERIC_PARAMETER
    if macro_uses.macros_called(call, facts):
        return _macro_argument(widening, node, taker)
    if not name:
        return Unlisted("the parameter types of its constructor are unknown")
    return Unlisted(f"the parameter types of `{name}` are unknown", Remedy.KEEP_AND_REVIEW)


def _takes_a_number(widening: Propagation, taker: Destination) -> bool:
    facts, call = widening.facts, taker.node
    name = shapes.callee_name(call)
    if name.startswith("make_") and shapes.template_arguments(call):
        # Only an array's length is 64-bit; all else goes on to a constructor.
        return "[" in shapes.template_arguments(call)[0].code
    # The profile describes a library's functions, not the project's templates of those names.
    declared = (widening.flow.parameter_type(call, s, taker.position) for s in taker.symbols)
    if facts.typer.callees(call).is_exact and any(t.kind == "parameter" for t in declared):
        return callees.is_view(facts, call)
    return (
        _is_roomy(callees.atomic_operand(facts, taker) or taker.type)
        or facts.profile.lists("functions.any_width", name)
        or callees.is_view(facts, call)
    )


def _macro_argument(widening: Propagation, node: Node, taker: Destination) -> Use | Unlisted:
    facts, call = widening.facts, taker.node
    macros, name = macro_uses.macros_called(call, facts), shapes.callee_name(call)
    is_signed = all(facts.type_of(argument).signed for argument in shapes.arguments(call))
    if (is_signed or widening.ranges.value(node).low >= 0) and all(
        macro_uses.is_arithmetic(macro, facts, is_signed=is_signed) for macro in macros
    ):
        return Use.MACRO_OPERAND
    if shapes.is_lvalue(node) and not all(
        macro_uses.only_reads(macro, taker.position, facts) for macro in macros
    ):
        reason = f"the macro {name} needs {shapes.quoted(node)} itself"
        return Unlisted(reason, Remedy.KEEP_VARIABLE)
    return Unlisted(f"the macro {name} may depend on its type", Remedy.KEEP_OR_REVIEW)
