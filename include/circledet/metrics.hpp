#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// The shapes whose overlap decides a match.
enum class Overlap : std::uint8_t {
    circle,
    box,  ///< The labels' own boxes against the predicted boxes or squares, all cut at the frame.
};

struct MatchRule {
    Overlap overlap = Overlap::circle;
    double min_iou = 0.5;
    bool any_class = false;  ///< An object is an object, whatever its class.
};

/// The outcome at one threshold. A ratio with nothing to divide by is 0.
struct Counts {
    int hits = 0;
    int false_alarms = 0;
    int misses = 0;

    [[nodiscard]] double precision() const { return hits > 0 ? 1.0 * hits / (hits + false_alarms) : 0; }
    [[nodiscard]] double recall() const { return hits > 0 ? 1.0 * hits / (hits + misses) : 0; }
    [[nodiscard]] double f1() const { return hits > 0 ? 2.0 * hits / (2 * hits + false_alarms + misses) : 0; }
};

/// The counts at the thresholds 0%, 1%, ... 100%.
using Sweep = std::array<Counts, 101>;

struct AveragePrecision {
    double all_points = 0;  ///< At MatchRule::min_iou, as in both papers (TomatoDet, Eq. 19 and 20).
    double points_11 = 0;   ///< The same, sampled as in Pascal VOC 2007.
    double points_101 = 0;  ///< The same, sampled as in COCO.
    double at_75 = 0;       ///< COCO's AP75.
    double coco = 0;        ///< COCO's AP: the mean over IoU 0.5, 0.55, ... 0.95.
};

struct CurvePoint {
    double recall = 0;
    double precision = 0;
    double score = 0;
};

/// Precision against recall, with a point for each hit, best first.
using Curve = std::vector<CurvePoint>;

}  // namespace circledet
