#pragma once

#include <array>
#include <cstddef>

#include "model/model_info.hpp"
#include "model/network.hpp"

namespace circledet {

/// Other projects' networks take (value - mean) / deviation by channel, for RGB values from 0 to 1.
struct Normalisation {
    std::array<float, 3> mean;
    std::array<float, 3> deviation;

    /// Their input is ours times scale(), plus shift().
    [[nodiscard]] float scale(std::size_t channel) const { return pixel_scale / 255 / deviation.at(channel); }
    [[nodiscard]] float shift(std::size_t channel) const {
        return (pad_value / 255.0F - mean.at(channel)) / deviation.at(channel);
    }
};

inline constexpr Normalisation imagenet_normalisation{{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};

/// Makes weights that expect `theirs` take our input. The first kernel absorbs the other scale, and its batch
/// norm the other mean. Only the colour of the padding changes.
void refit_input(const Layer& first, const Normalisation& theirs, Weights& weights);

}  // namespace circledet
