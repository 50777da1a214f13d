#include <ATen/ATen.h>
#include <THC/THC.h>

void scale(const at::Tensor& x) {
  AT_CHECK(x.type().is_cuda(), "x must be on a GPU");
  AT_DISPATCH_FLOATING_TYPES(x.type(), "scale", [&] { launch(x.data<scalar_t>()); });
  THCudaCheck(cudaGetLastError());
}
