#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

#define FOR_MODEL_DTYPES(DTYPE, LABEL, ...) \
  AT_DISPATCH_V2(                           \
      DTYPE,                                \
      LABEL,                                \
      AT_WRAP(__VA_ARGS__),                 \
      AT_EXPAND(AT_FLOATING_TYPES),         \
      at::ScalarType::Half,                 \
      at::ScalarType::BFloat16)

template <typename From, typename To>
void recast();

void convert(at::ScalarType from, at::ScalarType to) {
  FOR_MODEL_DTYPES(from, "convert_from", [&] {
    using from_t = scalar_t;
    FOR_MODEL_DTYPES(to, "convert_to", [&] { recast<from_t, scalar_t>(); });
  });
}
