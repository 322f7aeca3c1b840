"""Decides how much editing a site is worth, where it takes a very long axis or rests on a name.

No image has 2^31 channels or rows, and a check of each is noise. A list of points or boxes can be
that long, so its length is worth a fix.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from cpprewrite.rewrite.edits.fix import CannotFix, Fix, Span
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.rewrite.widening.arithmetic import Order
from cpprewrite.rewrite.widening.axes import Axes, is_row_length, is_share
from cpprewrite.rewrite.widening.scales import (
    bound_of,
    chain_around,
    is_multiplied_again,
    long_factors,
    named_scale,
    scales_one_axis,
)
from cpprewrite.rewrite.widening.shared_memory import sizes_shared_memory
from cpprewrite.semantics.bounds.assumptions import Kind
from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.bounds.witnesses import UNUSUAL_AXIS
from cpprewrite.semantics.graph import terms
from cpprewrite.semantics.graph.body import Body, Condition
from cpprewrite.semantics.graph.destinations import Flow, To
from cpprewrite.semantics.graph.references import References
from cpprewrite.semantics.graph.terms import Term
from cpprewrite.semantics.hazards.findings import Hazard, Hazards
from cpprewrite.semantics.hazards.harm import Harms
from cpprewrite.semantics.hazards.judging import Fault, Judge
from cpprewrite.semantics.hazards.overflows import Overflows
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import INT_MAX
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_ARITHMETIC = (Fault.PRODUCT, Fault.THREAD_INDEX)
_MOST_EDITS_ON_A_GUESS = 20
_LONG_AXIS = INT_MAX - UNUSUAL_AXIS
_CAST = "cast its first factor to 64 bits by hand if that can happen"
_SCALED = f"it takes a very long axis, or a very large window or model; {_CAST}"
_GUESSED = "no tensor in view gives the size, so check it by hand if it can be that large"


class Rarity:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._ranges = facts.provider(Estimates)
        self._batches: dict[Body, bool] = {}

    def weighed(self, hazard: Hazard, make: Callable[[], Fix]) -> Fix:
        """The fix that `make` gives, unless the site is too rare for it."""
        if self._facts.provider(Habits).fixes_long_axes:
            return make()
        if self._enters_library(hazard):
            return self._for_a_library(hazard, make())
        if reason := self._why_it_needs_no_edit(hazard):
            raise CannotFix(reason)
        is_rare = not hazard.is_usual or self._needs_a_large_constant(hazard)
        if self._is_row_length(hazard):
            raise CannotFix(_left(hazard))
        if is_rare and self._is_lone(hazard):
            fix = self._for_one_axis(hazard, make)
        elif self._is_guess(hazard):
            fix = self._for_a_guess(hazard, make)
        else:
            fix = make()
        is_unusual = hazard.verdict.witness is not None and not hazard.is_usual
        if self._checks_one_operand(hazard, fix):
            raise CannotFix("the project chose this index type; widen it, or check the whole size")
        if self._only_casts_a_launch_axis(hazard, fix):
            raise CannotFix("a launch's axis is 32-bit, so a cast does nothing; check it by hand")
        if self._checks_each_element(hazard, fix):
            raise CannotFix("the elements are 32-bit; widen them, or check the loop's bound once")
        return self._after_callers(hazard, fix) if is_unusual else fix

    def _why_it_needs_no_edit(self, hazard: Hazard) -> str:
        facts, node = self._facts, shapes.unparenthesized(hazard.node)
        if _is_narrowed(hazard) and self._is_overwritten(hazard):
            return "the value is overwritten before it is read; remove the assignment"
        if not hazard.macro and sizes_shared_memory(node, facts):
            return "it sizes shared memory, whose limit is far lower; check it against that by hand"
        if hazard.macro or hazard.fault is not Fault.PRODUCT:
            return ""
        if facts.provider(Hazards).confidence(hazard) == "high":
            return ""
        if self._takes_a_full_axis(hazard):
            # Its 32-bit operands have lost that axis already, so a cast mends nothing.
            return _left(hazard)
        products = facts.provider(Overflows).first_to_wrap(hazard.place) or [node]
        if all(_is_mask(each) for each in products):
            return "it is a mask and no size; widen it by hand if it can have 32 bits"
        if all(is_multiplied_again(each, facts) for each in products):
            return f"the offset that it is a part of passes any buffer first; {_CAST}"
        if node.operator == "+" and _adds_a_tile(node, facts):
            return "only its last addition can wrap; widen the sum by hand if it gets that near"
        chains = [chain_around(each) for each in products]
        if hazard.verdict.witness is None and self._is_guess(hazard):
            return _left(hazard) * any(len(long_factors(each, facts)) < 2 for each in chains)
        # Its fix also serves the larger products that it goes into, which have no finding.
        if any(
            each.is_usual and each.verdict.factors - hazard.verdict.factors
            for each in hazard.folded
        ):
            return ""
        is_scaled = all(scales_one_axis(each, facts) for each in chains)
        return _SCALED * (is_scaled and not any(map(self._is_beside_64_bits, chains)))

    def _takes_a_full_axis(self, hazard: Hazard) -> bool:
        """Whether it cannot wrap while each axis is well within 32 bits."""
        witness, context = hazard.verdict.witness, hazard.verdict.context
        if not (context and witness and witness.is_unusual and witness.longest_axis > _LONG_AXIS):
            return False
        axes = (e for e in terms.parts(*context.goal.terms) if e.op == "axis" and not e.data)
        short = (Condition(terms.binary("<=", e, terms.constant(_LONG_AXIS))) for e in axes)
        goal = context.goal._replace(conditions=(*short, *context.goal.conditions))
        return (
            not self._facts.provider(Judge).at(hazard.claim, context._replace(goal=goal)).is_hazard
        )

    def _only_casts_a_launch_axis(self, hazard: Hazard, fix: Fix) -> bool:
        if hazard.macro or hazard.fault is not Fault.PRODUCT or fix.checked:
            return False
        flow, node = self._facts.provider(Flow), shapes.unparenthesized(hazard.node)
        while node.parent and flow.passes_to_parent(node):
            if (node := node.parent).operator in ("/", ">>", "%"):
                return False
        return flow.destination(node).to is To.LAUNCH

    def _is_beside_64_bits(self, chain: Node) -> bool:
        """Whether it multiplies an axis and is added to a 64-bit offset, which it would spoil."""
        facts, total = self._facts, shapes.with_parentheses(chain).parent
        if total is None or total.operator != "+" or not facts.type_of(total).is_wide:
            return False
        sizes = (bound_of(each, facts) or each for each in long_factors(chain, facts))
        return any(not named_scale(each, facts) for each in sizes)

    def _is_overwritten(self, hazard: Hazard) -> bool:
        """Whether it goes into a local, and reaches none of that local's reads."""
        taker = self._facts.provider(Flow).taker(hazard.node)
        local = taker.variable if taker else None
        if local is None or local.is_address_taken or local.is_reference:
            return False
        stores = [
            w for w in local.writes if w.operator == "=" and w.parent is shapes.statement_of(w)
        ]
        if not any(each.start > hazard.node.end for each in stores):
            return False
        targets = {each.children[0] for each in stores}
        places = [self._ranges.place(use) for use in local.uses if use not in targets]
        sources = self._facts.provider(Harms).sources
        return all(each and hazard.site not in sources(each[0]) for each in places)

    def _is_row_length(self, hazard: Hazard) -> bool:
        """Whether a kernel takes the axis as a stride, though its witness is a flat buffer."""
        facts = self._facts
        taker = facts.provider(Flow).taker(hazard.node) if _is_narrowed(hazard) else None
        if taker is None or taker.to is not To.PARAMETER:
            return False
        find = facts.provider(References).parameters_at
        return any(
            facts.on_device(each.node)
            and is_row_length(each, hazard.site.term, hazard.verdict, facts)
            for callee in taker.symbols
            for each in find(callee, taker.position)
        )

    def _for_a_library(self, hazard: Hazard, fix: Fix) -> Fix:
        """The fix, unless it brings a header of checks beside a framework's for one axis."""
        if fix.new_files and not hazard.is_usual and self._facts.profile.table("checks")["macros"]:
            raise CannotFix(_left(hazard))
        return fix

    def _checks_one_operand(self, hazard: Hazard, fix: Fix) -> bool:
        """Whether it only checks one operand of a callee whose arithmetic would still wrap."""
        if not _is_narrowed(hazard) or not _only_checks(fix) or hazard.site.term.op == "count":
            return False
        return self._facts.provider(Axes).has_chosen_width(hazard.node)

    def _checks_each_element(self, hazard: Hazard, fix: Fix) -> bool:
        """Whether it checks in every round of a host loop."""
        node = hazard.node
        # A loop over a tensor's axes has few rounds.
        is_per_axis = hazard.site.term.op == "stride"
        if not _is_narrowed(hazard) or not _only_checks(fix) or is_per_axis:
            return False
        taker = self._facts.provider(Flow).taker(node)
        is_looped = node.enclosing(*shapes.LOOPS) and not self._facts.on_device(node)
        return bool(is_looped and taker and taker.to is To.MEMORY)

    def _for_one_axis(self, hazard: Hazard, make: Callable[[], Fix]) -> Fix:
        """Widens an axis of a list where that is free, or else checks it where it is read."""
        is_read = hazard.fault is Fault.TRUNCATION and hazard.site.term.op == "axis"
        if hazard.fault in _ARITHMETIC:
            is_plausible = _is_row_offset(hazard)
        else:
            is_plausible = self._is_of_a_list(hazard) and (is_read or not self._is_cast(hazard))
        if not is_plausible or self._is_idle(hazard) or self._sizes_a_square(hazard):
            raise CannotFix(_left(hazard))
        fix = make()
        is_free = fix.safety == "safe" and not fix.checked
        if not (is_free or is_read or fix.order == Order.DISPATCH):
            raise CannotFix(_left(hazard))
        return fix

    def _is_of_a_list(self, hazard: Hazard) -> bool:
        """Whether the axis is one of a tensor of which the code reads no third."""
        verdict = hazard.verdict
        assert verdict.context
        positions = {_position(each) for each in verdict.factors or verdict.sizes} - {None}
        bodies = (hazard.body, *(body for body, _ in verdict.context.calls))
        return bool(positions) and positions <= {0, 1} and not any(map(self._reads_a_batch, bodies))

    def _sizes_a_square(self, hazard: Hazard) -> bool:
        """Whether two factors of a new tensor grow with it, so that memory runs out long before."""
        sources = self._facts.provider(Harms).sources
        given = (each.term for call in hazard.body.calls for each in call.arguments)
        shapes_made = (
            each.args[0]
            for each in terms.parts(*given, within_quantities=True)
            if each.op == "tensor"
        )
        return any(
            each.op == "list" and sum(hazard.site in sources(e) for e in _factors(*each.args)) > 1
            for each in shapes_made
        )

    def _is_idle(self, hazard: Hazard) -> bool:
        return _is_narrowed(hazard) and self._facts.provider(Axes).is_idle(hazard.node)

    def _is_cast(self, hazard: Hazard) -> bool:
        taker = self._facts.provider(Flow).taker(hazard.node) if _is_narrowed(hazard) else None
        return taker is not None and taker.to is To.CAST

    def _for_a_guess(self, hazard: Hazard, make: Callable[[], Fix]) -> Fix:
        """The fix for a value that only names make a size, if that is a small widening."""
        verdict = hazard.verdict
        is_alone = len(verdict.factors or verdict.sizes) == 1 and hazard.limit >= INT_MAX
        if is_alone and self._is_cast(hazard):
            is_count = self._ranges.value(hazard.node).kind == Kind.COUNT
            # A step of one tile, as in `-int(kRows * row_stride)`, is cut down on purpose.
            if _has_template_parameter(hazard) or not is_count or self._is_idle(hazard):
                raise CannotFix(f"the cast may be meant; {_GUESSED}")
        fix = make()
        if fix.order == Order.DISPATCH:
            return fix
        if fix.safety != "safe" and self._is_idle(hazard):
            raise CannotFix(f"it reaches no offset or length; {_GUESSED}")
        if (is_alone and _only_checks(fix)) or (fix.checked and verdict.witness is None):
            raise CannotFix(f"what takes it has to stay 32-bit; {_GUESSED}")
        if fix.safety != "safe" and len(fix.edits) > _MOST_EDITS_ON_A_GUESS:
            raise CannotFix(f"widening it takes {len(fix.edits)} edits; {_GUESSED}")
        return fix

    def _needs_a_large_constant(self, hazard: Hazard) -> bool:
        """Whether its witness is usual only because a template's parameter is in the hundreds."""
        return hazard.fault is Fault.PRODUCT and _has_template_parameter(hazard)

    def _is_guess(self, hazard: Hazard) -> bool:
        return not any(map(self._facts.provider(Judge).is_measured, hazard.verdict.sizes))

    def _is_lone(self, hazard: Hazard) -> bool:
        """Whether it is one axis: no product of sizes, thread index or share of a count."""
        if hazard.fault in _ARITHMETIC:
            return self._ranges.value(hazard.node).kind < Kind.COUNT
        is_unseen_bound = hazard.fault is Fault.COUNTER and self._is_guess(hazard)
        if hazard.verdict.witness is None or is_unseen_bound:
            return False
        if _is_narrowed(hazard):
            is_many = is_share(hazard.node, self._facts)
            return not is_many or self._facts.provider(Axes).has_chosen_width(hazard.node)
        return True

    def _enters_library(self, hazard: Hazard) -> bool:
        is_of_an_image = not hazard.is_usual and self._reads_a_batch(hazard.body)
        return _is_narrowed(hazard) and self._facts.provider(Axes).enters_library(
            hazard.node, counts_own_headers=not is_of_an_image
        )

    def _reads_a_batch(self, body: Body) -> bool:
        """Whether it reads a third or later axis of a tensor, and also one of the first two."""
        if body not in self._batches:
            read = [(_position(t), t.args[0]) for t, _ in body.values.values() if t.args]
            firsts = {tensor for position, tensor in read if position in (0, 1)}
            self._batches[body] = any((at or 0) > 1 and tensor in firsts for at, tensor in read)
        return self._batches[body]

    def _after_callers(self, hazard: Hazard, fix: Fix) -> Fix:
        """Makes a kernel's fix wait for its launch's, whose checks may rule the input out."""
        assert hazard.verdict.context
        if fix.order == Order.DISPATCH or not self._facts.on_device(hazard.body.function):
            return fix
        callers = (body.function for body, _ in hazard.verdict.context.calls)
        hosts = [each for each in callers if not self._facts.on_device(each)][:1]
        if not hosts or hosts[0].file.path in fix.paths - {hazard.node.file.path} or fix.checked:
            return fix
        span = Span(hosts[0].file.path, hosts[0].start, hosts[0].end)
        return replace(fix, assumes=(*fix.assumes, span), order=int(Order.RARE))


