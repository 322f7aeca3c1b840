"""Compiles Paddle 3.3.1's GPU headers against CCCL 2.8 and nvcc's own 3.x, around `cccl3`.

    python benchmarks/cccl3_paddle.py [--all]

Takes funcs/reduce_function.h, with its CUB reduction instantiated; `--all` takes every header
that the rule changes. See paddle_recipe.py for what it needs.
"""

import re
import subprocess
import sys
from pathlib import Path

from corpora import CACHE, paddle_headers
from paddle_recipe import GPU_PRELUDE, KERNELS, cpprewrite, fresh_copy, gpu_flags, includes

REDUCE = f"{KERNELS}/funcs/reduce_function.h"
INSTANCE = """
void Instantiate(const phi::GPUContext& context, const float* x, float* y) {
  using Same = phi::kps::IdentityFunctor<float>;
  phi::funcs::CubTensorReduceImpl<float, float, phi::kps::AddFunctor, Same>(
      x, y, Same(), 8, context, context.stream());
}
"""


def outcome(tree: Path, header: str, version: str) -> str:
    source = CACHE / "cccl3-paddle.cu"
    source.write_text(includes([*GPU_PRELUDE, header]) + INSTANCE * (header == REDUCE))
    flags = [flag for flag in gpu_flags() if version == "2.8" or "cccl" not in flag]
    command = ["nvcc", "-c", "-w", *flags, f"-I{tree}", source, "-o", source.with_suffix(".o")]
    result = subprocess.run(command, capture_output=True, text=True)
    errors = re.findall(r"[^/\n]*error.*", result.stderr)
    return "; ".join(dict.fromkeys(errors[:3])) or "failed" if result.returncode else "compiles"


def main() -> None:
    before, after = paddle_headers(), fresh_copy(CACHE / "cccl3-paddle")
    print(cpprewrite("apply", "--select", "cccl3", "--root", after, after, cwd=after).stderr)
    headers = [REDUCE]
    if "--all" in sys.argv:
        names = (path.relative_to(before) for path in sorted(before.rglob("*.h")))
        headers = [str(n) for n in names if (before / n).read_bytes() != (after / n).read_bytes()]
    for header in headers:
        for label, tree in (("before", before), ("after", after)):
            for version in ("2.8", "3.x"):
                print(header, label, version, outcome(tree, header, version), flush=True)


if __name__ == "__main__":
    main()
