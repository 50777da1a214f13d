#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename T, bool Upper>
void mask_triangle();

template <typename T>
struct Reset {
  void operator()() const;
};

#define MASK_BODY(UPPER) [&] { mask_triangle<scalar_t, UPPER>(); }

void mask(at::ScalarType dtype) {
  AT_DISPATCH_V2(dtype, "upper", AT_WRAP(MASK_BODY(true)), AT_EXPAND(AT_FLOATING_TYPES));
  AT_DISPATCH_V2(dtype, "lower", AT_WRAP(mask_triangle<scalar_t, false>), AT_EXPAND(AT_FLOATING_TYPES));
  AT_DISPATCH_V2(dtype, "reset", AT_WRAP(Reset<scalar_t>{}), AT_EXPAND(AT_FLOATING_TYPES));
}