def _left(hazard: Hazard) -> str:
    values = hazard.verdict.witness.values if hazard.verdict.witness else ()
    # A tensor's count is at least as large as its long axis.
    long = [(value, -len(name), name) for name, value in values if value > UNUSUAL_AXIS]
    named = f" (`{min(long)[-1]}`)" if long else ""
    advice = f"check that axis{named} by hand, or with `--strategy guard`"
    return f"only an axis of nearly 2^31 breaks it; {advice}"


def _adds_a_tile(total: Node, facts: Facts) -> bool:
    """Whether it is like `offset + j * blockDim.x`, where the product is always small."""
    products = [each for each in facts.provider(Overflows).parts(total) if each.operator == "*"]
    return bool(products) and not any(long_factors(each, facts) for each in products)


def _is_narrowed(hazard: Hazard) -> bool:
    return hazard.fault is Fault.TRUNCATION and not hazard.macro


def _has_template_parameter(hazard: Hazard) -> bool:
    """`sizeof` of a type out of view is a compile-time constant too, but a small one."""
    return any(e.op == "template" and e.data.name != "size" for e in terms.parts(hazard.site.term))


def _only_checks(fix: Fix) -> bool:
    return bool(fix.checked) and not fix.widened and fix.order != Order.DISPATCH


def _is_mask(product: Node) -> bool:
    """Whether it is the shift in `(1 << bits) - 1`, as an operand of `&`."""
    less = shapes.with_parentheses(product).parent
    if product.operator != "<<" or less is None or less.operator != "-":
        return False
    taker = shapes.with_parentheses(less).parent
    return taker is not None and taker.operator == "&" and less.children[-1].code == "1"


def _is_row_offset(hazard: Hazard) -> bool:
    """Whether it wraps while the axis is still far below the limit, as `points[i * 3]` does."""
    values = hazard.verdict.witness.values if hazard.verdict.witness else ()
    return any(UNUSUAL_AXIS < value <= hazard.limit // 2 + 2 for _, value in values)


def _position(size: Term) -> int | None:
    """Which axis it is, if it is one of a tensor or of its shape."""
    return size.args[1].number if size.op in ("axis", "element") else None


def _factors(*products: Term) -> Iterator[Term]:
    for each in products:
        inner = each.args[0] if each.op == "fit" else each
        yield from _factors(*inner.args) if inner.op == "*" else (each,)
