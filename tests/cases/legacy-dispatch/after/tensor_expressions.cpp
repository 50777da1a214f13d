#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>
#include <ATen/core/Tensor.h>

#define OP_PREFIX "blend_"

void blend(const at::Tensor& left, const at::Tensor* right, int* out) {
  constexpr const char* label = "blend_pick";
  AT_DISPATCH_V2(
      c10::promoteTypes(left.scalar_type(), right->scalar_type()), OP_PREFIX "common",
      AT_WRAP([&] { out[0] = sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES));
  AT_DISPATCH_V2(
      left.dim() < right->dim() ? right->scalar_type() : left.scalar_type(), label,
      AT_WRAP([&] { out[1] = sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES));
  AT_DISPATCH_V2(left.scalar_type(), "blend_"
                                                 "device", AT_WRAP([&] {
    out[2] = left.device().type() == at::kCPU ? sizeof(scalar_t) : 0;
  }), AT_EXPAND(AT_FLOATING_TYPES));
}
