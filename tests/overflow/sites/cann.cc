// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"

struct DataCopyExtParams { uint16_t blockCount; uint32_t blockLen; };

template <typename T>
__aicore__ inline void Move(__gm__ T* global, __ubuf__ T* staged, LocalTensor<T> piece,
                            uint32_t rows, uint32_t cols, int64_t count) {
  global[rows * cols] = 0;  // product-overflow
  staged[rows * cols] = 0;
  piece[rows * cols] = 0;
  __ubuf__ T* copy = Address();
  copy[rows * cols] = 0;
  DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(T))};
  params.blockLen = count * sizeof(T);
  uint32_t bytes = count * sizeof(T);  // narrowing
}


__aicore__ inline void Start(__gm__ float* global, uint32_t blockLength) {
  uint32_t core = GetBlockIdx();
  global += blockLength * core;  // product-overflow
}

int Tiling(const Tensor& x) {
  OP_TILING_CHECK(x.numel() > INT32_MAX, OP_LOGE("too large"), return -1);
  return x.numel();
}

int Compute(const Tensor& x) {
  KERNEL_CHECK_FALSE(x.numel() <= INT32_MAX, -1, "too large");
  return x.numel();
}

BEGIN_TILING_DATA_DEF(SumTilingData)
TILING_DATA_FIELD_DEF(uint32_t, totalLength);
TILING_DATA_FIELD_DEF(int64_t, wideLength);
END_TILING_DATA_DEF;

void set_tiling(const gert::Shape& shape, SumTilingData& tiling) {
  tiling.set_totalLength(shape.GetShapeSize());  // narrowing
  tiling.set_wideLength(shape.GetShapeSize());
}

struct RowKernel {
  __aicore__ void Process() {
    for (uint32_t r = 0; r < rowsPerCore_; ++r) out_[r * cols_] = 0;  // product-overflow
  }
  float* out_;
  uint32_t rowsPerCore_, cols_;
};
