#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename Source, typename Weight, typename Target>
void mix_into();

void mix(at::ScalarType source, at::ScalarType weight, at::ScalarType target) {
  AT_DISPATCH_V2(source, "mix_source", AT_WRAP([&] {
    using source_t = scalar_t;
    AT_DISPATCH_V2(weight, "mix_weight", AT_WRAP([&] {
      using weight_t = scalar_t;
      AT_DISPATCH_V2(target, "mix_target", AT_WRAP([&] {
        mix_into<source_t, weight_t, scalar_t>();
      }), AT_EXPAND(AT_COMPLEX_TYPES));
    }), AT_EXPAND(AT_FLOATING_TYPES), at::kBFloat16);
  }), AT_EXPAND(AT_INTEGRAL_TYPES));
}
