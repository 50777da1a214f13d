#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/core/Tensor.h>

void measure(const at::Tensor& input, int& width) {
  AT_DISPATCH_V2(input.type(), "measure", AT_WRAP([&] { width = sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES));
}
