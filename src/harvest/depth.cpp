#include "circledet/depth.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <Eigen/Geometry>

#include "harvest/sphere_fit.hpp"

namespace circledet {
namespace {

std::string describe(cv::Size size) {
    return std::to_string(size.width) + " x " + std::to_string(size.height);
}

/// The ray through a point in continuous pixels, with z = 1.
Eigen::Vector3d ray(const Intrinsics& camera, double x, double y) {
    const Eigen::Vector2d seen((x - 0.5 - camera.cx) / camera.fx, (y - 0.5 - camera.cy) / camera.fy);
    const auto& [k1, k2, p1, p2, k3, k4, k5, k6] = camera.distortion;
    // Distortion has no closed inverse, and is undone by iteration.
    Eigen::Vector2d ideal = seen;
    for (int i = 0; i < 8; ++i) {
        const double r2 = ideal.squaredNorm();
        const double radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
        const double xy = 2 * ideal.x() * ideal.y();
        const Eigen::Vector2d tangential(p1 * xy + p2 * (r2 + 2 * ideal.x() * ideal.x()),
                                         p2 * xy + p1 * (r2 + 2 * ideal.y() * ideal.y()));
        ideal = (seen - tangential) / radial;
    }
    return ideal.homogeneous();
}

/// Off the axis a sphere's image is an ellipse that looks larger; going by the rim's rays allows for that.
Cone cone_of(const Circle& circle, const Intrinsics& camera) {
    constexpr int count = 8;
    Eigen::Matrix<double, 3, count> rim;
    for (int i = 0; i < count; ++i) {
        const double angle = 2 * std::numbers::pi * i / count;
        rim.col(i) = ray(camera, circle.x + circle.radius * std::cos(angle),
                         circle.y + circle.radius * std::sin(angle))
                         .normalized();
    }
    Cone cone{rim.rowwise().sum().normalized(), 0};
    for (int i = 0; i < count; ++i) cone.sine += cone.axis.cross(rim.col(i)).norm() / count;
    return cone;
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
    if (camera.width > 0 && cv::Size(camera.width, camera.height) != photo) {
        throw Error("the intrinsics are for " + describe({camera.width, camera.height}) +
                    ", but the photo is " + describe(photo));
    }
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
    if (!(circle.radius > 0 && std::abs(circle.x) + std::abs(circle.y) + circle.radius < 1e6))
        return std::nullopt;
    // About a thousand points are enough, whatever the fruit's size.
    const double reach = 1.1 * circle.radius;
    const int step = std::max(1, cvRound(reach / 18));
    std::vector<Eigen::Vector3d> points;
    for (int y = cvFloor(circle.y - reach); y < circle.y + reach; y += step) {
        for (int x = cvFloor(circle.x - reach); x < circle.x + reach; x += step) {
            const double z = depth_at(x, y);
            if (z > 0 && std::hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) <= reach)
                points.emplace_back(z * ray(camera_, x + 0.5, y + 0.5));
        }
    }
    const std::optional<Ball> ball = fit_ball(points, cone_of(circle, camera_));
    if (!ball) return std::nullopt;
    return Sphere{{ball->centre.x(), ball->centre.y(), ball->centre.z()}, 2 * ball->radius};
}

}  // namespace circledet
