#pragma once

#include "circledet/geometry.hpp"
#include "data/json.hpp"

namespace circledet {

/// The bounds of a COCO run-length mask, whose counts are a list or a packed string. Never builds the mask.
Box rle_bounds(const Json& mask);

}  // namespace circledet
