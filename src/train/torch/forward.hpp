#pragma once

#include <map>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "model/network.hpp"

namespace circledet {

struct ForwardMode {
    bool training = false;  ///< Batch norms use the batch's statistics, and update their own.
    int frozen_stages = 0;  ///< Except in backbone stages up to this one.
    at::ScalarType precision = at::kFloat;
    std::uint64_t seed = 0;  ///< For dropout.
};

inline bool is_frozen(const Layer& layer, int frozen_stages) {
    return layer.fixed || (layer.stage > 0 && layer.stage <= frozen_stages);
}

/// Runs the layers on 8-bit RGB images of shape [batch, height, width, 3]. Returns the outputs, in fp32, each
/// of shape [batch, maps, rows, columns].
std::vector<at::Tensor> forward(const Network& network, const std::map<std::string, at::Tensor>& weights,
                                const at::Tensor& images, const ForwardMode& mode);

}  // namespace circledet
