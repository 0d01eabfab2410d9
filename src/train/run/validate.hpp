#pragma once

#include <filesystem>

#include "circledet/train.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// Scores a model file on photos whose classes are numbered as its own, through the same Detector as users
/// run.
Validation validate(const std::filesystem::path& model, const PhotoStore& photos,
                    Engine engine = Engine::onnxruntime, std::optional<int> size = {});

}  // namespace circledet
