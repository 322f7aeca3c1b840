from functools import partial

from cpprewrite.api import (
    CannotFix,
    Codemod,
    Fix,
    FixBuilder,
    Node,
    Precisions,
    has_effects,
    matchers,
    on,
    shapes,
)

INTRINSICS = {"+": "__hadd", "-": "__hsub", "*": "__hmul", "/": "__hdiv"}
OPERATORS = {*INTRINSICS, *shapes.COMPARISONS, *(f"{operator}=" for operator in INTRINSICS)}
SHOWN = {"half": "`__half`", "bfloat16": "`__nv_bfloat16`", "integer": "an integer"}
SHORT = Precisions.SHORT


class MixedPrecision(Codemod):
    """Arithmetic or a comparison mixes `__half` or `__nv_bfloat16` with another type.

    nvcc rejects `h * f` as ambiguous. The fix converts the 16-bit operands to `float`, and converts
    the result back where it is stored in 16 bits. It uses intrinsics, so it compiles under
    -D__CUDA_NO_HALF_CONVERSIONS__ and -D__CUDA_NO_HALF_OPERATORS__ too, where casts do not.

    Before:

        __device__ __half scale(__half x, __nv_bfloat16 limit, float factor) {
          if (x > limit) return x;
          return x * factor;
        }

    After:

        __device__ __half scale(__half x, __nv_bfloat16 limit, float factor) {
          if (__half2float(x) > __bfloat162float(limit)) return x;
          return __float2half(__half2float(x) * factor);
        }

    `h += f` compiles as it is, but rounds `f` to 16 bits before the sum. Its fix rounds once,
    after the sum, so it is marked for review.

    Left alone: classes with operators of their own, operators that the project overloads for these
    types, and operands whose type is unknown or a template parameter.
    """

    name = "mixed-precision"
    group = "migrate"

    @property
    def types(self) -> Precisions:
        return self.facts.provider(Precisions)

    @on(matchers.kind("translation_unit"))
    def unit(self, root: Node) -> None:
        pending = [root] if Precisions.is_cuda(self.file) else []
        while pending:
            node = pending.pop()
            chain = operations(node)
            if mixed := [operation for operation in chain if self.is_mixed(operation)]:
                self.report(node, self.message(mixed[-1]), partial(self.fix, node, mixed))
            inner = set(chain)
            pending += [c for part in chain or [node] for c in part.children if c not in inner]

    def sides(self, operation: Node) -> tuple[str, str]:
        return self.types.of(operation.children[-2]), self.types.of(operation.children[-1])

    def is_mixed(self, node: Node) -> bool:
        if len(node.children) < 2:
            return False
        left, right = self.sides(node)
        if left == right or not (left in SHORT or right in SHORT):
            return False
        if not (left and right):
            other = node.children[-1 if left else -2]
            if not self.facts.type_of(other).is_known:
                self.skip(node, f"the type of {shapes.quoted(other)} is unknown")
            return False
        if self.types.has_own_operator(node.operator, left, right):
            self.skip(node, f"the project overloads `{node.operator}` for these types")
            return False
        return not (node.kind == "assignment_expression" and right == "integer")

    def message(self, operation: Node) -> str:
        left, right = self.sides(operation)
        mixes = " and ".join(SHOWN.get(side, f"`{side}`") for side in (left, right))
        is_accepted = operation.kind == "assignment_expression" and right not in SHORT
        effect = "rounds twice" if is_accepted else "nvcc rejects as ambiguous"
        return f"{shapes.quoted(operation)} mixes {mixes}, which {effect}"

    def fix(self, top: Node, mixed: list[Node]) -> Fix:
        fix = FixBuilder()
        for operation in mixed:
            left, right = operation.children[-2:]
            self.widen(fix, right)
            if operation.kind == "assignment_expression" and self.types.of(left) in SHORT:
                self.expand(fix, operation)
            else:
                self.widen(fix, left)
        if top.kind != "assignment_expression":
            self.store(fix, top)
        return fix.build("convert the 16-bit operands to `float`")

    def widen(self, fix: FixBuilder, operand: Node) -> None:
        if (precision := self.types.of(operand)) not in SHORT:
            return
        if operand.kind == "unary_expression":
            self.widen(fix, operand.children[-1])
        elif operations(operand):
            value = self.with_intrinsics(operand)
            fix.replace(operand, f"__{precision}2float({value})")
        else:
            call(fix, f"__{precision}2float", operand)

    def with_intrinsics(self, node: Node) -> str:
        """Arithmetic within one 16-bit type stays in that type."""
        if any(node.start <= start < node.end for start, _ in self.file.comments):
            raise CannotFix(f"a comment inside {shapes.quoted(node)} would be lost")
        if not operations(node) or node.kind == "assignment_expression":
            return f"({node.text})" if node.kind == "comma_expression" else node.text
        values = [self.with_intrinsics(value) for value in node.children[-2:]]
        if node.kind == "conditional_expression":
            return f"{node.children[0].text} ? {values[0]} : {values[1]}"
        if node.kind == "binary_expression":
            return f"{INTRINSICS[node.operator]}({values[0]}, {values[1]})"
        return f"__hneg({values[0]})" if node.operator == "-" else values[0]

    def expand(self, fix: FixBuilder, assignment: Node) -> None:
        target, value = assignment.children[0], assignment.children[-1]
        if has_effects(target):
            raise CannotFix(f"{shapes.quoted(target)} would run twice; bind a reference to it")
        short, operator = self.types.of(target), assignment.operator[0]
        wide = "double" if self.types.of(value) == "double" else "float"
        is_loose = shapes.precedence(value) < shapes.UNARY and self.types.of(value) not in SHORT
        is_loose &= not (operator in "+-" and value.operator in ("*", "/"))
        at = self.file.code.index(assignment.operator, target.end)
        opening = f"__{wide}2{short}(__{short}2float({shapes.one_line(target.code)}) {operator}"
        fix.replace_span(self.file, at, at + 2, f"= {opening}")
        if is_loose:
            fix.wrap(value, "(", ")")
        fix.wrap(assignment, "", ")")
        fix.needs_review("the result is rounded once, after the operation, so it can differ")

    def store(self, fix: FixBuilder, value: Node) -> None:
        """Without implicit conversions, a result needs the intrinsic to get back into 16 bits."""
        wide, user = self.types.of(value), value.parent
        if wide not in ("float", "double") or user is None:
            return
        cast = user.parent if user.kind == "argument_list" and user.parent else user
        if (short := self.types.cast_to(cast)) in SHORT:
            fix.replace_span(self.file, cast.start, cast.children[-1].start, f"__{wide}2{short}")
        elif (short := self.types.expected_at(value)) in SHORT:
            call(fix, f"__{wide}2{short}", value)


def operations(node: Node) -> list[Node]:
    """`node` and the arithmetic directly below it, outermost first; none if it is no arithmetic."""
    found: list[Node] = []
    pending = [node]
    while pending:
        part = pending.pop()
        if part.kind == "pointer_expression" or (found and part.kind == "assignment_expression"):
            continue
        if part.kind in ("conditional_expression", "parenthesized_expression"):
            found.append(part)
            pending += part.children[-2:]
        elif part.operator in OPERATORS:
            found.append(part)
            pending += part.children
    return found


def call(fix: FixBuilder, function: str, argument: Node) -> None:
    """Passes `argument` to `function`, in its own parentheses if it has them."""
    file, inner = argument.file, argument.children[-1] if argument.children else argument
    if argument.kind == "parenthesized_expression" and inner.kind != "comma_expression":
        # `return(x)` has no space to keep the two names apart.
        space = " " * file.code[argument.start - 1].isalnum()
        fix.wrap(argument, space + function, "")
    else:
        fix.wrap(argument, f"{function}(", ")")
