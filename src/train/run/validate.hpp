#pragma once

#include <filesystem>

#include "circledet/train.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

struct ValidateOptions {
    Engine engine = Engine::onnxruntime;
    std::optional<int> size;
    /// Training photos, of which some help to choose the threshold.
    const PhotoStore* more_for_threshold = nullptr;
};

/// Scores a model file on photos whose classes are numbered as its own, through the same Detector as users
/// run.
Validation validate(const std::filesystem::path& model, const PhotoStore& photos,
                    const ValidateOptions& options = {});

}  // namespace circledet
