#pragma once

#include <string>

#include "model/model.hpp"

namespace circledet {

/// The model as an fp32 ONNX file. Batch norms stay unfolded, so that the file can be trained further.
std::string to_onnx(const Model& model);

/// The same graph with every layer's result as an output, in layer order.
std::string to_onnx_with_all_outputs(const Model& model);

Model from_onnx(const std::string& bytes);

/// The metadata key that marks an int8 file.
inline constexpr const char* quantised_key = "circledet.quantised";

}  // namespace circledet
