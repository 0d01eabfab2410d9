#pragma once

#include <filesystem>
#include <string>

#include "network/model.hpp"

namespace circledet {

/// The fp32 tensors and the metadata of a safetensors file: timm's weights, or a checkpoint.
struct Safetensors {
    Weights tensors;
    Metadata metadata;
};

/// Passes over tensors of other types, such as batch norms' counters.
Safetensors read_safetensors(const std::filesystem::path& file);

/// Replaces `file` atomically.
void write_safetensors(const Safetensors& content, const std::filesystem::path& file);

/// The name of the backbone whose weights, from timm, a file holds. Throws Error if it is none of ours.
std::string backbone_in(const std::filesystem::path& file);

/// Replaces the backbone's weights with timm's, refitted to this project's input normalisation.
void load_backbone(Model& model, const std::filesystem::path& file);

}  // namespace circledet
