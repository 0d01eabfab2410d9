#include <algorithm>
#include <functional>

#include "circledet/geometry.hpp"
#include "geometry/circle_index.hpp"

namespace circledet {

std::vector<Detection> suppress(std::vector<Detection> detections, double max_iou) {
    std::ranges::stable_sort(detections, std::greater{}, &Detection::score);
    std::vector<Detection> kept;
    CircleIndex index;
    for (const Detection& detection : detections) {
        const auto overlaps = [&](std::size_t i) {
            return circle_iou(kept[i].circle, detection.circle) > max_iou;
        };
        if (std::ranges::any_of(index.candidates(detection.circle, max_iou), overlaps)) continue;
        index.insert(detection.circle, kept.size());
        kept.push_back(detection);
    }
    return kept;
}

}  // namespace circledet
