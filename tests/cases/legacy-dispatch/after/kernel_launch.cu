#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename T, int Step>
__global__ void stamp_kernel(T* cells, int count) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) * Step;
  if (i < count) {
    cells[i] = T(1.0f);
  }
}

void stamp(at::ScalarType dtype, void* cells, int count, cudaStream_t stream) {
  AT_DISPATCH_V2(
      dtype, "stamp", AT_WRAP([&] {
        stamp_kernel<scalar_t, 2>
            <<<(count + 255) / 256, 128, 0, stream>>>(static_cast<scalar_t*>(cells), count);
      }), AT_EXPAND(AT_FLOATING_TYPES), at::kHalf);
}
