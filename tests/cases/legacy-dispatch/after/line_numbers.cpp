#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

void trace(const char* file, int line, int id);

void checked(at::ScalarType dtype, size_t limit) {
  AT_DISPATCH_V2(
      dtype,
      "checked",
      AT_WRAP([&] {
        trace(__FILE__, __LINE__, __COUNTER__);
        TORCH_CHECK(sizeof(scalar_t) <= limit, "element wider than ", limit);
      }),
      AT_EXPAND(AT_ALL_TYPES),
      at::kHalf,
      at::kBFloat16);
}
