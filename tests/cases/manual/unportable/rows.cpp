#include <ATen/ATen.h>
#include <torch/library.h>

at::Tensor distinct(const at::Tensor& x) {
  return std::get<0>(at::_unique(x));
}

TORCH_LIBRARY(rows, m) {
  m.def("distinct", &distinct);
}
