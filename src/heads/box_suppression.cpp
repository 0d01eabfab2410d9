#include "heads/box_suppression.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "geometry/circle_index.hpp"

namespace circledet {
namespace {

constexpr std::size_t most_with_faint = 100;
constexpr double faint = 0.3;  ///< Where TensorFlow's released SSDs cut their results.

Circle circle_around(const Box& box) {
    return {(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, std::hypot(box.width(), box.height()) / 2};
}

double distance_penalty(const Box& a, const Box& b) {
    const double distance = std::hypot(a.x0 + a.x1 - b.x0 - b.x1, a.y0 + a.y1 - b.y0 - b.y1) / 2;
    const double diagonal =
        std::hypot(std::max(a.x1, b.x1) - std::min(a.x0, b.x0), std::max(a.y1, b.y1) - std::min(a.y0, b.y0));
    return std::pow(distance / diagonal, 2 * 0.6);
}

}  // namespace

std::vector<Detection> suppress_boxes(std::vector<Detection> detections, const BoxSuppression& rule,
                                      double threshold) {
    std::ranges::stable_sort(detections, std::greater{}, &Detection::score);
    std::vector<Detection> kept;
    std::vector<Box> boxes;
    CircleIndex index;
    for (Detection& detection : detections) {
        if (kept.size() >= most_with_faint && detection.score < std::min(faint, threshold)) break;
        const Box box = detection.box.value_or(bounding_square(detection.circle));
        const auto overlaps = [&](std::size_t i) {
            const double iou = box_iou(boxes[i], box);
            return iou > rule.max_overlap &&
                   (!rule.by_distance || iou - distance_penalty(boxes[i], box) > rule.max_overlap);
        };
        // The ratio of two boxes' diagonals is at least their IoU.
        const Circle around = circle_around(box);
        if (std::ranges::any_of(index.candidates(around, rule.max_overlap * rule.max_overlap), overlaps))
            continue;
        index.insert(around, kept.size());
        boxes.push_back(box);
        kept.push_back(std::move(detection));
    }
    return kept;
}

}  // namespace circledet
