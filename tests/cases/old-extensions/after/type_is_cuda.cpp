#include <ATen/core/Tensor.h>

bool on_gpu(const at::Tensor& weights) { return weights.is_cuda(); }
