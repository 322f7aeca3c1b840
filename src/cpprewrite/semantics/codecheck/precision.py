"""The arithmetic type of an expression, with CUDA's two 16-bit floating types among them."""

import re
from collections.abc import Iterator

from cpprewrite.semantics.codecheck.operand_types import Bindings, Instances, OperandTypes
from cpprewrite.semantics.graph.expansion import Expansions
from cpprewrite.semantics.typesys import device_libraries as libraries
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import Type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node, SourceFile

_SCALARS = {"__half": "half", "__nv_bfloat16": "bfloat16", "__hip_bfloat16": "bfloat16"}
# Classes of PyTorch, CUTLASS, Eigen and Paddle that bring their own arithmetic.
_OWN_ARITHMETIC = re.compile(r"Half|BFloat16|Float8\w+|b?float16(?:_t)?|half(?:_t)?|Scalar|Tensor")
_CONVERSION = re.compile(r"__\w+?(?:2|_as_)(half|bfloat16|float)(?:_r[nzud])?")
_GIVES_ITS_ARGUMENT = re.compile(
    r"__h(?:add|sub|mul|div|fma|neg|abs|max|min)(?:_\w+)?|h(?:r?sqrt|exp2?|log2?|rcp|sin|cos|tanh)"
)
_MATH = (
    r"r?sqrt|exp[2m]?1?|log(?:2|10|1p)?|pow|a?(?:sin|cos|tan)h?|erfc?|f?abs|f?max|f?min|fma"
    r"|floor|ceil|round|rint|fdivide"
)
_GIVES_FLOAT = re.compile(rf"(?:__)?(?:{_MATH})f")
_CUDA_MARK = re.compile(rb"__(?:half|nv_bfloat16|device__)|cuda_(?:fp|bf)16|__global__(?! +__)")
_FOREIGN_HALF = re.compile(r"\w\s*::\s*half\b")


