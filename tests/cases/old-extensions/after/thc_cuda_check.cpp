#include <cuda_runtime.h>
#include <c10/cuda/CUDAException.h>

void clear_counters(int* counters, size_t count) {
  C10_CUDA_CHECK(cudaMemset(counters, 0, count * sizeof(int)));
}
