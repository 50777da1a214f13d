#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

void fill_ones(at::ScalarType dtype, void* buffer, int count) {
  AT_DISPATCH_V2(dtype, "fill_ones", AT_WRAP([&] {
    auto* cells = static_cast<scalar_t*>(buffer);
    _Pragma("omp parallel for schedule(static, 64)")
    for (int i = 0; i < count; ++i) {
      cells[i] = 1;
    }
  }), AT_EXPAND(AT_FLOATING_TYPES));
}
