#pragma once

#include <array>
#include <optional>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

struct MarkerOptions {
    double size_mm = 0;  ///< The side of the black square, as printed.
    /// The lens's focal length in the image's pixels. Towards the edge of a wide view a fruit looks larger,
    /// and this allows for it. Without it, it is worked out from a marker that is tilted enough.
    std::optional<double> focal_px;
};

/// The plane in which a photo shows the marker of write_marker_page(), which is number 39 of ArUco's 4X4_50.
class CIRCLEDET_API MarkerPlane {
public:
    /// Searches an 8-bit image of 1, 3 or 4 channels. Returns nothing unless the whole marker shows.
    static std::optional<MarkerPlane> find(const cv::Mat& image, const MarkerOptions& options);

    /// The diameter of a ball that has this circle in the image, and its centre in the plane. Returns nothing
    /// if the plane does not reach there, or the marker is too small and far from it to tell within 3%.
    [[nodiscard]] std::optional<double> diameter_mm(const Circle& circle) const;

    /// Of the black square, from its top left as printed.
    [[nodiscard]] std::array<cv::Point2d, 4> corners() const;

private:
    MarkerPlane() = default;

    cv::Matx33d to_image_;  ///< From cells, about the marker's middle.
    cv::Point2d axis_;      ///< Where the optical axis is taken to be.
    double px_per_mm_ = 0;  ///< At the depth of the marker's middle.
    cv::Vec2d slope_;       ///< How that grows, as a share, for each pixel from the marker's middle.
    cv::Matx22d slope_covariance_;
    std::optional<double> focal_px_;
};

}  // namespace circledet
