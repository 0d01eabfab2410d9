#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"
#include "circledet/geometry.hpp"

namespace circledet {

enum class Lens : std::uint8_t {
    pinhole,  ///< With radial and tangential distortion: OpenCV's model, ROS's plumb_bob, Brown-Conrady.
    fisheye,  ///< OpenCV's fisheye, ROS's equidistant, Kannala-Brandt.
};

/// A camera, as OpenCV and ROS calibrate it: there the centre of the top left pixel is (0, 0).
struct Intrinsics {
    double fx = 0;
    double fy = 0;
    double cx = 0;
    double cy = 0;
    int width = 0;  ///< Of the images that it was calibrated for; 0 if not known.
    int height = 0;
    /// A pinhole's k1, k2, p1, p2, k3, k4, k5 and k6, all zero for rectified images; or a fisheye's k1 to k4.
    std::array<double, 8> distortion{};
    Lens lens = Lens::pinhole;
    double skew = 0;  ///< The second number of the camera matrix.
};

/// A fruit in the colour camera's optical frame, in millimetres: x points right in the image, y down, and z
/// forward along the optical axis.
struct Sphere {
    std::array<double, 3> position_mm{};  ///< Of the centre, a radius behind the skin that the camera sees.
    double diameter_mm = 0;
    double visible = 1;  ///< The share of its outline's area that nothing hides, the frame's edge included.
    /// How sure the fit is, from 0 to 1. It is the share of the outline whose depth lies on the sphere,
    /// lessened where the sphere's size and the circle's disagree.
    double confidence = 1;
};

/// One depth image that is aligned to the colour image. Values are z, not range; 0 and NaN mean no reading.
class CIRCLEDET_API DepthImage {
public:
    /// `depth` is CV_16UC1 or CV_32FC1, and is not copied. `mm_per_unit` is 1 for the usual 16-bit
    /// millimetres, and 1000 for float metres. Throws Error if its size is not `photo`'s, if the
    /// calibration does not fit that size, or if its median is not between 0.1 and 10 m, which points to a
    /// wrong scale.
    DepthImage(cv::Mat depth, double mm_per_unit, const Intrinsics& camera, cv::Size photo);

    /// Fits a sphere to the depth in and around a detected circle. Leaves in front and holes do not move it.
    /// Returns nothing if too little of the fruit has depth.
    [[nodiscard]] std::optional<Sphere> locate(const Circle& circle) const;

    /// The median depth in the middle of a circle, for where no sphere fits: the fruit is there or behind.
    /// Returns nothing if hardly any of the circle has depth.
    [[nodiscard]] std::optional<double> least_depth_mm(const Circle& circle) const;

    /// The z at which a fruit of this diameter fills the circle. It takes no depth.
    [[nodiscard]] std::optional<double> depth_for_size_mm(const Circle& circle, double diameter_mm) const;

private:
    /// In millimetres; 0 for no reading, and outside the image.
    [[nodiscard]] double depth_at(int x, int y) const;

    cv::Mat depth_;
    double mm_per_unit_;
    Intrinsics camera_;
};

}  // namespace circledet
