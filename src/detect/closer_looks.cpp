#include "detect/closer_looks.hpp"

#include <algorithm>
#include <functional>

#include "detect/agreement.hpp"
#include "detect/scales.hpp"

namespace circledet {
namespace {

// In the network's pixels. Many small looks find more than a few wide ones of the same area.
constexpr int look_side = 96;
constexpr double look_margin = 16;
constexpr std::size_t most_looks = 3 * 512 * 512 / (look_side * look_side);
/// From this diameter a score can be trusted. It is over `smallest_clear`, since a network that barely sees
/// an object also takes it for larger than it is.
constexpr double trusted_diameter = 1.25 * smallest_clear;

}  // namespace

std::vector<Tile> plan_closer_looks(cv::Size image, double scale, std::vector<Detection> found,
                                    double threshold) {
    std::erase_if(found, [&](const Detection& each) {
        return 2 * each.circle.radius * scale >= trusted_diameter || each.score < lowest_vote(threshold) ||
               each.score >= threshold;
    });
    std::ranges::stable_sort(found, std::greater{}, &Detection::score);

    const double zoomed = closer_look_zoom * scale;
    const int side = cvFloor(look_side / zoomed);
    if (std::min(image.width, image.height) < side) return {};
    std::vector<Tile> looks;
    for (const Detection& each : found) {
        if (looks.size() == most_looks) break;
        if (any_answers_for(looks, each.circle)) continue;
        const auto [x, y, radius] = each.circle;
        const auto start = [&](double centre, int length) {
            return std::clamp(cvRound(centre - side / 2.0), 0, length - side);
        };
        looks.push_back({.region = {start(x, image.width), start(y, image.height), side, side},
                         .size = {look_side, look_side},
                         .core = bounding_square({x, y, side / 2.0 - look_margin / zoomed}),
                         .bounds = bounding_square({x, y, side / 2.0})});
    }
    return looks;
}

}  // namespace circledet
