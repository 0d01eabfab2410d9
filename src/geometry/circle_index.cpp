#include "geometry/circle_index.hpp"

#include <algorithm>
#include <cmath>

namespace circledet {
namespace {

int octave_of(double radius) {
    return std::ilogb(std::max(radius, 1.0));
}

/// An octave holds radii below 2^(octave + 1).
double cell_side(int octave) {
    return std::ldexp(4.0, octave);
}

std::int64_t cell_of(double position, double side) {
    return static_cast<std::int64_t>(std::clamp(std::floor(position / side), -1e9, 1e9));
}

std::uint64_t key(std::int64_t column, std::int64_t row) {
    return (static_cast<std::uint64_t>(column) << 32U) ^ static_cast<std::uint32_t>(row);
}

}  // namespace

void CircleIndex::insert(const Circle& circle, std::size_t id) {
    const int octave = octave_of(circle.radius);
    const double side = cell_side(octave);
    octaves_[octave][key(cell_of(circle.x, side), cell_of(circle.y, side))].push_back(id);
}

std::vector<std::size_t> CircleIndex::candidates(const Circle& circle, double min_iou) const {
    // IoU is at most the squared ratio of the radii.
    const double ratio = std::sqrt(std::max(min_iou, 1e-4));
    const auto end = octaves_.upper_bound(octave_of(circle.radius / ratio));
    std::vector<std::size_t> found;
    for (auto at = octaves_.lower_bound(octave_of(circle.radius * ratio)); at != end; ++at) {
        const double side = cell_side(at->first);
        const Box reach = bounding_square({circle.x, circle.y, circle.radius + side / 2});
        for (auto row = cell_of(reach.y0, side); row <= cell_of(reach.y1, side); ++row) {
            for (auto column = cell_of(reach.x0, side); column <= cell_of(reach.x1, side); ++column) {
                const auto cell = at->second.find(key(column, row));
                if (cell != at->second.end())
                    found.insert(found.end(), cell->second.begin(), cell->second.end());
            }
        }
    }
    return found;
}

}  // namespace circledet
