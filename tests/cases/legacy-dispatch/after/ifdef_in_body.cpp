#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename T, int Lanes>
void sweep_with();

void sweep(at::ScalarType dtype) {
  AT_DISPATCH_V2(dtype, "sweep", AT_WRAP([&] {
#if defined(SWEEP_WIDE) && (SWEEP_WIDE > 0)
    sweep_with<scalar_t, 16>();
#else
    sweep_with<scalar_t, 4>();
#endif
  }), AT_EXPAND(AT_FLOATING_TYPES));
}
