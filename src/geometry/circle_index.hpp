#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "circledet/geometry.hpp"

namespace circledet {

/// Finds the circles of similar size near a circle, in constant time. Circles are filed by the octave of
/// their radius, each octave in a grid whose cells are as wide as its largest circle.
class CircleIndex {
public:
    void insert(const Circle& circle, std::size_t id);

    /// The ids of all circles whose IoU with `circle` may exceed `min_iou`, and of some others.
    [[nodiscard]] std::vector<std::size_t> candidates(const Circle& circle, double min_iou) const;

private:
    std::map<int, std::unordered_map<std::uint64_t, std::vector<std::size_t>>> octaves_;
};

}  // namespace circledet
