"""torch-scatter's operators, and what they compute in plain PyTorch.

They take tensors of any rank, so each has a recipe for several layouts. `E` rows are reduced to
`N`; `B` is the axis before that one and `K` the axis after it.
"""
# Keywords read like the signatures that they mirror.
# ruff: noqa: C408

from functools import partial

import fills
import torch
from packages import SCATTER
from recipes import Count, In, Out, Recipe, Scratch

REDUCTIONS = {"sum": "sum", "mul": "prod", "mean": "mean", "min": "amin", "max": "amax"}
LAYOUTS = {
    "B E K": dict(B=(4, 36), E=(100_000, 500_000), K=(64, 128), N=(10_000, 50_000)),
    "E K": dict(E=(400_000, 18_000_000), K=(64, 128), N=(40_000, 1_800_000)),
    "B E": dict(B=(64, 2304), E=(400_000, 1_000_000), N=(40_000, 100_000)),
    "E": dict(E=(20_000_000, 2_300_000_000), N=(2_000_000, 20_000_000)),
}


def row_index(inputs, sizes, dim):
    """For each of the `E` rows, the row that it is reduced to, shaped like the source."""
    if "indptr" in inputs:
        ends = inputs["indptr"][..., 1:].contiguous()
        rows = torch.arange(sizes["E"], device=ends.device).expand(*ends.shape[:-1], -1)
        index = torch.searchsorted(ends, rows.contiguous(), right=True)
    else:
        index = inputs["index"]
    if index.dim() == 1 and dim:
        index = index[None]
    shape = list(inputs["src"].shape)
    shape[dim] = sizes["E"]
    return (index if index.dim() == len(shape) else index[..., None]).expand(shape)


def reduced(reduction, dim, inputs, sizes):
    source = inputs["src"]
    out = source.new_ones(*source.shape[:dim], sizes["N"], *source.shape[dim + 1 :])
    if reduction != "mul":
        out.zero_()
    index = row_index(inputs, sizes, dim)
    if reduction == "sum":
        return [out.scatter_add_(dim, index, source)]
    out.scatter_reduce_(dim, index, source, REDUCTIONS[reduction], include_self=False)
    return [out, out] if reduction in ("min", "max") else [out]


def gathered(dim, inputs, sizes):
    return [inputs["src"].gather(dim, row_index(inputs, sizes, dim))]


def values_at_arguments(dim, inputs, results):
    """Rows can tie, so an argmax is judged by the value that it points at."""
    values, arguments = results
    rows = inputs["src"].size(dim)
    found = inputs["src"].gather(dim, arguments.clamp(0, rows - 1))
    return [values, found.masked_fill_(arguments == rows, 0)]


def recipes_for(full):
    short = full.replace("E", "N")
    dim = full.split().index("E")
    leading = " ".join(full.split()[: dim + 1])
    sorted_index = In(leading, "int64", fills.sorted_indices("N"))
    pointers = In(leading.replace("E", "N+1"), "int64", fills.row_pointers)
    recipe = partial(
        Recipe, package=SCATTER, sizes=LAYOUTS[full], splits=full.replace("E", "").strip()
    )
    for reduction in REDUCTIONS:
        has_arguments = reduction in ("min", "max")
        reducing = partial(
            recipe,
            returns=(Out(short), Out(short, "int64")) if has_arguments else (Out(short),),
            internal=(Scratch(short),),
            reference=partial(reduced, reduction, dim),
            comparable=partial(values_at_arguments, dim) if has_arguments else None,
            # The rest differ from these only in the reduction.
            timed=reduction in ("sum", "max") and full in ("B E K", "E"),
        )
        source = In(full, fill=fills.signs if reduction == "mul" else None)
        out = Count(short)
        for index_axes in dict.fromkeys(["E", full]):
            index = In(index_axes, "int64", fills.indices("N"))
            yield reducing(
                name=f"scatter_{reduction}",
                stem="scatter",
                parameters=dict(src=source, index=index, dim=dim, optional_out=out, dim_size="N"),
                timed=reduction in ("sum", "max") and full == "B E K" and index_axes == "E",
            )
        if reduction != "mul":
            yield reducing(
                name=f"segment_{reduction}_coo",
                stem="segment_coo",
                parameters=dict(src=source, index=sorted_index, optional_out=out, dim_size="N"),
            )
            yield reducing(
                name=f"segment_{reduction}_csr",
                stem="segment_csr",
                parameters=dict(src=source, indptr=pointers, optional_out=out),
            )
    for form, index in (("coo", {"index": sorted_index}), ("csr", {"indptr": pointers})):
        yield recipe(
            name=f"gather_{form}",
            stem=f"segment_{form}",
            parameters=dict(src=In(short), **index, optional_out=Count(full)),
            returns=(Out(full),),
            reference=partial(gathered, dim),
            timed=full in ("B E K", "E"),
        )


RECIPES = [recipe for layout in LAYOUTS for recipe in recipes_for(layout)]
