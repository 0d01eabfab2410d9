#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "model/model.hpp"
#include "zoo/builder.hpp"

namespace circledet {

inline constexpr std::string_view dinov2_backbone = "dinov2";

/// Adds DINOv2-small, frozen, and returns its tokens after blocks 8 and 12 as maps at stride 16.
std::array<int, 2> dinov2(NetworkBuilder& net);

/// Gives those layers the weights in the safetensors file of facebook/dinov2-small. Throws Error for any
/// other file.
void load_dinov2(Model& model, const std::filesystem::path& file);

}  // namespace circledet
