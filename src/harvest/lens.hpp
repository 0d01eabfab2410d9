#pragma once

#include <optional>

#include "circledet/depth.hpp"
#include "harvest/sphere_fit.hpp"

namespace circledet {

/// The ray through a point in continuous pixels, with z = 1.
std::optional<Eigen::Vector3d> ray(const Intrinsics& camera, double x, double y);

/// Off the axis a sphere's image is an ellipse that looks larger; going by the rim's rays allows for that.
std::optional<Cone> cone_of(const Circle& circle, const Intrinsics& camera);

}  // namespace circledet
