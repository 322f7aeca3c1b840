"""Registers and spills of Paddle's depthwise convolution kernels, before and after the rewrite."""

import argparse
import json
import re
import sys
from collections import defaultdict

import paddle_recipe as recipe
from corpora import CACHE
from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite

HEADER = f"{recipe.KERNELS}/gpu/depthwise_conv.h"
OTHER_INSTANTIATIONS = re.compile(r"^template class [^;]*(double|float16|true)[^;]*;\n", re.M)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all-types", action="store_true", help="not just float without ReLU")
    parser.add_argument("--kernel-index", default="auto")
    options = parser.parse_args()
    root = recipe.fresh_copy(CACHE / "paddle-registers")
    if not options.all_types:
        (root / HEADER).write_text(OTHER_INSTANTIATIONS.sub("", (root / HEADER).read_text()))
    (root / "unit.cu").write_text(recipe.includes([*recipe.GPU_PRELUDE, HEADER]))
    command = ["nvcc", *recipe.gpu_flags(), "-I.", "-c", "unit.cu"]
    entry = {"directory": str(root), "file": "unit.cu", "arguments": command}
    (root / "compile_commands.json").write_text(json.dumps([entry]))

    settings = Settings(
        root,
        (root / HEADER,),
        fixes="all",
        verify=False,
        register_cost=True,
        options={"kernel-index": options.kernel_index},
    )
    result = rewrite(Analysis(settings))
    for change in result.changes:
        (root / change.path).write_bytes(change.after)
    print(f"{len(result.applied)} fixes; the rewritten tree is in {root}", *result.notes, sep="\n")
    groups = defaultdict(list)
    for cost in result.kernel_costs:
        groups[cost.kernel.partition("<")[0]].append(cost)
    print("kernel | instantiations | registers before | after | largest rise | with new spills")
    spilling = 0
    for kernel, costs in sorted(groups.items()):
        before, after = zip(*(cost.registers for cost in costs), strict=True)
        rise = max(costs, key=lambda cost: cost.registers[1] - cost.registers[0])
        spills = sum(cost.spill_bytes[1] > cost.spill_bytes[0] for cost in costs)
        spilling += spills
        print(
            f"{kernel} | {len(costs)} | {min(before)}-{max(before)} | {min(after)}-{max(after)} | "
            f"{rise.registers[0]} to {rise.registers[1]} in {rise.kernel[len(kernel) :]} | {spills}"
        )
    return bool(spilling or not groups)


if __name__ == "__main__":
    sys.exit(main())
