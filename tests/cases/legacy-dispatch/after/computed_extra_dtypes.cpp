#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

#define MASK_DTYPE at::kBool

template <at::ScalarType Extra, typename Storage>
void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2(
      dtype, "measure",
      AT_WRAP([&] { width = sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), Extra, c10::CppTypeToScalarType<Storage>::value, MASK_DTYPE);
}

template void measure<at::kHalf, int16_t>(at::ScalarType, int&);
