#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/model_info.hpp"
#include "model/network.hpp"
#include "model/onnx_reader.hpp"

namespace circledet {

/// Everything in a model file. Reading one never calls a network builder, so it outlives changes to them.
struct Model {
    ModelInfo info;
    Network network;
    Weights weights;                      ///< Empty when read from an int8 file.
    std::string config = "{}";            ///< The training config, as JSON.
    std::vector<std::string> trained_on;  ///< The hashes of the photos that trained it, sorted.
};

/// Named texts, as ONNX and safetensors files both store beside their tensors.
using Metadata = std::map<std::string, std::string>;

/// Everything but the weights.
Metadata model_metadata(const Model& model);
Model model_from_metadata(const Metadata& metadata);

/// The metadata key that marks an int8 file.
inline constexpr const char* quantised_key = "circledet.quantised";

/// Reads the bytes of a model file. Throws Error unless its layers and weights agree.
Model from_onnx(std::string_view bytes);
Model from_onnx(const OnnxContent& content);

/// A model file's bytes.
std::string read_model_file(const std::filesystem::path& file);

Model read_model(const std::filesystem::path& file);

/// Reads a model that must still have its fp32 weights, to train on or to quantise.
Model read_float_model(const std::filesystem::path& file);

/// Reads all but the weights.
Model read_model_metadata(const std::filesystem::path& file);

}  // namespace circledet
