#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2(dtype, "measure", AT_WRAP([&] { width = sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES));
}
