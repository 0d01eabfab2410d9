#pragma once

#include <opencv2/core/mat.hpp>

namespace circledet {

/// Grey or BGR pixels of any depth, with or without alpha, as 8-bit BGR.
///
/// Cameras put 10, 12 or 14 bits in a 16-bit file and do not say so. White is therefore the top of the
/// narrowest such range that holds every value, or 1 for floats that stay near it.
cv::Mat to_8_bit_bgr(cv::Mat pixels);

}  // namespace circledet
