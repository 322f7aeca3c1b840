// The GPU half of gpu_kernels.py. Prints one line for each PROBLEM, such as "transpose:300,200".
//
//   driver card                           the device's name
//   driver check SECONDS COPY PROBLEM...  a verdict and its detail; a fault ends the process
//   driver time COPY,COPY... PROBLEM...   milliseconds a call: a column a copy, ";" between rounds
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <numeric>
#include <random>

#include "problem.h"

namespace tinyops_original { CallOperator call_operator; }
namespace tinyops_rewritten { CallOperator call_operator; }
namespace tinyops_wide { CallOperator call_operator; }

namespace {

constexpr int kBlocks = 4096, kThreads = 256;
constexpr int64_t kChunk = 1024;
constexpr int kRounds = 60;
constexpr float kSampleMilliseconds = 2;

struct OutOfMemory {};

void must(cudaError_t error) {
  if (error == cudaSuccess) return;
  printf("fault %s\n", cudaGetErrorString(error));
  exit(3);
}

using Buffer = std::unique_ptr<void, cudaError_t (*)(void*)>;

Buffer allocate(size_t bytes, int fill_byte) {
  void* data = nullptr;
  if (cudaMalloc(&data, bytes) == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemory();
  }
  must(cudaGetLastError());
  if (bytes) must(cudaMemset(data, fill_byte, bytes));
  return Buffer(data, cudaFree);
}

#define FOR_EACH(i, count)                                                    \
  for (int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x; i < (count); \
       i += int64_t{kBlocks} * kThreads)

__global__ void fill_values(Spec spec, int input, float* data, int64_t count) {
  FOR_EACH(i, count) data[i] = input_value(spec, input, i);
}

__global__ void fill_indices(Spec spec, int64_t* data, int64_t count) {
  FOR_EACH(i, count) data[i] = index_value(spec, i);
}

__global__ void add_up_rows(Spec spec, int64_t rows, int64_t cols, double* totals) {
  const int64_t chunks = (cols + kChunk - 1) / kChunk;
  FOR_EACH(i, rows * chunks) {
    const int64_t row = i / chunks, first = i % chunks * kChunk;
    double total = 0;
    for (int64_t col = first; col < first + kChunk && col < cols; ++col) {
      total += reduced_term(spec, row * cols + col);
    }
    atomicAdd(&totals[row], total);
  }
}

struct Tally {
  unsigned long long right, digest;
};

// Counts the right elements, so that a comparison that never ran cannot pass.
__global__ void compare(Spec spec, const double* totals, const float* out, int64_t count,
                        Tally* tally) {
  Tally own{};
  FOR_EACH(i, count) {
    own.right += is_right(spec, totals, i, out[i]);
    own.digest += digest_term(i, out[i]);
  }
  atomicAdd(&tally->right, own.right);
  atomicAdd(&tally->digest, own.digest);
}

// A problem with its inputs on the device, and an output full of NaN.
class Workspace {
 public:
  explicit Workspace(const std::string& text)
      : problem_(text), output_(allocate(output_size() * sizeof(float), 0xff)) {
    for (size_t k = 0; k < problem_.inputs.size(); ++k) {
      const int64_t count = element_count(problem_.inputs[k]);
      const bool indices = problem_.holds_indices(k);
      buffers_.push_back(allocate(count * (indices ? sizeof(int64_t) : sizeof(float)), 0));
      void* data = inputs_.emplace_back(buffers_.back().get());
      if (indices) {
        fill_indices<<<kBlocks, kThreads>>>(problem_.spec, static_cast<int64_t*>(data), count);
      } else {
        fill_values<<<kBlocks, kThreads>>>(problem_.spec, k, static_cast<float*>(data), count);
      }
      must(cudaGetLastError());
    }
    must(cudaDeviceSynchronize());
  }

  int64_t output_size() const { return element_count(problem_.output); }

  void call(CallOperator* copy) { copy(problem_, inputs_.data(), output()); }

