#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "heads/head.hpp"
#include "model/network.hpp"

namespace circledet {

/// The heatmap heads' backbones that timm has weights for. Their others are slim and dinov2.
inline constexpr std::array timm_backbones{"mobilenetv4", "resnet18", "dla34"};

/// Joins a backbone to its neck and heads. Throws Error for an unknown name, or a head that does not suit it.
Network build_network(const std::string& backbone, bool attention, const Head& head);

/// Random starting weights. The heads start out predicting a rare object of middling size.
Weights initial_weights(const Network& network, const Head& head, std::uint64_t seed);

}  // namespace circledet
