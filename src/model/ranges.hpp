#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/network.hpp"

namespace circledet {

/// The metadata key of a calibrated model's ranges. They hold for one set of weights alone, so they are no
/// part of Model, and whatever writes a changed model leaves them behind.
inline constexpr const char* ranges_key = "circledet.ranges";

/// What calibration found of one layer's result, for each of its channels.
struct LayerRange {
    std::vector<float> low;   ///< At most 0.
    std::vector<float> high;  ///< At least 0, and above `low`.
    std::vector<float> mean;
    /// Of an output: what to add to undo the mean error of int8 on objects. Empty for none.
    std::vector<float> correction;
};

/// One for each layer.
using Ranges = std::vector<LayerRange>;

std::string ranges_to_text(const Ranges& ranges);

/// Throws Error for text that is damaged, or that is not of this network.
Ranges parse_ranges(std::string_view text, const Network& network);

}  // namespace circledet
