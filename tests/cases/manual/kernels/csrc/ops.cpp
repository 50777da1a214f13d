#include <ATen/ATen.h>

void fill_(at::Tensor& x, double value) {
  AT_DISPATCH_ALL_TYPES_AND2(
      at::kHalf, // storage only
      at::kBool,
      x.scalar_type(),
      "fill",
      [&] {
        std::fill_n(x.data_ptr<scalar_t>(), x.numel(), scalar_t(value));
      });
}

double total(const at::Tensor& x) {
  return AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "total", [&] {
    scalar_t sum = 0;
    for (int64_t i = 0; i < x.numel(); ++i) sum += x.data_ptr<scalar_t>()[i];
    return double(sum);
  });
}
