#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

#define ON_REALS(DTYPE, ...)    \
  AT_DISPATCH_V2(               \
      DTYPE, "on_reals", AT_WRAP(__VA_ARGS__), AT_EXPAND(AT_FLOATING_TYPES))

void measure_real(at::ScalarType dtype, int& width) {
  ON_REALS(dtype, [&] { width = sizeof(scalar_t); });
}

void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2(dtype, "measure", AT_WRAP([&] {
    width = sizeof(scalar_t);
  }), AT_EXPAND(AT_ALL_TYPES), at::kHalf);
}
