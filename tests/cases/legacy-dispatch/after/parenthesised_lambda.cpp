#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename T, int Lanes>
void blur_rows(void* image, int rows);

void blur(at::ScalarType dtype, void* image, int rows) {
  AT_DISPATCH_V2(dtype, "blur", AT_WRAP(([&] {
                               blur_rows<scalar_t, 4>(image, rows);
                             })), AT_EXPAND(AT_FLOATING_TYPES));
}
