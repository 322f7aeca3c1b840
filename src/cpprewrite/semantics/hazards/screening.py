"""Tells that a function has no site, at a fraction of the cost of lowering it. Most have none."""

import re
from collections.abc import Container

from cpprewrite.semantics.graph.destinations import STORING_METHODS, Flow, To
from cpprewrite.semantics.graph.functors import narrow_parameters
from cpprewrite.semantics.project.libraries import library_functions
from cpprewrite.semantics.project.setters import generated_setters
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.project.words import snake_case
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.standard_library import is_optional_number
from cpprewrite.semantics.typesys.typer import SEQUENCES
from cpprewrite.semantics.typesys.types import Type, bits_of_long, builtin_type, parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_PLAIN_SIGNS = re.compile(
    r"<<<|dim3|(?:block|grid|Block|Grid)(?:Idx|Dim)|Launch\w*Kernel|accumulate|::count\(|count_if|iota\(|reduce\(|counting_it|accessor|thread_rank"
    r"|& ?\(?~|parallel_for|mul24|make_(?:tuple|pair)|\btie\(|value_or|conditional"
    r"|int(?:32_t)?> *\w*[({][\w.()>-]+begin\("
    r"|\b(?:ceil|floor|round)f?\(|\[\w+\+\+\]"
    r"|\] *(?:\w+ *)?\((?:[^()]*, *)?(?:const )?(?:int|unsigned|u?int32_t) "
)
_IN_MACRO = re.compile(
    r"[\w)] ?\* ?[\w(]|<<<|[\w)] ?<< ?\(|\) ?<< ?\w|\bfor\b|\bint\b|int32_t|unsigned|\) ?/|~"
)
_MACRO_NAME = re.compile(r"\b[A-Z][A-Z_\d]+\b")
_CALLED = re.compile(r"\b([A-Za-z_]\w*) ?\(")
_CONSTRUCTED = re.compile(r"\b([A-Za-z_]\w++)(?:<[^;(){}]*>)?(?:\s+\w+ ?[({;]|[({])")
_TAKERS = frozenset(
    {"binary_expression", "assignment_expression", "init_declarator", "return_statement"}
    | {"argument_list", "initializer_list", "cast_expression", "for_range_loop"}
    | {"optional_parameter_declaration", "condition_clause", "update_expression"}
)
_NEVER_WIDE = frozenset(
    {"number_literal", "string_literal", "concatenated_string", "true", "false"}
    | {"argument_list", "initializer_list", "lambda_expression", "null", "this"}
)
_LEAVES = frozenset({"identifier", "call_expression"})
_ANY = range(2**31)


class Screening:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._typer = facts.typer

    def may_have_sites(self, function: Node) -> bool:
        text = function.file.text(function.start, function.end)
        if _PLAIN_SIGNS.search(function.code) or any(
            map(self._is_telling_macro, set(_MACRO_NAME.findall(text)))
        ):
            return True
        return any(map(self._is_site, function.find(_TAKERS))) or self._makes_a_functor(function)

    def _makes_a_functor(self, function: Node) -> bool:
        names = set(_CONSTRUCTED.findall(function.children[-1].code))
        return any(narrow_parameters(each, function.file.path, self._facts) for each in names)

    def _is_telling_macro(self, name: str) -> bool:
        return self._facts.view.derived(_is_telling_macro, name)

    def _is_site(self, node: Node) -> bool:
        kind, children = node.kind, node.children
        if not children:
            return False
        if kind == "binary_expression" or (
            kind == "assignment_expression" and node.operator in ("*=", "<<=")
        ):
            return self._may_wrap(node)
        if kind == "assignment_expression" and self._is_growth(node):
            return True
        if kind in ("argument_list", "initializer_list"):
            positions = self._positions(node)
            return bool(positions) and any(
                n in positions and self._is_wide(e) for n, e in enumerate(children)
            )
        if kind == "for_range_loop":
            items = children[-2]
            is_counted = self._facts.profile.lists("functions.ranges", shapes.callee_name(items))
            return is_counted or self._typer.element_type(items).is_wide
        if kind == "update_expression":
            is_tally = node.parent is not None and node.parent.kind == "expression_statement"
            return is_tally and self._typer.type_of(children[0]).is_narrow
        if kind == "condition_clause":
            return children[-1].kind == "declaration"
        return (
            children[-1].kind not in _NEVER_WIDE
            and self._may_take_32_bits(node)
            and self._is_wide(children[-1])
        )

    def _is_growth(self, write: Node) -> bool:
        """Whether it adds to a 32-bit variable, other than as the step of a loop."""
        is_plain = write.operator == "+=" and write.children[0].kind == "identifier"
        if not is_plain or write.role == "update":
            return False
        return self._typer.type_of(write.children[0]).is_narrow

    def _may_wrap(self, node: Node) -> bool:
        op, (left, right) = node.operator, (node.children[0], node.children[-1])
        if op in shapes.COMPARISONS:
            is_loop = node.enclosing("compound_statement", *shapes.LOOPS)
            if is_loop is None or is_loop.kind == "compound_statement":
                return False
            types = self._typer.type_of(left), self._typer.type_of(right)
            return any(map(_may_be_narrow, types)) and any(each.is_wide for each in types)
        is_round_up = op == "/" and shapes.unparenthesized(left).operator in ("+", "-")
        if op[0] != "*" and op[:2] != "<<" and not is_round_up:
            return op == "+" and "(" not in node.code and self._is_sum_of_sizes(node)
        return right.kind not in ("string_literal", "concatenated_string") and _may_be_narrow(
            self._typer.type_of(left)
        )

    def _is_sum_of_sizes(self, node: Node) -> bool:
        if all(e.kind == "identifier" and self._typer.type_of(e).is_narrow for e in node.children):
            taker = self._facts.provider(Flow).taker(shapes.with_parentheses(node))
            if taker and (taker.type.is_wide or taker.to is To.RESULT):
                return True
        names = (snake_case(shapes.name_of(each)) for each in node.children)
        return all(self._facts.profile.lists("names.counts", name) for name in names)

    def _is_wide(self, value: Node) -> bool:
        if value.kind in _NEVER_WIDE:
            return False
        type_ = self._typer.type_of(value)
        if type_.is_floating and value.children:
            # A size that is scaled by a real number.
            return any(self._typer.type_of(each).is_wide for each in value.find(_LEAVES))
        return type_.is_wide or (type_.kind == "unknown" and value.kind == "binary_expression")

    def _may_take_32_bits(self, node: Node) -> bool:
        if node.kind == "init_declarator":
            written = (
                node.parent.field("type")
                if node.parent and node.children[0].kind == "identifier"
                else None
            )
        elif node.kind == "return_statement":
            function = node.enclosing(*shapes.FUNCTIONS)
            written = function.field("type") if function else None
            if function and (written is None or written.code == "auto"):
                return _may_be_narrow(self._typer.return_type(function))
        elif node.kind == "assignment_expression":
            return _may_be_narrow(self._typer.type_of(node.children[0]))
        else:
            written = node.field("type")
        return written is not None and _may_be_narrow(self._typer.written_type(written))

    def _positions(self, listed: Node) -> Container[int]:
        """Of the values in a list, those that a 32-bit integer may take."""
        call, facts = listed.parent, self._facts
        if call is None or call.kind != "call_expression" or facts.view.oracle:
            return _ANY
        if cast := self._typer.as_cast(call):
            return _ANY if _may_be_narrow(self._typer.written_type(cast.type)) else ()
        name = shapes.callee_name(call)
        if not name or facts.variable(shapes.unparenthesized(call.children[0])):
            return _ANY
        if generated_setters(facts.view, name, call.file.path) or facts.typer.forwarded_class(call):
            return _ANY
        return facts.view.derived(_narrow_positions, name)


