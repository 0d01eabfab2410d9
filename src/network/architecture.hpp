#pragma once

#include <cstdint>
#include <string>

#include "detect/model_info.hpp"
#include "network/network.hpp"

namespace circledet {

/// Joins a backbone (slim, mobilenetv4, resnet18 or dla34) to its neck and heads. Throws Error for another
/// name.
Network build_network(const std::string& backbone, bool attention, const Encoding& encoding, int classes);

/// Random starting weights. The heads start out predicting a rare object of middling size.
Weights initial_weights(const Network& network, const Encoding& encoding, int classes, std::uint64_t seed);

}  // namespace circledet
