"""What a finding says of each kind of removal."""

from .finder import Removed


def describe(use: Removed) -> str:
    row, release = use.row, f"CCCL {use.row.get('gone', '3').removesuffix('.0')}"
    if use.kind == "nvtx":
        return (
            f"the legacy <{use.name}> clashes with the NVTX 3 that CCCL 3 includes; include "
            f"<nvtx3/{use.name}>, or build with -DCCCL_DISABLE_NVTX and include CCCL first"
        )
    if use.kind == "argument":
        return f"{release} removed the trailing `{use.name}` argument"
    if use.kind == "header":
        gone = "must not be included so" if use.doubt else f"is gone in {release}"
        remedy = row.get("advice") or f"use <{row['header']}>"
        return f"<{use.name}> {gone}; {remedy}"
    if use.kind == "call":
        return f"`{use.name}` takes other arguments in {release}; {row['advice']}"
    if use.kind == "template":
        advice = f"; {row['advice']}" if "advice" in row else ""
        if "unsigned" in row:
            return f"the offset type of `{use.name}` must be unsigned in {release}{advice}"
        number, parameter = row["position"] + 1, row["parameter"]
        change = "is gone" if row["is-dropped"] else f"is `{row['now'][number - 1]}`"
        return f"parameter {number} of `{use.name}`, `{parameter}`, {change} in {release}{advice}"
    if "advice" in row:
        remedy = row["advice"]
    elif "new" in row or "fold" in row:
        remedy = f"use `{row.get('new', row.get('fold', '')).replace('$', '')}`"
    else:
        remedy = "delete the base class"
    return f"`{use.name}` is gone in {release}; {remedy}"
