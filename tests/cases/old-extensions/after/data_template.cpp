#include <ATen/core/Tensor.h>

float head(const at::Tensor& row) { return row.data_ptr<float>()[0]; }

template <typename T, typename Holder>
T* start(const Holder& holder) { return holder.template data<T>(); }

int* labels(const at::Tensor& column) { return start<int>(column); }
