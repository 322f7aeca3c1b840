"""Which of a library's overloads a call can mean."""

import re
from collections.abc import Callable, Sequence

from cpprewrite.semantics.project.symbols import Parameter, Symbol
from cpprewrite.semantics.typesys.types import Type, builtin_type, parse_spelling
from cpprewrite.syntax.tree import Node

# CUB and Thrust say what a template parameter must be by its name alone.
_POINTER_OR_ITERATOR = re.compile(r"(?:\*&?|Iterator\d*T?|It\d*T?)$")
_ENVIRONMENT = re.compile(r"\bEnvT&*$")


def qualifier_of(function: Node) -> str:
    """The qualifier of a callee's name.

    It is empty for a namesake with parameters of its own, such as `hipcub::DeviceScan`.
    """
    qualifier = parse_spelling(function.code).qualifier
    outer, name = parse_spelling(qualifier)[:2]
    return qualifier if name == "thrust" or parse_spelling(outer).name in ("", "cub") else ""


def viable(
    named: Sequence[Symbol], holder: Type, values: Sequence[Node], type_of: Callable[[Node], Type]
) -> list[Symbol]:
    """The overloads among `named` that a call with these arguments can mean.

    `holder` is the class or namespace in which the call looks for its function. That means nothing
    to a C function, which is also reached through a namespace of wrappers or a table of what
    `dlsym` gave.
    """
    # Only the project's own classes have a scope.
    owner = holder.name if holder.scope is None else ""
    found = [s for s in named if s.scope[-1:] in ((), (owner,)) and s.accepts(len(values))]
    fitting = [
        function
        for function in (found if len(found) > 1 else ())
        if all(
            _may_take(function, parameter, value, type_of(value))
            for parameter, value in zip(function.parameters, values, strict=False)
        )
    ]
    return fitting or found


def _may_take(function: Symbol, parameter: Parameter, value: Node, type_: Type) -> bool:
    if parameter.type.rstrip("&").endswith(">"):
        return not (type_.is_integer or type_.pointers)
    if _ENVIRONMENT.search(parameter.type):
        return not type_.is_integer or value.code == "0"
    if _POINTER_OR_ITERATOR.search(parameter.type):
        return not type_.is_integer or (value.code in ("0", "NULL") and "*" in parameter.type)
    is_count = f"count:{parameter.name}" in function.flags
    return not (type_.pointers and (is_count or builtin_type(parameter.type.rstrip("&"))))
