#pragma once

#include <string>

#include "export/calibrate.hpp"

namespace circledet {

/// The model as an int8 ONNX file, for other runtimes.
std::string to_int8_onnx(const Model& model, const Images& images, int threads);

}  // namespace circledet
