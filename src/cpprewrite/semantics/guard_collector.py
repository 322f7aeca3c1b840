"""Reads the guards out of a function: its conditions, early exits, clamps and assertions."""

import re
from bisect import bisect_left
from collections import defaultdict

from cpprewrite.semantics.check_helpers import argument_for, helper_body
from cpprewrite.semantics.conditions import PRODUCTS, Guard, is_conditional, key_of
from cpprewrite.semantics.launches import axis_limit
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import INT_MAX
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ORDERINGS = ("<", "<=", ">", ">=")
_SUFFIXES = {"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "=="}
_EXITS = (
    "return_statement",
    "throw_statement",
    "break_statement",
    "continue_statement",
    "goto_statement",
)
_RETURNS = frozenset({"return_statement"})
_JUMPS = frozenset({"break_statement", "goto_statement"})
_ZERO_TEST = re.compile(r"!?([\w.]+)(?:(?:[!=]=|>)0)?")
_MAXIMUM = re.compile(r"(?:std::)?max\(")
_CHECK_LISTS = [
    f"checks.{key}"
    for key in ("casts", "launch", "int_max", "uint_max", "comparisons", "rejections", "assertions")
]
_MAX_ZERO_TEST = 200


class GuardCollector:
    def __init__(self, facts: Facts, *, follows_helpers: bool = True) -> None:
        self.facts = facts
        self.follows_helpers = follows_helpers
        self.guards: dict[str, list[Guard]] = defaultdict(list)

    def collect(self, function: Node) -> dict[str, list[Guard]]:
        for node in function.find(_HANDLED):
            getattr(self, node.kind)(node)
        for guards in self.guards.values():
            guards.sort(key=lambda guard: guard.start)
        return self.guards

    def if_statement(self, node: Node) -> None:
        condition, then, otherwise = (
            node.field(r) for r in ("condition", "consequence", "alternative")
        )
        if condition is None or then is None:
            return
        self.assume(condition, True, then.start, then.end)
        if otherwise:
            self.assume(condition, False, otherwise.start, otherwise.end)
        if self.exits(then):
            self.assume(condition, False, node.end, _block_end(node))
        elif otherwise and self.exits(otherwise):
            self.assume(condition, True, node.end, _block_end(node))
        elif not otherwise:
            self.clamp(node, shapes.unparenthesized(condition), then)

    def clamp(self, statement: Node, condition: Node, then: Node) -> None:
        """`if (n > limit) n = limit;`, or a branch that ends by giving `n` some other value."""
        if condition.kind != "binary_expression" or condition.operator not in _ORDERINGS:
            return
        last = then.children[-1] if then.kind == "compound_statement" and then.children else then
        write = last.children[0] if last.kind == "expression_statement" and last.children else last
        if write.operator != "=":
            return
        subject, limit = condition.children[:: 1 if ">" in condition.operator else -1]
        target, stored = write.children[0], write.children[-1]
        if not key_of(target) or target.code != subject.code:
            return
        span = statement.end, _block_end(statement)
        is_alone = last is then or len(then.children) == 1
        if is_alone and stored.code.split() == limit.code.split():
            self.add(subject, "<=", limit, *span)
        else:
            operator = "<" if "=" in condition.operator else "<="
            self.guards[key_of(subject)].append(Guard(*span, operator, limit, subject, stored))

    def for_statement(self, node: Node) -> None:
        condition, body = node.field("condition"), node.field("body")
        if condition and body:
            self.assume(condition, True, body.start, body.end)

    def while_statement(self, node: Node) -> None:
        """Also `while (n > limit) n /= 2;`"""
        self.for_statement(node)
        test = shapes.unparenthesized(node.children[0])
        if test.operator not in (">", ">=") or any(node.find(_JUMPS)):
            return
        subject, limit = test.children[0], test.children[-1]
        variable = self.facts.variable(subject)
        if variable and _is_written_in(variable, node):
            self.add(subject, _NEGATED[test.operator], limit, node.end, _block_end(node))

    def conditional_expression(self, node: Node) -> None:
        for branch, holds in zip(node.children[1:], (True, False), strict=False):
            self.assume(node.children[0], holds, branch.start, branch.end)

    def binary_expression(self, node: Node) -> None:
        if node.operator in ("&&", "||"):
            left, right = node.children[0], node.children[-1]
            # Only the nearest operands: a chain of n tests would give n * n guards.
            self.assume(left, node.operator == "&&", right.start, right.end, depth=4)

    def call_expression(self, node: Node) -> None:
        name = node.children[0].code if node.children[0].kind == "identifier" else ""
        lists, values = self.facts.profile.lists, node.children[-1].children
        if not values:
            return
        if not name or not any(lists(key, name) for key in _CHECK_LISTS):
            if node.parent and node.parent.kind == "expression_statement":
                self.through_helper(node, None, node.parent.end, _block_end(node.parent))
            return
        statement = shapes.statement_of(node)
        if statement is None or is_conditional(node, statement):
            return
        span = statement.end, _block_end(statement)
        if lists("checks.casts", name):
            is_unsigned = not self.facts.typer.written_type(values[0]).signed
            self.add(values[-1], "<=", 2 * INT_MAX + 1 if is_unsigned else INT_MAX, *span)
        elif lists("checks.int_max", name):
            self.add(values[0], "<=", INT_MAX, *span)
        elif lists("checks.uint_max", name):
            self.add(values[0], "<=", 2 * INT_MAX + 1, *span)
        elif lists("checks.launch", name):
            self.add(values[-1], "<=", axis_limit(values[0].code), *span)
        elif lists("checks.comparisons", name) and len(values) > 1:
            if values[1].kind in ("true", "false"):
                self.assume(values[0], values[1].kind == "true", *span)
            else:
                self.compare(values[0], _SUFFIXES.get(name[-2:], "!="), values[1], *span)
        elif lists("checks.rejections", name):
            self.assume(values[0], False, *span)
        elif lists("checks.assertions", name):
            self.assume(values[0], True, *span)

    def exits(self, node: Node) -> bool:
        while node.kind in ("compound_statement", "else_clause", "expression_statement"):
            if not node.children:
                return False
            node = node.children[-1]
        return node.kind in _EXITS or self.facts.profile.lists(
            "checks.exits", shapes.callee_name(node)
        )

    def assume(self, test: Node, holds: bool, start: int, end: int, depth: int = 24) -> None:
        test = shapes.unparenthesized(test)
        if depth == 0:
            return
        if test.kind == "unary_expression" and test.operator == "!":
            self.assume(test.children[0], not holds, start, end, depth - 1)
        elif test.kind == "binary_expression":
            left, right = test.children[0], test.children[-1]
            if test.operator in _NEGATED:
                self.compare(
                    left, test.operator if holds else _NEGATED[test.operator], right, start, end
                )
            elif test.operator == ("&&" if holds else "||"):
                self.assume(left, holds, start, end, depth - 1)
                self.assume(right, holds, start, end, depth - 1)
            elif test.operator in ("&&", "||"):
                self.unless_zero(left, shapes.unparenthesized(right), holds, start, end)
        elif test.kind == "call_expression" and (values := shapes.arguments(test)):
            name = shapes.callee_name(test)
            if self.facts.profile.lists("checks.hints", name):
                self.assume(values[0], holds, start, end, depth - 1)
            elif holds and name == "in_range" and (written := shapes.template_arguments(test)):
                if (type_ := self.facts.typer.written_type(written[0])).is_integer:
                    self.add(values[0], "<=", type_.maximum, start, end)
            elif not holds and name.endswith("mul_overflow") and len(values) == 3:
                if (type_ := self.facts.type_of(values[2]).indirect(-1)).is_integer:
                    self.add_product(Guard(start, end, "<=", type_.maximum, test), *values[:2])
            elif holds and self.facts.profile.lists("checks.small_tensor", name):
                guard = Guard(start, end, "<=", INT_MAX, values[0])
                self.guards[f"{key_of(values[0])}.numel"].append(guard)
            else:
                self.through_helper(test, holds, start, end)
        elif (flag := self.facts.variable(test)) and flag.initializer and not flag.writes:
            self.assume(flag.initializer, holds, start, end, depth - 1)

    def through_helper(self, call: Node, holds: bool | None, start: int, end: int) -> None:
        """What the project's own check says of its arguments. None: it only returned."""
        body = helper_body(call, self.facts) if self.follows_helpers else None
        if body is None:
            return
        inner = GuardCollector(self.facts, follows_helpers=False)
        returns = list(body.find(_RETURNS))
        if holds is None and not returns:
            inner.collect(body)
        elif holds is not None and returns and returns == body.children and returns[0].children:
            inner.assume(returns[0].children[0], holds, body.start, body.end)
        for key, guards in inner.guards.items():
            for guard in guards:
                is_at_exit = guard.end == body.end and not guard.otherwise and "<" in guard.operator
                if is_at_exit and (found := argument_for(key, guard.subject, call, self.facts)):
                    own = guard._replace(start=start, end=end, subject=found, is_in_helper=True)
                    self.guards[key_of(found) + "".join(key.partition(".")[1:])].append(own)

    def unless_zero(self, first: Node, test: Node, holds: bool, start: int, end: int) -> None:
        """In `cols != 0 && rows > limit / cols`, the first test only protects the division."""
        if test.kind != "binary_expression" or test.operator not in _NEGATED:
            return
        left, right = test.children[0], shapes.unparenthesized(test.children[-1])
        zero_test = _ZERO_TEST.fullmatch("".join(first.code[:_MAX_ZERO_TEST].split()).strip("()"))
        operator = test.operator if holds else _NEGATED[test.operator]
        if zero_test and right.operator == "/" and zero_test[1] == right.children[-1].code:
            self.below_quotient(Guard(start, end, operator, right, left))

    def below_quotient(self, guard: Guard) -> None:
        """`rows <= limit / cols`"""
        quotient = guard.bound
        if isinstance(quotient, Node) and "<" in guard.operator:
            quotient = shapes.unparenthesized(quotient)
            test = shapes.with_parentheses(quotient).parent
            if quotient.operator == "/" and test:
                product = guard._replace(bound=quotient.children[0], subject=test)
                self.add_product(product, guard.subject, quotient.children[-1])

    def add_product(self, guard: Guard, *factors: Node) -> None:
        self.guards[PRODUCTS].append(guard._replace(factors=factors))

    def compare(self, left: Node, operator: str, right: Node, start: int, end: int) -> None:
        if operator != "!=":
            self.add(left, operator, right, start, end)
            self.add(right, _MIRRORED[operator], left, start, end)

    def add(self, subject: Node, operator: str, bound: Node | int, start: int, end: int) -> None:
        subject = shapes.unparenthesized(subject)
        if subject.kind == "number_literal" or start >= end:
            return
        guard = Guard(start, end, operator, bound, subject)
        self.guards[key_of(subject)].append(guard)
        self.below_quotient(guard)
        variable = self.facts.variable(subject)
        source = variable.initializer if variable and not variable.writes else None
        value = shapes.unparenthesized(source or subject)
        # A product of 32 bits has wrapped by the time that it is checked.
        is_product = value.operator == "*" and "<" in operator
        if is_product and all(self.facts.type_of(each).is_wide for each in (subject, value)):
            self.add_product(guard._replace(subject=value), value)
        if "<" in operator and subject.kind == "call_expression" and _MAXIMUM.match(subject.code):
            for operand in shapes.arguments(subject):
                if self.facts.type_of(operand).is_wide:
                    self.add(operand, operator, bound, start, end)
        if source:
            # A check of `total` is one of `t.numel()` too, unless `total` has already lost bits.
            if value.kind == "call_expression" and self.facts.type_of(subject).is_wide:
                self.guards[key_of(value)].append(guard._replace(subject=value))
        elif subject.kind == "binary_expression" and subject.operator == "+" and "<" in operator:
            for term in subject.children:
                if term.kind == "identifier":
                    self.guards[term.code].append(guard._replace(subject=term))


_HANDLED = frozenset(
    {
        "if_statement",
        "for_statement",
        "while_statement",
        "conditional_expression",
        "binary_expression",
        "call_expression",
    }
)


def _block_end(statement: Node) -> int:
    parent = statement.parent
    if parent is None or statement.role in ("body", "consequence") or parent.kind == "else_clause":
        return statement.end
    alternative = parent.field("alternative") if parent.kind in shapes.BRANCHES else None
    return alternative.start if alternative else parent.end


def _is_written_in(variable: Variable, node: Node) -> bool:
    first = bisect_left(variable.writes, node.start, key=lambda write: write.start)
    return any(map(node.contains, variable.writes[first : first + 1]))
