#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2( // keep in step with the docs (table 2
      // the caller's dtype, not the result's
      dtype,
      /*name=*/"measure",
      AT_WRAP([&] {
        width = sizeof(scalar_t); // bytes :)
      }), // no trailing work
      AT_EXPAND(AT_ALL_TYPES),
      at::kHalf, // storage only, no arithmetic
      at::kBool /* masks, mostly */
  );
}
