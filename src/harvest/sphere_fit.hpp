#pragma once

#include <optional>
#include <vector>

#include <Eigen/Core>

namespace circledet {

/// The directions in which a detected circle lies, seen from the camera.
struct Cone {
    Eigen::Vector3d axis;
    double sine;  ///< Of its half angle: a sphere's radius over its distance.
};

struct Ball {
    Eigen::Vector3d centre;
    double radius;
};

/// The sphere that best explains the points seen in and around a cone, if enough of them lie on one.
std::optional<Ball> fit_ball(const std::vector<Eigen::Vector3d>& points, const Cone& cone);

}  // namespace circledet
