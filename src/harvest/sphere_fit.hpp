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

/// What a grid of pixels around a circle holds.
struct Readings {
    std::vector<Eigen::Vector3d> points;
    std::vector<Eigen::Vector3d> holes;    ///< The directions of those with no depth.
    std::vector<Eigen::Vector3d> outside;  ///< And of those beyond the frame.
};

/// As in Sphere.
struct Clearness {
    double visible;
    double confidence;
};

Clearness clearness(const Ball& ball, const Cone& cone, const Readings& seen);

}  // namespace circledet
