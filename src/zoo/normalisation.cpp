#include "zoo/normalisation.hpp"

namespace circledet {

void refit_input(const Layer& first, const Normalisation& theirs, Weights& weights) {
    std::vector<float>& kernel = weights.at(first.name + ".weight").values;
    std::vector<float>& running_mean = weights.at(first.norm + ".running_mean").values;
    const auto taps = static_cast<std::size_t>(first.kernel) * first.kernel;
    for (std::size_t i = 0; i < kernel.size(); ++i) {
        const std::size_t channel = i / taps % 3;
        running_mean[i / taps / 3] -= kernel[i] * theirs.shift(channel);
        kernel[i] *= theirs.scale(channel);
    }
}

}  // namespace circledet
