#include <THC/THCDeviceUtils.cuh>
#include <ATen/ceil_div.h>

__global__ void count_words(int bits, int* words) { *words = at::ceil_div(bits, 32); }

long blocks_for(long items) { return at::ceil_div(items, 128L); }
