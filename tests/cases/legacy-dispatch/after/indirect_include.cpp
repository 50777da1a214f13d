#define TORCH_ASSERT_ONLY_METHOD_OPERATORS
#include <ATen/Dispatch_v2.h>
#include <ATen/native/LossMulti.h>

void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2(dtype, "measure", AT_WRAP([&] {
    width = sizeof(scalar_t);
  }), AT_EXPAND(AT_ALL_TYPES), at::kHalf);
}

namespace checks {
#include <assert.h>
}
