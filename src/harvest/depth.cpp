#include "circledet/depth.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/statistics.hpp"
#include "harvest/lens.hpp"

namespace circledet {
namespace {

std::string describe(cv::Size size) {
    return std::to_string(size.width) + " x " + std::to_string(size.height);
}

/// Throws Error for a calibration of another camera or resolution, or in other units than pixels.
void check_fit(const Intrinsics& camera, cv::Size photo) {
    const auto differs = [](int stated, int side) { return stated > 0 && stated != side; };
    if (differs(camera.width, photo.width) || differs(camera.height, photo.height)) {
        throw Error("the intrinsics are for " + describe({camera.width, camera.height}) +
                    ", but the photo is " + describe(photo));
    }
    // Lenses are centred to a few percent, and the usual sizes of a camera differ by more. Only a stated size
    // vouches for a photo that was cropped off centre.
    const double slack = camera.width > 0 && camera.height > 0 ? 0.45 : 0.1;
    if (!(std::abs((camera.cx + 0.5) / photo.width - 0.5) <= slack &&
          std::abs((camera.cy + 0.5) / photo.height - 0.5) <= slack)) {
        throw Error(fmt::format(
            "the intrinsics do not fit a photo of {}: their principal point ({:g}, {:g}) is far from "
            "its centre; give those of this resolution, with their width and height",
            describe(photo), camera.cx, camera.cy));
    }
    if (std::min(camera.fx, camera.fy) < std::max(photo.width, photo.height) / 12.0) {
        throw Error(
            fmt::format("the intrinsics do not fit a photo of {}: the focal length, {:g}, must be in pixels",
                        describe(photo), std::min(camera.fx, camera.fy)));
    }
}

bool is_sane(const Circle& circle) {
    return circle.radius > 0 && std::abs(circle.x) + std::abs(circle.y) + circle.radius < 1e6;
}

}  // namespace

DepthImage::DepthImage(cv::Mat depth, double mm_per_unit, const Intrinsics& camera, cv::Size photo)
    : depth_(std::move(depth)), mm_per_unit_(mm_per_unit), camera_(camera) {
    if (depth_.type() != CV_16UC1 && depth_.type() != CV_32FC1)
        throw Error("depth must have one channel of 16-bit or float values");
    if (!(mm_per_unit > 0 && camera.fx > 0 && camera.fy > 0))
        throw Error("the depth's scale and the focal lengths must be above 0");
    if (depth_.size() != photo) {
        throw Error("the depth is " + describe(depth_.size()) + " and the photo " + describe(photo) +
                    "; depth must be aligned to colour");
    }
    check_fit(camera, photo);
    std::vector<double> readings;
    const int step = std::max(1, depth_.cols / 128);
    for (int y = 0; y < depth_.rows; y += step) {
        for (int x = 0; x < depth_.cols; x += step) readings.push_back(depth_at(x, y));
    }
    std::erase(readings, 0);
    if (readings.empty()) return;
    const auto median = readings.begin() + std::ssize(readings) / 2;
    std::ranges::nth_element(readings, median);
    if (*median < 100 || *median > 10'000) {
        throw Error("the median depth is " + std::to_string(*median / 1000) +
                    " m, outside 0.1 to 10 m; check the depth's scale");
    }
}

double DepthImage::depth_at(int x, int y) const {
    if (x < 0 || y < 0 || x >= depth_.cols || y >= depth_.rows) return 0;
    const double value = depth_.depth() == CV_16U ? static_cast<double>(depth_.at<std::uint16_t>(y, x))
                                                  : depth_.at<float>(y, x);
    return std::isfinite(value) && value > 0 ? value * mm_per_unit_ : 0;
}

std::optional<Sphere> DepthImage::locate(const Circle& circle) const {
    if (!is_sane(circle)) return std::nullopt;
    // About a thousand points are enough, whatever the fruit's size.
    const double reach = 1.1 * circle.radius;
    const int step = std::max(1, cvRound(reach / 18));
    Readings seen;
    for (int y = cvFloor(circle.y - reach); y < circle.y + reach; y += step) {
        for (int x = cvFloor(circle.x - reach); x < circle.x + reach; x += step) {
            if (std::hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) > reach) continue;
            const std::optional<Eigen::Vector3d> along = ray(camera_, x + 0.5, y + 0.5);
            if (!along) continue;
            if (const double z = depth_at(x, y); z > 0) {
                seen.points.emplace_back(z * *along);
            } else {
                (cv::Rect({}, depth_.size()).contains(cv::Point(x, y)) ? seen.holes : seen.outside)
                    .push_back(*along);
            }
        }
    }
    const std::optional<Cone> cone = cone_of(circle, camera_);
    const std::optional<Ball> ball = cone ? fit_ball(seen.points, *cone) : std::nullopt;
    if (!ball) return std::nullopt;
    const auto [visible, confidence] = clearness(*ball, *cone, seen);
    return Sphere{
        {ball->centre.x(), ball->centre.y(), ball->centre.z()}, 2 * ball->radius, visible, confidence};
}

std::optional<double> DepthImage::least_depth_mm(const Circle& circle) const {
    // The middle of the circle shows the fruit or what hides it, and little of what is behind.
    constexpr int steps = 6;
    if (!is_sane(circle)) return std::nullopt;
    std::vector<double> readings;
    for (int row = -steps; row <= steps; ++row) {
        for (int column = -steps; column <= steps; ++column) {
            if (row * row + column * column > steps * steps) continue;
            const double spacing = 0.6 * circle.radius / steps;
            readings.push_back(
                depth_at(cvFloor(circle.x + column * spacing), cvFloor(circle.y + row * spacing)));
        }
    }
    const std::size_t all = readings.size();
    std::erase(readings, 0);
    if (5 * readings.size() < all) return std::nullopt;
    return quantile(readings, 0.5);
}

std::optional<double> DepthImage::depth_for_size_mm(const Circle& circle, double diameter_mm) const {
    const std::optional<Cone> cone = is_sane(circle) ? cone_of(circle, camera_) : std::nullopt;
    return cone ? std::optional(diameter_mm / 2 / cone->sine * cone->axis.z()) : std::nullopt;
}

}  // namespace circledet
