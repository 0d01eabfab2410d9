#pragma once

#include <functional>
#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// What a search at one scale found, in the image's pixels, with one detection for each object.
struct ScaleResult {
    double scale = 1;  ///< The network's pixels for each of the image's.
    std::vector<Detection> found;
    /// If it searched only parts of the image: whether an object lies in one.
    std::function<bool(const Circle&)> covers;
};

/// Detections under this score join no others. So the merged ones above it are the same however far below it
/// the search went.
constexpr double lowest_vote(double threshold) {
    return threshold / 3;
}

/// Joins what several scales found of each object. Its circle and its score are means over the scales, each
/// weighed by how well it sees an object of that size, so a scale that should have seen it and did not counts
/// against it. `threshold` is the model's own. The results may still overlap.
std::vector<Detection> merge_scales(const std::vector<ScaleResult>& results, double threshold);

/// Raises the scores of objects that the finest `scale` shows too small to see clearly. The network doubts
/// what is small, and so such an object is right more often than a clear one of its score.
void allow_for_smallness(std::vector<Detection>& found, double scale);

}  // namespace circledet
