#pragma once

#include <cstdint>
#include <vector>

#include "heads/head_types.hpp"

namespace circledet {

/// Square crops and their targets.
struct Batch {
    int side = 0;                      ///< Of a crop, in pixels.
    std::vector<std::uint8_t> pixels;  ///< RGB, as [crop][row][column][channel].
    std::vector<Targets> targets;      ///< Of each crop.
    std::uint64_t number = 0;          ///< In the run.
};

}  // namespace circledet
