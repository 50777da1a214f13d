#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

int cost(at::ScalarType input, at::ScalarType output) {
  int units = 0;
  AT_DISPATCH_SWITCH(
      input,
      "cost",
      AT_DISPATCH_CASE(at::kBool, [&] { units = 1; })
      AT_DISPATCH_CASE_FLOATING_TYPES_AND(at::kHalf, [&] {
        AT_DISPATCH_V2(output, "cost_out", AT_WRAP([&] { units = sizeof(scalar_t); }), AT_EXPAND(AT_INTEGRAL_TYPES));
      }));
  return units;
}
