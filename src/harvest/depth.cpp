#include "circledet/depth.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <Eigen/Geometry>
#include <fmt/format.h>

#include "base/statistics.hpp"
#include "harvest/sphere_fit.hpp"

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

/// Where the lens puts a point. A fisheye's point is as far from the axis as its ray's angle, in radians.
Eigen::Vector2d distorted(const Intrinsics& camera, const Eigen::Vector2d& ideal) {
    const double r2 = ideal.squaredNorm();
    if (camera.lens == Lens::fisheye) {
        const auto& k = camera.distortion;
        return ideal * (1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3]))));
    }
    const auto& [k1, k2, p1, p2, k3, k4, k5, k6] = camera.distortion;
    const double radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    const double xy = 2 * ideal.x() * ideal.y();
    return radial * ideal + Eigen::Vector2d(p1 * xy + p2 * (r2 + 2 * ideal.x() * ideal.x()),
                                            p2 * xy + p1 * (r2 + 2 * ideal.y() * ideal.y()));
}

/// Distortion has no closed inverse, so this is Newton's method. Returns nothing beyond the place where the
/// polynomial folds back, which a calibration with no points in the corners can leave inside the image.
std::optional<Eigen::Vector2d> undistorted(const Intrinsics& camera, const Eigen::Vector2d& seen) {
    constexpr double nudge = 1e-6;
    Eigen::Vector2d ideal = seen;
    for (int i = 0; i < 20; ++i) {
        const Eigen::Vector2d reached = distorted(camera, ideal);
        if ((reached - seen).squaredNorm() < 1e-14) return ideal;
        Eigen::Matrix2d slope;
        for (int axis = 0; axis < 2; ++axis)
            slope.col(axis) =
                (distorted(camera, ideal + nudge * Eigen::Vector2d::Unit(axis)) - reached) / nudge;
        if (!(slope.determinant() > 0 && slope.trace() > 0)) break;
        ideal += slope.inverse() * (seen - reached);
    }
    return std::nullopt;
}

/// The ray through a point in continuous pixels, with z = 1.
std::optional<Eigen::Vector3d> ray(const Intrinsics& camera, double x, double y) {
    const double down = (y - 0.5 - camera.cy) / camera.fy;
    const auto ideal = undistorted(camera, {(x - 0.5 - camera.cx - camera.skew * down) / camera.fx, down});
    if (!ideal) return std::nullopt;
    const double angle = ideal->norm();
    if (camera.lens == Lens::pinhole || angle == 0) return ideal->homogeneous();
    if (angle >= std::numbers::pi / 2) return std::nullopt;
    return (*ideal * std::tan(angle) / angle).homogeneous();
}

/// Off the axis a sphere's image is an ellipse that looks larger; going by the rim's rays allows for that.
std::optional<Cone> cone_of(const Circle& circle, const Intrinsics& camera) {
    constexpr int count = 8;
    Eigen::Matrix<double, 3, count> rim;
    for (int i = 0; i < count; ++i) {
        const double angle = 2 * std::numbers::pi * i / count;
        const auto along = ray(camera, circle.x + circle.radius * std::cos(angle),
                               circle.y + circle.radius * std::sin(angle));
        if (!along) return std::nullopt;
        rim.col(i) = along->normalized();
    }
    Cone cone{rim.rowwise().sum().normalized(), 0};
    for (int i = 0; i < count; ++i) cone.sine += cone.axis.cross(rim.col(i)).norm() / count;
    return cone;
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
    std::vector<Eigen::Vector3d> points;
    for (int y = cvFloor(circle.y - reach); y < circle.y + reach; y += step) {
        for (int x = cvFloor(circle.x - reach); x < circle.x + reach; x += step) {
            const double z = depth_at(x, y);
            if (z == 0 || std::hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) > reach) continue;
            if (const auto along = ray(camera_, x + 0.5, y + 0.5)) points.emplace_back(z * *along);
        }
    }
    const std::optional<Cone> cone = cone_of(circle, camera_);
    const std::optional<Ball> ball = cone ? fit_ball(points, *cone) : std::nullopt;
    if (!ball) return std::nullopt;

    // Readings over the ball are on it, in front of it, or behind it where the fruit is not quite round.
    double on = 0;
    double hidden = 0;
    double over = 0;
    for (const Eigen::Vector3d& point : points) {
        const double along = point.normalized().dot(ball->centre);
        const double half_chord_squared =
            along * along + ball->radius * ball->radius - ball->centre.squaredNorm();
        if (half_chord_squared < 0) continue;
        const double behind_skin = (point.norm() - along + std::sqrt(half_chord_squared)) / ball->radius;
        over += 1;
        on += std::abs(behind_skin) < 0.3 ? 1 : 0;
        hidden += behind_skin < -0.3 ? 1 : 0;
    }
    return Sphere{{ball->centre.x(), ball->centre.y(), ball->centre.z()},
                  2 * ball->radius,
                  1 - ratio(hidden, over),
                  ratio(on, over)};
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

}  // namespace circledet