def _may_be_narrow(type_: Type) -> bool:
    type_ = type_.arguments[0] if is_optional_number(type_) else type_
    return type_.is_narrow or (
        type_.kind in ("parameter", "enum", "integer")
        and (type_.width or type_.bits) < 32 + (type_.kind == "enum")
        and not type_.pointers
    )


def _is_telling_macro(view: ProjectView, name: str) -> bool:
    """Whether it, or a macro that it uses, computes or declares integers."""
    lists, names = view.profile.lists, [name]
    if lists("syntax.loop_macros", name) or name in view.profile.table("aliases"):
        return True
    for each in names:
        if any(lists(f"checks.{key}", each) for key in ("comparisons", "exits", "assertions")):
            continue
        for macro in view.symbols(each, "macro"):
            is_long = "function" in macro.flags and not macro.value
            if is_long or (
                _IN_MACRO.search(macro.value)
                and re.search(
                    "[a-z]", macro.value + "".join(p.name.lower() for p in macro.parameters)
                )
            ):
                return True
            names += [
                word
                for word in dict.fromkeys(_MACRO_NAME.findall(macro.value))
                if word not in names
            ]
    return False


def _narrow_positions(view: ProjectView, name: str) -> Container[int]:
    """The positions at which any function of that name may have a 32-bit parameter."""
    keys = ("functions.narrow", "functions.atomics", "functions.selecting")
    if (
        name in STORING_METHODS
        or name in SEQUENCES
        or any(view.profile.lists(key, name) for key in keys)
    ):
        return _ANY
    # An alias stands for the constructors of a class of another name.
    if any(parse_spelling(alias.type).name != name for alias in view.symbols(name, "alias")):
        return _ANY
    if any(_narrow_parameters(view, each) for each in _called_by_macro(view, name)):
        return _ANY
    return _narrow_parameters(view, name)


def _called_by_macro(view: ProjectView, name: str) -> list[str]:
    """What a macro calls, itself or through others."""
    names = [name]
    for each in names:
        called = (word for s in view.symbols(each, "macro") for word in _CALLED.findall(s.value))
        names += [word for word in dict.fromkeys(called) if word not in names]
    return names[1:]


def _narrow_parameters(view: ProjectView, name: str) -> set[int]:
    parameters = {
        (position, parameter.type, function.template)
        for function in (*view.symbols(name, "function"), *library_functions(name))
        for position, parameter in enumerate(function.parameters)
    }
    found = set()
    for position, spelled, template in parameters:
        _, type_name, _, pointers = parse_spelling(spelled)
        if not pointers and (type_name in template or view.derived(_may_name_32_bits, type_name)):
            found.add(position)
    return found


def _may_name_32_bits(view: ProjectView, name: str) -> bool:
    """Whether a chain of aliases and macros may lead from the name to a 32-bit integer."""
    outside = {key.rpartition("::")[2] for key in view.profile.table("types")}
    names = [name]
    for each in names:
        if builtin := builtin_type(each, bits_of_long(view.profile)):
            if builtin.is_narrow:
                return True
            continue
        if each in outside:
            return True
        for symbol in view.symbols(each, "alias", "macro"):
            _, target, _, pointers = parse_spelling(symbol.type or symbol.value)
            if not pointers and target in symbol.template:
                return True
            names += [target] * (not pointers and target not in names)
    return False
