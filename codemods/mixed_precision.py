from functools import partial

from cpprewrite.api import (
    CannotFix,
    Codemod,
    Fix,
    FixBuilder,
    Node,
    Precisions,
    has_effects,
    layout,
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

    An operand may come from an iterator, span, accessor or vector of CUB, Thrust, libcu++ or
    PyTorch, or have the type that the project's calls give a template. With compile flags, libclang
    is asked for the rest. One whose type stays unknown is reported with low confidence, and no fix.
    Nor is there a fix for a macro's text, or for a template's parameter that is 16 bits wide.

    Left alone: classes with operators of their own, and operators that the project overloads for
    these types.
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
            else:
                for operation in reversed(chain):
                    if self.report_undecided(operation):
                        break
            if node.kind in ("call_expression", "identifier"):
                self.report_in_macro(node)
            inner = set(chain)
            pending += [c for part in chain or [node] for c in part.children if c not in inner]

    def is_mixed(self, node: Node) -> bool:
        if len(node.children) < 2:
            return False
        left, right = self.types.sides(node)
        if not mixes(left, right):
            return False
        if self.types.has_own_operator(node.operator, left, right):
            self.skip(node, f"the project overloads `{node.operator}` for these types")
            return False
        if not all(map(self.types.of, node.children[-2:])) and is_selected_by_type(node):
            return False
        return not (node.kind == "assignment_expression" and right == "integer")

    def report_undecided(self, operation: Node) -> bool:
        """Reports a 16-bit operand beside one whose type is unknown, or differs by instance."""
        left, right = self.types.sides(operation) if len(operation.children) > 1 else ("", "")
        if (left and right) or len(operation.children) < 2:
            return False
        known, other = left or right, operation.children[-1 if left else -2]
        if known not in SHORT:
            is_reported = bool(known) and self.report_by_build(operation, other, known)
            return is_reported or self.report_by_instance(operation)
        found = self.types.in_instances(other) - {known, "class"}
        if found and operation.kind == "assignment_expression":
            # It compiles whatever number the other one is.
            self.skip(operation, f"the type of {shapes.quoted(other)} is unknown")
            return False
        if found and is_selected_by_type(operation):
            self.skip(operation, "`if constexpr` may keep other types away")
            return False
        mixed = sorted(
            name
            for name in found - {"unknown"}
            if not self.types.has_own_operator(operation.operator, left or name, right or name)
        )
        operands = f"{shapes.quoted(operation)} mixes {SHOWN[known]} and"
        if mixed:
            self.report(
                operation,
                f"{operands} {shown(mixed[0])} in some instances of its template, which nvcc "
                "rejects as ambiguous; convert both operands to `float`",
                confidence="medium",
            )
        elif "unknown" in found:
            self.report(
                operation,
                f"{operands} {shapes.quoted(other)}, whose type is unknown; nvcc rejects it if "
                "that is another kind of number",
                confidence="low",
            )
        return bool(mixed) or "unknown" in found

    def report_by_instance(self, operation: Node) -> bool:
        """No conversion suits a template's parameter that is 16 bits wide in some instances."""
        if operation.kind == "assignment_expression" or is_selected_by_type(operation):
            return False
        for left, right in sorted(self.types.sides_in_instances(operation)):
            if self.is_ambiguous(operation, left, right):
                self.report(
                    operation,
                    f"{shapes.quoted(operation)} mixes {shown(left)} and {shown(right)} in some "
                    "instances of its template, which nvcc rejects as ambiguous; convert both "
                    "operands to `float`",
                    confidence="medium",
                )
                return True
        return False

    def report_in_macro(self, use: Node) -> None:
        """A macro's other uses may have other types, so its text gets no fix."""
        for operation in self.types.spelled_by_macro(use):
            left, right = map(self.types.of, operation.children)
            if operation.operator in OPERATORS and self.is_ambiguous(operation, left, right):
                self.report(
                    use,
                    f"{shapes.quoted(use)} expands to {shapes.quoted(operation)}, which mixes "
                    f"{shown(left)} and {shown(right)}; nvcc rejects that as ambiguous, so "
                    "convert the 16-bit operand to `float`",
                    confidence="medium",
                )
                return

    def is_ambiguous(self, operation: Node, left: str, right: str) -> bool:
        has_own = self.types.has_own_operator
        return mixes(left, right) and not has_own(operation.operator, left, right)

    def report_by_build(self, operation: Node, operand: Node, number: str) -> bool:
        """No conversion suits an alias that is 16 bits wide in only some builds."""
        shorts = sorted(self.types.in_builds(operand).intersection(SHORT))
        is_conditional = layout.branches_of(self.file).at(operation.start)
        if not shorts or is_conditional or operation.kind == "assignment_expression":
            return False
        self.report(
            operation,
            f"{shapes.quoted(operation)} mixes {SHOWN[shorts[0]]} and {shown(number)} in some "
            f"builds, which nvcc rejects as ambiguous; convert {shapes.quoted(operand)} to `float`",
            confidence="medium",
        )
        return True

    def message(self, operation: Node) -> str:
        left, right = self.types.sides(operation)
        operands = " and ".join(map(shown, (left, right)))
        is_accepted = operation.kind == "assignment_expression" and right not in SHORT
        effect = "rounds twice" if is_accepted else "nvcc rejects as ambiguous"
        return f"{shapes.quoted(operation)} mixes {operands}, which {effect}"

    def fix(self, top: Node, mixed: list[Node]) -> Fix:
        fix = FixBuilder()
        for operation in mixed:
            left, right = operation.children[-2:]
            for operand in (left, right):
                if not self.types.of(operand):
                    fix.needs_review(f"only the project's own calls type {shapes.quoted(operand)}")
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
        wide = "double" if "double" in self.types.sides(assignment) else "float"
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


def mixes(left: str, right: str) -> bool:
    return bool(left and right) and left != right and (left in SHORT or right in SHORT)


def shown(precision: str) -> str:
    return SHOWN.get(precision, f"`{precision}`")


def is_selected_by_type(node: Node) -> bool:
    """Whether it is in a branch that only some instances of a template compile."""
    return any(
        "constexpr" in node.file.code[outer.start : outer.children[0].start]
        for outer in node.ancestors()
        if outer.kind == "if_statement"
    )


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
