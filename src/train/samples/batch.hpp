#pragma once

#include <cstdint>
#include <vector>

namespace circledet {

/// Square crops and their targets, each laid out as [crop][row][column][channel].
struct Batch {
    int crops = 0;
    int side = 0;   ///< Of a crop, in pixels.
    int cells = 0;  ///< Along one side of the output maps.
    int classes = 0;
    std::vector<std::uint8_t> pixels;  ///< RGB.
    std::vector<float> positive;  ///< For each class, the weight of a cell in the focal loss as an object,
    std::vector<float> negative;  ///< and as background.
    std::vector<float> values;    ///< The offset and size maps.
    std::vector<float> weights;   ///< Each value's weight in the L1 loss.
};

}  // namespace circledet
