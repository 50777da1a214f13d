#include <c10/util/ArrayRef.h>

size_t rank(c10::IntArrayRef shape) { return shape.size(); }
