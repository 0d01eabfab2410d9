#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace circledet::native {

/// One call of a kernel: a layer, together with any upsampling and sum that follow it.
struct Step {
    enum class Kind : std::uint8_t { copy_image, convolve_image, convolve, depthwise, max_pool };

    Kind kind = Kind::copy_image;
    int layer = 0;      ///< The layer that it computes.
    int result = 0;     ///< The layer whose result it leaves: that one, or the sum.
    int input = -1;     ///< An earlier step.
    int residual = -1;  ///< An earlier step, whose result is added.
    int residual_shift = 0;
    int output = -1;  ///< Which of the network's outputs it writes, in floats.
    int channels = 0;
    int kernel = 1;
    int stride = 1;
    int scale = 1;  ///< Image pixels along one pixel of its result.

    [[nodiscard]] int padding() const { return (kernel - 1) / 2; }
    [[nodiscard]] bool pointwise() const { return kernel == 1 && stride == 1; }
};

struct Steps {
    std::vector<Step> steps;
    std::string obstacle;  ///< If not empty, why the native engine cannot run the network.
};

/// Throws Error if the layers' shapes disagree. The model must have passed check_network.
Steps steps_of(const Model& model);

}  // namespace circledet::native
