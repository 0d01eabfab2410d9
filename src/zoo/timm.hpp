#pragma once

#include <filesystem>
#include <string>

#include "model/model.hpp"

namespace circledet {

/// The name of the backbone whose weights, from timm, a file holds. Throws Error if it is none of ours.
std::string backbone_in(const std::filesystem::path& file);

/// Replaces the backbone's weights with the tensors of the same names. Throws Error if one is missing.
void copy_backbone(const Weights& pretrained, Model& model);

/// Replaces the backbone's weights with timm's, or YOLO's with Darknet's, refitted to this project's input
/// normalisation. ResNet-101 also takes ResNet-50's.
void load_backbone(Model& model, const std::filesystem::path& file);

}  // namespace circledet
