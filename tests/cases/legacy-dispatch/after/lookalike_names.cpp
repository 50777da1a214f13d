#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

#define AT_DISPATCH_EDGE_MODES(WRAP, ...) \
  [&] {                                   \
    const bool wraps = WRAP;              \
    return __VA_ARGS__();                 \
  }()
#define MY_AT_DISPATCH_ALL_TYPES(DTYPE, LABEL, ...) __VA_ARGS__()

void AT_DISPATCH_ALL_TYPES_AND2_(at::ScalarType, const char*, int);

void pad(at::ScalarType dtype, bool wrap, int& width) {
  AT_DISPATCH_ALL_TYPES_AND2_(dtype, "pad", 0);
  MY_AT_DISPATCH_ALL_TYPES(dtype, "pad", [&] { width = 0; });
  AT_DISPATCH_EDGE_MODES(wrap, [&] {
    AT_DISPATCH_V2(dtype, "pad", AT_WRAP([&] { width = wraps ? sizeof(scalar_t) : 0; }), AT_EXPAND(AT_ALL_TYPES));
  });
}
