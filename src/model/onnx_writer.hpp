#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "model/model.hpp"

namespace circledet {

/// The type of a graph's input. Both hold RGB values from 0 to 255.
enum class PixelType : std::uint8_t { uint8, float32 };

/// The model as an fp32 ONNX file. Batch norms stay unfolded, so that the file can be trained further.
std::string to_onnx(const Model& model, PixelType pixels = PixelType::uint8);

/// The same graph with every layer's result as an output, in layer order.
std::string to_onnx_with_all_outputs(Model model);

/// Replaces `file` atomically.
void write_model(const Model& model, const std::filesystem::path& file);

}  // namespace circledet
