#pragma once

#include <optional>

#include <opencv2/core/mat.hpp>

namespace circledet {

/// Where the marker lies in an image.
struct MarkerView {
    cv::Matx33d
        to_image;  ///< From cells, about the marker's middle, to continuous pixels. Its last entry is 1.
    /// Of the first two entries in the last row of the inverse, for pixels counted from the marker's middle.
    cv::Matx22d slope_covariance;
};

cv::Point2d mapped(const cv::Matx33d& homography, cv::Point2d point);

/// Finds the marker, also in a mirrored image, and fits it to all its edges. Of several, it takes a large
/// one.
std::optional<MarkerView> search_marker(const cv::Mat1b& grey);

}  // namespace circledet
