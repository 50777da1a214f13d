#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

int total_width(at::ScalarType dtype) {
  int total = 0;
  AT_DISPATCH_V2(
      dtype, "width_0", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES));
  AT_DISPATCH_V2(
      dtype, "width_1", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_2", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), at::kBool, at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_3", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), at::kBool, at::kHalf, at::kBFloat16);
  AT_DISPATCH_V2(
      dtype, "width_4", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf);
  AT_DISPATCH_V2(
      dtype, "width_5", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf, at::kFloat8_e5m2);
  AT_DISPATCH_V2(
      dtype, "width_6", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_ALL_TYPES));
  AT_DISPATCH_V2(
      dtype, "width_7", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_ALL_TYPES), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_8", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_ALL_TYPES), at::kBool, at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_9", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES), at::kBool, at::kHalf, at::kBFloat16);
  AT_DISPATCH_V2(
      dtype, "width_10", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_INTEGRAL_TYPES));
  AT_DISPATCH_V2(
      dtype, "width_11", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_INTEGRAL_TYPES), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_12", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_COMPLEX_TYPES));
  AT_DISPATCH_V2(
      dtype, "width_13", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_14", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_15", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX));
  AT_DISPATCH_V2(
      dtype, "width_16", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_17", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_18", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16);
  AT_DISPATCH_V2(
      dtype, "width_19", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf);
  AT_DISPATCH_V2(
      dtype, "width_20", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf, at::kFloat8_e5m2);
  AT_DISPATCH_V2(
      dtype, "width_21", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf, at::kFloat8_e5m2,
      at::kFloat8_e4m3fn);
  AT_DISPATCH_V2(
      dtype, "width_22", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf, at::kFloat8_e5m2,
      at::kFloat8_e4m3fn, at::kUInt16);
  AT_DISPATCH_V2(
      dtype, "width_23", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_ALL_TYPES_AND_COMPLEX), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf, at::kFloat8_e5m2,
      at::kFloat8_e4m3fn, at::kUInt16, at::kUInt32);
  AT_DISPATCH_V2(
      dtype, "width_24", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES));
  AT_DISPATCH_V2(
      dtype, "width_25", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool);
  AT_DISPATCH_V2(
      dtype, "width_26", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_27", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf, at::kBFloat16);
  AT_DISPATCH_V2(
      dtype, "width_28", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf, at::kBFloat16, at::kComplexHalf);
  AT_DISPATCH_V2(
      dtype, "width_29", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf, at::kBFloat16,
      at::kComplexHalf, at::kFloat8_e5m2);
  AT_DISPATCH_V2(
      dtype, "width_30", AT_WRAP([&] { total += sizeof(scalar_t); }),
      AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES), at::kBool, at::kHalf, at::kBFloat16,
      at::kComplexHalf, at::kFloat8_e5m2, at::kFloat8_e4m3fn);
  AT_DISPATCH_V2(
      dtype, "width_31", AT_WRAP([&] { total += sizeof(scalar_t); }), AT_EXPAND(AT_FLOATING_TYPES), at::kHalf);
  AT_DISPATCH_V2(
      dtype, "width_32", AT_WRAP([&] { total += sizeof(scalar_t); }), at::kHalf, at::kBFloat16);
  AT_DISPATCH_V2(
      dtype, "width_33", AT_WRAP([&] { total += sizeof(scalar_t); }),
      at::kBits1x8, at::kBits2x4, at::kBits4x2, at::kBits8, at::kBits16);
  return total;
}
