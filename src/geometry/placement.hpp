#pragma once

#include "circledet/geometry.hpp"

namespace circledet {

/// Where a scaled part of an image lies in the whole.
struct Placement {
    double scale_x = 1;
    double scale_y = 1;
    double scale_radius = 1;
    double left = 0;
    double top = 0;

    /// From the part's pixels to the whole's.
    void apply(Detection& detection) const {
        Circle& c = detection.circle;
        c = {left + c.x * scale_x, top + c.y * scale_y, c.radius * scale_radius};
        if (!detection.box) return;
        Box& b = *detection.box;
        b = {left + b.x0 * scale_x, top + b.y0 * scale_y, left + b.x1 * scale_x, top + b.y1 * scale_y};
    }
};

}  // namespace circledet
