#pragma once

#include <string_view>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// A JPEG's stored pixels as BGR, with its sides divided by `reduction`: 1, 2, 4 or 8. Throws Error if its
/// coded data is too short, too long or garbled, where OpenCV returns a spoilt picture.
cv::Mat decode_jpeg(std::string_view bytes, int reduction);

}  // namespace circledet
