#include "runtime/integer_weights.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/core/fast_math.hpp>

namespace circledet {

Convolution folded(const Layer& layer, const Weights& weights) {
    Convolution conv{weights.at(layer.name + ".weight"), layer.bias ? weights.at(layer.name + ".bias").values
                                                                    : std::vector<float>(layer.channels)};
    if (layer.norm.empty()) return conv;
    const auto norm = [&](const char* part) { return std::span(weights.at(layer.norm + part).values); };
    const auto gain = norm(".weight");
    const auto shift = norm(".bias");
    const auto mean = norm(".running_mean");
    const auto variance = norm(".running_var");
    const std::size_t width = conv.kernel.values.size() / layer.channels;
    for (int c = 0; c < layer.channels; ++c) {
        const float scale = gain[c] / std::sqrt(variance[c] + batch_norm_epsilon);
        for (float& value : std::span(conv.kernel.values).subspan(c * width, width)) value *= scale;
        conv.bias[c] = shift[c] + (conv.bias[c] - mean[c]) * scale;
    }
    return conv;
}

float finest_step(float bias) {
    return std::max(std::abs(bias) / 1e9F, 1e-20F);
}

float round_filter(std::span<const float> weights, std::span<const float> means, float step, int limit,
                   std::span<std::int8_t> integers) {
    const std::size_t taps = weights.size() / means.size();
    const float steps_in_one = 1 / step;
    float correction = 0;
    // Neighbouring taps see nearly the same value, so each takes over the rounding error of the one before.
    for (std::size_t input = 0; input < means.size(); ++input) {
        float error = 0;
        for (std::size_t i = input * taps; i < (input + 1) * taps; ++i) {
            error += weights[i] * steps_in_one;
            const int integer = std::clamp(cvRound(error), -limit, limit);
            integers[i] = static_cast<std::int8_t>(integer);
            error -= static_cast<float>(integer);
        }
        correction += error * means[input];
    }
    return correction * step;
}

}  // namespace circledet
