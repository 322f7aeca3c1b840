"""The blunt alternative to cpprewrite: every `int` in device code becomes 64-bit."""

import re
from pathlib import Path

from packages import read

# Pointers and arrays keep their element type, which tensors and atomics fix.
SCALAR_INT = re.compile(
    r"(?<!unsigned )(?<!long )(?<!short )(?<!__shared__ )\bint\b(?!\s*\*|\s+const\s*\*|\s+\w+\[)"
)
BUILT_IN = re.compile(r"\b(?:threadIdx|blockIdx|blockDim|gridDim)\.[xyz]")
DEVICE_CODE = re.compile(r"__global__|__device__|HOST_DEVICE_INLINE|#define \w*KERNEL\w*_LOOP")
TENSOR_INFO = re.compile(r"((?:TensorInfo|IndexToOffset)<\w+, )int\b")
MIXED_DECLARATION = re.compile(r"^( *)int ([\w, ]+), (\*\w+);", re.MULTILINE)
# The atomics' 32-bit and 64-bit overloads would collide. The other two are not timed.
LEFT_ALONE = ("atomics.cuh", "bias_act_cuda.cu", "upfirdn2d_kernel.cu")

# CUDA has no overloads for `min(int64_t, int)`.
MIXED_MIN_MAX = """\
#include <cstdint>
#if defined(__CUDACC__) && !defined(WIDE_MIN_MAX)
#define WIDE_MIN_MAX
inline __host__ __device__ int64_t min(int64_t a, int b) { return a < b ? a : b; }
inline __host__ __device__ int64_t min(int a, int64_t b) { return a < b ? a : b; }
inline __host__ __device__ int64_t max(int64_t a, int b) { return a > b ? a : b; }
inline __host__ __device__ int64_t max(int a, int64_t b) { return a > b ? a : b; }
#endif
"""


def definition_end(text: str, start: int) -> int:
    """Where the macro, declaration or function that begins at `start` ends."""
    if text[start] == "#":
        return re.compile(r"(?<!\\)\n").search(text, start).start()
    depth = 0
    for mark in re.compile(r"//.*|[{};]").finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] in ("}", ";"):
            return mark.end()
    return len(text)


def widened(text: str) -> str:
    pieces, done = [], 0
    while match := DEVICE_CODE.search(text, done):
        end = definition_end(text, match.start())
        code = MIXED_DECLARATION.sub(r"\1int \2; int \3;", text[match.start() : end])
        code = BUILT_IN.sub(r"int64_t{\g<0>}", SCALAR_INT.sub("int64_t", code))
        pieces += [text[done : match.start()], code]
        done = end
    result = TENSOR_INFO.sub(r"\1int64_t", "".join([*pieces, text[done:]]))
    return text if result == text else MIXED_MIN_MAX + result


def widen_everything(root: Path) -> None:
    """Host code stays as it is, so this variant is for timing: it is not right past 2^31."""
    for path in [*root.rglob("*.cu*"), *root.rglob("common_cuda_helper.hpp")]:
        if path.name not in LEFT_ALONE:
            path.write_bytes(widened(read(path)).encode("latin-1"))
