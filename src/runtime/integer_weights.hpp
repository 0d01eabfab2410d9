#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/network.hpp"

// From float weights to integers, for the native engine and for int8 files alike.

namespace circledet {

struct Convolution {
    Tensor kernel;
    std::vector<float> bias;
};

/// A layer's weights with its batch norm folded in.
Convolution folded(const Layer& layer, const Weights& weights);

/// The finest step of an output channel's weights at which its bias still fits in 32 bits beside the
/// products. It matters only where a kernel has decayed to nothing.
float finest_step(float bias);

/// Rounds one output channel's weights, which are by input channel and then by tap, to multiples of `step` of
/// up to `limit`. Returns what to add to the bias so that the output is right at the inputs' `means`.
float round_filter(std::span<const float> weights, std::span<const float> means, float step, int limit,
                   std::span<std::int8_t> integers);

}  // namespace circledet
