#pragma once

#include <filesystem>

#include "circledet/error.hpp"

// Of a large model, 88 MB are DINOv2's published weights, which never learn. It is kept and sent without
// them.

namespace circledet {

/// The own weights of the large tomato model that is installed with the library.
CIRCLEDET_API std::filesystem::path shipped_large_weights();

/// Writes all but DINOv2's weights, as a safetensors file. Throws Error for a model that holds no DINOv2, or
/// if `out` exists.
CIRCLEDET_API void write_own_weights(const std::filesystem::path& model, const std::filesystem::path& out);

/// Joins such a file to the safetensors file of facebook/dinov2-small, and writes the whole model. Throws
/// Error if `out` holds another model.
CIRCLEDET_API void join_backbone(const std::filesystem::path& own_weights,
                                 const std::filesystem::path& backbone, const std::filesystem::path& out);

}  // namespace circledet