  Tally tally() {
    Buffer totals = allocate(problem_.reduced_rows * sizeof(double), 0);
    Buffer tally = allocate(sizeof(Tally), 0);
    auto* row_totals = static_cast<double*>(totals.get());
    add_up_rows<<<kBlocks, kThreads>>>(problem_.spec, problem_.reduced_rows, problem_.reduced_cols,
                                       row_totals);
    compare<<<kBlocks, kThreads>>>(problem_.spec, row_totals, output(), output_size(),
                                   static_cast<Tally*>(tally.get()));
    must(cudaGetLastError());
    Tally result;
    must(cudaMemcpy(&result, tally.get(), sizeof result, cudaMemcpyDeviceToHost));
    return result;
  }

 private:
  float* output() { return static_cast<float*>(output_.get()); }

  Problem problem_;
  Buffer output_;
  std::vector<Buffer> buffers_;
  std::vector<void*> inputs_;
};

CallOperator* copy_named(const std::string& name) {
  if (name == "original") return tinyops_original::call_operator;
  if (name == "rewritten") return tinyops_rewritten::call_operator;
  if (name == "wide") return tinyops_wide::call_operator;
  throw std::invalid_argument("no such copy: " + name);
}

void check(CallOperator* copy, const std::string& problem) try {
  Workspace workspace(problem);
  workspace.call(copy);
  must(cudaDeviceSynchronize());
  const Tally tally = workspace.tally();
  const unsigned long long count = workspace.output_size();
  if (tally.right == count) {
    printf("right %016llx\n", tally.digest);
  } else {
    printf("wrong %llu of %llu\n", count - tally.right, count);
  }
} catch (const OutOfMemory&) {
  printf("skipped not enough memory\n");
} catch (const std::overflow_error& error) {
  printf("refused %s\n", error.what());
} catch (const std::exception& error) {
  printf("error %s\n", error.what());
}

// The copies share buffers and take turns in a shuffled order, so that neither placement in memory
// nor a drifting clock favours one.
void time_copies(const std::vector<CallOperator*>& copies, const std::string& problem) {
  Workspace workspace(problem);
  cudaEvent_t start, stop;
  must(cudaEventCreate(&start));
  must(cudaEventCreate(&stop));
  auto sample = [&](CallOperator* copy, int calls) {
    workspace.call(copy);  // Keeps the device busy while the timed calls are queued.
    must(cudaEventRecord(start));
    for (int call = 0; call < calls; ++call) workspace.call(copy);
    must(cudaEventRecord(stop));
    must(cudaEventSynchronize(stop));
    float milliseconds;
    must(cudaEventElapsedTime(&milliseconds, start, stop));
    return milliseconds / calls;
  };

  for (CallOperator* copy : copies) sample(copy, 50);
  const int calls = std::ceil(kSampleMilliseconds / sample(copies[0], 10));
  std::vector<size_t> order(copies.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random;
  for (int round = 0; round < kRounds; ++round) {
    std::shuffle(order.begin(), order.end(), random);
    std::vector<float> times(copies.size());
    for (size_t k : order) times[k] = sample(copies[k], calls);
    for (float milliseconds : times) printf("%.6f ", milliseconds);
    putchar(round + 1 < kRounds ? ';' : '\n');
  }
  must(cudaEventDestroy(start));
  must(cudaEventDestroy(stop));
}

}  // namespace

int main(int argc, char** argv) try {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.at(0) == "card") {
    cudaDeviceProp card;
    must(cudaGetDeviceProperties(&card, 0));
    printf("%s, %.0f GiB, sm_%d%d, CUDA %d.%d\n", card.name, card.totalGlobalMem / 0x1p30,
           card.major, card.minor, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  } else if (args[0] == "check") {
    for (size_t k = 3; k < args.size(); ++k) {
      alarm(std::stoi(args[1]));  // A counter that wraps may never reach its bound.
      check(copy_named(args[2]), args[k]);
    }
  } else {
    std::vector<CallOperator*> copies;
    std::istringstream names(args.at(1));
    for (std::string name; std::getline(names, name, ',');) copies.push_back(copy_named(name));
    for (size_t k = 2; k < args.size(); ++k) time_copies(copies, args[k]);
  }
} catch (const OutOfMemory&) {
  fprintf(stderr, "not enough device memory\n");
  return 2;
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 2;
}
