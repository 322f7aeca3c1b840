// case: gemm
void f(cublasHandle_t h, at::Tensor a, float* c) {
  int m = a.size(1), k = a.size(2);
  cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_N, m, m, k, c, a.data_ptr<float>(), m, m * k, c, k, 0, c, c, m, 0, 1);  // HAZARD
}

// case: cub
void f(at::Tensor a, void* tmp, size_t bytes) {
  cub::DeviceSegmentedRadixSort::SortKeys(tmp, bytes, a.data_ptr<float>(), a.data_ptr<float>(), (int)a.numel(), 1, tmp, tmp);  // HAZARD
}

// case: cudnn
void f(cudnnTensorDescriptor_t d, at::Tensor a) {
  cudnnSetTensor4dDescriptor(d, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1, a.numel());  // HAZARD
}

// case: cblas
void f(at::Tensor a) {
  cblas_sscal(a.numel(), 2.f, a.data_ptr<float>(), 1);  // HAZARD
  cublasSscal_64(0, a.numel(), a.data_ptr<float>(), a.data_ptr<float>(), 1);  // FINE
}

// case: counting_for_each_n
void f(at::Tensor a) {
  float* p = a.data_ptr<float>();
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int>(0), a.numel(), [=] __device__(int64_t i) { p[i] = 0; });  // HAZARD
}
// case: sizes_of_files
void f(std::ifstream& in, int file) {
  struct stat about;
  fstat(file, &about);
  int mapped = about.st_size;  // HAZARD
  int streamed = in.tellg();  // HAZARD
}
// case: an_offset_of_mpi
void f(MPI_File file, int rows, int cols) {
  MPI_Offset first = rows * cols;  // HAZARD
}
