#pragma once

#include <vector>

#include "harvest/landmarks.hpp"
#include "harvest/motion.hpp"

namespace circledet {

/// Landmarks that move as one: the row, what is behind it, or a leaf that passes in front.
struct MovingLayer {
    Motion motion;  ///< What it suggests for fruit, which may hang nearer or further.
    double landmarks = 0;
};

/// The few largest, in order.
std::vector<MovingLayer> layers_of(const std::vector<Flow>& flows);

}  // namespace circledet
