#pragma once

#include <map>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "model/network.hpp"

namespace circledet {

/// Runs one of a transformer's layers, without its activation. Tokens have the shape [batch, count,
/// channels].
at::Tensor transformer_layer(const Layer& layer, const std::vector<at::Tensor>& in,
                             const std::map<std::string, at::Tensor>& weights);

}  // namespace circledet
