#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

// This target has no double-precision unit.
#undef AT_DISPATCH_FLOATING_TYPES
#define AT_DISPATCH_FLOATING_TYPES(DTYPE, LABEL, ...) \
  [&] {                                               \
    TORCH_CHECK(DTYPE == at::kFloat, LABEL);          \
    using scalar_t = float;                           \
    return __VA_ARGS__();                             \
  }()

void widths(at::ScalarType real, at::ScalarType whole, int* out) {
  AT_DISPATCH_FLOATING_TYPES(real, "real", [&] { out[0] = sizeof(scalar_t); });
  AT_DISPATCH_V2(whole, "whole", AT_WRAP([&] { out[1] = sizeof(scalar_t); }), AT_EXPAND(AT_INTEGRAL_TYPES));
}
