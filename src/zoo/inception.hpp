#pragma once

#include <vector>

#include "zoo/builder.hpp"

namespace circledet {

/// Adds Inception v2 as TensorFlow's detectors have it, with ReLU6. Returns the blocks that SSD reads: 4c at
/// stride 16, and 5c at 32.
std::vector<int> inception_v2(NetworkBuilder& net);

}  // namespace circledet
