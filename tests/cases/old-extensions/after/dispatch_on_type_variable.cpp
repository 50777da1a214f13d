#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/core/Tensor.h>

at::Tensor widen(const at::Tensor& grid, int64_t& item_bytes) {
  const auto& kind = grid.type();
  AT_DISPATCH_V2(kind.scalarType(), "widen", AT_WRAP([&] { item_bytes = sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES));
  return grid.new_zeros({2 * grid.numel()}, kind);
}
