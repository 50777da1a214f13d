#pragma once

#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

template <typename T, typename Op>
__global__ void map_kernel(T* cells, Op op) {
  cells[threadIdx.x] = op(cells[threadIdx.x]);
}

template <typename Op>
void map_cells(at::ScalarType dtype, void* cells, int count, Op op) {
  AT_DISPATCH_V2(dtype, "map_cells", AT_WRAP(([&] {
    map_kernel<scalar_t, Op><<<1, count>>>(static_cast<scalar_t*>(cells), op);
  })), AT_EXPAND(AT_ALL_TYPES));
}
