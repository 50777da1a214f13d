#include <ATen/core/Tensor.h>
#include <ATen/ops/zeros.h>

at::Tensor totals_for(const at::Tensor& votes) { return at::zeros({8}, votes.options().device(votes.device().type())); }
