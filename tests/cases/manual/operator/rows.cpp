#include <ATen/ATen.h>
#include <torch/library.h>

at::Tensor first(const at::Tensor& x) {
  TORCH_CHECK(x.dim() > 0, "x has no rows");
  return x.select(0, 0).clone();
}

TORCH_LIBRARY(rows, m) {
  m.def("first(Tensor x) -> Tensor", &first);
}
