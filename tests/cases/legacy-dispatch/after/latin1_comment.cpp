#include <ATen/Dispatch.h>
#include <ATen/Dispatch_v2.h>

// Taille d'un élément, à l'octet près.
void measure(at::ScalarType dtype, int& width) {
  AT_DISPATCH_V2(dtype, "measure", AT_WRAP([&] {
    width = sizeof(scalar_t); // µ-optimisé
  }), AT_EXPAND(AT_ALL_TYPES), at::kHalf);
}
