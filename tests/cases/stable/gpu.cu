// The recipes that need CUDA or Python. The test ports this file, and compiles it with --verify.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/detail/IndexUtils.cuh>
#include <ATen/cuda/detail/KernelUtils.h>
#include <ATen/native/cuda/KernelUtils.cuh>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

using namespace at::cuda::detail;

template <typename scalar_t>
__global__ void add(torch::PackedTensorAccessor32<scalar_t, 1, torch::RestrictPtrTraits> x, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    const at::acc_type<scalar_t, true> value = x[i];
    gpuAtomicAdd(&x[0], static_cast<scalar_t>(value));
    atomicAdd(&x[1], x[i]);
  }
}

torch::Tensor run(torch::Tensor x, at::IntArrayRef sizes, at::ScalarType dtype, at::Device device) {
  const at::cuda::OptionalCUDAGuard guard(device_of(x));
  const c10::DeviceGuard other(device);
  const c10::cuda::CUDAGuard by_index(at::cuda::current_device());
  TORCH_CHECK(canUse32BitIndexMath(x), "too large: ", sizes);
  TORCH_WARN_ONCE("warps of ", at::cuda::getCurrentDeviceProperties()->warpSize);
  TORCH_WARN("cuBLAS: ", static_cast<void*>(at::cuda::getCurrentCUDABlasHandle()));
  void* memory = c10::cuda::CUDACachingAllocator::raw_alloc(16);
  at::cuda::CUDAStream stream = at::cuda::getCurrentCUDAStream(x.get_device());
  AT_CUDA_CHECK(cudaMemsetAsync(memory, 0, 16, stream.stream()));
  c10::cuda::CUDACachingAllocator::raw_delete(memory);
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "add", [&] {
    add<scalar_t><<<GET_BLOCKS(x.numel()), CUDA_NUM_THREADS, 0, stream>>>(
        x.packed_accessor32<scalar_t, 1, torch::RestrictPtrTraits>(), x.numel());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return torch::zeros(sizes, torch::dtype(dtype).device(device)).cuda();
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
