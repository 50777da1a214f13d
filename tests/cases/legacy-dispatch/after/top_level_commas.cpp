#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <array>
#include <utility>

void corners(at::ScalarType dtype, int low, int high, double* out) {
  AT_DISPATCH_V2(dtype, "corners", AT_WRAP([low, high, out] {
    int first = low, second = high;
    std::pair<scalar_t, scalar_t> span{scalar_t(first), scalar_t(second)};
    std::array<scalar_t, 2> both = {span.first, span.second};
    out[0] = static_cast<double>(both[0]), out[1] = static_cast<double>(both[1]);
  }), AT_EXPAND(AT_ALL_TYPES), at::kHalf);
}
