#pragma once

#include <filesystem>
#include <string>

#include "model/model.hpp"

namespace circledet {

/// The tensors and the metadata of a safetensors file: timm's weights, or a checkpoint.
struct Safetensors {
    Weights tensors;
    Metadata metadata;
};

/// Widens F16 and BF16, and passes over tensors of other types, such as batch norms' counters.
Safetensors read_safetensors(const std::filesystem::path& file);

/// Replaces `file` atomically.
void write_safetensors(const Safetensors& content, const std::filesystem::path& file);

}  // namespace circledet
