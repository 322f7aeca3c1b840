"""The launch emulator behaves as a device does, where the other tests rely on that."""

import subprocess

import pytest

from emulation import build
from support import write_tree

PROGRAM = r"""
#include <string>

template <typename T, int N>
__global__ void reverse(T* data) {
  extern __shared__ T staged[];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = staged[N - 1 - threadIdx.x];
}

__global__ void add_ranks(int* total) {
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int rank = block * 64 + threadIdx.y * blockDim.x + threadIdx.x;
  for (int step = 16; step; step >>= 1) rank += __shfl_down_sync(~0u, rank, step);
  if (threadIdx.x == 0) atomicAdd(total, rank);
}

template <typename Index>
__global__ void mark(char* out, Index block_size) {
  out[blockIdx.x * block_size + threadIdx.x] = 1;
}

int main(int, char** argv) {
  std::string mode = argv[1];
  int data[4] = {0, 1, 2, 3};
  if (mode == "barrier") {
    reverse<int, 4>
        <<<1, 4, sizeof data>>>(data);
    printf("%d %d %d %d", data[0], data[1], data[2], data[3]);
  } else if (mode == "grid") {
    add_ranks<<<dim3(2, 3, 2), dim3(32, 2)>>>(data);
    printf("%d", data[0]);
  } else if (mode == "limit") {
    add_ranks<<<dim3(1, 65536), 32>>>(data);
    printf("%s", cudaGetErrorString(cudaGetLastError()));
  } else {
    const size_t n = 5120000000;
    char* out = emulation::lazy_array<char>(n);
    emulation::last_block_only = true;
    if (mode == "wide") mark<<<n / 256, 256>>>(out, int64_t{256});
    else mark<<<n / 256, 256>>>(out, 256);
    size_t marked = 0, last = 0;
    emulation::for_each_touched(out, n, [&](size_t i) { if (out[i]) ++marked, last = i; });
    printf("%zu %zu", marked, last);
  }
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    root = write_tree(tmp_path_factory.mktemp("emulation"), {"main.cu": PROGRAM})
    return build(root, ["main.cu"], root / "build")


@pytest.mark.parametrize(
    ("mode", "output"),
    [
        ("barrier", "3 2 1 0"),
        ("grid", str(sum(range(12 * 64)))),
        ("limit", "invalid configuration argument"),
        ("wide", "256 5119999999"),
        ("narrow", f"256 {5119999999 % 2**32}"),
    ],
)
def test_launch(program, mode, output):
    assert subprocess.check_output([program, mode], text=True) == output
