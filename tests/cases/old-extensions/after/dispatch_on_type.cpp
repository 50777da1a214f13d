#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/core/Tensor.h>

double first_value(const at::Tensor& samples) {
  return AT_DISPATCH_V2(samples.scalar_type(), "first_value", AT_WRAP([&] {
    return static_cast<double>(samples.data_ptr<scalar_t>()[0]);
  }), AT_EXPAND(AT_FLOATING_TYPES));
}
