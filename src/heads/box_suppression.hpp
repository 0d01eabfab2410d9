#pragma once

#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// When one box removes a worse one.
struct BoxSuppression {
    double max_overlap = 0.5;
    /// The overlap is the IoU less (d² / c²)^0.6, for the centres' distance d and the diagonal c of the box
    /// around both, as in Darknet. Neighbours then survive more often.
    bool by_distance = false;
};

/// Keeps one detection for each object, best first, whatever their classes. The original detectors give only
/// their best 100. Beyond those, this drops only what scores under both 0.3 and the model's `threshold`.
std::vector<Detection> suppress_boxes(std::vector<Detection> detections, const BoxSuppression& rule,
                                      double threshold);

}  // namespace circledet
