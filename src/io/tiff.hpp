#pragma once

#include <optional>
#include <string_view>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// The stored pixels of a TIFF as 8-bit BGR. Throws Error for damage, which OpenCV passes over at that depth.
/// Returns nothing for deeper grey or RGB, whose range is not known until all its values are.
std::optional<cv::Mat> decode_plain_tiff(std::string_view bytes);

}  // namespace circledet
