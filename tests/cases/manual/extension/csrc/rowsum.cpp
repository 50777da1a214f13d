#include <torch/extension.h>

at::Tensor rowsum(at::Tensor x) {
  AT_CHECK(x.dim() == 2 && x.is_contiguous(), "x must be a contiguous matrix");
  auto out = at::empty({x.size(0)}, x.options());
  AT_DISPATCH_FLOATING_TYPES(x.type(), "rowsum", [&] {
    const scalar_t* in = x.data_ptr<scalar_t>();
    for (int64_t row = 0; row < x.size(0); ++row) {
      scalar_t total = 0;
      for (int64_t i = 0; i < x.size(1); ++i) total += *in++;
      out.data_ptr<scalar_t>()[row] = total;
    }
  });
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("rowsum", &rowsum);
}
