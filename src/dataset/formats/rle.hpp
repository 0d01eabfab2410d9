#pragma once

#include "base/json.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

/// The bounds of a COCO run-length mask, whose counts are a list or a packed string. Never builds the mask.
Box rle_bounds(const Json& mask);

}  // namespace circledet
