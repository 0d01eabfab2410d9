#include "circledet/marker.hpp"

#include <cmath>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "detect/network_input.hpp"
#include "harvest/marker_pattern.hpp"
#include "harvest/marker_search.hpp"

namespace circledet {
namespace {

constexpr double most_error = 0.03;
/// The sine of the tilt, about 12°, from which the marker tells the focal length.
constexpr double telling_tilt = 0.2;

void require_positive(double value, const char* what) {
    if (!std::isfinite(value) || value <= 0)
        throw Error(fmt::format("{} must be above 0, but is {}", what, value));
}

}  // namespace

std::optional<MarkerPlane> MarkerPlane::find(const cv::Mat& image, const MarkerOptions& options) {
    check_image(image);
    require_positive(options.size_mm, "the marker's size");
    require_positive(options.focal_px.value_or(1), "the focal length");
    cv::Mat grey = image;
    if (image.channels() > 1) cv::cvtColor(image, grey, cv::COLOR_BGR2GRAY);
    const std::optional<MarkerView> view = search_marker(grey);
    if (!view) return std::nullopt;

    MarkerPlane plane;
    plane.to_image_ = view->to_image;
    plane.axis_ = cv::Point2d(image.cols, image.rows) / 2;
    // About the axis, the map is diag(f, f, 1) [r1 r2 t] / z. The upper left 2 x 2 of a rotation has the
    // singular values 1 and cos(tilt), so those of the map give f / z, although f is unknown.
    const cv::Matx33d centred =
        cv::Matx33d(1, 0, -plane.axis_.x, 0, 1, -plane.axis_.y, 0, 0, 1) * view->to_image;
    cv::Vec2d singular;
    cv::SVD::compute(centred.get_minor<2, 2>(0, 0), singular);
    plane.px_per_mm_ = singular[0] * marker_cells / options.size_mm;
    // The last row of the inverse gives z of the middle over z of a pixel's place in the plane.
    const cv::Matx33d to_cells = view->to_image.inv();
    plane.slope_ = {to_cells(2, 0), to_cells(2, 1)};
    plane.slope_covariance_ = view->slope_covariance;

    plane.focal_px_ = options.focal_px;
    const double sine = std::sqrt(1 - std::pow(singular[1] / singular[0], 2));
    const double focal = singular[0] * sine / std::hypot(centred(2, 0), centred(2, 1));
    // No plain lens is wider than a view of 110°.
    if (!plane.focal_px_ && sine >= telling_tilt && focal > 0.7 * cv::norm(plane.axis_))
        plane.focal_px_ = focal;
    return plane;
}

std::optional<double> MarkerPlane::diameter_mm(const Circle& circle) const {
    const cv::Point2d centre(circle.x, circle.y);
    const cv::Vec2d away = centre - mapped(to_image_, {});
    const double nearness = 1 + slope_.dot(away);
    if (!(std::sqrt(away.dot(slope_covariance_ * away)) < most_error * nearness)) return std::nullopt;
    double radius = circle.radius;
    if (focal_px_) {
        // Off the axis a ball's outline is longer by the secant of its angle, and its circle by half of that.
        radius /= (1 + std::hypot(1, cv::norm(centre - axis_) / *focal_px_)) / 2;
        // The outline is nearer than the centre.
        radius /= std::hypot(1, radius / *focal_px_);
    }
    return 2 * radius / (px_per_mm_ * nearness);
}

std::array<cv::Point2d, 4> MarkerPlane::corners() const {
    constexpr double half = marker_cells / 2.0;
    return {mapped(to_image_, {-half, -half}), mapped(to_image_, {half, -half}),
            mapped(to_image_, {half, half}), mapped(to_image_, {-half, half})};
}

}  // namespace circledet
