#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

namespace at::native {

void clear_buffer(ScalarType dtype, void* buffer, int64_t count) {
  AT_DISPATCH_V2(
      dtype,
      "clear_buffer",
      AT_WRAP([&]() {
        auto* cells = static_cast<scalar_t*>(buffer);
        for (int64_t i = 0; i < count; ++i) {
          cells[i] = scalar_t(0);
        }
      }),
      AT_EXPAND(AT_ALL_TYPES),
      kHalf,
      ScalarType::BFloat16,
      kBool);
}

} // namespace at::native
