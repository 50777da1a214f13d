#include <ATen/Dispatch.h>
#include <ATen/core/Tensor.h>

#define BY_PRECISION(FN, KIND) \
  (::detail::scalar_type(KIND) == at::kDouble ? FN<double>() : FN<float>())

template <typename T>
int width() { return sizeof(T); }

int width_of(const at::Tensor& poses) {
  return BY_PRECISION(width, poses.scalar_type());
}
