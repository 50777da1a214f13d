#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

namespace audio {

constexpr double kHalf = 0.5;

void attenuate(at::ScalarType dtype, void* sample) {
  AT_DISPATCH_V2(dtype, "attenuate", AT_WRAP([&] {
    auto* value = static_cast<scalar_t*>(sample);
    *value = static_cast<scalar_t>(static_cast<double>(*value) * kHalf);
  }), AT_EXPAND(AT_FLOATING_TYPES), at::kHalf);
}

void mute(at::ScalarType dtype, void* sample) {
  AT_DISPATCH_V2(dtype, "mute", AT_WRAP([&] {
    *static_cast<scalar_t*>(sample) = scalar_t(0.0f);
  }), at::kHalf, at::kBFloat16);
}

} // namespace audio
