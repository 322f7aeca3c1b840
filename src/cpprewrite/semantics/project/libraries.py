"""The functions of cuBLAS, cuBLASLt, cuSOLVER, cuSPARSE, cuDNN, CBLAS, CUB and Thrust.

`templates/libraries.tsv` has a row for each overload, sorted by name. Its columns are the name,
the owner, the result, the parameters (`int n`, with `=` after an optional one), the template
parameters and the flags. A macro's row has `=TARGET` for a result. `?` is a type that was not kept.

The flags are `has_64_twin`, `count:NAME` for a count of any integer type, and `cccl2` or `cccl3`
for the releases that have the overload. Overloads of both stand side by side. A parameter that is
32-bit in the older release counts as 32-bit.
"""

from bisect import bisect_left
from functools import cache, lru_cache

from cpprewrite.resources import bundled
from cpprewrite.semantics.project.symbols import Parameter, Symbol

_COLUMNS = 6


@cache
def _rows() -> list[bytes]:
    """The table's lines, left undecoded: most runs need none of them."""
    return (bundled("templates") / "libraries.tsv").read_bytes().splitlines()


@lru_cache(maxsize=4096)
def library_functions(name: str) -> tuple[Symbol, ...]:
    """Every overload of that name, in any library, as symbols with no path."""
    rows, key = _rows(), name.encode(errors="replace")
    found: list[Symbol] = []
    for row in rows[bisect_left(rows, key + b"\t") : bisect_left(rows, key + b"\n")]:
        columns = (row.decode() + "\t" * _COLUMNS).split("\t")
        _, owner, result, parameters, template, flags = columns[:_COLUMNS]
        if result.startswith("="):
            found += [target._replace(name=name) for target in library_functions(result[1:])]
            continue
        scope = tuple(owner.split("::")) if owner else ()
        symbol = Symbol(
            name, "function", "", 0, 0, scope,
            owner=scope[-1] if len(scope) > 1 else "",
            type=result,
            parameters=tuple(map(_parameter, _items(parameters))),
            template=_items(template),
            flags=_items(flags) + ("template",) * bool(template),
        )  # fmt: skip
        found.append(symbol)
    return tuple(found)


def _items(column: str) -> tuple[str, ...]:
    return tuple(column.split(",")) if column else ()


def _parameter(text: str) -> Parameter:
    type_, _, name = text.removesuffix("=").rpartition(" ")
    return Parameter(type_, name, text.endswith("="))
