#pragma once

#include <string>

#include "model/onnx_graph.hpp"

// ONNX Runtime runs integer convolutions channels-last, and three plain steps around them then take half of
// the time. These are the same steps in forms that it has fast kernels for. Their transposes cancel against
// its own.

namespace circledet {

/// The 8-bit input with a fourth channel that repeats the first: the fast kernels take channels in fours.
std::string four_channel_input(OnnxGraph& graph);

/// A kernel for three input channels, or with a group for each, as one for all four.
Tensor with_fourth_channel(const Tensor& kernel);

/// Doubles the width and height of an integer tensor by copying whole pixels and rows.
std::string doubled(OnnxGraph& graph, const std::string& integers, int channels);

/// A 1 x 1 convolution in fp32, as a matrix product.
std::string pointwise_product(OnnxGraph& graph, const std::string& input, const std::string& name,
                              const Tensor& kernel, const std::vector<float>& bias);

}  // namespace circledet
