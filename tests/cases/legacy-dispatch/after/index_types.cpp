#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

using index_t = int64_t;

template <typename Value, typename Index>
void pick_rows();

void values_first(at::ScalarType values, at::ScalarType rows) {
  AT_DISPATCH_V2(values, "values_first", AT_WRAP([&] {
    AT_DISPATCH_INDEX_TYPES(rows, "values_first_rows", [&] {
      pick_rows<scalar_t, index_t>();
    });
  }), AT_EXPAND(AT_FLOATING_TYPES));
}

void rows_first(at::ScalarType values, at::ScalarType rows) {
  AT_DISPATCH_INDEX_TYPES(rows, "rows_first", [&] {
    AT_DISPATCH_V2(values, "rows_first_values", AT_WRAP([&] {
      pick_rows<scalar_t, index_t>();
    }), AT_EXPAND(AT_FLOATING_TYPES));
  });
}