class Precisions:
    """Answers `half`, `bfloat16`, `float`, `double`, `integer`, or `` for anything else.

    Arithmetic that mixes them has the type that it will have once its operands are converted.
    """

    SHORT = ("half", "bfloat16")

    def __init__(self, facts: Facts, bindings: Bindings | None = None) -> None:
        self._facts = facts
        self._types = OperandTypes(facts, bindings)
        self._is_instance = bindings is not None
        self._instances: dict[Node | None, list[Precisions]] = {}
        self._known: dict[Node, str] = {}

    @staticmethod
    def is_cuda(file: SourceFile) -> bool:
        """Other dialects have a `half` too, with arithmetic of its own."""
        return file.path.endswith((".cu", ".cuh", ".hip")) or bool(_CUDA_MARK.search(file.data))

    def of(self, node: Node) -> str:
        if node not in self._known:
            self._known[node] = ""
            self._known[node] = self._of(shapes.unparenthesized(node))
        return self._known[node]

    def sides(self, operation: Node) -> tuple[str, str]:
        """Beside a 16-bit operand, one of a template has the type that all its instances give."""
        left, right = operation.children[-2:]
        return self._beside(left, self.of(right)), self._beside(right, self.of(left))

    def _beside(self, operand: Node, other: str) -> str:
        if self.of(operand) or other not in self.SHORT or self._is_instance:
            return self.of(operand)
        found = self.in_instances(operand)
        if found <= {"float", "double", "integer"}:
            return next(name for name in ("double", "float", "integer") if name in found)
        return other if found == {other} else ""

    def in_instances(self, operand: Node) -> set[str]:
        """Its type in each instance of the template around it; or `class`, or `unknown`."""
        return {
            each.of(operand) or ("class" if each._is_no_number(operand) else "unknown")
            for each in self._instances_around(operand)
        }

    def sides_in_instances(self, operation: Node) -> set[tuple[str, str]]:
        """The operands' types in each instance, if one of them is a template's parameter."""
        left, right = operation.children[-2:]
        types = [libraries.value_of(self._types.of(operand)) for operand in (left, right)]
        if not any(type_.kind == "parameter" and not type_.pointers for type_ in types):
            return set()
        return {(each.of(left), each.of(right)) for each in self._instances_around(operation)}

    def _instances_around(self, node: Node) -> list["Precisions"]:
        function = node.enclosing("function_definition")
        if function not in self._instances:
            found = self._facts.provider(Instances).around(node)
            self._instances[function] = [Precisions(self._facts, each) for each in found]
        return self._instances[function]

    def spelled_by_macro(self, use: Node) -> Iterator[Node]:
        """The binary operations that the project's macro at `use` adds to its arguments."""
        name = shapes.callee_name(use) if use.kind == "call_expression" else use.code
        if not self._facts.symbols(name, "macro"):
            return
        expansions = self._facts.provider(Expansions)
        macros = expansions.definitions(name, use.file.path)
        block = expansions.expand(macros[0], use) if len(macros) == 1 else None
        for node in block.walk() if block else ():
            if node.kind == "binary_expression" and expansions.spelling(node).macro:
                yield node
            elif node.kind in ("call_expression", "identifier") and expansions.spelling(node).macro:
                yield from self.spelled_by_macro(node)

    def in_builds(self, operand: Node) -> set[str]:
        """Its type under each `#if` branch that defines its alias."""
        return {self.of_type(each) for each in self._types.alternatives(operand)}

    def _is_no_number(self, node: Node) -> bool:
        """Whether it is known to be a pointer, or a class with operators of its own."""
        node = shapes.unparenthesized(node)
        if node.kind in ("binary_expression", "unary_expression", "conditional_expression"):
            return any(map(self._is_no_number, node.children[-2:]))
        if node.kind in ("null", "nullptr", "throw_statement") or self._is_foreign(node):
            return True
        type_ = libraries.value_of(self._types.of(node))
        if type_.kind != "class" or type_.pointers or self.of(node):
            return bool(type_.pointers) or type_.kind == "enum"
        # A plain name from outside the root may be an alias of a number.
        is_declared = type_.scope is not None or bool(type_.arguments)
        return (
            is_declared
            or libraries.is_vector(type_)
            or bool(_OWN_ARITHMETIC.fullmatch(type_.name))
            or (self._types.compiled(node).kind == "class")
        )

    def of_type(self, type_: Type) -> str:
        type_ = libraries.value_of(type_)
        if type_.pointers:
            return ""
        if type_.kind in ("integer", "bool"):
            return "integer"
        return type_.name if type_.name in ("float", "double") else _SCALARS.get(type_.name, "")

    def expected_at(self, node: Node) -> str:
        """Of the variable, result or parameter that the value of `node` goes into."""
        parent, typer = node.parent, self._facts.typer
        if parent is None or parent.parent is None:
            return ""
        if parent.kind == "assignment_expression" and parent.operator == "=":
            return self.of(parent.children[0])
        if parent.kind == "init_declarator":
            name = shapes.declared_name(parent)[0]
            variable = self._facts.variable(name) if name else None
            return self.of(name) if name and variable and not variable.is_deduced else ""
        if parent.kind == "return_statement" and (function := node.enclosing(*shapes.FUNCTIONS)):
            return self.of_type(typer.return_type(function))
        if parent.kind not in ("argument_list", "initializer_list"):
            return ""
        call, position = parent.parent, parent.children.index(node)
        if call.kind in ("init_declarator", "field_initializer"):
            built = typer.constructed_type(call)
            if found := self.of_type(built.indirect(-("[" in call.children[0].code))):
                return found
        if shapes.callee_name(call) == "atomicAdd" and position == 1:
            return self.of_type(typer.element_type(parent.children[0]))
        if _GIVES_ITS_ARGUMENT.fullmatch(shapes.callee_name(call)):
            return self._call(call)
        wanted = {
            self.of_type(typer.names.resolve(callee.parameters[position].type, context))
            for callee in typer.callees(call).symbols
            if position < len(callee.parameters)
            for context in [typer.call_context(call, callee, deduce=False)]
        }
        return wanted.pop() if len(wanted) == 1 else ""

    def cast_to(self, node: Node) -> str:
        """The target of `(half)x`, `half(x)` or `static_cast<half>(x)`."""
        if cast := shapes.as_cast(node):
            return self.of_type(self._types.written(cast.type.code, cast.type))
        is_call = node.kind == "call_expression" and len(shapes.arguments(node)) == 1
        callee = shapes.unparenthesized(node.children[0]) if is_call else None
        if callee is None or callee.kind != "identifier" or self._facts.variable(callee):
            return ""
        return self.of_type(self._types.written(callee.code, callee))

    def has_own_operator(self, operator: str, left: str, right: str) -> bool:
        """Whether the project overloads `operator` for these operands."""
        return any(
            [self._spelled(parameter.type) for parameter in symbol.parameters] == [left, right]
            for symbol in self._facts.symbols(f"operator{operator}", "function")
        )

    def _spelled(self, text: str) -> str:
        name = parse_spelling(text).name.removeprefix("__").removeprefix("nv_")
        return "integer" if name == "int" else name

    def _of(self, node: Node) -> str:
        is_arithmetic = node.kind == "binary_expression" and node.operator in ("+", "-", "*", "/")
        if is_arithmetic or node.kind == "conditional_expression":
            return _common(*self.sides(node))
        if node.kind == "unary_expression" and node.operator in ("+", "-"):
            return self.of(node.children[-1])
        variable = self._facts.variable(node)
        if variable and variable.is_deduced and (value := variable.initializer):
            return self.of(value) or self.of_type(self._types.of(node))
        found = (
            self.cast_to(node)
            or self.of_type(self._types.of(node))
            or self._call(node)
            or self.of_type(self._types.compiled(node))
        )
        return "" if found == "half" and self._is_foreign(node) else found

    def _call(self, call: Node) -> str:
        name, values = shapes.callee_name(call), shapes.arguments(call)
        if not values or self._facts.symbols(name, "function"):
            return ""
        if conversion := _CONVERSION.fullmatch(name):
            return conversion[1]
        if name.startswith("__shfl") and name.endswith("_sync") and len(values) > 1:
            return self.of(values[1])
        if _GIVES_ITS_ARGUMENT.fullmatch(name):
            return next((given for given in map(self.of, values) if given in self.SHORT), "")
        if re.fullmatch(_MATH, name):
            given = set(map(self.of, values))
            return given.pop() if given in ({"float"}, {"double"}) else ""
        return "float" if _GIVES_FLOAT.fullmatch(name) else ""

    def _is_foreign(self, node: Node) -> bool:
        variables = filter(None, map(self._facts.variable, node.walk()))
        return any(map(_FOREIGN_HALF.search, [node.code, *(v.spelling for v in variables)]))


def _common(left: str, right: str) -> str:
    if left == right or not (left and right):
        return left and right
    return "double" if "double" in (left, right) else "float"
