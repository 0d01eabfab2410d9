#pragma once

#include <filesystem>

#include <opencv2/core/mat.hpp>

#include "circledet/depth.hpp"

namespace circledet {

/// Reads a camera's calibration: OpenCV's YAML, XML or JSON, ROS's camera_info as YAML, or JSON or YAML with
/// the keys fx, fy, cx and cy. Throws Error for any lens model or term of distortion that it cannot apply.
CIRCLEDET_API Intrinsics read_intrinsics(const std::filesystem::path& file);

/// Reads a 16-bit PNG of depth. Throws Error for any other kind of image.
CIRCLEDET_API cv::Mat read_depth(const std::filesystem::path& file);

}  // namespace circledet
