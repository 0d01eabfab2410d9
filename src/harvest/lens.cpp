#include "harvest/lens.hpp"

#include <cmath>
#include <numbers>

#include <Eigen/Geometry>

namespace circledet {
namespace {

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

}  // namespace

std::optional<Eigen::Vector3d> ray(const Intrinsics& camera, double x, double y) {
    const double down = (y - 0.5 - camera.cy) / camera.fy;
    const auto ideal = undistorted(camera, {(x - 0.5 - camera.cx - camera.skew * down) / camera.fx, down});
    if (!ideal) return std::nullopt;
    const double angle = ideal->norm();
    if (camera.lens == Lens::pinhole || angle == 0) return ideal->homogeneous();
    if (angle >= std::numbers::pi / 2) return std::nullopt;
    return (*ideal * std::tan(angle) / angle).homogeneous();
}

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

}  // namespace circledet
