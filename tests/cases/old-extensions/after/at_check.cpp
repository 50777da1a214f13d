#include <c10/util/Exception.h>

#define NEED_POSITIVE(n) TORCH_CHECK((n) > 0, #n " is not positive")

int tiles(int extent, int tile) {
  NEED_POSITIVE(tile);
  TORCH_CHECK(extent >= tile, "extent ", extent, " is below one tile");
  if (extent % tile) TORCH_WARN("the last tile is dropped");
  return extent / tile;
}
