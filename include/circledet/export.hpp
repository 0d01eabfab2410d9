#pragma once

#include <filesystem>

#include "circledet/error.hpp"

namespace circledet {

/// Writes a copy of a model for other runtimes, such as OpenCV's DNN and TensorRT. Its input is float RGB
/// from 0 to 255, and it is otherwise the same. Throws Error if `out` is the model itself, or holds anything
/// but a copy of it.
CIRCLEDET_API void export_portable(const std::filesystem::path& model, const std::filesystem::path& out);

}  // namespace circledet
